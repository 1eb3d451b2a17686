"""The renderer of a decision: a square-cornered card with the expected utility of each option."""

import math
from typing import ClassVar

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter

from bayesdesk.core.number_display import format_probability, format_quantity, mark_approximate
from bayesdesk.core.translation import gettext
from bayesdesk.gui.rendering.node_geometry import DisplayMode
from bayesdesk.gui.rendering.nodes.states import StatesRenderer
from bayesdesk.gui.rendering.primitives import draw_text, find_fitting_size
from bayesdesk.gui.rendering.scene import Scene
from bayesdesk.gui.rendering.shapes import Shape
from bayesdesk.gui.rendering.style import Style
from bayesdesk.layout.node_sizes import PADDING, PERCENTAGE_WIDTH
from bayesdesk.model.nodes.decision import Decision
from bayesdesk.model.nodes.node import Node
from bayesdesk.session.option_values import OptionValues

_UTILITY_WIDTH = 58.0
_STAR_POINTS = [
    QPointF(math.sin(index * math.pi / 5), -math.cos(index * math.pi / 5)) * (2.3 if index % 2 else 5.4)
    for index in range(10)
]


class DecisionRenderer(StatesRenderer):
    shape: ClassVar[Shape] = Shape()
    has_heavy_outline: ClassVar[bool] = True
    label_indent: ClassVar[float] = 14.0
    title_hint: ClassVar[str] = gettext("Type a name and the options, as in “Drill: yes, no”.")
    state_hint: ClassVar[str] = gettext(
        "Click to fix this option and see what that costs, and again to leave the decision open."
    )

    def __init__(self, painter: QPainter, scene: Scene, style: Style, name: str) -> None:
        super().__init__(painter, scene, style, name)
        self.values = _get_option_values(scene, self.node)
        self.utility_texts = self.format_state_values(scene, self.node)
        self.is_mixed = sum(probability > 0 for probability in self.probabilities or ()) > 1
        """Whether the strategy takes different options after different observations."""

    @classmethod
    def describe_node(cls, scene: Scene, node: Node) -> list[str]:
        return [_format_decision_status(scene, node)]

    @classmethod
    def describe_state(cls, scene: Scene, node: Node, state_index: int) -> str:
        event, values = super().describe_state(scene, node, state_index), _get_option_values(scene, node)
        probabilities, option = scene.get_probabilities(node), node.states[state_index]
        if values is None or option not in values.utilities or not probabilities:
            return event
        template = (
            gettext(
                "{event}: expected utility {utility} if it is always taken and the other decisions keep "
                "their policies. Fixing it lets them adapt, which can give more. "
                "The strategy takes it with probability {probability:.4g}."
            )
            if option in values.lower_bounds
            else gettext(
                "{event}: expected utility {utility} if it is always taken. "
                "The strategy takes it with probability {probability:.4g}."
            )
        )
        return template.format(
            event=event,
            utility=format_quantity(values.utilities[option], digits=8),
            probability=probabilities[state_index],
        )

    @classmethod
    def format_state_values(cls, scene: Scene, node: Node) -> list[str] | None:
        if (values := _get_option_values(scene, node)) is None:
            return None
        solution = scene.snapshot.solution if scene.snapshot else None
        prefix, utilities = "" if solution and solution.exact else "≈", values.utilities
        return [prefix + format_quantity(utilities[key]) if key in utilities else "–" for key in node.states]

    def _paint_row_values(self, row: QRectF, index: int, muted: bool) -> float:
        assert self.probabilities
        line = row.adjusted(PADDING, 0, -PADDING, 0)
        if self._is_best(index):
            self._paint_star(QPointF(line.left() + 5.5, line.center().y() + 0.5))
        width = self._paint_utility(line, index)
        if not self.is_mixed:
            return line.right() - width
        line.setRight(line.right() - max(width + 4, _UTILITY_WIDTH - 8))
        return line.right() - self._paint_probability(line, index)

    def _paint_summary_value(self, line: QRectF, index: int) -> float:
        return 4 + (self._paint_probability if self.is_mixed else self._paint_utility)(line, index)

    def _is_best(self, index: int) -> bool:
        return self.values is not None and self.node.states[index] in self.values.best_options

    def _paint_utility(self, line: QRectF, index: int) -> float:
        text = self.utility_texts[index] if self.utility_texts else ""
        size = find_fitting_size(text, _UTILITY_WIDTH + PERCENTAGE_WIDTH * (not self.is_mixed))
        return draw_text(self.painter, text, line, self.value_color, size, bold=self._is_best(index), align=1)

    def _paint_probability(self, line: QRectF, index: int) -> float:
        assert self.probabilities
        text = mark_approximate(format_probability(self.probabilities[index]), self.is_approximate)
        return draw_text(self.painter, text, line, self.style.muted, 10, align=1)

    def _paint_star(self, center: QPointF) -> None:
        self.painter.setPen(Qt.PenStyle.NoPen)
        self.painter.setBrush(self.style.stale if self.scene.shows_stale_result else self.style.utility)
        self.painter.drawPolygon([center + point for point in _STAR_POINTS])

    def _paint_caption(self, rect: QRectF) -> None:
        """Paint the status, and beside it the name of the column of expected utilities."""
        style = self.style
        if self.values is not None and self.geometry.display_mode is DisplayMode.BARS:
            heading = gettext("EU ≥") if self.values.lower_bounds else gettext("EU")
            width = draw_text(self.painter, heading, rect, style.muted, 10, align=1)
            rect.setRight(rect.right() - width - 6)
        text, has_cost = (
            _format_decision_status(self.scene, self.node),
            bool(self.values and self.values.cost),
        )
        size = max(find_fitting_size(text, rect.width()), 10)
        draw_text(self.painter, text, rect, style.finding if has_cost else style.muted, size)


def _get_option_values(scene: Scene, node: Node) -> OptionValues | None:
    return scene.snapshot.get_option_values(node) if scene.snapshot else None


def _format_decision_status(scene: Scene, node: Node) -> str:
    """Return what the solution says about the decision as a whole."""
    assert isinstance(node, Decision)
    snapshot, values = scene.snapshot, _get_option_values(scene, node)
    if snapshot is None or (solution := snapshot.solution) is None or values is None:
        return ""
    if node.name in scene.evidence or not node.is_open:
        return _format_cost(values.cost, is_fixed=node.name in scene.evidence)
    if not solution.expected_utilities:
        return gettext("no utility node yet")
    network = scene.diagram.network
    if not network.children(node.name):
        return gettext("affects nothing yet")
    if not values.best_options:
        titles = ", ".join(network[name].title if name in network else name for name in values.observations)
        return gettext("depends on {observations}").format(observations=titles)
    if len(values.best_options) > 1:
        return gettext("tie for best")
    if not solution.optimal:
        return gettext("locally optimal")
    option_titles = dict(zip(node.states, node.state_titles, strict=True))
    return gettext("best: {option}").format(option=option_titles.get(values.best_options[0], ""))


def _format_cost(cost: float | None, *, is_fixed: bool) -> str:
    if cost is None:
        return gettext("fixed") if is_fixed else gettext("imposed policy")
    if not cost:
        return gettext("fixed, at no cost") if is_fixed else gettext("imposed, at no cost")
    template = gettext("fixed, costs {cost}") if is_fixed else gettext("imposed, costs {cost}")
    return template.format(cost=format_quantity(cost))
