"""Cases simulated from a network, in memory or streamed to a CSV file."""

import codecs
import itertools
from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from bayesdesk.core.arrays import Floats
from bayesdesk.core.job import NULL_JOB, Job
from bayesdesk.core.number_text import format_exact
from bayesdesk.core.translation import gettext
from bayesdesk.data.case_table import DEFAULT_MISSING_MARKERS, CaseTable
from bayesdesk.data.column import Column
from bayesdesk.fileio.atomic import open_atomic_writer
from bayesdesk.fileio.csv_export import format_csv
from bayesdesk.fileio.errors import FilePath
from bayesdesk.formats.csv_names import check_csv_name
from bayesdesk.inference.engine import Engine, as_engine
from bayesdesk.inference.sampling.draw_kernels import format_samples
from bayesdesk.inference.sampling.forward import (
    Simulation,
    check_case_memory,
    check_simulation_arguments,
    sample_state_indices,
)
from bayesdesk.inference.sampling.proposal import compute_offsets
from bayesdesk.inference.sampling.target import TargetDistribution
from bayesdesk.jit.dispatch import select_kernel
from bayesdesk.model.evidence.evidence_set import EvidenceLike, as_evidence
from bayesdesk.model.network import Network
from bayesdesk.model.nodes.node import Node
lazy from bayesdesk.inference.cases.simulation import ModelSimulation

_CELLS_PER_WRITE = 20_000


def sample(
    model: Network | Engine,
    rows: int,
    evidence: EvidenceLike | None = None,
    *,
    missing: float = 0.0,
    seed: int = 0,
    job: Job = NULL_JOB,
) -> CaseTable:
    """Return `rows` independent cases given `evidence`. Each value is missing with probability `missing`.

    Decisions follow the best strategy. The column of a continuous or utility node holds numbers.

    >>> net = Network().add("switch", ["on", "off"], table=[0.5, 0.5])
    >>> net = net.add("lamp", ["lit", "dark"], ["switch"], [[1, 0], [0, 1]])
    >>> list(sample(net, 2, {"lamp": "lit"}).iterate_rows())
    [('on', 'lit'), ('on', 'lit')]
    """
    engine = as_engine(model)
    network = engine.network
    if network.has_only_chance_variables:
        codes = sample_state_indices(network, rows, seed, evidence, missing, job, engine.memory_budget)
        codes += 1  # code 0 of a column is the missing value
        columns = tuple(
            map(_build_state_column, network.variables, codes.view(f"u{codes.itemsize}"), strict=True)
        )
    else:
        check_simulation_arguments(rows, missing, seed)
        check_case_memory(rows, 18 * len(network))
        batches = ModelSimulation(engine, as_evidence(network, evidence), seed, job).iterate_batches(
            rows, missing
        )
        columns = tuple(map(_build_column, network.variables, np.hstack(list(batches)), strict=True))
    state_names = {state.casefold() for variable in network.variables for state in variable.states}
    missing_markers = tuple(
        marker for marker in DEFAULT_MISSING_MARKERS if marker.casefold() not in state_names
    )
    return CaseTable(columns, np.arange(1, rows + 1), missing_markers, gettext("Simulated cases"))


def sample_to_csv(
    model: Network | Engine,
    path: FilePath,
    rows: int,
    evidence: EvidenceLike | None = None,
    *,
    missing: float = 0.0,
    seed: int = 0,
    job: Job = NULL_JOB,
) -> None:
    """Write the cases of `sample` to `path` in constant memory. Failure or cancellation preserves the file.

    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as directory:
    ...     path = pathlib.Path(directory, "cases.csv")
    ...     sample_to_csv(Network().add("coin", ["heads", "tails"], table=[1, 0]), path, 2)
    ...     path.read_text().split()
    ['coin', 'heads', 'heads']
    """
    check_csv_name(path)
    engine = as_engine(model)
    network = engine.network
    header, cells_by_variable = format_csv([list(network)]).encode(), _encode_state_cells(network)
    chunks: Iterable[bytes | memoryview]
    if network.has_only_chance_variables:
        target = TargetDistribution(network, as_evidence(network, evidence), engine.memory_budget)
        chunks = _encode_state_rows(Simulation(target, rows, missing, seed, job), rows, cells_by_variable)
    else:
        check_simulation_arguments(rows, missing, seed)
        batches = ModelSimulation(engine, as_evidence(network, evidence), seed, job).iterate_batches(
            rows, missing
        )
        chunks = _encode_mixed_rows(batches, cells_by_variable, job)
    is_ascii = b"".join(itertools.chain([header], *cells_by_variable)).isascii()
    with open_atomic_writer(path) as stream:
        # Excel needs a BOM to read non-ASCII text, and many other programs mishandle one.
        stream.write(header if is_ascii else codecs.BOM_UTF8 + header)
        for chunk in chunks:
            stream.write(chunk)


def _build_state_column(node: Node, codes: NDArray[np.unsignedinteger]) -> Column:
    return Column(node.name, ("", *node.states), codes, decimal=".", role="states")


def _build_column(node: Node, cells: Floats) -> Column:
    if node.states:
        return _build_state_column(
            node, np.nan_to_num(cells + 1).astype(np.min_scalar_type(len(node.states)))
        )
    return Column(node.name, ("",), np.zeros(len(cells), np.uint8), cells.copy(), decimal=".", role="numbers")


def _encode_state_rows(
    simulation: Simulation, row_count: int, cells_by_variable: list[list[bytes]]
) -> Iterator[memoryview]:
    encoded_cells = list(itertools.chain.from_iterable(cells_by_variable))
    cell_lookup = (
        compute_offsets(map(len, cells_by_variable))[:-1],
        compute_offsets(map(len, encoded_cells)),
        np.array(bytearray(b"".join(encoded_cells))),
    )
    encode_rows = select_kernel(format_samples, 10 * row_count * len(cells_by_variable))
    for text in simulation.map_batches(lambda first_row, states: encode_rows(states, *cell_lookup)):
        yield text.data


def _encode_mixed_rows(
    batches: Iterable[Floats], cells_by_variable: list[list[bytes]], job: Job
) -> Iterator[bytes]:
    def encode_column(values: list[float], cells: list[bytes]) -> list[bytes]:
        if len(cells) > 1:
            return [cells[int(value) if value == value else -1] for value in values]
        separator = cells[0].strip(b'"')
        return [format_exact(value).encode() + separator if value == value else cells[0] for value in values]

    chunk_size = _CELLS_PER_WRITE // len(cells_by_variable) + 1
    for batch in batches:
        for start in range(0, batch.shape[1], chunk_size):
            job.check()
            columns = map(
                encode_column, batch[:, start : start + chunk_size].tolist(), cells_by_variable, strict=True
            )
            yield b"".join(itertools.chain.from_iterable(zip(*columns, strict=True)))


def _encode_state_cells(network: Network) -> list[list[bytes]]:
    """Return for each variable the encoded cell of each state and of a missing value, with its separator."""
    separators = ["," if index < len(network) - 1 else "\r\n" for index in range(len(network))]
    missing_cell = '""' if len(network) == 1 else ""  # CSV readers skip an empty line
    return [
        [(cell + separator).encode() for cell in (*map(_format_csv_cell, variable.states), missing_cell)]
        for variable, separator in zip(network.variables, separators, strict=True)
    ]


def _format_csv_cell(state: str) -> str:
    return format_csv([[state]]).removesuffix("\r\n")
