"""A real window for each test. pytest-qt fails a test on any exception in a slot."""

import gc
import os
import threading
from pathlib import Path

import pytest

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

from PySide6.QtCore import QEvent, QObject, QTimer
from PySide6.QtWidgets import QApplication, QFileDialog, QMessageBox

from bayesdesk.core.number_display import DEFAULT_PROBABILITY_FORMAT, set_probability_format
from bayesdesk.gui.shell.main_window import MainWindow
from bayesdesk.gui.widgets import theme
from tests.gui.driver.window import Driver

WORKER_THREAD_PREFIXES = ("bayesdesk-inference", "bayesdesk-jobs", "bayesdesk-autosave")


@pytest.fixture(autouse=True)
def _collect_garbage_on_gui_thread():
    """Disable automatic garbage collection, which could destroy Qt objects on a worker thread."""
    gc.disable()
    yield
    gc.collect(1)
    gc.enable()


@pytest.fixture
def home_directory(tmp_path_factory, monkeypatch):
    home = tmp_path_factory.mktemp("home")
    for kind in ("CONFIG", "DATA", "STATE"):
        monkeypatch.setenv(f"XDG_{kind}_HOME", str(home / kind.lower()))
    return home


@pytest.fixture
def window(qapp, qtbot, home_directory):
    theme.apply_scheme("light")
    qapp.setDoubleClickInterval(0)  # panels would otherwise open on a timer after each click
    window = MainWindow()
    window.resize(1366, 740)
    window.show()
    window.activateWindow()
    qtbot.waitUntil(window.isActiveWindow)
    yield window
    for document in window.workbench.documents:
        window.workbench.close_document(document)
    window.close()
    qapp.clipboard().clear()  # offscreen, its data outlives the interpreter and crashes at exit
    qapp.processEvents()
    window.deleteLater()
    qapp.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    set_probability_format(DEFAULT_PROBABILITY_FORMAT)
    theme.apply_font_size(None)
    assert not [
        thread.name for thread in threading.enumerate() if thread.name.startswith(WORKER_THREAD_PREFIXES)
    ]


@pytest.fixture
def workbench(window):
    return window.workbench


@pytest.fixture
def driver(window):
    return Driver(window)


@pytest.fixture
def dialog_replies(qapp):
    """Return a queue of replies to modal dialogs: a path for a file dialog, a button text for a message box.

    `prompts` records the text of each message box. A dialog without a reply is rejected and fails the test.
    """

    class ReplyQueue(list):
        def __init__(self):
            self.prompts, self.unexpected_titles = [], []

    queue = ReplyQueue()

    def reply_to_dialog():
        dialog = QApplication.activeModalWidget()
        if not isinstance(dialog, QFileDialog | QMessageBox):
            return
        if not queue:
            queue.unexpected_titles.append(dialog.windowTitle())
            dialog.reject()
        elif isinstance(dialog, QFileDialog):
            path = Path(queue.pop(0))
            # The dialog may reduce the text to the file name, so set the directory too.
            dialog.setDirectory(str(path.parent))
            dialog.findChild(QObject, "fileNameEdit").setText(str(path))
            dialog.accept()
        else:
            queue.prompts.append(dialog.text())
            text = queue.pop(0)
            next(button for button in dialog.buttons() if button.text().replace("&", "") == text).click()

    timer = QTimer(interval=10)
    timer.timeout.connect(lambda: QTimer.singleShot(0, reply_to_dialog))
    timer.start()
    yield queue
    timer.stop()
    assert not queue and not queue.unexpected_titles
