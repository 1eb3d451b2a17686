"""The list of variables, with their findings."""

from collections.abc import Sequence

from PySide6.QtCore import QAbstractListModel, QItemSelectionModel, QModelIndex, QPoint, Qt
from PySide6.QtGui import QGuiApplication, QPainter
from PySide6.QtWidgets import QHeaderView, QStyle, QStyledItemDelegate, QStyleOptionViewItem, QTableView

from bayesdesk.core.translation import gettext
from bayesdesk.gui.framework.panel import Panel
from bayesdesk.gui.framework.per_document import bind_text_to_document
from bayesdesk.gui.framework.workbench import Workbench
from bayesdesk.gui.widgets import theme
from bayesdesk.gui.widgets.finding_line import paint_finding_line
from bayesdesk.gui.widgets.labels import EmptyState
from bayesdesk.gui.widgets.pickers import format_full_title
from bayesdesk.gui.widgets.result_model import Index, Role
from bayesdesk.gui.widgets.result_table import get_selected_rows, select_rows
from bayesdesk.gui.widgets.search_field import SearchField
from bayesdesk.model.evidence.evidence_set import Evidence
from bayesdesk.model.nodes.node import Node
from bayesdesk.session.evidence_text import format_short_finding

_ROOT_INDEX = QModelIndex()


class _VariableListModel(QAbstractListModel):
    def __init__(self, parent: Panel) -> None:
        super().__init__(parent)
        self.variables: Sequence[Node] = ()
        self.evidence = Evidence()

    def set_variables(self, variables: Sequence[Node], evidence: Evidence) -> None:
        row_count_changed = len(variables) != len(self.variables)
        if row_count_changed:
            self.beginResetModel()
        self.variables, self.evidence = variables, evidence
        if row_count_changed:
            self.endResetModel()

    def format_finding(self, row: int) -> str:
        variable = self.variables[row]
        finding = self.evidence.get(variable.name)
        return format_short_finding(variable, finding) if finding else ""

    def rowCount(self, parent: Index = _ROOT_INDEX) -> int:
        return 0 if parent.isValid() else len(self.variables)

    def data(self, index: Index, role: int = Role.DisplayRole) -> object:
        if role not in (Role.DisplayRole, Role.ToolTipRole):
            return None
        variable, finding = self.variables[index.row()], self.format_finding(index.row())
        if role == Role.DisplayRole:
            return f"{variable.title} {finding}".strip()
        return theme.escape_tooltip(
            f"{format_full_title(variable)} {finding}\n{variable.description}".strip()
        )


class _VariableDelegate(QStyledItemDelegate):
    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        model, row = index.model(), index.row()
        assert isinstance(model, _VariableListModel)
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(option.rect, theme.get_colors().selection)
        paint_finding_line(painter, option.rect, model.variables[row].title, model.format_finding(row))


class VariablesPanel(Panel):
    empty_state_hint = gettext("The variables are listed here, with their findings.")

    def __init__(self, workbench: Workbench) -> None:
        super().__init__(workbench)
        self._model = _VariableListModel(self)
        self._is_syncing_selection = False
        # QListView queries the model for every row at each layout; QTableView does not.
        self.list_view = QTableView(showGrid=False)
        self.list_view.setTabKeyNavigation(False)
        self.list_view.setAccessibleName(gettext("Variables"))
        self.list_view.setModel(self._model)
        self.list_view.setItemDelegate(_VariableDelegate(self.list_view))
        self.list_view.horizontalHeader().hide()
        self.list_view.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.list_view.verticalHeader().hide()
        self.list_view.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 7)
        self.list_view.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.list_view.customContextMenuRequested.connect(self._open_menu)
        self.list_view.selectionModel().selectionChanged.connect(self._on_selection_changed)
        self.list_view.activated.connect(lambda: workbench.trigger_action("evidence.observe"))
        self.search_field = SearchField(gettext("Search variables"), self.list_view)
        self.search_field.textChanged.connect(lambda: self.refresh_view())
        bind_text_to_document(workbench, self.search_field)
        self.empty_state = EmptyState(gettext("No variable matches"))
        self.stack_widgets(self.search_field, self.list_view, self.empty_state)

    def refresh_view(self) -> None:
        workbench = self.workbench
        variables = self.search_field.filter_variables(workbench.network.variables)
        self._is_syncing_selection = True
        self._model.set_variables(variables, workbench.evidence)
        self._sync_selection()
        self._is_syncing_selection = False
        self.list_view.viewport().update()
        self.list_view.setVisible(bool(variables))
        self.empty_state.setVisible(not variables)

    def _get_selected_names(self) -> list[str]:
        return [self._model.variables[row].name for row in get_selected_rows(self.list_view)]

    def _sync_selection(self) -> None:
        selected_names = set(self.workbench.selection)
        if selected_names == set(self._get_selected_names()):
            return
        rows = [row for row, variable in enumerate(self._model.variables) if variable.name in selected_names]
        select_rows(self.list_view, rows)
        if rows:
            self.list_view.doItemsLayout()  # after a reset, the view could not scroll to the row yet
            self.list_view.selectionModel().setCurrentIndex(
                self._model.index(rows[0]), QItemSelectionModel.SelectionFlag.NoUpdate
            )

    def _on_selection_changed(self) -> None:
        """Update the document's selection, keeping the order in which its variables were chosen."""
        if self._is_syncing_selection:
            return
        selected = self._get_selected_names()
        retained = set(selected)
        if QGuiApplication.keyboardModifiers() & Qt.KeyboardModifier.ControlModifier:
            # Ctrl+click does not deselect the variables that the search hides.
            retained |= set(self.workbench.selection) - {variable.name for variable in self._model.variables}
        self.workbench.select_variables(
            *(name for name in self.workbench.selection if name in retained), *selected
        )

    def _open_menu(self, point: QPoint) -> None:
        if self.workbench.selection:
            self.workbench.build_context_menu("node").popup(self.list_view.viewport().mapToGlobal(point))
