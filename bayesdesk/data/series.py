"""Conversion between series and case tables, and creation of a timeline from a series."""

import dataclasses
import io
import itertools
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import IO, Any, cast

import numpy as np

from bayesdesk.core.errors import BayesdeskError, DataError, emit_notices
from bayesdesk.core.job import NULL_JOB, Job
from bayesdesk.core.messages import format_name_list
from bayesdesk.core.translation import gettext
from bayesdesk.data.case_table import CaseTable
from bayesdesk.data.column_mapping import (
    MISSING_CELL,
    UNMATCHED,
    ColumnMapping,
    describe_numbers_and_states,
    is_numeric_null_marker,
)
from bayesdesk.data.matching import DatasetMapping, match_columns
from bayesdesk.data.name_matching import NameMatcher
from bayesdesk.data.readers.files import CasesLike, as_cases, read_cases
from bayesdesk.data.readers.frames import is_frame
from bayesdesk.data.readers.layout import normalize_heading
from bayesdesk.data.readers.spooling import is_stream, spool_stream
from bayesdesk.data.readers.streaming import stream_cases
from bayesdesk.data.sequences.arrangement import StreamHistory, arrange_steps
from bayesdesk.data.text_normalization import is_number
from bayesdesk.fileio.errors import FormatError
from bayesdesk.fileio.text import decode_text
from bayesdesk.model.evidence.evidence_set import EvidenceLike
from bayesdesk.model.evidence.findings import Finding, Observed
from bayesdesk.model.evidence.series import ObservationSequence, Series
from bayesdesk.model.network import Network
from bayesdesk.model.nodes.node import Node
lazy from bayesdesk.inference.dynamic.results import Beliefs, LikeliestPath
lazy from bayesdesk.inference.dynamic.timeline import Timeline

type SeriesLike = Series | CasesLike | Iterable[EvidenceLike | None]


def timeline(
    network: Network,
    data: SeriesLike | None = None,
    *,
    memory_budget: float | None = None,
    job: Job = NULL_JOB,
) -> Timeline:
    """Return a timeline with the evidence of `data`, or of `network.series` if `data` is None.

    >>> import bayesdesk as bd
    >>> days = timeline(bd.example("umbrella"), {"umbrella": ["yes", "yes"]})
    >>> days.smoothed().array("rain")[:, 0].round(4).tolist()
    [0.8834, 0.8834]
    """
    result = Timeline(network, memory_budget)
    result.extend(as_series(network, data), job=job)
    return result


def as_series(network: Network, data: SeriesLike | None) -> Series:
    """Return a series from anything that serves as cases, or from evidence for each step.

    >>> as_series(Network().add("rain"), {"Rain": ["YES", None, "no"]})[0]["rain"]
    Observed(state='yes')
    """
    if data is None or isinstance(data, Series):
        return network.series if data is None else data
    if isinstance(data, str | os.PathLike):
        data = read_step_table(network, Path(data))
        emit_notices(data.notices)
    elif is_stream(data):
        with spool_stream(cast("IO[Any]", data)) as path:
            data = read_step_table(network, path)
        emit_notices(data.notices)
    if isinstance(data, CaseTable) or is_frame(data) or hasattr(data, "items"):
        series, notices = read_series(network, as_cases(cast(CasesLike, data)))
        emit_notices(notices)
        return series
    series = Series.from_steps(cast("Iterable[EvidenceLike | None]", data))
    for name, sequence in series.sequences.items():
        sequence.compute_log_weights(network[name])
    return series


