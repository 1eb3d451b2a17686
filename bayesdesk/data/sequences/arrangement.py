"""Builds a table with a row for each step, from a table in any of the layouts of series."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bayesdesk.core.arrays import Floats, Ints
from bayesdesk.core.errors import DataError
from bayesdesk.core.translation import gettext
from bayesdesk.data.case_table import CaseTable
from bayesdesk.data.column import Column
from bayesdesk.data.matching import match_columns
from bayesdesk.data.sequences.chronology import AmbiguousTimeError, TimedRows
from bayesdesk.data.sequences.series_ids import encode_series_ids, find_series_column, reject_parallel_series
from bayesdesk.data.sequences.stacking import concatenate_columns
from bayesdesk.data.sequences.time_columns import (
    TimeKind,
    find_non_missing_rows,
    has_time_name,
    is_time_candidate,
    parse_time_columns,
)
from bayesdesk.data.sequences.time_steps import StepAssignment, assign_steps
from bayesdesk.data.sequences.wide_layout import WideColumns, convert_to_long_layout, find_wide_columns
from bayesdesk.model.network import Network

_HISTORY_ROW_COUNT = 100


@dataclass(frozen=True)
class StepTable:
    cases: CaseTable
    """A row for each step, with the steps of each series adjacent. Time and ID columns are ignored."""
    steps: Ints
    """Each row's index in its series."""
    series_lines: Ints
    """For each series, the line of its first row."""
    notices: list[str]

    def compute_weights(self, source: CaseTable) -> Floats:
        """Return each row's weight, which is that of the first row of its series in `source`."""
        weights = source.weights[np.searchsorted(source.line_numbers, self.series_lines)]
        return np.asarray(weights[np.cumsum(self.steps == 0) - 1])


@dataclass
class StreamHistory:
    """The last rows of a series that arrives in parts. They determine the step length for the next part."""

    cases: CaseTable | None = None
    """Only the columns that may contain the time."""


def arrange_steps(
    network: Network, cases: CaseTable, series: str | None = None, history: StreamHistory | None = None
) -> StepTable:
    """Return the steps in `cases`. `series` names the column of series IDs, which is detected if None."""
    if series is not None:
        cases = cases.with_column(series, role="ignored")
    if wide_columns := find_wide_columns(network, cases):
        return _arrange_wide_layout(cases, wide_columns)
    dataset_mapping = match_columns(network, cases)
    unused_columns = [column for column in cases.columns if column.name in dataset_mapping.unused_columns]
    notices = []
    if series is None and (id_column := find_series_column(unused_columns)):
        series = id_column.name
        cases = cases.with_column(series, role="ignored")
        notices.append(
            gettext("Each value of column '{series}' identifies a separate series.").format(series=series)
        )
    if series is None:
        reject_parallel_series(cases, unused_columns)
        table = cases.with_empty_rows() if len(cases) else cases
        series_ids = np.zeros(len(table), np.int64)
    else:
        series_ids = encode_series_ids(cases, series)
        order = np.argsort(series_ids, kind="stable")
        table, series_ids = cases.select_rows(order), series_ids[order]
    time_names = [
        column.name for column in unused_columns if column.name != series and is_time_candidate(column)
    ]
    observed_names = [mapping.column.name for mapping in dataset_mapping.mappings.values()]
    timed = _arrange_by_time(table, series_ids, time_names, observed_names, history) if time_names else None
    if timed is not None:
        return dataclasses.replace(timed, notices=notices + timed.notices)
    if len(table) > len(cases):
        notices.append(gettext("Empty rows count as steps in which nothing was observed."))
    steps = np.arange(len(table)) - np.searchsorted(series_ids, series_ids)
    return StepTable(table, steps, table.line_numbers[steps == 0], notices)


