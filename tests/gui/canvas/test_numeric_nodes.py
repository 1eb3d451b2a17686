import math

import numpy as np
import pytest
from PySide6.QtCore import QPoint

from bayesdesk.gui.rendering.density_plot import DensitySeries, compute_axis_range
from bayesdesk.inference.hybrid.mixture_summary import summarize_mixture
from bayesdesk.inference.summary import HistogramSummary
from bayesdesk.model.domains import Intervals
from bayesdesk.model.edits import add_arc
from bayesdesk.model.evidence.findings import Between, Do, Reading
from bayesdesk.model.network import Network
from tests.gui.canvas.steps import get_editor_message, get_painted_texts, type_on_node
from tests.support.node_kinds import build_numeric_network


@pytest.fixture
def document(driver):
    return driver.open_network(build_numeric_network())


def add_typed_node(driver, point, text):
    driver.canvas.double_click(point)
    driver.keyboard.type_text(text + "\n")


def test_shows_mean_and_deviation_with_unit_and_axis(driver, document, window):
    assert {"32 ± 25.1 m", "100 ± 15 kN", "100 ± 21.2", "75", "125"} <= set(get_painted_texts(driver))
    assert "exact" in window.status_bar.summary.text()


def test_unbounded_interval_has_no_mean_until_it_is_excluded(driver):
    domain = Intervals([0, 18, float("inf")])
    driver.open_network(
        Network().add("age", ["0-18", "18+"], table=[0.2, 0.8], domain=domain, position=(0, 0))
    )
    assert "no mean" in get_painted_texts(driver)
    driver.canvas.click_state("age", "0-18")
    assert "9 ± 5.2" in get_painted_texts(driver)


def test_typed_declaration_makes_intervals_with_a_unit(driver):
    driver.open_network(Network())
    add_typed_node(driver, QPoint(200, 60), "Temperature (K): 0-10, 10-15, 15-30")
    assert driver.network["Temperature"].domain == Intervals([0, 10, 15, 30], "K")


def test_typed_equations_build_a_rare_failure_that_is_readable(driver, window):
    document = driver.open_network(Network())
    add_typed_node(driver, QPoint(140, 50), "load = Normal(100, 15)")
    add_typed_node(driver, QPoint(440, 50), "strength = Normal(195, 13)")
    add_typed_node(driver, QPoint(290, 240), "fails = load > strength")
    assert [node.kind for node in driver.network.variables] == ["continuous", "continuous", "chance"]
    assert driver.network["fails"].parents == ("load", "strength")
    texts = [text.removeprefix("≈") for text in get_painted_texts(driver)]
    assert "8.5e-7" in texts and "expression" in texts
    for _ in range(3):
        document.undo()
    assert not driver.network


def test_approximate_density_is_marked_with_its_error(driver, window):
    driver.open_network(
        Network().add_continuous("a", "Uniform(0, 1)").add_continuous("b", "LogNormal(a, 0.5)")
    )
    texts = get_painted_texts(driver)
    assert any(text.startswith("≈ 1.9") for text in texts) and any(text.startswith("error") for text in texts)
    assert "approximate" in window.status_bar.summary.text()


def test_node_that_discretisation_does_not_affect_is_not_marked_as_approximate(driver):
    driver.open_network(Network().add_continuous("x", "Gamma(2, 1)").add("coin", table=[0.25, 0.75]))
    assert not driver.workbench.snapshot.result.exact and "25.0%" in get_painted_texts(driver)


def test_bad_expression_stays_in_the_field_with_its_cause(driver, document):
    add_typed_node(driver, driver.canvas.map_to_screen(0, 160), "total = laod + 1")
    assert "laod" in get_editor_message(driver) and driver.canvas.view.editor.text == "total = laod + 1"
    assert driver.canvas.view.editor.field.cursorPosition() == 8
    driver.keyboard.replace_text(driver.canvas.view.editor.field, "total = load + 1\n")
    assert "101 ± 15" in get_painted_texts(driver)


def test_failing_expression_names_its_node_in_a_banner(driver, window):
    network = Network().add_continuous("x", "Normal(0, 1)").add_continuous("root", "sqrt(x)")
    driver.open_network(network)
    assert "root" in window.banners.text and window.status_bar.summary.text() == "No result"


def test_value_typed_on_a_continuous_node_updates_its_parent(driver, document):
    type_on_node(driver, "gauge", "130\n")
    assert document.evidence["gauge"] == Reading(130)
    assert {"= 130", "115 ± 10.6 kN"} <= set(get_painted_texts(driver))
    driver.keyboard.press_keys("Return")
    assert driver.canvas.view.editor.text == "130"
    driver.keyboard.press_keys("Backspace", "Return")
    assert not document.evidence and "gauge" in driver.network


