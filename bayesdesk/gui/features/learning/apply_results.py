"""Merging of learned structures and parameters into a document, preserving its other content."""

from bayesdesk.core.errors import DataError
from bayesdesk.core.translation import gettext
from bayesdesk.gui.features.learning.data.session import DataSession
from bayesdesk.layout.automatic import ensure_positions, lay_out_network
from bayesdesk.learning.fit_records import Fit
from bayesdesk.learning.structure.learner import StructureLearningResult
from bayesdesk.model import edits
from bayesdesk.model.network import Network
from bayesdesk.model.nodes.node import NO_ID, Node
from bayesdesk.model.variable import Variable


def prepare_for_canvas(result: StructureLearningResult, base_network: Network | None) -> Network:
    """Return `result.network` with node positions, preserving those of `base_network`.

    Call this on a worker thread.
    """
    return (
        ensure_positions(result.network, preserve_existing=True)
        if base_network
        else lay_out_network(result.network)
    )


def can_replace_network(session: DataSession, base_network: Network | None) -> bool:
    """Return whether a network learned from `base_network` can replace the open network.

    `base_network` is None if the variables were generated from the columns.
    """
    network = session.workbench.network
    if base_network:
        return [_get_signature(v) for v in network.variables] == [
            _get_signature(v) for v in base_network.variables
        ]
    return session.is_generated(network)


def apply_learned_network(
    session: DataSession, learned_network: Network, base_network: Network | None, *, new_tab: bool = False
) -> None:
    """Apply `learned_network` as one undo step, or in a new tab if it cannot replace the open network."""
    workbench = session.workbench
    if new_tab or not can_replace_network(session, base_network):
        workbench.open_network(learned_network, learned_network.name or gettext("Learned"), saved=False)
    else:
        workbench.apply_edit(
            gettext("Learn Structure"),
            lambda network: _merge_structure(network, learned_network, not base_network),
        )
        learned_network = workbench.network
        if workbench.canvas is not None and not base_network:
            workbench.canvas.zoom_to_fit()
    if not base_network:
        session.mark_generated(learned_network)


def _get_signature(node: Node) -> object:
    return node.name, node.kind, node.states, node.domain, isinstance(node, Variable) and node.locked


def _merge_structure(network: Network, learned_network: Network, update_positions: bool) -> Network:
    retained_names = {
        v.name for v in learned_network.variables if v.name in network and v.states == network[v.name].states
    }
    network = edits.remove_variables(network, [name for name in network if name not in retained_names])

    def merge_variable(new: Variable) -> Node:
        old = network[new.name]
        return old.replace(
            parents=new.parents,
            lags=(),
            initial=(),
            definition=new.definition,
            domain=new.domain,
            locked_cells=new.locked_cells,
            position=new.position if update_positions else old.position,
        )

    return network.replace(
        merge_variable(v) if v.name in retained_names else v.with_id(NO_ID)
        for v in learned_network.chance_variables
    )


def apply_learned_tables(network: Network, base_network: Network, fit: Fit) -> Network:
    """Return `network` with the CPTs of `fit`. Raise `DataError` if it has diverged from `base_network`."""
    for variable in base_network.variables:
        current = network.get(variable.name)
        if current is None or (_get_signature(current), current.arcs, current.definitions) != (
            _get_signature(variable),
            variable.arcs,
            variable.definitions,
        ):
            raise DataError(
                gettext(
                    "Variable '{name}' was edited during parameter learning. Learn the parameters again."
                ).format(name=variable.name)
            )
    learned_variables = (fit.network[name] for name in fit.case_counts)
    return network.with_variables(
        network[v.name].replace(definition=v.definition, initial=v.temporal.initial)
        for v in learned_variables
    )
