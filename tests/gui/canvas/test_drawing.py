import pytest
from PySide6.QtCore import QCoreApplication, QEvent, QPoint, QPointF, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from bayesdesk.gui.canvas import editing
from bayesdesk.gui.canvas.hints import describe_hit
from bayesdesk.gui.rendering.diagram import Arc
from bayesdesk.inference.engine import Engine
from bayesdesk.model import edits
from bayesdesk.model.diagram import Note
from bayesdesk.model.edits.annotations import set_arc_note, set_arc_sign
from bayesdesk.model.network import Network
from tests.gui.canvas.steps import get_editor_message, get_painted_texts

SHIFT = Qt.KeyboardModifier.ShiftModifier


def test_creates_three_nodes_and_two_arcs_in_four_undo_steps(driver):
    document = driver.open_network(Network())
    driver.canvas.double_click(QPoint(120, 60))
    driver.keyboard.type_text("Rain: yes, no, maybe\n")
    driver.canvas.double_click(QPoint(420, 60))
    driver.keyboard.type_text("Garden hose\n")
    driver.canvas.drag(driver.canvas.get_handle_point("Rain"), QPoint(270, 220))
    driver.keyboard.type_text("Wet\n")
    driver.canvas.drag(driver.canvas.get_handle_point("Garden_hose"), driver.canvas.get_title_point("Wet"))
    assert driver.network["Rain"].states == ("yes", "no", "maybe")
    assert driver.network["Garden_hose"].label == "Garden hose"
    assert driver.network["Wet"].parents == ("Rain", "Garden_hose")
    assert driver.canvas.view.scene.get_probabilities(driver.network["Rain"]) == pytest.approx([1 / 3] * 3)
    for _ in range(4):
        document.undo()
    assert not driver.network and document.undo_label is None


def test_duplicate_name_keeps_editor_open_until_escape(driver, document):
    driver.canvas.double_click(driver.canvas.get_title_point("hose"))
    driver.keyboard.type_text("rain\n")
    assert "already" in get_editor_message(driver) and driver.canvas.view.editor.text == "rain"
    driver.keyboard.press_keys("Esc")
    assert driver.canvas.view.editor is None and not document.modified


def test_tab_advances_from_title_through_states(driver, document):
    driver.canvas.double_click(driver.canvas.get_title_point("rain"))
    driver.keyboard.type_text("storm\t")
    driver.keyboard.type_text("heavy\t")
    driver.keyboard.type_text("none\n")
    assert driver.network["storm"].states == ("heavy", "none")
    assert driver.network["storm"].table.tolist() == [[0.2, 0.8]]


def test_double_click_renames_state_without_observing(driver, document):
    driver.canvas.double_click(driver.canvas.get_state_point("rain", "no"))
    driver.keyboard.type_text("dry\n")
    assert driver.network["rain"].states == ("yes", "dry") and not document.evidence


def test_commits_pending_input_on_request(driver, document, workbench):
    driver.canvas.double_click(driver.canvas.get_title_point("rain"))
    driver.keyboard.type_text("storm")
    workbench.input_commit_requested.emit()
    assert "storm" in driver.network


def test_highlights_cycle_during_drag_and_rejects_arc(driver, document):
    driver.canvas.drag(
        driver.canvas.get_handle_point("slip"), driver.canvas.get_title_point("rain"), release=False
    )
    cycle = {("slip", "rain"), ("rain", "wet"), ("wet", "slip")}
    assert driver.canvas.overlay.rejected_arcs == cycle
    QTest.mouseRelease(
        driver.canvas.view, Qt.MouseButton.LeftButton, pos=driver.canvas.get_title_point("rain")
    )
    assert "slip → rain → wet → slip" in driver.canvas.overlay.title and not document.modified
    driver.canvas.click(QPoint(5, 100))
    assert not driver.canvas.overlay.rejected_arcs


def test_moves_rubber_band_selection_in_one_undo_step(driver, document, lawn_network):
    driver.canvas.drag(driver.canvas.map_to_screen(-110, -45), driver.canvas.map_to_screen(250, 10))
    assert document.selection == ("rain", "hose")
    driver.canvas.drag(
        driver.canvas.get_title_point("rain"), driver.canvas.get_title_point("rain") + QPoint(-60, 25)
    )
    (x, y), scale = driver.network["rain"].position, driver.canvas.view.camera.scale
    assert (x, y) == pytest.approx((-60 / scale, 25 / scale), abs=1)
    assert driver.network["hose"].position == (x + 240, y)
    document.undo()
    assert driver.network is lawn_network


