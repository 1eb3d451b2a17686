"""The Sensitivity panel: a query constraint form above four tabs."""

import weakref
from collections.abc import Callable

from PySide6.QtCore import Qt

from bayesdesk.analysis.sensitivity.compiled_target import CompiledTarget
from bayesdesk.analysis.sensitivity.parameters import Parameter
from bayesdesk.analysis.sensitivity.requirements import require
from bayesdesk.core.number_display import mark_approximate
from bayesdesk.core.translation import gettext
from bayesdesk.gui.features.sensitivity import messages
from bayesdesk.gui.features.sensitivity.curve_page import CurvePage
from bayesdesk.gui.features.sensitivity.form import ConstraintForm, FormState
from bayesdesk.gui.features.sensitivity.monitor import RequirementMonitor
from bayesdesk.gui.features.sensitivity.page import ConstraintPage
from bayesdesk.gui.features.sensitivity.requirements_page import RequirementsPage
from bayesdesk.gui.features.sensitivity.suggestions_page import SuggestionsPage
from bayesdesk.gui.features.sensitivity.tornado_page import TornadoPage
from bayesdesk.gui.framework.page import PagedPanel
from bayesdesk.gui.framework.workbench import Workbench
from bayesdesk.model.evidence.evidence_set import Mean, QueryConstraint, Requirement
from bayesdesk.model.expressions.formula import Is
from bayesdesk.session.changes import Change, ChangeKind
lazy from bayesdesk.session.document import Document


