"""The keyword arguments that set a node's fields."""

from collections.abc import Iterable, Mapping, Sequence, Set
from typing import Any, TypedDict

from bayesdesk.core.errors import ModelError
from bayesdesk.core.translation import gettext
from bayesdesk.model.diagram import Point
from bayesdesk.model.domains import Domain, Intervals
from bayesdesk.model.extras import Extras
from bayesdesk.model.nodes.annotations import Annotations
from bayesdesk.model.nodes.marks import Mark
from bayesdesk.model.nodes.values import (
    DEFAULT_APPEARANCE,
    NOT_TEMPORAL,
    Appearance,
    Sensor,
    StateInfo,
    Temporal,
)
from bayesdesk.model.tables.definition import Definition


class NodeDetails(TypedDict, total=False):
    """The optional fields as keywords. Those of `Appearance` and `Temporal` are given by their own names."""

    label: str
    description: str
    state_info: Sequence[StateInfo]
    position: Point | None
    color: str | None
    group: str | None
    node_sets: Iterable[str]
    lags: Sequence[int]
    initial: Sequence[Definition]
    static: bool
    domain: Domain | None
    cuts: Iterable[float]
    """A shorthand for `domain`."""
    sensor: Sensor | None
    locked: bool
    locked_cells: Set[tuple[int, int]]
    annotations: Annotations
    mark: Mark | None
    is_input: bool
    extras: Extras
    id: int


class NodeFields(NodeDetails, total=False):
    name: str
    states: Sequence[str]
    parents: Sequence[str]
    definition: Definition


def group_keywords(
    keywords: Mapping[str, Any],
    appearance: Appearance = DEFAULT_APPEARANCE,
    temporal: Temporal = NOT_TEMPORAL,
    domain: Domain | None = None,
) -> dict[str, Any]:
    """Return the dataclass fields for `keywords`. The other arguments are the values that they modify."""
    fields = dict(keywords)
    if "position" in fields or "color" in fields or "group" in fields or "node_sets" in fields:
        fields["appearance"] = Appearance(
            fields.pop("position", appearance.position),
            fields.pop("color", appearance.color),
            fields.pop("group", appearance.group),
            fields.pop("node_sets", appearance.node_sets),
        )
    if "lags" in fields or "initial" in fields or "static" in fields:
        lags, initial = fields.pop("lags", temporal.lags), fields.pop("initial", temporal.initial)
        is_static = fields.pop("static", temporal.static)
        is_temporal = any(lags) or initial or is_static
        fields["temporal"] = Temporal(lags, initial, is_static) if is_temporal else NOT_TEMPORAL
    if "locked_cells" in fields:
        fields["locked_cells"] = frozenset(fields["locked_cells"])
    if "cuts" in fields:
        if "domain" in fields:
            raise ModelError(gettext("Specify either cuts or domain, not both."))
        fields["domain"] = _convert_cuts_to_domain(fields.pop("cuts"), domain)
    return fields


def list_keywords(field_names: Iterable[str]) -> list[str]:
    """Return the keywords of `NodeFields` for a kind of node that has the fields `field_names`."""
    names = [*field_names, *Appearance.__slots__, *Temporal.__slots__, "cuts"]
    return [name for name in names if name in NodeFields.__optional_keys__]


def _convert_cuts_to_domain(cuts: Iterable[float], previous: Domain | None) -> Intervals | None:
    """Return the intervals with `cuts`, within the `previous` outer bounds if they fit."""
    domain = Intervals.from_cuts(cuts)
    if not domain.cuts:
        return None
    bounds = domain.bounds
    if (
        isinstance(previous, Intervals)
        and previous.bounds[0] < bounds[1]
        and bounds[-2] < previous.bounds[-1]
    ):
        bounds = (previous.bounds[0], *domain.cuts, previous.bounds[-1])
    return Intervals(bounds, previous.unit if previous else "")
