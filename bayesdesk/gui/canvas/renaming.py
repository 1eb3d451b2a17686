"""Inline editing of node titles, state titles and notes."""

import dataclasses
from collections.abc import Hashable
from functools import partial

from PySide6.QtCore import QRectF, Qt
from PySide6.QtWidgets import QApplication

from bayesdesk.core.errors import BayesdeskError
from bayesdesk.core.translation import gettext
from bayesdesk.gui.canvas.context import CanvasContext
from bayesdesk.gui.rendering.node_geometry import DisplayMode
from bayesdesk.gui.rendering.nodes.registry import get_renderer_type
from bayesdesk.layout.node_sizes import compute_node_size, compute_note_size
from bayesdesk.model.diagram import Note, translate_point
from bayesdesk.model.network import Network
from bayesdesk.session.changes import find_current_name
from bayesdesk.session.edit_queue import BACKGROUND_EDIT_THRESHOLD, BackgroundEdit
from bayesdesk.transforms.titles import set_state_title, set_variable_title


def rename_node(context: CanvasContext, name: str, merge_key: Hashable = None) -> None:
    """Open the title editor of the node `name`. Tab advances to its states.

    For a new node, `merge_key` identifies the undo step that added it.
    """
    context.scroll_to_node(name)
    label = gettext("Add variable") if merge_key else gettext("Rename")

    def commit_text(text: str) -> bool:
        if not text.strip():
            return True
        child_count = len(context.document.network.children(name)) if name in context.document.network else 0
        edit = partial(_retitle_node, name=name, text=text)
        if child_count > BACKGROUND_EDIT_THRESHOLD:
            context.workbench.apply_edit_in_background(label, edit, merge_key=merge_key)
        else:
            context.workbench.apply_or_enqueue_edit(
                context.document, BackgroundEdit(label, edit, merge_key, None, partial(show_rejection, text))
            )
        # Typed states can extend the node past the edge. A press that commits must keep its target, though.
        if context.current_node and QApplication.mouseButtons() == Qt.MouseButton.NoButton:
            context.scroll_to_rect(context.diagram.get_node_rect(context.current_node))
        return True

    def show_rejection(text: str, error: Exception) -> None:
        """Quote `text`, since its editor is closed by the time that a background edit fails."""
        if isinstance(error, BayesdeskError):
            error = BayesdeskError(
                gettext("'{text}' was not entered. {error}").format(text=text, error=error)
            )
        context.workbench.show_error(error)

    context.set_selection([name])
    geometry = context.get_node_geometry(name)
    context.open_editor(
        geometry.header_rect,
        geometry.node.title,
        commit_text,
        name=gettext("Name: state, state") if geometry.node.states else gettext("Name (unit) = expression"),
        hint=get_renderer_type(geometry.node).title_hint if merge_key else "",
        on_tab=lambda: _advance_to_state(context, 0),
    )


def _retitle_node(network: Network, name: str, text: str) -> Network:
    """Apply the title `text`, and offset the node so that its header stays fixed if its height changes."""
    edited = set_variable_title(network, name, text)
    before, after = network[name], edited.variables[network.index(name)]
    y_offset = round((compute_node_size(after)[1] - compute_node_size(before)[1]) / 2)
    if after.position is None or not y_offset:
        return edited
    return edited.with_variables([after.replace(position=(after.position[0], after.position[1] + y_offset))])


def rename_state(context: CanvasContext, name: str, state_index: int) -> None:
    context.set_selection([name])
    geometry = context.get_node_geometry(name)
    row = (
        geometry.get_state_rect(state_index)
        if geometry.display_mode is DisplayMode.BARS
        else geometry.summary_rect
    )
    assert row is not None
    context.scroll_to_rect(row)

    def apply_title(net: Network, text: str) -> Network:
        # Another panel may edit the variable while the editor is open.
        current_name = find_current_name(net, geometry.node) or name
        return set_state_title(
            net, current_name, net[current_name].get_state_index(geometry.node.states[state_index]), text
        )

    def commit_text(text: str) -> bool:
        return not text.strip() or context.workbench.apply_edit(
            gettext("Rename state"), lambda net: apply_title(net, text)
        )

    title = geometry.node.state_titles[state_index]
    context.open_editor(
        row,
        title,
        commit_text,
        name=gettext("State"),
        on_tab=lambda: _advance_to_state(context, state_index + 1),
    )


def _advance_to_state(context: CanvasContext, state_index: int) -> None:
    name = context.current_node
    if name and state_index < len(context.diagram.network[name].states):
        rename_state(context, name, state_index)


def edit_note(context: CanvasContext, note: Note) -> None:
    """Edit `note`, which has its displayed position. A new one is added if it has text; an empty one goes."""

    x, y = context.diagram.get_level_offset(note.group)
    new_note = dataclasses.replace(note, position=translate_point(note.position, (-x, -y)))

    def apply_text(net: Network, text: str) -> Network:
        notes = {other.key: other for other in net.notes}
        notes[note.key] = dataclasses.replace(notes.get(note.key, new_note), text=text)
        return net.replace(notes=[other for other in notes.values() if other.key != note.key or text])

    rect = QRectF(*note.position, *compute_note_size(note))
    context.scroll_to_rect(rect)
    label = gettext("Edit note") if note.text else gettext("Add note")

    def commit_text(text: str) -> bool:
        return text.strip() == note.text or context.workbench.apply_edit(
            label, lambda net: apply_text(net, text.strip())
        )

    context.open_editor(rect, note.text, commit_text, name=gettext("Note"), multiline=True)
