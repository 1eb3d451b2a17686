"""A network with bins for its continuous variables, for the solver and the analyses of discrete networks."""

import functools
import math
from collections.abc import Callable, Container, Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from bayesdesk.core.arguments import as_name_list
from bayesdesk.core.arrays import Floats
from bayesdesk.core.errors import LimitError, TooBigError
from bayesdesk.core.job import NULL_JOB, Job
from bayesdesk.core.translation import gettext
from bayesdesk.inference.hybrid.binned_nodes import BinnedNetworkBuilder, add_utility_steps
from bayesdesk.inference.hybrid.binning import ADAPTATION_LEVEL, BinnedProgram, Posterior, plan_elimination
from bayesdesk.inference.hybrid.estimates import summarize_bins
from bayesdesk.inference.hybrid.extrapolation import check_moments
from bayesdesk.inference.hybrid.lowering import Lowering
from bayesdesk.inference.hybrid.poles import find_binned_pole_descendants
from bayesdesk.inference.hybrid.program import EquationStep, Program
from bayesdesk.inference.hybrid.query import build_conflict_error
from bayesdesk.inference.hybrid.solving import BASE_COUNTS, Solver
from bayesdesk.inference.hybrid.spacing import Spacing, mix_spacings
from bayesdesk.inference.result import DISCRETIZATION, Result, Uncertainty, compute_state_starts
from bayesdesk.inference.summary import HistogramSummary, Summary, compute_moments
from bayesdesk.model.evidence.evidence_set import Evidence
from bayesdesk.model.network import Network

_BASE_COUNTS = (64, 48, 32, 24, 16, 12)
"""A quarter of the bins of each variable, in order of preference."""
_FALLBACK_BASE_COUNTS = (12, 8, 6, 4)
_PREFERRED_COST = 4e7
_PREFERRED_COST_PER_STEP = 2e6
_MAX_COST = 1e10
_MAX_POLICY_ROWS = 2**17
_RARE_PROBABILITY = 1e-3
_MAX_RARE_EVENT_COUNT = 4
_MAX_CORRECTION_ROUNDS = 8
_MAX_LOG_P_DIFFERENCE = 0.1
_MIN_LOG_PROBABILITY = -690.0


@dataclass(frozen=True)
class Discretization:
    network: Network
    """Each continuous variable is a `Variable` with intervals or numbers. Auxiliary ones may be added."""
    evidence: Evidence
    log_scale: float
    """The term to add to ln P(evidence) in `network` to get that of the model."""
    notices: tuple[str, ...]
    is_density: bool
    log_p_error: float
    relative_errors: Mapping[str, Floats]
    """By node, the error of each probability relative to itself, or of a summary relative to its std."""
    value_names: Mapping[str, str]
    """For an interval node with continuous children, the auxiliary variable that has its value."""
    pole_descendants: Container[str]
    """The nodes that depend on a divisor which can be 0."""
    build_coarse_model: Callable[[], tuple[Network, Evidence]]
    """Returns `network` and `evidence` on half as many bins, from which an error can be estimated."""

    def add_value_targets(self, targets: Iterable[str] | None) -> list[str] | None:
        """Return `targets` with the auxiliary variables that `restore_result` needs for them."""
        if targets is None:
            return None
        names = as_name_list(targets, "targets")
        return [*names, *(self.value_names[name] for name in names if name in self.value_names)]

    def restore_result(self, result: Result, model: Network) -> Result:
        """Return `result`, which is for `network`, as a result for the nodes of `model`."""
        starts, names = compute_state_starts(model), [name for name in result if name in model]
        probabilities, errors = np.zeros(starts[-1]), np.zeros(starts[-1])
        summaries: dict[str, Summary | Callable[[], Summary]] = {}
        for name in names:
            if model[name].states:
                states = slice(starts[model.index(name)], starts[model.index(name) + 1])
                sampling_errors = result.get_error_array(name)
                probabilities[states] = result.array(name)
                errors[states] = np.hypot(
                    probabilities[states] * self.relative_errors.get(name, 0.0),
                    0.0 if sampling_errors is None else sampling_errors,
                )
            source = self.value_names.get(name, "") if model[name].states else name
            if source in result and isinstance(summary := result.get_summary(source), HistogramSummary):
                bins = summary.lows, summary.highs, summary.masses
                has_mean, has_std = check_moments(*bins, source in self.pole_descendants)
                moments = summary.mean if has_mean else math.nan, summary.std if has_std else math.nan
                error = math.hypot(summary.error, self.relative_errors.get(source, [0.0])[0] * moments[1])
                summaries[name] = summarize_bins(bins, moments, error, False, name)
        sampled = result.uncertainty or Uncertainty(errors, 0, 0.0, self.log_p_error)
        return Result(
            model,
            probabilities,
            result.log_p_evidence + self.log_scale,
            result.notices,
            [name for name in names if model[name].states],
            starts,
            DISCRETIZATION if result.exact else result.method,
            Uncertainty(
                errors,
                sampled.samples,
                sampled.effective_samples,
                sampled.log_p_evidence_error,
                sampled.chain_agreement,
            ),
            result.is_density or self.is_density,
            summaries,
            result.findings,
        )


