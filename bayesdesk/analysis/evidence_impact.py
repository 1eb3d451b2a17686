"""Evidence impact: the effect of each finding on a posterior, and the conflict between the findings."""

import contextlib
import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bayesdesk.analysis.compiled_query import check_target
from bayesdesk.analysis.independence.graph import EvidenceGraph
from bayesdesk.analysis.independence.separation import Trail, build_trail
from bayesdesk.core.arrays import Floats
from bayesdesk.core.errors import ImpossibleEvidenceError, TooBigError
from bayesdesk.core.job import NULL_JOB, Job
from bayesdesk.core.short_repr import abbreviate_repr
from bayesdesk.core.translation import gettext
from bayesdesk.inference.engine import Engine, as_engine
from bayesdesk.inference.result import Result
from bayesdesk.inference.subnetwork import Subnetwork
from bayesdesk.model.evidence.evidence_set import Evidence, EvidenceLike, as_evidence
from bayesdesk.model.evidence.findings import Do
from bayesdesk.model.expressions.formula import Formula, iterate_atoms
from bayesdesk.model.network import Network
lazy from bayesdesk.analysis.auxiliary_nodes import AuxiliaryNodes
lazy from bayesdesk.analysis.means import get_state_values, require_mean
lazy from bayesdesk.model.decision_structure import EvidenceBelowDecisionError
lazy from bayesdesk.model.expressions.comparisons import check_mean
lazy from bayesdesk.model.expressions.text import format_formula

type EvidenceSource = str | Formula[str]
"""The variable name of a finding, or a formula."""

_CONFLICT_THRESHOLD_BITS = 0.5
_ROUNDING_TOLERANCE = 1e-12
_MAX_LOG_RANGE = 200.0
"""Likelihoods with a wider log range than this must stay in the log domain."""


@dataclass(frozen=True)
class FindingEffect:
    source: EvidenceSource
    description: str
    without: float | None
    """The probability or the mean given the other evidence. If it is None, `note` says why."""
    shift: float | None
    """The change in that value from adding this finding to the others."""
    note: str = ""


@abbreviate_repr
@dataclass(frozen=True)
class EvidenceImpact:
    network: Network
    evidence: Evidence
    target: str
    state: str | None
    """None if the values are means."""
    value: float
    prior: float
    """The value without evidence. NaN if the target has no mean then."""
    effects: tuple[FindingEffect, ...]
    """In descending order of absolute shift."""
    conflict: float
    """In bits: log2 of the product of the findings' marginal probabilities over their joint probability."""
    exact: bool = True
    """False if continuous variables were discretized."""
    notices: tuple[str, ...] = ()

    @property
    def probability(self) -> float | None:
        return None if self.state is None else self.value

    @property
    def mean(self) -> float | None:
        return self.value if self.state is None else None

    @property
    def conflicting(self) -> bool:
        return self.conflict > _CONFLICT_THRESHOLD_BITS

    def describe_conflict(self) -> str:
        if not self.conflicting:
            return gettext("Conflict {bits:.2f} bits: no indication that the findings conflict.").format(
                bits=self.conflict
            )
        if self.conflict >= 20:
            return gettext(
                "Conflict {bits:.2f} bits: the findings conflict. Together they are over a million times "
                "less probable than if they were independent. One may be wrong, or the case may be rare."
            ).format(bits=self.conflict)
        return gettext(
            "Conflict {bits:.2f} bits: the findings conflict. Together they are {ratio:,.1f} times less "
            "probable than if they were independent. One may be wrong, or the case may be rare."
        ).format(bits=self.conflict, ratio=2**self.conflict)

    def trails(self, effect: FindingEffect, max_count: int = 5, job: Job = NULL_JOB) -> list[Trail]:
        """Return up to `max_count` active trails from `effect`'s finding to the target, given the others."""
        source = effect.source
        graph = EvidenceGraph(self.network, _retract_source(self.evidence, source))
        if isinstance(source, str):
            starts = [(source, isinstance(self.evidence[source], Do))]  # an intervention acts as a parent
        else:
            starts = [
                (name, False) for name in dict.fromkeys(atom.variable for atom in iterate_atoms(source))
            ]
        paths = graph.iterate_paths(starts, {self.target} - graph.observed, job=job)
        return [build_trail(graph, path) for path in itertools.islice(paths, max_count)]


