"""Dirichlet priors, and parameter estimation from counts."""

import dataclasses
import itertools
import math
from collections.abc import Hashable, Iterable, Mapping

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bayesdesk.core.arrays import Bools, Floats, Ints
from bayesdesk.core.errors import DataError
from bayesdesk.core.time_slicing import iterate_in_time_slices
from bayesdesk.core.translation import gettext
from bayesdesk.inference.sampling.proposal import compute_offsets, concatenate_flat
from bayesdesk.model.network import Network
from bayesdesk.model.tables.base import UNSPECIFIED, Table
from bayesdesk.model.variable import Variable
lazy from bayesdesk.model.modules.propagation import propagate_edit

type PriorCount = float | Mapping[str, ArrayLike] | None
"""A pseudocount for every cell, or by variable: a scalar, one per state, or one per cell."""

type TableKey = tuple[str, int]
"""A variable's name and an index into its `tables`."""

_ROUNDING_TOLERANCE = 1e-12


class Estimator:
    """The CPTs to learn, with their Dirichlet priors. All cells are concatenated in one flat vector."""

    def __init__(
        self,
        network: Network,
        table_keys: Iterable[TableKey],
        prior_count: PriorCount,
        present_weight: float,
        origins: Mapping[str, Hashable] = frozendict(),
        uses_experience: bool = False,
    ) -> None:
        """Variables with equal `origins` share their parameters, which are estimated from pooled counts."""
        if not 0 <= present_weight < math.inf:
            raise DataError(
                gettext(
                    "The weight of the current CPTs (present_weight) must be 0 or more, not "
                    "{present_weight:g}."
                ).format(present_weight=present_weight)
            )
        self.tables = {
            (name, step): network.get_chance_variable(name).tables[step] for name, step in table_keys
        }
        self.names = list(dict.fromkeys(name for name, _ in self.tables))
        tables = self.tables.values()
        bounds = itertools.pairwise(compute_offsets(table.parameters.size for table in tables).tolist())
        self.spans = {table_key: slice(*bound) for table_key, bound in zip(self.tables, bounds, strict=True)}
        self._widths = concatenate_flat(
            (np.full(len(table.parameters), table.cardinality) for table in tables), np.int64
        )
        self._row_starts = np.cumsum(self._widths) - self._widths
        self._shared_cells = self._index_shared_cells(origins) if origins and self.tables else None
        self.free: Bools = concatenate_flat(
            (
                _find_free_cells(network.get_chance_variable(name), step)
                for name, step in iterate_in_time_slices(self.tables)
            ),
            np.bool_,
        )
        """The cells that learning may change."""
        priors = (
            _compute_pseudocounts(table, name, prior_count, present_weight, uses_experience)
            for (name, _), table in iterate_in_time_slices(self.tables.items())
        )
        self.prior: Floats = concatenate_flat(priors) * self.free
        if origins:
            self.prior /= self.pool_cells(np.ones(len(self.prior)))
        self.specified: Bools = concatenate_flat(
            (np.repeat(_find_specified_rows(table), table.cardinality) for table in tables), np.bool_
        )
        """The cells of the rows that hold a valid distribution before learning."""
        distributions = concatenate_flat(table.distributions for table in tables)
        self._fixed = np.where(self.free, 0.0, distributions)
        self._free_mass = np.maximum(1 - self.sum_rows(self._fixed), 0)
        self._fallback_mass = np.where(
            self.specified & ~self.find_unsupported_cells(distributions), distributions, 1.0
        )
        self.current_parameters: Floats = self.normalize_mass(self._fallback_mass)
        """The parameters before learning. Unspecified rows are uniform."""
        self.free_zeros: Bools = self.free & (self.current_parameters == 0) & (self._free_mass > 0)
        """The cells that are 0 before learning, and that data can make positive."""

    def _index_shared_cells(self, origins: Mapping[str, Hashable]) -> Ints:
        """Return, for each cell, the first cell that is the same parameter."""
        first_spans: dict[Hashable, slice] = {}
        spans = [
            first_spans.setdefault((origins.get(name, name), step), span)
            for (name, step), span in self.spans.items()
        ]
        return concatenate_flat((np.arange(span.start, span.stop) for span in spans), np.int64)

    def pool_cells(self, cells: Floats) -> Floats:
        """Return, for each cell, the sum over the cells that are the same parameter."""
        if self._shared_cells is None:
            return cells
        return np.bincount(self._shared_cells, cells)[self._shared_cells].astype(np.float64)

    def sum_rows(self, cells: Floats) -> Floats:
        """Return, for each cell, the sum of its row."""
        return np.repeat(np.add.reduceat(cells, self._row_starts), self._widths)

    def estimate_parameters(self, counts: Floats) -> Floats:
        """Return the parameters estimated from `counts`. A row without counts or prior is unchanged."""
        return self.normalize_mass(counts + self.prior)

    def normalize_mass(self, mass: Floats) -> Floats:
        mass = self.pool_cells(mass)
        mass = np.where(self.find_unsupported_cells(mass), self._fallback_mass, mass) * self.free
        return self._fixed + self._free_mass * mass / np.maximum(self.sum_rows(mass), 1e-300)

    def find_unsupported_cells(self, mass: Floats) -> Bools:
        """Return the free cells of the rows whose free cells all have zero `mass`."""
        is_empty: Bools = self.sum_rows(mass * self.free) == 0
        return self.free & is_empty

    def get_table_cells[Scalar: np.generic](
        self, cells: NDArray[Scalar], table_key: TableKey
    ) -> NDArray[Scalar]:
        """Return the part of the flat `cells` that belongs to `table_key`, as rows by states."""
        return cells[self.spans[table_key]].reshape(self.tables[table_key].parameters.shape)

    def find_names(self, cells: Bools) -> set[str]:
        """Return the names of the variables that own any of the selected `cells`."""
        return {name for (name, _), span in self.spans.items() if cells[span].any()}

    def compute_experience(self, pooled_counts: Floats) -> Floats:
        """Return, for each cell, the experience count of its row: the cases and the prior."""
        totals = self.sum_rows((pooled_counts + self.pool_cells(self.prior)) * self.free)
        # The free cells hold only `_free_mass` of a row, and so that fraction of its count.
        counts: Floats = np.divide(
            totals, self._free_mass, out=np.full(len(totals), np.nan), where=self._free_mass > 1e-12
        )
        return counts

    def build_table(self, parameters: Floats, experience: Floats, table_key: TableKey) -> Table:
        """Return the table with these parameters. Rows that change only by rounding stay as written."""
        table, rows = self.tables[table_key], self.get_table_cells(parameters, table_key)
        unchanged = np.abs(rows - table.distributions) <= _ROUNDING_TOLERANCE * table.distributions
        retained = (unchanged & self.get_table_cells(self.specified, table_key)).all(axis=1)
        is_learned = self.get_table_cells(self.free, table_key).any(axis=1)
        if not is_learned.any():
            return table
        counts = np.where(is_learned, self.get_table_cells(experience, table_key)[:, 0], table.row_experience)
        values = np.where((retained | ~is_learned)[:, None], table.parameters, rows)
        return dataclasses.replace(table, parameters=values, experience=counts, is_provisional=False)


