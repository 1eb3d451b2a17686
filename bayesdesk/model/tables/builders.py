"""Builders of compact CPTs from names. Pass one as the `table` of `Network.add` or `edit.set_table`."""

from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bayesdesk.core.arrays import Floats
from bayesdesk.core.errors import LimitError, ModelError
from bayesdesk.core.limits import MAX_NESTING
from bayesdesk.core.translation import gettext
from bayesdesk.model.expressions.logic import FALSE, TRUE
from bayesdesk.model.expressions.name_resolution import (
    find_parent,
    find_parent_state,
    find_state,
    resolve_assignment,
)
from bayesdesk.model.expressions.rule_text import parse_rules
from bayesdesk.model.expressions.text import parse_condition
from bayesdesk.model.state_roles import (
    AmbiguousStateError,
    find_absent_state,
    find_false_state,
    find_severity_order,
    find_true_state,
    rank_states,
)
from bayesdesk.model.tables.base import UNSPECIFIED, Table, TableBuilder
from bayesdesk.model.tables.definition import Family
from bayesdesk.model.tables.formulas import FormulaTable
from bayesdesk.model.tables.full import as_table
from bayesdesk.model.tables.gate import LogicGate, check_operator
from bayesdesk.model.tables.lookup import Lookup
from bayesdesk.model.tables.noisy import NoisyMax
from bayesdesk.model.tables.tree import Node, Split, TreeTable
lazy from bayesdesk.model.expressions.arithmetic_text import parse_expression
lazy from bayesdesk.model.tables.expression import ExpressionTable

Outcome = str | ArrayLike
"""A state that has probability 1, or a probability for each state."""


def noisy_or(
    strengths: Mapping[str, float] | None = None,
    leak: float = 0.0,
    *,
    suppression: Mapping[str, float] | None = None,
    off: Mapping[str, str] | None = None,
    absent: str | None = None,
) -> TableBuilder:
    """Return a noisy-OR in which a parent causes the effect with its strength, or 1 - its suppression.

    `off` names a parent's state that has no effect, and `absent` the variable's state without any cause.
    Each is required where the state names do not determine it.

    >>> from bayesdesk import Network
    >>> table = noisy_or({"cold": 0.85, "flu": 0.99}, leak=0.02)
    >>> Network().add("cold").add("flu").add("sore", parents=["cold", "flu"], table=table)["sore"].table[1]
    array([0.853, 0.147])
    """

    if not all(by_parent is None or isinstance(by_parent, Mapping) for by_parent in (strengths, suppression)):
        raise ModelError(gettext("A noisy-OR takes its parameters by parent name, as in {'flu': 0.9}."))

    def build_table(family: Family) -> Table:
        if len(family.states) != 2:
            raise ModelError(
                gettext("A noisy-OR needs two states, so use noisy_max for '{variable}'.").format(
                    variable=family.name
                )
            )
        absent_state = find_absent_state(family.states) if absent is None else _resolve_state(family, absent)
        if absent_state is None:
            raise AmbiguousStateError(
                gettext(
                    "Variable '{variable}': the state names ({states}) do not determine the absent "
                    "state. Pass absent=STATE to noisy_or."
                ).format(variable=family.name, states=", ".join(family.states))
            )
        off_states = _resolve_off_states(family, off, {})
        base_table = NoisyMax.create_unspecified(
            family.parent_cardinalities, off_states, rank_states(family.states, absent_state)
        )
        state_order = list(base_table.order)
        rows = base_table.parameters.copy()
        rows[-1, state_order] = create_binary_row(leak, "leak")
        for parameter, by_parent, columns in (
            ("strengths", strengths, state_order),
            ("suppression", suppression, state_order[::-1]),
        ):
            for parent, probability in (by_parent or {}).items():
                parent_index = find_parent(family, parent)
                for state in set(range(family.parent_cardinalities[parent_index])) - {
                    base_table.off_states[parent_index]
                }:
                    row = base_table.get_first_row(parent_index) + state
                    if not np.isnan(rows[row, 0]):
                        raise ModelError(
                            gettext("Give '{parent}' a strength or a suppression, but not both.").format(
                                parent=parent
                            )
                        )
                    rows[row, columns] = create_binary_row(probability, f"{parameter}[{parent!r}]")
        return base_table.with_parameters(rows)

    return build_table


