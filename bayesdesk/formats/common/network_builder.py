"""Build a network during reading, with the validation and error locations that all formats share."""

import functools
import itertools
import math
import re
from collections.abc import Sequence
from typing import Any

import msgspec

from bayesdesk.core.arrays import Floats
from bayesdesk.core.errors import CycleError, LimitError, ModelError, create_unknown_name_error
from bayesdesk.core.limits import MAX_TABLE_CELLS, MAX_VARIABLES, check_cpt_size, check_variable_count
from bayesdesk.core.translation import gettext, ngettext
from bayesdesk.fileio.errors import FileLimitError, format_excerpt
from bayesdesk.formats.common.extras import Dependency, compute_checksum
from bayesdesk.formats.common.signature import restore_declared_order
from bayesdesk.formats.common.source import Source, SourceLocation
from bayesdesk.model.evidence.evidence_set import SAVED_EVIDENCE_CASE_NAME, Case, Evidence
from bayesdesk.model.evidence.findings import Finding
from bayesdesk.model.groups import Group
from bayesdesk.model.network import Network, Recall
from bayesdesk.model.node_sets import NodeSet
from bayesdesk.model.nodes import node as model
from bayesdesk.model.nodes.values import StateInfo
from bayesdesk.model.tables.base import Table
from bayesdesk.model.tables.definition import Definition, Family
from bayesdesk.model.tables.full import FullTable
from bayesdesk.model.variable import Variable
lazy from bayesdesk.formats.common.provisional import read_provisional_attribute
lazy from bayesdesk.model.diagram import Note
lazy from bayesdesk.model.tables.lookup import Lookup
lazy from bayesdesk.model.tables.open_policy import OpenPolicy
lazy from bayesdesk.model.tables.utilities import UtilityTable

MAX_UNSPECIFIED_CELLS = 2 * MAX_TABLE_CELLS
"""The limit on cells that a file declares without values, so that a small file cannot exhaust memory."""

_DECIMAL_COMMA = re.compile(r"[\s(>]0,[0-9]++[\s)<;]")


class Node(msgspec.Struct):
    """A node as far as it has been read. It is a Struct for speed."""

    name: str
    location: SourceLocation
    states: list[str] = []
    parents: list[str] = []
    parents_location: SourceLocation = None
    """The location of the parents and the CPT, or None until they are read."""
    node_type: type[model.Node] = Variable
    table: Table | None = None
    definition: Definition | None = None
    """A definition other than a CPT. Without either, the node gets the default of its kind."""
    variable_fields: dict[str, Any] = {}
    """Further keywords of `node_type.create`."""
    state_labels: dict[int, str] = {}
    state_descriptions: dict[int, str] = {}
    state_extras: dict[int, dict[str, list[str]]] = {}
    finding: Finding | None = None
    stored_texts: dict[tuple[str, Dependency], list[str]] = {}

    def store_text(self, section_name: str, text: str, dependency: Dependency = "") -> None:
        self.stored_texts.setdefault((section_name, dependency), []).append(text)

    @property
    def has_dependent_texts(self) -> bool:
        """Whether the extras need a checksum, which exists only once all variables are built."""
        return any(dependency for _, dependency in self.stored_texts)


