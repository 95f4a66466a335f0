"""Signs that the test rows took part in a fit. A fit solves equations on its rows, which other rows meet only roughly.

- An intercept makes the residuals sum to zero: linear models, boosted regressions, Platt scaling.
- A factor on the logits makes the slope's score zero: temperature scaling, and with a penalty the models above.
- A leaf or a step gives its rows their own share of positives: isotonic regression, a tree.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np

from evalreport.analysis.misuse.reader import Expectation, OutputReader
from evalreport.data.additive import Additive
from evalreport.data.audit_data import AuditData
from evalreport.data.distinct import distinct
from evalreport.data.moments import Extent, Moments
from evalreport.data.rows import Array, Rows, merged
from evalreport.stats.coincidence import chance_near_zero, chance_of_exact_rates, chance_with_slope

_ROWS_FOR_A_STEP = 2_000
_FEW_LEAVES = 6
_SOLVER_TOLERANCE = 1e-4  # of a classifier's mean residual; scikit-learn's default
_MOST_LEVELS = 2_000
_MOST_ROUNDING = 0.0051  # of a probability that is stored with two decimals
_LEAST_DOUBT = 0.25  # under this, probabilities are so near 0 and 1 that their residuals sum to a whole number
_SHARE_OF_EXACT = 0.05  # of the false alarms, for a sign that a fit meets to many digits and so needs little room


@dataclass(frozen=True)
class Fit:
    """One way in which the test rows may have been fitted, and how well the rows bear it out."""

    sign: Literal["residuals", "slope", "levels"]
    partitions: tuple[str, ...]  # the rows that were fitted together
    chance: float  # that rows outside any fit agree as closely
    share: float  # of the check's false alarms that this sign may spend


@dataclass(frozen=True)
class _Sums(Additive):
    """Of some rows: the `residual`, the `expected` value and the `doubt` of each expectation, and the `slope` score."""

    moments: Moments
    steps: Extent  # its low end is the step in which the residuals' sums move

    def places(self, term: str) -> Array:
        return np.flatnonzero([name.startswith(term) for name in self.moments.names])

    @property
    def residuals(self) -> Array:
        return self.moments.sums[self.places("residual")]

    def variances(self, term: str) -> Array:
        """Of the sum of each such term, about its mean."""
        places, products = self.places(term), self.moments.products
        means = self.moments.sums[places] / self.moments.weight
        return products[places, places] - 2 * means * products[0, places] + means**2 * products[0, 0]


def _terms(reader: OutputReader, rows: Rows) -> Mapping[str, Array]:
    slope = reader.slope_scores(rows)
    terms = {} if slope is None else {"slope": slope}
    for place, one in enumerate(reader.expectations(rows)):
        terms |= {f"residual {place}": one.observed - one.expected, f"expected {place}": one.expected}
        if slope is not None:
            terms[f"doubt {place}"] = np.minimum(one.expected, 1 - one.expected)
    return terms


def _steps(stated: Expectation) -> Extent:
    """The steps in which a sum of residuals moves: those of votes, of rounding, or between a small tree's leaves."""
    residuals = distinct(stated.observed - stated.expected)
    gaps = np.diff(residuals)
    gaps = gaps[gaps > 1e-6 * np.abs(residuals).max(initial=0)]
    multiples = gaps / gaps.min(initial=np.inf)
    on_a_grid = np.count_nonzero(np.abs(multiples - multiples.round()) < 0.02) >= 0.8 * len(gaps)
    return Extent.of(gaps) if on_a_grid or len(distinct(stated.expected)) <= _FEW_LEAVES else Extent(0, 0)


def _sums(reader: OutputReader, weighted: bool, rows: Rows) -> _Sums:
    moments = Moments.of(rows, partial(_terms, reader), weighted)
    return _Sums(moments, _steps(reader.expectations(rows.take(slice(_ROWS_FOR_A_STEP)))[0]))


@dataclass(frozen=True)
class _Null:
    """How the sums would vary, had their rows no part in a fit."""

    sums: _Sums  # of the rows whose variation is counted on
    stratified: bool  # a split by label may have fixed the labels' sum, so that only the outputs vary
    cross_validated: bool  # the folds' errors then cancel, and a sum varies by less than one row does

    @property
    def shrinkage(self) -> float:
        return 0.25 / self.sums.moments.size if self.cross_validated else 1.0

    def chance_of(self, residuals: Array) -> float:
        """The chance of sums of residuals that lie as near zero as these."""
        moments, places, doubts = self.sums.moments, self.sums.places("residual"), self.sums.places("doubt")
        covariance = moments.products[np.ix_(places, places)] * self.shrinkage
        if self.stratified:
            ratios = self.sums.variances("expected") / np.maximum(self.sums.variances("residual"), 1e-300)
            factors = np.sqrt(ratios.clip(0, 1))
            covariance = covariance * np.outer(factors, factors)
        mean_weight = moments.products[0, 0] / moments.weight
        usable = np.diag(covariance) > 0
        if len(doubts):
            usable &= moments.products[doubts, doubts] >= _LEAST_DOUBT * mean_weight**2
        step = self.sums.steps.low * mean_weight
        return chance_near_zero(residuals[usable], covariance[np.ix_(usable, usable)], step)

    def slope_of(self, fitted: _Sums, given_residuals: bool) -> float:
        """The slope's score in standard errors; if asked, of the part that the residuals' sums leave unexplained."""
        products, slope = self.sums.moments.products, self.sums.places("slope")[0]
        score, variance = fitted.moments.sums[slope], products[slope, slope]
        if given_residuals:
            places = self.sums.places("residual")
            line = np.linalg.pinv(products[np.ix_(places, places)]) @ products[places, slope]
            score, variance = score - line @ fitted.residuals, variance - line @ products[places, slope]
        return float(score / np.sqrt(variance * self.shrinkage)) if variance > 0 else np.inf


