"""The open data set, shared by the Data, Learn and Classifier panels."""

import dataclasses
from collections.abc import Callable
from pathlib import Path
from weakref import WeakKeyDictionary

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from bayesdesk.core.translation import gettext
from bayesdesk.data.case_table import CaseTable
from bayesdesk.data.column import Role
from bayesdesk.data.profile import DataProfile, profile_data
from bayesdesk.data.readers.files import Dialect, read_cases
from bayesdesk.gui.features.learning.data.weight_prompt import WeightPrompt
from bayesdesk.gui.framework.panel import Panel
from bayesdesk.gui.framework.task_slot import TaskSlot
from bayesdesk.gui.framework.workbench import Workbench
from bayesdesk.gui.widgets.labels import EmptyState
from bayesdesk.gui.widgets.layouts import ContentStack
from bayesdesk.learning.structure.options import AllLearnKeywords
from bayesdesk.model.aspects import Aspect
from bayesdesk.model.diff import diff_networks
from bayesdesk.model.network import Network
from bayesdesk.session.changes import ChangeKind
from bayesdesk.session.document import Document

_COLUMN_MATCHING_ASPECTS = Aspect.NAMES | Aspect.LABELS | Aspect.STATES | Aspect.DOMAIN
_ROLE_INSTRUCTIONS = gettext("Choose its role with the buttons at the top of the Data tab.")


class DataSession(QObject):
    """The data set and its profile. It is shared by all tabs, so one data set can serve several networks."""

    changed = Signal()

    def __init__(self, workbench: Workbench) -> None:
        super().__init__(workbench)
        self.workbench = workbench
        self.path: Path | None = None
        self.dialect = Dialect()
        self.error = ""
        """The error message of the last failed read."""
        self.cases: CaseTable | None = None
        self.profile: DataProfile | None = None
        """The latest profile. Unless `is_ready`, it may be stale relative to `cases` and the network."""
        self.target: str | None = None
        self.series_column: str | None = None
        """The column that identifies the series of each record, for a dynamic network."""
        self.withheld_variable: str | None = None
        """The classifier's target, which is omitted when a record is entered as evidence."""
        self.get_learn_options: Callable[[], AllLearnKeywords] | None = None
        """Returns the Learn panel's `LearnOptions` keywords. None until that panel is created."""
        self.read_slot, self._profile_slot = TaskSlot(), TaskSlot()
        self._profile_inputs: tuple[CaseTable, Network] | None = None
        self._generated_ids: WeakKeyDictionary[Document, set[int]] = WeakKeyDictionary()

    @classmethod
    def get_or_create(cls, workbench: Workbench) -> DataSession:
        return workbench.findChild(cls) or cls(workbench)

    @property
    def is_ready(self) -> bool:
        return self.profile is not None and not self._profile_slot.running

    def open_file(self, path: Path, dialect: Dialect | None = None) -> None:
        def on_done(cases: CaseTable) -> None:
            self.path, self.dialect, self.error = path, dialect or Dialect(), ""
            self.cases, self.profile = dataclasses.replace(cases, role_instructions=_ROLE_INSTRUCTIONS), None
            self.update_profile()
            self.changed.emit()

        def on_error(error: Exception) -> None:
            if self.cases is None:
                self.path, self.dialect, self.error = path, dialect or Dialect(), str(error)
            else:
                self.workbench.show_error(error)
            self.changed.emit()

        title = gettext("Reading {file_name}").format(file_name=path.name)
        self.read_slot.replace_task(
            self.workbench.run_task(
                title, lambda job: read_cases(path, dialect, job), on_done, on_error=on_error
            )
        )
        self.changed.emit()

    def close(self) -> None:
        self.read_slot.discard_task()
        self._profile_slot.discard_task()
        self.path, self.cases, self.profile, self._profile_inputs, self.error = None, None, None, None, ""
        self.changed.emit()

    def edit_cases(self, change: Callable[[CaseTable], CaseTable]) -> None:
        """Replace `cases` with `change(cases)`. The file is not modified."""

        def apply_change() -> None:
            if self.cases is not None:
                self.cases = change(self.cases)
                self.update_profile()
                self.changed.emit()

        self.workbench.call_reporting_errors(apply_change)

    def set_target(self, name: str | None) -> None:
        if name != self.target:
            self.target = name
            self.changed.emit()

    def set_series_column(self, name: str) -> None:
        self.series_column = name or None

    def update_profile(self) -> None:
        """Recompute `profile` if `cases` or the network's variables have changed."""
        cases, network = self.cases, self.workbench.network
        if cases is None:
            return
        old_inputs, self._profile_inputs = self._profile_inputs, (cases, network)
        if (
            old_inputs
            and old_inputs[0] is cases
            and not diff_networks(old_inputs[1], network).affects(_COLUMN_MATCHING_ASPECTS)
        ):
            return
        self._profile_slot.replace_task(
            self.workbench.run_task("", lambda job: profile_data(network, cases, job), self._on_profile_ready)
        )

    def _on_profile_ready(self, profile: DataProfile) -> None:
        self.profile = profile
        if self.series_column not in profile.cases.names:
            self.series_column = None
        # Unlabelled records have no column for the target.
        if self.target not in (
            *profile.usable_names,
            *(self.workbench.network if profile.dataset_mapping.mappings else ()),
        ):
            self.target = profile.usable_names[-1] if profile.usable_names else None
        self.changed.emit()

    def get_title(self, name: str) -> str:
        """Return the title of the open network's variable `name`, or `name` if only a column has it."""
        variable = self.workbench.network.get(name)
        return name if variable is None else variable.title

    def mark_generated(self, network: Network) -> None:
        """Record that the variables of `network` were generated from columns."""
        if (document := self.workbench.document) is not None:
            self._generated_ids.setdefault(document, set()).update(v.id for v in network.variables)

    def is_generated(self, network: Network) -> bool:
        document = self.workbench.document
        generated_ids = self._generated_ids.get(document, set()) if document else set()
        return all(variable.id in generated_ids for variable in network.variables)


class DatasetPanel(Panel):
    """A panel that requires a data set. Subclasses fill `body` and implement `show_profile`."""

    refreshing_changes = ChangeKind.NETWORK

    def __init__(self, workbench: Workbench, hint: str) -> None:
        super().__init__(workbench)
        self.session = DataSession.get_or_create(workbench)
        self.session.changed.connect(self.request_refresh)
        self._hint = hint
        self.empty_state = EmptyState(
            "", "", gettext("Open Data…"), lambda: workbench.trigger_action("data.open")
        )
        self.body = QWidget()
        self._pages = ContentStack(self.body, self.empty_state)
        self.weight_prompt = WeightPrompt(self._set_column_role)
        self.stack_widgets(self.weight_prompt, self._pages)

    def _set_column_role(self, name: str, role: Role) -> None:
        self.session.edit_cases(lambda cases: cases.with_column(name, role=role))

    def refresh_view(self) -> None:
        session = self.session
        session.update_profile()
        self.weight_prompt.show_profile(session.profile)
        if session.profile is not None:
            self._pages.show_content()
            self.show_profile(session.profile)
            return
        is_reading = session.cases is not None or session.read_slot.running
        title = (
            gettext("Reading…")
            if is_reading
            else gettext("The file could not be read")
            if session.error
            else gettext("No data yet")
        )
        self._pages.show_message(title, "" if is_reading else session.error or self._hint)
        self.empty_state.button.setVisible(not is_reading)

    def show_profile(self, profile: DataProfile) -> None:
        raise NotImplementedError
