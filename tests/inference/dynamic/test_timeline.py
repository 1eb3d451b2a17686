import itertools
import math

import numpy as np
import pytest

import bayesdesk as bd
from bayesdesk.core.errors import DynamicNetworkError, ImpossibleStepError
from bayesdesk.data.series import timeline
from bayesdesk.inference.dynamic.timeline import Timeline
from bayesdesk.jit.dispatch import force_compilation
from bayesdesk.model.evidence.series import Series
from bayesdesk.transforms.unrolling import unroll
from tests.support import enumeration
from tests.support.dynamic import generate_dynamic_network, generate_series


@pytest.fixture(autouse=True)
def _force_compilation():
    with force_compilation():
        yield


def build_markov_chain(initial_table, transition_table, states=("yes", "no"), **options):
    network = bd.edit.add_arc(bd.Network().add("x", states, table=initial_table, **options), "x", "x", 1)
    return bd.edit.set_table(network, "x", transition_table)


def format_unrolled_name(network, name, step):
    return name if network[name].static else f"{name}_{step}"


def get_evidence(unrolled):
    return unrolled.cases[0].evidence if unrolled.cases else None


def assert_step_matches(network, result, expected, step):
    for name in network:
        np.testing.assert_allclose(
            result.array(name), expected.array(format_unrolled_name(network, name, step)), atol=1e-10
        )


@pytest.mark.parametrize("order", [1, 2, 3])
@pytest.mark.parametrize("compact", [False, True])
def test_random_networks_match_their_unrolled_form(order, compact):
    compared_count = 0
    for seed in range(25):
        rng = np.random.default_rng([order, seed])
        network = generate_dynamic_network(
            rng, order, static=seed % 3, compact=compact, zeros=0.15 * (seed % 2)
        )
        steps = int(rng.integers(1, 7))
        series = generate_series(rng, network, steps)
        unrolled = unroll(network, steps + 2, series)
        engine = bd.Engine(unrolled)
        if engine.compute_log_probability(get_evidence(unrolled)) == -math.inf:
            with pytest.raises(ImpossibleStepError):
                timeline(network, series)
            continue
        observed_timeline, full_series = timeline(network, series), engine.query(get_evidence(unrolled))
        for step, result in enumerate([*observed_timeline.smoothed(), *observed_timeline.predicted(2)]):
            assert_step_matches(network, result, full_series, step)
        for step, result in enumerate(observed_timeline.filtered()):
            assert_step_matches(
                network, result, engine.query(get_evidence(unroll(network, step + 1, series))), step
            )

        path = observed_timeline.path()
        over = list(
            dict.fromkeys(format_unrolled_name(network, name, t) for name in path.names for t in range(steps))
        )
        unobserved = [name for name in over if not is_observed(unrolled, name)]
        best = (
            bd.map_query(engine, unobserved, get_evidence(unrolled)).explanations[0].probability
            if unobserved
            else 1
        )
        assert path.probability == pytest.approx(best, rel=1e-8)
        states = {
            format_unrolled_name(network, name, t): state
            for t, row in enumerate(path)
            for name, state in row.items()
        }
        formula = " and ".join(f"{name}={state}" for name, state in states.items())
        assert engine.probability(formula, get_evidence(unrolled)) == pytest.approx(
            path.probability, rel=1e-8
        )
        compared_count += 1
    assert compared_count >= 10


def is_observed(unrolled, name):
    return isinstance((get_evidence(unrolled) or {}).get(name), bd.Observed)


def test_parents_of_two_and_four_states_match_a_network_unrolled_by_hand():
    rng = np.random.default_rng(0)
    a0, b0, a_later, b_later, emission_table = (
        rng.dirichlet(np.ones(size), rows) for size, rows in ((2, 1), (4, 2), (2, 8), (4, 8), (2, 8))
    )
    network = bd.Network().add("a", ["x", "y"], table=a0).add("b", list("pqrs"), ["a"], b0)
    network = network.add("c", parents=["a", "b"], table=emission_table)
    for parent, child in ("ba", "aa", "bb"):
        network = bd.edit.add_arc(network, parent, child, lag=1)
    network = bd.edit.set_table(bd.edit.set_table(network, "a", a_later), "b", b_later)
    expected_network = bd.Network()
    for t in range(4):
        expected_network = expected_network.add(
            f"a_{t}", ["x", "y"], [f"b_{t - 1}", f"a_{t - 1}"][: 2 * t], a_later if t else a0
        )
        expected_network = expected_network.add(
            f"b_{t}", list("pqrs"), [f"a_{t}", f"b_{t - 1}"][: 1 + t], b_later if t else b0
        )
        expected_network = expected_network.add(f"c_{t}", parents=[f"a_{t}", f"b_{t}"], table=emission_table)
    evidence = {"c_0": "yes", "c_2": "no", "b_3": "r"}
    observed_timeline = timeline(network, [{"c": "yes"}, {}, {"c": "no"}, {"b": "r"}])
    expected = enumeration.compute_posteriors(expected_network, evidence)
    for name, t in itertools.product(network, range(4)):
        np.testing.assert_allclose(
            observed_timeline.smoothed().array(name)[t], expected[f"{name}_{t}"], atol=1e-12
        )
    joint = enumeration.compute_marginal(
        expected_network, [f"{name}_{t}" for t in range(4) for name in "ab"], evidence
    )
    assert observed_timeline.log_p_evidence == pytest.approx(math.log(joint.sum()))
    assert observed_timeline.path().log_joint == pytest.approx(math.log(joint.max()))
    codes = np.stack([observed_timeline.path().array("a"), observed_timeline.path().array("b")], axis=1)
    assert tuple(codes.ravel()) == np.unravel_index(joint.argmax(), joint.shape)


