"""The operators and the deterministic functions of expressions."""

import functools
import math
from dataclasses import dataclass
from typing import Any

import numpy as np
lazy from scipy import special

from bayesdesk.core.translation import gettext
from bayesdesk.model.expressions.distribution import ArrayFunction

_DIVISION_BY_ZERO = gettext("Division by zero.")
_INVALID_LOGARITHM = gettext("The logarithm of {value} is undefined.")


@dataclass(frozen=True)
class Function:
    name: str
    parameters: tuple[str, ...]
    """The names of the parameters. One in square brackets is optional, and "…" allows any number more."""
    compute: ArrayFunction
    is_undefined: ArrayFunction | None = None
    """Where the call is an error, besides a result of NaN."""
    error_message: str = ""
    """The cause of an error at `is_undefined`, with the placeholder `value` for the first argument."""


def _as_condition(test: ArrayFunction) -> ArrayFunction:
    """Return `test` with a result of 1 or 0, or NaN if an argument is NaN."""

    def compute_condition(*arguments: Any) -> Any:
        result = np.asarray(test(*arguments), np.float64)
        for argument in arguments:
            if (is_nan := np.isnan(argument)).any():
                result = np.where(is_nan, np.nan, result)
        return result

    return compute_condition


def _select_by_condition(*arguments: Any) -> Any:
    result = arguments[-1]
    for condition, value in zip(arguments[-3::-2], arguments[-2::-2], strict=True):
        result = np.where(np.isnan(condition), np.nan, np.where(condition != 0, value, result))
    return result


def _select_by_index(index: Any, *values: Any) -> Any:
    return np.select([index == position for position in range(len(values))], values, np.nan)


def _compute_weighted_mean(*arguments: Any) -> Any:
    weights = arguments[::2]
    return sum(map(np.multiply, weights, arguments[1::2], strict=True)) / sum(weights)


def _create_unary(name: str, compute: ArrayFunction) -> Function:
    return Function(name, ("x",), compute)


def _create_logarithm(name: str, compute: ArrayFunction, *more_parameters: str) -> Function:
    return Function(name, ("x", *more_parameters), compute, lambda x, *_: x <= 0, _INVALID_LOGARITHM)


def _create_reduction(name: str, combine: ArrayFunction) -> Function:
    return Function(name, ("x", "…"), lambda *values: functools.reduce(combine, values))


_COMPARISONS = {
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
    "=": np.equal,
    "!=": np.not_equal,
}
_OPERATORS = (
    Function("+", ("x", "y"), np.add),
    Function("-", ("x", "y"), np.subtract),
    Function("*", ("x", "y"), np.multiply),
    Function("/", ("x", "y"), np.divide, lambda x, y: y == 0, _DIVISION_BY_ZERO),
    Function("^", ("x", "y"), np.power, lambda x, y: (x == 0) & (y < 0), _DIVISION_BY_ZERO),
    _create_unary("neg", np.negative),
    *(Function(name, ("x", "y"), _as_condition(test)) for name, test in _COMPARISONS.items()),
    Function("and", ("x", "y"), lambda x, y: _select_by_condition(x, np.abs(np.sign(y)), 0.0)),
    Function("or", ("x", "y"), lambda x, y: _select_by_condition(x, 1.0, np.abs(np.sign(y)))),
    _create_unary("not", _as_condition(np.logical_not)),
)
_NAMED_FUNCTIONS = (
    Function("if", ("condition", "then", "…", "else"), _select_by_condition),
    Function("choose", ("index", "value", "…"), _select_by_index),
    Function("index", ("parent",), np.asarray),
    Function("state", ("index",), np.asarray),
    Function("Likelihood", ("weight",), np.asarray),
    Function("xor", ("condition", "…"), _as_condition(lambda *terms: sum(term != 0 for term in terms) % 2)),
    Function("true", (), lambda: np.float64(1)),
    Function("false", (), lambda: np.float64(0)),
    Function("pi", (), lambda: np.float64(math.pi)),
    Function("e", (), lambda: np.float64(math.e)),
    _create_unary("abs", np.abs),
    _create_unary("sign", np.sign),
    Function("sqrt", ("x",), np.sqrt, lambda x: x < 0, gettext("The square root of {value} is undefined.")),
    _create_unary("exp", np.exp),
    _create_logarithm("ln", np.log),
    _create_logarithm("log", lambda x, base=math.e: np.log(x) / np.log(base), "[base]"),
    _create_logarithm("log10", np.log10),
    _create_logarithm("log2", np.log2),
    Function("mod", ("x", "divisor"), np.mod, lambda x, y: y == 0, _DIVISION_BY_ZERO),
    _create_unary("floor", np.floor),
    _create_unary("ceil", np.ceil),
    _create_unary("round", lambda x: np.trunc(x + np.copysign(math.nextafter(0.5, 0), x))),
    _create_unary("trunc", np.trunc),
    _create_reduction("min", np.minimum),
    _create_reduction("max", np.maximum),
    _create_reduction("sum", np.add),
    Function("mean", ("x", "…"), lambda *values: sum(values) / len(values)),
    Function("wmean", ("weight", "x", "…"), _compute_weighted_mean),
    Function("clip", ("x", "low", "high"), np.clip),
    *(_create_unary(name, getattr(np, name)) for name in ("sin", "cos", "tan", "asin", "acos", "atan")),
    Function("atan2", ("y", "x"), np.atan2),
    *(_create_unary(name, getattr(np, name)) for name in ("sinh", "cosh", "tanh")),
    _create_unary("logistic", lambda x: np.exp(-np.logaddexp(0, -x))),
    Function("logit", ("p",), lambda p: np.log(p) - np.log1p(-p)),
    _create_unary("erf", lambda x: special.erf(x)),
    _create_unary("erfc", lambda x: special.erfc(x)),
    _create_unary("gammaln", lambda x: special.gammaln(x)),
    Function("factorial", ("n",), lambda n: np.where(n < 0, np.nan, special.gamma(n + 1))),
)

FUNCTIONS: frozendict[str, Function] = frozendict(
    {function.name: function for function in (*_OPERATORS, *_NAMED_FUNCTIONS)}
)
OPERATOR_NAMES = frozenset(function.name for function in _OPERATORS)
CONDITION_NAMES = frozenset((*_COMPARISONS, "and", "or", "not", "xor", "true", "false"))
"""The functions whose result is true or false."""
