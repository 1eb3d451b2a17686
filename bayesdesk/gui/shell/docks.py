"""Shows the panels around the canvas: one at a time in each area, and none while no document is open."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from operator import attrgetter
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QPoint, QPointF, QRectF, QSize, Qt, QTimer, Signal
from PySide6.QtWidgets import QApplication, QWidget

from bayesdesk.gui.framework.specs import Action, PanelSpec, require_nothing
from bayesdesk.gui.framework.workbench import Workbench
from bayesdesk.gui.shell.dock import Dock
from bayesdesk.gui.shell.dock_areas import DockAreas
from bayesdesk.gui.shell.dock_state import CentralTabs, DockState
from bayesdesk.gui.shell.tabs import DocumentTabs
from bayesdesk.gui.widgets import settings
from bayesdesk.gui.widgets.focus import connect_focus_changed, focus_first_child
lazy from bayesdesk.gui.framework.panel import Panel
lazy from bayesdesk.session.changes import Change, ChangeKind

if TYPE_CHECKING:
    from bayesdesk.gui.canvas.view import CanvasView
    from bayesdesk.session.document import Document

_MOUSE_POLL_MILLISECONDS = 30
_MIN_REFIT_SCALE = 0.5
"""The scale below which a diagram is fitted only if it was wholly in view and the user opened the panel."""
_MIN_VISIBLE_FRACTION = 0.8
"""With less of the diagram's area in view, the user has zoomed in, so a selection keeps the scale."""


