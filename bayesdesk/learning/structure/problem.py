"""A structure learning problem: its variables, its constraints and the dispatch to a search."""

import contextlib
import dataclasses
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from bayesdesk.core.errors import Cancelled, DataError, LimitError
from bayesdesk.core.job import Job
from bayesdesk.core.messages import format_name_list
from bayesdesk.core.translation import gettext
from bayesdesk.data.case_table import CaseTable
from bayesdesk.data.column_variables import infer_variables
from bayesdesk.data.matching import match_columns
from bayesdesk.learning.counting import EncodedDataset
from bayesdesk.learning.series import Observations, encode_observations
from bayesdesk.learning.structure.constraints import Constraints, build_constraints, build_index_lookup
from bayesdesk.learning.structure.graphs import ParentSets
from bayesdesk.learning.structure.imputation import Imputation
from bayesdesk.learning.structure.local_search import (
    run_hill_climbing,
    run_simulated_annealing,
    run_tabu_search,
)
from bayesdesk.learning.structure.options import UNSCORED_ALGORITHMS, Arc, LearnOptions
from bayesdesk.learning.structure.order_search import run_genetic_search, run_k2_search, search_orders
from bayesdesk.learning.structure.pc import run_pc
from bayesdesk.learning.structure.scorer import NetworkPrior, Scorer
from bayesdesk.learning.structure.search import SearchContext
from bayesdesk.learning.structure.trees import build_chow_liu_tree
from bayesdesk.model.network import Network

MAX_LEARNED_VARIABLES = 5000

# These break ties by the order of the columns, as textbooks do. The others never depend on it.
_COLUMN_ORDER_ALGORITHMS = ("k2", "hill-climbing", "tabu")
_SEARCHES: dict[str, Callable[[SearchContext], object]] = {
    "order": search_orders,
    "hill-climbing": run_hill_climbing,
    "tabu": run_tabu_search,
    "annealing": run_simulated_annealing,
    "genetic": run_genetic_search,
    "chow-liu": build_chow_liu_tree,
    "tan": build_chow_liu_tree,
}
_IMPUTATION_ROUNDS = 4


@dataclass(frozen=True, eq=False)
class StructureProblem:
    observations: Observations
    names: tuple[str, ...]
    """The variable names, in the index order of graphs and constraints."""
    constraints: Constraints
    options: LearnOptions
    notices: tuple[str, ...]

    def to_named_arcs(self, arcs: Iterable[tuple[int, int]]) -> tuple[Arc, ...]:
        """Return `arcs` by name, sorted by the network's order of their children and then parents."""
        get_index = self.observations.network.index
        named_arcs = [(self.names[parent], self.names[child]) for parent, child in arcs]
        return tuple(sorted(named_arcs, key=lambda arc: (get_index(arc[1]), get_index(arc[0]))))

    def search_graph(
        self, job: Job, on_improvement: Callable[[ParentSets], None] = lambda graph: None
    ) -> ParentSets:
        """Return the learned graph, or the best so far if `job` is cancelled."""
        options, best = self.options, self.constraints.required
        if options.algorithm == "naive-bayes":
            return best
        full_dataset = self.observations.dataset
        indices = [self.observations.network.index(name) for name in self.names]
        dataset = EncodedDataset(
            full_dataset.codes[indices], full_dataset.cardinalities[indices], full_dataset.weights
        )
        if options.algorithm == "pc":
            return run_pc(dataset, self.constraints, options, job, on_improvement)

        def record_best(graph: ParentSets) -> None:
            nonlocal best
            best = graph
            on_improvement(graph)

        rng = np.random.default_rng(options.seed)
        with contextlib.suppress(Cancelled):
            if dataset.codes.min() >= 0:
                self._run_search(dataset, best, rng, record_best, job)
                return best
            imputation = Imputation(dataset, rng)
            for round_number in range(_IMPUTATION_ROUNDS):
                if round_number:
                    imputation.resample_missing_values(best, job)
                self._run_search(imputation.dataset, best, rng, record_best, job)
        return best

    def _run_search(
        self,
        dataset: EncodedDataset,
        start: ParentSets,
        rng: np.random.Generator,
        on_improvement: Callable[[ParentSets], None],
        job: Job,
    ) -> None:
        options, network = self.options, self.observations.network
        score = "likelihood" if options.algorithm in UNSCORED_ALGORITHMS else options.score_name
        prior = NetworkPrior(network, self.names, options.memory_budget) if score == "bd" else None
        scorer = Scorer(dataset, score, options.sample_size, prior, job)
        search = SearchContext(scorer, self.constraints, start, rng, on_improvement, job)
        if options.algorithm == "k2":
            get_index = build_index_lookup([network[name] for name in self.names])
            run_k2_search(
                search, list(dict.fromkeys([*map(get_index, options.order), *range(len(self.names))]))
            )
        else:
            _SEARCHES[options.algorithm](search)


def build_problem(cases: CaseTable, options: LearnOptions) -> StructureProblem:
    if len(cases.columns) > MAX_LEARNED_VARIABLES:
        raise LimitError(
            gettext("A structure can be learned for at most {max_learned_variables:,} columns.").format(
                max_learned_variables=MAX_LEARNED_VARIABLES
            )
        )
    network, cases, notices = prepare_variables(cases, options)
    observations, encoding_notices = encode_observations(network, cases)
    hidden = [
        name for name, codes in zip(network, observations.dataset.codes, strict=True) if codes.max() < 0
    ]
    if hidden and options.network:
        notices.append(
            gettext("With no data on {names}, their arcs are unchanged.").format(
                names=format_name_list(hidden)
            )
        )
    variables = list(network.chance_variables)
    if options.algorithm not in _COLUMN_ORDER_ALGORITHMS:
        variables.sort(key=lambda variable: (variable.name.casefold(), variable.name))
    names = tuple(variable.name for variable in variables)
    return StructureProblem(
        observations,
        names,
        build_constraints(variables, hidden, options),
        options,
        (*notices, *encoding_notices),
    )


def prepare_variables(cases: CaseTable, options: LearnOptions) -> tuple[Network, CaseTable, list[str]]:
    """Return `options.network` plus a variable per other usable column, their cases, and notices."""
    base_network = options.network or Network()
    base_network.require_chance_variables(
        gettext("Structure learning"),
        gettext("Learn the structure from the columns alone, or learn only this network's parameters."),
    )
    if not base_network:
        renamed = tuple(
            c.replace(name=c.variable, heading="", variable="") if c.variable else c for c in cases.columns
        )
        cases = dataclasses.replace(cases, columns=renamed)
    mappings = match_columns(base_network, cases).mappings
    if base_network and not mappings:
        raise DataError(gettext("No column matches a variable of the given network."))
    new_variables, notices = infer_variables(cases, options.target, list(mappings.values()))
    if overridden := [mapping.column.name for mapping in mappings.values() if mapping.column.bins]:
        notices.append(
            gettext("The network's states were kept, not the bins chosen for {names}.").format(
                names=format_name_list(overridden)
            )
        )
    network = base_network.replace(
        [*base_network.variables, *new_variables], name=base_network.name or cases.name
    )
    retained_names = {mapping.column.name for mapping in mappings.values()} | {
        variable.name for variable in new_variables
    }
    columns = tuple(
        column for column in cases.columns if column.name in retained_names or column.role == "weight"
    )
    return network, dataclasses.replace(cases, columns=columns), notices
