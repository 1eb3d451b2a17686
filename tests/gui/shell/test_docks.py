import dataclasses

import pytest
from PySide6.QtCore import QByteArray, QPoint, QPointF, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

import bayesdesk as bd
from bayesdesk.gui.framework.panel import Panel
from bayesdesk.gui.framework.specs import Feature, PanelSpec
from bayesdesk.gui.rendering.camera import Camera
from bayesdesk.gui.shell import main_window
from bayesdesk.gui.widgets import settings
from tests.gui.driver.window import Driver


@pytest.fixture
def central_panel(monkeypatch):
    """Register a central panel. Request it before the window."""
    spec = PanelSpec(id="wide", title="Wide", area="center", factory=Panel)
    specs = [spec, dataclasses.replace(spec, id="linked", title="Linked", beside_canvas=True)]
    monkeypatch.setattr(main_window, "FEATURES", (*main_window.FEATURES, Feature(panels=specs)))


def get_exposed_ids(window):
    return {panel_id for panel_id, dock in window.docks.docks.items() if dock.is_exposed}


def test_canvas_has_most_of_the_window_on_opening_a_file(driver, window):
    window.resize(1366, 768)
    for name in ("asia", "oil_wildcatter", "umbrella"):
        driver.open_network(name)
        canvas = driver.workbench.canvas
        assert window.size().toTuple() == (1366, 768)
        assert canvas.width() * canvas.height() >= 0.6 * 1366 * 768, name


def test_cpt_panel_takes_space_only_while_it_has_a_table(driver, window, workbench, qtbot):
    driver.open_network("asia")
    assert not get_exposed_ids(window)
    position = workbench.canvas.get_node_rect("asia").topLeft() + QPoint(30, 10)
    QTest.mousePress(workbench.canvas, Qt.MouseButton.LeftButton, pos=position)
    driver.wait_until_idle()
    assert workbench.selection == ("asia",) and not get_exposed_ids(window)
    QTest.mouseRelease(workbench.canvas, Qt.MouseButton.LeftButton, pos=position)
    qtbot.waitUntil(lambda: get_exposed_ids(window) == {"table"})
    driver.select_variables()
    assert get_exposed_ids(window) == {"table"}
    driver.select_variables("asia")
    driver.keyboard.press_keys("Delete")
    assert not get_exposed_ids(window)


def test_rail_buttons_keep_their_positions_and_toggle_panels(driver, window, workbench):
    driver.open_network("asia")
    rail = window.rail
    positions = {panel_id: button.pos() for panel_id, button in rail.buttons.items()}
    driver.mouse.click(rail.buttons["posteriors"])
    assert get_exposed_ids(window) == {"posteriors"} and rail.buttons["posteriors"].isChecked()
    assert workbench.canvas.visible_area.contains(workbench.canvas.diagram.extent)
    driver.mouse.click(rail.more_button)
    menu = QApplication.activePopupWidget()
    next(action for action in menu.actions() if action.text().startswith("Statistics")).trigger()
    menu.close()
    driver.show_panel("order")
    assert get_exposed_ids(window) == {"order"} and rail.buttons["statistics"].isVisible()
    assert positions == {panel_id: rail.buttons[panel_id].pos() for panel_id in positions}
    driver.mouse.click(rail.buttons["order"])
    assert not get_exposed_ids(window) and rail.buttons["order"].isVisible()
    driver.mouse.click(rail.buttons["order"])
    driver.mouse.click(window.docks.docks["order"].header.close_button)
    assert not get_exposed_ids(window) and not rail.buttons["order"].isVisible()
    assert workbench.canvas.hasFocus()


def test_keys_hide_and_maximize_panels(driver, window, workbench):
    driver.open_network("asia")
    driver.keyboard.press_keys("Alt+1", "Alt+3")
    dock = window.docks.docks["posteriors"]
    size = dock.size()
    driver.keyboard.press_keys("Shift+F12")
    assert get_exposed_ids(window) == {"posteriors"} and not workbench.canvas.isVisible()
    assert dock.width() == window.width() - window.rail.width()
    driver.keyboard.press_keys("Shift+F12")
    assert dock.size() == size
    driver.keyboard.press_keys("F12")
    driver.select_variables("lung")
    assert not get_exposed_ids(window) and workbench.canvas.hasFocus()
    driver.keyboard.press_keys("F12")
    assert get_exposed_ids(window) == {"variables", "posteriors", "table"}


def test_central_tabs_belong_to_their_document(central_panel, driver, window, workbench):
    first = driver.open_network("asia")
    panel = driver.show_panel("wide")
    assert panel.isVisible() and not workbench.canvas.isVisible()
    driver.open_network("sprinkler")
    assert workbench.canvas.isVisible() and not window.view_tabs.isVisible()
    workbench.switch_to_document(first)
    driver.wait_until_idle()
    assert panel.isVisible() and not workbench.canvas.isVisible()
    driver.keyboard.press_keys("Ctrl+F")
    assert workbench.canvas.isVisible() and not panel.isVisible()
    driver.mouse.click_tab(window.view_tabs.bar, 1)
    driver.mouse.click(window.view_tabs.split_button)
    assert panel.isVisible() and abs(panel.width() - workbench.canvas.width()) < 3
    assert driver.show_panel("linked").isVisible() and workbench.canvas.isVisible()
    driver.keyboard.press_keys("Ctrl+Shift+W")
    window.docks.close_panel("wide")
    assert not window.view_tabs.isVisible()


