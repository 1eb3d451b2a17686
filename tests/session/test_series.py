"""Series: reading them, keeping them through edits and files, and unrolling."""

import itertools

import numpy as np
import pytest

import bayesdesk as bd
from bayesdesk.core.job import NULL_JOB
from bayesdesk.data.series import iterate_series_rows
from bayesdesk.export.script import generate_timeline_script
from bayesdesk.fileio.csv_export import format_csv
from bayesdesk.formats.files import losses
from bayesdesk.formats.native import dumps, loads
from bayesdesk.layout.node_sizes import compute_node_size
from bayesdesk.session.document import Document
from bayesdesk.session.time_steps import TemporalInferenceCache, TimeStepView
from tests.support.dynamic import generate_dynamic_network, generate_series


def approximate(value):
    return pytest.approx(value, abs=6e-7)


@pytest.fixture
def read_series(tmp_path):
    def read_text(net, text):
        (tmp_path / "steps.csv").write_text(text)
        return bd.as_series(net, tmp_path / "steps.csv")

    return read_text


@pytest.mark.parametrize("name", ["umbrella", "attention", "circuit_wear"])
def test_a_dynamic_example_is_complete(name):
    net = bd.example(name)
    assert net.max_lag and net.name and net.description and net.notes and net.series
    assert all(variable.label and variable.position for variable in net.variables)
    assert not bd.find_problems(net)


def test_umbrella_example_has_the_textbook_beliefs():
    timeline = bd.timeline(bd.example("umbrella"))
    assert timeline.filtered().array("rain")[:, 0] == approximate([0.818182, 0.883357])
    assert timeline.smoothed()[0]["rain"]["yes"] == approximate(0.883357)


def test_attention_path_oscillates_only_at_first_order():
    net = bd.example("attention")
    first, second = bd.timeline(bd.edit.lower_order(net)).path(), bd.timeline(net).path()
    assert ("".join(first.states("attention")), first.probability) == ("0010011011", approximate(0.166493))
    assert ("".join(second.states("attention")), second.probability) == ("0000011111", approximate(0.388246))
    assert bd.timeline(net).filtered()[-1]["attention"]["1"] == approximate(0.932148)


def test_circuit_path_identifies_the_failed_gate_and_step():
    net = bd.example("circuit_wear")
    timeline = bd.timeline(net)
    assert timeline.path().states("Z") == ["ok"] * 4 + ["stuck_at_0"] * 2
    assert [timeline.filtered()[4][gate]["stuck_at_0"] for gate in "YZ"] == pytest.approx(
        [0.5, 0.5], abs=0.01
    )
    for gate in "XYZ":
        net = bd.edit.set_table(net, gate, np.eye(3))
    static_faults = bd.timeline(net, {"A": ["high", "low"], "B": ["high", "low"], "E": ["low", "low"]})
    assert static_faults.path().probability == approximate(0.975272)


def test_public_temporal_files_give_beliefs(shared):
    for name in ("xdsl/temporal_rs_latch.xdsl", "net/hugin_dbn_temporal.oobn", "xdsl/temporal_umbrella.xdsl"):
        net = bd.load(shared / "files" / name)
        predicted, unrolled = bd.timeline(net).predicted(3), bd.Engine(bd.unroll(net, 3)).query()
        for variable in net.variables:
            last = variable.name if variable.static else f"{variable.name}_2"
            np.testing.assert_allclose(predicted[2].array(variable.name), unrolled.array(last))
    assert predicted.array("Rain")[:2, 0] == approximate([0.355, 0.294955])


@pytest.mark.parametrize(
    "text",
    [
        "umbrella,rain\n,\nyes,\n?,no\n,\nno,\n,\n",
        "Umbrella seen;Rain;day\n;;1\nYES;;2\n;No;3\n;;4\nno;;5\n;;6\n\n\n",
        "My diary\numbrella\train\n\t\nyes\t\nN/A\tno\n\nno\t\n\t\n",
    ],
)
def test_reads_rows_with_missing_values_as_steps(read_series, text):
    expected = [{}, {"umbrella": "yes"}, {"rain": "no"}, {}, {"umbrella": "no"}, {}]
    assert read_series(bd.example("umbrella"), text) == bd.Series.from_steps(expected)


