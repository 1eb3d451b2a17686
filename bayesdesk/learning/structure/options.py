"""The options of structure learning."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import TypedDict

from bayesdesk.core.arguments import check_integer, check_positive_number
from bayesdesk.core.errors import DataError, create_unknown_name_error
from bayesdesk.core.translation import gettext
from bayesdesk.model.network import Network

type Arc = tuple[str, str]

ALGORITHMS = {
    "order": gettext("Order search"),
    "hill-climbing": gettext("Hill climbing"),
    "tabu": gettext("Tabu search"),
    "annealing": gettext("Simulated annealing"),
    "genetic": gettext("Genetic search"),
    "k2": gettext("K2 over an order"),
    "pc": gettext("PC-stable"),
    "chow-liu": gettext("Chow-Liu tree"),
    "naive-bayes": gettext("Naive Bayes"),
    "tan": gettext("Tree-augmented naive Bayes"),
}
CLASSIFIERS = ("naive-bayes", "tan")
UNSCORED_ALGORITHMS = ("pc", "chow-liu", *CLASSIFIERS)
SCORES = {"bic": "BIC", "bdeu": "BDeu", "k2": "K2", "bd": gettext("BD, with the network as prior")}
TESTS = {"g2": "G²", "chi2": "χ²"}


@dataclass(frozen=True, slots=True)
class LearnOptions:
    algorithm: str = "order"
    score: str | None = None
    """The default is K2 for the K2 search, and BIC for the others."""
    sample_size: float = 1.0
    """The equivalent sample size of the BDeu or BD prior."""
    test: str = "g2"
    significance: float = 0.01
    target: str | None = None
    """The class variable, for the classifiers and for supervised discretization."""
    order: Sequence[str] = ()
    """For the K2 search. Variables that are not listed follow in the order of their columns."""
    required: Collection[Arc] = ()
    forbidden: Collection[Arc] = ()
    tiers: Sequence[Collection[str]] = ()
    """Groups of variables, earliest first. No arc leads from a later group to an earlier one."""
    max_parents: int | None = None
    network: Network | None = None
    """A network whose variables are preserved, with their states and bins. It is also the prior of BD."""
    prior_count: float | None = None
    """Pseudocounts per CPT cell. None selects the default prior of `FitOptions`."""
    seed: int = 0
    memory_budget: float | None = None
    """For inference in EM and with a prior network, in bytes."""

    def __post_init__(self) -> None:
        check_positive_number(self.memory_budget, "memory_budget")
        for message, choice, choices in (
            (gettext("There is no algorithm named {name!r}."), self.algorithm, ALGORITHMS),
            (gettext("There is no score named {name!r}."), self.score_name, SCORES),
            (gettext("There is no test named {name!r}."), self.test, TESTS),
        ):
            if choice not in choices:
                raise create_unknown_name_error(message.format(name=choice), choice, choices)
        if error_message := self._get_error_message():
            raise DataError(error_message)
        check_integer(self.seed, "seed", 0)
        if self.max_parents is not None:
            check_integer(self.max_parents, "max_parents", 0)

    def _get_error_message(self) -> str | None:
        if self.algorithm in CLASSIFIERS and self.target is None:
            return gettext("{algorithm} needs a target: the variable to predict.").format(
                algorithm=ALGORITHMS[self.algorithm]
            )
        if self.score == "bd" and not self.network:
            return gettext("The BD score needs a network as its prior.")
        if self.network and self.network.max_lag:
            return gettext(
                "A dynamic network supports parameter learning, but not structure learning, scoring or "
                "validation."
            )
        if not 0 < self.sample_size < math.inf:
            return gettext("The equivalent sample size must be above 0, not {sample_size:g}.").format(
                sample_size=self.sample_size
            )
        if not 0 < self.significance < 1:
            return gettext("The significance level must lie between 0 and 1, not {significance:g}.").format(
                significance=self.significance
            )
        if not 0 <= (self.prior_count or 0) < math.inf:
            return gettext("A prior count must be a finite number of 0 or more.")
        if any(
            isinstance(group, str) for group in (self.order, *self.tiers, *self.required, *self.forbidden)
        ):
            return gettext("An order, a tier and an arc must each be a list of names.")
        for arc in (*self.required, *self.forbidden):
            if len(arc) != 2:
                return gettext("An arc must be two names, the parent and the child, not {arc!r}.").format(
                    arc=arc
                )
        return None

    @property
    def score_name(self) -> str:
        return self.score or ("k2" if self.algorithm == "k2" else "bic")


class SearchKeywords(TypedDict, total=False):
    """The fields of `LearnOptions` except `algorithm` and `target`, as keyword arguments."""

    score: str | None
    sample_size: float
    test: str
    significance: float
    order: Sequence[str]
    required: Collection[Arc]
    forbidden: Collection[Arc]
    tiers: Sequence[Collection[str]]
    max_parents: int | None
    network: Network | None
    prior_count: float | None
    seed: int
    memory_budget: float | None


class LearnKeywords(SearchKeywords, total=False):
    target: str | None


class AllLearnKeywords(LearnKeywords, total=False):
    """Every field of `LearnOptions`."""

    algorithm: str
