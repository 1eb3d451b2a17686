"""The codec of each kind of node: how its definition is stored under `table` in a .bayes file."""

import math
from collections.abc import Callable
from typing import NamedTuple

from bayesdesk.core.errors import ModelError
from bayesdesk.core.job import Job
from bayesdesk.core.translation import gettext
from bayesdesk.formats.native import schema
from bayesdesk.formats.native.tables import decode_table, encode_table
from bayesdesk.model.tables.base import Table
from bayesdesk.model.tables.definition import Definition, Family
lazy from bayesdesk.model.expressions.arithmetic_text import get_expression_text, parse_stored_expression
lazy from bayesdesk.model.tables.equation import Equation
lazy from bayesdesk.model.tables.open_policy import OpenPolicy
lazy from bayesdesk.model.tables.utilities import UtilityTable, WeightedSum


class NodeCodec(NamedTuple):
    encode: Callable[[Definition, Family], schema.AnyTable]
    decode: Callable[[schema.AnyTable, Family, Job], Definition]


def _encode_cpt(definition: Definition, family: Family) -> schema.AnyTable:
    assert isinstance(definition, Table)
    return encode_table(definition, family)


def _encode_policy(definition: Definition, family: Family) -> schema.AnyTable:
    return schema.Open() if isinstance(definition, OpenPolicy) else _encode_cpt(definition, family)


def _decode_policy(record: schema.AnyTable, family: Family, job: Job) -> Definition:
    if isinstance(record, schema.Open):
        return OpenPolicy.from_cardinalities(family.parent_cardinalities, len(family.states))
    return _decode_cpt(record, family, job)


def _encode_equation(definition: Definition, family: Family) -> schema.AnyTable:
    assert isinstance(definition, Equation)
    return schema.Expression(get_expression_text(definition.expression, family))


def _decode_cpt(record: schema.AnyTable, family: Family, job: Job) -> Definition:
    if isinstance(record, schema.Open | schema.Utilities | schema.WeightedSum):
        raise _create_kind_error(record, family)
    return decode_table(record, family, job)


def _create_kind_error(record: schema.AnyTable, family: Family) -> ModelError:
    return ModelError(
        gettext("A table of the kind '{kind}' cannot define '{name}'.").format(
            kind=record.__struct_config__.tag, name=family.name
        )
    )


def _decode_equation(record: schema.AnyTable, family: Family, job: Job) -> Definition:
    if not isinstance(record, schema.Expression):
        raise _create_kind_error(record, family)
    return Equation(family.parent_cardinalities, parse_stored_expression(record.text, family))


def _encode_utility(definition: Definition, family: Family) -> schema.AnyTable:
    if isinstance(definition, UtilityTable):
        return schema.Utilities(
            [None if math.isnan(value) else value for value in definition.values.tolist()]
        )
    if isinstance(definition, WeightedSum):
        return schema.WeightedSum(list(definition.weights))
    return _encode_equation(definition, family)


def _decode_utility(record: schema.AnyTable, family: Family, job: Job) -> Definition:
    if isinstance(record, schema.Utilities):
        values = [math.nan if value is None else value for value in record.values]
        return UtilityTable(family.parent_cardinalities, values)
    if isinstance(record, schema.WeightedSum):
        return WeightedSum(family.parent_cardinalities, tuple(record.weights))
    return _decode_equation(record, family, job)


NODE_CODECS: frozendict[str, NodeCodec] = frozendict(
    chance=NodeCodec(_encode_cpt, _decode_cpt),
    continuous=NodeCodec(_encode_equation, _decode_equation),
    decision=NodeCodec(_encode_policy, _decode_policy),
    utility=NodeCodec(_encode_utility, _decode_utility),
)
