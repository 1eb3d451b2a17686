"""Applying a layout function for plain networks to each level of a network with submodels."""

import dataclasses
import graphlib
import itertools
from collections.abc import Callable, Collection, Mapping

import numpy as np

from bayesdesk.core.arrays import Floats
from bayesdesk.layout.frames import compute_frame
from bayesdesk.layout.node_sizes import Size, compute_node_box, compute_node_size, compute_note_box
from bayesdesk.layout.placeholders import Placeholder, get_box_name
from bayesdesk.model.edits.groups import replace_members
from bayesdesk.model.group_tree import GroupTree, Members, compute_center
from bayesdesk.model.network import Network
from bayesdesk.model.projection import Projection

_BUNDLE_MARGIN = 70.0
"""The space for the labels of bundles around a box, unless the submodel was created or expanded here."""


def build_level(
    network: Network,
    tree: GroupTree,
    name: str | None,
    frame_sizes: Mapping[str, Size] = frozendict(),
    compact: bool = False,
) -> Network:
    """Return the direct members of the group `name` as a plain network of placeholders.

    A submodel is named by `get_box_name`, and has its size in `frame_sizes` or else that of its box.
    """
    projection = Projection(network, name, collapse_all=True, tree=tree)
    items = [
        (node.name, node.position, compute_node_size(node, compact=compact)) for node in projection.nodes
    ]
    for group in projection.collapsed_groups:
        width, height = compute_node_size(Placeholder.from_group(group))
        margin = _BUNDLE_MARGIN * (group.anchor is None)
        size = frame_sizes.get(group.name) or (width + margin, height + margin)
        items.append((get_box_name(group), group.position, size))
    parents = _find_acyclic_parents(projection, len(items))
    boxes = [
        Placeholder.create_box(box_name, [items[i][0] for i in parents[index]], position=position, size=size)
        for index, (box_name, position, size) in enumerate(items)
    ]
    return Network(boxes, notes=projection.notes)


def _find_acyclic_parents(projection: Projection, box_count: int) -> dict[int, dict[int, int]]:
    """Return the parents of each box with their arc counts. The thinnest bundle of each cycle is omitted."""
    parents: dict[int, dict[int, int]] = {index: {} for index in range(box_count)}
    for (start, end), arcs in projection.bundles.items():
        if max(start, end) < box_count and not all(arc.lag for arc in arcs):
            parents[end][start] = len(arcs)
    while True:
        try:
            graphlib.TopologicalSorter(parents).prepare()
        except graphlib.CycleError as error:
            start, end = min(itertools.pairwise(error.args[1]), key=lambda pair: parents[pair[1]][pair[0]])
            del parents[end][start]
        else:
            return parents


def transform_levels(
    network: Network,
    transform: Callable[[Network], Network],
    names: Collection[str | None] | None = None,
    *,
    reserves_frames: bool = False,
    compact: bool = False,
) -> Network:
    """Return `network` with the positions that `transform` gives to the levels `names`, by default to all.

    An expanded submodel gets space for its frame if it has no position, or with `reserves_frames`.
    """
    tree, edited = GroupTree(network), Members()
    groups, frame_sizes = dict(tree.groups), dict[str, Size]()
    for group in (*reversed(tree.collect_descendants(None).groups), None):
        name = group.name if group else None
        if names is not None and name not in names:
            continue
        before, members = build_level(network, tree, name, frame_sizes, compact), tree.get_members(name)
        level = transform(before)
        if level is not before:
            edited.nodes += [node.replace(position=level[node.name].position) for node in members.nodes]
            edited.notes += level.notes
            for child in members.groups:
                position = level[get_box_name(child)].position
                groups[child.name] = dataclasses.replace(groups[child.name], position=position)
        if group and not group.collapsed and (reserves_frames or group.position is None):
            left, top, right, bottom = compute_frame(group, _compute_boxes(level), (0.0, 0.0)).tolist()
            frame_sizes[group.name] = right - left, bottom - top
            groups[group.name] = dataclasses.replace(
                group, anchor=compute_center([(left, top), (right, bottom)])
            )
        elif group and group.anchor and level is not before:
            anchor = compute_center(box.position for box in level.variables)
            groups[group.name] = dataclasses.replace(group, anchor=anchor or group.anchor)
    edited.groups = [group for group in groups.values() if group != tree.groups[group.name]]
    return replace_members(network, edited) if edited.items else network


def _compute_boxes(level: Network) -> Floats:
    node_boxes = (compute_node_box(node, node.position) for node in level.variables if node.position)
    return np.reshape([*node_boxes, *map(compute_note_box, level.notes)], (-1, 4))
