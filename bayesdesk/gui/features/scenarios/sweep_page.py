"""The pinned outputs over the values of one or two inputs."""

import itertools

from bayesdesk.analysis.scenarios.parameters import ParameterLike
from bayesdesk.analysis.scenarios.sweep import InputValues, Sweep, sweep
from bayesdesk.core.errors import ModelError
from bayesdesk.core.job import Job
from bayesdesk.core.number_display import format_quantity
from bayesdesk.core.translation import gettext
from bayesdesk.export.scenario_charts import build_chart, format_output_value
from bayesdesk.gui.features.scenarios.results_page import ResultsPage
from bayesdesk.gui.features.scenarios.results_view import list_output_cells
from bayesdesk.gui.features.scenarios.sweep_input import InputChoice, SweepInputForm
from bayesdesk.gui.framework.workbench import Workbench
from bayesdesk.gui.widgets.result_table import Column, LazyRows
lazy from bayesdesk.inference.engine import Engine


class SweepPage(ResultsPage):
    """The current evidence and overrides hold at every point."""

    def __init__(self, workbench: Workbench) -> None:
        super().__init__(workbench, gettext("Sweep"))
        self.forms = (
            SweepInputForm(workbench, gettext("Input 1"), is_optional=False),
            SweepInputForm(workbench, gettext("Input 2"), is_optional=True),
        )
        self._choices: list[InputChoice] = []
        for form in self.forms:
            form.changed.connect(self.request_refresh)
        self.build_form(*self.forms)

    def get_query_key(self) -> object:
        self.output_bar.refresh_view()
        self._choices = [choice for form in self.forms if (choice := form.read_choice())]
        return self._choices, self.workbench.evidence, self.workbench.overrides

    def request_result(self) -> None:
        choices, evidence, overrides = self._choices, self.workbench.evidence, self.workbench.overrides

        def compute_sweep(engine: Engine, job: Job) -> Sweep:
            if len({choice.reference for choice in choices}) < len(choices):
                raise ModelError(gettext("A sweep needs one input, or two different ones."))
            inputs: dict[ParameterLike, InputValues] = {
                choice.reference: choice.list_values() for choice in choices
            }
            return sweep(engine, inputs, None, evidence, overrides=overrides, job=job)

        self.submit_outputs_query(gettext("Sweeping"), compute_sweep, self._show_sweep)

    def _show_sweep(self, result: Sweep) -> None:
        combinations = list(itertools.product(*(item.state_titles or item.values for item in result.inputs)))

        def get_cells(index: int) -> list[object]:
            point = result.points[index]
            return [*combinations[index], *list_output_cells(point, point.values, point.exact)]

        columns = [
            Column(item.title, None if item.state_titles else format_quantity) for item in result.inputs
        ]
        self.view.table.show_result(
            result, columns, LazyRows(range(len(combinations)), get_cells), format_output_value
        )
        self.view.show_chart(chart := build_chart(result))
        self.view.note.show_message(
            chart.caption, "warning" if any(point.error for point in result.points) else "muted"
        )
        self.show_result()
