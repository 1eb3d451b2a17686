"""The discretization of an equation node, which indexes the tables of its children in GeNIe.

Here a table cannot depend on a continuous node. So the discretization opens as a node of its own, the bin
node, between the equation and those children. It is merged into the equation again on saving.
"""

import itertools
import math
from collections.abc import Container

from bayesdesk.core.translation import gettext
from bayesdesk.formats.common.extras import SYNTAX_PREFIX, get_stored_texts, replace_section
from bayesdesk.formats.common.names import SOURCE_NAMES
from bayesdesk.formats.common.network_builder import NetworkBuilder, Node
from bayesdesk.formats.common.numbers import format_interval_names, format_number_literal, parse_bound
from bayesdesk.formats.common.xml_tree import (
    Element,
    format_attributes,
    format_element,
    get_required_attribute,
)
from bayesdesk.formats.xdsl.dialect import KEY
from bayesdesk.model.diagram import Point
from bayesdesk.model.domains import UNBOUNDED_RANGE, Intervals, Numbers, Range
from bayesdesk.model.edits.fragments import generate_unique_name
from bayesdesk.model.expressions.arithmetic import ParentValue
from bayesdesk.model.expressions.results import convert_to_numeric_result
from bayesdesk.model.network import Network
from bayesdesk.model.nodes import node as model
from bayesdesk.model.nodes.continuous import ContinuousVariable
from bayesdesk.model.nodes.families import build_family
from bayesdesk.model.tables.equation import Equation
from bayesdesk.model.tables.expression import ExpressionTable
from bayesdesk.model.tables.lookup import Lookup
from bayesdesk.model.variable import Variable

_BIN_NODE = f"{SYNTAX_PREFIX}discretization"
"""The mark of a node that stands for its parent's discretization."""
_BIN_NODE_OFFSET = (120, 60)


def generate_bin_node_name(equation_name: str, used_names: Container[str]) -> str:
    return generate_unique_name(used_names, f"{equation_name}_bins")


def offset_position(position: Point | None, sign: int = 1) -> Point | None:
    """Return the position of the bin node of an equation at `position`."""
    return position and (position[0] + sign * _BIN_NODE_OFFSET[0], position[1] + sign * _BIN_NODE_OFFSET[1])


def read_bin_node(builder: NetworkBuilder, equation: Node, element: Element) -> Node:
    """Add the node for <discretization>. Its outer intervals also take the values outside the bounds."""
    source, intervals = builder.source, element.find_children("interval")
    if len(intervals) < 2:
        cause = gettext("The discretization of '{name}' needs at least two intervals.")
        raise source.create_error(cause.format(name=equation.name), element.location)
    with source.attach_error_location(element.location):
        domain = Intervals.from_cuts(
            [parse_bound(get_required_attribute(source, item, "upper").strip()) for item in intervals[:-1]]
        )
    node = builder.add_node(generate_bin_node_name(equation.name, builder.nodes), element.location)
    names = format_interval_names(domain.bounds)
    node.states = [item.attributes.get("label") or name for item, name in zip(intervals, names, strict=True)]
    node.parents, node.variable_fields["domain"] = [equation.name], domain
    node.table = ExpressionTable.from_expression((1,), len(names), ParentValue(0))
    node.store_text(_BIN_NODE, "true")
    return node


def is_bin_node(node: model.Node, network: Network) -> bool:
    """Return whether `node` can be written as the discretization of its parent."""
    if not (
        get_stored_texts(node.extras, KEY, _BIN_NODE)
        and isinstance(node, Variable)
        and isinstance(node.definition, ExpressionTable)
        and (node.definition.expression, len(node.parents)) == (ParentValue(0), 1)
        and isinstance(parent := network[node.parents[0]], ContinuousVariable)
        and isinstance(domain := node.domain, Intervals)
    ):
        return False
    bounds = _get_written_bounds(parent, domain)
    children = [network[name] for name in network.children(node.name)]
    siblings = [network[name] for name in network.children(parent.name) if name != node.name]
    return (
        len(bounds) > 2
        and (domain.bounds[0], domain.bounds[-1]) == (-math.inf, math.inf)
        and bounds == sorted(set(bounds))
        and bool(children)
        and not any(isinstance(child.definition, Equation) for child in children)
        and all(network[name].states for child in children for name in child.parents)
        and not any(get_stored_texts(sibling.extras, KEY, _BIN_NODE) for sibling in siblings)
        and not any(node.name in case.evidence for case in network.cases)
    )


def allow_interval_labels(bin_node: model.Node) -> model.Node:
    """Return `bin_node` exempt from the renaming of states, which are written as labels and not as ids."""
    return bin_node.replace(extras=replace_section(bin_node.extras, KEY, SOURCE_NAMES, bin_node.states))


def _get_written_bounds(equation: model.Node, domain: Intervals) -> list[float]:
    limits = equation.domain if isinstance(equation.domain, Range) else UNBOUNDED_RANGE
    return [limits.low, *domain.cuts, limits.high]


def format_discretization(equation: model.Node, bin_node: model.Node) -> str:
    domain = bin_node.domain
    assert isinstance(domain, Intervals)
    default_names = format_interval_names(domain.bounds)
    upper_bounds = _get_written_bounds(equation, domain)[1:]
    intervals = [
        format_element(
            "interval",
            format_attributes(
                ({} if state == default else {"label": state}) | {"upper": format_number_literal(upper)}
            ),
        )
        for state, default, upper in zip(bin_node.states, default_names, upper_bounds, strict=True)
    ]
    return format_element("discretization", (), "".join(intervals))


def split_expression_node(network: Network, name: str) -> Network:
    """Replace the expression of the node `name`, which has states, by an equation, its bins and a lookup."""
    node = network[name]
    table = node.definition
    assert isinstance(table, ExpressionTable)
    expression, domain = convert_to_numeric_result(table.expression, build_family(network, node))
    cuts, outcomes = _find_cuts(domain)
    value_name = generate_unique_name(network, f"{name}_value")
    bin_name, bins = generate_bin_node_name(value_name, network), Intervals.from_cuts(cuts)
    position = offset_position(offset_position(node.position, -1), -1)
    states = format_interval_names(bins.bounds)
    equation = Equation(table.parent_cardinalities, expression)
    network = network.add_node(
        ContinuousVariable.create(value_name, (), node.parents, equation, position=position)
    )
    network = network.add(
        bin_name,
        states,
        [value_name],
        ExpressionTable.from_expression((1,), len(states), ParentValue(0)),
        domain=bins,
        position=offset_position(position),
        extras={KEY: {_BIN_NODE: ["true"]}},
    )
    lookup = Lookup.from_outcomes((len(states),), len(node.states), outcomes)
    return network.with_variables([node.replace(parents=[bin_name], definition=lookup)])


def _find_cuts(domain: Numbers | Intervals) -> tuple[list[float], list[int]]:
    """Return ascending cuts, and the state of `domain` that each interval between them selects."""
    if isinstance(domain, Intervals):
        states = list(range(domain.cardinality))
        return sorted(domain.cuts), states[::-1] if domain.is_descending else states
    values = sorted(set(domain.values))
    cuts = [(low + high) / 2 for low, high in itertools.pairwise(values)]
    return cuts, [domain.values.index(value) for value in values]
