"""Matrices of class probabilities, as `predict_proba` returns them, turned into one column for each class."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from evalreport.api.assembly import Assembly
from evalreport.api.values import are_positions, columns_of, is_array
from evalreport.core.errors import InputError, quoted

_ROUNDING = 0.02  # how far from 1 a row of rounded probabilities may sum


@dataclass(frozen=True)
class Matrix:
    what: str  # its name in an error
    columns: list[pl.Series]
    is_named: bool  # it was a frame, whose columns have names

    @property
    def rows_sum_to_one(self) -> bool:
        if not all(column.dtype.is_numeric() for column in self.columns):
            return False
        sums = sum((column.cast(pl.Float64) for column in self.columns[1:]), self.columns[0].cast(pl.Float64))
        return bool(((sums.drop_nans() - 1).abs() <= _ROUNDING).all())


def class_names(classes: Any) -> list[str]:
    """The `classes` keyword as text."""
    columns = columns_of(classes, "classes=") if is_array(classes) else []
    if len(columns) != 1:
        raise InputError("classes= is a list of the classes, in the order of the matrix's columns: model.classes_.")
    names = [str(name) for name in columns[0]]
    if len(set(names)) < len(names):
        raise InputError(f"classes= names a class twice: {quoted(names)}. Name each once.")
    return names


def proba_option(
    matrices: Mapping[str | None, Matrix], classes: list[str] | None, labels: pl.Series | None, assembly: Assembly
) -> dict[str, str | list[str]]:
    """Adds the matrices' columns to the table, and returns the `proba` option that names them.

    `matrices` are by model. A lone matrix that names no model has the key None.
    """
    by_model = {model: _by_class(matrix, classes, labels) for model, matrix in matrices.items()}
    first, *others = by_model
    for model in others:
        if by_model[model].keys() != by_model[first].keys():
            raise InputError(
                f"{matrices[model].what} has the classes {quoted(by_model[model])}, and {matrices[first].what} has "
                f"{quoted(by_model[first])}. Give every model a column for every class."
            )
    if first is None:
        return {name: assembly.add(column, f"p_{name}", "proba") for name, column in by_model[first].items()}
    return {
        name: [assembly.add(columns[name], f"{model}_{name}", "proba", True) for model, columns in by_model.items()]
        for name in by_model[first]
    }


def _by_class(matrix: Matrix, classes: Sequence[str] | None, labels: pl.Series | None) -> dict[str, pl.Series]:
    """A matrix's columns, by their own names, else by `classes`, else by position if the labels are positions."""
    width = len(matrix.columns)
    if width < 2:
        raise InputError(f"{matrix.what} has one column. Give one for each class, or pass a lone score as score=.")
    if classes is not None and len(classes) != width:
        raise InputError(
            f"{matrix.what} has {width} columns, and classes= names {len(classes)}. Give one class for each column, "
            "in their order: model.classes_."
        )
    positions = [str(index) for index in range(width)]
    own = [column.name for column in matrix.columns]
    has_names = matrix.is_named and not are_positions(own)
    if has_names and (classes is None or set(own) == set(classes)):
        return dict(zip(own, matrix.columns, strict=True))
    if classes is None and labels is not None and not _number_classes(labels, width):
        raise InputError(
            f"{matrix.what} has {width} columns, and nothing says which class each is for. Pass classes=, in the "
            "columns' order: classes=model.classes_."
        )
    return dict(zip(classes or positions, matrix.columns, strict=True))


def _number_classes(labels: pl.Series, width: int) -> bool:
    """Whether the labels number the classes from 0. A negative one may be a code for no label."""
    known = labels.drop_nulls().unique()
    numbers = (known if known.dtype == pl.Boolean else known.cast(pl.String)).cast(pl.Float64, strict=False)
    if numbers.has_nulls():
        return False
    classes = {value for value in numbers.drop_nans() if value >= 0}
    return 0 in classes and classes <= set(range(width))
