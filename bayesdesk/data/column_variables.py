"""Infers a variable from each column: categorical, discretized, or none for an identifier."""

import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

import numpy as np

from bayesdesk.core.arrays import Bools
from bayesdesk.core.cell_text import canonicalize_text
from bayesdesk.core.errors import DataError, LimitError
from bayesdesk.core.messages import format_name_list
from bayesdesk.core.translation import gettext, ngettext
from bayesdesk.data.binning import Codes, find_cuts, format_bin_names
from bayesdesk.data.case_table import CaseTable
from bayesdesk.data.column import MAX_STATES, Bins, Column
from bayesdesk.data.column_mapping import ColumnMapping, is_numeric_null_marker, map_column
from bayesdesk.data.readers.null_markers import is_spreadsheet_error
from bayesdesk.data.text_normalization import detect_decimal_mark, parse_number, split_unit
from bayesdesk.data.weight_columns import require_weight_role
from bayesdesk.model.interval_names import parse_interval_ignoring_units
from bayesdesk.model.tables.full import FullTable
from bayesdesk.model.variable import Variable

# A column with at most this many distinct numbers contains codes or ratings, not measurements.
MAX_CATEGORICAL_NUMBERS = 10
_MAX_EXPLICIT_STATES = 5000
_MAX_NON_NUMERIC_VALUES = 5
_MAX_MIXED_UNITS = 3  # more suffixes indicate ordinals or free text
_ID_NAME = re.compile(r"(?i:(^|\W|_)id$|^id[\W_])|[a-z](ID|Id)$")
_LABEL_NAME = re.compile(r"(?i)(^|\W|_)(no|nr|number|key|index|row|case|name)\.?$|^(#|column 1|unnamed: 0)$")
_DATE = re.compile(r"(\d{4}([-/.])\d\d?\2\d\d?|\d\d?([-/.])(\d\d?|\w{3})\3\d{2,4})([ T].*)?|\d\d?:\d\d(:.*)?")
_ORDINAL_WORDS = (
    "none", "never", "very low", "very small", "low", "small", "short", "mild", "rarely", "poor",
    "medium", "mid", "middle", "moderate", "normal", "average", "sometimes", "fair",
    "high", "large", "long", "severe", "often", "good", "very high", "very large", "always", "excellent",
)  # fmt: skip


@dataclass(frozen=True, slots=True)
class ColumnUsage:
    """The inferred role of a column. `reason` is a sentence that states why it is ignored automatically."""

    kind: Literal["states", "numbers", "ignored", "weight"]
    reason: str = ""

    def format_notice(self, column: Column) -> str:
        return gettext("Column '{column}' was left out. {reason}").format(
            column=column.name, reason=self.reason
        )


def infer_column_usage(column: Column, cases: CaseTable) -> ColumnUsage:
    if column.role != "auto":
        return ColumnUsage(column.role)
    if column.bins:
        return ColumnUsage("numbers")
    if column.is_categorical and 1 < len(column.values) <= MAX_STATES + 1:
        return ColumnUsage("states")
    is_present = _get_present_mask(column, cases)
    non_missing_count = int(column.value_counts[is_present].sum()) + column.numeric_value_count
    if not non_missing_count:
        return ColumnUsage("ignored", gettext("It has no values."))
    numeric = is_present & ~np.isnan(column.parsed_numbers)
    text_indices = np.flatnonzero(is_present & ~numeric)[:1000]
    non_numeric_count = sum(
        column.value_counts[index]
        for index in text_indices
        if not is_numeric_null_marker(column.recoded_values[index])
    )
    number_count = int(column.value_counts[numeric].sum()) + column.numeric_value_count
    is_numeric = len(text_indices) <= _MAX_NON_NUMERIC_VALUES or (
        number_count >= 4 * non_numeric_count and len(text_indices) < 1000
    )
    distinct_count = int(is_present.sum())
    if distinct_count > MAX_CATEGORICAL_NUMBERS and 2 * sum(
        bool(_DATE.fullmatch(column.recoded_values[i])) for i in text_indices
    ) > min(distinct_count, 1000):
        return ColumnUsage(
            "ignored", gettext("It contains dates or times, which would not recur in new cases.")
        )
    _check_single_unit(column)
    if _is_identifier(column, is_present, non_missing_count, is_numeric and number_count > 0):
        return ColumnUsage(
            "ignored", gettext("It looks like an ID, with a distinct value in nearly every row.")
        )
    if distinct_count > MAX_CATEGORICAL_NUMBERS and _ID_NAME.search(column.name):
        return ColumnUsage(
            "ignored", gettext("It looks like an ID, by its name and its many distinct values.")
        )
    if is_numeric and len(np.unique(column.parsed_numbers[numeric])) > MAX_CATEGORICAL_NUMBERS:
        return ColumnUsage("numbers")
    if distinct_count > MAX_STATES:
        return ColumnUsage(
            "ignored",
            gettext("It has {distinct_count:,} distinct values, too many for states.").format(
                distinct_count=distinct_count
            ),
        )
    return ColumnUsage("states")


