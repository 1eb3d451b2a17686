"""Decisions and utilities in .dne and .net files."""

import itertools
import re

import numpy as np
import pytest

import bayesdesk as bd
from bayesdesk.formats.files import read_network, write_network
from bayesdesk.model import edits
from bayesdesk.model.evidence.evidence_set import SAVED_EVIDENCE_CASE_NAME
from bayesdesk.model.problems import find_problems
from bayesdesk.model.tables.conversion import to_full
from tests.support import decisions
from tests.support.files import load_sample, load_text, read_sample_text, save_and_load

KEYS = ["dne", "net"]
RECALL = {"dne": "perfect", "net": "limited"}
SOLVED_NETICA_FILES = ["heart_disease_policy", "medical_test", "waterhole_fence", "netica5_cost_decision"]
SOLVED_NETICA_FILES += ["test_and_treat"]
NETICA_FILES_WITH_BELIEFS = [*SOLVED_NETICA_FILES[:4], "netica4_functable"]
NETICA_FILES_WITH_BELIEFS += ["netica5_cancer", "netica5_statetitles", "netica_no_header"]
ORCHARD_MEU = 0.75 * 120 + 0.2 * 120 + 0.05 * 40 - 0.275 * 30


def get_saved_evidence(net):
    return net.case(SAVED_EVIDENCE_CASE_NAME).evidence if net.cases else None


@pytest.mark.parametrize("key", KEYS)
def test_stored_policy_is_optimised_and_saved_again(key, tmp_path):
    net = load_sample(f"orchard.{key}")
    assert (net.recall, net["cover"].is_open) == (RECALL[key], True)
    assert bd.solve(net).meu == pytest.approx(ORCHARD_MEU)
    assert save_and_load(net, key, tmp_path) == (net, ())
    policy = {"dne": "functable = (none,   // on", "net": "data = ((1 1) (1 1));"}[key]
    assert policy in (tmp_path / f"out.{key}").read_text("utf-8")
    assert save_and_load(edits.remove_arc(net, "warning", "cover"), key, tmp_path)[1] == ()
    assert policy not in (tmp_path / f"out.{key}").read_text("utf-8")


@pytest.mark.parametrize("key", KEYS)
@pytest.mark.parametrize("kind", ["chance", "utility", "continuous"])
def test_decision_converted_to_another_kind_saves_without_its_old_policy(key, kind, tmp_path):
    net = load_sample(f"orchard.{key}")
    for child in ("harvest", "cost"):
        net = edits.set_table(edits.remove_arc(net, "cover", child), child, None)
    net = edits.convert_node(net, "cover", kind)
    assert save_and_load(net, key, tmp_path)[0]["cover"].kind == kind


def test_netica_holds_units_and_a_finding_on_a_decision(tmp_path):
    net = load_text(
        tmp_path, read_sample_text("orchard.dne").replace("(full, none);", "(full, none); evidence = #0;")
    )
    assert (net["harvest"].unit, net["income"].unit) == ("t", "EUR")
    assert bd.solve(net, get_saved_evidence(net)).meu == pytest.approx(90)
    assert save_and_load(net, "dne", tmp_path) == (net, ())


@pytest.mark.parametrize("key", KEYS)
@pytest.mark.parametrize("recall", ["perfect", "limited"])
def test_random_diagram_reopens_with_its_meu_or_is_rejected_for_its_recall(key, recall, tmp_path):
    saved_count = 0
    for seed in range(15):
        net = decisions.build_random_diagram(seed, recall)
        try:
            expected = bd.solve(net).meu
        except bd.ModelError:  # the order of the decisions is unclear
            continue
        try:
            reopened, _ = save_and_load(net, key, tmp_path)
        except bd.FormatError as error:
            assert (key, recall, "perfect recall" in error.cause) == ("dne", "limited", True)
            continue
        saved_count += 1
        assert bd.solve(reopened).meu == pytest.approx(expected, abs=1e-9), seed
    assert saved_count >= 5


def test_hugin_gets_the_arcs_of_perfect_recall_and_netica_rejects_forgetting(tmp_path):
    reopened, [loss] = save_and_load(decisions.build_pig_breeding(recall="perfect"), "net", tmp_path)
    assert "no-forgetting" in loss
    assert (reopened.recall, bd.solve(reopened).meu) == ("limited", pytest.approx(729.225))
    with pytest.raises(bd.FormatError, match="perfect recall"):
        write_network(decisions.build_pig_breeding(recall="limited"), tmp_path / "out.dne")


@pytest.mark.parametrize("key", KEYS)
def test_utility_of_utilities_keeps_its_meu(key, tmp_path):
    net = decisions.build_site_attributes().add_utility(
        "total", expression="0.3 * u1 + 0.2 * u2 + 0.5 * u1 * u2"
    )
    reopened, [loss] = save_and_load(net, key, tmp_path)
    assert "combinations of utilities" in loss
    assert bd.solve(reopened).meu == pytest.approx(0.5)


