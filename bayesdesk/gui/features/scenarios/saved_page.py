"""The list of `Network.cases`: named sets of evidence and overrides, saved with the network."""

import itertools

from PySide6.QtCore import QItemSelectionModel, QPoint, QSignalBlocker, Qt
from PySide6.QtWidgets import (
    QAbstractItemDelegate,
    QListWidgetItem,
    QPlainTextEdit,
    QSizePolicy,
    QToolButton,
)

from bayesdesk.core.messages import join_truncated
from bayesdesk.core.translation import gettext
from bayesdesk.gui.features.scenarios.override_editor import OverrideEditor
from bayesdesk.gui.framework.panel import Panel
from bayesdesk.gui.framework.per_document import bind_text_to_document
from bayesdesk.gui.framework.workbench import Workbench
from bayesdesk.gui.widgets import theme
from bayesdesk.gui.widgets.factories import add_shortcut, create_popup_menu
from bayesdesk.gui.widgets.labels import EmptyState, create_icon_button
from bayesdesk.gui.widgets.layouts import create_row, create_vertical_layout
from bayesdesk.gui.widgets.search_field import SearchField, contains_all_words
from bayesdesk.gui.widgets.wrapping_list import WrappingList
from bayesdesk.model.edits.cases import remove_case, rename_case, replace_overrides, save_case
from bayesdesk.model.evidence.evidence_set import Case
from bayesdesk.session.evidence_text import format_evidence_lines
lazy from bayesdesk.model.edits.overrides import find_override_error

_MAX_TOOLTIP_LINES = 14
_NOTE_LINE_COUNT = 2


