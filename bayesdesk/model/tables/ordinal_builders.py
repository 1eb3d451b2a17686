"""Builders of ranked and interpolated CPTs from names, and their estimation from another CPT."""

import math
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from bayesdesk.core.arguments import as_name_list
from bayesdesk.core.arrays import Floats
from bayesdesk.core.errors import ModelError
from bayesdesk.core.translation import gettext
from bayesdesk.model.expressions.name_resolution import find_parent, find_state
from bayesdesk.model.state_order import StateOrder, find_state_order
from bayesdesk.model.tables.base import Table, TableBuilder
from bayesdesk.model.tables.builders import Outcome, resolve_outcome_row
from bayesdesk.model.tables.definition import Family
from bayesdesk.model.tables.full import FullTable
from bayesdesk.model.tables.interpolated import InterpolatedTable, compute_scores, select_rows
from bayesdesk.model.tables.ordinal import Influence
from bayesdesk.model.tables.ranked import DEFAULT_SPREAD, MAX_SPREAD, MIN_SPREAD, RankedTable

_ESTIMATED_MAX_WEIGHT = 5.0


def ranked(
    weights: Mapping[str, float] | None = None,
    spread: float = DEFAULT_SPREAD,
    *,
    function: str = "mean",
    mix: float | None = None,
    reverse: Iterable[str] = (),
    order: Mapping[str, Sequence[str]] | None = None,
) -> TableBuilder:
    """Return a ranked node: a normal with standard deviation `spread` around a function of the parents.

    `function` is "mean", "min", "max", or "mixed" with `mix` on the maximum. A parent that `weights` omits
    has weight 1. The parents in `reverse` lower the variable. `order` lists the states of a parent, or of the
    variable itself, from the lowest to the highest.

    >>> from bayesdesk import Network
    >>> levels = ["low", "medium", "high"]
    >>> net = Network().add("skill", levels).add("haste", levels)
    >>> table = ranked({"skill": 3, "haste": 1}, spread=0.1, reverse=["haste"])
    >>> net.add("quality", levels, ["skill", "haste"], table)["quality"].table[0].round(2)
    array([0.5, 0.5, 0. ])
    """
    if mix is not None and function != "mixed":
        raise ModelError(gettext('A mix goes with the function "mixed", and with no other.'))

    def build_table(family: Family) -> Table:
        influences, own_order = _resolve_influences(family, weights, reverse, order)
        return RankedTable.from_influences(
            influences, own_order, function, spread, 0.5 if mix is None else mix
        )

    return build_table


def interpolated(
    anchors: Mapping[tuple[str, ...], Outcome],
    weights: Mapping[str, float] | None = None,
    *,
    method: str = "linear",
    reverse: Iterable[str] = (),
    order: Mapping[str, Sequence[str]] | None = None,
) -> TableBuilder:
    """Return a CPT that is interpolated between `anchors`, which maps a state of each parent to a row.

    `method` is "linear" or "quantile". `weights`, `reverse` and `order` are as for `ranked`.

    >>> from bayesdesk import Network
    >>> table = interpolated({("low",): [0.1, 0.9], ("high",): [0.7, 0.3]})
    >>> Network().add("a", ["low", "medium", "high"]).add("b", parents=["a"], table=table)["b"].table[1]
    array([0.4, 0.6])
    """
    if not isinstance(anchors, Mapping):
        raise ModelError(
            gettext("The anchors must map parents' states to rows, as in {('low', 'high'): ROW}.")
        )

    def build_table(family: Family) -> Table:
        anchor_table = build_anchor_table(
            family, [(states, resolve_outcome_row(family, outcome)) for states, outcome in anchors.items()]
        )
        return InterpolatedTable.from_anchors(
            anchor_table, *_resolve_influences(family, weights, reverse, order), method
        )

    return build_table


def build_anchor_table(family: Family, anchors: Iterable[tuple[Sequence[str], Floats]]) -> FullTable:
    """Return the full CPT in which only `anchors` are specified, each given by a state of every parent."""
    table = FullTable.create_unspecified(family.parent_cardinalities, len(family.states))
    rows = table.parameters.copy()
    for key, values in anchors:
        states = list(key) if isinstance(key, tuple | list) else [key]
        if len(states) != len(family.arcs):
            raise ModelError(
                gettext(
                    "An anchor of '{variable}' needs a state of each parent ({parents}), not {key!r}."
                ).format(variable=family.name, parents=", ".join(family.parents), key=key)
            )
        row = 0
        for parent, parent_states, state in zip(family.parents, family.parent_states, states, strict=True):
            row = row * len(parent_states) + find_state(parent, parent_states, str(state))
        if not np.isnan(rows[row]).all():
            raise ModelError(
                gettext("The CPT of '{variable}' has two anchors for {key!r}.").format(
                    variable=family.name, key=key
                )
            )
        if len(values) != len(family.states):
            raise ModelError(
                gettext("The CPT of '{variable}' needs {cardinality} numbers in each row.").format(
                    variable=family.name, cardinality=len(family.states)
                )
            )
        rows[row] = values
    return table.with_parameters(rows)