def test_with_a_sensor_numbers_are_readings_and_words_are_states(read_series):
    net = bd.example("attention")
    series = read_series(net, "attention;t\n0;1\n1,5;2\nNA;3\nFocused;4\n[0];5\n")
    assert series == bd.Series.from_steps({"attention": value} for value in (0.0, 1.5, None, "1", "0"))
    assert (
        read_series(net, format_csv(iterate_series_rows(net.replace(series=series), net, range(5)))) == series
    )


def test_rejects_an_invalid_cell_with_its_location(read_series):
    with pytest.raises(bd.DataError, match="Row 3, column 'umbrella': 'maybe'"):
        read_series(bd.example("umbrella"), "umbrella\nyes\nmaybe\n")
    with pytest.raises(bd.DataError, match="No column matches"):
        read_series(bd.example("umbrella"), "hat\nyes\nno\n")


@pytest.mark.parametrize("seed", range(8))
def test_series_round_trips_in_bayes_and_is_a_loss_in_other_formats(seed):
    rng = np.random.default_rng(seed)
    net = generate_dynamic_network(rng, 1 + seed % 3, static=seed % 2)
    net = net.replace(series=generate_series(rng, net, 9))
    assert loads(dumps(net)) == net
    assert list(loads(dumps(net)).series) == list(net.series)
    assert any("series" in loss for loss in losses(bd.edit.lower_order(net), "xdsl"))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (b'["yes","yes"]', b'["yes"]'),
        (b'["yes","yes"]', b'["yes","hail"]'),
        (b'["yes","yes"]', b'["yes",[]]'),
        (b'["yes","yes"]', b'["yes",{"do":"no"}]'),
        (b'"umbrella": [', b'"hat": ['),
    ],
)
def test_rejects_a_file_with_an_invalid_series(old, new):
    with pytest.raises(bd.FormatError):
        loads(dumps(bd.example("umbrella")).replace(old, new))


@pytest.mark.parametrize("seed", range(4))
def test_xdsl_preserves_the_beliefs_of_a_dynamic_network(seed, tmp_path):
    net = generate_dynamic_network(np.random.default_rng(seed), 1 + seed % 3, static=seed % 2)
    for name, lag in itertools.product(
        net, (1, 2)
    ):  # GeNIe has a table for a step only if some arc has that lag
        if len(net[name].initial) > lag and lag not in net[name].lags:
            net = bd.edit.add_arc(net, name, name, lag)
    bd.save(net, tmp_path / "net.xdsl")
    before, after = (bd.timeline(network).predicted(5) for network in (net, bd.load(tmp_path / "net.xdsl")))
    for name in net:
        np.testing.assert_allclose(after.array(name)[:, : len(net[name].states)], before.array(name))


def test_edits_remap_the_series():
    net = bd.edit.rename_variable(bd.example("umbrella"), "umbrella", "brolly")
    net = bd.edit.reorder_states(bd.edit.rename_state(net, "brolly", "yes", "up"), "brolly", ["no", "up"])
    assert net.series == bd.Series.from_steps([{"brolly": "up"}] * 2)
    assert bd.edit.remove_state(net, "brolly", "up").series == bd.Series.from_steps([{}, {}])
    assert bd.edit.remove_variables(net, ["brolly"]).series == bd.Series.from_steps([{}, {}])

    net = bd.example("attention")
    for edited in (
        bd.edit.update_variable(net, "attention", sensor=None),
        bd.edit.rename_variable(net, "attention", "a"),
    ):
        np.testing.assert_allclose(
            bd.timeline(edited).smoothed().probabilities, bd.timeline(net).smoothed().probabilities
        )


