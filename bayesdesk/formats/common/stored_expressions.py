"""Expressions in files that can hold a table for the same node, as .dne and .net files do.

Netica and Hugin infer with the table. So an expression defines its node only if the file has no table, or if
it gives that table. Otherwise the reader uses the table, and stores the expression's text for saving.
"""

import contextlib
import dataclasses
from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np

from bayesdesk.core.arrays import Floats
from bayesdesk.core.errors import ModelError
from bayesdesk.core.limits import MAX_EXPRESSION_LENGTH
from bayesdesk.core.messages import format_name_list
from bayesdesk.core.translation import gettext
from bayesdesk.fileio.errors import FormatError
from bayesdesk.formats.common.expression_rewriting import expand_conditions
from bayesdesk.formats.common.extras import SYNTAX_PREFIX, get_fingerprint, get_stored_texts
from bayesdesk.formats.common.names import NameRule
from bayesdesk.formats.common.network_builder import NetworkBuilder, Node
from bayesdesk.formats.common.source import SourceLocation
from bayesdesk.formats.common.titles import FORMAT_TITLES
from bayesdesk.model.domains import Numbers, Range
from bayesdesk.model.expressions.arithmetic import OWN_INDEX, Call, Expression, OwnState, ParentValue
from bayesdesk.model.expressions.arithmetic_text import format_expression
from bayesdesk.model.expressions.cell_averaging import compute_cell_means
from bayesdesk.model.expressions.distributions import is_random
from bayesdesk.model.expressions.grammar import FormulaError
from bayesdesk.model.expressions.results import get_result_positions, parse_state_numbers
from bayesdesk.model.network import Network
from bayesdesk.model.nodes import node as model
from bayesdesk.model.nodes.continuous import ContinuousVariable
from bayesdesk.model.nodes.families import build_family
from bayesdesk.model.nodes.utility import Utility
from bayesdesk.model.tables.definition import Family
from bayesdesk.model.tables.equation import Equation
from bayesdesk.model.tables.expression import ExpressionTable
from bayesdesk.model.tables.expression_definition import ExpressionDefinition

_ORIGINAL_TEXT = f"{SYNTAX_PREFIX}expression"
"""The section of `extras` with a fingerprint of the expression, then the statements that it was read from."""
_RELATIVE_TOLERANCE = 1e-5
"""Hugin writes six significant digits, and Netica seven."""
_ABSOLUTE_TOLERANCE = 1e-14


def check_expression_length(text: str) -> str:
    """Return `text`, or raise ModelError if it could not be parsed again."""
    if len(text) > MAX_EXPRESSION_LENGTH:
        raise ModelError(
            gettext("An expression has at most {limit:,} characters.").format(limit=MAX_EXPRESSION_LENGTH)
        )
    return text


def bind_expression(
    expression: Expression, family: Family, constants: Mapping[str, float] = frozendict()
) -> ExpressionDefinition:
    """Return the definition for `family`, given the value of each continuous parent in `constants`."""
    domains = [
        Numbers([constants[parent]]) if parent in constants else domain
        for parent, domain in zip(family.parents, family.parent_domains, strict=True)
    ]
    family = dataclasses.replace(family, parent_domains=tuple(domains))
    if not family.states:
        return Equation(family.parent_cardinalities, expression).bind(family)
    return ExpressionTable.from_expression(family.parent_cardinalities, len(family.states), expression).bind(
        family
    )


def compute_rows(definition: ExpressionDefinition) -> Floats | None:
    """Return the CPT or the column of expected values, or None with a continuous parent or an error."""
    family = definition.family
    if definition.error or not family or any(isinstance(domain, Range) for domain in family.parent_domains):
        return None
    with contextlib.suppress(ModelError):
        return (
            definition.rows if family.states else compute_cell_means(definition.expression, family)[:, None]
        )
    return None


class ExpressionReader:
    def __init__(self, builder: NetworkBuilder) -> None:
        self._builder = builder
        self._names_by_cause: dict[str, list[str]] = {}

    def read_definition(
        self,
        node: Node,
        convert: Callable[[Family], Iterable[Expression]],
        stored_rows: Floats | None,
        location: SourceLocation,
        constants: Mapping[str, float] = frozendict(),
    ) -> ExpressionDefinition | None:
        """Return the first of the expressions from `convert` that is valid and gives `stored_rows`.

        Return None if the node must use `stored_rows`. Without them, an expression that can be converted but
        not evaluated is returned with its error, so that the user can correct it.
        """
        builder = self._builder
        builder.reserve_full_table(node)
        family, cause, first_definition = builder.get_family(node), "", None
        try:
            for expression in convert(family):
                builder.source.job.check()
                check_expression_length(format_expression(expression, family))
                definition = bind_expression(expression, family, constants)
                if not definition.error and _gives_rows(definition, stored_rows):
                    return definition.bind(family)
                if first_definition is None or not definition.error:
                    cause = definition.error.cause if definition.error else ""
                if first_definition is None:
                    first_definition = definition
        except ModelError as error:
            if first_definition is None and stored_rows is None:
                raise builder.source.create_error(_describe_error(node.name, error), location) from None
            if first_definition is None:
                cause = error.cause if isinstance(error, FormulaError) else str(error)
        if stored_rows is None and first_definition is not None:
            return first_definition.bind(family)
        self._names_by_cause.setdefault(cause, []).append(node.name)
        return None

    def add_notices(self) -> None:
        """Report the nodes whose stored table is used instead of their expression."""
        message = gettext(
            "The stored table is used for {names}. The expression is not shown, and is saved again until the "
            "table is edited. {cause}"
        )
        self._builder.source.notices += [
            message.format(
                names=format_name_list(names), cause=cause or gettext("It does not give exactly that table.")
            )
            for cause, names in self._names_by_cause.items()
        ]


