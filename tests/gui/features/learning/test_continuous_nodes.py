import pytest
from PySide6.QtCore import Qt

import bayesdesk as bd
from tests.support.mixed_networks import build_crop


@pytest.fixture
def data_panel(driver, open_data, tmp_path):
    driver.open_network(build_crop())
    bd.sample_to_csv(build_crop(), tmp_path / "cases.csv", 300, missing=0.02)
    return open_data(tmp_path / "cases.csv")


def test_learns_equations_as_one_undo_step(driver, data_panel, workbench):
    original = workbench.network
    page = driver.show_page("learn", "Parameters")
    driver.mouse.click(page.start_button)
    assert "Learned 3 linear Gaussian equations." in page.status_label.text()
    assert [row[:2] for row in page.support_table.rows][2:] == [("rain", 2), ("crop", 2), ("price", 1)]
    assert workbench.network["price"] != original["price"]
    driver.keyboard.press_keys("Ctrl+Z")
    assert workbench.network == original


def test_validates_and_predicts_a_continuous_target(driver, data_panel, workbench, dialog_replies, tmp_path):
    data_panel.column_editor.select_column("rain")
    assert data_panel.column_editor.empty_state.isVisibleTo(data_panel.column_editor)
    assert "Read as" not in data_panel.grid.model().index(0, 2).data(Qt.ItemDataRole.ToolTipRole)
    page = driver.show_panel("classifier").page
    assert page.target_picker.name == "price"
    driver.mouse.click(page.validate_button)
    assert page.metrics_table.rows[0][1].startswith("1.") and page.regression_plot.isVisible()
    driver.grid.click_cell(data_panel.grid, 0)
    assert isinstance(workbench.evidence["rain"], bd.Reading) and "± 1.5" in page.prediction_label.text()
    driver.select_variables("season")
    driver.mouse.click(page.selection_checkbox)
    dialog_replies.append(tmp_path / "predicted.csv")
    driver.mouse.click(page.predict_button)
    assert bd.load_cases(tmp_path / "predicted.csv").names[5:8] == (
        "mean price",
        "sd price",
        "predicted season",
    )