def discretize_network(
    network: Network, evidence: Evidence, memory_budget: float | None = None, job: Job = NULL_JOB
) -> Discretization:
    """Return `network` on bins that suit the posterior given `evidence`, the prior and the rare events.

    An open decision counts as taken at random, so that the bins serve every option.
    """
    solver = Solver(memory_budget, job)
    lowering = Lowering(
        network, evidence, [n.name for n in network.variables if n.accepts_evidence], job, False
    )
    utility_variables = add_utility_steps(lowering)
    whole = lowering.build_program()
    program = whole.select(whole.steps.keys() - set(utility_variables.values()))
    with np.errstate(all="ignore"):
        binned, base_count = _create_binned_program(program, solver)
        if not (adapted := binned.adapt()).marginals:
            binned.check_undefined(adapted)
            raise build_conflict_error(network, evidence, solver)
        posterior = _cover_all_values(binned, adapted, base_count, solver)
        notices = binned.check_undefined(posterior)
        coarse = binned.propagate(binned.build_grids(ADAPTATION_LEVEL))
        coarse = coarse if coarse.marginals else posterior
        builder = BinnedNetworkBuilder(lowering, whole, binned, posterior, utility_variables)
        if posterior.log_p - builder.log_scale < _MIN_LOG_PROBABILITY and binned.is_log:
            raise _create_improbable_evidence_error()
        value_names = builder.find_value_names()
        variables = lowering.variables | {
            value_names[name]: lowering.interval_values[name] for name in value_names
        }
        errors = {name: _measure_errors(index, posterior, coarse) for name, index in variables.items()}
        pole_descendants = find_binned_pole_descendants(program, posterior.grids)

    @functools.cache
    def build_coarse_model() -> tuple[Network, Evidence]:
        with np.errstate(all="ignore"):
            coarse_builder = BinnedNetworkBuilder(lowering, whole, binned, coarse, utility_variables)
        return coarse_builder.build_network(), coarse_builder.build_evidence()

    if posterior.grids:
        notices.append(
            gettext(
                "The results are approximate: each continuous variable is divided into up to {count} bins."
            ).format(count=max(map(len, posterior.grids.values())))
        )
    return Discretization(
        builder.build_network(),
        builder.build_evidence(),
        builder.log_scale,
        tuple(notices),
        posterior.is_density,
        abs(posterior.log_p - coarse.log_p) / 3,
        errors,
        value_names,
        {name for name, index in variables.items() if index in pole_descendants},
        build_coarse_model,
    )