def why(
    model: Network | Engine,
    target: str,
    state: str | None = None,
    evidence: EvidenceLike | None = None,
    *,
    job: Job = NULL_JOB,
) -> EvidenceImpact:
    """Return P(target = state) without each finding or formula in turn, and the conflict measure.

    If `state` is None, the values are means of `target`. A diagram is solved again for each retraction.

    >>> net = Network().add("rain", table=[0.2, 0.8])
    >>> net = net.add("wet", parents=["rain"], table=[[0.9, 0.1], [0.1, 0.9]])
    >>> effect = why(net, "rain", "yes", {"wet": "yes"}).effects[0]
    >>> effect.description, round(effect.without, 4), round(effect.shift, 4)
    ('wet = yes', 0.2, 0.4923)
    """
    engine = as_engine(model)
    evidence = as_evidence(engine.network, evidence)
    evidence = evidence.with_formulas(dict.fromkeys(evidence.formulas))

    query_engine, value_name = engine, target

    def query_target(query_evidence: Evidence) -> Result:
        return query_engine.query(query_evidence, [value_name], method="exact", job=job)

    def get_value(result: Result) -> float:
        return result.get_summary(value_name).mean if state is None else result[target][state]

    def compute_effect(source: EvidenceSource) -> FindingEffect:
        description = _describe_source(evidence, source)
        try:
            without = retracted_values.get(source)
            without = (
                get_value(query_target(_retract_source(evidence, source))) if without is None else without
            )
        except ImpossibleEvidenceError:
            return FindingEffect(source, description, None, None, gettext("impossible"))
        except EvidenceBelowDecisionError:
            return FindingEffect(source, description, None, None, gettext("no strategy"))
        if math.isnan(without):
            return FindingEffect(source, description, None, None, gettext("no mean"))
        without = value if abs(without - value) <= tolerance else without
        return FindingEffect(source, description, without, value - without)

    with engine.lock:
        check_target(engine.network[target], state)
        if state is None:
            check_mean(engine.network[target])
            nodes = AuxiliaryNodes(engine.network, evidence)
            if (value_name := nodes.add_value(target)) != target:
                query_engine = engine.fork(nodes.network)
        result = query_target(evidence)
        value, retracted_values = get_value(result), {}
        tolerance = _ROUNDING_TOLERANCE * value
        if state is None:
            summary = require_mean(result, value_name)
            tolerance = _ROUNDING_TOLERANCE * (summary.std + abs(value) / 1000) + summary.error
        prior_result = query_target(Evidence())
        if _has_tree_for_retractions(engine, evidence, job):
            with contextlib.suppress(TooBigError):  # each retraction then gets a query of its own
                retracted_values = _compute_retracted_values(engine, target, state, evidence, result, job)
        sources: list[EvidenceSource] = [*evidence, *evidence.formulas]
        effects = sorted(map(compute_effect, sources), key=lambda effect: -abs(effect.shift or 0))
        return EvidenceImpact(
            engine.network,
            evidence,
            target,
            state,
            value,
            get_value(prior_result),
            tuple(effects),
            _compute_conflict(engine, evidence, job),
            not engine.network.has_continuous_variables,
            tuple(notice for notice in result.notices if notice not in engine.notices),
        )


def _has_tree_for_retractions(engine: Engine, evidence: Evidence, job: Job) -> bool:
    """Return whether one tree may serve all retractions. Noisy findings are far cheaper while observed."""
    if not engine.network.has_only_chance_variables:
        return False
    compiled = engine.get_compiled_network(engine.encode_evidence(evidence))
    return not compiled.has_costly_noisy_tables(job)


def _compute_retracted_values(
    engine: Engine, target: str, state: str | None, evidence: Evidence, result: Result, job: Job
) -> dict[EvidenceSource, float]:
    """Return the probability of `state`, or the mean, without each finding that needs no query of its own."""
    node, posterior = engine.network[target], result.array(target)
    if state is not None:
        indicator = (np.arange(len(posterior)) == node.get_state_index(state)).astype(float)
        sources, (probabilities,) = _compute_retracted_weights(
            engine, target, [indicator], evidence, posterior, job
        )
        return dict(zip(sources, probabilities.tolist(), strict=True))
    values = get_state_values(node, evidence.get(target))
    parts = [*values.split_by_sign(), (0.0, values.is_unbounded.astype(float))]
    sources, expectations = _compute_retracted_weights(
        engine, target, [weights for _, weights in parts], evidence, posterior, job
    )
    means = values.origin + np.array([scale for scale, _ in parts]) @ expectations
    means[expectations[-1] > 0] = math.nan
    # The target's own finding can narrow its intervals, so the values differ without it.
    return {source: mean for source, mean in zip(sources, means.tolist(), strict=True) if source != target}


