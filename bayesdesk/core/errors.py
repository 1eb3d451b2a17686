"""The errors that user input can cause."""

import difflib
import warnings
from collections.abc import Iterable, Mapping, Sequence

from bayesdesk.core.translation import gettext


class BayesdeskError(Exception):
    """The base class of every error that invalid input or an infeasible request can cause."""


class Notice(UserWarning):
    """A warning about an operation that completed."""


def emit_notices(notices: Iterable[str]) -> None:
    """Issue each of `notices` as a warning, at the line that called the caller."""
    for notice in notices:
        warnings.warn(notice, Notice, stacklevel=3)


class ModelError(BayesdeskError):
    """An invalid network, CPT, edit or finding."""


class DynamicNetworkError(ModelError):
    """A request that requires the unrolled form of a dynamic network."""


class NodeKindError(ModelError):
    """A request that does not apply to the kind of one of the nodes."""


class MissingFindingError(ModelError):
    """Evidence on `variable` that has no meaning without a finding on `required_variable`."""

    def __init__(self, required_variable: str, variable: str) -> None:
        super().__init__(required_variable, variable)
        self.required_variable = required_variable
        self.variable = variable


class DataError(BayesdeskError):
    """Cases that are incompatible with the network or the task."""


class LimitError(BayesdeskError):
    """Input that exceeds one of the documented limits."""


class TooBigError(LimitError):
    """A computation that would exceed the memory budget. Both sizes are in bytes."""

    def __init__(self, message: str, required_bytes: float = 0, budget_bytes: float = 0) -> None:
        super().__init__(message)
        self.required_bytes = required_bytes
        self.budget_bytes = budget_bytes


class CycleError(ModelError):
    """Arcs that form a directed cycle. `cycle` lists each variable once, in the direction of the arcs."""

    def __init__(self, cycle: Sequence[str]) -> None:
        super().__init__(tuple(cycle))
        self.cycle = tuple(cycle)

    def __str__(self) -> str:
        cycle = " → ".join([*self.cycle, self.cycle[0]])
        return gettext("The arcs would form a cycle: {cycle}.").format(cycle=cycle)


class DuplicateNameError(ModelError):
    """A name that another variable already has."""


class UnknownNameError(ModelError, KeyError):
    """A variable, state or case that does not exist."""

    __str__ = Exception.__str__


class ImpossibleEvidenceError(BayesdeskError):
    """Evidence of probability zero.

    `variables` and `formulas` (indices into `Evidence.formulas`) are a minimal conflict set. `findings` has
    the findings that the message describes, by variable name.
    """

    def __init__(
        self,
        message: str,
        variables: Sequence[str] = (),
        formulas: Sequence[int] = (),
        findings: Mapping[str, object] = frozendict(),
    ) -> None:
        super().__init__(message)
        self.variables = tuple(variables)
        self.formulas = tuple(formulas)
        self.findings = findings


class ImpossibleStepError(ImpossibleEvidenceError):
    """A series whose probability becomes zero at `step`, because of the findings on `variables`."""

    def __init__(
        self,
        message: str,
        variables: Sequence[str] = (),
        step: int = 0,
        findings: Mapping[str, object] = frozendict(),
    ) -> None:
        super().__init__(message, variables, findings=findings)
        self.step = step


class Cancelled(BayesdeskError):
    """A job that was cancelled before it had a result."""


def create_unknown_name_error(message: str, name: object, known_names: Iterable[str]) -> UnknownNameError:
    """Return an error with `message` and the entry of `known_names` that is closest to `name`."""
    by_casefolded = {candidate.casefold(): candidate for candidate in known_names}
    close_matches = difflib.get_close_matches(str(name).strip().casefold(), by_casefolded, n=1, cutoff=0.5)
    if close_matches:
        return UnknownNameError(
            " ".join(
                [message, gettext("Did you mean '{name}'?").format(name=by_casefolded[close_matches[0]])]
            )
        )
    if 0 < len(by_casefolded) <= 12:
        return UnknownNameError(
            " ".join(
                [
                    message,
                    gettext("The choices are: {names}.").format(names=", ".join(by_casefolded.values())),
                ]
            )
        )
    return UnknownNameError(message)
