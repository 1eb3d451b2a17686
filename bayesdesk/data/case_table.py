"""An immutable table of cases."""

import contextlib
import dataclasses
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Unpack

import numpy as np

from bayesdesk.core.arrays import Floats, Ints
from bayesdesk.core.cell_text import canonicalize_text
from bayesdesk.core.errors import DataError, create_unknown_name_error
from bayesdesk.core.number_text import format_exact
from bayesdesk.core.tabular import Cells, Labels, TabularRecords, collect_columns
from bayesdesk.core.translation import gettext
from bayesdesk.data.column import Bins, Column, ColumnSettings
from bayesdesk.data.text_normalization import parse_number

DEFAULT_MISSING_MARKERS = ("?", "*", "N/A")
"""The texts that denote a missing value, case-insensitively. A blank cell is always missing."""
NUMERIC_IDENTIFIER = re.compile(r"0\d+|\d{16,}")
"""A float would lose the leading zeros or the last digits of such an identifier."""


@dataclass(frozen=True, eq=False, repr=False)
class CaseTable(TabularRecords):
    """An immutable table of cases. Its length is the row count, and it iterates over dictionaries."""

    columns: tuple[Column, ...]
    line_numbers: Ints
    """Each row's line number in the file, starting at 1."""
    missing: tuple[str, ...] = DEFAULT_MISSING_MARKERS
    name: str = ""
    notices: tuple[str, ...] = ()
    """Messages about the content that the reader skipped."""
    has_skipped_rows: bool = False
    """Whether the reader classified a row as units, totals or a note, and skipped it."""
    empty_line_numbers: Ints = field(default_factory=lambda: np.zeros(0, np.int64))
    """The line numbers of the file's empty rows, which are not cases but are steps in a series."""
    bins: Bins | None = None
    """The default for numeric columns whose `bins` is None."""
    path: Path | None = None
    separator: str = ""
    """The field separator, if the file is delimited text."""
    role_instructions: str = gettext(
        "Pass weight={name!r} to load_cases, or call cases.with_column({name!r}, role=...) "
        "with 'weight', 'states', 'numbers' or 'ignored'."
    )
    """How the user of the current interface assigns a role to the column `name`, for error messages."""

    def __len__(self) -> int:
        return len(self.line_numbers)

    def __repr__(self) -> str:
        return f"<CaseTable {self.name!r} of {len(self):,} rows and {len(self.columns)} columns>"

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    def get_column(self, name: str) -> Column:
        """Return the column `name`. Letter case and whitespace may differ if the match is unique."""
        matches = [column for column in self.columns if column.name == name]
        matches = matches or [
            column for column in self.columns if canonicalize_text(column.name) == canonicalize_text(name)
        ]
        if len(matches) != 1:
            raise create_unknown_name_error(
                gettext("The data have no column named {name!r}.").format(name=name), name, self.names
            )
        return matches[0]

    def _build_columns(self) -> dict[str, Cells]:
        return collect_columns(
            *((column.name or "weight", self._decode_column(column)) for column in self.columns)
        )

    def _decode_column(self, column: Column) -> Cells:
        """Return the recoded cells: numbers if all of them are, and otherwise texts."""
        texts = [None if self.is_missing_in(column, text) else text for text in column.recoded_values]
        is_categorical = column.is_categorical or column.role == "states"
        are_numbers = (
            text is None or (number == number and not NUMERIC_IDENTIFIER.fullmatch(text))
            for text, number in zip(texts, column.parsed_numbers.tolist(), strict=True)
        )
        if not is_categorical and not column.units and all(are_numbers):
            with contextlib.suppress(DataError):  # with an ambiguous decimal mark, the cells stay texts
                numbers = self.get_numbers(column)
                is_integer = (np.abs(numbers) < 2**53).all() and (numbers == numbers.round()).all()
                return numbers.astype(np.int64) if is_integer else numbers
        if column.numeric_values is None:
            return Labels(texts, column.codes, is_categorical)
        cells = zip(column.codes.tolist(), column.numeric_values.tolist(), strict=True)
        return [format_exact(number) if number == number else texts[code] for code, number in cells]

    def is_missing_in(self, column: Column, text: str) -> bool:
        """Return whether `text` is missing. The default markers do not apply to declared categories."""
        if column.is_categorical and self.missing == DEFAULT_MISSING_MARKERS:
            return not text
        return self.is_missing(text) or column.is_null_marker(text)

    def is_missing(self, text: str) -> bool:
        if not text or text.casefold() in self._canonical_markers:
            return True
        # A column of floats writes the marker -999 as -999.0.
        return bool(self.missing_numbers) and re.sub(r"[.,]0{1,2}$", "", text) in self._canonical_markers

    @cached_property
    def _canonical_markers(self) -> frozenset[str]:
        return frozenset(marker.strip().casefold() for marker in self.missing)

    @cached_property
    def missing_numbers(self) -> tuple[float, ...]:
        """The numeric missing-value markers, such as -999."""
        return tuple(number for number in map(parse_number, self.missing) if not np.isnan(number))

    def get_numbers(self, column: Column) -> Floats:
        """Return each row's number, or NaN if the cell is missing or not numeric."""
        numbers = column.get_numbers()
        numbers[np.isin(numbers, self.missing_numbers)] = np.nan
        return numbers

    @cached_property
    def weights(self) -> Floats:
        """The number of cases that each row represents: 1, unless a column has the role "weight"."""
        column = next((column for column in self.columns if column.role == "weight"), None)
        if column is None:
            return np.ones(len(self))
        weights = column.get_numbers()
        if len(invalid_rows := np.flatnonzero(~(weights >= 0))):
            text = column.get_texts(slice(invalid_rows[0], invalid_rows[0] + 1))[0]
            raise DataError(
                gettext(
                    "Row {row}, column '{column}': a weight must be a number of 0 or more, not '{text}'."
                ).format(row=self.line_numbers[invalid_rows[0]], column=column.name, text=text)
            )
        return weights

    def iterate_rows(self, rows: slice = slice(None)) -> Iterator[tuple[str, ...]]:
        return zip(*(column.get_texts(rows) for column in self.columns), strict=True)

    def select_rows(self, rows: Ints | slice) -> CaseTable:
        """Return a table that contains only `rows`."""
        columns = tuple(column.select_rows(rows) for column in self.columns)
        return dataclasses.replace(
            self,
            columns=columns,
            line_numbers=self.line_numbers[rows],
            empty_line_numbers=self.line_numbers[:0],
        )

    def with_empty_rows(self) -> CaseTable:
        """Return the table with a blank row for each of `empty_line_numbers`."""
        if not len(self.empty_line_numbers):
            return self
        lines = np.union1d(self.line_numbers, self.empty_line_numbers)
        padded = self.insert_blank_rows(np.searchsorted(lines, self.line_numbers), len(lines))
        return dataclasses.replace(padded, line_numbers=lines)

    def insert_blank_rows(self, indices: Ints, row_count: int) -> CaseTable:
        """Return the table with its rows at the increasing `indices`. Blank rows have the next row's line."""
        if row_count == len(self):
            return self
        sources = np.minimum(indices.searchsorted(np.arange(row_count)), len(self) - 1)
        padded, is_blank = self.select_rows(sources), indices[sources] != np.arange(row_count)
        for column in padded.columns:
            column.codes[is_blank] = 0
            if column.numeric_values is not None:
                column.numeric_values[is_blank] = np.nan
        return padded

    def with_weights(self, weights: Floats) -> CaseTable:
        """Return the table with `weights` replacing any weight column."""
        others = (column for column in self.columns if column.role != "weight")
        weight_column = Column("", ("",), np.zeros(len(self), np.uint8), weights, role="weight")
        return dataclasses.replace(self, columns=(*others, weight_column))

    def with_column(self, name: str, **settings: Unpack[ColumnSettings]) -> CaseTable:
        """Return the table with a new `role`, `variable`, `bins` or `recoding` for column `name`."""
        old = self.get_column(name)
        new = old.replace(**settings)
        if "recoding" in settings:
            new = new.intern_recoded_numbers()

        def update_column(column: Column) -> Column:
            if column is old:
                return new
            return column.replace(role="auto") if column.role == new.role == "weight" else column

        return dataclasses.replace(self, columns=tuple(map(update_column, self.columns)))

    def recode(self, name: str, texts: Mapping[str, str | None]) -> CaseTable:
        """Return the table with `texts` added to the recoding of column `name`. None means missing."""
        return self.with_column(name, recoding={**self.get_column(name).recoding, **texts})

    def with_bins(self, bins: Bins) -> CaseTable:
        return dataclasses.replace(self, bins=bins)

    def get_bins(self, column: Column) -> Bins:
        return column.bins or self.bins or Bins()

    def with_missing(self, markers: Iterable[str]) -> CaseTable:
        return dataclasses.replace(self, missing=(markers,) if isinstance(markers, str) else tuple(markers))
