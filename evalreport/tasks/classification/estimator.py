"""Estimates a classifier's figures on rows that have no labels, with a calibration learned from labelled ones."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from evalreport.core.messages import word
from evalreport.core.metrics import Metrics
from evalreport.core.result import Figure
from evalreport.data.histogram import Histogram
from evalreport.data.rows import Array, Dataset, Rows
from evalreport.stats.calibration.expected_figures import Cells, RiskCurve, figures_of_class, figures_of_classes
from evalreport.stats.estimate import Influence
from evalreport.stats.logistic import expit

MOST_CLASSES = 50  # each takes a fit and a simulation
_LEAST_EVENTS = 10  # with fewer labelled rows of the rarer outcome, no calibration is learned
_LEVELS = expit(np.linspace(-9, 9, 181))  # the quantiles that bound the bins, closest in the tails
_SUREST = 1e-6  # a probability is taken to lie at least this far from 0 and 1
_TOO_FEW = word("too few labelled rows of each class to learn from")
_UNDEFINED = word("these rows leave it undefined")
_OF_ONE_CLASS = tuple(figures_of_class(np.ones((2, 1)), np.ones((2, 1))))
_OF_MANY_CLASSES = tuple(figures_of_classes([np.ones((2, 1))], [np.ones((2, 1))]))
# Each class's labels are drawn apart, but a real error lowers the AUC of two classes at once.
_WIDENED = {"roc_auc_macro": 2**0.5}


@dataclass(frozen=True)
class ClassifierEstimator:
    """It travels to a cluster's workers."""

    scores: Mapping[int, Influence]  # by class code: the positive class's alone, or every class's
    decide: Influence | None
    is_probability: bool
    design_effect: float  # by how much entities multiply the variances

    def figures(self, labelled: Dataset, unlabelled: Dataset, specs: Metrics) -> dict[str, Figure]:
        """Each figure's expectation, with the interval in which the labels should put it 95 times in 100."""
        scales = {code: self._scale(labelled, score) for code, score in self.scores.items()}
        known, cells = (data.reduce(lambda rows: self._cells(rows, scales)) for data in (labelled, unlabelled))
        names = _OF_ONE_CLASS if len(self.scores) == 1 else _OF_MANY_CLASSES
        wanted = [name for name in names if self.decide or specs[name].needs != "predictions"]
        if max(map(_rarer_outcome, known.values())) < _LEAST_EVENTS:
            return dict.fromkeys(wanted, Figure(value=None, reason=_TOO_FEW))

        rng, design_effect = np.random.default_rng(0), max(1.0, self.design_effect)
        curves = {code: RiskCurve(found, design_effect) for code, found in known.items()}
        weights = [found.weight for found in cells.values()]
        expected = _figures(weights, [curves[code].expected_events(cells[code]) for code in cells])
        drawn = _figures(weights, [curves[code].drawn_events(cells[code], rng) for code in cells])
        return {name: _figure(float(expected[name]), drawn[name], _WIDENED.get(name, 1)) for name in wanted}

    def _position(self, score: Array) -> Array:
        if not self.is_probability:
            return score
        probability = score.clip(_SUREST, 1 - _SUREST)
        return np.log(probability / (1 - probability))

    def _scale(self, labelled: Dataset, score: Influence) -> "_Scale":
        histogram = labelled.reduce(lambda rows: Histogram.of(self._position(score(rows))))
        low, middle, high = histogram.quantiles(np.array([0.05, 0.5, 0.95]))
        centre, unit = (0.0, 1.0) if self.is_probability else (middle, (high - low) / 4 or 1.0)
        return _Scale(centre, unit, (np.unique(histogram.quantiles(_LEVELS)) - centre) / unit)

    def _cells(self, rows: Rows, scales: Mapping[int, "_Scale"]) -> dict[int, Cells]:
        decided = self.decide(rows) if self.decide else np.zeros(len(rows), bool)
        found = {}
        for code, scale in scales.items():
            position = (self._position(self.scores[code](rows)) - scale.centre) / scale.unit
            found[code] = Cells.of(scale.edges, position, decided == code, rows["label"] == code, rows.weight)
        return found


@dataclass(frozen=True)
class _Scale:
    """Puts scores that are not probabilities on a scale like that of log odds, and cuts it into bins."""

    centre: float
    unit: float
    edges: Array


def _rarer_outcome(cells: Cells) -> float:
    """The effective number of rows on the smaller side: of the class, or of the rest."""
    share = cells.events.sum() / cells.weight.sum() if cells.weight.any() else 0.0
    return float(min(share, 1 - share) * cells.size.sum())


def _figures(weights: list[Array], events: list[Array]) -> dict[str, Array]:
    return figures_of_class(weights[0], events[0]) if len(weights) == 1 else figures_of_classes(weights, events)


def _figure(value: float, drawn: Array, widening: float) -> Figure:
    defined = drawn[np.isfinite(drawn)]
    if not (np.isfinite(value) and len(defined)):
        return Figure(value=None, reason=_UNDEFINED)
    low, high = (value + widening * (np.quantile(defined, [0.025, 0.975]) - value)).clip(0, 1)
    return Figure(value=value, low=min(low, value), high=max(high, value))