@pytest.mark.parametrize("seed", range(6))
def test_incremental_steps_match_batch(seed):
    rng = np.random.default_rng(seed)
    network = generate_dynamic_network(rng, 1 + seed % 3, static=seed % 2)
    steps = [{"v2": rng.normal(), "v1": rng.choice([None, rng.normal()])} for _ in range(12)]
    full_series, incremental = timeline(network, steps), Timeline(network)
    for step, evidence in enumerate(steps):
        np.testing.assert_allclose(
            incremental.add(evidence).probabilities, full_series.filtered().probabilities[step]
        )
        if step % 5 == 0:  # intermediate queries must not change the state
            assert (len(incremental.path()), len(incremental.smoothed()), len(incremental.predicted(3))) == (
                step + 1,
                step + 1,
                3,
            )
    np.testing.assert_allclose(incremental.smoothed().probabilities, full_series.smoothed().probabilities)
    assert list(incremental.path()) == list(full_series.path())
    assert incremental.path().log_joint == pytest.approx(full_series.path().log_joint)


def test_unobserved_leaf_does_not_affect_viterbi_path():
    network = build_markov_chain([0.6, 0.4], np.eye(2)).add("leaf", parents=["x"], table=[[0.5, 0.5], [1, 0]])
    path = timeline(network, [{}] * 3).path()
    assert list(path) == [{"x": "yes"}] * 3
    assert path.probability == pytest.approx(0.6)
    assert path.states("leaf") == [None] * 3


def test_leaf_is_on_the_path_where_it_is_observed():
    umbrella_timeline = bd.Timeline(bd.example("umbrella"))
    umbrella_timeline.extend(
        [{"umbrella": "yes"}, {}, {"umbrella": bd.RuledOut("no")}, {"umbrella": bd.Likelihood([2, 1])}]
    )
    assert umbrella_timeline.path().states("umbrella") == ["yes", None, "yes", None]
    assert umbrella_timeline.path()[:2] == [{"rain": "yes", "umbrella": "yes"}, {"rain": "yes"}]
    assert umbrella_timeline.smoothed()[-2:] == [
        umbrella_timeline.smoothed()[2],
        umbrella_timeline.smoothed()[3],
    ]


def test_isolated_variable_has_viterbi_path():
    isolated_network = bd.edit.lower_order(bd.example("attention"), 0)
    for network in (isolated_network, bd.edit.add_arc(isolated_network.add("other"), "other", "other", 1)):
        assert timeline(network).path().states("attention") == list("0010011011")
    assert list(timeline(bd.Network().add("x", table=[0.2, 0.8]), [{}]).path()) == [{"x": "no"}]


def test_path_of_lower_order_covers_the_same_variables():
    network = bd.example("umbrella")
    network = bd.edit.set_lag(bd.edit.remove_arc(network, "rain", "rain", lag=1), "rain", "umbrella", 2)
    assert timeline(network).path(order=1).names == timeline(network).path().names == ("rain",)
    deterministic_network = bd.edit.set_table(bd.example("attention"), "attention", np.eye(2), step=1)
    with pytest.raises(ImpossibleStepError, match="step 2"):
        timeline(deterministic_network, [{"attention": state} for state in "001"]).path(order=1)


def test_state_recovers_from_probability_below_float_range():
    network = build_markov_chain([0.5, 0.5], np.eye(2)).add(
        "y", parents=["x"], table=[[0.9, 0.1], [0.1, 0.9]]
    )
    observed_timeline = timeline(network, {"y": ["yes"] * 2000 + ["no"] * 2001})
    assert 0 < observed_timeline.filtered()[1999]["x"]["no"] < 1e-300
    np.testing.assert_allclose(observed_timeline.smoothed().array("x")[:, 1], 0.9, atol=1e-9)
    assert set(observed_timeline.path().states("x")) == {"no"}
    assert observed_timeline.log_p_evidence == pytest.approx(2000 * math.log(0.09) + math.log(0.5))


