"""The options and the result of parameter learning."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypedDict

from bayesdesk.core.arguments import check_integer, check_positive_number
from bayesdesk.core.arrays import Floats
from bayesdesk.core.short_repr import abbreviate_repr
from bayesdesk.core.translation import gettext, ngettext
from bayesdesk.learning.smoothing import PriorCount
from bayesdesk.model.network import Network

type Traces = tuple[tuple[float, ...], ...]
"""For each start of EM, the objective after each iteration: the log likelihood plus the log prior."""
type CaseCounts = Mapping[str, tuple[Floats, ...]]
"""For each of a learned variable's `tables`, the case count of each row. EM gives expected counts."""


@dataclass(frozen=True, slots=True)
class FitOptions:
    prior_count: PriorCount = None
    """Pseudocounts in each cell: 1 is Laplace smoothing, 0 maximum likelihood.

    By default each row has one pseudocount per state, distributed like the current row.
    """
    present_weight: float = 0.0
    """The equivalent sample size of each current row. Above 0, it replaces that of the default prior."""
    series: str | None = None
    """For a dynamic network, the series ID column. By default, one with a name such as `id`, if any."""
    restarts: int | None = None
    """The number of random restarts of EM. By default 4, of blank or symmetric latent families only."""
    iterations: int = 500
    tolerance: float = 1e-7
    """EM stops when an iteration improves the objective by less than this per case."""
    seed: int = 0
    memory_budget: float | None = None
    """For EM's inference, in bytes. The default is a quarter of the machine's memory."""
    update: bool = False
    """Whether the data are new cases: a row with an experience count then has that as its only prior."""

    def __post_init__(self) -> None:
        check_positive_number(self.memory_budget, "memory_budget")
        check_integer(self.iterations, "iterations", 1)
        check_integer(self.restarts or 0, "restarts", 0)
        check_integer(self.seed, "seed", 0)


class FitKeywords(TypedDict, total=False):
    """The fields of `FitOptions`, as keyword arguments."""

    prior_count: PriorCount
    present_weight: float
    series: str | None
    restarts: int | None
    iterations: int
    tolerance: float
    seed: int
    memory_budget: float | None
    update: bool


@abbreviate_repr
@dataclass(frozen=True, slots=True)
class Fit:
    network: Network
    case_counts: CaseCounts
    log_likelihood: float
    traces: Traces
    """Empty if EM was not needed."""
    converged: bool
    notices: tuple[str, ...]
    equations: tuple[str, ...] = ()
    """The continuous variables that were learned. Their counts are by configuration of discrete parents."""

    @property
    def iterations(self) -> int:
        return sum(len(trace) - 1 for trace in self.traces)

    def format_summary(self, case_count: float) -> str:
        table_count, iterations = len(self.case_counts) - len(self.equations), self.iterations
        sentences = [
            ngettext(
                "Learned {table_count:,} CPT by EM.", "Learned {table_count:,} CPTs by EM.", table_count
            ).format(table_count=table_count)
            if self.traces
            else ngettext(
                "Learned {table_count:,} CPT by counting.",
                "Learned {table_count:,} CPTs by counting.",
                table_count,
            ).format(table_count=table_count),
            gettext("Records: {case_count:,.10g}.").format(case_count=case_count),
        ]
        if count := len(self.equations):
            message = ngettext(
                "Learned {count:,} linear Gaussian equation.",
                "Learned {count:,} linear Gaussian equations.",
                count,
            )
            sentences = [*sentences[: min(table_count, 1)], message.format(count=count), *sentences[1:]]
        if self.traces:
            sentences.append(gettext("Iterations: {iterations:,}.").format(iterations=iterations))
        return " ".join(
            [
                *sentences,
                gettext("Log likelihood {log_likelihood:,.2f}.").format(log_likelihood=self.log_likelihood),
            ]
        )
