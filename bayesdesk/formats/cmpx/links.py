"""Joins the networks of a .cmpx file, by making the target of each link a copy of its source."""

from collections.abc import Sequence

from bayesdesk.core.errors import ModelError
from bayesdesk.core.messages import format_name_list
from bayesdesk.core.translation import gettext
from bayesdesk.formats.cmpx import schema
from bayesdesk.formats.cmpx.declarations import Declarations
from bayesdesk.formats.common.network_builder import NetworkBuilder, Node
from bayesdesk.formats.common.node_errors import attach_node_name
from bayesdesk.model.expressions.arithmetic import ParentValue
from bayesdesk.model.nodes.continuous import ContinuousVariable
from bayesdesk.model.tables.definition import Definition
from bayesdesk.model.tables.equation import Equation
from bayesdesk.model.tables.expression import ExpressionTable


def read_links(
    builder: NetworkBuilder, links: Sequence[schema.NetworkLink], declarations: Declarations
) -> None:
    pairs = [
        (
            declarations[link.source_network, link.source_node].node,
            declarations[link.target_network, link.target_node].node,
        )
        for link in links
    ]
    indexed_names = _find_indexed_parents(declarations)
    for parent, child in pairs:
        # An input's states are only the intervals that its simulated source had in the last calculation.
        if not parent.states and child.name not in indexed_names:
            child.node_type, child.states, child.variable_fields["domain"] = ContinuousVariable, [], None
    for link, (parent, child) in zip(links, pairs, strict=True):
        with attach_node_name(builder.source, child.name, child.location):
            if link.type != "Marginals":
                cause = gettext(
                    "The link from '{parent}' passes a summary ({type}) of a posterior, which no arc can do."
                )
                raise ModelError(cause.format(parent=parent.name, type=link.type[:200]))
            if child.parents:
                raise ModelError(gettext("The target of a link between networks cannot have another parent."))
            child.parents = [parent.name]
            child.definition = _build_copy(builder, parent, child)
    # The description is saved with the network, so a converted file still states the difference.
    builder.description = gettext(
        "AgenaRisk's links to {names} became arcs, which give its results in the file's scenarios. Other "
        "findings can give different results: arcs carry them in both directions, and links only forwards."
    ).format(names=format_name_list(child.name for _, child in pairs))
    builder.source.notices.append(builder.description)


def _find_indexed_parents(declarations: Declarations) -> set[str]:
    """Return the names of the nodes whose states index a manual table or a partitioned expression."""
    names = set()
    for declaration in declarations.values():
        table = declaration.record.configuration.table
        identifiers = declaration.parents if table.type == "Manual" else table.partitions
        names |= {declaration.parents[key].node.name for key in identifiers if key in declaration.parents}
    return names


def _build_copy(builder: NetworkBuilder, parent: Node, child: Node) -> Definition:
    if not child.states:
        return Equation(builder.get_parent_cardinalities(child), ParentValue(0))
    if not parent.states:
        return ExpressionTable.from_expression((1,), len(child.states), ParentValue(0))
    return builder.build_lookup_table(child, child.states, child.location)
