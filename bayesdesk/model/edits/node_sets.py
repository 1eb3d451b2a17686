"""Editing named node sets.

A member's `color` follows the first of its sets that has one, so whatever draws or saves colours needs to
know nothing of sets. A colour that was given to the node afterwards stays until it joins another set.
"""

import dataclasses
from collections.abc import Iterable, Mapping, Sequence

from bayesdesk.core.errors import ModelError
from bayesdesk.core.translation import gettext
from bayesdesk.model.diagram import check_color
from bayesdesk.model.edits.variables import resolve_name_set
from bayesdesk.model.network import Network
from bayesdesk.model.node_sets import NodeSet, find_node_set, get_set_color


def get_node_set(network: Network, name: str) -> NodeSet:
    return find_node_set(network.node_sets, name)


def get_set_members(network: Network, name: str) -> list[str]:
    """Return the names of the nodes in the set `name`, in declared order."""
    get_node_set(network, name)
    return [node.name for node in network.variables if name in node.node_sets]


def add_node_set(network: Network, name: str, nodes: Iterable[str] = (), color: str | None = None) -> Network:
    """Create the set `name`, with the highest priority.

    >>> add_node_set(Network().add("cough"), "Symptoms", ["cough"], "#e69f00")["cough"].color
    '#e69f00'
    """
    check_color(color)
    return set_node_set_members(
        network.replace(node_sets=[NodeSet(name, color), *network.node_sets]), name, nodes
    )


def set_node_set_members(network: Network, name: str, nodes: Iterable[str]) -> Network:
    """Make `nodes` the only members of the node set `name`."""
    old, new = set(get_set_members(network, name)), resolve_name_set(network, nodes)
    memberships = {node: network[node].node_sets ^ {name} for node in old ^ new}
    return _apply_sets(network, network.node_sets, memberships)


def set_node_set_color(network: Network, name: str, color: str | None) -> Network:
    """Set the color of the node set `name`, as "#rrggbb" or None."""
    check_color(color)
    edited = dataclasses.replace(get_node_set(network, name), color=color)
    return _apply_sets(network, [edited if item.name == name else item for item in network.node_sets], {})


def rename_node_set(network: Network, old: str, new: str) -> Network:
    """Rename a node set, which keeps its members and its priority."""
    renamed = dataclasses.replace(get_node_set(network, old), name=new)
    memberships = {node: network[node].node_sets - {old} | {new} for node in get_set_members(network, old)}
    return network.replace(
        node_sets=[renamed if item.name == old else item for item in network.node_sets]
    ).with_variables(network[node].replace(node_sets=names) for node, names in memberships.items())


def reorder_node_sets(network: Network, names: Sequence[str]) -> Network:
    """Set the priorities of all sets. A node takes the colour of the first in `names` that contains it."""
    node_sets = [get_node_set(network, name) for name in names]
    if len(node_sets) != len(network.node_sets):
        raise ModelError(gettext("The order must name each node set once."))
    return _apply_sets(network, node_sets, {})


def remove_node_set(network: Network, name: str) -> Network:
    """Remove the set `name`. Its members stay in the network."""
    emptied = set_node_set_members(network, name, ())
    return emptied.replace(node_sets=[item for item in network.node_sets if item.name != name])


def _apply_sets(
    network: Network, node_sets: Sequence[NodeSet], memberships: Mapping[str, frozenset[str]]
) -> Network:
    """Return `network` with `node_sets`, the sets of the nodes in `memberships`, and the implied colours."""
    nodes = []
    for node in network.variables:
        names = memberships.get(node.name, node.node_sets)
        if not (names or node.node_sets):
            continue
        old_color, new_color = (
            get_set_color(network.node_sets, node.node_sets),
            get_set_color(node_sets, names),
        )
        has_joined = old_color is None or names > node.node_sets
        follows_sets = old_color != new_color and (has_joined or node.color in (None, old_color))
        if follows_sets or names != node.node_sets:
            nodes.append(node.replace(node_sets=names, color=new_color if follows_sets else node.color))
    return network.replace(node_sets=node_sets).with_variables(nodes)
