"""The Modules panel: the modules with their instances, and the bindings of the current instance."""

from functools import partial
from typing import Literal

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QLineEdit, QTreeWidget, QTreeWidgetItem

from bayesdesk.core.translation import gettext
from bayesdesk.gui.features.modules import commands
from bayesdesk.gui.features.modules.bindings_form import BindingsForm
from bayesdesk.gui.features.modules.monitor import get_monitor
from bayesdesk.gui.framework.panel import Panel
from bayesdesk.gui.framework.workbench import Workbench
from bayesdesk.gui.widgets.controls import create_button, set_accessible_name
from bayesdesk.gui.widgets.factories import create_scroll_area
from bayesdesk.gui.widgets.labels import TextLabel
from bayesdesk.gui.widgets.layouts import create_column, create_row
from bayesdesk.model.instance import Instance
from bayesdesk.model.modules.ties import get_instance
from bayesdesk.session.changes import ChangeKind
from bayesdesk.transforms import editing as edits

type _Entry = tuple[Literal["module", "instance"], str]

_DEFINITION_HINT = gettext(
    "A module is a part that you define once and use many times. Select nodes or a submodel, then define a "
    "module from them."
)
_INPUT_HINT = gettext(
    "Each instance binds the inputs of this module to its own nodes. An input has no parents."
)


