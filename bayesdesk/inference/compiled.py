"""A network's factors and the junction trees built on them, cached between queries."""

import contextlib
import itertools
import math
from collections.abc import Callable, Iterable
from functools import cached_property

import numpy as np

from bayesdesk.core.arrays import Floats
from bayesdesk.core.errors import TooBigError
from bayesdesk.core.job import Job
from bayesdesk.inference.encoding import EncodedEvidence
from bayesdesk.inference.exact.budget import check_memory, check_plan_memory
from bayesdesk.inference.exact.tree import JunctionTree, plan_junction_tree
from bayesdesk.inference.factors import Factors, build_factors, check_static_network
from bayesdesk.inference.result import compute_state_starts
from bayesdesk.model.network import Network
from bayesdesk.model.tables.base import Table
lazy from bayesdesk.inference.planning.cutset import predict_pass_seconds
lazy from bayesdesk.inference.planning.planner import QueryPlanner
lazy from bayesdesk.inference.planning.query_product import CompactFactors
lazy from bayesdesk.inference.planning.width_bound import compute_width_bound
lazy from bayesdesk.inference.planning.work import TimeLimitError, WorkCounter, describe_predicted_time
lazy from bayesdesk.model.expressions.formula import Formula
lazy from bayesdesk.model.tables.noisy import NoisyMax

MAX_EXACT_SECONDS = 600.0
"""The limit on the predicted time of a query that has no approximate alternative."""

_INTRACTABLE_WIDTH = 33
_MANY_NOISY_ARCS = 100
_SLOW_TREE_SECONDS = 0.3
"""With many noisy arcs and a full tree that is slower than this, a plan for the query is tried first."""


