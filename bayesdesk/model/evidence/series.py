"""The observations at each time step of a dynamic network."""

from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bayesdesk.core.arrays import Bools, Floats
from bayesdesk.core.errors import DynamicNetworkError, ModelError
from bayesdesk.core.translation import gettext
from bayesdesk.model.evidence.evidence_set import Evidence, EvidenceLike
from bayesdesk.model.evidence.findings import Do, Finding, Reading
from bayesdesk.model.nodes.node import Node

type FindingTransform = Callable[[str, Finding], tuple[str, Finding | None]]


@dataclass(frozen=True, eq=False)
class ObservationSequence:
    """One variable's findings over time, as arrays. Steps beyond its length have no finding."""

    distinct_findings: tuple[Finding | None, ...]
    """The distinct findings other than readings. The first is None."""
    codes: NDArray[np.integer[Any]]
    """For each step, an index into `distinct_findings`."""
    readings: Floats | None = None
    """For each step a reading or NaN. None if no step has a reading."""

    @classmethod
    def from_findings(cls, findings: Iterable[Finding | float | None]) -> ObservationSequence:
        """Build a sequence from one finding per step. A float is a reading."""
        code_by_finding: dict[Finding | None, int] = {None: 0}
        values = [item.value if isinstance(item, Reading) else item for item in findings]
        codes = [
            0 if isinstance(item, int | float) else code_by_finding.setdefault(item, len(code_by_finding))
            for item in values
        ]
        readings = np.array(
            [item if isinstance(item, int | float) else np.nan for item in values], np.float64
        )
        packed = np.array(codes, np.min_scalar_type(len(code_by_finding)))
        return cls(tuple(code_by_finding), packed, None if np.isnan(readings).all() else readings)

    def __len__(self) -> int:
        return len(self.codes)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, ObservationSequence):
            return False
        code_map = np.array(
            [
                other.distinct_findings.index(finding) if finding in other.distinct_findings else -1
                for finding in self.distinct_findings
            ]
        )
        first, second = (sequence.with_length(max(len(self), len(other))) for sequence in (self, other))
        return np.array_equal(code_map[first.codes], second.codes) and np.array_equal(
            first.dense_readings, second.dense_readings, equal_nan=True
        )

    @property
    def dense_readings(self) -> Floats:
        return np.full(len(self), np.nan) if self.readings is None else self.readings

    @property
    def observed_mask(self) -> Bools:
        """For each step, whether it has a finding."""
        return np.asarray((self.codes > 0) | ~np.isnan(self.dense_readings))

    def get_finding(self, step: int) -> Finding | None:
        if step >= len(self):
            return None
        if self.readings is not None and not np.isnan(self.readings[step]):
            return Reading(float(self.readings[step]))
        return self.distinct_findings[int(self.codes[step])]

    def to_list(self, format_finding: Callable[[Finding], object]) -> list[object]:
        """Return for each step None, its reading as a float, or `format_finding` of its finding."""
        formatted = np.fromiter(
            (finding and format_finding(finding) for finding in self.distinct_findings), object
        )[self.codes]
        return list(np.where(np.isnan(self.dense_readings), formatted, self.dense_readings))

    def compute_log_weights(self, variable: Node) -> Floats:
        """Return an array of shape (steps, states). Raise ModelError for an invalid finding."""
        rows = [
            finding.compute_log_weights(variable) if finding else np.zeros(len(variable.states))
            for finding in self.distinct_findings
        ]
        weights: Floats = np.array(rows)[self.codes]
        if self.readings is not None:
            has_reading = ~np.isnan(self.readings)
            weights[has_reading] = Reading.compute_batch_log_weights(self.readings[has_reading], variable)
        return weights

    def with_length(self, step_count: int) -> ObservationSequence:
        if step_count == len(self):
            return self
        padding = (0, max(step_count - len(self), 0))
        readings = self.readings
        if readings is not None:
            readings = np.pad(readings[:step_count], padding, constant_values=np.nan)
        return ObservationSequence(self.distinct_findings, np.pad(self.codes[:step_count], padding), readings)

    def overwrite_steps(self, start: int, other: ObservationSequence) -> ObservationSequence:
        """Return a copy with the steps of `other`, including empty ones, written from `start`."""
        steps = slice(start, start + len(other))
        padded = self.with_length(max(len(self), steps.stop))
        code_by_finding = {
            finding: code
            for code, finding in enumerate(dict.fromkeys(self.distinct_findings + other.distinct_findings))
        }
        codes = padded.codes.astype(np.min_scalar_type(len(code_by_finding)))
        codes[steps] = np.array([code_by_finding[finding] for finding in other.distinct_findings])[
            other.codes
        ]
        readings = padded.readings
        if not np.array_equal(padded.dense_readings[steps], other.dense_readings, equal_nan=True):
            readings = padded.dense_readings.copy()
            readings[steps] = other.dense_readings
        return ObservationSequence(tuple(code_by_finding), codes, readings)

    def map_findings(self, transform: Callable[[Finding], Finding | None]) -> ObservationSequence:
        """Apply `transform` to each finding. Readings are retained if the two extreme ones are."""
        readings = self.dense_readings[~np.isnan(self.dense_readings)]
        extremes = (readings.min(), readings.max()) if len(readings) else ()
        if not all(isinstance(transform(Reading(value)), Reading) for value in extremes):
            return ObservationSequence.from_findings(
                (observation := self.get_finding(step)) and transform(observation)
                for step in range(len(self))
            )
        mapped = ObservationSequence.from_findings(
            finding and transform(finding) for finding in self.distinct_findings
        )
        return ObservationSequence(mapped.distinct_findings, mapped.codes[self.codes], self.readings)


