"""Labels that display plain text and never interpret it as HTML."""

from collections.abc import Callable
from typing import Literal

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QPalette
from PySide6.QtWidgets import QLabel, QPushButton, QToolButton, QVBoxLayout, QWidget

from bayesdesk.gui.widgets import theme

type Tone = Literal["text", "muted", "accent", "good", "warning", "error"]


class TextLabel(QLabel):
    """Plain text that wraps, in one of the theme's tones."""

    def __init__(self, text: str = "", tone: Tone = "text", *, bold: bool = False, wrap: bool = True) -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setWordWrap(wrap)
        self.setText(text)
        if bold:
            font = self.font()
            font.setBold(True)
            self.setFont(font)
        self.tone = tone
        self._update_palette()
        theme.theme_changed.connect(self._update_palette)

    def set_tone(self, tone: Tone) -> None:
        if tone != self.tone:
            self.tone = tone
            self._update_palette()

    def show_message(self, text: str, tone: Tone = "text") -> None:
        """Show `text`, or hide the label if `text` is empty."""
        self.setText(text)
        self.set_tone(tone)
        self.setVisible(bool(text))

    def _update_palette(self) -> None:
        palette = QPalette()
        for role in (QPalette.ColorRole.WindowText, QPalette.ColorRole.Text):
            palette.setColor(role, getattr(theme.get_colors(), self.tone))
        self.setPalette(palette)


class ElidedLabel(TextLabel):
    """A single-line label that elides its text, so that it never increases the window's minimum width."""

    def __init__(self, text: str = "", tone: Tone = "text", *, bold: bool = False) -> None:
        super().__init__(text, tone, bold=bold, wrap=False)

    def minimumSizeHint(self) -> QSize:
        return QSize(0, super().minimumSizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        area = self.contentsRect()
        text = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, area.width() + 1)
        with QPainter(self) as painter:
            painter.drawText(area, self.alignment() | Qt.TextFlag.TextSingleLine, text)


class EmptyState(QWidget):
    """A placeholder for a panel without content: a title, a hint and an optional button."""

    def __init__(
        self,
        title: str = "",
        hint: str = "",
        button_text: str = "",
        on_click: Callable[[], object] | None = None,
    ) -> None:
        super().__init__()
        self.title = TextLabel(title, "muted", bold=True)
        self.hint = TextLabel(hint, "muted")
        self.button = QPushButton(button_text)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(18, 4, 18, 4)
        layout.addStretch()
        for label in (self.title, self.hint):
            label.setAlignment(Qt.AlignmentFlag.AlignCenter)
            layout.addWidget(label)
        layout.addWidget(self.button, alignment=Qt.AlignmentFlag.AlignCenter)
        layout.addStretch()
        self.button.setVisible(bool(button_text))
        if on_click is not None:
            self.button.clicked.connect(lambda: on_click())

    def set_text(self, title: str, hint: str = "") -> None:
        self.title.setText(title)
        self.hint.setText(hint)


def create_icon_button(icon: str, name: str, on_click: Callable[[], object]) -> QToolButton:
    """Return a flat icon button with `name` as its tooltip and accessible name."""
    button = QToolButton(autoRaise=True)
    button.setIcon(theme.load_icon(icon))
    button.setToolTip(name)
    button.setAccessibleName(name)
    button.clicked.connect(lambda: on_click())
    return button
