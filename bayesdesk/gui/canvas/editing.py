"""The canvas's edits of its document. Each is one undo step."""

import dataclasses
import itertools
from collections.abc import Callable, Collection, Hashable, Mapping
from typing import TypedDict

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QCursor

from bayesdesk.core.errors import CycleError
from bayesdesk.core.translation import gettext
from bayesdesk.gui.canvas import renaming, submodel_editing
from bayesdesk.gui.canvas.context import CanvasContext
from bayesdesk.gui.rendering.diagram import Arc, Diagram, find_intersecting
from bayesdesk.gui.rendering.overlay import Overlay
from bayesdesk.layout.node_sizes import HEADER_HEIGHT, compute_node_size
from bayesdesk.model.diagram import Note, Point, translate_point
from bayesdesk.model.network import Network
from bayesdesk.model.node_sets import get_set_color
from bayesdesk.model.nodes.kinds import NODE_KINDS
from bayesdesk.model.nodes.node import Node
from bayesdesk.model.tables.definition import Family
from bayesdesk.session.document_state import Edit
from bayesdesk.session.edit_queue import BACKGROUND_EDIT_THRESHOLD
from bayesdesk.transforms import editing as edits

_NEW_NAME = gettext("Node")
_ROW_STEP = 65
_NEW_NODE_CLEARANCE = 32
"""Enough for a node of a kind that is larger than `NEW_NODE_RECT`."""
_NEARBY_OFFSETS = sorted(
    itertools.starmap(QPointF, itertools.product(range(-64, 65, 32), repeat=2)), key=QPointF.manhattanLength
)
"""Tried first, so that a node that almost fits at the pointer stays near it."""
_WIDTH, _HEIGHT = compute_node_size(Network().add(_NEW_NAME)[_NEW_NAME])
NEW_NODE_RECT = QRectF(-_WIDTH / 2, -HEADER_HEIGHT / 2, _WIDTH, _HEIGHT)
"""The rectangle of a new node, relative to the centre of its title."""


class NoteChanges(TypedDict, total=False):
    """The fields of `Note` that gestures and actions replace."""

    position: Point
    width: float
    color: str | None


def find_free_position(context: CanvasContext, preferred: QPointF | None = None) -> QPointF:
    """Return an unoccupied node position near `preferred`.

    If `preferred` is None, return the context menu's point if a menu is open, or else search from the
    pointer or the centre of the visible area, and try visible positions first.
    """
    if context.context_menu_point is not None and preferred is None:
        return context.context_menu_point
    offsets = [QPointF(column * (_WIDTH + 36), 0) for column in (0, 1, -1, 2, -2, 3, -3, 4, -4, 5, -5, 6, -6)]
    positions = []
    if preferred is None:
        area, pointer = context.visible_area, get_pointer_position(context)
        preferred = area.center() if pointer is None else pointer
        grid = (
            preferred + offset + QPointF(0, row * _ROW_STEP)
            for row in (0, 1, -1, 2, -2, 3, -3, 4, -4)
            for offset in offsets
        )
        nearby = [] if pointer is None else [pointer + offset for offset in _NEARBY_OFFSETS]
        positions = [
            preferred,
            *(point for point in (*nearby, *grid) if area.contains(NEW_NODE_RECT.translated(point))),
        ]
    for position in (*positions, *(preferred + offset for offset in offsets)):
        if not len(
            find_intersecting(context.diagram.boxes, NEW_NODE_RECT.translated(position), _NEW_NODE_CLEARANCE)
        ):
            return position
    return QPointF(preferred.x(), context.diagram.extent.bottom() + 60)


def get_pointer_position(context: CanvasContext) -> QPointF | None:
    """Return the diagram point of the open context menu or else of the pointer; None if it is outside."""
    if context.context_menu_point is None and context.widget.underMouse():
        return context.camera.to_diagram(QPointF(context.widget.mapFromGlobal(QCursor.pos())))
    return context.context_menu_point


def find_position_below(context: CanvasContext, name: str) -> QPointF:
    rect = context.diagram.get_node_rect(name)
    return find_free_position(context, QPointF(rect.center().x(), rect.bottom() + 64))


