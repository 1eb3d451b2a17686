"""The page that marks variables as faults or observations, with their fault states and costs."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtWidgets import QLineEdit, QMenu, QPushButton

from bayesdesk.core.number_text import format_exact, parse_signed_number
from bayesdesk.core.translation import gettext
from bayesdesk.gui.features.diagnosis import mark_commands
from bayesdesk.gui.features.diagnosis.node_table import NodeItem, NodeTable
from bayesdesk.gui.framework.panel import Panel
from bayesdesk.gui.framework.workbench import Workbench
from bayesdesk.gui.widgets import theme
from bayesdesk.gui.widgets.controls import create_button, set_accessible_name
from bayesdesk.gui.widgets.labels import TextLabel
from bayesdesk.gui.widgets.layouts import create_row
from bayesdesk.gui.widgets.result_table import Column
from bayesdesk.model.nodes.marks import FaultMark, ObservationMark
from bayesdesk.session.changes import ChangeKind

_COLUMNS = (
    Column(gettext("Variable"), stretch=True),
    Column(gettext("Mark"), stretch=True),
    Column(gettext("Cost"), "{:g}".format),
)


def _get_cells(item: NodeItem) -> Sequence[object]:
    match (node := item.node).mark:
        case FaultMark(state_indices=indices):
            states = ", ".join(node.state_titles[index] for index in indices)
            return node.title, gettext("Fault: {states}").format(states=states), None
        case ObservationMark(cost=cost, ranked=is_ranked):
            text = gettext("Observation") if is_ranked else gettext("Observation, not ranked")
            return node.title, text, cost
    return node.title, "", None


class MarksPage(Panel):
    """The controls apply to the selected rows."""

    refreshing_changes = ChangeKind.NETWORK

    def __init__(self, workbench: Workbench) -> None:
        super().__init__(workbench)
        self.table = NodeTable(workbench, gettext("Marks"), gettext("Search variables"))
        self.table.selectionModel().selectionChanged.connect(self._update_controls)
        self.table.model().modelReset.connect(self._update_controls)
        self.fault_button = self._create_mark_button(gettext("Fault"), mark_commands.mark_as_faults)
        self.observation_button = self._create_mark_button(
            gettext("Observation"), mark_commands.mark_as_observations
        )
        self.unmark_button = self._create_mark_button(gettext("No Mark"), mark_commands.unmark_variables)
        self.guess_button = create_button(
            gettext("Guess"),
            partial(mark_commands.apply_guessed_marks, workbench),
            gettext("Guess the marks of the unmarked variables, from the arcs and the names"),
        )
        self.states_button = QPushButton(gettext("Fault States"))
        self.states_button.setToolTip(gettext("Choose which states of one selected variable are faults"))
        self.states_menu = QMenu(self)
        self.states_menu.aboutToShow.connect(self._populate_states_menu)
        self.states_button.setMenu(self.states_menu)
        self.cost_field = set_accessible_name(
            QLineEdit(), gettext("Cost"), gettext("The cost of each selected observation, in any unit")
        )
        self.cost_field.editingFinished.connect(self._commit_cost)
        workbench.input_commit_requested.connect(self._commit_cost)
        search_field = self.table.search_field
        self.stack_widgets(
            create_row(search_field, self.guess_button, stretch=search_field),
            self.table,
            TextLabel(gettext("Mark the selected rows as:"), "muted"),
            create_row(self.fault_button, self.observation_button, self.unmark_button),
            create_row(
                self.states_button, TextLabel(gettext("Cost")), self.cost_field, stretch=self.cost_field
            ),
        )

    def refresh_view(self) -> None:
        nodes = self.workbench.network.variables
        items = [NodeItem(node) for node in nodes if node.accepts_mark(ObservationMark)]
        self.table.set_items(items, _get_cells, _COLUMNS)
        self._update_controls()

    def _create_mark_button(self, text: str, mark: Callable[[Workbench, Sequence[str]], None]) -> QPushButton:
        def mark_selection() -> None:
            mark(self.workbench, [item.node.name for item in self.table.get_selected_items()])

        return create_button(text, mark_selection)

    def _get_selected_costs(self) -> dict[str, float]:
        nodes = (item.node for item in self.table.get_selected_items())
        return {node.name: node.mark.cost for node in nodes if isinstance(node.mark, ObservationMark)}

    def _update_controls(self) -> None:
        items, costs = self.table.get_selected_items(), set(self._get_selected_costs().values())
        for button in (self.fault_button, self.observation_button, self.unmark_button):
            button.setEnabled(bool(items))
        self.states_button.setEnabled(len(items) == 1 and bool(items[0].node.states))
        self.cost_field.setEnabled(bool(costs))
        self.cost_field.setText(format_exact(min(costs)) if len(costs) == 1 else "")

    def _commit_cost(self) -> None:
        if self.cost_field.isModified():
            text, names = self.cost_field.text(), list(self._get_selected_costs())
            self.cost_field.setModified(False)
            self.workbench.call_reporting_errors(
                lambda: mark_commands.mark_as_observations(self.workbench, names, parse_signed_number(text))
            )

    def _populate_states_menu(self) -> None:
        self.states_menu.clear()
        for node, _ in self.table.get_selected_items()[:1]:
            for state, title in zip(node.states, node.state_titles, strict=True):
                toggle_state = partial(mark_commands.toggle_fault_state, self.workbench, node.name, state)
                action = self.states_menu.addAction(theme.escape_mnemonics(title), toggle_state)
                action.setCheckable(True)
                action.setChecked(state in node.fault_states)
