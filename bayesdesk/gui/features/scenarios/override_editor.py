"""The list of the current parameter overrides, and the form that adds one."""

from PySide6.QtWidgets import QFormLayout, QLineEdit, QListWidgetItem, QWidget

from bayesdesk.core.errors import BayesdeskError
from bayesdesk.core.number_text import format_exact, format_rounded, parse_probability, parse_signed_number
from bayesdesk.core.translation import gettext
from bayesdesk.gui.features.scenarios.override_indicator import set_live_overrides
from bayesdesk.gui.framework.workbench import Workbench
from bayesdesk.gui.widgets import theme
from bayesdesk.gui.widgets.controls import create_button, set_accessible_name
from bayesdesk.gui.widgets.factories import add_shortcut
from bayesdesk.gui.widgets.labels import TextLabel, create_icon_button
from bayesdesk.gui.widgets.layouts import create_column, create_row, create_vertical_layout
from bayesdesk.gui.widgets.wrapping_list import WrappingList
from bayesdesk.model.evidence.overrides import Override, merge_overrides
lazy from bayesdesk.gui.features.scenarios.reference_picker import ParameterCell, ReferencePicker
lazy from bayesdesk.model.edits.overrides import (
    OverrideError,
    apply_overrides,
    describe_override,
    find_override_error,
    locate_parameter,
)

_MAX_LIST_LINE_COUNT = 8


class _OverrideForm(QWidget):
    def __init__(self, workbench: Workbench) -> None:
        super().__init__()
        self._workbench = workbench
        self.picker = ReferencePicker(workbench)
        self.value_field = set_accessible_name(QLineEdit(), gettext("Value"))
        self.picker.form_layout.addRow(gettext("Value"), self.value_field)
        self.picker.form_layout.setRowWrapPolicy(QFormLayout.RowWrapPolicy.WrapAllRows)
        self.error_label = TextLabel()
        buttons = create_row(
            None,
            create_button(gettext("Override"), self._submit_override),
            create_button(gettext("Close"), self.hide),
        )
        create_vertical_layout(self, self.picker, self.error_label, buttons)
        self.picker.parameter_selected.connect(self.show_saved_value)
        self.value_field.returnPressed.connect(self._submit_override)
        add_shortcut(self, "Esc", self.hide)
        workbench.document_switched.connect(self.hide)

    def show_saved_value(self) -> None:
        value = cell.saved_value if (cell := self.picker.parameter) else None
        self.value_field.setPlaceholderText(
            "" if value is None else gettext("Saved: {value}").format(value=format_rounded(value))
        )
        self.error_label.hide()

    def _submit_override(self) -> None:
        if (cell := self.picker.parameter) is None:
            return
        parse_value = parse_probability if cell.reference.state else parse_signed_number
        try:
            override = Override(cell.reference, parse_value(self.value_field.text().strip()))
            overrides = merge_overrides(*self._workbench.overrides, override)
            network = self._workbench.network
            apply_overrides(network, [item for item in overrides if not find_override_error(network, [item])])
        except BayesdeskError as error:
            self.error_label.show_message(self._workbench.format_error(error), "error")
        else:
            set_live_overrides(self._workbench, gettext("Override a parameter"), overrides)
            self.hide()


class OverrideEditor(QWidget):
    """Like findings, the overrides change the results at once, and are saved with a scenario."""

    def __init__(self, workbench: Workbench) -> None:
        super().__init__()
        self._workbench = workbench
        self.form: _OverrideForm | None = None
        self.override_list = WrappingList(gettext("Current overrides"))
        self.override_list.itemActivated.connect(self._edit_current_override)
        add_shortcut(self.override_list, "Del", self._remove_current_override)
        self.remove_button = create_icon_button(
            "minus", gettext("Remove the selected override"), self._remove_current_override
        )
        heading = create_row(
            TextLabel(gettext("Current overrides"), bold=True, wrap=False), None, self.remove_button
        )
        self._listing = create_column(heading, self.override_list)
        self._layout = create_vertical_layout(self, self._listing)

    def refresh_view(self) -> None:
        network, overrides = self._workbench.network, self._workbench.overrides
        row = self.override_list.currentRow()
        self.override_list.clear()
        for override in overrides:
            item = QListWidgetItem(describe_override(override, network), self.override_list)
            if error := find_override_error(network, [override]):
                item.setIcon(theme.load_icon("alert-outline", theme.get_colors().warning))
                item.setToolTip(theme.escape_tooltip(self._workbench.format_error(error)))
        self.override_list.setCurrentRow(min(max(row, 0), len(overrides) - 1))
        line_count = min(2 * len(overrides) + 1, _MAX_LIST_LINE_COUNT)
        self.override_list.setFixedHeight(line_count * self.fontMetrics().lineSpacing())
        self._listing.setVisible(bool(overrides))
        if self.form is not None:
            self.form.picker.set_network(network)

    def begin_entry(self) -> _OverrideForm:
        """Show the form, on the selected node."""
        if self.form is None:
            self.form = _OverrideForm(self._workbench)
            self._layout.addWidget(self.form)
        picker = self.form.picker
        picker.set_network(self._workbench.network)
        for name in self._workbench.selection[-1:]:
            picker.select_node(name)
        self.form.value_field.clear()
        self.form.show_saved_value()
        self.form.show()
        (picker.cell_picker if self._workbench.selection else picker.variable_picker).setFocus()
        return self.form

    def _edit_current_override(self) -> None:
        network = self._workbench.network
        override = self._workbench.overrides[self.override_list.currentRow()]
        form, name = self.begin_entry(), override.parameter.variable
        try:
            form.picker.set_parameter(
                ParameterCell(network, name, *locate_parameter(network, override.parameter))
            )
            form.show_saved_value()
        except OverrideError as error:
            form.picker.select_node(name)
            form.error_label.show_message(self._workbench.format_error(error), "warning")
        form.value_field.setText(format_exact(override.value))
        form.value_field.selectAll()
        form.value_field.setFocus()

    def _remove_current_override(self) -> None:
        row = self.override_list.currentRow()
        overrides = tuple(item for index, item in enumerate(self._workbench.overrides) if index != row)
        set_live_overrides(self._workbench, gettext("Remove override"), overrides)
