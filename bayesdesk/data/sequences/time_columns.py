"""Finds the columns that may contain a series' time, and parses them."""

import dataclasses
import enum
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from bayesdesk.core.arrays import Bools, Floats
from bayesdesk.core.cell_text import canonicalize_text
from bayesdesk.core.time_slicing import iterate_in_time_slices
from bayesdesk.data.case_table import CaseTable
from bayesdesk.data.column import Column
from bayesdesk.data.readers.files import as_cases
from bayesdesk.data.sequences.dates import (
    MONTH_NUMBERS,
    SECONDS_PER_DAY,
    WEEKDAY_NUMBERS,
    DateOrder,
    parse_time_of_day,
    parse_timestamp,
)
from bayesdesk.data.text_normalization import is_number

_STEP_NAMES = {"step", "slice", "time step", "timestep", "time slice"}
_DATE_NAMES = {"date", "timestamp", "datetime", "date time", "time stamp"}
_TIME_NAMES = {"t", "time", "day"}
_UNIT_NAMES = (
    {"year"},
    {"quarter"},
    {"month"},
    {"week", "period"},
    {"day", "days", "weekday", "day of week"},
    {"t", "time", "hour"},
    {"minute"},
    {"second"},
)
"""From coarse to fine. Those not in `_TIME_NAMES` may be covariates, and count only if they are in order."""
_UNIT_RANKS = {name: rank for rank, names in enumerate(_UNIT_NAMES) for name in names}
_CYCLES = {
    "quarter": ((1, 4, 4),),
    "month": ((1, 12, 12),),
    "week": ((1, 53, 53),),
    "weekday": ((0, 7, 7),),
    "day of week": ((0, 7, 7),),
    "day": ((7, 7, 7), (26, 31, 31), (360, 366, 366)),
    "hour": ((12, 12, 12), (13, 24, 24)),
    "time": ((22, 24, 24), (2200, 2400, 2400)),
    "minute": ((1, 59, 60),),
    "second": ((1, 59, 60),),
}
"""For numbers that may wrap around: the bounds on a column's largest number, and the period they imply."""
_COMPOSED_DATES = ((("date", "time"), " "), (("year", "month", "day"), "-"), (("year", "month"), "-"))
"""The names of columns that together hold a date, and the separator that joins their cells."""
_DATE_ORDERS: tuple[DateOrder, ...] = ("dmy", "mdy", "ymd")
_UNIT_SUFFIX = re.compile(r"\s*[(\[].*[)\]]$")
_COMPACT_DATE = re.compile(r"((?:19|20)\d\d)(0[1-9]|1[0-2])([0-3]\d)?")


class TimeKind(enum.Enum):
    STEP = enum.auto()
    NUMBER = enum.auto()
    DATE = enum.auto()
    """In seconds since 1970."""
    TIME_OF_DAY = enum.auto()
    NAME = enum.auto()
    """The name of a month or of a day of the week."""


@dataclass(frozen=True)
class TimeColumn:
    column: Column
    source_names: tuple[str, ...]
    """The names of the table's columns from which `column` is composed."""
    kind: TimeKind
    interpretations: list[Floats]
    """Each row's time or NaN, for each order of day, month and year that parses the most cells."""
    is_required: bool
    """Whether invalid times are an error. Otherwise the column is then not used."""
    period: float | None = None
    """The length of the cycle, if the times may wrap around."""
    finer_columns: tuple[TimeColumn, ...] = ()
    """The columns in smaller units, coarsest first, such as the hour beside a date."""

    @property
    def has_step_name(self) -> bool:
        return _normalize_name(self.column) in _STEP_NAMES

    def get_text(self, row: int) -> str:
        return self.column.get_texts(slice(row, row + 1))[0]


def has_time_name(column: Column) -> bool:
    return _normalize_name(column) in _STEP_NAMES | _DATE_NAMES | _TIME_NAMES


def is_time_candidate(column: Column) -> bool:
    """Return whether the column has the name of a time, or starts with a date, a month or a weekday."""
    if has_time_name(column) or _normalize_name(column) in _UNIT_RANKS:
        return True
    first_texts = {text.lower() for text in column.recoded_values[1:4]}
    if len(first_texts) == 3 and any(
        first_texts <= names.keys() for names in (MONTH_NUMBERS, WEEKDAY_NUMBERS)
    ):
        return True
    return any(
        not is_number(text) and not np.isnan(parse_timestamp(text, order))
        for text in column.recoded_values[1:3]
        for order in _DATE_ORDERS
    )


def find_non_missing_rows(cases: CaseTable, column: Column) -> Bools:
    """Return which rows of `column` are neither blank nor a missing marker."""
    is_present: Bools = np.array(
        [not cases.is_missing(text) for text in iterate_in_time_slices(column.recoded_values)]
    )
    rows: Bools = is_present[column.codes]
    return rows if column.numeric_values is None else rows | ~np.isnan(column.numeric_values)


