"""The canvas's edits of submodels and of what they contain. Each is one undo step."""

from collections.abc import Callable, Collection, Hashable
from functools import partial

from PySide6.QtCore import QPointF, QRectF

from bayesdesk.core.translation import gettext
from bayesdesk.gui.canvas.context import CanvasContext
from bayesdesk.gui.canvas.submodel_navigation import find_showing_level
from bayesdesk.gui.rendering.camera import Camera
from bayesdesk.gui.rendering.diagram import Diagram, as_rect, find_intersecting
from bayesdesk.layout.automatic import ensure_positions
from bayesdesk.layout.group_view import GroupView
from bayesdesk.layout.node_sizes import HEADER_HEIGHT
from bayesdesk.layout.placeholders import get_box_name
from bayesdesk.model.diagram import Note, Point
from bayesdesk.model.edits import groups as group_edits
from bayesdesk.model.edits.fragments import generate_unique_name
from bayesdesk.model.group_tree import GroupTree, Members
from bayesdesk.model.groups import Group
from bayesdesk.model.network import Network
from bayesdesk.transforms.titles import set_group_title

_INSERTION_GAP = 150.0
"""The distance between the lowest centre in a submodel and the highest of the items that are moved in."""


def store_displayed_positions(network: Network, diagram: Diagram, entered: str | None) -> Network:
    """Return `network` with each item where `diagram` shows it, so that an edit shifts nothing else."""
    network = ensure_positions(network, preserve_existing=True)
    entered = entered if any(group.name == entered for group in network.groups) else None
    view = GroupView(network, entered, compact=diagram.compact, expanded_ids=diagram.expanded_ids)
    return view.store_displacements(network)


def resolve_selection(network: Network, names: Collection[str], note_keys: Collection[int]) -> Members:
    """Return the items with `names` or `note_keys`, except those inside a submodel that is among them."""
    return group_edits.resolve_members(
        network,
        GroupTree(network),
        filter(network.__contains__, names),
        [group.name for group in network.groups if get_box_name(group) in names],
        [note for note in network.notes if note.key in note_keys],
    )


def find_drop_target(diagram: Diagram, point: QPointF, dragged_names: Collection[str]) -> str | None:
    """Return the submodel under `point` that is not being dragged, or else the entered one."""
    view = diagram.group_view
    if view is None:
        return None
    box_names = [diagram.variables[i].name for i in find_intersecting(diagram.boxes, QRectF(point, point))]
    candidates = [group.name for group in view.get_groups(box_names)]
    candidates += [name for name, box in reversed(view.frames.items()) if as_rect(box).contains(point)]
    dragged_groups = {group.name for group in view.get_groups(dragged_names)}
    return next(
        (name for name in candidates if dragged_groups.isdisjoint(view.tree.get_path(name))), view.entered
    )


def locate_point(diagram: Diagram, point: QPointF) -> tuple[str | None, QPointF]:
    """Return the submodel in which to add an item at `point`, and that point in its coordinates."""
    view = diagram.group_view
    if view is None:
        return None, point
    name = find_drop_target(diagram, point, view.contained_names)
    return name, point - QPointF(*view.offsets[name])


def build_move_edit(context: CanvasContext, offset: QPointF) -> Callable[[Network], Network]:
    """Return the edit that moves the selected items that are shown inside the entered submodel."""
    diagram, names, note_keys = context.diagram, set(context.selected_names), context.scene.selected_notes
    view, shift = diagram.group_view, (float(round(offset.x())), float(round(offset.y())))
    assert view is not None
    names &= diagram.movable_names

    def apply_move(network: Network) -> Network:
        network = store_displayed_positions(network, diagram, view.entered)
        members = group_edits.shift_members(resolve_selection(network, names, note_keys), lambda _: shift)
        return group_edits.replace_members(network, members)

    return apply_move


def move_selection_to_group(
    context: CanvasContext, target: str | None, offset: QPointF | None = None
) -> None:
    """Move the selection into `target`: to where `offset` drops it, or else below the other members."""
    diagram, names, note_keys = context.diagram, context.selected_names, context.scene.selected_notes
    view = diagram.group_view
    assert view is not None
    move_items = build_move_edit(context, offset or QPointF())
    keeps_positions = offset is not None and target in view.offsets and diagram.movable_names >= set(names)

    def apply_move(network: Network) -> Network:
        network = move_items(network)
        tree, members = GroupTree(network), resolve_selection(network, names, note_keys)
        members = group_edits.translate_members(tree, members, target)
        if not keeps_positions:
            shift = _compute_insertion_offset(tree, members, target)
            members = group_edits.shift_members(members, lambda _: shift)
        return group_edits.replace_members(network, group_edits.assign_container(members, target))

    if context.workbench.apply_edit(gettext("Move to submodel"), apply_move):
        new_view = context.diagram.group_view
        if new_view and target not in new_view.offsets:
            box_name = "" if target is None else get_box_name(new_view.tree.groups[target])
            context.set_selection([box_name] if box_name in context.diagram.index_by_name else [])


