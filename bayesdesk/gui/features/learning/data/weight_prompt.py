"""The prompt for the role of a column that may contain row weights."""

from collections.abc import Callable

from PySide6.QtWidgets import QFormLayout, QWidget

from bayesdesk.core.translation import gettext
from bayesdesk.data.column import Role
from bayesdesk.data.profile import DataProfile
from bayesdesk.gui.widgets.controls import create_button
from bayesdesk.gui.widgets.labels import TextLabel
from bayesdesk.gui.widgets.layouts import create_row


class WeightPrompt(QWidget):
    """Visible while the profile has a weight candidate. `set_role` receives a column name and a role."""

    def __init__(self, set_role: Callable[[str, Role], None]) -> None:
        super().__init__()
        self._column_name = ""
        self._variable_role: Role = "states"
        self.message_label = TextLabel("", "warning", wrap=False)
        self.weights_button = create_button(
            gettext("Row Weights"), lambda: set_role(self._column_name, "weight")
        )
        self.variable_button = create_button(
            gettext("Variable"), lambda: set_role(self._column_name, self._variable_role)
        )
        self.ignore_button = create_button(gettext("Ignore"), lambda: set_role(self._column_name, "ignored"))
        layout = QFormLayout(self, rowWrapPolicy=QFormLayout.RowWrapPolicy.WrapLongRows)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addRow(
            self.message_label,
            create_row(self.weights_button, self.variable_button, self.ignore_button, None),
        )
        self.hide()

    def show_profile(self, profile: DataProfile | None) -> None:
        candidate = profile.weight_candidate if profile else None
        self.setVisible(candidate is not None)
        if profile and candidate and (column_profile := profile.find_column(candidate.name)):
            self._column_name = candidate.name
            self._variable_role = "numbers" if column_profile.usage.kind == "numbers" else "states"
            self.message_label.setText(
                gettext("'{name}' may contain row weights. Choose its role:").format(name=candidate.name)
            )