def _create_binned_program(program: Program, solver: Solver) -> tuple[BinnedProgram, int]:
    """Return the program on the bins for adaptation, and the base count of the final bins."""
    plan = plan_elimination(program, 4 * BASE_COUNTS[0])
    network, counts = program.network, (*_BASE_COUNTS, *_FALLBACK_BASE_COUNTS)
    observed = {
        parent for node in network.variables if node.has_informational_arcs for parent in node.parents
    }
    # With perfect recall, the last decision can depend on everything that any decision observes.
    exponent = sum(not network[name].states for name in observed)
    allowed = {count for count in counts if (4 * count) ** exponent <= _MAX_POLICY_ROWS}
    preferred_cost = _PREFERRED_COST + _PREFERRED_COST_PER_STEP * len(program.steps)
    base_count = solver.find_base_count(
        program, plan, preferred_cost, [count for count in _BASE_COUNTS if count in allowed]
    ) or solver.find_base_count(program, plan, _MAX_COST, [c for c in _FALLBACK_BASE_COUNTS if c in allowed])
    if base_count is None:
        raise TooBigError(
            gettext(
                "This needs bins for the continuous variables, and too many of them depend on each other, or "
                "are observed by decisions, for {count} bins each to fit the limits."
            ).format(count=4 * _FALLBACK_BASE_COUNTS[-1])
        )
    return BinnedProgram(
        program, plan, min(base_count, BASE_COUNTS[0]), solver.memory_budget, solver.job
    ), base_count


def _cover_all_values(
    binned: BinnedProgram, adapted: Posterior, base_count: int, solver: Solver
) -> Posterior:
    """Extend the bins to the prior and the rare events, and return the posterior on them."""
    others = [binned.initial_spacings, *_fit_rare_events(binned, adapted, solver)]
    _mix_into_spacings(binned, others, 0.3 if len(others) == 1 else 0.6)
    binned.base_count, binned.is_complete = base_count, True
    for _ in range(_MAX_CORRECTION_ROUNDS):
        binned.update_grids(binned.spacings)
        posterior = binned.propagate(binned.build_grids(ADAPTATION_LEVEL + 1))
        if not posterior.marginals:
            break
        if (
            posterior.log_p
            < adapted.log_p + _MAX_LOG_P_DIFFERENCE * len(binned.program.evidence_variables) + 1e-6
        ):
            return posterior
        # A wide bin between prior and posterior joins the mass at one end to the likelihood at the other.
        _mix_into_spacings(
            binned, [{index: binned.refit(index, posterior)[0] for index in binned.spacings}], 0.25
        )
    raise _create_improbable_evidence_error()


def _mix_into_spacings(
    binned: BinnedProgram, others: list[dict[int, Spacing | None]], fraction: float
) -> None:
    for index, spacing in binned.spacings.items():
        if spacing is not None and (
            added := [item for other in others if (item := other.get(index)) is not None]
        ):
            binned.spacings[index] = mix_spacings(
                [spacing, *added], [1 - fraction, *[fraction / len(added)] * len(added)]
            )


def _fit_rare_events(
    binned: BinnedProgram, posterior: Posterior, solver: Solver
) -> list[dict[int, Spacing | None]]:
    program, spacings = binned.program, []
    events = [
        (step.cardinality, -probability, index, state)
        for index, step in program.steps.items()
        if isinstance(step, EquationStep)
        and step.classes
        and step.operands
        and index not in program.log_weights
        for state, probability in enumerate(posterior.marginals[index])
        if probability < _RARE_PROBABILITY
    ]
    for *_, index, state in sorted(events)[:_MAX_RARE_EVENT_COUNT]:
        conditioned = program.observe_state(index, state)
        plan = plan_elimination(conditioned, 4 * binned.base_count)
        focused = BinnedProgram(conditioned, plan, binned.base_count, solver.memory_budget, solver.job)
        if focused.adapt().marginals:
            spacings.append(focused.spacings)
    return spacings


def _measure_errors(index: int, fine: Posterior, coarse: Posterior) -> Floats:
    """Return a third of the relative differences between the levels, which is the error of the finer one."""
    if index not in fine.grids:
        return np.nan_to_num(np.abs(coarse.marginals[index] / fine.marginals[index] - 1) / 3, posinf=0.0)
    (mean, variance), (coarse_mean, coarse_variance) = (
        compute_moments(level.grids[index].lows, level.grids[index].highs, level.marginals[index])
        for level in (fine, coarse)
    )
    std = math.sqrt(variance)
    return np.array(
        [max(abs(mean - coarse_mean), abs(std - math.sqrt(coarse_variance))) / (3 * std) if std else 0.0]
    )


def _create_improbable_evidence_error() -> LimitError:
    return LimitError(
        gettext(
            "The evidence is so far in the tails that one set of bins cannot hold both it and the prior. "
            "Posteriors without decisions can still be computed."
        )
    )
