"""The solution of an influence diagram."""

import contextlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from bayesdesk.core.arguments import as_name_list
from bayesdesk.core.errors import ImpossibleEvidenceError, LimitError, create_unknown_name_error
from bayesdesk.core.job import NULL_JOB, Job
from bayesdesk.core.tabular import Cells, TabularRecords
from bayesdesk.core.translation import gettext
from bayesdesk.inference.decisions.policy import Policy, mark_best_options
from bayesdesk.model.decision_structure import EvidenceBelowDecisionError
from bayesdesk.model.edits.policies import release_policy
from bayesdesk.model.evidence.evidence_set import Evidence
from bayesdesk.model.network import Network


class Solver(Protocol):
    def __call__(self, network: Network, evidence: Evidence, /, *, job: Job) -> Solution: ...


@dataclass(frozen=True, eq=False, repr=False)
class Solution(TabularRecords):
    """As a table, it has the probability with which the strategy takes each option."""

    model: Network
    """The diagram as it was given."""
    model_evidence: Evidence
    network: Network
    """The diagram that was solved, with its continuous variables discretised."""
    evidence: Evidence
    """The evidence on `network`."""
    recall: str
    meu: float
    """The expected utility of the strategy, given the evidence."""
    optimal: bool
    """Whether no strategy is better. Otherwise it is locally optimal: no change to one policy is better."""
    exact: bool
    """False if it depends on discretised continuous variables, which makes every number approximate."""
    meu_error: float
    """The estimated error of `meu` from discretising. It is 0 if `exact`, and NaN if there is no estimate."""
    policies: Mapping[str, Policy]
    """By decision, in the order in which the decisions are made."""
    expected_utilities: Mapping[str, float]
    """The expected value of each utility node under the strategy."""
    notices: tuple[str, ...]
    memory_budget: float | None
    work: int
    """The approximate inner-loop iterations that solving took."""
    solver: Solver
    """Solves an edit of `model` or `network` with the same memory budget, without validating its tables."""
    _option_utilities: dict[str, dict[str, float]] = field(default_factory=dict, init=False)

    def __repr__(self) -> str:
        optimality = "optimal" if self.optimal else "locally optimal"
        accuracy = "" if self.exact else ", approximate"
        return f"<Solution, {optimality}{accuracy}: {len(self.policies)} policies, MEU = {self.meu:.6g}>"

    def _build_columns(self) -> dict[str, Cells]:
        policies = [policy for policy in self.policies.values() for _ in policy.options]
        return {
            "decision": [policy.decision for policy in policies],
            "observations": [", ".join(policy.parents) for policy in policies],
            "option": [option for policy in self.policies.values() for option in policy.options],
            "probability": [
                float(value) for policy in self.policies.values() for value in policy.option_probabilities
            ],
        }

    @property
    def constrained_decisions(self) -> tuple[str, ...]:
        """The decisions that have a finding or an imposed policy."""
        return tuple(
            name for name, policy in self.policies.items() if policy.status != "open" or name in self.evidence
        )

    def is_option_utility_attained(self, name: str) -> bool:
        """Return whether a finding on decision `name` is certain to give what `get_option_utilities` says.

        Otherwise that is a lower bound, because a finding lets other open decisions adapt.
        """
        if self.get_policy(name).status != "open" or name in self.evidence:
            return True
        open_names = (other for other, policy in self.policies.items() if policy.status == "open")
        return next(open_names) == name and (self.recall == "perfect" or next(open_names, None) is None)

    def get_policy(self, name: str) -> Policy:
        if name not in self.policies:
            message = gettext("There is no decision named {name!r}.").format(name=name)
            raise create_unknown_name_error(message, name, self.policies)
        return self.policies[name]

    def get_expected_utility(self, name: str) -> float:
        """Return the expected value of the utility node `name` under the strategy."""
        if name not in self.expected_utilities:
            message = gettext("There is no utility node named {name!r}.").format(name=name)
            raise create_unknown_name_error(message, name, self.expected_utilities)
        return self.expected_utilities[name]

    def get_option_utilities(self, name: str, *, job: Job = NULL_JOB) -> dict[str, float]:
        """Return the expected total utility of taking each option of decision `name`, whatever it observes.

        For an open decision, the other policies stay as they are. For one in `constrained_decisions`, the
        diagram is solved again with each option, and one that contradicts the evidence is left out.
        """
        policy = self.get_policy(name)
        if name not in self._option_utilities:
            if policy.status == "open" and name not in self.evidence:
                is_reached = policy.is_reached
                values = policy.probabilities[is_reached] @ policy.utilities[is_reached]
                utilities = dict(zip(policy.options, np.asarray(values).tolist(), strict=True))
            else:
                utilities = self._solve_each_option(policy, job)
            self._option_utilities[name] = utilities
        return dict(self._option_utilities[name])

    def compute_cost(self, names: Iterable[str] | str | None = None, *, job: Job = NULL_JOB) -> float | None:
        """Return the expected utility that is lost by the findings and imposed policies of decisions `names`.

        By default these are all `constrained_decisions` that have no evidence below them. The result is None
        if there is no optimum to compare with, because of such evidence or a policy past the limits.
        """
        constrained = self.constrained_decisions
        if names is not None:
            selected = as_name_list(names, "names")
            constrained = tuple(name for name in selected if self.get_policy(name).decision in constrained)
        if not constrained:
            return 0.0
        released = list(constrained)
        while released:
            network = self.model  # the bins of `self.network` may not cover the other options
            for name in released:
                network = release_policy(network, name)
            try:
                free_meu = self.solver(network, self.model_evidence.without_findings(*released), job=job).meu
            except EvidenceBelowDecisionError as error:
                released = [name for name in released if name != error.decision and names is None]
            except LimitError:
                break
            else:
                return 0.0 if mark_best_options(np.array([self.meu, free_meu]))[0] else free_meu - self.meu
        return None

    def _solve_each_option(self, policy: Policy, job: Job) -> dict[str, float]:
        utilities = {}
        for option in policy.options:
            if policy.status == "fixed" and policy.best_options == (option,):
                utilities[option] = self.meu
                continue
            with contextlib.suppress(ImpossibleEvidenceError):
                evidence = self.model_evidence.with_finding(policy.decision, option)
                utilities[option] = self.solver(self.model, evidence, job=job).meu
        return utilities
