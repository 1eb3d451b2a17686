"""Each feature through the API, the command line and the window, on a small and a large input.

python -m tests.benchmarks.interfaces [--cpu] [FEATURE]...

The API is timed with its modules and kernels loaded, and with a new engine. A command is a whole process. The
window is timed from the action until it is idle. `--cpu` gives CPU time, which a busy machine affects less.
"""

import os
import shlex
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from functools import partial
from typing import NamedTuple
from unittest import mock

import numpy as np
from PySide6.QtCore import QTimer

import bayesdesk as bd
from bayesdesk.gui.features.export.page_dialog import PageDialog
from bayesdesk.gui.features.modules.commands import add_instance
from bayesdesk.gui.framework.page import Page
from bayesdesk.inference.exact.plan import clear_plan_cache
from bayesdesk.tasks.precompile import warm_up_kernels
from tests.benchmarks import interface_inputs as inputs
from tests.benchmarks.harness import load_network, measure_command_seconds, print_header, print_row
from tests.benchmarks.window import open_window, wait_until, wait_until_idle

IDLE_SECONDS = 0.06


class Step(NamedTuple):
    """`api` takes the `Input`, which is `s` in `command`. `window` takes the workbench and the `Input`.

    The window keeps its state from one step to the next. `get_path` returns the file that the step reads,
    which it creates before the timing starts, or the one that it writes. A file dialog chooses that file.
    """

    title: str
    api: Callable | None = None
    command: str | None = None
    window: Callable | None = None
    get_path: Callable | None = None


class Feature(NamedTuple):
    """`build` returns a network, or a network and evidence, for each tuple of arguments in `sizes`."""

    build: Callable
    sizes: tuple
    steps: list
    row_counts: tuple = (0, 0)
    has_positions: bool = True


def query_posteriors(network, evidence=None):
    result = bd.Engine(network).query(evidence)
    return [result.get_summary(name) for name in network if name in result and result.has_summary(name)]


def bind_action(action_id):
    return lambda w, s: w.trigger_action(action_id)


def create_open_step(title, get_path, command="query {s.file}"):
    return Step(
        title,
        lambda s: query_posteriors(bd.load(get_path(s))),
        command,
        lambda w, s: w.services.opener.open_files([get_path(s)]),
        get_path,
    )


def create_edit_step(title, edit):
    """`edit` takes the network and the `Input`. The time includes the new posteriors."""
    return Step(
        title,
        lambda s: query_posteriors(edit(s.network, s), s.evidence),
        window=lambda w, s: w.apply_edit(title, lambda network: edit(network, s)),
    )


def create_decision_step(title, page_id, options, *analyses):
    """Each of `analyses` takes the solution."""
    return Step(
        title,
        lambda s: [analyze(solution) for solution in [bd.solve(s.network)] for analyze in analyses],
        f"solve {{s.file}} {options}",
        bind_action(f"decisions.{page_id}"),
    )


def create_ordinal_feature(create_table, *large_size):
    def redefine_target(network, s):
        node = network[s.target]
        return bd.edit.set_table(network, s.target, create_table(node.parents[::-1], node.states))

    def split_interval(network, s):
        return bd.edit.split_interval(network, s.target, network[s.target].states[1])

    edits = create_edit_step("Redefine a CPT", redefine_target), create_edit_step("Split", split_interval)
    sizes = (6, 4, 2), large_size
    return Feature(partial(inputs.build_ordinal, create_table), sizes, [OPEN, SHOW_CPT, OBSERVE, *edits])


def compute_frontier(solution):
    costs = [name for name in solution.model if name.startswith("cost")]
    return bd.compute_frontier(solution, costs, [name for name in solution.model if name.startswith("value")])


def show_sweep(workbench, s):
    workbench.trigger_action("scenarios.sweep")
    for form, name in zip(
        workbench.show_panel("cases").pages["sweep"].forms, (s.target, s.other), strict=True
    ):
        form.kind_combo.select_key("parameter")
        form.read_choice()
        (picker := form.parameter_picker.variable_picker).set_name(name)
        picker.name_selected.emit(name)
        form.steps_box.setValue(20)


def get_parameter_text(s, name):
    return bd.Parameter(s.network, name, 0, 0).describe()


def take_all_changes(workbench, s):
    (panel := workbench.show_panel("versions")).table.selectAll()
    panel.apply_selected()


