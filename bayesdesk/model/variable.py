"""The discrete chance variable, which is the only kind of node that inference algorithms see."""

import math
from dataclasses import dataclass, field
from typing import ClassVar, cast

from numpy.typing import ArrayLike

from bayesdesk.core.translation import gettext
from bayesdesk.model.aspects import Aspect, classify_field
from bayesdesk.model.nodes.node import Node
from bayesdesk.model.nodes.values import Sensor
from bayesdesk.model.tables.base import Table
from bayesdesk.model.tables.definition import Definition, Family
from bayesdesk.model.tables.full import as_table
lazy from bayesdesk.model.tables.equation import Equation
lazy from bayesdesk.model.tables.expression import ExpressionTable


@dataclass(frozen=True, slots=True, repr=False)
class Variable(Node):
    kind: ClassVar[str] = "chance"
    kind_title: ClassVar[str] = gettext("chance node")
    definition_types: ClassVar[tuple[type[Definition], ...]] = (Table,)

    definition: Table = field(metadata=classify_field(Aspect.TABLES))
    sensor: Sensor | None = field(default=None, metadata=classify_field(Aspect.SENSOR))
    locked: bool = field(default=False, metadata=classify_field(Aspect.LOCKS))
    """Whether tuning and learning must not modify the CPT."""
    locked_cells: frozenset[tuple[int, int]] = field(
        default=frozenset(), metadata=classify_field(Aspect.LOCKS)
    )
    """The (row, state) cells of `definition.parameters` that tuning must not modify."""

    def _find_kind_error(self) -> str | None:
        if self.sensor and not (
            len(self.sensor.means) == len(self.sensor.deviations) == len(self.states)
            and all(map(math.isfinite, self.sensor.means))
            and all(0 < deviation < math.inf for deviation in self.sensor.deviations)
        ):
            return gettext("'{name}' needs a sensor mean and a positive deviation for each state.").format(
                name=self.name
            )
        return None

    @classmethod
    def create_definition(cls, family: Family, values: ArrayLike | None = None) -> Table:
        return as_table(family.name, values, family.parent_cardinalities, len(family.states))

    @classmethod
    def convert_definition(cls, source: Node, family: Family) -> Definition:
        definition = source.definition
        if isinstance(definition, Table) and definition != source.create_definition(family):
            return definition
        if isinstance(definition, Equation) and family.domain:
            return ExpressionTable.from_expression(
                family.parent_cardinalities, len(family.states), definition.expression
            )
        return cls.create_definition(family)

    @property
    def reading_sensor(self) -> Sensor | None:
        return self.sensor

    @property
    def accepts_readings(self) -> bool:
        return bool(self.sensor or self.numeric_domain)

    @property
    def initial(self) -> tuple[Table, ...]:
        """The CPTs of the first max(lags) steps."""
        return cast("tuple[Table, ...]", self.temporal.initial)

    @property
    def tables(self) -> tuple[Table, ...]:
        """The `definitions`, which are CPTs."""
        return (*self.initial, self.definition)

    @property
    def is_provisional(self) -> bool:
        """Whether any of the CPTs was derived from unspecified rows."""
        return any(table.is_provisional for table in self.tables)

    def mark_provisional(self) -> Variable:
        *initial, definition = (table.with_provisional(True) for table in self.tables)
        return self.replace(initial=initial, definition=definition)
