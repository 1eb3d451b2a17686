"""Submodels: named groups of nodes and notes, which nest. Inference does not use them.

Each group has its own coordinates, as in GeNIe: the position of a node, a note or a group is in the
coordinates of the group that directly contains it. The top level is denoted by None.
"""

import dataclasses
import itertools
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from bayesdesk.core.errors import LimitError, ModelError, create_unknown_name_error
from bayesdesk.core.limits import MAX_NESTING
from bayesdesk.core.translation import gettext
from bayesdesk.model.diagram import Point
from bayesdesk.model.extras import NO_EXTRAS, Extras, freeze_extras

MAX_GROUP_DEPTH = MAX_NESTING - 5
"""An .xdsl file has five levels of elements besides its submodels."""

_generate_key = itertools.count().__next__


@dataclass(frozen=True, slots=True)
class Group:
    """A submodel: a named box of nodes, notes and other submodels, with its own coordinates."""

    name: str
    """Unique among the network's groups."""
    parent: str | None = None
    position: Point | None = None
    """The centre of the collapsed box, in the coordinates of `parent`."""
    collapsed: bool = True
    label: str = ""
    color: str | None = None
    description: str = ""
    anchor: Point | None = None
    """The point of the group's coordinates that is drawn at `position` while it is expanded.

    The default is the centre of its members.
    """
    extras: Extras = NO_EXTRAS
    key: int = field(default_factory=_generate_key, compare=False, repr=False)
    """Identifies the group across renames, within one process."""

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not self.name.strip():
            raise ModelError(gettext("A submodel needs a name."))
        object.__setattr__(self, "extras", freeze_extras(self.extras))

    @property
    def title(self) -> str:
        return self.label or self.name

    def create_copy(self, *, name: str, label: str, parent: str | None, position: Point | None) -> Group:
        """Return a group with these fields and another `key`."""
        return dataclasses.replace(
            self, key=_generate_key(), name=name, label=label, parent=parent, position=position
        )


def find_group(groups: Collection[Group], name: str) -> Group:
    """Return the group `name`. The error for an unknown name suggests a similar one."""
    for group in groups:
        if group.name == name:
            return group
    raise create_unknown_name_error(
        gettext("There is no submodel named {name!r}.").format(name=name),
        name,
        [group.name for group in groups],
    )


def check_groups(groups: Sequence[Group]) -> None:
    """Raise ModelError unless the names of `groups` are unique and their parents form a tree."""
    parents: dict[str, str | None] = {}
    for group in groups:
        if group.name in parents:
            raise ModelError(gettext("There is already a submodel named '{name}'.").format(name=group.name))
        parents[group.name] = group.parent
    for group in groups:
        ancestor, depth = group.parent, 1
        while ancestor is not None:
            if ancestor not in parents:
                raise ModelError(gettext("There is no submodel named {name!r}.").format(name=ancestor))
            if ancestor == group.name:
                raise ModelError(gettext("Submodel '{name}' cannot contain itself.").format(name=group.title))
            ancestor, depth = parents[ancestor], depth + 1
            if depth > MAX_GROUP_DEPTH:
                raise LimitError(
                    gettext("Submodels are nested more than {limit} levels deep.").format(
                        limit=MAX_GROUP_DEPTH
                    )
                )
