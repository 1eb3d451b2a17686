"""The policy of a decision that the solver is free to choose."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from bayesdesk.core.arrays import Bools, Floats
from bayesdesk.model.tables.base import StochasticFactor, SubFactor, Table, splice_tuple
from bayesdesk.model.tables.definition import StateSources


@dataclass(frozen=True, eq=False)
class OpenPolicy(Table):
    """One uniform row, whatever the parents, so that a decision can have any number of them."""

    kind: ClassVar[str] = "open"

    @classmethod
    def from_cardinalities(cls, parent_cardinalities: Sequence[int], option_count: int) -> OpenPolicy:
        return cls(tuple(parent_cardinalities), np.ones((1, option_count)) / max(option_count, 1))

    @property
    def tunable_rows(self) -> Bools:
        return np.zeros(1, np.bool_)

    def _expand_rows(self) -> Floats:
        return np.repeat(self.parameters, np.prod(self.parent_cardinalities, dtype=np.int64), axis=0)

    def get_subfactors(self) -> list[SubFactor]:
        return [StochasticFactor((), 0)]

    def get_row_assignment(self, row: int) -> dict[int, int]:
        return {}

    def with_parent(self, cardinality: int) -> OpenPolicy:
        return self.from_cardinalities((*self.parent_cardinalities, cardinality), self.cardinality)

    def without_parent(self, parent_index: int, weights: Floats) -> OpenPolicy:
        return self.from_cardinalities(
            splice_tuple(self.parent_cardinalities, parent_index), self.cardinality
        )

    def with_parent_order(self, order: Sequence[int]) -> OpenPolicy:
        return self.from_cardinalities(
            [self.parent_cardinalities[index] for index in order], self.cardinality
        )

    def with_parent_states(self, parent_index: int, sources: StateSources) -> OpenPolicy:
        return self.from_cardinalities(
            splice_tuple(self.parent_cardinalities, parent_index, len(sources)), self.cardinality
        )

    def with_states(self, sources: StateSources) -> OpenPolicy:
        return self.from_cardinalities(self.parent_cardinalities, len(sources))
