"""The Order panel, which previews a variable order on the canvas and rebuilds the network in it."""

import dataclasses

from bayesdesk.core.translation import gettext
from bayesdesk.gui.features.restructuring.preview import apply_restructuring, create_preview_job
from bayesdesk.gui.framework.panel import Panel
from bayesdesk.gui.framework.workbench import Workbench
from bayesdesk.gui.rendering.overlay import Overlay
from bayesdesk.gui.widgets.controls import create_button
from bayesdesk.gui.widgets.labels import TextLabel, Tone
from bayesdesk.gui.widgets.layouts import create_row
from bayesdesk.gui.widgets.order_list import ReorderableNameList
from bayesdesk.session.changes import ChangeKind
from bayesdesk.transforms.restructuring import plan_reorder


class VariableOrderPanel(Panel):
    applies_overrides = False
    empty_state_hint = gettext("Rebuild the network here with its variables in another order.")
    refreshing_changes = ChangeKind.NETWORK | ChangeKind.EVIDENCE

    def __init__(self, workbench: Workbench) -> None:
        super().__init__(workbench)
        self._list_key: object = None
        self.order_list = ReorderableNameList(gettext("Variable order"))
        self.order_list.order_changed.connect(self._preview_order)
        self.setFocusProxy(self.order_list)
        self.status_label = TextLabel()
        self.rebuild_button = create_button(gettext("Rebuild"), self._rebuild_network)
        hint = gettext(
            "Drag the variables into an order. Each gets a minimal set of parents from those above it."
        )
        buttons = create_row(*self.order_list.create_move_buttons(), None, self.rebuild_button)
        self.stack_widgets(TextLabel(hint, "muted"), self.order_list, self.status_label, buttons)

    @property
    def order(self) -> list[str]:
        return list(self.order_list.names)

    def refresh_view(self) -> None:
        network = self.workbench.network
        titles = [network[name].title for name in network.order]
        if (network.order, titles) != self._list_key:
            self._list_key = network.order, titles
            self.order_list.set_names(network.order, titles)
        self._preview_order()

    def on_hidden(self) -> None:
        self.discard_task()

    def _preview_order(self) -> None:
        self.rebuild_button.setEnabled(False)
        if self.order == list(self.workbench.network.order):
            self._show_message(gettext("The network is already in this order."), "muted")
        else:
            work = create_preview_job(self.workbench, plan_reorder, self.order)
            self.run_job(
                gettext("Previewing the order"),
                work,
                self._show_plan,
                on_error=lambda error: self._show_message(self.workbench.format_error(error), "error"),
            )

    def _show_plan(self, preview: tuple[Overlay, str]) -> None:
        overlay, text = preview
        badges = {name: str(rank) for rank, name in enumerate(self.order, 1)}
        self.set_canvas_overlay(dataclasses.replace(overlay, badges=badges))
        self.status_label.show_message(text)
        self.rebuild_button.setEnabled(True)

    def _show_message(self, text: str, tone: Tone) -> None:
        self.discard_task()
        self.set_canvas_overlay(None)
        self.status_label.show_message(text, tone)

    def _rebuild_network(self) -> None:
        apply_restructuring(self.workbench, gettext("Rebuild in another order"), plan_reorder, self.order)
