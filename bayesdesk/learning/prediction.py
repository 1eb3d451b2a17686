"""Predicts target variables for each row of a table of cases."""

import dataclasses
from collections.abc import Iterator
from concurrent.futures import Executor
from itertools import starmap
from typing import overload

import numpy as np

from bayesdesk.core.arguments import as_name_list, check_positive_number
from bayesdesk.core.arrays import Floats
from bayesdesk.core.errors import DataError, NodeKindError, emit_notices
from bayesdesk.core.job import NULL_JOB, Job
from bayesdesk.core.messages import format_name_list, join_truncated
from bayesdesk.core.translation import gettext, ngettext
from bayesdesk.data.binning import Codes
from bayesdesk.data.case_table import CaseTable
from bayesdesk.data.matching import match_columns
from bayesdesk.data.readers.files import CasesLike, as_cases
from bayesdesk.data.readers.frames import get_frame_index
from bayesdesk.fileio.errors import FilePath
from bayesdesk.learning.executors import run_tasks
from bayesdesk.learning.prediction_csv import write_predictions
from bayesdesk.learning.predictions import Predictions, get_column_count
from bayesdesk.learning.row_posteriors import compute_posteriors
from bayesdesk.learning.structure.constraints import build_index_lookup
from bayesdesk.model.network import Network
from bayesdesk.model.nodes.node import Node
from bayesdesk.model.problems import validate_tables
lazy from bayesdesk.learning.model_cases import encode_numbers
lazy from bayesdesk.learning.model_posteriors import compute_model_posteriors

_CELLS_PER_TASK = 1_000_000
_MIN_ROWS_PER_TASK = 1000
_ROWS_PER_MODEL_TASK = 2000
_MAX_LISTED_ROWS = 8

type TargetNames = list[str] | tuple[str, ...]


@overload
def predict(
    network: Network,
    data: CasesLike,
    target: str,
    *,
    executor: Executor | None = None,
    memory_budget: float | None = None,
    job: Job = NULL_JOB,
) -> Predictions: ...


@overload
def predict(
    network: Network,
    data: CasesLike,
    target: TargetNames,
    *,
    executor: Executor | None = None,
    memory_budget: float | None = None,
    job: Job = NULL_JOB,
) -> dict[str, Predictions]: ...


def predict(
    network: Network,
    data: CasesLike,
    target: str | TargetNames,
    *,
    executor: Executor | None = None,
    memory_budget: float | None = None,
    job: Job = NULL_JOB,
) -> Predictions | dict[str, Predictions]:
    """Return the posterior of `target` given each row, or for a list of targets a dictionary by name.

    No target's column is used as evidence.

    >>> net = Network().add("rain", table=[0.2, 0.8])
    >>> net = net.add("wet", parents=["rain"], table=[[0.9, 0.1], [0.1, 0.9]])
    >>> predict(net, {"wet": ["yes", "no", None]}, "rain").predicted
    ['yes', 'no', 'no']
    """
    predictor = Predictor(network, as_cases(data), target, memory_budget)
    predictions = predictor.compute_predictions(executor, job)
    emit_notices(predictor.notices)
    if (index := get_frame_index(data)) is not None:
        predictions = [dataclasses.replace(item, index=index) for item in predictions]
    return predictions[0] if isinstance(target, str) else {item.target: item for item in predictions}


def predict_to_csv(
    network: Network,
    data: CasesLike,
    target: str | TargetNames,
    path: FilePath,
    *,
    executor: Executor | None = None,
    memory_budget: float | None = None,
    job: Job = NULL_JOB,
) -> None:
    """Stream each row to `path`, with each target's most probable state, posterior, mean and sd.

    >>> from pathlib import Path
    >>> net = Network().add("a", table=[0.2, 0.8]).add("b", table=[0.5, 0.5])
    >>> predict_to_csv(net, {"b": ["no"]}, "a", "a.csv")
    >>> Path("a.csv").read_text(encoding="utf-8-sig").splitlines()
    ['b,predicted a,P(a=yes),P(a=no)', 'no,no,0.2,0.8']
    """
    predictor = Predictor(network, as_cases(data), target, memory_budget)
    predictor.write_csv(path, executor, job)
    emit_notices(predictor.notices)


