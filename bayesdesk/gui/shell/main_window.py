"""The main window, which creates and connects the components of the shell."""

from functools import cached_property
from pathlib import Path

from PySide6.QtCore import QByteArray, QMimeData, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QHBoxLayout,
    QMenuBar,
    QSizePolicy,
    QStackedWidget,
    QToolBar,
    QToolButton,
    QWidget,
)

from bayesdesk.core.translation import gettext
from bayesdesk.gui.framework.workbench import Workbench
from bayesdesk.gui.shell.action_manager import ActionManager, format_shortcut
from bayesdesk.gui.shell.dock_areas import DockAreas
from bayesdesk.gui.shell.docks import DockManager
from bayesdesk.gui.shell.file_actions import add_file_submenus, create_file_actions
from bayesdesk.gui.shell.focus_ring import FocusRingManager
from bayesdesk.gui.shell.history_actions import HISTORY_ACTIONS
from bayesdesk.gui.shell.opening import DocumentOpener
from bayesdesk.gui.shell.recovery import Autosaver, RecoveryManager
from bayesdesk.gui.shell.registry import FEATURES
from bayesdesk.gui.shell.saving import DocumentSaver
from bayesdesk.gui.shell.start_page import StartPage
from bayesdesk.gui.shell.status_bar import StatusBar
from bayesdesk.gui.shell.tabs import DocumentTabs
from bayesdesk.gui.shell.window_actions import create_window_actions
from bayesdesk.gui.widgets import settings, theme
from bayesdesk.gui.widgets.banners import BannerStack
from bayesdesk.gui.widgets.field_undo import FieldUndoFilter
from bayesdesk.gui.widgets.host_window import HostWindow
from bayesdesk.gui.widgets.item_copy import ItemCopyFilter
from bayesdesk.gui.widgets.labels import EmptyState
lazy from bayesdesk.gui.shell.rail import Rail
lazy from bayesdesk.gui.shell.view_tabs import ViewTabs
lazy from bayesdesk.session.changes import Change, ChangeKind


class _RuledRow(QWidget):
    """A widget with a line along its bottom edge."""

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(0, self.height() - 1, self.width(), 1, theme.get_colors().border)


