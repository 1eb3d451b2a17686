"""The plot of each sampler's estimate against its sample count."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtGui import QColor

from bayesdesk.core.arrays import Floats
from bayesdesk.core.translation import gettext
from bayesdesk.gui.features.inspection.sampler_labels import SHORT_SAMPLER_LABELS
from bayesdesk.gui.widgets import theme
from bayesdesk.gui.widgets.plot import Plot
from bayesdesk.gui.widgets.result_model import Z_95
from bayesdesk.inference.sampling.comparison import SamplerComparison
from bayesdesk.inference.sampling.estimate import METHODS

_EXACT_LABEL = gettext("Exact")
_LEGEND_PADDING = 9
"""The blank pixels that pyqtgraph leaves above the entries of a legend."""
_MIN_SAMPLE_COUNT = 10
_TICK_LABELS = ("10", "100", "1k", "10k", "100k", "1M", "10M")

type PlotSeries = tuple[list[float], list[float], QColor]


class ConvergencePlot(Plot):
    def __init__(self) -> None:
        super().__init__(gettext("Convergence"), gettext("Samples"), gettext("Estimated probability"))
        self._shown: tuple[SamplerComparison, str] | None = None
        self.plotItem.setLogMode(x=True)
        self.plotItem.getAxis("bottom").setTicks([list(enumerate(_TICK_LABELS, start=1))])
        legend = self.plotItem.addLegend(
            offset=None, colCount=3, verSpacing=-8, horSpacing=4, labelTextSize="8pt"
        )
        legend.setParentItem(self.plotItem)
        legend.anchor(itemPos=(1, 0), parentPos=(1, 0), offset=(0, -_LEGEND_PADDING))
        legend.geometryChanged.connect(self._reserve_legend_margin)
        # Curves are reused between updates, because creating them is slow while the samplers run.
        self._curves: dict[str, pg.PlotDataItem] = {}
        self._band = pg.FillBetweenItem(pg.PlotCurveItem(), pg.PlotCurveItem())
        self.plotItem.addItem(self._band, ignoreBounds=True)
        self._apply_theme()

    def redraw(self) -> None:
        self._show_lines({})
        if self._shown is not None:
            self.show_comparison(*self._shown)

    def show_comparison(self, comparison: SamplerComparison, selected_method: str) -> None:
        """Plot every trace of `comparison`, with the 95% confidence band of `selected_method`."""
        self._shown = comparison, selected_method
        colors, lines = theme.get_colors(), dict[str, PlotSeries]()
        if not isinstance(comparison.exact, str):
            lines[_EXACT_LABEL] = [_MIN_SAMPLE_COUNT, comparison.samples], [comparison.exact] * 2, colors.text
        self._band.hide()
        for method, trace in comparison.traces.items():
            if trace.points:
                samples, estimates, errors = np.array(trace.points).T
                color = colors.series[METHODS.index(method)]
                lines[SHORT_SAMPLER_LABELS[method]] = samples.tolist(), estimates.tolist(), color
                if method == selected_method:
                    self._show_band(samples, estimates, Z_95 * errors, color)
        self._show_lines(lines)
        y_values = [y_value for _, values, _ in lines.values() for y_value in values]
        low, high = min(y_values, default=0), max(y_values, default=1)
        y_range = max(high - low, 0.02)
        self.plotItem.setXRange(np.log10(_MIN_SAMPLE_COUNT), np.log10(comparison.samples), padding=0.06)
        self.plotItem.setYRange(max(low - 0.1 * y_range, -0.02), high + 0.1 * y_range, padding=0)

    def _reserve_legend_margin(self) -> None:
        left, _, right, bottom = self.plotItem.getContentsMargins()
        top = max(self.plotItem.legend.geometry().height() - _LEGEND_PADDING, 0)
        self.plotItem.setContentsMargins(left, top, right, bottom)

    def _show_lines(self, lines: dict[str, PlotSeries]) -> None:
        for name in self._curves.keys() - lines.keys():
            self.plotItem.removeItem(self._curves.pop(name))
        for name, (x, y, color) in lines.items():
            if name in self._curves:
                self._curves[name].opts["pen"].setColor(color)
                self._curves[name].setData(x, y)
            else:
                self._curves[name] = self.add_curve(x, y, name, color, dashed=name == _EXACT_LABEL)

    def _show_band(self, samples: Floats, estimates: Floats, half_widths: Floats, color: QColor) -> None:
        self._band.setCurves(
            *(
                pg.PlotCurveItem(np.log10(samples), (estimates + sign * half_widths).clip(0, 1))
                for sign in (-1, 1)
            )
        )
        fill_color = QColor(color)
        fill_color.setAlphaF(0.16)
        self._band.setBrush(fill_color)
        self._band.show()