class SensitivityPanel(PagedPanel):
    empty_state_hint = gettext("The sensitivity of a posterior to the CPT parameters appears here.")
    refreshing_changes = ChangeKind.INFERENCE
    refreshes_on_snapshot = True

    def __init__(self, workbench: Workbench) -> None:
        super().__init__(workbench)
        monitor = workbench.window.findChild(RequirementMonitor)
        assert monitor is not None
        self.form = ConstraintForm()
        self.suggestions_page = SuggestionsPage(workbench, self._read_form)
        self.tornado_page = TornadoPage(workbench, self._read_form)
        self.curve_page = CurvePage(workbench, self._read_form)
        self.requirements_page = RequirementsPage(workbench, self._read_form, monitor)
        pages = {
            "suggestions": (gettext("Tuning"), self.suggestions_page),
            "tornado": (gettext("Tornado"), self.tornado_page),
            "curve": (gettext("Curve"), self.curve_page),
            "requirements": (gettext("Requirements"), self.requirements_page),
        }
        self.build_layout(pages, self.form)
        self._evaluation_key: object = None
        self._document_ref: Callable[[], Document | None] = lambda: None
        self._form_states: weakref.WeakKeyDictionary[Document, FormState] = weakref.WeakKeyDictionary()
        self.form.form_edited.connect(self.refresh_view)
        # Without its task, `refresh_view` formats the value again.
        workbench.preferences_changed.connect(self.discard_task)
        self.form.require_button.clicked.connect(self._add_requirement)
        self.suggestions_page.curve_requested.connect(self.show_curve)
        self.tornado_page.curve_requested.connect(self.show_curve)
        self.requirements_page.requirement_opened.connect(self._load_requirement)
        workbench.document_changed.connect(self._on_change)

    def tune_posterior(self, name: str, state: str, value: float) -> None:
        """Show the parameter changes that move the posterior of `name` = `state` to `value`."""
        snapshot, variable = self.workbench.snapshot, self.workbench.network[name]
        posterior = None if snapshot is None else snapshot.get_probabilities(variable)
        is_decrease = posterior is not None and value < posterior[variable.get_state_index(state)]
        self.form.set_constraint(
            QueryConstraint(Is(name, state), "<=" if is_decrease else ">=", value),
            digits=6,
            is_relation_chosen=False,
        )
        self._show_page(self.suggestions_page)

    def focus_constraint_input(self) -> None:
        """Make the selected variable the target, and focus the value field."""
        if self.workbench.selection and self.form.variable_picker.name not in self.workbench.selection:
            self.form.set_form_state(FormState(self.workbench.selection[-1]))
        self._show_page(self.suggestions_page)
        self.form.value_field.setFocus(Qt.FocusReason.ShortcutFocusReason)

    def show_tornado(self, name: str) -> None:
        if self.form.form_state.formula is not None or self.form.variable_picker.name != name:
            self.form.set_form_state(FormState(name))
        self._show_page(self.tornado_page)

    def show_curve(self, parameter: Parameter) -> None:
        self.curve_page.show_parameter(parameter)
        self._show_page(self.curve_page)

    def show_requirements(self) -> None:
        self._show_page(self.requirements_page)

    def refresh_view(self) -> None:
        self._update_current_value(self._read_form()[0])
        for page in self.pages.values():
            page.request_refresh()
            page.refresh_if_needed()

    def _read_form(self) -> tuple[QueryConstraint | None, QueryConstraint | None]:
        self._sync_form_with_document()
        return self.form.parse_inputs()

    def _show_page(self, page: ConstraintPage) -> None:
        self.tabs.setCurrentWidget(page)
        self.refresh_view()

    def _sync_form_with_document(self) -> None:
        document, previous_document = self.workbench.document, self._document_ref()
        if document is not previous_document and previous_document is not None:
            self._form_states[previous_document] = self.form.form_state
        self.form.set_network(self.workbench.network)
        if document is not previous_document and document is not None:
            self.form.set_form_state(
                self._form_states.get(document, FormState(next(reversed(self.workbench.selection), None)))
            )
        self._document_ref = (lambda: None) if document is None else weakref.ref(document)

    def _on_change(self, change: Change) -> None:
        selection = self.workbench.selection
        selection_only = change.kind & ChangeKind.SELECTION and not change.kind & ChangeKind.INFERENCE
        if selection_only and len(selection) == 1 and self._is_tracking_selection():
            self._sync_form_with_document()
            self.form.set_form_state(self.form.form_state._replace(variable=selection[0]))
            self.request_refresh()

    def _is_tracking_selection(self) -> bool:
        """The target of a stated constraint, a tornado or a curve is independent of the selection."""
        form_state, page = self.form.form_state, self.tabs.currentWidget()
        return (
            not form_state.value
            and form_state.formula is None
            and page not in (self.tornado_page, self.curve_page)
        )

    def _update_current_value(self, target: QueryConstraint | None) -> None:
        """Display the current value of `target`. That of a single state or mean is read from the snapshot."""
        evaluation_key = self.workbench.document and self.workbench.document.revision, target
        if self._evaluation_key == evaluation_key and self.task is not None:
            return
        self._evaluation_key = evaluation_key
        self.discard_task()
        self.form.clear_current_value()
        self.form.current_value_label.setText(gettext("Want"))
        snapshot, evidence = self.workbench.snapshot, self.workbench.evidence
        if target is None or snapshot is None or snapshot.result is None or self.workbench.stale:
            return

        def show_value(value: float, is_approximate: bool) -> None:
            text = mark_approximate(messages.format_target_value(target, value), is_approximate)
            self.form.current_value_label.setText(gettext("Now {value}; want").format(value=text))
            if self.form.set_current_value(target, value):
                self.request_refresh()

        result, quantity = snapshot.result, target.first if target.operator is None else None
        if type(quantity) is Is and quantity.variable in result:
            show_value(result[quantity.variable][quantity.state], not result.exact)
        elif isinstance(quantity, Mean) and result.has_summary(quantity.variable):
            show_value(result.get_summary(quantity.variable).mean, not result.exact)
        elif result.uncertainty is None or not result.uncertainty.samples:
            self.run_job(
                "",
                lambda engine, job: CompiledTarget(engine, target, evidence, job).evaluate(job).value,
                lambda value: show_value(value, result.network.has_continuous_variables),
                on_error=lambda error: None,  # the current tab shows it
            )

    def _add_requirement(self) -> None:
        constraint, evidence = self.form.parse_inputs()[1], self.workbench.evidence
        if constraint and self.workbench.apply_edit(
            gettext("Add requirement"), lambda net: require(net, constraint, evidence)
        ):
            self.show_requirements()

    def _load_requirement(self, requirement: Requirement) -> None:
        self.workbench.set_evidence(gettext("Enter a requirement's evidence"), requirement.evidence)
        self.form.set_constraint(requirement.constraint)
        self._show_page(self.suggestions_page)