def _compute_retracted_weights(
    engine: Engine,
    target: str,
    weight_rows: Sequence[Floats],
    evidence: Evidence,
    posterior: Floats,
    job: Job,
) -> tuple[list[EvidenceSource], Floats]:
    """Return the findings, and for each of `weight_rows` its expectation without each of them in turn.

    A row has a weight from 0 to 1 for each state of `target`, and takes one propagation. Each finding becomes
    a factor, whose derivatives sum to P(the other findings) / P(all of them). Interventions are skipped.
    """
    network, encoded = engine.network, engine.encode_evidence(evidence)
    factors = engine.get_compiled_network(encoded).factors
    retractable: dict[EvidenceSource, tuple[int, Floats]] = {
        formula: (indicator, np.array([0.0, 1.0]))
        for formula, indicator in zip(evidence.formulas, factors.formula_indicators, strict=True)
    }
    for name, finding in evidence.items():
        log_weights = finding.compute_log_weights(network[name])
        if not isinstance(finding, Do) and np.ptp(log_weights[log_weights > -math.inf]) < _MAX_LOG_RANGE:
            retractable[name] = network.index(name), np.exp(log_weights - log_weights.max())
    expectations = np.zeros((len(weight_rows), len(retractable)))
    if not retractable:
        return [], expectations
    subnetwork = Subnetwork(factors, encoded, [network.index(target)], slice_observed=False)
    cardinality = len(network[target].states)
    subnetwork.add_unit_factor((subnetwork.local_indices[network.index(target)],), cardinality)
    selector = len(subnetwork.tables) - 1
    for variable, weights in retractable.values():
        subnetwork.observed.pop(subnetwork.local_indices[variable], None)
        subnetwork.log_weights.pop(subnetwork.local_indices[variable], None)
        subnetwork.scopes.append((subnetwork.local_indices[variable],))
        subnetwork.tables.append(weights)
    tree = subnetwork.build_tree(engine.memory_budget, job)
    starts = np.cumsum([0, *(len(weights) for _, weights in retractable.values())])

    def compute_ratios() -> Floats:
        return np.add.reduceat(tree.compute_derivatives(job)[1][-starts[-1] :], starts[:-1])

    baseline_ratios = compute_ratios()
    for row, weights in zip(expectations, weight_rows, strict=True):
        if weights.any():
            # Weights that the evidence excludes have no derivatives, so use their complement.
            current = float(posterior @ weights)
            tree.set_table(selector, weights if current > 0 else 1 - weights)
            fractions = compute_ratios() / baseline_ratios
            row[:] = current * fractions if current > 0 else (1 - fractions).round(14)
    return list(retractable), expectations.clip(0, 1)


def _compute_conflict(engine: Engine, evidence: Evidence, job: Job) -> float:
    """Return the conflict in bits. Every probability is conditional on the interventions and decisions."""
    interventions = {
        name: finding
        for name, finding in evidence.items()
        if isinstance(finding, Do) or engine.network[name].has_informational_arcs
    }
    findings = evidence.without_findings(*interventions)
    log_joint = engine.compute_log_probability(evidence, job=job)
    single_items = [Evidence(interventions, [formula]) for formula in evidence.formulas]
    log_marginal_product = 0.0
    if engine.network.has_only_chance_variables:
        prior = engine.query(interventions, list(findings), method="exact", job=job)
        with np.errstate(divide="ignore"):
            for name, finding in findings.items():
                log_marginal_product += np.logaddexp.reduce(
                    np.log(prior.array(name)) + finding.compute_log_weights(engine.network[name])
                )
    else:
        single_items += [Evidence({**interventions, name: finding}) for name, finding in findings.items()]
    log_marginal_product += sum(engine.compute_log_probability(item, job=job) for item in single_items)
    return round(float(log_marginal_product - log_joint) / math.log(2), 10) + 0.0


def _retract_source(evidence: Evidence, source: EvidenceSource) -> Evidence:
    if isinstance(source, str):
        return evidence.without_findings(source)
    return evidence.with_formulas(formula for formula in evidence.formulas if formula != source)


def _describe_source(evidence: Evidence, source: EvidenceSource) -> str:
    if isinstance(source, str):
        return evidence[source].describe(source)
    return format_formula(source)
