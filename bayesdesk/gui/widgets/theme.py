"""The light and dark color schemes, and icons in the colors of the current scheme."""

import html
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal

from PySide6.QtCore import QObject, QPointF, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QColor, QFont, QGuiApplication, QIcon, QPainter, QPalette, QPen, QPixmap
from PySide6.QtWidgets import QApplication, QTabBar

from bayesdesk.gui.widgets import settings
from bayesdesk.gui.widgets.icon_font import GlyphIconEngine

type Scheme = Literal["system", "light", "dark"]

_QT_COLOR_SCHEMES: dict[Scheme, Qt.ColorScheme] = {
    "system": Qt.ColorScheme.Unknown,
    "light": Qt.ColorScheme.Light,
    "dark": Qt.ColorScheme.Dark,
}


@dataclass(frozen=True)
class Colors:
    dark: bool
    window: QColor
    surface: QColor
    """The background of tables, fields and nodes."""
    canvas: QColor
    border: QColor
    text: QColor
    muted: QColor
    accent: QColor
    selection: QColor
    """The background of selected text, whose foreground color is unchanged."""
    bar: QColor
    track: QColor
    """The empty part of a bar."""
    evidence: QColor
    preview: QColor
    good: QColor
    warning: QColor
    error: QColor
    checkbox_outline: QColor
    """Fusion draws the outline in a darker shade of this."""
    series: tuple[QColor, ...]
    """The colors of plot curves."""


def _build_colors(dark: bool, series: str, **role_values: str) -> Colors:
    role_colors = {role: QColor(value) for role, value in role_values.items()}
    return Colors(dark=dark, series=tuple(map(QColor, series.split())), **role_colors)


LIGHT = _build_colors(
    False,
    series="#2563c9 #d9730d #1a8a5a #b5399b #7a5bd6 #0e8fa3 #c4372f #6b7280",
    window="#f1f3f6",
    surface="#ffffff",
    canvas="#f9fafc",
    border="#cdd3dc",
    text="#1c2430",
    muted="#5f6b7a",
    accent="#2563c9",
    selection="#d6e4fb",
    bar="#5b93e6",
    track="#e8ecf2",
    evidence="#c9690a",
    preview="#8a4fd3",
    good="#1a7f4f",
    warning="#9a6700",
    error="#c4372f",
    checkbox_outline="#a3adba",
)
DARK = _build_colors(
    True,
    series="#6ea8ff #f5a54a #4cc38a #e879cf #b197fc #4cc9dc #ff8078 #a3adba",
    window="#23272e",
    surface="#2c313a",
    canvas="#1b1e24",
    border="#454c58",
    text="#e6e9ee",
    muted="#a0aab8",
    accent="#6ea8ff",
    selection="#31496e",
    bar="#4f8ae0",
    track="#3a404b",
    evidence="#f5a54a",
    preview="#bd93f9",
    good="#4cc38a",
    warning="#e8bf56",
    error="#ff8078",
    checkbox_outline="#f4f7fb",
)


class _Theme(QObject):
    theme_changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.colors = LIGHT
        self.scheme: Scheme = "system"
        self.system_font: QFont | None = None
        """The application's font before the first change of its size."""
        # Every icon holds these two objects, so changing them in place recolours all icons.
        self.icon_color = QColor(LIGHT.text)
        self.disabled_icon_color = QColor(LIGHT.border)


_theme = _Theme()
theme_changed = _theme.theme_changed
"""Emitted after a switch between light and dark. Widgets also get a PaletteChange event."""


def get_colors() -> Colors:
    return _theme.colors


@contextmanager
def use_light_colors() -> Iterator[None]:
    """Make `get_colors` return the light colors, as exports need. Use it on the GUI thread only."""
    previous_colors, _theme.colors = _theme.colors, LIGHT
    try:
        yield
    finally:
        _theme.colors = previous_colors


def get_scheme() -> Scheme:
    return _theme.scheme


def load_icon(name: str, color: QColor | None = None) -> QIcon:
    """Return the Material Design icon `name`, in `color` or by default in the text color."""
    icon_color = _theme.icon_color if color is None else color
    return QIcon(GlyphIconEngine(name, icon_color, _theme.disabled_icon_color))


def blend_colors(base: QColor, other: QColor, fraction: float) -> QColor:
    """Interpolate linearly from `base` (at `fraction` 0) to `other` (at 1)."""
    red, green, blue = base.red(), base.green(), base.blue()
    return QColor(
        round(red + fraction * (other.red() - red)),
        round(green + fraction * (other.green() - green)),
        round(blue + fraction * (other.blue() - blue)),
    )


def escape_tooltip(text: str) -> str:
    """Return a tooltip that displays `text` literally. Qt would otherwise auto-detect HTML."""
    return f"<p style='white-space:pre-wrap'>{html.escape(text)}</p>" if text else ""


def escape_mnemonics(text: str) -> str:
    """Return `text` on one line with '&' escaped, for a menu, tab or button."""
    return " ".join(text.replace("&", "&&").split())


