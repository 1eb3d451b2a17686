"""The network: an immutable value that shares unchanged parts with the network it was derived from."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import FrozenInstanceError
from typing import Any, Literal, NoReturn, TypedDict, Unpack, cast

from numpy.typing import ArrayLike

from bayesdesk.core.errors import ModelError, create_unknown_name_error
from bayesdesk.core.notebook import SvgFigure, render_default_svg
from bayesdesk.core.translation import gettext
from bayesdesk.model.aspects import Aspect
from bayesdesk.model.diagram import Note
from bayesdesk.model.evidence.evidence_set import Case, EvidenceLike, Requirement
from bayesdesk.model.evidence.outputs import Output
from bayesdesk.model.evidence.series import EMPTY_SERIES, Series
from bayesdesk.model.extras import Extras, freeze_extras
from bayesdesk.model.groups import Group, check_groups, find_group
from bayesdesk.model.instance import Instance
from bayesdesk.model.node_sets import NodeSet, check_node_sets, find_node_set
from bayesdesk.model.node_store import NodeStore
from bayesdesk.model.nodes.construction import (
    build_continuous,
    build_decision,
    build_utility,
    build_variable,
    check_display_fields,
    check_locked_cells,
)
from bayesdesk.model.nodes.keywords import NodeDetails
from bayesdesk.model.nodes.kind_errors import create_kind_error
from bayesdesk.model.nodes.node import Node
from bayesdesk.model.tables.base import Table, TableBuilder
from bayesdesk.model.variable import Variable
lazy from bayesdesk.model.tables.table_view import TableView

_CHANCE_TYPES = frozenset([Variable])

NETWORK_FIELD_ASPECTS = frozendict(
    name=Aspect.DOCUMENTATION,
    description=Aspect.DOCUMENTATION,
    notes=Aspect.NOTES,
    groups=Aspect.GROUPS,
    node_sets=Aspect.NODE_SETS,
    modules=Aspect.MODULES,
    instances=Aspect.MODULES,
    cases=Aspect.CASES,
    outputs=Aspect.OUTPUTS,
    requirements=Aspect.REQUIREMENTS,
    series=Aspect.SERIES,
    recall=Aspect.RECALL,
    extras=Aspect.EXTRAS,
)
"""Every field of `Network` except its variables."""

type Recall = Literal["perfect", "limited"]


class NetworkFields(TypedDict, total=False):
    name: str
    description: str
    notes: Iterable[Note]
    groups: Iterable[Group]
    node_sets: Iterable[NodeSet]
    modules: Iterable[Network]
    instances: Iterable[Instance]
    cases: Iterable[Case]
    outputs: Iterable[Output]
    requirements: Iterable[Requirement]
    series: Series
    recall: Recall
    extras: Extras


def check_recall(recall: object) -> None:
    if recall not in ("perfect", "limited"):
        raise ModelError(
            gettext("The recall must be 'perfect' or 'limited', not {recall!r}.").format(recall=recall)
        )


class Network(NodeStore):
    """Nodes of any kind by name, in their declared order.

    >>> net = Network().add("rain", ["yes", "no"], table=[0.2, 0.8])
    >>> net = net.add("wet", ["yes", "no"], parents=["rain"], table=[[0.9, 0.1], [0.1, 0.9]])
    >>> list(net), net["wet"].parents
    (['rain', 'wet'], ('rain',))
    """

    name: str
    description: str
    notes: tuple[Note, ...]
    groups: tuple[Group, ...]
    """The submodels. Each node and note names the innermost one that contains it."""
    node_sets: tuple[NodeSet, ...]
    """In order of priority. Each node names those that contain it."""
    modules: tuple[Network, ...]
    """The reusable parts, at any depth of nesting. Their own `modules` are empty."""
    instances: tuple[Instance, ...]
    """The outermost uses of `modules`. Their nodes are ordinary nodes of this network."""
    cases: tuple[Case, ...]
    outputs: tuple[Output, ...]
    """The pinned outputs, by which the cases are compared."""
    requirements: tuple[Requirement, ...]
    series: Series
    """The observations over time, if the network is dynamic."""
    recall: Recall
    """Whether a decision also knows the earlier decisions and their parents, or only its own parents."""
    extras: Extras

    def __init__(
        self,
        variables: Iterable[Node] = (),
        *,
        name: str = "",
        description: str = "",
        notes: Iterable[Note] = (),
        groups: Iterable[Group] = (),
        node_sets: Iterable[NodeSet] = (),
        modules: Iterable[Network] = (),
        instances: Iterable[Instance] = (),
        cases: Iterable[Case] = (),
        outputs: Iterable[Output] = (),
        requirements: Iterable[Requirement] = (),
        series: Series = EMPTY_SERIES,
        recall: Recall = "perfect",
        extras: Extras | None = None,
    ) -> None:
        check_recall(recall)
        vars(self).update(
            name=name,
            description=description,
            notes=tuple(notes),
            groups=tuple(groups),
            node_sets=tuple(node_sets),
            modules=tuple(modules),
            instances=tuple(instances),
            cases=tuple(cases),
            outputs=tuple(outputs),
            requirements=tuple(requirements),
            series=series,
            recall=recall,
            extras=freeze_extras(extras),
        )
        check_groups(self.groups)
        check_node_sets(self.node_sets)
        super().__init__(variables)

    def __setattr__(self, name: str, value: object) -> NoReturn:
        self.__delattr__(name)

    def __delattr__(self, name: str) -> NoReturn:
        raise FrozenInstanceError(
            gettext("A network is immutable, so '{name}' cannot be changed. Use replace().").format(name=name)
        )

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Network) and (self._chunks, self._get_metadata()) == (
            other._chunks,
            other._get_metadata(),
        )

    def __repr__(self) -> str:
        return f"<Network {self.name!r} of {len(self)} variables>"

    def _repr_svg_(self) -> str | None:
        return render_default_svg(self)

    def draw(
        self,
        result: Mapping[str, Mapping[str, float]] | None = None,
        evidence: EvidenceLike | None = None,
        *,
        compact: bool = False,
    ) -> SvgFigure:
        """Return the diagram for a notebook, with the bars of the `Result` and with `evidence` marked."""
        return SvgFigure(self, result, evidence, compact=compact)

    def get_table(self, name: str) -> TableView:
        """Return the full table of node `name`, which a notebook displays and which has `to_frame`."""
        node = self[name]
        parent_states = [self[parent].table_states for parent in node.parents]
        return TableView(name, node.states, node.arcs, node.definition, parent_states)

    @property
    def node_types(self) -> frozenset[type[Node]]:
        return self._graph.kinds

    @property
    def has_experience(self) -> bool:
        """Whether a CPT has experience counts."""
        return any(node.experience is not None for node in self.variables)

    @property
    def has_continuous_variables(self) -> bool:
        """Whether a node takes evidence and has no states."""
        return any(kind.accepts_evidence and not kind.has_states for kind in self.node_types)

    @property
    def has_only_chance_variables(self) -> bool:
        """Whether every node is a discrete chance variable, as the inference algorithms require."""
        return self._graph.kinds <= _CHANCE_TYPES

    @property
    def chance_variables(self) -> tuple[Variable, ...]:
        """The `variables`, for code that supports no other kind. Raises NodeKindError if there is one."""
        if self.has_only_chance_variables:
            return cast("tuple[Variable, ...]", self.variables)
        return tuple(map(self.get_chance_variable, self))

    def get_chance_variable(self, name: str, operation: str = "") -> Variable:
        """Return the node `name`. Raise NodeKindError, which names `operation`, if it has another kind."""
        node = self[name]
        if not isinstance(node, Variable):
            raise create_kind_error(node, operation or gettext("This operation"))
        return node

    def require_chance_variables(self, operation: str, advice: str = "") -> None:
        """Raise NodeKindError, which names `operation` and ends with `advice`, if a node has another kind."""
        if not self.has_only_chance_variables:
            node = next(node for node in self.variables if not isinstance(node, Variable))
            raise create_kind_error(node, operation, advice)

    def case(self, name: str) -> Case:
        for case in self.cases:
            if case.name == name:
                return case
        raise create_unknown_name_error(
            gettext("There is no case named {name!r}.").format(name=name),
            name,
            (case.name for case in self.cases),
        )

    def add(
        self,
        name: str,
        states: Sequence[str] = ("yes", "no"),
        parents: Sequence[str] = (),
        table: Table | TableBuilder | ArrayLike | None = None,
        **details: Unpack[NodeDetails],
    ) -> Network:
        """Return a network with one more chance variable. `details` are other fields, such as `label`."""
        return self.add_node(build_variable(self, name, states, parents, table, details))

    def add_continuous(self, name: str, expression: str, **details: Unpack[NodeDetails]) -> Network:
        """Return a network with one more continuous variable, whose parents are the names in `expression`.

        >>> net = Network().add_continuous("base", "Uniform(0, 1)")
        >>> net.add_continuous("load", "Normal(base + 5, 15)")["load"].parents
        ('base',)
        """
        return self.add_node(build_continuous(self, name, expression, details))

    def add_decision(
        self,
        name: str,
        options: Sequence[str] = ("yes", "no"),
        parents: Sequence[str] = (),
        **details: Unpack[NodeDetails],
    ) -> Network:
        """Return a network with one more decision, which is made knowing `parents`."""
        return self.add_node(build_decision(self, name, options, parents, details))

    def add_utility(
        self,
        name: str,
        parents: Sequence[str] = (),
        table: ArrayLike | None = None,
        *,
        weights: Sequence[float] | None = None,
        expression: str | None = None,
        **details: Unpack[NodeDetails],
    ) -> Network:
        """Return a network with one more utility node, defined by at most one of three arguments.

        `table` has a number for each combination of parent states, the last parent varying fastest. `weights`
        has one for each parent, which are utilities. The names in `expression` are added to the parents.

        >>> Network().add_decision("test").add_utility("cost", ["test"], [-10, 0])["cost"].table.tolist()
        [[-10.0], [0.0]]
        """
        return self.add_node(build_utility(self, name, parents, table, weights, expression, details))

    def add_node(self, variable: Node) -> Network:
        """Return a network with one more node of any kind, whose parents must be in this network."""
        check_display_fields(variable)
        check_locked_cells(variable)
        for set_name in variable.node_sets:
            find_node_set(self.node_sets, set_name)
        if variable.group is not None:
            find_group(self.groups, variable.group)
        return self._append_variable(variable)

    def with_variables(self, variables: Iterable[Node]) -> Network:
        """Return a network in which `variables` replace those with the same names and take their ids."""
        edited = self._update_variables(variables)
        edited._drop_unused_series(self)
        return edited

    def replace(self, variables: Iterable[Node] | None = None, **details: Unpack[NetworkFields]) -> Network:
        """Return a network with other `variables`, or other `details` such as name, notes or cases."""
        fields: dict[str, Any] = {**self._get_metadata(), **details}
        edited = self._copy_with(**Network(**fields)._get_metadata())
        if variables is not None:
            edited._replace_variables(variables)
            if "series" not in details:
                edited._drop_unused_series(self)
            if self.instances and "instances" not in details:
                edited._remap_instances(self)
        return edited

    def _drop_unused_series(self, previous: Network) -> None:
        """Remove the series if the edit from `previous` removed the last temporal arc."""
        if self.series and not self.max_lag and previous.max_lag:
            vars(self).update(series=EMPTY_SERIES)

    def _remap_instances(self, previous: Network) -> None:
        """Follow the nodes that the edit from `previous` renamed, and drop those that it removed."""
        new_names = {node.id: node.name for node in self.variables if node.name not in previous}

        def get_new_name(name: str) -> str | None:
            return name if name in self else new_names.get(previous[name].id)

        instances = (instance.rename_nodes(get_new_name) for instance in self.instances)
        vars(self).update(instances=tuple(instance for instance in instances if instance.nodes))

    def _get_metadata(self) -> dict[str, Any]:
        return {field: getattr(self, field) for field in NETWORK_FIELD_ASPECTS}
