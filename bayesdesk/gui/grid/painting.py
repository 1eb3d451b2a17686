"""Painting of the grid's cells and headings."""

import math

from PySide6.QtCore import QPoint, QRect, Qt
from PySide6.QtGui import QColor, QHelpEvent, QPainter, QPalette, QPen
from PySide6.QtWidgets import QToolTip

from bayesdesk.gui.grid.grid_data import GridData
from bayesdesk.gui.rendering.table_status import STATUS_MARKERS, TableStatus
from bayesdesk.gui.widgets import theme
from bayesdesk.gui.widgets.theme import blend_colors

CELL_PADDING = 7

_MARKER_SIZE = 8
_TRUNCATED_END_LENGTH = 300
_ALIGN_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


def truncate_middle(text: str) -> str:
    """Return `text` with its middle elided, so that a very long rule condition is fast to measure."""
    return (
        text
        if len(text) <= 2 * _TRUNCATED_END_LENGTH
        else f"{text[:_TRUNCATED_END_LENGTH]}…{text[-_TRUNCATED_END_LENGTH:]}"
    )


def show_tooltip(event: QHelpEvent, text: str) -> None:
    QToolTip.showText(event.globalPos(), theme.escape_tooltip(truncate_middle(text)))


class HeadingPainter:
    """Paints the headings of one frame, with the colours computed once."""

    def __init__(self, painter: QPainter, palette: QPalette, *, centered: bool = False) -> None:
        self._painter = painter
        self._background, self._text_color = palette.window().color(), palette.text().color()
        self._highlight_color = blend_colors(self._background, palette.highlight().color(), 0.22)
        self._line_color = blend_colors(self._background, self._text_color, 0.2)
        horizontal = Qt.AlignmentFlag.AlignHCenter if centered else Qt.AlignmentFlag.AlignLeft
        self._alignment = horizontal | Qt.AlignmentFlag.AlignVCenter

    def paint_heading(self, rect: QRect, text: str, highlighted: bool = False) -> None:
        painter, metrics = self._painter, self._painter.fontMetrics()
        painter.fillRect(rect, self._line_color)
        background = self._highlight_color if highlighted else self._background
        painter.fillRect(rect.adjusted(0, 0, -1, -1), background)
        text, inner = " ".join(truncate_middle(text).split()), rect.adjusted(CELL_PADDING, 0, -3, 0)
        if metrics.horizontalAdvance(text) > inner.width():
            inner = rect.adjusted(2, 0, -1, 0)
            text = metrics.elidedText(text, Qt.TextElideMode.ElideMiddle, inner.width())
        painter.setPen(self._text_color)
        painter.drawText(inner, self._alignment, text)


def paint_note_marker(painter: QPainter, rect: QRect) -> None:
    """Paint a triangle in the top right corner of `rect`, as a spreadsheet marks a comment."""
    corner = rect.topRight()
    painter.save()
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(theme.get_colors().warning)
    painter.drawPolygon([corner, corner - QPoint(_MARKER_SIZE, 0), corner + QPoint(0, _MARKER_SIZE)])
    painter.restore()


def get_heatmap_color(colors: theme.Colors, base_color: QColor, shade: float) -> QColor:
    """Return the background for `shade`, from -1 to 1."""
    return blend_colors(base_color, colors.good if shade > 0 else colors.error, 0.42 * min(abs(shade), 1))


def format_cell(grid_data: GridData, row: int, column: int) -> str:
    if column >= len(grid_data.columns):
        summary_index = column - len(grid_data.columns)
        return (
            STATUS_MARKERS[grid_data.get_row_status(row)] if summary_index == 0 else ""
        ) + grid_data.summary_columns[summary_index].get_text(row)
    value = grid_data.values.item(row, column)
    if math.isnan(value):
        return ""
    format_rounded = grid_data.cell_format.format_rounded
    return format_rounded(value, 2 if value < 0.01 else 3) if grid_data.is_narrow else format_rounded(value)


class CellPainter:
    """Paints the cells of one frame, with the colours computed once."""

    def __init__(self, painter: QPainter, palette: QPalette, grid_data: GridData, focused: bool) -> None:
        self._painter, self._grid_data = painter, grid_data
        self._base_color, self._text_color = palette.base().color(), palette.text().color()
        self._accent = theme.get_colors().accent
        self._muted_color = blend_colors(self._base_color, self._text_color, 0.6)
        self._grid_line_color = blend_colors(self._base_color, self._text_color, 0.14)
        self._cursor_pen = QPen(self._accent if focused else self._muted_color, 2 if focused else 1)
        self._selection_color = QColor(self._accent if focused else self._muted_color)
        self._selection_color.setAlpha(70)
        colors = theme.get_colors()
        self._status_colors = {TableStatus.INVALID: colors.error, TableStatus.UNSPECIFIED: colors.warning}

    def paint_cell(self, rect: QRect, row: int, column: int, selected: bool, text: str | None) -> None:
        """Paint one cell. A non-empty `text` replaces the cell's formatted value."""
        painter = self._painter
        background, foreground = self._get_cell_colors(row, column)
        painter.fillRect(rect, self._grid_line_color)
        inner = rect.adjusted(0, 0, -1, -1)
        painter.fillRect(inner, background)
        if selected:
            painter.fillRect(inner, self._selection_color)
        painter.setPen(foreground)
        text = text or format_cell(self._grid_data, row, column)
        text_rect = rect.adjusted(2, 0, -CELL_PADDING, 0)
        if len(text) > 8 and painter.fontMetrics().horizontalAdvance(text) > text_rect.width():
            # Clipping could hide the exponent, so use fewer digits instead.
            is_value = self._is_value_column(column)
            if is_value:
                text = self._grid_data.cell_format.format_rounded(self._grid_data.values.item(row, column), 2)
            if not (is_value and "e" in text):
                text = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, text_rect.width())
        painter.drawText(text_rect, _ALIGN_RIGHT, text)
        if (row, column) in self._grid_data.locked_cells:
            theme.load_icon("lock").paint(painter, rect.left() + 2, rect.center().y() - 6, 12, 12)
        if self._grid_data.is_cell_changed(row, column):
            offset = 16 if (row, column) in self._grid_data.locked_cells else 4
            painter.drawText(rect.adjusted(offset, 0, 0, 0), Qt.AlignmentFlag.AlignVCenter, "Δ")
            painter.setPen(QPen(self._text_color, 1, Qt.PenStyle.DashLine))
            painter.drawRect(inner.adjusted(0, 0, -1, -1))

    def paint_cursor(self, rect: QRect) -> None:
        self._painter.setPen(self._cursor_pen)
        self._painter.drawRect(rect.adjusted(1, 1, -2, -2))

    def _is_value_column(self, column: int) -> bool:
        return column < len(self._grid_data.columns)

    def _get_cell_colors(self, row: int, column: int) -> tuple[QColor, QColor]:
        if (status := self._grid_data.get_row_status(row)) is not TableStatus.COMPLETE:
            color = self._status_colors[status]
            background = (
                blend_colors(self._base_color, color, 0.14)
                if status is TableStatus.INVALID
                else self._base_color
            )
            return background, self._text_color if self._is_value_column(column) else color
        if not self._is_value_column(column):
            return self._base_color, self._muted_color
        fraction = self._grid_data.get_shade(row, column)
        if not abs(fraction) > 0:
            return self._base_color, self._muted_color
        return get_heatmap_color(theme.get_colors(), self._base_color, fraction), self._text_color
