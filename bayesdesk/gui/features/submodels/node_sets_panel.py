"""The Node Sets panel: the sets by priority, with their colours and members."""

from collections import Counter
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QColor, QIcon, QPixmap
from PySide6.QtWidgets import QColorDialog, QListWidgetItem, QMenu, QPushButton

from bayesdesk.core.translation import gettext, ngettext
from bayesdesk.gui.framework.panel import Panel
from bayesdesk.gui.framework.workbench import Workbench
from bayesdesk.gui.widgets.controls import create_button
from bayesdesk.gui.widgets.factories import add_shortcut
from bayesdesk.gui.widgets.labels import TextLabel, create_icon_button
from bayesdesk.gui.widgets.layouts import create_row
from bayesdesk.gui.widgets.node_colors import NODE_COLORS
from bayesdesk.gui.widgets.order_list import ReorderableList
from bayesdesk.model.edits import generate_unique_name, node_sets
from bayesdesk.model.network import Network
from bayesdesk.session.changes import ChangeKind

_NAME_ROLE = Qt.ItemDataRole.UserRole
_COLORS_BY_ID = {color_id: color for color_id, _, color in NODE_COLORS}
_DEFAULT_COLOR_IDS = ("blue", "green", "purple", "yellow", "teal", "red", "grey", "orange")


class NodeSetsPanel(Panel):
    empty_state_hint = gettext("Named sets of nodes give colours and a legend.")
    refreshing_changes = ChangeKind.NETWORK | ChangeKind.SELECTION

    def __init__(self, workbench: Workbench) -> None:
        super().__init__(workbench)
        self._listed_sets: object = None
        self.set_list = set_list = ReorderableList(gettext("Node sets"))
        set_list.order_changed.connect(self._apply_order)
        set_list.itemChanged.connect(self._apply_name)
        set_list.currentRowChanged.connect(lambda: self._update_controls())
        self.setFocusProxy(set_list)
        add_shortcut(set_list, "Del", self._remove_set)
        self.status_label = TextLabel("", "muted")
        self.new_button = create_button(gettext("New Set"), self._add_set)
        self.color_button = QPushButton(gettext("Colour"))
        self.color_button.setMenu(self._build_color_menu())
        self.delete_button = create_icon_button(
            "trash-can-outline", gettext("Delete the set"), self._remove_set
        )
        self.select_button = create_button(
            gettext("Select Members"), lambda: workbench.select_variables(*self._get_members(), scroll=False)
        )
        self.add_button = create_button(
            gettext("Add Selected Nodes"), lambda: self._edit_members(gettext("Add to node set"), set.union)
        )
        self.remove_button = create_button(
            gettext("Remove Selected Nodes"),
            lambda: self._edit_members(gettext("Remove from node set"), set.difference),
        )
        self._move_buttons = set_list.create_move_buttons()[1:3]
        self.stack_widgets(
            create_row(self.new_button, self.color_button, None),
            set_list,
            create_row(*self._move_buttons, None, self.delete_button),
            self.status_label,
            self.select_button,
            self.add_button,
            self.remove_button,
        )

    @property
    def current_name(self) -> str | None:
        item = self.set_list.currentItem()
        return item.data(_NAME_ROLE) if item else None

    def refresh_view(self) -> None:
        network = self.workbench.network
        if network.node_sets != self._listed_sets:
            self._listed_sets, name, row = network.node_sets, self.current_name, self.set_list.currentRow()
            with QSignalBlocker(self.set_list):
                self.set_list.clear()
                for index, node_set in enumerate(network.node_sets):
                    item = QListWidgetItem(_create_swatch(node_set.color), node_set.name)
                    item.setData(_NAME_ROLE, node_set.name)
                    item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
                    self.set_list.addItem(item)
                    row = index if node_set.name == name else row
                self.set_list.setCurrentRow(min(max(row, 0), len(network.node_sets) - 1))
        self._update_controls()

    def _get_members(self) -> list[str]:
        set_name = self.current_name
        return [node.name for node in self.workbench.network.variables if set_name in node.node_sets]

    def _update_controls(self) -> None:
        has_set, members = self.current_name is not None, set(self._get_members())
        selection = set(self.workbench.selection)
        for button in (self.color_button, self.delete_button, *self._move_buttons):
            button.setEnabled(has_set)
        self.select_button.setEnabled(bool(members))
        self.add_button.setEnabled(has_set and bool(selection - members))
        self.remove_button.setEnabled(bool(selection & members))
        text = ngettext(
            "{count:,} member. A node takes the colour of its highest set.",
            "{count:,} members. A node takes the colour of its highest set.",
            len(members),
        ).format(count=len(members))
        self.status_label.show_message(
            text if has_set else gettext("Select nodes, then press New Set."), "muted"
        )

    def _build_color_menu(self) -> QMenu:
        menu = QMenu(self)
        for _, text, color in NODE_COLORS:
            menu.addAction(_create_swatch(color), text, partial(self._set_color, color))
        menu.addAction(gettext("Other Colour…"), self._choose_color)
        return menu

    def _edit_current_set(self, label: str, edit: Callable[[Network, str], Network]) -> None:
        if (name := self.current_name) is not None:
            self.workbench.apply_edit(label, lambda network: edit(network, name))

    def _add_set(self) -> None:
        network, selection = self.workbench.network, self.workbench.selection
        name = generate_unique_name({item.name for item in network.node_sets}, gettext("Set"))
        use_counts = Counter(item.color for item in network.node_sets)
        color = min((_COLORS_BY_ID[color_id] for color_id in _DEFAULT_COLOR_IDS), key=use_counts.__getitem__)
        edit = partial(node_sets.add_node_set, name=name, nodes=selection, color=color)
        if self.workbench.apply_edit(gettext("Add node set"), edit):
            self.refresh_view()
            self.set_list.setCurrentRow(0)
            self.set_list.setFocus()
            self.set_list.editItem(self.set_list.item(0))

    def _remove_set(self) -> None:
        self._edit_current_set(gettext("Delete node set"), node_sets.remove_node_set)

    def _edit_members(self, label: str, combine: Callable[[set[str], tuple[str, ...]], set[str]]) -> None:
        members = combine(set(self._get_members()), self.workbench.selection)
        self._edit_current_set(label, partial(node_sets.set_node_set_members, nodes=members))

    def _set_color(self, color: str | None) -> None:
        self._edit_current_set(gettext("Colour"), partial(node_sets.set_node_set_color, color=color))

    def _choose_color(self) -> None:
        if (color := QColorDialog.getColor(parent=self, title=gettext("Colour"))).isValid():
            self._set_color(color.name())

    def _apply_order(self) -> None:
        names = [self.set_list.item(row).data(_NAME_ROLE) for row in range(self.set_list.count())]
        self.workbench.apply_edit(
            gettext("Reorder node sets"), partial(node_sets.reorder_node_sets, names=names)
        )

    def _apply_name(self, item: QListWidgetItem) -> None:
        old, new = item.data(_NAME_ROLE), item.text().strip()
        edit = partial(node_sets.rename_node_set, old=old, new=new)
        if new in ("", old) or not self.workbench.apply_edit(gettext("Rename node set"), edit):
            with QSignalBlocker(self.set_list):
                item.setText(old)


def _create_swatch(color: str | None) -> QIcon:
    pixmap = QPixmap(14, 14)
    pixmap.fill(QColor(color or Qt.GlobalColor.transparent))
    icon = QIcon(pixmap)
    icon.addPixmap(pixmap, QIcon.Mode.Selected)
    return icon
