import numpy as np
import pytest
from PySide6.QtCore import QPoint

from bayesdesk.gui.canvas.view import CanvasView
from bayesdesk.model import edits
from bayesdesk.transforms import editing
from tests.support import enumeration, shapes
from tests.support.textbook import build_copy_pair, build_sprinkler

WET_EVIDENCE = {"sprinkler": "yes", "wet": "yes"}


def open_panel(driver, panel_id, network, evidence=None, *selected_names):
    driver.open_network(network)
    driver.workbench.set_evidence("Observe", evidence or {})
    driver.select_variables(*selected_names)
    return driver.show_panel(panel_id)


@pytest.fixture
def overlays(monkeypatch):
    """The current canvas overlays, keyed by owner."""
    overlays_by_owner, set_overlay = {}, CanvasView.set_overlay

    def record_overlay(canvas, owner, overlay, *priority):
        overlays_by_owner[owner] = overlay
        set_overlay(canvas, owner, overlay, *priority)

    monkeypatch.setattr(CanvasView, "set_overlay", record_overlay)
    return overlays_by_owner


def select_by_typing(driver, picker, text):
    driver.keyboard.replace_text(picker.lineEdit(), text)
    picker.completer().popup().hide()
    driver.keyboard.press_keys("Return", target=picker)


def test_sampling_panel_compares_the_methods_and_lists_samples(driver):
    panel = open_panel(driver, "sampling", build_sprinkler(), WET_EVIDENCE, "rain")
    assert panel.exact_label.text() == "Exact value: 0.320388"
    prior, *others = panel.method_table.rows
    assert prior[1] == "declined" and all(abs(row[1] - 0.320388) < 2 * row[2] for row in others)
    curves = {curve.name() for curve in panel.plot.plotItem.listDataItems()}
    assert curves == {"Exact", "Rejection", "Weighting", "Gibbs", "Adaptive"}
    plot_item = panel.plot.plotItem
    assert not plot_item.legend.sceneBoundingRect().intersects(plot_item.vb.sceneBoundingRect())
    row = next(i for i, cells in enumerate(panel.sample_table.rows) if cells[2:] == ("yes",) * 4)
    assert panel.sample_table.get_model_index(row, 1).data() == "0.099"
    driver.grid.click_cell(panel.method_table, 1)
    assert {row[1] for row in panel.sample_table.rows} == {"accepted", "✗ rejected"}
    driver.grid.click_cell(panel.method_table, 0)
    assert "Use rejection" in panel.sample_pane.message.hint.text()


def test_sampling_panel_updates_for_state_and_impossible_evidence(driver, workbench):
    panel = open_panel(driver, "sampling", build_copy_pair())
    select_by_typing(driver, panel.state_picker, "no")
    assert panel.exact_label.text() == "Exact value: 0.7"
    workbench.set_evidence("Observe", {"a": "yes", "b": "no"})
    driver.wait_until_idle()
    assert panel.exact_label.text().startswith("No exact value")
    assert {row[1] for row in panel.method_table.rows} == {"declined", "none usable"}
    assert not panel.plot.plotItem.listDataItems()


def test_joint_panel_builds_a_conditional_table(driver):
    panel = open_panel(driver, "joint", build_sprinkler(), {"wet": "yes"}, "rain", "sprinkler")
    select_by_typing(driver, panel.picker, "clou")
    joint = enumeration.compute_marginal(build_sprinkler(), ["cloudy", "rain", "sprinkler"], {"wet": "yes"})
    assert panel.grid.grid_data.values.sum() == pytest.approx(1)
    item_rect = panel.variable_list.visualItemRect(panel.variable_list.item(2))
    driver.mouse.click(panel.variable_list.viewport(), QPoint(item_rect.left() + 9, item_rect.center().y()))
    assert panel.title_label.text() == "P(rain, sprinkler | cloudy, evidence)"
    rows = joint.reshape(2, 4)
    np.testing.assert_allclose(panel.grid.grid_data.values, rows / rows.sum(axis=1, keepdims=True))
    driver.mouse.click(panel.remove_button)
    assert panel.title_label.text() == "P(rain, sprinkler | evidence)"


