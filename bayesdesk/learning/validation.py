"""Cross-validation of classifiers and regressions."""

import dataclasses
from collections.abc import Iterator
from concurrent.futures import Executor
from typing import Unpack

import numpy as np

from bayesdesk.core.arrays import Floats
from bayesdesk.core.errors import DataError, emit_notices
from bayesdesk.core.job import NULL_JOB, Job
from bayesdesk.core.translation import gettext
from bayesdesk.data.binning import Codes
from bayesdesk.data.case_table import CaseTable
from bayesdesk.data.matching import match_columns
from bayesdesk.data.readers.files import CasesLike, as_cases
from bayesdesk.learning.evaluation import (
    OMITTED_PREDICTION_NOTICE,
    UNIFORM_PREDICTION_NOTICE,
    AnyValidation,
    evaluate_network,
    format_untested_notices,
)
from bayesdesk.learning.executors import run_tasks
from bayesdesk.learning.metrics import RegressionValidation, Validation
from bayesdesk.learning.parameters import fit_tables
from bayesdesk.learning.prediction import find_target
from bayesdesk.learning.series import encode_observations
from bayesdesk.learning.smoothing import clear_parameters
from bayesdesk.learning.structure.learner import solve_problem
from bayesdesk.learning.structure.options import LearnOptions, SearchKeywords
from bayesdesk.learning.structure.problem import build_problem, prepare_variables
from bayesdesk.model.network import Network

KEEP_ARCS = "tables"
"""The `algorithm` value with which each fold keeps the network's arcs and learns only its CPTs."""


def validate(
    data: CasesLike,
    target: str,
    algorithm: str = "tan",
    *,
    folds: int = 10,
    holdout: float | None = None,
    executor: Executor | None = None,
    job: Job = NULL_JOB,
    **options: Unpack[SearchKeywords],
) -> AnyValidation:
    """Run stratified cross-validation, or one split that tests the fraction `holdout` of the cases.

    Bins, arcs and CPTs are learned from each training set, with the `options` of `learn`. The algorithm
    `tables` keeps the arcs of the `network` option. `executor` does not affect the result.

    >>> validate({"a": ["x", "y"] * 10, "b": ["u", "v"] * 10}, "a", folds=5).accuracy
    1.0
    """
    keep_arcs = algorithm == KEEP_ARCS
    settings = LearnOptions("tan" if keep_arcs else algorithm, target=target, **options)
    validation = cross_validate(as_cases(data), settings, keep_arcs, folds, holdout, executor, job)
    emit_notices(validation.notices)
    return validation


def cross_validate(
    cases: CaseTable,
    options: LearnOptions,
    keep_arcs: bool,
    folds: int,
    holdout: float | None,
    executor: Executor | None,
    job: Job,
) -> AnyValidation:
    """Run `validate` without emitting the notices."""
    if keep_arcs and not options.network:
        raise DataError(
            gettext("To learn only the parameters in each fold, specify the network that provides the arcs.")
        )
    if holdout is not None and not 0 < holdout < 1:
        raise DataError(
            gettext("The holdout fraction must lie between 0 and 1, not {holdout:g}.").format(holdout=holdout)
        )
    network, cases, notices = (options.network, cases, []) if keep_arcs else prepare_variables(cases, options)
    assert network is not None and options.target is not None
    target = find_target(network, options.target)
    actual, encoding_notices = _encode_target(network, cases, target.name)
    # All folds share the state names. Cut points depend on the data, so each fold computes its own.
    base_network = options.network or Network()
    binned_names = [
        v.name for v in network.variables if v.cuts and v.name not in base_network and v is not target
    ]
    for name in binned_names:
        cases = cases.with_column(name, role="numbers")
    shared = network.replace(variable for variable in network.variables if variable.name not in binned_names)
    # BD declares the CPTs to be prior knowledge. With any other score they could leak test rows.
    if options.score != "bd":
        shared = clear_parameters(shared)
    options = dataclasses.replace(options, network=shared, target=target.name)

    splits = _split_test_weights(actual, cases.weights, folds, holdout, np.random.default_rng(options.seed))
    tasks = (
        (cases, test_weights, options, binned_names, keep_arcs, job.create_silent_subjob())
        for test_weights in splits
        if test_weights.any()
    )
    fold_results: list[AnyValidation] = []
    for result in run_tasks(_evaluate_fold, tasks, executor, job):
        fold_results.append(result)
        message = gettext("Fold {number}").format(number=len(fold_results))
        job.report_progress(None if holdout else len(fold_results) / folds, message)
    if any(UNIFORM_PREDICTION_NOTICE in result.notices for result in fold_results):
        notices.append(
            gettext("Some rows were impossible in their fold's network, and count as uniform predictions.")
        )
    if any(OMITTED_PREDICTION_NOTICE in result.notices for result in fold_results):
        notices.append(gettext("Some rows were impossible in their fold's network, and are left out."))
    return _merge_folds(
        fold_results, (*notices, *encoding_notices, *format_untested_notices(actual, target.name))
    )