def noisy_max(
    effects: Mapping[str, Mapping[str, Outcome]],
    leak: Outcome | None = None,
    *,
    order: Sequence[str] | None = None,
    off: Mapping[str, str] | None = None,
) -> TableBuilder:
    """Return a noisy-MAX. `effects[parent][state]` is the outcome of that cause alone.

    `order` lists the variable's states from the strongest to absent. A parent's one state that is left out
    is its off state.

    >>> from bayesdesk import Network
    >>> table = noisy_max({"flu": {"yes": [0.5, 0.3, 0.2]}})
    >>> Network().add("flu").add("fever", ["high", "mild", "none"], ["flu"], table)["fever"].table[1]
    array([0., 0., 1.])
    """

    def build_table(family: Family) -> Table:
        effect_rows = {
            find_parent_state(family, parent, state): resolve_outcome_row(family, outcome)
            for parent, by_state in effects.items()
            for state, outcome in by_state.items()
        }
        omitted_states = {}
        for parent_index, cardinality in enumerate(family.parent_cardinalities):
            omitted = [state for state in range(cardinality) if (parent_index, state) not in effect_rows]
            if len(omitted) == 1:
                omitted_states[parent_index] = omitted[0]
        ranking = (
            find_severity_order(family.states)
            if order is None
            else [_resolve_state(family, s) for s in order]
        )
        if ranking is None:
            raise AmbiguousStateError(
                gettext(
                    "Variable '{variable}': the state names ({states}) do not determine the order of "
                    "severity. Use noisy_max with order=[STRONGEST, ..., ABSENT]."
                ).format(variable=family.name, states=", ".join(family.states))
            )
        off_states = _resolve_off_states(family, off, omitted_states)
        base_table = NoisyMax.create_unspecified(
            family.parent_cardinalities, off_states, range(len(family.states))
        ).with_order(ranking)
        rows = base_table.parameters.copy()
        for (parent_index, state), row in effect_rows.items():
            rows[base_table.get_first_row(parent_index) + state] = row
        if leak is not None:
            rows[-1] = resolve_outcome_row(family, leak)
        return base_table.with_parameters(rows)

    return build_table


def gate(
    operator: str,
    k: int | None = None,
    *,
    inputs: Mapping[str, str | Sequence[str]] | None = None,
    true: str | None = None,
    false: str | None = None,
) -> TableBuilder:
    """Return a logic gate over all the parents: "and", "or", "not", "xor", or "at_least" with `k`.

    `inputs` names the states in which a parent counts as true, and `true` and `false` the variable's own,
    and each is required where the state names do not determine it.

    >>> from bayesdesk import Network
    >>> Network().add("a").add("b").add("both", parents=["a", "b"], table=gate("and"))["both"].table[:, 0]
    array([1., 0., 0., 0.])
    """

    def build_table(family: Family) -> Table:
        name = operator.casefold().replace(" ", "_")
        check_operator(name)
        if (k is None) == (name == "at_least"):
            raise ModelError(gettext('A count of inputs goes with the gate "at_least", and with no other.'))
        true_states, outputs = (
            _resolve_gate_inputs(family, inputs),
            _resolve_gate_outputs(family, false, true),
        )
        count = 1 if k is None else k
        return LogicGate.from_inputs(
            family.parent_cardinalities, len(family.states), name, true_states, outputs, count
        )

    return build_table


