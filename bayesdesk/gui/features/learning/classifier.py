"""The Classifier panel: validation of a classifier for one target variable, and batch prediction."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QTimer
from PySide6.QtWidgets import QCheckBox, QStackedWidget, QWidget

from bayesdesk.core.job import Job
from bayesdesk.core.translation import gettext, ngettext
from bayesdesk.data.case_table import CaseTable
from bayesdesk.data.profile import DataProfile
from bayesdesk.gui.features.learning import apply_results
from bayesdesk.gui.features.learning.data.session import DataSession, DatasetPanel
from bayesdesk.gui.features.learning.metric_tables import OverallMetricsTable, describe_baseline
from bayesdesk.gui.features.learning.page import JobPage
from bayesdesk.gui.features.learning.prediction_text import format_prediction
from bayesdesk.gui.features.learning.search_form import get_matching_user_network, populate_target_picker
from bayesdesk.gui.framework.page import import_pyqtgraph
from bayesdesk.gui.framework.per_document import bind_state_to_document
from bayesdesk.gui.framework.workbench import Workbench
from bayesdesk.gui.widgets import settings
from bayesdesk.gui.widgets.controls import KeyedComboBox, create_button, create_spin_box
from bayesdesk.gui.widgets.file_dialogs import choose_destination
from bayesdesk.gui.widgets.labels import EmptyState, TextLabel
from bayesdesk.gui.widgets.layouts import create_form_layout, create_row, create_vertical_layout
from bayesdesk.gui.widgets.pickers import Picker
from bayesdesk.learning.evaluation import AnyValidation, evaluate_network
from bayesdesk.learning.metrics import RegressionValidation
from bayesdesk.learning.prediction import Predictor
from bayesdesk.learning.structure.learner import StructureLearningResult, solve_problem
from bayesdesk.learning.structure.options import ALGORITHMS, AllLearnKeywords, LearnOptions
from bayesdesk.learning.structure.problem import build_problem
from bayesdesk.learning.validation import KEEP_ARCS, cross_validate
from bayesdesk.model.network import Network
lazy from bayesdesk.gui.features.learning.report import RegressionPlot, ValidationReport

_UNCHANGED_MODEL = "unchanged"
_LEARN_PANEL_MODEL = "learn"
_LEARNED_MODELS = {key: ALGORITHMS[key] for key in ("tan", "naive-bayes", "order")}
_OPEN_NETWORK_MODELS = {
    KEEP_ARCS: gettext("Open network, relearned CPTs"),
    _UNCHANGED_MODEL: gettext("Open network, unchanged"),
}
_TRAINING_DATA_WARNING = gettext(
    "If the network was learned from these records, the metrics are optimistically biased."
)


class ClassifierPage(JobPage):
    def __init__(self, session: DataSession) -> None:
        super().__init__(session)
        self.target_picker = Picker(gettext("Target variable"))
        self.target_picker.name_selected.connect(session.set_target)
        self.model_box = KeyedComboBox(gettext("Model"), _LEARNED_MODELS, self.refresh_view)
        self.scheme_box = KeyedComboBox(
            gettext("Validation"),
            {"folds": gettext("Cross-validation"), "holdout": gettext("Holdout")},
            self.refresh_view,
        )
        self.fold_count_box = create_spin_box(gettext("Folds"), 10, 2, 1000, suffix=gettext(" folds"))
        self.holdout_box = create_spin_box(gettext("Holdout percentage"), 30, 1, 99, suffix="%")
        self.holdout_box.hide()
        self._scheme_row = create_row(
            self.scheme_box, self.fold_count_box, self.holdout_box, stretch=self.scheme_box
        )
        self.validate_button = create_button(
            gettext("Validate"), lambda: self.workbench.call_reporting_errors(self._validate_model)
        )
        self.build_button = create_button(
            gettext("Build Network"), lambda: self.workbench.call_reporting_errors(self._build_classifier)
        )
        self.predict_button = create_button(
            gettext("Predict to CSV…"), lambda: self.workbench.call_reporting_errors(self._export_predictions)
        )
        self.selection_checkbox = QCheckBox(gettext("Also predict the selected nodes"))
        self.selection_checkbox.setToolTip(gettext("Predict to CSV then has these as further targets"))
        self.prediction_label = TextLabel(bold=True)
        self.workbench.snapshot_ready.connect(self._show_prediction)
        self.metrics_table = OverallMetricsTable()
        self.metrics_table.hide()
        self.report: ValidationReport | None = None
        self.regression_plot: RegressionPlot | None = None
        self._validated_cases: CaseTable | None = None
        """The data set from which the displayed report was computed."""
        self._built_model: str | None = None
        bind_state_to_document(self.workbench, lambda: self._built_model, self._set_built_model)
        self._data_path: Path | None = None
        self._result_stack = QStackedWidget()
        self._result_stack.addWidget(
            EmptyState(
                gettext("Not validated yet"),
                gettext("Bins, structure and parameters are learned without the test records."),
            )
        )
        fields: dict[str, QWidget] = {
            gettext("Target"): self.target_picker,
            gettext("Model"): self.model_box,
            gettext("Validation"): self._scheme_row,
        }
        self._form = create_form_layout(fields)
        result_widgets = (
            self.job_bar,
            self.status_label,
            self.metrics_table,
            self.notice_label,
            self._result_stack,
        )
        create_vertical_layout(
            self,
            self._form,
            self.validate_button,
            *result_widgets,
            self.prediction_label,
            self.selection_checkbox,
            create_row(self.build_button, self.predict_button),
        )

    def refresh_view(self) -> None:
        profile, network = self.session.profile, self.workbench.network
        if profile is None:
            return
        if self._validated_cases is not None and self._validated_cases is not self.session.cases:
            self.clear_result()
            self.show_message(gettext("The data have changed since they were validated."), tone="muted")
        self._populate_model_box(profile)
        uses_open_network = self.model_box.key in _OPEN_NETWORK_MODELS
        populate_target_picker(
            self.target_picker,
            self.session,
            [node.name for node in network.variables if node.accepts_evidence]
            if uses_open_network
            else profile.usable_names,
        )
        self._form.setRowVisible(self._scheme_row, self.model_box.key != _UNCHANGED_MODEL)
        self.fold_count_box.setVisible(self.scheme_box.key == "folds")
        self.holdout_box.setVisible(self.scheme_box.key == "holdout")
        is_ready = self.is_idle and self.target_picker.name is not None
        self.validate_button.setEnabled(is_ready)
        self.build_button.setEnabled(is_ready and not uses_open_network)
        self.build_button.setToolTip(
            gettext("The model is the open network")
            if uses_open_network
            else gettext("Learn this model from all records")
        )
        disabled_reason = self._get_predict_disabled_reason(profile)
        self.predict_button.setEnabled(is_ready and not disabled_reason)
        self.selection_checkbox.setVisible(not disabled_reason)
        self.predict_button.setToolTip(
            disabled_reason or gettext("Write each record with the open network's prediction")
        )
        self._show_prediction()

    def _show_prediction(self) -> None:
        snapshot = self.workbench.snapshot
        target = self.workbench.network.get(self.get_target_variable_name())
        self.prediction_label.show_message(format_prediction(snapshot, target) if snapshot and target else "")

    def _populate_model_box(self, profile: DataProfile) -> None:
        had_open_models = self.model_box.findData(_UNCHANGED_MODEL) >= 0
        learn_panel_models = (
            {_LEARN_PANEL_MODEL: gettext("As set in the Learn panel")}
            if self.session.get_learn_options
            else {}
        )
        self.model_box.set_options(
            _LEARNED_MODELS
            | learn_panel_models
            | (_OPEN_NETWORK_MODELS if profile.dataset_mapping.mappings else {})
        )
        # A second file that matches the network is usually a test set or a prediction input.
        is_next_file = self._data_path not in (None, profile.cases.path) and profile.dataset_mapping.mappings
        lacks_target = self.session.target in self.workbench.network and self.session.target not in (
            *profile.usable_names,
            *profile.dataset_mapping.mappings,
        )
        if is_next_file or (
            not had_open_models and (lacks_target or get_matching_user_network(self.session))
        ):
            self.model_box.select_key(_UNCHANGED_MODEL)
        self._data_path = profile.cases.path

    def _get_predict_disabled_reason(self, profile: DataProfile) -> str:
        if (
            not profile.dataset_mapping.mappings
            or self.get_target_variable_name() not in self.workbench.network
        ):
            return gettext("Build or open a network first")
        if self._built_model and self.model_box.key not in (self._built_model, *_OPEN_NETWORK_MODELS):
            return gettext("The open network is a different model. Build the selected model first")
        return ""

    def get_target_variable_name(self) -> str:
        """Return the name of the variable that the target column maps to in the open network."""
        name = self.target_picker.name or ""
        column_profile = self.session.profile.find_column(name) if self.session.profile else None
        return (
            column_profile.mapping.variable.name
            if column_profile and column_profile.mapping and column_profile.is_matched
            else name
        )

    def _build_learn_options(self) -> LearnOptions:
        keywords: AllLearnKeywords = {"algorithm": self.model_box.key}
        if self.model_box.key == _LEARN_PANEL_MODEL and self.session.get_learn_options:
            keywords = self.session.get_learn_options()
        elif self.model_box.key == KEEP_ARCS:
            keywords = {"network": self.workbench.network}
        keywords["target"] = (
            self.get_target_variable_name() if keywords.get("network") else self.target_picker.name
        )
        keywords["memory_budget"] = settings.get_memory_budget()
        return LearnOptions(**keywords)

    def _validate_model(self) -> None:
        assert self.session.profile is not None
        network, target = self.workbench.network, self.get_target_variable_name()
        model, title = (
            self.model_box.key,
            f"{self.target_picker.currentText()} · {self.model_box.currentText()}",
        )
        options = None if model == _UNCHANGED_MODEL else self._build_learn_options()
        cases = self.session.profile.get_training_cases(options.network if options else network)
        fold_count, budget = round(self.fold_count_box.value()), settings.get_memory_budget()
        holdout = self.holdout_box.value() / 100 if self.scheme_box.key == "holdout" else None

        def run_validation(job: Job) -> AnyValidation:
            import_pyqtgraph()
            if options is None:
                return evaluate_network(network, cases, target, None, job, budget)
            validation = cross_validate(cases, options, model == KEEP_ARCS, fold_count, holdout, None, job)
            _ = validation.fold_spread  # cached here, as it reads every record
            return validation

        source_cases, document = self.session.cases, self.workbench.document

        def render_validation(validation: AnyValidation) -> None:
            self._validated_cases = source_cases
            warnings = [_TRAINING_DATA_WARNING] * (options is None or options.network is not None)
            self.show_message(f"{title}\n{describe_baseline(validation)}", [*warnings, *validation.notices])
            self._show_report(validation)

        self.set_result(document, None)
        self.run_task(
            gettext("Validating"),
            run_validation,
            lambda validation: self.set_result(document, partial(render_validation, validation)),
        )

    def _set_built_model(self, model: str | None) -> None:
        self._built_model = model

    def clear_result(self) -> None:
        self._validated_cases = None
        self.metrics_table.hide()
        self._result_stack.setCurrentIndex(0)

    def _show_report(self, validation: AnyValidation) -> None:
        target = self.workbench.network.get(validation.target)
        self.metrics_table.show_validation(validation)
        self.metrics_table.show()
        if isinstance(validation, RegressionValidation):
            if self.regression_plot is None:
                self.regression_plot = RegressionPlot()
                self._result_stack.addWidget(self.regression_plot)
            self._result_stack.setCurrentWidget(self.regression_plot)
            self.regression_plot.show_validation(validation, target.unit if target else "")
            return
        if self.report is None:
            self.report = ValidationReport(self.workbench)
            self._result_stack.addWidget(self.report)
        self._result_stack.setCurrentWidget(self.report)
        titles = target.state_titles if target and target.states == validation.states else validation.states
        self.report.show_validation(validation, self.session.get_title(validation.target), titles)

    def _build_classifier(self) -> None:
        assert self.session.profile is not None
        model, options, document = self.model_box.key, self._build_learn_options(), self.workbench.document
        cases = self.session.profile.get_training_cases(options.network)

        def learn_classifier(job: Job) -> tuple[StructureLearningResult, Network]:
            learned = solve_problem(build_problem(cases, options), job)
            return learned, apply_results.prepare_for_canvas(learned, options.network)

        def on_done(result: tuple[StructureLearningResult, Network]) -> None:
            has_switched = self.workbench.document is not document
            apply_results.apply_learned_network(
                self.session, result[1], options.network, new_tab=has_switched
            )
            self._built_model = model
            if self.workbench.document is not document:
                self.copy_result_from(document)
            self.workbench.show_notification(
                " ".join([result[0].format_summary(), gettext("Click a record to see its prediction.")])
            )
            if isinstance(canvas := self.workbench.canvas, QObject) and not options.network:
                # The banner shrinks the canvas only after the next layout pass.
                QTimer.singleShot(0, canvas, canvas.zoom_to_fit)

        self.run_task(gettext("Building the classifier"), learn_classifier, on_done)

    def _export_predictions(self) -> None:
        assert self.session.profile is not None
        cases, network = self.session.profile.cases, self.workbench.network
        target = self.get_target_variable_name()
        file_name = gettext("{name} predicted.csv").format(name=cases.name)
        path = choose_destination(self, gettext("Predict to CSV"), file_name, {"CSV": (".csv",)})
        if path is None:
            return
        budget = settings.get_memory_budget()
        targets = [target, *(self.workbench.selection if self.selection_checkbox.isChecked() else ())]

        def write_predictions(job: Job) -> str:
            predictor = Predictor(network, cases, targets, budget)
            predictor.write_csv(path, None, job)
            summary = ngettext(
                "Wrote {count:,} record to {file_name}.",
                "Wrote {count:,} records to {file_name}.",
                len(cases),
            ).format(count=len(cases), file_name=path.name)
            return " ".join([summary, *predictor.notices[:3]])

        self.run_task(gettext("Predicting"), write_predictions, self.workbench.show_notification)


class ClassifierPanel(DatasetPanel):
    def __init__(self, workbench: Workbench) -> None:
        super().__init__(
            workbench,
            gettext("Predict a target variable from the other variables, and measure the accuracy."),
        )
        self.page = ClassifierPage(self.session)
        create_vertical_layout(self.body, self.page)

    def show_profile(self, profile: DataProfile) -> None:
        self.page.refresh_view()
        self.session.withheld_variable = self.page.get_target_variable_name()

    def on_hidden(self) -> None:
        self.session.withheld_variable = None
