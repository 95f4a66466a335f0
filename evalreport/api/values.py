"""Turns arrays, series, frames and lists into Polars columns, and checks that their rows line up."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from evalreport.core.errors import InputError
from evalreport.ingest.sources.frames import to_lazy_frame


def is_frame(value: Any) -> bool:
    """Whether it is a table in memory: a Polars or pandas frame, or Arrow's like."""
    return hasattr(type(value), "columns") or hasattr(type(value), "schema")


def is_array(value: Any) -> bool:
    """Whether it holds a value, or a row of values, for each row: a list, an array, a series or a frame."""
    if isinstance(value, list | tuple | range) or is_frame(value):
        return True
    converts = hasattr(value, "__array__") or hasattr(value, "__arrow_c_stream__")
    return converts and getattr(value, "ndim", 1) > 0


def own_name(value: Any) -> str | None:
    """The name that a series bears, if any."""
    name = getattr(value, "name", None)
    return name if isinstance(name, str) and name.strip() else None


def columns_of(value: Any, what: str) -> list[pl.Series]:
    """The one column of a vector, or each column of a matrix or a frame. `what` names the value in an error."""
    if is_frame(value):
        return to_lazy_frame(value.reset_index(drop=True) if _is_pandas(value) else value).collect().get_columns()
    if _is_pandas(value):
        column = to_lazy_frame(value.reset_index(drop=True).to_frame("values")).collect().to_series()
    elif isinstance(value, pl.Series):
        column = value
    elif hasattr(value, "__arrow_c_stream__") or hasattr(value, "__arrow_c_array__"):
        column = pl.Series(value)
    elif isinstance(value, list | tuple | range):
        column = _from_objects(list(value), what)
    else:
        array = np.asanyarray(value)
        if array.ndim > 2:
            raise InputError(f"{what} has the shape {array.shape}. Give one value, or one row of values, for each row.")
        return [_from_numpy(vector, what) for vector in (array.T if array.ndim == 2 else [array])]
    return _spread(column, what) if isinstance(column.dtype, pl.List | pl.Array) else [column]


def are_positions(names: Sequence[str]) -> bool:
    """Whether a frame's column names are only those that pandas or Polars gives to bare columns."""
    positions = [str(index) for index in range(len(names))]
    return list(names) in (positions, [f"column_{index}" for index in positions])


def _spread(lists: pl.Series, what: str) -> list[pl.Series]:
    """A column of lists as the columns of a matrix."""
    lists = lists.arr.to_list() if isinstance(lists.dtype, pl.Array) else lists
    widths = lists.list.len().drop_nulls().unique().sort()
    if len(widths) != 1:
        raise InputError(f"{what} has rows of different lengths. Give every row as many values.")
    return [lists.list.get(index, null_on_oob=True) for index in range(widths[0])]


def _from_numpy(vector: Any, what: str) -> pl.Series:
    if np.ma.is_masked(vector):
        return _from_numpy(vector.data, what).scatter(np.flatnonzero(vector.mask), None)
    vector = np.asarray(vector)
    if vector.dtype.kind in "biuf":
        return pl.Series(vector.astype(np.float32) if vector.dtype == np.float16 else vector)
    if vector.dtype.kind == "M":
        return pl.Series(vector.astype("datetime64[us]"))
    return _from_objects(vector.tolist(), what)


def _from_objects(items: list[Any], what: str) -> pl.Series:
    """Python objects as a column. Numbers mixed with text become text, as they would in a file."""
    if set(map(type, items)) not in ({float}, {int}, {str}, {bool}):
        items = [_plain(item) for item in items]
    kinds = set(map(type, items)) - {type(None)}
    if kinds == {list}:
        return pl.Series([row and [_plain(item) for item in row] for row in items], strict=False)
    if list in kinds:
        raise InputError(f"{what} mixes single values with lists. Give one value for each row.")
    if float in kinds and kinds <= {bool, int, float}:
        return pl.Series([None if item is None else float(item) for item in items], dtype=pl.Float64)
    if len(kinds) == 1:
        try:
            if (column := pl.Series(items)).dtype != pl.Object:
                return column
        except (TypeError, OverflowError):  # such as whole numbers too long for any integer type
            pass
    return pl.Series([None if item is None else str(item) for item in items], dtype=pl.String)


def _plain(item: Any) -> Any:
    """A built-in value in place of NumPy's, and None for each library's mark of a missing value."""
    if isinstance(item, np.datetime64):
        item = item.astype("datetime64[us]")
    item = item.tolist() if hasattr(item, "tolist") else item
    if type(item).__name__ in ("NAType", "NaTType") or (isinstance(item, float) and math.isnan(item)):
        return None
    if isinstance(item, bytes):
        return item.decode(errors="backslashreplace")
    return list(item) if isinstance(item, tuple) else item


def _is_pandas(value: Any) -> bool:
    return hasattr(type(value), "iloc")


class Alignment:
    """Rows are paired by position. This refuses values for which that would be wrong."""

    def __init__(self) -> None:
        self._lengths: dict[str, int] = {}
        self._indexes: dict[str, Any] = {}

    def check(self, what: str, value: Any, length: int) -> None:
        """Compares a value's length, and its pandas index if it has one, with those of the values before it."""
        for other, expected in self._lengths.items():
            if length != expected:
                raise InputError(
                    f"{what} has {length:,} rows, and {other} has {expected:,}. Give each the same rows, in one order."
                )
        self._lengths = self._lengths or {what: length}
        if _is_pandas(value):
            for other, index in self._indexes.items():
                _check_indexes({what: value.index, other: index})
            self._indexes[what] = value.index


def _check_indexes(indexes: Mapping[str, Any]) -> None:
    """An index of 0, 1, 2... is what pandas gives to bare values, so it clashes only with a shuffle of itself."""
    first, second = indexes.values()
    if first.equals(second):
        return
    same_rows = set(first) == set(second)
    if not same_rows and any(index.tolist() == list(range(len(index))) for index in (first, second)):
        return
    raise InputError(
        f"The pandas indexes of {' and '.join(indexes)} {'are in different orders' if same_rows else 'differ'}. "
        "Align them with .loc or .reindex, or pass .to_numpy() to pair their rows by position."
    )
