"""Simplification of a product of factors by its evidence, zeros and constants, for sums and for maxima."""

import itertools
import math
from collections import deque
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bayesdesk.core.arrays import Floats, Ints
from bayesdesk.core.job import NULL_JOB, Job

_ROUNDING_TOLERANCE = 1e-15
"""Cells with a smaller relative difference count as equal, such as the sums of two normalized rows."""


@dataclass
class FactorProduct:
    """Tables and evidence over indexed variables. The last variable of a scope varies fastest."""

    cardinalities: list[int]
    scopes: list[tuple[int, ...]] = field(default_factory=list)
    tables: list[Floats] = field(default_factory=list)
    observed: dict[int, int] = field(default_factory=dict)
    log_weights: dict[int, Floats] = field(default_factory=dict)

    def add_variable(self, cardinality: int) -> int:
        self.cardinalities.append(cardinality)
        return len(self.cardinalities) - 1

    def add_factor(self, scope: tuple[int, ...], table: Floats) -> int:
        self.scopes.append(scope)
        self.tables.append(table)
        return len(self.tables) - 1


@dataclass(frozen=True)
class SimplifiedProduct:
    """A product that equals the original one when multiplied by exp(`log_scale`).

    Variable 0 has one state and is in no scope. It stands for every variable with only one possible state.
    The other variables that are in no scope come last.
    """

    cardinalities: list[int]
    scopes: list[tuple[int, ...]]
    tables: list[Floats]
    """Each has an axis for each variable of its scope."""
    log_weights: Floats
    """Finite, and concatenated over the variables."""
    log_scale: float
    """-inf if the original product is 0 everywhere. The other fields then describe an empty product."""
    variable_indices: list[int]
    """For each original variable, the variable that determines it, or -1 if it was summed out."""
    state_indices: Ints
    """For each of the concatenated original states, its index in `log_weights`, or -1 if it was removed."""
    protected_cells: list[Ints]
    """For each of the first tables, the indices of its cells in the concatenated protected tables."""

    @cached_property
    def connected_cardinalities(self) -> list[int]:
        """The cardinalities of variable 0 and of the variables that are in a scope."""
        return self.cardinalities[: 1 + max(itertools.chain([0], *self.scopes))]


def simplify_product(
    product: FactorProduct, summed: Collection[int] = (), protected: Sequence[int] = (), job: Job = NULL_JOB
) -> SimplifiedProduct:
    """Remove impossible states and constant axes, and merge variables that determine each other.

    Variables in `summed` may be summed out, so pass none that is maximized or queried. The values of the
    factors in `protected` are not used, so the derivatives by their cells are preserved, also at zeros.

    >>> product = FactorProduct([2, 2, 2], [(0,), (0, 1), (1, 2)], observed={2: 0})
    >>> product.tables = [np.array([0.2, 0.8]), np.eye(2), np.array([[0.9, 0.1], [0.3, 0.7]])]
    >>> simplified = simplify_product(product)
    >>> simplified.scopes, simplified.variable_indices
    ([], [1, 1, 0])
    """
    try:
        with np.errstate(divide="ignore"):
            simplifier = _Simplifier(product, summed, protected, job)
            simplifier.reduce_pending_factors()
            return simplifier.build_result()
    except _ZeroProductError:
        variable_indices = [0] * len(product.cardinalities)
        state_indices = np.full(sum(product.cardinalities), -1)
        return SimplifiedProduct([1], [], [], np.zeros(1), -math.inf, variable_indices, state_indices, [])


class _ZeroProductError(Exception):
    """A variable has no possible state left."""