def formulas(by_state: Mapping[str, str], otherwise: str | None = None) -> TableBuilder:
    """Return a CPT that selects the first state whose formula is true. One omitted state is `otherwise`.

    >>> from bayesdesk import Network
    >>> Network().add("a").add("b", parents=["a"], table=formulas({"yes": "a != yes"}))["b"].table[:, 0]
    array([0., 1.])
    """

    def build_table(family: Family) -> Table:
        conditions = {
            _resolve_state(family, state): parse_condition(text, family) for state, text in by_state.items()
        }
        states = range(len(family.states))
        omitted = [state for state in states if state not in conditions]
        if otherwise is not None and _resolve_state(family, otherwise) not in omitted:
            raise ModelError(
                gettext("The state '{otherwise}' cannot have a formula and be 'otherwise' too.").format(
                    otherwise=otherwise
                )
            )
        if otherwise is not None or len(omitted) == 1:
            conditions[omitted[0] if otherwise is None else _resolve_state(family, otherwise)] = TRUE
        order = list(dict.fromkeys([*conditions, *states]))
        return FormulaTable.from_formulas(
            family.parent_cardinalities, [conditions.get(state, FALSE) for state in states], order
        )

    return build_table


def lookup(outcomes: Iterable[str]) -> TableBuilder:
    """Return a deterministic CPT with one of `outcomes` for each row of the full CPT.

    >>> from bayesdesk import Network
    >>> Network().add("a").add("b", parents=["a"], table=lookup(["no", "yes"]))["b"].table[:, 0]
    array([0., 1.])
    """
    outcome_names = list(outcomes)
    return lambda family: Lookup.from_outcomes(
        family.parent_cardinalities,
        len(family.states),
        [_resolve_state(family, state) for state in outcome_names],
    )


def rules(text: str) -> TableBuilder:
    """Return a CPT of if-then rules, in which the first matching rule applies.

    >>> from bayesdesk import Network
    >>> table = rules("if a=yes then 0.9, 0.1 otherwise no")
    >>> Network().add("a").add("b", parents=["a"], table=table)["b"].table[:, 0]
    array([0.9, 0. ])
    """
    return lambda family: parse_rules(text, family)


def expression(text: str) -> TableBuilder:
    """Return a CPT that is computed from the expression `text`, averaged over the values in each cell.

    >>> from bayesdesk import Network
    >>> net = Network().add("load", ["0-100", "100-200"])
    >>> net.add("fails", parents=["load"], table=expression("load > 150"))["fails"].table[:, 0]
    array([0. , 0.5])
    """

    def build_table(family: Family) -> Table:
        parsed = parse_expression(text, family)
        table = ExpressionTable.from_expression(family.parent_cardinalities, len(family.states), parsed).bind(
            family
        )
        if table.error:
            raise table.error
        return table

    return build_table


def tree(root: Mapping[str, Mapping[str, Any]] | Outcome) -> TableBuilder:
    """Return a decision tree from `{parent: {state: branch}}`, where a branch is a tree or an outcome.

    Branches that end in the same list object share a leaf. An omitted state is unspecified.

    >>> from bayesdesk import Network
    >>> table = tree({"a": {"yes": [0.9, 0.1], "no": "no"}})
    >>> Network().add("a").add("b", parents=["a"], table=table)["b"].table[:, 0]
    array([0.9, 0. ])
    """

    def build_table(family: Family) -> Table:
        rows: list[Floats] = []
        leaves: dict[int, int] = {}

        def build_node(branch: Any, depth: int) -> Node:
            if not isinstance(branch, Mapping):
                leaf = leaves.setdefault(id(branch), len(rows)) if isinstance(branch, list) else len(rows)
                if leaf == len(rows):
                    rows.append(
                        np.full(len(family.states), UNSPECIFIED)
                        if branch is None
                        else resolve_outcome_row(family, branch)
                    )
                return leaf
            if depth >= MAX_NESTING:
                raise LimitError(
                    gettext("A tree can be at most {limit} levels deep.").format(limit=MAX_NESTING)
                )
            if len(branch) != 1 or not isinstance(next(iter(branch.values())), Mapping):
                raise ModelError(
                    gettext("Each split of a tree tests one parent, as in {parent: {state: branch}}.")
                )
            [(parent, by_state)] = branch.items()
            parent_index = find_parent(family, parent)
            subtrees = {
                find_parent_state(family, parent, state)[1]: subtree for state, subtree in by_state.items()
            }
            branches = []
            for state in range(family.parent_cardinalities[parent_index]):
                branches.append(build_node(subtrees.get(state), depth + 1))
            return Split(parent_index, tuple(branches))

        root_node = build_node(root, 0)
        return TreeTable(family.parent_cardinalities, np.array(rows), root_node)

    return build_table


