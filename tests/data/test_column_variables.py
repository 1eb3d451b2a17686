import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bayesdesk as bd
from bayesdesk.data.binning import find_cuts, find_round_number
from bayesdesk.data.column_variables import infer_variables
from bayesdesk.data.matching import match_columns
from bayesdesk.data.readers.files import as_cases
from bayesdesk.model.evidence.findings import Observed, Reading


def match_states(states, cells, cases=None):
    net = bd.Network().add("x", states)
    codes = match_columns(net, cases or as_cases({"x": cells})).encode_cases(["x"])[0]
    return [states[code] if code >= 0 else None for code in codes]


def test_matching_ignores_case_whitespace_and_number_format_and_accepts_labels():
    assert (
        match_states(["very_high", "2"], [" Very High ", "VERY_HIGH.", "2.0", "02"])
        == ["very_high"] * 2 + ["2"] * 2
    )
    net = bd.Network().add("xray", label="Chest X-ray")
    assert list(match_columns(net, as_cases({" chest x-ray": ["yes"]})).mappings) == ["xray"]


def test_states_that_differ_only_in_case_must_be_written_exactly():
    assert match_states(["AA", "Aa", "aa"], ["aa", "Aa"]) == ["aa", "Aa"]
    with pytest.raises(bd.DataError, match=r"'aA' matches no state\. Expected one of"):
        match_states(["AA", "Aa", "aa"], ["aA"])


def test_markers_are_missing_unless_declared_or_changed():
    assert match_states(["None", "NA"], ["", "?", "*", "n/a", "None", "NA"]) == [None] * 4 + ["None", "NA"]
    assert match_states(["?", "N/A"], ["?", "N/A", "*"]) == ["?", "N/A", None]
    assert match_states(["a"], None, as_cases({"x": ["NA", "a"]}).with_missing(["NA"])) == [None, "a"]


def test_an_undeclared_value_is_reported_by_row_and_column_and_can_be_mapped(tmp_path):
    (tmp_path / "c.csv").write_text("Colour,n\nr,1\n\ng,1\npurple,1\nred,1\npurple,1\n")
    net, cases = bd.Network().add("colour", ["r", "g", "b"]), bd.load_cases(tmp_path / "c.csv")
    assert [(m.line, m.text, m.count) for m in match_columns(net, cases).mismatches] == [
        (5, "purple", 2),
        (6, "red", 1),
    ]
    with pytest.raises(bd.DataError, match="Row 5, column 'Colour': 'purple'"):
        bd.fit(net, cases)
    mapped = cases.recode("colour", {"purple": None, "red": "r"})
    assert bd.fit(net, mapped, prior_count=0)["colour"].table[0] == pytest.approx([2 / 3, 1 / 3, 0])


def test_rejects_two_columns_for_one_variable_unless_one_matches_exactly():
    net = bd.Network().add("rain")
    assert match_columns(net, as_cases({"RAIN": ["no"], "rain": ["yes"]})).unused_columns == ("RAIN",)
    with pytest.raises(bd.DataError, match="both match 'rain'"):
        match_columns(net, as_cases({"RAIN": ["no"], "Rain": ["yes"]}))
    with pytest.raises(bd.DataError, match="No column matches"):
        bd.fit(net, {"sun": ["yes"]})


def test_ignores_id_and_empty_columns_with_a_reason():
    rows = range(40)
    rng = np.random.default_rng(0)
    columns = {
        "code": [f"P{row}" for row in rows],
        "serial": rng.permutation(40),
        "patient_id": rng.choice(10**6, 40, replace=False),
        "income": rng.choice(10**6, 40, replace=False),
        "nothing": [None] * 40,
        "rating": [row % 5 for row in rows],
    }
    variables, notices = infer_variables(as_cases(columns))
    assert [(v.name, bool(v.cuts)) for v in variables] == [("income", True), ("rating", False)]
    assert sum("looks like an ID" in notice for notice in notices) == 3
    retained_variables, _ = infer_variables(as_cases(columns).with_column("code", role="states"))
    assert len(retained_variables[0].states) == 40


def test_merges_state_variants_and_sorts_naturally():
    columns = {
        "a": ["yes", "Yes", "yes", "no"],
        "b": ["10", "9", "-1", "9"],
        "c": ["high", "low", "medium", "low"],
        "d": ["aa", "AA", "Aa", "aa"],
    }
    variables, notices = infer_variables(as_cases(columns))
    expected = [("no", "yes"), ("-1", "9", "10"), ("low", "medium", "high"), ("AA", "Aa", "aa")]
    assert [variable.states for variable in variables] == expected
    assert notices == ["In column 'a', 'Yes' counted as 'yes'."]


def test_binning_methods_return_expected_cuts():
    numbers, weights = np.arange(100.0) ** 2, np.ones(100)
    assert (
        np.bincount(np.digitize(numbers, find_cuts(numbers, weights, bd.Bins("count", 4)))).tolist()
        == [25] * 4
    )
    assert find_cuts(numbers, weights, bd.Bins("width", 3)) == pytest.approx([3267, 6534], rel=0.01)
    classes = ((numbers >= 400) & (numbers < 4900)).astype(np.int16)
    cuts = find_cuts(numbers, weights, bd.Bins("class", 6), classes)
    assert np.bincount(np.digitize(numbers, cuts)).tolist() == [20, 50, 30]


