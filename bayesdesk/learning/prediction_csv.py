"""Writes each case with its predictions as a row of a CSV file."""

import codecs
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from bayesdesk.core.arrays import Floats
from bayesdesk.core.errors import DataError
from bayesdesk.core.translation import gettext
from bayesdesk.data.case_table import CaseTable
from bayesdesk.data.readers.layout import build_column_names
from bayesdesk.fileio.atomic import open_atomic_writer
from bayesdesk.fileio.csv_export import escape_csv_cell, format_csv
from bayesdesk.fileio.errors import FilePath
from bayesdesk.formats.csv_names import check_csv_name
from bayesdesk.learning.predictions import (
    Predictions,
    find_most_probable_states,
    get_state_moments,
    list_column_names,
)
from bayesdesk.model.nodes.node import Node

_CELLS_PER_WRITE = 20_000
_PLAIN_CELL = re.compile(r"\w*|-?\d+\.\d+")


def write_predictions(
    path: FilePath, cases: CaseTable, targets: Sequence[Node], chunks: Iterable[Sequence[Predictions]]
) -> None:
    """`chunks` are for consecutive rows of `cases`, and each has the predictions of every target."""
    _check_destination(Path(path), cases)
    # A file with semicolons comes from a spreadsheet that expects them, usually with decimal commas.
    separator = ";" if cases.separator == ";" else ","
    mark = "," if separator == ";" and cases.columns[0].decimal != "." else "."
    added_names = [name for target in targets for name in _list_column_names(target)]
    header = build_column_names([escape_csv_cell(name) for name in (*cases.names, *added_names)])
    columns = [column.replace(values=_escape_cells(column.values, separator)) for column in cases.columns]
    states = {target.name: _escape_cells((*target.states, ""), separator) for target in targets}
    part_size, done_count = max(_CELLS_PER_WRITE // len(header), 200), 0
    with open_atomic_writer(path) as stream:
        stream.write(codecs.BOM_UTF8 + format_csv([header], separator).encode())
        for chunk in chunks:
            row_count = len(chunk[0].probabilities)
            for start in range(0, row_count, part_size):
                part = slice(start, stop := min(start + part_size, row_count))
                cells = [column.get_texts(slice(done_count + start, done_count + stop)) for column in columns]
                for predictions in chunk:
                    cells += _format_columns(predictions, part, states[predictions.target], mark)
                rows = zip(*cells, strict=True)
                stream.write("".join(separator.join(row) + "\r\n" for row in rows).encode())
            done_count += row_count


def _list_column_names(target: Node) -> list[str]:
    return list_column_names(target.name, target.states, not target.states or bool(get_state_moments(target)))


def _format_columns(
    predictions: Predictions, rows: slice, states: tuple[str, ...], mark: str
) -> list[list[str]]:
    probabilities, columns = predictions.probabilities[rows], []
    if predictions.states:
        columns.append([states[index] for index in find_most_probable_states(probabilities).tolist()])
    moments = [item[rows] for item in (predictions.means, predictions.stds) if item is not None]
    return columns + [_format_numbers(numbers, mark) for numbers in (*probabilities.T, *moments)]


def _check_destination(path: Path, cases: CaseTable) -> None:
    if cases.path and cases.path.exists() and path.exists() and path.samefile(cases.path):
        raise DataError(
            gettext("{file} is the input file. Specify another file for the predictions.").format(
                file=path.name
            )
        )
    check_csv_name(path)


def _escape_cells(texts: tuple[str, ...], separator: str) -> tuple[str, ...]:
    """Return `texts` quoted and escaped for CSV. This runs once per distinct text, not per row."""
    return tuple(
        text if _PLAIN_CELL.fullmatch(text) else format_csv([[text]], separator)[:-2] for text in texts
    )


def _format_numbers(numbers: Floats, mark: str) -> list[str]:
    return [f"{number:.12g}".replace(".", mark) if number == number else "" for number in numbers.tolist()]
