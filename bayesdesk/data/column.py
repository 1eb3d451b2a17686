"""One column of cases, stored as integer codes, with the user's settings for it."""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, TypedDict, Unpack, get_args

import numpy as np
from numpy.typing import NDArray

from bayesdesk.core.arrays import Floats, Ints
from bayesdesk.core.errors import DataError, create_unknown_name_error
from bayesdesk.core.number_text import format_exact
from bayesdesk.core.translation import gettext
from bayesdesk.data.text_normalization import detect_decimal_mark, parse_number, split_unit

MAX_STATES = 200
"""The maximum number of bins, and of states for a column with the role "auto"."""

Role = Literal["auto", "states", "numbers", "ignored", "weight"]
BinMethod = Literal["count", "width", "class"]


@dataclass(frozen=True, slots=True)
class Bins:
    """A discretization: equal frequency ("count"), equal "width", supervised ("class"), or `cuts`.

    Method "class" creates as many bins as the data support, and at most `count`.
    """

    method: BinMethod = "count"
    count: int = 3
    cuts: tuple[float, ...] = ()

    def __post_init__(self) -> None:
        if self.method not in get_args(BinMethod):
            raise create_unknown_name_error(
                gettext("There is no binning method named {method!r}.").format(method=self.method),
                self.method,
                get_args(BinMethod),
            )
        if not 2 <= self.count <= MAX_STATES or len(self.cuts) >= MAX_STATES:
            raise DataError(
                gettext("The number of bins must be from 2 to {max_states}.").format(max_states=MAX_STATES)
            )
        if not np.isfinite(self.cuts).all():
            raise DataError(gettext("Cut points must be finite numbers."))
        object.__setattr__(self, "cuts", tuple(sorted(set(map(float, self.cuts)))))


class ColumnSettings(TypedDict, total=False):
    """The fields of `Column` that the user sets."""

    role: Role
    variable: str
    bins: Bins | None
    recoding: Mapping[str, str | None]


class _ColumnFields(ColumnSettings, total=False):
    name: str
    values: tuple[str, ...]
    codes: NDArray[np.unsignedinteger]
    numeric_values: Floats | None
    decimal: str | None
    ambiguous_marks: str
    heading: str
    null_markers: frozenset[str]


