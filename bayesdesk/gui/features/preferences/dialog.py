"""The Preferences dialog. It is not modal, and applies and stores each change at once."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import QSignalBlocker, Qt, QTimer
from PySide6.QtGui import QFontMetrics, QKeyEvent
from PySide6.QtWidgets import (
    QApplication,
    QCheckBox,
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QSpinBox,
    QTableView,
    QVBoxLayout,
)

from bayesdesk.core import number_display
from bayesdesk.core.number_display import ProbabilityFormat
from bayesdesk.core.translation import gettext
from bayesdesk.gui.framework.workbench import Workbench
from bayesdesk.gui.widgets import language, settings, theme
from bayesdesk.gui.widgets.form_dialog import remove_button_icons
from bayesdesk.gui.widgets.labels import TextLabel
from bayesdesk.inference.exact.budget import get_default_budget
from bayesdesk.inference.system_memory import get_memory_limit

_MEGABYTE = 2**20
_SAMPLE_PROBABILITY = 0.4237288
_WIDTH_CHARS = 72


def _create_choice_box[Value](titles: Mapping[Value, str], on_chosen: Callable[[Value], object]) -> QComboBox:
    box = QComboBox()
    for value, title in titles.items():
        box.addItem(title, value)
    box.activated.connect(lambda: on_chosen(box.currentData()))
    return box


class PreferencesDialog(QDialog):
    def __init__(self, workbench: Workbench) -> None:
        super().__init__(workbench.window)
        self.setWindowTitle(gettext("Preferences"))
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._workbench = workbench
        scales = {True: gettext("Percentages"), False: gettext("Probabilities (0 to 1)")}
        system_title = gettext("Follow the System")
        schemes: dict[theme.Scheme, str] = {
            "system": system_title,
            "light": gettext("Light"),
            "dark": gettext("Dark"),
        }
        self.scale_box = _create_choice_box(scales, self._set_scale)
        self.decimals_box = QSpinBox()
        self.decimals_box.valueChanged.connect(self._set_decimal_count)
        self.sample_label = TextLabel(tone="muted", wrap=False)
        self.cpt_scale_box = _create_choice_box(scales, self._set_cpt_scale)
        self.theme_box = _create_choice_box(schemes, self._set_scheme)
        self.font_size_box = QSpinBox(suffix=gettext(" pt"))
        self.font_size_box.setRange(settings.FONT_SIZES[0], settings.FONT_SIZES[-1])
        self.font_size_box.valueChanged.connect(self._set_font_size)
        self.language_box = _create_choice_box(
            {"": system_title, **language.LANGUAGE_NAMES}, self._set_language
        )
        self.language_label = TextLabel(
            gettext("A new language takes effect at the next start."), "muted", wrap=False
        )
        self.automatic_budget_box = QCheckBox(gettext("&Use a quarter of this computer's memory"))
        self.automatic_budget_box.toggled.connect(self._set_budget)
        self.budget_box = QSpinBox(suffix=" MB")
        self.budget_box.setGroupSeparatorShown(True)
        self.budget_box.setRange(1, get_memory_limit() // _MEGABYTE)
        self.budget_box.valueChanged.connect(self._set_budget)
        for box in (self.decimals_box, self.font_size_box, self.budget_box):
            box.setKeyboardTracking(False)
        self._build_layout()
        workbench.preferences_changed.connect(self._update_fields)
        self._update_fields()
        self._fit_size()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Keep the dialog open on Enter, which commits a spin box."""
        if event.key() not in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            super().keyPressEvent(event)

    def _build_layout(self) -> None:
        form = QFormLayout(verticalSpacing=7, horizontalSpacing=14)

        def add_heading(text: str) -> None:
            label = TextLabel(text, bold=True)
            label.setContentsMargins(0, 10 * bool(form.rowCount()), 0, 0)
            form.addRow(label)

        add_heading(gettext("Numbers"))
        form.addRow(gettext("&Results"), self.scale_box)
        form.addRow(gettext("&Decimals"), self.decimals_box)
        form.addRow("", self.sample_label)
        form.addRow(gettext("CPT &parameters"), self.cpt_scale_box)
        form.addRow(
            "", TextLabel(gettext("The CPT panel shows six significant digits."), "muted", wrap=False)
        )
        add_heading(gettext("Appearance"))
        form.addRow(gettext("&Theme"), self.theme_box)
        form.addRow(gettext("&Font size"), self.font_size_box)
        form.addRow(gettext("&Language"), self.language_box)
        form.addRow("", self.language_label)
        add_heading(gettext("Memory"))
        form.addRow(gettext("&Budget"), self.budget_box)
        form.addRow("", self.automatic_budget_box)
        explanation = gettext(
            "Past the budget, exact inference trades time for memory. "
            "If it would take over a minute, the posteriors are sampled and marked as approximate."
        )
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        self.defaults_button = buttons.addButton(QDialogButtonBox.StandardButton.RestoreDefaults)
        self.defaults_button.clicked.connect(self._restore_defaults)
        buttons.rejected.connect(self.reject)
        remove_button_icons(buttons.buttons())
        layout = QVBoxLayout(self)
        layout.setSpacing(10)
        layout.setContentsMargins(16, 14, 16, 12)
        layout.addLayout(form)
        layout.addWidget(TextLabel(explanation, "muted"))
        layout.addStretch()
        layout.addWidget(buttons)

    def _update_fields(self) -> None:
        number_format, budget = number_display.get_probability_format(), settings.get_memory_budget()
        choices = {
            self.scale_box: number_format.as_percent,
            self.cpt_scale_box: settings.get_flag(settings.CPT_PERCENT_KEY),
            self.theme_box: theme.get_scheme(),
            self.language_box: language.get_language_preference() or "",
        }
        for box, value in choices.items():
            box.setCurrentIndex(box.findData(value))
        decimal_counts = settings.get_decimal_counts(number_format.as_percent)
        with QSignalBlocker(self.decimals_box), QSignalBlocker(self.font_size_box):
            self.decimals_box.setRange(decimal_counts[0], decimal_counts[-1])
            self.decimals_box.setValue(number_format.decimal_count)
            self.font_size_box.setValue(QApplication.font().pointSize())
        with QSignalBlocker(self.automatic_budget_box), QSignalBlocker(self.budget_box):
            self.automatic_budget_box.setChecked(budget is None)
            self.budget_box.setValue(
                min((budget or get_default_budget()) // _MEGABYTE, self.budget_box.maximum())
            )
        self.budget_box.setEnabled(budget is not None)
        sample = number_format.format_value(_SAMPLE_PROBABILITY)
        self.sample_label.setText(gettext("The canvas and the analyses show {number}.").format(number=sample))

    def _fit_size(self) -> None:
        width = max(_WIDTH_CHARS * self.fontMetrics().averageCharWidth(), self.minimumSizeHint().width())
        self.resize(width, self.heightForWidth(width))

    def _publish_change(self) -> None:
        self._workbench.preferences_changed.emit()
        for widget in QApplication.topLevelWidgets():
            widget.update()

    def _set_format(self, number_format: ProbabilityFormat) -> None:
        settings.set_probability_format(number_format)
        number_display.set_probability_format(number_format)
        self._publish_change()

    def _set_scale(self, as_percent: bool) -> None:
        """Keep the precision: a percentage has two decimals fewer than the same probability."""
        current = number_display.get_probability_format()
        self._set_format(
            ProbabilityFormat(as_percent, current.decimal_count + 2 * (current.as_percent - as_percent))
        )

    def _set_decimal_count(self, count: int) -> None:
        self._set_format(number_display.get_probability_format()._replace(decimal_count=count))

    def _set_cpt_scale(self, as_percent: bool) -> None:
        settings.open_settings().setValue(settings.CPT_PERCENT_KEY, as_percent)
        self._publish_change()

    def _set_scheme(self, scheme: theme.Scheme) -> None:
        settings.open_settings().setValue("theme", scheme)
        theme.apply_scheme(scheme)

    def _set_font_size(self, point_size: int | None) -> None:
        settings.open_settings().setValue("font_size", point_size or 0)
        old_line_height = QFontMetrics(QApplication.font()).height()
        headers = [view.verticalHeader() for view in self._workbench.window.findChildren(QTableView)]
        row_paddings = [header.defaultSectionSize() - old_line_height for header in headers]
        theme.apply_font_size(point_size)
        theme.apply_scheme(theme.get_scheme())  # style sheets hold the font and sizes derived from it
        for header, padding in zip(headers, row_paddings, strict=True):
            header.setDefaultSectionSize(QFontMetrics(QApplication.font()).height() + padding)
        QTimer.singleShot(0, self, self._fit_size)
        self._publish_change()

    def _set_language(self, code: str) -> None:
        language.set_language_preference(code or None)
        self.language_label.set_tone("accent")

    def _set_budget(self) -> None:
        budget = 0 if self.automatic_budget_box.isChecked() else self.budget_box.value() * _MEGABYTE
        settings.open_settings().setValue("memory_budget", budget)
        self._workbench.restart_engines()
        self._update_fields()

    def _restore_defaults(self) -> None:
        self.automatic_budget_box.setChecked(True)
        language.set_language_preference(None)
        self._set_scheme("system")
        self._set_cpt_scale(False)
        self._set_format(number_display.DEFAULT_PROBABILITY_FORMAT)
        self._set_font_size(None)


def show_preferences(workbench: Workbench) -> None:
    dialogs = workbench.window.findChildren(PreferencesDialog)
    dialog = next((dialog for dialog in dialogs if dialog.isVisible()), None) or PreferencesDialog(workbench)
    dialog.show()
    dialog.raise_()
    dialog.activateWindow()
