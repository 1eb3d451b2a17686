"""Parameter learning for the open network, with the EM convergence plot and each CPT's record counts."""

from functools import partial

from PySide6.QtWidgets import QCheckBox, QWidget

from bayesdesk.core.job import Job, Progress
from bayesdesk.core.translation import gettext
from bayesdesk.gui.features.learning.apply_results import apply_learned_tables
from bayesdesk.gui.features.learning.data.session import DataSession
from bayesdesk.gui.features.learning.page import JobPage
from bayesdesk.gui.framework.page import import_pyqtgraph
from bayesdesk.gui.widgets import settings
from bayesdesk.gui.widgets.controls import KeyedComboBox, create_button, create_spin_box
from bayesdesk.gui.widgets.layouts import ContentStack, create_form_layout, create_row, create_vertical_layout
from bayesdesk.gui.widgets.pickers import Picker
from bayesdesk.gui.widgets.result_table import Column, ResultTable
from bayesdesk.learning.fit_records import Fit, Traces
from bayesdesk.learning.parameters import fit_tables
from bayesdesk.model.tables.base import Table
lazy from bayesdesk.gui.features.learning.convergence_plot import ConvergencePlot

_SMOOTHING_TITLES = {
    "present": gettext("Towards current CPTs"),
    "laplace": gettext("Laplace (add 1)"),
    "dirichlet": gettext("Dirichlet"),
    "none": gettext("None (maximum likelihood)"),
}
_NO_MATCH_HINT = gettext(
    "Open the network that these data describe, match the columns in the Data tab, "
    "or learn a structure first."
)
_NO_RESULT_HINT = gettext(
    "The parameters are estimated from the records, as one undo step. The structure is unchanged."
)
_SUPPORT_COLUMNS = (
    Column(gettext("CPT"), stretch=True),
    Column(gettext("Rows")),
    Column(
        gettext("Min. records"),
        lambda count: f"{round(count, 1):,.10g}",
        tooltip=gettext("The minimum record count over the rows of the CPT"),
    ),
)
type SupportRows = list[tuple[str, int, float | None]]


