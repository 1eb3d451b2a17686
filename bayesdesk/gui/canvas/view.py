"""The canvas of one document."""

from collections.abc import Callable, Iterable
from functools import cached_property

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import (
    QContextMenuEvent,
    QFocusEvent,
    QHelpEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QResizeEvent,
)
from PySide6.QtWidgets import QToolTip

from bayesdesk.core.translation import gettext
from bayesdesk.gui.canvas import hints
from bayesdesk.gui.canvas.breadcrumb import Breadcrumb
from bayesdesk.gui.canvas.document_view import DocumentView
from bayesdesk.gui.canvas.foreground import paint_canvas_foreground
from bayesdesk.gui.canvas.keyboard import KeyboardController
from bayesdesk.gui.canvas.legend_view import LegendView
from bayesdesk.gui.canvas.minimap import Minimap
from bayesdesk.gui.canvas.mouse import MouseController
from bayesdesk.gui.canvas.scene_view import SceneView
from bayesdesk.gui.framework.workbench import Workbench
from bayesdesk.gui.rendering.camera import Camera
from bayesdesk.gui.rendering.diagram import Arc, Diagram
from bayesdesk.gui.rendering.primitives import inflate_rect
from bayesdesk.gui.rendering.scene_painter import FULL_DETAIL_SCALE
from bayesdesk.gui.widgets.theme import escape_tooltip
from bayesdesk.session.document import Document
lazy from bayesdesk.gui.canvas.find_bar import FindBar
lazy from bayesdesk.gui.canvas.hit_testing import Hit
lazy from bayesdesk.gui.canvas.menus import open_context_menu
lazy from bayesdesk.gui.canvas.neighborhood import Neighborhood
lazy from bayesdesk.gui.canvas.submodel_navigation import navigate_to_nodes
lazy from bayesdesk.gui.canvas.text_editors import TextEditor
lazy from bayesdesk.layout.placeholders import is_box_name
lazy from bayesdesk.model.group_tree import GroupTree
lazy from bayesdesk.session.changes import Change, ChangeKind

_LEGIBLE_SCALE = 0.8


