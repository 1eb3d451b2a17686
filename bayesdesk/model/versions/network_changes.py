"""The changes between two versions of a network, any of which can be taken or reverted."""

import dataclasses
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import overload

from bayesdesk.core.errors import ModelError
from bayesdesk.core.job import NULL_JOB, Job
from bayesdesk.core.translation import gettext
from bayesdesk.model.aspects import Aspect
from bayesdesk.model.network import Network
from bayesdesk.model.nodes.node import NO_ID
from bayesdesk.model.topology import find_reachable
from bayesdesk.model.versions.change import VersionChange
from bayesdesk.model.versions.contents import ContentChanges, apply_content_changes
from bayesdesk.model.versions.dependencies import DependencyBuilder
from bayesdesk.model.versions.matching import Matching, match_versions
from bayesdesk.model.versions.renaming import create_unused_name, rename_nodes, rename_states
from bayesdesk.model.versions.structure import (
    apply_structure_changes,
    find_replaced_names,
    list_structure_changes,
)

type Selection = VersionChange | Iterable[VersionChange]


class NetworkChanges(Sequence[VersionChange]):
    """The changes from `old` to `new`.

    They are found in three stages: `old` gets the names of `new`, then its structure by the ordinary edits,
    and what still differs is a change of content. So a consequence of an edit, such as the rows that a new
    arc repeats, is no change of its own. Applying changes repeats the stages, with only those changes.

    >>> old = Network().add("rain", table=[0.2, 0.8])
    >>> new = old.add("wet", parents=["rain"])
    >>> changes = NetworkChanges(old, new)
    >>> [change.kind for change in changes], changes.take() == new
    (['variable_added', 'arc_added'], True)
    """

    def __init__(
        self,
        old: Network,
        new: Network,
        *,
        is_native: bool = False,
        infer_renames: bool = True,
        job: Job = NULL_JOB,
    ) -> None:
        """`is_native` says that both are from `.bayes` files, which keep ids and every digit."""
        self.old, self.new = old, new
        self.is_exact = is_native or new.shares_ids_with(old)
        """Whether a difference of rounding counts as a change."""
        matching = match_versions(old, new, self.is_exact, infer_renames, job)
        self._names = {
            name: matching.names.get(name) or (create_unused_name() if name in new else name) for name in old
        }
        """The name of each old node in `renamed`. A removed one whose name `new` reuses gets another."""
        self.renamed = rename_states(rename_nodes(old, self._names), matching.states)
        """The old version with the names of the new one."""
        self._replaced = find_replaced_names(self.renamed, new)
        self._structure = list(list_structure_changes(self.renamed, new))
        self.aligned = apply_structure_changes(self.renamed, new, self._replaced, self._structure, job)
        """The old version with the names and the structure of the new one."""
        contents = ContentChanges(self.renamed, self.aligned, new, self._replaced, self.is_exact, job)
        self._contents = contents.changes
        self._renames = list(_list_renames(matching))
        self._all = [*self._renames, *self._structure, *self._contents]
        self._requirements = DependencyBuilder(self.renamed, new, self._replaced, self._all).graph
        self._link_reused_names()
        public_changes = [change for change in self._all if change not in contents.unlisted]
        self._public = {
            change: self._restore_names(change) for change in sorted(public_changes, key=self._get_rank)
        }
        self._internal = {public: change for change, public in self._public.items()}
        self._changes = tuple(self._internal)

    @overload
    def __getitem__(self, index: int) -> VersionChange: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[VersionChange]: ...
    def __getitem__(self, index: int | slice) -> VersionChange | Sequence[VersionChange]:
        return self._changes[index]

    def __len__(self) -> int:
        return len(self._changes)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {len(self)} changes>"

    def get_old_name(self, name: str) -> str | None:
        """Return the name in `old` of the node `name` of `new`, or None if it was added."""
        return self._old_names.get(name)

    def list_requirements(self, changes: Selection) -> list[VersionChange]:
        """Return the other changes that `take` brings along with `changes`."""
        selected = self._resolve_selection(changes)
        return self._to_public_changes(self._collect_requirements(selected) - selected)

    def list_dependents(self, changes: Selection) -> list[VersionChange]:
        """Return the other changes that `revert` brings along with `changes`."""
        selected = self._resolve_selection(changes)
        return self._to_public_changes(self._collect_dependents(selected) - selected)

    def take(self, changes: Selection | None = None) -> Network:
        """Return `old` with `changes` and those that they require. With None, the result equals `new`."""
        selected = self._all if changes is None else self._resolve_selection(changes)
        return self._apply_changes(self._collect_requirements(selected))

    def take_with_new_names(self, changes: Selection) -> Network:
        """Like `take`, but from `renamed`."""
        return self._apply_changes(
            self._collect_requirements(self._resolve_selection(changes)), restores_names=False
        )

    def revert(self, changes: Selection) -> Network:
        """Return `new` without `changes` and those that depend on them."""
        retained = set(self._all) - self._collect_dependents(self._resolve_selection(changes))
        network = self._apply_changes(retained, restores_names=False)
        ids = {name: self.new[name].id if name in self.new else NO_ID for name in network}
        return self._restore_unselected_names(network.with_ids_from(self.new, ids), retained)

    def _resolve_selection(self, changes: Selection) -> set[VersionChange]:
        try:
            return {self._internal[c] for c in ([changes] if isinstance(changes, VersionChange) else changes)}
        except KeyError, TypeError:
            raise ModelError(gettext("Only the changes of this comparison can be applied.")) from None

    def _to_public_changes(self, changes: Collection[VersionChange]) -> list[VersionChange]:
        return [public for change, public in self._public.items() if change in changes]

    def _collect_requirements(self, changes: Iterable[VersionChange]) -> set[VersionChange]:
        return find_reachable(changes, lambda change: self._requirements.get(change, ()))

    def _collect_dependents(self, changes: Iterable[VersionChange]) -> set[VersionChange]:
        dependents: dict[VersionChange, list[VersionChange]] = defaultdict(list)
        for change, requirements in self._requirements.items():
            for requirement in requirements:
                dependents[requirement].append(change)
        return find_reachable(changes, dependents.__getitem__)

    def _apply_changes(self, selected: Collection[VersionChange], restores_names: bool = True) -> Network:
        structure, contents = (
            [c for c in stage if c in selected] for stage in (self._structure, self._contents)
        )
        replaced = self._replaced & {change.variable or "" for change in (*structure, *contents)}
        # A node that is replaced only because its parent gained or lost its states may have no change listed.
        converted = [change.variable or "" for change in structure if change.kind == "kind_changed"]
        replaced |= self._replaced & {child for name in converted for child in self.new.children(name)}
        network = apply_structure_changes(self.renamed, self.new, replaced, structure)
        network = apply_content_changes(
            network, self.new, (c for c in contents if c.variable not in replaced)
        )
        return self._restore_unselected_names(network, selected) if restores_names else network

    def _restore_unselected_names(self, network: Network, selected: Collection[VersionChange]) -> Network:
        states: dict[str, dict[str, str]] = defaultdict(dict)
        names = {name: old for old, name in self._names.items() if name in network}
        for change in self._renames:
            if change.kind == "state_renamed" and change not in selected:
                states[change.variable or ""][change.new] = change.old
            elif change.kind == "variable_renamed" and change in selected:
                del names[change.new]
        return rename_nodes(rename_states(network, states), names)

    def _link_reused_names(self) -> None:
        """A node takes a name only after the node that had it is renamed or removed."""
        self._old_names = {name: old for old, name in self._names.items()}
        kinds = ("variable_added", "variable_removed", "variable_renamed")
        changes = {change.variable or "": change for change in self._all if change.kind in kinds}
        for name, change in changes.items():
            if self._names.get(name, name) != name:
                self._requirements[change].append(changes[self._names[name]])

    def _restore_names(self, change: VersionChange) -> VersionChange:
        """Return `change` with the old name of a removed node in place of its temporary one."""
        variable, parent = (
            name if name is None or name in self.new else self._old_names[name]
            for name in (change.variable, change.parent)
        )
        if (variable, parent) == (change.variable, change.parent):
            return change
        return dataclasses.replace(change, variable=variable, parent=parent)

    def _get_rank(self, change: VersionChange) -> tuple[bool, int]:
        """Return the sort key: removed nodes, the other nodes, the network's fields, and the layout."""
        if change.variable is None:
            return change.is_layout, len(self.new)
        return change.is_layout, self.new.index(change.variable) if change.variable in self.new else -1


def _list_renames(matching: Matching) -> Iterator[VersionChange]:
    for old, new in matching.names.items():
        if old != new:
            is_inferred = old in matching.inferred_names
            yield VersionChange(
                "variable_renamed", new, aspect=Aspect.NAMES, old=old, new=new, is_inferred=is_inferred
            )
    for name, states in matching.states.items():
        for old, new in states.items():
            yield VersionChange(
                "state_renamed", name, aspect=Aspect.STATES, state=new, old=old, new=new, is_inferred=True
            )