def add_node(
    context: CanvasContext, point: QPointF, parent: str | None = None, kind: str | None = None
) -> None:
    """Add a node with its title centred at `point` and open the title editor, as one undo step.

    By default `kind` is the first that can be a child of `parent`.
    """
    if context.neighborhood:
        context.set_neighborhood_focus(None)
        point = find_position_below(context, parent) if parent else find_free_position(context)
    name, merge_key = edits.generate_unique_name(context.document.network, _NEW_NAME), object()

    group, point = submodel_editing.locate_point(context.diagram, point)

    def insert_node(network: Network) -> Network:
        node = _create_node(name, kind) if kind else _create_child(name, network[parent] if parent else None)
        center_y = point.y() + (compute_node_size(node)[1] - HEADER_HEIGHT) / 2
        position = float(round(point.x())), float(round(center_y))
        network = network.add_node(node.replace(position=position, group=group))
        return edits.add_arc(network, parent, name) if parent else network

    if context.workbench.apply_edit(gettext("Add variable"), insert_node, merge_key):
        context.set_selection([name])
        renaming.rename_node(context, name, merge_key)


def _create_node(name: str, kind: str) -> Node:
    node_type = NODE_KINDS[kind]
    states = ("yes", "no") if node_type.has_states else ()
    return node_type.create(name, states, (), node_type.create_definition(Family(name, states, (), ())))


def _create_child(name: str, parent: Node | None) -> Node:
    nodes = (_create_node(name, kind) for kind in NODE_KINDS)
    return next(node for node in nodes if parent is None or parent.find_child_error(node) is None)


def add_note(context: CanvasContext) -> None:
    context.set_neighborhood_focus(None)
    position = find_free_position(context) - (
        QPointF(0, 0) if context.context_menu_point else QPointF(_WIDTH / 2, 0)
    )
    group, _ = submodel_editing.locate_point(context.diagram, position)
    renaming.edit_note(
        context, Note("", (float(round(position.x())), float(round(position.y()))), group=group)
    )


def find_rejection_overlay(network: Network, parent: str, child: str) -> Overlay | None:
    """Return an overlay that says why there can be no arc `parent` → `child`, or None if there can."""
    if error_message := network[parent].find_child_error(network[child]):
        return Overlay(title=error_message, rejected_arcs=[(parent, child)])
    return _find_cycle_overlay(network, parent, child)


def _find_cycle_overlay(network: Network, parent: str, child: str) -> Overlay | None:
    """Return an overlay of the shortest cycle that the arc `parent` → `child` would close, or None."""
    predecessors, queue, is_static = {child: parent}, [child], not network.max_lag
    for name in queue:
        for successor in network.children(name):
            if successor not in predecessors and (is_static or (name, 0) in network[successor].arcs):
                predecessors[successor] = name
                queue.append(successor)
    if parent not in predecessors:
        return None
    path = [parent]
    while path[-1] != child:
        path.append(predecessors[path[-1]])
    return _build_cycle_overlay(network, [parent, *path[:0:-1]])


def _build_cycle_overlay(network: Network, cycle: list[str]) -> Overlay:
    arcs = list(zip(cycle, [*cycle[1:], cycle[0]], strict=True))
    titles = " → ".join(network[name].title for name in [*cycle, cycle[0]])
    return Overlay(
        title=gettext("The arc would form a cycle: {cycle}").format(cycle=titles), rejected_arcs=arcs
    )


def add_arc(context: CanvasContext, parent: str, child: str) -> None:
    if overlay := find_rejection_overlay(context.document.network, parent, child):
        context.set_transient_overlay(overlay)
    elif context.workbench.apply_edit(gettext("Add arc"), lambda net: edits.add_arc(net, parent, child)):
        context.set_selection([child])


def reverse_arc(context: CanvasContext, arc: Arc) -> None:
    """Reverse `arc` by Bayes' rule. If that adds arcs, preview them and request confirmation first."""
    network, workbench = context.document.network, context.workbench
    try:
        added_arcs = edits.arcs_added_by_reversal(network, arc.parent, arc.child)
    except CycleError as error:
        context.set_transient_overlay(_build_cycle_overlay(network, list(error.cycle)))
        return

    def apply_reversal() -> None:
        workbench.apply_edit_in_background(
            gettext("Reverse arc"),
            lambda net: edits.reverse_arc(net, arc.parent, arc.child),
            lambda: context.set_selection(arcs=[Arc(arc.child, arc.parent)]),
        )

    if not added_arcs:
        apply_reversal()
        return
    arc_list = ", ".join(f"{network[parent].title} → {network[child].title}" for parent, child in added_arcs)
    prompt = gettext("To preserve the joint distribution, reversing this arc also adds {arcs}.").format(
        arcs=arc_list
    )
    workbench.confirm_with_overlay(
        prompt, gettext("Reverse"), apply_reversal, Overlay(proposed_arcs=added_arcs)
    )