class CanvasView(DocumentView):
    """Chooses the diagram that shows `document`, and delegates input to `mouse` and `keyboard`.

    Gestures, controllers and editing functions receive the view as a `CanvasContext`.
    """

    bar_dragged = Signal(str, str, float)

    def __init__(self, workbench: Workbench, document: Document) -> None:
        super().__init__(workbench, document)
        self.mouse = MouseController(self)
        self.keyboard = KeyboardController(self, self.mouse)
        self.minimap = Minimap(self)
        self.breadcrumb, self.legend_view = Breadcrumb(self), LegendView(self)
        self._selected_boxes: tuple[str, ...] = ()
        self._entered_key: int | None = None
        self._cameras: dict[int | None, Camera] = {}
        """The camera with which each submodel was left, by its key."""
        self.editor: TextEditor | None = None
        self.neighborhood: Neighborhood | None = None
        self.context_menu_point: QPointF | None = None
        """The diagram point at which the open context menu was requested."""
        self._initial_camera: Camera | None = self.camera
        document.subscribe(self._on_change)
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleName(gettext("Network diagram"))

    @property
    def widget(self) -> SceneView:
        """The view as a widget, for use as a Qt parent and for cursors and screen coordinates."""
        return self

    @property
    def selected_names(self) -> tuple[str, ...]:
        """The selected nodes, followed by the box names of the selected submodels."""
        return (*self.document.selection, *self._selected_boxes)

    @cached_property
    def find_bar(self) -> FindBar:
        return FindBar(self)

    def set_selection(
        self, names: Iterable[str] = (), arcs: Iterable[Arc] = (), notes: Iterable[int] = ()
    ) -> None:
        """Replace the selection. The document stores the nodes in `names`, and only the view the rest."""
        names, arcs, notes = list(dict.fromkeys(names)), frozenset(arcs), frozenset(notes)
        self.document.select_variables(names)
        previous_boxes, self._selected_boxes = self._selected_boxes, tuple(filter(is_box_name, names))
        if self._selected_boxes != previous_boxes:
            self.workbench.submodel_selection_changed.emit()
        self.update_scene(
            selected_nodes=frozenset(self.selected_names),
            selected_arcs=self.diagram.complete_bundles(arcs) if self.diagram.group_view else arcs,
            selected_notes=notes,
        )
        self._update_accessible_description()

    def set_focused_state(self, state_index: int) -> None:
        """Move the keyboard focus to a state of `current_node`."""
        self.keyboard.state_index = state_index

    def open_editor(
        self,
        rect: QRectF,
        text: str,
        on_commit: Callable[[str], bool],
        *,
        name: str,
        hint: str = "",
        multiline: bool = False,
        on_tab: Callable[[], object] | None = None,
        typed_text: str = "",
    ) -> None:
        """Commit any open editor, then open a `TextEditor` over `rect`, in diagram coordinates."""
        if self.editor:
            self.editor.commit_text()
        self.editor = TextEditor(
            self, rect, text, on_commit, name=name, hint=hint, multiline=multiline, on_tab=on_tab
        )
        self.editor.input_rejected.connect(self.workbench.show_error)
        self.editor.closed.connect(self._on_editor_closed)
        self.workbench.input_commit_requested.connect(self.editor.commit_text)
        self.editor.show_field(typed_text)

    def _on_editor_closed(self) -> None:
        self.editor = None

    def emit_bar_dragged(self, name: str, state: str, probability: float) -> None:
        self.bar_dragged.emit(name, state, probability)

    def scroll_to_node(self, name: str) -> None:
        """Scroll the node `name` into view, and zoom in if the scale is below `FULL_DETAIL_SCALE`."""
        navigate_to_nodes(self, [name])
        if name not in self.diagram.index_by_name:
            self.set_neighborhood_focus(name)
        rect, too_small = self.diagram.get_node_rect(name), self.camera.scale < FULL_DETAIL_SCALE
        if too_small or not self.visible_area.intersects(rect):
            self.set_camera(
                Camera.from_center(
                    rect.center(), self.size(), _LEGIBLE_SCALE if too_small else self.camera.scale
                )
            )
        self.scroll_to_rect(rect)

    def scroll_to_rect(self, rect: QRectF) -> None:
        """Scroll `rect` into view, and then up from under the minimap if there is space."""
        super().scroll_to_rect(rect)
        target = self.camera.transform.mapRect(rect)
        uncovered_size = self.size() - Minimap.CORNER_SIZE
        overlap_width = target.right() - uncovered_size.width()
        overlap_height = target.bottom() - uncovered_size.height()
        if self.minimap.isVisible() and overlap_width > 0 and 0 < overlap_height < target.top():
            self.set_camera(self.camera.with_pan(QPointF(0, -overlap_height)))

    def enter_group(self, name: str | None) -> None:
        """Show the contents of the submodel `name`, or the whole network for None."""
        self.set_neighborhood_focus(None)
        key = None if name is None else GroupTree(self.document.network).get_group(name).key
        if key != self._entered_key:
            if self.editor:
                self.editor.commit_text()
            self._cameras[self._entered_key], self._entered_key = self.camera, key
            self._rebuild_diagram()
            self._restore_camera()

    def compute_fit_camera(self) -> Camera:
        return self.legend_view.adjust_fit_camera(super().compute_fit_camera())

    def _restore_camera(self) -> None:
        camera = self._cameras.get(self._entered_key)
        if camera and camera.get_visible_area(self.size()).intersects(self.diagram.extent):
            self.set_camera(camera)
        else:
            self.set_camera(self.compute_initial_camera())

    def set_compact(self, compact: bool) -> None:
        self._rebuild_diagram(compact=compact)

    def toggle_expanded(self, name: str) -> None:
        self._rebuild_diagram(expanded_ids=self.diagram.expanded_ids ^ {self.diagram.network[name].id})

    def set_neighborhood_focus(self, name: str | None) -> None:
        """Show only the node `name` and its Markov blanket, or the whole network if `name` is None."""
        if name is None and self.neighborhood is None:
            return
        saved_camera = self.neighborhood.saved_camera if self.neighborhood else self.camera
        self.neighborhood = (
            None if name is None else Neighborhood(self.document.network[name].id, saved_camera)
        )
        self._rebuild_diagram()
        if name is None:
            self.set_camera(saved_camera)
            navigate_to_nodes(self, self.document.selection)
            if self.current_node:
                self.scroll_to_rect(self.diagram.get_node_rect(self.current_node))
        else:
            self.zoom_to_fit()
            self.scroll_to_node(name)

    def _update_accessible_description(self) -> None:
        """Describe the item that has the keyboard focus to screen readers."""
        self.setAccessibleDescription(hints.describe_hit(self.scene, self.keyboard.hit))

    def clear_context_menu_point(self) -> None:
        self.context_menu_point = None

    def _rebuild_diagram(
        self, *, compact: bool | None = None, expanded_ids: frozenset[int] | None = None
    ) -> None:
        self.mouse.cancel_gesture()
        self.keyboard.reset_focus()
        compact = self.diagram.compact if compact is None else compact
        expanded_ids = self.diagram.expanded_ids if expanded_ids is None else expanded_ids
        network = self.document.network
        positions = self.neighborhood.compute_positions(network, compact) if self.neighborhood else None
        if self.neighborhood and positions is None:
            self.set_camera(self.neighborhood.saved_camera)
            self.neighborhood = None
        self._show_diagram(
            Diagram(
                network,
                compact=compact,
                expanded_ids=expanded_ids,
                subset_positions=positions,
                entered_key=self._entered_key,
            )
        )

    def _show_diagram(self, diagram: Diagram) -> None:
        self.diagram, self.mouse.hover = diagram, Hit()
        arcs = diagram.complete_bundles(self.scene.selected_arcs)
        notes = self.scene.selected_notes & {note.key for note in diagram.notes}
        self._selected_boxes = tuple(filter(diagram.is_shown, self._selected_boxes))
        self.update_scene(
            diagram=diagram,
            selected_nodes=frozenset(self.selected_names),
            selected_arcs=arcs,
            selected_notes=notes,
        )
        for component in (self.minimap, self.breadcrumb, self.legend_view):
            component.update_from_view()
        if diagram.entered_key != self._entered_key:  # the entered submodel was removed
            self._entered_key = diagram.entered_key
            self._restore_camera()

    def _on_change(self, change: Change) -> None:
        self._initial_camera = None if change.kind & ChangeKind.NETWORK else self._initial_camera
        if change.kind & (ChangeKind.STRUCTURE | ChangeKind.SELECTION):
            self.keyboard.reset_focus()
        if change.kind & ChangeKind.NETWORK:
            self.mouse.cancel_gesture()
            self.set_transient_overlay(None)
            # Another observer may have edited the document again during this notification.
            is_in_order = (
                change.diff.before is self.diagram.network and change.diff.after is self.document.network
            )
            if self.neighborhood or not is_in_order:
                self._rebuild_diagram()
            else:
                self._show_diagram(self.diagram.with_changes(change.diff))
        if change.kind & ChangeKind.SELECTION:
            self._selected_boxes = ()
            if self.scene.selected_nodes != frozenset(self.document.selection):
                navigate_to_nodes(self, self.document.selection)
            self.update_scene(
                selected_nodes=frozenset(self.document.selection),
                selected_arcs=frozenset(),
                selected_notes=frozenset(),
            )
        self._schedule_snapshot_update(change)

    def paint_foreground(self, painter: QPainter) -> None:
        paint_canvas_foreground(painter, self, self.mouse, self.keyboard, is_editing=self.editor is not None)

    def resizeEvent(self, event: QResizeEvent) -> None:
        # Docks resize after the tab opens, so recompute the initial camera until the user moves it.
        if self.camera is self._initial_camera and self.diagram.variables:
            self.camera = self._initial_camera = self.compute_initial_camera()
        super().resizeEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._initial_camera = None
        self.setFocus()
        self.set_transient_overlay(None)
        self.keyboard.reset_focus()
        self.mouse.on_press(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.mouse.on_move(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.mouse.on_release(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.mouse.on_double_click(event)

    def leaveEvent(self, event: QEvent) -> None:
        self.mouse.set_hover(Hit())

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self.mouse.cancel_gesture()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        self.set_transient_overlay(None)
        is_handled = self.hasFocus() and self.keyboard.on_key_press(event)
        event.setAccepted(is_handled)
        if is_handled:
            self._update_accessible_description()

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        """Handle keyboard requests only. `PanOrMenu` handles the right mouse button."""
        if event.reason() != QContextMenuEvent.Reason.Mouse:
            hit = self.keyboard.hit
            open_context_menu(
                self,
                hit,
                QPointF(self.get_node_rect(hit.name).center()) if hit.name else self.viewport_center,
            )

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip:
            text = hints.describe_hit(self.scene, self.mouse.find_hit_at(QPointF(event.pos())))
            QToolTip.showText(
                event.globalPos(),
                escape_tooltip(text),
                self,
                inflate_rect(QRectF(event.pos(), event.pos()), 6).toRect(),
            )
            return True
        return super().event(event)

    def dispose_view(self) -> None:
        """Cancel any open editor and schedule the view for deletion."""
        if self.editor:
            self.editor.cancel()
        self.destroyed.connect(lambda: self._release_components())
        self.deleteLater()

    def _release_components(self) -> None:
        """Break the reference cycles, which would keep the network in memory until a full collection."""
        for attribute in ("mouse", "keyboard", "minimap", "breadcrumb", "legend_view", "find_bar"):
            vars(self).pop(attribute, None)
