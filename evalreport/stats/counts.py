"""Figures of a confusion matrix, for two classes or many. Influences are derivatives in the weight of a cell."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from evalreport.core.messages import word
from evalreport.data.confusion import Confusion
from evalreport.data.rows import Array, Rows
from evalreport.stats.estimate import ByCell, Estimate, Influence, undefined
from evalreport.stats.macro_average import ClassFigures

PerCell = Callable[[Array, Array], Array]  # a number for each pair of a true and a predicted class
NO_POSITIVES = word("no row is positive")
NO_NEGATIVES = word("no row is negative")
NONE_ANSWERED = word("no row is answered")
NONE_FLAGGED = word("no row is predicted positive")

# Each rate is hits / (of_label * rows of the class + of_predicted * rows predicted as it), with these two factors.
RATES = {"precision": (0.0, 1.0), "recall": (1.0, 0.0), "f1": (0.5, 0.5)}
_SMALL_TABLE = 256  # cells whose influence is looked up, not worked out for each row
_EMPTY = {
    "precision": word("no row is predicted as this class"),
    "recall": word("no row has this class"),
    "f1": word("no row has this class or is predicted as it"),
}


@dataclass(frozen=True)
class _Agreement:
    """How often labels and predictions agree, as shares of all rows."""

    observed: float
    chance: float  # what independent labels and predictions would give
    labels: Array  # each class's share of the labels
    predictions: Array  # both end with the share of refusals, which is 0 among the labels


@dataclass(frozen=True)
class _Cells:
    """Numbers the pairs of a true and a predicted class."""

    of_rows: Influence
    labels: Array  # by cell
    predictions: Array


def _cells(confusion: Confusion, decide: Influence, label: str) -> _Cells | None:
    """None where they are too many. A rule that always predicts one class has just a cell for each true class."""
    classes, predicted = confusion.classes, confusion.predicted
    width = classes + confusion.has_refusals
    if len(predicted) and classes <= _SMALL_TABLE and (predicted == predicted[0]).all():
        return _Cells(lambda rows: rows[label].astype(np.uint8), np.arange(classes), np.full(classes, predicted[0]))
    if classes * width > _SMALL_TABLE:
        return None

    def cell_of(rows: Rows) -> Array:
        return rows[label].astype(np.uint8) * width + decide(rows).astype(np.uint8)

    return _Cells(cell_of, *np.divmod(np.arange(classes * width), width))


class Counts:
    """The estimates that a confusion matrix gives. `decide` returns the predicted class of each of its rows.

    A refusal is a miss for its row's class, and a prediction of none.
    """

    def __init__(self, confusion: Confusion, decide: Influence, label: str = "label") -> None:
        """`label` is the column of the true classes."""
        self.confusion, self.decide, self.label = confusion, decide, label
        self.hits, self.support, self.predicted = confusion.margins(confusion.weight)
        self._squares = confusion.margins(confusion.square)  # the same three sums, of the squared weights
        self.total = confusion.total
        self._cells = _cells(confusion, decide, label)

    def _of_rows(self, per_cell: PerCell) -> Influence:
        """Gives each row the number of its cell."""
        cells, decide, label = self._cells, self.decide, self.label
        if cells:
            return ByCell(cells.of_rows, lambda: per_cell(cells.labels, cells.predictions))
        return lambda rows: per_cell(rows[label].astype(np.intp), decide(rows).astype(np.intp))

    def _estimate(self, value: float, influence: PerCell) -> Estimate:
        """A figure, given the influence of a row in each cell."""
        confusion = self.confusion
        variance = float(confusion.square @ influence(confusion.label, confusion.predicted) ** 2)
        return Estimate(float(value), self._of_rows(influence), variance, confusion.size)

    def _from_slopes(self, value: float, by_hit: Array, by_label: Array, by_predicted: Array) -> Estimate:
        """A figure, from its derivatives in each class's hits, true rows and predicted rows."""

        def influence(label: Array, predicted: Array) -> Array:
            return by_hit[label] * (label == predicted) + by_label[label] + by_predicted[predicted]

        return self._estimate(value, influence)

    def mean(self, amount: PerCell) -> Estimate:
        """The mean over rows of an amount that depends on the true and the predicted class."""
        total = self.total
        value = float(self.confusion.weight @ amount(self.confusion.label, self.confusion.predicted)) / total
        return self._estimate(value, lambda label, predicted: (amount(label, predicted) - value) / total)

    def accuracy(self) -> Estimate:
        return self.mean(lambda label, predicted: (label == predicted) * 1.0)

    def answers(self) -> dict[str, Estimate]:
        """The share of rows that are answered and the accuracy on those, by metric name."""
        refusal = self.confusion.classes
        answer_rate = self.mean(lambda _, predicted: (predicted != refusal) * 1.0)
        if not (answered := float(self.predicted.sum())):
            return {"answer_rate": answer_rate, "accuracy_answered": undefined(NONE_ANSWERED)}
        value = min(1.0, float(self.hits.sum()) / answered)
        accuracy = self._estimate(
            value, lambda label, predicted: (predicted != refusal) * ((label == predicted) - value) / answered
        )
        return {"answer_rate": answer_rate, "accuracy_answered": self._of_answered(accuracy)}

    def _of_answered(self, estimate: Estimate) -> Estimate:
        """An estimate that rests on the answered rows alone."""
        if not self.confusion.has_refusals:
            return estimate
        refusal = self.confusion.classes
        size = float(self.predicted.sum() ** 2 / self._squares[2].sum())
        return replace(estimate, size=size, among=self._of_rows(lambda _, predicted: predicted != refusal))

    def rate(self, name: str, code: int, empty: str | None = None) -> Estimate:
        """One class's precision, recall or F1, as a ratio estimator. `empty` is the reason if it has no rows."""
        of_label, of_predicted = RATES[name]
        base = float(of_label * self.support[code] + of_predicted * self.predicted[code])
        if not base:
            return undefined(empty or _EMPTY[name])
        value = min(1.0, float(self.hits[code]) / base)

        def influence(label: Array, predicted: Array) -> Array:
            has, gets = label == code, predicted == code
            return ((has & gets) - value * (of_label * has + of_predicted * gets)) / base

        def among(label: Array, predicted: Array) -> Array:
            return ((label == code) & (of_label > 0)) | ((predicted == code) & (of_predicted > 0))

        variance, size = map(float, self._variance_and_size(name, code, value, base))
        return Estimate(value, self._of_rows(influence), variance, size, self._of_rows(among))

    def _variance_and_size(self, name: str, codes: Any, rate: Any, base: Any) -> tuple[Any, Any]:
        """A rate's variance and Kish's effective number of its rows, for one class or an array of them."""
        of_label, of_predicted = RATES[name]
        # The squared influences, summed over the hits, the misses and the false alarms.
        hit, labelled, predicted = (squares[codes] for squares in self._squares)
        of_errors = of_label**2 * (labelled - hit) + of_predicted**2 * (predicted - hit)
        variance = abs((1 - rate) ** 2 * hit + rate**2 * of_errors) / base**2  # rounding may take it under zero
        return variance, base**2 / (of_label * labelled + of_predicted * predicted)

    def false_rate(self, code: int, empty: str) -> Estimate:
        """The share of other classes' rows that are predicted as this one. `empty` is the reason if they have none."""
        confusion = self.confusion
        others = confusion.label != code
        base = float(confusion.weight[others].sum())
        if not base:
            return undefined(empty)
        value = float(confusion.weight[others & (confusion.predicted == code)].sum()) / base
        estimate = self._estimate(
            value, lambda label, predicted: (label != code) * ((predicted == code) - value) / base
        )
        size = base**2 / float(confusion.square[others].sum())
        return replace(estimate, size=size, among=self._of_rows(lambda label, _: label != code))

    def average(self, name: str, weighted: bool) -> Estimate:
        """The macro average of a rate over the classes where it is defined, or the average weighted by support."""
        of_label, of_predicted = RATES[name]
        base = of_label * self.support + of_predicted * self.predicted
        defined = base > 0
        shares = defined * (self.support if weighted else 1.0)
        if not (total := shares.sum()):
            return undefined(word("it is undefined for every class"))
        base = np.where(defined, base, 1)
        rates = self.hits / base
        value = min(1.0, shares @ rates / total)
        by_hit = shares / total / base
        by_base = -by_hit * rates
        by_share = weighted * defined * (rates - value) / total  # a row also adds to its class's part in the average
        by_predicted = np.append(by_base * of_predicted, 0.0)  # a refusal predicts no class
        estimate = self._from_slopes(value, by_hit, by_base * of_label + by_share, by_predicted)
        classes = None
        if not weighted:
            variances, sizes = self._variance_and_size(name, defined, rates[defined], base[defined])
            classes = ClassFigures.of_rates(name, rates[defined], variances, sizes)
        return replace(estimate, classes=classes, left_out=tuple(np.flatnonzero(~defined).tolist()))

    def _agreement(self) -> _Agreement:
        labels = np.append(self.support, 0.0) / self.total
        predictions = np.append(self.predicted, self.confusion.refused.sum()) / self.total
        return _Agreement(self.hits.sum() / self.total, np.dot(labels, predictions), labels, predictions)

    def _from_shares(self, value: float, by_hit: float, by_label: Array, by_predicted: Array) -> Estimate:
        """A figure between -1 and 1, from its derivatives in the shares of `_Agreement`."""
        shares = self._agreement()
        centre = by_hit * shares.observed + by_label @ shares.labels + by_predicted @ shares.predictions
        slopes = (np.full(len(shares.labels), by_hit), by_label - centre, by_predicted)
        return self._from_slopes(min(1.0, max(-1.0, value)), *(slope / self.total for slope in slopes))

    def kappa(self) -> Estimate:
        """Cohen's kappa. Its variance is that of Fleiss, Cohen and Everitt (1969)."""
        shares = self._agreement()
        if np.count_nonzero(shares.labels + shares.predictions) < 2:
            return undefined(word("every row has, and is predicted as, one class"))
        room = 1 - shares.chance
        value = (shares.observed - shares.chance) / room
        by_chance = (value - 1) / room
        return self._from_shares(value, 1 / room, by_chance * shares.predictions, by_chance * shares.labels)

    def kappa_quadratic(self, positions: Array) -> Estimate:
        """Cohen's kappa on the answered rows, where an error weighs the squared distance between the two classes.

        It is 1 - observed / expected: the mean of that square, and its mean were labels and predictions independent.
        """
        confusion, refusal = self.confusion, self.confusion.classes
        weight = confusion.weight * (confusion.predicted != refusal)
        if not (total := float(weight.sum())):
            return undefined(NONE_ANSWERED)
        if len(np.union1d(confusion.label[weight > 0], confusion.predicted[weight > 0])) < 2:
            return undefined(word("every row has, and is predicted as, one class"))
        place = np.append(positions, 0.0)
        place -= weight @ place[confusion.label] / total  # so that the labels' mean is 0
        truths, answers = place[confusion.label], place[confusion.predicted]
        observed, expected = weight @ (truths - answers) ** 2 / total, weight @ (truths**2 + answers**2) / total
        mean_answer = weight @ answers / total

        def influence(label: Array, predicted: Array) -> Array:
            truth, answer = place[label], place[predicted]
            on_expected = truth**2 + answer**2 - 2 * truth * mean_answer
            return (
                (predicted != refusal) * (observed / expected * on_expected - (truth - answer) ** 2) / expected / total
            )

        return self._of_answered(self._estimate(max(-1.0, 1 - observed / expected), influence))

    def mcc(self) -> Estimate:
        """Matthews' correlation coefficient, in Gorodkin's (2004) form for any number of classes."""
        shares = self._agreement()
        labels, predictions = shares.labels, shares.predictions
        label_spread, prediction_spread = labels @ (1 - labels), predictions @ (1 - predictions)
        has_one_class = min(np.count_nonzero(labels), np.count_nonzero(predictions)) < 2
        if has_one_class or min(label_spread, prediction_spread) <= 0:
            return undefined(word("the labels or the predictions hold only one class"))
        scale = math.sqrt(label_spread * prediction_spread)
        value = (shares.observed - shares.chance) / scale
        by_label = -predictions / scale + value * labels / label_spread
        by_predicted = -labels / scale + value * predictions / prediction_spread
        return self._from_shares(value, 1 / scale, by_label, by_predicted)

    def overall(self) -> dict[str, Estimate]:
        """The figures of all classes together, by metric name."""
        return {
            "accuracy": self.accuracy(),
            "balanced_accuracy": self.average("recall", weighted=False),
            "mcc": self.mcc(),
            "kappa": self.kappa(),
        }

    def binary(self) -> dict[str, Estimate]:
        """The figures of two classes, of which class 1 is the positive one, by metric name."""
        recall, specificity = self.rate("recall", 1, NO_POSITIVES), self.rate("recall", 0, NO_NEGATIVES)
        cells = {"tp": (1, 1), "fp": (0, 1), "fn": (1, 0), "tn": (0, 0)}
        estimates = {name: Estimate(self.confusion.cell(*cell)) for name, cell in cells.items()} | self.overall()
        if reason := recall.reason or specificity.reason:
            estimates["balanced_accuracy"] = undefined(reason)
        fpr, fnr = specificity.scaled(-1, 1), recall.scaled(-1, 1)
        if self.confusion.has_refusals:  # a refusal is neither a true nor a false answer
            fpr, fnr = self.false_rate(1, NO_NEGATIVES), self.false_rate(0, NO_POSITIVES)
        return estimates | {
            "precision": self.rate("precision", 1, NONE_FLAGGED),
            "recall": recall,
            "specificity": specificity,
            "npv": self.rate("precision", 0, word("no row is predicted negative")),
            "fpr": fpr,
            "fnr": fnr,
            "selection_rate": self.mean(lambda _, predicted: (predicted == 1) * 1.0),
            "f1": self.rate("f1", 1, word("no row is positive or predicted positive")),
        }
