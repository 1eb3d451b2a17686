"""Layered layout of plain boxes, in the direction and the shape that suit a viewport."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Real
from typing import Literal, get_args

import numpy as np

from bayesdesk.core.arrays import Floats
from bayesdesk.core.errors import ModelError
from bayesdesk.core.time_slicing import iterate_in_time_slices
from bayesdesk.core.translation import gettext
from bayesdesk.layout.coordinates import (
    NODE_SPACING,
    TRACK_BREADTH,
    Layering,
    assign_breadth_coordinates,
    measure_layers,
)
from bayesdesk.layout.layering import (
    MAX_OPTIMIZED_NODES,
    Component,
    Edge,
    assign_layers,
    split_components,
    wrap_layers,
)

Direction = Literal["auto", "top-down", "left-to-right"]

COMPONENT_SPACING = 56.0
_LEGIBLE_SCALE = 0.7
"""A layout that fits the viewport at this scale is neither wrapped nor turned."""
_MIN_GAIN = 1.1
"""The factor by which wrapping, or turning to left-to-right, must enlarge the fitted diagram."""
_WRAP_FACTORS = (2.0, 1.6, 1.3, 1.1, 0.9)
"""The breadths to try, relative to that of a rectangle with the nodes' area and the viewport's shape."""
_MAX_STRETCH = 2.4
_LAYER_SPACINGS = 48.0, 38.0
"""The least distance between rows, whose nodes have badges above them, and between columns."""


@dataclass(frozen=True, slots=True)
class LayoutOptions:
    direction: Direction = "auto"
    viewport: tuple[float, float] = (1240.0, 630.0)
    """The width and the height, in pixels, of the area in which the layout is shown.

    The default is the canvas of a 1366×768 window, less its margins.
    """
    expanded_ids: frozenset[int] = frozenset()
    """The nodes that get space for all their states."""

    def __post_init__(self) -> None:
        if self.direction not in get_args(Direction):
            raise ModelError(
                gettext("direction must be one of {choices}, not {value!r}.").format(
                    value=self.direction, choices=", ".join(map(repr, get_args(Direction)))
                )
            )
        if np.shape(self.viewport) != (2,) or not all(
            isinstance(length, Real) and 0 < length < math.inf for length in self.viewport
        ):
            raise ModelError(
                gettext("viewport must be a positive width and height, not {value!r}.").format(
                    value=self.viewport
                )
            )


DEFAULT_OPTIONS = LayoutOptions()


def arrange_boxes(sizes: Floats, edges: Iterable[Edge], options: LayoutOptions = DEFAULT_OPTIONS) -> Floats:
    """Return centres at which boxes of `sizes` do not overlap, and each source precedes its target.

    `edges` may have cycles. The top left corner of the result is the origin.

    >>> arrange_boxes(np.array([[100.0, 40], [100, 40]]), [(0, 1)]).tolist()
    [[50.0, 20.0], [50.0, 108.0]]
    """
    if not len(sizes):
        return np.empty((0, 2))
    components, viewport = split_components(len(sizes), edges), np.array(options.viewport, np.float64)
    connected = [component for component in components if len(component.box_indices) > 1]
    isolated = [component.box_indices[0] for component in components[len(connected) :]]
    is_horizontal = options.direction == "left-to-right"
    corners, extents = np.zeros_like(sizes), list[list[float]]()
    for component in iterate_in_time_slices(connected):
        indices, layers = component.box_indices, assign_layers(component)
        layering, scale = _choose_layering(component, layers, sizes[indices], viewport, is_horizontal)
        may_turn = options.direction == "auto" and not extents and len(indices) <= MAX_OPTIMIZED_NODES
        if may_turn and scale * _MIN_GAIN < _LEGIBLE_SCALE:  # the largest component sets the direction
            turned, turned_scale = _choose_layering(component, layers, sizes[indices], viewport, True)
            if turned_scale > scale * _MIN_GAIN:
                layering, is_horizontal = turned, True
        corners[indices] = _arrange_component(component, layering, sizes[indices], viewport, is_horizontal)
        extents.append((corners[indices] + sizes[indices]).max(axis=0).tolist())
    offsets = _pack_rectangles(extents + sizes[isolated].tolist(), viewport)
    corners[isolated] = offsets[len(connected) :]
    for component, offset in zip(connected, offsets, strict=False):
        corners[component.box_indices] += offset
    ratios = (corners + sizes).max(axis=0) / viewport
    stretch = (ratios.max() / ratios).clip(max=min(_MAX_STRETCH, max(ratios.max(), 1)))
    # Stretching keeps a row's top edges, and a column's centres, aligned.
    anchors = sizes / 2 * [1, is_horizontal]
    corners = (corners + anchors) * stretch - anchors
    return np.asarray(corners - corners.min(axis=0) + sizes / 2)


def _choose_layering(
    component: Component, layers: list[int], sizes: Floats, viewport: Floats, is_horizontal: bool
) -> tuple[Layering, float]:
    """Return the least wrapped layers that fit about as well as any, and the scale at which they fit."""
    if is_horizontal:  # the breadth comes first
        sizes, viewport = sizes[:, ::-1], viewport[::-1]

    def rate_layers(layers: list[int]) -> tuple[Layering, float]:
        layering = measure_layers(component, layers, sizes, _LAYER_SPACINGS[is_horizontal])
        return layering, min(*(viewport / (layering.breadth, layering.depth)).tolist(), _LEGIBLE_SCALE)

    unwrapped, scale = rate_layers(layers)
    candidates = [(unwrapped, scale)]
    padded_sizes = sizes + NODE_SPACING * np.array([1, 1.6])
    min_breadth = math.sqrt(padded_sizes.prod(axis=1).sum() * viewport[0] / viewport[1])
    for factor in iterate_in_time_slices(_WRAP_FACTORS if len(sizes) <= MAX_OPTIMIZED_NODES else (1.6,)):
        layering, scale = candidates[-1]
        max_breadth = max(factor * min_breadth, viewport[0] / _LEGIBLE_SCALE)
        if layering.breadth > max_breadth and viewport[1] / layering.depth > scale:
            breadths = padded_sizes[:, 0].tolist()
            candidates.append(
                rate_layers(wrap_layers(component, unwrapped.layers, breadths, max_breadth, TRACK_BREADTH))
            )
    best_scale = max(scale for _, scale in candidates)
    return next(candidate for candidate in candidates if candidate[1] * _MIN_GAIN >= best_scale)


def _arrange_component(
    component: Component, layering: Layering, sizes: Floats, viewport: Floats, is_horizontal: bool
) -> Floats:
    """Return the top left corners of the component's boxes."""
    axes = slice(None, None, -1 if is_horizontal else 1)
    sizes, viewport = sizes[:, axes], viewport[axes]
    max_breadth = max(layering.depth / viewport[1], 1) * viewport[0]
    centers = np.array(assign_breadth_coordinates(component, layering, sizes[:, 0].tolist(), max_breadth))
    starts = layering.layer_starts[layering.layers]
    if is_horizontal:
        starts += (layering.layer_depths[layering.layers] - sizes[:, 1]) / 2
    corners = np.stack([centers - sizes[:, 0] / 2, starts], axis=1)
    return np.asarray((corners - corners.min(axis=0))[:, axes])


def _pack_rectangles(extents: list[list[float]], viewport: Floats) -> Floats:
    """Return top left corners for rectangles of `extents`, in rows or in columns, whichever fits better."""
    padded = np.array(extents) + COMPONENT_SPACING
    packings = []
    for axes in (slice(None), slice(None, None, -1)):
        sizes, (width, height) = padded[:, axes], viewport[axes]
        even_width = math.sqrt(sizes.prod(axis=1).sum() * width / height)
        for factor in (1.0, 1.25, 1.5) if len(sizes) <= MAX_OPTIMIZED_NODES else (1.0,):
            max_width = max(factor * even_width, 0.7 * width, sizes[:, 0].max())
            corners, x, y, shelf_height = [], 0.0, 0.0, 0.0
            for rectangle_width, rectangle_height in sizes.tolist():
                if x + rectangle_width > max_width:
                    x, y, shelf_height = 0.0, y + shelf_height, 0.0
                corners.append((x, y))
                x, shelf_height = x + rectangle_width, max(shelf_height, rectangle_height)
            packings.append(np.array(corners)[:, axes])
    return min(packings, key=lambda corners: max(((corners + padded) / viewport).max(), 1))