def _check_single_unit(column: Column) -> None:
    """Raise DataError if `column` holds measurements in several units, which would each become a state."""
    if 1 < len(column.units) <= _MAX_MIXED_UNITS:
        quantity_count = sum(bool(split_unit(text)[1]) for text in column.recoded_values)
        if quantity_count > 2 * MAX_CATEGORICAL_NUMBERS:
            raise DataError(
                gettext(
                    "Column '{column}' has numbers in the units {units}. Convert them to one unit, or give "
                    "the column the role 'states' or 'ignored'."
                ).format(column=column.name, units=format_name_list(sorted(column.units)))
            )


def _get_present_mask(column: Column, cases: CaseTable) -> Bools:
    absent = (
        cases.is_missing_in(column, text) or is_spreadsheet_error(text) for text in column.recoded_values
    )
    return (column.value_counts > 0) & ~np.fromiter(absent, np.bool_)


def _is_identifier(column: Column, is_present: Bools, non_missing_count: int, is_numeric: bool) -> bool:
    distinct_count = int(is_present.sum()) + column.numeric_value_count
    if distinct_count < 0.9 * non_missing_count or non_missing_count < 3:
        return False
    has_id_name = bool(_ID_NAME.search(column.name) or _LABEL_NAME.search(column.name))
    if not is_numeric:
        return has_id_name or non_missing_count > MAX_CATEGORICAL_NUMBERS
    if not has_id_name and non_missing_count <= MAX_CATEGORICAL_NUMBERS:
        return False
    numbers = column.parsed_numbers[is_present] if column.numeric_values is None else column.get_numbers()
    numbers = np.sort(numbers[~np.isnan(numbers)])
    if (numbers != np.round(numbers)).any():
        return False
    return has_id_name or bool(np.all(np.diff(numbers) == 1))


def infer_variables(
    cases: CaseTable, target: str | None = None, mappings: Collection[ColumnMapping] = ()
) -> tuple[list[Variable], list[str]]:
    """Return a parentless variable for each usable column that is not in `mappings`, and notices.

    `target` names the class variable, for supervised discretization.
    """
    mapped_columns = {mapping.column for mapping in mappings}
    usages = {
        column: infer_column_usage(column, cases) for column in cases.columns if column not in mapped_columns
    }
    class_mapping = None if target is None else map_class_column(cases, target, mappings)
    require_weight_role(
        cases, (column for column in usages if not class_mapping or column is not class_mapping.column)
    )
    classes = None if class_mapping is None else class_mapping.encode_rows()
    variables, notices = [], list[str]()
    for column, usage in usages.items():
        if usage.kind == "numbers":
            bins = cases.get_bins(column)
            if bins.method == "class" and not bins.cuts and not class_mapping:
                raise DataError(
                    gettext("Binning '{column}' with method 'class' requires a target.").format(
                        column=column.name
                    )
                )
            is_class = class_mapping is not None and column is class_mapping.column
            variables.append(build_binned_variable(column, cases, None if is_class else classes))
        elif usage.kind == "states":
            variables.append(build_categorical_variable(column, cases, notices))
        elif usage.reason:
            notices.append(usage.format_notice(column))
    if not variables and not mappings:
        raise DataError(" ".join([gettext("No column can serve as a variable."), *notices]))
    default_binned = [
        column.name for column, usage in usages.items() if usage.kind == "numbers" and not column.bins
    ]
    if default_binned and not cases.bins:
        notices.append(
            ngettext(
                "Column {names} was discretised into {bin_count} equal-frequency bins.",
                "Columns {names} were discretised into {bin_count} equal-frequency bins.",
                len(default_binned),
            ).format(names=format_name_list(default_binned), bin_count=Bins().count)
        )
    return variables, notices