def test_restores_the_layout_and_ignores_obsolete_or_invalid_settings(driver, window):
    driver.open_network("asia")
    driver.show_panel("variables")
    driver.show_panel("statistics")
    window.close()
    store = settings.open_settings()
    store.setValue("layout", QByteArray(b"\0\0\0\xff\0\0\0\0\xfd"))  # as `QMainWindow.saveState` begins
    store.setValue("panels/sizes", "left:300 right:-5 bottom:x nonsense")
    second = Driver(main_window.MainWindow())
    second.window.show()
    second.open_network(bd.example("asia"))
    assert get_exposed_ids(second.window) == {"variables"}
    assert second.window.docks.docks["variables"].width() == 300
    second.workbench.trigger_action("view.reset_layout")
    assert not get_exposed_ids(second.window)
    second.window.close()
    second.window.deleteLater()


def test_cpt_panel_grows_with_the_table_and_does_not_shrink_while_open(driver):
    network = (
        bd.Network().add("a", list("uvwxyz"), position=(0, 0)).add("b", parents=["a"], position=(240, 0))
    )
    driver.open_network(network)
    heights = []
    for name in "aba":
        driver.select_variables(name)
        heights.append(driver.window.docks.docks["table"].height())
    assert heights[0] < heights[1] == heights[2]


def test_side_panel_fits_a_small_diagram_that_was_partly_out_of_view(driver):
    driver.open_network("asia")
    view = driver.canvas.view
    view.set_camera(view.camera.with_pan(QPointF(300, 300)))
    driver.show_panel("posteriors")
    assert view.visible_area.contains(view.diagram.extent)


def test_policy_utilities_fit_the_default_width(driver):
    driver.open_network("oil_wildcatter")
    driver.select_variables("drill")
    table = driver.show_panel("decisions").pages["policy"].table
    assert len(table.rows) > 1 and table.columnViewportPosition(5) <= table.viewport().width()


def open_column(driver, height):
    """Open the nodes `top` and `bottom`, `height` apart, at scale 1 and near the canvas's lower edge."""
    driver.open_network(bd.Network().add("top", position=(0, 0)).add("bottom", position=(0, height)))
    view = driver.canvas.view
    view.set_camera(Camera(1, 400, view.height() - height - 60))
    return view


def test_left_panel_keeps_the_screen_positions_of_nodes(driver, window):
    view = open_column(driver, 200)
    expected = view.mapTo(window, view.get_node_rect("top").topLeft())
    for expected_ids in ({"variables"}, set()):
        window.docks.toggle_panel("variables")
        driver.wait_until_idle()
        assert get_exposed_ids(window) == expected_ids
        offset = view.mapTo(window, view.get_node_rect("top").topLeft()) - expected
        assert offset.manhattanLength() <= 1  # the splitter lays out its handle later


@pytest.mark.parametrize(("gap", "is_scrolled"), [(5, True), (100, False), (-300, False)])
def test_banner_scrolls_only_to_a_selected_node_that_it_covers(driver, gap, is_scrolled):
    view = open_column(driver, 200)
    driver.canvas.click_title("bottom")
    offset = view.height() - gap - view.get_node_rect("bottom").bottom()
    view.set_camera(camera := view.camera.with_pan(QPointF(0, offset)))
    driver.workbench.show_error("The arc would form a cycle.")
    driver.wait_until_idle()
    assert (view.camera != camera) == is_scrolled
    assert view.rect().contains(view.get_node_rect("bottom")) == (gap > 0)


def test_cpt_panel_waits_for_the_second_click_of_a_double_click(driver, window, qapp):
    view = open_column(driver, 200)
    camera, point = view.camera, driver.canvas.get_title_point("bottom")
    qapp.setDoubleClickInterval(60_000)
    driver.canvas.click(point)
    assert not get_exposed_ids(window) and view.camera is camera
    QTest.mouseDClick(view, Qt.MouseButton.LeftButton, pos=point)
    assert view.editor.text == "bottom"


@pytest.mark.parametrize(("height", "is_zoomed"), [(200, False), (500, True)])
def test_cpt_panel_keeps_a_small_diagram_in_view(driver, window, height, is_zoomed):
    view = open_column(driver, height)
    driver.canvas.click_title("top")
    assert get_exposed_ids(window) == {"table"} and view.visible_area.contains(view.diagram.extent)
    assert (view.camera.scale < 1) == is_zoomed


def test_cpt_panel_scrolls_a_large_diagram_to_the_selection_and_avoids_the_minimap(driver, qtbot):
    network = bd.Network()
    for index in range(20):
        network = network.add(f"n{index}", position=(index % 5 * 530, index // 5 * 380))
    driver.open_network(network)
    view = driver.canvas.view
    scale, minimap_size = view.camera.scale, view.minimap.size()
    driver.canvas.click_title("n19")
    qtbot.waitUntil(lambda: view.minimap.size() != minimap_size)
    rect = view.get_node_rect("n19")
    assert view.camera.scale == scale and view.rect().contains(rect)
    assert view.minimap.isVisible() and not view.minimap.geometry().intersects(rect)


def test_new_node_stays_in_view_when_typed_states_extend_it(driver):
    view = open_column(driver, 200)
    driver.canvas.double_click(QPoint(800, view.height() - 60))
    driver.keyboard.type_text("level: a, b, c, d, e, f, g\n")
    assert view.rect().contains(view.get_node_rect("level"))
