"""The CPT that is computed from an expression."""

import dataclasses
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from bayesdesk.core.arrays import Bools, Floats
from bayesdesk.core.errors import ModelError
from bayesdesk.core.translation import gettext
from bayesdesk.model.domains import Range
from bayesdesk.model.expressions.arithmetic import (
    Expression,
    OwnState,
    ParentValue,
    build_call,
    get_parent_indices,
)
from bayesdesk.model.tables.base import SubFactor, Table
from bayesdesk.model.tables.definition import Family
from bayesdesk.model.tables.expression_definition import ExpressionDefinition
from bayesdesk.model.tables.full import FullTable
lazy from bayesdesk.model.expressions.cell_averaging import average_over_cells

_MAX_LISTED_CELLS = 2048


@dataclass(frozen=True, eq=False)
class ExpressionTable(ExpressionDefinition, Table):
    """`bind` computes the rows, which are uniform if the expression is invalid or has a continuous parent."""

    kind: ClassVar[str] = "expression"

    integration_error: float = field(default=0.0, kw_only=True, repr=False)
    """An estimate of the largest absolute error of a probability."""

    @classmethod
    def from_expression(
        cls, parent_cardinalities: Sequence[int], cardinality: int, expression: Expression
    ) -> Self:
        cardinalities = tuple(parent_cardinalities)
        return cls(cardinalities, _create_placeholder_rows(cardinalities, cardinality), expression)

    @classmethod
    def try_from_table(cls, table: Table, family: Family) -> Self | None:
        """Return an expression that lists the rows of a small `table`, or None if one is no distribution."""
        if (
            math.prod(table.parent_cardinalities) * table.cardinality > _MAX_LISTED_CELLS
            or (table.invalid_rows | table.unspecified_rows).any()
        ):
            return None
        expression = _list_rows(table.rows, table.parent_cardinalities, 0)
        return cls.from_expression(table.parent_cardinalities, table.cardinality, expression).bind(family)

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, ExpressionTable)
            and super().__eq__(other)
            and np.array_equal(self.parameters, other.parameters)
        )

    @property
    def has_continuous_parent(self) -> bool:
        return self.family is not None and _has_continuous_parent(self.expression, self.family)

    def _derive_fields(self, expression: Expression, family: Family) -> dict[str, Any]:
        if _has_continuous_parent(expression, family):
            return self._get_unbound_fields(family)
        if self.is_bound and self.family and not self.error and expression is self.expression:
            renamed = dataclasses.replace(self.family, name=family.name, arcs=family.arcs)
            if renamed == family:
                return {}
        rows, error = average_over_cells(expression, family)
        return {"parameters": rows, "integration_error": error}

    def _get_unbound_fields(self, family: Family) -> dict[str, Any]:
        rows = _create_placeholder_rows(family.parent_cardinalities, len(family.states) or self.cardinality)
        return {"parameters": rows, "integration_error": 0.0}

    @cached_property
    def is_complete(self) -> bool:
        return self.error is None

    @cached_property
    def invalid_rows(self) -> Bools:
        return np.full(len(self.parameters), self.error is not None)

    @property
    def tunable_rows(self) -> Bools:
        return np.zeros(len(self.parameters), np.bool_)

    def with_parameters(self, parameters: ArrayLike) -> Self:
        if not np.allclose(super().with_parameters(parameters).parameters, self.parameters):
            raise ModelError(gettext("The probabilities of an expression's CPT cannot be changed."))
        return self

    @cached_property
    def _full_table(self) -> FullTable:
        return FullTable(self.parent_cardinalities, self.parameters)

    def _expand_rows(self) -> Floats:
        if self.error:
            raise self.error.with_traceback(None)
        return self.parameters

    def get_subfactors(self) -> list[SubFactor]:
        return self._full_table.get_subfactors()

    def get_row_assignment(self, row: int) -> dict[int, int]:
        return self._full_table.get_row_assignment(row)


def _has_continuous_parent(expression: Expression, family: Family) -> bool:
    return any(isinstance(family.parent_domains[index], Range) for index in get_parent_indices(expression))


def _list_rows(rows: Floats, cardinalities: tuple[int, ...], parent: int) -> Expression:
    """Return nested calls of `choose` on the parents from index `parent` on that affect `rows`."""
    if parent == len(cardinalities):
        is_certain = np.count_nonzero(rows[0]) == 1
        return OwnState(int(rows[0].argmax())) if is_certain else build_call("Categorical", *rows[0])
    branches = [_list_rows(part, cardinalities, parent + 1) for part in np.split(rows, cardinalities[parent])]
    if len(set(branches)) == 1:
        return branches[0]
    return build_call("choose", build_call("index", ParentValue(parent)), *branches)


def _create_placeholder_rows(parent_cardinalities: tuple[int, ...], cardinality: int) -> Floats:
    return FullTable.create_unspecified(parent_cardinalities, cardinality).distributions
