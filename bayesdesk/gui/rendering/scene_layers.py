"""The cached pixmaps of a view, one below the nodes and one with them, and their partial repainting."""

import dataclasses
import time
from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QPoint, QPointF, QRect, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPixmap, QRegion

from bayesdesk.core.arrays import Bools, Ints
from bayesdesk.core.number_display import get_probability_format
from bayesdesk.gui.rendering.arc_painter import ArcPlan
from bayesdesk.gui.rendering.camera import Camera
from bayesdesk.gui.rendering.scene import Scene
from bayesdesk.gui.rendering.scene_painter import ScenePainter
from bayesdesk.gui.rendering.style import Style

_FIELDS_IGNORED_BY_BACKDROP = frozenset({"snapshot", "stale", "evidence"})
_FIELDS_OF_SINGLE_ITEMS = frozenset({"diagram", "selected_nodes", "selected_arcs", "selected_notes"})
_OVERSCAN = 64
"""The pixels by which the layers exceed each edge of the viewport during a pan."""


class _Layer:
    def __init__(self) -> None:
        self.pixmap = QPixmap()
        self.paint_seconds = 0.0
        """The duration of the last complete repaint."""

    def repaint_all(
        self, size: QSize, ratio: float, color: QColor, paint: Callable[[QPainter], None]
    ) -> None:
        start_time = time.perf_counter()
        self._clear_pixmap(size, ratio, color)
        with QPainter(self.pixmap) as painter:
            paint(painter)
        self.paint_seconds = time.perf_counter() - start_time

    def _clear_pixmap(self, size: QSize, ratio: float, color: QColor) -> None:
        if self.pixmap.size() != size * ratio:
            self.pixmap = QPixmap(size * ratio)
        self.pixmap.setDevicePixelRatio(ratio)
        self.pixmap.fill(color)

    def repaint_rect(self, rect: QRectF, color: QColor, paint: Callable[[QPainter, QRectF], None]) -> None:
        """Paint `rect` on its own pixmap, since Qt culls by the device faster than by a clip."""
        ratio = self.pixmap.devicePixelRatio()
        pixels = QRectF(rect.topLeft() * ratio, rect.size() * ratio).toAlignedRect() & self.pixmap.rect()
        if pixels.isEmpty():
            return
        rect = QRectF(pixels.topLeft().toPointF() / ratio, pixels.size().toSizeF() / ratio)
        patch = QPixmap(pixels.size())
        patch.setDevicePixelRatio(ratio)
        patch.fill(color)
        with QPainter(patch) as painter:
            painter.translate(-rect.topLeft())
            paint(painter, rect)
        with QPainter(self.pixmap) as painter:
            painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_Source)
            painter.drawPixmap(rect.topLeft(), patch)

    def scroll_by(
        self, shift: QPoint, size: QSize, color: QColor, paint: Callable[[QPainter, QRectF], None]
    ) -> None:
        """Move the content by `shift` device pixels, grow to `size`, and paint the exposed strips."""
        old_pixmap, ratio = self.pixmap, self.pixmap.devicePixelRatio()
        if old_pixmap.size() == size * ratio:
            self.pixmap.scroll(shift.x(), shift.y(), old_pixmap.rect())
        else:
            self._clear_pixmap(size, ratio, color)
            with QPainter(self.pixmap) as painter:
                painter.drawPixmap(shift.toPointF() / ratio, old_pixmap)
        strip: QRect
        exposed_region = QRegion(self.pixmap.rect()).subtracted(QRegion(old_pixmap.rect().translated(shift)))
        for strip in exposed_region:  # type: ignore[attr-defined]  # the stubs omit the sequence protocol
            rect = QRectF(strip.topLeft().toPointF() / ratio, strip.size().toSizeF() / ratio)
            self.repaint_rect(rect, color, paint)


