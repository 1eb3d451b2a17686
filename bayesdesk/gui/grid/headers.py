"""The grid's headers, grouped by the parents' states."""

from collections.abc import Callable, Iterator
from itertools import groupby

from PySide6.QtCore import QEvent, QPoint, QRect, QSize, Qt, Signal
from PySide6.QtGui import QHelpEvent, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QHeaderView, QWidget

from bayesdesk.core.translation import gettext
from bayesdesk.gui.grid.grid_data import Axis
from bayesdesk.gui.grid.painting import (
    CELL_PADDING,
    HeadingPainter,
    paint_note_marker,
    show_tooltip,
    truncate_middle,
)

_MAX_BAND_WIDTH = 260
_MIN_BAND_WIDTH = 44
_LINE_PADDING = 4
_BOLD_WIDTH_FACTOR = 1.15
"""The width of bold text relative to regular text."""


class GroupedHeader(QHeaderView):
    """Paints only the visible sections, so its cost is independent of the table's size.

    Each level of the axis has a band. If the bands do not all fit, the outer levels share the first.
    """

    sections_selected = Signal(int, int, bool)
    """The first and last clicked section, and whether they are added to the selection."""
    section_dragged = Signal(int, int)

    def __init__(self, orientation: Qt.Orientation, parent: QWidget) -> None:
        super().__init__(orientation, parent)
        self.is_horizontal = orientation == Qt.Orientation.Horizontal
        self.axis = Axis()
        self.title = ""
        """A heading in a band of its own, which spans the entries of the axis."""
        self._title_depth = 0
        self.summary_titles: tuple[str, ...] = ()
        self.get_note: Callable[[int], str] = lambda section: ""
        self.bands: list[tuple[range, int]] = []
        self.fits_unscaled = True
        self.current_section = -1
        self.draggable = False
        self.default_title = gettext("Probability")
        self._pressed_section = self._drop_section = -1
        if not self.is_horizontal:
            self.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)

    @property
    def line_height(self) -> int:
        return self.fontMetrics().height() + _LINE_PADDING

    def lay_out_bands(self, available_depth: int) -> None:
        """Allocate at most `available_depth` pixels among the levels."""
        level_count = len(self.axis.levels)
        self._title_depth = self._compute_title_depth(available_depth)
        available_depth = max(available_depth - self._title_depth, 1)
        max_bands = max(1, available_depth // (self.line_height if self.is_horizontal else _MIN_BAND_WIDTH))
        merged_count = max(1, level_count - max_bands + 1)
        ranges = [
            range(min(merged_count, level_count)),
            *(range(level, level + 1) for level in range(merged_count, level_count)),
        ]
        depths = [
            self.line_height if self.is_horizontal else self._compute_band_width(levels) for levels in ranges
        ]
        scale = 1 if self.is_horizontal else min(1, available_depth / sum(depths))
        self.fits_unscaled = scale == 1
        self.bands = [(levels, int(depth * scale)) for levels, depth in zip(ranges, depths, strict=True)]

    def compute_title_width(self) -> int:
        """Return the width that the corner requires for vertically stacked titles."""
        widths = map(self.fontMetrics().horizontalAdvance, map(self.get_band_title, range(len(self.bands))))
        return min(_MAX_BAND_WIDTH, int(max(widths, default=0) * _BOLD_WIDTH_FACTOR) + 3 * CELL_PADDING)

    def ensure_width(self, min_width: int) -> None:
        levels, depth = self.bands[-1]
        self.bands[-1] = levels, depth + max(0, min_width - self.sizeHint().width())

    def get_band_title(self, band: int) -> str:
        return ", ".join(self.axis.levels[level].title for level in self.bands[band][0])

    def get_band_extent(self, band: int) -> tuple[int, int]:
        return self._title_depth + sum(depth for _, depth in self.bands[:band]), self.bands[band][1]

    def find_band_at(self, depth: int) -> int:
        return sum(depth >= self.get_band_extent(band)[0] for band in range(1, len(self.bands)))

    def get_section_rect(self, section: int) -> QRect:
        """Return the rectangle of the innermost heading of `section`."""
        return self._get_span_rect(section, section, *self.get_band_extent(len(self.bands) - 1))

    def iterate_sections(self, start: int, end: int) -> Iterator[tuple[int, int, int]]:
        """Yield (section, position, size) for each section between the pixels `start` and `end`."""
        first, last = self.logicalIndexAt(start), self.logicalIndexAt(end)
        if first >= 0:
            for section in range(first, self.count() if last < 0 else last + 1):
                yield section, self.sectionViewportPosition(section), self.sectionSize(section)

    def sizeHint(self) -> QSize:
        depth = self._total_depth
        return QSize(0, depth) if self.is_horizontal else QSize(depth, 0)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self.viewport()) as painter:
            painter.fillRect(self.viewport().rect(), self.palette().base())
            heading_painter = HeadingPainter(painter, self.palette(), centered=self.is_horizontal)
            for heading in self._iterate_headings():
                heading_painter.paint_heading(*heading)
            self._paint_title(painter, heading_painter)
            for section in self._get_visible_sections():
                if section < len(self.axis) and self.get_note(section):
                    paint_note_marker(painter, self.get_section_rect(section))
            if self._drop_section >= 0:
                edge = self._get_span_rect(
                    self._drop_section,
                    self._drop_section,
                    0,
                    self.height() if self.is_horizontal else self.width(),
                )
                painter.setPen(QPen(self.palette().highlight(), 3))
                painter.drawRect(edge.adjusted(1, 1, -2, -2))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        point = event.position().toPoint()
        if self.cursor().shape() == Qt.CursorShape.SplitHCursor:
            super().mousePressEvent(event)
        elif event.button() == Qt.MouseButton.LeftButton and 0 <= self.logicalIndexAt(point) < len(self.axis):
            group = self._find_group_at(point)
            extending = event.modifiers() & Qt.KeyboardModifier.ShiftModifier
            anchor = self.current_section if extending else group[0]
            self._pressed_section = group[0]
            additive = bool(event.modifiers() & Qt.KeyboardModifier.ControlModifier)
            self.sections_selected.emit(min(anchor, group[0]), max(anchor, group[-1]), additive)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        section = min(self.logicalIndexAt(event.position().toPoint()), len(self.axis) - 1)
        if self._pressed_section < 0:
            super().mouseMoveEvent(event)
        elif self.draggable:
            self._drop_section = section if section != self._pressed_section else -1
            self.viewport().update()
        elif section >= 0 and section != self._pressed_section:
            self.sections_selected.emit(
                min(self._pressed_section, section), max(self._pressed_section, section), False
            )

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        pressed, drop = self._pressed_section, self._drop_section
        self._pressed_section = self._drop_section = -1
        super().mouseReleaseEvent(event)
        if drop >= 0:
            self.viewport().update()
            self.section_dragged.emit(pressed, drop)

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and 0 <= (section := self.logicalIndexAt(event.pos())) < len(
            self.axis
        ):
            has_titles = any(level.title for level in self.axis.levels)
            text = self.axis.describe_entry(section) if has_titles else "".join(self.axis.get_labels(section))
            show_tooltip(event, f"{text}\n{self.get_note(section)}".strip())
            return True
        return super().viewportEvent(event)

    @property
    def _total_depth(self) -> int:
        return self._title_depth + sum(depth for _, depth in self.bands)

    def _compute_title_depth(self, available_depth: int) -> int:
        if not self.title or self.is_horizontal:
            return self.line_height * bool(self.title)
        width = self.fontMetrics().horizontalAdvance(truncate_middle(self.title)) * _BOLD_WIDTH_FACTOR
        return min(int(width) + 2 * CELL_PADDING, available_depth // 2)

    def _paint_title(self, painter: QPainter, heading_painter: HeadingPainter) -> None:
        if self.title and len(self.axis):
            rect = self._get_span_rect(0, len(self.axis) - 1, 0, self._title_depth) & self.viewport().rect()
            font = painter.font()
            font.setBold(True)
            painter.setFont(font)
            heading_painter.paint_heading(rect, self.title)

    def _get_visible_sections(self) -> list[int]:
        length = self.width() if self.is_horizontal else self.height()
        return [section for section, _, _ in self.iterate_sections(0, length)]

    def _iterate_headings(self) -> Iterator[tuple[QRect, str, bool]]:
        visible_sections, viewport_rect = self._get_visible_sections(), self.viewport().rect()
        labels = {
            section: self.axis.get_labels(section) for section in visible_sections if section < len(self.axis)
        }
        for band, (levels, _) in enumerate(self.bands):
            innermost = band == len(self.bands) - 1
            extent = self.get_band_extent(band)
            keys = {index: index if innermost else labels[index][: levels.stop] for index in labels}
            for _, members in groupby(keys, keys.__getitem__):
                group = list(members)
                text = (
                    ", ".join(labels[group[0]][levels.start : levels.stop]) if levels else self.default_title
                )
                rect = self._get_span_rect(group[0], group[-1], *extent)
                yield (
                    rect if innermost else rect & viewport_rect,
                    text,
                    self.current_section in group,
                )
        for section in visible_sections[len(labels) :]:
            yield (
                self._get_span_rect(section, section, 0, self._total_depth),
                self.summary_titles[section - len(self.axis)],
                False,
            )

    def _get_span_rect(self, first: int, last: int, offset: int, depth: int) -> QRect:
        start = self.sectionViewportPosition(first)
        length = self.sectionViewportPosition(last) + self.sectionSize(last) - start
        return (
            QRect(start, offset, length, depth) if self.is_horizontal else QRect(offset, start, depth, length)
        )

    def _find_group_at(self, point: QPoint) -> range:
        levels = self.bands[self.find_band_at(point.y() if self.is_horizontal else point.x())][0]
        return self.axis.get_group_range(self.logicalIndexAt(point), levels.stop - 1)

    def _compute_band_width(self, levels: range) -> int:
        measure = self.fontMetrics().horizontalAdvance
        band_levels = self.axis.levels[levels.start : levels.stop]
        labels_width = sum(
            measure(truncate_middle(max(level.labels, key=len))) + CELL_PADDING for level in band_levels
        )
        title_width = (
            measure(band_levels[0].title if band_levels else self.default_title) * _BOLD_WIDTH_FACTOR
            + CELL_PADDING
        )
        limit = _MAX_BAND_WIDTH * (2 if len(self.axis.levels) == 1 else 1)
        return min(limit, max(_MIN_BAND_WIDTH, int(max(labels_width, title_width)) + 2 * CELL_PADDING))
