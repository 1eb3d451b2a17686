"""Defining a node by an expression."""

from bayesdesk.model.edits.arcs import add_arc
from bayesdesk.model.edits.families import get_family, set_table
from bayesdesk.model.expressions.arithmetic import MISSING_VALUE, Expression
from bayesdesk.model.expressions.arithmetic_text import parse_expression, parse_with_arcs
from bayesdesk.model.network import Network
from bayesdesk.model.tables.equation import Equation
from bayesdesk.model.tables.expression import ExpressionTable
from bayesdesk.model.tables.expression_definition import ExpressionDefinition


def set_expression(
    network: Network, name: str, text: str, step: int = -1, *, allows_invalid: bool = False
) -> Network:
    """Define node `name` by the expression `text`, and add an arc from each other variable that it names.

    `step` selects an initial CPT. With `allows_invalid`, a CPT that cannot be computed is kept as invalid.

    >>> net = set_expression(Network().add("rain").add("wet"), "wet", "Bernoulli(if(rain = yes, 0.75, 0))")
    >>> net["wet"].parents, net["wet"].table.tolist()
    (('rain',), [[0.75, 0.25], [0.0, 1.0]])
    """
    family = get_family(network, name, step)
    _, arcs = parse_with_arcs(text, network, family)
    new_arcs = [arc for arc in arcs if arc not in network[name].arcs]
    for parent, lag in new_arcs:
        if lag:  # first, so that the new initial CPTs are copies of the previous definition
            network = add_arc(network, parent, name, lag)
    # The previous definition could reject a new parent, or be recomputed for each.
    network = _set_definition(network, name, MISSING_VALUE, step)
    for parent, lag in new_arcs:
        if not lag:
            network = add_arc(network, parent, name)
    network = _set_definition(network, name, parse_expression(text, get_family(network, name, step)), step)
    definition = network[name].definitions[step]
    if isinstance(definition, ExpressionDefinition) and definition.error and not allows_invalid:
        raise definition.error
    return network


def _set_definition(network: Network, name: str, expression: Expression, step: int) -> Network:
    family = get_family(network, name, step)
    definition = (
        ExpressionTable.from_expression(family.parent_cardinalities, len(family.states), expression)
        if family.states
        else Equation(family.parent_cardinalities, expression)
    )
    return set_table(network, name, definition, step)
