"""The errors of evaluating an expression, with the node, the position and the parent values."""

import math
from collections.abc import Sequence

import numpy as np

from bayesdesk.core.translation import gettext
from bayesdesk.model.domains import Intervals
from bayesdesk.model.expressions.arithmetic import (
    Call,
    Constant,
    Expression,
    get_parent_indices,
)
from bayesdesk.model.expressions.arithmetic_text import locate_error
from bayesdesk.model.expressions.cells import get_finite_bounds
from bayesdesk.model.expressions.distributions import DISTRIBUTIONS
from bayesdesk.model.expressions.functions import FUNCTIONS
from bayesdesk.model.expressions.grammar import FormulaError
from bayesdesk.model.expressions.printing import format_syntax
from bayesdesk.model.expressions.results import SubexpressionError, get_member
from bayesdesk.model.tables.definition import Family


class ExpressionError(FormulaError):
    """An error in the expression of the node `name`."""

    def __init__(self, cause: str, text: str = "", offset: int = 0, name: str = "") -> None:
        super().__init__(cause, text, offset)
        self.name = name

    def __str__(self) -> str:
        if "\n" in self.text:
            message = gettext("The expression of '{name}', line {line}, column {column}: {cause}")
        else:
            message = gettext("The expression of '{name}', column {column}: {cause}")
        return message.format(name=self.name, line=self.line, column=self.column, cause=self.cause)


def create_expression_error(
    error: SubexpressionError, expression: Expression, family: Family
) -> ExpressionError:
    """Return `error`, which is in a part of `expression`, with the node's name and the position."""
    located = locate_error(error, expression, family)
    return ExpressionError(located.cause, located.text, located.offset, family.name)


class EvaluationError(SubexpressionError):
    """An undefined value. `parent_values` and `parent_states` are those at which it occurs."""

    def __init__(
        self,
        cause: str,
        subexpression: Expression,
        parent_values: Sequence[float] = (),
        parent_states: Sequence[float] = (),
    ) -> None:
        super().__init__(cause, subexpression)
        self.parent_values, self.parent_states = parent_values, parent_states

    def with_parent_values(self, expression: Expression, family: Family) -> SubexpressionError:
        """Return the error with the values of the parents in `expression` in its cause."""
        indices = get_parent_indices(expression) if self.parent_values else []
        settings = [self._format_setting(family, index) for index in indices]
        return SubexpressionError(append_parent_settings(self.cause, settings), self.subexpression)

    def with_context(self, expression: Expression, family: Family) -> ExpressionError:
        """Return the error for users. `expression` is the whole expression of the node of `family`."""
        return create_expression_error(self.with_parent_values(expression, family), expression, family)

    def _format_setting(self, family: Family, index: int) -> str:
        name, states, domain = get_member(family, index)
        if domain is None:
            return f"{name} = {states[int(self.parent_states[index])]}"
        value = self.parent_values[index]
        if isinstance(domain, Intervals) and abs(value) < 1e-9 * np.ptp(get_finite_bounds(domain)):
            value = 0.0  # integration keeps a margin from each bound
        return f"{name} = {value:.6g}"


def append_parent_settings(cause: str, settings: Sequence[str]) -> str:
    """Return `cause` followed by a sentence with `settings` such as "x = 2", if there are any."""
    if not settings:
        return cause
    return " ".join([cause, gettext("This occurs at {values}.").format(values=", ".join(settings))])


def describe_invalid_call(function: str, arguments: Sequence[float]) -> str:
    """Return why the call of `function` with `arguments` has no value."""
    texts = [f"{argument:.6g}" for argument in arguments]
    if function == "choose":
        return gettext("The index {index} is not one of 0 to {last}.").format(
            index=texts[0], last=len(texts) - 2
        )
    constants = tuple(Constant(float(text)) for text in texts if text != "nan")
    call = (
        format_syntax(Call(function, constants)).replace("1e999", "inf")
        if len(constants) == len(texts)
        else function
    )
    if distribution := DISTRIBUTIONS.get(function):
        if not distribution.allows_infinity and not all(map(math.isfinite, arguments)):
            return gettext("The parameters of {call} must be finite.").format(call=call)
        return gettext("The parameters of {call} are invalid. It requires {requirement}.").format(
            call=call, requirement=distribution.requirement
        )
    record = FUNCTIONS[function]
    if record.is_undefined and record.is_undefined(*map(np.float64, arguments)):
        return record.error_message.format(value=texts[0])
    return gettext("{call} is undefined.").format(call=call)