class ModulesPanel(Panel):
    refreshing_changes = ChangeKind.NETWORK | ChangeKind.SELECTION

    def __init__(self, workbench: Workbench) -> None:
        super().__init__(workbench)
        self._items: dict[_Entry, QTreeWidgetItem] = {}
        self._listed_names: dict[str, list[str]] = {}
        self._followed_selection: tuple[str, ...] = ()
        self.hint_label = TextLabel()
        self.tree = set_accessible_name(QTreeWidget(), gettext("Modules and their instances"))
        self.tree.setHeaderHidden(True)
        self.tree.currentItemChanged.connect(lambda: self._on_entry_chosen())
        self.tree.itemActivated.connect(lambda: self._open_module())
        self.setFocusProxy(self.tree)
        self.name_field = set_accessible_name(QLineEdit(), gettext("Name"))
        self.name_field.editingFinished.connect(self._rename_entry)
        self.bindings_form = BindingsForm()
        self.bindings_form.binding_chosen.connect(self._bind_input)
        scroll_area = create_scroll_area(self.bindings_form)
        self._inputs_section = create_column(TextLabel(gettext("Inputs"), bold=True), scroll_area)
        self.define_button = create_button(
            gettext("Define from Selection"), partial(workbench.trigger_action, "modules.define")
        )
        self.input_button = create_button(
            gettext("Mark or Unmark as Input"), partial(workbench.trigger_action, "modules.mark_input")
        )
        self.add_button = create_button(
            gettext("Add Instance"), lambda: commands.add_instance(workbench, self._get_module_name())
        )
        self.edit_button = create_button(gettext("Edit Module"), self._open_module)
        self.remove_button = create_button("", self._remove_entry)
        self._entry_section = create_column(
            create_row(TextLabel(gettext("Name"), wrap=False), self.name_field, stretch=self.name_field),
            create_row(self.add_button, self.edit_button),
            self.remove_button,
        )
        layout = self.stack_widgets(
            self.define_button,
            self.input_button,
            self.hint_label,
            self.tree,
            self._entry_section,
            self._inputs_section,
        )
        layout.setStretchFactor(self.tree, 3)
        layout.setStretchFactor(self._inputs_section, 2)
        workbench.submodel_selection_changed.connect(self.request_refresh)
        get_monitor(workbench).module_defined.connect(self._begin_naming)

    @property
    def _entry(self) -> _Entry | None:
        item = self.tree.currentItem()
        return next((entry for entry, other in self._items.items() if other is item), None)

    @property
    def _instance(self) -> Instance | None:
        kind, name = self._entry or ("module", "")
        return get_instance(self.workbench.network, name) if kind == "instance" else None

    def refresh_view(self) -> None:
        workbench, network, entry = self.workbench, self.workbench.network, self._entry
        names: dict[str, list[str]] = {module.name: [] for module in network.modules}
        for instance in network.instances:
            names[instance.module].append(instance.name)
        with QSignalBlocker(self.tree):
            if names != self._listed_names:
                self._list_entries(names)
            if (selection := self._get_selection()) != self._followed_selection:
                self._followed_selection = selection
                if selected := commands.find_selected_instance(workbench):
                    entry = "instance", selected.name
            if self._items:
                self.tree.setCurrentItem(
                    self._items[entry if entry in self._items else next(iter(self._items))]
                )
        is_module_tab = get_monitor(workbench).current_link is not None
        hint = _INPUT_HINT if is_module_tab else "" if names else _DEFINITION_HINT
        self.hint_label.show_message(hint, "muted")
        self.input_button.setVisible(is_module_tab)
        self._show_entry()

    def _get_selection(self) -> tuple[str, ...]:
        return tuple(sorted(canvas.scene.selected_nodes)) if (canvas := self.workbench.canvas) else ()

    def _list_entries(self, names: dict[str, list[str]]) -> None:
        self.tree.clear()
        self._listed_names, self._items = names, {}
        bold_font = self.tree.font()
        bold_font.setBold(True)
        for module_name, instance_names in names.items():
            self._items["module", module_name] = parent = QTreeWidgetItem(self.tree, [module_name])
            parent.setFont(0, bold_font)
            self._items |= {("instance", name): QTreeWidgetItem(parent, [name]) for name in instance_names}
        self.tree.expandAll()

    def _show_entry(self) -> None:
        entry, instance = self._entry, self._instance
        self._entry_section.setVisible(entry is not None)
        self.name_field.setText(entry[1] if entry else "")
        self.remove_button.setText(gettext("Detach Instance") if instance else gettext("Delete Module"))
        if instance:
            self.bindings_form.show_instance(self.workbench.network, instance)
        self._inputs_section.setVisible(bool(instance and self.bindings_form.boxes))

    def _on_entry_chosen(self) -> None:
        if instance := self._instance:
            commands.select_instance(self.workbench, instance.name)
            self._followed_selection = self._get_selection()
        self._show_entry()

    def _select_entry(self, entry: _Entry) -> None:
        self.refresh_view()
        if entry in self._items:
            self.tree.setCurrentItem(self._items[entry])

    def _begin_naming(self, module_name: str) -> None:
        self.refresh_if_needed()
        self._select_entry(("module", module_name))
        self.name_field.setFocus()
        self.name_field.selectAll()

    def _get_module_name(self) -> str:
        return instance.module if (instance := self._instance) else (self._entry or ("module", ""))[1]

    def _open_module(self) -> None:
        commands.open_module(self.workbench, self._get_module_name())

    def _rename_entry(self) -> None:
        entry, name = self._entry, self.name_field.text().strip()
        if entry is None or not self.name_field.isModified():
            return
        self.name_field.setModified(False)
        rename = edits.rename_instance if entry[0] == "instance" else commands.rename_module
        is_renamed = self.workbench.apply_edit(gettext("Rename"), partial(rename, old=entry[1], new=name))
        self._select_entry((entry[0], name) if is_renamed else entry)

    def _remove_entry(self) -> None:
        if instance := self._instance:
            commands.detach_instance(self.workbench, instance.name)
        else:
            self.workbench.apply_edit(
                gettext("Delete module"), partial(edits.remove_module, name=self._get_module_name())
            )

    def _bind_input(self, key: str, name: str) -> None:
        if instance := self._instance:
            edit = partial(edits.bind_inputs, instance=instance.name, bindings={key: name or None})
            if not self.workbench.apply_edit(gettext("Bind input"), edit):
                self._show_entry()
