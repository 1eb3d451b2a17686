"""Maps the cells of one column to the states or values of a variable, and reports mismatches."""

import dataclasses
import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from bayesdesk.core.arrays import Floats, Ints
from bayesdesk.core.cell_text import canonicalize_text
from bayesdesk.core.errors import LimitError
from bayesdesk.core.messages import format_name_list
from bayesdesk.core.number_text import format_exact
from bayesdesk.core.translation import gettext
from bayesdesk.data.binning import Codes
from bayesdesk.data.case_table import CaseTable
from bayesdesk.data.column import Column
from bayesdesk.data.name_matching import NameMatcher
from bayesdesk.data.readers.null_markers import is_spreadsheet_error
from bayesdesk.data.text_normalization import STATE_INDEX, is_number, parse_number
from bayesdesk.model.domains import NO_STATE, Domain, Intervals
from bayesdesk.model.evidence.findings import Finding, Observed, Reading
from bayesdesk.model.nodes.node import Node

MISSING_CELL = -1
UNMATCHED = -2
_MAX_MISMATCHES_PER_COLUMN = 100
# In a numeric column, these texts denote a missing value.
_NUMERIC_NULL_MARKERS = {"na", "nan", "null", "none", "-", "–", "—", "."}


_get_state_matcher = lru_cache(maxsize=64)(NameMatcher)  # many variables have the same states


@dataclass(frozen=True, slots=True)
class Mismatch:
    """A text that is not a state of its column's variable, with the first row that contains it."""

    column: str
    variable: str
    text: str
    row: int
    """The zero-based row index in the table."""
    line: int
    """The line number of `row` in the file."""
    count: int
    hint: str
    """Sentences that state which values the column accepts."""
    expects_state: bool = True

    def __str__(self) -> str:
        cause = (
            gettext("Row {row}, column '{column}': '{text}' matches no state.")
            if self.expects_state
            else gettext("Row {row}, column '{column}': '{text}' is not a valid value.")
        )
        return f"{cause.format(row=self.line, column=self.column, text=self.text)} {self.hint}"


@dataclass(frozen=True)
class ColumnMapping:
    """The mapping of a column's values to the states of one variable."""

    column: Column
    variable: Node
    state_indices: Codes
    """For each of the column's values, a state's index, MISSING_CELL or UNMATCHED.

    A valid number of a node without states has index 0.
    """
    cases: CaseTable

    @property
    def uses_intervals(self) -> bool:
        """Whether the variable declares intervals, or its state names define them and cells are numbers."""
        if self.variable.domain is not None:
            return isinstance(self.variable.domain, Intervals)
        return self.variable.numeric_domain is not None and not np.isnan(self.column.parsed_numbers).all()

    def encode_rows(self) -> Codes:
        """Return each row's state index, with -1 for a missing or unmatched cell."""
        codes: Codes = np.maximum(self.state_indices, MISSING_CELL).take(self.column.codes)
        if (numbers := self.column.numeric_values) is not None:
            states = self._find_states(numbers).astype(np.int16)
            states[np.isin(numbers, self.cases.missing_numbers)] = MISSING_CELL
            codes = np.maximum(codes, states)
        return codes

    def _find_states(self, numbers: Floats) -> Ints:
        """Return each number's state in the domain, or without one the state that has it as its name."""
        if domain := self.variable.numeric_domain:
            return domain.find_states(numbers)
        state_numbers = np.array(list(map(parse_number, self.variable.states)))
        order = np.argsort(state_numbers)
        states = order[state_numbers[order[:-1]].searchsorted(numbers)]
        return np.where(state_numbers[states] == numbers, states, NO_STATE)

    def get_numbers(self) -> Floats:
        """Return each row's number, or NaN for a missing or unmatched cell, or one that is no number."""
        return np.where(self.encode_rows() >= 0, self.cases.get_numbers(self.column), np.nan)

    def list_unmatched_texts(self) -> list[str]:
        numbers, _, _ = self.find_unmatched_numeric_values()
        return [
            *(self.column.values[index] for index in self.find_unmatched_indices()),
            *map(format_exact, numbers),
        ]

    def find_unmatched_numeric_values(self) -> tuple[Floats, Ints, Ints]:
        """Return the distinct `numeric_values` outside the domain, with first rows and row counts."""
        numeric_values, domain = self.column.numeric_values, self.variable.numeric_domain
        if numeric_values is None or self.variable.reading_sensor:
            return np.zeros(0), np.zeros(0, np.int64), np.zeros(0, np.int64)
        if isinstance(domain, Intervals):
            is_outside = (numeric_values < min(domain.bounds)) | (numeric_values > max(domain.bounds))
        else:
            is_outside = (self._find_states(numeric_values) == NO_STATE) & ~np.isnan(numeric_values)
        rows = np.flatnonzero(is_outside)
        rows = rows[~np.isin(numeric_values[rows], self.cases.missing_numbers)]
        numbers, first_indices, counts = np.unique(
            numeric_values[rows], return_index=True, return_counts=True
        )
        return numbers, rows[first_indices], counts

    def find_unseen_categories(self) -> Ints:
        """Return the indices of the unmatched values that are categories, each judged by its own text."""
        unmatched = self.find_unmatched_indices()
        if self.variable.domain or self.variable.reading_sensor or not self.variable.states:
            return unmatched[:0]
        states = [canonicalize_text(state) for state in self.variable.states]
        has_number_states = not self.variable.numeric_domain and any(map(is_number, states))
        # Numbers, initials and Booleans in place of the states are another coding, which must be mapped.
        other_codes = {state[:1] for state in states} if min(map(len, states)) > 1 else set()
        if not any(state in ("true", "false") for state in states):
            other_codes |= {"true", "false"}
        is_category = [
            canonicalize_text(self.column.recoded_values[index]) not in other_codes
            and (has_number_states or math.isnan(self.column.parsed_numbers[index]))
            for index in unmatched
        ]
        return unmatched[np.array(is_category, np.bool_)]

    def find_unmatched_indices(self) -> Ints:
        """Return the indices in `column.values` of the values that occur and match no state."""
        return np.flatnonzero((self.state_indices == UNMATCHED) & (self.column.value_counts > 0))

    def get_finding(self, row: int) -> Finding | None:
        cell = self.column.select_rows(slice(row, row + 1))
        if not self.variable.states:
            number = float(dataclasses.replace(self, column=cell).get_numbers()[0])
            return Reading(number) if self.variable.accepts_evidence and not math.isnan(number) else None
        state = int(self.state_indices[cell.codes[0]])
        is_state_name = state >= 0 and cell.recoded_values[cell.codes[0]] == self.variable.states[state]
        domain = self.variable.numeric_domain
        if cell.numeric_value_count:
            state = int(self._find_states(self.cases.get_numbers(cell))[0])
        if self.variable.accepts_readings and not is_state_name:
            numbers = self.cases.get_numbers(cell)
            is_reading = self.variable.reading_sensor or (state >= 0 and isinstance(domain, Intervals))
            if is_reading and not math.isnan(number := float(numbers[0])):
                return Reading(number)
        return Observed(self.variable.states[state]) if state >= 0 else None


