"""The required and allowed arcs of a structure search."""

import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bayesdesk.core.arrays import Bools, Ints
from bayesdesk.core.errors import DataError, create_unknown_name_error
from bayesdesk.core.limits import check_table_size
from bayesdesk.core.translation import gettext
from bayesdesk.data.name_matching import NameMatcher
from bayesdesk.learning.structure.graphs import Dag, list_members, to_bitset
from bayesdesk.learning.structure.options import CLASSIFIERS, LearnOptions
from bayesdesk.model.network import Network
from bayesdesk.model.nodes.node import Node
from bayesdesk.model.tables.full import FullTable
from bayesdesk.model.topology import build_topology
from bayesdesk.model.variable import Variable

MAX_CPT_CELLS = 2**18
"""The maximum size to which a search grows a CPT."""


@dataclass(frozen=True, eq=False)
class Constraints:
    required: Sequence[int]
    """The set of each variable's required parents."""
    allowed: Bools
    """Parents by children: the arcs that a search may add."""
    cardinalities: Sequence[int]
    max_parents: int

    def find_candidate_parents(self, child: int, parents: int) -> Bools:
        """Return which variables may be added to the bitset `parents` of `child`, ignoring cycles."""
        current_parents = list_members(parents)
        is_candidate = self.allowed[:, child] & (
            self._cardinality_array <= self._get_max_cardinality(child, current_parents)
        )
        is_candidate[current_parents] = False
        return is_candidate

    def can_add_arc(self, dag: Dag, parent: int, child: int) -> bool:
        current_parents = list_members(dag.parents[child])
        return (
            bool(self.allowed[parent, child])
            and parent not in current_parents
            and self.cardinalities[parent] <= self._get_max_cardinality(child, current_parents)
            and not dag.is_ancestor(child, parent)
        )

    @cached_property
    def _cardinality_array(self) -> Ints:
        return np.array(self.cardinalities, np.int64)

    def _get_max_cardinality(self, child: int, parents: Sequence[int]) -> int:
        """Return the maximum cardinality of an additional parent, or 0 if none may be added."""
        if len(parents) >= self.max_parents:
            return 0
        return MAX_CPT_CELLS // math.prod(self.cardinalities[member] for member in (child, *parents))


def build_index_lookup(variables: Sequence[Node]) -> Callable[[str], int]:
    """Return a function from a name, matched like a column heading, to its index in `variables`."""
    matcher = NameMatcher(
        [variable.name for variable in variables], [variable.title for variable in variables]
    )

    def get_index(name: str) -> int:
        index = matcher.find_index(name)
        if index is None:
            raise create_unknown_name_error(
                gettext("There is no variable named {name!r}.").format(name=name),
                name,
                (v.name for v in variables),
            )
        return index

    return get_index


def build_constraints(
    variables: Sequence[Variable], hidden: Collection[str], options: LearnOptions
) -> Constraints:
    """Build the constraints. A variable keeps its parents if it is locked, tied, or has `hidden` family."""
    get_index, variable_count = build_index_lookup(variables), len(variables)
    allowed = ~np.eye(variable_count, dtype=np.bool_, order="F")  # searches read it by column
    for parent, child in options.forbidden:
        allowed[get_index(parent), get_index(child)] = False
    _apply_tiers(allowed, [list(map(get_index, tier)) for tier in options.tiers], variables)
    required = [0] * variable_count
    max_parents = variable_count if options.max_parents is None else options.max_parents
    instances = options.network.instances if options.network else ()
    tied_names = {name for instance in instances for name in instance.nodes.values()}
    fixed_variables = [
        v
        for v in variables
        if v.locked or v.name in tied_names or any(name in hidden for name in (v.name, *v.parents))
    ]
    for variable in fixed_variables:
        required[get_index(variable.name)] = to_bitset(map(get_index, variable.parents))
        allowed[:, get_index(variable.name)] = False
    for parent, child in options.required:
        parent_index, child_index = get_index(parent), get_index(child)
        if not allowed[parent_index, child_index] and not required[child_index] >> parent_index & 1:
            raise DataError(
                gettext(
                    "The arc {parent} → {child} is required, but it is forbidden, runs against the tiers, "
                    "or leads into a variable that must keep its parents."
                ).format(parent=parent, child=child)
            )
        required[child_index] |= 1 << parent_index
        if required[child_index].bit_count() > max_parents:
            raise DataError(
                gettext("'{child}' has more required parents than the limit of {max_parents}.").format(
                    child=child, max_parents=max_parents
                )
            )
    allowed[[get_index(name) for name in hidden]] = False
    _check_required_arcs(variables, required)
    constraints = Constraints(
        required, allowed, [len(variable.states) for variable in variables], max_parents
    )
    if options.algorithm in CLASSIFIERS:
        _require_class_arcs(constraints, required, get_index(options.target or ""))
    return constraints


def _apply_tiers(allowed: Bools, tiers: list[list[int]], variables: Sequence[Variable]) -> None:
    earlier: list[int] = []
    for tier in tiers:
        if duplicates := sorted(set(tier) & set(earlier)):
            raise DataError(
                gettext("'{variable}' is in two tiers.").format(variable=variables[duplicates[0]].name)
            )
        allowed[np.ix_(np.array(tier, np.int64), np.array(earlier, np.int64))] = False
        earlier += tier


def _check_required_arcs(variables: Sequence[Variable], required: Sequence[int]) -> None:
    """Reject a cycle or an oversized CPT, before any memory is allocated for it."""
    placeholders = []
    for variable, parents in zip(variables, required, strict=True):
        family = [variables[parent] for parent in list_members(parents)]
        if {parent.name for parent in family} != set(variable.parents):
            cardinalities = [len(member.states) for member in (*family, variable)]
            check_table_size(
                cardinalities,
                gettext("With its required parents, the CPT of '{name}' would have {cell_count} cells."),
                name=variable.name,
            )
        placeholders.append(
            Variable(
                variable.name, ("-",), tuple(p.name for p in family), FullTable.create_unspecified((), 1)
            )
        )
    build_topology(placeholders)


def _require_class_arcs(constraints: Constraints, required: list[int], target: int) -> None:
    """Add `target` to the required parents of every variable that may have it as a parent."""
    dag = Dag(required)
    for child in range(len(required)):
        if constraints.can_add_arc(dag, target, child):
            required[child] |= 1 << target
    constraints.allowed[:, target] = False


def replace_parents(network: Network, parents: dict[str, list[str]]) -> Network:
    """Return `network` with `parents`. A variable whose parents change gets an unspecified CPT."""
    changed = []
    for name, names in parents.items():
        variable = network[name]
        if set(names) != set(variable.parents):
            table = FullTable.create_unspecified(
                [len(network[parent].states) for parent in names], len(variable.states)
            )
            changed.append(
                variable.replace(parents=tuple(names), lags=(), definition=table, locked_cells=frozenset())
            )
    return network.with_variables(changed)
