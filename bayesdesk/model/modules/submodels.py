"""The submodels in which the nodes of instances are drawn. Each instance has one of its own name."""

from collections.abc import Callable, Iterable, Mapping

from bayesdesk.model.edits.fragments import generate_unique_name
from bayesdesk.model.group_tree import GroupTree
from bayesdesk.model.groups import Group
from bayesdesk.model.instance import Instance
from bayesdesk.model.network import Network
from bayesdesk.model.nodes.node import Node


class SubmodelBuilder:
    """Copies the submodels of modules into a host, which is free to regroup the nodes of its instances."""

    def __init__(self, host: Network) -> None:
        self._host = host
        self._tree = GroupTree(host)
        self._groups = dict(self._tree.groups)
        self._obsolete_names: set[str | None] = set()

    def map_groups(
        self, instance: Instance, module: Network, previous: Network | None, sources: Mapping[str, Node]
    ) -> Callable[[str | None], str | None]:
        """Return a function from a submodel of `module` to its copy, which it creates if there is none.

        `sources` has the nodes of `previous` that the instance has, by their names in `module`.
        """
        groups = {group.name: group for group in module.groups}
        previous_groups = {} if previous is None else {group.name: group for group in previous.groups}
        copies: dict[str | None, str | None] = {None: instance.name} if instance.name in self._groups else {}
        for key, source in sources.items():
            name, copy = source.group, self._tree.get_container(self._host[instance.nodes[key]])
            while name not in copies and (name is None or name in previous_groups):
                copies[name] = copy
                name, copy = name and previous_groups[name].parent, copy and self._groups[copy].parent
        self._obsolete_names.update(copy for name, copy in copies.items() if name and name not in groups)

        def get_copy(name: str | None) -> str | None:
            if name is not None and name in groups and name not in copies:
                group, parent = groups[name], get_copy(groups[name].parent)
                copies[name] = copy_name = generate_unique_name(self._groups, f"{instance.name}_{name}")
                self._groups[copy_name] = group.create_copy(
                    name=copy_name, label=group.title, parent=parent, position=group.position
                )
            return copies.get(name, copies.get(None))

        return get_copy

    def list_groups(self, nodes: Iterable[Node]) -> list[Group]:
        """Return the host's submodels, except the empty copies of those that a module no longer has."""
        used_names = set()
        for name in (
            *{node.group for node in nodes},
            *(note.group for note in self._host.notes),
            *(self._groups.keys() - self._obsolete_names),
        ):
            while name is not None and name in self._groups and name not in used_names:
                used_names.add(name)
                name = self._groups[name].parent
        return [group for name, group in self._groups.items() if name in used_names]
