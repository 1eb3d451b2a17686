"""Choosing the submodel that the canvas shows. Entering one is not an edit."""

from collections.abc import Sequence

from bayesdesk.gui.canvas.context import CanvasContext
from bayesdesk.layout.placeholders import get_box_name
from bayesdesk.model.group_tree import GroupTree


def find_showing_level(tree: GroupTree, container: str | None) -> str | None:
    """Return the outermost level whose view shows the members of the group `container`."""
    return next((name for name in reversed(tree.get_path(container)) if tree.groups[name].collapsed), None)


def navigate_to_nodes(context: CanvasContext, names: Sequence[str]) -> None:
    """Enter the submodel that hides all of `names`. If they are in several, show at least their boxes."""
    view = context.diagram.group_view
    if view is None or not names or all(map(context.diagram.index_by_name.__contains__, names)):
        return
    containers = {view.tree.get_container(context.diagram.network[name]) for name in names}
    levels = {find_showing_level(view.tree, container) for container in containers}
    if len(levels) == 1 or not all(map(view.projection.box_by_name.__contains__, names)):
        context.enter_group(find_showing_level(view.tree, view.tree.find_common_ancestor(levels)))


def enter_group(context: CanvasContext, name: str) -> None:
    context.set_selection()
    context.enter_group(name)


def leave_group(context: CanvasContext) -> None:
    """Show the level that contains the entered submodel, and select that submodel."""
    view = context.diagram.group_view
    if view is not None and view.entered is not None:
        group = view.tree.groups[view.entered]
        context.enter_group(find_showing_level(view.tree, group.parent))
        context.set_selection([get_box_name(group)])
        context.scroll_to_rect(context.diagram.get_node_rect(get_box_name(group)))
