"""The editor for the discretisation of a numeric column."""

import math

import numpy as np
from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QLineEdit, QWidget

from bayesdesk.core.errors import DataError
from bayesdesk.core.number_text import format_exact
from bayesdesk.core.translation import gettext, ngettext, pgettext
from bayesdesk.data.case_table import CaseTable
from bayesdesk.data.column import MAX_STATES, Bins, Column
from bayesdesk.data.column_variables import build_binned_variable, map_class_column
from bayesdesk.data.profile import ColumnProfile, DataProfile
from bayesdesk.data.text_normalization import parse_number
from bayesdesk.data.variable_cuts import find_conflicting_state, get_ascending_cuts, set_cuts
from bayesdesk.gui.features.learning.data.histogram import EmpiricalDistribution, Histogram
from bayesdesk.gui.features.learning.data.session import DataSession
from bayesdesk.gui.framework.task_slot import TaskSlot
from bayesdesk.gui.widgets.controls import KeyedComboBox, create_button, create_spin_box, set_accessible_name
from bayesdesk.gui.widgets.labels import TextLabel
from bayesdesk.gui.widgets.layouts import create_row, create_vertical_layout
from bayesdesk.gui.widgets.pickers import Picker

_METHOD_TITLES = {
    "count": gettext("Equal frequency"),
    "width": gettext("Equal width"),
    "class": gettext("Supervised"),
    "cuts": pgettext("binning method", "Manual"),
}