class SceneLayers:
    """Repaints only the layer that changed: new results leave the arcs alone, and a selection most nodes.

    A draft is faster still. Panning scrolls the layers, and a drag repaints only the arcs that move.
    """

    def __init__(self) -> None:
        self._backdrop, self._nodes = _Layer(), _Layer()
        self.scene_painter: ScenePainter | None = None
        """The scene and the camera that the layers show."""
        self._settings: object = None
        self._routes: object = None
        self._moving_arcs: Bools | None = None
        """The arcs that the backdrop omits during a drag."""
        self._pan_origin: QPoint | None = None
        """During a pan, the layers' top left corner in the viewport, in device pixels."""

    @property
    def paint_seconds(self) -> float:
        """The time that a complete repaint takes."""
        return self._backdrop.paint_seconds + self._nodes.paint_seconds

    def update_layers(
        self, scene: Scene, style: Style, camera: Camera, size: QSize, ratio: float, *, allows_draft: bool
    ) -> None:
        """Bring the layers up to date. `ratio` is the device pixel ratio."""
        old, new = self.scene_painter, ScenePainter(scene, style, camera, size)
        if allows_draft and old is not None and old.camera.scale == camera.scale:
            new.detail = old.detail  # another level would need a complete repaint in mid-gesture
        settings = style, size, ratio, camera.scale, new.detail, get_probability_format()
        is_pan = old is not None and (old.camera != camera or self._pan_origin is not None)
        if old is None or settings != self._settings:
            self._repaint_layers(new, ratio)
        elif not is_pan:
            self._update_content(old, new, ratio, allows_draft)
        elif allows_draft and old.scene is scene and self._routes is scene.diagram.routes:
            new = self._pan_layers(old, camera, ratio)
        else:
            self._repaint_layers(new, ratio)
        self.scene_painter, self._settings, self._routes = new, settings, scene.diagram.routes

    def paint_layers(self, painter: QPainter) -> None:
        assert self.scene_painter is not None
        origin = QPointF(self._pan_origin or QPoint()) / self._backdrop.pixmap.devicePixelRatio()
        painter.drawPixmap(origin, self._backdrop.pixmap)
        if self._moving_arcs is not None:
            self.scene_painter.paint_arcs(painter, arc_mask=self._moving_arcs)
        painter.drawPixmap(origin, self._nodes.pixmap)
        self.scene_painter.paint_labels(painter)

    def _repaint_layers(self, new: ScenePainter, ratio: float) -> None:
        self._pan_origin = None
        self._repaint_backdrop(new, ratio)
        self._repaint_nodes(new, ratio)

    def _repaint_backdrop(self, new: ScenePainter, ratio: float, moving_arcs: Bools | None = None) -> None:
        self._moving_arcs = moving_arcs
        new.arc_plan = ArcPlan()
        self._backdrop.repaint_all(new.size, ratio, new.style.background, self._bind_backdrop_painter(new))

    def _bind_backdrop_painter(self, new: ScenePainter) -> Callable[..., None]:
        arc_mask = None if self._moving_arcs is None else ~self._moving_arcs
        return lambda painter, rect=None: new.paint_backdrop(painter, rect, arc_mask)

    def _repaint_nodes(self, new: ScenePainter, ratio: float) -> None:
        self._nodes.repaint_all(new.size, ratio, QColor(Qt.GlobalColor.transparent), new.paint_nodes)

    def _pan_layers(self, old: ScenePainter, camera: Camera, ratio: float) -> ScenePainter:
        """Pan by whole device pixels towards `camera`, and return the painter of the result.

        The layers are painted only when the viewport leaves them.
        """
        shift = QPoint(round((camera.x - old.camera.x) * ratio), round((camera.y - old.camera.y) * ratio))
        camera = Camera(camera.scale, old.camera.x + shift.x() / ratio, old.camera.y + shift.y() / ratio)
        origin = (self._pan_origin or QPoint()) + shift
        if not self._backdrop.pixmap.rect().translated(origin).contains(QRect(QPoint(), old.size * ratio)):
            margin = QPoint(_OVERSCAN, _OVERSCAN)
            size = old.size + QSize(2 * _OVERSCAN, 2 * _OVERSCAN)
            larger = old.with_viewport(camera.with_pan(margin.toPointF()), size)
            shift, origin = origin + margin * ratio, -margin * ratio
            self._backdrop.scroll_by(shift, size, old.style.background, self._bind_backdrop_painter(larger))
            self._nodes.scroll_by(shift, size, QColor(Qt.GlobalColor.transparent), larger.paint_nodes)
        self._pan_origin = origin
        return old.with_viewport(camera, old.size)

    def _update_content(self, old: ScenePainter, new: ScenePainter, ratio: float, allows_draft: bool) -> None:
        scene, diagram, old_diagram = new.scene, new.scene.diagram, old.scene.diagram
        changed_fields = _find_changed_fields(old.scene, scene)
        new.arc_plan = old.arc_plan
        has_new_routes = self._routes is not diagram.routes
        has_same_items = diagram.variables is old_diagram.variables
        is_drag = (
            allows_draft
            and has_same_items
            and changed_fields == {"diagram"}
            and all(box is old_diagram.frames[name] for name, box in diagram.frames.items())
            and np.array_equal(diagram.note_boxes, old_diagram.note_boxes)
        )
        if is_drag:
            if self._moving_arcs is None:
                moving_arcs = np.zeros(len(diagram.arcs), np.bool_)
                moving_arcs[diagram.find_incident_arcs(_find_moved_nodes(old.scene, scene))] = True
                self._repaint_backdrop(new, ratio, moving_arcs)
        elif (
            has_new_routes
            or changed_fields - _FIELDS_IGNORED_BY_BACKDROP
            or scene.intervened_arcs != old.scene.intervened_arcs
            or (self._moving_arcs is not None and not allows_draft)
        ):
            self._repaint_backdrop(new, ratio)
        # Badges avoid arrowheads, so new routes can change any node.
        affects_all = changed_fields - _FIELDS_OF_SINGLE_ITEMS or (has_new_routes and not is_drag)
        # A collapsed submodel counts the selected nodes in it.
        if not has_same_items or affects_all or (diagram.group_view and "selected_nodes" in changed_fields):
            self._repaint_nodes(new, ratio)
        elif changed_fields:
            toggled = np.setxor1d(scene.selected_indices, old.scene.selected_indices, assume_unique=True)
            moved = _find_moved_nodes(old.scene, scene)
            dirty_rect = new.compute_dirty_rect(toggled, moved) | old.compute_dirty_rect(toggled, moved)
            self._nodes.repaint_rect(dirty_rect, QColor(Qt.GlobalColor.transparent), new.paint_nodes)


def _find_changed_fields(old: Scene, new: Scene) -> set[str]:
    names = (field.name for field in dataclasses.fields(Scene))
    return {
        name
        for name in names
        if getattr(old, name) is not getattr(new, name) and getattr(old, name) != getattr(new, name)
    }


def _find_moved_nodes(old: Scene, new: Scene) -> Ints:
    return np.flatnonzero((old.diagram.boxes != new.diagram.boxes).any(axis=1))
