"""Netica's disconnected links, and its constants with children."""

import pytest

import bayesdesk as bd
from bayesdesk.formats.files import read_network, write_network
from bayesdesk.model.problems import find_problems
from tests.support.files import SAMPLE_DIRECTORY, load_sample, load_text, read_sample_text


def save_as_netica(net, directory):
    losses = write_network(net, directory / "out.dne")
    return (directory / "out.dne").read_text("utf-8"), bd.load(directory / "out.dne"), losses


def test_disconnected_links_open_as_inputs_with_placeholder_priors():
    net, _, notices = read_network(SAMPLE_DIRECTORY / "fragment.dne")
    assert [node.name for node in net.variables if node.is_input] == ["skill", "effort"]
    assert "the inputs 'skill' and 'effort', whose priors are placeholders" in notices[0]
    assert [problem.message for problem in find_problems(net)] == [
        f"The input '{name}' stands for a node outside this network. Its prior is a placeholder."
        for name in ("skill", "effort")
    ]
    result = bd.Engine(net).query()
    assert result["answer"]["right"] == pytest.approx((0.7 + 0.2) / 2)
    assert result["speed"]["fast"] == pytest.approx(0.3 * 0.4 + 0.7 * 0.8)
    assert [note.text for note in net.notes] == ["Exam"]


def test_links_and_constants_are_saved_as_they_were(tmp_path):
    text, reopened, losses = save_as_netica(net := load_sample("fragment.dne"), tmp_path)
    assert (reopened, losses) == (net, ())
    assert (text.count("\nparam "), text.count("kind = DISCONNECTED")) == (3, 1)
    assert "node paper {\n\tkind = CONSTANT" in text
    assert "probs = (0.5, 0.5);\n\tevidence = hard;" in text
    assert "provisional" not in text


def test_constant_with_an_edited_table_is_saved_as_a_chance_node(tmp_path):
    net = load_sample("fragment.dne")
    net = net.with_variables([net["paper"].replace(definition=net["effort"].definition)])
    text, reopened, _ = save_as_netica(net, tmp_path)
    assert "node paper {\n\tkind = NATURE" in text
    assert reopened["paper"].table.tolist() == [[0.3, 0.7]]


def test_input_that_cannot_be_a_link_is_reported(tmp_path):
    _, reopened, losses = save_as_netica(bd.Network().add("power", is_input=True), tmp_path)
    assert not reopened["power"].is_input
    assert losses[0].endswith("These are saved as ordinary nodes: 'power'.")


def test_rejects_a_constant_with_both_parents_and_children(tmp_path):
    text = read_sample_text("fragment.dne").replace("parents = (); probs", "parents = (speed); probs")
    with pytest.raises(bd.FormatError, match=r"line 10.*'paper' is a constant with children"):
        load_text(tmp_path, text)


def test_untitled_text_constant_shows_its_name(tmp_path):
    net = load_text(tmp_path, "bnet n { node Draft { kind = CONSTANT; }; node Note2 { kind = CONSTANT; }; };")
    assert [note.text for note in net.notes] == ["Draft", ""]
    text, reopened, losses = save_as_netica(net, tmp_path)
    assert (reopened.notes, losses) == (net.notes, ()) and "title" not in text
