"""The tables and the charts of scenario comparisons and sweeps."""

import math
from collections.abc import Sequence
from pathlib import Path

from bayesdesk.analysis.scenarios.comparison import ScenarioComparison, list_output_titles
from bayesdesk.analysis.scenarios.evaluation import ScenarioResult
from bayesdesk.analysis.scenarios.sweep import Sweep, SweepInput
from bayesdesk.core.number_display import (
    format_axis_label,
    format_probability,
    format_probability_shift,
    format_quantity,
    get_probability_format,
    mark_approximate,
)
from bayesdesk.core.translation import gettext, ngettext
from bayesdesk.export.charts import Axis, BarPlot, Chart, ChartPlot, HeatMap, LabeledBar, LinePlot
from bayesdesk.fileio.table_export import export_table
from bayesdesk.model.edits.overrides import describe_override
from bayesdesk.model.evidence.outputs import ExpectedUtility, Output
from bayesdesk.model.expressions.formula import Formula
from bayesdesk.model.expressions.output_text import get_output_unit
from bayesdesk.model.network import Network
lazy from bayesdesk.model.expressions.text import describe_formula

MAX_CHART_SCENARIOS = 24
MAX_CHART_OUTPUTS = 12
_MAX_LINE_COUNT = 8
_MAX_CAPTION_CONDITIONS = 12


def save_table(result: ScenarioComparison | Sweep, path: str | Path) -> None:
    """Write the table of a comparison or a sweep as .csv or .xlsx."""
    export_table(result.to_rows(), Path(path))


def format_output_value(output: Output, value: float) -> str:
    return format_probability(value) if isinstance(output, Formula) else format_quantity(value)


def format_output_range(output: Output, low: float, high: float, *, differences: bool = False) -> str:
    format_value = format_output_difference if differences else format_output_value
    low, high = (
        bound
        if isinstance(output, Formula)
        else float(f"{bound:.4g}")
        if high - low > 0.01 * abs(bound)
        else bound
        for bound in (low, high)
    )
    return gettext("{low} to {high}").format(low=format_value(output, low), high=format_value(output, high))


def format_output_difference(output: Output, difference: float) -> str:
    if difference == 0:
        return "0"
    if isinstance(output, Formula):
        return format_probability_shift(difference)
    return ("+" if difference > 0 else "") + format_quantity(difference)


def describe_missing_value(scenario: ScenarioResult) -> str:
    if scenario.is_impossible:
        return gettext("impossible")
    return gettext("undefined") if scenario.error is None else gettext("no result")


def build_chart(result: ScenarioComparison | Sweep, *, differences: bool = False, title: str = "") -> Chart:
    """Return the bars of a comparison, or its `differences`, or the lines or heat maps of a sweep."""
    if isinstance(result, Sweep):
        default_title, plots, sentences = _plot_sweep(result)
    else:
        default_title, plots, sentences = _plot_comparison(result, differences)
    if len(result.outputs) > MAX_CHART_OUTPUTS:
        sentences.append(
            gettext("Only the first {shown} of {total:,} outputs are drawn.").format(
                shown=MAX_CHART_OUTPUTS, total=len(result.outputs)
            )
        )
    if result.network.name:
        default_title = gettext("{network}: {title}").format(network=result.network.name, title=default_title)
    return Chart(title or default_title, plots, " ".join(dict.fromkeys(sentences)))


def get_output_scale(output: Output) -> float:
    return 100.0 if isinstance(output, Formula) and get_probability_format().as_percent else 1.0


def _group_by_axis(outputs: Sequence[Output], network: Network) -> dict[str, list[int]]:
    """Return the indices of the outputs that can share an axis, by its title."""
    groups: dict[str, list[int]] = {}
    titles = list_output_titles(outputs, network)
    for index, output in enumerate(outputs[:MAX_CHART_OUTPUTS]):
        title = titles[index]
        if isinstance(output, Formula):
            title = format_axis_label(gettext("Probability"), "%" * (get_output_scale(output) > 1))
        elif isinstance(output, ExpectedUtility):
            title = format_axis_label(gettext("Expected utility"), get_output_unit(output, network))
        groups.setdefault(title, []).append(index)
    return groups


