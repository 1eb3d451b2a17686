"""`bayesdesk validate`."""

from bayesdesk.cli.data_options import (
    DEFAULT_DATA_OPTIONS,
    DEFAULT_STRUCTURE_OPTIONS,
    DataFile,
    DataOptions,
    Scheduler,
    StructureOptions,
    Target,
)
from bayesdesk.cli.options import AsJson, Memory, parse_memory_budget
from bayesdesk.cli.output import print_json, print_stdout, print_table, track_progress
from bayesdesk.core.errors import DataError
from bayesdesk.core.translation import gettext
from bayesdesk.learning import validation
from bayesdesk.learning.evaluation import AnyValidation, evaluate
from bayesdesk.learning.executors import cluster
from bayesdesk.learning.metrics import METRIC_TITLES, RegressionValidation, format_metric

_CLASS_METRICS = {
    "precision": gettext("Precision"),
    "recall": gettext("Recall"),
    "f1": gettext("F1"),
    "auc": gettext("AUC"),
}


def run_validate(
    data: DataFile,
    /,
    *,
    target: Target,
    algorithm: str | None = None,
    folds: int = 10,
    holdout: float | None = None,
    as_is: bool = False,
    scheduler: Scheduler = None,
    memory: Memory = None,
    as_json: AsJson = False,
    structure_options: StructureOptions = DEFAULT_STRUCTURE_OPTIONS,
    data_options: DataOptions = DEFAULT_DATA_OPTIONS,
) -> None:
    """Measure how well a variable is predicted in held-out records.

    Parameters
    ----------
    algorithm
        What each fold learns: any algorithm of `learn`, or `tables` to keep the arcs of --network.
        The default is tan, or tables with --network.
    folds
        The number of folds.
    holdout
        Test once on this fraction of the records, instead of cross-validating.
    as_is
        Learn nothing: test --network as it is on all the records.
    """
    options = structure_options.build_learn_options()
    options["memory_budget"] = budget = parse_memory_budget(memory)
    if as_is and not options["network"]:
        raise DataError(gettext("--as-is needs the network to test. Specify --network too."))
    algorithm = algorithm or (validation.KEEP_ARCS if options["network"] else "tan")
    with cluster(scheduler) as executor, track_progress() as job:
        cases = structure_options.apply_column_options(data_options.load_case_table(data, job))
        if as_is:
            result = evaluate(
                options["network"], cases, target, executor=executor, memory_budget=budget, job=job
            )
        else:
            result = validation.validate(
                cases, target, algorithm, folds=folds, holdout=holdout, executor=executor, job=job, **options
            )
    (_print_json if as_json else _print_report)(result)


def _print_json(result: AnyValidation) -> None:
    spreads = {"fold_spread": {name: spread._asdict() for name, spread in result.fold_spread.items()}}
    if isinstance(result, RegressionValidation):
        names = ("target", "cases", "rmse", "mae", "baseline")
        print_json({name: getattr(result, name) for name in names} | spreads)
        return
    metric_names = ("target", "states", "cases", "accuracy", "baseline", "log_loss", "macro_f1", "confusion")
    class_metrics = {
        name: {state: getattr(result, name)(state) for state in result.states} for name in _CLASS_METRICS
    }
    errors = {"rmse": result.regression.rmse, "mae": result.regression.mae} if result.regression else {}
    print_json({name: getattr(result, name) for name in metric_names} | class_metrics | errors | spreads)


def _print_report(result: AnyValidation) -> None:
    print_stdout(result.format_summary())
    if not isinstance(result, RegressionValidation):
        print_stdout()
        rows = (
            [
                state,
                *(f"{count:,.10g}" for count in counts),
                *(format_metric(name, getattr(result, name)(state)) for name in _CLASS_METRICS),
            ]
            for state, counts in zip(result.states, result.confusion, strict=True)
        )
        header = [gettext("Actual \\ predicted"), *result.states, *_CLASS_METRICS.values()]
        print_table(header, rows, range(1, len(header)))
    if spreads := result.fold_spread:
        print_stdout()
        print_table(
            [
                gettext("Over the folds"),
                gettext("Mean"),
                gettext("SD"),
                gettext("Lowest"),
                gettext("Highest"),
            ],
            (
                [METRIC_TITLES[name], *(format_metric(name, value) for value in spread)]
                for name, spread in spreads.items()
            ),
            range(1, 5),
        )