def _arrange_wide_layout(cases: CaseTable, wide_columns: WideColumns) -> StepTable:
    table, step_count = convert_to_long_layout(cases, wide_columns)
    for column in table.columns:
        if column.role == "auto" and not column.variable and has_time_name(column):
            raise DataError(
                gettext(
                    "Column '{column}' makes each row a step, but columns with a step suffix, as in "
                    "'{example}', make each row a series. Remove or rename one or the other."
                ).format(column=column.name, example=table.names[0])
            )
    notice = gettext(
        "Each row was read as a series of {step_count:,} steps, numbered by the columns' suffixes."
    ).format(step_count=step_count)
    return StepTable(table, np.arange(len(table)) % step_count, cases.line_numbers, [notice])


def _arrange_by_time(
    table: CaseTable,
    series_ids: Ints,
    time_names: Sequence[str],
    observed_names: Sequence[str],
    history: StreamHistory | None,
) -> StepTable | None:
    """Return the steps by the first of `time_names` that is a valid time, or None if none is."""
    is_used = np.zeros(len(table), np.bool_)
    for name in (*observed_names, *time_names):
        if not is_used.all():
            is_used |= find_non_missing_rows(table, table.get_column(name))
    positions = np.flatnonzero(is_used)
    previous = history.cases if history else None
    used = table.select_rows(slice(None) if is_used.all() else positions)
    if not len(used):
        return None if previous is None else StepTable(used, positions, positions, [])
    times = dataclasses.replace(used, columns=tuple(map(used.get_column, time_names)))
    starts_series = np.diff(series_ids[positions], prepend=-1) != 0
    if previous is not None and previous.names == times.names:
        columns = tuple(map(concatenate_columns, zip(previous.columns, times.columns, strict=True)))
        times = dataclasses.replace(
            times, columns=columns, line_numbers=np.append(previous.line_numbers, times.line_numbers)
        )
        positions, starts_series = times.line_numbers, np.append(np.arange(len(previous)) == 0, starts_series)
        starts_series[len(previous)] = False
    result = _select_time_column(times.columns, TimedRows(times.line_numbers, positions, starts_series))
    if result is None:
        return None
    source_names, assignment = result
    previous_count = len(times) - len(used)
    if (assignment.order[:previous_count] != np.arange(previous_count)).any():
        raise DataError(
            gettext(
                "Row {row}: column '{column}' runs backwards. Send the earliest row first, or give the "
                "series as a file."
            ).format(
                row=times.line_numbers[assignment.order[assignment.order >= previous_count][0]],
                column=source_names[0],
            )
        )
    if history is not None:
        history.cases = times.select_rows(assignment.order[-_HISTORY_ROW_COUNT:])
    for name in source_names:
        used = used.with_column(name, role="ignored")
    ordered = used.select_rows(assignment.order[previous_count:] - previous_count)
    indices = assignment.increments[previous_count:].cumsum() - 1
    is_first = starts_series[previous_count:]
    first_indices, all_indices = np.union1d(indices[is_first], [0]), np.arange(indices[-1] + 1)
    steps = all_indices - np.repeat(first_indices, np.diff(first_indices, append=len(all_indices)))
    return StepTable(
        ordered.insert_blank_rows(indices, len(steps)),
        steps,
        ordered.line_numbers[is_first],
        assignment.notices,
    )


def _select_time_column(
    columns: Sequence[Column], rows: TimedRows
) -> tuple[tuple[str, ...], StepAssignment] | None:
    """Return the source columns and the steps of the first valid time. Raise the first error if none is."""
    errors: list[DataError] = []
    for time in parse_time_columns(columns, ~rows.starts_series[1:]):
        try:
            if time.is_required or not errors:
                finer_names = (finer.column.name for finer in time.finer_columns)
                return (*time.source_names, *finer_names), assign_steps(time, rows)
        except DataError as error:
            if time.kind is TimeKind.STEP:
                raise
            if time.is_required or isinstance(error, AmbiguousTimeError):
                errors.append(error)
    if errors:
        raise errors[0]
    return None
