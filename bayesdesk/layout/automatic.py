"""Automatic layout: parents before their children, and no overlapping nodes."""

import dataclasses
from collections.abc import Collection, Mapping, Sequence
from functools import partial

import numpy as np

from bayesdesk.core.arrays import Floats
from bayesdesk.layout.arrangement import COMPONENT_SPACING, DEFAULT_OPTIONS, LayoutOptions, arrange_boxes
from bayesdesk.layout.node_sizes import (
    compute_node_box,
    compute_node_size,
    compute_note_box,
    compute_note_size,
)
from bayesdesk.layout.overlap_removal import (
    compute_scale,
    find_free_offset,
    has_overlapping_boxes,
    remove_overlaps,
)
from bayesdesk.model.network import Network
lazy from bayesdesk.layout.levels import transform_levels
lazy from bayesdesk.layout.placeholders import Placeholder
lazy from bayesdesk.model.diagram import Point

_NOTE_SPACING = 36.0
_MIN_ARC_LENGTH = 20.0


def lay_out_network(
    network: Network,
    options: LayoutOptions = DEFAULT_OPTIONS,
    *,
    compact: bool = False,
    levels: Collection[str | None] | None = None,
) -> Network:
    """Return `network` with new positions for all its nodes, and its notes stacked beside them.

    `compact` leaves no space for the bars, so it is only for a view that never shows them. Each submodel
    is laid out by itself. `levels` limits that to the submodels named, with None for the top level.

    >>> net = lay_out_network(Network().add("rain").add("wet", parents=["rain"]))
    >>> net["rain"].position, net["wet"].position
    ((82.0, 34.0), (82.0, 152.0))
    """
    if network.groups:
        lay_out_level = partial(lay_out_network, options=options)
        return transform_levels(network, lay_out_level, levels, reserves_frames=True, compact=compact)
    positioned = _apply_positions(
        network, compute_layered_positions(network, network.order, compact, options)
    )
    notes, top = [], 0.0
    for note in network.notes:
        notes.append(dataclasses.replace(note, position=(-note.width - COMPONENT_SPACING, top)))
        top += compute_note_size(note)[1] + _NOTE_SPACING
    return positioned.replace(notes=notes)


def lay_out_nodes(
    network: Network, names: Collection[str], options: LayoutOptions = DEFAULT_OPTIONS
) -> Network:
    """Return `network` with the nodes `names` laid out near where they were, clear of the other nodes.

    Every node must have a position. The other nodes and the notes do not move.
    """
    if network.groups:
        return transform_levels(network, partial(lay_out_nodes, names=names, options=options))
    selected_names = set(names)
    selected = [name for name in network.order if name in selected_names]
    if not selected:
        return network
    positions = compute_layered_positions(network, selected, options=options)
    all_positions = _get_finite_positions(network)
    old_bounds = _compute_bounds(network, {name: all_positions.pop(name) for name in selected}, options)
    bounds = _compute_bounds(network, positions, options)
    offset = (old_bounds - bounds).reshape(2, 2).mean(axis=0)
    obstacles = np.vstack(
        [compute_node_boxes(network, all_positions, options), *map(compute_note_box, network.notes)]
    )
    dx, dy = np.round(offset + find_free_offset(bounds + np.tile(offset, 2), obstacles)).tolist()
    return _apply_positions(network, {name: (x + dx, y + dy) for name, (x, y) in positions.items()})


def ensure_positions(network: Network, *, preserve_existing: bool = False) -> Network:
    """Return `network` with a position for every node, and with crowded nodes spread out.

    Other programs draw smaller nodes, so crowded positions are scaled up, preserving the arrangement. The
    result depends only on `network`, not on the program that wrote its file. With `preserve_existing`, no
    existing position changes.
    """
    if network.groups:
        return transform_levels(network, partial(ensure_positions, preserve_existing=preserve_existing))
    positions = _get_finite_positions(network) if preserve_existing else get_usable_positions(network)
    if not positions:
        return lay_out_network(network) if network else network
    if not preserve_existing:
        network = _resolve_crowding(network, positions)
    if missing := [name for name in network.order if name not in positions]:
        left, _, _, bottom = _compute_bounds(
            network, {name: network[name].position or position for name, position in positions.items()}
        ).tolist()
        bottoms = [bottom, *(compute_note_box(note)[3] for note in network.notes)]
        top = max(bottoms) + COMPONENT_SPACING
        new_positions = compute_layered_positions(network, missing)
        network = _apply_positions(
            network, {name: (x + left, y + top) for name, (x, y) in new_positions.items()}
        )
    return network