def test_product_of_tiny_probabilities_does_not_underflow():
    network = build_markov_chain([1, 1e-180], np.eye(2)).add("z", table=[1, 1e-180])
    network = bd.edit.set_table(bd.edit.add_arc(network, "z", "z", 1), "z", np.eye(2))
    observed_timeline = timeline(network, [{}, {}, {"x": "no", "z": "no"}])
    assert observed_timeline.log_p_evidence == pytest.approx(2 * math.log(1e-180))
    assert observed_timeline.smoothed()[0]["z"]["no"] == 1


def test_outlier_reading_is_strong_evidence_and_not_impossible():
    network = build_markov_chain([0.5, 0.5], np.eye(2), sensor=bd.Sensor((0.0, 1.0), (1.0, 1.0)))
    observed_timeline = timeline(network, {"x": [5000.5, -4999.5]})
    assert observed_timeline.filtered()[0]["x"]["no"] == pytest.approx(1)
    assert observed_timeline.smoothed()[0]["x"]["no"] == pytest.approx(0.5, abs=1e-6)


def test_outlier_reading_preserves_precision_of_other_steps():
    network = bd.example("attention")
    readings = [0.1, 0.9, 1e9, 0.2]
    with_outlier = timeline(network, {"attention": readings})
    with_hard_finding = timeline(network, [{"attention": "1" if value > 1 else value} for value in readings])
    np.testing.assert_allclose(
        with_outlier.smoothed().probabilities, with_hard_finding.smoothed().probabilities, atol=1e-12
    )
    assert with_outlier.path().probability == pytest.approx(with_hard_finding.path().probability)


def test_hundred_thousand_steps_lose_no_precision():
    network = bd.example("attention")
    readings = np.random.default_rng(1).normal(np.arange(100_000) // 40 % 2, 0.5)
    observed_timeline = timeline(network, {"attention": readings})
    local_window = timeline(
        network, {"attention": readings[49_700:50_300]}
    )  # the chain mixes within 300 steps
    np.testing.assert_allclose(
        observed_timeline.smoothed()[50_000].probabilities, local_window.smoothed()[300].probabilities
    )
    variable, path = network["attention"], observed_timeline.path()
    x = path.array("attention")
    initial_probabilities = [variable.initial[0].rows[0, x[0]], variable.initial[1].rows[x[0], x[1]]]
    log_prior = np.log([*initial_probabilities, *variable.table[2 * x[1:-1] + x[:-2], x[2:]]]).sum()
    assert path.log_joint == pytest.approx(
        log_prior + variable.sensor.compute_log_densities(readings)[range(len(x)), x].sum()
    )
    assert np.mean(x == np.arange(100_000) // 40 % 2) > 0.9


def test_rejects_impossible_step_and_reports_its_index():
    network = build_markov_chain([0.5, 0.5], np.eye(2)).add("other", table=[0.5, 0.5])
    incremental = timeline(network, [{"x": "yes"}, {}])
    with pytest.raises(ImpossibleStepError, match="at step 3: x = no cannot") as error_info:
        incremental.extend(Series.from_steps([{}, {"other": "yes", "x": "no"}, {}]))
    assert (error_info.value.step, error_info.value.variables, len(incremental)) == (3, ("x",), 2)
    with pytest.raises(ImpossibleStepError, match="at step 2"):
        incremental.add({"x": "no"})
    assert incremental.add()["x"]["yes"] == 1
    assert incremental.path().states("x") == ["yes"] * 3


def test_empty_series_predicts_from_the_start():
    observed_timeline = timeline(build_markov_chain([1, 0], [[0.5, 0.5], [0, 1]]))
    assert observed_timeline.predicted(3).array("x")[:, 0] == pytest.approx([1, 0.5, 0.25])
    assert (
        len(observed_timeline.smoothed()),
        len(observed_timeline.path()),
        observed_timeline.log_p_evidence,
    ) == (0, 0, 0)


def test_rejects_unsupported_and_oversized_queries():
    network = build_markov_chain([0.5, 0.5], np.eye(2))
    with pytest.raises(bd.TooBigError, match="memory"):
        Timeline(bd.edit.add_arc(network, "x", "x", 200))
    with pytest.raises(bd.TooBigError):
        Timeline(network).predicted(10**13)
    with pytest.raises(DynamicNetworkError, match="Unroll"):
        Timeline(network).add({"x": bd.Do("yes")})
    with pytest.raises(DynamicNetworkError, match="unroll"):
        bd.Engine(network).query()
    with pytest.raises(bd.ModelError, match="at step 0"):
        Timeline(bd.edit.set_table(network, "x", [0.5, 0.3], step=0))
    with pytest.raises(bd.ModelError, match="no bins and no sensor"):
        timeline(network, [{"x": 0.3}])
