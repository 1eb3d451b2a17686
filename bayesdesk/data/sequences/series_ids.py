"""The column that identifies each row's series."""

import re
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from bayesdesk.core.arrays import Ints
from bayesdesk.core.cell_text import canonicalize_text
from bayesdesk.core.errors import DataError
from bayesdesk.core.translation import gettext
from bayesdesk.data.case_table import CaseTable
from bayesdesk.data.column import Column
from bayesdesk.data.sequences.time_columns import has_time_name, is_time_candidate

_SERIES_NAME = re.compile(r"id|(series|sequence|subject|patient|participant|episode|trajectory|run)( ?id)?")
_POSSIBLE_SERIES_NAME = re.compile(
    r".+ id|(person|individual|user|customer|animal|device|session|trial)(id)?"
)
_DAY_PARTS = {"am", "pm", "morning", "noon", "midday", "afternoon", "evening", "day", "night"}


def find_series_column(columns: Iterable[Column]) -> Column | None:
    """Return the first column with the name of an ID whose values repeat. Unique values number the rows."""
    for column in columns:
        if _SERIES_NAME.fullmatch(canonicalize_text(column.name)):
            ids = _encode_ids(column)
            if 1 < len(np.unique(ids[ids != 0])) < np.count_nonzero(ids):
                return column
    return None


def reject_parallel_series(cases: CaseTable, unused_columns: Sequence[Column]) -> None:
    """Raise DataError if times repeat and one of `unused_columns` distinguishes the rows of each time."""
    time_columns = [column for column in unused_columns if is_time_candidate(column)]
    if len(time_columns) == len(unused_columns) or not any(map(has_time_name, time_columns)):
        return
    times = np.zeros(len(cases), np.int64)
    for time_ids in map(_encode_ids, time_columns):
        times = np.unique(times * (time_ids.max(initial=0) + 1) + time_ids, return_inverse=True)[1]
    row_counts = np.bincount(times)
    if 2 * np.count_nonzero(row_counts[times] > 1) <= len(cases):
        return
    for column, ids, id_count in _iterate_id_candidates(unused_columns):
        if id_count <= 2 * row_counts.max() and len(np.unique(times * (ids.max() + 1) + ids)) == len(cases):
            raise _create_series_error(cases, column, ids)


def reject_possible_series_column(cases: CaseTable, unused_columns: Iterable[Column]) -> None:
    """Raise DataError if one of `unused_columns` has the name of an ID, or values in blocks or rotation."""
    for column, ids, id_count in _iterate_id_candidates(unused_columns):
        has_blocks = np.count_nonzero(np.diff(ids)) == id_count - 1
        has_rotation = (ids[id_count:] == ids[:-id_count]).all()
        if has_blocks or has_rotation or _POSSIBLE_SERIES_NAME.fullmatch(canonicalize_text(column.name)):
            raise _create_series_error(cases, column, ids)


def _iterate_id_candidates(columns: Iterable[Column]) -> Iterator[tuple[Column, Ints, int]]:
    """Yield each column of repeated labels or whole numbers, with its codes and its number of values."""
    for column in columns:
        if column.role != "auto" or is_time_candidate(column):
            continue
        is_day_part = _DAY_PARTS.issuperset(map(str.lower, column.recoded_values[1:]))
        if (is_day_part and column.numeric_values is None) or (column.get_numbers_unchecked() % 1 > 0).any():
            continue
        ids = _encode_ids(column)
        if ids.all() and 2 <= (id_count := len(np.unique(ids))) <= len(ids) / 2:
            yield column, ids, id_count


def _create_series_error(cases: CaseTable, column: Column, ids: Ints) -> DataError:
    row = int(np.argmax(ids != ids[0]))
    previous_text, text = column.get_texts(slice(row - 1, row + 1))
    return DataError(
        gettext(
            "Row {row}, column '{column}': '{text}' follows '{previous_text}', and may start another series. "
            "If the column identifies series, specify it as the series column of fit (series={column!r}, or "
            "--series {column!r}). If all rows are one series, ignore or remove the column."
        ).format(row=cases.line_numbers[row], column=column.name, text=text, previous_text=previous_text)
    )


def encode_series_ids(cases: CaseTable, name: str) -> Ints:
    """Return a positive integer for each row's series. Raise DataError if a cell of `name` is blank."""
    column = cases.get_column(name)
    ids = _encode_ids(column)
    if not ids.all():
        line = cases.line_numbers[np.argmax(ids == 0)]
        raise DataError(
            gettext("Row {row}, column '{column}': the series is blank.").format(row=line, column=column.name)
        )
    return ids


def _encode_ids(column: Column) -> Ints:
    ids = column.codes.astype(np.int64)
    if column.numeric_values is None:
        return ids
    numbers = column.get_numbers()
    return np.where(np.isnan(numbers), ids, np.unique(numbers, return_inverse=True)[1] + len(column.values))