class MainWindow(HostWindow):
    closing = Signal()
    """Emitted when all persistent state is on disk, before waiting for cancelled tasks."""

    def __init__(self) -> None:
        super().__init__()
        self.setAcceptDrops(True)
        self._close_confirmed = False
        self.workbench = workbench = Workbench(self, services=self)
        self.task_runner = workbench
        workbench.document_switched.connect(self._on_document_switched)
        workbench.document_changed.connect(self._on_document_changed)
        self.autosaver = Autosaver(workbench)
        self.saver = DocumentSaver(workbench, self.autosaver)
        file_handlers = {
            suffix: handler for feature in FEATURES for suffix, handler in feature.file_handlers.items()
        }
        self.opener: DocumentOpener = DocumentOpener(workbench, self.saver, file_handlers)
        self.opener.queue_changed.connect(self._update_page)
        self.recovery = RecoveryManager(workbench, self.autosaver)
        self.tabs: DocumentTabs = DocumentTabs(workbench, self.saver)
        self.start_page = StartPage(workbench)
        self.banners: BannerStack = BannerStack()
        workbench.message_posted.connect(self.banners.post_message)
        self.status_bar: StatusBar = StatusBar(workbench)
        self.setStatusBar(self.status_bar)
        self._opening_page = EmptyState(gettext("Opening…"))
        self._pages = QStackedWidget()
        for page in (self.start_page, self._opening_page, self.tabs.canvas_stack):
            self._pages.addWidget(page)
        self._tab_row = _create_tight_row(self.tabs)
        areas = DockAreas(self._tab_row, self._pages, self.banners)
        self._central_row = _create_tight_row(areas)
        self.setCentralWidget(self._central_row)
        panels = [panel for feature in FEATURES for panel in feature.panels]
        self.docks: DockManager = DockManager(workbench, panels, areas, self.tabs)
        self.docks.layout_changed.connect(self._on_layout_changed)
        # Queued, because the canvas may be resized after the banners.
        self.banners.height_increased.connect(
            self.docks.uncover_selection, Qt.ConnectionType.QueuedConnection
        )
        workbench.preferences_changed.connect(areas.apply_sizes)
        self._menu_bar = QMenuBar()
        self.action_manager: ActionManager = ActionManager(self, workbench, self.tabs.canvas_stack)
        self._build_menus()
        self.setMenuWidget(self._build_top_row())
        for feature in FEATURES:
            if feature.install is not None:
                feature.install(workbench)
        FocusRingManager(self)
        FieldUndoFilter(self)
        ItemCopyFilter(self)
        geometry = settings.open_settings().value("geometry")
        if not (isinstance(geometry, QByteArray) and self.restoreGeometry(geometry)):
            self.resize(QSize(1500, 920).boundedTo(self.screen().availableSize() - QSize(0, 28)))
        self._on_document_switched()

    @cached_property
    def rail(self) -> Rail:
        """Constructed with the first document."""
        return _append_to_row(self._central_row, Rail(self.docks, self.action_manager))

    @cached_property
    def view_tabs(self) -> ViewTabs:
        """Constructed with the first central panel."""
        return _append_to_row(self._tab_row, ViewTabs(self.docks))

    def menuBar(self) -> QMenuBar:
        """Return the menu bar that shares its row with the toolbar. Qt's method would replace that row."""
        return self._menu_bar

    def _on_layout_changed(self) -> None:
        self.rail.setVisible(self.workbench.document is not None)
        if self.docks.state.tabs.open_ids:
            self.view_tabs.show()

    def _update_page(self) -> None:
        self._tab_row.setVisible(self.workbench.document is not None)
        if self.workbench.document is not None:
            self._pages.setCurrentWidget(self.tabs.canvas_stack)
        else:
            self._pages.setCurrentWidget(self._opening_page if self.opener.busy else self.start_page)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if _get_local_paths(event.mimeData()):
            event.setDropAction(Qt.DropAction.CopyAction)
            event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        self.opener.open_files(_get_local_paths(event.mimeData()))

    def closeEvent(self, event: QCloseEvent) -> None:
        self.workbench.input_commit_requested.emit()
        documents = self.workbench.documents
        busy = self.saver.busy or self.workbench.find_busy_edit_queue(documents)
        if not self._close_confirmed and (busy or any(document.modified for document in documents)):
            event.ignore()
            QTimer.singleShot(
                0, self, lambda: self.saver.confirm_unsaved_changes(documents, self._force_close)
            )
            return
        store = settings.open_settings()
        store.setValue("geometry", self.saveGeometry())
        self.docks.save_layout()
        store.sync()
        self.hide()
        self.autosaver.shut_down()
        self.recovery.release_locks()
        self.closing.emit()
        self.workbench.shut_down()

    def _force_close(self) -> None:
        self._close_confirmed = True
        self.close()

    def _build_top_row(self) -> QWidget:
        """Return the menu bar and the toolbar in one row, which leaves more height for the canvas."""
        row = _RuledRow()
        layout = QHBoxLayout(row)
        layout.setSpacing(8)
        layout.setContentsMargins(2, 0, 2, 1)
        for widget in (self._menu_bar, toolbar := self._build_toolbar()):
            widget.setStyleSheet("QMenuBar, QToolBar { border: none; }")
        self._menu_bar.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Fixed)
        layout.addWidget(self._menu_bar, alignment=Qt.AlignmentFlag.AlignVCenter)
        layout.addWidget(toolbar, 1)
        return row

    def _build_menus(self) -> None:
        self.action_manager.build_menus(
            [
                *create_file_actions(self.opener, self.saver, self.recovery),
                *HISTORY_ACTIONS,
                *(action for feature in FEATURES for action in feature.actions),
                *create_window_actions(self.action_manager, self.tabs, self.docks, lambda: self.rail),
                *self.docks.create_actions(),
            ]
        )
        add_file_submenus(self.workbench, self.action_manager)

    def _build_toolbar(self) -> QToolBar:
        toolbar = QToolBar(gettext("Toolbar"), self, movable=False, iconSize=QSize(20, 20))
        toolbar.setObjectName("toolbar")
        self.action_manager.populate_toolbar(toolbar)
        spacer = QWidget()
        spacer.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        toolbar.addWidget(spacer)
        palette_button = QToolButton(toolButtonStyle=Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        palette_button.setIcon(theme.load_icon("magnify"))
        shortcut_text = format_shortcut(self.action_manager.actions["view.palette"])
        palette_button.setText(gettext("Find or run a command   {shortcut}").format(shortcut=shortcut_text))
        palette_button.clicked.connect(lambda: self.workbench.trigger_action("view.palette"))
        toolbar.addWidget(palette_button)
        return toolbar

    def _on_document_switched(self) -> None:
        self._update_page()
        self.banners.dismiss_message("question")
        self.banners.dismiss_message("error")
        self._update_title()

    def _on_document_changed(self, change: Change) -> None:
        if change.kind & ChangeKind.NETWORK:
            self.banners.dismiss_message("question")
        if change.kind & (ChangeKind.NETWORK | ChangeKind.EVIDENCE):
            self.banners.dismiss_message("error")
        if change.kind & ChangeKind.FILE:
            self._update_title()

    def _update_title(self) -> None:
        document = self.workbench.document
        # Qt replaces "[*]" by the modification marker, and displays it literally if it is doubled.
        title = f"{document.title.replace('[*]', '[*][*]')}[*] – bayesdesk" if document else "bayesdesk[*]"
        self.setWindowTitle(title)
        self.setWindowModified(document is not None and document.modified)


def _create_tight_row(expanding_widget: QWidget) -> QWidget:
    layout = QHBoxLayout(row := QWidget())
    layout.setSpacing(0)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.addWidget(expanding_widget, 1)
    return row


def _append_to_row[Widget: QWidget](row: QWidget, widget: Widget) -> Widget:
    layout = row.layout()
    assert layout is not None
    layout.addWidget(widget)
    return widget


def _get_local_paths(data: QMimeData) -> list[Path]:
    return [Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()]
