"""Pages, which keep the result of one query up to date. A page is a panel or one tab of a panel."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from PySide6.QtWidgets import QWidget
lazy import pyqtgraph

from bayesdesk.core.errors import Cancelled
from bayesdesk.core.job import Job, Progress
from bayesdesk.core.translation import gettext
from bayesdesk.gui.framework.panel import Panel
from bayesdesk.gui.framework.workbench import Workbench
from bayesdesk.gui.widgets.job_bar import JobBar
from bayesdesk.gui.widgets.labels import EmptyState
from bayesdesk.gui.widgets.layouts import ContentStack, create_column, create_splitter, create_tab_widget
from bayesdesk.gui.widgets.result_table import ResultTable
from bayesdesk.model.aspects import Aspect
from bayesdesk.session.changes import Change, ChangeKind
lazy from bayesdesk.inference.engine import Engine

_NO_QUERY = object()
# The display attributes of a variable that results depend on or show.
_RESULT_ASPECTS = Aspect.LABELS | Aspect.LOCKS


def import_pyqtgraph() -> None:
    """Import pyqtgraph. Call this in a job, because the import would block the GUI thread."""
    _ = pyqtgraph  # reading the name resolves the lazy import


class Page(Panel):
    """Subclasses call `build_layout` and implement `request_result`.

    A stale result is dimmed, and its canvas overlay is removed.
    """

    invalidating_changes = ChangeKind.INFERENCE
    """The kinds of change that invalidate the result."""
    usable_when_stale = False
    cancel_text = gettext("Cancel")

    def __init__(self, workbench: Workbench) -> None:
        super().__init__(workbench)
        self.job_bar = JobBar(self.cancel_text)
        self.message = EmptyState(button_text=gettext("Try Again"), on_click=self.retry_query)
        self.message.button.hide()
        self._query_key: object = _NO_QUERY
        workbench.document_changed.connect(self._on_document_changed)
        workbench.document_switched.connect(self._on_document_switched)
        workbench.preferences_changed.connect(self.resubmit_query)

    def build_layout(self, form: Iterable[QWidget], content: QWidget, *, form_beside: bool = False) -> None:
        """Place `form` above or beside `content`. It stays visible when a message replaces `content`."""
        self.results = ContentStack(content, self.message)
        if form_beside:
            self.stack_widgets(
                create_splitter({create_column(*form): 2, create_column(self.results, self.job_bar): 9})
            )
        else:
            self.stack_widgets(*form, self.results, self.job_bar)

    def get_query_key(self) -> object:
        """Update the form, and return all inputs of the query other than the network and the evidence."""
        return None

    def request_result(self) -> None:
        """Call `submit_query` or `show_message`."""
        raise NotImplementedError

    def refresh_view(self) -> None:
        if (query_key := self.get_query_key()) != self._query_key:
            self.invalidate_result()
            self._query_key = query_key
            if self.workbench.network:
                self.request_result()

    def resubmit_query(self) -> None:
        self.invalidate_result()
        self.request_refresh()

    def retry_query(self) -> None:
        self.resubmit_query()

    def on_hidden(self) -> None:
        self.invalidate_result()
        self.show_message("")

    def show_message(self, title: str, hint: str = "", retry: bool = False) -> None:
        """Show a message instead of the content, with a retry button if `retry` is true."""
        self.set_canvas_overlay(None)
        self.results.show_message(title, hint)
        self.message.button.setVisible(retry)

    def show_result(self) -> None:
        self._set_stale(False)
        self.results.show_content()

    def submit_query[Result](
        self,
        title: str,
        work: Callable[[Engine, Job], Result],
        on_result: Callable[[Result], object],
        on_partial_result: Callable[[Any], None] | None = None,
    ) -> None:
        def on_progress(progress: Progress) -> None:
            if on_partial_result is not None and progress.partial is not None:
                on_partial_result(progress.partial)

        self.job_bar.track_task(self.run_job(title, work, on_result, on_progress, self.show_query_error))

    def submit_graph_query[Result](
        self, title: str, work: Callable[[Job], Result], on_result: Callable[[Result], object]
    ) -> None:
        """Submit a query whose `work` needs no inference engine."""
        self.job_bar.track_task(self.run_task(title, work, on_result, self.show_query_error))

    def show_query_error(self, error: Exception) -> None:
        if isinstance(error, Cancelled):
            self.show_message(gettext("Cancelled"), retry=True)
        else:
            self.show_message(gettext("No result"), self.workbench.format_error(error))

    def get_variable_title(self, name: str) -> str:
        network = self.workbench.network
        return network[name].title if name in network else name

    def get_state_title(self, name: str, state: str) -> str:
        return self.workbench.network[name].get_state_title(state)

    def invalidate_result(self) -> None:
        self._query_key = _NO_QUERY
        self.discard_task()
        self.set_canvas_overlay(None)
        self.message.set_text("")
        self.message.button.hide()
        self._set_stale(True)

    def _set_stale(self, stale: bool) -> None:
        self.results.content.setEnabled(self.usable_when_stale or not stale)
        for table in self.results.findChildren(ResultTable):
            table.set_stale(stale)

    def _on_document_switched(self) -> None:
        self.on_hidden()
        for table in self.results.findChildren(ResultTable):
            table.set_rows([])

    def _on_document_changed(self, change: Change) -> None:
        if self.is_exposed and (
            change.kind & self.invalidating_changes or self._has_result_attribute_changes(change)
        ):
            self.resubmit_query()

    def _has_result_attribute_changes(self, change: Change) -> bool:
        return change.diff.affects(_RESULT_ASPECTS)


class PagedPanel(Panel):
    """A panel with one tab per page. Only the current page runs queries."""

    def build_layout(self, pages: Mapping[str, tuple[str, Panel]], *header_widgets: QWidget) -> None:
        """Add a tab for each item of `pages`, which maps a page id to the title and the page."""
        self.pages = {page_id: page for page_id, (_, page) in pages.items()}
        for page in self.pages.values():
            if layout := page.layout():
                layout.setContentsMargins(0, 0, 0, 0)
        self.tabs = create_tab_widget(gettext("Query type"), dict(pages.values()))
        self.stack_widgets(*header_widgets, self.tabs)

    def show_page(self, page_id: str) -> None:
        self.tabs.setCurrentWidget(self.pages[page_id])
