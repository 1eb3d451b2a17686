import numpy as np
import pytest

import bayesdesk as bd
from bayesdesk import edit
from bayesdesk.formats.native import dumps
from tests.support import enumeration, shapes


def test_removing_a_cause_preserves_the_noisy_child_and_the_original_network():
    net = edit.save_case(bd.example("sore_throat"), "case", {"flu": "yes", "fever": "no"})
    saved = dumps(net)
    smaller = edit.remove_variables(net, ["flu"])
    assert smaller["sore_throat"].definition.kind == "noisy_max"
    np.testing.assert_allclose(
        *(enumeration.compute_posteriors(network)["sore_throat"] for network in (smaller, net))
    )
    assert list(smaller.case("case").evidence) == ["fever"]
    assert dumps(net) == saved


def test_paste_assigns_new_names_ids_and_positions():
    net = bd.example("asia")
    pasted, names = edit.paste(net, edit.extract(net, ["smoke", "lung"]), (10, 20))
    assert names == ["smoke_2", "lung_2"]
    copy, (x, y) = pasted["lung_2"], net["lung"].position
    assert (copy.parents, copy.label, copy.position) == (("smoke_2",), "Lung cancer (2)", (x + 10, y + 20))
    assert copy.definition is net["lung"].definition
    assert len({variable.id for variable in pasted.variables}) == len(pasted)
    assert edit.paste(bd.Network().add("x"), bd.Network().add("x").add("x_2"))[1] == ["x_3", "x_2"]


def test_edits_share_the_unchanged_variables():
    net = shapes.build_binary_chain(300)
    for edited, changed_count in (
        (edit.rename_variable(net, "x100", "middle"), 2),
        (edit.remove_variables(net, ["x100"]), 1),
        (edit.add_state(net, "x100", "maybe"), 2),
        (edit.move_variables(net, {"x100": (1, 2)}), 1),
    ):
        assert sum(variable is not net.get(variable.name) for variable in edited.variables) == changed_count


def test_replacing_the_variables_still_checks_the_families_that_change():
    net = shapes.build_binary_chain(3)
    with pytest.raises(bd.BayesdeskError, match="'x0' of 'x1' does not exist"):
        net.replace(net.variables[1:])
    with pytest.raises(bd.ModelError, match="CPT of 'x1' does not match"):
        net.replace([edit.add_state(net, "x0", "maybe")["x0"], *net.variables[1:]])


def test_cases_are_saved_replaced_renamed_and_removed():
    net = edit.save_case(edit.save_case(shapes.build_binary_chain(2), "one", {"x0": "yes"}, "Why"), "two", {})
    net = edit.rename_case(edit.save_case(net, "one", {"x1": "no"}), "one", "first")
    assert edit.remove_case(net, "two").cases == (bd.Case("first", bd.Evidence({"x1": "no"}), "Why"),)
    with pytest.raises(bd.ModelError, match="already a case"):
        edit.rename_case(net, "two", "first")


def test_output_that_an_edit_invalidated_can_be_unpinned():
    net = edit.pin_outputs(bd.Network().add("k", domain=bd.Numbers([1, 2])), "mean(k)")
    assert edit.unpin_outputs(edit.set_domain(net, "k", None), "mean(k)").outputs == ()


def test_continuous_node_that_becomes_a_utility_loses_its_findings_and_outputs():
    net = edit.save_case(bd.Network().add_continuous("c", "Normal(0, 1)"), "case", {"c": 1.5})
    net = edit.convert_node(edit.pin_outputs(net, "c"), "c", "utility")
    assert (net.case("case").evidence, net.outputs) == (bd.Evidence(), ())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda net: edit.rename_variable(net, "x0", "x1"), "already a variable"),
        (lambda net: edit.rename_variable(net, "x0", " "), "not blank"),
        (lambda net: edit.update_variable(net, "x0", colour="#ff0000"), "Did you mean 'color'"),
        (lambda net: edit.update_variable(net, "x0", name="z"), "use rename_variable"),
        (lambda net: edit.update_variable(net, "x0", locked_cells={(5, 0)}), "no cell"),
        (lambda net: edit.update_variable(net, "x0", color="red"), "#rrggbb"),
        (lambda net: net.add("new", locked_cells={(0, 2)}), "no cell"),
        (lambda net: net.add("new", locked_cells=[(0.5, 0)]), "no cell"),
        (lambda net: net.add_decision("new", node_sets=["inputs"]), "no node set named 'inputs'"),
        (lambda net: edit.update_variable(net, "x0", label=5), "must be text"),
        (lambda net: net.add("z", position="ab"), "two finite numbers"),
        (lambda net: edit.move_variables(net, {"x0": (np.nan, 0)}), "finite"),
        (lambda net: edit.set_table(net, "x1", [0.5, 0.5]), "2 rows of 2"),
        (lambda net: edit.set_table(net, "x1", None, step=3), "step 3"),
        (lambda net: edit.save_case(net, "case", {"x0": "maybe"}), "no state 'maybe'"),
        (lambda net: edit.convert_table(net, "x1", "gate"), "cannot be written as: Logic gate"),
        (lambda net: edit.convert_table(net, "x1", "tre"), "Did you mean 'tree'"),
    ],
)
def test_rejects_an_invalid_edit_with_the_cause(change, message):
    with pytest.raises(bd.BayesdeskError, match=message):
        change(shapes.build_binary_chain(2))
