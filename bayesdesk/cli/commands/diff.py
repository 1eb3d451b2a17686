"""`bayesdesk diff`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from bayesdesk.analysis.versions.comparison import VersionComparison, compare_versions
from bayesdesk.analysis.versions.shifts import (
    DEFAULT_CAUSE_COUNT,
    ResultShift,
    Shifts,
    compute_shifts,
    describe_quantity,
    format_cause_numbers,
)
from bayesdesk.cli.destinations import check_network_destination
from bayesdesk.cli.options import AsJson, Memory, NetworkFile, parse_memory_budget
from bayesdesk.cli.output import print_json, print_stdout, print_table, report_notice, track_progress
from bayesdesk.core.errors import ModelError
from bayesdesk.core.number_display import mark_approximate
from bayesdesk.core.translation import gettext, ngettext
from bayesdesk.formats.files import save
from bayesdesk.jit import dispatch
from bayesdesk.model.nodes.node import Node
from bayesdesk.model.versions.change import RENAME_KINDS, VersionChange
from bayesdesk.model.versions.descriptions import get_item_title, get_symbol

_MIN_COMPILED_NODE_COUNT = 500
"""From this size on, interpreting the first queries only delays loading the compiled kernels."""


def run_diff(
    old: NetworkFile,
    new: NetworkFile,
    /,
    *,
    top: int = 10,
    no_answers: bool = False,
    no_inferred_renames: bool = False,
    take: tuple[int, ...] = (),
    revert: tuple[int, ...] = (),
    out: Path | None = None,
    title: str = "",
    exit_code: bool = False,
    memory: Memory = None,
    as_json: AsJson = False,
) -> int:
    """List the changes from OLD to NEW, and the answers that moved. /dev/null is an empty network.

    Parameters
    ----------
    top
        The number of answers in the table. The JSON has all of them.
    no_answers
        List only the changes, with no inference.
    no_inferred_renames
        List a node or state that only resembles one of the other version as removed and added.
    take
        The number of a change to apply to OLD, for --out. Repeatable.
    revert
        The number of a change to undo in NEW, for --out. Repeatable.
    out
        The file to write with --take or --revert.
    title
        A heading for the output, such as the name of the file in git.
    exit_code
        Exit with status 1 if the versions differ.
    """
    if (take and revert) or bool(take or revert) != (out is not None):
        raise ModelError(gettext("Give --out together with either --take or --revert."))
    if top < 0:
        raise ModelError(gettext("--top must be 0 or more, not {top}.").format(top=top))
    if out is not None:
        check_network_destination(out, old, new)
    memory_budget = parse_memory_budget(memory)
    with track_progress() as job:
        comparison = compare_versions(old, new, infer_renames=not no_inferred_renames, job=job)
        if len(comparison.new) >= _MIN_COMPILED_NODE_COUNT:
            dispatch.disable_single_query_mode()
        shifts = (
            Shifts([], [])
            if no_answers or out
            else compute_shifts(comparison, max(top, DEFAULT_CAUSE_COUNT), memory_budget, job)
        )
    numbers = {change: number for number, change in enumerate(comparison, 1)}
    for notice in shifts.notices:
        report_notice(notice)
    reported_changes: Sequence[VersionChange] = comparison
    if out is not None:
        reported_changes = _write_version(comparison, take or revert, bool(take), out)
    if as_json:
        encoded_shifts = [_encode_shift(shift, numbers) for shift in shifts.items]
        print_json(
            {
                "changes": [
                    _encode_change(change, numbers[change], comparison) for change in reported_changes
                ],
                "largest_shifts": [item for item in encoded_shifts if item["state"] is not None],
                "largest_value_shifts": [item for item in encoded_shifts if item["state"] is None],
            }
        )
    else:
        if title:
            print_stdout(f"== {title} ==")
        for change in reported_changes:
            number = str(numbers[change]).rjust(len(str(len(numbers))))
            print_stdout(f"{number} {get_symbol(change)} {comparison.describe(change)}")
        if not reported_changes:
            print_stdout(gettext("No changes."))
        elif not no_answers and not out:
            _print_shifts(shifts, top, numbers)
    return int(exit_code and len(comparison) > 0)


def _write_version(
    comparison: VersionComparison, numbers: Sequence[int], takes: bool, path: Path
) -> list[VersionChange]:
    """Take or revert the changes with `numbers`, and return them with those that they bring along."""
    for number in numbers:
        if not 1 <= number <= len(comparison):
            raise ModelError(
                gettext("There is no change {number}: the list has {count}.").format(
                    number=number, count=len(comparison)
                )
            )
    changes = [comparison[number - 1] for number in dict.fromkeys(numbers)]
    save(comparison.take(changes) if takes else comparison.revert(changes), path)
    return changes + (comparison.list_requirements(changes) if takes else comparison.list_dependents(changes))


def _print_shifts(shifts: Shifts, count: int, numbers: Mapping[VersionChange, int]) -> None:
    print_stdout()
    if not shifts.items:
        print_stdout(gettext("No answers to compare.") if shifts.notices else gettext("No answer moved."))
        return
    header = gettext("Scenario"), gettext("Answer"), gettext("Old"), gettext("New"), gettext("Cause")
    rows = (
        [
            gettext("No evidence") if shift.case is None else shift.case,
            describe_quantity(shift),
            *(mark_approximate(f"{value:.6g}", not shift.exact) for value in (shift.old, shift.new)),
            format_cause_numbers(shift, numbers),
        ]
        for shift in shifts.items[:count]
    )
    print_table(header, rows, (2, 3))
    if (remaining := len(shifts.items) - count) > 0:
        text = ngettext("{count:,} more answer moved.", "{count:,} more answers moved.", remaining)
        print_stdout(text.format(count=remaining))


def _encode_value(value: Any) -> object:
    """Return `value` as JSON, or None for one that only the description conveys."""
    if isinstance(value, Node):
        return {"kind": value.kind, "states": value.states, "parents": value.parents}
    if isinstance(value, frozenset):
        return sorted(value)
    items = value.values() if isinstance(value, dict) else value if type(value) is tuple else [value]
    return value if all(isinstance(item, str | int | float | np.ndarray) for item in items) else None


def _encode_change(change: VersionChange, number: int, comparison: VersionComparison) -> dict[str, object]:
    details = {
        "parent": change.parent,
        "lag": change.lag or None,
        "state": change.state,
        "field": change.field,
        "item": change.item and get_item_title(change),
        "step": None if change.step < 0 else change.step,
        "given": None if change.row is None else dict(change.given),
        "old": _encode_value(change.old),
        "new": _encode_value(change.new),
        "inferred": change.is_inferred if change.kind in RENAME_KINDS else None,
    }
    return {
        "kind": change.kind,
        "variable": change.variable,
        **{key: value for key, value in details.items() if value is not None},
        "number": number,
        "description": comparison.describe(change),
    }


def _encode_shift(shift: ResultShift, numbers: Mapping[VersionChange, int]) -> dict[str, object]:
    fields = ("case", "variable", "state", "old", "new", "quantity", "exact", "cause_shift")
    return {name: getattr(shift, name) for name in fields} | {"causes": [numbers[c] for c in shift.causes]}
