"""The posterior of every variable, compared with the prior or with a scenario."""

from collections.abc import Sequence

import numpy as np

from bayesdesk.core.job import Job
from bayesdesk.core.translation import gettext
from bayesdesk.gui.features.posteriors.posterior_table import PosteriorRows, PosteriorTable
from bayesdesk.gui.framework.panel import Panel
from bayesdesk.gui.framework.per_document import bind_state_to_document, bind_text_to_document
from bayesdesk.gui.framework.workbench import Workbench
from bayesdesk.gui.widgets.controls import KeyedComboBox
from bayesdesk.gui.widgets.labels import EmptyState, TextLabel, create_icon_button
from bayesdesk.gui.widgets.layouts import create_row
from bayesdesk.gui.widgets.search_field import SearchField
from bayesdesk.model.diff import diff_networks
from bayesdesk.model.edits.cases import apply_case
from bayesdesk.model.evidence.evidence_set import Case
from bayesdesk.model.network import Network
from bayesdesk.model.nodes.node import Node
from bayesdesk.session import findings
from bayesdesk.session.changes import ChangeKind, classify_change
from bayesdesk.session.inference_snapshot import InferenceSnapshot
lazy from bayesdesk.inference.engine import Engine
lazy from bayesdesk.inference.result import Result


class PosteriorsPanel(Panel):
    applies_overrides = False
    empty_state_hint = gettext("The posterior of each variable appears here, and updates after every change.")
    refreshes_on_snapshot = True

    def __init__(self, workbench: Workbench) -> None:
        super().__init__(workbench)
        self._case_snapshot: InferenceSnapshot | None = None
        self._baseline_name = ""
        """The name of the scenario to compare with, or an empty string for the prior."""
        workbench.document_switched.connect(self._clear_case_snapshot)
        self.table = PosteriorTable()
        self.table.row_selected.connect(self._on_row_selected)
        self.table.row_activated.connect(self._on_row_activated)
        self.search = SearchField(gettext("Search"), self.table)
        self.search.textChanged.connect(lambda: self.refresh_view())
        self.baseline_combo = KeyedComboBox(
            gettext("Compare with"), {}, lambda: self._set_baseline(self.baseline_combo.key)
        )
        self.baseline_combo.setToolTip(gettext("The baseline in the last column: the prior or a scenario"))
        self.baseline_combo.setMinimumContentsLength(11)
        self.sort_button = create_icon_button(
            "sort-descending", gettext("Largest change first"), self.refresh_view
        )
        self.sort_button.setCheckable(True)
        self.note = TextLabel()
        self.empty_state = EmptyState()
        toolbar = create_row(self.search, self.baseline_combo, self.sort_button, stretch=self.search)
        self.stack_widgets(toolbar, self.note, self.table, self.empty_state)
        bind_text_to_document(workbench, self.search)
        bind_state_to_document(workbench, lambda: self._baseline_name, self._set_baseline)
        workbench.pending_input_changed.connect(self.request_refresh)

    def refresh_view(self) -> None:
        workbench, case = self.workbench, self._update_baseline_choices()
        snapshot = workbench.snapshot
        baseline = self._get_prior_snapshot() if case is None else self._request_case_snapshot(case)
        variables = self.search.filter_variables(workbench.network.variables)
        if self.sort_button.isChecked() and snapshot and baseline:
            variables = _sort_by_change(variables, snapshot, baseline)
        rows = PosteriorRows(variables, workbench.evidence, snapshot, baseline, self.table.posteriors)
        self.table.show_posteriors(rows, case.name if case else None)
        self.table.set_stale(workbench.stale or workbench.pending_input is not None)
        self._sync_selection()
        self.note.show_message(
            f"{case.name}: {workbench.format_error(baseline.error)}"
            if case and baseline and baseline.error
            else "",
            "error",
        )
        self.empty_state.set_text(*self._get_empty_message(variables))
        self.empty_state.setVisible(bool(self.empty_state.title.text()))
        self.table.setHidden(bool(self.empty_state.title.text()))

    def _set_baseline(self, name: str) -> None:
        self._baseline_name = name
        self.request_refresh()

    def _get_empty_message(self, variables: Sequence[Node]) -> tuple[str, str]:
        snapshot = self.workbench.snapshot
        if snapshot is not None and snapshot.error is not None and self.workbench.pending_input is None:
            return gettext("No result"), self.workbench.format_error(snapshot.error)
        return "" if variables else gettext("No variable matches"), ""

    def _update_baseline_choices(self) -> Case | None:
        """Fill the combo box with the scenarios. Return the selected one, or None for the prior."""
        network = self.workbench.network
        cases = () if network.max_lag else network.cases  # one time step cannot be queried alone
        titles = {case.name: gettext("Versus {scenario}").format(scenario=case.name) for case in cases}
        self.baseline_combo.set_options({"": gettext("Versus prior"), **titles})
        self.baseline_combo.select_key(self._baseline_name)
        return next((case for case in cases if case.name == self._baseline_name), None)

    def _get_prior_snapshot(self) -> InferenceSnapshot | None:
        snapshot = self.workbench.snapshot
        return InferenceSnapshot(snapshot.revision, snapshot.network, snapshot.prior) if snapshot else None

    def _clear_case_snapshot(self) -> None:
        """A switch of tabs discards the query, and an error's traceback would keep the document alive."""
        self._case_snapshot = None

    def _request_case_snapshot(self, case: Case) -> InferenceSnapshot | None:
        """Return the cached snapshot of `case`, or submit its query and return None."""
        cached, network = self._case_snapshot, self.workbench.network
        is_current = (
            cached
            and (cached.evidence, cached.overrides) == (case.evidence, case.overrides)
            and _has_same_parameters(cached.network, network)
        )
        if cached and is_current and (cached.result or cached.error or (self.task and self.task.running)):
            return cached

        def query_case(engine: Engine, job: Job) -> Result:
            engine.update(apply_case(network, case)[0])
            return engine.query(case.evidence, job=job)

        def cache_outcome(result: Result | None = None, error: Exception | None = None) -> None:
            self._case_snapshot = InferenceSnapshot(
                0, network, evidence=case.evidence, overrides=case.overrides, result=result, error=error
            )
            self.request_refresh()

        self._case_snapshot = InferenceSnapshot(0, network, evidence=case.evidence, overrides=case.overrides)
        self.run_job(
            gettext("Querying {scenario}").format(scenario=case.name),
            query_case,
            cache_outcome,
            on_error=lambda error: cache_outcome(error=error),
        )
        return None

    def _sync_selection(self) -> None:
        table, selection = self.table, self.workbench.selection
        if table.selected_names == frozenset(selection):
            return
        table.selected_names = frozenset(selection)
        rows = table.posteriors
        if selection and not table.hasFocus():
            table.clearSelection()
            for index, variable in enumerate(rows.variables):
                if variable.name == selection[-1]:
                    table.scrollTo(table.get_model_index(rows.row_offsets[index + 1] - 1))
                    table.scrollTo(table.get_model_index(rows.row_offsets[index]))

    def _on_row_selected(self, row: int) -> None:
        self.workbench.select_variables(self.table.posteriors.locate_row(row)[0].name)

    def _on_row_activated(self, row: int) -> None:
        variable, state = self.table.posteriors.locate_row(row)
        if state is not None and state < len(variable.states) and self.workbench.document is not None:
            findings.toggle_observed(self.workbench.document, variable.name, variable.states[state])


