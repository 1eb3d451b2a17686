"""Nodes that stand for something else in a diagram or a layout. No user's network contains one."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Self, Unpack, cast

from bayesdesk.core.translation import gettext
from bayesdesk.model.groups import Group
from bayesdesk.model.nodes.keywords import NodeDetails
from bayesdesk.model.nodes.node import Node
from bayesdesk.model.tables.definition import Definition
lazy from bayesdesk.model.tables.utilities import WeightedSum

_BOX_NAME_PREFIX = "\0submodel "


class _BoxDetails(NodeDetails, total=False):
    size: tuple[float, float] | None


@dataclass(frozen=True, slots=True)
class Placeholder(Node):
    """The box of a collapsed submodel, or with `size`, any box that a layout positions."""

    kind: ClassVar[str] = "submodel"
    kind_title: ClassVar[str] = gettext("submodel")
    has_states: ClassVar[bool] = False
    accepts_evidence: ClassVar[bool] = False
    definition_types: ClassVar[tuple[type[Definition], ...]] = (Definition,)

    size: tuple[float, float] | None = None

    @classmethod
    def create_box(cls, name: str, parents: Sequence[str] = (), **details: Unpack[_BoxDetails]) -> Self:
        """The definition is never evaluated. Unlike a table, its size is linear in the number of parents."""
        definition = WeightedSum((1,) * len(parents), (1,) * len(parents))
        return cls.create(name, (), parents, definition, **cast(NodeDetails, details))

    @classmethod
    def from_group(cls, group: Group) -> Self:
        return cls.create_box(get_box_name(group), label=group.title, color=group.color)


def get_box_name(group: Group) -> str:
    """Return the name of the box or the frame of `group` in diagrams and selections. A rename keeps it."""
    return f"{_BOX_NAME_PREFIX}{group.key}"


def is_box_name(name: str) -> bool:
    return name.startswith(_BOX_NAME_PREFIX)
