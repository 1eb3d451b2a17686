"""Encoding and decoding of the compact kinds of CPT."""

from collections.abc import Sequence

import numpy as np

from bayesdesk.core.arrays import Floats
from bayesdesk.core.errors import ModelError
from bayesdesk.core.translation import gettext
from bayesdesk.formats.native.logic import (
    ParentReference,
    check_depth,
    decode_arc,
    decode_formula,
    encode_arc,
    encode_formula,
)
from bayesdesk.model.tables.base import Table
from bayesdesk.model.tables.definition import Family
from bayesdesk.model.tables.formulas import FormulaTable
from bayesdesk.model.tables.gate import LogicGate
from bayesdesk.model.tables.lookup import Lookup
lazy from bayesdesk.formats.native import schema
lazy from bayesdesk.formats.native.ordinal import decode_ordinal_table, encode_ordinal_table
lazy from bayesdesk.model.expressions.arithmetic_text import get_expression_text, parse_stored_expression
lazy from bayesdesk.model.expressions.formula import Is
lazy from bayesdesk.model.tables.expression import ExpressionTable
lazy from bayesdesk.model.tables.noisy import NoisyMax
lazy from bayesdesk.model.tables.ordinal import OrdinalTable
lazy from bayesdesk.model.tables.rules import RuleTable
lazy from bayesdesk.model.tables.tree import Node, Split, TreeTable


class FamilyNameMap:
    """Maps between a CPT's indices and a file's names. Parent index -1 is the variable itself."""

    def __init__(self, family: Family) -> None:
        self.family = family
        self.states = (*family.parent_states, family.states)
        self._indices = [{state: index for index, state in enumerate(states)} for states in self.states]

    def get_state_name(self, index: int | None, parent_index: int = -1) -> str | None:
        return None if index is None or index < 0 else self.states[parent_index][index]

    def get_state_index(self, state: str, parent_index: int = -1) -> int:
        if state not in self._indices[parent_index]:
            owner = self.family.name if parent_index < 0 else self.family.parents[parent_index]
            raise ModelError(
                gettext("The CPT of '{variable}' names '{state}', which is no state of '{owner}'.").format(
                    variable=self.family.name, state=state, owner=owner
                )
            )
        return self._indices[parent_index][state]

    def get_optional_index(self, state: str | None, parent_index: int = -1) -> int | None:
        return None if state is None else self.get_state_index(state, parent_index)

    def encode_parent(self, parent_index: int) -> ParentReference:
        return encode_arc(*self.family.arcs[parent_index])

    def get_parent_index(self, reference: ParentReference) -> int:
        if (arc := decode_arc(reference)) not in self.family.arc_indices:
            parent, _ = arc
            raise ModelError(
                gettext("The CPT of '{variable}' tests '{parent}', which is not one of its parents.").format(
                    variable=self.family.name, parent=parent
                )
            )
        return self.family.arc_indices[arc]

    def encode_atom(self, atom: Is[int]) -> tuple[ParentReference, str]:
        return self.encode_parent(atom.variable), self.states[atom.variable][atom.state]

    def decode_atom(self, reference: ParentReference, state: str) -> Is[int]:
        parent_index = self.get_parent_index(reference)
        return Is(parent_index, self.get_state_index(state, parent_index))

    def decode_rows(self, rows: Sequence[schema.Row]) -> Floats:
        cardinality = len(self.family.states)
        if any(len(row) != cardinality for row in rows):
            raise ModelError(
                gettext("The CPT of '{variable}' needs {cardinality} numbers in each row.").format(
                    variable=self.family.name, cardinality=cardinality
                )
            )
        return np.array(rows, np.float64).reshape(-1, cardinality)


def encode_compact_table(table: Table, family: Family) -> schema.AnyTable:
    if isinstance(table, OrdinalTable):
        return encode_ordinal_table(table, family)
    name_map, rows = FamilyNameMap(family), table.parameters.tolist()
    match table:
        case ExpressionTable():
            return schema.Expression(get_expression_text(table.expression, family))
        case NoisyMax():
            causes = [
                schema.Cause(
                    name_map.get_state_name(off_state, parent_index),
                    rows[table.get_first_row(parent_index) : table.get_first_row(parent_index + 1)],
                )
                for parent_index, off_state in enumerate(table.off_states)
            ]
            return schema.NoisyMax([family.states[state] for state in table.order], causes, rows[-1])
        case LogicGate():
            return _encode_gate(table, name_map)
        case FormulaTable():
            conditions = [encode_formula(formula, name_map.encode_atom) for formula in table.formulas]
            return schema.Formulas(
                [schema.Definition(family.states[state], conditions[state]) for state in table.order]
            )
        case Lookup():
            return schema.Lookup([name_map.get_state_name(state) for state in table.outcomes.tolist()])
        case RuleTable():
            conditions = [encode_formula(condition, name_map.encode_atom) for condition in table.conditions]
            return schema.Rules(list(map(schema.Rule, conditions, rows, strict=False)), rows[-1])
        case TreeTable():
            return schema.Tree(_encode_tree_node(table.root, name_map), rows)
    raise ModelError(
        gettext("The CPT of '{variable}' is of the kind '{kind}', which cannot be saved.").format(
            variable=name_map.family.name, kind=table.kind
        )
    )