def update_parameters(workbench, s):
    page = workbench.show_panel("learn").parameters_page
    page.experience_checkbox.setChecked(workbench.network.has_experience)
    page.start_button.click()


def export_predictions(workbench, s):
    (page := workbench.show_panel("classifier").page).session.set_target(s.target)
    page.refresh_view()
    page.predict_button.click()


def fit_and_predict_classifier(s):
    frame = s.frame.dropna(subset=s.target)
    features = frame.drop(columns=s.target)
    return bd.BayesianNetworkClassifier().fit(features, frame[s.target]).predict_proba(features)


OPEN = create_open_step("Open", lambda s: s.file)
OBSERVE = Step(
    "Enter findings",
    lambda s: query_posteriors(s.network, s.evidence),
    "query {s.file} --case seen",
    lambda w, s: w.set_evidence("Observe", s.evidence),
)
SHOW_CPT = Step("Show a CPT", window=lambda w, s: w.show_cpt_editor().show_row(s.target))
OPEN_DATA = Step(
    "Open Parquet",
    lambda s: bd.load_cases(s.data_file),
    None,
    lambda w, s: w.services.opener.open_files([s.data_file]),
    lambda s: s.data_file,
)
FIT = Step(
    "Learn parameters",
    lambda s: bd.fit(s.network, s.data_file),
    "fit {s.file} {s.data_file} {s.out}.bayes",
    update_parameters,
)
PREDICT = Step(
    "Predict",
    lambda s: bd.predict_to_csv(s.network, s.data_file, s.target, f"{s.out}.csv"),
    "predict {s.file} {s.data_file} {s.out}.csv --target {s.target}",
    export_predictions,
    lambda s: s.out.with_suffix(".csv"),
)
EDIT_EQUATION = create_edit_step(
    "Edit an equation", lambda network, s: bd.edit.set_expression(network, "x0", "Normal(1, 2)")
)
LAY_OUT = Step("Lay out", lambda s: bd.compute_layout(s.network), None, bind_action("canvas.lay_out"))
SWEEP_VALUES = np.linspace(0, 1, 20)

