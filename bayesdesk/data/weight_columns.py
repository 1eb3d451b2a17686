"""Detects a column that may contain row weights, whose role the user must then specify."""

import math
import re
from collections.abc import Iterable, Sequence

import numpy as np

from bayesdesk.core.arrays import Floats
from bayesdesk.core.cell_text import canonicalize_text
from bayesdesk.core.errors import DataError
from bayesdesk.core.time_slicing import iterate_in_time_slices
from bayesdesk.core.translation import gettext
from bayesdesk.data.case_table import CaseTable
from bayesdesk.data.column import Column

_WEIGHT_HEADING = re.compile(
    r"(case|row|record)(counts?|freq|frequency|frequencies)"
    r"|(case|row|sample|sampling|survey)weights?|(n|num|numberof|noof|#)(cases|obs|rows|records)"
)
"""These name row weights in a table of any shape."""
_COUNT_HEADING = re.compile(
    r"counts?|freq|frequency|frequencies|occurrences|anzahl|häufigkeit|effectif|frecuencia"
)
"""These indicate weights wherever the other columns' rows are distinct."""
_AMBIGUOUS_HEADING = re.compile(r"n|num|number|cases|total|weights?|wt|patients|people|persons|respondents")
"""These indicate weights if the other columns also are categorical."""
_MEASUREMENT_HEADING = re.compile(
    r"\b(id|age|price|cost|income|salary|wage|height|length|width|size|area|distance|speed|score|rating|grade"
    r"|temp|temperature|pressure|dose|yield|duration|time|year|month|day|hour|percent|rate|value|mean)s?\b"
)
_MAX_LEVEL_COUNT = 10
"""A column with more distinct numbers is a measurement, and one with a new value in more rows is a label."""
_MIN_LARGEST_COUNT = 5
_MAX_UNNAMED_CANDIDATE_COUNT = 3


def find_weight_candidate(cases: CaseTable, columns: Iterable[Column]) -> Column | None:
    """Return one of `columns` that has no assigned role and may contain the weights of `cases`."""
    if len(cases.columns) < 2 or any(column.role == "weight" for column in cases.columns):
        return None
    unassigned = [c for c in columns if c.role == "auto" and not c.bins and not c.variable]
    if named := next((column for column in unassigned if _is_named_weight(column, cases)), None):
        return named
    numeric = [
        column
        for column in unassigned
        if column.numeric_values is not None or (column.parsed_numbers >= _MIN_LARGEST_COUNT).any()
    ]
    if len(numeric) > _MAX_UNNAMED_CANDIDATE_COUNT:
        numeric = numeric[-1:]  # keeps the cost linear in the number of columns
    return next((column for column in reversed(numeric) if _has_frequency_shape(column, cases)), None)


def require_weight_role(cases: CaseTable, columns: Iterable[Column]) -> None:
    """Raise DataError if one of `columns` is a weight candidate."""
    if (column := find_weight_candidate(cases, columns)) is not None:
        raise DataError(
            gettext("Column '{column}' may contain row weights (the number of cases in each row).").format(
                column=column.name
            )
            + " "
            + cases.role_instructions.format(name=column.name)
        )


def _is_named_weight(column: Column, cases: CaseTable) -> bool:
    """Return whether the heading suggests weights, and the table's shape does not rule them out."""
    heading = re.sub(r"[ .-]", "", canonicalize_text(column.name))
    if not any(p.fullmatch(heading) for p in (_WEIGHT_HEADING, _COUNT_HEADING, _AMBIGUOUS_HEADING)):
        return False
    if _get_nonnegative_numbers(column) is None:
        return False
    if _WEIGHT_HEADING.fullmatch(heading):
        return True
    keys = _select_key_columns(cases, column)
    if _AMBIGUOUS_HEADING.fullmatch(heading):
        keys = [key for key in keys if _count_values(key) < len(cases)] if len(keys) > 1 else keys
        if any(_count_numbers(key) > _MAX_LEVEL_COUNT for key in keys):
            return False
    return _has_distinct_rows(keys, len(cases))


def _has_frequency_shape(column: Column, cases: CaseTable) -> bool:
    """Return whether `column` holds counts, and the other columns' rows are distinct by design."""
    row_count, counts = len(cases), _get_nonnegative_numbers(column)
    if counts is None or (counts % 1).any() or _MEASUREMENT_HEADING.search(canonicalize_text(column.name)):
        return False
    if (abs(np.diff(counts)) == 1).all() or not np.ptp(counts):
        return False  # row numbers, or weights that would change no proportion
    keys = [
        key
        for key in _select_key_columns(cases, column)
        if _count_numbers(key) < row_count or row_count == 2  # excludes row numbers and percentages
    ]
    cardinalities = [count for key in keys if (count := _count_values(key)) > 1]
    if len(cardinalities) == 1 and row_count > 3:
        return False  # a longer list of distinct values labels individual cases
    combination_count = math.prod(cardinalities)
    is_nearly_complete = 4 * row_count >= 3 * combination_count
    # Independent cases would repeat some rows. Counts of rare combinations are small and skewed.
    is_skewed = counts.min() <= 1 and counts.max() >= 10 * max(np.median(counts), 1)
    expects_repeats = math.comb(row_count, 2) >= (1 if is_skewed else 5) * combination_count
    return (is_nearly_complete or expects_repeats) and _has_distinct_rows(keys, row_count)


def _get_nonnegative_numbers(column: Column) -> Floats | None:
    """Return the column's numbers, or None if one is negative or at most half of the cells are numbers."""
    numbers = column.get_numbers_unchecked()
    numbers = numbers[~np.isnan(numbers)]
    # An invalid cell must not hide the column: it is reported once the column has the weight role.
    return numbers if 2 * len(numbers) > len(column.codes) and numbers.min() >= 0 else None


def _select_key_columns(cases: CaseTable, weight_column: Column) -> list[Column]:
    """Return the other columns, less continuous measurements and row labels."""
    keys = [
        column
        for column in cases.columns
        if column is not weight_column
        and column.numeric_values is None
        and not (_count_numbers(column) > _MAX_LEVEL_COUNT and (column.parsed_numbers % 1 > 0).any())
    ]
    if len(cases.columns) == 2 or len(cases) <= _MAX_LEVEL_COUNT:
        return keys
    return [key for key in keys if _count_values(key) < len(cases)]


def _count_values(column: Column) -> int:
    return int(np.count_nonzero(column.value_counts))


def _count_numbers(column: Column) -> int:
    return int(np.count_nonzero(~np.isnan(column.parsed_numbers)))


def _has_distinct_rows(keys: Sequence[Column], row_count: int) -> bool:
    if not keys or math.prod(map(_count_values, keys)) < row_count:
        return False
    seen_rows: set[bytes] = set()
    for row in iterate_in_time_slices(np.column_stack([key.codes for key in keys])):
        if (row_bytes := row.tobytes()) in seen_rows:
            return False
        seen_rows.add(row_bytes)
    return True
