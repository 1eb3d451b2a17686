"""Keeping variable ids consistent within a document when its network is replaced by an unrelated one."""

from bayesdesk.model.aspects import Aspect
from bayesdesk.model.diff import diff_networks
from bayesdesk.model.network import Network
from bayesdesk.model.nodes.node import NO_ID


def match_ids(network: Network, previous: Network) -> Network:
    """Return `network`, the result of an edit of `previous`, with ids that denote the same variables in both.

    Edits preserve ids, but an unrelated network, such as a learned one, numbers its variables from 1. A
    variable that is not derived from one in `previous` gets the id that its name had, or an unused one.
    """
    diff = diff_networks(previous, network)
    if diff.has_same_names and not diff.affects(Aspect.ID):
        return network.with_ids_from(previous, {})
    unmatched = {variable.id: variable for variable in previous.variables}
    candidates, shares_ids = [], network.shares_ids_with(previous)
    for new in network.variables:
        old = unmatched.get(new.id)
        if old is not None and (shares_ids or old.name == new.name):
            del unmatched[new.id]
        else:
            candidates.append(new)
    ids_by_name = {old.name: old.id for old in unmatched.values()}
    ids = {
        new.name: ids_by_name.get(new.name, NO_ID)
        for new in candidates
        if new.name in ids_by_name or new.id < previous.next_id
    }
    return network.with_ids_from(previous, ids)


def match_reloaded_ids(network: Network, previous: Network) -> Network:
    """Like `match_ids` for a reloaded file, whose ids are preserved unless one of its names had another id.

    A format without ids numbers the variables in declared order, so a deletion shifts the later ones.
    """
    if any(new.name in previous and previous[new.name].id != new.id for new in network.variables):
        return match_ids(network, previous)
    return network.with_ids_from(previous, {})
