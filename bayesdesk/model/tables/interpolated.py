"""CPTs that are interpolated between a few anchor rows.

Each row has a score from 0 to 1: the weighted mean of its parents' relative ranks. A row that is no anchor
lies between the anchors with the next lower and the next higher score.
"""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from bayesdesk.core.arrays import Bools, Floats, Ints, make_readonly
from bayesdesk.core.errors import create_unknown_name_error
from bayesdesk.core.translation import gettext
from bayesdesk.model.state_order import StateOrder, remap_state_order
from bayesdesk.model.tables.base import UNSPECIFIED, splice_tuple
from bayesdesk.model.tables.definition import StateSources
from bayesdesk.model.tables.full import FullTable
from bayesdesk.model.tables.ordinal import Influence, OrdinalTable, add_outer, check_influences

METHOD_TITLES = frozendict(
    linear=gettext("Blend the probabilities"), quantile=gettext("Shift the distribution")
)
_SCORE_DECIMALS = 12
"""Scores that differ only by rounding are equal."""
_MAX_FITTING_ROUNDS = 4


@dataclass(frozen=True, eq=False)
class InterpolatedTable(OrdinalTable):
    kind: ClassVar[str] = "interpolated"

    anchors: tuple[int, ...]
    """The ascending indices of the rows that are stored as entered."""
    method: str
    """A key of `METHOD_TITLES`."""

    @classmethod
    def from_anchors(
        cls,
        anchor_table: FullTable,
        influences: Sequence[Influence],
        order: StateOrder,
        method: str = "linear",
    ) -> InterpolatedTable:
        """Return the CPT whose anchors are the specified rows of `anchor_table`."""
        check_influences(influences, order)
        if method not in METHOD_TITLES:
            raise create_unknown_name_error(
                gettext("There is no interpolation method {method!r}.").format(method=method),
                method,
                METHOD_TITLES,
            )
        anchors = np.flatnonzero(~anchor_table.unspecified_rows)
        rows = np.full(anchor_table.parameters.shape, UNSPECIFIED)
        if len(anchors):
            entered_rows = anchor_table.parameters[anchors]
            distributions = FullTable((len(anchors),), entered_rows).distributions
            rows[:, order] = _interpolate_rows(
                compute_scores(influences), anchors, distributions[:, order], method
            )
            rows = np.where(rows > 1e-3, rows.round(15), rows)  # 0.2, not 0.19999999999999996
            rows[anchors] = entered_rows
        return cls(
            anchor_table.parent_cardinalities,
            make_readonly(rows),
            tuple(Influence(float(weight), tuple(states)) for weight, states in influences),
            tuple(order),
            tuple(anchors.tolist()),
            method,
        )

    @property
    def anchor_mask(self) -> Bools:
        mask = np.zeros(self.row_count, np.bool_)
        mask[list(self.anchors)] = True
        return mask

    @property
    def anchor_table(self) -> FullTable:
        """The full CPT in which only the anchors are specified."""
        return select_rows(self.full_table, self.anchor_mask)

    def with_method(self, method: str) -> InterpolatedTable:
        return self.from_anchors(self.anchor_table, self.influences, self.order, method)

    def with_influences(
        self, influences: Sequence[Influence], order: StateOrder | None = None
    ) -> InterpolatedTable:
        return self.from_anchors(self.anchor_table, influences, order or self.order, self.method)

    def with_anchors(self, mask: Bools) -> InterpolatedTable:
        """Return the CPT in which the rows in `mask` are the anchors, with their current values."""
        return self.from_anchors(select_rows(self.full_table, mask), self.influences, self.order, self.method)

    def with_parameters(self, parameters: ArrayLike, new_anchors: Sequence[int] = ()) -> InterpolatedTable:
        """Make each changed row and `new_anchors` an anchor. A cleared anchor is interpolated again."""
        edited = self.full_table.with_parameters(parameters)
        old_values, new_values = self.parameters, edited.parameters
        is_changed = ((old_values != new_values) & ~(np.isnan(old_values) & np.isnan(new_values))).any(axis=1)
        is_changed[list(new_anchors)] = True
        return self.from_anchors(
            select_rows(edited, self.anchor_mask | is_changed), self.influences, self.order, self.method
        )

    def with_parent(self, cardinality: int) -> InterpolatedTable:
        """Put each anchor at the new parent's state with the nearest score, so that its weight can act."""
        target, anchors = self.full_table.with_parent(cardinality), np.array(self.anchors, np.int64)
        states = np.rint(compute_scores(self.influences)[anchors] * (cardinality - 1)).astype(np.int64)
        mask = np.zeros(len(target.parameters), np.bool_)
        mask[anchors * cardinality + states] = True
        return self._fit_anchors(target, mask, (*self.influences, Influence.create_neutral(cardinality)))

    def without_parent(self, parent_index: int, weights: Floats) -> InterpolatedTable:
        mask = self._group_by_parent(self.anchor_mask, parent_index).any(axis=1).ravel()
        target = self.full_table.without_parent(parent_index, weights)
        return self._fit_anchors(target, mask, splice_tuple(self.influences, parent_index))

    def with_parent_order(self, order: Sequence[int]) -> InterpolatedTable:
        influences = [self.influences[index] for index in order]
        return self.from_anchors(
            self.anchor_table.with_parent_order(order), influences, self.order, self.method
        )

    def with_parent_states(self, parent_index: int, sources: StateSources) -> InterpolatedTable:
        """An anchor on a deleted state passes to the row of the nearest remaining state."""
        mask = self._group_by_parent(self.anchor_mask, parent_index)
        ranks = self.influences[parent_index].ranks
        retained = [source for source in sources if source is not None]
        for state in set(range(len(ranks))) - set(retained) if retained else ():
            mask[:, retained[np.abs(ranks[retained] - ranks[state]).argmin()]] |= mask[:, state]
        anchor_table = select_rows(self.full_table, mask.ravel()).with_parent_states(parent_index, sources)
        return self.from_anchors(
            anchor_table, self._remap_influences(parent_index, sources), self.order, self.method
        )

    def with_states(
        self, sources: StateSources, map_columns: Callable[[Floats], Floats] | None = None
    ) -> InterpolatedTable:
        """`map_columns` replaces the default mapping of the anchors' columns, as for merged intervals."""
        anchor_table = (
            FullTable(self.parent_cardinalities, map_columns(self.anchor_table.parameters))
            if map_columns
            else self.anchor_table.with_states(sources)
        )
        return self.from_anchors(
            anchor_table, self.influences, remap_state_order(self.order, sources), self.method
        )

    def _group_by_parent(self, mask: Bools, parent_index: int) -> Bools:
        cardinalities = self.parent_cardinalities
        return mask.reshape(math.prod(cardinalities[:parent_index]), cardinalities[parent_index], -1)

    def _fit_anchors(
        self, target: FullTable, mask: Bools, influences: Sequence[Influence]
    ) -> InterpolatedTable:
        """Return a CPT equal to `target`, with the anchors in `mask` and any others that this requires."""
        for _ in range(_MAX_FITTING_ROUNDS):
            table = self.from_anchors(select_rows(target, mask), influences, self.order, self.method)
            is_different = ~np.isclose(table.distributions, target.distributions, rtol=1e-9, atol=1e-12).all(
                axis=1
            )
            if not is_different.any():
                return table
            mask = mask | is_different
        return self.from_anchors(target, influences, self.order, self.method)


