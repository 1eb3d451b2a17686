"""Reads rows from a pipe, and yields each as soon as its line is complete."""

import csv
import dataclasses
import io
from collections.abc import Callable, Iterator

import numpy as np

from bayesdesk.core.arrays import Ints
from bayesdesk.core.errors import DataError
from bayesdesk.core.translation import gettext
from bayesdesk.data.case_table import CaseTable
from bayesdesk.data.readers.files import as_cases
from bayesdesk.data.readers.layout import SAMPLE_ROWS, build_column_names
from bayesdesk.data.text_normalization import normalize_cell

_NO_HEADER_MESSAGE = gettext(
    "No column matches a variable. The steps need a header that names the variables."
)


def stream_cases(stream: io.BufferedIOBase, is_heading: Callable[[str], bool]) -> Iterator[CaseTable]:
    """Yield a table for each batch of UTF-8 lines. Empty lines are deferred until a row follows.

    The header is the first line with a cell that `is_heading`.
    """
    names: list[str] = []
    separator, line = ",", 0
    rows: list[list[str]] = []
    for batch in _read_line_batches(stream):
        for text in batch:
            line += 1
            if names:
                rows.append(_parse_row(text, separator, len(names), line))
            elif line > SAMPLE_ROWS:
                raise DataError(_NO_HEADER_MESSAGE)
            else:
                separator, names = _parse_header(text, is_heading)
        ready_count = next((len(rows) - i for i, row in enumerate(reversed(rows)) if row), 0)
        if ready_count:
            columns = {
                name: [(row[i:] or [""])[0] for row in rows[:ready_count]] for i, name in enumerate(names)
            }
            yield _build_table(columns, separator, np.arange(ready_count) + line - len(rows) + 1)
            del rows[:ready_count]
    if not names:
        raise DataError(
            _NO_HEADER_MESSAGE
            if line
            else gettext("Standard input is empty. It needs a header, then the steps.")
        )


def _parse_header(text: str, is_heading: Callable[[str], bool]) -> tuple[str, list[str]]:
    """Return the separator and the column names, or ("", []) if `text` is not a header."""
    for separator in "\t;,|":
        cells = next(csv.reader([text[: csv.field_size_limit()]], delimiter=separator, skipinitialspace=True))
        if any(map(is_heading, cells)):
            return separator, build_column_names(cells)
    return "", []


def _build_table(columns: dict[str, list[str]], separator: str, lines: Ints) -> CaseTable:
    """Build a table. A batch may be too short for detection, so a non-separator comma is decimal."""
    cases = as_cases(columns)
    marked_columns = tuple(
        column.replace(decimal=",") if separator != "," and "." not in "".join(column.values) else column
        for column in cases.columns
    )
    return dataclasses.replace(cases, columns=marked_columns, line_numbers=lines)


def _read_line_batches(stream: io.BufferedIOBase) -> Iterator[list[str]]:
    """Yield the complete lines that are available, without blocking for more."""
    remainder = b""
    while True:
        block = stream.read1()
        complete_lines, newline, remainder = (
            (remainder + block).rpartition(b"\n") if block else (remainder, b"", b"")
        )
        try:
            yield [line.decode("utf-8-sig") for line in (complete_lines + newline).splitlines()]
        except UnicodeError:
            raise DataError(
                gettext("Standard input is not text in UTF-8. Give the series as a file.")
            ) from None
        if not block:
            return


def _parse_row(text: str, separator: str, width: int, line: int) -> list[str]:
    try:
        cells = next(csv.reader([text], delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        raise DataError(
            gettext("Row {row}: a quotation mark opens a cell but does not close it.").format(row=line)
        ) from None
    if "".join(cells[width:]).strip():
        raise DataError(
            gettext("Row {row} has {count} cells, but the header has {width}.").format(
                row=line, count=len(cells), width=width
            )
        )
    return list(map(normalize_cell, cells))