class BinsEditor(QWidget):
    def __init__(self, session: DataSession) -> None:
        super().__init__()
        self._session = session
        self._column_profile: ColumnProfile | None = None
        self._histogram_key: object = None
        self._task_slot = TaskSlot()
        self.method_box = KeyedComboBox(
            gettext("Discretisation method"), _METHOD_TITLES, self._on_method_changed
        )
        self.method_box.setMinimumContentsLength(12)
        self.method_box.setToolTip(gettext("Discretisation method"))
        self.bin_count_box = create_spin_box(
            gettext("Number of bins"), 3, 2, MAX_STATES, suffix=gettext(" bins")
        )
        self.bin_count_box.valueChanged.connect(self._on_count_changed)
        self.target_picker = Picker(gettext("Class"))
        self.target_picker.name_selected.connect(session.set_target)
        self.cuts_field = set_accessible_name(
            QLineEdit(), gettext("Cut points"), gettext("Cut points, separated by spaces")
        )
        self.cuts_field.editingFinished.connect(self._on_cuts_edited)
        self.apply_all_button = create_button(
            gettext("All"),
            self._apply_to_all_columns,
            gettext("Apply this discretisation to every numeric column"),
        )
        self.apply_all_button.setMaximumWidth(self.fontMetrics().horizontalAdvance(gettext("All")) + 28)
        self.histogram = Histogram()
        self.histogram.cuts_changed.connect(self._set_cuts)
        self.warning_label = TextLabel("", "warning")
        self.save_button = create_button(
            gettext("Save in Variable"),
            self._save_cuts,
            gettext("Save these cut points in the network's variable"),
        )
        self.revert_button = create_button(
            gettext("Revert"),
            lambda: self._set_bins(None),
            gettext("Restore the intervals of the network's variable"),
        )
        self._save_row = create_row(
            self.warning_label, self.revert_button, self.save_button, stretch=self.warning_label
        )
        layout = create_vertical_layout(
            self,
            create_row(self.method_box, self.bin_count_box, self.apply_all_button, stretch=self.method_box),
            create_row(self.target_picker, self.cuts_field),
            self.histogram,
            self._save_row,
        )
        layout.setStretchFactor(self.histogram, 1)
        layout.addStretch()
        self._save_row.hide()

    def show_column(self, column_profile: ColumnProfile, profile: DataProfile) -> None:
        cases, column, target = profile.cases, column_profile.column, self._session.target
        bins = cases.get_bins(column)
        if column_profile.is_matched and column_profile.mapping and not column.bins:
            variable = column_profile.mapping.variable
            if (cuts := get_ascending_cuts(variable)) or not cases.bins:
                bins = Bins(count=min(max(len(variable.states), 2), MAX_STATES), cuts=cuts[: MAX_STATES - 1])
        self._column_profile, self.histogram.column_name = column_profile, column.name
        self.method_box.select_key("cuts" if bins.cuts else bins.method)
        with QSignalBlocker(self.bin_count_box):
            self.bin_count_box.setValue(len(bins.cuts) + 1 if bins.cuts else bins.count)
        self.apply_all_button.setEnabled(not bins.cuts)
        is_supervised = self.method_box.key == "class"
        self.target_picker.setVisible(is_supervised)
        self.target_picker.set_choices(profile.usable_names, profile.usable_names)
        self.target_picker.set_name(target)
        if (column_profile, bins, target) != self._histogram_key:
            self._histogram_key = (column_profile, bins, target)
            class_name = target if is_supervised else None
            task = self._session.workbench.run_task(
                "",
                lambda job: _compute_histogram(column.replace(bins=bins), cases, class_name),
                self._show_histogram,
                on_error=self._show_error,
            )
            self._task_slot.replace_task(task)

    def _show_histogram(self, result: tuple[EmpiricalDistribution, tuple[float, ...]]) -> None:
        distribution, cuts = result
        self.histogram.show_distribution(distribution, cuts)
        self.cuts_field.setText("  ".join(map(format_exact, cuts)))
        self.cuts_field.setCursorPosition(0)
        mapping = (
            self._column_profile.mapping if self._column_profile and self._column_profile.is_matched else None
        )
        if mapping is None or (variable_cuts := get_ascending_cuts(mapping.variable)) == cuts:
            self._save_row.hide()
            return
        variable, can_save = mapping.variable, False
        if len(variable.states) != len(cuts) + 1:
            self.warning_label.setText(
                ngettext(
                    "The variable has {count} state.",
                    "The variable has {count} states.",
                    len(variable.states),
                ).format(count=len(variable.states))
            )
        elif state := find_conflicting_state(variable, cuts):
            self.warning_label.setText(
                gettext("These cut points contradict the state '{state}'. Rename the state first.").format(
                    state=state
                )
            )
        else:
            self.warning_label.setText(
                gettext("The variable has different cut points.")
                if variable_cuts
                else gettext("The variable has no cut points.")
            )
            can_save = True
        self.save_button.setVisible(can_save)
        self.revert_button.setVisible(bool(variable_cuts))
        self._save_row.show()

    def _show_error(self, error: Exception) -> None:
        self.histogram.show_distribution(None)
        self.warning_label.setText(str(error))
        self.save_button.hide()
        self.revert_button.hide()
        self._save_row.show()

    def _get_selected_bins(self) -> Bins:
        method = "count" if self.method_box.key == "cuts" else self.method_box.key
        return Bins(method, round(self.bin_count_box.value()))  # type: ignore[arg-type]

    def _set_bins(self, bins: Bins | None) -> None:
        if (column_profile := self._column_profile) is not None:
            self._session.edit_cases(lambda cases: cases.with_column(column_profile.column.name, bins=bins))

    def _set_cuts(self, cuts: tuple[float, ...]) -> None:
        self._session.workbench.call_reporting_errors(lambda: self._set_bins(Bins(cuts=cuts)))

    def _on_method_changed(self) -> None:
        if self.method_box.key == "cuts":
            self._set_cuts(tuple(self.histogram.cuts))
        else:
            self._on_count_changed()

    def _on_count_changed(self) -> None:
        self._set_bins(self._get_selected_bins())

    def _on_cuts_edited(self) -> None:
        if not self.cuts_field.isModified():
            return
        self.cuts_field.setModified(False)
        tokens = [token.rstrip(",") for token in self.cuts_field.text().replace(";", " ").split()]
        cuts = tuple(map(parse_number, tokens))
        if any(map(math.isnan, cuts)):
            self._session.workbench.show_error(
                gettext("Cut points must be numbers separated by spaces, as in: 2.5 10")
            )
        else:
            self._set_cuts(cuts)

    def _apply_to_all_columns(self) -> None:
        def set_default_bins(cases: CaseTable) -> CaseTable:
            for column in cases.columns:
                if column.bins:
                    cases = cases.with_column(column.name, bins=None, role="numbers")
            return cases.with_bins(self._get_selected_bins())

        self._session.edit_cases(set_default_bins)

    def _save_cuts(self) -> None:
        if self._column_profile is not None and self._column_profile.mapping is not None:
            variable, cuts = self._column_profile.mapping.variable, tuple(self.histogram.cuts)
            self._session.workbench.apply_edit(
                gettext("Set Bins of {name}").format(name=variable.title),
                lambda network: set_cuts(network, variable.name, cuts),
            )


def _compute_histogram(
    column: Column, cases: CaseTable, target: str | None
) -> tuple[EmpiricalDistribution, tuple[float, ...]]:
    numbers = cases.get_numbers(column)
    if np.isnan(numbers).all():
        raise DataError(gettext("This column has no numeric values."))
    classes = None if target in (None, column.name) else map_class_column(cases, target or "").encode_rows()
    cuts = build_binned_variable(column, cases, classes).cuts
    return EmpiricalDistribution.from_values(numbers, cases.weights), cuts