def test_joint_panel_rejects_oversized_table_and_reports_cell_count(driver):
    network = shapes.build_binary_chain(30)
    panel = open_panel(driver, "joint", network, None, *network)
    assert panel.message.isVisible() and "1,073,741,824 cells" in panel.message.hint.text()


def test_elimination_panel_steps_to_posterior_and_dims_pruned_nodes(overlays, driver, window):
    panel = open_panel(driver, "elimination", build_sprinkler(), {"sprinkler": "yes"}, "rain")
    assert overlays[panel].dimmed_nodes == {"wet"} and overlays[panel].highlighted_nodes == {"cloudy", "rain"}
    np.testing.assert_allclose(panel.factor_pane.content.grid_data.values.ravel(), [0.04, 0.01, 0.05, 0.2])
    driver.mouse.click(panel.next_button)
    assert overlays[panel].badges == {"cloudy": "summed out"}
    driver.mouse.click(panel.next_button)
    np.testing.assert_allclose(panel.factor_pane.content.grid_data.values.ravel(), [0.3, 0.7])
    window.docks.docks["elimination"].close()
    assert overlays[panel] is None


def test_elimination_order_can_be_changed_and_restored(driver, workbench):
    panel = open_panel(driver, "elimination", shapes.build_binary_chain(4), None, "x3")

    def get_order():
        displayed_names = [panel.order_list.item(row).text() for row in range(panel.order_list.count())]
        assert displayed_names == [dimension.name for dimension in panel.elimination.order]
        return displayed_names

    assert get_order() == ["x0", "x1", "x2"] and panel.elimination.max_factor_size == 4
    driver.mouse.click(panel.later_button)
    driver.mouse.click(panel.later_button)
    assert get_order() == ["x1", "x2", "x0"] and panel.elimination.max_factor_size == 8
    assert "default order" in panel.cost_label.text()
    workbench.set_evidence("Observe", {"x2": "yes"})
    driver.wait_until_idle()
    assert get_order() == ["x1", "x0"]
    driver.mouse.click(panel.reset_button)
    assert "default order" not in panel.cost_label.text() and not panel.reset_button.isEnabled()


def test_moving_node_keeps_selected_step(driver, workbench):
    panel = open_panel(driver, "elimination", build_sprinkler(), None, "wet")
    driver.grid.click_cell(panel.step_table, 1)
    workbench.apply_edit("Move", lambda network: edits.move_variables(network, {"rain": (500, 500)}))
    driver.wait_until_idle()
    assert panel.step_table.current_row == 1


def test_statistics_update_after_edit_and_highlight_clique(overlays, driver, workbench):
    panel = open_panel(driver, "statistics", build_sprinkler())
    assert dict(panel.statistics_table.rows)["Treewidth"] == "2"
    driver.grid.click_cell(panel.clique_table, 0)
    assert overlays[panel].highlighted_nodes > {"sprinkler", "rain"}
    workbench.apply_edit("Delete arc", lambda network: editing.remove_arc(network, "rain", "wet"))
    driver.wait_until_idle()
    assert dict(panel.statistics_table.rows)["Treewidth"] == "1" and overlays[panel] is None


@pytest.mark.parametrize("panel_id", ["sampling", "joint", "elimination", "statistics"])
def test_invalid_cpt_or_closed_document_hides_stale_results(driver, workbench, panel_id):
    panel = open_panel(driver, panel_id, build_sprinkler(), None, "rain")
    results = panel.results
    assert results.content.isVisible()
    workbench.apply_edit("Type", lambda network: editing.set_table(network, "cloudy", [0.5, 0.3]))
    driver.wait_until_idle()
    assert "sums to 0.8" in results.message.hint.text() and not results.content.isVisible()
    workbench.close_document(workbench.document)
    driver.wait_until_idle()
    assert not results.content.isVisible()
