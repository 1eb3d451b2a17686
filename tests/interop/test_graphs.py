import networkx as nx
import pytest

import bayesdesk as bd


@pytest.mark.parametrize("name", [example.name for example in bd.list_examples()])
def test_every_node_survives_a_round_trip(name):
    network = bd.example(name)
    assert bd.from_networkx(bd.to_networkx(network)).variables == network.variables


def test_limited_recall_survives_a_round_trip():
    network = bd.example("oil_wildcatter").replace(recall="limited")
    assert bd.from_networkx(bd.to_networkx(network)).recall == "limited"


def test_only_a_changed_family_loses_its_cpt():
    network = bd.example("asia")
    graph = bd.to_networkx(network)
    graph.add_edge("asia", "xray")
    converted = bd.from_networkx(graph)
    assert [name for name in network if converted[name] != network[name]] == ["xray"]
    assert converted["xray"].definition.unspecified_rows.tolist() == [True] * 4


def test_reads_a_plain_graph_with_its_attributes():
    graph = nx.MultiDiGraph([(1, 2), (2, "gain")])
    graph.nodes[1].update(states=[10, 20, 30])
    graph.nodes["gain"].update(kind="utility")
    network = bd.from_networkx(graph)
    assert (network["1"].states, network["2"].table.shape, network["gain"].kind) == (
        ("10", "20", "30"),
        (3, 2),
        "utility",
    )


@pytest.mark.parametrize(
    ("graph", "message"), [(nx.path_graph(2), "directed"), (nx.cycle_graph(3, nx.DiGraph), "cycle")]
)
def test_rejects_an_undirected_or_cyclic_graph(graph, message):
    with pytest.raises(bd.ModelError, match=message):
        bd.from_networkx(graph)
