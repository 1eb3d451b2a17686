"""Entry, pasting, import and export of a series. Each edit is one undo step."""

import re
import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np
from PySide6.QtGui import QGuiApplication

from bayesdesk.core.cell_text import canonicalize_text
from bayesdesk.core.errors import DataError
from bayesdesk.core.job import Job
from bayesdesk.core.translation import gettext
from bayesdesk.data.case_table import CaseTable
from bayesdesk.data.readers.files import SUFFIXES, as_cases
from bayesdesk.data.series import (
    describe_mismatch,
    iterate_result_rows,
    iterate_series_rows,
    read_observation_sequences,
    read_step_table,
)
from bayesdesk.fileio.csv_export import format_csv
from bayesdesk.fileio.errors import FormatError
from bayesdesk.gui.features.timeline.timeline_data import TimelineData
from bayesdesk.gui.framework.workbench import Workbench
from bayesdesk.gui.widgets.file_dialogs import choose_files
from bayesdesk.gui.widgets.result_table import export_rows
from bayesdesk.model.evidence.series import EMPTY_SERIES, ObservationSequence, Series
from bayesdesk.model.network import Network

type CellBlock = tuple[list[str], range]
"""The variable names and time steps of a rectangular selection."""
type ParsedSeries = tuple[Mapping[str, ObservationSequence], list[str]]

_MAX_HEADER_LINES = 5


def enter_finding_text(workbench: Workbench, name: str, step: int, text: str) -> bool:
    def apply_finding(network: Network) -> Network:
        try:
            sequences, _ = read_observation_sequences(network, as_cases({name: [text]}))
        except DataError:
            raise DataError(describe_mismatch(network[name], text)) from None
        return network.replace(series=network.series.overwrite_steps(step, sequences))

    return workbench.apply_edit(
        gettext("Enter {finding} at Step {step:,}").format(finding=text, step=step), apply_finding
    )


def retract_findings(workbench: Workbench, blocks: Sequence[CellBlock]) -> None:
    def clear_blocks(network: Network) -> Network:
        series = network.series
        for names, steps in blocks:
            empty_sequence = ObservationSequence((None,), np.zeros(len(steps), np.uint8))
            series = series.overwrite_steps(
                steps.start, {name: empty_sequence for name in names if name in series.sequences}
            )
        return network.replace(series=series)

    workbench.apply_edit(gettext("Retract Findings"), clear_blocks)


def clear_series(workbench: Workbench) -> None:
    workbench.apply_edit(gettext("Clear Series"), lambda network: network.replace(series=EMPTY_SERIES))
    workbench.update_time_step_view(step=0)


def import_series(workbench: Workbench) -> None:
    if paths := choose_files(workbench.window, gettext("Load Series"), {gettext("Data files"): SUFFIXES}):
        _read_and_apply_series(
            workbench,
            gettext("Load {file_name}").format(file_name=paths[0].name),
            lambda net, job: read_step_table(net, paths[0], job),
            None,
        )


def paste_series(workbench: Workbench, text: str, name: str) -> None:
    """Paste `text` at the current step. Without a header, columns map to `name` and subsequent variables."""
    if workbench.document is not None and text.strip():
        step = workbench.document.time_step_view.step
        _read_and_apply_series(
            workbench,
            gettext("Paste Findings"),
            lambda network, _: _parse_clipboard_text(network, text, name),
            step,
        )


def _parse_clipboard_text(network: Network, text: str, name: str) -> CaseTable:
    lines = text.splitlines()
    variable_names = {
        canonicalize_text(identifier)
        for variable in network.variables
        for identifier in (variable.name, variable.title)
    }
    states = set(map(canonicalize_text, network[name].states + network[name].state_titles))
    header_tokens = {
        canonicalize_text(cell.strip('"'))
        for line in lines[:_MAX_HEADER_LINES]
        for cell in re.split("[\t;,|]", line)
    }
    if (header_tokens & variable_names) - states:
        with tempfile.TemporaryDirectory() as directory:
            (path := Path(directory, "clipboard.csv")).write_bytes(text.encode("utf-8-sig"))
            try:
                return read_step_table(network, path)
            except FormatError as error:
                raise DataError(
                    gettext("The clipboard cannot be pasted. {cause}").format(cause=error.cause)
                ) from None
    # A single line has one cell per step. A single comma between digits is a decimal mark.
    if len(lines) == 1:
        comma_separator = "" if re.search(r"[\t;]|^\s*-?\d+,\d+\s*$", text) else ","
        return as_cases({name: re.split(f"[\t;{comma_separator}]", lines[0])})
    rows, names = [line.split("\t") for line in lines], list(network)[network.index(name) :]
    if (column_count := max(map(len, rows))) > len(names):
        raise DataError(
            gettext(
                "The clipboard has {actual} columns and no header, expected at most {expected}. Add a "
                "header row of variable names."
            ).format(actual=column_count, expected=len(names))
        )
    return as_cases({names[i]: [(row[i:] or [""])[0] for row in rows] for i in range(column_count)})


def _read_and_apply_series(
    workbench: Workbench, label: str, load_table: Callable[[Network, Job], CaseTable], start_step: int | None
) -> None:
    """Read a series in the background and write it at `start_step`. None replaces the whole series."""
    document = workbench.document
    assert document is not None
    network = document.network

    def parse_series(job: Job) -> ParsedSeries:
        cases = load_table(network, job)
        sequences, notices = read_observation_sequences(network, cases)
        return sequences, [*cases.notices, *notices]

    def apply_result(result: ParsedSeries) -> None:
        sequences, notices = result
        if document.network.variables != network.variables:
            return workbench.show_error(
                gettext("The network was edited while the series was being read. Try again.")
            )
        new_series = Series(max(map(len, sequences.values())), sequences)
        series = (
            new_series
            if start_step is None
            else document.network.series.overwrite_steps(start_step, sequences)
        )
        document.apply_edit(label, lambda network: network.replace(series=series))
        if start_step is None and document is workbench.document:
            workbench.update_time_step_view(step=0)
        return workbench.show_notification(" ".join(notices)) if notices else None

    workbench.run_task(gettext("Reading the series"), parse_series, apply_result)


def copy_series(workbench: Workbench, names: list[str], steps: range) -> None:
    network = workbench.network
    workbench.run_task(
        gettext("Copying"),
        lambda _: format_csv(iterate_series_rows(network, names, steps), "\t"),
        lambda text: QGuiApplication.clipboard().setText(text),
    )


def export_beliefs(workbench: Workbench, timeline_data: TimelineData) -> None:
    beliefs = timeline_data.beliefs
    if beliefs is None or timeline_data.stale:
        return workbench.services.status_bar.show_transient_message(
            gettext("There are no posteriors to export yet.")
        )
    kind = "smoothed" if timeline_data.time_step_view.smoothed else "filtered"
    return export_rows(
        workbench.window,
        iterate_result_rows(timeline_data.network, beliefs, kind, timeline_data.paths),
        "timeline",
    )
