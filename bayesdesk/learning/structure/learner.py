"""Learns a whole network from cases: variables, arcs and CPTs."""

import dataclasses
import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Unpack

from bayesdesk.core.errors import Cancelled, DataError, TooBigError, emit_notices
from bayesdesk.core.job import NULL_JOB, Job
from bayesdesk.core.limits import check_table_size
from bayesdesk.core.short_repr import abbreviate_repr
from bayesdesk.core.translation import gettext, ngettext
from bayesdesk.data.readers.files import CasesLike, as_cases
from bayesdesk.learning.fit_records import CaseCounts, Fit, FitOptions
from bayesdesk.learning.series import Observations, encode_observations
from bayesdesk.learning.structure.constraints import replace_parents
from bayesdesk.learning.structure.equivalence import find_reversible_arcs
from bayesdesk.learning.structure.graphs import ParentSets, list_arcs, to_bitset
from bayesdesk.learning.structure.options import Arc, LearnKeywords, LearnOptions
from bayesdesk.learning.structure.problem import StructureProblem, build_problem
from bayesdesk.learning.structure.scorer import NetworkPrior, Scorer
from bayesdesk.learning.table_learning import fit_observations
from bayesdesk.model.network import Network

_REPORT_INTERVAL_SECONDS = 0.15


@dataclass(frozen=True, slots=True)
class PartialStructure:
    """The best graph so far, which a search reports as its partial result."""

    variables: Network
    arcs: tuple[Arc, ...]

    def build_network(self) -> Network:
        """Return `variables` with `arcs`, and with unspecified CPTs where the parents changed."""
        parents: dict[str, list[str]] = {name: [] for name in self.variables}
        for parent, child in self.arcs:
            parents[child].append(parent)
        return replace_parents(self.variables, parents)


@abbreviate_repr
@dataclass(frozen=True, slots=True)
class StructureLearningResult:
    network: Network
    arcs: tuple[Arc, ...]
    unsettled: tuple[Arc, ...]
    """The undirected edges of the CPDAG: arcs whose direction the data do not identify."""
    case_counts: CaseCounts
    log_likelihood: float
    """NaN if cells are missing and EM could not be run."""
    stopped: bool
    """Whether the search was cancelled, so that this is only the best so far."""
    notices: tuple[str, ...]

    def format_summary(self) -> str:
        arc_count = len(self.arcs)
        sentences = [
            ngettext(
                "Stopped early, with {arc_count:,} arc.", "Stopped early, with {arc_count:,} arcs.", arc_count
            ).format(arc_count=arc_count)
            if self.stopped
            else ngettext("Found {arc_count:,} arc.", "Found {arc_count:,} arcs.", arc_count).format(
                arc_count=arc_count
            ),
            gettext("Variables: {count:,}.").format(count=len(self.network)),
        ]
        if not math.isnan(self.log_likelihood):
            sentences.append(
                gettext("Log likelihood {log_likelihood:,.2f}.").format(log_likelihood=self.log_likelihood)
            )
        return " ".join(sentences)


def learn(
    data: CasesLike, algorithm: str = "order", *, job: Job = NULL_JOB, **options: Unpack[LearnKeywords]
) -> Network:
    """Return a network and CPTs learned from `data`. `options` are the fields of `LearnOptions`.

    >>> net = learn({"cloud": ["yes", "no"] * 10, "rain": ["wet", "dry"] * 10})
    >>> net["rain"].parents, net["rain"].states
    (('cloud',), ('dry', 'wet'))
    """
    result = learn_structure(data, algorithm, job=job, **options)
    emit_notices(result.notices)
    return result.network


def learn_structure(
    data: CasesLike, algorithm: str = "order", *, job: Job = NULL_JOB, **options: Unpack[LearnKeywords]
) -> StructureLearningResult:
    """Run `learn`, and also return the reversible arcs.

    Each improvement is reported to `job` as a `PartialStructure`. Cancellation keeps the last one.

    >>> learn_structure({"a": ["x", "y"] * 10, "b": ["x", "y"] * 10}).unsettled
    (('a', 'b'),)
    """
    return solve_problem(build_problem(as_cases(data), LearnOptions(algorithm, **options)), job)


def solve_problem(problem: StructureProblem, job: Job) -> StructureLearningResult:
    job.check()
    graph = problem.search_graph(job, _build_progress_reporter(problem, job))
    stopped = job.cancelled
    structure = PartialStructure(problem.observations.network, problem.to_named_arcs(list_arcs(graph)))
    job.report_progress(None, gettext("Learning the parameters"), structure)
    fit = _fit_parameters(
        dataclasses.replace(problem.observations, network=structure.build_network()), problem.options, job
    )
    reversible = problem.to_named_arcs(find_reversible_arcs(graph, problem.constraints))
    notices = problem.notices + fit.notices
    return StructureLearningResult(
        fit.network, structure.arcs, reversible, fit.case_counts, fit.log_likelihood, stopped, notices
    )


def _build_progress_reporter(problem: StructureProblem, job: Job) -> Callable[[ParentSets], None]:
    last_report_time = -math.inf

    def report_graph(graph: ParentSets) -> None:
        nonlocal last_report_time
        if time.monotonic() - last_report_time > _REPORT_INTERVAL_SECONDS:
            arcs = problem.to_named_arcs(list_arcs(graph))
            message = ngettext("{count} arc so far", "{count} arcs so far", len(arcs)).format(count=len(arcs))
            job.report_progress(None, message, PartialStructure(problem.observations.network, arcs))
            last_report_time = time.monotonic()

    return report_graph


def _fit_parameters(observations: Observations, options: LearnOptions, job: Job) -> Fit:
    settings = FitOptions(
        options.prior_count, tolerance=1e-5, seed=options.seed, memory_budget=options.memory_budget
    )
    try:
        return fit_observations(observations, settings, job)
    except Cancelled, TooBigError:
        # Keep the structure if EM is cancelled or exceeds the memory budget.
        fallback_settings = dataclasses.replace(settings, iterations=1, restarts=0)
        return fit_observations(observations, fallback_settings, NULL_JOB, available_cases=True)


def score(
    network: Network,
    data: CasesLike,
    score: str = "bic",
    *,
    sample_size: float = 1.0,
    prior: Network | None = None,
) -> float:
    """Return the structure score on complete `data`: `bic`, `bdeu`, `k2`, or `bd` with a `prior`.

    >>> round(score(Network().add("a"), {"a": ["yes", "no"]}, "k2"), 4)
    -1.7918
    """
    LearnOptions(score=score, sample_size=sample_size, network=prior if score == "bd" else network)
    for scored in (network, prior or network):
        scored.require_chance_variables(gettext("A structure score"))
    dataset = encode_observations(network, as_cases(data))[0].dataset
    for variable, codes in zip(network.variables, dataset.codes, strict=True):
        check_table_size((*variable.definition.parent_cardinalities, len(variable.states)))
        if codes.min() < 0:
            raise DataError(
                gettext("A score needs complete cases, but '{variable}' is missing in some.").format(
                    variable=variable.name
                )
            )
        if prior is not None and prior[variable.name].states != variable.states:
            raise DataError(
                gettext("'{variable}' has different states in the prior network.").format(
                    variable=variable.name
                )
            )
    network_prior = None if prior is None else NetworkPrior(prior, list(network))
    graph = [to_bitset(map(network.index, variable.parents)) for variable in network.variables]
    return Scorer(dataset, score, sample_size, network_prior, NULL_JOB).score_graph(graph)
