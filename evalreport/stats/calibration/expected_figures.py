"""Figures of rows that have no labels, from the risks that labelled rows teach.

This is confidence-based performance estimation, which NannyML calls CBPE. Here the calibration is a
logistic spline, fitted to cells of like rows. Its coefficients are drawn from their Laplace posterior and the labels
from the risks, so an interval covers both the luck of the labelled rows and that of the labels to come.
"""

from dataclasses import dataclass

import numpy as np

from evalreport.data.additive import Additive
from evalreport.data.rows import Array
from evalreport.data.search import EdgeIndex
from evalreport.stats.logistic import RidgeFit, expit, ridge_fit

DRAWS = 1_000
_LINE_SPREAD = 3.0  # the prior standard deviation of the intercept and the slope
_JUMP_SPREAD = 0.3  # that of the step in the log odds where the decision changes
_BEND_SPREADS = (0.03, 0.1, 0.3, 1.0)  # those tried for the spline's knots; the best evidence wins
_KNOTS = 16


@dataclass(frozen=True)
class Cells(Additive):
    """One class against the rest, summed over like rows. Arrays are indexed by the decision, then the score's bin."""

    weight: Array
    square: Array  # of the weights
    position: Array  # the weighted sum of the scores, on the scale of the calibration
    events: Array  # the weight of the rows that are of the class

    @classmethod
    def of(cls, edges: Array, position: Array, decided: Array, is_event: Array, weight: Array | None) -> "Cells":
        """A bin begins at its edge."""
        bins = len(edges) + 1
        cell = EdgeIndex(np.nextafter(edges, -np.inf)).positions(position) + bins * decided
        weight = np.ones(len(cell)) if weight is None else weight
        terms = (weight, weight * weight, weight * position, weight * is_event)
        return cls(*(np.bincount(cell, term, 2 * bins).reshape(2, bins) for term in terms))

    @property
    def size(self) -> Array:
        """Kish's effective number of rows."""
        return _ratio(self.weight**2, self.square, 0)

    @property
    def mean_position(self) -> Array:
        return _ratio(self.position, self.weight, 0)


class RiskCurve:
    """The risk of the class for each score and decision, as labelled cells show it."""

    def __init__(self, labelled: Cells, design_effect: float = 1.0) -> None:
        """`design_effect` is by how much entities multiply the variances."""
        self._design_effect = design_effect
        filled = labelled.weight > 0
        positions, size = labelled.mean_position[filled], labelled.size[filled] / design_effect
        shares = labelled.events[filled] / labelled.weight[filled]

        # The knots lie at equal steps of information, so that they crowd where the outcome is in doubt.
        order, doubt = positions.argsort(), size * (shares * (1 - shares) + 0.01)
        levels = np.cumsum(doubt[order]) / doubt.sum()
        self._knots = np.unique(positions[order][levels.searchsorted(np.arange(1, _KNOTS + 1) / (_KNOTS + 1))])
        self._range = positions.min(), positions.max()

        design = self._design(labelled)[filled]
        spreads = ([_LINE_SPREAD, _LINE_SPREAD, _JUMP_SPREAD, *[bend] * len(self._knots)] for bend in _BEND_SPREADS)
        self._fit = _best_fit(design, shares, size, [np.array(spread) ** -2 for spread in spreads])

    def _design(self, cells: Cells) -> Array:
        """For each cell: 1, the position, the decision, and a ramp about each knot. Nothing is extrapolated."""
        position = cells.mean_position.clip(*self._range)
        decided = np.broadcast_to([[-0.5], [0.5]], position.shape)
        corners = [self._range[0], *self._knots, self._range[1]]
        ramps = [
            ((position - low) / (high - low)).clip(0, 1) - 0.5 if high > low else np.zeros_like(position)
            for low, high in zip(corners[:-2], corners[2:], strict=True)
        ]
        return np.stack([np.ones_like(position), position, decided, *ramps], axis=-1)

    def expected_events(self, cells: Cells) -> Array:
        """The weight of each cell that is expected to be of the class."""
        return cells.weight * expit(self._design(cells) @ self._fit.coefficients)

    def drawn_events(self, cells: Cells, rng: "np.random.Generator") -> Array:
        """`DRAWS` outcomes that the labels may show, along a new first axis."""
        noise = rng.standard_normal((len(self._fit.coefficients), DRAWS))
        drawn = self._fit.coefficients[:, None] + np.linalg.solve(np.linalg.cholesky(self._fit.curvature).T, noise)
        risks = np.moveaxis(expit(self._design(cells) @ drawn), -1, 0)
        trials = np.maximum(np.rint(cells.size / self._design_effect), cells.weight > 0).astype(np.int64)
        return _ratio(cells.weight, trials, 0) * rng.binomial(trials, risks)