def apply_scheme(scheme: Scheme) -> None:
    """Apply the color scheme `scheme` to all widgets."""
    _theme.scheme = scheme
    hints = QGuiApplication.styleHints()
    with QSignalBlocker(hints):  # if the platform supports it, this sets frames and native dialogs too
        hints.setColorScheme(_QT_COLOR_SCHEMES[scheme])
    system_is_dark = hints.colorScheme() == Qt.ColorScheme.Dark
    theme_colors = DARK if scheme == "dark" or (scheme == "system" and system_is_dark) else LIGHT
    _theme.colors = theme_colors
    _theme.icon_color.setRgba(blend_colors(theme_colors.text, theme_colors.window, 0.15).rgba())
    _theme.disabled_icon_color.setRgba(blend_colors(theme_colors.text, theme_colors.window, 0.68).rgba())
    if QApplication.style().name() != "fusion":
        QApplication.setStyle("fusion")
    _set_palettes(theme_colors)
    for widget in QApplication.allWidgets():
        if style_sheet := widget.styleSheet():
            widget.setStyleSheet(style_sheet)  # a style sheet keeps the old palette until it is set again
        if isinstance(widget, QTabBar) and (parent := widget.parentWidget()) is not None:
            parent.setPalette(QPalette())  # a tab bar's style sheet blocks palette propagation to its parent
    theme_changed.emit()


def _set_palettes(theme_colors: Colors) -> None:
    palette = _build_palette(theme_colors)
    QApplication.setPalette(palette)
    # Use a low-contrast selection color, because icons, bars and links keep their colors on it.
    item_view_palette = QPalette(palette)
    item_view_palette.setColor(QPalette.ColorRole.Highlight, theme_colors.selection)
    item_view_palette.setColor(QPalette.ColorRole.HighlightedText, theme_colors.text)
    for class_name in ("QAbstractItemView", "QMenu"):
        QApplication.setPalette(item_view_palette, class_name)  # type: ignore[arg-type]
    # Fusion outlines a checkbox in a darkened window color, which is invisible in the dark theme.
    palette.setColor(QPalette.ColorRole.Window, theme_colors.checkbox_outline)
    for class_name in ("QCheckBox", "QRadioButton"):
        QApplication.setPalette(palette, class_name)  # type: ignore[arg-type]
    # Fusion would draw a scroll bar's handle darker than its groove, so that they appear swapped.
    scroll_bar_palette = _build_palette(theme_colors)
    if theme_colors.dark:
        scroll_bar_palette.setColor(
            QPalette.ColorRole.Button, blend_colors(theme_colors.border, theme_colors.muted, 0.15)
        )
    for class_name in ("QScrollBar", "QSlider"):
        QApplication.setPalette(scroll_bar_palette, class_name)  # type: ignore[arg-type]


def _build_palette(theme_colors: Colors) -> QPalette:
    role = QPalette.ColorRole
    palette = QPalette(blend_colors(theme_colors.window, theme_colors.surface, 0.6), theme_colors.window)
    text_roles = (role.WindowText, role.Text, role.ButtonText, role.ToolTipText)
    for color_role, color in {
        **dict.fromkeys(text_roles, theme_colors.text),
        role.Base: theme_colors.surface,
        role.AlternateBase: blend_colors(theme_colors.surface, theme_colors.window, 0.55),
        role.ToolTipBase: theme_colors.surface,
        role.PlaceholderText: theme_colors.muted,
        role.Mid: theme_colors.border,
        role.Highlight: blend_colors(theme_colors.accent, theme_colors.window, 0.4)
        if theme_colors.dark
        else theme_colors.accent,
        role.HighlightedText: QColor("white"),
        role.Accent: theme_colors.accent,
        role.Link: theme_colors.accent,
        role.LinkVisited: theme_colors.accent,
    }.items():
        palette.setColor(color_role, color)
    for color_role in text_roles:
        palette.setColor(
            QPalette.ColorGroup.Disabled,
            color_role,
            blend_colors(theme_colors.text, theme_colors.window, 0.55),
        )
    return palette


def apply_font_size(point_size: int | None) -> None:
    """Set the size of the application's font, or restore the system's if `point_size` is None."""
    if point_size is not None or _theme.system_font is not None:
        _theme.system_font = _theme.system_font or QApplication.font()
        font = QFont(_theme.system_font)
        font.setPointSizeF(point_size or font.pointSizeF())
        QApplication.setFont(font)


def initialize_theme() -> None:
    """Apply the saved scheme and font size, and subscribe to changes of the system's color scheme."""
    apply_font_size(settings.get_font_size())
    saved_scheme = settings.open_settings().value("theme")
    apply_scheme(next((scheme for scheme in _QT_COLOR_SCHEMES if scheme == saved_scheme), "system"))
    QGuiApplication.styleHints().colorSchemeChanged.connect(lambda: apply_scheme(get_scheme()))


def create_logo() -> QIcon:
    """Return the application icon: two parent nodes with a common child."""
    pixmap = QPixmap(256, 256)
    pixmap.fill(Qt.GlobalColor.transparent)
    causes, effect = (QPointF(76, 82), QPointF(180, 82)), QPointF(128, 178)
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(LIGHT.accent)
        painter.drawRoundedRect(8, 8, 240, 240, 52, 52)
        painter.setPen(QPen(LIGHT.surface, 13))
        for cause in causes:
            painter.drawLine(cause, effect)
            painter.drawEllipse(cause, 25, 25)
        painter.setBrush(DARK.evidence)
        painter.drawEllipse(effect, 29, 29)
    return QIcon(pixmap)
