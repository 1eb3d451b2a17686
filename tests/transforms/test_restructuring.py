import itertools
import warnings

import numpy as np
import pytest

import bayesdesk as bd
from bayesdesk.analysis.independence.separation import independent
from bayesdesk.transforms.restructuring import bypass, plan_bypass, plan_reorder, reorder
from tests.support import enumeration
from tests.support.compact import generate_compact_network
from tests.support.strategies import generate_network
from tests.support.unspecified import fill_unspecified_rows


def generate_problem(seed):
    rng = np.random.default_rng(seed)
    generate = generate_compact_network if seed % 2 else generate_network
    net = generate(
        rng, count=int(rng.integers(2, 8)), zeros=rng.choice([0, 0.4]), min_states=1 + (seed % 5 > 0)
    )
    return fill_unspecified_rows(net, rng), rng.permutation(list(net)).tolist(), rng


def assert_distribution_preserved(plan, before):
    after = plan.apply()
    assert enumeration.compute_joint(after) == pytest.approx(
        enumeration.compute_marginal(before, list(after)), abs=1e-12
    )
    assert not bd.find_problems(after) or bd.find_problems(before)
    arcs = [{(parent, name) for name in net for parent in net[name].parents} for net in (before, after)]
    assert (set(plan.added_arcs), set(plan.removed_arcs)) == (arcs[1] - arcs[0], arcs[0] - arcs[1])
    assert plan.cells[1] == sum(variable.definition.parameters.size for variable in after.variables)
    return after


@pytest.mark.parametrize("seed", range(80))
def test_absorption_preserves_the_marginal_distribution(seed):
    net, names, rng = generate_problem(seed)
    absorbed = names[: rng.integers(1, min(4, len(net)))]
    assert list(assert_distribution_preserved(plan_bypass(net, absorbed), net)) == [
        name for name in net if name not in absorbed
    ]


@pytest.mark.parametrize("seed", range(80))
def test_reordering_preserves_the_distribution_with_minimal_parents(seed):
    net, order, _ = generate_problem(seed)
    after = assert_distribution_preserved(plan_reorder(net, order), net)
    for index, name in enumerate(order):
        earlier = set(order[:index])
        needed = {other for other in earlier if not independent(net, name, other, given=earlier - {other})}
        assert set(after[name].parents) == needed


def test_bypassing_a_common_cause_joins_its_effects():
    net = bypass(bd.example("pregnancy"), "progesterone")
    assert net["urine"].parents == ("pregnant", "blood")
    result = bd.Engine(net).query(net.case("Blood and urine negative").evidence)
    assert result["pregnant"]["yes"] == pytest.approx(0.529591, abs=1e-6)
    assert net.requirements == bd.example("pregnancy").requirements


def test_a_single_child_gains_only_the_parents():
    net = bypass(bd.example("pregnancy"), "urine")
    assert plan_bypass(net, "progesterone").added_arcs == [("pregnant", "blood")]


@pytest.mark.parametrize(("initials", "arcs"), [("beamj", 4), ("mjabe", 6), ("mjeba", 10)])
def test_reordering_the_burglary_example_gives_the_textbook_arc_counts(initials, arcs):
    net = bd.example("burglary")
    plan = plan_reorder(net, sorted(net, key=lambda name: initials.index(name[0])))
    assert plan.arcs == (4, arcs)
    assert_distribution_preserved(plan, net)


def test_reports_dropped_findings_and_requirements():
    net = bd.example("pregnancy")
    net = bd.edit.save_case(
        net, "Either", bd.Evidence({}, [bd.parse_formula("scan=positive or blood=positive", net)])
    )
    with pytest.warns(bd.Notice) as warning_records:
        after = bypass(net, "scan")
    cases, requirements = (str(notice.message) for notice in warning_records)
    assert "'All three negative' and 'Either'" in cases and "Three negative tests" in requirements
    assert not after.requirements and not after.case("Either").evidence
    assert after.case("All three negative").evidence == net.case("Blood and urine negative").evidence


def test_reports_changed_compact_cpts_locks_and_interventions():
    net = bd.Network().add("a", table=[0.3, 0.7]).add("b", parents=["a"], table=bd.noisy_or({"a": 0.8}))
    net = bd.edit.save_case(
        bd.edit.update_variable(net, "a", locked_cells={(0, 0)}), "Act", {"a": bd.Do("no")}
    )
    assert [loss.split()[-1] for loss in plan_reorder(net, "b").losses] == ["'b'.", "'a'.", "'Act'."]
    with warnings.catch_warnings(action="error"):
        assert reorder(net, ["a", "b"]) == net


def build_wide_noisy_or(count):
    net = bd.Network()
    for index in range(count):
        net = net.add(f"c{index}", table=[0.01, 0.99])
    return net.add("effect", parents=list(net), table=bd.noisy_or(dict.fromkeys(net, 0.5)))


def test_a_noisy_or_absorbs_a_cause_without_being_expanded():
    after = bypass(build_wide_noisy_or(100), "c0")
    assert after["effect"].definition.kind == "noisy_max"
    assert bd.Engine(after).query()["effect"]["no"] == pytest.approx(0.995**100)


def test_rejects_a_plan_over_the_cell_limit():
    with pytest.raises(bd.LimitError, match="With 24 parents, the CPT of 'c23' would have 33,554,432 cells"):
        plan_reorder(build_wide_noisy_or(100), "effect")
    stars = bd.Network()
    for hub, leaf in itertools.product("abc", range(25)):
        stars = stars.add(f"{hub}{leaf}", parents=[f"{hub}0"] if leaf else [])
    with pytest.raises(bd.LimitError, match="new CPTs would have 100,663,290 cells"):
        plan_bypass(stars, ["a0", "b0", "c0"])


def test_rejects_invalid_requests_with_the_cause():
    net = bd.example("burglary")
    with pytest.raises(bd.ModelError, match="'mary' more than once"):
        reorder(net, ["mary", "john", "mary"])
    with pytest.raises(bd.ModelError, match="Did you mean 'alarm'"):
        bypass(net, "alarms")
    with pytest.raises(bd.ModelError, match="Unroll"):
        bypass(bd.edit.add_arc(net, "alarm", "alarm", lag=1), "john")
    job = bd.Job()
    job.cancel()
    with pytest.raises(bd.Cancelled):
        plan_reorder(net, "mary").apply(job=job)