def select_rows(table: FullTable, mask: Bools) -> FullTable:
    """Return `table` with the rows outside `mask` unspecified."""
    return table.with_parameters(make_readonly(np.where(mask[:, None], table.parameters, UNSPECIFIED)))


def compute_scores(influences: Sequence[Influence]) -> Floats:
    """Return the score of each row.

    >>> compute_scores([Influence(3, (0, 1)), Influence(1, (1, 0))]).tolist()
    [0.25, 0.0, 1.0, 0.75]
    """
    total_weight = sum(influence.weight for influence in influences if influence.is_active) or 1.0
    terms = [
        influence.ranks * (influence.weight / total_weight / max(len(influence.order) - 1, 1))
        for influence in influences
    ]
    return np.round(add_outer(terms), _SCORE_DECIMALS)


def _interpolate_rows(scores: Floats, anchors: Ints, distributions: Floats, method: str) -> Floats:
    """Return a distribution for each score. Anchors with one score are averaged, and the ends extend."""
    knots, groups, counts = np.unique(scores[anchors], return_inverse=True, return_counts=True)
    knot_rows = np.zeros((len(knots), distributions.shape[1]))
    np.add.at(knot_rows, groups, distributions / counts[groups, None])
    if method == "linear" or len(knots) == 1:
        return np.column_stack([np.interp(scores, knots, column) for column in knot_rows.T])
    distinct_scores, score_indices = np.unique(scores.clip(knots[0], knots[-1]), return_inverse=True)
    rows = np.empty((len(distinct_scores), distributions.shape[1]))
    starts = distinct_scores.searchsorted(knots)
    rows[starts] = knot_rows
    for index in np.flatnonzero(np.diff(starts) > 1):
        between = slice(starts[index] + 1, starts[index + 1])
        fractions = (distinct_scores[between] - knots[index]) / (knots[index + 1] - knots[index])
        rows[between] = _interpolate_quantiles(knot_rows[index], knot_rows[index + 1], fractions)
    return rows[score_indices]


def _interpolate_quantiles(first: Floats, second: Floats, fractions: Floats) -> Floats:
    """Average the quantile functions of two histograms, with each of `fractions` on `second`."""
    cdfs = [np.concatenate([[0.0], row.cumsum()]) for row in (first, second)]
    levels = np.unique(np.concatenate([cdf / cdf[-1] for cdf in cdfs]))
    weights, edges = np.column_stack([1 - fractions, fractions]), np.arange(len(first) + 1)
    rows = np.zeros((len(fractions), len(first)))
    for low, high in itertools.pairwise(levels):
        # Between two levels, each quantile function is linear within one state.
        spans = []
        for cdf in (cdf / cdf[-1] for cdf in cdfs):
            state = cdf.searchsorted(low, side="right") - 1
            spans.append(state + (np.array([low, high]) - cdf[state]) / (cdf[state + 1] - cdf[state]))
        start, end = (weights @ np.array(spans)).T[:, :, None]
        covered = ((edges - start) / np.maximum(end - start, 1e-15)).clip(0, 1)
        rows += (high - low) * np.diff(covered)
    return rows
