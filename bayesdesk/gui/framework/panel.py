"""The base class of panels, which subscribe to the workbench and refresh only while exposed."""

import itertools
from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import QTimer
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QLayout, QVBoxLayout, QWidget

from bayesdesk.core.job import Job, Progress
from bayesdesk.gui.framework.services import Canvas
from bayesdesk.gui.framework.workbench import Workbench
from bayesdesk.gui.widgets.focus import connect_focus_changed
from bayesdesk.gui.widgets.layouts import MARGIN, create_vertical_layout
from bayesdesk.session.changes import Change, ChangeKind
from bayesdesk.tasks.task_queue import Task
lazy from bayesdesk.gui.rendering.overlay import Overlay
lazy from bayesdesk.inference.engine import Engine

_overlay_priorities = itertools.count(1)


class Panel(QWidget):
    """Subclasses override `refresh_view`. Calls are coalesced, and deferred while the panel is hidden."""

    refreshing_changes = ChangeKind.NETWORK | ChangeKind.EVIDENCE | ChangeKind.SELECTION
    """The kinds of change that trigger a refresh. Switching documents always triggers one."""
    refreshes_on_snapshot = False
    applies_overrides = True
    """Whether the engine of `run_job` has the current overrides, as opposed to the saved parameters."""
    empty_state_hint = ""
    """If not empty, the dock shows this text instead of the panel while the network has no variables."""

    def __init__(self, workbench: Workbench) -> None:
        super().__init__()
        self.workbench = workbench
        self.task: Task | None = None
        self.is_exposed = False
        self._overlay_canvas: Canvas | None = None
        self._overlay: Overlay | None = None
        self._overlay_priority = 0
        self._needs_refresh = True
        self._refresh_timer = QTimer(self, singleShot=True, interval=0)
        self._refresh_timer.timeout.connect(self.refresh_if_needed)
        connect_focus_changed(self._on_focus_changed)
        workbench.document_switched.connect(self._on_workbench_switched)
        workbench.document_changed.connect(self._on_workbench_changed)
        workbench.preferences_changed.connect(self.request_refresh)
        workbench.snapshot_ready.connect(self._on_workbench_snapshot)

    @property
    def retains_content(self) -> bool:
        """Whether the panel still shows something although `PanelSpec.has_content` returns False."""
        return False

    def refresh_view(self) -> None:
        """Update the panel from the workbench. `workbench.document` may be None."""

    def on_hidden(self) -> None:
        """Called after the panel is hidden and its overlay is removed.

        The panel refreshes when it is exposed again.
        """

    def stack_widgets(self, *items: QWidget | QLayout) -> QVBoxLayout:
        """Arrange `items` vertically in the panel."""
        return create_vertical_layout(self, *items, margin=MARGIN)

    def set_canvas_overlay(self, overlay: Overlay | None) -> None:
        """Show `overlay` on the canvas until the panel is hidden or the current document changes.

        The canvas shows only the overlay of the panel that was exposed or focused last.
        """
        if self._overlay_canvas is not None and (
            overlay is None or self._overlay_canvas is not self.workbench.canvas
        ):
            self._overlay_canvas.set_overlay(self, None)
        self._overlay_canvas = self.workbench.canvas if overlay is not None and self.is_exposed else None
        self._overlay = None if self._overlay_canvas is None else overlay
        if self._overlay_canvas is not None:
            self._overlay_canvas.set_overlay(self, overlay, self._overlay_priority)

    def _on_focus_changed(self, previous: QWidget | None, current: QWidget | None) -> None:
        if self.is_exposed and current is not None and self.isAncestorOf(current):
            self._overlay_priority = next(_overlay_priorities)
            self.set_canvas_overlay(self._overlay)

    def request_refresh(self) -> None:
        self._needs_refresh = True
        if self.is_exposed:
            self._refresh_timer.start()

    def refresh_if_needed(self) -> None:
        """Call `refresh_view` if a refresh is pending and the panel is exposed."""
        if self._needs_refresh and self.is_exposed:
            self._needs_refresh = False
            self.refresh_view()

    def run_job[Result](
        self,
        title: str,
        work: Callable[[Engine, Job], Result],
        on_done: Callable[[Result], object],
        on_progress: Callable[[Progress], None] | None = None,
        on_error: Callable[[Exception], None] | None = None,
    ) -> Task:
        """Call `Workbench.run_job`. The panel's next task or a document switch discards the task."""
        submit = partial(self.workbench.run_job, title, work, applies_overrides=self.applies_overrides)
        return self._start_task(submit, on_done, on_progress, on_error)

    def run_task[Result](
        self,
        title: str,
        work: Callable[[Job], Result],
        on_done: Callable[[Result], object],
        on_error: Callable[[Exception], None] | None = None,
    ) -> Task:
        """Like `run_job`, but without an engine, so `work` also runs while a CPT is invalid."""
        return self._start_task(partial(self.workbench.run_task, title, work), on_done, None, on_error)

    def _start_task(self, submit: Callable[..., Task], *callbacks: Callable[[Any], object] | None) -> Task:
        def call_unless_discarded(callback: Callable[[Any], object], outcome: object) -> None:
            self.refresh_if_needed()  # a pending refresh may discard this task
            if not task.discarded:
                callback(outcome)

        self.discard_task()
        self.task = task = submit(
            *(handler and partial(call_unless_discarded, handler) for handler in callbacks)
        )
        return task

    def discard_task(self) -> None:
        if self.task is not None:
            self.task.discard()
            self.task = None

    def showEvent(self, event: QShowEvent) -> None:
        self._set_exposed(True)

    def hideEvent(self, event: QHideEvent) -> None:
        self._set_exposed(False)

    def _set_exposed(self, exposed: bool) -> None:
        if exposed != self.is_exposed:
            self.is_exposed, self._overlay_priority = exposed, next(_overlay_priorities)
            self.request_refresh()
            if not exposed:
                self.set_canvas_overlay(None)
                self.on_hidden()

    def _on_workbench_switched(self) -> None:
        self.discard_task()
        self.set_canvas_overlay(None)
        if self.workbench.document is None:
            self.refresh_view()  # even if hidden, to release the references to the last network
        self.request_refresh()

    def _on_workbench_changed(self, change: Change) -> None:
        if change.kind & self.refreshing_changes:
            self.request_refresh()

    def _on_workbench_snapshot(self) -> None:
        if self.refreshes_on_snapshot:
            self.request_refresh()