def parse_time_columns(columns: Sequence[Column], continues_series: Bools) -> Iterator[TimeColumn]:
    """Yield the candidates for the time, in order of preference: steps, composed dates, dates, others.

    `continues_series` is whether each row but the first is in the series of the previous row.
    """
    by_name = {_normalize_name(column): column for column in reversed(columns)}
    yield from (_parse_column(column) for name, column in by_name.items() if name in _STEP_NAMES)
    others = [column for column in columns if _normalize_name(column) not in _STEP_NAMES]
    times = [
        time
        for time in map(_parse_column, others)
        if _normalize_name(time.column) in _DATE_NAMES or not np.isnan(time.interpretations[0]).all()
    ]
    times.sort(key=_get_unit_rank)
    units = [t for t in times if t.kind is not TimeKind.DATE and not np.isnan(t.interpretations[0]).any()]

    def attach_finer_columns(time: TimeColumn) -> TimeColumn:
        finer_columns = tuple(unit for unit in units if _get_unit_rank(unit) > _get_unit_rank(time))
        return dataclasses.replace(time, finer_columns=finer_columns)

    def get_priority(time: TimeColumn) -> int:
        name, values = _normalize_name(time.column), time.interpretations[0]
        if name in _DATE_NAMES or (time.is_required and time.kind is TimeKind.DATE):
            return 0
        is_day_of_month = name == "day" and "month" in by_name and values.max() <= 31
        is_counter = time.is_required and time.kind is TimeKind.NUMBER and not is_day_of_month
        if is_counter and (np.diff(values)[continues_series] > 0).all():
            return 1
        is_constant = not np.diff(values)[continues_series].any()
        return 3 if is_constant else 2

    for names, separator in _COMPOSED_DATES:
        if by_name.keys() >= set(names):
            composed = _parse_composed_date([by_name[name] for name in names], separator)
            if not np.isnan(composed.interpretations[0]).any():
                yield attach_finer_columns(composed)
    yield from map(attach_finer_columns, sorted(times, key=get_priority))


def _get_unit_rank(time: TimeColumn) -> int:
    """Return the index in `_UNIT_NAMES` of the finest source column. Any other name ranks as a day."""
    return _UNIT_RANKS.get(_normalize_name(time.column).rpartition(" + ")[2], _UNIT_RANKS["day"])


def _normalize_name(column: Column) -> str:
    return canonicalize_text(_UNIT_SUFFIX.sub("", column.name)).replace("/", " ")


def _parse_composed_date(parts: Sequence[Column], separator: str) -> TimeColumn:
    names = tuple(part.name for part in parts)
    cells = zip(*(part.get_texts(slice(None)) for part in parts), strict=True)
    column = as_cases({" + ".join(names): map(separator.join, iterate_in_time_slices(cells))}).columns[0]
    return TimeColumn(column, names, TimeKind.DATE, _parse_dates(column), is_required=True)


def _parse_column(column: Column) -> TimeColumn:
    name = _normalize_name(column)
    create = partial(TimeColumn, column, (column.name,), is_required=has_time_name(column))
    if (
        is_number(column.get_texts(slice(1))[0])
        and not np.isnan(numbers := column.get_numbers_unchecked()).any()
    ):
        if name in {"date", "day", "month", "period"} and (timestamps := _parse_compact_dates(column)):
            return create(TimeKind.DATE, timestamps)
        counts_steps = name in _STEP_NAMES and (numbers == numbers.round()).all()
        periods = (period for low, high, period in _CYCLES.get(name, ()) if low <= numbers.max() <= high)
        period = next(periods, None) if numbers.min() >= 0 else None
        return create(TimeKind.STEP if counts_steps else TimeKind.NUMBER, [numbers], period=period)
    dates = create(TimeKind.DATE, _parse_dates(column))
    if not np.isnan(dates.interpretations[0]).any():
        return dates
    options = (
        dates,
        create(TimeKind.TIME_OF_DAY, [_parse_cells(column, parse_time_of_day)], period=SECONDS_PER_DAY),
        create(TimeKind.NUMBER, [column.get_numbers_unchecked()]),
        create(TimeKind.NAME, [_parse_names(column, MONTH_NUMBERS)], period=12),
        create(TimeKind.NAME, [_parse_names(column, WEEKDAY_NUMBERS)], period=7),
    )
    return min(options, key=lambda option: int(np.isnan(option.interpretations[0]).sum()))


def _parse_names(column: Column, numbers: Mapping[str, int]) -> Floats:
    return _parse_cells(column, lambda text: numbers.get(text.lower().rstrip("."), np.nan))


def _parse_compact_dates(column: Column) -> list[Floats]:
    """Return the timestamps if every cell is a date such as 20240131 or 202401, else an empty list."""
    if not _COMPACT_DATE.fullmatch(column.get_texts(slice(1))[0]):
        return []
    matches = map(_COMPACT_DATE.fullmatch, iterate_in_time_slices(column.get_texts(slice(None))))
    texts = ("-".join(filter(None, match.groups())) if match else "" for match in matches)
    timestamps = np.array([parse_timestamp(text, "ymd") for text in texts])
    return [] if np.isnan(timestamps).any() else [timestamps]


def _parse_dates(column: Column) -> list[Floats]:
    has_year_first = all(text[:4].isdecimal() for text in column.recoded_values[1:])
    orders = _DATE_ORDERS[:1] if has_year_first else _DATE_ORDERS
    interpretations = [_parse_cells(column, partial(parse_timestamp, order=order)) for order in orders]
    invalid_counts = [int(np.isnan(timestamps).sum()) for timestamps in interpretations]
    pairs = zip(interpretations, invalid_counts, strict=True)
    return [timestamps for timestamps, count in pairs if count == min(invalid_counts)]


def _parse_cells(column: Column, parse: Callable[[str], float]) -> Floats:
    values = np.array([parse(text) for text in iterate_in_time_slices(column.recoded_values)])
    return np.asarray(values[column.codes])
