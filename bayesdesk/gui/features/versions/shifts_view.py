"""The table of the answers that moved between two versions."""

from collections.abc import Mapping

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from bayesdesk.analysis.versions.comparison import VersionComparison
from bayesdesk.analysis.versions.shifts import ResultShift, Shifts, describe_quantity, format_cause_numbers
from bayesdesk.core.number_display import format_probability, format_quantity, mark_approximate
from bayesdesk.core.translation import gettext
from bayesdesk.gui.widgets.labels import ElidedLabel, TextLabel
from bayesdesk.gui.widgets.layouts import ContentStack, create_vertical_layout
from bayesdesk.gui.widgets.result_table import Column, FormattedNumber, LazyRows, ResultTable
from bayesdesk.model.network import Network
from bayesdesk.model.versions.change import VersionChange
from bayesdesk.model.versions.descriptions import describe_changes


def _build_value_cell(shift: ResultShift, value: float) -> FormattedNumber:
    text = format_probability(value) if shift.quantity == "probability" else format_quantity(value)
    return FormattedNumber(value, mark_approximate(text, not shift.exact))


class ShiftsView(QWidget):
    cause_clicked = Signal(object)
    """Emitted with the `VersionChange` that moved an answer most."""

    def __init__(self) -> None:
        super().__init__()
        self._shifts, self._network = Shifts([], []), Network()
        self._labels: dict[str, str] = {}
        columns = [
            Column(gettext("Answer"), stretch=True),
            Column(gettext("Scenario"), stretch=True),
            Column(gettext("Old"), str),
            Column(gettext("New"), str),
            Column(gettext("Cause"), tooltip=gettext("The change that moves the answer most"), link=True),
        ]
        self.table = ResultTable(columns, gettext("Answers that moved"))
        self.stack = ContentStack(self.table)
        self.detail, self.notices = TextLabel("", "muted"), TextLabel("", "warning")
        heading = ElidedLabel(gettext("Answers that moved"), bold=True)
        create_vertical_layout(self, heading, self.stack, self.detail, self.notices)
        self.table.row_selected.connect(self._show_detail)
        self.table.link_clicked.connect(self._emit_cause)
        self.table.row_activated.connect(self._emit_cause)

    def show_message(self, title: str, hint: str = "") -> None:
        self.stack.show_message(title, hint)
        self.detail.hide()
        self.notices.hide()

    def show_shifts(
        self, shifts: Shifts, comparison: VersionComparison, numbers: Mapping[VersionChange, int]
    ) -> None:
        """Show `shifts`. `numbers` are those in the list of changes."""

        def get_cells(shift: ResultShift) -> list[object]:
            return [
                describe_quantity(shift, comparison.labels),
                gettext("No evidence") if shift.case is None else shift.case,
                *(_build_value_cell(shift, value) for value in (shift.old, shift.new)),
                format_cause_numbers(shift, numbers),
            ]

        self._shifts, self._network, self._labels = shifts, comparison.new, comparison.labels
        self.table.set_rows(LazyRows(shifts.items, get_cells))
        self.table.set_stale(False)
        if not shifts.items:
            title = gettext("No answers to compare.") if shifts.notices else gettext("No answer moved.")
            self.show_message(title, " ".join(shifts.notices))
            return
        self.stack.show_content()
        self.notices.setText(" ".join(shifts.notices[:2]))
        self.notices.setVisible(bool(shifts.notices))
        self._show_detail(0)

    def _show_detail(self, row: int) -> None:
        shift = self._shifts.items[row]
        self.detail.setVisible(shift.cause_shift is not None)
        if shift.cause_shift is not None:
            self.detail.setText(
                gettext("{answer} would be {value} with only this change: {change}").format(
                    answer=describe_quantity(shift, self._labels),
                    value=_build_value_cell(shift, shift.old + shift.cause_shift).text,
                    change=describe_changes(shift.causes, self._network, self._labels),
                )
            )

    def _emit_cause(self, row: int) -> None:
        if causes := self._shifts.items[row].causes:
            self.cause_clicked.emit(causes[0])
