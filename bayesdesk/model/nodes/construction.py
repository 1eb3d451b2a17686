"""Construction of nodes from the arguments of the `Network.add…` methods."""

from collections.abc import Collection, Mapping, Sequence

from numpy.typing import ArrayLike

from bayesdesk.core.errors import ModelError
from bayesdesk.core.translation import gettext
from bayesdesk.model.diagram import check_color, check_point
from bayesdesk.model.nodes.families import build_family
from bayesdesk.model.nodes.keywords import NodeDetails
from bayesdesk.model.nodes.node import Node
from bayesdesk.model.tables.base import Table, TableBuilder
from bayesdesk.model.tables.definition import Definition
from bayesdesk.model.tables.full import as_table
from bayesdesk.model.variable import Variable
lazy from bayesdesk.model.expressions.arithmetic_text import parse_with_parents
lazy from bayesdesk.model.nodes.continuous import ContinuousVariable
lazy from bayesdesk.model.nodes.decision import Decision
lazy from bayesdesk.model.nodes.utility import Utility
lazy from bayesdesk.model.tables.equation import Equation
lazy from bayesdesk.model.tables.open_policy import OpenPolicy
lazy from bayesdesk.model.tables.utilities import UtilityTable, WeightedSum

type Nodes = Mapping[str, Node]


def build_variable(
    nodes: Nodes,
    name: str,
    states: Sequence[str],
    parents: Sequence[str],
    table: Table | TableBuilder | ArrayLike | None,
    details: NodeDetails,
) -> Variable:
    cardinalities = _get_parent_cardinalities(nodes, name, parents, states)
    if callable(table):
        placeholder = OpenPolicy.from_cardinalities(cardinalities, max(len(states), 1))
        table = table(build_family(nodes, Variable.create(name, states, parents, placeholder, **details)))
    return Variable.create(
        name, states, parents, as_table(name, table, cardinalities, len(states)), **details
    )


def build_continuous(nodes: Nodes, name: str, text: str, details: NodeDetails) -> Node:
    parents, equation = _parse_equation(nodes, name, (), text)
    return ContinuousVariable.create(name, (), parents, equation, **details)


def build_decision(
    nodes: Nodes, name: str, options: Sequence[str], parents: Sequence[str], details: NodeDetails
) -> Node:
    policy = OpenPolicy.from_cardinalities(
        _get_parent_cardinalities(nodes, name, parents, options), max(len(options), 1)
    )
    return Decision.create(name, options, parents, policy, **details)


def build_utility(
    nodes: Nodes,
    name: str,
    parents: Sequence[str],
    table: ArrayLike | None,
    weights: Sequence[float] | None,
    text: str | None,
    details: NodeDetails,
) -> Node:
    if sum(argument is not None for argument in (table, weights, text)) > 1:
        raise ModelError(gettext("Specify only one of table, weights and expression."))
    cardinalities = _get_parent_cardinalities(nodes, name, parents)
    definition: Definition
    if text is not None:
        parents, definition = _parse_equation(nodes, name, parents, text)
    elif weights is not None:
        definition = WeightedSum(cardinalities, tuple(map(float, weights)))
    elif table is not None:
        definition = UtilityTable(cardinalities, table)
    elif parents and all(isinstance(nodes[parent], Utility) for parent in parents):
        definition = WeightedSum.from_weights([1.0] * len(parents))
    else:
        definition = UtilityTable.create_unspecified(cardinalities)
    return Utility.create(name, (), parents, definition, **details)


def check_display_fields(node: Node) -> None:
    """Raise ModelError unless a file can store the texts, the colour and the position of `node`.

    The constructor leaves them unchecked, because readers and layouts create many nodes with valid ones.
    """
    if not isinstance(node.label, str) or not isinstance(node.description, str):
        raise ModelError(
            gettext("The label and the description of '{name}' must be text.").format(name=node.name)
        )
    check_color(node.color)
    if node.position is not None:
        check_point(node.position, node.name)


def check_locked_cells(node: Node) -> None:
    """Raise ModelError if `node` locks a cell that its CPT does not have."""
    if not isinstance(node, Variable) or not node.locked_cells:
        return
    row_count, cardinality = node.definition.parameters.shape
    for row, state in node.locked_cells:
        if row not in range(row_count) or state not in range(cardinality):
            raise ModelError(
                gettext("The CPT of '{name}' has no cell in row {row} and column {state} to lock.").format(
                    name=node.name, row=row, state=state
                )
            )


def _parse_equation(
    nodes: Nodes, name: str, parents: Sequence[str], text: str
) -> tuple[Sequence[str], Equation]:
    """Return the names in `text` followed by the other `parents`, and the equation over them."""
    expression, named_parents = parse_with_parents(text, nodes, name)
    all_parents = tuple(dict.fromkeys((*named_parents, *parents)))
    return all_parents, Equation(_get_parent_cardinalities(nodes, name, all_parents), expression)


def _get_parent_cardinalities(
    nodes: Nodes, name: str, parents: Sequence[str], states: Sequence[str] = ()
) -> tuple[int, ...]:
    if any(isinstance(names, str) or not isinstance(names, Collection) for names in (states, parents)):
        raise ModelError(
            gettext("The states and the parents of '{name}' must each be a list of names.").format(name=name)
        )
    return tuple(len(nodes[parent].table_states) for parent in parents)