def _gives_rows(definition: ExpressionDefinition, stored_rows: Floats | None) -> bool:
    if stored_rows is None:
        return True
    rows = compute_rows(definition)
    return rows is not None and np.allclose(rows, stored_rows, _RELATIVE_TOLERANCE, _ABSOLUTE_TOLERANCE)


def _describe_error(name: str, error: ModelError) -> str:
    if isinstance(error, FormulaError) and error.text:
        return gettext("The expression of '{name}' cannot be read at {excerpt!r}. {cause}").format(
            name=name, excerpt=error.text[error.offset :][:30], cause=error.cause
        )
    cause = error.cause if isinstance(error, FormulaError) else str(error)
    return gettext("The expression of '{name}' cannot be read. {cause}").format(name=name, cause=cause)


def store_original_text(
    node: Node,
    definition: ExpressionDefinition,
    statements: list[str],
    generate: Callable[[], list[str]],
    context: object,
) -> None:
    """Store the `statements` that `definition` was read from, unless `generate` gives them.

    `context` is whatever else their meaning depends on, besides the family.
    """
    with contextlib.suppress(ModelError):
        if generate() == statements:
            return
    node.stored_texts[_ORIGINAL_TEXT, ""] = [_compute_fingerprint(definition, context), *statements]


def get_original_text(node: model.Node, format_key: str, context: object) -> list[str]:
    """Return the statements from `store_original_text` if they still define `node`, or else none."""
    texts, definition = get_stored_texts(node.extras, format_key, _ORIGINAL_TEXT), node.definition
    assert isinstance(definition, ExpressionDefinition)
    return texts[1:] if texts and texts[0] == _compute_fingerprint(definition, context) else []


def _compute_fingerprint(definition: ExpressionDefinition, context: object) -> str:
    assert definition.family
    return get_fingerprint(
        format_expression(definition.expression, definition.family), definition.family, context
    )


def is_expression_writable(
    node: model.Node, network: Network, format_key: str, format_statements: Callable[[], Sequence[str]]
) -> bool:
    """Return whether `format_statements` succeeds. If not, raise FormatError unless a table can serve."""
    definition = node.definition
    is_nested_utility = any(isinstance(network[parent], Utility) for parent in node.parents)
    if not isinstance(definition, ExpressionDefinition) or is_nested_utility or network.max_lag:
        return False
    try:
        if isinstance(node, Utility) and is_random(definition.expression):
            raise ModelError(gettext("A utility cannot contain a distribution."))
        format_statements()
    except ModelError as error:
        family = (node, *map(network.__getitem__, node.parents))
        if not definition.error and not any(isinstance(member, ContinuousVariable) for member in family):
            return False
        raise FormatError(
            gettext("{format} files cannot hold the expression of '{name}'. {cause} Save as .bayes.").format(
                format=FORMAT_TITLES[format_key],
                name=node.name,
                cause=definition.error.cause if definition.error else error,
            )
        ) from None
    return True


def declare_numeric_domains(network: Network, state_name_rule: NameRule) -> Network:
    """Return `network` with expressions that take no meaning from the names of states.

    Other programs read no numbers from those names, and saving renames any that break `state_name_rule`.
    """
    nodes: dict[str, model.Node] = {}
    for node in network.variables:
        if not isinstance(definition := node.definition, ExpressionDefinition) or definition.error:
            continue
        expression = expand_conditions(definition.expression, build_family(network, node))
        if not all(map(state_name_rule.is_valid, node.states)):
            expanded = bind_expression(expression, build_family(network, node))
            nodes[node.name] = nodes.get(node.name, node).replace(definition=expanded)
        for index in _find_numeric_members(expression):
            member = node if index == OWN_INDEX else network[node.parents[index]]
            if member.states and not member.domain:
                domain = member.numeric_domain or parse_state_numbers(member.states)
                nodes[member.name] = nodes.get(member.name, member).replace(domain=domain)
    return network.with_variables(nodes.values())


def _find_numeric_members(expression: Expression) -> set[int]:
    """Return the parents that `expression` uses as numbers, and `OWN_INDEX` if a result is a number."""
    indices, pending = set(), [(expression, True)]
    while pending:
        node, is_result = pending.pop()
        function, arguments = (node.function, node.arguments) if isinstance(node, Call) else ("", ())
        positions = get_result_positions(function, len(arguments)) if is_result else ()
        is_state = isinstance(node, OwnState) or function in ("state", "Categorical", "Likelihood")
        if is_result and not (positions or is_state):
            indices.add(OWN_INDEX)
        if isinstance(node, ParentValue):
            indices.add(node.index)
        elif function != "index":
            pending += [(argument, position in positions) for position, argument in enumerate(arguments)]
    return indices
