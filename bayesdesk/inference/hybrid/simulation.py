"""Running a program on vectors of normal scores, one dimension for each random step."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
lazy from scipy import special

from bayesdesk.core.arrays import Floats, Ints
from bayesdesk.core.job import Job
from bayesdesk.inference.factors import compute_row_indices
from bayesdesk.inference.hybrid.algebra import find_linear_form
from bayesdesk.inference.hybrid.inversion import Inversions, sort_variables
from bayesdesk.inference.hybrid.program import Branch, EquationStep, Program, Step, TableStep
from bayesdesk.inference.hybrid.supports import compute_quantiles
from bayesdesk.model.domains import NO_STATE
from bayesdesk.model.expressions.bin_probabilities import compute_bin_probabilities
from bayesdesk.model.expressions.distribution import Distribution

_TABULATED_QUANTILE_COUNT = 513
_SLOW_QUANTILES = ("Gamma", "Beta", "PERT", "StudentT")


@dataclass
class Samples:
    log_weights: Floats
    values: dict[int, Floats] = field(default_factory=dict)
    """By variable: the numbers, or the state indices."""
    undefined: dict[int, Ints] = field(default_factory=dict)
    """By variable, the indices of the samples at which it has no valid value."""


class Simulator:
    def __init__(self, program: Program, inversions: Inversions, job: Job) -> None:
        self.program, self.inversions, self.job = program, inversions, job
        self._order = sort_variables(program, inversions) or []
        random_variables = [index for index, step in program.steps.items() if self._is_random(index, step)]
        self.dimensions = {index: dimension for dimension, index in enumerate(random_variables)}

    def _is_random(self, index: int, step: Step) -> bool:
        if index in self.program.log_weights and np.isfinite(self.program.log_weights[index]).sum() == 1:
            return False
        if index in self.inversions:
            return False
        if isinstance(step, TableStep):
            return bool((step.table.max(axis=-1) < 1).any())
        return step.observed_value is None and any(branch.distribution for branch in step.branches)

    def run(self, scores: Floats) -> Samples:
        """`scores` has shape (dimensions, samples). The weights are the likelihoods of the evidence."""
        samples, zeros = Samples(np.zeros(scores.shape[1])), np.zeros(scores.shape[1])
        for index in self._order:
            self.job.check()
            step = self.program.steps[index]
            if index in self.inversions:
                self._solve_for(samples, index)
                continue
            if isinstance(step, EquationStep) and step.observed_value is not None:
                samples.values[index] = zeros + step.observed_value
                continue
            own_scores = scores[self.dimensions[index]] if index in self.dimensions else zeros
            inputs = [samples.values[source] for source in step.inputs]
            if isinstance(step, TableStep):
                rows = compute_row_indices(inputs, step.table.shape[:-1], 1)
                self._select_states(
                    samples, index, step.table.reshape(-1, step.cardinality).T[:, rows], own_scores
                )
                continue
            results = self._evaluate_step(step, inputs, own_scores, False)
            if len(undefined := np.flatnonzero(~np.isfinite(results[0]))):
                samples.undefined[index] = undefined
                defined = np.delete(results, undefined, axis=1)
                results[:, undefined] = (
                    defined.mean(axis=1, keepdims=True) if step.classes else np.median(defined)
                )
                results = np.nan_to_num(results, nan=1.0)
            if step.classes:
                self._select_states(samples, index, results, own_scores)
            else:
                samples.values[index] = results[0]
        self._weigh_values(samples)
        return samples

    def _solve_for(self, samples: Samples, index: int) -> None:
        """Compute variable `index` from the value of the step that it is an operand of."""
        step = self.program.steps[self.inversions[index]]
        assert isinstance(step, EquationStep)
        position = step.inputs.index(index)
        inputs = [samples.values.get(source) for source in step.inputs]
        form = find_linear_form(step.branches[0].expression, {position}, inputs)
        assert form is not None
        values = (samples.values[self.inversions[index]] - form[None]) / form[position]
        is_solved = np.isfinite(values)
        samples.log_weights -= np.where(is_solved, np.log(np.abs(form[position])), np.inf)
        samples.values[index] = np.where(is_solved, values, 0.0)

    def _weigh_values(self, samples: Samples) -> None:
        """Add the log likelihood of each value that was observed or solved for, instead of drawn."""
        inverted = set(self.inversions.values())
        for index, step in self.program.steps.items():
            if not isinstance(step, EquationStep) or index in inverted:
                continue
            if step.observed_value is not None or index in self.inversions:
                inputs = [samples.values[source] for source in step.inputs]
                (logs,) = self._evaluate_step(step, inputs, samples.values[index], True)
                samples.log_weights += np.where(logs < np.inf, logs, -np.inf)

    def _select_states(self, samples: Samples, index: int, probabilities: Floats, scores: Floats) -> None:
        """`probabilities` has a row for each state, and a column for each sample or one for all."""
        if (log_weights := self.program.log_weights.get(index)) is not None:
            probabilities = probabilities * np.exp(log_weights - log_weights.max())[:, None]
            totals = probabilities.sum(axis=0)
            samples.log_weights += np.log(totals) + log_weights.max()
            probabilities = probabilities / np.where(totals > 0, totals, 1.0)
        thresholds = special.ndtr(scores) if index in self.dimensions else 0.5
        states, cumulative = np.zeros(len(scores)), np.zeros(1)
        for row in probabilities[:-1]:
            cumulative = cumulative + row
            states += cumulative < thresholds
        samples.values[index] = states

    def _evaluate_step(
        self, step: EquationStep, inputs: Sequence[Floats], points: Floats, is_known: bool
    ) -> Floats:
        """Return a row of probabilities for each class, or one row of values, at the scores `points`.

        If `is_known`, `points` has the values, and the row has their log likelihoods.
        """
        results = np.empty((step.classes.cardinality if step.classes else 1, len(points)))
        if len(step.branches) == 1:
            results[:] = _evaluate_branch(step, step.branches[0], inputs, points, is_known)
            return results
        branch_indices = np.zeros(step.selector_states.shape[1], np.int64)
        for position, branch in enumerate(step.branches):
            branch_indices[branch.rows] = position
        taken = branch_indices[
            compute_row_indices(inputs[: len(step.selectors)], step.selector_cardinalities)
        ]
        for position, branch in enumerate(step.branches):
            if len(subset := np.flatnonzero(taken == position)):
                selected = [values[subset] for values in inputs]
                results[:, subset] = _evaluate_branch(step, branch, selected, points[subset], is_known)
        return results


def _evaluate_branch(
    step: EquationStep, branch: Branch, inputs: Sequence[Floats], points: Floats, is_known: bool
) -> Floats:
    parameters = [np.atleast_1d(values) for values in branch.evaluate(inputs)]
    distribution, value = branch.distribution, parameters[0]
    if distribution is None and step.is_integer:
        value = np.floor(value + 0.5)
    results: Floats
    if step.classes:
        bounds, states, cardinality = step.classes
        if distribution is None:
            own_states = states[bounds.searchsorted(value, "right")]
            results = np.where(own_states == NO_STATE, np.nan, own_states == np.arange(cardinality)[:, None])
        else:
            bins = compute_bin_probabilities(distribution, parameters, bounds)
            results = (states == np.arange(cardinality)[:, None]) @ bins.T
            results /= results.sum(axis=0)
    elif not is_known:
        results = value if distribution is None else _draw_values(distribution, points, parameters)
    elif distribution is None:
        results = np.log(np.equal(value, points).astype(np.float64))
    else:
        results = distribution.log_density(points, *parameters)
    return np.where(np.isfinite(value), results, np.nan)


def _draw_values(distribution: Distribution, scores: Floats, parameters: Sequence[Floats]) -> Floats:
    """Interpolate a slow quantile function in a table, if its shape is the same for all samples."""
    if distribution.name == "Gamma" and len(parameters[1]) > 1:
        return parameters[1] * _draw_values(distribution, scores, [parameters[0], np.ones(1)])
    if any(len(values) > 1 for values in parameters):
        return compute_quantiles(distribution, scores, parameters)
    if distribution.name in _SLOW_QUANTILES:
        knots = np.linspace(scores.min(), scores.max(), _TABULATED_QUANTILE_COUNT)
        return np.asarray(np.interp(scores, knots, compute_quantiles(distribution, knots, parameters)))
    if distribution.is_discrete:
        low, high = compute_quantiles(distribution, np.array([scores.min(), scores.max()]), parameters)
        if high - low < len(scores):
            counts = np.arange(low, high)
            cdf, sf = distribution.cdf(counts, *parameters), distribution.sf(counts, *parameters)
            limits = np.where(cdf < sf, special.ndtri(cdf), -special.ndtri(sf))
            return np.asarray(low + limits.searchsorted(scores))
    return compute_quantiles(distribution, scores, parameters)
