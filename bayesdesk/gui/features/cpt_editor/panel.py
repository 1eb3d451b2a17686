"""The CPT panel: the selected node's definition, in the editor for its kind."""

from typing import Any, cast

from PySide6.QtWidgets import QMenu, QVBoxLayout, QWidget

from bayesdesk.core.translation import gettext
from bayesdesk.gui.features.cpt_editor import menus, notes, states, status
from bayesdesk.gui.features.cpt_editor.controller import TableEditorController
from bayesdesk.gui.features.cpt_editor.editors.base import TableEditor
from bayesdesk.gui.features.cpt_editor.editors.definition import DefinitionEditor
from bayesdesk.gui.features.cpt_editor.grid_stack import GridStack
from bayesdesk.gui.features.cpt_editor.panes import Pane
from bayesdesk.gui.features.cpt_editor.registry import EDITOR_LOADERS, PANES
from bayesdesk.gui.features.cpt_editor.splitter import EditorSplitter
from bayesdesk.gui.features.cpt_editor.toolbar import TableToolBar
from bayesdesk.gui.framework.panel import Panel
from bayesdesk.gui.framework.workbench import Workbench
from bayesdesk.gui.grid.editable_grid import EditableGrid, ValuesEdit
from bayesdesk.gui.grid.grid_data import EXPERIENCE_TITLE, GridData
from bayesdesk.gui.rendering.table_status import TableStatus
from bayesdesk.gui.widgets.labels import EmptyState
from bayesdesk.gui.widgets.layouts import ContentStack, create_vertical_layout
from bayesdesk.session.changes import ChangeKind
lazy from bayesdesk.gui.features.cpt_editor.changed_cells import mark_changed_cells
lazy from bayesdesk.gui.features.cpt_editor.details import VariableDetailsPane
lazy from bayesdesk.gui.features.cpt_editor.experience import begin_experience_edit


