"""Large edits, memory use in long sessions, and quitting."""

import gc
import subprocess
import sys
import threading
import time
import weakref

from PySide6.QtCore import QEvent, Qt

import bayesdesk as bd
from bayesdesk.core.job import Job
from bayesdesk.gui.framework.panel import Panel
from bayesdesk.gui.startup import garbage_collection, preloading
from bayesdesk.inference.exact import plan
from bayesdesk.model.modules.ties import check_instances
from bayesdesk.session.edit_queue import BACKGROUND_EDIT_THRESHOLD
from tests.support import shapes
from tests.support.gui_fuzzer import GuiFuzzer


def build_large_star():
    star = shapes.build_star(BACKGROUND_EDIT_THRESHOLD + 1)
    return bd.edit.move_variables(star, {name: (200 * index, 0) for index, name in enumerate(star)})


def test_fuzzing_raises_no_exception(window, tmp_path):
    fuzzer = GuiFuzzer(window, tmp_path, seed=1)
    fuzzer.run(70)
    for document in window.workbench.documents:
        check_instances(document.network)
    fuzzer.close_documents()
    assert fuzzer.action_counts.total() > 5 and not window.workbench.documents


def test_closing_tab_frees_document_without_garbage_collection(driver, qapp, workbench):
    document = driver.open_network(bd.example("asia").replace(name="mine"))
    workbench.apply_edit("Add", lambda net: net.add("new", position=(0, 0)))
    workbench.select_variables("smoke")
    workbench.set_evidence("Observe", {"smoke": "yes"})
    driver.wait_until_idle()
    references = weakref.ref(document), weakref.ref(workbench.canvas)
    workbench.close_document(document)
    del document
    driver.wait_until_idle()
    qapp.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    assert [reference() for reference in references] == [None, None]


def test_collects_frozen_objects_only_while_application_is_inactive(driver, qtbot, workbench, monkeypatch):
    driver.open_network(bd.Network())  # the start page starts a task, which would postpone the cleanup

    class ReferenceCycle:
        def __init__(self):
            self.self_reference = self

    cycle = ReferenceCycle()
    weak_reference, collector = weakref.ref(cycle), garbage_collection.GarbageCollector(workbench)
    del cycle

    def run_cleanup(state):
        monkeypatch.setattr(garbage_collection.QApplication, "applicationState", lambda: state)
        collector.cleanup_time = 0
        qtbot.waitUntil(lambda: collector.cleanup_time is None)

    try:
        run_cleanup(Qt.ApplicationState.ApplicationActive)
        assert weak_reference() is not None
        run_cleanup(Qt.ApplicationState.ApplicationInactive)
        assert weak_reference() is None
    finally:
        gc.unfreeze()


def test_closing_last_tab_clears_plan_cache(driver, qtbot, workbench):
    collector = garbage_collection.GarbageCollector(workbench)
    document = driver.open_network("asia")
    assert plan._plan_cache
    workbench.close_document(document)

    def is_cache_cleared():
        collector.cleanup_time = 0  # at each poll, since the start page's task postpones it
        return not plan._plan_cache

    try:
        qtbot.waitUntil(is_cache_cleared, timeout=60_000)
    finally:
        gc.unfreeze()


def test_merges_background_moves_into_one_undo_step(driver):
    driver.auto_wait = False
    document = driver.open_network(star := build_large_star())
    driver.keyboard.press_keys("Ctrl+A", "Ctrl+Right")
    driver.wait_until_idle()
    step_size = document.network["hub"].position[0]
    driver.keyboard.press_keys("Ctrl+Right", "Ctrl+Right")
    driver.wait_until_idle()
    assert step_size > 0 and document.network["c0"].position == (200 + 3 * step_size, 0)
    driver.keyboard.press_keys("Ctrl+Z")
    assert document.network is star


def test_renames_hub_and_adds_state_in_background(driver, workbench):
    driver.auto_wait = False
    document = driver.open_network(build_large_star())
    workbench.select_variables("hub")
    driver.keyboard.press_keys("F2")
    driver.keyboard.type_text("cause")
    driver.keyboard.press_keys("Tab")
    driver.keyboard.type_text("on")
    driver.keyboard.press_keys("Return")
    driver.wait_until_idle()
    table = workbench.show_panel("table")
    table.toolbar.add_state_action.trigger()
    driver.wait_until_idle()
    assert document.network["cause"].states == ("on", "no", "state3")
    assert document.network["c7"].table.shape == (3, 2) and table.grid.inline_editor.field.text() == "state3"