def delete_selection(context: CanvasContext, label: str | None = None) -> None:
    """Delete the selection in the background, since averaging out a parent requires inference."""
    names, arcs, notes = context.selected_names, context.scene.selected_arcs, context.scene.selected_notes
    notices: list[str] = []

    def delete_items(net: Network) -> Network:
        for parent, child, lag in sorted(arcs):
            if child in net and child not in names and (parent, lag) in net[child].arcs:
                net = edits.remove_arc(net, parent, child, lag=lag, notify=notices.append)
        if existing_names := [name for name in names if name in net]:
            net = edits.remove_variables(net, existing_names, notify=notices.append)
        for group in submodel_editing.resolve_selection(net, names, ()).groups if net.groups else ():
            net = edits.remove_group(net, group.name, notify=notices.append)
        remaining_notes = [note for note in net.notes if note.key not in notes]
        return net.replace(notes=remaining_notes) if len(remaining_notes) < len(net.notes) else net

    context.workbench.apply_edit_in_background(
        label or gettext("Delete"),
        delete_items,
        lambda: context.workbench.show_notification(notices[0]) if notices else None,
    )


def build_note_edit(keys: Collection[int], get_changes: Callable[[Note], NoteChanges]) -> Edit:
    """Return an edit that applies `get_changes(note)` to each note whose key is in `keys`."""
    return lambda net: net.replace(
        notes=[
            dataclasses.replace(note, **get_changes(note)) if note.key in keys else note for note in net.notes
        ]
    )


def apply_positions(network: Network, diagram: Diagram, centers: Mapping[str, Point]) -> Network:
    """Move nodes to `centers`, and store the displayed position of each node that has none.

    Coordinates are rounded, because other file formats require integers.
    """
    if diagram.group_view is not None:
        network = submodel_editing.store_displayed_positions(network, diagram, diagram.entered)
    unpositioned = (
        v.name for v in network.variables if v.position is None and v.name in diagram.index_by_name
    )
    positions = {**{name: diagram.get_node_position(name) for name in unpositioned}, **centers}
    return edits.move_variables(network, {name: (round(x), round(y)) for name, (x, y) in positions.items()})


def move_selection(context: CanvasContext, offset: QPointF, merge_key: Hashable = None) -> None:
    if context.neighborhood or offset.isNull():
        return
    diagram, names, notes = context.diagram, context.document.selection, context.scene.selected_notes

    shift = offset.x(), offset.y()

    def apply_move(net: Network) -> Network:
        centers = {
            name: translate_point(net[name].position or diagram.get_node_position(name), shift)
            for name in names
        }
        return build_note_edit(notes, lambda note: {"position": translate_point(note.position, shift)})(
            apply_positions(net, diagram, centers)
        )

    def on_error(error: Exception) -> None:
        context.update_scene(diagram=context.diagram)
        context.workbench.show_error(error)

    edit = submodel_editing.build_move_edit(context, offset) if diagram.group_view else apply_move
    if len(names) <= BACKGROUND_EDIT_THRESHOLD:
        context.workbench.apply_edit(gettext("Move"), edit, merge_key)
    else:
        context.update_scene(diagram=diagram.with_offset(names, notes, offset))
        context.workbench.apply_edit_in_background(
            gettext("Move"), edit, on_error=on_error, merge_key=merge_key
        )


def set_color(context: CanvasContext, color: str | None) -> None:
    names, recolor_notes = (
        context.document.selection,
        build_note_edit(context.scene.selected_notes, lambda note: {"color": color}),
    )
    groups = (
        context.diagram.group_view.get_groups(context.selected_names) if context.diagram.group_view else ()
    )

    def apply_color(net: Network) -> Network:
        for group in groups:
            net = edits.update_group(net, group.name, color=color)
        nodes = (
            net[name].replace(color=color or get_set_color(net.node_sets, net[name].node_sets))
            for name in names
        )
        return recolor_notes(net.with_variables(nodes))

    context.workbench.apply_bulk_edit(gettext("Colour"), apply_color, len(names))
