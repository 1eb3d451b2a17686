"""A small plot of a numeric distribution, with a labelled axis."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from bayesdesk.core.arrays import Floats
from bayesdesk.core.number_display import format_quantity
from bayesdesk.gui.rendering.primitives import draw_text
from bayesdesk.gui.rendering.style import Style, elide_text, with_alpha
lazy from bayesdesk.inference.summary import Summary

_AXIS_HEIGHT = 15.0
_LABEL_SIZE = 9
_QUANTILE_LEVELS = (0.001, 0.02, 0.25, 0.75, 0.98, 0.999)
_MAX_INTERQUARTILE_RANGES = 5
_MARGIN_FRACTION = 0.04


class DensitySeries(NamedTuple):
    """The density curve and the point masses of a `Summary`, computed once for a plot."""

    curve: tuple[Floats, Floats]
    point_masses: tuple[Floats, Floats]

    @classmethod
    def from_summary(cls, summary: Summary) -> DensitySeries:
        return cls(summary.get_density_curve(), summary.get_point_masses())


def compute_axis_range(all_series: Sequence[DensitySeries]) -> tuple[float, float]:
    """Return a range that holds `all_series` except their extreme tails."""
    ends = [end for series in all_series for end in _find_plotted_ends(series) if math.isfinite(end)]
    low, high = min(ends, default=0.0), max(ends, default=0.0)
    margin = _MARGIN_FRACTION * (high - low) if high - low > 1e-12 * abs(high) else abs(high) / 10 or 1.0
    return low - margin, high + margin


def _find_plotted_ends(series: DensitySeries) -> tuple[float, float]:
    """Return the outermost of `_QUANTILE_LEVELS`, but cut a heavy tail as early as at the second."""
    lowest, low, first_quartile, third_quartile, high, highest = _estimate_quantiles(series).tolist()
    distance = _MAX_INTERQUARTILE_RANGES * (third_quartile - first_quartile) or math.inf
    return max(lowest, min(low, first_quartile - distance)), min(
        highest, max(high, third_quartile + distance)
    )


def _estimate_quantiles(series: DensitySeries) -> Floats:
    """Integrate the plotted curve up to `_QUANTILE_LEVELS`. A mixture's exact quantiles are slow."""
    (values, densities), (points, masses) = series
    areas = np.diff(values, prepend=values[:1]) * np.nan_to_num(
        (densities + np.roll(densities, 1)) / 2, posinf=0
    )
    # A point occurs twice, before and after its step in the cumulative probability.
    positions = np.concatenate([values, points, points])
    order = positions.argsort(stable=True)
    cumulative = np.concatenate([areas, np.zeros_like(masses), masses])[order].cumsum()
    if not cumulative.any():
        return np.full(len(_QUANTILE_LEVELS), np.nan)
    return np.asarray(np.interp(_QUANTILE_LEVELS, cumulative / cumulative[-1], positions[order]))


def compute_ticks(low: float, high: float, max_count: int = 5) -> list[float]:
    """Return at most `max_count` round numbers from `low` to `high`.

    >>> compute_ticks(49, 151), compute_ticks(-0.04, 1.04, 3)
    ([50.0, 75.0, 100.0, 125.0, 150.0], [0.0, 0.5, 1.0])
    """
    min_step = (high - low) / max_count
    magnitude = 10.0 ** math.floor(math.log10(min_step))
    factors = (1, 2, 5, 10, 20) if magnitude == 1 else (1, 2, 2.5, 5, 10, 20)  # counts need whole ticks
    step = next(factor * magnitude for factor in factors if factor * magnitude > min_step)
    return [index * step for index in range(math.ceil(low / step), math.floor(high / step) + 1)]


class DensityPlot:
    def __init__(
        self, painter: QPainter, style: Style, rect: QRectF, axis_range: tuple[float, float]
    ) -> None:
        self._painter, self._style, (self._low, self._high) = painter, style, axis_range
        self._area = rect.adjusted(0, 0, 0, -_AXIS_HEIGHT)

    def paint_distribution(self, series: DensitySeries, color: QColor, *, filled: bool = True) -> None:
        """Paint the density as a curve and the point masses as stems, each scaled to the plot's height."""
        painter, area = self._painter, self._area
        values, densities = series.curve
        painter.setPen(QPen(color, 1.2))
        if len(values) > 1:
            # Resampling at the ends keeps a curve that is wider than the axis inside the plot.
            ends = np.clip([values[0], values[-1]], self._low, self._high)
            is_inside = (ends[0] <= values) & (values <= ends[1])
            first, last = np.interp(ends, values, densities)
            heights = np.nan_to_num([0, first, *densities[is_inside], last, 0], posinf=0)
            xs = self._map_to_x(np.array([ends[0], ends[0], *values[is_inside], ends[1], ends[1]]))
            painter.setBrush(with_alpha(color, 90) if filled else Qt.BrushStyle.NoBrush)
            points = np.column_stack([xs, self._map_to_y(heights)])
            is_new_pixel = np.diff(points.round(), axis=0, prepend=np.nan).any(axis=1)
            painter.drawPolygon([QPointF(x, y) for x, y in points[is_new_pixel].tolist()])
        values, masses = series.point_masses
        if (is_inside := (self._low <= values) & (values <= self._high)).any():
            xs, ys = self._map_to_x(values[is_inside]).tolist(), self._map_to_y(masses[is_inside]).tolist()
            painter.setPen(QPen(color, 2.4 if filled else 1, c=Qt.PenCapStyle.FlatCap))
            painter.drawLines([QLineF(x, area.bottom(), x, y) for x, y in zip(xs, ys, strict=True)])

    def paint_axis(self) -> None:
        painter, area = self._painter, self._area
        painter.setPen(QPen(self._style.border, 1))
        painter.drawLine(area.bottomLeft(), area.bottomRight())
        # Enough digits to tell apart the ticks of a narrow range far from 0.
        digits = 3 + max(math.ceil(math.log10(max(-self._low, self._high) / (self._high - self._low))), 0)
        for max_count in (5, 4, 3, 2):
            ticks = compute_ticks(self._low, self._high, max_count)
            labels = [format_quantity(tick, digits=digits) for tick in ticks]
            widths = [elide_text(label, 200, _LABEL_SIZE)[1] + 1 for label in labels]
            if max_count * (max(widths, default=0) + 6) <= area.width():
                break
        for x, label, width in zip(self._map_to_x(np.array(ticks)).tolist(), labels, widths, strict=True):
            painter.setPen(QPen(self._style.border, 1))
            painter.drawLine(QLineF(x, area.bottom(), x, area.bottom() + 3))
            left = min(max(x - width / 2, area.left() - 5), area.right() + 5 - width)
            label_rect = QRectF(left, area.bottom() + 3, width + 1, _AXIS_HEIGHT - 4)
            draw_text(painter, label, label_rect, self._style.muted, _LABEL_SIZE)

    def _map_to_x(self, values: Floats) -> Floats:
        return self._area.left() + (values - self._low) / (self._high - self._low) * self._area.width()

    def _map_to_y(self, heights: Floats) -> Floats:
        return np.asarray(self._area.bottom() - heights / (heights.max() or 1) * self._area.height())
