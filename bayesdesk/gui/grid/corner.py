"""The corner of the grid, with the parents' titles."""

from PySide6.QtCore import QEvent, QPoint, QRect, Qt, Signal
from PySide6.QtGui import QHelpEvent, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QApplication, QWidget

from bayesdesk.core.translation import gettext
from bayesdesk.gui.grid.headers import GroupedHeader
from bayesdesk.gui.grid.painting import HeadingPainter, paint_note_marker, show_tooltip


class HeaderCorner(QWidget):
    """Displays the level titles of `header`. Dragging one onto another emits `level_dragged`."""

    level_dragged = Signal(int, int)
    clicked = Signal()

    def __init__(self, header: GroupedHeader, parent: QWidget) -> None:
        super().__init__(parent)
        self.header = header
        self.draggable = False
        self.level_notes: tuple[str, ...] = ()
        self._press_point: QPoint | None = None
        self._drop_band = -1

    def find_level_at(self, point: QPoint) -> int:
        """Return the index of the level whose title is at `point`, or -1 if there is none."""
        return self.header.bands[self._find_band_at(point)][0].stop - 1

    def get_band_rect(self, band: int) -> QRect:
        offset, depth = self.header.get_band_extent(band)
        if self.header.is_horizontal:
            return QRect(0, offset, self.width(), depth)
        return QRect(offset, 0, depth, self.height())

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            font = painter.font()
            font.setBold(self.header.fits_unscaled)
            painter.setFont(font)
            heading_painter = HeadingPainter(painter, self.palette())
            for band in range(len(self.header.bands)):
                heading_painter.paint_heading(self.get_band_rect(band), self.header.get_band_title(band))
                if self._get_band_notes(band):
                    paint_note_marker(painter, self.get_band_rect(band))
            if self._drop_band >= 0:
                painter.setPen(QPen(self.palette().highlight(), 3))
                painter.drawRect(self.get_band_rect(self._drop_band).adjusted(1, 1, -2, -2))

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent):
            band = self._find_band_at(event.pos())
            lines = [self.header.get_band_title(band), *self._get_band_notes(band)]
            if self.draggable:
                lines.append(gettext("Drag onto another parent to reorder them."))
            show_tooltip(event, "\n".join(lines))
            return True
        return super().event(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._press_point = (
            event.position().toPoint() if event.button() == Qt.MouseButton.LeftButton else None
        )

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        point = event.position().toPoint()
        if self.draggable and self._press_point is not None:
            is_drag = (point - self._press_point).manhattanLength() >= QApplication.startDragDistance()
            self._drop_band = self._find_band_at(point) if is_drag else -1
            self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        press_point, dropped = self._press_point, self._drop_band >= 0
        self._press_point, self._drop_band = None, -1
        self.update()
        if press_point is not None and dropped:
            self.level_dragged.emit(
                self.find_level_at(press_point), self.find_level_at(event.position().toPoint())
            )
        elif press_point is not None:
            self.clicked.emit()

    def _get_band_notes(self, band: int) -> list[str]:
        levels = self.header.bands[band][0]
        return [note for note in self.level_notes[levels.start : levels.stop] if note]

    def _find_band_at(self, point: QPoint) -> int:
        return self.header.find_band_at(point.y() if self.header.is_horizontal else point.x())
