"""Non-modal banners below the canvas, for messages and confirmations."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QColor, QKeyEvent, QPainter, QPaintEvent, QResizeEvent, QShortcut
from PySide6.QtWidgets import QHBoxLayout, QPushButton, QSizePolicy, QVBoxLayout, QWidget

from bayesdesk.core.translation import gettext
from bayesdesk.gui.widgets import theme
from bayesdesk.gui.widgets.labels import TextLabel, create_icon_button

_MAX_BANNERS = 3
_MAX_TEXT_LENGTH = 420
_ICONS = {
    "info": "information-outline",
    "question": "help-circle-outline",
    "warning": "alert-outline",
    "error": "alert-circle-outline",
}


@dataclass(frozen=True)
class Message:
    text: str
    tone: Literal["info", "question", "warning", "error"] = "info"
    buttons: Sequence[tuple[str, Callable[[], object]]] = ()
    key: str = "notice"
    """A message replaces the last one with the same key."""
    auto_dismiss: bool = False


class Banner(QWidget):
    def __init__(self, message: Message, dismiss: Callable[[], None]) -> None:
        super().__init__()
        self.message = message
        self._dismiss = dismiss
        self.setAccessibleName(message.text)
        self.label = TextLabel(message.text)
        if len(message.text) > _MAX_TEXT_LENGTH:
            self.label.setText(message.text[:_MAX_TEXT_LENGTH] + "…")
            self.label.setToolTip(theme.escape_tooltip(message.text[:4000]))
        self.label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.label.setMinimumWidth(120)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(36, 5, 5, 5)
        layout.addWidget(self.label, 1)
        self.buttons = [QPushButton(theme.escape_mnemonics(text)) for text, _ in message.buttons]
        for button, (_, callback) in zip(self.buttons, message.buttons, strict=True):
            button.setAutoDefault(True)
            button.clicked.connect(partial(self._on_button_clicked, callback))
            layout.addWidget(button)
        close_text = gettext("Cancel (Esc)") if message.tone == "question" else gettext("Dismiss")
        layout.addWidget(create_icon_button("close", close_text, dismiss))
        if message.tone == "question":  # wherever the focus is, unless a field uses Escape itself
            QShortcut(Qt.Key.Key_Escape, self, dismiss).activatedAmbiguously.connect(dismiss)
        if message.auto_dismiss:
            QTimer.singleShot(4000 + 50 * len(message.text), self, dismiss)

    def _on_button_clicked(self, callback: Callable[[], object], checked: bool = False) -> None:
        self._dismiss()
        callback()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self._dismiss()
        else:
            super().keyPressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        colors = theme.get_colors()
        tone: QColor = getattr(colors, self.message.tone, colors.accent)
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), theme.blend_colors(colors.surface, tone, 0.13))
            painter.fillRect(0, 0, self.width(), 1, theme.blend_colors(colors.surface, tone, 0.5))
            theme.load_icon(_ICONS[self.message.tone], tone).paint(
                painter, 9, self.height() // 2 - 10, 20, 20
            )


class BannerStack(QWidget):
    height_increased = Signal(int)
    """Emitted with the increase, in pixels."""

    def __init__(self) -> None:
        super().__init__()
        self.banners_by_key: dict[str, Banner] = {}
        self._layout = QVBoxLayout(self)
        self._layout.setContentsMargins(0, 0, 0, 0)
        self._layout.setSpacing(0)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)

    @property
    def text(self) -> str:
        return "\n".join(banner.message.text for banner in self.banners_by_key.values())

    def post_message(self, message: Message) -> None:
        self.dismiss_message(message.key)
        if len(self.banners_by_key) >= _MAX_BANNERS:
            self.dismiss_message(
                min(self.banners_by_key, key=lambda key: bool(self.banners_by_key[key].buttons))
            )
        banner = self.banners_by_key[message.key] = Banner(message, lambda: self.dismiss_message(message.key))
        self._layout.addWidget(banner)
        banner.show()
        if message.tone == "question" and banner.buttons:
            banner.buttons[0].setFocus()

    def dismiss_message(self, key: str) -> None:
        if (banner := self.banners_by_key.pop(key, None)) is not None:
            banner.hide()
            banner.deleteLater()

    def resizeEvent(self, event: QResizeEvent) -> None:
        if (increase := event.size().height() - event.oldSize().height()) > 0:
            self.height_increased.emit(increase)
