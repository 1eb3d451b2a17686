"""Reading .pgmx files that hold a Bayesian network or an influence diagram."""

import math

from bayesdesk.core.errors import ModelError
from bayesdesk.core.translation import gettext
from bayesdesk.formats.common.network_builder import NetworkBuilder, Node
from bayesdesk.formats.common.node_errors import attach_node_name
from bayesdesk.formats.common.numbers import parse_float
from bayesdesk.formats.common.source import Source
from bayesdesk.formats.common.xml_tree import Element, parse_xml
from bayesdesk.formats.pgmx.criteria import add_total_utility
from bayesdesk.formats.pgmx.elements import (
    find_child,
    get_attribute,
    get_child,
    get_variable_name,
    list_items,
    read_comment,
    read_thresholds,
)
from bayesdesk.formats.pgmx.potentials import (
    BRANCH_COST,
    PotentialReader,
    get_type,
    iterate_potentials,
    list_scope,
)
from bayesdesk.formats.pgmx.tables import TableReader
from bayesdesk.model.domains import UNBOUNDED_RANGE, Intervals, Range
from bayesdesk.model.evidence.evidence_set import Case, Evidence
from bayesdesk.model.evidence.findings import Finding, Observed, Reading
from bayesdesk.model.network import Network
from bayesdesk.model.nodes import node as model
from bayesdesk.model.nodes.continuous import ContinuousVariable
from bayesdesk.model.nodes.decision import Decision
from bayesdesk.model.nodes.utility import Utility
from bayesdesk.model.tables.definition import Definition
from bayesdesk.model.tables.equation import Equation
from bayesdesk.model.tables.utilities import WeightedSum
from bayesdesk.model.variable import Variable
lazy from bayesdesk.formats.pgmx.expressions import ExpressionReader
lazy from bayesdesk.model.tables.expression import ExpressionTable

_NETWORK_TYPES = ("BayesianNetwork", "InfluenceDiagram", "LIMID", "DAN")
_TEMPORAL_TYPES = ("DBN", "SMM", "MID", "MPAD")
"""Without a temporal variable, these are ordinary networks or influence diagrams."""
_OTHER_NETWORK_TYPES = frozendict(
    MID=gettext("This is a Markov influence diagram, whose utilities accumulate over cycles."),
    SMM=gettext("This is a simple Markov model, whose utilities accumulate over cycles."),
)
_NODE_TYPES: frozendict[tuple[str, bool], type[model.Node]] = frozendict(
    {
        ("chance", True): Variable,
        ("chance", False): ContinuousVariable,
        ("decision", True): Decision,
        ("utility", True): Utility,
        ("utility", False): Utility,
    }
)
"""By role, and by whether the variable's type has states."""
_UNCERTAINTY_TAGS = ("UncertainValues", "UncertainParameters", "CovarianceMatrix", "CholeskyDecomposition")


def read(source: Source) -> Network:
    root, builder = parse_xml(source).root, NetworkBuilder(source, "pgmx")
    with source.attach_error_location(root.location):
        network = get_child(root, "ProbNet")
    with source.attach_error_location(network.location):
        _read_header(builder, network)
    for variable in list_items(network, "Variables"):
        with source.attach_error_location(variable.location):
            node = builder.add_node(get_variable_name(variable), variable.location)
        with attach_node_name(source, node.name, node.location):
            _read_variable(node, variable)
    for link in list_items(network, "Links"):
        with source.attach_error_location(link.location):
            _read_link(builder, link)
    if get_attribute(network, "type").strip() == "DAN":
        _add_informational_arcs(builder, network)
    for node in builder.nodes.values():
        node.parents = list(dict.fromkeys(node.parents))  # some versions save each link twice
    for potential in (*list_items(network, "Potentials"), *list_items(root, "Policies")):
        with source.attach_error_location(potential.location):
            _read_potential(builder, potential)
    _check_nodes(builder)
    with source.attach_error_location(network.location):
        add_total_utility(builder, root)
    for number, case in enumerate(list_items(root, "Evidence"), 1):
        with source.attach_error_location(case.location):
            if findings := dict(_read_finding(builder, finding) for finding in case.children):
                builder.cases.append(Case(f"Case {number}", Evidence(findings)))
    return builder.build_network()


