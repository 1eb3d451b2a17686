"""Making an edit of a tied node an edit of its module, and so of every instance."""

from collections.abc import Mapping, Sequence

from bayesdesk.core.deferral import declare_slow_work
from bayesdesk.core.errors import ModelError
from bayesdesk.core.translation import gettext
from bayesdesk.model.aspects import Aspect
from bayesdesk.model.diff import diff_networks
from bayesdesk.model.instance import Instance
from bayesdesk.model.modules.expansion import Expansion, adapt_states, expand_instances
from bayesdesk.model.modules.library import apply_library, get_module, list_uses, sort_modules, update_library
from bayesdesk.model.modules.ties import (
    check_bindings,
    check_instances,
    copy_tied_fields,
    find_differences,
    has_same_family,
    index_modules,
)
from bayesdesk.model.network import Network
from bayesdesk.model.nodes.families import build_family
from bayesdesk.model.nodes.node import Node

_UNTIED_ASPECTS = Aspect.POSITION | Aspect.COLOR | Aspect.GROUPS | Aspect.NODE_SETS | Aspect.NOTES
_MAX_FAST_INSTANCES = 100
"""Above this count, a structural edit runs in the background. Parameter edits must not queue while typing."""

type _Differences = list[tuple[Instance, list[str]]]


def propagate_edit(before: Network, after: Network) -> Network:
    """Return `after`, an edit of `before`, with each change of a tied node made in its module too.

    Raise ModelError if the modules cannot express the edit.
    """
    if not after.instances or not (diff := diff_networks(before, after)).affects(~_UNTIED_ASPECTS):
        return after
    changed_names = {new.name for _, new in diff.pairs} if after.shares_ids_with(before) else set(after)
    after = _unbind_removed_nodes(after)
    modules = index_modules(after)
    differences = [
        (instance, keys)
        for instance in after.instances
        if not changed_names.isdisjoint(instance.name_map.values())
        and (keys := find_differences(after, instance, modules[instance.module]))
    ]
    if not differences:
        return after
    if len(after.instances) > _MAX_FAST_INSTANCES and diff.affects(Aspect.STRUCTURE):
        declare_slow_work()
    check_instances(before)
    result = apply_library(after, _update_modules(after, differences))
    modules = index_modules(result)
    for instance, keys in differences:
        _require_agreement(after, instance, modules[instance.module], keys)
    return result


def _unbind_removed_nodes(network: Network) -> Network:
    """Give each input whose node was removed a node of its own. Raise if a tied node was removed."""
    modules, expansions = index_modules(network), []
    for instance in network.instances:
        module = modules[instance.module]
        if len(instance.nodes) + len(instance.bindings) == len(module):
            continue
        name_map = instance.name_map
        for node in module.variables:
            if node.name not in name_map and not node.is_input:
                raise ModelError(
                    gettext(
                        "'{instance}' needs its node '{name}'. Delete that in the module '{module}', delete "
                        "the whole instance, or detach it."
                    ).format(instance=instance.name, name=node.name, module=module.name)
                )
        expansions.append(Expansion(instance, module))
    return expand_instances(network, expansions, modules)


def _update_modules(network: Network, differences: _Differences) -> dict[str, Network]:
    """Return the modules of `network` after the edits that `differences` stand for, the outermost first."""
    modules = index_modules(network)
    order = sort_modules(list_uses(modules))
    ranks = {name: -index for index, name in enumerate(order)}
    edited_keys: dict[str, set[str]] = {}
    for instance, keys in sorted(differences, key=lambda item: ranks[item[0].module]):
        module, edited = modules[instance.module], edited_keys.setdefault(instance.module, set())
        _require_agreement(network, instance, module, [key for key in keys if key in edited])
        edited.update(keys)
        if keys := [key for key in find_differences(network, instance, module) if key in keys]:
            module = get_module(Network(modules=modules.values()), instance.module)
            updated = propagate_edit(module, _copy_into_module(network, instance, keys, module))
            modules = update_library(modules, updated)
    return modules


def _require_agreement(network: Network, instance: Instance, module: Network, keys: Sequence[str]) -> None:
    for key in find_differences(network, instance, module) if keys else ():
        if key in keys:
            raise ModelError(
                gettext(
                    "This would give '{name}' different definitions in two instances of the module "
                    "'{module}'. Detach '{instance}' first."
                ).format(name=key, module=module.name, instance=instance.name)
            )


def _copy_into_module(network: Network, instance: Instance, keys: Sequence[str], module: Network) -> Network:
    """Return `module` with its nodes `keys` defined as they are in `instance`."""
    name_map = instance.name_map
    for key in keys:
        node = network[name_map[key]]
        if key in instance.bindings and not _can_inherit_states(module[key], node):
            check_bindings([instance], {module.name: module}, network)
        module = adapt_states(module, key, node, module)
    nodes = [
        module[key].replace(domain=network[name_map[key]].domain)
        if key in instance.bindings
        else _convert_member(network, instance, module[key], name_map)
        for key in keys
    ]
    return module.with_variables(nodes)


def _can_inherit_states(input_node: Node, node: Node) -> bool:
    """Return whether an input can take the states of the `node` that it is bound to, and keep its CPT."""
    is_same_count = len(input_node.states) == len(node.states)
    return bool(input_node.states and node.states) and (is_same_count or input_node.numeric_domain is None)


def _convert_member(network: Network, instance: Instance, source: Node, name_map: Mapping[str, str]) -> Node:
    node = network[name_map[source.name]]
    # One node can be bound to several inputs. The one that is already a parent takes precedence.
    keys = {name: key for key, name in name_map.items()} | {name_map[key]: key for key in source.parents}
    for parent in node.parents:
        if parent not in keys:
            raise ModelError(
                gettext(
                    "'{name}' is in the instance '{instance}', which can depend on '{parent}' only through "
                    "an input. Bind an input of '{module}' to it, or detach the instance."
                ).format(name=node.name, instance=instance.name, parent=parent, module=instance.module)
            )
    if not node.has_informational_arcs:
        return copy_tied_fields(node, keys, source)
    is_unchanged = has_same_family(source, name_map, node)
    policy = source.definition if is_unchanged else node.create_definition(build_family(network, node))
    return copy_tied_fields(node, keys, source, definition=policy)