@dataclass(frozen=True, repr=False)
class Series:
    """Findings by step, counted from 0. Immutable.

    >>> series = Series.from_steps([{"umbrella": "yes"}, {}, {"umbrella": "no", "gauge": 0.4}])
    >>> len(series), dict(series[2])
    (3, {'umbrella': Observed(state='no'), 'gauge': Reading(value=0.4)})
    """

    step_count: int = 0
    sequences: Mapping[str, ObservationSequence] = field(default_factory=dict)

    def __post_init__(self) -> None:
        non_empty = {
            name: sequence for name, sequence in self.sequences.items() if sequence.observed_mask.any()
        }
        object.__setattr__(self, "sequences", non_empty)

    @classmethod
    def from_steps(cls, steps: Iterable[EvidenceLike | None]) -> Series:
        if not isinstance(steps, Iterable):
            raise ModelError(
                gettext("A series needs the findings of each step, not {steps!r}.").format(steps=steps)
            )
        rows = [as_step_evidence(step) for step in steps]
        names = dict.fromkeys(name for row in rows for name in row)
        return cls(
            len(rows),
            {name: ObservationSequence.from_findings(row.get(name) for row in rows) for name in names},
        )

    def __len__(self) -> int:
        return self.step_count

    def __repr__(self) -> str:
        return f"<Series of {self.step_count:,} steps>"

    def __iter__(self) -> Iterator[Evidence]:
        return map(self.__getitem__, range(self.step_count))

    def __getitem__(self, step: int) -> Evidence:
        """Return the findings of `step`. Steps beyond the length have none."""
        step = step if step >= 0 else range(self.step_count)[step]
        return Evidence(
            {
                name: finding
                for name, sequence in self.sequences.items()
                if (finding := sequence.get_finding(step))
            }
        )

    def overwrite_steps(self, start: int, sequences: Mapping[str, ObservationSequence]) -> Series:
        """Return a copy with `sequences` written from `start`. Empty steps written at the end shorten it."""
        edited = {
            name: self.sequences.get(name, _EMPTY_SEQUENCE).overwrite_steps(start, new)
            for name, new in sequences.items()
        }
        series = Series(self.step_count, {**self.sequences, **edited})
        end = max(
            (int(np.flatnonzero(sequence.observed_mask)[-1]) + 1 for sequence in series.sequences.values()),
            default=0,
        )
        if start + max(map(len, sequences.values()), default=0) < self.step_count:
            return series
        return Series(
            end,
            {
                name: sequence.with_length(min(end, len(sequence)))
                for name, sequence in series.sequences.items()
            },
        )

    def with_step(self, step: int, evidence: EvidenceLike) -> Series:
        """Return a copy with `evidence` as the findings of `step`."""
        old, new = self[step], as_step_evidence(evidence)
        updates = {
            name: ObservationSequence.from_findings([new.get(name)])
            for name in (*old, *new)
            if old.get(name) != new.get(name)
        }
        return self.overwrite_steps(step, updates) if updates else self

    def map_findings(self, names: Container[str], transform: FindingTransform) -> Series:
        """Apply `transform`, which may rename a variable or drop a finding, to the variables in `names`."""
        if not any(name in names for name in self.sequences):
            return self

        def map_sequence(name: str, sequence: ObservationSequence) -> tuple[str, ObservationSequence]:
            first = sequence.get_finding(int(sequence.observed_mask.argmax()))
            if name not in names or first is None:
                return name, sequence
            return transform(name, first)[0], sequence.map_findings(
                lambda finding: transform(name, finding)[1]
            )

        return Series(
            self.step_count, dict(map_sequence(name, sequence) for name, sequence in self.sequences.items())
        )


def as_step_evidence(findings: EvidenceLike | None) -> Evidence:
    """Return `findings` as evidence that is valid for one step. None and NaN are missing values."""
    if not isinstance(findings, Mapping | None):
        raise ModelError(
            gettext("Each step must map the names of variables to states, as in {'umbrella': 'yes'}.")
        )
    evidence = Evidence(findings)
    if evidence.formulas or any(isinstance(finding, Do) for finding in evidence.values()):
        raise DynamicNetworkError(
            gettext("A series cannot contain formulas or interventions. Unroll the network to use them.")
        )
    return evidence


_EMPTY_SEQUENCE = ObservationSequence.from_findings(())
EMPTY_SERIES = Series()
