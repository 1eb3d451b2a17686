"""The editor for a column's role, variable and values."""

from typing import cast

from PySide6.QtWidgets import QStackedWidget, QWidget

from bayesdesk.core.translation import gettext
from bayesdesk.data.column import ColumnSettings, Role
from bayesdesk.data.profile import ColumnProfile, DataProfile
from bayesdesk.gui.features.learning.data.bins_editor import BinsEditor
from bayesdesk.gui.features.learning.data.session import DataSession
from bayesdesk.gui.features.learning.data.values import ColumnValueTable
from bayesdesk.gui.widgets.controls import KeyedComboBox
from bayesdesk.gui.widgets.labels import EmptyState
from bayesdesk.gui.widgets.layouts import create_row, create_vertical_layout
from bayesdesk.gui.widgets.pickers import Picker, list_distinct_titles

_ROLE_TITLES = {
    "states": gettext("Categorical"),
    "numbers": gettext("Numeric"),
    "weight": gettext("Row weights"),
    "ignored": gettext("Ignored"),
}


class ColumnEditor(QWidget):
    def __init__(self, session: DataSession) -> None:
        super().__init__()
        self._session = session
        self.column_picker = Picker(gettext("Column"))
        self.column_picker.name_selected.connect(self.select_column)
        self.role_box = KeyedComboBox(gettext("Column role"), _ROLE_TITLES, self._on_role_changed)
        self.variable_picker = Picker(gettext("Variable"))
        self.variable_picker.setToolTip(gettext("The network variable that this column maps to"))
        self.variable_picker.name_selected.connect(self._on_variable_picked)
        self.value_table = ColumnValueTable(session)
        self.bins_editor = BinsEditor(session)
        self.empty_state = EmptyState()
        self._pages = QStackedWidget()
        for page in (self.value_table, self.bins_editor, self.empty_state):
            self._pages.addWidget(page)
        create_vertical_layout(
            self, create_row(self.column_picker, self.role_box, self.variable_picker), self._pages
        )

    def select_column(self, name: str) -> None:
        self.column_picker.set_name(name)
        if self._session.profile is not None:
            self.show_profile(self._session.profile)

    def show_profile(self, profile: DataProfile) -> None:
        self.column_picker.set_choices(profile.cases.names, profile.cases.names)
        column_profile = profile.find_column(self.column_picker.name or "")
        if column_profile is None:
            return
        kind = _get_column_kind(column_profile)
        self.role_box.select_key(kind)
        network = self._session.workbench.network
        self.variable_picker.setVisible(bool(network) and kind in ("states", "numbers"))
        self.variable_picker.set_choices(
            ["", *network],
            [gettext("No variable"), *(f"→ {title}" for title in list_distinct_titles(network.variables))],
        )
        self.variable_picker.set_name(
            column_profile.mapping.variable.name
            if column_profile.mapping and column_profile.is_matched
            else ""
        )
        mapping = column_profile.mapping
        if mapping and not mapping.variable.states:
            kind = "values"
            self.empty_state.set_text(
                gettext("Numeric values"),
                gettext("The numbers are used as they are, without bins, for the {kind} '{name}'.").format(
                    kind=mapping.variable.kind_title, name=mapping.variable.title
                ),
            )
        elif kind == "numbers":
            self.bins_editor.show_column(column_profile, profile)
        elif kind == "states":
            self.value_table.show_column(column_profile)
        elif kind == "weight":
            self.empty_state.set_text(
                gettext("Row weights"), gettext("Each row counts as this number of records.")
            )
        else:
            self.empty_state.set_text(
                gettext("Ignored"),
                column_profile.usage.reason,
            )
        self._pages.setCurrentWidget(
            {"numbers": self.bins_editor, "states": self.value_table}.get(kind, self.empty_state)
        )

    def _on_role_changed(self) -> None:
        name, role = self.column_picker.name or "", cast("Role", self.role_box.key)
        self._session.edit_cases(lambda cases: cases.with_column(name, role=role, bins=None))

    def _on_variable_picked(self, variable: str) -> None:
        """Map the column to `variable`. A column matched by name can be unmapped only by ignoring it."""
        name, profile = self.column_picker.name or "", self._session.profile
        column_profile = profile and profile.find_column(name)
        should_ignore = (
            not variable
            and column_profile
            and column_profile.is_matched
            and not column_profile.column.variable
        )
        changes: ColumnSettings = {"role": "ignored"} if should_ignore else {"variable": variable}
        self._session.edit_cases(lambda cases: cases.with_column(name, **changes))


def _get_column_kind(column_profile: ColumnProfile) -> str:
    if column_profile.is_matched and column_profile.mapping and column_profile.column.role == "auto":
        if not column_profile.mapping.variable.states:
            return "numbers"
        has_unmatched_numbers = (
            column_profile.usage.kind == "numbers" and column_profile.mapping.list_unmatched_texts()
        )
        return "numbers" if column_profile.mapping.uses_intervals or has_unmatched_numbers else "states"
    return column_profile.usage.kind
