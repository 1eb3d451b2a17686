"""Alignment, distribution and automatic layout of nodes."""

import numpy as np

from bayesdesk.core.arrays import Floats
from bayesdesk.core.errors import ModelError
from bayesdesk.core.time_slicing import iterate_in_time_slices
from bayesdesk.core.translation import gettext
from bayesdesk.gui.canvas.context import CanvasContext
from bayesdesk.gui.canvas.editing import apply_positions
from bayesdesk.layout.arrangement import Direction, LayoutOptions
from bayesdesk.layout.automatic import lay_out_network, lay_out_nodes
from bayesdesk.model.network import Network

_MIN_SPACING = 16.0
_VIEW_MARGIN = 52
_MIN_VIEWPORT_SIDE = 200


def align_nodes(context: CanvasContext, axis: int, anchor: float) -> None:
    """Align the selection along `axis`. `anchor` is 0 for left or top, 0.5 for centre, 1 for the far edge."""
    low, high = _get_selection_edges(context, axis)
    target = low.min() + anchor * (high.max() - low.min())
    _shift_selection(context, gettext("Align"), axis, target - (low + anchor * (high - low)))


def distribute_nodes(context: CanvasContext, axis: int) -> None:
    """Space the selected nodes equally along `axis`, at least `_MIN_SPACING` apart.

    The outer two nodes keep their positions unless that minimum requires a larger extent.
    """
    low, high = _get_selection_edges(context, axis)
    order = np.argsort(low + high, kind="stable")
    sizes = (high - low)[order]
    spacing = max((high.max() - low.min() - sizes.sum()) / max(len(sizes) - 1, 1), _MIN_SPACING)
    starts = np.empty(len(sizes))
    starts[order] = low.min() + np.cumsum(sizes + spacing) - (sizes + spacing)
    _shift_selection(context, gettext("Distribute"), axis, starts - low)


def lay_out_all_nodes(context: CanvasContext, direction: Direction = "auto") -> None:
    context.set_neighborhood_focus(None)
    options, merge_key = _build_layout_options(context, direction), object()

    view = context.diagram.group_view
    levels = set(view.offsets) if view else None
    level_keys = (
        {None if name is None else view.tree.groups[name].key for name in view.offsets} if view else None
    )

    def finish_layout() -> None:
        context.document.store_displayed_positions(gettext("Lay out"), merge_key, level_keys)
        context.zoom_to_fit()

    context.workbench.apply_edit_in_background(
        gettext("Lay out"),
        lambda net: lay_out_network(net, options, levels=levels),
        finish_layout,
        merge_key=merge_key,
    )


def lay_out_selection(context: CanvasContext, direction: Direction = "auto") -> None:
    names, options = context.selected_names, _build_layout_options(context, direction)

    def show_selection() -> None:
        context.scroll_to_rect(context.diagram.get_bounding_rect(names))

    context.workbench.apply_edit_in_background(
        gettext("Lay out selection"), lambda net: lay_out_nodes(net, names, options), show_selection
    )


def _build_layout_options(context: CanvasContext, direction: Direction) -> LayoutOptions:
    """Return options that leave space for the bars even in the compact view, which the user may leave."""
    width, height = (
        max(length - _VIEW_MARGIN, _MIN_VIEWPORT_SIDE)
        for length in (context.widget.width(), context.widget.height())
    )
    return LayoutOptions(direction, (width, height), expanded_ids=context.diagram.expanded_ids)


def _get_movable_selection(context: CanvasContext) -> list[str]:
    """Return the selected nodes that the view shows inside the entered submodel."""
    if names := list(filter(context.diagram.movable_names.__contains__, context.document.selection)):
        return names
    raise ModelError(gettext("The selected nodes are in other submodels."))


def _get_selection_edges(context: CanvasContext, axis: int) -> tuple[Floats, Floats]:
    boxes = context.diagram.boxes[context.diagram.get_node_indices(_get_movable_selection(context))]
    return boxes[:, axis], boxes[:, axis + 2]


def _shift_selection(context: CanvasContext, label: str, axis: int, distances: Floats) -> None:
    diagram, names = context.diagram, _get_movable_selection(context)

    def apply_shift(network: Network) -> Network:
        centers = np.array(list(map(diagram.get_node_position, iterate_in_time_slices(names))))
        centers[:, axis] += distances
        return apply_positions(network, diagram, dict(zip(names, centers.tolist(), strict=True)))

    context.workbench.apply_bulk_edit(label, apply_shift, len(names))
