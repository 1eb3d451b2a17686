"""A summary of each column's role and mapping, for review before learning."""

import dataclasses
from dataclasses import dataclass

import numpy as np

from bayesdesk.core.errors import BayesdeskError
from bayesdesk.core.job import Job
from bayesdesk.data.binning import format_bin_names
from bayesdesk.data.case_table import CaseTable
from bayesdesk.data.column import Column
from bayesdesk.data.column_mapping import MISSING_CELL, ColumnMapping, Mismatch, map_column
from bayesdesk.data.column_variables import (
    ColumnUsage,
    build_blank_variable,
    build_categorical_variable,
    infer_column_usage,
)
from bayesdesk.data.matching import DatasetMapping, match_columns
from bayesdesk.data.weight_columns import find_weight_candidate
from bayesdesk.model.network import Network


@dataclass(frozen=True, slots=True, eq=False)
class ColumnProfile:
    column: Column
    usage: ColumnUsage
    """The column's role in a network that is created from the columns."""
    mapping: ColumnMapping | None
    """The mapping to the network's variable, or else to the variable inferred from the column."""
    is_matched: bool
    """Whether `mapping.variable` belongs to the network."""
    missing_count: int


@dataclass(frozen=True, slots=True)
class DataProfile:
    cases: CaseTable
    dataset_mapping: DatasetMapping
    columns: tuple[ColumnProfile, ...]
    mismatches: tuple[Mismatch, ...]
    notices: tuple[str, ...]
    weight_candidate: Column | None
    """A column that may contain row weights, and needs a role before cases can be counted."""

    def find_column(self, name: str) -> ColumnProfile | None:
        return next((profile for profile in self.columns if profile.column.name == name), None)

    def get_training_cases(self, network: Network | None) -> CaseTable:
        """Return the training cases. If `network` is None or empty, variables take column names."""
        return self.cases if network else _clear_stale_variables(Network(), self.cases)

    @property
    def usable_names(self) -> list[str]:
        """The names of the columns from which variables would be created."""
        return [
            profile.column.name for profile in self.columns if profile.usage.kind in ("states", "numbers")
        ]


def profile_data(network: Network, cases: CaseTable, job: Job) -> DataProfile:
    """Return the profile of `cases`. Errors that would prevent learning are reported as notices."""
    notices = list(cases.notices)
    cases = _clear_stale_variables(network, cases)
    try:
        dataset_mapping = match_columns(network, cases)
    except BayesdeskError as error:
        dataset_mapping = DatasetMapping(cases, {}, ())
        notices.append(str(error))
    mapping_by_column = {mapping.column: mapping for mapping in dataset_mapping.mappings.values()}
    profiles = []
    for column in cases.columns:
        job.check()
        usage = infer_column_usage(column, cases)
        mapping = mapping_by_column.get(column) or _map_new_variable(column, usage, cases, notices)
        if mapping is None:
            is_missing = np.fromiter(map(cases.is_missing, column.recoded_values), np.bool_)
        else:
            is_missing = mapping.state_indices == MISSING_CELL
        profiles.append(
            ColumnProfile(
                column,
                usage,
                mapping,
                column in mapping_by_column,
                int(column.value_counts[is_missing].sum()),
            )
        )
    combined_mapping = DatasetMapping(
        cases, {profile.column.name: profile.mapping for profile in profiles if profile.mapping}, ()
    )
    candidate = find_weight_candidate(
        cases, (column for column in cases.columns if column not in mapping_by_column)
    )
    return DataProfile(
        cases,
        dataset_mapping,
        tuple(profiles),
        tuple(combined_mapping.mismatches),
        (*notices, *combined_mapping.collect_notices()),
        candidate,
    )


def _clear_stale_variables(network: Network, cases: CaseTable) -> CaseTable:
    """Return `cases` with each `column.variable` cleared that is not in `network`."""
    columns = (
        c.replace(variable="") if c.variable and c.variable not in network else c for c in cases.columns
    )
    return dataclasses.replace(cases, columns=tuple(columns))


def _map_new_variable(
    column: Column, usage: ColumnUsage, cases: CaseTable, notices: list[str]
) -> ColumnMapping | None:
    try:
        if usage.kind == "numbers":
            # The cut points do not affect which cells are valid.
            return map_column(
                column, build_blank_variable(column, format_bin_names([0])).replace(cuts=(0.0,)), cases
            )
        if usage.kind == "states":
            return map_column(column, build_categorical_variable(column, cases, notices), cases)
        if usage.kind == "weight":
            cases.weights.sum()
        elif usage.reason:
            notices.append(usage.format_notice(column))
    except BayesdeskError as error:
        notices.append(str(error))
    return None
