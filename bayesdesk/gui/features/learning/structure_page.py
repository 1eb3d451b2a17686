"""Structure learning, with a live preview of the best graph and a result that the user can accept."""

import dataclasses
from dataclasses import dataclass
from functools import partial
from weakref import WeakSet

from PySide6.QtWidgets import QCheckBox, QWidget

from bayesdesk.core.job import Job, Progress
from bayesdesk.core.translation import gettext, ngettext
from bayesdesk.data.case_table import CaseTable
from bayesdesk.gui.features.learning import apply_results
from bayesdesk.gui.features.learning.constraints import ConstraintsPage
from bayesdesk.gui.features.learning.data.session import DataSession
from bayesdesk.gui.features.learning.page import JobPage
from bayesdesk.gui.features.learning.search_form import SearchForm, get_variable_names
from bayesdesk.gui.features.learning.structure_preview import StructurePreview
from bayesdesk.gui.rendering.overlay import Overlay
from bayesdesk.gui.widgets import settings
from bayesdesk.gui.widgets.controls import create_button, create_spin_box
from bayesdesk.gui.widgets.labels import EmptyState
from bayesdesk.gui.widgets.layouts import (
    ContentStack,
    create_column,
    create_row,
    create_vertical_layout,
)
from bayesdesk.gui.widgets.result_table import Column, ResultTable
from bayesdesk.layout.automatic import lay_out_network
from bayesdesk.learning.structure.bootstrap import ArcConfidence, run_bootstrap
from bayesdesk.learning.structure.learner import PartialStructure, StructureLearningResult, solve_problem
from bayesdesk.learning.structure.options import AllLearnKeywords, LearnOptions
from bayesdesk.learning.structure.problem import StructureProblem, build_problem
from bayesdesk.model.edits.groups import expand_all_groups
from bayesdesk.model.network import Network

_ARC_COLUMNS = (
    Column(gettext("From"), stretch=True),
    Column(gettext("To"), stretch=True),
    Column(
        gettext("Direction"),
        tooltip=gettext("An undirected edge of the CPDAG has a direction that the data do not identify"),
    ),
)
_CONFIDENCE_COLUMN = Column(
    gettext("Confidence"),
    "{:.0%}".format,
    tooltip=gettext("The fraction of bootstrap resamples in which the two variables are adjacent"),
)


@dataclass(frozen=True, eq=False)
class StructureProposal:
    problem: StructureProblem
    result: StructureLearningResult
    canvas_network: Network
    """The learned network, with node positions for the canvas."""
    preview_network: Network
    """The learned network with positions for compact nodes, which are those of any base network."""