def _encode_target(network: Network, cases: CaseTable, target: str) -> tuple[Codes, list[str]]:
    """Return the state index of `target` in each row, and the notices about all the columns."""
    if network.has_only_chance_variables:
        observations, notices = encode_observations(network, cases)
        return observations.dataset.codes[network.index(target)].copy(), notices
    dataset_mapping = match_columns(network, cases)
    return dataset_mapping.encode_cases([target])[0], dataset_mapping.collect_notices()


def _merge_folds(results: list[AnyValidation], notices: tuple[str, ...]) -> AnyValidation:
    if regressions := [result for result in results if isinstance(result, RegressionValidation)]:
        return RegressionValidation.concatenate(regressions, notices)
    parts = [result for result in results if isinstance(result, Validation)]
    regressions = [part.regression for part in parts if part.regression]
    return dataclasses.replace(
        parts[0],
        actual=np.concatenate([part.actual for part in parts]),
        probabilities=np.concatenate([part.probabilities for part in parts]),
        weights=np.concatenate([part.weights for part in parts]),
        notices=notices,
        fold_sizes=tuple(len(part.actual) for part in parts),
        regression=RegressionValidation.concatenate(regressions) if regressions else None,
    )


def _split_test_weights(
    actual: Codes, weights: Floats, folds: int, holdout: float | None, rng: np.random.Generator
) -> Iterator[Floats]:
    """Yield each row's test weight for each fold. A row without a class is used only for training."""
    weights = np.where(actual >= 0, weights, 0)
    # An integer weight above 1 is distributed among the folds, as separate cases would be.
    is_multiple = (weights > 1) & bool((weights == weights.round()).all())
    single_rows = rng.permutation(np.flatnonzero((weights > 0) & ~is_multiple))
    single_rows = single_rows[np.argsort(actual[single_rows], kind="stable")]
    case_count = len(single_rows) + int(weights[is_multiple].sum())
    is_valid_fold_count = isinstance(folds, int | np.integer) and 2 <= folds <= case_count
    if case_count < 2 or (holdout is None and not is_valid_fold_count):
        raise DataError(
            gettext(
                "The number of folds must be an integer from 2 to the number of records with a class, "
                "{case_count:,}."
            ).format(case_count=case_count)
        )
    indices = np.arange(len(single_rows))
    if holdout is None:
        probabilities, fold_indices = [1 / folds] * folds, indices % folds
    else:
        probabilities = [holdout, 1 - holdout]
        fold_indices = (np.ceil((indices + 1) * holdout) == np.ceil(indices * holdout)).astype(np.int64)
    fold_counts = rng.multinomial(weights[is_multiple].astype(np.int64), probabilities)
    for fold in range(folds if holdout is None else 1):
        test_weights = np.zeros(len(weights))
        test_weights[single_rows[fold_indices == fold]] = weights[single_rows[fold_indices == fold]]
        test_weights[is_multiple] = fold_counts[:, fold]
        yield test_weights


def _evaluate_fold(
    cases: CaseTable,
    test_weights: Floats,
    options: LearnOptions,
    binned_names: list[str],
    keep_arcs: bool,
    job: Job,
) -> AnyValidation:
    assert options.network is not None and options.target is not None
    training, testing = (
        _select_weighted_rows(cases, weights) for weights in (cases.weights - test_weights, test_weights)
    )
    for name in binned_names:
        if np.isnan(training.get_numbers(training.get_column(name))).all():
            training = training.with_column(name, role="ignored")
    if keep_arcs:
        network = fit_tables(
            options.network,
            training,
            prior_count=options.prior_count,
            memory_budget=options.memory_budget,
            job=job,
        ).network
    else:
        network = solve_problem(build_problem(training, options), job).network
    job.check()
    return evaluate_network(network, testing, options.target, None, job, options.memory_budget)


def _select_weighted_rows(cases: CaseTable, weights: Floats) -> CaseTable:
    rows = np.flatnonzero(weights)
    return cases.select_rows(rows).with_weights(weights[rows])