def read_step_table(network: Network, path: Path, job: Job = NULL_JOB) -> CaseTable:
    """Read the table at `path`. If header detection fails, find the header by variable names."""
    try:
        cases = read_cases(path, job=job)
    except FormatError:
        if (fallback := _read_with_variable_header(network, path)) is None:
            raise
        return fallback
    if not any(map(build_heading_predicate(network), cases.names)):
        return _read_with_variable_header(network, path) or cases
    # A row with one state may have been classified as units or a note. Skipping it would shift the steps.
    if cases.has_skipped_rows and (full_table := _read_with_variable_header(network, path)):
        dropped_rows = full_table.select_rows(
            np.flatnonzero(~np.isin(full_table.line_numbers, cases.line_numbers))
        )
        for mapping in match_columns(network, dropped_rows).mappings.values():
            if (mapping.encode_rows()[np.isnan(mapping.column.get_numbers_unchecked())] >= 0).any():
                return full_table
    return cases


def _read_with_variable_header(network: Network, path: Path) -> CaseTable | None:
    try:
        stream = io.BytesIO(decode_text(path.read_bytes()).encode() + b"\n")
        return next(stream_cases(stream, build_heading_predicate(network)), None)
    except OSError, BayesdeskError:
        return None  # the caller reports the error of the first attempt


def build_heading_predicate(network: Network) -> Callable[[str], bool]:
    """Return a predicate for whether a cell is the name or label of a variable in `network`."""
    matcher = NameMatcher(list(network), [variable.title for variable in network.variables])
    return lambda cell: matcher.find_index(normalize_heading(cell)) is not None


def read_series(
    network: Network, cases: CaseTable, history: StreamHistory | None = None
) -> tuple[Series, list[str]]:
    """Return the series in `cases`, and notices. The chunks of one stream share a `history`."""
    sequences, notices = read_observation_sequences(network, cases, history)
    return Series(max(map(len, sequences.values())), sequences), notices


def read_observation_sequences(
    network: Network, cases: CaseTable, history: StreamHistory | None = None
) -> tuple[dict[str, ObservationSequence], list[str]]:
    """Return an observation sequence for each mapped column, including blank ones, and notices.

    Raise DataError if a cell is invalid for its variable, or if `cases` contains several series.
    """
    table = arrange_steps(network, cases, history=history)
    if len(lines := np.sort(table.series_lines)) > 1:
        raise DataError(
            gettext(
                "Row {row} starts the second of {count:,} series, but a timeline has only one. {notice} "
                "Give each series its own file."
            ).format(row=lines[1], count=len(lines), notice=table.notices[0])
        )
    dataset_mapping = _match_series_columns(network, table.cases)
    return _build_sequences(dataset_mapping), table.notices + dataset_mapping.collect_notices()


def read_series_at_row(
    network: Network, cases: CaseTable, row: int, series: str | None
) -> tuple[Series, int]:
    """Return the series that contains `row`, and the row's step. `series` names the column of series IDs."""
    table = arrange_steps(network, cases, series)
    # Inserted steps share the line of the next row, so the last match is the row itself.
    index = (
        len(table.steps) - 1 - int(np.argmin(abs(table.cases.line_numbers[::-1] - cases.line_numbers[row])))
    )
    series_indices = np.cumsum(table.steps == 0)
    rows = table.cases.select_rows(np.flatnonzero(series_indices == series_indices[index]))
    sequences = _build_sequences(_match_series_columns(network, rows))
    return Series(len(rows), sequences), int(table.steps[index])


def _match_series_columns(network: Network, cases: CaseTable) -> DatasetMapping:
    dataset_mapping = match_columns(network, cases)
    if not dataset_mapping.mappings:
        dataset_mapping.encode_cases(list(network))  # raises, naming the columns and the variables
    dataset_mapping = dataclasses.replace(
        dataset_mapping,
        mappings={n: _apply_sensor_mapping(mapping) for n, mapping in dataset_mapping.mappings.items()},
    )
    for mismatch in dataset_mapping.mismatches[:1]:
        cause = describe_mismatch(network[mismatch.variable], mismatch.text)
        raise DataError(
            gettext("Row {row}, column '{column}': {cause}").format(
                row=mismatch.line, column=mismatch.column, cause=cause
            )
        )
    return dataset_mapping


