"""Encodes a stream of rows as columns of codes, with at most one batch in memory as text."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from bayesdesk.core.arrays import Floats
from bayesdesk.data.case_table import NUMERIC_IDENTIFIER
from bayesdesk.data.column import Column
from bayesdesk.data.readers.null_markers import QUOTED_NA, find_null_markers
from bayesdesk.data.text_normalization import is_number, normalize_cell, normalize_text

CELLS_PER_BATCH = 20_000
"""Small enough that one batch does not block other threads noticeably."""
MAX_TEXTS_BEFORE_NUMERIC_STORAGE = 4096
MAX_EXACT_INTEGER = 10**15
_INTEGER = re.compile(r"-?[1-9]\d{0,14}", re.ASCII)
_INTEGER_LINES = re.compile(rf"(?:{_INTEGER.pattern}\n)*+", re.ASCII)


class ColumnBuilder:
    """Dictionary-encodes a column, and switches to floats if it has too many distinct numbers."""

    def __init__(self, decimal: str | None) -> None:
        self._decimal = decimal
        self._code_by_text: defaultdict[str, int] = defaultdict(None, {"": 0})
        self._code_by_text.default_factory = self._code_by_text.__len__
        self._codes: NDArray[np.unsignedinteger] = np.zeros(0, np.uint8)
        self._numeric_values: Floats | None = None
        self._can_store_numbers = decimal != ","
        self._parse_numbers = _parse_floats
        self._length = 0

    def extend(self, cells: Sequence[str]) -> None:
        start, self._length = self._length, self._length + len(cells)
        self._ensure_capacity()
        rows: slice | NDArray[np.intp] = slice(start, self._length)
        if self._numeric_values is not None:
            self._numeric_values[rows] = numbers = self._parse_numbers(cells)
            others = np.flatnonzero(np.isnan(numbers))
            rows, cells = start + others, [cells[row] for row in others.tolist()]
        codes = np.fromiter(map(self._code_by_text.__getitem__, cells), np.uint32, len(cells))
        self._codes = self._codes.astype(np.min_scalar_type(len(self._code_by_text)), copy=False)
        self._codes[rows] = codes
        if self._can_store_numbers and len(self._code_by_text) > MAX_TEXTS_BEFORE_NUMERIC_STORAGE:
            self._can_store_numbers = False
            texts = [text.strip() for text in self._code_by_text]
            if sum(map(is_number, texts)) > 0.9 * len(texts) and not any(
                map(NUMERIC_IDENTIFIER.fullmatch, texts)
            ):
                self._numeric_values = np.full(len(self._codes), np.nan)
                if not any("." in text for text in texts):
                    self._parse_numbers = _parse_integers

    def _ensure_capacity(self) -> None:
        if self._length > len(self._codes):
            self._resize_buffers(self._length + self._length // 4)

    def _resize_buffers(self, length: int) -> None:
        # Resize in place, so that a large column never needs memory for two copies.
        self._codes.resize(length, refcheck=False)
        if self._numeric_values is not None:
            self._numeric_values.resize(length, refcheck=False)

    def build_file_column(self, name: str, quotes_texts: bool) -> Column:
        """Return the column with its cells unescaped and its null markers identified."""
        if QUOTED_NA in self._code_by_text:
            column = self.build_column(
                name, lambda text: "" if text.strip() == "NA" else normalize_cell(text)
            )
            return column.replace(null_markers=find_null_markers(column.values, quotes_texts) - {"NA"})
        column = self.build_column(name, normalize_cell)
        return column.replace(null_markers=find_null_markers(column.values, quotes_texts))

    def build_column(self, name: str, normalize: Callable[[str], str] = normalize_text) -> Column:
        self._resize_buffers(self._length)
        merged: dict[str, int] = {}
        recode = [merged.setdefault(normalize(text), len(merged)) for text in self._code_by_text]
        codes = self._codes
        if len(merged) < len(recode):
            codes = np.array(recode, codes.dtype)[codes]
        self._code_by_text.clear()
        return Column(name, tuple(merged), codes, self._numeric_values, self._decimal)


def _parse_floats(cells: Sequence[str]) -> Floats:
    try:
        numbers = np.fromiter(map(float, cells), np.float64, len(cells))
    except ValueError:
        numbers = np.fromiter(map(_parse_float_or_nan, cells), np.float64, len(cells))
    numbers[np.abs(numbers) >= MAX_EXACT_INTEGER] = np.nan
    return numbers


def _parse_integers(cells: Sequence[str]) -> Floats:
    """Parse integers. A cell that does not round-trip through a float may be an ID, and gives NaN."""
    text = "\n".join(cells) + "\n"  # one match for the batch is much faster than one per cell
    if text.count("\n") == len(cells) and _INTEGER_LINES.fullmatch(text):
        return _parse_floats(cells)
    return np.array([float(cell) if _INTEGER.fullmatch(cell) else math.nan for cell in cells])


def _parse_float_or_nan(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan
