"""Painting of a scene at the detail level of its scale, for both the window and exports."""

import contextlib
import enum
from collections.abc import Iterable, Iterator

import numpy as np
from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QPainter, QPen

from bayesdesk.core.arrays import Bools, Ints
from bayesdesk.core.time_slicing import iterate_in_time_slices
from bayesdesk.gui.rendering.arc_labels import paint_arc_labels
from bayesdesk.gui.rendering.arc_painter import ArcPainter, ArcPlan
from bayesdesk.gui.rendering.camera import Camera
from bayesdesk.gui.rendering.diagram import as_rect, compute_bounding_rect, find_intersecting
from bayesdesk.gui.rendering.frame_painter import paint_frames
from bayesdesk.gui.rendering.nodes.base import NodeRenderer
from bayesdesk.gui.rendering.nodes.registry import get_renderer_type
from bayesdesk.gui.rendering.primitives import fill_rect, inflate_rect, stroke_rect
from bayesdesk.gui.rendering.scene import Scene
from bayesdesk.gui.rendering.style import Style, get_font
from bayesdesk.gui.widgets.theme import blend_colors
from bayesdesk.layout.node_sizes import PADDING
lazy from bayesdesk.gui.rendering.box_painter import paint_boxes
lazy from bayesdesk.gui.rendering.callouts import paint_callouts
lazy from bayesdesk.gui.rendering.title_layout import MAX_OVERHANG, place_titles

FULL_DETAIL_SCALE = 0.5
_TITLES_SCALE = 0.1
_NOTE_TEXT_SCALE = 0.2
_MAX_TITLES, _MAX_TINY_TITLES = 400, 150
"""The node counts up to which titles are shown, above and below twice `_TITLES_SCALE`."""
_BADGE_OVERHANG = (76.0, 14.0)
_MAX_UNCULLED_NODES = 200
_OCCLUSION_CELL_SIZE = (40, 20)
"""Nodes whose top left corners share a grid cell of this size are treated as occluding each other."""
_DIMMED_OPACITY = 0.3


class DetailLevel(enum.Enum):
    FULL = enum.auto()
    TITLES = enum.auto()
    BOXES = enum.auto()


def paint_scene(
    painter: QPainter, scene: Scene, style: Style, camera: Camera, size: QSize, *, low_detail: bool = True
) -> None:
    """Paint the visible part of `scene` without clearing the background."""
    scene_painter = ScenePainter(scene, style, camera, size, low_detail=low_detail)
    scene_painter.paint_backdrop(painter)
    scene_painter.paint_nodes(painter)
    scene_painter.paint_labels(painter)


class ScenePainter:
    """Paints a scene in three layers, from bottom to top: the backdrop, the nodes and the labels.

    With `low_detail`, it simplifies large batches of arcs and skips occluded nodes. A `clip_rect` is in
    screen pixels, and limits the work to what can be seen in it.
    """

    def __init__(
        self, scene: Scene, style: Style, camera: Camera, size: QSize, *, low_detail: bool = True
    ) -> None:
        self.scene, self.style, self.camera, self.size = scene, style, camera, size
        self.low_detail, self.area = low_detail, camera.get_visible_area(size)
        self.arc_plan = ArcPlan() if low_detail else None
        self._visible_count = len(find_intersecting(scene.diagram.boxes, self.area, 24))
        self.detail = _select_detail_level(camera.scale, self._visible_count)

    def with_viewport(self, camera: Camera, size: QSize) -> ScenePainter:
        """Return a painter whose output continues this one's, with the same detail level and arc strokes."""
        moved = ScenePainter(self.scene, self.style, camera, size)
        moved.arc_plan, moved.detail = self.arc_plan, self.detail
        return moved

    @contextlib.contextmanager
    def _use_diagram_coordinates(self, painter: QPainter) -> Iterator[None]:
        painter.save()
        painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.TextAntialiasing)
        painter.setTransform(self.camera.transform, True)
        yield
        painter.restore()

    def _map_to_diagram(self, clip_rect: QRectF | None) -> QRectF:
        return self.area if clip_rect is None else self.camera.transform.inverted()[0].mapRect(clip_rect)

    def _add_overhang(self, area: QRectF) -> QRectF:
        """Enlarge `area` by the distance to which a node's badges, title and highlight extend beyond it."""
        if self.detail is DetailLevel.FULL:
            x, y = _BADGE_OVERHANG
        else:
            x, y = (MAX_OVERHANG + 2) / self.camera.scale, 8 / self.camera.scale
        return area.adjusted(-x, -y, x, y)

    def paint_backdrop(
        self, painter: QPainter, clip_rect: QRectF | None = None, arc_mask: Bools | None = None
    ) -> None:
        """Paint the frames of submodels, the notes, and the arcs in `arc_mask`."""
        scene = self.scene
        with self._use_diagram_coordinates(painter):
            paint_frames(painter, scene, self.style, self.camera.scale)
            for index in find_intersecting(scene.diagram.note_boxes, self._map_to_diagram(clip_rect), 24):
                _paint_note(painter, scene, self.style, index, self.camera.scale >= _NOTE_TEXT_SCALE)
        self.paint_arcs(painter, clip_rect, arc_mask)

    def paint_arcs(
        self, painter: QPainter, clip_rect: QRectF | None = None, arc_mask: Bools | None = None
    ) -> None:
        with self._use_diagram_coordinates(painter):
            area, scale = self._map_to_diagram(clip_rect), self.camera.scale
            ArcPainter(painter, self.scene, self.style, area, scale, self.arc_plan, arc_mask).paint_arcs()

    def paint_nodes(self, painter: QPainter, clip_rect: QRectF | None = None) -> None:
        scene, style, camera = self.scene, self.style, self.camera
        visible = find_intersecting(scene.diagram.boxes, self._add_overhang(self._map_to_diagram(clip_rect)))
        if self.detail is DetailLevel.FULL:
            if self.low_detail and self._visible_count > _MAX_UNCULLED_NODES and len(visible):
                visible = _cull_occluded_nodes(scene, visible)
            with self._use_diagram_coordinates(painter):
                for node in _iterate_renderers(painter, scene, style, visible):
                    node.paint_node(camera.scale)
            return
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        paint = _paint_titles if self.detail is DetailLevel.TITLES else paint_boxes
        paint(painter, scene, style, camera, visible)
        painter.restore()

    def paint_labels(self, painter: QPainter) -> None:
        """Paint the labels of arcs, or when zoomed out, the names of marked nodes that show none."""
        if self.detail is DetailLevel.FULL:
            with self._use_diagram_coordinates(painter):
                paint_arc_labels(painter, self.scene, self.style, self.area, self.low_detail)
        else:
            has_titles = self.detail is DetailLevel.TITLES
            paint_callouts(painter, self.scene, self.style, self.camera, self.area, has_titles)

    def compute_dirty_rect(self, restyled: Ints, moved: Ints) -> QRectF:
        """Return the screen rectangle that changes with the nodes at the indices `restyled` and `moved`."""
        diagram = self.scene.diagram
        if not len(indices := np.concatenate([restyled, moved])):
            return QRectF()
        area = compute_bounding_rect(diagram.boxes[indices])
        if self.detail is DetailLevel.TITLES and len(moved):  # the neighbours' titles use the free space
            neighbors = find_intersecting(diagram.boxes, self._add_overhang(self._add_overhang(area)))
            area = compute_bounding_rect(diagram.boxes[neighbors])
        return self.camera.transform.mapRect(self._add_overhang(area))


def _select_detail_level(scale: float, node_count: int) -> DetailLevel:
    if scale >= FULL_DETAIL_SCALE:
        return DetailLevel.FULL
    max_count = _MAX_TITLES if scale >= 2 * _TITLES_SCALE else _MAX_TINY_TITLES
    return DetailLevel.TITLES if scale >= _TITLES_SCALE and node_count <= max_count else DetailLevel.BOXES


def _cull_occluded_nodes(scene: Scene, visible: Ints) -> Ints:
    """Return `visible` with only the topmost node of each occlusion cell."""
    top_first = scene.sort_by_z_order(visible)[::-1]
    cell_codes = scene.diagram.boxes[top_first, :2] // _OCCLUSION_CELL_SIZE @ [1, 2**24]
    return np.sort(top_first[np.unique(cell_codes, return_index=True)[1]])


def _iterate_renderers(
    painter: QPainter, scene: Scene, style: Style, visible: Ints
) -> Iterable[NodeRenderer]:
    """Yield node renderers in z-order, setting the opacity of `painter` before each."""
    for index in iterate_in_time_slices(scene.sort_by_z_order(visible).tolist()):
        node = scene.diagram.variables[index]
        painter.setOpacity(_DIMMED_OPACITY if node.name in scene.overlay.dimmed_nodes else 1)
        yield get_renderer_type(node)(painter, scene, style, node.name)
    painter.setOpacity(1)


def _paint_titles(painter: QPainter, scene: Scene, style: Style, camera: Camera, visible: Ints) -> None:
    placements = place_titles(scene.diagram, camera, visible)
    for node in _iterate_renderers(painter, scene, style, visible):
        placement = placements[scene.diagram.index_by_name[node.name]]
        if node.name in scene.overlay.highlighted_nodes:
            stroke_rect(painter, inflate_rect(placement.node_rect, 3), QPen(style.highlight, 2), 0)
        node.paint_low_detail(placement)


def _paint_note(painter: QPainter, scene: Scene, style: Style, index: int, with_text: bool) -> None:
    note, rect = scene.diagram.notes[index], as_rect(scene.diagram.note_boxes[index])
    background = style.blend_with_card(note.color, 0.25) if note.color else style.note
    fill_rect(painter, rect, background, 4)
    selected = note.key in scene.selected_notes
    stroke_rect(
        painter,
        rect,
        QPen(style.accent, 2) if selected else QPen(blend_colors(background, style.text, 0.14), 1),
        4,
    )
    if with_text:
        painter.setPen(style.text)
        painter.setFont(get_font(12))
        flags = Qt.TextFlag.TextWordWrap | Qt.TextFlag.TextDontClip | Qt.AlignmentFlag.AlignVCenter
        painter.drawText(inflate_rect(rect, -PADDING), flags, note.text)
