"""Named sets of nodes. A node lists its sets in `Node.node_sets`, and may be in several."""

from collections.abc import Container, Sequence
from dataclasses import dataclass

from bayesdesk.core.errors import ModelError, create_unknown_name_error
from bayesdesk.core.translation import gettext
from bayesdesk.model.extras import NO_EXTRAS, Extras, freeze_extras


@dataclass(frozen=True, slots=True)
class NodeSet:
    name: str
    color: str | None = None
    """The colour that the set gives to its members, in the form #rrggbb."""
    extras: Extras = NO_EXTRAS

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not self.name.strip():
            raise ModelError(gettext("A node set needs a name."))
        object.__setattr__(self, "extras", freeze_extras(self.extras))


def check_node_sets(node_sets: Sequence[NodeSet]) -> None:
    names: set[str] = set()
    for node_set in node_sets:
        if node_set.name in names:
            raise ModelError(
                gettext("There is already a node set named '{name}'.").format(name=node_set.name)
            )
        names.add(node_set.name)


def find_node_set(node_sets: Sequence[NodeSet], name: str) -> NodeSet:
    sets_by_name = {node_set.name: node_set for node_set in node_sets}
    if name not in sets_by_name:
        raise create_unknown_name_error(
            gettext("There is no node set named {name!r}.").format(name=name), name, sets_by_name
        )
    return sets_by_name[name]


def get_set_color(node_sets: Sequence[NodeSet], names: Container[str]) -> str | None:
    """Return the colour of the first of `node_sets` that is in `names` and has one."""
    return next((item.color for item in node_sets if item.color and item.name in names), None)
