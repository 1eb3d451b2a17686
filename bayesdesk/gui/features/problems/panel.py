"""The Problems panel, which lists each problem with its quick fix."""

from PySide6.QtWidgets import QPushButton

from bayesdesk.core.translation import gettext
from bayesdesk.gui.features.problems.monitor import ProblemMonitor
from bayesdesk.gui.features.problems.quick_fixes import PROBLEM_KINDS, normalize_invalid_rows, show_problem
from bayesdesk.gui.framework.panel import Panel
from bayesdesk.gui.framework.workbench import Workbench
from bayesdesk.gui.widgets.labels import ElidedLabel, EmptyState
from bayesdesk.gui.widgets.layouts import ContentStack, create_column, create_row
from bayesdesk.gui.widgets.result_table import Column, ResultTable
from bayesdesk.model.problem import Problem
from bayesdesk.session.changes import ChangeKind

_COLUMNS = (
    Column(gettext("Kind")),
    Column(gettext("Problem"), stretch=True),
    Column(gettext("Quick fix"), link=True),
)


class ProblemsPanel(Panel):
    refreshing_changes = ChangeKind(0)

    def __init__(self, workbench: Workbench) -> None:
        super().__init__(workbench)
        monitor = workbench.window.findChild(ProblemMonitor)
        assert monitor is not None
        self._monitor = monitor
        self._problems: list[Problem] = []
        monitor.problems_changed.connect(self.request_refresh)
        self.table = ResultTable(_COLUMNS, gettext("Problems"))
        self.table.row_selected.connect(lambda row: workbench.select_variables(self._problems[row].variable))
        self.table.row_activated.connect(lambda row: show_problem(workbench, self._problems[row]))
        self.table.link_clicked.connect(self._fix_problem)
        hint = ElidedLabel(gettext("Double-click a problem, or press Enter, to go to its row."), "muted")
        self.normalize_button = QPushButton(gettext("Normalise All"))
        self.normalize_button.clicked.connect(lambda: normalize_invalid_rows(workbench, self._problems))
        empty_state = EmptyState(
            gettext("No problems"), gettext("Every CPT is fully specified, and every row sums to 1.")
        )
        self._body = ContentStack(
            create_column(self.table, create_row(hint, self.normalize_button, stretch=hint)), empty_state
        )
        self.stack_widgets(self._body)

    def refresh_view(self) -> None:
        self._problems = problems = self._monitor.problems
        self.table.set_rows(
            [
                (
                    PROBLEM_KINDS[problem.kind].title,
                    problem.message,
                    PROBLEM_KINDS[problem.kind].fix_label,
                )
                for problem in problems
            ]
        )
        self._body.set_content_visible(bool(problems))
        self.normalize_button.setVisible(any(problem.kind == "faulty" for problem in problems))

    def _fix_problem(self, row_index: int) -> None:
        problem = self._problems[row_index]
        PROBLEM_KINDS[problem.kind].apply_fix(self.workbench, problem)