class ParametersPage(JobPage):
    def __init__(self, session: DataSession) -> None:
        super().__init__(session)
        self.smoothing_box = KeyedComboBox(gettext("Smoothing"), _SMOOTHING_TITLES, self.refresh_view)
        self.smoothing_box.setToolTip(
            gettext(
                "By default, parameters without data keep their values, and blank rows get Laplace "
                "smoothing.\n"
                "Laplace and Dirichlet smoothing shrink every row towards the uniform distribution."
            )
        )
        self.prior_count_box = create_spin_box(
            gettext("Pseudocount per CPT cell"), 0.5, 0.001, 1e9, 3, gettext(" per cell")
        )
        self.update_checkbox = QCheckBox(gettext("As prior"))
        self.update_checkbox.setToolTip(
            gettext("Update the current CPTs, with this equivalent sample size for each row")
        )
        self.update_checkbox.toggled.connect(self.refresh_view)
        self.current_weight_box = create_spin_box(
            gettext("Equivalent sample size per CPT row"), 10, 0.1, 1e9, 1, gettext(" records")
        )
        self.experience_checkbox = QCheckBox(gettext("Add these records to the counts"))
        self.experience_checkbox.setToolTip(
            gettext(
                "Update the rows that have experience counts, instead of learning them anew.\n"
                "Use it only for records that the counts do not include yet."
            )
        )
        self.restarts_box = create_spin_box(
            gettext("EM restart count"), -1, -1, 1000, special_value_text=gettext("Automatic")
        )
        self.restarts_box.setToolTip(
            gettext(
                "Additional EM runs from random CPTs.\n"
                "Automatic: 4, randomising only the blank or symmetric CPTs around hidden variables."
            )
        )
        self.series_picker = Picker(gettext("Series"))
        self.series_picker.setToolTip(gettext("The column that identifies the series of each record"))
        self.series_picker.name_selected.connect(session.set_series_column)
        self.start_button = create_button(gettext("Learn Parameters (EM)"), self._start_learning)
        self.plot: ConvergencePlot | None = None
        self._learned_names: list[str] = []
        """The variable of each row of `support_table`."""
        self.support_table = ResultTable(_SUPPORT_COLUMNS, gettext("Record counts per CPT"))
        self.support_table.row_selected.connect(self._show_table)
        fields: dict[str, QWidget] = {
            gettext("Smoothing"): self.smoothing_box,
            gettext("Pseudocount"): self.prior_count_box,
            gettext("Current CPTs"): create_row(
                self.update_checkbox, self.current_weight_box, stretch=self.current_weight_box
            ),
            gettext("Experience"): self.experience_checkbox,
            gettext("EM restarts"): self.restarts_box,
            gettext("Series"): self.series_picker,
        }
        self._form = create_form_layout(fields)
        self.result_stack = ContentStack(self.support_table)
        self._layout = create_vertical_layout(
            self,
            self._form,
            self.start_button,
            self.job_bar,
            self.status_label,
            self.notice_label,
            self.result_stack,
        )

    def refresh_view(self) -> None:
        profile, is_updating = self.session.profile, self.update_checkbox.isChecked()
        if profile is None:
            return
        self._form.setRowVisible(self.prior_count_box, self.smoothing_box.key == "dirichlet")
        self._form.setRowVisible(self.series_picker, self.workbench.network.max_lag > 0)
        has_counts = self.workbench.network.has_experience
        self._form.setRowVisible(self.experience_checkbox, has_counts)
        self.current_weight_box.setEnabled(is_updating)
        unmatched_names = [
            column_profile.column.name for column_profile in profile.columns if not column_profile.is_matched
        ]
        self.series_picker.set_choices(["", *unmatched_names], [gettext("Automatic"), *unmatched_names])
        self.series_picker.set_name(self.session.series_column or "")
        self.start_button.setEnabled(self.is_idle and bool(profile.dataset_mapping.mappings))
        if not profile.dataset_mapping.mappings:
            self.result_stack.show_message(gettext("No column matches a variable"), _NO_MATCH_HINT)
        elif self.support_table.rows:
            self.result_stack.show_content()
        else:
            self.result_stack.show_message(
                gettext("No parameters learned yet") * self.is_idle, _NO_RESULT_HINT * self.is_idle
            )

    def _start_learning(self) -> None:
        assert self.session.profile is not None
        cases = self.session.profile.cases
        document, base_network = self.workbench.document, self.workbench.network
        prior_counts = {"laplace": 1.0, "dirichlet": self.prior_count_box.value(), "none": 0.0}
        run_fit = partial(
            fit_tables,
            base_network,
            cases,
            prior_count=prior_counts.get(self.smoothing_box.key),
            present_weight=self.current_weight_box.value() * self.update_checkbox.isChecked(),
            update=self.experience_checkbox.isChecked(),
            restarts=None if self.restarts_box.value() < 0 else round(self.restarts_box.value()),
            series=self.session.series_column if base_network.max_lag else None,
            memory_budget=settings.get_memory_budget(),
        )

        def learn_parameters(job: Job) -> tuple[Fit, SupportRows, float]:
            import_pyqtgraph()
            fit = run_fit(job=job)
            return fit, _compute_support_rows(fit), float(cases.weights.sum())

        def on_done(result: tuple[Fit, SupportRows, float]) -> None:
            self.experience_checkbox.setChecked(False)  # a second run would count the same records twice
            apply_tables = partial(apply_learned_tables, base_network=base_network, fit=result[0])
            show_result = partial(self.set_result, document, partial(self._show_fit, *result))
            if document is self.workbench.document:
                self.workbench.apply_edit_in_background(
                    gettext("Learn Parameters (EM)"), apply_tables, show_result
                )
            elif document and self.workbench.call_reporting_errors(
                lambda: document.apply_edit(gettext("Learn Parameters (EM)"), apply_tables)
            ):
                show_result()

        self.set_result(document, None)
        self.run_task(gettext("Learning parameters"), learn_parameters, on_done, self._on_progress)

    def clear_result(self) -> None:
        self.support_table.set_rows([])
        self._plot_traces(())

    def _on_progress(self, progress: Progress) -> None:
        if isinstance(progress.partial, tuple):
            self._plot_traces(progress.partial)

    def _plot_traces(self, traces: Traces) -> None:
        if traces and self.plot is None:
            self.plot = ConvergencePlot()
            self._layout.insertWidget(self._layout.count() - 1, self.plot)
        if self.plot is not None:
            self.plot.show_traces(traces)

    def _show_fit(self, fit: Fit, support: SupportRows, case_count: float) -> None:
        self.show_message(fit.format_summary(case_count), fit.notices)
        self._plot_traces(fit.traces)
        self._learned_names = list(fit.case_counts)
        self.support_table.set_rows(support)
        self.refresh_view()

    def _show_table(self, row_index: int) -> None:
        name = self._learned_names[row_index]
        if name in self.workbench.network:
            self.workbench.select_variables(name)
            self.workbench.show_panel("table")


def _compute_support_rows(fit: Fit) -> SupportRows:
    rows: SupportRows = []
    for name, (*_, counts) in fit.case_counts.items():
        definition = fit.network[name].definition
        tunable_counts = counts[definition.tunable_rows] if isinstance(definition, Table) else counts
        min_count = float(tunable_counts.min()) if len(tunable_counts) else None
        rows.append((fit.network[name].title, len(tunable_counts), min_count))
    return rows