class SavedPage(Panel):
    """A click or Enter applies a scenario. A check mark shows the one that equals the current evidence."""

    def __init__(self, workbench: Workbench) -> None:
        super().__init__(workbench)
        self._cases: tuple[Case, ...] = ()
        """The listed cases, which are those that match the search."""
        self._listing_key: object = None
        self._errors: list[Exception | None] = []
        """For each listed case, the reason why its overrides do not apply."""
        self.case_list = WrappingList(gettext("Scenarios"))
        self.case_list.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.case_list.customContextMenuRequested.connect(self._open_menu)
        self.case_list.itemClicked.connect(self.apply_current_case)
        self.case_list.itemActivated.connect(self.apply_current_case)
        self.case_list.itemChanged.connect(self._on_renamed)
        self.case_list.itemSelectionChanged.connect(self._on_selection_changed)
        workbench.input_commit_requested.connect(self._commit_rename)
        add_shortcut(self.case_list, "Del", self.delete_current_case)
        self.save_button = QToolButton(
            autoRaise=True, toolButtonStyle=Qt.ToolButtonStyle.ToolButtonTextBesideIcon
        )
        self.save_button.setText(gettext("Save"))
        self.save_button.setIcon(theme.load_icon("plus"))
        self.save_button.setToolTip(gettext("Save the current evidence and overrides as a new scenario"))
        self.save_button.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Fixed)
        self.save_button.clicked.connect(self.save_new_case)
        self.update_button = create_icon_button(
            "content-save-edit-outline",
            gettext("Update with the current evidence and overrides"),
            self.overwrite_current_case,
        )
        self.rename_button = create_icon_button("pencil-outline", gettext("Rename"), self.rename_current_case)
        self.delete_button = create_icon_button(
            "trash-can-outline", gettext("Delete"), self.delete_current_case
        )
        self.empty_state = EmptyState(
            gettext("No scenarios yet"), gettext("Enter evidence, then save it under a name.")
        )
        self.override_editor = OverrideEditor(workbench)
        self.override_button = create_icon_button(
            "tune-variant",
            gettext("Override a parameter"),
            lambda: workbench.trigger_action("scenarios.override"),
        )
        buttons = create_row(
            self.save_button,
            None,
            self.override_button,
            self.update_button,
            self.rename_button,
            self.delete_button,
        )
        self.search_field = SearchField(gettext("Search scenarios"), self.case_list)
        self.search_field.setToolTip(gettext("Search the names, the notes and the findings"))
        self.search_field.textChanged.connect(self.request_refresh)
        bind_text_to_document(workbench, self.search_field)
        self.notes_edit = QPlainTextEdit(placeholderText=gettext("Notes"), tabChangesFocus=True)
        self.notes_edit.setAccessibleName(gettext("Notes on the scenario"))
        self.notes_edit.setFixedHeight(_NOTE_LINE_COUNT * self.fontMetrics().lineSpacing() + 12)
        self.notes_edit.textChanged.connect(self._commit_notes)
        self.setFocusProxy(self.case_list)
        widgets = self.search_field, self.case_list, self.empty_state, self.notes_edit, buttons
        layout = create_vertical_layout(self, *widgets, self.override_editor)
        for widget in (self.case_list, self.empty_state):
            layout.setStretchFactor(widget, 1)

    @property
    def current_case(self) -> Case | None:
        """The document's current case, which is highlighted in the list."""
        document = self.workbench.document
        name = document.current_case_name if document else None
        cases = self.workbench.network.cases if self._is_listed(name) else ()
        return next((case for case in cases if case.name == name), None)

    def refresh_view(self) -> None:
        cases = self.workbench.network.cases
        with QSignalBlocker(self.case_list):
            # An edit of any node can invalidate an override.
            nodes = self.workbench.network.variables if any(case.overrides for case in cases) else ()
            structure = [(node.name, node.states, node.parents, type(node.definition)) for node in nodes]
            if (listing_key := (cases, structure, self.search_field.text())) != self._listing_key:
                self._listing_key = listing_key
                self._populate_cases()
            self._highlight_current_case()
            applied_icon = theme.load_icon("check-circle", theme.get_colors().evidence)
            unapplied_icon = theme.load_icon("circle-outline")
            empty_case_count = sum(not (case.evidence or case.overrides) for case in self._cases)
            for index, case in enumerate(self._cases):
                applied = self._is_applied(case) and bool(
                    case.evidence or case.overrides or empty_case_count == 1
                )
                icon = applied_icon if applied else unapplied_icon
                if self._errors[index]:
                    icon = theme.load_icon("alert-outline", theme.get_colors().warning)
                self.case_list.item(index).setIcon(icon)
                self.case_list.item(index).setData(
                    Qt.ItemDataRole.AccessibleDescriptionRole, gettext("applied") if applied else ""
                )
        self.search_field.setVisible(len(cases) > 1 or bool(self.search_field.text()))
        self.case_list.setVisible(bool(cases))
        self.empty_state.setVisible(not cases)
        self.override_editor.refresh_view()
        self._update_buttons()

    def apply_current_case(self) -> None:
        if (document := self.workbench.document) and (case := self.current_case):
            self.workbench.call_reporting_errors(lambda: document.apply_case(case))

    def save_new_case(self) -> None:
        """Save the evidence under a default name, and start renaming it."""
        existing_names = {case.name for case in self.workbench.network.cases}
        name = next(
            name
            for number in itertools.count(1)
            if (name := gettext("Scenario {number}").format(number=number)) not in existing_names
        )
        if self._save_conditions(gettext("Save scenario"), name):
            self.search_field.clear()
            self._set_current_case(name)
            self.refresh_if_needed()
            self.rename_current_case()

    def overwrite_current_case(self) -> None:
        if case := self.current_case:
            self._save_conditions(gettext("Update {scenario}").format(scenario=case.name), case.name)

    def rename_current_case(self) -> None:
        if self.current_case:
            self.case_list.setFocus()
            self.case_list.editItem(self.case_list.currentItem())

    def delete_current_case(self) -> None:
        if case := self.current_case:
            index = self.case_list.currentRow()
            self.workbench.apply_edit(
                gettext("Delete {scenario}").format(scenario=case.name),
                lambda network: remove_case(network, case.name),
            )
            if cases := [other for other in self._cases if other.name != case.name]:
                self._set_current_case(cases[min(index, len(cases) - 1)].name)

    def _save_conditions(self, label: str, name: str) -> bool:
        """Save the current evidence and overrides as the case `name`."""
        evidence, overrides = self.workbench.evidence, self.workbench.overrides
        return self.workbench.apply_edit(
            label, lambda network: replace_overrides(save_case(network, name, evidence), name, overrides)
        )

    def _is_applied(self, case: Case) -> bool:
        return case.evidence == self.workbench.evidence and case.overrides == self.workbench.overrides

    def _is_listed(self, name: str | None) -> bool:
        return not self.search_field.text() or any(case.name == name for case in self._cases)

    def _commit_notes(self) -> None:
        if case := self.current_case:
            text = self.notes_edit.toPlainText()
            self.workbench.apply_edit(
                gettext("Edit notes on {scenario}").format(scenario=case.name),
                lambda network: save_case(network, case.name, case.evidence, text),
                ("scenario notes", case.name),
            )

    def _set_current_case(self, name: str | None) -> None:
        if self.workbench.document is not None:
            self.workbench.document.current_case_name = name
        self._update_buttons()

    def _on_selection_changed(self) -> None:
        items = self.case_list.selectedItems()
        self._set_current_case(self._cases[self.case_list.row(items[0])].name if items else None)

    def _highlight_current_case(self) -> None:
        if case := self.current_case:
            self.case_list.setCurrentRow(
                self._cases.index(case), QItemSelectionModel.SelectionFlag.ClearAndSelect
            )
        else:
            self.case_list.selectionModel().clear()

    def _commit_rename(self) -> None:
        """Commit an open editor while its own document is still the current one."""
        if self.case_list.state() == self.case_list.State.EditingState:
            editor = self.case_list.indexWidget(self.case_list.currentIndex())
            self.case_list.commitData(editor)
            self.case_list.closeEditor(editor, QAbstractItemDelegate.EndEditHint.NoHint)

    def _populate_cases(self) -> None:
        network = self.workbench.network
        words, listed_cases = self.search_field.text().casefold().split(), []
        # The notes that are being typed may stop matching the search.
        edited_case = self.current_case if self.notes_edit.hasFocus() else None
        self.case_list.clear()
        self._errors.clear()
        for case in network.cases:
            lines = format_evidence_lines(case.evidence, network, case.overrides) or [gettext("No evidence")]
            searched_text = " ".join([case.name, case.description, *case.evidence, *lines])
            if case is not edited_case and not contains_all_words(words, searched_text):
                continue
            listed_cases.append(case)
            self._errors.append(
                error := find_override_error(network, case.overrides) if case.overrides else None
            )
            lines[:0] = [self.workbench.format_error(error)] if error else []
            details = join_truncated(lines, _MAX_TOOLTIP_LINES, "\n")
            item = QListWidgetItem(case.name, self.case_list)
            item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
            item.setToolTip(
                theme.escape_tooltip("\n".join(filter(None, [case.name, case.description, details])))
            )
        self._cases = tuple(listed_cases)

    def _update_buttons(self) -> None:
        case = self.current_case
        self.update_button.setEnabled(case is not None and not self._is_applied(case))
        self.rename_button.setEnabled(case is not None)
        self.delete_button.setEnabled(case is not None)
        self.notes_edit.setVisible(case is not None)
        if self.notes_edit.toPlainText() != (notes := case.description if case else ""):
            with QSignalBlocker(self.notes_edit):
                self.notes_edit.setPlainText(notes)

    def _on_renamed(self, item: QListWidgetItem) -> None:
        old_name, new_name = self._cases[self.case_list.row(item)].name, item.text().strip()
        with QSignalBlocker(self.case_list):
            item.setText(old_name)
        if self.workbench.apply_edit(
            gettext("Rename scenario"), lambda network: rename_case(network, old_name, new_name)
        ):
            self._set_current_case(new_name)

    def _open_menu(self, point: QPoint) -> None:
        if self.current_case:
            menu = create_popup_menu(self)
            menu.addAction(gettext("Apply"), self.apply_current_case)
            menu.addAction(gettext("Update with the Current Evidence"), self.overwrite_current_case)
            menu.addAction(gettext("Rename"), self.rename_current_case)
            menu.addAction(gettext("Delete"), self.delete_current_case)
            menu.popup(self.case_list.viewport().mapToGlobal(point))
