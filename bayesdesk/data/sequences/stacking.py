"""Concatenates columns."""

from collections.abc import Sequence

import numpy as np

from bayesdesk.core.time_slicing import iterate_in_time_slices
from bayesdesk.data.column import Column


def concatenate_columns(columns: Sequence[Column]) -> Column:
    """Return the recoded cells of `columns` in order, with the settings of the last column."""
    code_by_text = {"": 0}
    codes, numeric_parts = [], []
    for column in iterate_in_time_slices(columns):
        used_codes = np.flatnonzero(column.value_counts).tolist()
        new_codes = np.zeros(len(column.values), np.uint32)
        new_codes[used_codes] = [
            code_by_text.setdefault(column.recoded_values[code], len(code_by_text)) for code in used_codes
        ]
        codes.append(new_codes[column.codes])
        numeric_parts.append(column.numeric_values)
    numbers = None
    if any(part is not None for part in numeric_parts):
        pairs = zip(numeric_parts, codes, strict=True)
        numbers = np.concatenate([np.full(len(c), np.nan) if part is None else part for part, c in pairs])
    return columns[-1].replace(
        values=tuple(code_by_text),
        codes=np.concatenate(codes).astype(np.min_scalar_type(len(code_by_text))),
        numeric_values=numbers,
        recoding={},
        null_markers=frozenset().union(*(column.null_markers for column in columns)),
    )