FEATURES = {
    "nonlinear": Feature(inputs.build_nonlinear, ((12,), (120,)), [OPEN, OBSERVE, EDIT_EQUATION]),
    "gaussian": Feature(inputs.build_linear_gaussian, ((12,), (300,)), [OPEN, OBSERVE, EDIT_EQUATION]),
    "gaussian-data": Feature(
        inputs.build_linear_gaussian, ((8,), (30,)), [OPEN, OPEN_DATA, PREDICT, FIT], (200, 5000)
    ),
    "nonlinear-data": Feature(inputs.build_nonlinear, ((6,), (12,)), [OPEN, OPEN_DATA, PREDICT], (10, 30)),
    "expression": create_ordinal_feature(inputs.create_expression_table, 10, 8, 2),
    "ranked": create_ordinal_feature(inputs.create_ranked_table, 15, 6, 3),
    "interpolated": create_ordinal_feature(inputs.create_interpolated_table, 200, 6, 3),
    "decisions": Feature(
        inputs.build_influence_diagram,
        (("child", 2), ("andes", 5)),
        [
            Step("Open and solve", lambda s: bd.solve(bd.load(s.file)), "solve {s.file}", OPEN.window),
            create_decision_step(
                "Risk profiles",
                "risk",
                "--risk",
                bd.compute_risk_profile,
                partial(bd.compute_option_profiles, decision="decision0"),
            ),
            create_decision_step(
                "Differences",
                "differences",
                "--differences",
                partial(bd.compare_options, decision="decision0"),
            ),
            create_decision_step(
                "Value of information",
                "information",
                "--information",
                bd.compute_information_values,
                bd.compute_observation_values,
            ),
            create_decision_step("Tornado", "tornado", "--tornado", bd.compute_decision_tornado),
            Step(
                "Frontier",
                lambda s: compute_frontier(bd.solve(s.network)),
                None,
                bind_action("decisions.frontier"),
            ),
        ],
    ),
    "diagnosis": Feature(
        inputs.build_diagnostic,
        ((12, 40, 3), (300, 2000, 13)),
        [
            OPEN,
            OBSERVE,
            Step(
                "Rank",
                lambda s: bd.diagnose(s.network, s.evidence),
                "diagnose {s.file} --case seen",
                bind_action("panel.diagnosis"),
            ),
        ],
    ),
    "layout": Feature(inputs.build_sparse, ((25,), (1500,)), [OPEN, LAY_OUT], has_positions=False),
    "submodels": Feature(
        inputs.build_submodels,
        ((36,), (1500,)),
        [OPEN, Step("Expand all", window=bind_action("submodels.expand_all")), OBSERVE, LAY_OUT],
    ),
    "modules": Feature(
        inputs.build_instances,
        ((3,), (150,)),
        [
            OPEN,
            create_edit_step(
                "Add a tied state", lambda network, s: bd.edit.add_state(network, s.target, "added")
            ),
            create_edit_step(
                "Add an instance", lambda network, s: bd.edit.add_instance(network, "Child", "added")
            )._replace(window=lambda w, s: add_instance(w, "Child")),
        ],
    ),
    "scenarios": Feature(
        inputs.build_scenarios,
        (("child", 5), ("pigs", 400)),
        [
            OPEN,
            Step(
                "Compare",
                lambda s: bd.compare_scenarios(s.network).to_rows(),
                "scenarios {s.file}",
                bind_action("scenarios.compare"),
            ),
            Step(
                "Sweep 400 points",
                lambda s: bd.sweep(
                    s.network, {get_parameter_text(s, name): SWEEP_VALUES for name in (s.target, s.other)}
                ),
                lambda s: (
                    "scenarios {s.file} --steps 20 "
                    + " ".join(
                        f"--sweep '{get_parameter_text(s, name)}=0..1'" for name in (s.target, s.other)
                    )
                ),
                show_sweep,
            ),
        ],
    ),
    "intervals": Feature(
        inputs.build_with_experience,
        (("child",), ("andes",)),
        [
            OPEN,
            OBSERVE,
            Step(
                "Credible interval",
                lambda s: bd.compute_credible_intervals(s.network, s.target, s.evidence),
                "interval {s.file} --case seen",
                lambda w, s: (w.select_variables(s.target), w.trigger_action("uncertainty.interval")),
            ),
            OPEN_DATA,
            Step(
                "Update from data",
                lambda s: bd.fit(s.network, s.data_file, update=True),
                FIT.command + " --update",
                update_parameters,
            ),
        ],
        (200, 2000),
    ),
    "versions": Feature(
        inputs.build_sparse,
        ((25,), (2000,)),
        [
            OPEN,
            Step(
                "Compare",
                lambda s: bd.compare_versions(s.network, bd.load(s.edited_file)).largest_shifts,
                "diff {s.file} {s.edited_file}",
                bind_action("versions.compare_file"),
                lambda s: s.edited_file,
            ),
            Step(
                "Take changes",
                lambda s: bd.compare_versions(s.network, bd.load(s.edited_file)).take(),
                "diff {s.file} {s.edited_file} --take 1 --out {s.out}.bayes --no-answers",
                take_all_changes,
            ),
        ],
    ),
    "export": Feature(
        inputs.build_sparse,
        ((25,), (800,)),
        [
            OPEN,
            Step(
                "Interactive page",
                lambda s: bd.save_page(s.network, f"{s.out}.html"),
                "export {s.file} {s.out}.html",
                lambda w, s: PageDialog(w).accept(),
                lambda s: s.out.with_suffix(".html"),
            ),
            Step(
                "Report",
                lambda s: bd.save_report(s.network, f"{s.out}.html"),
                "export {s.file} {s.out}.html --report",
                bind_action("file.export_report"),
                lambda s: s.out.with_suffix(".html"),
            ),
        ],
    ),
    "junction-tree": Feature(
        load_network,
        (("child",), ("link",)),
        [
            OPEN,
            Step(
                "Junction tree",
                lambda s: bd.build_junction_tree(s.network),
                None,
                bind_action("panel.junction_tree"),
            ),
            Step("Moral graph", window=bind_action("analyze.moral_graph")),
        ],
    ),
    "readers": Feature(
        inputs.build_sparse,
        ((25,), (2000,)),
        [
            create_open_step(
                f"Open .{suffix}",
                partial(inputs.Input.write_import_file, suffix=suffix),
                f"query {{s.directory}}/network.{suffix}",
            )
            for suffix in ("cmpx", "pgmx", "dsc", "jgum")
        ],
    ),
    "frames": Feature(
        inputs.build_sparse,
        ((8,), (30,)),
        [OPEN, OPEN_DATA, PREDICT, FIT, Step("scikit-learn", fit_and_predict_classifier)],
        (300, 50_000),
    ),
}


