"""Completion of a diagram's draft routes between frames."""

import time
from collections.abc import Iterator

from PySide6.QtCore import QObject, QTimer, Signal

from bayesdesk.gui.rendering.diagram import Diagram
from bayesdesk.layout.routes import Routes

_DELAY_MILLISECONDS = 60
"""The time for which a diagram must stay on screen, so that no work is spent on the frames of a drag."""
_SLICE_SECONDS = 0.005
_PAUSE_MILLISECONDS = 4
"""The time between slices, in which workers have the GIL."""


class RouteFinisher(QObject):
    """Computes the final routes of the displayed diagram on the GUI thread, in short time slices."""

    finished = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._diagram: Diagram | None = None
        self._steps: Iterator[Routes | None] = iter(())
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._run_slice)

    def set_diagram(self, diagram: Diagram) -> None:
        """Finish the routes of `diagram`, and discard the work on any other routes."""
        if diagram.routes.is_final:
            self.discard_work()
            return
        if self._diagram is None or self._diagram.routes is not diagram.routes:
            self._steps = diagram.routes.iterate_finishing()
            self._timer.start(_DELAY_MILLISECONDS)
        self._diagram = diagram

    def discard_work(self) -> None:
        self._timer.stop()
        self._diagram, self._steps = None, iter(())

    def _run_slice(self) -> None:
        deadline = time.perf_counter() + _SLICE_SECONDS
        for routes in self._steps:
            if routes and self._diagram:
                self._diagram.set_routes(routes)
                self.discard_work()
                self.finished.emit()
                return
            if time.perf_counter() > deadline:
                self._timer.start(_PAUSE_MILLISECONDS)
                return