def map_class_column(
    cases: CaseTable, target: str, mappings: Collection[ColumnMapping] = ()
) -> ColumnMapping:
    """Return the mapping of column `target`: the one in `mappings`, or else one to a new variable."""
    for mapping in mappings:
        if target in (mapping.variable.name, mapping.column.name):
            return mapping
    column = cases.get_column(target)
    usage = infer_column_usage(column, cases)
    if usage.kind not in ("states", "numbers"):
        reason = usage.reason or gettext("It has the role 'ignored' or 'weight'.")
        raise DataError(
            gettext("Column '{column}' cannot be the class. {reason}").format(
                column=column.name, reason=reason
            )
        )
    variable = (
        build_binned_variable(column, cases)
        if usage.kind == "numbers"
        else build_categorical_variable(column, cases, [])
    )
    return map_column(column, variable, cases)


def build_binned_variable(column: Column, cases: CaseTable, classes: Codes | None = None) -> Variable:
    numbers = cases.get_numbers(column)
    if np.isnan(numbers).all():
        raise DataError(
            gettext("Column '{column}' contains no numbers, so it cannot be binned.").format(
                column=column.name
            )
        )
    cuts = find_cuts(numbers, cases.weights, cases.get_bins(column), classes) or (float(np.nanmax(numbers)),)
    return build_blank_variable(column, format_bin_names(cuts)).replace(cuts=cuts)


def build_categorical_variable(column: Column, cases: CaseTable, notices: list[str]) -> Variable:
    if column.is_categorical and len(column.values) <= _MAX_EXPLICIT_STATES:
        categories = (text for text in column.recoded_values if not cases.is_missing_in(column, text))
        if declared_states := tuple(dict.fromkeys(categories)):
            return build_blank_variable(column, declared_states)
    present_indices = np.flatnonzero(_get_present_mask(column, cases))
    if not len(present_indices):
        raise DataError(
            gettext("Column '{column}' has no values, so it has no states.").format(column=column.name)
        )
    if column.numeric_value_count or len(present_indices) > _MAX_EXPLICIT_STATES:
        raise LimitError(
            gettext("Column '{column}' has too many distinct values to serve as states.").format(
                column=column.name
            )
        )
    variants_by_key: defaultdict[str | float, defaultdict[str, int]] = defaultdict(lambda: defaultdict(int))
    for index in present_indices:
        text = column.recoded_values[index]
        variants_by_key[_get_state_key(text, column.parsed_numbers[index])][text] += int(
            column.value_counts[index]
        )
    states = []
    for counts in variants_by_key.values():
        most_common, *others = sorted(counts, key=lambda text: (-counts[text], len(text), text))
        states.append(most_common)
        if others:
            notices.append(
                gettext("In column '{column}', {names} counted as '{state}'.").format(
                    column=column.name, names=format_name_list(others), state=most_common
                )
            )
    text_indices = present_indices[np.isnan(column.parsed_numbers[present_indices])]
    if 0 < 4 * column.value_counts[text_indices].sum() <= column.value_counts[present_indices].sum():
        texts = format_name_list(column.recoded_values[index] for index in text_indices)
        notices.append(
            gettext("Column '{column}' holds numbers, but has {texts} among its states too.").format(
                column=column.name, texts=texts
            )
        )
    return build_blank_variable(column, _sort_states(states))


def _get_state_key(text: str, number: float) -> str | float:
    """Return the key shared by variants of a state. Codes (01) and genotypes (Aa) stay distinct."""
    if re.fullmatch(r"(?i)([a-z])\1", text):
        return text
    is_quantity = re.fullmatch(r"(?!0\d)-?[\d.,]{1,15}([eE][-+]\d+)?", text) and not np.isnan(number)
    return number if is_quantity else canonicalize_text(text)


def _sort_states(states: list[str]) -> tuple[str, ...]:
    """Sort numbers and intervals by value, words such as low and high by rank, and the rest by name."""
    if all(canonicalize_text(state) in _ORDINAL_WORDS for state in states):
        return tuple(sorted(states, key=lambda state: _ORDINAL_WORDS.index(canonicalize_text(state))))

    mark = detect_decimal_mark(states) or "."

    def get_sort_key(state: str) -> tuple[float, float, list[str], str]:
        low = high = parse_number(state, mark)
        if np.isnan(low):
            low, high = (parse_interval_ignoring_units(state) or (np.inf, np.inf))[:2]
        parts = [
            part.zfill(20) if part.isdecimal() else part for part in re.split(r"(\d+)", state.casefold())
        ]
        return low, high, parts, state

    return tuple(sorted(states, key=get_sort_key))


def build_blank_variable(column: Column, states: tuple[str, ...]) -> Variable:
    return Variable(column.name, states, (), FullTable.create_unspecified((), len(states)))