def get_children_cpu_time():
    times = os.times()
    return times.children_user + times.children_system


def measure_milliseconds(function, clock):
    clear_plan_cache()
    started = clock()
    function()
    return 1000 * (clock() - started)


def measure_window(window, action, clock, pause_clock):
    """Return the milliseconds from `action` until the window stays idle, and its longest pause."""
    results, ticks, busy_times = [], [], None

    def is_idle():
        nonlocal busy_times
        ticks.append(pause_clock())
        # A long tick is a deferred refresh or a repaint, which counts as work.
        if not results or window.workbench.busy or ticks[-1] - ticks[-2] > 0.005:
            busy_times = clock(), time.perf_counter()
        return time.perf_counter() > busy_times[1] + IDLE_SECONDS

    wait_until_idle(window)
    clear_plan_cache()
    started = clock()
    QTimer.singleShot(0, lambda: results.append(action()))
    wait_until(is_idle)
    return 1000 * (busy_times[0] - started), 1000 * float(np.diff(ticks).max())


def measure_step(step, s, window, uses_cpu_time, is_first):
    """Return the milliseconds of the API, of the command and of the window, and the longest pause."""
    clock, command_clock, pause_clock = (
        (time.process_time, get_children_cpu_time, time.thread_time)
        if uses_cpu_time
        else (time.perf_counter,) * 3
    )
    cells, path = [None] * 4, step.get_path and step.get_path(s)
    if step.api:
        s.network = bd.load(s.file)  # CPTs cache what they derive
        if is_first:
            step.api(s)
            s.network = bd.load(s.file)
        cells[0] = measure_milliseconds(partial(step.api, s), clock)
    if step.command:
        text = step.command if isinstance(step.command, str) else step.command(s)
        run_command = partial(measure_command_seconds, *shlex.split(text.format(s=s)), repeats=1)
        cells[1] = measure_milliseconds(run_command, command_clock)
    if step.window:
        if path and path.stem == s.out.name:
            path.unlink(missing_ok=True)
        with (
            mock.patch("bayesdesk.gui.widgets.file_dialogs._run_dialog", return_value=[path]),
            mock.patch.object(Page, "show_query_error") as show_query_error,
        ):
            cells[2:] = measure_window(window, partial(step.window, window.workbench, s), clock, pause_clock)
        assert not path or path.exists(), f"The window did not write {path.name}."
        assert not show_query_error.called, show_query_error.call_args
        assert not (banner := window.banners.banners_by_key.get("error")), banner.message.text
    return cells


def measure_feature(name, feature, uses_cpu_time):
    for size, row_count in zip(feature.sizes, feature.row_counts, strict=True):
        # The window is new, or the panels of the previous input would stay open.
        with tempfile.TemporaryDirectory() as directory, open_window() as window:
            built = feature.build(*size)
            arguments = built if isinstance(built, tuple) else (built,)
            s = inputs.Input(directory, *arguments, row_count=row_count, has_positions=feature.has_positions)
            description = f"{len(s.network):,} nodes" + f", {row_count:,} rows" * bool(row_count)
            for step in feature.steps:
                is_first = size is feature.sizes[0]
                print_row(
                    name, description, step.title, *measure_step(step, s, window, uses_cpu_time, is_first)
                )


def main(arguments):
    uses_cpu_time, names = "--cpu" in arguments, [argument for argument in arguments if argument != "--cpu"]
    if unknown := set(names).difference(FEATURES):
        sys.exit(f"There is no feature named {unknown.pop()!r}. The choices are: {', '.join(FEATURES)}.")
    warnings.simplefilter("ignore", bd.Notice)
    warm_up_kernels()
    columns = "Feature", "Input", "Step", "API", "Command", "Window", "Longest pause"
    print_header(f"Features by interface, in ms{' of CPU' * uses_cpu_time}", *columns)
    for name in names or FEATURES:
        measure_feature(name, FEATURES[name], uses_cpu_time)


if __name__ == "__main__":
    main(sys.argv[1:])