def resolve_state_order(name: str, states: Sequence[str], ordered_names: Sequence[str]) -> StateOrder:
    order = tuple(find_state(name, states, str(state)) for state in ordered_names)
    if sorted(order) != list(range(len(states))):
        raise ModelError(
            gettext("The order must list each state of '{name}' once: {states}.").format(
                name=name, states=", ".join(states)
            )
        )
    return order


def estimate_ranked(table: FullTable, family: Family) -> RankedTable:
    """Return a weighted mean with the main effects and the mean dispersion of `table`."""
    influences, order = _estimate_influences(table, family, 1 - 1 / np.maximum(table.parent_cardinalities, 2))
    values = (np.argsort(order) + 0.5) / table.cardinality
    variance = float(np.mean(table.distributions @ values**2 - (table.distributions @ values) ** 2))
    # Sheppard's correction removes the variance that rounding to states adds.
    spread = math.sqrt(max(variance - 1 / (12 * table.cardinality**2), 0))
    return RankedTable.from_influences(
        influences, order, spread=min(max(round(spread, 2), MIN_SPREAD), MAX_SPREAD)
    )


def estimate_interpolated(table: FullTable, family: Family) -> InterpolatedTable:
    """Return an interpolation between the specified rows of `table`, or if all are, between its extremes."""
    if table.unspecified_rows.any():
        return InterpolatedTable.from_anchors(table, *_resolve_influences(family))
    influences, order = _estimate_influences(table, family)
    scores, mask = compute_scores(influences), np.zeros(len(table.parameters), np.bool_)
    mask[[scores.argmin(), scores.argmax()]] = True
    return InterpolatedTable.from_anchors(select_rows(table, mask), influences, order)


def _estimate_influences(
    table: FullTable, family: Family, spans: Floats | float = 1.0
) -> tuple[list[Influence], StateOrder]:
    """Weigh each parent by the change in the variable's mean rank from its lowest to its highest state.

    `spans` are the distances between those two states on each parent's scale.
    """
    influences, order = _resolve_influences(family)
    mean_ranks, effects = table.distributions @ np.argsort(order), []
    for index, influence in enumerate(influences):
        groups = mean_ranks.reshape(math.prod(table.parent_cardinalities[:index]), len(influence.order), -1)
        effects.append(float(groups[:, influence.order[-1]].mean() - groups[:, influence.order[0]].mean()))
    if max(map(abs, effects), default=0) < 1e-9:
        return influences, order
    weights = np.abs(effects) / spans
    weights = np.round(_ESTIMATED_MAX_WEIGHT * weights / weights.max(), 10)
    return [
        Influence(weight, influence.order[::-1] if effect < 0 else influence.order)
        for influence, weight, effect in zip(influences, weights.tolist(), effects, strict=True)
    ], order


def _resolve_influences(
    family: Family,
    weights: Mapping[str, float] | None = None,
    reverse: Iterable[str] = (),
    order: Mapping[str, Sequence[str]] | None = None,
) -> tuple[list[Influence], StateOrder]:
    """Return the influence of each parent, and the order of the variable's own states."""
    if not all(by_name is None or isinstance(by_name, Mapping) for by_name in (weights, order)):
        raise ModelError(gettext("Weights and orders are given by name, as in {'cover': 3}."))
    own_order = find_state_order(family.states, family.domain)
    orders = list(map(find_state_order, family.parent_states, family.parent_domains, strict=True))
    for name, states in (order or {}).items():
        if name == family.name:
            own_order = resolve_state_order(name, family.states, states)
        else:
            index = find_parent(family, name)
            orders[index] = resolve_state_order(name, family.parent_states[index], states)
    for index in {find_parent(family, name) for name in as_name_list(reverse, "reverse")}:
        orders[index] = orders[index][::-1]
    weight_by_index = {find_parent(family, name): weight for name, weight in (weights or {}).items()}
    return [
        Influence(weight_by_index.get(index, 1.0), states) for index, states in enumerate(orders)
    ], own_order
