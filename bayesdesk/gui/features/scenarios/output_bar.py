"""The controls that pin and unpin outputs."""

from collections.abc import Iterable, Sequence
from functools import partial

from PySide6.QtWidgets import QLineEdit, QMenu, QPushButton, QWidget

from bayesdesk.core.translation import gettext
from bayesdesk.gui.framework.workbench import Workbench
from bayesdesk.gui.widgets import theme
from bayesdesk.gui.widgets.controls import set_accessible_name
from bayesdesk.gui.widgets.form_dialog import open_form
from bayesdesk.gui.widgets.layouts import create_row, create_vertical_layout
from bayesdesk.gui.widgets.pickers import VariablePicker
from bayesdesk.model.edits.cases import pin_outputs
from bayesdesk.model.evidence.outputs import ExpectedUtility, Output, list_output_variables
from bayesdesk.model.expressions.output_text import describe_output, list_node_outputs, resolve_outputs


def pin_nodes(workbench: Workbench, names: Sequence[str]) -> None:
    workbench.apply_edit(gettext("Pin outputs"), lambda network: pin_outputs(network, names))


class OutputBar(QWidget):
    """A picker that pins a node's default outputs, and a menu that checks single outputs."""

    def __init__(self, workbench: Workbench) -> None:
        super().__init__()
        self._workbench = workbench
        self.picker = VariablePicker(gettext("Pin an output…"))
        self.picker.name_selected.connect(self._pin_node)
        self.menu_button = QPushButton()
        self.menu = QMenu(self.menu_button)
        self.menu.aboutToShow.connect(self._populate_menu)
        self.menu_button.setMenu(self.menu)
        create_vertical_layout(self, create_row(self.picker, self.menu_button, stretch=self.picker))

    def refresh_view(self) -> None:
        network = self._workbench.network
        self.picker.set_network(network)
        self.picker.set_name(None)
        self.menu_button.setText(gettext("Outputs ({count:,})").format(count=len(network.outputs)))

    def _pin_node(self, name: str) -> None:
        pin_nodes(self._workbench, [name])
        self.picker.set_name(None)

    def _populate_menu(self) -> None:
        network = self._workbench.network
        self.menu.clear()
        has_utilities = not all(kind.accepts_evidence for kind in network.node_types)
        self._add_toggles(self.menu, dict.fromkeys([*network.outputs, *[ExpectedUtility()] * has_utilities]))
        self.menu.addSeparator()
        for name in dict.fromkeys(
            name for output in network.outputs for name in list_output_variables(output)
        ):
            if name in network and (
                others := [o for o in list_node_outputs(network[name]) if o not in network.outputs]
            ):
                title = gettext("More of {variable}").format(variable=network[name].title)
                self._add_toggles(self.menu.addMenu(theme.escape_mnemonics(title)), others)
        self.menu.addAction(gettext("Pin a Formula…"), self._prompt_for_formula)
        if network.outputs:
            self.menu.addAction(
                gettext("Unpin All"), partial(self._set_outputs, gettext("Unpin outputs"), ())
            )

    def _add_toggles(self, menu: QMenu, outputs: Iterable[Output]) -> None:
        network = self._workbench.network
        for output in outputs:
            action = menu.addAction(theme.escape_mnemonics(describe_output(output, network)))
            action.setCheckable(True)
            action.setChecked(output in network.outputs)
            action.toggled.connect(partial(self._set_pinned, output))

    def _set_pinned(self, output: Output, is_pinned: bool) -> None:
        others = [other for other in self._workbench.network.outputs if other != output]
        label = gettext("Pin outputs") if is_pinned else gettext("Unpin outputs")
        self._set_outputs(label, others + [output] * is_pinned)

    def _set_outputs(self, label: str, outputs: Sequence[Output]) -> None:
        self._workbench.apply_edit(label, lambda network: network.replace(outputs=outputs))

    def _prompt_for_formula(self) -> None:
        field = set_accessible_name(QLineEdit(), gettext("Formula"))

        def pin_formula() -> None:
            for output in resolve_outputs(self._workbench.network, field.text()):
                self._set_pinned(output, True)

        open_form(
            self,
            gettext("Pin a Formula"),
            {gettext("Formula"): field},
            pin_formula,
            verb=gettext("Pin"),
            hint=gettext("The probability of a formula such as load > 150, or xray=yes or dysp=yes."),
        )
