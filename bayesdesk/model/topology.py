"""The graph of a network: the children of each variable, and a topological order."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from bayesdesk.core.errors import CycleError
from bayesdesk.model.nodes.node import Node


@dataclass(frozen=True, slots=True)
class Topology:
    children: Mapping[str, tuple[str, ...]]
    """Each child is listed once, regardless of the lags of its arcs."""
    order: tuple[str, ...]
    """A topological order of the arcs with lag 0."""
    max_lag: int


def build_topology(variables: Sequence[Node]) -> Topology:
    """Return the topology of `variables`. Raise CycleError if the arcs with lag 0 form a cycle."""
    children: dict[str, list[str]] = {variable.name: [] for variable in variables}
    intra_slice_parents: dict[str, Sequence[str]] = {}
    max_lag, is_sorted = 0, True
    for variable in variables:
        name, parents = variable.name, variable.parents
        for parent in dict.fromkeys(parents) if variable.temporal.initial else parents:
            children[parent].append(name)
            is_sorted = is_sorted and parent in intra_slice_parents
        if variable.temporal.initial:
            max_lag = max(max_lag, len(variable.temporal.initial))
            parents = tuple(parent for parent, _ in variable.get_arcs_at_step(0))
        intra_slice_parents[name] = parents
    return Topology(
        dict(zip(children, map(tuple, children.values()), strict=True)),
        tuple(children) if is_sorted else _sort_topologically(intra_slice_parents),
        max_lag,
    )


def find_reachable[Key](nodes: Iterable[Key], get_neighbors: Callable[[Key], Iterable[Key]]) -> set[Key]:
    """Return `nodes` and all nodes that are reachable from them.

    >>> sorted(find_reachable([12], lambda number: [number // 2]))
    [0, 1, 3, 6, 12]
    """
    visited = set(nodes)
    pending = list(visited)
    while pending:
        for neighbor in get_neighbors(pending.pop()):
            if neighbor not in visited:
                visited.add(neighbor)
                pending.append(neighbor)
    return visited


def _sort_topologically(parents: Mapping[str, Sequence[str]]) -> tuple[str, ...]:
    """Sort depth first, so that an order that is already topological is preserved."""
    ordered: dict[str, None] = {}
    is_ordered = ordered.__contains__
    for start in parents:
        if all(map(is_ordered, parents[start])):
            ordered[start] = None
            continue
        path = {start: iter(parents[start])}
        while path:
            name = next(reversed(path))
            parent = next((parent for parent in path[name] if parent not in ordered), None)
            if parent is None:
                ordered[path.popitem()[0]] = None
            elif parent in path:
                names = list(path)
                raise CycleError([parent, *names[: names.index(parent) : -1]])
            else:
                path[parent] = iter(parents[parent])
    return tuple(ordered)
