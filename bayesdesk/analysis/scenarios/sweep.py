"""Outputs over the values of one or two inputs."""

import itertools
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from numbers import Real

import numpy as np

from bayesdesk.analysis.scenarios.comparison import list_output_titles, replace_nan
from bayesdesk.analysis.scenarios.evaluation import ScenarioResult, evaluate_cases, select_outputs
from bayesdesk.analysis.scenarios.parameters import (
    OverridesLike,
    ParameterLike,
    resolve_overrides,
    resolve_parameter,
)
from bayesdesk.core.arrays import Floats, make_readonly
from bayesdesk.core.errors import LimitError, ModelError
from bayesdesk.core.job import NULL_JOB, Job
from bayesdesk.core.messages import format_name_list
from bayesdesk.core.number_display import format_axis_label
from bayesdesk.core.short_repr import abbreviate_repr
from bayesdesk.core.tabular import Cells, TabularRecords, collect_columns
from bayesdesk.core.translation import gettext
from bayesdesk.inference.engine import Engine, as_engine
from bayesdesk.model.edits.overrides import apply_overrides, describe_parameter, is_continuous_input
from bayesdesk.model.evidence.evidence_set import Case, EvidenceLike, as_evidence
from bayesdesk.model.evidence.findings import Do, Finding, Observed, Reading
from bayesdesk.model.evidence.outputs import Output
from bayesdesk.model.evidence.overrides import Override, ParameterReference, merge_overrides
from bayesdesk.model.expressions.output_text import OutputLike, format_output
from bayesdesk.model.network import Network

MAX_SWEEP_POINTS = 10_000
DEFAULT_STEP_COUNT = 21

type InputValues = Iterable[str] | Iterable[float] | None


@dataclass(frozen=True)
class SweepInput:
    reference: str | ParameterReference
    """A variable, which gets a finding, or a parameter, which gets an override."""
    values: tuple[str | float, ...]
    """States or numbers."""
    name: str
    title: str
    """With labels and the unit."""
    state_titles: tuple[str, ...] = ()
    """One for each of `values`, unless those are numbers."""

    def apply_value(self, case: Case, value: str | float) -> Case:
        """Return `case` with this input at `value`. An intervention on the variable stays one."""
        if isinstance(self.reference, ParameterReference):
            overrides = merge_overrides(*case.overrides, Override(self.reference, float(value)))
            return Case(case.name, case.evidence, overrides=overrides)
        finding_type = Do if isinstance(case.evidence.get(self.reference), Do) else Observed
        if finding_type is Do and not isinstance(value, str):
            raise ModelError(
                gettext("'{name}' has an intervention, so sweep its states instead of a range.").format(
                    name=self.reference
                )
            )
        finding: Finding = finding_type(value) if isinstance(value, str) else Reading(value)
        return Case(case.name, case.evidence.with_finding(self.reference, finding), overrides=case.overrides)


@abbreviate_repr
@dataclass(frozen=True, eq=False)
class Sweep(TabularRecords):
    network: Network = field(repr=False)
    inputs: tuple[SweepInput, ...]
    outputs: tuple[Output, ...]
    base: Case = field(repr=False)
    """The evidence and the overrides that hold at every point, apart from the inputs."""
    points: tuple[ScenarioResult, ...] = field(repr=False)
    """One for each combination of the inputs' values, the last input varying fastest."""

    @cached_property
    def value_array(self) -> Floats:
        """The values, with an axis for each input and a last one for the outputs. NaN where a point fails."""
        shape = [len(item.values) for item in self.inputs]
        return make_readonly(np.array([point.values for point in self.points]).reshape(*shape, -1))

    def _describe_table(self) -> str:
        return gettext("Sweep of {names}").format(names=format_name_list(item.name for item in self.inputs))

    def _build_columns(self) -> dict[str, Cells]:
        combinations = list(itertools.product(*(item.values for item in self.inputs)))
        values = self.value_array.reshape(len(self.points), -1).T.copy()
        return collect_columns(
            *((item.name, [row[index] for row in combinations]) for index, item in enumerate(self.inputs)),
            *zip(map(format_output, self.outputs), values, strict=True),
            ("status", [point.status for point in self.points]),
        )

    def to_rows(self) -> list[Sequence[object]]:
        """Return a header, and a row for each point: inputs, outputs and status."""
        combinations = itertools.product(*(item.state_titles or item.values for item in self.inputs))
        return [
            [
                *(item.title for item in self.inputs),
                *list_output_titles(self.outputs, self.network),
                gettext("Status"),
            ],
            *(
                [*combination, *replace_nan(point.values), point.status]
                for combination, point in zip(combinations, self.points, strict=True)
            ),
        ]


