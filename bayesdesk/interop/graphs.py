"""Conversion of a network's graph to and from networkx."""

from collections.abc import Hashable

import networkx as nx

from bayesdesk.core.errors import ModelError
from bayesdesk.core.translation import gettext
from bayesdesk.model.network import Network
from bayesdesk.model.nodes.kinds import get_node_type
from bayesdesk.model.nodes.node import ANY_VALUE, Node
from bayesdesk.model.tables.definition import Family

_DEFAULT_STATES = ("yes", "no")


def to_networkx(network: Network) -> "nx.DiGraph[str]":  # noqa: UP037 (generic only in the stubs)
    """Return the graph. Each node has the attributes `kind`, `states`, `label` and `node`, the whole `Node`.

    Each edge has `lags`, which is `(0,)` unless the network is dynamic. The graph has `name` and `recall`.

    >>> list(to_networkx(Network().add("rain").add("wet", parents=["rain"])).edges)
    [('rain', 'wet')]
    """
    graph: nx.DiGraph[str] = nx.DiGraph(name=network.name, recall=network.recall)
    for node in network.variables:
        graph.add_node(node.name, kind=node.kind, states=node.states, label=node.label, node=node)
    for node in network.variables:
        for parent, lag in node.arcs:
            lags = graph.get_edge_data(parent, node.name, {}).get("lags", ())
            graph.add_edge(parent, node.name, lags=(*lags, lag))
    return graph


def from_networkx[Key: Hashable](graph: "nx.DiGraph[Key]") -> Network:  # noqa: UP037
    """Return the network with the nodes and edges of `graph`, and the attributes of `to_networkx`.

    A `node` attribute is used whole if its name and its family are unchanged. Other nodes have unspecified
    tables, and by default are chance nodes with the states yes and no.

    >>> from_networkx(nx.DiGraph([("rain", "wet")]))["wet"].parents
    ('rain',)
    """
    if not isinstance(graph, nx.DiGraph):
        raise ModelError(
            gettext("Expected a directed networkx graph, got {graph!r:.60}.").format(graph=graph)
        )
    kinds = {key: get_node_type(attributes.get("kind", "chance")) for key, attributes in graph.nodes.items()}
    states = {
        key: tuple(map(str, attributes.get("states", _DEFAULT_STATES))) if kinds[key].has_states else ()
        for key, attributes in graph.nodes.items()
    }

    def get_unchanged_node(key: Key) -> Node | None:
        node = graph.nodes[key].get("node")
        is_same = isinstance(node, kinds[key]) and (node.name, node.states) == (str(key), states[key])
        return node if is_same else None

    def build_node(key: Key) -> Node:
        parents, label = list(graph.predecessors(key)), graph.nodes[key].get("label", "")
        names, node = tuple(map(str, parents)), get_unchanged_node(key)
        if node and set(node.parents) == set(names) and all(map(get_unchanged_node, parents)):
            return node.replace(label=label)
        if any(any(graph[parent][key].get("lags", ())) for parent in parents):
            raise ModelError(
                gettext("'{name}' has a temporal arc, so its family cannot be changed in the graph.").format(
                    name=key
                )
            )
        parent_states = tuple(states[parent] or (ANY_VALUE,) for parent in parents)
        family = Family(str(key), states[key], tuple((name, 0) for name in names), parent_states)
        return kinds[key].create(
            str(key), states[key], names, kinds[key].create_definition(family), label=label
        )

    return Network(map(build_node, graph), name=str(graph.name), recall=graph.graph.get("recall", "perfect"))
