"""Dispatch of mouse events to gestures."""

import dataclasses

from PySide6.QtCore import QDeadlineTimer, QPointF, Qt, QTimer
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QApplication

from bayesdesk.gui.canvas.gestures import GESTURES
from bayesdesk.gui.canvas.gestures.selecting import Pan, PanOrMenu
from bayesdesk.gui.rendering.node_geometry import DisplayMode, NodeGeometry
lazy from bayesdesk.gui.canvas import editing, renaming
lazy from bayesdesk.gui.canvas.context import CanvasContext
lazy from bayesdesk.gui.canvas.gestures.base import Gesture, PointerState
lazy from bayesdesk.gui.canvas.hit_testing import Hit, HitRegion, find_hit
lazy from bayesdesk.gui.canvas.submodel_navigation import enter_group

_DRAG_THRESHOLD_PIXELS = 4
_GESTURES_BY_BUTTON = {Qt.MouseButton.MiddleButton: Pan, Qt.MouseButton.RightButton: PanOrMenu}


class MouseController:
    def __init__(self, context: CanvasContext) -> None:
        self.context = context
        self.hover = Hit()
        self.gesture: Gesture | None = None
        self.dragging = False
        self._state_before_press = context.document.state
        self._double_click_deadline = QDeadlineTimer(0)
        self._scroll_timer = QTimer(context.widget, interval=16)
        self._scroll_timer.timeout.connect(self._scroll_past_edge)

    @property
    def is_input_pending(self) -> bool:
        """Whether a gesture is in progress, or the last press can still become a double click."""
        return self.gesture is not None or not self._double_click_deadline.hasExpired()

    def find_hit_at(self, screen_point: QPointF) -> Hit:
        camera = self.context.camera
        return find_hit(self.context.scene, camera.to_diagram(screen_point), camera.scale)

    def on_press(self, event: QMouseEvent) -> None:
        if self.gesture:
            return self.cancel_gesture()
        self._double_click_deadline.setRemainingTime(QApplication.doubleClickInterval())
        self._state_before_press = self.context.document.state
        hit = self.find_hit_at(event.position())
        gesture_type = (
            GESTURES[hit.region]
            if event.button() == Qt.MouseButton.LeftButton
            else _GESTURES_BY_BUTTON.get(event.button())
        )
        self.gesture = (
            gesture_type(self.context, self._get_pointer_state(event), hit) if gesture_type else None
        )
        return None

    def on_move(self, event: QMouseEvent) -> None:
        gesture = self.gesture
        if gesture is None:
            return self.set_hover(self.find_hit_at(event.position()))
        gesture.current = self._get_pointer_state(event)
        if (
            not self.dragging
            and (gesture.current.screen_point - gesture.start.screen_point).manhattanLength()
            >= _DRAG_THRESHOLD_PIXELS
        ):
            self.dragging, self.hover = True, Hit()
            self.context.widget.setCursor(gesture.cursor)
            if gesture.auto_scrolls:
                self._scroll_timer.start()
        if self.dragging:
            gesture.on_drag()
            self.context.widget.update()
        return None

    def on_release(self, event: QMouseEvent) -> None:
        gesture, dragged = self.gesture, self.dragging
        self.cancel_gesture()
        if gesture is not None:
            gesture.on_drop() if dragged else gesture.on_click()
        self.set_hover(self.find_hit_at(event.position()))

    def on_double_click(self, event: QMouseEvent) -> None:
        context, pointer, hit = (
            self.context,
            self._get_pointer_state(event),
            self.find_hit_at(event.position()),
        )
        if event.button() != Qt.MouseButton.LeftButton or pointer.extends_selection:
            self.on_press(event)
        elif hit.region is HitRegion.CANVAS:
            editing.add_node(context, pointer.diagram_point)
        elif hit.group and hit.region is HitRegion.SUBMODEL:
            enter_group(context, hit.group.name)
        elif hit.region is HitRegion.TITLE:
            renaming.rename_node(context, hit.name)
        elif hit.note is not None:
            renaming.edit_note(context, hit.note)
        elif hit.state_index is not None and self._is_over_label(hit, pointer.diagram_point):
            # The first click of the double-click entered a finding, so undo it.
            if context.document.state is not self._state_before_press:
                context.document.undo()
            renaming.rename_state(context, hit.name, hit.state_index)
        else:
            self.on_press(event)

    def cancel_gesture(self) -> None:
        gesture, dragged = self.gesture, self.dragging
        self.gesture, self.dragging = None, False
        self._scroll_timer.stop()
        if gesture is not None and dragged:
            gesture.clear_feedback()
            self.context.widget.unsetCursor()
            self.context.widget.update()

    def set_hover(self, hit: Hit) -> None:
        if hit != self.hover:
            self.hover = hit
            self.context.widget.setCursor(GESTURES[hit.region].cursor)
            self.context.widget.update()

    def _is_over_label(self, hit: Hit, point: QPointF) -> bool:
        geometry = NodeGeometry.from_diagram(self.context.diagram, hit.name)
        return (
            hit.region is HitRegion.STATE
            and geometry.display_mode is DisplayMode.BARS
            and point.x() < geometry.get_track_rect(0).left()
        )

    def _get_pointer_state(self, event: QMouseEvent) -> PointerState:
        modifier = Qt.KeyboardModifier
        modifier_flags = (
            bool(event.modifiers() & m)
            for m in (modifier.ShiftModifier, modifier.ControlModifier, modifier.AltModifier)
        )
        return PointerState(
            event.position(), self.context.camera.to_diagram(event.position()), *modifier_flags
        )

    def _scroll_past_edge(self) -> None:
        context, gesture = self.context, self.gesture
        assert gesture is not None
        screen_point = gesture.current.screen_point
        nearest = QPointF(
            min(max(screen_point.x(), 0), context.widget.width()),
            min(max(screen_point.y(), 0), context.widget.height()),
        )
        if nearest != screen_point:
            context.set_camera(context.camera.with_pan((nearest - screen_point) / 3))
            gesture.current = dataclasses.replace(
                gesture.current, diagram_point=context.camera.to_diagram(screen_point)
            )
            gesture.on_drag()