def _resolve_off_states(
    family: Family, off: Mapping[str, str] | None, omitted_states: dict[int, int]
) -> list[int]:
    """Return each parent's off state: from `off`, else from `omitted_states`, else from its state names."""
    explicit_states = omitted_states | resolve_assignment(family, off or {})
    off_states = []
    for parent_index, (parent, states) in enumerate(zip(family.parents, family.parent_states, strict=True)):
        state = (
            explicit_states[parent_index] if parent_index in explicit_states else find_absent_state(states)
        )
        if state is None:
            raise AmbiguousStateError(
                gettext(
                    "Variable '{parent}': the state names ({states}) do not determine the state that has "
                    "no effect. Pass off={{{parent!r}: STATE}} for the CPT of '{variable}'."
                ).format(parent=parent, states=", ".join(states), variable=family.name)
            )
        off_states.append(state)
    return off_states


def _resolve_gate_inputs(family: Family, inputs: Mapping[str, str | Sequence[str]] | None) -> list[list[int]]:
    """Return the states in which each parent is true: from `inputs`, else from its state names."""
    true_states = {
        find_parent(family, parent): [
            find_parent_state(family, parent, state)[1]
            for state in ([states] if isinstance(states, str) else states)
        ]
        for parent, states in (inputs or {}).items()
    }
    for parent_index, (parent, states) in enumerate(zip(family.parents, family.parent_states, strict=True)):
        if parent_index not in true_states:
            if (true_state := find_true_state(states)) is None:
                raise AmbiguousStateError(
                    gettext(
                        "Variable '{parent}': the state names ({states}) do not determine the states "
                        "that count as true. Use gate with inputs={{{parent!r}: STATES}} for the CPT of "
                        "'{variable}'."
                    ).format(parent=parent, states=", ".join(states), variable=family.name)
                )
            true_states[parent_index] = [true_state]
    return [true_states[parent_index] for parent_index in range(len(family.arcs))]


def _resolve_gate_outputs(family: Family, false: str | None, true: str | None) -> tuple[int, int]:
    """Return the indices of the false and the true state. Of two states, either determines the other."""
    if_true = find_true_state(family.states) if true is None else _resolve_state(family, true)
    if_false = find_false_state(family.states) if false is None else _resolve_state(family, false)
    if len(family.states) == 2 and false is None and if_true is not None:
        if_false = 1 - if_true
    elif len(family.states) == 2 and true is None and if_false is not None:
        if_true = 1 - if_false
    if if_true is None or if_false is None:
        raise AmbiguousStateError(
            gettext(
                "Variable '{variable}': the state names ({states}) do not determine the gate's outputs. "
                "Use gate with true=STATE and false=STATE."
            ).format(variable=family.name, states=", ".join(family.states))
        )
    return if_false, if_true


def _resolve_state(family: Family, state: str) -> int:
    return find_state(family.name, family.states, str(state))


def create_binary_row(probability: float, parameter: str) -> tuple[float, float]:
    """Return `probability` and its complement. `parameter` is its untranslated name, for the error."""
    if not isinstance(probability, Real) or not 0 <= probability <= 1:
        raise ModelError(
            gettext("{parameter} must be a probability from 0 to 1, not {probability!r}.").format(
                parameter=parameter, probability=probability
            )
        )
    # In decimal, the complement of 0.85 is 0.15 and not 0.15000000000000002.
    return float(probability), float(1 - Decimal(repr(float(probability))))


def resolve_outcome_row(family: Family, outcome: Outcome) -> Floats:
    cardinality = len(family.states)
    if isinstance(outcome, str):
        return np.asarray(np.arange(cardinality) == _resolve_state(family, outcome), np.float64)
    return np.asarray(as_table(family.name, outcome, (), cardinality).parameters[0])
