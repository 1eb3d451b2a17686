"""Puts the rows of each series in chronological order."""

import re
from dataclasses import dataclass

import numpy as np

from bayesdesk.core.arrays import Bools, Floats, Ints
from bayesdesk.core.errors import DataError
from bayesdesk.core.translation import gettext
from bayesdesk.data.sequences.dates import SECONDS_PER_DAY, SECONDS_PER_HOUR
from bayesdesk.data.sequences.time_columns import TimeColumn, TimeKind

_UTC_OFFSET = re.compile(r":\d\d(?:[.,]\d+)?\s*(?:Z|UTC|GMT|[-+][\d:]+)$", re.IGNORECASE)
_CLOCK_CHANGE_MONTHS = (3, 4, 9, 10, 11)


class AmbiguousTimeError(DataError):
    """Times that allow more than one sequence of steps."""


@dataclass(frozen=True)
class TimedRows:
    """The rows that have a time or an observation, with those of each series adjacent."""

    line_numbers: Ints
    row_indices: Ints
    """Each row's index in the table, in which empty rows count too."""
    starts_series: Bools


def remove_clock_changes(time: TimeColumn, times: Floats, rows: TimedRows) -> Floats:
    """Return local timestamps without the hour that daylight saving repeats or skips on a weekend night."""
    intervals, continues_series = np.diff(times), ~rows.starts_series[1:]
    if time.kind is not TimeKind.DATE or not continues_series.any():
        return times
    median_interval = float(np.median(intervals[continues_series]))
    if abs(median_interval) > SECONDS_PER_HOUR:
        return times
    direction = -1 if median_interval < 0 else 1
    intervals *= direction
    is_repeated = (intervals <= 0) & (intervals > -SECONDS_PER_HOUR)
    is_skipped = intervals == abs(median_interval) + SECONDS_PER_HOUR
    shifts = np.zeros(len(times))
    for index in np.flatnonzero((is_repeated | is_skipped) & continues_series).tolist():
        day, seconds = divmod(times[index + (direction > 0)], SECONDS_PER_DAY)
        date = np.datetime64(int(day), "D")
        if (
            SECONDS_PER_HOUR <= seconds <= 4 * SECONDS_PER_HOUR
            and np.is_busday(date, weekmask="Sun")
            and date.astype("datetime64[M]").astype(int) % 12 + 1 in _CLOCK_CHANGE_MONTHS
            and not _UTC_OFFSET.search(time.get_text(index))
        ):
            shifts[index + 1] = direction * (SECONDS_PER_HOUR if is_repeated[index] else -SECONDS_PER_HOUR)
    shifted: Floats = times + shifts.cumsum()
    is_monotonic = (direction * np.diff(shifted)[continues_series] > 0).all()
    return shifted if is_monotonic else times


def find_chronological_order(time: TimeColumn, times: Floats, rows: TimedRows) -> Ints:
    """Return the row order. `time.finer_columns` order the rows that have equal `times`."""
    levels = [(times, time.period), *((c.interpretations[0], c.period) for c in time.finer_columns)]
    sort_keys, is_tied, is_reversed = [rows.starts_series.cumsum()], ~rows.starts_series[1:], False
    for level, (values, period) in enumerate(levels):
        differences = np.diff(values)
        is_change = is_tied & (differences != 0)
        direction = _find_direction(differences[is_change], None if is_reversed else period, level == 0)
        if direction is None:
            if time.is_required and time.kind in (TimeKind.STEP, TimeKind.DATE):
                return _sort_rows(time, [values for values, _ in levels], rows)
            if not is_reversed and (level or (time.is_required and time.kind is not TimeKind.NUMBER)):
                return np.arange(len(times))  # cyclic times that are far apart do not contradict the file
            majority_sign = -1 if np.sign(differences[is_change]).sum() < 0 else 1
            index = int(np.argmax(is_change & (np.sign(differences) != majority_sign)))
            raise DataError(_describe_order_error(time, rows, index, index + 1))
        sort_keys.append(direction * np.append(0, is_change.cumsum()))
        is_tied, is_reversed = is_tied & ~is_change, is_reversed or direction < 0
    if is_tied.any() and (is_reversed or time.kind is TimeKind.STEP):
        index = int(np.argmax(is_tied))
        raise AmbiguousTimeError(_describe_order_error(time, rows, index, index + 1))
    return np.lexsort(sort_keys[::-1]) if is_reversed else np.arange(len(times))


def _find_direction(differences: Floats, period: float | None, is_coarsest: bool) -> int | None:
    """Return 1 if the nonzero `differences` run forwards, -1 if backwards, and None if neither."""
    if (differences > 0).all():
        return 1
    if period is not None:
        for direction in (1, -1):
            advances = direction * differences % period
            if advances.max() <= period / 2 and advances.mean() <= period / 3:
                return direction
        if len(differences) == 1 and is_coarsest:
            return 1
    return -1 if (differences < 0).all() else None


def _sort_rows(time: TimeColumn, levels: list[Floats], rows: TimedRows) -> Ints:
    """Return the order by `levels`, coarsest first. Raise DataError if two rows of a series are tied."""
    order = np.lexsort((*levels[::-1], rows.starts_series.cumsum()))
    is_tied = (np.diff(np.array(levels)[:, order]) == 0).all(axis=0) & ~rows.starts_series[1:]
    for index in np.flatnonzero(is_tied)[:1]:
        raise DataError(_describe_order_error(time, rows, *order[index : index + 2].tolist()))
    return order


def _describe_order_error(time: TimeColumn, rows: TimedRows, earlier_row: int, later_row: int) -> str:
    advice = gettext(
        "The order of the rows cannot be determined. Put the earliest row first, or number the rows in a "
        "column 'step'. If the table holds several series, identify them in a column 'series', or pass "
        "their column to fit as the series. If this column is not the time, rename it."
    )
    return f"{describe_transition(time, rows, earlier_row, later_row)} {advice}"


def describe_transition(time: TimeColumn, rows: TimedRows, earlier_row: int, later_row: int) -> str:
    return gettext(
        "Row {row}: '{column}' goes from {earlier_time} to {later_time} since row {earlier_row}."
    ).format(
        row=rows.line_numbers[later_row],
        column=time.column.name,
        earlier_time=time.get_text(earlier_row),
        later_time=time.get_text(later_row),
        earlier_row=rows.line_numbers[earlier_row],
    )
