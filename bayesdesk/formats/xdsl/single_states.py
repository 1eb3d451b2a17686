"""GeNIe's schema requires two states, so a variable with one gets a second of probability 0."""

from collections.abc import Sequence

import numpy as np

from bayesdesk.core.errors import LimitError
from bayesdesk.core.limits import check_table_size
from bayesdesk.core.messages import format_name_list
from bayesdesk.core.translation import gettext
from bayesdesk.fileio.errors import FormatError
from bayesdesk.model.domains import Domain, Intervals, Numbers
from bayesdesk.model.network import Network
from bayesdesk.model.nodes.keywords import NodeFields
from bayesdesk.model.nodes.node import Node
from bayesdesk.model.nodes.values import StateInfo
from bayesdesk.model.tables.base import Table
from bayesdesk.model.tables.conversion import to_full
from bayesdesk.model.tables.definition import Definition
from bayesdesk.model.tables.full import FullTable
from bayesdesk.model.tables.lookup import Lookup
from bayesdesk.model.tables.open_policy import OpenPolicy
from bayesdesk.model.variable import Variable


def pad_single_states(network: Network) -> tuple[Network, list[str]]:
    """Return the network, which must be adapted to the format already, and the loss to report."""
    names = [variable.name for variable in network.variables if len(variable.states) == 1]
    if not names:
        return network, []
    name_list = format_name_list(names)
    try:
        padded_network = network.replace([_pad_node(variable, network) for variable in network.variables])
    except LimitError as error:
        raise FormatError(
            gettext(
                "GeNIe files need two states for each variable ({names}). {error} Save as .bayes."
            ).format(names=name_list, error=error)
        ) from None
    return padded_network, [
        gettext(
            "GeNIe files need two states for each variable ({names}), so a state with probability 0 is added."
        ).format(names=name_list)
    ]


def _pad_node(node: Node, network: Network) -> Node:
    definitions = [
        _pad_definition(
            definition, [len(network[name].states) == 1 for name, _ in node.get_arcs_at_step(step)]
        )
        for step, definition in enumerate(node.definitions)
    ]
    fields = NodeFields(initial=definitions[:-1], definition=definitions[-1])
    if isinstance(node, Variable):
        fields["locked_cells"] = frozenset()
    if len(node.states) == 1:
        fields["states"] = (*node.states, "unused_2" if node.states == ("unused",) else "unused")
        fields["state_info"] = node.state_info and (*node.state_info, StateInfo())
        fields["domain"] = _pad_domain(node.domain)
        if isinstance(node, Variable):
            fields["sensor"] = None
    return node.replace(**fields)


def _pad_domain(domain: Domain | None) -> Domain | None:
    if isinstance(domain, Numbers):
        return Numbers(domain.values * 2, domain.unit)
    return domain.insert_state(1) if isinstance(domain, Intervals) else None


def _pad_definition(definition: Definition, is_parent_padded: Sequence[bool]) -> Definition:
    """Return `definition` with a second state for each single-state node.

    An added parent state repeats the rows of the first, so an added option ties with the first.
    """
    if isinstance(definition, OpenPolicy):
        definition = OpenPolicy.from_cardinalities(
            definition.parent_cardinalities, max(definition.cardinality, 2)
        )
    elif isinstance(definition, Table):
        if isinstance(definition, FullTable | Lookup) or definition.cardinality == 1:
            check_table_size(
                [max(count, 2) for count in (*definition.parent_cardinalities, definition.cardinality)]
            )
        if definition.cardinality == 1:
            parameters = np.pad(to_full(definition).parameters, ((0, 0), (0, 1)))
            definition = FullTable(definition.parent_cardinalities, parameters)
    for index, is_padded in enumerate(is_parent_padded):
        if is_padded:
            definition = definition.with_parent_states(index, [0, 0])
    return definition
