"""`bayesdesk export`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from bayesdesk.cli.destinations import check_destination
from bayesdesk.cli.options import NO_EVIDENCE, EvidenceOptions, NetworkFile
from bayesdesk.cli.output import track_progress
from bayesdesk.cli.rendering import get_renderer
from bayesdesk.core.errors import BayesdeskError
from bayesdesk.core.translation import gettext
from bayesdesk.export.charts import CHART_SUFFIXES
from bayesdesk.export.templates import HTML_SUFFIXES
from bayesdesk.fileio.errors import FormatError
from bayesdesk.formats.files import load
lazy from bayesdesk.export.page.writer import save_page


def run_export(
    file: NetworkFile,
    out: Path,
    /,
    *,
    report: bool = False,
    target: Annotated[tuple[str, ...], Parameter(name=["--target", "-t"])] = (),
    no_scenarios: bool = False,
    no_posteriors: bool = False,
    compact: bool = False,
    findings: EvidenceOptions = NO_EVIDENCE,
) -> None:
    """Write an image, an interactive page or a report of a network. No display is needed.

    Parameters
    ----------
    out
        The file to write: an image (.svg, .png, .pdf), Graphviz's .dot, or an interactive .html page, which
        contains the network's parameters.
    report
        Write the printable report to the .html file, instead of the interactive page.
    target
        An output for the page or the report, such as lung or 'mean(load)'. Repeatable. The default is the
        pinned outputs.
    no_scenarios
        Leave the saved scenarios out of the page or the report.
    no_posteriors
        Draw an image without running inference.
    compact
        Draw an image with compact nodes.
    """
    suffix = out.suffix.lower()
    if suffix not in (*CHART_SUFFIXES, ".dot", *HTML_SUFFIXES):
        raise FormatError(gettext("The output must be a .svg, .png, .pdf, .dot or .html file."), out)
    for option, is_given, suffixes in (
        ("--report", report, HTML_SUFFIXES),
        ("--target", target, HTML_SUFFIXES),
        ("--no-scenarios", no_scenarios, HTML_SUFFIXES),
        ("--no-posteriors", no_posteriors, CHART_SUFFIXES),
        ("--compact", compact, CHART_SUFFIXES),
        ("--evidence", findings != NO_EVIDENCE, (*CHART_SUFFIXES, *HTML_SUFFIXES)),
    ):
        if is_given and suffix not in suffixes:
            raise BayesdeskError(
                gettext("{option} does not apply to a {suffix} file.").format(option=option, suffix=suffix)
            )
    check_destination(out, file, findings.evidence_file)
    with track_progress() as job:
        network = load(file, job=job)
        # The overrides stay apart from the network, whose other scenarios must not have them.
        case = findings.build_case(network)
        if suffix in HTML_SUFFIXES:
            (get_renderer().save_report if report else save_page)(
                network,
                out,
                case.evidence,
                overrides=case.overrides,
                outputs=target or None,
                include_scenarios=not no_scenarios,
                job=job,
            )
        else:
            get_renderer().save_diagram(
                network,
                out,
                case.evidence,
                overrides=case.overrides,
                posteriors=not no_posteriors,
                compact=compact,
                job=job,
            )
