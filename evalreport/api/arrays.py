"""Options that are given a column's values in place of its name.

The values become columns of the table, and the options their names. So the rest of the audit, and the config that
a report stores, see only names. An option takes a column if its placeholder says so, which holds for any task's.
"""

from collections.abc import Mapping
from typing import Any

from evalreport.api.assembly import Assembly
from evalreport.api.label_sets import with_label_sets
from evalreport.api.probabilities import Matrix, class_names, proba_option
from evalreport.api.values import is_array, is_frame, own_name
from evalreport.core import limits
from evalreport.core.config import config_model
from evalreport.core.errors import InputError
from evalreport.core.options import is_repeatable

_FOR_A_MATRIX = {
    "score": "For a column of each class, pass proba= with classes=; for several models, map each name to scores.",
    "label": "Give one value for each row: for one-hot labels, label=y.argmax(axis=1).",
    "slice": "Give one value for each row, or a frame or a mapping, whose columns have names.",
    "feature": "Give one value for each row, or a frame or a mapping, whose columns have names.",
}


def with_arrays(table: Any, options: Mapping[str, Any], classes: Any) -> tuple[Any, dict[str, Any]]:
    """The table with the options' arrays as further columns, and the options with those columns' names."""
    if is_array(table) and not is_frame(table) and not isinstance(table, list | tuple) and hasattr(table, "ndim"):
        raise InputError("An array is not a table. Name what it holds, as in audit(label=y, score=p).")
    binder = _Binder(Assembly(table), options, None if classes is None else class_names(classes))
    if table is None and ("tables" in options or ("config" in options and not is_array(options.get("label")))):
        binder.assembly.is_elsewhere = True
    if (of_sets := with_label_sets(binder.assembly, options, binder.classes)) is not None:
        binder.options, binder.classes = of_sets, None
    bound = binder.bound()
    assembly = binder.assembly
    return (assembly.table() if assembly.added or assembly.frame is not None else table), bound