def clear_parameters(network: Network) -> Network:
    """Return `network` without the values of its free parameters, so that a fit depends on the data alone."""

    def clear_table(variable: Variable, step: int) -> Table:
        table, free = variable.tables[step], _find_free_cells(variable, step)
        if not free.any():
            return table
        # A row with locked cells cannot be blank, so its free cells get equal fractions of the remainder.
        remainder = (table.distributions * free).sum(axis=1, keepdims=True)
        fractions = remainder / np.maximum(free.sum(axis=1, keepdims=True), 1)
        cleared = np.where(free.all(axis=1, keepdims=True), UNSPECIFIED, fractions)
        return table.with_parameters(np.where(free, cleared, table.parameters))

    variables = []
    for variable in iterate_in_time_slices(
        [node for node in network.variables if isinstance(node, Variable)]
    ):
        *initial, definition = (clear_table(variable, step) for step in range(len(variable.tables)))
        variables.append(variable.replace(definition=definition, initial=tuple(initial)))
    cleared = network.with_variables(variables)
    return propagate_edit(network, cleared) if network.instances else cleared


def sum_weighted_logs(counts: Floats, parameters: Floats) -> float:
    """Return the sum of counts times log probabilities, over the cells that are possible."""
    is_possible = parameters > 0
    return float((counts[is_possible] * np.log(parameters[is_possible])).sum())


def _find_free_cells(variable: Variable, step: int) -> Bools:
    table = variable.tables[step]
    free = np.repeat(table.tunable_rows[:, None] & (not variable.locked), table.cardinality, axis=1)
    if step == len(variable.initial):
        for cell in variable.locked_cells:
            free[cell] = False
    return free


def _find_specified_rows(table: Table) -> Bools:
    return ~(table.unspecified_rows | table.invalid_rows)


def _compute_pseudocounts(
    table: Table, name: str, prior_count: PriorCount, present_weight: float, uses_experience: bool
) -> Floats:
    """Return the pseudocounts. By default a row has one per state, distributed like the current row."""
    specified = _find_specified_rows(table)[:, None]
    requested = prior_count.get(name) if isinstance(prior_count, Mapping) else prior_count
    if requested is None:
        counts = np.where(specified, (present_weight or table.cardinality) * table.distributions, 1.0)
    else:
        counts = (
            _validate_prior_counts(requested, name, table) + present_weight * specified * table.distributions
        )
    if uses_experience and table.experience is not None:
        experience = table.experience[:, None]
        return np.where(specified & ~np.isnan(experience), experience * table.distributions, counts)
    return counts


def _validate_prior_counts(counts: ArrayLike, name: str, table: Table) -> Floats:
    try:
        numbers = np.broadcast_to(np.asarray(counts, np.float64), table.parameters.shape)
    except TypeError, ValueError:
        raise DataError(
            gettext("The prior counts of '{name}' must be one number, or {cardinality} for each row.").format(
                name=name, cardinality=table.cardinality
            )
        ) from None
    if not ((numbers >= 0) & np.isfinite(numbers)).all():
        raise DataError(gettext("A prior count must be a finite number of 0 or more."))
    return numbers
