"""Encodes the columns of pandas, Polars and Arrow tables without a Python loop over their rows."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
lazy import narwhals as nw

from bayesdesk.core.arrays import Floats
from bayesdesk.core.cell_text import format_value
from bayesdesk.core.errors import DataError
from bayesdesk.core.job import NULL_JOB, Job
from bayesdesk.core.tabular import find_arrow_backend
from bayesdesk.core.translation import gettext
from bayesdesk.data.case_table import CaseTable
from bayesdesk.data.column import Column
from bayesdesk.data.readers.builder import MAX_EXACT_INTEGER, MAX_TEXTS_BEFORE_NUMERIC_STORAGE
from bayesdesk.data.readers.layout import build_column_names
from bayesdesk.data.text_normalization import normalize_text

_FLOAT32_DIGITS = np.finfo(np.float32).precision


def is_frame(data: object) -> bool:
    """Return whether `data` is a table of another library. It imports none of them."""
    kind = type(data)  # a lazy frame may compute `columns`
    return not isinstance(data, CaseTable) and any(
        hasattr(kind, name) for name in ("columns", "__arrow_c_stream__")
    )


def get_frame_index(data: Any) -> object:
    """Return the index of a pandas frame, and None for other `data`."""
    return data.index if is_frame(data) and hasattr(data, "iloc") else None


def read_frame(data: Any, job: Job = NULL_JOB) -> CaseTable:
    """Return the table of a data frame. The named levels of a pandas index become columns."""
    frame = wrap_frame(data)
    if (index := nw.maybe_get_index(frame)) is not None and (
        levels := [name for name in index.names if name is not None and name not in frame.columns]
    ):
        frame = nw.from_native(data.reset_index(levels), eager_only=True)
    columns, notices = list[Column](), list[str]()
    for name, series in zip(
        build_column_names(list(map(str, frame.columns))), frame.iter_columns(), strict=True
    ):
        job.check()
        job.report_progress(len(columns) / frame.shape[1], name)
        if (column := encode_series(name, series)) is None:
            notices.append(
                gettext("Column '{column}' was left out. It holds lists, records or bytes.").format(
                    column=name
                )
            )
        else:
            columns.append(column)
    if not columns:
        raise DataError(gettext("The table has no column of texts or numbers."))
    return CaseTable(tuple(columns), np.arange(1, len(frame) + 1), notices=tuple(notices))


def wrap_frame(data: Any) -> nw.DataFrame[Any]:
    try:
        frame = nw.from_native(data, pass_through=True, allow_series=True)
    except nw.exceptions.DuplicateError:
        raise DataError(gettext("The table has two columns with the same name. Rename one.")) from None
    if isinstance(frame, nw.LazyFrame):
        return frame.collect()
    if isinstance(frame, nw.DataFrame):
        return frame
    if frame is data and hasattr(data, "__arrow_c_stream__") and (backend := find_arrow_backend()):
        return nw.from_arrow(data, backend=backend)
    raise DataError(gettext("Expected a table with columns, got {kind}.").format(kind=type(data).__name__))


def encode_array(name: str, cells: Iterable[object]) -> Column | None:
    """Return the column of a library's series or of a numeric array, and None for other `cells`."""
    if type(cells) is np.ndarray:
        is_numeric = cells.ndim == 1 and cells.dtype.kind in "fiu"
        return _encode_numbers(name, cells, np.ones(len(cells), np.bool_)) if is_numeric else None
    if not hasattr(cells, "to_numpy"):
        return None
    series: object = nw.from_native(cells, pass_through=True, allow_series=True)
    return encode_series(name, series) if isinstance(series, nw.Series) else None


