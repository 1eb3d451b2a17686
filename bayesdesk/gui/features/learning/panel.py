"""The Learn panel."""

from bayesdesk.core.translation import gettext
from bayesdesk.data.profile import DataProfile
from bayesdesk.gui.features.learning.constraints import ConstraintsPage
from bayesdesk.gui.features.learning.data.session import DatasetPanel
from bayesdesk.gui.features.learning.parameters_page import ParametersPage
from bayesdesk.gui.features.learning.search_form import get_matching_user_network
from bayesdesk.gui.features.learning.structure_page import StructurePage
from bayesdesk.gui.framework.workbench import Workbench
from bayesdesk.gui.widgets.layouts import create_tab_widget, create_vertical_layout


class LearnPanel(DatasetPanel):
    def __init__(self, workbench: Workbench) -> None:
        super().__init__(
            workbench,
            gettext("Learn a network's structure from data, or only the parameters of the open network."),
        )
        self.constraints_page = ConstraintsPage()
        self.structure_page = StructurePage(self.session, self.constraints_page)
        self.parameters_page = ParametersPage(self.session)
        pages = {
            gettext("Structure"): self.structure_page,
            gettext("Constraints"): self.constraints_page,
            gettext("Parameters"): self.parameters_page,
        }
        self.tabs = create_tab_widget(gettext("Learning task"), pages)
        self.tabs.currentChanged.connect(self.request_refresh)
        self.constraints_page.changed.connect(self._update_constraint_count)
        create_vertical_layout(self.body, self.tabs)
        self._is_initial_tab_set = False

    def show_parameters_page(self) -> None:
        self._is_initial_tab_set = True
        self.tabs.setCurrentWidget(self.parameters_page)

    def show_profile(self, profile: DataProfile) -> None:
        if not self._is_initial_tab_set and self.session.is_ready:
            self._is_initial_tab_set = True
            # A user-built network that already has arcs usually needs only its parameters.
            if (network := get_matching_user_network(self.session)) and any(
                v.parents for v in network.variables
            ):
                self.show_parameters_page()
        page = self.tabs.currentWidget()
        (self.parameters_page if page is self.parameters_page else self.structure_page).refresh_view()
        self.set_canvas_overlay(
            self.structure_page.get_canvas_overlay() if page is self.structure_page else None
        )

    def refresh_view(self) -> None:
        super().refresh_view()
        self.structure_page.set_exposed(self.is_exposed and self.structure_page.isVisible())

    def on_hidden(self) -> None:
        self.structure_page.set_exposed(False)

    def _update_constraint_count(self) -> None:
        count = self.constraints_page.constraint_count
        self.tabs.setTabText(
            1, gettext("Constraints ({count})").format(count=count) if count else gettext("Constraints")
        )