def test_state_rename_survives_concurrent_reordering(driver, workbench):
    document = driver.open_network(bd.Network().add("rain"))
    workbench.select_variables("rain")
    driver.keyboard.press_keys("F2", "Tab")
    driver.keyboard.type_text("wet")
    workbench.apply_edit("Swap", lambda net: bd.edit.reorder_states(net, "rain", ["no", "yes"]))
    driver.keyboard.press_keys("Return")
    assert document.network["rain"].states == ("no", "wet")


def start_blocked_edit(workbench):
    release_event = threading.Event()
    workbench.apply_edit_in_background("Add late", lambda net: release_event.wait(30) and net.add("late"))
    return release_event


def test_undo_cancels_running_background_edit(driver, workbench):
    driver.auto_wait = False
    document = driver.open_network(bd.Network())
    workbench.apply_edit("Add early", lambda net: net.add("early"))
    release_event = start_blocked_edit(workbench)
    driver.keyboard.press_keys("Ctrl+Z")
    release_event.set()
    driver.wait_until_idle()
    assert list(document.network) == ["early"]


def test_repeated_save_waits_for_running_background_edit(driver, window, workbench, tmp_path, dialog_replies):
    driver.auto_wait = False
    bd.save(bd.Network().add("early"), path := tmp_path / "net.bayes")
    window.opener.open_files([path])
    driver.wait_until_idle()
    release_event = start_blocked_edit(workbench)
    driver.keyboard.press_keys("Ctrl+S", "Ctrl+S")
    release_event.set()
    driver.wait_until_idle()
    assert list(bd.load(path)) == ["early", "late"] and not workbench.document.modified


def test_panel_discards_result_invalidated_by_pending_refresh(driver, workbench):
    class SelectionPanel(Panel):
        def refresh_view(self):
            selection = workbench.selection
            self.run_job("", lambda engine, job: selection, results.append)

    results = []
    driver.open_network("asia")
    panel = SelectionPanel(workbench)
    panel.show()
    workbench.post_to_gui_thread(lambda: workbench.select_variables("smoke"))
    panel.refresh_if_needed()
    time.sleep(0.2)
    driver.wait_until_idle()
    panel.close()
    assert results == [("smoke",)]


def test_inactive_document_emits_no_snapshot(driver, workbench):
    first, snapshots = driver.open_network("asia"), []
    driver.open_network("burglary")
    workbench.snapshot_ready.connect(lambda snapshot: snapshots.append(snapshot))
    workbench.set_evidence("Observe", {"john": "yes"})
    workbench.switch_to_document(first)
    driver.wait_until_idle()
    assert not snapshots


def test_confirmation_is_dismissed_if_taking_focus_commits_an_edit(driver, window, workbench):
    document = driver.open_network("asia")
    workbench.select_variables("either")
    workbench.trigger_action("structure.bypass")
    workbench.trigger_action("canvas.rename")
    workbench.canvas.editor.field.setText("both")
    driver.wait_until_idle()
    assert document.network["either"].label == "both"
    assert (
        "question" not in window.banners.banners_by_key and not workbench.canvas.scene.overlay.proposed_arcs
    )


def test_preloading_imports_plot_module():
    preloading._import_gui_modules(Job())
    assert "bayesdesk.gui.widgets.plot" in sys.modules


BLOCKED_WORKER_SCRIPT = """
import time
from bayesdesk.gui.startup import app, preloading

def start_blocked_task(workbench):
    post = workbench.post_to_gui_thread
    workbench.run_task("", lambda job: (post(workbench.window.close), time.sleep(600)), print)

preloading.start_preloading = start_blocked_task
app.run_application()
"""


def test_quit_does_not_wait_for_uncancellable_task(home_directory):
    assert (
        subprocess.run([sys.executable, "-c", BLOCKED_WORKER_SCRIPT], check=False, timeout=100).returncode
        == 0
    )