def encode_series(name: str, series: nw.Series[Any]) -> Column | None:
    """Return the column, or None if the cells are not scalars."""
    dtype = series.dtype
    if dtype.is_nested() or dtype == nw.Binary:
        return None
    is_present = ~series.is_null().to_numpy()
    present = series if is_present.all() else series.drop_nulls()
    if dtype.is_float() or dtype.is_integer():
        return _encode_numbers(name, present.to_numpy(), is_present)
    is_dictionary = dtype in (nw.Categorical, nw.Enum)
    if series.implementation.is_pandas_like():
        native = present.to_native()
        try:
            codes, values = (native.cat.codes, native.cat.categories) if is_dictionary else native.factorize()
        except TypeError:  # unhashable cells
            return None
        return _build_column(name, values.tolist(), np.asarray(codes), is_present, is_dictionary)
    if is_dictionary and series.implementation.is_pyarrow():
        array = series.to_native().combine_chunks().drop_null()  # the chunks' dictionaries are unified
        return _build_column(name, array.dictionary.to_pylist(), array.indices.to_numpy(), is_present, True)
    if is_dictionary:
        present = present.cast(nw.String)
    # Of Polars' two types, only Enum declares categories.
    is_enum = isinstance(dtype, nw.Enum)
    values = (
        list(dtype.categories)
        if isinstance(dtype, nw.Enum)
        else present.unique(maintain_order=True).to_list()
    )
    if not len(present):
        return _build_column(name, values, np.zeros(0, np.int64), is_present, is_enum)
    codes = present.replace_strict(values, list(range(len(values))), return_dtype=nw.Int64).to_numpy()
    return _build_column(name, values, codes, is_present, is_enum)


def _encode_numbers(name: str, numbers: NDArray[Any], is_present: NDArray[np.bool_]) -> Column:
    """Encode `numbers`, which are those of the rows in `is_present`."""
    if numbers.dtype.kind == "f" and (is_nan := np.isnan(numbers)).any():
        is_present = is_present.copy()
        is_present[is_present] = ~is_nan
        numbers = numbers[~is_nan]
    values = np.unique(numbers)
    has_long_identifiers = numbers.dtype.kind != "f" and (np.abs(values) >= MAX_EXACT_INTEGER).any()
    if len(values) <= MAX_TEXTS_BEFORE_NUMERIC_STORAGE or has_long_identifiers:
        return _build_column(name, list(values), values.searchsorted(numbers), is_present)
    if numbers.dtype == np.float32:
        numbers, values = _widen_to_decimals(numbers), _widen_to_decimals(values)
    # As in a file's column, some values stay texts, from which the column's usage is inferred.
    values = np.union1d(values[:MAX_TEXTS_BEFORE_NUMERIC_STORAGE], values[np.isinf(values)]).astype(
        np.float64
    )
    numeric_values = np.full(len(is_present), np.nan)
    numeric_values[is_present] = numbers
    is_text = (numeric_values <= values[MAX_TEXTS_BEFORE_NUMERIC_STORAGE - 1]) | np.isinf(numeric_values)
    column = _build_column(name, values.tolist(), values.searchsorted(numeric_values[is_text]), is_text)
    numeric_values[is_text] = np.nan
    return column.replace(numeric_values=numeric_values)


@np.errstate(divide="ignore", invalid="ignore", over="ignore")
def _widen_to_decimals(numbers: NDArray[np.float32]) -> Floats:
    """Return `numbers` as doubles, with 0.7 rather than 0.699999988, which is below a bin's bound of 0.7."""
    widened = numbers.astype(np.float64)
    scales = 10 ** (_FLOAT32_DIGITS - 1 - np.floor(np.log10(np.abs(widened))))
    decimals = np.rint(widened * scales) / scales
    return np.where(decimals.astype(np.float32) == numbers, decimals, widened)


def _build_column(
    name: str,
    values: Sequence[object],
    codes: NDArray[np.integer],
    is_present: NDArray[np.bool_],
    is_categorical: bool = False,
) -> Column:
    """`codes` index `values`, and are those of the rows in `is_present`."""
    code_by_text = {"": 0}
    recoding = [code_by_text.setdefault(normalize_text(format_value(v)), len(code_by_text)) for v in values]
    all_codes = np.zeros(len(is_present), np.min_scalar_type(len(code_by_text)))
    all_codes[is_present] = np.array(recoding, all_codes.dtype)[codes]
    return Column(name, tuple(code_by_text), all_codes, decimal=".", is_categorical=is_categorical)
