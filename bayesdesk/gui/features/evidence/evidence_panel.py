"""The Findings panel: an editor for one variable's finding, and the list of all findings."""

from bayesdesk.core.translation import gettext
from bayesdesk.gui.features.evidence.finding_editor import FindingEditor
from bayesdesk.gui.framework.panel import Panel
from bayesdesk.gui.framework.workbench import Workbench
from bayesdesk.gui.widgets.pickers import VariablePicker
from bayesdesk.gui.widgets.result_table import Column, ResultTable
from bayesdesk.model.evidence.evidence_set import Evidence
from bayesdesk.session import findings
from bayesdesk.session.evidence_text import format_evidence_lines


class EvidencePanel(Panel):
    empty_state_hint = gettext("Findings of every kind are entered and listed here.")

    def __init__(self, workbench: Workbench) -> None:
        super().__init__(workbench)
        self._displayed_evidence = Evidence()
        self.picker = VariablePicker()
        self.picker.name_selected.connect(workbench.select_variables)
        self.editor = FindingEditor(workbench)
        self.table = ResultTable(
            (Column(gettext("Evidence entered"), stretch=True), Column("", link=True)), gettext("Findings")
        )
        self.table.row_selected.connect(self._select_variable)
        self.table.row_activated.connect(self._retract_row)
        self.table.link_clicked.connect(self._retract_row)
        self.stack_widgets(self.picker, self.editor, self.table)

    def refresh_view(self) -> None:
        network, evidence = self.workbench.network, self.workbench.evidence
        self.picker.set_network(network)
        if self.workbench.selection:
            self.picker.set_name(self.workbench.selection[-1])
        if (name := self.picker.name) is not None:
            self.editor.show_variable(network[name], evidence.get(name))
        rows = [(line, gettext("Retract")) for line in format_evidence_lines(evidence, network)]
        self._displayed_evidence = evidence
        if rows != self.table.rows:
            self.table.set_rows(rows)

    def _select_variable(self, row: int) -> None:
        if row < len(self._displayed_evidence):
            self.workbench.select_variables(list(self._displayed_evidence)[row])

    def _retract_row(self, row: int) -> None:
        document, names = self.workbench.document, list(self._displayed_evidence)
        assert document is not None
        if row < len(names):
            findings.retract_findings(document, [names[row]])
        else:
            findings.retract_formula(document, self._displayed_evidence.formulas[row - len(names)])
