"""Loads a case table from a file in any supported format, or from columns in memory."""

import dataclasses
import io
import itertools
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import IO, Any, Protocol, cast

import numpy as np

from bayesdesk.core.cell_text import canonicalize_text, format_value
from bayesdesk.core.errors import DataError, emit_notices
from bayesdesk.core.job import NULL_JOB, Job
from bayesdesk.core.translation import gettext
from bayesdesk.data.case_table import DEFAULT_MISSING_MARKERS, CaseTable
from bayesdesk.data.column import Column
from bayesdesk.data.readers.builder import CELLS_PER_BATCH, ColumnBuilder
from bayesdesk.data.readers.delimited import open_text_source
from bayesdesk.data.readers.frames import encode_array, is_frame, read_frame
from bayesdesk.data.readers.rows import read_table
from bayesdesk.data.readers.spooling import get_stream_path, is_stream, spool_stream
from bayesdesk.fileio.errors import FilePath, FormatError, attach_error_path
lazy from bayesdesk.data.readers.parquet import read_parquet
lazy from bayesdesk.data.readers.workbook import open_workbook_source

SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xls", ".ods", ".dat", ".cas", ".parquet")


class FrameLike(Protocol):
    """A pandas, Polars or Arrow table."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


type CasesLike = CaseTable | FilePath | IO[Any] | FrameLike | Mapping[str, Iterable[object]]


def load_cases(
    path: CasesLike,
    *,
    missing: Iterable[str] = DEFAULT_MISSING_MARKERS,
    weight: str | None = None,
    sheet: str | None = None,
    header_row: int | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
) -> CaseTable:
    """Read CSV, TSV, Parquet, a workbook, Hugin's .dat or Netica's .cas. Options that are None are detected.

    `path` may also be an open stream or a data frame. `weight` names the column of row weights. Skipped rows,
    such as a title or totals, are reported in a `Notice`.

    >>> _ = Path("pets.csv").write_text("pet;size\\ncat;small\\ndog;?\\n")
    >>> cases = load_cases("pets.csv")
    >>> cases.names, list(cases.iterate_rows())
    (('pet', 'size'), [('cat', 'small'), ('dog', '?')])
    """
    dialect = Dialect(sheet, header_row, separator, decimal, encoding)
    if is_frame(path):
        table = read_frame(path)
    elif is_stream(path):
        table = _read_stream(cast("IO[Any]", path), dialect)
    elif isinstance(path, CaseTable | Mapping):
        table = as_cases(path)
    else:
        table = read_cases(cast("FilePath", path), dialect)
    if missing is not DEFAULT_MISSING_MARKERS:  # a `CaseTable` keeps its own
        table = table.with_missing(missing)
    emit_notices(table.notices)
    return table if weight is None else table.with_column(weight, role="weight")


def _read_stream(stream: IO[Any], dialect: Dialect) -> CaseTable:
    if isinstance(stream, io.TextIOBase):
        dialect = dataclasses.replace(dialect, encoding=None)  # it is already decoded
    with spool_stream(stream) as path:
        table = read_cases(path, dialect)
    source = get_stream_path(stream)
    return dataclasses.replace(table, name=source.stem if source else "", path=source and source.absolute())


def as_cases(data: CasesLike) -> CaseTable:
    """Return a table from a path, a stream, a data frame or columns by name. None and NaN are missing values.

    >>> list(as_cases({"n": [1, 2.0, None]}).iterate_rows())
    [('1',), ('2',), ('',)]
    """
    if isinstance(data, CaseTable):
        return data
    if isinstance(data, str | os.PathLike) or is_frame(data) or is_stream(data):
        return load_cases(data)
    if not hasattr(data, "items"):
        raise DataError(gettext("Cases must be a file's path, a stream, a data frame or columns by name."))
    items = cast("Mapping[str, Iterable[object]]", data).items()
    columns = [_encode_cells(str(name), cells) for name, cells in items]
    if len({len(column.codes) for column in columns}) != 1:
        raise DataError(gettext("Cases need at least one column, and all columns must be equally long."))
    return CaseTable(tuple(columns), np.arange(1, len(columns[0].codes) + 1))


def _encode_cells(name: str, cells: Iterable[object]) -> Column:
    if (column := encode_array(name, cells)) is not None:
        return column
    if isinstance(cells, str) or not np.iterable(cells):
        message = gettext("Column '{column}' must be a list of cells, not {cells!r:.60}.")
        raise DataError(message.format(column=name, cells=cells))
    builder = ColumnBuilder(".")
    texts = map(format_value, cells)
    while batch := list(itertools.islice(texts, CELLS_PER_BATCH)):
        builder.extend(batch)
    return builder.build_column(name)


@dataclasses.dataclass(frozen=True, slots=True)
class Dialect:
    """The user's settings for a file's layout. Fields that are None are detected."""

    sheet: str | None = None
    header_row: int | None = None
    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None


def read_cases(path: FilePath, dialect: Dialect | None = None, job: Job = NULL_JOB) -> CaseTable:
    """Read a table like `load_cases`, but report progress to `job` and do not emit the notices."""
    dialect = dialect or Dialect()
    if dialect.decimal not in (None, ".", ","):
        raise DataError(
            gettext("The decimal mark must be '.' or ',', not {mark!r}.").format(mark=dialect.decimal)
        )
    with attach_error_path(path):
        try:
            table = _read_file(Path(path), dialect, job)
        except OSError as error:
            raise FormatError(
                gettext("The file cannot be read: {reason}.").format(reason=error.strerror)
            ) from None
        except DataError as error:
            raise FormatError(str(error)) from None
        if not len(table):
            raise FormatError(gettext("The file has a header but no cases below it."))
    table = dataclasses.replace(table, name=Path(path).stem, path=Path(path).absolute())
    return _assign_special_roles(table, Path(path))


def _read_file(path: Path, dialect: Dialect, job: Job) -> CaseTable:
    with path.open("rb") as binary:
        signature = binary.read(5)
    # In Parquet a binary header follows, whereas a CSV file can start with a column named PAR1.
    if signature[:4] == b"PAR1" and signature[4:] in (b"\x15", b"\x19"):
        return read_parquet(path, job)
    if signature[:4] in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
        source_context = open_workbook_source(path, dialect.sheet, is_xls=not signature.startswith(b"PK"))
    else:
        source_context = open_text_source(path, dialect.encoding, dialect.separator)
    with source_context as source:
        return read_table(source, dialect.header_row, dialect.decimal, job)


def _assign_special_roles(table: CaseTable, path: Path) -> CaseTable:
    """Assign roles to Netica's IDnum and NumCases, and to the weight column # of a Hugin .dat file."""
    for name in table.names:
        key = canonicalize_text(name).replace(" ", "")
        if key == "numcases" or (name == "#" and path.suffix.lower() == ".dat"):
            table = table.with_column(name, role="weight")
        elif key == "idnum":
            table = table.with_column(name, role="ignored")
    return table
