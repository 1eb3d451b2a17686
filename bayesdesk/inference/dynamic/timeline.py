"""Filtering, smoothing, prediction and Viterbi decoding of a series that can be extended."""

import threading
from collections.abc import Callable, Iterable

import numpy as np

from bayesdesk.core.arguments import check_integer
from bayesdesk.core.arrays import Floats, Ints
from bayesdesk.core.errors import ImpossibleStepError, ModelError, TooBigError
from bayesdesk.core.job import NULL_JOB, Job
from bayesdesk.core.translation import gettext, ngettext
from bayesdesk.inference.conflict_set import build_conflict_set_error
from bayesdesk.inference.dynamic.chain import MessageChain, ensure_capacity
from bayesdesk.inference.dynamic.results import Beliefs, LikeliestPath
from bayesdesk.inference.dynamic.slices import SliceInterface, get_path_variables
from bayesdesk.inference.result import Result, compute_state_starts
from bayesdesk.model.edits import lower_order
from bayesdesk.model.evidence.evidence_set import Evidence, EvidenceLike, as_evidence
from bayesdesk.model.evidence.series import Series, as_step_evidence
from bayesdesk.model.network import Network
from bayesdesk.model.problems import emit_table_warning, validate_tables


class Timeline:
    """A dynamic network and its observed steps, initially none. A lock serializes the calls.

    `memory_budget` is as for `Engine`. With `quiet`, unspecified rows are reported only in `notices`.

    >>> import bayesdesk as bd
    >>> timeline = Timeline(bd.example("umbrella"))
    >>> [round(timeline.add({"umbrella": "yes"})["rain"]["yes"], 4) for day in range(2)]
    [0.8182, 0.8834]
    >>> timeline.path().states("rain")
    ['yes', 'yes']
    """

    def __init__(self, network: Network, memory_budget: float | None = None, *, quiet: bool = False) -> None:
        if not isinstance(network, Network) or not network:
            raise ModelError(
                gettext("A timeline needs a network with variables, not {value!r}.").format(value=network)
            )
        network.require_chance_variables(
            gettext("A timeline"), gettext("Unroll the network to a number of steps, and query the result.")
        )
        self.network = network
        self.notices = validate_tables(network)
        if not quiet:
            emit_table_warning(self.notices)
        interface = SliceInterface(network, memory_budget, get_path_variables(network))
        self._sum_chain, self._max_chain = (
            MessageChain(interface, maximize=False),
            MessageChain(interface, maximize=True),
        )
        self._state_starts = compute_state_starts(network)
        self._cardinalities = np.diff(self._state_starts)
        self._log_weights, self._filtered = np.empty((2, 0, self._state_starts[-1]))
        self._smoothed = self._filtered
        self._log_shift = 0.0
        self.is_density = False
        """Whether a sensor reading was added."""
        self._is_path_intractable = False
        self._lock = threading.RLock()

    def __len__(self) -> int:
        return self._sum_chain.step_count

    def __repr__(self) -> str:
        return f"<Timeline of {len(self):,} steps>"

    @property
    def log_p_evidence(self) -> float:
        """ln P(series), which is a log density if the series has a sensor reading."""
        return self._sum_chain.log_partition + self._log_shift

    def add(self, evidence: EvidenceLike | None = None) -> Result:
        """Append one step and return its filtered beliefs. Also update the Viterbi scores, in constant time.

        An impossible step raises ImpossibleStepError and is not added.
        """
        findings = as_step_evidence(as_evidence(self.network, evidence))
        with self._lock:
            self._append_steps(self._compute_step_weights(findings), lambda _: findings, NULL_JOB)
            self.is_density = self.is_density or any(
                finding.is_density(self.network[name]) for name, finding in findings.items()
            )
            if not self._is_path_intractable:
                try:
                    self._update_max_chain(NULL_JOB)
                except TooBigError:  # `path` raises it again; filtering is unaffected
                    self._is_path_intractable = True
            row = self._filtered[len(self) - 1].copy()
            return Result(
                self.network,
                row,
                self.log_p_evidence,
                self.notices,
                starts=self._state_starts,
                is_density=self.is_density,
            )

    def extend(self, steps: Series | Iterable[EvidenceLike | None], *, job: Job = NULL_JOB) -> None:
        """Append all of `steps`, or none of them if one is impossible."""
        series = steps if isinstance(steps, Series) else Series.from_steps(steps)
        with self._lock:
            self._sum_chain.interface.check_memory_budget(len(self) + len(series))
            weights = np.zeros((len(series), self._state_starts[-1]))
            for name, sequence in series.sequences.items():
                weights[: len(sequence), self._get_state_slice(name)] = sequence.compute_log_weights(
                    self.network[name]
                )
            self._append_steps(weights, series.__getitem__, job)
            self.is_density |= any(
                self.network.get_chance_variable(name).sensor is not None
                and not np.isnan(sequence.dense_readings).all()
                for name, sequence in series.sequences.items()
            )

    def filtered(self) -> Beliefs:
        """Return the beliefs at each step given the findings up to that step."""
        return self._build_beliefs(self._filtered[: len(self)])

    def smoothed(self, *, job: Job = NULL_JOB) -> Beliefs:
        """Return the beliefs at each step given the whole series."""
        with self._lock:
            if len(self._smoothed) != len(self):
                self._smoothed = self._sum_chain.smooth_marginals(self._log_weights[: len(self)], job)
            return self._build_beliefs(self._smoothed)

    def predicted(self, steps: int, *, job: Job = NULL_JOB) -> Beliefs:
        """Return the beliefs at the next `steps` steps after the series."""
        check_integer(steps, "steps", 0)
        with self._lock:
            self._sum_chain.interface.check_memory_budget(len(self) + steps)
            return self._build_beliefs(
                self._sum_chain.filter_steps(np.zeros((steps, self._state_starts[-1])), job)[0]
            )

    def path(self, order: int | None = None, *, job: Job = NULL_JOB) -> LikeliestPath:
        """Return the Viterbi path. Unobserved variables without children are summed out.

        `order` limits the lag of temporal arcs, as in `edit.lower_order`.
        """
        with self._lock:
            if order is None or order >= self.network.max_lag:
                self._update_max_chain(job)
                return self._decode_path(self._sum_chain, self._max_chain, job)
            full_interface = self._sum_chain.interface
            interface = SliceInterface(
                lower_order(self.network, order), full_interface.memory_budget, full_interface.decoded_names
            )
            chains = MessageChain(interface, maximize=False), MessageChain(interface, maximize=True)
            for chain in chains:
                marginals, log_scale = chain.filter_steps(self._log_weights[: len(self)], job)
                if (step := len(marginals)) < len(self):
                    raise ImpossibleStepError(
                        gettext("At that order, step {step:,} is impossible.").format(step=step), (), step
                    )
                chain.commit_steps(step, log_scale)
            return self._decode_path(*chains, job)

    def _decode_path(self, sum_chain: MessageChain, max_chain: MessageChain, job: Job) -> LikeliestPath:
        state_indices, names = (
            max_chain.decode_viterbi_path(self._log_weights[: len(self)], job),
            tuple(max_chain.interface.decoded_names),
        )
        for leaf in self.network.keys() - names:
            state_indices[:, self.network.index(leaf)] = self._get_observed_states(leaf)
        log_probability = min(max_chain.log_partition - sum_chain.log_partition, 0.0)
        return LikeliestPath(
            self.network, names, state_indices, max_chain.log_partition + self._log_shift, log_probability
        )

    def _get_observed_states(self, name: str) -> Ints:
        """Return for each step the only state of `name` that the findings allow, or -1."""
        allowed = self._log_weights[: len(self), self._get_state_slice(name)] > -np.inf
        if self.network[name].static:
            allowed = np.broadcast_to(allowed.all(axis=0), allowed.shape)
        return np.where(allowed.sum(axis=1) == 1, allowed.argmax(axis=1), -1)

    def _update_max_chain(self, job: Job) -> None:
        weights = self._log_weights[self._max_chain.step_count : len(self)]
        self._max_chain.commit_steps(len(weights), self._max_chain.filter_steps(weights, job)[1])

    def _append_steps(self, weights: Floats, get_step_evidence: Callable[[int], Evidence], job: Job) -> None:
        shift = self._normalize_log_weights(weights)
        marginals, log_scale = self._sum_chain.filter_steps(weights, job)
        if len(marginals) < len(weights):
            raise self._build_conflict_error(
                weights[: len(marginals)], get_step_evidence(len(marginals)), job
            )
        rows = slice(len(self), len(self) + len(weights))
        self._log_weights, self._filtered = (
            ensure_capacity(array, rows.stop) for array in (self._log_weights, self._filtered)
        )
        self._log_weights[rows], self._filtered[rows] = weights, marginals
        self._sum_chain.commit_steps(len(weights), log_scale)
        self._log_shift += shift

    def _normalize_log_weights(self, weights: Floats) -> float:
        """Shift each variable's maximum in `weights` to 0 in place, and return the sum of the maxima."""
        max_weights = np.maximum.reduceat(weights, self._state_starts[:-1], axis=1)
        max_weights[max_weights == -np.inf] = 0.0
        weights -= np.repeat(max_weights, self._cardinalities, axis=1)
        return float(max_weights.sum())

    def _build_conflict_error(
        self, previous_weights: Floats, evidence: Evidence, job: Job
    ) -> ImpossibleStepError:
        def is_possible(subset: Evidence) -> bool:
            weights = np.concatenate([previous_weights, self._compute_step_weights(subset)])
            return len(self._sum_chain.filter_steps(weights, job)[0]) == len(weights)

        step, names = (
            len(self) + len(previous_weights),
            build_conflict_set_error(evidence, is_possible).variables,
        )
        findings = ", ".join(evidence[name].describe(name) for name in names)
        message = (
            ngettext(
                "The series is impossible at step {step:,}: {findings} cannot happen after the earlier "
                "steps.",
                "The series is impossible at step {step:,}: {findings} cannot happen together after the "
                "earlier steps.",
                len(names),
            )
            if step
            else ngettext(
                "The series is impossible at step {step:,}: {findings} cannot happen.",
                "The series is impossible at step {step:,}: {findings} cannot happen together.",
                len(names),
            )
        )
        return ImpossibleStepError(
            message.format(step=step, findings=findings),
            names,
            step,
            {name: evidence[name] for name in names},
        )

    def _compute_step_weights(self, evidence: Evidence) -> Floats:
        weights = np.zeros((1, self._state_starts[-1]))
        for name, finding in evidence.items():
            weights[0, self._get_state_slice(name)] = finding.compute_log_weights(self.network[name])
        return weights

    def _get_state_slice(self, name: str) -> slice:
        index = self.network.index(name)
        return slice(self._state_starts[index], self._state_starts[index + 1])

    def _build_beliefs(self, probabilities: Floats) -> Beliefs:
        view = probabilities.view()
        view.flags.writeable = False
        return Beliefs(self.network, view, self.log_p_evidence, self.notices, self.is_density)
