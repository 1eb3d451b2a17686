"""The Formula panel, which queries the probability of a logical formula or observes it."""

import itertools
from operator import attrgetter

from PySide6.QtCore import QTimer

from bayesdesk.core.errors import BayesdeskError
from bayesdesk.core.translation import gettext
from bayesdesk.gui.framework.panel import Panel
from bayesdesk.gui.framework.per_document import bind_text_to_document
from bayesdesk.gui.framework.workbench import Workbench
from bayesdesk.gui.widgets.controls import create_button
from bayesdesk.gui.widgets.formula_field import FormulaField
from bayesdesk.gui.widgets.labels import EmptyState, TextLabel
from bayesdesk.gui.widgets.layouts import ContentStack, create_row
from bayesdesk.gui.widgets.result_table import Column, ResultTable
from bayesdesk.model.evidence.evidence_set import Evidence
from bayesdesk.model.expressions.formula import Formula, Is, Or
from bayesdesk.model.expressions.text import describe_formula, format_formula
from bayesdesk.session import findings
from bayesdesk.session.changes import ChangeKind

_HINT = gettext("Combine conditions such as name=state with and, or, not and parentheses.")


class FormulasPanel(Panel):
    """The probability is recomputed after each change to the text, the network or the evidence."""

    empty_state_hint = gettext("Query the probability of a logical formula here, or observe one.")
    refreshing_changes = ChangeKind.INFERENCE

    def __init__(self, workbench: Workbench) -> None:
        super().__init__(workbench)
        self._observed_formulas: tuple[Formula[str], ...] = ()
        self.field = FormulaField(lambda: workbench.network)
        self.field.setAccessibleName(gettext("Formula"))
        bind_text_to_document(workbench, self.field)
        self.hint = TextLabel(_HINT, "muted")
        self.result_label = TextLabel(bold=True)
        self.result_label.setAccessibleName(gettext("Probability of the formula"))
        self.observe_button = create_button(
            gettext("Observe"), self._observe_formula, gettext("Enter the formula as evidence (Enter)")
        )
        self.table = ResultTable(
            (Column(gettext("Formulas observed"), stretch=True), Column("", link=True)), gettext("Formulas")
        )
        self.table.row_activated.connect(self._retract_formula)
        self.table.link_clicked.connect(self._retract_formula)
        debounce_timer = QTimer(self, singleShot=True, interval=120)
        debounce_timer.timeout.connect(self._submit_query)
        self.field.textChanged.connect(lambda: debounce_timer.start())
        self.field.formula_submitted.connect(self._observe_formula)
        self.field.error_changed.connect(
            lambda text: self.hint.show_message(text or _HINT, "error" if text else "muted")
        )
        result_row = create_row(self.result_label, self.observe_button, stretch=self.result_label)
        hint = gettext("Observe enters a formula as evidence that it is true.")
        self._table_pane = ContentStack(self.table, EmptyState(gettext("No formula observed"), hint))
        self.stack_widgets(self.field, self.hint, result_row, self._table_pane)

    def refresh_view(self) -> None:
        network = self.workbench.network
        nodes = filter(attrgetter("states"), reversed(network.variables))
        example_atoms = tuple(Is(node.name, node.states[0]) for node in itertools.islice(nodes, 2))[::-1]
        self.field.setPlaceholderText(format_formula(Or(example_atoms)) if example_atoms else "")
        self._observed_formulas = self.workbench.evidence.formulas
        self.table.set_rows(
            [(describe_formula(formula, network), gettext("Retract")) for formula in self._observed_formulas]
        )
        self._table_pane.set_content_visible(bool(self._observed_formulas))
        self._submit_query()

    def _submit_query(self) -> None:
        self.discard_task()
        try:
            formula, evidence = self.field.parse_text(), self.workbench.evidence
        except BayesdeskError:
            self.result_label.setText("")
            self.observe_button.setEnabled(False)
            return
        self.observe_button.setEnabled(True)
        self.result_label.show_message(gettext("Computing…"), "muted")
        query_label = gettext("P(formula | evidence)") if evidence else gettext("P(formula)")
        self.run_job(
            gettext("Probability of the formula"),
            lambda engine, job: engine.probability(formula, evidence, job=job),
            lambda probability: self.result_label.show_message(f"{query_label} = {probability:.6g}"),
            on_error=lambda error: self.result_label.show_message(
                self.workbench.format_error(error), "error"
            ),
        )

    def _observe_formula(self) -> None:
        formula, evidence = self.field.validate_text(), self.workbench.evidence
        if formula is not None:
            if formula not in evidence.formulas:
                self.workbench.set_evidence(gettext("Observe formula"), Evidence(evidence, [formula]))
            self.field.setText("")  # `clear` would add a text undo step before the observation's

    def _retract_formula(self, row: int) -> None:
        if self.workbench.document is not None:
            findings.retract_formula(self.workbench.document, self._observed_formulas[row])
