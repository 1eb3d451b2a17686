"""Kernels for queries other than marginals: maximizing states, and batches of cases."""

import math

from numpy import uint64

from bayesdesk.core.arrays import Floats, Ints
from bayesdesk.inference.exact.columns import (
    CANCELLED,
    CELL_COUNT,
    CELL_START,
    DONE,
    EDGE,
    GRADIENT_OFFSET,
    IS_MAX,
    LEFT,
    LOG_DOMAIN,
    MAXIMIZE_ALL,
    OFFSET,
    OUT,
    RIGHT,
    ROW_COUNT,
    ROW_START,
    RUN_LENGTH,
    SLOT,
    STRIDE,
)
from bayesdesk.inference.exact.pass_kernels import PropagationState, run_propagation
from bayesdesk.inference.exact.step_kernels import CancelFlag
from bayesdesk.jit.dispatch import no_nrt_kernel


@no_nrt_kernel
def trace_best_entries(propagation: PropagationState, best_entries: Ints) -> None:
    """Write each message's argmax to `best_entries`, from the root down through the maximizing steps."""
    offsets, values = propagation.offsets, propagation.values
    best_entries[propagation.steps[len(propagation.steps) - 1, EDGE + OUT]] = 0
    for index in range(len(propagation.steps) - 1, -1, -1):
        step = propagation.steps[index]
        target, left, right = best_entries[step[EDGE + OUT]], step[EDGE + LEFT], step[EDGE + RIGHT]
        if target < 0 or not (step[IS_MAX] or propagation.modes[MAXIMIZE_ALL]):
            continue
        best = -math.inf
        output_span = step[RUN_LENGTH] if step[STRIDE + OUT] else 1
        output_slot, first_cell = step[SLOT + OUT], 3 * step[CELL_START]
        last_cell, row_span = first_cell + 3 * step[CELL_COUNT], target + 1
        if step[ROW_COUNT] > 2:  # most rows write to a range of the output that excludes `target`
            row_span = 0
            for cell in range(first_cell, last_cell, 3):
                row_span = max(row_span, offsets[uint64(cell + output_slot)] + output_span)
        for row in range(3 * step[ROW_START], 3 * (step[ROW_START] + step[ROW_COUNT]), 3):
            row_offset = target - offsets[row + output_slot]
            if not 0 <= row_offset < row_span:
                continue
            for cell in range(first_cell, last_cell, 3):
                run_offset = row_offset - offsets[uint64(cell + output_slot)]
                if uint64(run_offset) >= uint64(output_span):  # also if it is negative
                    continue
                for i in range(run_offset, run_offset + 1 if step[STRIDE + OUT] else step[RUN_LENGTH]):
                    x = (
                        i * step[STRIDE + LEFT]
                        + offsets[row + step[SLOT + LEFT]]
                        + offsets[cell + step[SLOT + LEFT]]
                    )
                    y = (
                        i * step[STRIDE + RIGHT]
                        + offsets[row + step[SLOT + RIGHT]]
                        + offsets[cell + step[SLOT + RIGHT]]
                    )
                    a, b = (
                        values[propagation.edges[left, OFFSET] + x],
                        values[propagation.edges[right, OFFSET] + y],
                    )
                    product = a + b if propagation.modes[LOG_DOMAIN] else a * b
                    if product > best:
                        best, best_entries[left], best_entries[right] = product, x, y


@no_nrt_kernel
def run_case_batch(
    propagation: PropagationState,
    stages: int,
    columns: Ints,
    cases: Ints,
    case_weights: Floats,
    log_partitions: Floats,
    marginal_indices: Ints,
    marginals: Floats,
    counts: Floats,
    cancel_flag: CancelFlag,
) -> int:
    """Propagate each case, copy its marginals at `marginal_indices`, and add to the expected `counts`."""
    values, gradient_offset = propagation.values, uint64(propagation.edges[0, GRADIENT_OFFSET])
    first_step = min(len(cases), 0)  # a literal 0 would have numba compile `run_propagation` a second time
    for case in range(len(cases)):
        for column in range(len(columns)):
            propagation.observed[0, columns[column]] = cases[case, column]
        status, log_partitions[case] = run_propagation(
            propagation, stages, first_step, len(propagation.steps), cancel_flag
        )
        if status == CANCELLED:
            return CANCELLED
        for i in range(len(marginal_indices)):
            marginals[case, i] = propagation.marginals[marginal_indices[i]] if status == DONE else math.nan
        weight, cell_count = case_weights[case], uint64(len(counts) if status == DONE else 0)
        if propagation.modes[LOG_DOMAIN]:
            for cell in range(cell_count):
                counts[cell] += weight * math.exp(values[cell] + values[gradient_offset + cell])
        else:
            for cell in range(cell_count):
                counts[cell] += weight * values[cell] * values[gradient_offset + cell]
    return DONE
