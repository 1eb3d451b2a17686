"""The answers that moved between two versions of a network, and the changes that moved them."""

import dataclasses
import math
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from bayesdesk.core.errors import BayesdeskError, Cancelled
from bayesdesk.core.job import NULL_JOB, Job
from bayesdesk.core.messages import format_name_list
from bayesdesk.core.translation import gettext
from bayesdesk.inference.engine import Engine, create_quiet_engine
from bayesdesk.inference.factors import check_static_network
from bayesdesk.inference.result import Result
from bayesdesk.model.aspects import Aspect
from bayesdesk.model.edits.cases import apply_case
from bayesdesk.model.evidence.evidence_set import Case, Evidence
from bayesdesk.model.network import Network
from bayesdesk.model.topology import find_reachable
from bayesdesk.model.versions.change import RENAME_KINDS, VersionChange
from bayesdesk.model.versions.descriptions import Titles
from bayesdesk.model.versions.network_changes import NetworkChanges

type Quantity = Literal["probability", "mean", "expected_utility"]
type _Candidate = tuple[VersionChange, ...]

DEFAULT_CAUSE_COUNT = 50
_MAX_ROW_CANDIDATES = 40
"""With more candidates for a cause, the rows of each table form one candidate."""
_MAX_CAUSE_QUERIES = 2000
_MAX_CAUSE_NODE_QUERIES = 100_000
"""The limit on the number of queries for causes, multiplied by the number of nodes."""
_EXACT_THRESHOLD, _ROUNDED_THRESHOLD = 1e-12, 1e-5
"""The relative difference up to which two answers are equal, without and with the rounding of a format."""
_NOISE_STANDARD_ERRORS = 4
_INFERENCE_ASPECTS = Aspect.STRUCTURE | Aspect.PARAMETERS | Aspect.CASES
_INERT_KINDS = (*RENAME_KINDS, "parents_reordered", "table_field_changed")


@dataclass(frozen=True, slots=True)
class ResultShift:
    case: str | None
    """The name of the scenario, or None for no evidence."""
    variable: str | None
    """None for the maximum expected utility."""
    state: str | None
    """The state whose probability moved most, or None for another `quantity`."""
    old: float
    new: float
    quantity: Quantity = "probability"
    exact: bool = True
    causes: tuple[VersionChange, ...] = ()
    """The change, or the rows of one table, that moves `old` furthest towards `new` when taken alone."""
    cause_shift: float | None = None
    """The shift by `causes` alone."""

    @property
    def magnitude(self) -> float:
        """The absolute shift of a probability, and the shift of another quantity relative to its size."""
        scale = 1.0 if self.quantity == "probability" else max(abs(self.old), abs(self.new))
        return min(abs(self.new - self.old) / scale, 1.0)


class Shifts(NamedTuple):
    items: list[ResultShift]
    """Ordered by `magnitude`, the largest first."""
    notices: list[str]
    """What could not be computed, and why."""


def compute_shifts(
    changes: NetworkChanges,
    cause_count: int = DEFAULT_CAUSE_COUNT,
    memory_budget: float | None = None,
    job: Job = NULL_JOB,
) -> Shifts:
    """Return the answers that moved, with the causes of the first `cause_count`."""
    relevant = [c for c in changes if c.aspect in _INFERENCE_ASPECTS and c.kind not in _INERT_KINDS]
    if not relevant or not any(name in changes.renamed for name in changes.new):
        return Shifts([], [])
    finder = _ShiftFinder(changes, create_quiet_engine(Network(), memory_budget), job)
    shifts = finder.find_shifts(relevant)
    job.report_progress(None, gettext("Finding the causes"), Shifts(list(shifts), list(finder.notices)))
    shifts[:cause_count] = finder.add_causes(shifts[:cause_count], relevant)
    return Shifts(shifts, finder.notices)


