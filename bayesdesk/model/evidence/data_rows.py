"""Rows of data as evidence: their missing values, numbers and Booleans."""

import keyword
import math
import warnings
from collections import defaultdict
from collections.abc import Mapping
from numbers import Number, Real
from typing import Any
lazy from decimal import Decimal

import numpy as np
lazy import narwhals as nw

from bayesdesk.core.errors import ModelError, Notice
from bayesdesk.core.translation import gettext, ngettext
from bayesdesk.model.nodes.node import Node
lazy from bayesdesk.core.cell_text import canonicalize_text, format_value
lazy from bayesdesk.core.messages import format_name_list

_BOOLEAN_NAMES = {True: ("true", "yes"), False: ("false", "no")}


def is_missing_value(value: object) -> bool:
    """Return whether `value` is None, NaN, or pandas' NA or NaT."""
    if isinstance(value, float | np.floating):
        return math.isnan(value)
    return value is None or type(value).__name__ in ("NAType", "NaTType")


def read_row(row: Any) -> Mapping[str, Any]:
    """Return the values of a mapping, a pandas Series, a named tuple or a frame with one row, by name."""
    if isinstance(row, Mapping):
        return row
    if isinstance(row, tuple) and hasattr(row, "_asdict"):
        return {name: value for name, value in row._asdict().items() if name != "Index"}  # of itertuples()
    if hasattr(row, "columns") and isinstance(frame := nw.from_native(row, pass_through=True), nw.DataFrame):
        if len(frame) != 1:
            raise ModelError(
                gettext("Evidence is one row, but the frame has {count:,}. Use predict() for many.").format(
                    count=len(frame)
                )
            )
        return dict(zip(map(str, frame.columns), frame.row(0), strict=True))
    if hasattr(row, "items"):
        return {str(name): value for name, value in row.items()}
    raise ModelError(gettext("Evidence must map the names of variables to states, as in {'xray': 'yes'}."))


def resolve_row(nodes: Mapping[str, Node], row: object) -> dict[str, Any]:
    """Return the present values of `row`, with numbers and Booleans replaced by the states that they name.

    Unless `row` is a mapping, it may have columns that are no variables. They are left out with a `Notice`.
    """
    values = read_row(row)
    if isinstance(row, tuple):
        _check_renamed_fields(nodes, values)
    if values is not row:
        values = _select_variable_columns(nodes, _match_columns(nodes, values))
    return {
        name: value if type(value) is str else _resolve_value(nodes.get(name), value)
        for name, value in values.items()
        if type(value) is str or not is_missing_value(value)
    }


def _check_renamed_fields(nodes: Mapping[str, Node], values: Mapping[str, Any]) -> None:
    """Raise ModelError if a field such as `_2`, which replaces an invalid identifier, may be a variable."""
    if any(name.startswith("_") and name not in nodes for name in values):
        for name in nodes:
            if not name.isidentifier() or keyword.iskeyword(name):
                message = gettext("A named tuple cannot have the field '{name}'. Use iterrows() instead.")
                raise ModelError(message.format(name=name))


def _match_columns(nodes: Mapping[str, Node], values: Mapping[str, Any]) -> Mapping[str, Any]:
    """Rename each column that is the name or label of one absent variable, ignoring case and whitespace."""
    if all(column in nodes for column in values):
        return values
    candidates = defaultdict[str, set[str]](set)
    for name in nodes:
        for text in (name, nodes[name].title):
            candidates[canonicalize_text(text)].add(name)
    matched = {column: value for column, value in values.items() if column in nodes}
    for column, value in values.items():
        if column not in nodes:
            names = candidates[canonicalize_text(column)]
            matched[min(names) if len(names) == 1 and names.isdisjoint(matched) else column] = value
    return matched


def _select_variable_columns(nodes: Mapping[str, Node], values: Mapping[str, Any]) -> Mapping[str, Any]:
    unused = [name for name in values if name not in nodes]
    if len(unused) == len(values):
        return values  # the caller rejects the first name
    if unused:
        message = ngettext(
            "No variable matches column {names}.", "No variable matches columns {names}.", len(unused)
        )
        warnings.warn(message.format(names=format_name_list(unused)), Notice, stacklevel=5)
    return {name: value for name, value in values.items() if name in nodes and nodes[name].accepts_evidence}


def _resolve_value(node: Node | None, value: Any) -> object:
    if node is None or isinstance(value, list | tuple | np.ndarray) or hasattr(value, "compute_weights"):
        return value
    if isinstance(value, bool | np.bool_):
        matches = [state for state in node.states if state.casefold() in _BOOLEAN_NAMES[bool(value)]]
        return matches[0] if len(matches) == 1 else value
    if isinstance(value, np.float32):
        value = float(str(value))  # the decimal that it displays, as in a table
    if isinstance(value, Number) and node.accepts_readings:
        return value if isinstance(value, Real) or not isinstance(value, Decimal) else float(value)
    texts = (str(value), format_value(value), *([f"{value}.0"] if isinstance(value, Number) else []))
    return next((text for text in texts if text in node.states), value)
