"""Recognises the expressions that are ranked CPTs."""

from bayesdesk.formats.cmpx.declarations import Declaration
from bayesdesk.model.expressions.arithmetic import (
    Call,
    Constant,
    Expression,
    ParentValue,
)
from bayesdesk.model.tables import ranked
from bayesdesk.model.tables.base import Table
from bayesdesk.model.tables.ordinal import Influence


def build_ranked_table(declaration: Declaration, expression: Expression) -> Table | None:
    """Return the ranked CPT that equals `expression`, or None if there is none."""
    parents = list(declaration.parents.values())
    if {item.type for item in (declaration, *parents)} != {"Ranked"} or declaration.constant_nodes:
        return None
    match expression:
        case Call("TruncatedNormal", (mean, Constant(spread), Constant(0), Constant(1))) if (
            ranked.MIN_SPREAD <= spread <= ranked.MAX_SPREAD and (match := _match_ranked_mean(mean))
        ):
            function, weights = match
            influences = [
                Influence(weights.get(index, 0.0), tuple(range(len(parent.node.states))))
                for index, parent in enumerate(parents)
            ]
            order = tuple(range(len(declaration.node.states)))
            return ranked.RankedTable.from_influences(influences, order, function, spread)
    return None


def _match_ranked_mean(mean: Expression) -> tuple[str, dict[int, float]] | None:
    """Return the function and each parent's weight, if `mean` is a weighted mean, minimum or maximum."""
    match mean:
        case ParentValue(index):
            return "mean", {index: 1.0}
        case Call("wmean", arguments):
            weights = {
                value.index: weight.value
                for weight, value in zip(arguments[::2], arguments[1::2], strict=True)
                if isinstance(weight, Constant) and isinstance(value, ParentValue) and weight.value > 0
            }
            return ("mean", weights) if 2 * len(weights) == len(arguments) else None
        case Call("min" | "max" as function, terms) if all(isinstance(term, Call) for term in terms):
            means = [match[1] for term in terms if (match := _match_ranked_mean(term)) and match[0] == "mean"]
            if len(means) != len(terms) or len(means[0]) != len(terms):
                return None
            weights = {index: item.get(index, 0.0) for index, item in zip(means[0], means, strict=True)}
            expected = [dict.fromkeys(weights, 1.0) | {index: weight} for index, weight in weights.items()]
            return (function, weights) if means == expected else None
    return None
