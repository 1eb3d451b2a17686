"""The inner loops. Indices are unsigned, so that numba emits no check for negative indices."""

import math

import numpy as np
from numpy import uint64
from numpy.typing import NDArray

from bayesdesk.core.arrays import Floats, Ints, Offsets
from bayesdesk.inference.exact.columns import (
    CELL_COUNT,
    CELL_START,
    LEFT,
    OUT,
    RIGHT,
    RUN_LENGTH,
    SLOT,
    STRIDE,
)
from bayesdesk.jit.dispatch import no_nrt_kernel

type Roles = tuple[int, int, int]
type RowRange = tuple[int, int]  # the start and stop triple indices
type CancelFlag = NDArray[np.uint8]


@no_nrt_kernel
def _accumulate_product(accumulator: float, product: float, is_max: bool) -> float:
    larger = product if product > accumulator else accumulator
    return larger if is_max else accumulator + product


@no_nrt_kernel
def accumulate_products(
    values: Floats,
    offsets: Offsets,
    step: Ints,
    rows: RowRange,
    roles: Roles,
    bases: Roles,
    is_max: bool,
    cancel_flag: CancelFlag,
) -> None:
    """Accumulate x * y into z over `rows`, by sum or maximum. `roles` and `bases` are those of z, x and y."""
    z_role, x_role, y_role = roles
    z_base, x_base, y_base = uint64(bases[0]), uint64(bases[1]), uint64(bases[2])
    if not step[STRIDE + x_role]:
        x_role, y_role, x_base, y_base = y_role, x_role, y_base, x_base
    z_slot = uint64(step[SLOT + z_role])
    x_slot, y_slot = uint64(step[SLOT + x_role]), uint64(step[SLOT + y_role])
    z_stride, y_stride, run = step[STRIDE + z_role], step[STRIDE + y_role], uint64(step[RUN_LENGTH])
    first, last = uint64(3 * step[CELL_START]), uint64(3 * (step[CELL_START] + step[CELL_COUNT]))
    for row in range(uint64(3 * rows[0]), uint64(3 * rows[1]), uint64(3)):
        if cancel_flag[0]:  # one step can take many seconds
            return
        z_row = z_base + offsets[row + z_slot]
        x_row, y_row = x_base + offsets[row + x_slot], y_base + offsets[row + y_slot]
        if run == 1:
            for cell in range(first, last, uint64(3)):
                product = values[x_row + offsets[cell + x_slot]] * values[y_row + offsets[cell + y_slot]]
                z = z_row + offsets[cell + z_slot]
                values[z] = _accumulate_product(values[z], product, is_max)
            continue
        for cell in range(first, last, uint64(3)):
            z = z_row + offsets[cell + z_slot]
            x, y = x_row + offsets[cell + x_slot], y_row + offsets[cell + y_slot]
            scale = values[y]
            if not y_stride:
                for i in range(run if scale != 0 else uint64(0)):
                    values[z + i] = _accumulate_product(values[z + i], scale * values[x + i], is_max)
            elif z_stride:
                for i in range(run):
                    values[z + i] = _accumulate_product(values[z + i], values[x + i] * values[y + i], is_max)
            elif is_max:
                maximum = values[z]
                for i in range(run):
                    maximum = _accumulate_product(maximum, values[x + i] * values[y + i], is_max)
                values[z] = maximum
            else:
                total = 0.0
                for i in range(run):
                    total += values[x + i] * values[y + i]
                values[z] += total


@no_nrt_kernel
def accumulate_both_gradients(
    values: Floats,
    offsets: Offsets,
    step: Ints,
    rows: RowRange,
    gradient_bases: Roles,
    input_bases: tuple[int, int],
    cancel_flag: CancelFlag,
) -> None:
    """Accumulate the derivatives of both inputs of a sum step without runs, reading its offsets once."""
    z_slot, x_slot, y_slot = uint64(step[SLOT + OUT]), uint64(step[SLOT + LEFT]), uint64(step[SLOT + RIGHT])
    dz, dx, dy = uint64(gradient_bases[0]), uint64(gradient_bases[1]), uint64(gradient_bases[2])
    x_base, y_base = uint64(input_bases[0]), uint64(input_bases[1])
    first, last = uint64(3 * step[CELL_START]), uint64(3 * (step[CELL_START] + step[CELL_COUNT]))
    for row in range(uint64(3 * rows[0]), uint64(3 * rows[1]), uint64(3)):
        if cancel_flag[0]:
            return
        z_row, x_row, y_row = dz + offsets[row + z_slot], offsets[row + x_slot], offsets[row + y_slot]
        for cell in range(first, last, uint64(3)):
            x, y = x_row + offsets[cell + x_slot], y_row + offsets[cell + y_slot]
            gradient, x_value, y_value = (
                values[z_row + offsets[cell + z_slot]],
                values[x_base + x],
                values[y_base + y],
            )
            values[dx + x] += gradient * y_value
            values[dy + y] += gradient * x_value


@no_nrt_kernel
def accumulate_log_products(
    values: Floats,
    offsets: Offsets,
    step: Ints,
    rows: RowRange,
    roles: Roles,
    bases: Roles,
    is_max: bool,
    cancel_flag: CancelFlag,
) -> None:
    """Run `accumulate_products` in the log domain. This path is rare, and so is not optimized."""
    z_slot, x_slot, y_slot = step[SLOT + roles[0]], step[SLOT + roles[1]], step[SLOT + roles[2]]
    for row in range(3 * rows[0], 3 * rows[1], 3):
        if cancel_flag[0]:
            return
        for cell in range(3 * step[CELL_START], 3 * (step[CELL_START] + step[CELL_COUNT]), 3):
            for i in range(step[RUN_LENGTH]):
                z = bases[0] + offsets[row + z_slot] + offsets[cell + z_slot] + i * step[STRIDE + roles[0]]
                x = bases[1] + offsets[row + x_slot] + offsets[cell + x_slot] + i * step[STRIDE + roles[1]]
                y = bases[2] + offsets[row + y_slot] + offsets[cell + y_slot] + i * step[STRIDE + roles[2]]
                product, accumulator = values[x] + values[y], values[z]
                values[z] = max(product, accumulator)
                if not is_max and min(product, accumulator) > values[z] - 40:
                    values[z] += math.log1p(math.exp(-abs(product - accumulator)))


@no_nrt_kernel
def fill_range(values: Floats, offset: int, size: int, value: float) -> None:
    for i in range(uint64(offset), uint64(offset + size)):
        values[i] = value


@no_nrt_kernel
def scale_range(values: Floats, offset: int, size: int, scale: float) -> None:
    for i in range(uint64(offset), uint64(offset + size)):
        values[i] *= scale


@no_nrt_kernel
def find_positive_extrema(values: Floats, offset: int, size: int) -> tuple[float, float]:
    """Return the minimum and maximum positive entries, or (1.0, 1.0) if there is none."""
    low, high = math.inf, 0.0
    for i in range(uint64(offset), uint64(offset + size)):
        value = values[i]
        high = value if value > high else high
        value = value if value > 0 else math.inf
        low = value if value < low else low
    return (low, high) if high > 0 else (1.0, 1.0)
