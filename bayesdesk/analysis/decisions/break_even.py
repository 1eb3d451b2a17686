"""What the diagram's own tests and observations are worth."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bayesdesk.analysis.decisions.envelope import Curve, Envelope
from bayesdesk.analysis.decisions.terms import compute_tolerance, compute_utility_span, get_utility_terms
from bayesdesk.analysis.decisions.variants import DecisionAnalysis, VariantSolver, is_free_decision
from bayesdesk.core.arrays import Floats
from bayesdesk.core.job import NULL_JOB, Job
from bayesdesk.core.short_repr import abbreviate_repr
from bayesdesk.core.translation import gettext
from bayesdesk.inference.decisions.solution import Solution
from bayesdesk.model.decision_structure import get_decisions, get_information_sets
from bayesdesk.model.edits.fragments import generate_unique_name
from bayesdesk.model.network import Network
from bayesdesk.model.tables.open_policy import OpenPolicy


class BreakEven(NamedTuple):
    """An option that buys information. Costs are in the units of the total utility."""

    decision: str
    option: str
    cost: float
    """By how much the utilities whose only parent is `decision` are lower than for its cheapest option."""
    break_even_cost: float
    """The cost above which the best strategy never takes the option."""

    def describe(self, network: Network) -> str:
        node = network[self.decision]
        if not self.cost:
            message = gettext("{decision} = {option} is worth an extra cost of up to {limit:.6g}.")
        else:
            message = gettext(
                "{decision} = {option} is worth a cost of up to {limit:.6g}. It costs {cost:.6g}."
            )
        if self.break_even_cost <= 0:
            message = gettext("{decision} = {option} is not worth any cost.")
        option = node.get_state_title(self.option)
        return message.format(decision=node.title, option=option, limit=self.break_even_cost, cost=self.cost)


@abbreviate_repr
@dataclass(frozen=True, eq=False)
class ObservationValues(DecisionAnalysis):
    tests: list[BreakEven]
    """The options under which a variable that a later decision observes depends on other variables."""
    observations: dict[str, float]
    """The loss in maximum expected utility if no open decision saw each variable, in descending order."""


def compute_observation_values(solution: Solution, *, job: Job = NULL_JOB) -> ObservationValues:
    """Return the break-even cost of each test in the diagram, and the value of each observed variable."""
    solver, network = VariantSolver(solution, job), solution.network
    free_decisions = [name for name in solution.policies if is_free_decision(solution, name)]
    requisite = {parent for name in free_decisions for parent in solution.policies[name].parents}
    observed = [
        name
        for name in solution.model
        if name not in solution.policies
        and (name in requisite or any(child in free_decisions for child in network.children(name)))
    ]
    tests = _find_tests(solution, observed)
    tolerance = compute_tolerance(get_utility_terms(network))
    observations, break_evens = {}, []
    for index, name in enumerate(observed):
        job.report_progress(index / (len(observed) + len(tests)), network[name].title)
        loss = (
            solution.meu - solver.solve_variant(_hide_variable(solution, name)).meu
            if name in requisite
            else 0.0
        )
        observations[name] = loss if loss > tolerance else 0.0
    for index, (decision, option) in enumerate(tests, len(observed)):
        job.report_progress(index / (len(observed) + len(tests)), network[decision].title)
        break_evens.append(_find_break_even(solver, decision, option))
    ranked = dict(sorted(observations.items(), key=lambda item: -item[1]))
    return ObservationValues(break_evens, ranked, **solver.accuracy)


def _hide_variable(solution: Solution, name: str) -> Network:
    """Return the diagram in which no open decision observes `name`, with the order of decisions unchanged."""
    network = solution.network
    known = get_information_sets(network, solution.recall)
    decisions = []
    for decision in get_decisions(network):
        if decision.is_open:
            parents = [parent for parent in known[decision.name] if parent != name]
            cardinalities = [len(network[parent].table_states) for parent in parents]
            definition = OpenPolicy.from_cardinalities(cardinalities, len(decision.states))
            decisions.append(decision.replace(parents=parents, definition=definition))
    return network.with_variables(decisions)


def _find_tests(solution: Solution, observed: list[str]) -> list[tuple[str, int]]:
    network, tests = solution.network, set[tuple[str, int]]()
    for name in observed:
        node = network[name]
        for axis, parent in enumerate(node.parents):
            if is_free_decision(solution, parent):
                cardinalities = node.definition.parent_cardinalities
                rows = node.table.reshape(
                    math.prod(cardinalities[:axis]), cardinalities[axis], -1, len(node.states)
                )
                is_informative = (rows != rows[:1, :, :1]).any(axis=(0, 2, 3))
                # If all options are informative, the cheapest is the baseline for the others.
                if is_informative.all():
                    is_informative = _compute_costs(network, parent) > 0
                tests.update((parent, int(option)) for option in np.flatnonzero(is_informative))
    return sorted(tests, key=lambda test: (list(solution.policies).index(test[0]), test[1]))


def _compute_costs(network: Network, decision: str) -> Floats:
    terms = (term.values.ravel() for term in get_utility_terms(network) if term.variables == (decision,))
    utilities = sum(terms, np.zeros(len(network[decision].states)))
    return np.asarray(utilities.max() - utilities)


def _find_break_even(solver: VariantSolver, decision: str, option: int) -> BreakEven:
    """Lower a surcharge on the option from a prohibitive level until the option is first taken."""
    network = solver.solution.network
    terms, options = get_utility_terms(network), network[decision].states
    surcharge_name = generate_unique_name(network, "surcharge")

    def find_best_curve(surcharge: float) -> Curve[None]:
        table = -surcharge * np.eye(len(options))[option]
        variant = solver.solve_variant(network.add_utility(surcharge_name, [decision], table))
        meu, probability = variant.meu, float(variant.policies[decision].option_probabilities[option])
        return Curve(None, surcharge, lambda value: meu - probability * (value - surcharge))

    limit = 2 * compute_utility_span(terms) or 1.0
    segments = Envelope(find_best_curve, compute_tolerance(terms)).iterate_segments(
        find_best_curve(limit), [-limit]
    )
    cost = float(_compute_costs(network, decision)[option])
    break_even_cost = cost + next(segments).end
    return BreakEven(
        decision,
        options[option],
        cost,
        break_even_cost if abs(break_even_cost) > compute_tolerance(terms) else 0.0,
    )