def _read_header(builder: NetworkBuilder, network: Element) -> None:
    network_type = get_attribute(network, "type").strip()
    is_temporal = any("timeSlice" in variable.attributes for variable in list_items(network, "Variables"))
    if network_type not in _NETWORK_TYPES and (is_temporal or network_type not in _TEMPORAL_TYPES):
        cause = _OTHER_NETWORK_TYPES.get(network_type) or gettext("This network has the type '{type}'.")
        limit = gettext("Only OpenMarkov's Bayesian networks and influence diagrams can be opened.")
        raise ModelError(f"{cause.format(type=network_type[:200])} {limit}")
    builder.recall = "limited" if network_type == "LIMID" else "perfect"
    builder.description = read_comment(network)
    for item in _list_properties(network):
        builder.store_text("properties", item.to_xml())


def _list_properties(element: Element) -> list[Element]:
    return [*list_items(element, "AdditionalProperties"), *list_items(element, "Properties")]


def _read_variable(node: Node, variable: Element) -> None:
    role, variable_type = (get_attribute(variable, key).lower() for key in ("role", "type"))
    if (node_type := _NODE_TYPES.get((role, variable_type != "numeric"))) is None:
        cause = gettext("A variable with the role '{role}' and the type '{type}' is not supported.")
        raise ModelError(cause.format(role=role[:200], type=variable_type[:200]))
    node.node_type, fields = node_type, node.variable_fields
    if node_type.has_states:
        node.states = [get_attribute(state, "name") for state in list_items(variable, "States")]
    fields["description"] = read_comment(variable)
    if (coordinates := find_child(variable, "Coordinates")) and coordinates.attributes:
        fields["position"] = tuple(parse_float(get_attribute(coordinates, axis).strip()) for axis in "xy")
    for item in _list_properties(variable):
        node.store_text("properties", item.to_xml())
    unit = element.text.strip() if (element := find_child(variable, "Unit")) else ""
    thresholds = read_thresholds(variable)
    if variable_type == "discretized" and node.states and thresholds:
        bounds = [
            math.nextafter(value, math.inf) if is_lower and 0 < index < len(thresholds) - 1 else value
            for index, (value, is_lower) in enumerate(thresholds)
        ]
        fields["domain"] = Intervals(bounds, unit)
    elif not node_type.has_states:
        domain = Range(thresholds[0][0], thresholds[-1][0], unit) if thresholds else Range(unit=unit)
        fields["domain"] = None if domain == UNBOUNDED_RANGE else domain


def _read_link(builder: NetworkBuilder, link: Element) -> None:
    names = list(map(get_variable_name, link.find_children("Variable")))
    if len(names) != 2:
        raise ModelError(gettext("A link needs two variables."))
    parent, child = (builder.get_node(name, link.location) for name in names)
    if link.attributes.get("directed", "true").lower() not in ("true", "1"):
        cause = gettext("The link between '{parent}' and '{child}' is undirected.")
    elif find_child(link, "Potential") or find_child(link, "RevelationCondition"):
        cause = gettext(
            "The link from '{parent}' to '{child}' has a restriction or a revelation condition. "
            "A decision analysis network opens only without these."
        )
    else:
        child.parents.append(parent.name)
        return
    raise ModelError(cause.format(parent=parent.name, child=child.name))


