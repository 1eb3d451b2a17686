"""The path from the whole network to the entered submodel."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QHBoxLayout, QToolButton, QWidget

from bayesdesk.core.translation import gettext
from bayesdesk.gui.widgets.labels import TextLabel
from bayesdesk.gui.widgets.theme import escape_mnemonics, escape_tooltip
lazy from bayesdesk.gui.canvas.context import CanvasContext

BREADCRUMB_HEIGHT = 36
"""The space that the breadcrumb takes at the top of the canvas."""
_MAX_TITLE_WIDTH = 180
_MAX_LEVEL_COUNT = 4


class Breadcrumb(QFrame):
    def __init__(self, context: CanvasContext) -> None:
        super().__init__(context.widget, frameShape=QFrame.Shape.StyledPanel)
        self._context = context
        self._levels: list[tuple[str | None, str]] = []
        self.buttons: list[QToolButton] = []
        self._layout = QHBoxLayout(self)
        self._layout.setContentsMargins(2, 1, 2, 1)
        self._layout.setSpacing(0)
        self._layout.setSizeConstraint(QHBoxLayout.SizeConstraint.SetFixedSize)
        self.setAutoFillBackground(True)
        self.setAccessibleName(gettext("Submodel path"))
        self.setCursor(Qt.CursorShape.ArrowCursor)
        self.setAttribute(Qt.WidgetAttribute.WA_NoMousePropagation)
        self.move(6, 4)
        self.hide()

    def update_from_view(self) -> None:
        diagram = self._context.diagram
        view, levels = diagram.group_view, list[tuple[str | None, str]]()
        if view and view.entered is not None:
            levels.append((None, diagram.network.name or gettext("Network")))
            levels += [(name, view.tree.groups[name].title) for name in view.tree.get_path(view.entered)]
        if len(levels) > _MAX_LEVEL_COUNT + 1:
            levels[1 : 1 - _MAX_LEVEL_COUNT] = [(levels[-_MAX_LEVEL_COUNT][0], "…")]
        if levels != self._levels:
            self._levels = levels
            self._create_buttons()
        self.setVisible(bool(levels))

    def _create_buttons(self) -> None:
        for widget in self.findChildren(QWidget):
            self._layout.removeWidget(widget)
            widget.hide()
            widget.deleteLater()
        self.buttons = []
        for index, (name, title) in enumerate(self._levels):
            if index:
                self._layout.addWidget(TextLabel("›", "muted", wrap=False))
            text = self.fontMetrics().elidedText(title, Qt.TextElideMode.ElideRight, _MAX_TITLE_WIDTH)
            button = QToolButton(autoRaise=True)
            button.setText(escape_mnemonics(text))
            button.setToolTip(escape_tooltip(title))
            font = button.font()
            font.setBold(index == len(self._levels) - 1)
            button.setFont(font)
            button.clicked.connect(partial(self._on_level_clicked, name))
            self._layout.addWidget(button)
            self.buttons.append(button)

    def _on_level_clicked(self, name: str | None, checked: bool = False) -> None:
        self._context.widget.setFocus()
        self._context.enter_group(name)