@dataclass(frozen=True, eq=False, repr=False)
class Column:
    name: str
    values: tuple[str, ...]
    """The distinct cell texts. Index 0 is the empty string."""
    codes: NDArray[np.unsignedinteger]
    """For each row, its index in `values`."""
    numeric_values: Floats | None = None
    """In a high-cardinality numeric column, each row's number, or NaN where `codes` applies."""
    decimal: str | None = None
    """The decimal mark, if the user specified it or it was detected from the whole file."""
    ambiguous_marks: str = ","
    """If `decimal` is None, the marks that could also be thousands separators."""
    heading: str = ""
    """The header cell in the file. Unlike `name`, it need not be unique."""
    null_markers: frozenset[str] = frozenset()
    """The `values`, such as R's NA, that are missing unless the variable has a state of that name."""
    is_categorical: bool = False
    """Whether `values` are declared categories, which all become states, in that order."""

    role: Role = "auto"
    variable: str = ""
    """The name of the mapped variable, if it differs from `name`."""
    bins: Bins | None = None
    recoding: Mapping[str, str | None] = field(default_factory=dict)
    """Replacement texts by original text. None denotes a missing value."""

    def __post_init__(self) -> None:
        if self.role not in get_args(Role):
            raise create_unknown_name_error(
                gettext("A column cannot have the role {role!r}.").format(role=self.role),
                self.role,
                get_args(Role),
            )

    def __repr__(self) -> str:
        return f"<Column {self.name!r}, role {self.role!r}>"

    @cached_property
    def value_counts(self) -> Ints:
        """The number of rows for each of `values`."""
        counts = np.bincount(self.codes, minlength=len(self.values))
        counts[0] -= self.numeric_value_count
        return counts

    @cached_property
    def numeric_value_count(self) -> int:
        return 0 if self.numeric_values is None else int(np.count_nonzero(~np.isnan(self.numeric_values)))

    @cached_property
    def recoded_values(self) -> tuple[str, ...]:
        """`values` after recoding."""
        return tuple(self.recoding.get(value, value) or "" for value in self.values)

    @cached_property
    def parsed_numbers(self) -> Floats:
        """The numeric value of each of `recoded_values`, or NaN."""
        texts = self._unitless_values
        mark = detect_decimal_mark(texts[:2000]) or self.decimal or "."
        return np.array([parse_number(text, mark) for text in texts])

    @cached_property
    def units(self) -> frozenset[str]:
        """The units of the values that are quantities, such as `56 kg`."""
        candidates = (text for text in self.recoded_values if not text[-2:].isdigit())
        return frozenset(split_unit(text)[1] for text in candidates) - {""}

    @cached_property
    def _unitless_values(self) -> Sequence[str]:
        """The `recoded_values` without their unit, if the column has exactly one."""
        if len(self.units) != 1:
            return self.recoded_values
        return [split_unit(text)[0] for text in self.recoded_values]

    def get_numbers(self) -> Floats:
        """Return each row's number, or NaN. Raise DataError if the decimal mark is ambiguous."""
        if self.decimal is None and detect_decimal_mark(self._unitless_values[:2000]) is None:
            for text, number in zip(self.recoded_values, self.parsed_numbers, strict=True):
                if any(mark in text for mark in self.ambiguous_marks) and not np.isnan(number):
                    raise DataError(
                        gettext(
                            "In column '{column}', the mark in '{text}' could be for decimals or thousands. "
                            "Specify the file's decimal mark."
                        ).format(column=self.name, text=text)
                    )
        return self.get_numbers_unchecked()

    def get_numbers_unchecked(self, rows: Ints | slice = slice(None)) -> Floats:
        """Return the numbers of `rows`, with "." as the decimal mark wherever that is ambiguous."""
        numbers: Floats = self.parsed_numbers[self.codes[rows]]
        if self.numeric_values is not None:
            numeric_values = self.numeric_values[rows]
            np.copyto(numbers, numeric_values, where=~np.isnan(numeric_values))
        return numbers

    def is_null_marker(self, recoded_value: str) -> bool:
        """Return whether `recoded_value` is in `null_markers` and is not the result of `recoding`."""
        return recoded_value in self.null_markers and recoded_value not in self.recoding.values()

    def intern_recoded_numbers(self) -> Column:
        """Return the column with the `numeric_values` that occur in `recoding` moved to `values`."""
        if self.numeric_values is None:
            return self
        texts = {number: text for text in self.recoding if not np.isnan(number := parse_number(text))}
        numbers = np.array(sorted(texts))
        if not len(rows := np.flatnonzero(np.isin(self.numeric_values, numbers))):
            return self
        code_by_text = {text: code for code, text in enumerate(self.values)}
        number_codes = np.array(
            [code_by_text.setdefault(texts[number], len(code_by_text)) for number in numbers]
        )
        codes = self.codes.astype(np.min_scalar_type(len(code_by_text)))
        numeric_values = self.numeric_values.copy()
        codes[rows] = number_codes[numbers.searchsorted(numeric_values[rows])]
        numeric_values[rows] = np.nan
        return self.replace(values=tuple(code_by_text), codes=codes, numeric_values=numeric_values)

    def get_texts(self, rows: slice) -> list[str]:
        """Return the cell texts of `rows`, before recoding."""
        texts = list(map(self.values.__getitem__, self.codes[rows].tolist()))
        if self.numeric_values is None:
            return texts
        numbers = self.numeric_values[rows].tolist()
        return [format_exact(n) if n == n else text for text, n in zip(texts, numbers, strict=True)]

    def select_rows(self, rows: Ints | slice) -> Column:
        return self.replace(
            codes=self.codes[rows],
            numeric_values=None if self.numeric_values is None else self.numeric_values[rows],
        )

    def replace(self, **changes: Unpack[_ColumnFields]) -> Column:
        changed = dataclasses.replace(self, **changes)
        if changes.keys().isdisjoint(("values", "recoding", "decimal")):
            cached_names = {"recoded_values", "parsed_numbers"} & vars(self).keys()
            vars(changed).update({name: vars(self)[name] for name in cached_names})
        return changed