def describe_mismatch(variable: Node, text: str) -> str:
    states = format_name_list(variable.state_titles)
    if variable.reading_sensor:
        return gettext("'{text}' is not a number or one of the states {states}.").format(
            text=text, states=states
        )
    if domain := variable.numeric_domain:
        cause = gettext("'{text}' matches no state.").format(text=text)
        return f"{cause} {describe_numbers_and_states(domain, states)}"
    return gettext("'{text}' is not one of the states {states}.").format(text=text, states=states)


def _apply_sensor_mapping(mapping: ColumnMapping) -> ColumnMapping:
    """Treat every number as a reading if the variable has a sensor. A numeric state is written [0]."""
    if not mapping.variable.reading_sensor:
        return mapping
    states = mapping.state_indices.copy()
    bracketed = {f"[{state}]": i for i, state in enumerate(mapping.variable.states)}
    states[~np.isnan(mapping.column.parsed_numbers)] = 0
    for index in np.flatnonzero(states == UNMATCHED):
        text = mapping.column.recoded_values[index]
        states[index] = bracketed.get(text, MISSING_CELL if is_numeric_null_marker(text) else UNMATCHED)
    return dataclasses.replace(mapping, state_indices=states)


def _build_sequences(dataset_mapping: DatasetMapping) -> dict[str, ObservationSequence]:
    return {name: _build_observation_sequence(mapping) for name, mapping in dataset_mapping.mappings.items()}


def _build_observation_sequence(mapping: ColumnMapping) -> ObservationSequence:
    variable = mapping.variable
    codes = (mapping.encode_rows() + 1).astype(np.min_scalar_type(len(variable.states)))
    readings = mapping.column.get_numbers() if variable.reading_sensor else None
    if readings is not None:
        codes[~np.isnan(readings)] = 0
    return ObservationSequence((None, *map(Observed, variable.states)), codes, readings)


def iterate_series_rows(network: Network, names: Iterable[str], steps: range) -> Iterator[tuple[object, ...]]:
    """Yield a header and `steps` of `network.series`, for `read_series`. Virtual evidence is text."""
    variables = [network[name] for name in names]
    yield tuple(variable.name for variable in variables)
    yield from zip(*(_format_cells(network.series, variable, steps) for variable in variables), strict=True)


def _format_cells(series: Series, variable: Node, steps: range) -> list[object]:
    def format_finding(finding: Finding) -> str:
        if not isinstance(finding, Observed):
            return finding.describe("").strip()
        # With a sensor, a number without brackets would be parsed as a reading.
        return f"[{finding.state}]" if variable.reading_sensor and is_number(finding.state) else finding.state

    sequence = series.sequences.get(variable.name, ObservationSequence.from_findings(())).with_length(
        steps.stop
    )
    return ["" if value is None else value for value in sequence.to_list(format_finding)[steps.start :]]


def iterate_result_rows(
    network: Network, beliefs: Beliefs, kind: str, paths: Mapping[int, LikeliestPath]
) -> Iterator[tuple[object, ...]]:
    """Yield a header, then each step's findings, `kind` or predicted beliefs, and `paths` by order."""
    series, steps = network.series, range(len(beliefs))
    columns: list[tuple[str, Iterable[object]]] = [("step", steps)]
    columns += [
        (name, _format_cells(series, network[name], steps)) for name in network if name in series.sequences
    ]
    columns.append(("beliefs are", [kind if step < len(series) else "predicted" for step in steps]))
    for name, variable in network.items():
        titles = (f"P({name}={state})" for state in variable.states)
        columns += zip(titles, beliefs.array(name).T.tolist(), strict=True)
    for order, path in paths.items():
        columns += [(f"{name} on the path of order {order}", path.states(name)) for name in path.names]
    yield tuple(title for title, _ in columns)
    yield from itertools.zip_longest(*(cells for _, cells in columns))