def test_escape_cancels_drag(driver, document):
    initial_rect = driver.canvas.view.get_node_rect("rain")
    driver.canvas.drag(
        driver.canvas.get_title_point("rain"),
        driver.canvas.get_title_point("rain") + QPoint(50, 50),
        release=False,
    )
    driver.keyboard.press_keys("Esc")
    QTest.mouseRelease(driver.canvas.view, Qt.MouseButton.LeftButton)
    assert not document.modified and driver.canvas.view.scene.diagram is driver.canvas.view.diagram
    assert driver.canvas.view.get_node_rect("rain") == initial_rect


def test_shift_click_toggles_selection(driver, document):
    driver.canvas.click_title("rain")
    driver.canvas.click_title("slip", SHIFT)
    assert document.selection == ("rain", "slip")
    driver.canvas.click_title("rain", SHIFT)
    assert document.selection == ("slip",)


def test_aligns_and_distributes_nodes(driver, document, workbench):
    document.select_variables(["rain", "hose", "slip"])
    workbench.trigger_action("canvas.align_tops")
    assert {driver.network[name].position[1] for name in document.selection} == {0}
    workbench.trigger_action("canvas.distribute_across")
    assert [driver.network[name].position[0] for name in ("rain", "slip", "hose")] == [0, 180, 360]


def test_deletion_averages_cpt_over_parent_prior(driver, document):
    driver.canvas.click(driver.canvas.get_arc_point("rain", "wet"))
    assert driver.canvas.view.scene.selected_arcs == {Arc("rain", "wet")}
    driver.keyboard.press_keys("Del")
    assert driver.network["wet"].table[:, 0] == pytest.approx([0.92, 0.16])
    driver.canvas.click_title("hose")
    driver.keyboard.press_keys("Del")
    assert driver.network["wet"].table[0, 0] == pytest.approx(0.464)


def test_arc_reversal_previews_added_arcs(driver, document, window, lawn_network):
    driver.canvas.click(driver.canvas.get_arc_point("rain", "wet"))
    driver.keyboard.press_keys("R")
    assert driver.canvas.overlay.proposed_arcs == {("hose", "rain")} and not document.modified
    window.banners.banners_by_key["question"].buttons[0].click()
    driver.wait_until_idle()
    assert set(driver.network["rain"].parents) == {"wet", "hose"}
    QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)  # as the event loop does
    assert not driver.canvas.overlay.proposed_arcs
    assert Engine(driver.network).joint(list(lawn_network)) == pytest.approx(
        Engine(lawn_network).joint(list(lawn_network))
    )


def test_cuts_and_pastes_between_tabs(driver, document, lawn_network):
    driver.canvas.click_title("wet")
    driver.canvas.click_title("slip", SHIFT)
    driver.keyboard.press_keys("Ctrl+X")
    assert list(driver.network) == ["rain", "hose"]
    target_document = driver.open_network(Network())
    driver.keyboard.press_keys("Ctrl+V", "Ctrl+V")
    assert list(target_document.network) == [
        "wet",
        "slip",
        "wet_2",
        "slip_2",
    ] and target_document.selection == (
        "wet_2",
        "slip_2",
    )
    assert target_document.network["wet"].table[0, 0] == pytest.approx(0.464)
    assert target_document.network["slip_2"].parents == ("wet_2",)
    assert target_document.network["wet"].position != target_document.network["wet_2"].position


def test_duplicate_preserves_parents(driver, document):
    driver.canvas.click_title("wet")
    driver.keyboard.press_keys("Ctrl+D")
    assert driver.network["wet_2"].parents == ("rain", "hose")
    assert driver.network["wet_2"].definition == driver.network["wet"].definition
    assert driver.network["wet_2"].id != driver.network["wet"].id


def test_adds_resizes_moves_colors_and_deletes_note(driver, document, workbench):
    driver.keyboard.press_keys("T", "Esc")
    assert not document.modified
    driver.canvas.click(driver.canvas.map_to_screen(-300, 100), button=Qt.MouseButton.RightButton)
    menu = QApplication.activePopupWidget()
    next(item for item in menu.actions() if item.text().startswith("Add Note")).trigger()
    menu.close()
    driver.wait_until_idle()
    driver.keyboard.type_text("First")
    driver.keyboard.press_keys("Shift+Return")
    driver.keyboard.type_text("second\n")
    (note,) = driver.network.notes
    assert note.text == "First\nsecond" and note.position == pytest.approx((-300, 100), abs=2)
    driver.canvas.drag(driver.canvas.map_to_screen(-43, 120), driver.canvas.map_to_screen(-103, 120))
    driver.canvas.drag(driver.canvas.map_to_screen(-200, 120), driver.canvas.map_to_screen(-200, 170))
    workbench.trigger_action("canvas.color_green")
    (note,) = driver.network.notes
    assert (note.width, note.position[1]) == pytest.approx((200, 150), abs=3) and note.color
    driver.keyboard.press_keys("Del")
    assert not driver.network.notes


