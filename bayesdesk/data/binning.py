"""Discretization: cut points for a numeric column, and names for the resulting bins."""

import itertools
import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from bayesdesk.core.arrays import Floats
from bayesdesk.core.number_text import format_exact
from bayesdesk.data.column import Bins

type Codes = NDArray[np.int16]
"""State indices, with -1 for a missing value."""


def find_cuts(
    numbers: Floats, weights: Floats, bins: Bins, classes: Codes | None = None
) -> tuple[float, ...]:
    """Return ascending cut points. Method "class" falls back to equal frequency if `classes` is None.

    >>> find_cuts(np.arange(1.0, 10.0), np.ones(9), Bins("count", 3))
    (4.0, 7.0)
    """
    if bins.cuts:
        return bins.cuts
    by_class = bins.method == "class" and classes is not None
    is_valid = ~np.isnan(numbers) & (weights > 0)
    if by_class and classes is not None and (is_valid & (classes >= 0)).any():
        is_valid &= classes >= 0
    else:
        by_class = False
    values, value_indices = np.unique(numbers[is_valid], return_inverse=True)
    if len(values) < 2:
        return ()
    if bins.method == "width":
        half_edges = np.linspace(values[0] / 2, values[-1] / 2, bins.count + 1)  # halved against overflow
        tolerance = (half_edges[1] - half_edges[0]) / 100
        cuts = {find_round_number(edge - tolerance, edge + tolerance) for edge in 2 * half_edges[1:-1]}
        return tuple(sorted(cuts))
    if by_class and classes is not None:
        class_counts = np.zeros((len(values), int(classes.max()) + 1))
        np.add.at(class_counts, (value_indices, classes[is_valid]), weights[is_valid])
        starts = _find_mdl_starts(class_counts, bins.count)
    else:
        starts = _find_equal_frequency_starts(
            np.bincount(value_indices, weights[is_valid]).astype(np.float64), bins.count
        )
    return tuple(find_round_number(values[start - 1], values[start]) for start in starts)


def _find_equal_frequency_starts(value_counts: Floats, bin_count: int) -> list[int]:
    """Return the start index of each bin but the first. Each aims at an equal part of the remainder."""
    cumulative = np.cumsum(value_counts)
    starts = [0]
    for remaining_bins in range(bin_count, 1, -1):
        first = starts[-1]
        if first >= len(cumulative) - 1:
            break
        consumed = cumulative[first - 1] if first else 0.0
        starts.append(
            first
            + 1
            + int(
                np.argmin(
                    np.abs(cumulative[first:-1] - consumed - (cumulative[-1] - consumed) / remaining_bins)
                )
            )
        )
    return starts[1:]


def _find_mdl_starts(class_counts: Floats, max_bin_count: int) -> list[int]:
    """Return the start index of each bin but the first, by Fayyad and Irani's MDL criterion.

    The first split is always made, because a variable with one state cannot take numeric evidence.
    """
    edges = [0, len(class_counts)]
    while len(edges) <= max_bin_count:
        splits = [
            (*_find_best_split(class_counts[a:b]), a) for a, b in itertools.pairwise(edges) if b - a > 1
        ]
        splits = [split for split in splits if split[2] or len(edges) == 2]
        if not splits:
            break
        _, offset, _, start = max(splits)
        edges = sorted([*edges, start + offset])
    return edges[1:-1]


def _find_best_split(class_counts: Floats) -> tuple[float, int, bool]:
    """Return the best split's information gain in bits, its index, and whether it passes the MDL test."""
    totals = class_counts.sum(axis=0)
    lower = np.cumsum(class_counts[:-1], axis=0)
    gains = (
        _compute_weighted_entropy(totals)
        - _compute_weighted_entropy(lower)
        - _compute_weighted_entropy(totals - lower)
    )
    best = int(np.argmax(gains))
    parts = [(np.count_nonzero(part > 1e-9), part) for part in (totals, lower[best], totals - lower[best])]
    before, left, right = (
        class_count * float(_compute_weighted_entropy(part)) / part.sum() for class_count, part in parts
    )
    cost = math.log2(max(totals.sum() - 1, 1)) + math.log2(3 ** int(parts[0][0]) - 2) - before + left + right
    return float(gains[best]), best + 1, bool(gains[best] > cost)


def _compute_weighted_entropy(class_counts: Floats) -> Floats:
    """Return the entropy of each row of `class_counts`, multiplied by the row's sum."""
    fractions = np.maximum(class_counts, 1e-300) / np.maximum(
        class_counts.sum(axis=-1, keepdims=True), 1e-300
    )
    return np.asarray(-(class_counts * np.log2(fractions)).sum(axis=-1))


def find_round_number(low: float, high: float) -> float:
    """Return a number with few digits in (`low`, `high`], near the midpoint if possible.

    >>> find_round_number(17.26, 18.9), find_round_number(0.0312, 0.0318)
    (18.0, 0.0315)
    """
    low, high = float(low), float(high)
    if low >= high:
        return high
    coarsest = -math.ceil(math.log10(max(abs(low), abs(high))))
    for digits in range(coarsest, coarsest + 17):
        for candidate in (round(low / 2 + high / 2, digits), round(high, digits)):
            if low < candidate <= high:
                return candidate + 0.0
    return high


def format_bin_names(cuts: Sequence[float]) -> tuple[str, ...]:
    """Return a state name for each bin between the ascending `cuts`.

    >>> format_bin_names([18, 65.5])
    ('below 18', '18 to 65.5', '65.5 and up')
    """
    texts = [format_exact(cut) for cut in cuts]
    between = [f"{low} to {high}" for low, high in itertools.pairwise(texts)]
    return (f"below {texts[0]}", *between, f"{texts[-1]} and up")
