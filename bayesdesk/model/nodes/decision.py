"""The decision node of an influence diagram."""

from dataclasses import dataclass, field
from typing import ClassVar

from numpy.typing import ArrayLike

from bayesdesk.core.translation import gettext
from bayesdesk.model.aspects import Aspect, classify_field
from bayesdesk.model.nodes.node import Node
from bayesdesk.model.tables.base import Table
from bayesdesk.model.tables.definition import Definition, Family
from bayesdesk.model.tables.full import as_table
from bayesdesk.model.tables.open_policy import OpenPolicy


@dataclass(frozen=True, slots=True, repr=False)
class Decision(Node):
    """The states are the options, and the parents are known when the decision is made."""

    kind: ClassVar[str] = "decision"
    kind_title: ClassVar[str] = gettext("decision node")
    has_informational_arcs: ClassVar[bool] = True
    definition_types: ClassVar[tuple[type[Definition], ...]] = (Table,)

    definition: Table = field(metadata=classify_field(Aspect.TABLES))
    """An `OpenPolicy`, or the imposed policy."""

    @classmethod
    def create_definition(cls, family: Family, values: ArrayLike | None = None) -> Table:
        if values is None:
            return OpenPolicy.from_cardinalities(family.parent_cardinalities, len(family.states))
        return as_table(family.name, values, family.parent_cardinalities, len(family.states))

    @property
    def is_open(self) -> bool:
        """Whether the solver chooses the policy."""
        return isinstance(self.definition, OpenPolicy)
