"""Removes non-data rows: units, totals, notes, repeated headers and empty rows."""

import dataclasses
import itertools
import math
import re
from typing import Literal

import numpy as np

from bayesdesk.core.arrays import Bools, Floats, Ints
from bayesdesk.core.cell_text import canonicalize_text
from bayesdesk.core.errors import DataError
from bayesdesk.core.translation import gettext, ngettext
from bayesdesk.data.case_table import CaseTable
from bayesdesk.data.column import Column
from bayesdesk.data.readers.layout import is_comment
from bayesdesk.data.text_normalization import STATE_INDEX, is_number

_SUMMARY_LABELS = {"total", "totals", "grand total", "subtotal", "sum", "average", "mean"}
_TOTAL = re.compile(r"\b(sub)?totals?\b", re.IGNORECASE)
_NOTE = re.compile(r"(sources?|notes?) ?:|\*+ ?\w", re.IGNORECASE)
_MAX_CHECKED_EMPTY_ROWS = 50
_MAX_CHECKED_LABELS = 5000


def remove_non_data_rows(table: CaseTable, last_line: int) -> tuple[CaseTable, list[str]]:
    """Return `table` without its non-data rows, and notices for those that were not empty.

    Empty rows after `last_line`, the last line that has cells, are not recorded as steps.
    """
    non_blank_counts = np.zeros(len(table), np.int64)
    repeats_header = np.full(len(table), len(table.columns) > 1)
    for column in table.columns:
        non_blank_counts += _get_non_blank_mask(column)
        repeats_header &= (
            column.codes == column.values.index(column.name) if column.name in column.values else False
        )
    rows = np.flatnonzero((non_blank_counts > 0) & ~repeats_header)
    notices = []
    if repeats_header.any():
        notices.append(
            gettext("Row {row} repeats the header and was left out.").format(
                row=table.line_numbers[np.argmax(repeats_header)]
            )
        )
    candidate_count = len(rows)
    if len(rows) > 2 and _is_units_row(table, int(rows[0])):
        notices.append(
            gettext("Row {row} seems to give units and was left out.").format(row=table.line_numbers[rows[0]])
        )
        rows = rows[1:]
    count = len(rows)
    while len(rows) > 2 and (kind := _classify_footer(table, rows, non_blank_counts)):
        line = table.line_numbers[rows[-1]]
        notices.append(
            gettext("Row {row} seems to hold totals and was left out.").format(row=line)
            if kind == "totals"
            else gettext("Row {row} seems to hold a note and was left out.").format(row=line)
        )
        rows = rows[:-1]
    end = last_line if len(rows) == count else table.line_numbers[rows[-1]]
    if len(subtotals := _find_subtotal_rows(table, rows)):
        notices.append(_format_subtotal_notice(int(table.line_numbers[subtotals[0]]), len(subtotals) - 1))
        rows = np.setdiff1d(rows, subtotals)
    if len(rows) == len(table):
        return table, notices
    _check_single_table(table, rows[1:-1][non_blank_counts[rows[1:-1] - 1] == 0])
    is_contiguous = len(rows) and rows[-1] - rows[0] == len(rows) - 1
    retained = table.select_rows(slice(rows[0], rows[-1] + 1) if is_contiguous else rows)
    return dataclasses.replace(
        retained,
        has_skipped_rows=len(rows) < candidate_count,
        empty_line_numbers=table.line_numbers[(non_blank_counts == 0) & (table.line_numbers <= end)],
    ), notices


def _format_subtotal_notice(line: int, count: int) -> str:
    """Return the notice for the subtotal at `line` and `count` further ones."""
    if not count:
        return gettext("Row {row} seems to hold totals and was left out.").format(row=line)
    return ngettext(
        "Row {row} seems to hold totals and was left out, with {count:,} similar row.",
        "Row {row} seems to hold totals and was left out, with {count:,} similar rows.",
        count,
    ).format(row=line, count=count)


def _get_non_blank_mask(column: Column) -> Bools:
    has_text: Bools = column.codes != 0
    return has_text if column.numeric_values is None else has_text | ~np.isnan(column.numeric_values)


def _get_non_missing_cells(table: CaseTable, row: int) -> list[tuple[Column, str]]:
    texts = next(table.iterate_rows(slice(row, row + 1)))
    return [pair for pair in zip(table.columns, texts, strict=True) if not table.is_missing(pair[1])]


def _is_unique_text(column: Column, text: str, row: int) -> bool:
    is_value = is_number(text) or STATE_INDEX.fullmatch(text) or text in column.null_markers
    return not is_value and column.value_counts[column.codes[row]] == 1