def test_selects_and_deletes_temporal_arcs_individually(driver, lawn_network):
    dynamic_network = edits.add_arc(edits.add_arc(lawn_network, "hose", "hose", 1), "wet", "slip", 2)
    driver.open_network(dynamic_network)
    for arc in (Arc("hose", "hose", 1), Arc("wet", "slip", 2)):
        driver.canvas.click(driver.canvas.get_arc_point(*arc))
        assert driver.canvas.view.scene.selected_arcs == {arc}
        driver.keyboard.press_keys("Del")
    assert driver.network.max_lag == 0 and driver.network["slip"].parents == ("wet",)


def test_automatic_layout_fits_viewport_in_one_undo_step(driver):
    overlapping_network = Network().add("a", position=(0, 0)).add("b", parents=["a"], position=(5, -5))
    document = driver.open_network(overlapping_network)
    driver.keyboard.press_keys("Ctrl+Shift+L")
    assert driver.canvas.view.get_node_rect("a").bottom() < driver.canvas.view.get_node_rect("b").top()
    assert driver.canvas.view.visible_area.contains(driver.canvas.view.diagram.extent)
    document.undo()
    assert driver.network is overlapping_network


def test_move_preserves_displayed_positions_of_unpositioned_nodes(driver):
    driver.open_network(Network().add("a").add("b", parents=["a"]))
    initial_rect = driver.canvas.view.get_node_rect("b")
    driver.canvas.drag(driver.canvas.get_title_point("a"), driver.canvas.get_title_point("a") + QPoint(90, 0))
    assert (driver.canvas.view.get_node_rect("b").center() - initial_rect.center()).manhattanLength() <= 1


def test_builds_network_and_enters_evidence_by_keyboard(driver):
    document = driver.open_network(Network())
    driver.keyboard.press_keys("N")
    driver.keyboard.type_text("a\n")
    driver.keyboard.press_keys("C")
    driver.keyboard.type_text("b: low, mid, high\n")
    driver.keyboard.press_keys("C")
    driver.keyboard.type_text("c\n")
    driver.keyboard.press_keys("Up", "Up", "A", "Down", "Down", "Return")
    assert driver.network["c"].parents == ("b", "a")
    driver.keyboard.press_keys("Up", "Return", "Down", "Space")
    assert document.evidence["b"].state == "mid"
    assert "b = mid" in driver.canvas.view.accessibleDescription()
    driver.keyboard.press_keys("Esc", "3")
    assert document.evidence["b"].state == "high"
    x, y = driver.network["b"].position
    driver.keyboard.press_keys("Ctrl+Right", "Ctrl+Right")
    assert driver.network["b"].position == (x + 20, y)
    document.undo()
    assert driver.network["b"].position == (x, y)
    driver.keyboard.press_keys("]", "]", "Del")
    assert driver.network["c"].parents == ("a",)


def test_note_editor_appends_typed_text(driver, lawn_network):
    driver.open_network(lawn_network.replace(notes=[Note("Wet", (300, 150))]))
    driver.canvas.double_click(driver.canvas.map_to_screen(320, 160))
    driver.keyboard.type_text(" grass\n")
    assert driver.network.notes[0].text == "Wet grass"


def test_draws_and_describes_the_sign_and_note_of_an_arc(driver, document):
    document.apply_edit("Sign", lambda net: set_arc_sign(net, "rain", "wet", "raises"))
    document.apply_edit("Sign", lambda net: set_arc_sign(net, "hose", "wet", "lowers"))
    document.apply_edit("Note", lambda net: set_arc_note(net, "hose", "wet", "<b>survey</b>"))
    assert {"+", "− · note"} <= set(get_painted_texts(driver))
    view = driver.canvas.view
    hit = view.mouse.find_hit_at(driver.canvas.get_arc_point("hose", "wet").toPointF())
    assert describe_hit(view.scene, hit).endswith("declared to lower 'wet'.\n<b>survey</b>")
    document.undo()
    assert "−" in get_painted_texts(driver)


def test_key_adds_a_node_near_the_pointer_if_a_neighbor_is_slightly_too_close(driver, monkeypatch):
    driver.open_network(Network().add("a", position=(0, 0)))
    view = driver.canvas.view
    pointer = QPointF(0, view.diagram.get_node_rect("a").bottom() + 35)
    monkeypatch.setattr(editing, "get_pointer_position", lambda context: pointer)
    driver.keyboard.press_keys("N")
    assert view.get_node_geometry("Node").header_rect.center().x() == 0
    assert 0 < view.get_node_geometry("Node").header_rect.center().y() - pointer.y() < 40
