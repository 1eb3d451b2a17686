"""The wide layout: a row is a series, and columns such as GeNIe's `x`, `x_1`, `x_2` are its steps."""

import dataclasses
import itertools
import re

import numpy as np

from bayesdesk.core.errors import DataError, LimitError
from bayesdesk.core.translation import gettext
from bayesdesk.data.case_table import CaseTable
from bayesdesk.data.column import Column
from bayesdesk.data.column_mapping import map_column
from bayesdesk.data.name_matching import NameMatcher
from bayesdesk.data.sequences.dates import MONTH_NUMBERS, WEEKDAY_NUMBERS
from bayesdesk.data.sequences.stacking import concatenate_columns
from bayesdesk.data.sequences.time_columns import has_time_name
from bayesdesk.model.network import Network
from bayesdesk.model.nodes.node import Node

type WideColumns = dict[str, dict[int, Column]]
"""Columns by variable name and step."""

_STEP_WORD = r"(?:t|time|step|slice|wave|visit|day|week|month|year)"
_STEP_HEADINGS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"(?P<name>.+?)[ _.@#:\[(]*(?<!\d)(?P<step>\d{1,5})[\])]?",
        rf"(?P<name>.+?)[ _.@\[(]*{_STEP_WORD}[ _.=+]*(?P<step>\d{{1,5}})[\])]?",
        rf"{_STEP_WORD}[ _]?(?P<step>\d{{1,5}})[ _.:]+(?P<name>.+)",
        r"(?P<name>.+?)[ _.\[(]+t[\])]?(?P<step>)",
    )
]
_TIME_WORD = re.compile(
    rf"\d+|{_STEP_WORD}|lag|lead|prev|previous|next|before|after|pre|post|baseline|followup|yesterday|tomorrow|"
    + "|".join([*MONTH_NUMBERS, *WEEKDAY_NUMBERS])
)
_MAX_BLANK_CELL_COUNT = 10_000_000


def find_wide_columns(network: Network, cases: CaseTable) -> WideColumns:
    """Return the columns of each variable, or an empty dict if no heading has a step number.

    Raise DataError if a column appears to be a time slice, but its step is unknown.
    """
    if not network.max_lag:
        return {}
    names = NameMatcher(list(network), [variable.title for variable in network.variables])
    has_time_column = any(map(has_time_name, cases.columns))
    plain_entries: list[tuple[Node, int, Column]] = []
    numbered_entries: list[tuple[Node, int, Column]] = []
    for column in cases.columns:
        if column.role in ("ignored", "weight"):
            continue
        if (index := names.find_index(column.variable or column.name)) is not None:
            plain_entries.append((network.variables[index], 0, column))
        elif column.heading and names.find_index(column.heading) is not None:
            continue  # a duplicate heading, which `match_columns` rejects
        elif parsed := _parse_step_heading(column.name, names):
            if _contains_values_of(network.variables[parsed[0]], column, cases):
                numbered_entries.append((network.variables[parsed[0]], parsed[1], column))
        elif not has_time_column:
            _reject_unnumbered_slice(network, names, column, cases)
    if not numbered_entries:
        return {}
    first_step = min(step for _, step, _ in numbered_entries)
    if any(not variable.static for variable, _, _ in plain_entries):
        if first_step > 1:
            column = min(numbered_entries, key=lambda entry: entry[1])[2]
            raise DataError(
                gettext(
                    "Column '{column}' appears to be a time slice, but no column is step 1. Number the "
                    "slices from 0, as in 'x_0', 'x_1'. If it is not a time slice, ignore or remove it."
                ).format(column=column.name)
            )
        first_step = 0
    wide_columns: WideColumns = {}
    for variable, step, column in plain_entries + [(v, s - first_step, c) for v, s, c in numbered_entries]:
        if (other := wide_columns.setdefault(variable.name, {}).setdefault(step, column)) is not column:
            raise DataError(
                gettext(
                    "Columns '{other_column}' and '{column}' both hold step {step} of '{name}'. Remove one."
                ).format(other_column=other.name, column=column.name, step=step, name=variable.name)
            )
    return wide_columns


def _parse_step_heading(heading: str, names: NameMatcher) -> tuple[int, int] | None:
    """Return the variable index and the step number in a heading such as `x.1`, `x_t1` or `x[1]`."""
    for pattern in _STEP_HEADINGS:
        if (match := pattern.fullmatch(heading)) and (index := names.find_index(match["name"])) is not None:
            return index, int(match["step"] or 0)
    return None


def _contains_values_of(variable: Node, column: Column, cases: CaseTable) -> bool:
    """Return whether a cell is a state or a reading of `variable`, or all cells are missing."""
    if variable.accepts_readings and not np.isnan(column.get_numbers_unchecked()).all():
        return True
    mapping = map_column(column, variable, cases)
    return bool((mapping.encode_rows() >= 0).any()) or not len(mapping.find_unmatched_indices())


def _reject_unnumbered_slice(network: Network, names: NameMatcher, column: Column, cases: CaseTable) -> None:
    """Raise DataError if the heading is a variable's name with words of time, as in `x_next` or `x(t-1)`."""
    words = list(re.finditer(r"\d+|[^\W\d_]+", column.name))
    for left, right in itertools.pairwise(words):
        splits = (
            (column.name[: left.end()], [word for word in words if word.start() >= right.start()]),
            (column.name[right.start() :], [word for word in words if word.end() <= left.end()]),
        )
        for name, other_words in splits:
            if (
                (index := names.find_index(name)) is not None
                and all(_TIME_WORD.fullmatch(word[0].lower()) for word in other_words)
                and _contains_values_of(variable := network.variables[index], column, cases)
            ):
                raise DataError(
                    gettext(
                        "Column '{column}' appears to be a time slice of '{name}', but its step is "
                        "unknown. Name the slices '{name}_0', '{name}_1' and so on. If each row is one "
                        "step, ignore or remove the column."
                    ).format(column=column.name, name=variable.name)
                )


def convert_to_long_layout(cases: CaseTable, wide_columns: WideColumns) -> tuple[CaseTable, int]:
    """Return a table with a row for each step of each series, and the number of steps per series."""
    step_count = 1 + max(map(max, wide_columns.values()))
    skipped_step_count = step_count - len(set().union(*wide_columns.values()))
    if skipped_step_count * len(cases) * len(wide_columns) > _MAX_BLANK_CELL_COUNT:
        raise LimitError(
            gettext(
                "The columns' suffixes skip {skipped_step_count:,} steps, which adds more than "
                "{max_blank_cell_count:,} blank cells. Rename the columns whose suffix is not a step."
            ).format(skipped_step_count=skipped_step_count, max_blank_cell_count=_MAX_BLANK_CELL_COUNT)
        )
    order = np.arange(step_count * len(cases)).reshape(step_count, len(cases)).T.ravel()
    columns = []
    for name, by_step in wide_columns.items():
        first, last = by_step[min(by_step)], by_step[max(by_step)]
        blank = first.replace(values=("",), codes=np.zeros(len(cases), np.uint8), numeric_values=None)
        stacked = concatenate_columns([by_step.get(step, blank) for step in range(step_count)])
        title = first.name if first is last else f"{first.name} … {last.name}"
        columns.append(stacked.select_rows(order).replace(name=title, variable=name))
    used_columns = {column for by_step in wide_columns.values() for column in by_step.values()}
    others = dataclasses.replace(cases, columns=tuple(c for c in cases.columns if c not in used_columns))
    repeated = others.select_rows(np.repeat(np.arange(len(cases)), step_count))
    return dataclasses.replace(repeated, columns=(*columns, *repeated.columns)), step_count
