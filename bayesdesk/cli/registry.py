"""The command registry. The editor starts through it too, so every command module is imported lazily."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from bayesdesk.core.translation import gettext
lazy from bayesdesk.cli.commands.check import run_check
lazy from bayesdesk.cli.commands.convert import run_convert
lazy from bayesdesk.cli.commands.diagnose import run_diagnose
lazy from bayesdesk.cli.commands.diff import run_diff
lazy from bayesdesk.cli.commands.eliminate import run_eliminate
lazy from bayesdesk.cli.commands.explain import run_map, run_mpe
lazy from bayesdesk.cli.commands.export import run_export
lazy from bayesdesk.cli.commands.fit import run_fit
lazy from bayesdesk.cli.commands.independent import run_independent
lazy from bayesdesk.cli.commands.interval import run_interval
lazy from bayesdesk.cli.commands.joint import run_joint
lazy from bayesdesk.cli.commands.learn import run_learn
lazy from bayesdesk.cli.commands.predict import run_predict
lazy from bayesdesk.cli.commands.query import run_query
lazy from bayesdesk.cli.commands.restructure import run_bypass, run_reorder
lazy from bayesdesk.cli.commands.sample import run_sample
lazy from bayesdesk.cli.commands.scenarios import run_scenarios
lazy from bayesdesk.cli.commands.solve import run_solve
lazy from bayesdesk.cli.commands.statistics import run_statistics
lazy from bayesdesk.cli.commands.suggest import run_suggest
lazy from bayesdesk.cli.commands.template import run_template
lazy from bayesdesk.cli.commands.timeline import run_timeline
lazy from bayesdesk.cli.commands.unroll import run_unroll
lazy from bayesdesk.cli.commands.validate import run_validate
lazy from bayesdesk.cli.commands.why import run_next, run_why


class Command(NamedTuple):
    load_function: Callable[[], Callable[..., int | None]]
    """Import the command's module and return its function, whose parameters are the options."""
    summary: str


COMMANDS = {
    "query": Command(lambda: run_query, gettext("Posteriors and the probability of the evidence.")),
    "scenarios": Command(lambda: run_scenarios, gettext("Compare the saved scenarios, or sweep inputs.")),
    "interval": Command(lambda: run_interval, gettext("Credible intervals from the experience counts.")),
    "mpe": Command(lambda: run_mpe, gettext("The most probable explanation (MPE) of the evidence.")),
    "map": Command(lambda: run_map, gettext("The maximum a posteriori (MAP) states of chosen variables.")),
    "diagnose": Command(lambda: run_diagnose, gettext("Rank the faults, and the observations to make next.")),
    "solve": Command(lambda: run_solve, gettext("The best strategy of an influence diagram.")),
    "why": Command(lambda: run_why, gettext("Evidence impact: each finding's effect on a posterior.")),
    "next": Command(
        lambda: run_next, gettext("Sensitivity to findings: rank variables by mutual information.")
    ),
    "independent": Command(
        lambda: run_independent, gettext("Whether two variables are d-separated, and why.")
    ),
    "suggest": Command(
        lambda: run_suggest, gettext("Parameter tuning: changes that satisfy a query constraint.")
    ),
    "check": Command(lambda: run_check, gettext("A network's problems and saved requirements.")),
    "timeline": Command(lambda: run_timeline, gettext("Filter, smooth, predict and decode a series.")),
    "unroll": Command(lambda: run_unroll, gettext("Unroll a dynamic network into a static one.")),
    "convert": Command(lambda: run_convert, gettext("Save a network in another format.")),
    "export": Command(lambda: run_export, gettext("Write an image, an interactive page or a report.")),
    "diff": Command(
        lambda: run_diff, gettext("Compare two versions: the changes, and the answers that moved.")
    ),
    "template": Command(lambda: run_template, gettext("Build a network from a text description.")),
    "bypass": Command(lambda: run_bypass, gettext("Absorb nodes: marginalise variables out of a network.")),
    "reorder": Command(lambda: run_reorder, gettext("Rebuild a network in another variable order.")),
    "sample": Command(lambda: run_sample, gettext("Sample records into a CSV file.")),
    "joint": Command(lambda: run_joint, gettext("A joint or conditional table over chosen variables.")),
    "eliminate": Command(lambda: run_eliminate, gettext("Variable elimination, step by step.")),
    "statistics": Command(
        lambda: run_statistics, gettext("A network's size, and that of its junction tree.")
    ),
    "fit": Command(lambda: run_fit, gettext("Learn a network's parameters from data.")),
    "learn": Command(lambda: run_learn, gettext("Learn a network's structure and parameters from data.")),
    "predict": Command(lambda: run_predict, gettext("Predict variables for each record of a data file.")),
    "validate": Command(lambda: run_validate, gettext("Measure how well a variable is predicted.")),
}


def is_cli_invocation(arguments: Sequence[str]) -> bool:
    """Return whether `arguments` are a command line, as opposed to files for the editor.

    An alphabetic word that names no file is treated as a mistyped command, so it gets an error message.
    """
    if not arguments:
        return False
    first = arguments[0]
    return first in COMMANDS or first.startswith("-") or (first.isalpha() and not Path(first).exists())
