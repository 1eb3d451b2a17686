"""Cases encoded for a network. For a dynamic network the rows are the steps of one or more series."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from bayesdesk.core.arrays import Floats, Ints
from bayesdesk.core.errors import DataError
from bayesdesk.core.translation import gettext
from bayesdesk.data.case_table import CaseTable
from bayesdesk.data.matching import match_columns
from bayesdesk.data.sequences.arrangement import arrange_steps
from bayesdesk.data.sequences.series_ids import reject_possible_series_column
from bayesdesk.learning.counting import EncodedDataset
from bayesdesk.model.network import Network
from bayesdesk.model.nodes.node import Node
from bayesdesk.model.variable import Variable


@dataclass(frozen=True, eq=False)
class Observations:
    network: Network
    dataset: EncodedDataset
    steps: Ints
    """Each row's index in its series. An ordinary case is a series of one step."""

    def count_family(self, variable: Node, step: int) -> Floats:
        """Return the counts for the CPT of `variable` at `step`, from rows that observe the family."""
        if not self.network.max_lag:
            return self.dataset.count_cells([*map(self.network.index, (*variable.parents, variable.name))])
        family = self.select_family(variable, step)
        return family.count_cells(range(len(family.cardinalities)))

    def select_family(self, variable: Node, step: int) -> EncodedDataset:
        """Return the records for one of the variable's CPTs: a row of codes per parent, then its own."""
        arcs = [*variable.get_arcs_at_step(step), (variable.name, 0)]
        members = [self.network.index(name) for name, _ in arcs]
        serves_later_steps = step == len(variable.temporal.initial) and not variable.static
        rows = np.flatnonzero(self.steps >= step if serves_later_steps else self.steps == step)
        shifted = [
            self.dataset.codes[member, rows - lag] for member, (_, lag) in zip(members, arcs, strict=True)
        ]
        return EncodedDataset(
            np.array(shifted), self.dataset.cardinalities[members], self.dataset.weights[rows]
        )

    def select_rows(self, rows: Ints) -> Observations:
        return Observations(self.network, self.dataset.select_rows(rows), self.steps[rows])

    def group_by_length(self) -> Iterator[tuple[int, Ints]]:
        """Yield each series length, with the first rows of the series of that length."""
        first_rows = np.flatnonzero(self.steps == 0)
        lengths = np.diff(first_rows, append=len(self.steps))
        for length in np.unique(lengths).tolist():
            yield length, first_rows[lengths == length]


def encode_observations(
    network: Network, cases: CaseTable, series: str | None = None
) -> tuple[Observations, list[str]]:
    """Return `cases` as state indices, and notices. `series` names the column of series IDs."""
    source, notices = cases, list[str]()
    if network.max_lag:
        table = arrange_steps(network, cases, series)
        cases, steps, weights, notices = table.cases, table.steps, table.compute_weights(cases), table.notices
    elif series is not None:
        raise DataError(
            gettext("Only a dynamic network learns from series, and this one has no temporal arc.")
        )
    else:
        steps, weights = np.zeros(len(cases), np.int64), cases.weights
    if not weights.any():
        raise DataError(gettext("There are no cases to learn from: no row has any weight."))
    dataset_mapping = match_columns(network, cases)
    if network.max_lag and series is None and dataset_mapping.unused_columns and steps[1:].all():
        reject_possible_series_column(source, map(source.get_column, dataset_mapping.unused_columns))
        notices.append(
            gettext(
                "All rows were read as one series. If a column identifies several series, specify it as "
                "the series column."
            )
        )
    cardinalities = np.array([len(variable.states) for variable in network.variables], np.int64)
    dataset = EncodedDataset(dataset_mapping.encode_cases(list(network)), cardinalities, weights)
    observations = Observations(network, dataset, steps)
    for variable in network.chance_variables:
        if variable.static and network.max_lag:
            _broadcast_static_variable(observations, variable, cases)
    return observations, [*notices, *dataset_mapping.collect_notices()]


def _broadcast_static_variable(observations: Observations, variable: Variable, cases: CaseTable) -> None:
    """Copy the state of the static `variable` to every row of its series. Raise DataError on conflict."""
    codes = observations.dataset.codes[observations.network.index(variable.name)]
    starts = observations.steps == 0
    broadcast_codes = np.maximum.reduceat(codes, np.flatnonzero(starts))[np.cumsum(starts) - 1]
    if len(conflicts := np.flatnonzero((codes >= 0) & (codes != broadcast_codes))):
        raise DataError(
            gettext("Row {row}: '{variable}' is static, but it changes within one series.").format(
                row=cases.line_numbers[conflicts[0]], variable=variable.name
            )
        )
    codes[:] = broadcast_codes
