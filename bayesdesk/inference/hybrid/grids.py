"""The bins of a continuous variable, at levels that each halve the bins of the level before."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from bayesdesk.core.arrays import Bools, Floats, Ints
from bayesdesk.inference.hybrid.spacing import Spacing, merge_sorted

MAX_UNIT_BIN_COUNT = 100
"""An integer variable with at most this many values in its range has a bin for each."""

_MIN_BIN_FRACTION = 0.3
"""A regular edge yields to a breakpoint that is closer than this fraction of a bin."""


class Support(NamedTuple):
    """The values that a variable can take, given the grids of its inputs."""

    low: float
    high: float
    atoms: Floats
    """The ascending values that can have a point mass."""
    is_atomic: bool
    """Whether there are no other values."""


@dataclass(frozen=True, eq=False)
class Grid:
    starts: Floats
    ends: Floats
    """Bin i has the numbers from `starts[i]` up to, but without, `ends[i]`."""
    lows: Floats
    highs: Floats
    """The range over which each bin's value is uniform. Its ends are equal for a point mass."""
    is_integer: bool
    is_closed: tuple[bool, bool]
    """Whether the first and the last bin take the numbers beyond them. Those are otherwise disregarded."""
    reaches_support: tuple[bool, bool]
    """Whether the range of the bins extends to the lowest and to the highest possible value."""
    range_bins: Ints
    """The indices of the bins that a spacing determines, as opposed to the point masses of the support."""

    def __len__(self) -> int:
        return len(self.starts)

    def is_equal(self, other: Grid) -> bool:
        return (
            self.is_closed == other.is_closed
            and np.array_equal(self.starts, other.starts)
            and np.array_equal(self.highs, other.highs)
        )

    @cached_property
    def widths(self) -> Floats:
        return self.highs - self.lows

    @cached_property
    def is_point(self) -> Bools:
        return np.asarray(self.lows == self.highs)

    @cached_property
    def bounds(self) -> Floats:
        """The edges that separate the bins from each other and from the disregarded numbers."""
        edges = merge_sorted(self.starts, self.ends)
        return edges[int(self.is_closed[0]) : len(edges) - self.is_closed[1]]

    @cached_property
    def columns(self) -> Ints | slice:
        """The indices of the bins among those that `bounds` define."""
        columns = self.bounds.searchsorted(self.starts, "right")
        return slice(columns[0], columns[-1] + 1) if columns[-1] - columns[0] < len(columns) else columns

    def find_containing_bins(self, finer: Grid) -> Ints:
        """Return the bin that contains each bin of `finer`."""
        return np.maximum(self.starts.searchsorted(finer.starts, "right") - 1, 0)


def build_grid(
    spacing: Spacing | None,
    support: Support,
    breakpoints: Collection[float],
    is_integer: bool,
    base_count: int,
    level: int,
    is_complete: bool = False,
) -> Grid:
    """Return about `base_count * 2**level` bins. If `is_complete`, they disregard no number."""
    atoms = support.atoms
    if support.is_atomic:
        edges = np.append(atoms, np.nextafter(atoms[-1], np.inf))
        edges = np.append(atoms - 0.5, atoms[-1] + 0.5) if is_integer else edges
        return Grid(
            edges[:-1], edges[1:], atoms, atoms, is_integer, (True, True), (True, True), np.zeros(0, np.int64)
        )
    spacing, low, high = _find_range(spacing, support, is_integer, 1 / (base_count << level))
    points = np.array(sorted(breakpoints))
    if is_integer:
        low, high = np.floor(low - 0.5) + 0.5, np.ceil(high - 0.5) + 0.5
        points = np.concatenate([np.ceil(points) - 0.5, np.floor(points) + 0.5, atoms - 0.5, atoms + 0.5])
    elif len(atoms):
        points = np.concatenate([points, atoms])
    if is_integer and high - low <= MAX_UNIT_BIN_COUNT:
        edges = np.arange(low, high + 0.5)
    else:
        edges = _place_edges(spacing, points[(low < points) & (points < high)], base_count, level)
        edges = np.floor(edges) + 0.5 if is_integer else edges
        edges = merge_sorted([low, high], edges[(low < edges) & (edges < high)])

    if len(atoms):
        atom_edges = (atoms - 0.5, atoms + 0.5) if is_integer else (atoms, np.nextafter(atoms, np.inf))
        edges = merge_sorted(edges, *atom_edges)
    starts, ends = edges[:-1], edges[1:]
    values = starts + 0.5 * is_integer
    is_atom = (values[:, None] == atoms).any(axis=1)
    is_point = ends - starts == 1 if is_integer else is_atom
    lows, highs = np.where(is_point, values, starts), np.where(is_point, values, ends)
    is_used = is_atom | ((low <= starts) & (ends <= high)) | is_complete
    reaches_support = bool(low <= support.low), bool(high >= support.high)
    return Grid(
        starts[is_used],
        ends[is_used],
        lows[is_used],
        highs[is_used],
        is_integer,
        (True, True) if is_complete else reaches_support,
        reaches_support,
        np.flatnonzero(~is_atom[is_used]),
    )


def _find_range(
    spacing: Spacing | None, support: Support, is_integer: bool, relative_margin: float
) -> tuple[Spacing, float, float]:
    """Return a spacing that overlaps `support`, and the ends of the grid.

    The margins are one more bin at each end, which detects a posterior that has shifted.
    """
    if spacing is None or spacing.values[0] >= support.high or spacing.values[-1] <= support.low:
        low = support.low if np.isfinite(support.low) else min(support.high, 0.0) - 1
        high = support.high if low < support.high < np.inf else low + max(2, abs(low) * 1e-9)
        return Spacing.create_uniform(low, high), low, high
    first, last = float(spacing.values[0]), float(spacing.values[-1])
    margin = max((last - first) * relative_margin, is_integer)
    return spacing, max(first - margin, support.low), min(last + margin, support.high)


def _place_edges(spacing: Spacing, points: Floats, base_count: int, level: int) -> Floats:
    """Return the edges of the base level, which include `points`, with each bin split into `2**level`."""
    base = np.arange(base_count + 1) / base_count
    if len(points):
        fixed = spacing.get_fractions(points)
        is_retained = np.abs(base[:, None] - fixed).min(axis=1) > _MIN_BIN_FRACTION / base_count
        is_retained[[0, -1]] = True
        regular, base = base[is_retained], merge_sorted(base[is_retained], fixed)
    else:
        regular = base
    widths = base[1:] - base[:-1]
    is_split = widths > 1e-9
    inner = base[:-1][is_split, None] + widths[is_split, None] * (np.arange(1, 2**level) / 2**level)
    fractions = np.concatenate([regular, inner.ravel()])
    return np.concatenate([points, np.interp(fractions, spacing.fractions, spacing.values)])