class DockManager(QObject):
    layout_changed = Signal()

    def __init__(
        self, workbench: Workbench, specs: Sequence[PanelSpec], areas: DockAreas, tabs: DocumentTabs
    ) -> None:
        super().__init__(areas)
        self._workbench, self._areas, self._tabs = workbench, areas, tabs
        self.state = DockState({spec.id: spec for spec in sorted(specs, key=attrgetter("order"))})
        areas.user_sizes = self.state.read_settings(settings.open_settings())
        self.docks = {
            spec.id: Dock(spec, areas.areas[spec.area], workbench) for spec in self.state.specs.values()
        }
        for dock in self.docks.values():
            dock.close_requested.connect(self.close_panel)
            dock.maximize_toggle_requested.connect(self.toggle_maximized)
        self._tabs_by_document: dict[Document, CentralTabs] = defaultdict(CentralTabs)
        self._fitted_camera: object = None
        self._content_timer = QTimer(self, singleShot=True)
        self._content_timer.timeout.connect(self._on_content_timeout)
        workbench.document_switched.connect(self._on_document_switched)
        workbench.document_changed.connect(self._on_document_changed)
        workbench.document_closed.connect(lambda document: self._tabs_by_document.pop(document, None))
        connect_focus_changed(self._on_focus_changed)

    def create_actions(self) -> list[Action]:
        return [
            Action(
                id=f"panel.{spec.id}",
                menu=spec.menu,
                group=spec.group,
                text=spec.title,
                shortcut=spec.shortcut,
                icon=spec.icon,
                keywords=spec.keywords,
                manual_section=spec.manual_section,
                run=partial(self._focus_panel, spec.id),
                get_disabled_reason=require_nothing,
            )
            for spec in self.state.specs.values()
        ]

    def show_panel(self, panel_id: str) -> Panel:
        if self._workbench.document is None:
            self._workbench.trigger_action("file.new")
        panel = self.docks[panel_id].panel
        self.state.show_panel(panel_id)
        self._arrange_keeping_diagram_visible()
        panel.refresh_if_needed()
        return panel

    def close_panel(self, panel_id: str) -> None:
        if self.state.is_open(panel_id):
            self.state.close_panel(panel_id)
            self._arrange_keeping_diagram_visible()

    def toggle_panel(self, panel_id: str) -> None:
        """Show and focus the panel, or hide it if it is visible. It stays on the rail."""
        if panel_id in self.state.visible_ids:
            self.state.hide_panel(panel_id)
            self._arrange_keeping_diagram_visible()
        else:
            self._focus_panel(panel_id, self._workbench)

    def is_panel_exposed(self, panel_id: str) -> bool:
        return self.docks[panel_id].is_exposed

    def raise_panel(self, panel_id: str) -> None:
        self.state.show_panel(panel_id)
        self._collapse_empty_panels()
        self._arrange_docks()

    def show_canvas(self) -> None:
        self.state.show_canvas()
        self._arrange_docks()

    def toggle_maximized(self, panel_id: str) -> None:
        self.state.maximized_id = None if self.state.maximized_id else panel_id
        self._arrange_docks()

    def toggle_beside_canvas(self, panel_id: str) -> None:
        self.state.beside_canvas_ids ^= {panel_id}
        self._arrange_keeping_diagram_visible()

    def toggle_all_panels(self) -> None:
        self.state.toggle_all_panels()
        self._collapse_empty_panels()
        self._arrange_keeping_diagram_visible()

    def reset_layout(self) -> None:
        self.state.reset_layout()
        self._areas.user_sizes.clear()
        self._areas.apply_sizes()
        self._collapse_empty_panels()
        self._arrange_keeping_diagram_visible()

    def save_layout(self) -> None:
        self.state.write_settings(settings.open_settings(), self._areas.user_sizes)

    def get_active_panel_id(self) -> str | None:
        """Return the visible panel that has the focus, or else the last one, which may be central."""
        ids, focus = self.state.visible_ids, QApplication.focusWidget()
        focused_ids = [id_ for id_ in ids if focus is not None and self.docks[id_].isAncestorOf(focus)]
        return next(reversed(focused_ids or ids), None)

    def cycle_focus(self, offset: int, rail: QWidget) -> None:
        """Move the focus by `offset` in the cycle of the canvas, banners with buttons, panels and `rail`."""
        canvas, focus = self._tabs.get_canvas(self._workbench.document), QApplication.focusWidget()
        banners = self._workbench.services.banners.banners_by_key.values()
        candidates = [canvas, *(banner for banner in banners if banner.buttons), *self.docks.values(), rail]
        widgets = [widget for widget in candidates if widget is not None and widget.isVisible()]
        current_index = next(
            (index for index, widget in enumerate(widgets) if focus and widget.isAncestorOf(focus)), -offset
        )
        target = widgets[(current_index + offset) % len(widgets)]
        focus_first_child(target.panel if isinstance(target, Dock) and target.is_exposed else target)

    def uncover_selection(self, lost_height: int) -> None:
        """Scroll to the selected node if the `lost_height` pixels below the canvas showed a part of it."""
        canvas = self._tabs.get_canvas(self._workbench.document)
        is_dragging = QApplication.mouseButtons() != Qt.MouseButton.NoButton
        if canvas is None or not canvas.isVisible() or canvas.current_node is None or is_dragging:
            return
        rect = canvas.diagram.get_node_rect(canvas.current_node)
        old_area = canvas.camera.get_visible_area(canvas.size() + QSize(0, lost_height))
        if old_area.intersects(rect) and rect.bottom() > canvas.visible_area.bottom():
            canvas.scroll_to_rect(rect)

    def _focus_panel(self, panel_id: str, workbench: Workbench) -> None:
        focus_first_child(self.show_panel(panel_id))

    def _arrange_docks(self) -> None:
        state, focus = self.state, QApplication.focusWidget()
        docks = [self.docks[panel_id] for panel_id in state.visible_ids if self._workbench.document]
        had_focus = focus is not None and focus.isVisible()
        self._update_content_sizes()
        self._areas.arrange_docks(
            {dock.spec.area: dock for dock in docks},
            shows_pages=state.shows_canvas or not docks,
            is_maximized=state.maximized_id is not None,
        )
        if focus is not None and had_focus and not focus.isVisible():
            self._focus_center()
        self.layout_changed.emit()

    def _update_content_sizes(self) -> bool:
        """Grow the panels whose size follows their content, and return whether a size changed."""
        previous_sizes = self._areas.content_sizes
        self._areas.content_sizes = {
            panel_id: max(get_size(self._workbench), previous_sizes.get(panel_id, 0))
            for panel_id in self.state.visible_ids
            if (get_size := self.state.specs[panel_id].get_content_size)
        }
        if is_changed := self._areas.content_sizes != previous_sizes:
            self._areas.apply_sizes()
        return is_changed

    def _arrange_keeping_diagram_visible(self) -> None:
        """Arrange the docks. If they cover a part of the diagram, fit it or else scroll to the selection."""
        canvas = self._tabs.get_canvas(self._workbench.document)
        if canvas is None or not canvas.isVisible() or not self._workbench.network:
            self._arrange_docks()
            return
        extent, old_area, size = canvas.diagram.extent, canvas.visible_area, canvas.size()
        camera, origin = canvas.camera, canvas.mapTo(self._areas, QPoint())
        self._arrange_docks()
        if canvas.size() == size:
            return
        was_fitted = canvas.camera is self._fitted_camera
        if x_offset := origin.x() - canvas.mapTo(self._areas, QPoint()).x():
            canvas.set_camera(camera.with_pan(QPointF(x_offset, 0)))  # keeps the screen positions
        visible_part = extent & old_area
        is_covered = not visible_part.isEmpty() and not canvas.visible_area.contains(visible_part)
        can_fit = old_area.contains(extent) or canvas.compute_fit_camera().scale >= _MIN_REFIT_SCALE
        if (is_covered and can_fit) or was_fitted:
            canvas.zoom_to_fit()
            self._fitted_camera = canvas.camera
        elif (name := canvas.current_node) and old_area.intersects(
            rect := canvas.diagram.get_node_rect(name)
        ):
            canvas.scroll_to_rect(rect)

    def _focus_center(self) -> None:
        if self.state.shows_canvas:
            if canvas := self._workbench.canvas:
                canvas.setFocus()
        elif panel_id := self.state.maximized_id or self.state.tabs.current_id:
            focus_first_child(self.docks[panel_id].panel)

    def _collapse_empty_panels(self) -> None:
        self.state.collapsed_ids = {
            panel_id
            for panel_id in self.state.current_ids.values()
            if panel_id != self.state.maximized_id and not self._has_content(self.docks[panel_id])
        }

    def _has_content(self, dock: Dock) -> bool:
        if dock.spec.has_content is None or dock.spec.has_content(self._workbench):
            return True
        if dock.is_exposed:
            dock.panel.refresh_if_needed()
        return dock.is_exposed and dock.panel.retains_content

    def _on_document_switched(self) -> None:
        document = self._workbench.document
        self.state.tabs = CentralTabs() if document is None else self._tabs_by_document[document]
        self.state.maximized_id = None
        # The panels have not yet received the signal, so none can report whether it retains content.
        self.state.collapsed_ids = {
            spec.id
            for spec in self.state.specs.values()
            if spec.has_content is not None and not spec.has_content(self._workbench)
        }
        self._arrange_docks()
        self._focus_center()

    def _on_document_changed(self, change: Change) -> None:
        if change.kind & (ChangeKind.SELECTION | ChangeKind.STRUCTURE):
            self._content_timer.start(0)

    def _on_content_timeout(self) -> None:
        """Expand or collapse panels, but never during a drag, nor between the clicks of a double click."""
        canvas = self._tabs.get_canvas(self._workbench.document)
        if canvas is None:
            return
        if QApplication.mouseButtons() != Qt.MouseButton.NoButton or canvas.mouse.is_input_pending:
            self._content_timer.start(_MOUSE_POLL_MILLISECONDS)
            return
        previous_ids, old_area = self.state.visible_ids, canvas.visible_area
        self._collapse_empty_panels()
        if self.state.visible_ids != previous_ids or self._update_content_sizes():
            self._arrange_docks()
            _uncover_diagram(canvas, old_area)
            if name := canvas.current_node:
                canvas.scroll_to_rect(canvas.diagram.get_node_rect(name))

    def _on_focus_changed(self, old: QWidget | None, new: QWidget | None) -> None:
        """Uncover the canvas for a command that focuses it, such as Find Variable."""
        if new is not None and not self.state.shows_canvas and self._tabs.canvas_stack.isAncestorOf(new):
            self.show_canvas()


def _uncover_diagram(canvas: CanvasView, old_area: QRectF) -> None:
    """Scroll, or else zoom out, to show the whole diagram if most of it was within `old_area`."""
    extent = canvas.diagram.extent
    old_part = extent & old_area
    if (
        not canvas.isVisible()
        or canvas.visible_area.contains(old_part)
        or old_part.width() * old_part.height() <= _MIN_VISIBLE_FRACTION * extent.width() * extent.height()
    ):
        return
    fit_scale = canvas.compute_fit_camera().scale
    if fit_scale >= canvas.camera.scale:
        canvas.scroll_to_rect(extent)
    elif fit_scale >= _MIN_REFIT_SCALE:
        canvas.zoom_to_fit()
