"""Opening and saving in the window changes only what the user edited."""

import dataclasses
import warnings

import numpy as np
import pytest
from PySide6.QtCore import QPoint

import bayesdesk as bd
from bayesdesk.formats.files import losses, read_network
from bayesdesk.gui.shell.recovery import get_recovery_directory
from bayesdesk.layout.node_sizes import compute_node_size
from bayesdesk.layout.overlap_removal import has_overlapping_boxes
from bayesdesk.model.diagram import Note
from bayesdesk.model.evidence.evidence_set import SAVED_EVIDENCE_CASE_NAME
from bayesdesk.model.modules.propagation import propagate_edit
from bayesdesk.session.autosave import read_autosave
from bayesdesk.session.live_inference import LiveInference

SUFFIXES = ("bayes", "xdsl", "net", "dne", "bif", "xmlbif", "uai")


def build_network(positioned=True):
    """Return a chain on a 3 by 3 grid that is too dense for nodes with bars."""
    network = bd.Network(notes=[Note("A comment", (300.0, -20.0))])
    for index in range(9):
        position = (100.0 + 90 * (index % 3), 60.0 + 50 * (index // 3)) if positioned else None
        parents, table = ([f"n{index - 1}"], [[0.5, 0.5], [0.25, 0.75]]) if index else ([], [0.5, 0.5])
        network = network.add(f"n{index}", parents=parents, table=table, position=position)
    return bd.edit.save_case(network, SAVED_EVIDENCE_CASE_NAME, {"n8": "yes"})


def write_unsigned(network, path):
    """Write `network` as another program would, without the signature comment."""
    bd.save(network, path)
    path.write_bytes(path.read_bytes().replace(b"Written by bayesdesk.", b"Another program."))
    return path


def get_positions(network):
    return {variable.name: variable.position for variable in network.variables}


def has_overlap(network):
    centers = np.array([variable.position for variable in network.variables])
    return has_overlapping_boxes(
        centers, np.array([compute_node_size(variable) for variable in network.variables])
    )


def open_in_only_tab(driver, path):
    for document in driver.workbench.documents:
        driver.workbench.close_document(document)
    return driver.open_file(path)


def edit_first_cell(driver, name, text="0.125"):
    grid = driver.show_panel("table").grid
    driver.select_variables(name)
    driver.grid.click_cell(grid, 0)
    grid.setFocus()
    driver.keyboard.type_text(text + "\n")


def assert_one_cell_edit_matches_api(driver, path, dialog_replies):
    """Edit one cell, whose row the editor keeps normalised, and compare the file with the API's."""
    loaded = read_network(path)
    original, original_path = loaded.network, path
    editable = [
        v for v in original.variables if type(v.definition).__name__ == "FullTable" and not v.is_input
    ]
    if not editable:  # every node is an equation
        return
    variable = min(editable, key=lambda v: (len(v.states) < 2, np.isnan(v.table).any(), len(v.states)))
    document = open_in_only_tab(driver, path)
    edit_first_cell(driver, variable.name)
    edited = document.network[variable.name].definition
    assert edited.parameters[0, 0] == 0.125
    np.testing.assert_array_equal(edited.parameters[1:], variable.definition.parameters[1:])
    expected = propagate_edit(original, original.with_variables([variable.replace(definition=edited)]))
    format = loaded.format
    try:
        assert all("unrolled" in loss for loss in losses(original, format))
        is_lossless = not losses(expected, format)  # the edit can invalidate a stored expression
    except bd.BayesdeskError:
        is_lossless = False
    if not is_lossless:
        format, path = "bayes", path.with_suffix(".bayes")
        dialog_replies += ["Save as .bayes…", path] if loaded.format.writable else [path]
    driver.keyboard.press_keys("Ctrl+S")
    assert not document.modified
    expected_path = path.with_name(f"expected{path.suffix}")
    bd.save(expected, expected_path, format)
    assert path.read_bytes() == expected_path.read_bytes()
    if path == original_path:
        assert bd.load(path) == expected


@pytest.mark.parametrize("positioned", [True, False])
@pytest.mark.parametrize("suffix", SUFFIXES)
def test_editing_one_cell_changes_nothing_else(driver, tmp_path, dialog_replies, suffix, positioned):
    path = write_unsigned(build_network(positioned), tmp_path / f"grid.{suffix}")
    assert_one_cell_edit_matches_api(driver, path, dialog_replies)
    displayed = driver.workbench.network
    assert not dialog_replies.prompts and not has_overlap(displayed)
    assert get_positions(open_in_only_tab(driver, path).network) == get_positions(displayed)


@pytest.mark.parametrize("directory", ["xdsl", "dsl", "net", "dne", "bif", "xmlbif", "uai"])
def test_editing_one_cell_of_a_public_file_changes_nothing_else(
    driver, tmp_path, dialog_replies, shared, monkeypatch, directory
):
    # Inference would take most of the time.
    monkeypatch.setattr(LiveInference, "submit_query", lambda *arguments: None)
    failures, file_count = {}, 0
    # Each file takes a second in the window. The round-trip tests of the formats cover all of them.
    for source in sorted((shared / "files" / directory).iterdir())[::3]:
        try:
            with warnings.catch_warnings(action="ignore"):
                bd.load(source)
        except bd.BayesdeskError:
            continue
        file_count += 1
        try:
            assert_one_cell_edit_matches_api(driver, source.copy_into(tmp_path), dialog_replies)
        except AssertionError as error:
            failures[source.name] = str(error)[:200]
    assert file_count and not failures


def test_a_moved_node_is_scaled_into_the_coordinates_of_the_file(driver, tmp_path):
    path = write_unsigned(build_network(), tmp_path / "grid.xdsl")
    original, document = bd.load(path), open_in_only_tab(driver, path)
    driver.canvas.drag_node("n8", QPoint(40, 60))
    displayed = document.network
    driver.keyboard.press_keys("Ctrl+S")
    saved = bd.load(path)
    assert saved.with_variables([original["n8"]]) == original
    origin, neighbor, moved = (np.array(displayed[name].position) for name in ("n0", "n4", "n8"))
    expected = (100, 60) + (moved - origin) / (neighbor - origin) * (90, 50)
    assert saved["n8"].position == pytest.approx(expected, abs=1.5) and expected[1] > 170
    reopened = open_in_only_tab(driver, path).network
    for name, position in get_positions(displayed).items():
        assert reopened[name].position == pytest.approx(position, abs=2)


def test_added_nodes_and_moved_notes_reopen_where_they_were_displayed(driver, tmp_path):
    path = write_unsigned(build_network(), tmp_path / "grid.bayes")
    document = open_in_only_tab(driver, path)
    note = dataclasses.replace(document.network.notes[0], position=(1500.0, 700.0))
    document.apply_edit("Add", lambda net: net.add("added", position=(-300.0, 900.0)).replace(notes=[note]))
    driver.keyboard.press_keys("Ctrl+S")
    assert get_positions(bd.load(path)).items() >= get_positions(build_network()).items()
    reopened = open_in_only_tab(driver, path).network
    assert reopened["added"].position == pytest.approx((-300, 900), abs=2)
    assert reopened.notes[0].position == pytest.approx(note.position, abs=2)


@pytest.mark.parametrize("positioned", [True, False])
def test_retitling_and_an_undone_move_keep_the_stored_positions(driver, tmp_path, positioned):
    path = write_unsigned(build_network(positioned), tmp_path / "grid.bayes")
    document = open_in_only_tab(driver, path)
    driver.canvas.drag_node("n4", QPoint(30, 30))
    driver.keyboard.press_keys("Ctrl+Z", "F2")
    driver.keyboard.type_text("A title that is long enough for a second line")
    driver.keyboard.press_keys("Return", "Ctrl+S")
    saved = bd.load(path)
    assert not document.modified and saved.variables[4].title.startswith("A title")
    assert list(get_positions(saved).values()) == list(get_positions(build_network(positioned)).values())


def test_moving_a_node_of_an_automatic_layout_stores_that_layout(driver, tmp_path):
    path = write_unsigned(build_network(positioned=False), tmp_path / "grid.bayes")
    document = open_in_only_tab(driver, path)
    driver.canvas.drag_node("n4", QPoint(0, 150))
    driver.keyboard.press_keys("Ctrl+S")
    assert bd.load(path) == document.network == open_in_only_tab(driver, path).network


@pytest.mark.parametrize("positioned", [True, False])
def test_lay_out_stores_the_displayed_positions_as_one_undo_step(driver, tmp_path, positioned):
    path = write_unsigned(build_network(positioned), tmp_path / "grid.bayes")
    document = open_in_only_tab(driver, path)
    driver.workbench.canvas.setFocus()
    driver.keyboard.press_keys("Ctrl+Shift+L")
    assert document.modified
    driver.keyboard.press_keys("Ctrl+S")
    assert bd.load(path) == document.network
    driver.keyboard.press_keys("Ctrl+Z")
    driver.keyboard.press_keys("Ctrl+S")
    assert bd.load(path) == build_network(positioned) and document.undo_label is None


def test_save_as_and_recovery_keep_the_stored_positions(driver, tmp_path, dialog_replies, qtbot):
    path = write_unsigned(build_network(), tmp_path / "grid.xdsl")
    original, document = bd.load(path), open_in_only_tab(driver, path)
    edit_first_cell(driver, "n0")
    driver.window.autosaver.flush_dirty_documents()
    qtbot.waitUntil(lambda: not driver.window.autosaver.busy)
    recovered = read_autosave(next(get_recovery_directory().glob("*/*.autosave")))
    assert (recovered.network, recovered.evidence) == (document.network, document.evidence)
    driver.workbench.open_document(recovered)
    for index, saved_document in enumerate((document, recovered)):
        driver.workbench.switch_to_document(saved_document)
        (output_directory := tmp_path / str(index)).mkdir()
        dialog_replies.append(output_directory / "copy.bayes")
        driver.keyboard.press_keys("Ctrl+Shift+S")
        assert bd.load(output_directory / "copy.bayes").with_variables([original["n0"]]) == original


def test_reload_and_its_undo_each_save_their_own_stored_positions(driver, tmp_path):
    path = write_unsigned(build_network(), tmp_path / "grid.xdsl")
    first = bd.load(path)
    open_in_only_tab(driver, path)
    second = bd.load(write_unsigned(bd.edit.move_variables(first, {"n8": (1400, 300)}), path))
    driver.window.opener.check_external_changes()
    driver.click_banner("Reload")
    driver.keyboard.press_keys("Ctrl+S")
    assert bd.load(path) == second
    driver.keyboard.press_keys("Ctrl+Z", "Ctrl+S")
    assert bd.load(path) == first


def test_saved_evidence_of_a_dynamic_network_is_not_saved_as_a_series(driver, tmp_path):
    original = bd.edit.add_arc(build_network(), "n1", "n1", 1)
    path = write_unsigned(original, tmp_path / "dynamic.bayes")
    assert list(open_in_only_tab(driver, path).evidence) == ["n8"]
    edit_first_cell(driver, "n0")
    driver.keyboard.press_keys("Ctrl+S")
    assert bd.load(path).with_variables([original["n0"]]) == original


def test_one_overlapping_pair_does_not_move_the_other_nodes(driver, tmp_path):
    network = bd.Network()
    for index, position in enumerate([(0, 0), (20, 10), (600, 0), (0, 400), (600, 400)]):
        network = network.add(f"n{index}", table=[0.5, 0.5], position=position)
    displayed = open_in_only_tab(driver, write_unsigned(network, tmp_path / "pair.bayes")).network
    assert not has_overlap(displayed)
    assert [name for name in network if displayed[name] != network[name]] == ["n1"]