class _Simplifier:
    def __init__(
        self, product: FactorProduct, summed: Collection[int], protected: Sequence[int], job: Job
    ) -> None:
        self._product, self._job, self._protected = product, job, dict.fromkeys(protected)
        self._summed = set(summed)
        self._log_scale = 0.0
        self._log_weights: dict[int, Floats] = {}
        self._states: list[Sequence[int]] = list(map(range, product.cardinalities))
        """The possible original states of each variable. Those of merged variables correspond by index."""
        for variable, state in product.observed.items():
            self._states[variable] = (state,)
        self._members = {variable: [variable] for variable in range(len(self._states))}
        """For each remaining variable, the original variables that it determines."""
        self._variable_factors: list[set[int]] = [set() for _ in self._states]
        self._scopes: dict[int, list[int]] = {}
        self._tables: dict[int, NDArray[Any]] = {}
        """A protected factor has the indices of its cells instead of their values."""
        self._pending: deque[int] = deque()
        self._is_pending = [False] * len(product.tables)
        offset = 0
        for factor in protected:
            size = product.tables[factor].size
            self._load_factor(factor, np.arange(offset, offset + size))
            offset += size
        for factor, table in enumerate(product.tables):
            if factor not in self._protected:
                self._load_factor(factor, table)
        for variable, log_weights in product.log_weights.items():
            if len(self._states[variable]) < len(log_weights):
                log_weights = log_weights[list(self._states[variable])]
            self._add_log_weights(variable, log_weights)

    def _load_factor(self, factor: int, table: NDArray[Any]) -> None:
        self._job.check()
        cardinalities, observed = self._product.cardinalities, self._product.observed
        scope = [variable for variable in self._product.scopes[factor] if cardinalities[variable] > 1]
        table = table.reshape([cardinalities[variable] for variable in scope])
        if not observed.keys().isdisjoint(scope):
            table = np.asarray(table[tuple(observed.get(variable, slice(None)) for variable in scope)])
            scope = [variable for variable in scope if variable not in observed]
        self._scopes[factor] = scope
        for variable in scope:
            self._variable_factors[variable].add(factor)
        self._set_table(factor, table)

    def _set_table(self, factor: int, table: NDArray[Any]) -> None:
        self._tables[factor] = table
        if not self._is_pending[factor] and factor not in self._protected:
            self._is_pending[factor] = True
            self._pending.append(factor)

    def reduce_pending_factors(self) -> None:
        while self._pending:
            self._job.check()
            factor = self._pending.popleft()
            self._is_pending[factor] = False
            self._reduce_factor(factor)

    def _reduce_factor(self, factor: int) -> None:
        """Apply the first rule that changes `factor`, which makes it pending again."""
        scope, table = self._scopes[factor], self._tables[factor]
        if len(scope) <= 1:
            self._absorb_factor(factor)
            return
        positive_count = np.count_nonzero(table)
        if positive_count < table.size:
            for variable, positive_states in zip(scope, table.nonzero(), strict=True):
                state_counts = np.bincount(positive_states)
                if np.count_nonzero(state_counts) < len(self._states[variable]):
                    self._restrict_variable(variable, state_counts.nonzero()[0].tolist())
                    return
        for axis, variable in enumerate(scope):
            is_only_factor = len(self._variable_factors[variable]) == 1 and variable not in self._log_weights
            if is_only_factor and variable in self._summed:
                del self._members[variable]
                self._remove_axis(factor, variable, table.sum(axis))
                return
            if _is_constant_along(table, axis):
                self._remove_axis(factor, variable, table.take(0, axis))
                return
        if table.shape == (positive_count, positive_count):
            self._merge_variables(factor)

    def _absorb_factor(self, factor: int) -> None:
        """Move `factor`, which has at most one variable, into the weights or the scale."""
        scope, table = self._scopes.pop(factor), self._tables.pop(factor)
        values = table.ravel().tolist()
        if not (maximum := max(values)):
            raise _ZeroProductError
        for variable in scope:
            self._detach_variable(factor, variable)
        if maximum - min(values) <= _ROUNDING_TOLERANCE * maximum:
            self._log_scale += math.log(maximum)
        else:
            self._add_log_weights(scope[0], np.log(table))

    def _add_log_weights(self, variable: int, log_weights: Floats) -> None:
        self._log_weights[variable] = log_weights + self._log_weights.get(variable, 0.0)
        if -math.inf in log_weights.tolist():
            self._restrict_variable(variable, np.flatnonzero(log_weights > -math.inf).tolist())

    def _remove_axis(self, factor: int, variable: int, table: NDArray[Any]) -> None:
        self._scopes[factor].remove(variable)
        self._set_table(factor, table)
        self._detach_variable(factor, variable)

    def _detach_variable(self, factor: int, variable: int) -> None:
        factors = self._variable_factors[variable]
        factors.remove(factor)
        if len(factors) == 1 and variable in self._summed:
            (last_factor,) = factors
            self._set_table(last_factor, self._tables[last_factor])

    def _restrict_variable(self, variable: int, indices: list[int]) -> None:
        """Keep the states of `variable` at `indices`, in that order."""
        if not indices:
            raise _ZeroProductError
        for member in self._members[variable]:
            self._states[member] = [self._states[member][index] for index in indices]
        if variable in self._log_weights:
            self._log_weights[variable] = self._log_weights[variable].take(indices)
        for factor in sorted(self._variable_factors[variable]):
            table, axis = self._tables[factor], self._scopes[factor].index(variable)
            if len(indices) == 1:
                self._remove_axis(factor, variable, table.take(indices[0], axis))
            else:
                self._set_table(factor, table.take(indices, axis))

    def _merge_variables(self, factor: int) -> None:
        """Replace one variable of `factor`, whose positive cells form a permutation, with the other."""
        (retained, removed), table = self._scopes[factor], self._tables[factor]
        sizes = [len(self._members[v]) + len(self._variable_factors[v]) for v in (retained, removed)]
        if sizes[0] < sizes[1]:
            retained, removed, table = removed, retained, table.T
        self._restrict_variable(removed, table.argmax(axis=1).tolist())
        self._members[retained] += self._members.pop(removed)
        if removed not in self._summed:
            self._summed.discard(retained)
        if removed in self._log_weights:
            self._add_log_weights(retained, self._log_weights.pop(removed))
        for other in self._variable_factors[removed]:
            scope = self._scopes[other]
            if retained in scope:
                self._tables[other] = self._tables[other].diagonal(
                    0, scope.index(retained), scope.index(removed)
                )
                self._scopes[other] = [*(v for v in scope if v not in (retained, removed)), retained]
            else:
                scope[scope.index(removed)] = retained
                self._variable_factors[retained].add(other)

    def build_result(self) -> SimplifiedProduct:
        original_starts = [0, *itertools.accumulate(self._product.cardinalities)]
        variable_indices, state_indices = [-1] * len(self._states), [-1] * original_starts[-1]
        cardinalities, flat_log_weights, log_scales = [1], [0.0], [self._log_scale]
        for variable in sorted(self._members, key=lambda variable: not self._variable_factors[variable]):
            self._job.check()
            cardinality = len(self._states[variable])
            weights = self._log_weights.get(variable)
            log_weights = [0.0] * cardinality if weights is None else weights.tolist()
            log_scales.append(maximum := max(log_weights))
            if cardinality == 1:
                index = start = 0
            elif variable in self._summed and not self._variable_factors[variable]:
                log_scales.append(math.log(sum(math.exp(weight - maximum) for weight in log_weights)))
                continue
            else:
                index, start = len(cardinalities), len(flat_log_weights)
                cardinalities.append(cardinality)
                flat_log_weights += [weight - maximum for weight in log_weights]
            for member in self._members[variable]:
                variable_indices[member] = index
                for state_index, state in enumerate(self._states[member], start):
                    state_indices[original_starts[member] + state] = state_index
        protected_values = np.concatenate(
            [[], *(self._product.tables[f] for f in self._protected)], axis=None
        )
        return SimplifiedProduct(
            cardinalities,
            [tuple(variable_indices[variable] for variable in scope) for scope in self._scopes.values()],
            [
                np.asarray(protected_values[table] if factor in self._protected else table)
                for factor, table in self._tables.items()
            ],
            np.array(flat_log_weights),
            math.fsum(log_scales),
            variable_indices,
            np.array(state_indices, np.int64),
            [np.asarray(self._tables[factor]) for factor in self._protected],
        )


def _is_constant_along(table: Floats, axis: int) -> bool:
    first, second = table.item(0), table.item(math.prod(table.shape[axis + 1 :]))
    if abs(first - second) > _ROUNDING_TOLERANCE * first:  # the common case needs no array operation
        return False
    first_slice = table.take([0], axis)
    return bool((np.abs(table - first_slice) <= _ROUNDING_TOLERANCE * first_slice).all())
