"""The Changes panel: the differences between the document and a file, which follow every edit."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox

from bayesdesk.analysis.versions.comparison import VersionComparison
from bayesdesk.analysis.versions.shifts import Shifts, compute_shifts
from bayesdesk.core.errors import Cancelled, ModelError
from bayesdesk.core.job import Progress
from bayesdesk.core.messages import join_truncated
from bayesdesk.core.translation import gettext, ngettext
from bayesdesk.gui.features.versions.compared_file import ComparedFile, FileComparison, compare_with_file
from bayesdesk.gui.features.versions.marks import build_overlay, find_document_name
from bayesdesk.gui.features.versions.shifts_view import ShiftsView
from bayesdesk.gui.framework.panel import Panel
from bayesdesk.gui.framework.per_document import bind_state_to_document
from bayesdesk.gui.framework.workbench import Workbench
from bayesdesk.gui.widgets import settings
from bayesdesk.gui.widgets.controls import create_button
from bayesdesk.gui.widgets.file_dialogs import choose_files, get_network_filters
from bayesdesk.gui.widgets.job_bar import JobBar
from bayesdesk.gui.widgets.labels import ElidedLabel, EmptyState, TextLabel, create_icon_button
from bayesdesk.gui.widgets.layouts import ContentStack, create_column, create_row, create_splitter
from bayesdesk.gui.widgets.result_table import Column, LazyRows, ResultTable
from bayesdesk.model.network import Network
from bayesdesk.model.versions.change import VersionChange
from bayesdesk.model.versions.descriptions import get_symbol
from bayesdesk.session.changes import ChangeKind

_MAX_NAMED_CHANGES = 8


class VersionsPanel(Panel):
    refreshing_changes = ChangeKind.NETWORK | ChangeKind.FILE

    def __init__(self, workbench: Workbench) -> None:
        super().__init__(workbench)
        self.file: ComparedFile | None = None
        self.comparison: VersionComparison | None = None
        self._is_stale = True
        self._listed: Sequence[VersionChange] = ()
        self._numbers: dict[VersionChange, int] = {}
        self.heading, self.detail = ElidedLabel(bold=True), TextLabel("", "muted")
        self.table = ResultTable([Column("#"), Column(gettext("Change"), stretch=True)], gettext("Changes"))
        self.list_stack = ContentStack(self.table)
        self.layout_box = QCheckBox()
        self.apply_button = create_button("", self.apply_selected)
        self.swap_button = create_icon_button(
            "swap-horizontal", gettext("Swap the old and the new version"), self._swap_versions
        )
        self.shifts_view, self.job_bar = ShiftsView(), JobBar()
        file_button = create_icon_button(
            "folder-open-outline", gettext("Compare with File…"), self.choose_file
        )
        changes_column = create_column(
            create_row(self.heading, self.swap_button, file_button, stretch=self.heading),
            self.list_stack,
            self.detail,
            create_row(self.layout_box, None, self.apply_button),
        )
        self.pages = ContentStack(
            create_splitter({changes_column: 1, self.shifts_view: 1}, Qt.Orientation.Vertical),
            EmptyState("", "", gettext("Compare with File…"), self.choose_file),
        )
        self.stack_widgets(self.pages, self.job_bar)
        self.setFocusProxy(self.table)
        self.layout_box.toggled.connect(self._show_changes)
        self.table.row_selected.connect(self._select_changed_node)
        self.table.row_activated.connect(self._open_change)
        self.table.selectionModel().selectionChanged.connect(self._update_controls)
        self.shifts_view.cause_clicked.connect(self._select_change)
        bind_state_to_document(workbench, lambda: self.file, self._set_file)

    def choose_file(self) -> None:
        if self.workbench.document is not None:
            for path in choose_files(
                self.workbench.window, gettext("Compare with File"), get_network_filters()
            ):
                self.compare_with(ComparedFile(path, is_new=True))

    def compare_with_saved(self) -> None:
        """Compare with the document's file, which is the new version if another program changed it."""
        if (document := self.workbench.document) is not None and (file := document.file) is not None:
            self.compare_with(ComparedFile(file.path, file.is_modified_externally, file.encoding))

    def compare_with(self, file: ComparedFile) -> None:
        self._set_file(file)
        self.request_refresh()

    def _set_file(self, file: ComparedFile | None) -> None:
        self.file, self.comparison, self._listed = file, None, ()
        self.table.set_rows([])
        self._clear_marks()

    def _swap_versions(self) -> None:
        if self.file is not None:
            self.compare_with(replace(self.file, is_new=not self.file.is_new))

    def _clear_marks(self) -> None:
        self.set_canvas_overlay(None)
        self.workbench.set_compared_version(None)

    def on_hidden(self) -> None:
        self.discard_task()
        self._clear_marks()

    def refresh_view(self) -> None:
        document, file = self.workbench.document, self.file
        self._set_stale(True)
        if document is None or file is None:
            self.discard_task()
            hint = gettext("See what differs from another file, and which answers moved.")
            self.pages.show_message(gettext("No version to compare with"), hint)
            return
        if self.comparison is None:
            self.pages.show_message(gettext("Comparing…"))
        is_native = document.file is not None and document.file.format == "bayes"
        work = partial(compare_with_file, document.network, is_native, file)
        self.job_bar.track_task(
            self.run_task(gettext("Comparing"), work, self._show_comparison, self._show_error)
        )

    def _set_stale(self, is_stale: bool) -> None:
        self._is_stale = is_stale
        self.table.set_stale(is_stale)
        self.shifts_view.table.set_stale(True)
        self._update_controls()

    def _show_error(self, error: Exception) -> None:
        self._set_file(self.file)
        title = gettext("Cancelled") if isinstance(error, Cancelled) else gettext("No comparison")
        self.pages.show_message(title, "" if isinstance(error, Cancelled) else str(error))

    def _show_comparison(self, result: FileComparison) -> None:
        self.file, self.comparison = file, comparison = result.file, result.comparison
        self._numbers = {change: number for number, change in enumerate(comparison, 1)}
        text = (
            gettext("From this network to {file}") if file.is_new else gettext("From {file} to this network")
        )
        self.heading.setText(text.format(file=file.title))
        layout_count = sum(change.is_layout for change in comparison)
        text = ngettext("{count:,} layout change", "{count:,} layout changes", layout_count)
        self.layout_box.setText(text.format(count=layout_count))
        self.layout_box.setVisible(layout_count > 0)
        self.pages.show_content()
        self.workbench.set_compared_version(result.changes_to_document)
        self._show_changes()
        self._set_stale(False)
        self._compute_shifts(comparison)

    def _show_changes(self) -> None:
        if (comparison := self.comparison) is None or self.file is None:
            return
        numbers, previous_row = self._numbers, self.table.current_row
        self._listed = [
            change for change in comparison if self.layout_box.isChecked() or not change.is_layout
        ]
        self.table.set_rows(
            LazyRows(
                self._listed,
                lambda c: (numbers[c], f"{get_symbol(c)} {comparison.describe(c, use_labels=True)}"),
            )
        )
        if self._listed:
            self.list_stack.show_content()
            self.table.set_current_row(min(max(previous_row, 0), len(self._listed) - 1), block_signals=True)
        else:
            self.list_stack.show_message(
                gettext("Only the layout differs.") if comparison else gettext("No changes.")
            )
        self._update_controls()
        self.set_canvas_overlay(
            build_overlay(comparison, self._listed, self._get_own_version(), self.heading.text())
        )

    def _get_own_version(self) -> Network:
        assert self.comparison is not None and self.file is not None
        return self.comparison.old if self.file.is_new else self.comparison.new

    def _compute_shifts(self, comparison: VersionComparison) -> None:
        def show_shifts(shifts: Shifts) -> None:
            self.shifts_view.show_shifts(shifts, comparison, self._numbers)

        def show_partial_shifts(progress: Progress) -> None:
            if isinstance(progress.partial, Shifts):
                show_shifts(progress.partial)

        def show_error(error: Exception) -> None:
            if isinstance(error, Cancelled):
                self.shifts_view.show_message(gettext("Cancelled"))
            else:
                self.shifts_view.show_message(gettext("No result"), str(error))

        memory_budget = settings.get_memory_budget()
        self.shifts_view.show_message(gettext("Computing…"))
        self.task = self.workbench.run_task(
            gettext("Comparing the answers"),
            lambda job: compute_shifts(comparison, memory_budget=memory_budget, job=job),
            show_shifts,
            show_partial_shifts,
            show_error,
        )
        self.job_bar.track_task(self.task)

    def _get_selected_changes(self) -> list[VersionChange]:
        return [self._listed[row] for row in self.table.selected_rows]

    def _update_controls(self) -> None:
        changes, takes = self._get_selected_changes(), self.file is not None and self.file.is_new
        self.apply_button.setText(gettext("&Take") if takes else gettext("&Revert"))
        self.apply_button.setEnabled(bool(changes))
        self.detail.setVisible(bool(changes))
        if not changes or self.comparison is None:
            return
        lines = [self.comparison.describe(changes[0], use_labels=True)[:300]] if len(changes) == 1 else []
        list_implied = self.comparison.list_requirements if takes else self.comparison.list_dependents
        if others := list_implied(changes):
            numbers = join_truncated((f"#{self._numbers[change]}" for change in others), _MAX_NAMED_CHANGES)
            text = gettext("Also takes {numbers}.") if takes else gettext("Also reverts {numbers}.")
            lines.append(text.format(numbers=numbers).replace("….", "…"))
        self.detail.setText("\n".join(lines))

    def apply_selected(self) -> None:
        """Give the document the file's side of the selected changes, as one undo step."""
        changes, comparison = self._get_selected_changes(), self.comparison
        if comparison is None or self.file is None or not changes or self._is_stale:
            return
        takes, own_version = self.file.is_new, self._get_own_version()

        def apply_changes(network: Network) -> Network:
            if network != own_version:
                raise ModelError(gettext("The network was edited after the comparison. Try again."))
            return comparison.take(changes) if takes else comparison.revert(changes)

        label = (
            ngettext("Take Change", "Take Changes", len(changes))
            if takes
            else ngettext("Revert Change", "Revert Changes", len(changes))
        )
        self.workbench.apply_bulk_edit(label, apply_changes, len(own_version))

    def _find_node(self, row: int) -> str | None:
        if self.comparison is None:
            return None
        name = find_document_name(self.comparison, self._listed[row].variable, self._get_own_version())
        return name if name in self.workbench.network else None

    def _select_changed_node(self, row: int) -> None:
        if name := self._find_node(row):
            self.workbench.select_variables(name)

    def _open_change(self, row: int) -> None:
        """Move the cursor of the CPT panel to the changed row, or to the first if the families differ."""
        if self.comparison is not None and (name := self._find_node(row)):
            change = self._listed[row]
            has_same_rows = (
                self._get_own_version() is self.comparison.new
                or not self.comparison.list_requirements(change)
            )
            self.workbench.show_cpt_editor().show_row(
                name, (change.row or 0) if has_same_rows else 0, change.step
            )

    def _select_change(self, change: VersionChange) -> None:
        if change in self._listed:
            self.table.set_current_row(self._listed.index(change))
            self.table.setFocus()
