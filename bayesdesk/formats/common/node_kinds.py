"""Adapts decisions, utilities and continuous nodes to a format, without changing any answer."""

import dataclasses
import math

from bayesdesk.core.translation import gettext, ngettext
from bayesdesk.formats.common.capabilities import Feature, FormatCapabilities
from bayesdesk.formats.common.losses import LossReport, format_truncated_list
from bayesdesk.formats.common.utilities import adapt_utilities
from bayesdesk.model.decision_structure import find_memory_arcs, get_decisions, get_information_sets
from bayesdesk.model.edits.arcs import remove_arc
from bayesdesk.model.network import Network
from bayesdesk.model.nodes.continuous import ContinuousVariable
from bayesdesk.model.tables.base import Table
from bayesdesk.model.tables.open_policy import OpenPolicy
from bayesdesk.model.tables.utilities import UtilityTable
from bayesdesk.model.variable import Variable

_MAX_FULL_RECALL_ROWS = 2**16
"""Other programs allocate a policy over all the parents of a decision."""


def adapt_node_kinds(network: Network, capabilities: FormatCapabilities, report: LossReport) -> Network:
    """Return `network` with only the kinds, the definitions and the rule of recall of the format."""
    _check_node_kinds(network, capabilities, report)
    network = _adapt_decisions(network, capabilities, report)
    network = capabilities.convert_equations(_remove_ineffective_arcs(network, report), report)
    for node in network.variables:
        if isinstance(node, ContinuousVariable) and not capabilities.supports_definition(node, network):
            raise report.create_error(
                gettext("{format} files cannot hold the equation of '{name}'. Save as .bayes."),
                name=node.name,
            )
    return adapt_utilities(network, capabilities, report)


def _check_node_kinds(network: Network, capabilities: FormatCapabilities, report: LossReport) -> None:
    for node in network.variables:
        if node.kind not in capabilities.node_kinds:
            raise report.create_error(
                gettext("{format} files cannot hold '{name}' ({kind}). Save as .bayes or .xdsl."),
                name=node.name,
                kind=node.kind_title,
            )
        if not isinstance(node, Variable) and network.max_lag:
            raise report.create_error(
                gettext("{format} files cannot hold '{name}' ({kind}) in a dynamic network. Save as .bayes."),
                name=node.name,
                kind=node.kind_title,
            )
        for parent in node.parents if node.has_informational_arcs else ():
            if not network[parent].states:
                raise report.create_error(
                    gettext(
                        "The decision '{name}' observes the continuous node '{parent}', which {format} "
                        "files cannot hold. Let it observe a node with intervals, or save as .bayes."
                    ),
                    name=node.name,
                    parent=parent,
                )


def _adapt_decisions(network: Network, capabilities: FormatCapabilities, report: LossReport) -> Network:
    imposed_names = [node.name for node in get_decisions(network) if not node.is_open]
    # A decision that becomes a chance node is no longer recalled, nor are its observations.
    if network.recall == "perfect" and (capabilities.recall == "limited" or imposed_names):
        network = _add_memory_arcs(network, report)
    if imposed_names:
        report.add_loss(Feature.IMPOSED_POLICIES.value, imposed_names)
        network = network.with_variables(_convert_to_chance_node(network, name) for name in imposed_names)
    if network.recall == "limited" and capabilities.recall == "perfect":
        for parent, decision in find_memory_arcs(network, requisite_only=True):
            raise report.create_error(
                gettext(
                    "{format} files have perfect recall, so the decision '{name}' would know '{parent}', "
                    "which can change the best strategy. Add that arc, or save as .bayes, .net or .xmlbif."
                ),
                name=decision,
                parent=parent,
            )
    return network.replace(recall=capabilities.recall) if get_decisions(network) else network


def _add_memory_arcs(network: Network, report: LossReport) -> Network:
    """Add all no-forgetting arcs, or in a large diagram only the requisite ones."""
    is_large = any(
        math.prod(len(network[name].table_states) for name in known) > _MAX_FULL_RECALL_ROWS
        for known in get_information_sets(network).values()
    )
    arcs = find_memory_arcs(network, requisite_only=is_large)
    parents = {decision: list(network[decision].parents) for _, decision in arcs}
    for parent, decision in arcs:
        parents[decision].append(parent)
    network = network.with_variables(
        network[decision].replace(
            parents=names,
            definition=OpenPolicy.from_cardinalities(
                [len(network[name].table_states) for name in names], len(network[decision].states)
            ),
        )
        for decision, names in parents.items()
    )
    if arcs:
        report.add_loss(
            ngettext(
                "In {format} files, perfect recall needs this no-forgetting arc, which is added: {arcs}.",
                "In {format} files, perfect recall needs these no-forgetting arcs, which are added: {arcs}.",
                len(arcs),
            ),
            arcs=_format_arcs(arcs),
        )
    return network


def _convert_to_chance_node(network: Network, name: str) -> Variable:
    decision = network[name]
    return Variable(**{field.name: getattr(decision, field.name) for field in dataclasses.fields(decision)})


def _remove_ineffective_arcs(network: Network, report: LossReport) -> Network:
    """Remove the arcs from continuous nodes to tables, which other programs would index by intervals."""
    arcs = [
        (parent, node.name)
        for node in network.variables
        if isinstance(node.definition, Table | UtilityTable) and not node.definition.depends_on_domains
        for parent in node.parents
        if isinstance(network[parent], ContinuousVariable)
    ]
    for parent, child in arcs:
        network = remove_arc(network, parent, child)
    if arcs:
        report.add_loss(
            gettext("{format} files cannot hold arcs that have no effect from continuous nodes: {arcs}."),
            arcs=_format_arcs(arcs),
        )
    return network


def _format_arcs(arcs: list[tuple[str, str]]) -> str:
    return format_truncated_list([f"{parent} → {child}" for parent, child in arcs])