class _ShiftFinder:
    """Queries networks that have the new version's names, on one engine, which keeps its junction tree."""

    def __init__(self, changes: NetworkChanges, engine: Engine, job: Job) -> None:
        self._changes, self._engine, self._job = changes, engine, job
        self._threshold = _EXACT_THRESHOLD if changes.is_exact else _ROUNDED_THRESHOLD
        self._cases: dict[str | None, Case] = {None: Case("", Evidence())}
        self._cases |= {case.name: case for case in (*changes.new.cases, *changes.renamed.cases)}
        self._has_only_chance_variables = all(v.has_only_chance_variables for v in (changes.old, changes.new))
        self._prior_engine = engine.fork()
        self.notices: list[str] = []

    def _query_case(
        self,
        network: Network,
        case_name: str | None,
        changes: Iterable[VersionChange],
        targets: Container[str | None],
    ) -> Result:
        """Use the network's own case of that name, or else that of the version that has one.

        With no evidence, the result may lack the `targets` that `changes` cannot move.
        """
        self._job.check()
        check_static_network(network)
        job = self._job.create_silent_subjob()
        if case_name is None and self._has_only_chance_variables:
            self._prior_engine.update(_prune_network(network, changes, targets))
            return self._prior_engine.query(job=job)
        case = next((case for case in network.cases if case.name == case_name), self._cases[case_name])
        model, evidence = apply_case(network, case)
        self._engine.update(model)
        return self._engine.query(evidence, job=job)

    def find_shifts(self, changes: Sequence[VersionChange]) -> list[ResultShift]:
        versions = (
            (self._changes.new, gettext("No answers for {scenario} in the new version: {error}")),
            (self._changes.renamed, gettext("No answers for {scenario} in the old version: {error}")),
        )
        results: dict[str | None, list[Result]] = defaultdict(list)
        for network, message in versions:
            errors: dict[str, list[str]] = defaultdict(list)
            for index, name in enumerate(self._cases):
                self._job.report_progress(index / len(self._cases))
                try:
                    results[name].insert(0, self._query_case(network, name, changes, self._changes.new))
                except Cancelled:
                    raise
                except BayesdeskError as error:
                    errors[str(error)].append(gettext("No evidence") if name is None else name)
            self.notices += [
                message.format(scenario=format_name_list(names), error=error)
                for error, names in errors.items()
            ]
        shifts = [
            shift
            for name, pair in results.items()
            if len(pair) == 2
            for shift in self._list_shifts(name, *pair)
        ]
        return sorted(shifts, key=lambda shift: -round(shift.magnitude, 14))

    def _list_shifts(self, case: str | None, old: Result, new: Result) -> Iterator[ResultShift]:
        is_exact = all(r.exact and (r.solution is None or r.solution.exact) for r in (old, new))
        quantities: list[tuple[str | None, Quantity]] = [(None, "expected_utility")]
        for node in new.network.variables:
            if (before := old.network.get(node.name)) is None:
                continue
            if not node.states or not before.states:
                quantities.append((node.name, "mean" if node.accepts_evidence else "expected_utility"))
                continue
            if node.name not in old or node.name not in new:
                continue
            first, second = old[node.name], new[node.name]
            pairs = {state: (first.get(state, 0.0), second.get(state, 0.0)) for state in second | first}
            noise = sum(
                float(np.max(errors))
                for r in (old, new)
                if (errors := r.get_error_array(node.name)) is not None
            )
            sizes = {
                state: round(abs(b - a), 14)
                for state, (a, b) in pairs.items()
                if abs(b - a) > self._threshold * max(a, b) + _NOISE_STANDARD_ERRORS * noise
            }
            if sizes:
                state = max(sizes, key=sizes.__getitem__)
                yield ResultShift(case, node.name, state, *pairs[state], exact=is_exact)
        for name, quantity in quantities:
            a, b = (_read_quantity(result, name, None, quantity) for result in (old, new))
            if abs(b - a) > self._threshold * max(abs(a), abs(b)) + _EXACT_THRESHOLD:
                yield ResultShift(case, name, None, a, b, quantity, is_exact)

    def add_causes(
        self, shifts: Sequence[ResultShift], changes: Sequence[VersionChange]
    ) -> list[ResultShift]:
        """Take each candidate alone, and give each of `shifts` the one that moves it furthest."""
        updated, indices_by_case = list(shifts), defaultdict(list)
        for index, shift in enumerate(shifts):
            indices_by_case[shift.case].append(index)
        candidates = _list_candidates(changes)
        limit = min(_MAX_CAUSE_QUERIES, _MAX_CAUSE_NODE_QUERIES // len(self._changes.new))
        if len(candidates) * len(indices_by_case) > limit:
            self.notices.append(gettext("There are too many changes to find the cause of every shift."))
            indices_by_case = defaultdict(list, list(indices_by_case.items())[: limit // len(candidates)])
        if not indices_by_case:
            return updated
        targets = {shift.variable for shift in shifts if shift.case is None}
        # Of two candidates with one effect, the first wins, so it must be the one that brings less along.
        candidates.sort(key=lambda candidate: len(self._changes.list_requirements(candidate)))
        for number, candidate in enumerate(candidates):
            self._job.report_progress(number / len(candidates), gettext("Finding the causes"))
            for case, result in self._query_candidate(candidate, indices_by_case, targets):
                for index in indices_by_case[case]:
                    shift = updated[index]
                    effect = _read_quantity(result, shift.variable, shift.state, shift.quantity) - shift.old
                    if (effect - (shift.cause_shift or 0.0)) / (shift.new - shift.old) > 1e-6:
                        updated[index] = dataclasses.replace(shift, causes=candidate, cause_shift=effect)
        return updated

    def _query_candidate(
        self, candidate: _Candidate, cases: Iterable[str | None], targets: Container[str | None]
    ) -> Iterator[tuple[str | None, Result]]:
        """Yield the results with `candidate` taken. One that leaves a case without an answer is no cause."""
        network, taken = None, [*candidate, *self._changes.list_requirements(candidate)]
        for case in cases:
            try:
                if network is None:
                    network = self._changes.take_with_new_names(candidate)
                yield case, self._query_case(network, case, taken, targets)
            except Cancelled:
                raise
            except BayesdeskError:
                continue


def _prune_network(
    network: Network, changes: Iterable[VersionChange], targets: Container[str | None]
) -> Network:
    """Return the `targets` whose priors `changes` can move, with their ancestors."""
    changed = {change.variable for change in changes if change.variable and change.variable in network}
    moved = [name for name in find_reachable(changed, network.children) if name in targets]
    names = find_reachable(moved, lambda name: network[name].parents)
    return Network(node for node in network.variables if node.name in names)


def _list_candidates(changes: Sequence[VersionChange]) -> list[_Candidate]:
    groups: dict[object, list[VersionChange]] = defaultdict(list)
    for change in changes:
        is_grouped = len(changes) > _MAX_ROW_CANDIDATES and change.kind == "cells_changed"
        groups[change.variable if is_grouped else change].append(change)
    return [tuple(group) for group in groups.values()]


def _read_quantity(result: Result, name: str | None, state: str | None, quantity: Quantity) -> float:
    """Return the answer, or NaN if `result` has none. A state that the variable lacks has probability 0."""
    if quantity == "expected_utility":
        solution = result.solution
        if solution is None or not solution.expected_utilities:
            return math.nan
        return solution.meu if name is None else solution.expected_utilities.get(name, math.nan)
    assert name is not None
    if quantity == "mean":
        return result.get_summary(name).mean if result.has_summary(name) else math.nan
    return result[name].get(state or "", 0.0) if name in result else math.nan


def describe_quantity(shift: ResultShift, titles: Titles = frozendict()) -> str:
    title = shift.variable and titles.get(shift.variable, shift.variable)
    if shift.quantity == "probability":
        return f"{title} = {shift.state}"
    if shift.variable is None:
        return gettext("Expected utility")
    return gettext("Mean of {variable}").format(variable=title)


def format_cause_numbers(shift: ResultShift, numbers: Mapping[VersionChange, int]) -> str:
    """Return text such as '#3' or '#3-7'. The rows of one table have consecutive `numbers`."""
    ends = dict.fromkeys(str(numbers[change]) for change in (*shift.causes[:1], *shift.causes[-1:]))
    return f"#{'-'.join(ends)}" if ends else ""
