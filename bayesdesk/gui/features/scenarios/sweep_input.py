"""The controls for one input of a sweep."""

import math
import weakref
from typing import NamedTuple

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit, QWidget

from bayesdesk.analysis.scenarios.sweep import DEFAULT_STEP_COUNT, MAX_SWEEP_POINTS, list_range_values
from bayesdesk.core.errors import ModelError
from bayesdesk.core.number_text import format_rounded, parse_probability, parse_signed_number
from bayesdesk.core.translation import gettext
from bayesdesk.gui.features.scenarios.reference_picker import ReferencePicker
from bayesdesk.gui.framework.workbench import Workbench
from bayesdesk.gui.widgets.controls import KeyedComboBox, create_spin_box, set_accessible_name
from bayesdesk.gui.widgets.labels import TextLabel
from bayesdesk.gui.widgets.layouts import create_row, create_vertical_layout
from bayesdesk.gui.widgets.pickers import VariablePicker
from bayesdesk.model.evidence.overrides import ParameterReference


class InputChoice(NamedTuple):
    reference: str | ParameterReference
    range_text: tuple[str, str, int] | None
    """The bounds as typed and the step count, or None for a variable's states."""

    def list_values(self) -> list[float] | None:
        if self.range_text is None:
            return None
        low, high, step_count = self.range_text
        if not low or not high:
            raise ModelError(gettext("Type the start and the end of the range."))
        is_probability = isinstance(self.reference, ParameterReference) and self.reference.state
        parse_bound = parse_probability if is_probability else parse_signed_number
        return list_range_values(parse_bound(low), parse_bound(high), step_count)


class SweepInputForm(QWidget):
    changed = Signal()

    def __init__(self, workbench: Workbench, title: str, *, is_optional: bool) -> None:
        super().__init__()
        self._workbench, self._is_optional = workbench, is_optional
        self._range_key: object = None
        self.kind_combo = KeyedComboBox(title, {}, self.changed.emit)
        self.kind_combo.setSizeAdjustPolicy(KeyedComboBox.SizeAdjustPolicy.AdjustToContents)
        self.variable_picker, self.parameter_picker = VariablePicker(), ReferencePicker(workbench)
        self.low_field = set_accessible_name(QLineEdit(), gettext("Start of the range"))
        self.high_field = set_accessible_name(QLineEdit(), gettext("End of the range"))
        self.steps_box = create_spin_box(gettext("Steps"), DEFAULT_STEP_COUNT, 2, MAX_SWEEP_POINTS)
        self.label = TextLabel(title, wrap=False)
        picker = self.parameter_picker
        self._parameter_row = create_row(
            picker.cell_picker, picker.from_table_button, stretch=picker.cell_picker
        )
        self._range_row = create_row(
            TextLabel(gettext("From"), wrap=False),
            self.low_field,
            TextLabel(gettext("To"), wrap=False),
            self.high_field,
            TextLabel(gettext("Steps"), wrap=False),
            self.steps_box,
            stretch=self,
        )
        self._pickers = create_row(self.variable_picker, picker.variable_picker)
        first_row = create_row(self.label, self.kind_combo, self._pickers, stretch=self._pickers)
        create_vertical_layout(self, first_row, self._parameter_row, self._range_row, picker)
        picker.hide()  # its controls are in the rows above
        for signal in (
            self.variable_picker.name_selected,
            picker.parameter_selected,
            self.low_field.editingFinished,
            self.high_field.editingFinished,
            self.steps_box.valueChanged,
        ):
            signal.connect(self.changed)

    def read_choice(self) -> InputChoice | None:
        """Update the controls from the network, and return the input that they describe."""
        network = self._workbench.network
        numeric_nodes = [
            node for node in network.variables if node.accepts_evidence and node.accepts_readings
        ]
        discrete_nodes = [node for node in network.variables if node.states]
        self.kind_combo.set_options(
            ({"": gettext("Nothing")} if self._is_optional else {})
            | ({"states": gettext("States of")} if discrete_nodes else {})
            | ({"value": gettext("Value of")} if numeric_nodes else {})
            | {"parameter": gettext("Parameter of")}
        )
        kind = self.kind_combo.key
        self.variable_picker.setVisible(kind in ("states", "value"))
        self.parameter_picker.variable_picker.setVisible(kind == "parameter")
        self._parameter_row.setVisible(kind == "parameter")
        self._range_row.setVisible(kind in ("value", "parameter"))
        reference: str | ParameterReference | None = None
        if kind == "parameter":
            self.parameter_picker.set_network(network)
            reference = cell.reference if (cell := self.parameter_picker.parameter) else None
        elif kind:
            self.variable_picker.set_network(network, discrete_nodes if kind == "states" else numeric_nodes)
            reference = self.variable_picker.name
        if reference is None or kind == "states":
            return None if reference is None else InputChoice(reference, None)
        self._update_default_range(reference)
        return InputChoice(
            reference,
            (self.low_field.text().strip(), self.high_field.text().strip(), int(self.steps_box.value())),
        )

    def _update_default_range(self, reference: str | ParameterReference) -> None:
        """Fill in the bounds that suit `reference`, unless it is the one that they were typed for."""
        node = self._workbench.network[reference if isinstance(reference, str) else reference.variable]
        is_parameter = isinstance(reference, ParameterReference)
        document = weakref.ref(self._workbench.document)  # closing its tab must free the document
        key = document, node.id, is_parameter and self.parameter_picker.cell_picker.name
        if key == self._range_key:
            return
        self._range_key, bounds = key, (math.nan, math.nan)
        snapshot, cell = self._workbench.snapshot, self.parameter_picker.parameter
        if is_parameter and node.states:
            bounds = 0.0, 1.0
        elif is_parameter and cell and (value := cell.saved_value) is not None:
            bounds = value - (abs(value) / 2 or 1), value + (abs(value) / 2 or 1)
        elif snapshot and (summary := snapshot.get_summary(node, snapshot.prior)):
            low, high = summary.get_quantile(0.01), summary.get_quantile(0.99)
            bounds = (low, high) if low != high else (low - (abs(low) / 2 or 1), low + (abs(low) / 2 or 1))
        for field, bound in zip((self.low_field, self.high_field), bounds, strict=True):
            field.setText(format_rounded(bound, 3) if math.isfinite(bound) else "")