def test_changing_a_lag_preserves_the_parameters():
    net = bd.Network().add("a", table=[0.9, 0.1]).add("b", list("pqr"), table=[0.2, 0.3, 0.5])
    rows = np.random.default_rng(0).dirichlet([1, 1], 6)
    net = net.add("c", parents=["a", "b"], table=rows)
    lagged = bd.edit.set_lag(net, "a", "c", 2)
    assert lagged["c"].arcs == (("a", 2), ("b", 0)) and np.array_equal(lagged["c"].table, rows)
    for table in lagged["c"].initial:
        np.testing.assert_allclose(table.rows, 0.9 * rows[:3] + 0.1 * rows[3:])
    assert bd.edit.set_lag(lagged, "a", "c", 0, old=2) == net
    both = bd.edit.set_lag(bd.edit.set_lag(lagged, "b", "c", 3), "a", "c", 1, old=2)
    assert [table.parent_cardinalities for table in both["c"].tables] == [(), (2,), (2,), (2, 3)]
    with pytest.raises(bd.CycleError):
        bd.edit.set_lag(bd.example("umbrella"), "rain", "rain", 0, old=1)


def test_unrolling_avoids_overlapping_nodes_and_name_collisions():
    net = bd.example("circuit_wear").add("X_1", table=[0.5, 0.5], static=True)
    unrolled = bd.unroll(bd.edit.add_arc(net, "X_1", "A"), 3)
    assert len(unrolled) == 25 and not unrolled.max_lag
    assert unrolled["A__2"].parents == ("X_1",) and unrolled["X__1"].parents == ("X__0",)
    assert len(unrolled.case("Saved evidence").evidence) == 9
    for first, second in itertools.combinations(unrolled.variables, 2):
        distances = np.abs(np.subtract(first.position, second.position))
        assert (distances >= np.add(compute_node_size(first), compute_node_size(second)) / 2).any()
    with pytest.raises(bd.LimitError, match="50,000"):
        bd.unroll(net, 10**9)


def test_findings_become_the_first_step_when_a_network_gets_a_lag():
    document = Document(bd.Network().add("a", table=[0.5, 0.5]), evidence=bd.Evidence({"a": "no"}))
    document.apply_edit("Loop", lambda net: bd.edit.add_arc(net, "a", "a", 1))
    document.set_time_step_view(TimeStepView(step=2))
    assert not document.evidence
    document.set_evidence("Observe", {"a": "yes"})
    assert document.network.series == bd.Series.from_steps([{"a": "no"}, {}, {"a": "yes"}])
    document.set_evidence("Retract", {})
    assert len(document.network.series) == 1
    for _ in range(3):
        document.undo()
    assert document.evidence == bd.Evidence({"a": "no"}) and not document.modified


@pytest.mark.parametrize(
    "time_step_view", [TimeStepView(0), TimeStepView(0, smoothed=False), TimeStepView(4)]
)
def test_generated_script_reproduces_the_displayed_step(time_step_view, capsys):
    net, names = bd.example("umbrella"), {}
    exec(generate_timeline_script(net, time_step_view, len(net.series)), names)
    displayed = TemporalInferenceCache(net, None, NULL_JOB).get_beliefs(time_step_view, NULL_JOB)[
        time_step_view.step
    ]
    assert dict(names["result"]) == dict(displayed) and "rain" in capsys.readouterr().out


@pytest.mark.parametrize(
    "edit",
    [
        lambda net: bd.edit.remove_arc(net, "rain", "rain", [1, 1], lag=1),
        lambda net: bd.edit.remove_variables(net, ["rain"], {"rain": [1, 1]}),
    ],
)
def test_removing_the_last_temporal_arc_removes_the_series(edit):
    network = bd.example("umbrella")
    assert network.series and not edit(network).series


def test_unrolling_copies_the_fields_that_do_not_depend_on_time():
    fields = {"description": "Text", "color": "#102030", "locked": True, "extras": {"tool": "value"}}
    network = bd.edit.update_variable(bd.example("umbrella"), "rain", **fields)
    assert {name: getattr(bd.unroll(network, 2)["rain_1"], name) for name in fields} == fields
