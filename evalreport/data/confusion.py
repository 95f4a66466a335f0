"""How often each true class met each predicted class. Only the pairs that occur are kept."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evalreport.data.rows import Array


@dataclass(frozen=True)
class Confusion:
    """A predicted code equal to `classes` is a refusal to answer: a column of the matrix that is no class."""

    classes: int
    label: Array
    predicted: Array
    rows: Array
    weight: Array
    square: Array  # of the weights

    @classmethod
    def of(cls, classes: int, label: Array, predicted: Array, weight: Array | None = None) -> "Confusion":
        if classes == 2 and weight is None and predicted.max(initial=0) < 2:  # counting bits is ten times quicker
            hits, positives, flagged = map(np.count_nonzero, (np.logical_and(label, predicted), label, predicted))
            rows = np.array([len(label) - positives - flagged + hits, flagged - hits, positives - hits, hits], float)
            return cls._summed(2, np.array([0, 1, 3, 4]), rows, rows, rows)
        pairs = label.astype(np.intp) * (classes + 1) + predicted
        return cls._summed(classes, pairs, None, weight, None if weight is None else weight * weight)

    @classmethod
    def _summed(
        cls, classes: int, pairs: Array, rows: Array | None, weight: Array | None, square: Array | None
    ) -> "Confusion":
        """Sums items by their cell, which `pairs` numbers along rows that have a column for refusals.

        Without `rows` each item is one row, and without `weight` and `square` each row weighs 1.
        """
        cell_count = classes * (classes + 1)
        if cell_count > 4 * len(pairs) + 16:
            cells, pairs = np.unique(pairs, return_inverse=True)
        else:
            cells = np.arange(cell_count)
        counts = np.bincount(pairs, rows, len(cells)).astype(float)
        weights, squares = (
            counts if sums is None else np.bincount(pairs, sums, len(cells)) for sums in (weight, square)
        )
        occurs = counts > 0
        label, predicted = np.divmod(cells[occurs], classes + 1)
        return cls(classes, label, predicted, counts[occurs], weights[occurs], squares[occurs])

    def __add__(self, other: "Confusion") -> "Confusion":
        pairs = np.concatenate([part.label * (self.classes + 1) + part.predicted for part in (self, other)])
        sums = (np.concatenate([getattr(self, name), getattr(other, name)]) for name in ("rows", "weight", "square"))
        return self._summed(self.classes, pairs, *sums)

    def always(self, predicted: int) -> "Confusion":
        """The same labels, under a rule that always predicts one class."""
        pairs = self.label * (self.classes + 1) + predicted
        return self._summed(self.classes, pairs, self.rows, self.weight, self.square)

    def answered(self) -> "Confusion":
        """The same without the refusals."""
        kept = self.predicted != self.classes
        cells = (self.label, self.predicted, self.rows, self.weight, self.square)
        return Confusion(self.classes, *(part[kept] for part in cells))

    def margins(self, cells: Array) -> tuple[Array, Array, Array]:
        """Per class: the sum on the diagonal, in its row and in its column."""
        return (
            np.bincount(self.label, cells * (self.label == self.predicted), self.classes),
            np.bincount(self.label, cells, self.classes),
            np.bincount(self.predicted, cells, self.classes)[: self.classes],
        )

    @cached_property
    def has_refusals(self) -> bool:
        return bool((self.predicted == self.classes).any())

    @cached_property
    def refused(self) -> Array:
        """The weight of each true class's refusals."""
        return np.bincount(self.label, self.weight * (self.predicted == self.classes), self.classes)

    @cached_property
    def support(self) -> Array:
        return np.bincount(self.label, self.weight, self.classes)

    @cached_property
    def class_rows(self) -> Array:
        return np.bincount(self.label, self.rows, self.classes).astype(int)

    @cached_property
    def total(self) -> float:
        return float(self.weight.sum())

    @cached_property
    def size(self) -> float:
        """Kish's effective number of rows."""
        return self.total**2 / float(self.square.sum()) if self.total else 0.0

    def cell(self, label: int, predicted: int) -> float:
        return float(self.weight[(self.label == label) & (self.predicted == predicted)].sum())
