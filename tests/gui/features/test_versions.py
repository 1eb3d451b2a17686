import bayesdesk as bd
from bayesdesk.gui.features.versions.compared_file import ComparedFile

OLD = (
    bd.Network()
    .add("rain", table=[0.2, 0.8], position=(0, 0))
    .add("wet", parents=["rain"], table=[[0.9, 0.1], [0.1, 0.9]], position=(0, 300))
)
NEW = bd.edit.set_table(OLD, "wet", [[0.9, 0.1], [0.4, 0.6]])


def open_saved_network(driver, path):
    bd.save(OLD, path)
    driver.open_file(path)


def test_an_unsaved_change_is_marked_and_reverted_undoably(driver, workbench, tmp_path):
    open_saved_network(driver, tmp_path / "a.bayes")
    workbench.apply_edit("Edit", lambda net: bd.edit.set_table(net, "wet", NEW["wet"].table))
    driver.run_in_palette("compare with saved")
    panel = driver.get_panel("versions")
    assert [row[1] for row in panel.table.rows] == ["~ P(wet | rain=no): yes 0.1 → 0.4, no 0.9 → 0.6"]
    assert driver.canvas.overlay.badges == {"wet": "Δ table"}
    assert [(row[0], row[4]) for row in panel.shifts_view.table.rows] == [("wet = yes", "#1")]
    driver.keyboard.press_keys("Return", target=panel.table)
    grid = driver.get_panel("table").grid
    assert grid.grid_data.changed_cells.tolist() == [[False, False], [True, True]]
    assert "0.1 in the other version" in driver.get_panel("table").status_line.label.text()
    driver.mouse.click(panel.apply_button)
    assert driver.network == OLD and not panel.table.rows and grid.grid_data.changed_cells is None
    driver.keyboard.press_keys("Ctrl+Z")
    assert driver.network == NEW and len(panel.table.rows) == 1


def test_the_banner_offers_to_take_an_external_change(driver, window, workbench, tmp_path):
    open_saved_network(driver, tmp_path / "a.bayes")
    bd.save(NEW.add("slip", parents=["wet"], position=(0, 600)), tmp_path / "a.bayes")
    window.opener.check_external_changes()
    driver.click_banner("Compare")
    panel = driver.get_panel("versions")
    assert driver.canvas.overlay.badges == {"wet": "Δ table, + slip"}
    driver.grid.click_cell(panel.table, 2, 1)
    assert "Also takes #2." in panel.detail.text()
    driver.mouse.click(panel.apply_button)
    assert driver.network["slip"].parents == ("wet",) and driver.network["wet"] == OLD["wet"]
    workbench.services.docks.close_panel("versions")
    assert not driver.canvas.overlay.badges and workbench.compared_version is None


def test_each_tab_has_its_own_comparison_and_errors_are_shown(driver, workbench, tmp_path):
    first = driver.open_network(OLD)
    bd.save(NEW, tmp_path / "b.net")
    panel = driver.show_panel("versions")
    panel.compare_with(ComparedFile(tmp_path / "b.net", is_new=True))
    driver.open_network(NEW)
    assert panel.file is None
    panel.compare_with(ComparedFile(tmp_path / "missing.net", is_new=True))
    driver.wait_until_idle()
    assert "missing.net" in panel.pages.message.hint.text()
    workbench.switch_to_document(first)
    driver.wait_until_idle()
    assert "P(wet | rain=no)" in panel.table.rows[0][1]
