"""A widget that displays a scene, with panning and zooming."""

import math

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import QNativeGestureEvent, QPainter, QPaintEvent, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QWidget

from bayesdesk.gui.canvas.route_finisher import RouteFinisher
from bayesdesk.gui.rendering.camera import Camera
from bayesdesk.gui.rendering.diagram import Diagram
from bayesdesk.gui.rendering.primitives import inflate_rect
from bayesdesk.gui.rendering.scene import Scene
from bayesdesk.gui.rendering.scene_layers import SceneLayers
from bayesdesk.gui.rendering.scene_painter import FULL_DETAIL_SCALE
from bayesdesk.gui.rendering.style import Style, get_style
from bayesdesk.gui.widgets import theme
from bayesdesk.model.network import Network

_ZOOM_STEP = 2**0.25
_FRAME_SECONDS = 0.008
_IDLE_MILLISECONDS = 90
_MIN_INITIAL_FIT_SCALE = 0.4
"""Down to this scale, titles fit inside their nodes."""


def get_wheel_offset(event: QWheelEvent) -> QPointF:
    """Return the distance that `event` pans, in pixels. Shift makes a vertical wheel horizontal."""
    offset = QPointF(event.angleDelta()) * 0.6 if event.pixelDelta().isNull() else QPointF(event.pixelDelta())
    is_turned = event.modifiers() & Qt.KeyboardModifier.ShiftModifier and not offset.x()
    return QPointF(offset.y(), 0) if is_turned else offset