def decode_compact_table(record: schema.Table, family: Family) -> Table:
    name_map, parent_cardinalities = FamilyNameMap(family), family.parent_cardinalities
    match record:
        case schema.Expression():
            expression = parse_stored_expression(record.text, family)
            return ExpressionTable.from_expression(parent_cardinalities, len(family.states), expression)
        case schema.NoisyMax():
            return _decode_noisy_max(record, name_map)
        case schema.Ranked() | schema.Interpolated():
            return decode_ordinal_table(record, family)
        case schema.Gate():
            return _decode_gate(record, name_map)
        case schema.Formulas():
            order = [name_map.get_state_index(definition.state) for definition in record.formulas]
            if sorted(order) != list(range(len(family.states))):
                raise ModelError(
                    gettext("The CPT of '{variable}' needs one formula for each state.").format(
                        variable=name_map.family.name
                    )
                )
            conditions = {
                name_map.get_state_index(d.state): decode_formula(d.when, name_map.decode_atom)
                for d in record.formulas
            }
            return FormulaTable.from_formulas(
                parent_cardinalities, [conditions[state] for state in sorted(order)], order
            )
        case schema.Lookup():
            outcomes = [-1 if state is None else name_map.get_state_index(state) for state in record.outcomes]
            return Lookup.from_outcomes(parent_cardinalities, len(family.states), outcomes)
        case schema.Rules():
            rows = name_map.decode_rows([*(rule.row for rule in record.rules), record.otherwise])
            return RuleTable(
                parent_cardinalities,
                rows,
                tuple(decode_formula(rule.when, name_map.decode_atom) for rule in record.rules),
            )
    assert isinstance(record, schema.Tree)
    return TreeTable(
        parent_cardinalities, name_map.decode_rows(record.leaves), _decode_tree_node(record.root, name_map, 0)
    )


def _decode_noisy_max(record: schema.NoisyMax, name_map: FamilyNameMap) -> NoisyMax:
    parent_cardinalities = name_map.family.parent_cardinalities
    if tuple(len(cause.rows) for cause in record.causes) != parent_cardinalities:
        raise ModelError(
            gettext(
                "The CPT of '{variable}' needs a cause for each parent, with a row for each of the "
                "parent's states."
            ).format(variable=name_map.family.name)
        )
    rows = name_map.decode_rows([*(row for cause in record.causes for row in cause.rows), record.leak])
    off_states = tuple(
        name_map.get_optional_index(cause.off, parent_index)
        for parent_index, cause in enumerate(record.causes)
    )
    return NoisyMax(
        parent_cardinalities, rows, off_states, tuple(map(name_map.get_state_index, record.strongest_first))
    )


def _encode_gate(gate: LogicGate, name_map: FamilyNameMap) -> schema.Gate:
    return schema.Gate(
        operator=gate.operator,  # type: ignore[arg-type]
        k=int(gate.k),
        true_states=[
            None if indices is None else [states[index] for index in indices]
            for states, indices in zip(name_map.family.parent_states, gate.true_states, strict=True)
        ],
        if_true=name_map.get_state_name(gate.outputs[1]),
        if_false=name_map.get_state_name(gate.outputs[0]),
        hidden_inputs=list(gate.removed_inputs),
    )


def _decode_gate(record: schema.Gate, name_map: FamilyNameMap) -> LogicGate:
    parent_cardinalities = name_map.family.parent_cardinalities
    if len(record.true_states) != len(parent_cardinalities):
        raise ModelError(
            gettext("The CPT of '{variable}' needs the true states of each parent.").format(
                variable=name_map.family.name
            )
        )
    true_states = [
        None if states is None else [name_map.get_state_index(state, parent_index) for state in states]
        for parent_index, states in enumerate(record.true_states)
    ]
    outputs = (name_map.get_optional_index(record.if_false), name_map.get_optional_index(record.if_true))
    cardinality = len(name_map.family.states)
    return LogicGate.from_inputs(
        parent_cardinalities,
        cardinality,
        record.operator,
        true_states,
        outputs,
        record.k,
        record.hidden_inputs,
    )


def _encode_tree_node(node: Node, name_map: FamilyNameMap) -> schema.Split | int:
    if not isinstance(node, Split):
        return int(node)
    branches = [_encode_tree_node(branch, name_map) for branch in node.branches]
    return schema.Split(
        name_map.encode_parent(node.parent), dict(zip(name_map.states[node.parent], branches, strict=True))
    )


def _decode_tree_node(record: schema.Split | int, name_map: FamilyNameMap, depth: int) -> Node:
    if isinstance(record, int):
        return record
    check_depth(depth)
    parent_index = name_map.get_parent_index(record.parent)
    states = name_map.states[parent_index]
    if set(record.branches) != set(states):
        parent = name_map.family.parents[parent_index]
        raise ModelError(
            gettext("The CPT of '{variable}' needs a branch for each state of '{parent}'.").format(
                variable=name_map.family.name, parent=parent
            )
        )
    return Split(
        parent_index,
        tuple([_decode_tree_node(record.branches[state], name_map, depth + 1) for state in states]),
    )
