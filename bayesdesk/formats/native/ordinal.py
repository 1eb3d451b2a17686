"""Encoding and decoding of ranked and interpolated CPTs, whose derived rows are not stored."""

import numpy as np

from bayesdesk.core.errors import ModelError
from bayesdesk.core.translation import gettext
from bayesdesk.formats.native import schema
from bayesdesk.model.tables.definition import Family
from bayesdesk.model.tables.interpolated import InterpolatedTable
from bayesdesk.model.tables.ordinal import Influence, OrdinalTable
from bayesdesk.model.tables.ordinal_builders import build_anchor_table, resolve_state_order
from bayesdesk.model.tables.ranked import RankedTable, RemovedInput


def encode_ordinal_table(table: OrdinalTable, family: Family) -> schema.Ranked | schema.Interpolated:
    order = [family.states[state] for state in table.order]
    influences = [
        schema.Influence(influence.weight, [states[state] for state in influence.order])
        for influence, states in zip(table.influences, family.parent_states, strict=True)
    ]
    if isinstance(table, RankedTable):
        hidden_inputs = [schema.HiddenInput(weight, list(values)) for weight, values in table.removed_inputs]
        return schema.Ranked(order, influences, table.function, table.spread, table.mix, hidden_inputs)
    assert isinstance(table, InterpolatedTable)
    anchors = [
        schema.Anchor(
            [family.parent_states[parent][state] for parent, state in table.get_row_assignment(row).items()],
            table.parameters[row].tolist(),
        )
        for row in table.anchors
    ]
    return schema.Interpolated(order, influences, table.method, anchors)


def decode_ordinal_table(record: schema.Ranked | schema.Interpolated, family: Family) -> OrdinalTable:
    if len(record.influences) != len(family.arcs):
        raise ModelError(
            gettext("The CPT of '{variable}' needs a weight for each parent.").format(variable=family.name)
        )
    order = resolve_state_order(family.name, family.states, record.lowest_first)
    influences = [
        Influence(item.weight, resolve_state_order(parent, states, item.lowest_first))
        for item, parent, states in zip(record.influences, family.parents, family.parent_states, strict=True)
    ]
    if isinstance(record, schema.Ranked):
        removed_inputs = [
            RemovedInput(item.weight, tuple(item.probabilities)) for item in record.hidden_inputs
        ]
        return RankedTable.from_influences(
            influences, order, record.function, record.spread, record.mix, removed_inputs
        )
    anchors = [(anchor.when, np.array(anchor.row, np.float64)) for anchor in record.anchors]
    return InterpolatedTable.from_anchors(
        build_anchor_table(family, anchors), influences, order, record.method
    )
