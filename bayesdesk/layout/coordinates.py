"""Coordinates of a layered graph. Depth runs along the edges, and breadth across them."""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bayesdesk.core.arrays import Floats
from bayesdesk.core.time_slicing import iterate_in_time_slices
from bayesdesk.layout.layering import MAX_OPTIMIZED_NODES, Component
from bayesdesk.layout.ordering import order_layers
from bayesdesk.layout.spacing import separate_positions

NODE_SPACING = 36.0
TRACK_BREADTH = 9.0
"""The breadth that a layer reserves for each edge that passes through it."""
_SWEEP_BUDGET = 6000
"""The number of sweeps times the number of nodes, dummy nodes included."""
_MAX_SWEEP_COUNT = 16


class Layering(NamedTuple):
    """The layers of a component's nodes, and the space that they need."""

    layers: list[int]
    layer_starts: Floats
    layer_depths: Floats
    breadth: float

    @property
    def depth(self) -> float:
        return float(self.layer_starts[-1] + self.layer_depths[-1])


def measure_layers(component: Component, layers: list[int], sizes: Floats, min_spacing: float) -> Layering:
    """Return the space that `layers` need. `sizes` has each node's breadth and depth."""
    layer_depths = np.zeros(max(layers) + 1)
    np.maximum.at(layer_depths, layers, sizes[:, 1])
    incoming = np.bincount(layers, list(map(len, component.parents)))
    outgoing = np.bincount(layers, list(map(len, component.children)))
    edge_counts = (outgoing - incoming).cumsum()  # between each layer and the next
    breadths = np.bincount(layers, sizes[:, 0] + NODE_SPACING) - NODE_SPACING
    breadths += np.minimum(TRACK_BREADTH * (edge_counts - outgoing), breadths.max())
    pitches = layer_depths + min_spacing + np.round(10 * (np.sqrt(edge_counts) - 3).clip(0, 20))
    return Layering(layers, pitches.cumsum() - pitches, layer_depths, float(breadths.max()))


def assign_breadth_coordinates(
    component: Component, layering: Layering, breadths: Sequence[float], max_breadth: float
) -> list[float]:
    """Return centres that are near those of their neighbours, and within `max_breadth` if the layers fit."""
    rows, above, below = order_layers(component, layering.layers)
    neighbors = [first + second for first, second in zip(above, below, strict=True)]
    pitches = [breadth + NODE_SPACING for breadth in breadths]
    pitches += [TRACK_BREADTH] * (len(neighbors) - len(breadths))
    centers, row_offsets = [0.0] * len(neighbors), []
    for row in rows:
        ends = list(itertools.accumulate(pitches[node] for node in row))
        max_breadth = max(max_breadth, ends[-1] - NODE_SPACING)
        row_offsets.append(
            [end - (pitches[node] + ends[-1]) / 2 for node, end in zip(row, ends, strict=True)]
        )
        for node, offset in zip(row, row_offsets[-1], strict=True):
            centers[node] = offset
    reach, get_center = (max_breadth + NODE_SPACING) / 2, centers.__getitem__
    sweep = list(zip(rows, row_offsets, strict=True))
    is_optimized = len(breadths) <= MAX_OPTIMIZED_NODES
    sweep_count = min(_SWEEP_BUDGET // len(neighbors) + 1, _MAX_SWEEP_COUNT) if is_optimized else 1
    for index in range(sweep_count + is_optimized):
        # The last sweep moves only the nodes with one neighbour, to make their edges exactly straight.
        max_degree = 1 if index == sweep_count else math.inf
        for row, offsets in iterate_in_time_slices(sweep[::-1] + sweep[1:] if is_optimized else sweep):
            targets = [
                sum(map(get_center, neighbors[node])) / degree
                if (degree := len(neighbors[node])) <= max_degree
                else centers[node]
                for node in row
            ]
            low, high = pitches[row[0]] / 2 - reach, reach - pitches[row[-1]] / 2
            for node, center in zip(row, separate_positions(targets, offsets, low, high), strict=True):
                centers[node] = center
    return centers[: len(breadths)]