@pytest.mark.parametrize("bounds", [(-1e308, 1e308), (1e15, 1e15 + 1)])
def test_equal_width_cuts_are_distinct_at_the_limits_of_floats(bounds):
    cuts = find_cuts(np.array(bounds), np.ones(2), bd.Bins("width", 50))
    assert np.isfinite(cuts).all() and list(cuts) == sorted(set(cuts))


def test_equal_frequency_binning_gives_dominant_value_its_own_bin():
    numbers = np.append(np.zeros(80), np.arange(1.0, 21.0))
    assert np.bincount(np.digitize(numbers, find_cuts(numbers, np.ones(100), bd.Bins()))).tolist() == [
        80,
        10,
        10,
    ]


@given(st.floats(-1e300, 1e300), st.floats(-1e300, 1e300))
def test_rounded_cut_separates_adjacent_values(first, second):
    low, high = sorted((first, second))
    assert low == high or low < find_round_number(low, high) <= high


def test_saved_bins_accept_numeric_evidence(tmp_path):
    cases = as_cases({"age": range(0, 120, 2), "old": ["no"] * 30 + ["yes"] * 30})
    bd.save(bd.learn(cases.with_column("age", bins=bd.Bins(cuts=(60,)))), tmp_path / "age.bayes")
    net = bd.load(tmp_path / "age.bayes")
    assert net["age"].states == ("below 60", "60 and up")
    assert bd.Engine(net).query({"age": 60.0})["old"]["yes"] > 0.9
    assert bd.predict(net, {"age": [59.9, 1000, "60 and up"]}, "old").predicted == ["no", "yes", "yes"]
    row = match_columns(net, as_cases({"age": [12.5], "old": ["NO"]})).get_evidence(0)
    assert dict(row) == {"age": Reading(12.5), "old": Observed("no")}


def test_numeric_column_reads_na_as_missing_and_rejects_other_text():
    numbers = [row * 1.5 for row in range(30)]
    with pytest.warns(bd.Notice, match="'NA' counts as missing|bins"):
        assert bd.learn({"x": [*numbers, "NA"]})["x"].cuts
    with pytest.raises(
        bd.DataError, match=r"Row 31, column 'x': 'about 3' matches no state\. Expected a number"
    ):
        bd.learn({"x": [*numbers, "about 3"]})


def test_binning_excludes_numeric_missing_marker():
    cases = as_cases({"x": [-999] * 60 + [row + 0.5 for row in range(30)]}).with_missing(["-999"])
    assert bd.learn(cases)["x"].cuts == (10, 20)


def test_markers_and_recoding_apply_to_numeric_storage():
    cases = as_cases({"x": [row + 0.5 for row in range(25_000)] + [-999, 7]}).with_missing(["-999"])
    net = bd.Network().add("x", cuts=(100.0,))
    assert cases.get_column("x").numeric_value_count
    assert match_columns(net, cases.recode("x", {"7": "700"})).encode_cases(["x"])[0, -2:].tolist() == [-1, 1]


def test_booleans_match_only_yes_no_variables():
    assert match_states(["yes", "no"], ["FALSE", "True"]) == ["no", "yes"]
    with pytest.raises(bd.DataError, match=r"'TRUE' matches no state\. Expected one of"):
        match_states(["yes", "no", "maybe"], ["TRUE"])


def test_rejects_duplicate_heading(tmp_path):
    (tmp_path / "twice.csv").write_text("a,a\nyes,no\n")
    net, cases = bd.Network().add("a"), bd.load_cases(tmp_path / "twice.csv")
    with pytest.raises(bd.DataError, match="both match 'a'"):
        bd.fit(net, cases)
    assert bd.fit(net, cases.with_column("a", role="ignored"), prior_count=0)["a"].table.tolist() == [[0, 1]]


def test_merges_formats_of_one_number_into_one_state(tmp_path):
    (tmp_path / "doses.csv").write_text("dose;code\n10;01\n2,5;1\n2,50;1\n1,0;1\n1;1\n-9,0;1\n")
    net = bd.learn(bd.load_cases(tmp_path / "doses.csv", missing=["-9"]), prior_count=0, max_parents=0)
    assert (net["dose"].states, net["code"].states) == (("1", "2,5", "10"), ("01", "1"))
    assert net["dose"].table[0] == pytest.approx([0.4, 0.4, 0.2])


def test_ignores_dates_and_repeated_ids_and_bins_censored_numbers():
    rows = range(60)
    columns = {
        "day": [f"2024-01-{row % 28 + 1:02}" for row in rows],
        "patient_id": [row // 3 for row in rows],
        "level": [row * 1.5 if row % 3 else "<5" for row in rows],
    }
    variables, notices = infer_variables(as_cases(columns))
    assert [(v.name, bool(v.cuts)) for v in variables] == [("level", True)]
    assert "dates" in notices[0] and "an ID" in notices[1]
