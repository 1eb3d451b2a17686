"""`bayesdesk diagnose`."""

import dataclasses
from typing import Annotated

from cyclopts import Parameter

from bayesdesk.analysis.diagnosis.messages import describe_combination, format_fault
from bayesdesk.analysis.diagnosis.ranking import DEFAULT_TIME_LIMIT, diagnose
from bayesdesk.analysis.diagnosis.results import Diagnosis, Fault
from bayesdesk.cli.options import (
    NO_EVIDENCE,
    AsJson,
    EvidenceOptions,
    Memory,
    NetworkFile,
    parse_memory_budget,
    parse_variable_names,
    split_finding,
)
from bayesdesk.cli.output import print_json, print_stdout, print_table, report_notice, track_progress
from bayesdesk.core.arguments import check_integer
from bayesdesk.core.errors import ModelError
from bayesdesk.core.number_display import mark_approximate
from bayesdesk.core.translation import gettext
from bayesdesk.inference.engine import Engine
from bayesdesk.model.edits.mark_guessing import guess_marks
from bayesdesk.model.edits.marks import mark_faults, mark_observations
from bayesdesk.model.network import Network

_DEFAULT_ROW_COUNT = 10


def run_diagnose(
    file: NetworkFile,
    /,
    *,
    target: Annotated[
        tuple[str, ...],
        Parameter(
            help=gettext(
                "A fault to find out about, as NAME or NAME=STATE. The default is the 3 most probable."
            )
        ),
    ] = (),
    fault: Annotated[
        tuple[str, ...], Parameter(help=gettext("Mark NAME or NAME=STATE as a fault. Repeatable."))
    ] = (),
    observation: Annotated[
        tuple[str, ...], Parameter(help=gettext("Mark a variable as an observation. Repeatable."))
    ] = (),
    guess: Annotated[bool, Parameter(help=gettext("Guess the marks of the unmarked variables."))] = False,
    cost_weight: Annotated[float | None, Parameter(help=gettext("The bits per unit of cost."))] = None,
    top: Annotated[
        int | None, Parameter(help=gettext("The length of each ranking. The default is 10, or all in JSON."))
    ] = None,
    time_limit: Annotated[
        float, Parameter(help=gettext("Seconds to search for the most probable combination of faults."))
    ] = DEFAULT_TIME_LIMIT,
    findings: EvidenceOptions = NO_EVIDENCE,
    memory: Memory = None,
    as_json: AsJson = False,
) -> None:
    if top is not None:
        check_integer(top, "--top", 1)
    network = _apply_marks(findings.load_network(file), fault, observation)
    if guess:
        network = guess_marks(network)
        report_notice(gettext("The marks of the unmarked variables are a guess."))
    if not any(node.fault_states for node in network.variables):
        raise ModelError(gettext("No variable is marked as a fault. Use --fault, or try --guess."))
    with track_progress() as job:
        diagnosis = diagnose(
            Engine(network, parse_memory_budget(memory)),
            findings.build_evidence(network),
            _parse_faults(target, network) or None,
            cost_weight=cost_weight,
            time_limit=time_limit,
            job=job,
        )
    for notice in diagnosis.notices:
        report_notice(notice)
    if as_json:
        _print_document(diagnosis, top)
    else:
        _print_tables(network, diagnosis, top or _DEFAULT_ROW_COUNT)


def _parse_faults(texts: tuple[str, ...], network: Network) -> list[str | Fault]:
    faults: list[str | Fault] = []
    for text in parse_variable_names(texts, network):
        if text in network or "=" not in text:
            faults.append(text)
        else:
            node, _, state = split_finding(text, network, allow_negation=False)
            faults.append((node.name, state))
    return faults


def _apply_marks(
    network: Network, fault_texts: tuple[str, ...], observation_texts: tuple[str, ...]
) -> Network:
    states_by_name: dict[str, list[str]] = {}
    for fault in _parse_faults(fault_texts, network):
        name, *states = (fault,) if isinstance(fault, str) else fault
        states_by_name.setdefault(name, []).extend(states)
    for name, states in states_by_name.items():
        network = mark_faults(network, name, states or None)
    return mark_observations(network, parse_variable_names(observation_texts, network))


def _print_document(diagnosis: Diagnosis, top: int | None) -> None:
    assert diagnosis.observations is not None
    assert diagnosis.combination is not None
    print_json(
        {
            "exact": diagnosis.exact,
            "faults": [fault._asdict() for fault in diagnosis.faults[:top]],
            "targets": diagnosis.targets,
            "cost_weight": diagnosis.cost_weight,
            "observations": [observation._asdict() for observation in diagnosis.observations[:top]],
            "combination": dataclasses.asdict(diagnosis.combination),
        }
    )


def _print_tables(network: Network, diagnosis: Diagnosis, top: int) -> None:
    assert diagnosis.observations is not None
    assert diagnosis.combination is not None

    def format_number(value: float) -> str:
        return mark_approximate(f"{value:.6f}", not diagnosis.exact)

    fault_rows = [[f.variable, f.state, format_number(f.probability)] for f in diagnosis.faults[:top]]
    print_table([gettext("Fault"), gettext("State"), gettext("Probability")], fault_rows, [2])
    print_stdout()
    print_stdout(describe_combination(network, diagnosis.combination))
    if not (diagnosis.observations and diagnosis.targets):
        return
    print_stdout()
    targets = ", ".join(format_fault(network, target) for target in diagnosis.targets)
    print_stdout(gettext("Targets: {faults}").format(faults=targets))
    header = [gettext("Observation"), gettext("Mutual information"), gettext("Cost"), gettext("Net bits")]
    column_count = len(header) if any(item.cost for item in diagnosis.observations) else 2
    rows = [
        [item.variable, format_number(item.bits), f"{item.cost:g}", format_number(item.net_bits)]
        for item in diagnosis.observations[:top]
    ]
    print_table(header[:column_count], [row[:column_count] for row in rows], [1, 2, 3])
    if column_count > 2:
        print_stdout(
            gettext("A unit of cost counts as {weight:.6g} bits.").format(weight=diagnosis.cost_weight)
        )
