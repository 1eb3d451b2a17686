"""The choice of method for maximizing over some variables and summing over the others."""

import contextlib
import dataclasses
import functools
import math
from collections.abc import Sequence

import numpy as np

from bayesdesk.core.arguments import check_integer, check_positive_number
from bayesdesk.core.errors import Cancelled, TooBigError
from bayesdesk.core.job import Job
from bayesdesk.core.translation import gettext
from bayesdesk.inference.engine import Engine
from bayesdesk.inference.exact.tree import JunctionTree
from bayesdesk.inference.explanations import tree_search
from bayesdesk.inference.explanations.evidence_probability import (
    compute_log_partition,
    estimate_log_probability,
)
from bayesdesk.inference.explanations.noisy_tables import (
    QuerySubnetwork,
    build_expanded_factors,
    count_expanded_cells,
    find_noisy_variables,
)
from bayesdesk.inference.explanations.results import Explanations, build_explanations
from bayesdesk.inference.explanations.search import NODE_OVERHEAD_CELLS, BranchAndBound, TreeSpace
from bayesdesk.inference.factors import Factors
from bayesdesk.model.evidence.evidence_set import EvidenceLike, as_evidence
lazy from bayesdesk.inference.explanations.marginal_relaxation import (
    IntractableScoreError,
    MarginalRelaxation,
)
lazy from bayesdesk.inference.explanations.mini_bucket_search import MiniBucketSearch
lazy from bayesdesk.inference.explanations.reduced_problem import ReducedProblem
lazy from bayesdesk.inference.explanations.relaxed_search import RelaxedSearch

_MAX_EXPANDED_CELLS = 2**14
_MAX_TOTAL_EXPANDED_CELLS = 2**22
_MAX_RELAXATIONS_BEFORE_EXPANSION = 300
_MAX_RELAXATION_CELLS = 1e7
_MAX_VARIABLES_TO_PLAN_FIRST = 5000
"""With more variables, a relaxation is preferred without planning a direct elimination."""
_PROPAGATIONS_PER_RELAXATION = 4
_MAX_FIRST_EVIDENCE_SECONDS = 3.0
_MAX_FINAL_EVIDENCE_SECONDS = 20.0
_MIN_CONCENTRATED_PROBABILITY = 0.005
_MAX_MARGINAL_QUERIES_BEFORE_TREE = 200