@pytest.mark.parametrize(("text", "expected"), [("23", Reading(23)), (">=30", Between(30))])
def test_typing_on_a_selected_numeric_node_enters_a_value_and_not_a_state_index(
    driver, document, text, expected
):
    driver.canvas.click_title("depth")
    driver.keyboard.type_text(text[0])
    driver.keyboard.type_text(text[1:] + "\n")
    assert document.evidence["depth"] == expected


def test_range_typed_on_an_interval_node_weights_its_states(driver, document):
    driver.canvas.click_title("depth")
    driver.keyboard.press_keys("=")
    driver.keyboard.type_text("> 30 m\n")
    assert document.evidence["depth"] == Between(30, includes_low=False)
    assert driver.canvas.view.scene.get_probabilities(driver.network["depth"]) == pytest.approx(
        [0, 0, 0.5, 0.5]
    )
    assert "> 30 m" in get_painted_texts(driver)


def test_value_outside_the_domain_is_rejected_in_place(driver, document, window):
    type_on_node(driver, "depth", "230\n")
    assert "from 0 to 100" in get_editor_message(driver) and not window.banners.text
    driver.canvas.click(QPoint(5, 5))
    assert "outside the domain" in window.banners.text and not document.evidence


def test_findings_panel_enters_a_range_and_an_intervention(driver, document):
    driver.select_variables("gauge")
    panel = driver.show_panel("evidence")
    driver.keyboard.replace_text(panel.editor.reading_field, "90..120\n")
    assert document.evidence["gauge"] == Between(90, 120) and panel.table.rows[0][0] == "gauge 90 to 120"
    driver.select_combo_item(panel.editor.kind_combo, "Intervention")
    driver.keyboard.replace_text(panel.editor.reading_field, "130\n")
    assert document.evidence["gauge"] == Do(130)
    assert {"= 130", "100 ± 15 kN"} <= set(get_painted_texts(driver))


def test_scenario_restores_typed_findings(driver, document, workbench):
    type_on_node(driver, "load", "> 110\n")
    evidence, panel = document.evidence, driver.show_panel("cases").saved_page
    driver.mouse.click(panel.save_button)
    driver.keyboard.type_text("Heavy\n")
    assert "load &gt; 110 kN" in panel.case_list.item(0).toolTip()
    workbench.trigger_action("evidence.clear")
    driver.grid.click_cell(panel.case_list, 0)
    assert document.evidence == evidence


def test_posteriors_panel_lists_mean_deviation_and_quantiles(driver, document):
    type_on_node(driver, "gauge", "130\n")
    panel = driver.show_panel("posteriors")
    driver.mouse.click(panel.sort_button)
    rows = list(panel.table.iterate_export_rows(range(len(panel.table.rows))))
    assert [node.name for node in panel.table.posteriors.variables] == ["load", "depth", "gauge"]
    values = {(name, title): cells for name, title, *cells in rows[1:]}
    assert values["depth", "95% quantile"] == pytest.approx([87.5, 87.5])
    assert values["load", "Mean"] == pytest.approx([115, 100])
    assert values["load", "Std. dev."] == pytest.approx([15 / math.sqrt(2), 15])


def test_typed_range_narrows_the_mean_at_a_step_of_a_dynamic_network(driver):
    network = Network().add("level", ["0-10", "10-20"], table=[0.5, 0.5], position=(0, 0))
    driver.open_network(add_arc(network, "level", "level", lag=1))
    type_on_node(driver, "level", "5..12\n")
    assert "8.5 ± 2.02" in get_painted_texts(driver)


@pytest.mark.parametrize(
    "summary",
    [
        summarize_mixture(np.array([0.7, 0.3]), np.array([0.0, 9]), np.array([1.0, 0.5])),
        summarize_mixture(np.array([0.5, 0.3, 0.2]), np.array([-4.0, 0, 6]), np.array([0.0, 1, 0])),
        HistogramSummary(5, 3, np.array([0.0, 8]), np.array([2.0, 10]), np.array([0.5, 0.5])),
    ],
)
def test_axis_spans_the_exact_outer_quantiles(summary):
    low, high = map(summary.get_quantile, (0.001, 0.999))
    margin = 0.04 * (high - low)
    axis_range = compute_axis_range([DensitySeries.from_summary(summary)])
    assert axis_range == pytest.approx((low - margin, high + margin), abs=0.05)