def _has_same_parameters(before: Network, after: Network) -> bool:
    return not classify_change(diff_networks(before, after)) & ChangeKind.INFERENCE


def _sort_by_change(
    variables: Sequence[Node], snapshot: InferenceSnapshot, baseline: InferenceSnapshot
) -> Sequence[Node]:
    """Sort by the maximum absolute change in a state's probability, with the observed variables last."""
    if (
        snapshot.result is None
        or baseline.result is None
        or not _has_same_parameters(baseline.network, snapshot.network)
    ):
        return variables
    nodes = snapshot.network.variables
    if nodes and snapshot.network.has_only_chance_variables:
        differences = np.abs(snapshot.result.probabilities - baseline.result.probabilities)
        starts = np.cumsum([0, *(len(node.states) for node in nodes[:-1])])
        changes = np.maximum.reduceat(differences, starts).tolist()
    else:
        changes = [_measure_change(node, snapshot, baseline) for node in nodes]
    change_by_name = dict(zip(snapshot.network, changes, strict=True))
    change_by_name |= dict.fromkeys(snapshot.evidence, -1.0)
    return sorted(variables, key=lambda variable: -change_by_name.get(variable.name, 0.0))


def _measure_change(node: Node, snapshot: InferenceSnapshot, baseline: InferenceSnapshot) -> float:
    """Return a change from 0 to 1. Without states, it is the shift of the mean relative to the spread."""
    after, before = snapshot.get_probabilities(node), baseline.get_probabilities(node)
    if after is not None and before is not None:
        return float(np.abs(after - before).max())
    summary, baseline_summary = snapshot.get_summary(node), baseline.get_summary(node)
    if summary is None or baseline_summary is None:
        return 0.0
    shift = abs(summary.mean - baseline_summary.mean)
    return shift / (shift + baseline_summary.std) if shift > 0 else 0.0
