"""Richardson extrapolation over three levels of bins.

The error of a posterior is proportional to the square of the bin width, so two levels predict the limit. The
difference between the predictions of the finer and the coarser pair estimates the error that remains.
"""

import functools
import math
from collections.abc import Collection, Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike
lazy from scipy import special

from bayesdesk.core.arrays import Floats
from bayesdesk.inference.hybrid.binning import Posterior
from bayesdesk.inference.hybrid.estimates import TOLERANCE, Estimate, summarize_bins
from bayesdesk.inference.hybrid.grids import Grid
from bayesdesk.inference.hybrid.poles import find_binned_pole_descendants, has_pole_tail
from bayesdesk.inference.hybrid.program import Program
from bayesdesk.inference.result import DISCRETIZATION
from bayesdesk.inference.summary import compute_moments

_ERROR_RATIO = 6
"""The error of the coarser prediction over that of the finer: 16 where all is smooth, and 4 at a kink."""
_MIN_CORRECTION_ERROR = 0.15
"""The two predictions can agree by chance, so this part of the correction counts as uncertain."""
_FINDINGS_PER_TOLERANCE = 100
"""With more findings, the tolerance of ln P(evidence) grows in proportion, as its error does."""
_MAX_CORRECTION = 2.0
_CHECKED_SCORES = (-1.75, -1.55, -0.08, 0.08, 1.55, 1.75)
"""Those of the checked quantiles. They avoid round probabilities, which are often in a gap between modes."""
_MAX_MEAN_SHIFT = 0.05
"""Between the two finest levels, relative to the range of the checked quantiles."""
_MAX_TAIL_MASS = 1e-5
_MAX_OUTER_SHARES = 0.04, 0.1
"""Of the absolute mean and of the variance, in `check_moments`."""


def extrapolate_posteriors(
    program: Program, levels: Sequence[Posterior], targets: Collection[int], resolutions: Mapping[int, float]
) -> Estimate:
    """`levels` has three posteriors, each on bins half as wide as those before."""
    log_p, log_p_error = map(float, _extrapolate([level.log_p for level in levels]))
    estimate = Estimate(DISCRETIZATION, log_p, levels[-1].is_density)
    estimate.log_p_error = log_p_error
    estimate.relative_error = log_p_error / max(1, len(program.evidence_variables) / _FINDINGS_PER_TOLERANCE)
    pole_descendants = find_binned_pole_descendants(program, levels[-1].grids)
    for index in targets:
        masses = [level.marginals[index] for level in levels]
        if program.steps[index].cardinality:
            coarse, fine = (_correct_masses(masses[i + 1], masses[i + 1], masses[i]) for i in (0, 1))
            estimate.probabilities[index] = fine
            estimate.errors[index] = _estimate_error(fine, coarse, masses[2])
            continue
        grids = [level.grids[index] for level in levels]
        bins = [(grid.lows, grid.highs, part) for grid, part in zip(grids, masses, strict=True)]
        moments = [compute_moments(*item) for item in bins]
        (mean, variance), (mean_error, variance_error) = _extrapolate(moments)
        std = math.sqrt(max(variance, moments[2][1] / _MAX_CORRECTION))
        error = max(mean_error, math.sqrt(std**2 + variance_error) - std)
        corrected = [_correct_histogram(grids[i : i + 2], masses[i : i + 2]) for i in (0, 1)]
        has_mean, has_std = check_moments(*bins[2], index in pole_descendants)
        estimate.summaries[index] = functools.partial(
            summarize_bins,
            (grids[2].lows, grids[2].highs, corrected[1]),
            (float(mean) if has_mean else math.nan, std if has_std else math.nan),
            float(error if has_std else mean_error if has_mean else math.nan),
            grids[2].is_integer,
            program.network[program.steps[index].owner].title,
        )
        if std > max(
            1e-6 * abs(mean), 1e3 * resolutions[index]
        ):  # else it is a point, as far as bins can tell
            quantiles, finer = (_interpolate_quantiles(grids[i + 1], corrected[i]) for i in (0, 1))
            scale = std if has_std else float(np.ptp(finer))
            # Wide bins in a heavy tail inflate the mean, which can then seem not to exist.
            is_inflated = abs(moments[1][0] - moments[2][0]) > _MAX_MEAN_SHIFT * scale
            errors = (
                error / std if has_std else 2 * TOLERANCE * is_inflated,
                float(np.abs(finer - quantiles).max()) / _ERROR_RATIO / scale,
            )
            estimate.relative_error = max(estimate.relative_error, *errors)
    return estimate


def _extrapolate(values: ArrayLike) -> tuple[Floats, Floats]:
    """Return the limit of the three levels along the first axis of `values`, and its error."""
    coarse, middle, fine = np.asarray(values)
    limit = fine + (fine - middle) / 3
    return limit, _estimate_error(limit, middle + (middle - coarse) / 3, fine)


def _estimate_error(limit: Floats, coarse_limit: Floats, fine: Floats) -> Floats:
    return np.maximum(
        np.abs(limit - coarse_limit) / _ERROR_RATIO, np.abs(limit - fine) * _MIN_CORRECTION_ERROR
    )


def _correct_masses(masses: Floats, fine: Floats, coarse: Floats) -> Floats:
    """Return `masses` extrapolated in logarithms, by the ratio of `fine` to `coarse`, and normalized."""
    ratios = np.cbrt(np.divide(fine, coarse, out=np.ones(len(fine)), where=coarse > 0))
    corrected = masses * ratios.clip(1 / _MAX_CORRECTION, _MAX_CORRECTION)
    return np.asarray(corrected / corrected.sum())


def _correct_histogram(grids: Sequence[Grid], masses: Sequence[Floats]) -> Floats:
    """Return the masses of the second of two levels, extrapolated within each bin of the first."""
    parents = grids[0].find_containing_bins(grids[1])
    merged = np.bincount(parents, masses[1], len(grids[0]))
    return _correct_masses(masses[1], merged[parents], masses[0][parents])


def _interpolate_quantiles(grid: Grid, masses: Floats) -> Floats:
    scores = special.ndtri(np.append(0.0, masses.cumsum()).clip(1e-9, 1 - 1e-9))
    return np.asarray(np.interp(_CHECKED_SCORES, scores, np.append(grid.starts[0], grid.ends)))


def check_moments(lows: Floats, highs: Floats, masses: Floats, depends_on_pole: bool) -> tuple[bool, bool]:
    """Return whether the mean and the variance exist.

    One does not if the tail decays, and yet the far end of its range contributes much. A rare mode that
    is far away also contributes much, but its probability does not decay towards it.
    """
    distances = np.abs((lows + highs) / 2 - lows[masses.cumsum().searchsorted(0.5)]) * (masses > 0)
    is_outer = distances > distances.max() / 2
    is_tail = distances > distances.max() / 16
    if not 3 * masses[is_outer].sum() < masses[is_tail].sum() < _MAX_TAIL_MASS:
        has_moments = not (depends_on_pole and has_pole_tail(lows, highs, masses))
        return has_moments, has_moments
    first, second = masses * distances, masses * distances**2
    has_std = bool(second[is_outer].sum() <= _MAX_OUTER_SHARES[1] * second.sum())
    return has_std or bool(first[is_tail].sum() <= _MAX_OUTER_SHARES[0] * first.sum()), has_std
