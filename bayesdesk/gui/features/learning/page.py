"""The base class of pages that run a background task on the data set."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtWidgets import QWidget

from bayesdesk.core.errors import Cancelled
from bayesdesk.core.job import Job, Progress
from bayesdesk.core.translation import gettext, ngettext
from bayesdesk.gui.features.learning.data.session import DataSession
from bayesdesk.gui.widgets import theme
from bayesdesk.gui.widgets.job_bar import JobBar
from bayesdesk.gui.widgets.labels import TextLabel, Tone
from bayesdesk.session.document import Document
from bayesdesk.tasks.task_queue import Task

_MAX_VISIBLE_NOTICES = 2
_MAX_TEXT_LENGTH = 400


class JobPage(QWidget):
    """A page that runs one task at a time and displays its outcome.

    Each document has its own result. Subclasses pass theirs to `set_result`, implement `clear_result`, and
    add `job_bar`, `status_label` and `notice_label` to their layout.
    """

    def __init__(self, session: DataSession) -> None:
        super().__init__()
        self.session, self.workbench = session, session.workbench
        self.task: Task | None = None
        self.job_bar = JobBar(gettext("Stop"))
        self.status_label = TextLabel()
        self.notice_label = TextLabel()
        self.show_message("")
        self._result_renderers: dict[Document | None, Callable[[], object]] = {}
        self.workbench.document_switched.connect(self._render_result)
        self.workbench.document_closed.connect(self._discard_result)

    @property
    def is_running(self) -> bool:
        return self.task is not None and self.task.running

    @property
    def is_idle(self) -> bool:
        return self.session.is_ready and not self.is_running

    def refresh_view(self) -> None:
        """Update the contents and the enabled state of the controls."""

    def clear_result(self) -> None:
        """Clear the result widgets, except `status_label` and `notice_label`."""

    def set_result(self, document: Document | None, render: Callable[[], object] | None) -> None:
        """Call `render` on the cleared page whenever `document` becomes current. None removes the result."""
        self._discard_result(document)
        if render is not None and (document is None or document in self.workbench.documents):
            self._result_renderers[document] = render
        if document is self.workbench.document:
            self._render_result()

    def copy_result_from(self, document: Document | None) -> None:
        """Copy the result of `document` to the current document, which was derived from it."""
        self.set_result(self.workbench.document, self._result_renderers.get(document))

    def _discard_result(self, document: Document | None) -> None:
        self._result_renderers.pop(document, None)

    def _render_result(self) -> None:
        self.show_message("")
        self.clear_result()
        if render := self._result_renderers.get(self.workbench.document):
            render()
        self.session.changed.emit()

    def show_message(self, text: str, notices: Sequence[str] = (), tone: Tone = "text") -> None:
        self.status_label.show_message(text[:_MAX_TEXT_LENGTH], tone)
        notice_text = " ".join(notices[:_MAX_VISIBLE_NOTICES])[:_MAX_TEXT_LENGTH]
        if (hidden_count := len(notices) - _MAX_VISIBLE_NOTICES) > 0:
            notice_text = ngettext(
                "{notices} ({count} more notice in the tooltip)",
                "{notices} ({count} more notices in the tooltip)",
                hidden_count,
            ).format(notices=notice_text, count=hidden_count)
        self.notice_label.show_message(notice_text, "muted")
        self.notice_label.setToolTip(theme.escape_tooltip("\n".join(notices[:40])))

    def run_task[Result](
        self,
        title: str,
        work: Callable[[Job], Result],
        on_done: Callable[[Result], None],
        on_progress: Callable[[Progress], None] | None = None,
    ) -> None:
        document = self.workbench.document

        def report_progress(progress: Progress) -> None:
            if on_progress is not None and document is self.workbench.document:
                on_progress(progress)

        def on_finished(result: Result) -> None:
            on_done(result)
            self.refresh_view()

        def on_error(error: Exception) -> None:
            tone: Tone
            message, tone = (
                (gettext("Stopped."), "muted")
                if isinstance(error, Cancelled)
                else (self.workbench.format_error(error), "error")
            )
            if document is self.workbench.document:
                self.show_message(message, tone=tone)
            else:
                self.set_result(document, partial(self.show_message, message, tone=tone))
            self.refresh_view()

        self.task = self.workbench.run_task(title, work, on_finished, report_progress, on_error)
        self.job_bar.track_task(self.task)
        if self.isAncestorOf(self.window().focusWidget()):
            self.setFocus()  # otherwise disabling the focused button moves the focus to another panel
        self.refresh_view()
