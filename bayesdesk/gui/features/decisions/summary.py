"""The top of the Decisions panel: the maximum expected utility, its status, and the recall setting."""

from typing import cast

from bayesdesk.core.number_display import format_quantity, mark_approximate
from bayesdesk.core.translation import gettext, pgettext
from bayesdesk.gui.features.decisions.live_solution import get_live_solution
from bayesdesk.gui.framework.panel import Panel
from bayesdesk.gui.framework.workbench import Workbench
from bayesdesk.gui.widgets.controls import KeyedComboBox
from bayesdesk.gui.widgets.labels import ElidedLabel, TextLabel, Tone
from bayesdesk.gui.widgets.layouts import create_row, create_vertical_layout
from bayesdesk.inference.decisions.solution import Solution
from bayesdesk.model.decision_structure import get_total_unit
from bayesdesk.model.network import Recall

_RECALL_TITLES = {"perfect": gettext("Perfect recall"), "limited": gettext("Limited recall")}


class SolutionSummary(Panel):
    refreshes_on_snapshot = True

    def __init__(self, workbench: Workbench) -> None:
        super().__init__(workbench)
        self.meu_label, self.status_label = ElidedLabel(bold=True), TextLabel(tone="muted")
        self.meu_label.setToolTip(gettext("The maximum expected utility, given the evidence"))
        self.recall_combo = KeyedComboBox(
            pgettext("of earlier decisions", "Recall"), _RECALL_TITLES, self._apply_recall
        )
        self.recall_combo.setSizeAdjustPolicy(KeyedComboBox.SizeAdjustPolicy.AdjustToContents)
        self.recall_combo.setToolTip(
            gettext(
                "Perfect: each decision knows all earlier decisions and what they observed.\n"
                "Limited: it knows only its own parents."
            )
        )
        create_vertical_layout(
            self, create_row(self.meu_label, self.recall_combo, stretch=self.meu_label), self.status_label
        )
        self._solution: Solution | None = None

    def refresh_view(self) -> None:
        workbench = self.workbench
        self.recall_combo.select_key(workbench.network.recall)
        if (solution := get_live_solution(workbench)) is not None:
            if solution is not self._solution:
                self._show_solution(solution)
        elif workbench.stale:
            self.discard_task()
            self.meu_label.set_tone("muted")
            self.status_label.show_message(gettext("Solving…"), "muted")
        else:
            self.discard_task()
            self.meu_label.show_message(gettext("MEU"), "muted")
            self.status_label.show_message(gettext("There is no solution."), "muted")
        self._solution = solution

    def _show_solution(self, solution: Solution) -> None:
        unit = get_total_unit(solution.model)
        meu_text = mark_approximate(format_quantity(solution.meu, unit, 6), not solution.exact)
        self.meu_label.show_message(gettext("MEU {value}").format(value=meu_text))
        sentences = [
            gettext("The strategy is optimal.")
            if solution.optimal
            else gettext("The strategy is locally optimal: a better one may exist.")
        ]
        if not solution.exact:
            sentences.append(gettext("It is approximate, as continuous variables were discretised."))
        if solution.meu_error > 0:
            message = gettext("The MEU has an estimated error of {error}.")
            sentences.append(message.format(error=format_quantity(solution.meu_error, unit, 2)))

        def show_sentences(*further: str) -> None:
            tone: Tone = "muted" if solution.optimal and solution.exact else "warning"
            self.status_label.show_message(" ".join([*sentences, *further]), tone)

        self.discard_task()
        if constrained := solution.constrained_decisions:
            names = ", ".join(self.workbench.network[name].title for name in constrained)
            if solution.optimal:
                sentences[0] = gettext("The rest of the strategy is optimal.")
            self.run_task(
                gettext("Solving with every decision open"),
                lambda job: solution.compute_cost(job=job),
                lambda cost: show_sentences(_describe_cost(names, cost, unit)),
                lambda error: show_sentences(self.workbench.format_error(error)),
            )
        show_sentences()

    def _apply_recall(self) -> None:
        if (recall := cast("Recall", self.recall_combo.key)) != self.workbench.network.recall:
            self.workbench.apply_edit(gettext("Set Recall"), lambda network: network.replace(recall=recall))


def _describe_cost(names: str, cost: float | None, unit: str) -> str:
    if cost is None:
        return gettext("There is no optimum with {names} open to compare with.").format(names=names)
    if cost <= 0:
        return gettext("Your choice for {names} costs nothing.").format(names=names)
    return gettext("Your choice for {names} costs {cost}.").format(
        names=names, cost=format_quantity(cost, unit, 6)
    )
