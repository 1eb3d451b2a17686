"""The pinned outputs of every saved scenario, as a table and a chart."""

from PySide6.QtWidgets import QCheckBox

from bayesdesk.analysis.scenarios.comparison import ScenarioComparison, compare_scenarios
from bayesdesk.analysis.scenarios.evaluation import ScenarioResult
from bayesdesk.core.translation import gettext
from bayesdesk.export.scenario_charts import (
    MAX_CHART_OUTPUTS,
    MAX_CHART_SCENARIOS,
    build_chart,
    format_output_difference,
    format_output_range,
    format_output_value,
)
from bayesdesk.gui.features.scenarios.results_page import ResultsPage
from bayesdesk.gui.features.scenarios.results_view import (
    format_output_cell,
    list_output_cells,
)
from bayesdesk.gui.framework.workbench import Workbench
from bayesdesk.gui.widgets.labels import TextLabel
from bayesdesk.gui.widgets.layouts import create_row
from bayesdesk.gui.widgets.pickers import Picker
from bayesdesk.gui.widgets.result_table import Column, FormattedNumber, LazyRows
from bayesdesk.model.edits.cases import set_baseline
from bayesdesk.model.evidence.outputs import Output

_LEVEL = 0.95


class ComparePage(ResultsPage):
    """A double click or Enter on a row applies its scenario."""

    def __init__(self, workbench: Workbench) -> None:
        super().__init__(workbench, gettext("Scenarios"))
        self.comparison: ScenarioComparison | None = None
        self._level: float | None = None
        self.baseline_picker = Picker(gettext("Baseline"))
        self.baseline_picker.name_selected.connect(self._set_baseline)
        self.differences_box = QCheckBox(gettext("Differences"))
        self.differences_box.setToolTip(gettext("Show each value minus that of the baseline"))
        self.differences_box.toggled.connect(lambda: self._show_comparison(self.comparison))
        self.intervals_box = QCheckBox(gettext("95% credible intervals"))
        self.intervals_box.setToolTip(gettext("Show how sure each value is, given the experience counts"))
        self.intervals_box.toggled.connect(lambda: self.request_refresh())
        self.view.table.row_activated.connect(self._apply_row)
        self.view.table.row_selected.connect(self._show_note)
        label = TextLabel(gettext("Baseline"), wrap=False)
        self.build_form(
            create_row(label, self.baseline_picker, self.differences_box, stretch=self.baseline_picker),
            self.intervals_box,
        )

    def get_query_key(self) -> object:
        cases = self.workbench.network.cases
        self.output_bar.refresh_view()
        names = [case.name for case in cases]
        self.baseline_picker.set_choices(["", *names], [gettext("No evidence"), *names])
        self.baseline_picker.set_name(next((case.name for case in cases if case.is_baseline), ""))
        has_counts = self.workbench.network.has_experience
        self.intervals_box.setVisible(has_counts)
        self._level = _LEVEL if has_counts and self.intervals_box.isChecked() else None
        return cases, self._level

    def invalidate_result(self) -> None:
        super().invalidate_result()
        self.comparison = None

    def request_result(self) -> None:
        level = self._level
        self.submit_outputs_query(
            gettext("Comparing scenarios"),
            lambda engine, job: compare_scenarios(engine, level=level, job=job),
            self._show_comparison,
        )

    def _show_comparison(self, comparison: ScenarioComparison | None) -> None:
        if comparison is None:
            return
        self.comparison, differences = comparison, self.differences_box.isChecked()
        values = comparison.difference_array if differences else comparison.value_array
        bounds = (
            None if comparison.intervals is None else comparison.compute_bound_array(differences=differences)
        )

        format_value = format_output_difference if differences else format_output_value

        def add_range(cell: float, output: Output, low: float, high: float) -> float:
            range_text = format_output_range(output, low, high, differences=differences)
            return FormattedNumber(cell, f"{format_output_cell(format_value, output, cell)} ({range_text})")

        def get_cells(index: int) -> list[object]:
            row = comparison.rows[index]
            is_exact = row.exact and (comparison.baseline.exact or not differences)
            cells = list_output_cells(row, values[index].tolist(), is_exact)
            if bounds is not None and row.error is None and not (differences and row is comparison.baseline):
                cells = [
                    add_range(cell, output, low, high) if isinstance(cell, float) else cell
                    for cell, output, (low, high) in zip(
                        cells, comparison.outputs, bounds[index].tolist(), strict=True
                    )
                ]
            return [row.case.name, *cells]

        self.view.table.show_result(
            comparison, [Column(gettext("Scenario"))], LazyRows(range(len(values)), get_cells), format_value
        )
        self.view.show_chart(build_chart(comparison, differences=differences))
        self._show_note(-1)
        self.show_result()

    def _show_note(self, selected_index: int) -> None:
        """Show the status of the selected row, or else of the first row that has one."""
        if (comparison := self.comparison) is None:
            return
        rows = comparison.rows
        candidates = [*rows[selected_index : selected_index + 1], *(row for row in rows if row.error), *rows]
        sentences = [
            gettext("{scenario}: {status}").format(scenario=row.case.name, status=self._format_status(row))
            for row in [row for row in candidates if row.status][:1]
        ]
        sentences += comparison.list_interval_notes()
        if not comparison:
            sentences.append(gettext("No scenario is saved yet. Enter evidence, then save it as a scenario."))
        if len(rows) > MAX_CHART_SCENARIOS or len(comparison.outputs) > MAX_CHART_OUTPUTS:
            sentences.append(
                gettext("The chart shows at most {scenarios} scenarios and {outputs} outputs.").format(
                    scenarios=MAX_CHART_SCENARIOS, outputs=MAX_CHART_OUTPUTS
                )
            )
        self.view.note.show_message(
            " ".join(sentences), "warning" if any(row.error for row in rows) else "muted"
        )

    def _format_status(self, row: ScenarioResult) -> str:
        workbench = self.workbench
        return workbench.format_error(row.error) if row.error else workbench.label_message(*row.notes)

    def _set_baseline(self, name: str) -> None:
        self.workbench.apply_edit(
            gettext("Set baseline"), lambda network: set_baseline(network, name or None)
        )

    def _apply_row(self, index: int) -> None:
        if (document := self.workbench.document) and (comparison := self.comparison) is not None:
            self.workbench.call_reporting_errors(lambda: document.apply_case(comparison.rows[index].case))
