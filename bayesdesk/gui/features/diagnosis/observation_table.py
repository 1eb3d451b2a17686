"""The ranking of observations, in which their results are entered."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import cast

from PySide6.QtCore import QModelIndex, Qt
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter
from PySide6.QtWidgets import QLineEdit, QStyleOptionViewItem

from bayesdesk.analysis.diagnosis.results import Diagnosis, RankedObservation
from bayesdesk.core.number_display import mark_approximate
from bayesdesk.core.translation import gettext
from bayesdesk.gui.features.diagnosis.node_table import NodeItem, NodeTable
from bayesdesk.gui.features.diagnosis.result_buttons import (
    ResultButton,
    lay_out_buttons,
    measure_state_buttons,
    paint_buttons,
)
from bayesdesk.gui.framework.workbench import Workbench
from bayesdesk.gui.widgets import theme
from bayesdesk.gui.widgets.controls import set_accessible_name
from bayesdesk.gui.widgets.factories import create_popup_menu
from bayesdesk.gui.widgets.inline_editor import ENTER_KEYS, InlineEdit, InlineEditor
from bayesdesk.gui.widgets.result_model import BarDelegate, Column, Index
from bayesdesk.model.evidence.finding_text import format_typed_finding
from bayesdesk.model.evidence.findings import Observed
from bayesdesk.model.nodes.node import Node
from bayesdesk.session.changes import find_current_name
from bayesdesk.session.document import Document
from bayesdesk.session.evidence_text import format_short_finding
from bayesdesk.session.findings import enter_finding, enter_typed_finding, retract_findings, toggle_observed

_RESULT_COLUMN = 1
_MIN_RESULT_WIDTH, _MAX_RESULT_WIDTH = 84, 128
_WIDTH_SAMPLE_NODE_COUNT = 100


def _format_exact_bits(value: float) -> str:
    return f"{value:.3f}" if abs(value) >= 0.001 or not value else f"{value:.0e}"


def _format_approximate_bits(value: float) -> str:
    return mark_approximate(_format_exact_bits(value))


def _build_columns(has_costs: bool, is_exact: bool) -> list[Column]:
    format_bits = _format_exact_bits if is_exact else _format_approximate_bits
    columns = [
        Column(gettext("Observation"), stretch=True),
        Column(
            gettext("Result"),
            tooltip=gettext(
                "Click a state, or press its number. Click it again, or press Delete, to retract."
            ),
        ),
    ]
    if not has_costs:
        tooltip = gettext("The mutual information with the checked faults, in bits.")
        return [*columns, Column(gettext("MI"), format_bits, tooltip=tooltip)]
    tooltip = gettext("The mutual information with the checked faults, minus the weighted cost, in bits.")
    return [
        *columns,
        Column(gettext("Net"), format_bits, tooltip=tooltip),
        Column(gettext("Cost"), "{:g}".format),
    ]


class _ResultDelegate(BarDelegate):
    def initStyleOption(self, option: QStyleOptionViewItem, index: Index) -> None:
        super().initStyleOption(option, index)
        option.text = ""

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        super().paint(painter, option, index)
        paint_buttons(painter, cast("ObservationTable", self.parent()).get_buttons(index.row()))


class ObservationTable(NodeTable):
    def __init__(self, workbench: Workbench) -> None:
        super().__init__(workbench, gettext("Observations"), gettext("Search observations"))
        self._evidence = workbench.evidence
        self._result_width = _MIN_RESULT_WIDTH
        self.setItemDelegateForColumn(_RESULT_COLUMN, _ResultDelegate(self))
        self.value_editor = InlineEditor(self)
        self.value_editor.input_rejected.connect(workbench.show_error)
        self.value_editor.input_discarded.connect(workbench.show_error)
        workbench.input_commit_requested.connect(self.value_editor.finish_edit)

    def show_observations(self, nodes: Sequence[Node], diagnosis: Diagnosis | None) -> None:
        """List `nodes` in the order of `diagnosis`, which may be stale. Those that it omits come last."""
        evidence = self._evidence = self.workbench.evidence
        ranking: dict[str, RankedObservation] = {
            item.variable: item for item in (diagnosis and diagnosis.observations) or ()
        }
        nodes_by_name = {node.name: node for node in nodes}
        ordered_nodes = [nodes_by_name.pop(name) for name in ranking if name in nodes_by_name]
        ordered_nodes += nodes_by_name.values()
        columns = _build_columns(
            any(node.observation_cost for node in nodes), diagnosis is None or diagnosis.exact
        )

        def get_cells(item: NodeItem) -> Sequence[object]:
            node = item.node
            finding, ranked = evidence.get(node.name), ranking.get(node.name)
            result = "" if finding is None else format_short_finding(node, finding)
            net_bits = None if ranked is None else ranked.net_bits
            return (node.title, result, net_bits, node.observation_cost)[: len(columns)]

        metrics = self.fontMetrics()
        widths = [sum(measure_state_buttons(node, metrics)) + 4 for node in nodes[:_WIDTH_SAMPLE_NODE_COUNT]]
        self._result_width = max([_MIN_RESULT_WIDTH, *(w for w in widths if w <= _MAX_RESULT_WIDTH)])
        self.set_items(list(map(NodeItem, ordered_nodes)), get_cells, columns)

    def set_rows(self, rows: Sequence[Sequence[object]], columns: Sequence[Column] | None = None) -> None:
        """Keep the widths independent of the values, so that no button moves sideways between results."""
        super().set_rows(rows, columns)
        self.setColumnWidth(_RESULT_COLUMN, self._result_width)
        self.setColumnWidth(_RESULT_COLUMN + 1, self.fontMetrics().horizontalAdvance("≈-0.000") + 8)

    def get_buttons(self, view_row: int) -> list[ResultButton]:
        index = self.result_model.index(view_row, _RESULT_COLUMN)
        if (item := self.get_item(index)) is None:
            return []
        finding = self._evidence.get(item.node.name)
        return lay_out_buttons(item.node, finding, self.visualRect(index), self.fontMetrics())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """Act on the press, since a new ranking may put another row under the pointer before the release."""
        super().mousePressEvent(event)
        point = event.position().toPoint()
        index = self.indexAt(point)
        if event.button() != Qt.MouseButton.LeftButton or (item := self.get_item(index)) is None:
            return
        for button in self.get_buttons(index.row()):
            if button.rect.contains(point) and button.state is None:
                self._open_result_editor(index)
            elif button.rect.contains(point):
                self._edit_evidence(toggle_observed, item.node.name, button.state)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        # The first click entered a result, and another observation may now be under the pointer.
        if self.indexAt(event.position().toPoint()).column() != _RESULT_COLUMN:
            super().mouseDoubleClickEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        item, key = self.current_item, event.key()
        if item is None:
            super().keyPressEvent(event)
        elif key in (*ENTER_KEYS, Qt.Key.Key_Space):
            self._open_result_editor(self.currentIndex())
        elif key in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace):
            self._edit_evidence(retract_findings, [item.node.name])
        elif 0 <= (state_index := key - Qt.Key.Key_1) < min(len(item.node.states), 9):
            if not event.isAutoRepeat():
                self._edit_evidence(enter_finding, item.node.name, Observed(item.node.states[state_index]))
        else:
            super().keyPressEvent(event)

    def _edit_evidence(self, edit: Callable[..., None], *arguments: object) -> None:
        if (document := self.workbench.document) is not None:
            self.workbench.call_reporting_errors(lambda: edit(document, *arguments))

    def _open_result_editor(self, index: QModelIndex) -> None:
        item, document = self.get_item(index), self.workbench.document
        assert item is not None
        assert document is not None
        node, rect = item.node, self.visualRect(index.siblingAtColumn(_RESULT_COLUMN))
        finding = self._evidence.get(node.name)
        if not node.states:
            field = set_accessible_name(QLineEdit(), gettext("Value or range"))
            edit = InlineEdit(field, format_typed_finding(finding), partial(_enter_value, document, node))
            self.value_editor.begin_edit(edit, self.viewport(), rect)
            return
        menu = create_popup_menu(self)
        menu.addSection(theme.escape_mnemonics(node.title))
        for state, title in zip(node.states, node.state_titles, strict=True):
            enter_state = partial(self._edit_evidence, enter_finding, node.name, Observed(state))
            action = menu.addAction(theme.escape_mnemonics(title), enter_state)
            action.setCheckable(True)
            action.setChecked(finding == Observed(state))
        if finding is not None:
            menu.addSeparator()
            menu.addAction(gettext("Retract"), partial(self._edit_evidence, retract_findings, [node.name]))
        menu.popup(self.viewport().mapToGlobal(rect.bottomLeft()))


def _enter_value(document: Document, node: Node, text: str) -> None:
    if name := find_current_name(document.network, node):
        enter_typed_finding(document, name, text)