class CompiledNetwork:
    """Specific to `formulas` and `intervened`, which change the factors and not only the evidence weights."""

    def __init__(
        self,
        network: Network,
        formulas: tuple[Formula[str], ...],
        intervened: tuple[str, ...],
        memory_budget: float | None,
    ) -> None:
        check_static_network(network)
        variables = network.chance_variables
        self.state_starts = compute_state_starts(network)
        self._has_many_noisy_arcs = (
            sum(len(variable.parents) for variable in variables if isinstance(variable.definition, NoisyMax))
            >= _MANY_NOISY_ARCS
        )
        self._source = network, formulas, intervened
        self._memory_budget = memory_budget
        self._parameter_counts = [variable.definition.parameters.size for variable in variables]
        self._edited_tables: dict[int, Table] = {}
        self._built_factors: list[Factors] = []
        self._trees: dict[bool, JunctionTree] = {}
        self._tree_seconds: float | None = None
        self._size_error: TooBigError | None = None

    @cached_property
    def factors(self) -> Factors:
        return self._build_factors(decompose_noisy=True)

    @cached_property
    def _compact_factors(self) -> CompactFactors:
        return CompactFactors(self._build_factors(decompose_noisy=False))

    def _build_factors(self, decompose_noisy: bool) -> Factors:
        factors = build_factors(*self._source, decompose_noisy=decompose_noisy)
        for variable, table in self._edited_tables.items():
            factors.set_parameters(variable, table)
        self._built_factors.append(factors)
        return factors

    @cached_property
    def _formula_observations(self) -> dict[int, int]:
        return dict.fromkeys(self.factors.formula_indicators, 1)

    @property
    def is_small(self) -> bool:
        """Whether the trees can stay cached within the memory budget while others are built."""
        return all(tree.budget_fraction < 1 / 8 for tree in self._trees.values())

    def set_parameters(self, variable: int, table: Table) -> None:
        """Update the parameters of `variable` from `table`, whose structure must be unchanged."""
        self._edited_tables[variable] = table
        for factors in self._built_factors:
            factors.set_parameters(variable, table)
        for tree in self._trees.values():
            for factor in self.factors.parameter_factors.get(variable, ()):
                tree.set_table(factor, self.factors.tables[factor])

    def run_query[Output](
        self,
        evidence: EncodedEvidence,
        job: Job,
        use_tree: Callable[[JunctionTree], Output],
        use_planner: Callable[[QueryPlanner], Output],
        *,
        sparse: bool = True,
        max_seconds: float = MAX_EXACT_SECONDS,
        on_slow: Callable[[], None] | None = None,
    ) -> Output:
        """Run the query with the full tree, or with its own plan if that tree is too large or too slow."""
        if self.prefers_planning(job):
            assert self._tree_seconds is not None
            if self._size_error is not None:
                return self.run_planner(evidence, job, use_planner, max_seconds, on_slow)
            with contextlib.suppress(TooBigError):
                return self.run_planner(evidence, job, use_planner, self._tree_seconds / 2, on_slow)
        return use_tree(self.get_full_tree(evidence, job, sparse))

    def compute_log_partition(
        self, evidence: EncodedEvidence, job: Job, max_seconds: float = MAX_EXACT_SECONDS
    ) -> float:
        """Return ln P(evidence) minus `evidence.log_scale`."""
        return self.run_query(
            evidence,
            job,
            lambda tree: tree.compute_log_partition(job),
            lambda planner: planner.compute_log_partition(),
            max_seconds=max_seconds,
        )

    def run_planner[Output](
        self,
        evidence: EncodedEvidence,
        job: Job,
        use_planner: Callable[[QueryPlanner], Output],
        max_seconds: float = MAX_EXACT_SECONDS,
        on_slow: Callable[[], None] | None = None,
    ) -> Output:
        """Run the query with its own plan. Raise TooBigError if it is predicted to exceed `max_seconds`."""
        work = WorkCounter(job, max_seconds, on_slow)
        try:
            return use_planner(QueryPlanner(self._compact_factors, evidence, self._memory_budget, work))
        except TimeLimitError as error:
            message = describe_predicted_time(error.seconds)
            if not self.prefers_planning(job) or (cause := self._size_error) is None:
                raise TooBigError(message) from None
            raise TooBigError(f"{cause} {message}", cause.required_bytes, cause.budget_bytes) from None

    def prefers_planning(self, job: Job) -> bool:
        """Return whether the full tree exceeds the budget, or is slow because of many noisy arcs."""
        if self._tree_seconds is None:
            try:
                self._tree_seconds = self._predict_tree_seconds(job)
            except TooBigError as error:
                self._tree_seconds, self._size_error = math.inf, error.with_traceback(None)
        return self._tree_seconds > _SLOW_TREE_SECONDS

    def has_costly_noisy_tables(self, job: Job) -> bool:
        """Return whether even a subnetwork's tree is likely to be much slower than a plan for the query."""
        return self._has_many_noisy_arcs and self.prefers_planning(job)

    def _predict_tree_seconds(self, job: Job) -> float:
        """Return the time of a query on the full tree, or 0 without many noisy arcs. Raise if over budget."""
        if self._has_many_noisy_arcs:
            width = compute_width_bound(self._compact_factors.factors, _INTRACTABLE_WIDTH, job)
            check_memory(8 * 2.0 ** min(width, _INTRACTABLE_WIDTH), self._memory_budget, is_lower_bound=True)
        plan = plan_junction_tree(self.factors.cardinalities, self.factors.scopes, job=job)
        check_plan_memory(plan, self._memory_budget)
        return 3 * predict_pass_seconds(plan) if self._has_many_noisy_arcs else 0.0

    def sum_factors_by_parameter(self, cell_values: dict[int, Floats]) -> Floats:
        """Sum `cell_values`, by factor of the query planner, into one value per parameter."""
        flat_values = np.concatenate([np.zeros(0), *cell_values.values()])
        return self._sum_cells(self._compact_factors.factors, flat_values, cell_values)

    def sum_by_parameter(self, cell_values: Floats, factors: Iterable[int] | None) -> Floats:
        """Sum `cell_values`, one per cell of `factors` (all if None), into one value per parameter."""
        if factors is None and self._cells_are_parameters:
            return cell_values[: sum(self._parameter_counts)]
        return self._sum_cells(self.factors, cell_values, factors)

    def _sum_cells(self, source: Factors, cell_values: Floats, factors: Iterable[int] | None) -> Floats:
        starts = [0, *itertools.accumulate(self._parameter_counts)]
        parameter_indices = source.get_parameter_indices(dict(enumerate(starts)), factors)
        parameter_cells = np.flatnonzero(parameter_indices >= 0)
        return np.bincount(
            parameter_indices[parameter_cells], cell_values[parameter_cells], starts[-1]
        ).astype(np.float64, copy=False)

    @cached_property
    def _cells_are_parameters(self) -> bool:
        return all(
            self.factors.parameter_factors.get(variable) == [variable]
            and self.factors.tables[variable].size == count
            for variable, count in enumerate(self._parameter_counts)
        )

    def get_full_tree(self, evidence: EncodedEvidence, job: Job, sparse: bool = True) -> JunctionTree:
        """Return the whole network's tree with `evidence` entered. Raise TooBigError if over budget."""
        tree = self._trees.get(sparse)
        if tree is None:
            factors = self.factors
            tree = JunctionTree(
                factors.cardinalities,
                factors.scopes,
                factors.tables,
                sparse=sparse,
                memory_budget=self._memory_budget,
                job=job,
            )
            if tree.budget_fraction > 1 / 3:
                self._trees.clear()
            self._trees[sparse] = tree
        tree.set_evidence(
            evidence.observed | self._formula_observations
            if self._formula_observations
            else evidence.observed,
            evidence.log_weights,
        )
        return tree
