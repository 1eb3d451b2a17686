"""Converts the times of rows to an order and to step increments."""

from dataclasses import dataclass

import numpy as np

from bayesdesk.core.arrays import Floats, Ints
from bayesdesk.core.errors import DataError
from bayesdesk.core.translation import gettext
from bayesdesk.data.sequences.cadence import JITTER_TOLERANCE, convert_to_calendar_units, count_steps
from bayesdesk.data.sequences.chronology import (
    AmbiguousTimeError,
    TimedRows,
    describe_transition,
    find_chronological_order,
    remove_clock_changes,
)
from bayesdesk.data.sequences.dates import SECONDS_PER_DAY
from bayesdesk.data.sequences.time_columns import TimeColumn, TimeKind

_MAX_STEP_INCREMENT = 1_000_000
_MAX_SKIPPED_STEP_COUNT = 10_000_000


@dataclass(frozen=True)
class StepAssignment:
    order: Ints
    """The indices of the rows in chronological order within each series."""
    increments: Ints
    """For each of `order`, the number of steps since the previous row. It is 1 at the start of a series."""
    notices: list[str]


def assign_steps(time: TimeColumn, rows: TimedRows) -> StepAssignment:
    """Return the steps. Raise DataError if a time is invalid or its interpretations disagree."""
    continues_series = ~rows.starts_series[1:]
    interpretations = [_fill_blank_times(time, times, rows) for times in time.interpretations]
    # Of day-first and month-first, one that leaves the file sorted outranks one that shuffles it.
    monotonic = [
        times
        for times in interpretations
        if any((sign * np.diff(times)[continues_series] >= 0).all() for sign in (1, -1))
    ]
    first_times, *other_times = monotonic or interpretations
    first = _assign_steps(time, first_times, rows)
    for times in other_times:
        other = _assign_steps(time, times, rows)
        if (first.order != other.order).any():
            raise _create_date_order_error(time, first_times, times, rows)
        first = min(first, other, key=lambda assignment: int(assignment.increments.sum()))
    return first


def _create_date_order_error(
    time: TimeColumn, first_times: Floats, second_times: Floats, rows: TimedRows
) -> AmbiguousTimeError:
    row = int(np.argmax(first_times != second_times))
    dates = (np.array([first_times[row], second_times[row]]) // SECONDS_PER_DAY).astype("datetime64[D]")
    return AmbiguousTimeError(
        gettext(
            "Row {row}, column '{column}': '{text}' could be {first_date} or {second_date}, and "
            "the steps depend on which. Write the dates as YYYY-MM-DD, or add a column 'step'."
        ).format(
            row=rows.line_numbers[row],
            column=time.column.name,
            text=time.get_text(row),
            first_date=dates[0],
            second_date=dates[1],
        )
    )


def _fill_blank_times(time: TimeColumn, times: Floats, rows: TimedRows) -> Floats:
    """Return `times` with the previous time in each blank cell, if they are in ascending order.

    Raise DataError for any other invalid time.
    """
    is_valid = ~np.isnan(times)
    if is_valid.all():
        return times
    invalid_rows = np.flatnonzero(~is_valid).tolist()
    row = next(filter(time.get_text, invalid_rows), invalid_rows[0])
    text, line = time.get_text(row), rows.line_numbers[row]
    if not text and not time.has_step_name and is_valid.any():
        filled: Floats = times[is_valid][np.maximum(is_valid.cumsum() - 1, 0)]
        if (np.diff(filled)[~rows.starts_series[1:]] >= 0).all():
            return filled
    cause = (
        gettext("Row {row}, column '{column}': '{text}' is not a time in a known and consistent format.")
        if text
        else gettext("Row {row}, column '{column}': the time is blank.")
    ).format(row=line, column=time.column.name, text=text)
    advice = gettext(
        "Write a step number or a date as YYYY-MM-DD in each row, or rename the column if it is not the time."
    )
    raise DataError(f"{cause} {advice}")


def _assign_steps(time: TimeColumn, times: Floats, rows: TimedRows) -> StepAssignment:
    name, continues_series = time.column.name, ~rows.starts_series[1:]
    times = remove_clock_changes(time, times, rows)
    order = find_chronological_order(time, times, rows)
    earlier_rows, later_rows = order[:-1][continues_series], order[1:][continues_series]
    notices = []
    if (later_rows - earlier_rows != 1).any():
        notices.append(gettext("The rows were sorted by column '{name}', earliest first.").format(name=name))
    row_distances = np.maximum(abs(rows.row_indices[later_rows] - rows.row_indices[earlier_rows]), 1)
    if (abs(later_rows - earlier_rows) != 1).any():
        row_distances[:] = 1  # empty rows have no position in a shuffled table
    intervals = np.diff(convert_to_calendar_units(time.kind, times[order]))[continues_series]
    if time.kind is TimeKind.NAME or (intervals <= 0).any():
        step_counts = row_distances.astype(np.float64)  # times that repeat or wrap around give only an order
    elif (counts := count_steps(time, times[order], continues_series, row_distances)) is None:
        step_counts, lengths = row_distances.astype(np.float64), intervals / row_distances
        deviations = abs(lengths / np.quantile(lengths, 0.5, method="lower") - 1)
        notices += [
            gettext(
                "Column '{name}' is not evenly spaced at row {row}, and has no regular cadence, so each "
                "row is one step. Add a column 'step' to number them otherwise."
            ).format(name=name, row=rows.line_numbers[row])
            for row in later_rows[deviations > 2 * JITTER_TOLERANCE][:1]
        ]
    elif ((step_counts := counts) > 1).any():
        notices.append(
            gettext("Steps that column '{name}' skips count as steps in which nothing was observed.").format(
                name=name
            )
        )
    skipped_counts = (step_counts - 1).cumsum()
    is_excessive = (step_counts > _MAX_STEP_INCREMENT) | (skipped_counts > _MAX_SKIPPED_STEP_COUNT)
    for index in np.flatnonzero(is_excessive)[:1]:
        limits = gettext(
            "It may advance by at most {max_step_increment:,} steps at once, and skip "
            "{max_skipped_step_count:,} in all."
        ).format(max_step_increment=_MAX_STEP_INCREMENT, max_skipped_step_count=_MAX_SKIPPED_STEP_COUNT)
        raise DataError(f"{describe_transition(time, rows, earlier_rows[index], later_rows[index])} {limits}")
    increments = np.ones(len(order), np.int64)
    increments[~rows.starts_series] = step_counts
    return StepAssignment(order, increments, notices)