def _best_fit(design: Array, shares: Array, size: Array, priors: list[Array]) -> RidgeFit:
    """The fit under the prior precisions with the highest marginal likelihood, by Laplace's approximation."""
    fits = [ridge_fit(design, shares, size, prior) for prior in priors]
    evidence = [
        (np.log(prior).sum() - np.linalg.slogdet(fit.curvature)[1]) / 2 - fit.loss
        for prior, fit in zip(priors, fits, strict=True)
    ]
    return fits[int(np.argmax(evidence))]


def _ratio(top: Array, bottom: Array, empty: float = np.nan) -> Array:
    return np.where(bottom > 0, top / np.where(bottom > 0, bottom, 1), empty)


def figures_of_class(weight: Array, events: Array) -> dict[str, Array]:
    """One class's figures against the rest, by metric name. `events` may have leading axes, which the figures keep."""
    total, flagged = weight.sum(), weight[1].sum()
    hits, positives = events[..., 1, :].sum(-1), events.sum((-2, -1))
    rejections = total - positives - flagged + hits
    recall, specificity = _ratio(hits, positives), _ratio(rejections, total - positives)

    # From the highest bin down. Rows of one bin count as tied.
    found, rows = events.sum(-2)[..., ::-1], weight.sum(0)[::-1]
    above = found.cumsum(-1)
    wins = ((above - found / 2) * (rows - found)).sum(-1)
    return {
        "prevalence": positives / total,
        "accuracy": (hits + rejections) / total,
        "balanced_accuracy": (recall + specificity) / 2,
        "precision": _ratio(hits, flagged),
        "recall": recall,
        "specificity": specificity,
        "f1": _ratio(2 * hits, positives + flagged),
        "roc_auc": _ratio(wins, positives * (total - positives)),
    }


def figures_of_classes(weights: list[Array], events: list[Array]) -> dict[str, Array]:
    """The figures of many classes together, from each one's against the rest.

    A row has one class, so the events among the rows decided otherwise are scaled to the number of wrong decisions.
    """
    total = weights[0].sum()
    hits = np.array([found[..., 1, :].sum(-1) for found in events])
    misses = np.array([found[..., 0, :].sum(-1) for found in events])
    misses = misses * _ratio(total - hits.sum(0), misses.sum(0), 0)
    decided = np.array([weight[1].sum() for weight in weights]).reshape(-1, *[1] * (hits.ndim - 1))
    aucs = np.array([figures_of_class(*pair)["roc_auc"] for pair in zip(weights, events, strict=True)])
    recall = _macro(_ratio(hits, hits + misses))
    return {
        "accuracy": hits.sum(0) / total,
        "balanced_accuracy": recall,
        "precision_macro": _macro(_ratio(hits, decided)),
        "recall_macro": recall,
        "f1_macro": _macro(_ratio(2 * hits, hits + misses + decided)),
        "roc_auc_macro": _macro(aucs),
    }


def _macro(by_class: Array) -> Array:
    """The mean over the classes where the figure is defined."""
    return _ratio(np.nansum(by_class, axis=0), np.isfinite(by_class).sum(axis=0))