class SceneView(QWidget):
    """Caches the rendered scene in `SceneLayers`, so that hovering does not repaint it.

    If rendering exceeds `_FRAME_SECONDS`, it shows drafts until input is idle, and zooming scales the layers.
    """

    viewport_changed = Signal()

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.scene = Scene(Diagram(Network()))
        self.camera = Camera()
        self._layers = SceneLayers()
        self._idle_timer = QTimer(self, singleShot=True, interval=_IDLE_MILLISECONDS)
        self._idle_timer.timeout.connect(self.update)
        self._route_finisher = RouteFinisher(self)
        self._route_finisher.finished.connect(self.update)
        theme.theme_changed.connect(self.update)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setMinimumSize(160, 100)

    @property
    def colors(self) -> Style:
        return get_style(theme.get_colors().dark)

    @property
    def visible_area(self) -> QRectF:
        """The visible rectangle, in diagram coordinates."""
        return self.camera.get_visible_area(self.size())

    @property
    def viewport_center(self) -> QPointF:
        return QRectF(self.rect()).center()

    @property
    def painted_scene(self) -> Scene | None:
        """The scene in the cached layers, which `scene` replaces at the next paint event."""
        return self._layers.scene_painter.scene if self._layers.scene_painter else None

    def show_scene(self, scene: Scene) -> None:
        self.scene = scene
        self._idle_timer.stop()
        self.update()

    def defer_rendering(self) -> None:
        """Allow a draft of the latest change until input is idle, if rendering is slow."""
        if self._layers.paint_seconds > _FRAME_SECONDS:
            self._idle_timer.start()

    def set_camera(self, camera: Camera) -> None:
        self.camera = camera
        self._idle_timer.stop()
        self.viewport_changed.emit()
        self.update()

    def set_camera_debounced(self, camera: Camera) -> None:
        """Set `camera`, and defer rendering until input is idle if rendering is slow."""
        self.set_camera(camera)
        self.defer_rendering()

    def zoom_to_fit(self) -> None:
        self.set_camera(self.compute_fit_camera())

    def compute_fit_camera(self) -> Camera:
        return Camera.from_area(self.scene.diagram.extent, self.size())

    def zoom_by(self, factor: float, anchor: QPointF | None = None) -> None:
        """Multiply the scale by `factor`, down to half the scale that fits the diagram or to 0.25."""
        min_scale = min(
            Camera.from_area(self.scene.diagram.extent, self.size()).scale / 2, self.camera.scale, 0.25
        )
        self.set_camera_debounced(
            self.camera.with_zoom(max(self.camera.scale * factor, min_scale), anchor or self.viewport_center)
        )

    def zoom_by_steps(self, step_count: float, anchor: QPointF | None = None) -> None:
        self.zoom_by(math.pow(_ZOOM_STEP, step_count), anchor)

    def scroll_to_rect(self, rect: QRectF) -> None:
        """Scroll the minimum distance that shows `rect`, or centre it if it is over one viewport away."""
        target, width, height = (
            inflate_rect(self.camera.transform.mapRect(rect), 14),
            self.width(),
            self.height(),
        )
        x = max(min(width - target.right(), 0), -target.left())
        y = max(min(height - target.bottom(), 0), -target.top())
        if abs(x) > width or abs(y) > height:
            x, y = (
                (width - target.width()) / 2 - target.left(),
                max(height - target.height(), 0) / 2 - target.top(),
            )
        if x or y:
            self.set_camera(self.camera.with_pan(QPointF(x, y)))

    def compute_initial_camera(self) -> Camera:
        """Return a camera that fits the diagram if that is legible, or else a legible one at a root."""
        fit_camera = self.compute_fit_camera()
        if fit_camera.scale >= _MIN_INITIAL_FIT_SCALE:
            return fit_camera
        diagram, scale = self.scene.diagram, FULL_DETAIL_SCALE * 1.4
        bounds = diagram.extent
        roots = np.delete(diagram.boxes, diagram.arcs[diagram.arcs[:, 2] == 0, 1], axis=0)
        boxes = roots if len(roots) else diagram.boxes  # collapsed submodels can form a cycle
        if not len(boxes):
            return fit_camera
        top_box = boxes[(boxes[:, 1] + 0.3 * abs(boxes[:, 0] - bounds.center().x())).argmin()].tolist()
        x = min(self.width() / 2 - scale * (top_box[0] + top_box[2]) / 2, 24 - scale * bounds.left())
        if scale * bounds.width() < self.width():
            x = self.width() / 2 - scale * bounds.center().x()
        y = min(24 - scale * bounds.top(), self.height() / 2 - scale * top_box[1])
        return Camera(scale, round(x), round(y))

    def paint_foreground(self, painter: QPainter) -> None:
        """Paint over the cached layers, in screen coordinates. Subclasses override this."""

    def paintEvent(self, event: QPaintEvent) -> None:
        layers = self._layers
        if not self._can_scale_layers():
            ratio, allows_draft = self.devicePixelRatioF(), self._idle_timer.isActive()
            layers.update_layers(
                self.scene, self.colors, self.camera, self.size(), ratio, allows_draft=allows_draft
            )
            self._route_finisher.set_diagram(self.scene.diagram)
        assert layers.scene_painter
        with QPainter(self) as painter:
            if (cached_camera := layers.scene_painter.camera).scale != self.camera.scale:
                painter.fillRect(self.rect(), self.colors.background)
                painter.setTransform(cached_camera.transform.inverted()[0] * self.camera.transform)
            layers.paint_layers(painter)
            painter.resetTransform()
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self.paint_foreground(painter)

    def _can_scale_layers(self) -> bool:
        """Return whether the layers, which were painted at another scale, are an acceptable draft."""
        cached = self._layers.scene_painter
        if cached is None or cached.scene is not self.scene or not self._idle_timer.isActive():
            return False
        required = self.visible_area
        covered = cached.area & required
        return (
            cached.camera.scale != self.camera.scale
            and self.camera.scale < 2 * cached.camera.scale
            and covered.width() * covered.height() > 0.7 * required.width() * required.height()
        )

    def hideEvent(self, event: QEvent) -> None:
        self._layers = SceneLayers()
        self._route_finisher.discard_work()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.viewport_changed.emit()

    def wheelEvent(self, event: QWheelEvent) -> None:
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self.zoom_by_steps(event.angleDelta().y() / 120, event.position())
        else:
            self.set_camera_debounced(self.camera.with_pan(get_wheel_offset(event)))

    def event(self, event: QEvent) -> bool:
        if (
            isinstance(event, QNativeGestureEvent)
            and event.gestureType() == Qt.NativeGestureType.ZoomNativeGesture
        ):
            self.zoom_by(1 + event.value(), event.position())
            return True
        return super().event(event)
