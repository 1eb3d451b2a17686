"""An overview of the whole diagram, shown while part of a large one is outside the viewport."""

from operator import is_not

import numpy as np
from PySide6.QtCore import QRectF, QSize, Qt, QTimer
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QPen, QPixmap
from PySide6.QtWidgets import QWidget

from bayesdesk.core.translation import gettext
from bayesdesk.gui.rendering.camera import Camera
from bayesdesk.gui.rendering.primitives import fill_rect, inflate_rect, stroke_rect
from bayesdesk.gui.rendering.scene import Scene
from bayesdesk.gui.rendering.scene_painter import FULL_DETAIL_SCALE
from bayesdesk.gui.rendering.style import with_alpha
from bayesdesk.gui.widgets import theme
lazy from bayesdesk.gui.canvas.context import CanvasContext
lazy from bayesdesk.gui.rendering.box_painter import paint_boxes, paint_highlighted_boxes

_MAX_SIZE = QSize(150, 104)
_MIN_NODES = 16


class Minimap(QWidget):
    """A click or a drag centres the canvas on the corresponding point."""

    CORNER_SIZE = _MAX_SIZE + QSize(14, 14)
    """The corner of the canvas that it can cover, with a gap. Its own size is known only after rendering."""

    def __init__(self, context: CanvasContext) -> None:
        super().__init__(context.widget)
        self._context = context
        self.show_requested = True
        self._camera = Camera()
        self._pixmap = QPixmap()
        self._rendered_inputs: tuple[object, ...] = (None, None)
        self._redraw_timer = QTimer(self, singleShot=True, interval=30)
        self._redraw_timer.timeout.connect(self._render_pixmap)
        self.setAccessibleName(gettext("Overview map"))
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.hide()
        context.widget.viewport_changed.connect(self.update_from_view)
        theme.theme_changed.connect(self._render_pixmap)

    def update_from_view(self) -> None:
        context, diagram = self._context, self._context.diagram
        is_large = len(diagram.boxes) >= _MIN_NODES or (
            len(diagram.boxes) > 1
            and Camera.from_area(diagram.extent, context.widget.size()).scale < FULL_DETAIL_SCALE
        )
        should_show = self.show_requested and is_large and not context.visible_area.contains(diagram.extent)
        self.setVisible(should_show and context.widget.width() > 2.5 * _MAX_SIZE.width())
        self.move(context.widget.width() - self.width() - 8, context.widget.height() - self.height() - 8)
        if (
            should_show
            and not self._redraw_timer.isActive()
            and any(map(is_not, self._rendered_inputs, self._get_inputs(), strict=True))
        ):
            self._redraw_timer.start()

    def _get_inputs(self) -> tuple[object, ...]:
        """Return what the pixmap shows. A diagram shares these objects with the next unless they change."""
        return self._context.diagram.boxes, self._context.diagram.indices_by_color

    def _render_pixmap(self) -> None:
        diagram = self._context.diagram
        self._rendered_inputs = self._get_inputs()
        shape = diagram.extent.size().toSize().scaled(_MAX_SIZE, Qt.AspectRatioMode.KeepAspectRatio)
        self.resize(shape.expandedTo(QSize(56, 44)))
        self._camera = Camera.from_area(diagram.extent, self.size(), 6, y_offset=0)
        self._pixmap = QPixmap(self.size() * self.devicePixelRatioF())
        self._pixmap.setDevicePixelRatio(self.devicePixelRatioF())
        self._pixmap.fill(Qt.GlobalColor.transparent)
        with QPainter(self._pixmap) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing, len(diagram.boxes) < 3000)
            paint_boxes(
                painter, Scene(diagram), self._context.colors, self._camera, np.arange(len(diagram.boxes))
            )
        self.update_from_view()
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        context, style, frame = self._context, self._context.colors, inflate_rect(QRectF(self.rect()), -0.5)
        if self._pixmap.isNull():
            return
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            fill_rect(painter, frame, style.card, 6)
            painter.drawPixmap(0, 0, self._pixmap)
            paint_highlighted_boxes(painter, context.scene, style, self._camera, 0.5)
            viewport_rect = inflate_rect(
                self._camera.transform.mapRect(context.visible_area), 1
            ) & inflate_rect(frame, -1)
            fill_rect(painter, viewport_rect, with_alpha(style.accent, 30), 1)
            stroke_rect(painter, viewport_rect, QPen(style.accent, 1.2), 1)
            stroke_rect(painter, frame, QPen(style.border, 1), 6)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self._context.zoom_to_fit()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        context = self._context
        if event.buttons():
            context.set_camera_debounced(
                Camera.from_center(
                    self._camera.to_diagram(event.position()), context.widget.size(), context.camera.scale
                )
            )
