"""The evaluation of a network's predictions on held-out cases."""

from concurrent.futures import Executor

import numpy as np

from bayesdesk.core.arrays import Bools, Floats
from bayesdesk.core.errors import DataError, emit_notices
from bayesdesk.core.job import NULL_JOB, Job
from bayesdesk.core.translation import gettext
from bayesdesk.data.binning import Codes
from bayesdesk.data.case_table import CaseTable
from bayesdesk.data.readers.files import CasesLike, as_cases
from bayesdesk.learning.metrics import RegressionValidation, Validation
from bayesdesk.learning.prediction import Predictor
from bayesdesk.learning.predictions import Predictions, get_state_moments
from bayesdesk.model.domains import Intervals
from bayesdesk.model.network import Network

UNIFORM_PREDICTION_NOTICE = gettext("A row without a prediction counts as a uniform prediction.")
OMITTED_PREDICTION_NOTICE = gettext("A row without a prediction is left out of the errors.")

type AnyValidation = Validation | RegressionValidation
"""The second is for a continuous target."""


def evaluate(
    network: Network,
    data: CasesLike,
    target: str,
    *,
    executor: Executor | None = None,
    memory_budget: float | None = None,
    job: Job = NULL_JOB,
) -> AnyValidation:
    """Return how well `network`, without refitting, predicts `target` in the held-out `data`.

    >>> evaluate(Network().add("a", table=[0.7, 0.3]), {"a": ["yes", "yes", "yes", "no"]}, "a").accuracy
    0.75
    """
    validation = evaluate_network(network, as_cases(data), target, executor, job, memory_budget)
    emit_notices(validation.notices)
    return validation


def evaluate_network(
    network: Network,
    cases: CaseTable,
    target: str,
    executor: Executor | None,
    job: Job,
    memory_budget: float | None = None,
) -> AnyValidation:
    """Run `evaluate` without emitting the notices."""
    predictor = Predictor(network, cases, target, memory_budget)
    variable = predictor.targets[0]
    dataset_mapping, unseen_notices = predictor.dataset_mapping.with_unseen_categories_missing()
    actual = dataset_mapping.encode_cases([variable.name])[0]
    is_tested = (actual >= 0) & (cases.weights > 0)
    if not is_tested.any():
        raise DataError(
            gettext("No row has a value for '{variable}', so there is nothing to test against.").format(
                variable=variable.name
            )
        )
    (predictions,) = predictor.compute_predictions(executor, job)
    notices = list(
        dict.fromkeys([*predictor.notices, *unseen_notices, *format_untested_notices(actual, variable.name)])
    )
    values = dataset_mapping.mappings[variable.name].get_numbers() if predictions.means is not None else None
    if values is not None and predictions.means is not None and not variable.states:
        is_predicted = ~np.isnan(predictions.means)
        if not (is_tested & is_predicted).any():
            raise DataError(gettext("Every row that could be tested is impossible under the network."))
        if (is_tested & ~is_predicted).any():
            notices.append(OMITTED_PREDICTION_NOTICE)
        return _compare_means(predictions, values, cases.weights, is_tested & is_predicted, tuple(notices))
    probabilities, regression = predictions.probabilities, None
    if np.isnan(probabilities[is_tested]).any():
        notices.append(UNIFORM_PREDICTION_NOTICE)
        probabilities = np.nan_to_num(probabilities, nan=1 / len(variable.states))
    if values is not None and (moments := get_state_moments(variable)):
        values = np.where(np.isnan(values), moments[0][actual], values)
        regression = _compare_means(
            Predictions.from_columns(variable, probabilities), values, cases.weights, is_tested
        )
    return Validation(
        variable.name,
        variable.states,
        actual[is_tested],
        probabilities[is_tested],
        cases.weights[is_tested],
        tuple(notices),
        regression,
        regression is None and isinstance(variable.numeric_domain, Intervals),
    )


def _compare_means(
    predictions: Predictions, values: Floats, weights: Floats, is_tested: Bools, notices: tuple[str, ...] = ()
) -> RegressionValidation:
    assert predictions.means is not None and predictions.stds is not None
    means, stds = predictions.means[is_tested], predictions.stds[is_tested]
    return RegressionValidation(
        predictions.target, values[is_tested], means, stds, weights[is_tested], notices
    )


def format_untested_notices(actual: Codes, target: str) -> list[str]:
    count = np.count_nonzero(actual < 0)
    return (
        [
            gettext("'{target}' is missing in {count:,} of the rows, which could not be tested.").format(
                target=target, count=count
            )
        ]
        if count
        else []
    )
