import numpy as np
import pytest

import bayesdesk as bd
from bayesdesk.data.readers.files import as_cases
from bayesdesk.inference.linear_gaussian.equations import find_linear_gaussian
from bayesdesk.model.edits.families import get_family
from bayesdesk.model.expressions.arithmetic_text import format_expression
from tests.support.decisions import build_oil_wildcatter
from tests.support.mixed_networks import build_crop, build_overload, get_numbers, get_texts


def get_parameters(network, name):
    equation = find_linear_gaussian(network, network[name])
    return np.column_stack([equation.coefficients, equation.deviations])


def get_text(network, name):
    return format_expression(network[name].definition.expression, get_family(network, name))


def build_line():
    return bd.edit.add_arc(
        bd.Network().add_continuous("x", "Normal(0, 1)").add_continuous("y", "Normal(0, 1)"), "x", "y"
    )


def test_each_configuration_gets_its_least_squares_fit(tmp_path):
    cases = bd.sample(build_crop(), 500)
    fit = bd.fit_tables(build_crop(), cases)
    for index, season in enumerate(("dry", "wet")):
        rows = np.array(get_texts(cases, "season")) == season
        design = np.column_stack([np.ones(rows.sum()), get_numbers(cases, "rain")[rows]])
        coefficients, (squared_error,), *_ = np.linalg.lstsq(design, get_numbers(cases, "crop")[rows])
        expected = [*coefficients, np.sqrt(squared_error / (rows.sum() - 2))]
        np.testing.assert_allclose(get_parameters(fit.network, "crop")[index], expected, rtol=1e-6)
    assert fit.format_summary(500).startswith(
        "Learned 2 CPTs by counting. Learned 3 linear Gaussian equations."
    )
    assert bd.Engine(fit.network).query({"price": 30.0}).exact
    bd.save(fit.network, tmp_path / "fitted.bayes")
    assert bd.load(tmp_path / "fitted.bayes") == fit.network


def test_the_expression_is_readable_and_uses_every_arc():
    fitted = bd.fit(build_line(), {"x": [0, 1, 2, 3], "y": [6, 2, 0, 0]})
    assert get_text(fitted, "y") == "Normal(5 - 2 * x, 1.414214)"


def test_a_row_weight_equals_repeated_rows():
    weighted = as_cases({"x": [0, 1, 2, 3], "y": [6, 2, 0, 1], "n": [2, 1, 1, 0]}).with_column(
        "n", role="weight"
    )
    assert bd.fit(build_line(), weighted) == bd.fit(build_line(), {"x": [0, 0, 1, 2], "y": [6, 6, 2, 0]})


def test_present_weight_averages_the_mean():
    network = bd.Network().add_continuous("x", "Normal(10, 1)")
    assert get_parameters(bd.fit(network, {"x": [1, 2, 3]}, present_weight=1), "x")[0, 0] == 4


def test_em_removes_the_bias_of_values_missing_at_random():
    rng = np.random.default_rng(0)
    x = rng.normal(5, 2, 3000)
    y = 1 + 2 * x + rng.normal(0, 3, 3000)
    is_observed = y < 13
    fit = bd.fit_tables(build_line(), {"x": np.where(is_observed, x, np.nan), "y": y}, tolerance=1e-11)
    # Anderson's closed form: the regression of x on y in the complete rows, and the moments of all y.
    slope, intercept = np.polyfit(y[is_observed], x[is_observed], 1)
    variance = np.var((x - slope * y)[is_observed]) + slope**2 * y.var()
    np.testing.assert_allclose(
        get_parameters(fit.network, "x")[0], [intercept + slope * y.mean(), variance**0.5], 1e-3
    )
    assert get_parameters(fit.network, "y")[0, 1] == pytest.approx(slope * y.var() / variance, rel=1e-3)
    assert fit.converged and (np.diff(fit.traces[0]) > -1e-6).all()


@pytest.mark.parametrize("missing", [0, 0.2])
def test_the_log_likelihood_is_the_density_of_the_rows(missing):
    network, cases = build_crop(), bd.sample(build_crop(), 120, missing=missing)
    fit = bd.fit_tables(network, cases, prior_count=0)
    engine = bd.Engine(fit.network)
    expected = sum(
        engine.compute_log_probability(
            {
                name: text if network[name].states else float(text)
                for name, text in zip(network, row, strict=True)
                if text
            }
        )
        for row in cases.iterate_rows()
    )
    assert fit.log_likelihood == pytest.approx(expected, abs=0.3 if missing else 1e-6)


def test_em_recovers_a_network_with_missing_discrete_parents():
    fitted = bd.fit(build_crop(), bd.sample(build_crop(), 10_000, missing=0.25))
    assert fitted["season"].table[0, 0] == pytest.approx(0.3, abs=0.015)
    for name in ("rain", "crop", "price"):
        np.testing.assert_allclose(
            get_parameters(fitted, name)[:, -2:], get_parameters(build_crop(), name)[:, -2:], atol=0.12
        )


def test_nonlinear_and_deterministic_expressions_are_unchanged():
    network = (
        build_overload().add_continuous("margin", "strength - load").add_continuous("m", "Normal(margin, 1)")
    )
    fit = bd.fit_tables(network, bd.sample(network, 500).with_column("margin", role="ignored"))
    assert fit.equations == ("strength", "gauge", "m")
    assert all(fit.network[name] == network[name] for name in ("load", "fails", "margin"))
    assert "The expressions of 'load', 'fails' and 'margin' are unchanged" in fit.notices[0]


def test_too_few_or_collinear_records_are_reported():
    fit = bd.fit_tables(build_line(), {"x": [1, 2], "y": [3, 5]})
    assert fit.equations == ("x",) and "'y' are unchanged" in fit.notices[0]
    fit = bd.fit_tables(build_line(), {"x": [1, 1, 1], "y": [3, 4, 5]})
    assert get_parameters(fit.network, "y").tolist() == [[4, 0, 1]] and "collinear" in fit.notices[0]


def test_missing_values_that_em_cannot_handle_are_rejected():
    with pytest.raises(bd.DataError, match=r"Row \d+ has no value for 'load'.*not linear Gaussian"):
        bd.fit(build_overload(), bd.sample(build_overload(), 100, missing=0.2))
    with pytest.raises(bd.DataError, match=r"no values for 'x'.*hidden"):
        bd.fit(build_line(), {"y": [1, 2, 3]})
    with pytest.raises(bd.DataError, match=r"column 'y': 'high' is not a valid value. Expected a number"):
        bd.fit(build_line(), {"x": [1, 2], "y": [1, "high"]})


def test_a_diagram_is_fitted_conditional_on_its_decisions():
    network = build_oil_wildcatter()
    cases = bd.sample(network, 5000)
    fit = bd.fit_tables(network, cases, prior_count=0)
    assert list(fit.case_counts) == ["oil", "seismic"]
    assert all(fit.network[name] == network[name] for name in network if name not in fit.case_counts)
    np.testing.assert_allclose(fit.network["seismic"].table, network["seismic"].table, atol=0.04)
    with pytest.raises(bd.DataError, match=r"no values for 'test'.*option that was taken"):
        bd.fit(network, cases.with_column("test", role="ignored"))