def _balances(table: AuditData, sums: Mapping[str, _Sums], class_rows: Sequence[int]) -> Iterator[Fit]:
    """The signs of an intercept or a slope that was fitted to the test rows: alone, or with other partitions."""
    name = table.eval_partition
    test, held_out = sums[name], tuple(other for other in sums if other != "train")
    cross_validated = len(sums) == 1 or len(table.fold_codes[name]) > 1  # rows given alone are often out-of-fold
    null = _Null(test, stratified=True, cross_validated=cross_validated)
    has_slope = bool(len(test.places("slope")))

    def balance(partitions: tuple[str, ...], null: _Null, share: float) -> Iterator[Fit]:
        fitted = merged(sums[other] for other in partitions)
        chance = null.chance_of(fitted.residuals)
        yield Fit("residuals", partitions, chance, _SHARE_OF_EXACT)
        if has_slope:
            yield Fit("residuals", partitions, chance_with_slope(chance, null.slope_of(fitted, True)), share)

    yield from balance((name,), null, 0.4)
    if len(class_rows) == 2:  # Platt fits targets that are moved a little off 0 and 1
        negatives, positives = class_rows
        smoothed = test.residuals + negatives / (negatives + 2) - positives / (positives + 2)
        yield Fit("residuals", (name,), null.chance_of(smoothed), _SHARE_OF_EXACT)
    if has_slope and null.chance_of(np.zeros(len(test.residuals))) < 1:  # else the outputs are all but hard
        slope = np.array([null.slope_of(test, False)])
        yield Fit("slope", (name,), chance_near_zero(slope, np.ones((1, 1))), 2 * _SHARE_OF_EXACT)
    if len(held_out) > 1:
        yield from balance(held_out, null, _SHARE_OF_EXACT)
    if "train" in sums:
        whole = merged(sums.values())
        tolerance = _SOLVER_TOLERANCE * sums["train"].moments.weight if has_slope else 0
        fitted_alone = np.abs(sums["train"].residuals).sum() <= max(5 * np.abs(whole.residuals).sum(), tolerance)
        if not fitted_alone:
            yield from balance(tuple(sums), _Null(whole, stratified=False, cross_validated=cross_validated), 0.8)


def _levels(reader: OutputReader, rows: Rows) -> dict[float, Array]:
    """By stated risk, the rows and the events. NaN stands for too many risks to be a fit's levels."""
    for part in (rows.take(slice(2 * _MOST_LEVELS)), rows):  # the first few rows usually settle it
        stated = reader.expectations(part)[0]
        if len(risks := distinct(stated.expected)) > _MOST_LEVELS:
            return {np.nan: np.zeros(2)}
    level = risks.searchsorted(stated.expected)
    counts = np.column_stack([np.bincount(level), np.bincount(level, stated.observed)])
    return dict(zip(risks.tolist(), counts, strict=True))


def _exact_levels(table: AuditData, reader: OutputReader) -> Iterator[Fit]:
    """The sign of leaves or steps: each distinct probability is its own rows' share of events."""
    levels: dict[float, Array] = {}
    names = list(table.partitions)
    for start in reversed(range(len(names))):  # the test rows alone, and then with each partition before them
        levels = merged([levels, table.partitions[names[start]].reduce(partial(_levels, reader))])
        if any(map(math.isnan, levels)):
            return
        risks, (rows, events) = np.array(list(levels)), np.array(list(levels.values())).T
        tolerance = float(np.abs(events / rows - risks).max())
        if tolerance <= _MOST_ROUNDING:
            # The largest level is left out: in a split by label, its events follow from the others'.
            others = np.argsort(rows * risks * (1 - risks))[:-1]
            chance = chance_of_exact_rates(risks[others], rows[others], tolerance)
            yield Fit("levels", tuple(names[start:]), chance, 0.4)


def likeliest_fit(table: AuditData, reader: OutputReader, class_rows: Sequence[int]) -> Fit:
    """The fit to the test rows that the outputs bear out best. `class_rows` counts the test rows' classes."""
    fits = list(_exact_levels(table, reader)) if table.classes else []
    # A model is as often fitted without the audit's weights as with them.
    for weighted in (False, True) if table.has("weight") else (False,):
        sums = table.reduce_partitions(partial(_sums, reader, weighted))
        fits += _balances(table, sums, () if weighted else class_rows)
    return min(fits, key=lambda fit: fit.chance / fit.share)
