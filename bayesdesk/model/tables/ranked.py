"""Ranked nodes, after Fenton, Neil and Caballero (2007).

The state of rank k among n stands for the interval [k/n, (k+1)/n). The variable is normal around a function
of its parents' values, and is truncated to [0, 1].
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike

from bayesdesk.core.arrays import Floats, Ints, make_readonly
from bayesdesk.core.errors import LimitError, ModelError, create_unknown_name_error
from bayesdesk.core.limits import check_table_size
from bayesdesk.core.translation import gettext
from bayesdesk.model.state_order import StateOrder, remap_state_order
from bayesdesk.model.tables.base import splice_tuple
from bayesdesk.model.tables.definition import StateSources
from bayesdesk.model.tables.ordinal import (
    Influence,
    OrdinalTable,
    add_outer,
    check_influences,
    check_number,
    check_weight,
)
lazy from bayesdesk.model.tables.ranked_rows import (
    choose_point_count,
    compute_extreme_rows,
    compute_mean_rows,
)

FUNCTION_TITLES = frozendict(
    mean=gettext("Weighted mean"),
    min=gettext("Weighted minimum"),
    max=gettext("Weighted maximum"),
    mixed=gettext("Mix of minimum and maximum"),
)
DEFAULT_SPREAD = 0.1
MIN_SPREAD, MAX_SPREAD = 0.01, 10.0
MAX_STATES = 200
MAX_EXTREME_ROWS = 2**16
"""The limit on the rows for the functions other than the mean, each of which needs a cubature."""


_EVALUATIONS_PER_CELL = 25


class RemovedInput(NamedTuple):
    """A parent that was averaged out."""

    weight: float
    probabilities: tuple[float, ...]
    """The probability of each rank, from the lowest."""


class _RankedArguments(TypedDict, total=False):
    influences: Sequence[Influence]
    order: StateOrder
    function: str
    spread: float
    mix: float
    removed_inputs: Sequence[RemovedInput]


@dataclass(frozen=True, eq=False)
class RankedTable(OrdinalTable):
    kind: ClassVar[str] = "ranked"

    function: str
    """A key of `FUNCTION_TITLES`."""
    spread: float
    """The standard deviation before truncation, on the scale from 0 to 1."""
    mix: float
    """For "mixed", the weight of the maximum. That of the minimum is its complement."""
    removed_inputs: tuple[RemovedInput, ...]

    @classmethod
    def from_influences(
        cls,
        influences: Sequence[Influence],
        order: StateOrder,
        function: str = "mean",
        spread: float = DEFAULT_SPREAD,
        mix: float = 0.5,
        removed_inputs: Sequence[RemovedInput] = (),
    ) -> RankedTable:
        check_influences(influences, order)
        _check_settings(function, spread, mix, removed_inputs)
        if len(order) > MAX_STATES:
            raise ModelError(gettext("A ranked node has at most {limit} states.").format(limit=MAX_STATES))
        cardinalities = tuple(len(influence.order) for influence in influences)
        check_table_size((*cardinalities, *(len(item.probabilities) for item in removed_inputs), len(order)))
        active = [influence for influence in influences if influence.is_active]
        rows = _compute_rank_rows(active, removed_inputs, function, spread, mix, len(order))
        rows = rows[:, np.argsort(order)][_find_rank_rows(influences)]
        return cls(
            cardinalities,
            make_readonly(rows),
            tuple(Influence(float(weight), tuple(states)) for weight, states in influences),
            tuple(order),
            function,
            float(spread),
            float(mix),
            tuple(removed_inputs),
        )

    @property
    def derivation_cost(self) -> int:
        row_count = self.row_count * math.prod(len(item.probabilities) for item in self.removed_inputs)
        if self.function == "mean":
            return row_count * self.cardinality
        return row_count * choose_point_count(row_count, self.spread) // _EVALUATIONS_PER_CELL

    def replace(self, **changes: Unpack[_RankedArguments]) -> RankedTable:
        arguments = {name: getattr(self, name) for name in _RankedArguments.__optional_keys__}
        arguments.update(changes)
        return self.from_influences(**arguments)

    def with_influences(
        self, influences: Sequence[Influence], order: StateOrder | None = None
    ) -> RankedTable:
        return self.replace(influences=influences, order=order or self.order)

    def with_parameters(self, parameters: ArrayLike) -> RankedTable:
        if not np.array_equal(np.asarray(parameters), self.parameters):
            raise ModelError(
                gettext(
                    "The rows of a ranked node follow from its weights. Convert it to a full table first."
                )
            )
        return self

    def with_parent(self, cardinality: int) -> RankedTable:
        return self.replace(influences=(*self.influences, Influence.create_neutral(cardinality)))

    def without_parent(self, parent_index: int, weights: Floats) -> RankedTable:
        """Keep a parent that has an effect in `removed_inputs`, so that the average is exact."""
        influence, removed_inputs = self.influences[parent_index], self.removed_inputs
        if influence.is_active:
            probabilities = (weights / weights.sum())[list(influence.order)]
            removed_inputs += (RemovedInput(influence.weight, tuple(probabilities.tolist())),)
        return self.replace(
            influences=splice_tuple(self.influences, parent_index), removed_inputs=removed_inputs
        )

    def with_parent_order(self, order: Sequence[int]) -> RankedTable:
        return self.replace(influences=[self.influences[index] for index in order])

    def with_parent_states(self, parent_index: int, sources: StateSources) -> RankedTable:
        return self.replace(influences=self._remap_influences(parent_index, sources))

    def with_states(self, sources: StateSources) -> RankedTable:
        return self.replace(order=remap_state_order(self.order, sources))


def _check_settings(function: str, spread: float, mix: float, removed_inputs: Sequence[RemovedInput]) -> None:
    if function not in FUNCTION_TITLES:
        raise create_unknown_name_error(
            gettext("A ranked node has no function {function!r}.").format(function=function),
            function,
            FUNCTION_TITLES,
        )
    check_number(
        spread,
        MIN_SPREAD,
        MAX_SPREAD,
        gettext("The spread must be from {minimum:g} to {maximum:g}, not {value!r}."),
    )
    check_number(mix, 0, 1, gettext("The mix must be from 0 to 1, not {value!r}."))
    for weight, probabilities in removed_inputs:
        check_weight(weight)
        if (
            not weight
            or len(probabilities) < 2
            or min(probabilities) < 0
            or not math.isclose(sum(probabilities), 1)
        ):
            raise ModelError(
                gettext("A deleted parent needs a positive weight, and probabilities that sum to 1.")
            )


def _compute_rank_rows(
    active: Sequence[Influence],
    removed_inputs: Sequence[RemovedInput],
    function: str,
    spread: float,
    mix: float,
    cardinality: int,
) -> Floats:
    """Return a row for each combination of the ranks of `active`, averaged over `removed_inputs`."""
    weights = [weight for weight, _ in (*active, *removed_inputs)]
    counts = [*(len(item.order) for item in active), *(len(item.probabilities) for item in removed_inputs)]
    if function == "mean" or len(weights) < 2:
        rows = compute_mean_rows(weights, counts, spread, cardinality)
    elif math.prod(counts) > MAX_EXTREME_ROWS:
        raise LimitError(
            gettext(
                "A ranked minimum or maximum has at most {limit:,} rows, and this one would have {count:,}."
            ).format(limit=MAX_EXTREME_ROWS, count=math.prod(counts))
        )
    elif function == "mixed":
        rows = compute_extreme_rows(None, counts, mix, spread, cardinality)
    else:
        rows = compute_extreme_rows(weights, counts, function == "max", spread, cardinality)
    for _, probabilities in reversed(removed_inputs):
        rows = np.array(probabilities) @ rows.reshape(-1, len(probabilities), cardinality)
    return rows


def _find_rank_rows(influences: Sequence[Influence]) -> Ints:
    """Return, for each row of the CPT, its index among the combinations of the active parents' ranks."""
    terms, stride = [], 1
    for influence in reversed(influences):
        terms.append(influence.ranks * float(stride * influence.is_active))
        stride *= len(influence.order) if influence.is_active else 1
    return add_outer(terms[::-1]).astype(np.int64)