def get_usable_positions(network: Network) -> dict[str, Point]:
    """Return the positions that express an arrangement, which is none if most of them coincide."""
    positions = _get_finite_positions(network)
    return positions if 2 * len(set(positions.values())) > len(positions) else {}


def compute_display_scale(network: Network) -> Point:
    """Return the factors by which `ensure_positions` multiplies the x and y coordinates."""
    positions = get_usable_positions(network)
    boxes = _get_boxes_if_crowded(network, positions) if positions else None
    x, y = compute_scale(*boxes, not _has_placeholders(network)).tolist() if boxes else (1.0, 1.0)
    return x, y


def _has_placeholders(network: Network) -> bool:
    """Whether `network` is one level of a network with submodels, whose few boxes must stay aligned."""
    return Placeholder in network.node_types


def _get_finite_positions(network: Network) -> dict[str, Point]:
    return {v.name: v.position for v in network.variables if v.position and max(map(abs, v.position)) < 1e8}


def _get_boxes_if_crowded(network: Network, positions: Mapping[str, Point]) -> tuple[Floats, Floats] | None:
    """Return the centres and sizes of the nodes and notes if any overlap, or if an arc is too short."""
    sizes = np.array(
        [*(compute_node_size(network[name]) for name in positions), *map(compute_note_size, network.notes)]
    )
    centers = np.array([*positions.values(), *(note.position for note in network.notes)], np.float64)
    centers[len(positions) :] += sizes[len(positions) :] / 2
    indices = {name: index for index, name in enumerate(positions)}
    arcs = [
        (indices[parent], index)
        for name, index in indices.items()
        for parent in network[name].parents
        if parent in indices and parent != name
    ]
    parents, children = np.array(arcs, np.int64).reshape(-1, 2).T
    clearances = np.abs(centers[parents] - centers[children]) - (sizes[parents] + sizes[children]) / 2
    is_crowded = (clearances.max(axis=1) < _MIN_ARC_LENGTH).any() or has_overlapping_boxes(centers, sizes)
    return (centers, sizes) if is_crowded else None


def _resolve_crowding(network: Network, positions: Mapping[str, Point]) -> Network:
    if (boxes := _get_boxes_if_crowded(network, positions)) is None:
        return network
    centers, sizes = boxes
    centers = remove_overlaps(centers, sizes, not _has_placeholders(network))
    corners = (centers - sizes / 2)[len(positions) :].tolist()
    notes = [
        dataclasses.replace(n, position=(x, y)) for n, (x, y) in zip(network.notes, corners, strict=True)
    ]
    return _apply_positions(network, dict(zip(positions, centers.tolist(), strict=False))).replace(
        notes=notes
    )


def _apply_positions(network: Network, positions: Mapping[str, Point]) -> Network:
    return network.with_variables(
        network[name].replace(position=(float(round(x)), float(round(y))))
        for name, (x, y) in positions.items()
    )


def compute_layered_positions(
    network: Network, names: Sequence[str], compact: bool = False, options: LayoutOptions = DEFAULT_OPTIONS
) -> dict[str, Point]:
    """Return positions for the nodes `names`. Temporal arcs do not constrain them."""
    indices = {name: index for index, name in enumerate(names)}
    edges = [
        (indices[parent], child)
        for child, name in enumerate(names)
        for parent, lag in network[name].arcs
        if not lag and parent in indices
    ]
    boxes = compute_node_boxes(network, dict.fromkeys(names, (0.0, 0.0)), options, compact)
    centers = arrange_boxes(boxes[:, 2:] - boxes[:, :2], edges, options) - (boxes[:, :2] + boxes[:, 2:]) / 2
    return {name: (x, y) for name, (x, y) in zip(names, centers.tolist(), strict=True)}


def compute_node_boxes(
    network: Network,
    positions: Mapping[str, Point],
    options: LayoutOptions = DEFAULT_OPTIONS,
    compact: bool = False,
) -> Floats:
    """Return a row of (left, top, right, bottom) for each node in `positions`."""
    boxes = [
        compute_node_box(node, center, compact=compact, expanded=node.id in options.expanded_ids)
        for node, center in zip(map(network.__getitem__, positions), positions.values(), strict=True)
    ]
    return np.array(boxes).reshape(-1, 4)


def _compute_bounds(
    network: Network, positions: Mapping[str, Point], options: LayoutOptions = DEFAULT_OPTIONS
) -> Floats:
    boxes = compute_node_boxes(network, positions, options)
    return np.concatenate([boxes[:, :2].min(axis=0), boxes[:, 2:].max(axis=0)])
