"""Several labels a row, given in Python as an indicator matrix or as a collection of labels for each row."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from evalreport.api.assembly import Assembly
from evalreport.api.values import are_positions, columns_of, is_array, is_frame
from evalreport.core.errors import InputError

_COLLECTIONS = (list, tuple, set, frozenset, np.ndarray)


def with_label_sets(assembly: Assembly, options: Mapping[str, Any], classes: list[str] | None) -> dict[str, Any] | None:
    """The options with names in place of the labels' and the outputs' values. None where a row has one label."""
    bound, label = dict(options), _dense(options.get("label"))
    if not is_array(label):
        return None
    if (lists := _as_lists(label)) is not None:
        bound["label"] = _added(assembly, "label", label, lists)
    elif _is_indicator_matrix(label, may_be_one_hot=bool(options.get("task"))):
        classes = classes or _own_names(label) or [str(index) for index in range(len(columns_of(label, "label=")))]
        bound["tag"] = _columns(assembly, "label", {"": bound.pop("label")}, classes, single=True)
    else:
        return None

    if options.get("score") is not None and options.get("proba") is not None:
        raise InputError("Give either score= or proba=, not both.")
    for option, target in (("prediction", "tag_prediction"), ("score", "proba"), ("proba", "proba")):
        by_model = _by_model(options.get(option))
        if not by_model:
            continue
        del bound[option]
        listed = {model: _as_lists(value) if option == "prediction" else None for model, value in by_model.items()}
        if all(lists is not None for lists in listed.values()):
            bound[option] = [
                _added(assembly, model or option, by_model[model], lists)
                for model, lists in listed.items()
                if lists is not None
            ]
        else:
            bound[target] = _columns(assembly, option, by_model, classes, single=False)
    return bound


def _dense(value: Any) -> Any:
    """A sparse matrix as an array. So too the list of two-column matrices that a multi-output classifier gives."""
    if hasattr(value, "toarray"):
        return value.toarray()
    if isinstance(value, list) and value and all(getattr(item, "shape", ())[1:] == (2,) for item in value):
        return np.column_stack([item[:, 1] for item in value])
    return value


def _by_model(value: Any) -> dict[str, Any]:
    """Each model's matrix or lists. Empty where the option names columns, or gives a vector for each label."""
    if not isinstance(value, Mapping):
        value = _dense(value)
        is_names = isinstance(value, list | tuple) and all(isinstance(item, str) for item in value)
        return {"": value} if is_array(value) and not is_names else {}
    found = {str(model): _dense(item) for model, item in value.items()}
    are_wide = all(is_array(item) and (is_frame(item) or _holds_collections(item)) for item in found.values())
    return found if are_wide else {}


def _holds_collections(value: Any) -> bool:
    if isinstance(value, pl.Series):
        return isinstance(value.dtype, pl.List | pl.Array)
    is_iterable = hasattr(value, "__iter__") and not is_frame(value)
    return is_iterable and isinstance(next((row for row in value if row is not None), None), _COLLECTIONS)


def _as_lists(value: Any) -> pl.Series | None:
    """Each row's labels as a list of text. None for a vector, or for rows of as many numbers each: a matrix."""
    if getattr(value, "ndim", 1) > 1 or not _holds_collections(value):
        return None
    rows = [list(row) if isinstance(row, (*_COLLECTIONS, pl.Series)) else None for row in value]
    known = [row for row in rows if row is not None]
    widths = set(map(len, known))
    is_numeric = not any(isinstance(item, str) for item in known[0])
    are_sets = isinstance(next(iter(value)), set | frozenset)
    if len(widths) == 1 and not are_sets and (widths == {1} or (is_numeric and widths != {0})):
        return None
    return pl.Series([row and sorted(map(str, row)) for row in rows], dtype=pl.List(pl.String))


def _is_indicator_matrix(value: Any, may_be_one_hot: bool) -> bool:
    if not (is_frame(value) or _holds_collections(value)):
        return False
    columns = columns_of(value, "label=")
    if len(columns) < 2 or not all(column.dtype.is_numeric() or column.dtype == pl.Boolean for column in columns):
        return False
    matrix = np.array([column.cast(pl.Float64).to_numpy() for column in columns])
    are_flags = bool(((matrix == 0) | (matrix == 1) | np.isnan(matrix)).all())
    return are_flags and (may_be_one_hot or bool((matrix.sum(axis=0) != 1).any()))


def _own_names(value: Any) -> list[str]:
    """A frame's column names, unless they are only positions."""
    names = [column.name for column in columns_of(value, "")] if is_frame(value) else []
    return [] if are_positions(names) else names


def _added(assembly: Assembly, name: str, value: Any, lists: pl.Series) -> str:
    assembly.read(f"{name}=", lists.is_null())
    assembly.alignment.check(f"{name}=", value, len(lists))
    return assembly.add(lists, name, name)


def _columns(
    assembly: Assembly, option: str, by_model: Mapping[str, Any], classes: list[str] | None, single: bool
) -> dict[str, Any]:
    """Adds each matrix's columns, and returns their names by label: one name if `single`, else one for each model."""
    found: dict[str, list[str]] = {}
    for model, value in by_model.items():
        columns, own = assembly.read(f"{option}=", _dense(value)), _own_names(value)
        names = own if own and (not classes or set(own) == set(classes)) else classes
        if not names:
            raise InputError(
                f"Nothing says which label each column of {option}= is for. Pass classes=, in their order."
            )
        if len(names) != len(columns):
            raise InputError(f"{option}= has {len(columns)} columns for {len(names)} labels. Give one for each label.")
        for name, column in zip(names, columns, strict=True):
            found.setdefault(name, []).append(assembly.add(column, f"{model or option}_{name}", option))
    return {name: columns[0] if single else columns for name, columns in found.items()}