def _plot_comparison(
    comparison: ScenarioComparison, differences: bool
) -> tuple[str, list[ChartPlot], list[str]]:
    outputs, baseline = comparison.outputs, comparison.baseline
    values = comparison.difference_array if differences else comparison.value_array
    format_value = format_output_difference if differences else format_output_value
    all_rows = [
        (index, row) for index, row in enumerate(comparison.rows) if not (differences and row is baseline)
    ]
    rows, titles = all_rows[:MAX_CHART_SCENARIOS], list_output_titles(outputs, comparison.network)

    bounds = None if comparison.intervals is None else comparison.compute_bound_array(differences=differences)

    def create_bar(row: ScenarioResult, row_index: int, output_index: int) -> LabeledBar:
        output, value = outputs[output_index], values[row_index, output_index]
        is_exact = row.exact and (baseline.exact or not differences)
        text = (
            describe_missing_value(row)
            if math.isnan(value)
            else mark_approximate(format_value(output, value), not is_exact)
        )
        scale, ends = get_output_scale(output), None
        if bounds is not None and math.isfinite(value):
            low, high = (scale * bounds[row_index, output_index]).tolist()
            ends = low, high
        return LabeledBar(row.case.name, scale * value, text, row is baseline, ends)

    plots: list[ChartPlot] = [
        BarPlot(
            gettext("{quantity}, minus the baseline").format(quantity=axis_title)
            if differences
            else axis_title,
            [(titles[j], [create_bar(row, i, j) for i, row in rows]) for j in indices],
        )
        for axis_title, indices in _group_by_axis(outputs, comparison.network).items()
    ]
    sentences = [gettext("Baseline: {scenario}.").format(scenario=baseline.case.name)]
    sentences += (note for _, row in rows for note in row.notes)
    sentences += comparison.list_interval_notes()
    if len(rows) < len(all_rows):
        sentences.append(
            gettext("Only the first {shown} of {total:,} scenarios are drawn.").format(
                shown=len(rows), total=len(all_rows)
            )
        )
    return (
        gettext("Differences from the baseline") if differences else gettext("Outputs by scenario"),
        plots,
        sentences,
    )


def _create_axis(item: SweepInput) -> Axis:
    positions = range(len(item.values)) if item.state_titles else item.values
    return Axis(item.title, list(map(float, positions)), item.state_titles)


def _plot_sweep(sweep: Sweep) -> tuple[str, list[ChartPlot], list[str]]:
    outputs, axes = sweep.outputs, list(map(_create_axis, sweep.inputs))
    titles, values = (
        list_output_titles(outputs, sweep.network),
        sweep.value_array * list(map(get_output_scale, outputs)),
    )
    if len(axes) == 1:
        plots: list[ChartPlot] = [
            LinePlot(
                axes[0],
                axis_title,
                [(titles[j], values[:, j]) for j in indices[start : start + _MAX_LINE_COUNT]],
            )
            for axis_title, indices in _group_by_axis(outputs, sweep.network).items()
            for start in range(0, len(indices), _MAX_LINE_COUNT)
        ]
        title = gettext("Sweep of {input}").format(input=axes[0].title)
    else:
        plots = [
            HeatMap(
                axes[0],
                axes[1],
                format_axis_label(titles[j], "%" * (get_output_scale(output) > 1)),
                values[..., j],
            )
            for j, output in enumerate(outputs[:MAX_CHART_OUTPUTS])
        ]
        title = gettext("Sweep of {first} and {second}").format(first=axes[0].title, second=axes[1].title)
    sentences = [_describe_conditions(sweep), *(note for point in sweep.points for note in point.notes)]
    if errors := [point.error for point in sweep.points if point.error]:
        sentences.append(
            ngettext(
                "{count:,} point has no result. {reason}",
                "{count:,} points have no result. {reason}",
                len(errors),
            ).format(count=len(errors), reason=errors[0])
        )
    return title, plots, sentences


def _describe_conditions(sweep: Sweep) -> str:
    """Return the sentence that lists the findings and the overrides which the inputs do not replace."""
    network, base, references = sweep.network, sweep.base, {item.reference for item in sweep.inputs}
    conditions = [
        *(
            finding.describe(network[name].title)
            for name, finding in base.evidence.items()
            if name not in references
        ),
        *(describe_formula(formula, network) for formula in base.evidence.formulas),
        *(describe_override(item, network) for item in base.overrides if item.parameter not in references),
    ]
    if not conditions:
        return gettext("No other evidence.")
    conditions[_MAX_CAPTION_CONDITIONS:] = ["…"] * (len(conditions) > _MAX_CAPTION_CONDITIONS)
    return gettext("Given: {conditions}.").format(conditions=", ".join(conditions))