class Predictor:
    """A network matched with some cases. `notices` are complete once all rows have been predicted."""

    def __init__(
        self,
        network: Network,
        cases: CaseTable,
        target: str | TargetNames,
        memory_budget: float | None = None,
    ) -> None:
        check_positive_number(memory_budget, "memory_budget")
        nodes = (find_target(network, name) for name in as_name_list(target, "target"))
        targets = {node.name: node for node in nodes}
        if not targets:
            raise DataError(gettext("Prediction needs at least one target."))
        self.targets = list(targets.values())
        self.dataset_mapping = dataset_mapping = match_columns(network, cases)
        self.notices = [*validate_tables(network), *dataset_mapping.collect_notices()]
        # The target's column is not evidence, so its values need not match the states.
        mappings = {
            name: mapping
            for name, mapping in dataset_mapping.mappings.items()
            if name not in targets and network[name].accepts_evidence
        }
        if (
            dataset_mapping.mappings
            and dataset_mapping.unused_columns
            and not mappings
            and len(network) > len(targets)
        ):
            columns = format_name_list(dataset_mapping.unused_columns)
            raise DataError(
                ngettext(
                    "There is nothing to predict '{target}' from: no variable matches column {columns}.",
                    "There is nothing to predict '{target}' from: no variable matches columns {columns}.",
                    len(dataset_mapping.unused_columns),
                ).format(target=", ".join(targets), columns=columns)
            )
        evidence_mapping = dataclasses.replace(dataset_mapping, mappings=mappings or dataset_mapping.mappings)
        evidence_mapping, unseen_notices = evidence_mapping.with_unseen_categories_missing()
        self.notices += unseen_notices
        self._codes = evidence_mapping.encode_unweighted(list(network))
        is_withheld = [name not in mappings for name in network]
        self._codes[is_withheld] = -1
        self._numbers = np.zeros((0, len(cases)))
        if not network.has_only_chance_variables:
            self._numbers = encode_numbers(network, evidence_mapping)
            self._numbers[is_withheld] = np.nan
        self._network, self._cases, self._memory_budget = network, cases, memory_budget

    def compute_predictions(self, executor: Executor | None, job: Job) -> list[Predictions]:
        no_rows = np.zeros((0, sum(map(get_column_count, self.targets))))
        return self._split_columns(np.concatenate([no_rows, *self._iterate_chunks(executor, job)]))

    def _iterate_chunks(self, executor: Executor | None, job: Job) -> Iterator[Floats]:
        row_count = len(self._cases)
        chunk_size = (
            max(_CELLS_PER_TASK // len(self._network), _MIN_ROWS_PER_TASK)
            if self._network.has_only_chance_variables
            else _ROWS_PER_MODEL_TASK
        )
        tasks = (
            (
                self._network,
                [target.name for target in self.targets],
                self._codes[:, start : start + chunk_size],
                self._numbers[:, start : start + chunk_size],
                self._memory_budget,
                job.create_silent_subjob(),
            )
            for start in range(0, row_count, chunk_size)
        )
        done_count, impossible_lines = 0, list[int]()
        # Local tasks run sequentially, each on all cores, so that their trees share one memory budget.
        for chunk, notices in (
            run_tasks(_compute_chunk, tasks, executor, job) if executor else starmap(_compute_chunk, tasks)
        ):
            self.notices += [notice for notice in notices if notice not in self.notices]
            impossible_lines += self._cases.line_numbers[
                done_count + np.flatnonzero(np.isnan(chunk[:, 0]))
            ].tolist()
            done_count += len(chunk)
            job.report_progress(
                done_count / row_count,
                ngettext(
                    "{done_count:,} of {row_count:,} row", "{done_count:,} of {row_count:,} rows", row_count
                ).format(done_count=done_count, row_count=row_count),
            )
            yield chunk
        if impossible_lines:
            rows = join_truncated(map(str, impossible_lines), _MAX_LISTED_ROWS)
            self.notices.append(
                ngettext(
                    "Row {rows} is impossible under the network (probability 0), so it has no prediction.",
                    "Rows {rows} are impossible under the network (probability 0), so they have no "
                    "prediction.",
                    len(impossible_lines),
                ).format(rows=rows)
            )

    def write_csv(self, path: FilePath, executor: Executor | None, job: Job) -> None:
        chunks = map(self._split_columns, self._iterate_chunks(executor, job))
        write_predictions(path, self._cases, self.targets, chunks)

    def _split_columns(self, columns: Floats) -> list[Predictions]:
        parts = np.hsplit(columns, np.cumsum(list(map(get_column_count, self.targets)))[:-1])
        return list(map(Predictions.from_columns, self.targets, parts, strict=True))


def find_target(network: Network, name: str) -> Node:
    """Return the node that `name` matches as a column heading would. It must have a posterior."""
    node = network.variables[build_index_lookup(network.variables)(name)]
    if not node.accepts_evidence:
        raise NodeKindError(
            gettext(
                "The {kind} '{name}' cannot be predicted. Predict its parents, or solve the diagram for its "
                "expected value."
            ).format(kind=node.kind_title, name=node.name)
        )
    return node


def _compute_chunk(
    network: Network, targets: list[str], codes: Codes, numbers: Floats, memory_budget: float | None, job: Job
) -> tuple[Floats, list[str]]:
    if not network.has_only_chance_variables:
        return compute_model_posteriors(network, targets, codes, numbers, memory_budget, job)
    return np.hstack([compute_posteriors(network, name, codes, memory_budget, job) for name in targets]), []
