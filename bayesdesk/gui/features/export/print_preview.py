"""The image of the pages that Print would produce."""

from PySide6.QtCore import QPointF, QRectF, QSize, QSizeF, Qt
from PySide6.QtGui import QImage, QPageLayout, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from bayesdesk.core.translation import gettext
from bayesdesk.gui.features.export.pagination import Pagination
from bayesdesk.gui.widgets import theme

_MARGIN = 16
_GAP = 4


class PrintPreview(QWidget):
    """Shows the sheets as they would be joined. It paints parts of one image, so options apply at once."""

    def __init__(self, image: QImage) -> None:
        super().__init__(accessibleName=gettext("Print preview"), minimumSize=QSize(320, 260))
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.image = image
        self.pagination: Pagination | None = None
        self._scaled_image = QImage()
        self._page_layout = QPageLayout()

    def set_pages(self, page_layout: QPageLayout, pagination: Pagination | None) -> None:
        self._page_layout, self.pagination = page_layout, pagination
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        colors = theme.get_colors()
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), colors.canvas if colors.dark else colors.border)
            if self.pagination is not None:
                self._paint_sheets(painter, self.pagination)

    def _paint_sheets(self, painter: QPainter, pagination: Pagination) -> None:
        paper, printable = self._page_layout.fullRectPoints(), self._page_layout.paintRectPoints()
        counts = pagination.column_count, pagination.row_count
        grid = QSizeF(paper.width() * counts[0], paper.height() * counts[1])
        available = QSizeF(self.size() - QSize(2 * _MARGIN, 2 * _MARGIN))
        zoom = grid.scaled(available, Qt.AspectRatioMode.KeepAspectRatio).width() / grid.width()
        origin = QPointF(self.width() - zoom * grid.width(), self.height() - zoom * grid.height()) / 2
        image_zoom = zoom * printable.width() / pagination.tile_size.width()
        image = self._get_scaled_image(round(image_zoom * pagination.image_size.width()))
        for index in range(pagination.page_count):
            row, column = divmod(index, counts[0])
            corner = origin + QPointF(column * paper.width(), row * paper.height()) * zoom
            sheet = QRectF(corner, QSizeF(paper.size()) * zoom).adjusted(0, 0, -_GAP, -_GAP)
            content = QRectF(corner + QPointF(printable.topLeft()) * zoom, QSizeF(printable.size()) * zoom)
            painter.setClipRect(sheet)
            painter.fillRect(sheet, Qt.GlobalColor.white)
            painter.setClipRect(content & sheet)
            painter.drawImage(
                content.topLeft() - QPointF(pagination.get_tile(index).topLeft()) * image_zoom, image
            )

    def _get_scaled_image(self, width: int) -> QImage:
        pixel_width = max(1, round(width * self.devicePixelRatioF()))
        if self._scaled_image.width() != pixel_width:
            self._scaled_image = self.image.scaledToWidth(
                pixel_width, Qt.TransformationMode.SmoothTransformation
            )
            self._scaled_image.setDevicePixelRatio(self.devicePixelRatioF())
        return self._scaled_image