class NetworkBuilder:
    def __init__(self, source: Source, format_key: str) -> None:
        self.source = source
        self.format_key = format_key
        self.name = ""
        self.description = ""
        self.recall: Recall = "perfect"
        """The format's rule. It is applied only if there is a decision."""
        self.nodes: dict[str, Node] = {}
        self.notes: list[Note] = []
        self.groups: dict[str, Group] = {}
        self.node_sets: list[NodeSet] = []
        self.cases: list[Case] = []
        self.stored_texts: dict[tuple[str, Dependency], list[str]] = {}
        self._get_state_info = functools.cache(StateInfo)
        self.remaining_cell_count = MAX_UNSPECIFIED_CELLS + len(source.text)

    def store_text(self, section_name: str, text: str, dependency: Dependency = "") -> None:
        self.stored_texts.setdefault((section_name, dependency), []).append(text)

    def add_node(self, name: str, location: SourceLocation) -> Node:
        if name in self.nodes:
            first_line = self.source.create_error("", self.nodes[name].location).line
            raise self.source.create_error(
                gettext("Two variables are named '{name}'. The first is on line {line}.").format(
                    name=name, line=first_line
                ),
                location,
            )
        if len(self.nodes) >= MAX_VARIABLES:
            with self.source.attach_error_location(location):
                check_variable_count(len(self.nodes) + 1)
        node = self.nodes[name] = Node(name, location)
        return node

    def get_node(self, name: str, location: SourceLocation, child: str | None = None) -> Node:
        """Return the node `name`. The error for an unknown name mentions the `child` that refers to it."""
        if name not in self.nodes:
            error_message = (
                gettext("The variable '{name}' is not declared.").format(name=name[:200])
                if child is None
                else gettext("The parent '{name}' of '{child}' does not exist.").format(
                    name=name[:200], child=child
                )
            )
            raise self.source.create_error(
                str(create_unknown_name_error(error_message, name[:200], self.nodes)), location
            )
        return self.nodes[name]

    def set_parents(self, child: str, parents: Sequence[str], location: SourceLocation) -> Node:
        """Set the parents of `child` and return its node, for formats that declare CPTs separately."""
        node = self.get_node(child, location)
        if node.parents_location is not None:
            raise self.source.create_error(
                gettext("Variable '{name}' has two CPTs.").format(name=child), location
            )
        node.parents, node.parents_location = list(parents), location
        return node

    def get_parent_nodes(self, node: Node, parents: Sequence[str] | None = None) -> list[Node]:
        location = node.parents_location or node.location
        names = node.parents if parents is None else parents
        if len(names) > MAX_VARIABLES:
            raise self.source.create_error(
                gettext("Variable '{name}' has more than {limit:,} parents.").format(
                    name=node.name, limit=MAX_VARIABLES
                ),
                location,
                FileLimitError,
            )
        parent_nodes = [self.nodes.get(name) or self.get_node(name, location, node.name) for name in names]
        for member in (node, *parent_nodes):
            if not member.states and member.node_type.has_states:
                raise self.source.create_error(
                    gettext("Variable '{name}' has no states.").format(name=member.name), member.location
                )
        return parent_nodes

    def get_parent_cardinalities(self, node: Node, parents: Sequence[str] | None = None) -> tuple[int, ...]:
        return tuple([len(parent.states) or 1 for parent in self.get_parent_nodes(node, parents)])

    def get_family(self, node: Node) -> Family:
        """Return the family of `node`. The states, labels and domains of its members must be set."""
        members = {
            member.name: self._build_placeholder(member) for member in (node, *self.get_parent_nodes(node))
        }
        lags = node.variable_fields.get("lags") or (0,) * len(node.parents)
        parents = [members[name] for name in node.parents]
        return Family(
            node.name,
            tuple(node.states),
            tuple(zip(node.parents, lags, strict=True)),
            tuple(parent.table_states for parent in parents),
            members[node.name].numeric_domain,
            tuple(parent.numeric_domain for parent in parents),
        )

    def _build_placeholder(self, node: Node) -> model.Node:
        """Return `node` without its parents, to derive its numeric domain."""
        with self.source.attach_error_location(node.location):
            return node.node_type.create(
                node.name,
                node.states,
                (),
                node.node_type.create_definition(Family(node.name, tuple(node.states), (), ())),
                domain=node.variable_fields.get("domain"),
                state_info=self._build_state_info(node),
            )

    def reserve_full_table(self, node: Node, parents: Sequence[str] | None = None) -> tuple[int, ...]:
        """Check a full CPT of `node` against the limits, and return the parent cardinalities."""
        parent_cardinalities = self.get_parent_cardinalities(node, parents)
        self.reserve_rows(node, math.prod(parent_cardinalities))
        return parent_cardinalities

    def reserve_rows(self, node: Node, row_count: int) -> None:
        location, cell_count = node.parents_location or node.location, row_count * (len(node.states) or 1)
        if cell_count > MAX_TABLE_CELLS:
            with self.source.attach_error_location(location):
                check_cpt_size([cell_count], node.name)
        self.reserve_cells(cell_count, location)

    def reserve_logic_table(self, node: Node, extra_row_count: int = 0) -> None:
        """Reserve the deterministic row that a logic table has for each state, which no file contains."""
        self.reserve_cells((len(node.states) + extra_row_count) * len(node.states), node.location)

    def reserve_cells(self, cell_count: int, location: SourceLocation) -> None:
        self.remaining_cell_count -= cell_count
        if self.remaining_cell_count < 0:
            cause = gettext("The file declares more than {limit:,} cells without parameters.").format(
                limit=MAX_UNSPECIFIED_CELLS
            )
            raise self.source.create_error(cause, location, FileLimitError)

    def build_full_table(
        self,
        node: Node,
        parameters: Floats | None,
        location: SourceLocation,
        *,
        parents: Sequence[str] | None = None,
        is_child_slowest: bool = False,
    ) -> FullTable:
        """Build a CPT from the flat array `parameters`, or an unspecified CPT if that is None or empty."""
        parent_cardinalities, cardinality = self.get_parent_cardinalities(node, parents), len(node.states)
        self.reserve_rows(node, row_count := math.prod(parent_cardinalities))
        if parameters is None or not len(parameters):
            return FullTable.create_unspecified(parent_cardinalities, cardinality)
        self.check_parameter_count(node, len(parameters), row_count, location)
        return FullTable(
            parent_cardinalities,
            parameters.reshape(cardinality, row_count).T
            if is_child_slowest
            else parameters.reshape(row_count, cardinality),
        )

    def build_utility_table(
        self, node: Node, values: Floats | None, location: SourceLocation
    ) -> UtilityTable:
        """Build a utility table from `values`, or an unspecified one if that is None or empty."""
        parent_cardinalities = self.reserve_full_table(node)
        if values is None or not len(values):
            return UtilityTable.create_unspecified(parent_cardinalities)
        if len(values) != (row_count := math.prod(parent_cardinalities)):
            cause = gettext("The number of utilities of '{name}' is {actual:,}, expected {expected:,}.")
            raise self.source.create_error(
                cause.format(name=node.name, actual=len(values), expected=row_count), location
            )
        with self.source.attach_error_location(location):
            return UtilityTable(parent_cardinalities, values)

    def build_lookup_table(
        self,
        node: Node,
        outcomes: Sequence[str | None],
        location: SourceLocation,
        *,
        parents: Sequence[str] | None = None,
    ) -> Table:
        """Build a lookup CPT. `outcomes` has a state, or None, for each parent configuration."""

        parent_cardinalities = self.get_parent_cardinalities(node, parents)
        self.reserve_logic_table(node)
        indices = {None: -1} | {state: index for index, state in enumerate(node.states)}
        for outcome in dict.fromkeys(outcomes):
            if outcome is not None and outcome not in indices:
                self.get_state_index(node, outcome, location)
        with self.source.attach_error_location(location):
            check_cpt_size((*parent_cardinalities, len(node.states)), node.name)
        if len(outcomes) != math.prod(parent_cardinalities):
            cause = gettext(
                "Variable '{name}': the number of resulting states is {actual:,}, expected {expected:,}."
            ).format(name=node.name, actual=len(outcomes), expected=math.prod(parent_cardinalities))
            raise self.source.create_error(cause, location)
        return Lookup.from_outcomes(
            parent_cardinalities, len(node.states), [indices[outcome] for outcome in outcomes]
        )

    def check_parameter_count(
        self, node: Node, parameter_count: int, row_count: int, location: SourceLocation
    ) -> None:
        cardinality = len(node.states)
        if parameter_count != row_count * cardinality:
            cause = ngettext(
                "Variable '{name}': the CPT has {actual:,} parameter, expected {expected:,} "
                "({row_count:,} × {cardinality}).",
                "Variable '{name}': the CPT has {actual:,} parameters, expected {expected:,} "
                "({row_count:,} × {cardinality}).",
                parameter_count,
            ).format(
                name=node.name,
                actual=parameter_count,
                expected=row_count * cardinality,
                row_count=row_count,
                cardinality=cardinality,
            )
            if parameter_count > row_count * cardinality and _DECIMAL_COMMA.search(self.source.text):
                cause = gettext(
                    "{cause} A comma separates two numbers, so write decimals with a point."
                ).format(cause=cause)
            raise self.source.create_error(cause, location)

    def get_state_index(self, node: Node, state: str, location: SourceLocation) -> int:
        if state not in node.states:
            error_message = gettext("Variable '{name}' has no state {state}.").format(
                name=node.name, state=format_excerpt(state)
            )
            raise self.source.create_error(
                str(create_unknown_name_error(error_message, state[:200], node.states)), location
            )
        return node.states.index(state)

    def build_network(self) -> Network:
        declared_names = restore_declared_order(self.source.text, list(self.nodes))
        if not any(node.variable_fields.get("id") for node in self.nodes.values()):
            # Otherwise `Network` would copy each variable to assign the same ids.
            for variable_id, name in enumerate(declared_names, 1):
                self.nodes[name].variable_fields["id"] = variable_id
        variables = {name: self._build_variable(node) for name, node in self.nodes.items()}
        for name, node in self.nodes.items():
            if not node.stored_texts:
                continue
            if node.has_dependent_texts:
                extras = self._build_extras(node.stored_texts, variables[name], variables)
                variables[name] = variables[name].replace(extras=extras)
            variables[name] = read_provisional_attribute(variables[name], self.format_key)
        findings = {name: node.finding for name, node in self.nodes.items() if node.finding}
        cases = [Case(SAVED_EVIDENCE_CASE_NAME, Evidence(findings))] if findings else []
        has_decisions = self.recall != "perfect" and any(v.has_informational_arcs for v in variables.values())
        with self.source.attach_error_location(None):
            try:
                return Network(
                    [variables[name] for name in declared_names],
                    name=self.name,
                    description=self.description,
                    notes=self.notes,
                    groups=self.groups.values(),
                    node_sets=self.node_sets,
                    cases=[*cases, *self.cases],
                    recall=self.recall if has_decisions else "perfect",
                    extras=self._build_extras(self.stored_texts, None, variables),
                )
            except CycleError as error:
                node = self.nodes[error.cycle[0]]
                cause = gettext("The arcs form a cycle: {cycle}.").format(
                    cycle=" → ".join([*error.cycle, node.name])
                )
                raise self.source.create_error(cause, node.parents_location or node.location) from None

    def _build_variable(self, node: Node) -> model.Node:
        self.source.job.check()
        definition = node.definition or node.table or self._build_default_definition(node)
        if node.state_labels or node.state_descriptions or node.state_extras:
            node.variable_fields["state_info"] = self._build_state_info(node)
        if node.stored_texts and not node.has_dependent_texts:
            node.variable_fields["extras"] = self._build_extras(node.stored_texts, None, {})
        try:
            return node.node_type.create(
                node.name, node.states, node.parents, definition, **node.variable_fields
            )
        except ModelError, LimitError:
            with self.source.attach_error_location(node.location):  # entered only on failure, for speed
                raise

    def _build_default_definition(self, node: Node) -> Definition:
        if node.node_type.has_informational_arcs:
            return OpenPolicy.from_cardinalities(self.get_parent_cardinalities(node), len(node.states))
        if node.node_type.has_states:
            return self.build_full_table(node, None, node.location)
        return self.build_utility_table(node, None, node.location)

    def _build_state_info(self, node: Node) -> tuple[StateInfo, ...]:
        indices = range(len(node.states))
        labels = map(node.state_labels.get, indices, itertools.repeat(""))
        descriptions = map(node.state_descriptions.get, indices, itertools.repeat(""))
        infos = list(map(self._get_state_info, labels, descriptions, strict=True))
        for index, extras in node.state_extras.items():
            infos[index] = StateInfo(infos[index].label, infos[index].description, {self.format_key: extras})
        return tuple(infos)

    def _build_extras(
        self,
        stored_texts: dict[tuple[str, Dependency], list[str]],
        variable: model.Node | None,
        variables: dict[str, model.Node],
    ) -> dict[str, Any]:
        format_extras = {
            f"{section_name}:{dependency}:{compute_checksum(dependency, variable, variables)}"
            if dependency
            else section_name: texts
            for (section_name, dependency), texts in stored_texts.items()
            if texts
        }
        return {self.format_key: format_extras} if format_extras else {}