class MapSolver:
    """One query, which maximizes over `variables`. Hold the lock of `engine` while using it."""

    def __init__(
        self,
        engine: Engine,
        evidence: EvidenceLike | None,
        variables: Sequence[int],
        top: int,
        time_limit: float | None,
        job: Job,
    ) -> None:
        check_integer(top, "top", 1)
        check_positive_number(time_limit, "time_limit")
        self._search = BranchAndBound(top, time_limit, job, self._build_result)
        self._engine, self._network, self._memory_budget = engine, engine.network, engine.memory_budget
        self._evidence, self._encoded = evidence, engine.encode_evidence(evidence)
        self._compiled = engine.get_compiled_network(self._encoded)
        self._variables, self._job = variables, job
        self._log_partition = compute_log_partition(engine, self._encoded, _MAX_FIRST_EVIDENCE_SECONDS, job)
        if self._log_partition == -math.inf:
            raise engine.build_conflict_error(evidence, job)
        if self._log_partition is not None:
            self._search.tighten_bound(self._log_partition)
        self._estimated_log_partition = (
            self._estimate_log_joint({}) if self._log_partition is None else self._log_partition
        )
        self._are_scores_estimated = False

    def solve_mpe(self) -> Explanations:
        """Solve the query, whose `variables` must be all the unobserved ones."""
        with self._search.handle_cancellation():
            self._search_mpe()
        return self._finish_query()

    def solve_map(self) -> Explanations:
        with self._search.handle_cancellation():
            self._search_map(self._create_query(self._compiled.factors))
        return self._finish_query()

    def _create_query(self, factors: Factors) -> QuerySubnetwork:
        return QuerySubnetwork(self._network, factors, self._encoded, self._variables)

    def _search_mpe(self) -> None:
        """Use the engine's tree if possible. Expand small noisy tables, so that nothing is summed."""
        network, factors = self._network, self._compiled.factors
        sizes = {v: count_expanded_cells(network, v) for v in find_noisy_variables(factors, network)}
        if not sizes and not factors.random_regions and not self._compiled.prefers_planning(self._job):
            self._maximize_tree(self._compiled.get_full_tree(self._encoded, self._job))
            return
        small = [variable for variable, size in sizes.items() if size <= _MAX_EXPANDED_CELLS]
        if small and sum(map(sizes.__getitem__, small)) <= _MAX_TOTAL_EXPANDED_CELLS:
            factors = build_expanded_factors(network, small, self._encoded)
        if len(small) < len(sizes) and sum(sizes.values()) <= _MAX_TOTAL_EXPANDED_CELLS:
            self._search_unsimplified(self._create_query(factors), _MAX_RELAXATIONS_BEFORE_EXPANSION)
            if self._search.is_finished:
                return
            factors = build_expanded_factors(network, sizes, self._encoded)
        self._search_map(self._create_query(factors))

    def _maximize_tree(self, tree: JunctionTree) -> None:
        tree.set_maximize_all(True, self._job)
        try:
            self._search.explore_nodes(
                TreeSpace(tree, self._variables, (), self._encoded.log_weights, self._job)
            )
        finally:
            tree.set_maximize_all(False)

    def _search_map(self, query: QuerySubnetwork) -> None:
        """Try each method that applies, the cheapest first, until one finishes."""
        search, memory_budget, job = self._search, self._memory_budget, self._job
        self._search_unsimplified(query, math.inf)
        if search.is_finished:
            return
        if query.is_determined():
            problem = ReducedProblem(query.subnetwork, query.variables, True, job)
            MiniBucketSearch(search, problem, memory_budget, job).run()
            return
        if query.noisy_variables:
            self._search_if_concentrated(_MAX_MARGINAL_QUERIES_BEFORE_TREE)
            if search.is_finished:
                return
        problem = ReducedProblem(query.subnetwork, query.variables, False, job, *query.find_loose_factors())
        if not problem.has_summed_variables:
            MiniBucketSearch(search, problem, memory_budget, job).run()
            return
        trees = tree_search.TreeSearch(search, problem, memory_budget, job)
        if trees.direct_cells == math.inf and not search.best_assignments:
            self._search_if_concentrated(0)  # a first assignment, before the trees for bounds are planned
        if not search.is_finished:
            with contextlib.suppress(TooBigError):
                trees.run()
        if not search.is_finished:
            self._search_without_tree(query)

    def _create_marginal_search(self) -> RelaxedSearch:
        return RelaxedSearch(
            self._search, MarginalRelaxation(self._engine, self._encoded, self._variables, self._job)
        )

    def _search_if_concentrated(self, max_query_count: int) -> None:
        """Score each variable's most probable state, and go on by marginals if that is probable enough."""
        if self._log_partition is None:
            return
        search, marginal_search = self._search, self._create_marginal_search()
        with contextlib.suppress(IntractableScoreError):
            marginal_search.explore_nodes(0)
            search.report_progress(None, force=not search.is_finished)
            min_score = self._log_partition + math.log(_MIN_CONCENTRATED_PROBABILITY)
            if search.best_assignments and search.best_assignments[0][0] > min_score:
                marginal_search.explore_nodes(max_query_count)

    def _search_unsimplified(self, query: QuerySubnetwork, max_relaxation_count: float) -> None:
        """Eliminate directly if that is cheap, or else relax the noisy tables if there are any."""
        memory_budget, job = self._memory_budget, self._job
        build_relaxation = functools.cache(
            lambda: query.build_relaxation(_MAX_RELAXATION_CELLS, memory_budget, job)
        )
        if len(query.subnetwork.cardinalities) > _MAX_VARIABLES_TO_PLAN_FIRST and build_relaxation():
            direct_cells = math.inf
        else:
            # Without noisy tables, the cost of a plan that is too large to run here is not used.
            max_annealed_cells = math.inf if query.noisy_variables else tree_search.MAX_DIRECT_CELLS
            plan = query.plan_direct_elimination(job, max_annealed_cells)
            direct_cells = tree_search.count_cells(plan, memory_budget)
        if direct_cells <= tree_search.MAX_DIRECT_CELLS:
            tree = query.build_direct_tree(memory_budget, job)
            self._search.explore_nodes(
                TreeSpace(tree, query.variables, (), query.subnetwork.log_weights, job)
            )
        elif relaxed := build_relaxation():
            relaxation, node_cells = relaxed
            max_count = direct_cells / (node_cells + NODE_OVERHEAD_CELLS) / _PROPAGATIONS_PER_RELAXATION
            RelaxedSearch(self._search, relaxation).explore_nodes(min(max_count, max_relaxation_count))

    def _search_without_tree(self, query: QuerySubnetwork) -> None:
        """Search by marginals, starting from the states of `variables` in a good complete assignment."""
        seeds = BranchAndBound(1, None, self._job.create_silent_subjob(), lambda: None)
        problem = ReducedProblem(
            query.subnetwork, range(len(query.subnetwork.cardinalities)), True, self._job
        )
        MiniBucketSearch(seeds, problem, self._memory_budget, self._job).run(stop_at_first=True)
        if not seeds.best_assignments:
            return
        states = np.zeros(len(self._network), np.int64)
        states[self._variables] = seed = np.take(seeds.best_assignments[0][1], query.variables)
        marginal_search = self._create_marginal_search()
        try:
            marginal_search.score_assignment(states)
            self._search.report_progress(None, force=True)
            if not self._search.is_stopped:
                marginal_search.explore_nodes(math.inf)
        except IntractableScoreError:
            if not self._search.best_assignments:
                log_joint = self._estimate_log_joint(dict(zip(self._variables, seed.tolist(), strict=True)))
                self._search.add_assignment(
                    (max(log_joint, seeds.best_assignments[0][0]), tuple(seed.tolist()))
                )
                self._are_scores_estimated = True

    def _estimate_log_joint(self, assignment: dict[int, int]) -> float:
        """Estimate ln P(`assignment`, evidence) without the log scale. It is -inf if no sample agrees."""
        evidence, encoded = as_evidence(self._network, self._evidence), self._encoded
        offset = -encoded.log_scale
        for variable, state in assignment.items():
            node = self._network.variables[variable]
            if variable not in encoded.observed:
                evidence = evidence.with_finding(node.name, node.states[state])
            if variable in encoded.log_weights:
                offset += encoded.log_weights[variable][state] + encoded.log_scales[variable]
        return estimate_log_probability(self._engine, evidence, self._job.create_silent_subjob()) + offset

    def _finish_query(self) -> Explanations:
        search = self._search
        if not search.best_assignments:
            raise self._engine.build_conflict_error(self._evidence, self._job)
        if self._log_partition is None and not search.is_stopped:
            self._job.report_progress(
                None, gettext("Computing the probability of the evidence"), self._build_result()
            )
            with contextlib.suppress(Cancelled):
                max_seconds = min(_MAX_FINAL_EVIDENCE_SECONDS, search.remaining_seconds)
                self._log_partition = compute_log_partition(
                    self._engine, self._encoded, max_seconds, self._job
                )
        return self._build_result()

    def _build_result(self) -> Explanations:
        search, log_partition, log_scale = self._search, self._log_partition, self._encoded.log_scale
        notice = None
        if log_partition is None and self._estimated_log_partition == -math.inf:
            log_partition = -log_scale
            notice = gettext(
                "P(evidence) is too costly to compute, so the probabilities are joint with the evidence."
            )
        elif log_partition is None or self._are_scores_estimated:
            log_best_mass = float(np.logaddexp.reduce([score for score, _ in search.best_assignments]))
            log_partition = (
                max(self._estimated_log_partition, log_best_mass) if log_partition is None else log_partition
            )
            notice = gettext("The probabilities are estimates from sampling.")
        result = build_explanations(
            search.best_assignments,
            search.top,
            list(map(self._network.variables.__getitem__, self._variables)),
            log_partition,
            log_scale,
            search.unexplored_bound,
        )
        return result if notice is None else dataclasses.replace(result, is_estimated=True, notices=(notice,))