class _Binder:
    """Puts each option's arrays into the assembly, and their names in their place."""

    def __init__(self, assembly: Assembly, options: Mapping[str, Any], classes: list[str] | None) -> None:
        self.assembly, self.options, self.classes = assembly, dict(options), classes
        self.matrices: dict[str | None, Matrix] = {}  # class probabilities, by model
        self.orders: list[list[str]] = []  # the names in each mapping so far

    def bound(self) -> dict[str, Any]:
        """The options, with names in place of arrays."""
        single: list[str] = []
        several: list[str] = []
        keyed: list[str] = []
        for name, field in config_model().model_fields.items():
            placeholder = field.title or ""
            if name not in self.options:
                continue
            if placeholder.endswith("=COL"):
                keyed.append(name)
            elif placeholder == "AMOUNT" or placeholder.startswith("COL"):
                (several if is_repeatable(field) else single).append(name)
        # Single columns come first, since their length settles what a list means elsewhere.
        for names, bind in ((single, self._single), (keyed, self._keyed), (several, self._several)):
            for name in names:
                self.options[name] = bind(name, self.options[name])
        if self.matrices:
            labels = self.assembly.column(self.options["label"]) if "label" in self.options else None
            self.options["proba"] = proba_option(self.matrices, self.classes, labels, self.assembly)
        elif self.classes is not None:
            raise InputError(
                "classes= names the columns of a matrix of probabilities, and none is given. Pass "
                "proba=model.predict_proba(X), or drop classes=; positive= names the class of a lone score."
            )
        return self.options

    def _single(self, option: str, value: Any) -> Any:
        """An option with one column."""
        if not is_array(value):
            return value
        return self._add_vector(option, self._matrix(f"{option}=", value), own_name(value))

    def _keyed(self, option: str, value: Any) -> Any:
        """An option with a column for each key, as `proba` has for each class."""
        if not isinstance(value, Mapping):
            if not is_array(value) or _all_text(value):
                return value
            if option != "proba":
                raise InputError(f"{option}= takes a mapping from each key to its column.")
            self._keep_probabilities(option, {None: self._matrix("proba=", value)})
            return {}
        arrays = {
            key: self._matrix(f"{option}[{str(key)!r}]", item)
            for key, item in value.items()
            if is_array(item) and not _all_text(item)
        }
        if option == "proba" and any(len(matrix.columns) > 1 for matrix in arrays.values()):
            if len(arrays) < len(value):
                raise InputError("proba= maps either each model to a matrix, or each class to a column. It mixes them.")
            self._keep_probabilities(option, {str(model): matrix for model, matrix in arrays.items()})
            return {}
        prefix = "p" if option == "proba" else option
        named = {key: self._add_vector(option, matrix, f"{prefix}_{key}") for key, matrix in arrays.items()}
        return {**value, **named}

    def _several(self, option: str, value: Any) -> Any:
        """An option with any number of columns: one for each model, or for each slice."""
        if isinstance(value, Mapping) and any(map(is_array, value.values())):
            return self._named(option, {str(name): item for name, item in value.items()})
        if not is_array(value) or self._is_names(value):
            return value
        if self._is_list_of_columns(value):
            return [self._listed(option, number, item) for number, item in enumerate(value, 1)]
        matrix = self._matrix(f"{option}=", value)
        if len(matrix.columns) == 1:
            return [self._add_vector(option, matrix, own_name(value))]
        if option == "score" and self._is_probabilities(matrix):
            self._keep_probabilities(option, {None: matrix})
            return []
        if matrix.is_named:
            return [self.assembly.add(column, column.name, option) for column in matrix.columns]
        raise _too_wide(option, matrix)

    def _listed(self, option: str, number: int, item: Any) -> Any:
        if not is_array(item):
            return item
        matrix = self._matrix(f"{option}[{number - 1}]", item)
        return self._add_vector(option, matrix, own_name(item) or f"{option}_{number}")

    def _named(self, option: str, arrays: dict[str, Any]) -> list[str]:
        """A mapping from name to values. Options pair up in order, so the same names take the same order."""
        if not all(map(is_array, arrays.values())):
            raise InputError(f"{option}= maps each name to its values. For columns of the table, give a list of names.")
        order = next((names for names in self.orders if set(names) == set(arrays)), list(arrays))
        matrices = {name: self._matrix(f"{option}[{name!r}]", arrays[name]) for name in order}
        if option == "score" and all(map(self._is_probabilities, matrices.values())):
            self._keep_probabilities(option, dict(matrices.items()))
            return []
        self.orders.append(order)
        return [self._add_vector(option, matrix, name, is_chosen=True) for name, matrix in matrices.items()]

    def _is_names(self, value: Any) -> bool:
        """Whether a list names columns, as opposed to holding one column's values."""
        if not isinstance(value, list | tuple) or not all(type(item) is int or isinstance(item, str) for item in value):
            return False
        assembly, has_repeats = self.assembly, len(set(value)) < len(value)
        if assembly.is_elsewhere:
            return not (has_repeats and len(value) > limits.MODELS)
        if len(value) == assembly.rows and has_repeats:
            return False
        if all(assembly.column(item) is not None for item in set(value)):
            return True
        return assembly.frame is not None and len(value) != assembly.rows and not has_repeats  # a misspelt name

    def _is_list_of_columns(self, value: Any) -> bool:
        """Whether a list holds columns, as opposed to single values or the rows of a matrix."""
        return isinstance(value, list | tuple) and len(value) != self.assembly.rows and any(map(is_array, value))

    def _is_probabilities(self, matrix: Matrix) -> bool:
        """Whether a matrix that is given as the score has a column for each class, and not for each model."""
        return len(matrix.columns) > 1 and (self.classes is not None or matrix.rows_sum_to_one)

    def _keep_probabilities(self, option: str, matrices: dict[str | None, Matrix]) -> None:
        """Sets the matrices aside for `proba`, which is filled once every other option is bound."""
        if option != "proba" and (self.matrices or self.options.get("proba")):
            raise InputError("Give either score= or proba=, not both.")
        self.matrices = matrices
        self.orders.append([model for model in matrices if model is not None])

    def _matrix(self, what: str, value: Any) -> Matrix:
        return Matrix(what, self.assembly.read(what, value), is_frame(value))

    def _add_vector(self, option: str, matrix: Matrix, name: str | None, is_chosen: bool = False) -> str:
        if len(matrix.columns) > 1:
            raise _too_wide(option, matrix)
        column = matrix.columns[0]
        return self.assembly.add(column, name or (column.name if matrix.is_named else option), option, is_chosen)


def _all_text(value: Any) -> bool:
    return isinstance(value, list | tuple) and all(isinstance(item, str) for item in value)


def _too_wide(option: str, matrix: Matrix) -> InputError:
    advice = _FOR_A_MATRIX.get(option, "Give one value for each row.")
    return InputError(f"{matrix.what} has {len(matrix.columns)} columns. {advice}")
