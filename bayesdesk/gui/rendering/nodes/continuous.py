"""The renderer of a continuous node: a rounded card with its density, mean and standard deviation."""

from collections.abc import Iterator
from typing import ClassVar

from PySide6.QtCore import QRectF

from bayesdesk.core.number_display import format_quantity
from bayesdesk.core.translation import gettext
from bayesdesk.gui.rendering.density_plot import DensityPlot, DensitySeries, compute_axis_range
from bayesdesk.gui.rendering.nodes.base import Badge, NodeRenderer
from bayesdesk.gui.rendering.nodes.numeric import describe_summary, format_summary
from bayesdesk.gui.rendering.primitives import draw_text, find_fitting_size
from bayesdesk.gui.rendering.scene import Scene
from bayesdesk.gui.rendering.style import elide_text, with_alpha
from bayesdesk.layout.node_sizes import PADDING
from bayesdesk.model.evidence.finding_text import format_numeric_finding
from bayesdesk.model.evidence.findings import Between, Do, Reading
from bayesdesk.model.nodes.node import Node


class ContinuousRenderer(NodeRenderer):
    title_hint: ClassVar[str] = gettext("Type an equation, as in “load (kN) = Normal(100, 15)”.")

    @classmethod
    def describe_node(cls, scene: Scene, node: Node) -> list[str]:
        return describe_summary(scene.get_summary(node), node.unit)

    def _paint_body(self) -> None:
        if plot_rect := self.geometry.plot_rect:
            self._paint_plot(plot_rect)
        caption_rect = self.geometry.caption_rect
        assert caption_rect is not None
        self._paint_caption(caption_rect.adjusted(PADDING, 0, -PADDING, 0))

    def _paint_plot(self, rect: QRectF) -> None:
        """Paint the posterior. With a finding, the prior is outlined behind it for comparison."""
        style, is_stale = self.style, self.scene.shows_stale_result
        if (summary := self.scene.get_summary(self.node)) is None:
            return
        prior_summary = self.scene.get_prior_summary(self.node) if self.finding else None
        posterior = DensitySeries.from_summary(summary)
        prior = None if prior_summary is None else DensitySeries.from_summary(prior_summary)
        axis_range = compute_axis_range([posterior] if prior is None else [posterior, prior])
        plot = DensityPlot(self.painter, style, rect, axis_range)
        plot.paint_axis()
        if prior is not None:
            plot.paint_distribution(prior, with_alpha(style.stale, 150), filled=False)
        color = style.stale if is_stale else style.finding if self.finding else style.bar
        plot.paint_distribution(posterior, color, filled=not is_stale)

    def _paint_caption(self, rect: QRectF) -> None:
        painter, unit, summary = self.painter, self.node.unit, self.scene.get_summary(self.node)
        finding = Reading(float(self.finding.state)) if isinstance(self.finding, Do) else self.finding
        if isinstance(finding, Reading):
            text = format_numeric_finding(finding, unit)
            draw_text(painter, text, rect, self.style.finding, bold=True, align=0.5)
        elif summary is None:
            draw_text(painter, unit, rect, self.style.muted, 11, align=0.5)
        else:
            text = format_summary(summary, unit, self.is_approximate)
            shows_error = self.is_approximate and summary.error > 0 and self.geometry.plot_rect is not None
            if shows_error:
                error_text = gettext("error {error}").format(error=format_quantity(summary.error, digits=1))
                draw_text(painter, error_text, rect, self.style.muted, 9, align=1)
                rect.setRight(rect.right() - elide_text(error_text, 200, 9)[1] - 6)
            size = find_fitting_size(text, rect.width())
            draw_text(painter, text, rect, self.value_color, size, align=0 if shows_error else 0.5)

    def _iterate_badges(self) -> Iterator[Badge]:
        if isinstance(self.finding, Between):
            yield format_numeric_finding(self.finding, self.node.unit), self.style.finding
        yield from super()._iterate_badges()