def sweep(
    model: Network | Engine,
    inputs: Mapping[ParameterLike, InputValues] | Sequence[ParameterLike] | str,
    outputs: Iterable[OutputLike] | OutputLike | None = None,
    evidence: EvidenceLike | None = None,
    *,
    overrides: OverridesLike = (),
    job: Job = NULL_JOB,
) -> Sweep:
    """Return `outputs` (by default the pinned ones) for every combination of the values of one or two inputs.

    An input is a variable or a parameter. Its values default to all states, or for a probability to 0 to 1.

    >>> net = Network().add("rain", table=[0.2, 0.8])
    >>> net = net.add("wet", parents=["rain"], table=[[1, 0], [0.25, 0.75]])
    >>> sweep(net, {"P(rain=yes)": [0, 0.5, 1]}, ["wet"]).value_array.round(6).tolist()
    [[0.25], [0.625], [1.0]]
    """
    engine = as_engine(model)
    network = engine.network
    if not isinstance(inputs, Mapping):
        inputs = dict.fromkeys([inputs] if isinstance(inputs, str) else inputs)
    resolved = tuple(_resolve_input(network, reference, values) for reference, values in inputs.items())
    if not 1 <= len({item.reference for item in resolved}) == len(resolved) <= 2:
        raise ModelError(gettext("A sweep needs one input, or two different ones."))
    check_point_count(math.prod(len(item.values) for item in resolved))
    selected_outputs = select_outputs(network, outputs)
    base = Case("", as_evidence(network, evidence), overrides=tuple(resolve_overrides(network, overrides)))
    for name, finding in base.evidence.items():
        finding.check(network[name])
    apply_overrides(network, base.overrides)  # raises if they do not apply
    cases = [base]
    for item in resolved:
        job.check()
        cases = [item.apply_value(case, value) for case in cases for value in item.values]
    points = evaluate_cases(engine, cases, selected_outputs, job, keeps_posteriors=False)
    return Sweep(network, resolved, selected_outputs, base, tuple(points))


def check_point_count(count: int) -> None:
    if count > MAX_SWEEP_POINTS:
        raise LimitError(
            gettext("The sweep has more than {limit:,} points. Use fewer steps.").format(
                limit=MAX_SWEEP_POINTS
            )
        )


def list_range_values(low: float, high: float, step_count: int) -> list[float]:
    """Return `step_count` evenly spaced values, rounded so that 0.3 is not 0.30000000000000004."""
    check_point_count(step_count)
    if not low < high or not math.isfinite(high - low) or step_count < 2:
        raise ModelError(gettext("A range needs a finite start below its end, and at least 2 steps."))
    decimal_count = 13 - math.floor(math.log10(max(abs(low), abs(high))))
    inner_values = np.linspace(low, high, step_count)[1:-1].tolist()
    return [low, *(round(value, decimal_count) + 0.0 for value in inner_values), high]


def _resolve_input(network: Network, reference: ParameterLike, values: InputValues) -> SweepInput:
    if isinstance(values, str) or not isinstance(values, Iterable | None):
        raise ModelError(
            gettext("The values of an input must be a list, not {value!r}.").format(value=values)
        )
    value_list: tuple[object, ...] = (
        () if values is None else tuple(itertools.islice(values, MAX_SWEEP_POINTS + 1))
    )
    if isinstance(reference, str) and (reference in network or not reference.rstrip().endswith(")")):
        node = network[reference]
        if node.states and all(isinstance(value, str) for value in value_list):
            indices = [node.get_state_index(str(state)) for state in value_list or node.states]
            states, titles = zip(*((node.states[i], node.state_titles[i]) for i in indices), strict=True)
            return SweepInput(reference, states, reference, node.title, titles)
        if not node.accepts_readings or not node.accepts_evidence:
            raise ModelError(
                gettext("'{name}' takes no numeric values, so it cannot be swept over a range.").format(
                    name=reference
                )
            )
        # An override equals a finding on a node without parents, and is also valid if the node is a constant.
        target = ParameterReference(reference) if is_continuous_input(node) else reference
        return SweepInput(
            target, _check_numbers(value_list, reference), reference, format_axis_label(node.title, node.unit)
        )
    parameter = resolve_parameter(network, reference)
    if parameter.state and not value_list:
        value_list = tuple(list_range_values(0.0, 1.0, DEFAULT_STEP_COUNT))
    name, unit = describe_parameter(parameter, network, False), network[parameter.variable].unit
    title = format_axis_label(describe_parameter(parameter, network), "" if parameter.state else unit)
    return SweepInput(parameter, _check_numbers(value_list, name), name, title)


def _check_numbers(values: Sequence[object], name: str) -> tuple[float, ...]:
    numbers = tuple(float(value) for value in values if isinstance(value, Real) and math.isfinite(value))
    if not values or len(numbers) < len(values):
        raise ModelError(gettext("The input {name} needs a range of finite numbers.").format(name=name))
    return numbers
