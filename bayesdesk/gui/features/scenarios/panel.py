"""The Scenarios panel: the saved scenarios, their comparison, and sweeps."""

from PySide6.QtWidgets import QWidget

from bayesdesk.core.translation import gettext
from bayesdesk.gui.features.scenarios.saved_page import SavedPage
from bayesdesk.gui.framework.panel import Panel
from bayesdesk.gui.framework.workbench import Workbench
from bayesdesk.gui.widgets.layouts import create_tab_widget, create_vertical_layout
lazy from bayesdesk.gui.features.scenarios.compare_page import ComparePage
lazy from bayesdesk.gui.features.scenarios.sweep_page import SweepPage

_RESULTS_WIDTH_LINES = 33
"""The minimum width of a page with a chart, in line heights."""
_PAGE_IDS = ("saved", "compare", "sweep")


class ScenariosPanel(Panel):
    """The pages with results are created when they are first shown, and then widen the panel."""

    def __init__(self, workbench: Workbench) -> None:
        super().__init__(workbench)
        self.saved_page = SavedPage(workbench)
        self.pages: dict[str, Panel] = {"saved": self.saved_page}
        titles = gettext("Saved"), gettext("Compare"), gettext("Sweep")
        self.tabs = create_tab_widget(gettext("Scenario views"), {title: QWidget() for title in titles})
        self.tabs.currentChanged.connect(self._on_page_changed)
        self._containers = [
            create_vertical_layout(page) for i in range(len(titles)) if (page := self.tabs.widget(i))
        ]
        self._containers[0].addWidget(self.saved_page)
        self.stack_widgets(self.tabs)
        self._on_page_changed()

    @property
    def current_page_id(self) -> str:
        return _PAGE_IDS[self.tabs.currentIndex()]

    def show_page(self, page_id: str) -> None:
        self.tabs.setCurrentIndex(_PAGE_IDS.index(page_id))
        self.refresh_view()

    def refresh_view(self) -> None:
        self.pages[self.current_page_id].refresh_if_needed()

    def _on_page_changed(self) -> None:
        page_id = self.current_page_id
        if page_id not in self.pages:
            self.pages[page_id] = (ComparePage if page_id == "compare" else SweepPage)(self.workbench)
            self._containers[self.tabs.currentIndex()].addWidget(self.pages[page_id])
        for other_id, page in self.pages.items():
            page.setVisible(other_id == page_id)  # a hidden page adds nothing to the minimum size
        self.setFocusProxy(self.saved_page.case_list if page_id == "saved" else self.tabs)
        self.setMinimumWidth(
            0 if page_id == "saved" else _RESULTS_WIDTH_LINES * self.fontMetrics().lineSpacing()
        )