def _add_informational_arcs(builder: NetworkBuilder, network: Element) -> None:
    """Without revelation conditions, a DAN's decisions observe the variables marked `AlwaysObserved`."""
    decisions = {name: node for name, node in builder.nodes.items() if node.node_type is Decision}
    observed_names = dict.fromkeys(
        name
        for variable in list_items(network, "Variables")
        if find_child(variable, "AlwaysObserved") and (name := get_variable_name(variable)) not in decisions
    )
    for node in decisions.values():
        for parent in node.parents:
            if parent not in observed_names and parent not in decisions:
                cause = gettext("The decision '{name}' has the parent '{parent}', which is never observed.")
                raise builder.source.create_error(cause.format(name=node.name, parent=parent), node.location)
        # The number of arcs can be quadratic in the size of the file.
        builder.reserve_cells(len(observed_names) * BRANCH_COST, node.location)
        node.parents += observed_names


def _read_potential(builder: NetworkBuilder, potential: Element) -> None:
    if not (scope := list_scope(potential)):
        raise ModelError(gettext("A potential needs a variable."))
    linked_parents = builder.get_node(scope[0], potential.location).parents
    node = builder.set_parents(scope[0], list(dict.fromkeys(scope[1:] + linked_parents)), potential.location)
    with attach_node_name(builder.source, node.name, potential.location):
        node.definition = _read_definition(PotentialReader(builder, node, potential))
    for item in iterate_potentials(potential):
        if comment := read_comment(item):
            node.variable_fields["description"] = f"{node.variable_fields['description']}\n{comment}".strip()
        for child in item.children:
            if child.tag in _UNCERTAINTY_TAGS:
                node.store_text("uncertainty", child.to_xml())


def _read_definition(reader: PotentialReader) -> Definition:
    builder, node, potential = reader.builder, reader.node, reader.root
    potential_type, scope = get_type(potential), reader.list_parent_indices(potential)
    has_states = [bool(parent.states) for parent in builder.get_parent_nodes(node)]
    if node.states and (all(has_states) or potential_type != "treeadd"):
        return TableReader(reader).read_table()
    if node.node_type is Utility and len(scope) == len(node.parents):
        if potential_type == "sum" and not any(has_states):
            return WeightedSum.from_weights([1.0] * len(scope))
        if all(has_states) and (values := _find_exact_values(potential)):
            return builder.build_utility_table(
                node, reader.read_rows(values, scope, 1)[:, 0], values.location
            )
        if all(has_states) and potential_type == "uniform":
            return builder.build_utility_table(node, None, potential.location)
    expression = ExpressionReader(reader).read_expression(potential)
    if node.states:
        return ExpressionTable.from_expression(builder.reserve_full_table(node), len(node.states), expression)
    return Equation(reader.cardinalities, expression)


def _find_exact_values(potential: Element) -> Element | None:
    """Return the element with a number for each parent configuration, if `potential` is such a table."""
    is_exact = potential.attributes.get("distribution", "Exact") == "Exact"
    if get_type(potential) not in ("table", "exact", "univariatedistr") or not is_exact:
        return None
    if find_child(potential, "Functions"):
        return None
    return find_child(potential, "Parameters") or find_child(potential, "Values")


def _check_nodes(builder: NetworkBuilder) -> None:
    for node in builder.nodes.values():
        if node.node_type is ContinuousVariable and node.definition is None:
            cause = gettext("The numeric variable '{name}' has no potential.").format(name=node.name)
            raise builder.source.create_error(cause, node.location)
    if any(("uncertainty", "") in node.stored_texts for node in builder.nodes.values()):
        builder.source.notices.append(
            gettext(
                "The file has distributions of parameters, for probabilistic sensitivity analysis. "
                "Results here use each parameter's stated value."
            )
        )


def _read_finding(builder: NetworkBuilder, finding: Element) -> tuple[str, Finding]:
    node = builder.get_node(get_attribute(finding, "variable"), finding.location)
    if "state" not in finding.attributes:
        return node.name, Reading(parse_float(get_attribute(finding, "numericValue").strip()))
    builder.get_state_index(node, finding.attributes["state"], finding.location)
    return node.name, Observed(finding.attributes["state"])