class StructurePage(JobPage):
    def __init__(self, session: DataSession, constraints: ConstraintsPage) -> None:
        super().__init__(session)
        self._constraints = constraints
        self.proposal: StructureProposal | None = None
        self.confidence: ArcConfidence | None = None
        session.get_learn_options = self.get_learn_options
        self.form = SearchForm(session)
        self.start_button = create_button(
            gettext("Learn Structure"), lambda: self.workbench.call_reporting_errors(self._start_search)
        )
        self.preview = StructurePreview(self, lambda: self._accept_proposal(new_tab=False))
        self.preview.close_requested.connect(lambda: self._set_preview_enabled(False))
        self.preview_checkbox = QCheckBox(gettext("Preview on the canvas"))
        self.preview_checkbox.clicked.connect(self._set_preview_enabled)
        self._closed_previews: WeakSet[StructureProposal] = WeakSet()
        self._is_search_previewed = False
        self._is_exposed = False
        self.arc_table = ResultTable(_ARC_COLUMNS, gettext("Arcs"))
        self.resample_count_box = create_spin_box(
            gettext("Resamples"), 100, 1, 10_000, suffix=gettext(" resamples")
        )
        self.bootstrap_button = create_button(
            gettext("Bootstrap"),
            self._run_bootstrap,
            gettext("Estimate the confidence of each arc by learning from resampled data"),
        )
        self.accept_button = create_button(gettext("Accept"), lambda: self._accept_proposal(new_tab=False))
        self.new_tab_button = create_button(
            gettext("Open in New Tab"), lambda: self._accept_proposal(new_tab=True)
        )
        result_view = create_column(
            self.preview_checkbox,
            self.arc_table,
            create_row(self.resample_count_box, self.bootstrap_button),
            create_row(self.accept_button, self.new_tab_button),
        )
        hint = gettext(
            "The best graph is previewed on the canvas. The open network is unchanged until you accept it."
        )
        self.result_stack = ContentStack(result_view, EmptyState(gettext("No structure learned yet"), hint))
        create_vertical_layout(
            self,
            self.form,
            self.start_button,
            self.job_bar,
            self.status_label,
            self.notice_label,
            self.result_stack,
        )

    def refresh_view(self) -> None:
        if (profile := self.session.profile) is not None:
            self.form.show_profile(profile)
            self._constraints.set_names(
                get_variable_names(profile, self.form.base_network), self.session.get_title
            )
        proposal = self.proposal
        self._is_search_previewed &= self.is_running
        self.result_stack.set_content_visible(proposal is not None or self.is_running)
        self.start_button.setEnabled(self.is_idle)
        self.bootstrap_button.setEnabled(self.is_idle and proposal is not None)
        self.new_tab_button.setEnabled(proposal is not None)
        can_accept = proposal is not None and apply_results.can_replace_network(
            self.session, proposal.problem.options.network
        )
        self.accept_button.setEnabled(can_accept)
        disabled_reason = (
            gettext("The open network has different variables")
            if proposal
            else gettext("Learn a structure first")
        )
        self.accept_button.setToolTip(
            gettext("Replace the open network with this result, as one undo step")
            if can_accept
            else disabled_reason
        )
        self._update_preview()

    def set_exposed(self, is_exposed: bool) -> None:
        """Set whether the page is in view. The preview covers the canvas only while it is."""
        self._is_exposed = is_exposed
        self._update_preview()

    def _update_preview(self) -> None:
        proposal, canvas = self.proposal, self.workbench.canvas
        is_enabled = self._is_search_previewed if proposal is None else proposal not in self._closed_previews
        self.preview_checkbox.setChecked(is_enabled)
        self.preview.heading.setText(
            gettext("Preview of the learned structure. The network is unchanged.")
            if proposal
            else gettext("Searching. This is the best structure so far.")
        )
        button = self.accept_button if self.accept_button.isEnabled() else self.new_tab_button
        self.preview.accept_button.setText(button.text())
        self.preview.accept_button.setVisible(proposal is not None)
        self.preview.cover_canvas(
            canvas if is_enabled and self._is_exposed and isinstance(canvas, QWidget) else None
        )

    def _set_preview_enabled(self, is_enabled: bool) -> None:
        if self.proposal is None:
            self._is_search_previewed = is_enabled
        elif is_enabled:
            self._closed_previews.discard(self.proposal)
        else:
            self._closed_previews.add(self.proposal)
        if is_enabled:
            self.workbench.services.docks.show_canvas()
        self._update_preview()

    def get_learn_options(self) -> AllLearnKeywords:
        """Return the `LearnOptions` keywords of the search form and the constraints page."""
        assert self.session.profile is not None
        self.refresh_view()
        return self.form.get_learn_options(self.session.profile) | self._constraints.get_learn_options()

    def get_canvas_overlay(self) -> Overlay | None:
        """Return the CPDAG and confidence overlay, if the open network has the learned arcs."""
        if self.proposal is None:
            return None
        arcs = {(parent, v.name) for v in self.workbench.network.variables for parent in v.parents}
        return self._build_overlay() if arcs and arcs == set(self.proposal.result.arcs) else None

    def _build_overlay(self) -> Overlay:
        assert self.proposal is not None
        result, confidence = self.proposal.result, self.confidence
        strengths = {arc: confidence.strength(*arc) for arc in result.arcs} if confidence else {}
        legend_parts = [gettext("No arrowhead: undirected edge (CPDAG)")] * bool(result.unsettled)
        legend_parts += [gettext("Thickness: confidence")] * bool(strengths)
        return Overlay(
            title=" · ".join(legend_parts),
            undirected_arcs=frozenset(result.unsettled),
            arc_widths={arc: 0.5 * strength**2 for arc, strength in strengths.items()},
            arc_labels={arc: f"{strength:.0%}" for arc, strength in strengths.items()},
        )

    def _build_preview_overlay(self) -> Overlay:
        """Return the overlay of the preview, which also marks the differences from the base network."""
        assert self.proposal is not None
        overlay, base_network = self._build_overlay(), self.proposal.problem.options.network
        old_arcs = {(parent, v.name) for v in (base_network or Network()).variables for parent in v.parents}
        new_arcs = set(self.proposal.result.arcs)
        if not old_arcs or old_arcs == new_arcs:
            return overlay
        return dataclasses.replace(
            overlay,
            title=" · ".join(
                filter(None, (gettext("Bold: added or reversed · Red: removed"), overlay.title))
            ),
            highlighted_arcs=new_arcs - old_arcs,
            rejected_arcs={arc for arc in old_arcs - new_arcs if arc[::-1] not in new_arcs},
        )

    def _start_search(self) -> None:
        assert self.session.profile is not None
        options = dataclasses.replace(
            LearnOptions(**self.get_learn_options()), memory_budget=settings.get_memory_budget()
        )
        cases = self.session.profile.get_training_cases(options.network)
        document = self.workbench.document

        def on_done(proposal: StructureProposal) -> None:
            self.set_result(document, partial(self._show_proposal, proposal))

        self.set_result(document, None)
        self.run_task(
            gettext("Learning the structure"),
            lambda job: learn_proposal(cases, options, job),
            on_done,
            self._show_partial_structure,
        )
        self._set_preview_enabled(True)

    def clear_result(self) -> None:
        self.proposal = self.confidence = None
        self.arc_table.set_rows([])
        self._is_search_previewed = False
        self.preview.show_network(None)
        self.preview.cover_canvas(None)

    def _show_partial_structure(self, progress: Progress) -> None:
        if isinstance(progress.partial, Network):
            self.preview.show_network(progress.partial)

    def _show_proposal(self, proposal: StructureProposal) -> None:
        self.proposal = proposal
        result = proposal.result
        undirected_notice = ngettext(
            "{count} edge is undirected (CPDAG): the data do not identify its direction.",
            "{count} edges are undirected (CPDAG): the data do not identify their directions.",
            len(result.unsettled),
        ).format(count=len(result.unsettled))
        self.show_message(
            result.format_summary(), [undirected_notice] * bool(result.unsettled) + list(result.notices)
        )
        self._show_arcs()

    def _show_arcs(self) -> None:
        assert self.proposal is not None
        result, confidence = self.proposal.result, self.confidence
        undirected_arcs = set(result.unsettled)
        self.preview.show_network(self.proposal.preview_network, self._build_preview_overlay())
        rows = [
            (
                *(result.network[name].title for name in arc),
                gettext("undirected") if arc in undirected_arcs else gettext("directed"),
            )
            for arc in result.arcs
        ]
        if confidence is None:
            self.arc_table.set_rows(rows, _ARC_COLUMNS)
        else:
            self.arc_table.set_rows(
                [(*row, confidence.strength(*arc)) for row, arc in zip(rows, result.arcs, strict=True)],
                (*_ARC_COLUMNS, _CONFIDENCE_COLUMN),
            )

    def _show_confidence(self, proposal: StructureProposal, confidence: ArcConfidence) -> None:
        self.proposal, self.confidence = proposal, confidence
        confidence_text = ngettext(
            "Confidence is estimated from {count:,} resample.",
            "Confidence is estimated from {count:,} resamples.",
            confidence.resamples,
        ).format(count=confidence.resamples)
        self.show_message(f"{proposal.result.format_summary()} {confidence_text}")
        self._show_arcs()

    def _run_bootstrap(self) -> None:
        document, proposal = self.workbench.document, self.proposal
        resample_count = round(self.resample_count_box.value())
        if proposal is None:
            return

        def on_done(confidence: ArcConfidence) -> None:
            self.set_result(document, partial(self._show_confidence, proposal, confidence))

        self.run_task(
            gettext("Bootstrap"),
            lambda job: run_bootstrap(proposal.problem, resample_count, None, job),
            on_done,
        )

    def _accept_proposal(self, new_tab: bool) -> None:
        document, proposal = self.workbench.document, self.proposal
        if proposal is not None:
            self._set_preview_enabled(False)
            self.workbench.services.docks.show_canvas()
            apply_results.apply_learned_network(
                self.session, proposal.canvas_network, proposal.problem.options.network, new_tab=new_tab
            )
            if self.workbench.document is not document:
                self.copy_result_from(document)


def learn_proposal(cases: CaseTable, options: LearnOptions, job: Job) -> StructureProposal:
    """Learn a structure on a worker thread, reporting each `PartialStructure` as a laid-out network."""

    def forward_progress(progress: Progress) -> None:
        structure = progress.partial
        preview_network = (
            lay_out_network(structure.build_network(), compact=True)
            if isinstance(structure, PartialStructure)
            else None
        )
        job.report_progress(progress.fraction, progress.text, preview_network)

    search_job = Job(forward_progress)
    search_job.cancel_flag = job.cancel_flag
    problem = build_problem(cases, options)
    result = solve_problem(problem, search_job)
    canvas_network = apply_results.prepare_for_canvas(result, options.network)
    preview_network = (
        expand_all_groups(canvas_network)
        if options.network
        else lay_out_network(result.network, compact=True)
    )
    return StructureProposal(problem, result, canvas_network, preview_network)
