"""Maps the columns of a table of cases to the variables of a network."""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bayesdesk.core.errors import DataError, create_unknown_name_error
from bayesdesk.core.messages import format_name_list
from bayesdesk.core.time_slicing import iterate_in_time_slices
from bayesdesk.core.translation import gettext, ngettext
from bayesdesk.data.binning import Codes
from bayesdesk.data.case_table import CaseTable
from bayesdesk.data.column import Column
from bayesdesk.data.column_mapping import MISSING_CELL, ColumnMapping, Mismatch, find_mismatches, map_column
from bayesdesk.data.name_matching import NameMatcher
from bayesdesk.data.weight_columns import require_weight_role
from bayesdesk.model.evidence.evidence_set import Evidence
from bayesdesk.model.nodes.node import Node


@dataclass(frozen=True)
class DatasetMapping:
    cases: CaseTable
    mappings: Mapping[str, ColumnMapping]
    """Keyed by variable name."""
    unused_columns: tuple[str, ...]
    """The names of the columns that match no variable, excluding ignored and weight columns."""

    @cached_property
    def mismatches(self) -> list[Mismatch]:
        """Ordered by column and row, with at most 100 per column."""
        return [
            mismatch
            for mapping in iterate_in_time_slices(self.mappings.values())
            for mismatch in find_mismatches(mapping)
        ]

    def get_evidence(self, row: int) -> Evidence:
        """Return the findings in the zero-based `row`."""
        findings = {name: mapping.get_finding(row) for name, mapping in self.mappings.items()}
        return Evidence({name: finding for name, finding in findings.items() if finding is not None})

    def with_unseen_categories_missing(self) -> tuple[DatasetMapping, list[str]]:
        """Return the mapping with unseen categories as missing values, and a notice per column."""
        mappings, notices = dict(self.mappings), []
        for name, mapping in iterate_in_time_slices(self.mappings.items()):
            if len(unseen := mapping.find_unseen_categories()):
                column, states = mapping.column, mapping.state_indices.copy()
                states[unseen] = MISSING_CELL
                mappings[name] = dataclasses.replace(mapping, state_indices=states)
                first_line = self.cases.line_numbers[np.argmax(np.isin(column.codes, unseen))]
                values = format_name_list(column.recoded_values[index] for index in unseen)
                count = int(column.value_counts[unseen].sum())
                notices.append(
                    ngettext(
                        "Column '{column}': '{name}' has no state for {values}. Read as missing in "
                        "{count:,} row, from row {row}.",
                        "Column '{column}': '{name}' has no state for {values}. Read as missing in "
                        "{count:,} rows, from row {row}.",
                        count,
                    ).format(column=column.name, name=name, values=values, count=count, row=first_line)
                )
        return dataclasses.replace(self, mappings=mappings), notices

    def encode_cases(self, names: Sequence[str]) -> Codes:
        """Return `encode_unweighted(names)`. Raise DataError if a column may contain row weights."""
        codes, unused = self.encode_unweighted(names), set(self.unused_columns)
        require_weight_role(self.cases, (column for column in self.cases.columns if column.name in unused))
        return codes

    def encode_unweighted(self, names: Sequence[str]) -> Codes:
        """Return state indices, as `names` by rows. Raise DataError if a cell matches no state."""
        if not self.mappings:
            raise DataError(
                gettext(
                    "No column matches a variable. The columns are {columns}, and the variables are {names}."
                ).format(columns=format_name_list(self.cases.names), names=format_name_list(names))
            )
        if self.mismatches:
            sentences = [str(self.mismatches[0])]
            if count := len(self.mismatches) - 1:
                sentences.append(
                    ngettext(
                        "{count:,} other value does not match either.",
                        "{count:,} other values do not match either.",
                        count,
                    ).format(count=count)
                )
            advice = (
                gettext("Map it to a state, or have it read as missing.")
                if self.mismatches[0].expects_state
                else gettext("Correct it, or have it read as missing.")
            )
            raise DataError(" ".join([*sentences, advice]))
        codes = np.full((len(names), len(self.cases)), MISSING_CELL, np.int16)
        for index, name in enumerate(iterate_in_time_slices(names)):
            if name in self.mappings:
                codes[index] = self.mappings[name].encode_rows()
        return codes

    def collect_notices(self) -> list[str]:
        notices = []
        if unused := self.unused_columns:
            notices.append(
                ngettext(
                    "No variable matches column {names}.", "No variable matches columns {names}.", len(unused)
                ).format(names=format_name_list(unused))
            )
        for mapping in iterate_in_time_slices(self.mappings.values()):
            column = mapping.column
            for index in np.flatnonzero((mapping.state_indices == MISSING_CELL) & (column.value_counts > 0)):
                if not self.cases.is_missing(text := column.recoded_values[index]):
                    notices.append(
                        gettext("In column '{column}', '{text}' counts as missing.").format(
                            column=column.name, text=text
                        )
                    )
        return notices


def match_columns(variables: Mapping[str, Node], cases: CaseTable) -> DatasetMapping:
    """Map each column to the variable in `variables` that has its name or label."""
    variable_list = list(variables.values())
    matcher = NameMatcher(
        [variable.name for variable in variable_list], [variable.title for variable in variable_list]
    )
    candidate_columns = [column for column in cases.columns if column.role not in ("ignored", "weight")]
    mappings: dict[str, ColumnMapping] = {}
    unused = []
    lookup_names = {column: _get_lookup_name(column, matcher) for column in candidate_columns}
    # An explicit `column.variable` has the highest priority, then an exact name match.
    priorities = {
        column: (not column.variable, matcher.find_exact_index(lookup_names[column]) is None)
        for column in candidate_columns
    }
    for column in iterate_in_time_slices(sorted(candidate_columns, key=priorities.__getitem__)):
        index = matcher.find_index(lookup_names[column])
        if index is None and column.variable:
            raise create_unknown_name_error(
                gettext("There is no variable named {name!r}.").format(name=column.variable),
                column.variable,
                variables,
            )
        competitor = None if index is None else mappings.get(variable_list[index].name)
        if competitor is not None and (priorities[competitor.column] == priorities[column]):
            raise DataError(
                gettext(
                    "Columns '{other_column}' and '{column}' both match '{variable}'. Leave one of them out."
                ).format(
                    other_column=competitor.column.name, column=column.name, variable=competitor.variable.name
                )
            )
        if index is None or competitor is not None:
            unused.append(column.name)
        else:
            mappings[variable_list[index].name] = map_column(column, variable_list[index], cases)
    return DatasetMapping(cases, mappings, tuple(unused))


def _get_lookup_name(column: Column, matcher: NameMatcher) -> str:
    """Return the name to match. A duplicate heading is used unless `column.name` matches a variable."""
    uses_heading = column.role == "auto" and matcher.find_index(column.name) is None
    return column.variable or (column.heading if uses_heading else "") or column.name
