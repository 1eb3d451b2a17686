"""`bayesdesk learn`."""

from typing import Any

from bayesdesk.cli.data_options import (
    DEFAULT_DATA_OPTIONS,
    DEFAULT_STRUCTURE_OPTIONS,
    DataFile,
    DataOptions,
    NetworkOutputPath,
    Scheduler,
    StructureOptions,
)
from bayesdesk.cli.destinations import (
    Force,
    check_in_place_update,
    check_network_destination,
    find_partial_result_path,
)
from bayesdesk.cli.options import AsJson, Memory, parse_memory_budget
from bayesdesk.cli.output import print_json, print_stdout, print_table, report_notice, track_progress
from bayesdesk.core.arguments import check_integer
from bayesdesk.core.errors import DataError, emit_notices
from bayesdesk.core.translation import gettext, ngettext
from bayesdesk.formats.files import save
from bayesdesk.learning.executors import cluster
from bayesdesk.learning.structure.bootstrap import ArcConfidence, run_bootstrap
from bayesdesk.learning.structure.learner import StructureLearningResult, solve_problem
from bayesdesk.learning.structure.options import LearnOptions
from bayesdesk.learning.structure.problem import build_problem


def run_learn(
    data: DataFile,
    out: NetworkOutputPath,
    /,
    *,
    algorithm: str = "order",
    target: str | None = None,
    bootstrap: int = 0,
    scheduler: Scheduler = None,
    memory: Memory = None,
    force: Force = False,
    as_json: AsJson = False,
    structure_options: StructureOptions = DEFAULT_STRUCTURE_OPTIONS,
    data_options: DataOptions = DEFAULT_DATA_OPTIONS,
) -> None:
    """Learn a network's variables, structure and parameters from data.

    Ctrl+C saves the best network so far, under another name if the output file exists.

    Parameters
    ----------
    algorithm
        order, hill-climbing, tabu, annealing, genetic, k2, pc, chow-liu, naive-bayes or tan.
    target
        The class, for naive-bayes, tan and binning by the class.
    bootstrap
        The number of resamples from which to estimate each arc's confidence.
    """
    check_network_destination(out, data)
    check_integer(bootstrap, "--bootstrap", 0)
    if scheduler and not bootstrap:
        raise DataError(gettext("Only the bootstrap runs on a scheduler. Specify --bootstrap too."))
    options = LearnOptions(
        algorithm,
        target=target,
        memory_budget=parse_memory_budget(memory),
        **structure_options.build_learn_options(),
    )
    check_in_place_update(
        structure_options.network,
        out,
        options.network,
        force=force,
        edit_losses=[gettext("Its arcs and CPTs are replaced.")],
    )
    confidence = None
    with cluster(scheduler) as executor, track_progress(allow_partial_result=True) as job:
        problem = build_problem(
            structure_options.apply_column_options(data_options.load_case_table(data, job)), options
        )
        result = solve_problem(problem, job)
        emit_notices(result.notices)
        try:
            if bootstrap and not job.cancelled:
                confidence = run_bootstrap(problem, bootstrap, executor, job)
        finally:  # the network is saved even if the bootstrap fails
            path = find_partial_result_path(out) if job.cancelled else out
            save(result.network, path)
            if job.cancelled:
                report_notice(
                    gettext("The best network found before the interrupt is in {path}.").format(path=path)
                )
    arcs = _build_arc_records(result, confidence)
    if as_json:
        print_json({"variables": list(result.network), "arcs": arcs, "log_likelihood": result.log_likelihood})
        return
    print_stdout(result.format_summary())
    if confidence:
        print_stdout(
            ngettext(
                "Confidence from {count:,} resample.",
                "Confidence from {count:,} resamples.",
                confidence.resamples,
            ).format(count=confidence.resamples)
        )
    if arcs:
        print_stdout()
        header = [gettext("From"), gettext("To"), gettext("Direction")]
        if confidence:
            header += [gettext("Confidence"), gettext("Direction confidence")]
        print_table(header, map(_format_arc_row, arcs), numeric_columns=(3, 4))


def _build_arc_records(
    result: StructureLearningResult, confidence: ArcConfidence | None
) -> list[dict[str, Any]]:
    undirected_arcs = set(result.unsettled)
    return [
        {"parent": arc[0], "child": arc[1], "settled": arc not in undirected_arcs}
        | (
            {"strength": confidence.strength(*arc), "direction": confidence.direction(*arc)}
            if confidence
            else {}
        )
        for arc in result.arcs
    ]


def _format_arc_row(arc: dict[str, Any]) -> list[str]:
    percentages = [f"{arc[key]:.0%}" for key in ("strength", "direction") if key in arc]
    return [
        arc["parent"],
        arc["child"],
        gettext("directed") if arc["settled"] else gettext("undirected"),
        *percentages,
    ]