def map_column(column: Column, variable: Node, cases: CaseTable) -> ColumnMapping:
    if len(variable.states) > np.iinfo(np.int16).max:
        raise LimitError(
            gettext("'{variable}' has too many states to be read from data.").format(variable=variable.name)
        )
    matcher = _get_state_matcher(variable.states, variable.state_titles)
    numbers = column.parsed_numbers
    domain = variable.numeric_domain
    if domain:
        column.select_rows(slice(0)).get_numbers()  # rejects an ambiguous decimal mark
    domain_states = domain.find_states(numbers).tolist() if domain else [NO_STATE] * len(numbers)
    expects_numbers = bool(variable.domain or not variable.states or (domain and not np.isnan(numbers).all()))
    states = np.full(len(column.values), UNMATCHED, np.int16)
    for index, text in enumerate(column.recoded_values):
        if (state := matcher.find_exact_index(text)) is not None:
            states[index] = state
        elif cases.is_missing(text) or (domain and numbers[index] in cases.missing_numbers):
            declared = matcher.find_index(text) if text else None
            states[index] = MISSING_CELL if declared is None else declared
        elif domain_states[index] != NO_STATE:
            states[index] = domain_states[index]
        elif column.is_null_marker(text):
            states[index] = MISSING_CELL
        elif (state := matcher.find_index(text, numbers[index])) is not None:
            states[index] = state
        elif (index_match := STATE_INDEX.fullmatch(text)) and _is_state_index(int(index_match[1]), variable):
            states[index] = int(index_match[1])
        elif is_spreadsheet_error(text) or (expects_numbers and is_numeric_null_marker(text)):
            states[index] = MISSING_CELL
    return ColumnMapping(column, variable, states, cases)


def _is_state_index(index: int, variable: Node) -> bool:
    """Return whether `#index` is an index. Among states such as `#1` and `#3` it is an unknown name."""
    return index < len(variable.states) and not any(map(STATE_INDEX.fullmatch, variable.states))


def is_numeric_null_marker(text: str) -> bool:
    return text.casefold() in _NUMERIC_NULL_MARKERS


def find_mismatches(mapping: ColumnMapping) -> list[Mismatch]:
    column, variable, cases = mapping.column, mapping.variable, mapping.cases
    cells = [
        (int(np.argmax(column.codes == index)), column.values[index], int(column.value_counts[index]))
        for index in mapping.find_unmatched_indices()[:_MAX_MISMATCHES_PER_COLUMN]
    ]
    numbers, rows, counts = mapping.find_unmatched_numeric_values()
    cells += [
        (int(rows[index]), format_exact(numbers[index]), int(counts[index]))
        for index in np.argsort(rows)[:_MAX_MISMATCHES_PER_COLUMN]
    ]
    hint = _describe_valid_cells(mapping) if cells else ""
    return [
        Mismatch(
            column.name,
            variable.name,
            text,
            row,
            int(cases.line_numbers[row]),
            count,
            hint,
            bool(variable.states),
        )
        for row, text, count in sorted(cells)[:_MAX_MISMATCHES_PER_COLUMN]
    ]


def _describe_valid_cells(mapping: ColumnMapping) -> str:
    """Return sentences that state which cell values `mapping` accepts."""
    variable, states = mapping.variable, format_name_list(mapping.variable.states)
    if domain := variable.numeric_domain:
        return (
            domain.describe_values()
            if mapping.uses_intervals or not variable.states
            else describe_numbers_and_states(domain, states)
        )
    if variable.reading_sensor:
        return gettext(
            "Expected one of the states {states}. A sensor's readings serve only as evidence."
        ).format(states=states)
    return gettext("Expected one of the states {states}.").format(states=states)


def describe_numbers_and_states(domain: Domain, states: str) -> str:
    """Return sentences that state that the values of `domain` and the listed `states` are valid."""
    alternative = gettext("The states {states} are also valid.").format(states=states)
    return f"{domain.describe_values()} {alternative}"