class TablePanel(Panel):
    """Each committed cell is stored in the document as entered, so only the open field can be unsaved."""

    refreshing_changes = ChangeKind.NETWORK | ChangeKind.SELECTION

    def __init__(self, workbench: Workbench) -> None:
        super().__init__(workbench)
        self.controller = TableEditorController(workbench, self)
        self.grid = EditableGrid(self._apply_grid_edit)
        self.editor: DefinitionEditor[Any] = TableEditor(self.controller, self.grid)
        self.toolbar = TableToolBar(self.controller, self.grid)
        self.status_line = status.StatusLine()
        self.grid_stack = GridStack(
            self.controller,
            self.grid,
            lambda row: notes.get_row_note(self.editor, row),
            self._mark_changed_cells,
        )
        self.splitter = EditorSplitter(self.controller, self.editor, self.grid_stack)
        self._state_headers = states.StateHeaderEditor(self.controller, self.grid)
        self._typed_row: int | None = None
        self._pending_input: str | None = None
        self._error_message = ""
        self.grid.editing_actions += [
            self.grid.add_command(
                gettext("Lock Cells"), lambda: menus.set_cells_locked(self.editor, True), "L", "lock"
            ),
            self.grid.add_command(
                gettext("Unlock Cells"), lambda: menus.set_cells_locked(self.editor, False), "Shift+L"
            ),
        ]
        self.grid.add_command(
            gettext("Edit Row Note"),
            lambda: notes.begin_row_note_edit(self.editor),
            "Shift+N",
            "note-text-outline",
        )
        self.grid.add_command(gettext("Set Experience Counts"), self._edit_experience, "Shift+E", "counter")
        self._build_layout()
        self._connect_signals()
        self.setFocusProxy(self.grid)

    @property
    def current_cell(self) -> tuple[str, int, int] | None:
        """The variable name, parameter row and state index of the cell under the cursor."""
        cell = None if self.controller.is_empty else self.editor.get_tunable_cell()
        return None if cell is None else (self.controller.context.name, *cell)

    def show_row(self, name: str, row: int = 0, step: int = -1) -> None:
        """Select the variable `name`, and move the cursor to parameter row `row` of its CPT at `step`."""
        self.workbench.select_variables(name)
        self.toolbar.all_rows_action.setChecked(False)
        self._show_table(name, step)
        if self.editor.has_grid and not self.editor.is_expanded:
            self.grid.set_current_cell(self.editor.find_grid_row(row))
        self.setFocus()

    def edit_table_experience(self) -> None:
        """Open the field for the experience count of every row of the displayed CPT."""
        self.grid.selectAll()
        self._edit_experience()

    def _edit_experience(self) -> None:
        begin_experience_edit(self.editor)

    def _on_summary_activated(self, title: str) -> None:
        if title == EXPERIENCE_TITLE:
            self._edit_experience()

    def show_pane(self, pane_id: str) -> Pane:
        """Show the pane with the `PaneSpec.id` `pane_id`, which must apply to the displayed node."""
        self.toolbar.pane_actions[pane_id].setChecked(True)
        self._update_panes()
        return self.splitter.panes[pane_id]

    @property
    def retains_content(self) -> bool:
        return not self.controller.is_empty

    def refresh_view(self) -> None:
        workbench, controller = self.workbench, self.controller
        current = controller.variable_name if controller.document is workbench.document else None
        name = (
            workbench.selection[-1] if workbench.selection and current not in workbench.selection else current
        )
        if controller.is_empty or name != current or controller.context.network is not workbench.network:
            self._show_table(name, controller.context.edit_step if name and name == current else -1)

    def on_hidden(self) -> None:
        self._commit_input()

    def _build_layout(self) -> None:
        page = QWidget()
        self._page_layout = layout = QVBoxLayout(page)
        layout.setSpacing(2)
        layout.setContentsMargins(4, 2, 4, 0)
        layout.addWidget(self.toolbar)
        layout.addWidget(self.splitter, 1)
        layout.addWidget(self.status_line)
        self._pages = ContentStack(
            page,
            EmptyState(
                gettext("No variable is selected"),
                gettext("Click a node's title to edit its conditional probability table (CPT)."),
            ),
        )
        create_vertical_layout(self, self._pages)

    def _connect_signals(self) -> None:
        controller, grid = self.controller, self.grid
        self.workbench.input_commit_requested.connect(self._commit_input)
        self.workbench.document_switched.connect(self._release_document)
        self.workbench.compared_version_changed.connect(self._on_compared_version_changed)
        controller.commit_requested.connect(grid.inline_editor.finish_edit)
        controller.edited.connect(self._on_edited)
        for source in (controller, grid):
            source.error_reported.connect(self._set_error_message)
        controller.status_changed.connect(self._update_status)
        grid.inline_editor.input_changed.connect(self._set_error_message)
        grid.inline_editor.input_discarded.connect(self.workbench.show_error)
        grid.current_cell_changed.connect(self._on_cursor_moved)
        grid.context_menu_created.connect(self._populate_menu)
        grid.heading_edit_requested.connect(self._edit_header)
        grid.summary_activated.connect(self._on_summary_activated)
        grid.column_dragged.connect(lambda source, target: states.move_state(controller, source, target))
        grid.corner.level_dragged.connect(
            lambda source, target: menus.move_parent(controller, source, target)
        )
        self.toolbar.step_selected.connect(lambda step: self._show_table(controller.variable_name, step))
        self.toolbar.add_state_action.triggered.connect(self._add_state)
        self.toolbar.pane_group.triggered.connect(self._update_panes)
        self.toolbar.bars_action.triggered.connect(self._update_panes)
        grid.percent_action.triggered.connect(self._on_view_changed)
        self.toolbar.all_rows_action.triggered.connect(self._on_view_changed)

    def _show_table(self, name: str | None, step: int) -> None:
        controller, document = self.controller, self.workbench.document
        current_key = controller.variable_name and (
            controller.document,
            controller.variable_name,
            controller.context.edit_step,
        )
        is_same_table = current_key == (document, name, step)
        if not is_same_table:
            self._commit_input()
            self._error_message = ""
            self.toolbar.all_rows_action.setChecked(False)
        if name is not None and name not in self.workbench.network:  # the committed input renamed it
            name = controller.variable_name
        controller.set_context(document, name, step)
        self._pages.set_content_visible(not controller.is_empty)
        if not controller.is_empty:
            self._update_widgets()
            if not is_same_table:
                self.grid.set_current_cell(0, 0)

    def _release_document(self) -> None:
        if self.controller.document is not self.workbench.document:
            self._show_table(None, -1)

    def _commit_input(self) -> None:
        if not self.controller.is_empty:
            self.controller.commit_requested.emit()
            self._typed_row = None
            self._set_pending_input(None)

    def _mark_changed_cells(self, grid_data: GridData) -> GridData:
        changes = self.workbench.compared_version
        return grid_data if changes is None else mark_changed_cells(grid_data, self.editor, changes)

    def _on_compared_version_changed(self) -> None:
        if not self.controller.is_empty and self.editor.has_grid:
            self.editor.update_grid(self.grid_stack)
            self._update_status()

    def _on_edited(self) -> None:
        self._error_message = ""
        self._update_widgets()

    def _update_widgets(self) -> None:
        editor_type = EDITOR_LOADERS[self.controller.context.definition.kind]()
        if kind_changed := type(self.editor) is not editor_type:
            self.toolbar.all_rows_action.setChecked(False)
            self._replace_editor(editor_type(self.controller, self.grid))
        editor = self.editor
        editor.shows_all_rows = self.toolbar.all_rows_action.isChecked()
        self.toolbar.update_controls()
        self.toolbar.all_rows_action.setVisible(editor.has_hidden_rows)
        editor.update_controls()
        if editor.has_grid:
            editor.update_grid(self.grid_stack)
        self.toolbar.update_grid_actions(editor.has_grid)
        self._update_panes()
        self.setFocusProxy(
            self.grid if editor.has_grid and editor.header is None else editor.get_focus_widget()
        )
        if kind_changed and self.toolbar.kind_box.hasFocus():
            editor.get_focus_widget().setFocus()
        self._update_status()

    def _replace_editor(self, editor: DefinitionEditor[Any]) -> None:
        old_editor, self.editor = self.editor, editor
        for widget in filter(None, (old_editor, old_editor.header)):
            widget.hide()
            widget.setParent(None)
            widget.deleteLater()
        self.splitter.insertWidget(0, editor)
        if editor.header is not None:
            self._page_layout.insertWidget(1, editor.header)
            editor.header.show()

    def _update_panes(self) -> None:
        actions = self.toolbar.pane_actions
        spec = next((s for s in PANES if actions[s.id].isChecked() and actions[s.id].isVisible()), None)
        has_bars = self.toolbar.bars_action.isChecked() and self.toolbar.bars_action.isVisible()
        self.splitter.show_panes(self.editor, spec, has_bars)

    def _apply_grid_edit(self, edit: ValuesEdit) -> None:
        self._typed_row = edit.typed_row
        self.editor.store_values(edit)

    def _on_cursor_moved(self) -> None:
        if not self.controller.is_empty:
            if not self.editor.is_expanded:
                self.editor.on_current_row_changed(self.grid.current_cell[0])
            self._set_error_message()

    def _update_status(self) -> None:
        if self.controller.is_empty:
            return
        grid_data, (row, _) = self.grid.grid_data, self.grid.current_cell
        is_row_incomplete = row == self._typed_row and grid_data.get_row_status(row) is TableStatus.INVALID
        is_typing = is_row_incomplete or self.grid.is_editing_value or self.editor.has_pending_input
        self._set_pending_input(
            gettext("The posteriors do not yet reflect the pending input for {variable}.").format(
                variable=self.controller.context.variable.title
            )
            if is_typing
            else None
        )
        if self._error_message:
            self.status_line.show_message(self._error_message, "error")
        else:
            text, tone, quick_fix = self.editor.get_status()
            describes_cell = tone == "muted" and self.grid.isVisibleTo(self)
            if describes_cell and (change := grid_data.describe_cell_change(*self.grid.current_cell)):
                text = gettext("{status}. {change}").format(status=text.rstrip(".。"), change=change)
            if describes_cell and (note := grid_data.get_row_note(row)):
                text = gettext("{status}. Note: {note}").format(
                    status=text.rstrip(".。"), note=" ".join(note.split())
                )
            self.status_line.show_message(text, "warning" if is_row_incomplete else tone, quick_fix)

    def _set_pending_input(self, text: str | None) -> None:
        if text != self._pending_input:
            self._pending_input = text
            self.workbench.set_pending_input(self, text)

    def _set_error_message(self, text: str = "") -> None:
        """Show `text` in the status line until the next edit or cursor move."""
        self._error_message = text
        self._update_status()

    def _add_state(self) -> None:
        if self.editor.state_list is not None:
            self.editor.state_list.add_state()
        elif self.toolbar.pane_actions["details"].isChecked() or not self.grid.isVisible():
            cast("VariableDetailsPane", self.show_pane("details")).state_list.add_state()
        else:
            self._state_headers.insert_state()

    def _on_view_changed(self) -> None:
        if not self.controller.is_empty:  # Preferences can toggle percentages at any time
            self._commit_input()
            self._update_widgets()

    def _edit_header(self, region: str, index: int) -> None:
        if region == "column":
            if self.controller.context.variable.has_states:
                self._state_headers.begin_rename(index)
        elif not self.editor.is_expanded:
            self.editor.edit_row_header(index)

    def _populate_menu(self, menu: QMenu, region: str, index: int) -> None:
        if region == "column":
            if self.controller.context.variable.has_states:
                self._state_headers.populate_menu(menu, index)
        elif region == "level" and self.grid.corner.draggable:
            menus.populate_parent_menu(menu, self.controller, index)
        elif region != "level":
            if region == "row":
                if index not in self.grid.get_selection_bounds().rows:
                    self.grid.set_current_cell(index)
                menu.addAction(gettext("Edit Row Note"), lambda: self._edit_row_note(index))
            if not self.editor.is_expanded:
                menu.addSeparator()
                self.editor.populate_menu(menu, index)

    def _edit_row_note(self, row: int) -> None:
        self.grid.set_current_cell(row)
        notes.begin_row_note_edit(self.editor)