def _is_units_row(table: CaseTable, row: int) -> bool:
    """Return whether `row` has only unique texts, at least one of them in a numeric column."""
    cells = _get_non_missing_cells(table, row)
    if not all(_is_unique_text(column, text, row) for column, text in cells):
        return False
    for column, text in cells:
        others = [
            value
            for value in column.values[:50]
            if value not in (text, column.name) and not table.is_missing(value)
        ]
        if others and all(map(is_number, others)):
            return len(table.columns) > 1
    return False


def _classify_footer(
    table: CaseTable, rows: Ints, non_blank_counts: Ints
) -> Literal["totals", "note"] | None:
    """Return the kind of the last of `rows`, or None if it is a data row."""
    row = rows[-1]
    cells = [(column, text) for column, text in _get_non_missing_cells(table, row) if text not in "-–—"]
    labels = [(column, text) for column, text in cells if not is_number(text)]
    if not cells or len(labels) > 1 or not all(_is_unique_text(*label, row) for label in labels):
        return None
    label = labels[0][1] if labels else ""
    if (
        len(table.columns) > 1
        and canonicalize_text(label).rstrip(":") in _SUMMARY_LABELS
        and labels[0] == cells[0]
    ):
        return "totals"
    if len(cells) == 1 and label:
        is_marked = is_comment(label) or (len(table.columns) > 1 and _NOTE.match(label))
        return (
            "note"
            if is_marked or (len(table.columns) > 2 and _is_after_blank_row(row, non_blank_counts))
            else None
        )
    if label or len(cells) < len(table.columns):
        # A row of totals is recognized by its sums, whatever its label or language.
        above = np.setdiff1d(rows[:-1], _find_subtotal_rows(table, rows[:-1]), assume_unique=True)
        numeric = (column for column, text in cells if is_number(text))
        if all(_is_grand_total(column.get_numbers_unchecked(np.append(above, row))) for column in numeric):
            return "totals"
    return None


def _is_after_blank_row(row: int, non_blank_counts: Ints) -> bool:
    """Return whether only single-cell rows separate `row` from a preceding empty row."""
    above = non_blank_counts[max(row - 10, 0) : row]
    return np.array_equal(above[above != 1][-1:], [0])


def _is_grand_total(numbers: Floats) -> bool:
    """Return whether the last number is a total. Sums of two or of canceling terms are often accidental."""
    magnitudes = np.abs(np.nan_to_num(numbers[:-1]))
    return bool(
        np.count_nonzero(magnitudes) > 2 and abs(numbers[-1]) > magnitudes.max()
    ) and _is_last_sum_of_others(numbers)


def _is_last_sum_of_others(numbers: Floats) -> bool:
    """Return whether the last number is the sum of the others."""
    return bool(abs(numbers[-1]) > 0) and math.isclose(np.nansum(numbers[:-1]), numbers[-1])


def _find_subtotal_rows(table: CaseTable, rows: Ints) -> Ints:
    """Return the rows labeled as totals, if in some column each sums the rows since the previous one."""
    numeric: list[Column] | None = None
    for labels in table.columns:
        codes = [code for code, text in enumerate(labels.values[:_MAX_CHECKED_LABELS]) if _TOTAL.search(text)]
        indices = np.flatnonzero(np.isin(labels.codes[rows], codes)) if codes else rows[:0]
        if len(indices) and np.diff(indices, prepend=-1).max() > 2:
            numeric = list(filter(_has_numbers, table.columns)) if numeric is None else numeric
            bounds = np.append(0, indices + 1)
            for column in numeric:
                if all(
                    _is_last_sum_of_others(column.get_numbers_unchecked(rows[start:end]))
                    for start, end in itertools.pairwise(bounds)
                ):
                    return rows[indices]
    return rows[:0]


def _has_numbers(column: Column) -> bool:
    return column.numeric_values is not None or any(map(is_number, column.values[:_MAX_CHECKED_LABELS]))


def _check_single_table(table: CaseTable, rows_after_blanks: Ints) -> None:
    """Raise DataError for a second header: a row of unique texts, even in categorical columns."""
    for row in rows_after_blanks[:_MAX_CHECKED_EMPTY_ROWS]:
        cells = _get_non_missing_cells(table, row)
        categorical_count = sum(2 * len(column.values) <= len(table) for column, _ in cells)
        if categorical_count > 1 and all(_is_unique_text(column, text, row) for column, text in cells):
            raise DataError(
                gettext(
                    "Row {row} seems to be the header of a second table. Give each table a sheet or file "
                    "of its own, or else delete the empty row above it."
                ).format(row=table.line_numbers[row])
            )
