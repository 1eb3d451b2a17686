"""The comparison of two networks or files."""

import os
import warnings
from functools import cached_property

from bayesdesk.analysis.versions.shifts import ResultShift, Shifts, compute_shifts
from bayesdesk.core.errors import Notice
from bayesdesk.core.job import NULL_JOB, Job
from bayesdesk.model.network import Network
from bayesdesk.model.versions.change import VersionChange
from bayesdesk.model.versions.descriptions import describe_change
from bayesdesk.model.versions.network_changes import NetworkChanges
lazy from bayesdesk.formats.files import read_network


class VersionComparison(NetworkChanges):
    """The sequence of changes from `old` to `new`, with the answers that they moved."""

    def describe(self, change: VersionChange, *, use_labels: bool = False) -> str:
        return describe_change(change, self.new, self.labels if use_labels else {})

    @cached_property
    def labels(self) -> dict[str, str]:
        """The title of each node of either version, by the name that the changes use."""
        return {node.name: node.title for node in (*self.old.variables, *self.new.variables)}

    @cached_property
    def _default_shifts(self) -> Shifts:
        return compute_shifts(self)

    @property
    def largest_shifts(self) -> list[ResultShift]:
        """One for each scenario and variable whose answer moved, the largest first. Computed on first use."""
        return self._default_shifts.items

    @property
    def notices(self) -> list[str]:
        """What `largest_shifts` lacks, and why."""
        return self._default_shifts.notices


def compare_versions(
    old: Network | str | os.PathLike[str],
    new: Network | str | os.PathLike[str],
    *,
    infer_renames: bool = True,
    job: Job = NULL_JOB,
) -> VersionComparison:
    """Compare two networks, or files of any formats. The null device stands for an empty network.

    >>> old = Network().add("rain", table=[0.2, 0.8])
    >>> comparison = compare_versions(old, Network().add("rain", table=[0.5, 0.5]))
    >>> comparison.describe(comparison[0]), comparison.largest_shifts[0].new
    ('P(rain): yes 0.2 → 0.5, no 0.8 → 0.5', 0.5)
    """
    (first, is_old_native), (second, is_new_native) = (_read_version(source, job) for source in (old, new))
    is_native = is_old_native and is_new_native
    return VersionComparison(first, second, is_native=is_native, infer_renames=infer_renames, job=job)


def _read_version(source: Network | str | os.PathLike[str], job: Job) -> tuple[Network, bool]:
    """Return the network of `source`, and whether it is from a `.bayes` file."""
    if isinstance(source, Network):
        return source, False
    if os.fspath(source).replace("\\", "/") in (os.devnull, "/dev/null"):  # git's name on every platform
        return Network(), False
    result = read_network(source, job=job)
    for notice in result.notices:
        warnings.warn(notice, Notice, stacklevel=4)
    return result.network, result.format.key == "bayes"
