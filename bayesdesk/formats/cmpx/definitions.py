"""Builds each node's CPT or equation from its table record."""

import math

import numpy as np

from bayesdesk.core.arrays import Floats
from bayesdesk.core.errors import ModelError
from bayesdesk.core.translation import gettext
from bayesdesk.formats.cmpx.declarations import Declaration
from bayesdesk.formats.cmpx.expressions import read_expression
from bayesdesk.formats.cmpx.ranked_tables import build_ranked_table
from bayesdesk.formats.common.network_builder import NetworkBuilder
from bayesdesk.model.tables.base import Table
from bayesdesk.model.tables.definition import Definition
from bayesdesk.model.tables.equation import Equation
from bayesdesk.model.tables.expression import ExpressionTable

_SUM_TOLERANCE = 1e-3


def read_definition(builder: NetworkBuilder, declaration: Declaration) -> Definition:
    node, table = declaration.node, declaration.record.configuration.table
    if table.type not in ("Manual", "Expression", "Partitioned"):
        raise ModelError(gettext("The type {type} is not supported.").format(type=table.type[:200]))
    continuous_parents = [parent.name for parent in builder.get_parent_nodes(node) if not parent.states]
    if table.type == "Manual" and node.states:
        if continuous_parents:
            cause = gettext("A manual table cannot have the simulation node '{name}' as a parent.")
            raise ModelError(cause.format(name=continuous_parents[0]))
        parameters = _normalize_weights(_read_rows(declaration)).ravel()
        return builder.build_full_table(node, parameters, node.location)
    if node.states and not continuous_parents and (stored_table := _find_stored_table(builder, declaration)):
        for text in table.expressions:
            node.store_text("expressions", f"expression: {text}", "table")
        return stored_table
    expression = read_expression(builder, declaration)
    if not node.states:
        return Equation(builder.get_parent_cardinalities(node), expression)
    cardinalities = builder.reserve_full_table(node)
    return build_ranked_table(declaration, expression) or ExpressionTable.from_expression(
        cardinalities, len(node.states), expression
    )


def _read_rows(declaration: Declaration) -> Floats:
    cardinality, table = len(declaration.node.states), declaration.record.configuration.table
    columns = [item if isinstance(item, list) else [item] for item in table.probabilities]
    if columns and (len(columns) != cardinality or len(set(map(len, columns))) > 1):
        raise ModelError(gettext("The table needs a list of the same length for each state."))
    return np.array(columns, np.float64).reshape(cardinality, -1).T


@np.errstate(over="ignore", invalid="ignore")
def _normalize_weights(rows: Floats) -> Floats:
    """Scale each row that holds weights, as AgenaRisk does. Rounded probabilities are kept as they are."""
    sums = rows.sum(axis=1, keepdims=True)
    is_weights = (rows >= 0).all(axis=1, keepdims=True) & (sums > 0) & (np.abs(sums - 1) > _SUM_TOLERANCE)
    return np.asarray(rows / np.where(is_weights, sums, 1))


def _find_stored_table(builder: NetworkBuilder, declaration: Declaration) -> Table | None:
    """Return the CPT that AgenaRisk computed from the expressions. A file can have a placeholder of ones."""
    node, table = declaration.node, declaration.record.configuration.table
    if not table.npt_compiled or len(table.probabilities) != len(node.states):
        return None
    rows = _read_rows(declaration)
    if (
        len(rows) != math.prod(builder.get_parent_cardinalities(node))
        or (_normalize_weights(rows) != rows).any()
    ):
        return None
    return builder.build_full_table(node, rows.ravel(), node.location) if rows.any() else None