@pytest.mark.parametrize(
    ("name", "old", "new", "cause"),
    [
        ("orchard.dne", "(-30, 0)", "(-30, 0, 5)", "utilities of 'cost' is 3, expected 2"),
        ("orchard.dne", "functable = (-30, 0)", "probs = (0.5, 0.5)", "'cost' needs a functable"),
        ("orchard.dne", "TRUE; chance = DETERMIN", "FALSE", "decision 'cover' needs levels"),
        ("orchard.dne", "kind = DECISION", "kind = ADVERSARY", "'cover' is a node of the type 'adversary'"),
        ("orchard.dne", "p (warning |", "p (other |", "must begin with 'warning (…) ='"),
        ("orchard.net", "interval; state_values =", "interval", "subtype of 'harvest' must be one word"),
        ("orchard.net", "model_nodes = (frost)", "model_nodes_2 = (frost)", "expressions is 2, expected 1"),
        ("orchard.net", "(-30 0)", "(-30)", "utilities of 'cost' is 1, expected 2"),
        ("orchard.net", "(frost);", "(cost);", "model node 'cost' is not a parent"),
        ("orchard.net", "model_nodes = (frost);", "", "number of expressions is 2, expected 1"),
        ("orchard.net", "(cover | warning)", "(cover | cost)", "Only a utility node can be a child"),
    ],
)
def test_rejects_invalid_diagram_with_the_cause(name, old, new, cause, tmp_path):
    with pytest.raises(bd.FormatError, match=re.escape(cause)):
        load_text(tmp_path, read_sample_text(name).replace(old, new))


def test_rows_of_a_diagram_that_hugin_saved_are_normalised_as_hugin_does(tmp_path):
    text = read_sample_text("orchard.net").replace("(0.75 0.25)", "(1.5 0.5)")
    assert find_problems(load_text(tmp_path, text))
    with pytest.warns(bd.Notice, match=r"normalised, as Hugin does \('frost'\)"):
        net = load_text(tmp_path, text.replace("net {", 'net { HR_Grid_X = "10";'))
    assert bd.solve(net).meu == pytest.approx(ORCHARD_MEU)
    assert save_and_load(net, "net", tmp_path) == (net, ())
    assert "(1.5 0.5)" in (tmp_path / "out.net").read_text("utf-8")


def list_public_diagrams(shared, key):
    for path in sorted((shared / "files" / key).iterdir()):
        text = path.read_text("latin-1")
        if re.search(r"kind = DECISION|\bdecision \w+\s*\{", text):
            yield path


@pytest.mark.parametrize(("key", "expected_count"), [("dne", 8), ("net", 9)])
def test_public_diagram_opens_solves_and_reopens_with_its_meu(key, expected_count, shared, tmp_path):
    paths = list(list_public_diagrams(shared, key))
    assert len(paths) == expected_count
    for path in paths:
        net = read_network(path).network
        in_hugin, _ = save_and_load(net, "net", tmp_path)
        assert bd.solve(in_hugin).meu == pytest.approx(bd.solve(net).meu), path


def read_netica_fields(path, key):
    """Return the entries of the field `key` by node, without the product's reader."""
    text = re.sub(r"//.*", "", path.read_text("latin-1"))
    fields = re.findall(rf"node (\w+) \{{[^{{}}]*?\b{key} =([^;]*);", text)
    return {name: re.findall(r"[^\s(),]+", entries) for name, entries in fields}


@pytest.mark.parametrize("name", NETICA_FILES_WITH_BELIEFS)
def test_posteriors_equal_the_beliefs_that_netica_stored(name, shared):
    """Netica computes its beliefs with each open decision uniformly random."""
    path = shared / f"files/dne/{name}.dne"
    net = read_network(path).network
    open_names = [node.name for node in net.variables if node.kind == "decision"]
    uniform = net
    for decision in open_names:
        uniform = uniform.with_variables(
            [net[decision].replace(definition=to_full(net[decision].definition))]
        )
    result = bd.Engine(uniform).query(get_saved_evidence(net))
    for node, belief in read_netica_fields(path, "belief").items():
        if node not in open_names:
            np.testing.assert_allclose(result.array(node), np.array(belief, float), atol=1e-5, err_msg=node)


def test_state_indices_give_the_stored_belief_and_contradictory_findings(shared):
    """The file observes Season = summer, which determines Rainfall = #2, and also Rainfall = #0."""
    path = shared / "files/dne/state_index_literals.dne"
    net = read_network(path).network
    engine, evidence = bd.Engine(net), get_saved_evidence(net)
    with pytest.raises(bd.ImpossibleEvidenceError, match="Season = summer and Rainfall"):
        engine.query(evidence)
    result = engine.query({name: item for name, item in evidence.items() if name != "Rainfall"})
    assert result.array("Season").tolist() == list(map(float, read_netica_fields(path, "belief")["Season"]))
    assert result.array("Growth").tolist() == [0, 1]


@pytest.mark.parametrize("name", SOLVED_NETICA_FILES)
def test_policies_equal_those_that_netica_stored(name, shared):
    path = shared / f"files/dne/{name}.dne"
    net, tables = read_network(path).network, read_netica_fields(path, "functable")
    findings = {
        name: item for name, item in (get_saved_evidence(net) or {}).items() if net[name].kind == "chance"
    }
    for decision, policy in bd.solve(net, findings).policies.items():
        parents = net[decision].parents
        configurations = itertools.product(*(net[parent].states for parent in parents))
        for states, option in zip(configurations, tables[decision], strict=True):
            row = policy.get_row(dict(zip(parents, states, strict=True)))
            assert option in row.best or not row.is_possible, (decision, states)


def test_hugin_oil_wildcatter_has_the_published_meu(shared):
    assert bd.solve(bd.load(shared / "files/net/hugin_oil_decision.net")).meu == pytest.approx(22.5)