def _compute_insertion_offset(tree: GroupTree, members: Members, target: str | None) -> Point:
    """Return the translation that puts `members` below the items that `target` already has."""
    existing = [item.position for item in tree.get_members(target).items if item.position]
    inserted = [item.position for item in members.items if item.position]
    if not (existing and inserted):
        return 0.0, 0.0
    (xs, ys), (new_xs, new_ys) = zip(*existing, strict=True), zip(*inserted, strict=True)
    return min(xs) - min(new_xs), max(ys) + _INSERTION_GAP - min(new_ys)


def group_selection(context: CanvasContext) -> None:
    """Create a collapsed submodel from the selection and open its title editor, as one undo step."""
    context.set_neighborhood_focus(None)
    diagram, names, note_keys = context.diagram, context.selected_names, context.scene.selected_notes
    entered, merge_key = diagram.entered, object()

    def create_group(network: Network) -> Network:
        network = store_displayed_positions(network, diagram, entered)
        members = resolve_selection(network, names, note_keys)
        name = generate_unique_name({group.name for group in network.groups}, gettext("Submodel"))
        groups = [group.name for group in members.groups]
        nodes = [node.name for node in members.nodes]
        return group_edits.group_nodes(network, nodes, name, groups=groups, notes=members.notes)

    if context.workbench.apply_edit(gettext("Group into submodel"), create_group, merge_key):
        rename_group(context, context.document.network.groups[-1], merge_key)


def ungroup(context: CanvasContext, groups: Collection[Group]) -> None:
    diagram, view = context.diagram, context.diagram.group_view
    assert view is not None
    members = [item for group in groups for item in view.tree.get_members(group.name).items]

    def dissolve_groups(network: Network) -> Network:
        for group in groups:  # expanding a submodel first makes space for its members
            network = group_edits.update_group(network, group.name, collapsed=False)
            level = find_showing_level(GroupTree(network), group.name)
            network = group_edits.ungroup(store_displayed_positions(network, diagram, level), group.name)
        return network

    if context.workbench.apply_edit(gettext("Ungroup"), dissolve_groups):
        context.set_selection(
            [get_box_name(m) if isinstance(m, Group) else m.name for m in members if not isinstance(m, Note)],
            notes=[item.key for item in members if isinstance(item, Note)],
        )


def set_collapsed(context: CanvasContext, groups: Collection[Group], collapsed: bool) -> None:
    edit = partial(
        group_edits.set_groups_collapsed, names=[group.name for group in groups], collapsed=collapsed
    )
    label = gettext("Collapse submodel") if collapsed else gettext("Expand submodel")
    if context.workbench.apply_edit(label, edit):
        names = [name for name in map(get_box_name, groups) if name in context.diagram.movable_names]
        context.set_selection(names if len(groups) == 1 else [])
        if names and not collapsed:
            _show_rect(context, context.diagram.get_bounding_rect(names))


def _show_rect(context: CanvasContext, rect: QRectF) -> None:
    """Scroll to `rect`, and zoom out if it does not fit."""
    camera = Camera.from_area(rect, context.widget.size())
    if camera.scale < min(context.camera.scale, 1):
        context.set_camera(camera)
    context.scroll_to_rect(rect)


def rename_group(context: CanvasContext, group: Group, merge_key: Hashable = None) -> None:
    label = gettext("Group into submodel") if merge_key else gettext("Rename")

    def commit_text(text: str) -> bool:
        edit = partial(set_group_title, name=group.name, text=text)
        return not text.strip() or context.workbench.apply_edit(label, edit, merge_key)

    rect = _scroll_to_title(context, group)
    context.open_editor(rect, group.title, commit_text, name=gettext("Submodel name"))


def edit_description(context: CanvasContext, group: Group) -> None:
    def commit_text(text: str) -> bool:
        return context.workbench.apply_edit(
            gettext("Edit description"),
            lambda network: group_edits.update_group(network, group.name, description=text.strip()),
        )

    title = _scroll_to_title(context, group)
    rect = QRectF(title.left(), title.bottom(), 260, 3 * HEADER_HEIGHT)
    context.open_editor(rect, group.description, commit_text, name=gettext("Description"), multiline=True)


def _scroll_to_title(context: CanvasContext, group: Group) -> QRectF:
    """Select `group`, bring its title into view, and return the title's rectangle."""
    view, name = context.diagram.group_view, get_box_name(group)
    assert view is not None
    if not context.diagram.is_shown(name):
        context.enter_group(find_showing_level(view.tree, group.parent))
    context.set_selection([name])
    box = context.diagram.get_node_rect(name)
    rect = QRectF(box.left(), box.top(), min(box.width(), 260), HEADER_HEIGHT)
    context.scroll_to_rect(rect)
    return rect
