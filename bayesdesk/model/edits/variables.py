"""Renaming, moving, describing and removing variables."""

import functools
from collections.abc import Iterable, Mapping
from typing import Any, Unpack

from numpy.typing import ArrayLike

from bayesdesk.core.arrays import Floats
from bayesdesk.core.errors import DuplicateNameError, ModelError
from bayesdesk.core.time_slicing import iterate_in_time_slices
from bayesdesk.core.translation import gettext
from bayesdesk.model.diagram import Point, check_point
from bayesdesk.model.edits.arcs import average_out_arcs, normalize_state_weights
from bayesdesk.model.edits.references import (
    convert_invalidated_readings,
    create_removal_rewrite,
    create_rename_rewrite,
)
from bayesdesk.model.network import Network
from bayesdesk.model.nodes.construction import check_display_fields, check_locked_cells
from bayesdesk.model.nodes.keywords import NodeDetails
from bayesdesk.model.nodes.node import Node

Weights = Mapping[str, ArrayLike]

_DEDICATED_EDITS = {
    "name": "rename_variable",
    "states": "add_state, remove_state, rename_state, reorder_states",
    "annotations": "set_arc_sign, set_arc_note, set_row_note",
    "parents": "add_arc, remove_arc, reorder_parents",
    "group": "group_nodes, move_to_group",
    "node_sets": "add_node_set, set_node_set_members",
}


def rename_variable(network: Network, old: str, new: str) -> Network:
    """Rename a variable, also in its children, the cases and the requirements.

    >>> rename_variable(Network().add("a").add("b", parents=["a"]), "a", "rain")["b"].parents
    ('rain',)
    """
    if network[old].name == new:
        return network
    if new in network:
        raise DuplicateNameError(gettext("There is already a variable named '{new}'.").format(new=new))
    return rename_variables(network, {old: new})


def rename_variables(network: Network, name_map: Mapping[str, str]) -> Network:
    """Rename several variables at once, to names that `network` does not have."""
    if not name_map:
        return network
    affected_names = {name for old in name_map for name in (old, *network.children(old))}
    updates = {
        name: apply_name_map(network[name], name_map) for name in iterate_in_time_slices(affected_names)
    }
    renamed = network.replace(updates.get(variable.name, variable) for variable in network.variables)
    return create_rename_rewrite(name_map).apply_to_network(renamed)


def apply_name_map(variable: Node, name_map: Mapping[str, str]) -> Node:
    """Return `variable` with its name and its parents' names mapped through `name_map`."""
    return variable.replace(
        name=name_map.get(variable.name, variable.name),
        parents=tuple(name_map.get(parent, parent) for parent in variable.parents),
        annotations=variable.annotations.rename_parents(name_map),
    )


def update_variable(network: Network, name: str, /, **fields: Unpack[NodeDetails]) -> Network:
    """Set fields such as `label`, `description`, `color`, `locked`, `domain`, `cuts` or `sensor`.

    >>> update_variable(Network().add("xray"), "xray", label="Chest X-ray")["xray"].title
    'Chest X-ray'
    """
    changes: dict[str, Any] = dict(fields)
    for field, value in fields.items():
        if field == "id":
            raise ModelError(gettext("The id of '{name}' cannot be changed.").format(name=name))
        if field in _DEDICATED_EDITS:
            raise ModelError(
                gettext("To change the {field} of '{name}', use {functions}.").format(
                    field=field, name=name, functions=_DEDICATED_EDITS[field]
                )
            )
        if isinstance(value, list | set):
            changes[field] = tuple(value)
    before = network[name]
    after = before.replace(**changes)
    check_display_fields(after)
    check_locked_cells(after)
    return convert_invalidated_readings(network, before, after).with_variables([after])


def move_variables(network: Network, positions: Mapping[str, Point]) -> Network:
    """Set the centres of the nodes in `positions`, in canvas coordinates."""
    return network.with_variables(
        network[name].replace(position=check_point(point, name)) for name, point in positions.items()
    )


def remove_variables(network: Network, names: Iterable[str], weights: Weights | None = None) -> Network:
    """Remove variables, averaging their children's rows with `weights` (default: uniform)."""
    removed = resolve_name_set(network, names)
    reduced = network.replace(average_out_removed_parents(network, set(network) - removed, weights))
    return create_removal_rewrite(removed).apply_to_network(reduced)


def resolve_name_set(network: Network, names: Iterable[str]) -> set[str]:
    """Return `names` as a set, raising for an unknown name. A string is treated as one name."""
    return {network[name].name for name in ([names] if isinstance(names, str) else names)}


def average_out_removed_parents(
    network: Network, retained_names: set[str], parent_weights: Weights | None
) -> list[Node]:
    """Return the variables in `retained_names`, each averaged over its other parents."""

    @functools.cache
    def get_weights(parent: str) -> Floats:
        return normalize_state_weights(network[parent], (parent_weights or {}).get(parent))

    def average_out_parents(variable: Node) -> Node:
        removed_arcs = {
            (parent, lag): get_weights(parent)
            for parent, lag in variable.arcs
            if parent not in retained_names
        }
        return average_out_arcs(variable, removed_arcs)

    return [
        variable if retained_names.issuperset(variable.parents) else average_out_parents(variable)
        for variable in iterate_in_time_slices(network.variables)
        if variable.name in retained_names
    ]
