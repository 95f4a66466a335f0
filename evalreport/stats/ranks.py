"""Figures of how well scores order the rows."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from evalreport.data.coarse import scores_by_class
from evalreport.data.ordered import Ordered, ScoresByClass
from evalreport.data.parallel import cached_per_object
from evalreport.data.rows import Array, Dataset, Rows
from evalreport.data.search import EdgeIndex
from evalreport.stats.counts import NO_NEGATIVES, NO_POSITIVES
from evalreport.stats.estimate import Estimate, bessel, undefined
from evalreport.stats.rank_blocks import Block, Blocks, ByKind


@dataclass(frozen=True)
class Scorer:
    """Says where rows keep their score, and which of them are positive."""

    column: str
    is_positive: Callable[[Rows], Array] = lambda rows: rows["label"]

    def scores(self, data: Dataset, exact_at_deciles: bool = True) -> ScoresByClass:
        """The rows' scores in order, by class."""
        return scores_by_class(
            data,
            lambda rows: ScoresByClass.of(self.is_positive(rows), rows[self.column], rows.weight),
            exact_at_deciles=exact_at_deciles,
        )


# Each block with the influences of its rows, before they are centred and scaled.
RawInfluences = Callable[[], Iterator[tuple[Block, ByKind]]]


@dataclass
class _SquareSum:
    """Gathers one class's raw influences, to sum their squares about a centre that is known only at the end."""

    first: float = 0.0  # the sum of squared weight * influence
    second: float = 0.0  # the sum of squared weight * influence²

    def add(self, squares: Array, influences: Array) -> None:
        weighted = squares * influences
        self.first += float(weighted.sum())
        self.second += float(weighted @ influences)

    def about(self, centre: float, side: Ordered) -> float:
        return max(self.second - 2 * centre * self.first + centre**2 * side.total("square"), 0.0)


class RankStatistics:
    """The ROC AUC, the average precision and the KS statistic of one model's scores."""

    def __init__(self, scores: ScoresByClass, scorer: Scorer) -> None:
        self.scores, self.scorer = scores, scorer
        self.negative, self.positive = scores.sides
        self._blocks = Blocks(scores)

    @cached_per_object
    def _cuts(self) -> EdgeIndex:
        """The distinct scores of the positives."""
        values = self.positive.values
        return EdgeIndex(values[self.positive.starts[:-1]] if (values[1:] == values[:-1]).any() else values)

    def _place(self, rows: Rows) -> Array:
        """Each row's index in a flat table that has, for each field of `ByKind` in turn, a number for each cut."""
        score, cuts = rows[self.scorer.column], self._cuts
        cut = cuts.positions(score)
        is_tied = cuts.edges.take(cut, mode="clip") == score
        kind = ~self.scorer.is_positive(rows) * (np.int32(1) + is_tied)
        return kind * np.int32(len(cuts.edges) + 1) + cut.astype(np.int32)

    def _mean_over_positives(
        self,
        term: Callable[[Block], Array],
        raw_influences: RawInfluences,
        *,
        centre_negatives: bool,
        negative_scale: float,
        positive_scale: float,
    ) -> Estimate:
        """The positives' weighted mean of a term.

        A row's influence is its raw one, less the figure, times its class's scale. The negatives' raw influences are
        centred already, unless `centre_negatives`.
        """
        negative, positive = self.scores.sides
        value, of_negatives, of_positives = 0.0, _SquareSum(), _SquareSum()
        above_all = 0.0  # the raw influence of a negative above every cut
        for block, raw in raw_influences():
            value += float(block.at @ term(block)) / positive.weight
            of_positives.add(block.squares.positive, raw.positive)
            of_negatives.add(block.squares.under, raw.under)
            of_negatives.add(block.squares.tied, raw.tied)
            above_all = 0.0 if centre_negatives else float(raw.tied[-1])
        squares_above = negative.total("square") - negative.at_most(positive.values[-1], "square")
        of_negatives.add(np.array([squares_above]), np.array([above_all]))
        negative_centre = value if centre_negatives else 0.0
        variance = negative_scale * negative_scale * of_negatives.about(negative_centre, negative)
        variance += positive_scale * positive_scale * of_positives.about(value, positive)
        table: Array | None = None  # built only if the rows' influence is asked for

        def tabulated() -> Array:
            """The influences in the order of `_place`. One more cut stands for the scores above all others."""
            by_kind, start = np.empty((3, len(self._cuts.edges) + 1)), 0

            def fill(cuts: slice, raw: ByKind) -> None:
                by_kind[0, cuts] = (raw.positive - value) * positive_scale
                by_kind[1, cuts] = (raw.under - negative_centre) * negative_scale
                by_kind[2, cuts] = (raw.tied - negative_centre) * negative_scale

            for block, raw in raw_influences():
                fill(slice(start, start + len(block.cuts)), raw)
                start += len(block.cuts)
            fill(slice(start, None), ByKind(*np.full((3, 1), above_all)))
            return by_kind.ravel()

        def influence(rows: Rows) -> Array:
            nonlocal table
            if table is None:
                table = tabulated()
            return table.take(rows.derived(self._place))

        return Estimate(min(1.0, max(0.0, value)), influence, variance, positive.size)

    def roc_auc(self) -> Estimate:
        """The area under the ROC curve, with the variance of DeLong, DeLong and Clarke-Pearson (1988).

        A row's raw influence is its placement: the share of the other class that it is on the right side of, where a
        tie counts a half.
        """
        negative, positive = self.scores.sides
        if not self.scores.has_both:
            return undefined(NO_NEGATIVES if len(positive) else NO_POSITIVES)

        def outranked(block: Block) -> Array:
            return (block.under + block.through) / (2 * negative.weight)

        def placements() -> Iterator[tuple[Block, ByKind]]:
            for block in self._blocks:
                under, tied = block.tp / positive.weight, (block.tp - block.at / 2) / positive.weight
                yield block, ByKind(outranked(block), under, tied)

        estimate = self._mean_over_positives(
            outranked,
            placements,
            centre_negatives=True,
            negative_scale=bessel(negative.size) / negative.weight,
            positive_scale=bessel(positive.size) / positive.weight,
        )
        estimate = replace(estimate, size=min(negative.size, positive.size))
        if stretches := self.scores.stretches:
            # A pair within one stretch of unknown order counts a half, and is truly between 0 and 1.
            pairs = float(stretches.negatives @ stretches.positives)
            return replace(estimate, error_bound=pairs / (2 * negative.weight * positive.weight))
        return estimate

    def average_precision(self) -> Estimate:
        """The positives' mean of the precision at their own score, with no interpolation."""
        negative, positive = self.scores.sides
        if not len(positive):
            return undefined(NO_POSITIVES)

        def flagged(block: Block) -> Array:
            return np.maximum(block.tp + (negative.weight - block.under), block.at)

        def raw_influences() -> Iterator[tuple[Block, ByKind]]:
            """A row moves the precision at every cut at or under it: a positive up, and a negative down."""
            harm, gain = np.zeros(1), np.zeros(1)
            for block in self._blocks:
                total = flagged(block)
                precision, pull = block.tp / total, block.at / total
                loss = pull * precision
                harm, gain = harm[-1] - np.cumsum(loss), gain[-1] + np.cumsum(pull - loss)
                yield block, ByKind(positive=precision + gain, under=harm + loss, tied=harm)

        # In a small sample the top ranks move it more than a derivative shows, so Bessel's correction is enlarged.
        scale = bessel(max(positive.size / 4, 2)) / positive.weight
        estimate = self._mean_over_positives(
            lambda block: block.tp / flagged(block),
            raw_influences,
            centre_negatives=False,
            negative_scale=scale,
            positive_scale=scale,
        )
        if stretches := self.scores.stretches:
            # A positive is at best ahead of its stretch's negatives, and at worst behind them.
            negatives, positives = stretches.negatives, stretches.positives
            tp, fp = positive.at_least(stretches.places), negative.at_least(stretches.places)
            best, worst = tp / (tp + fp - negatives), (tp - positives) / (tp - positives + fp)
            spread = np.nan_to_num(best - worst, nan=1)
            return replace(estimate, error_bound=float(positives @ spread) / positive.weight)
        return estimate

    def ks(self) -> Estimate:
        """The Kolmogorov-Smirnov statistic: the widest gap, either way, between the true and false positive rates.

        Its influence is that of the gap at the cut where it is widest.
        """
        negative, positive = self.scores.sides
        if not self.scores.has_both:
            return undefined(NO_NEGATIVES if len(positive) else NO_POSITIVES)
        widest, cuts = [], 0
        for block in self._blocks:
            ahead = block.tp / positive.weight - 1 + block.under / negative.weight  # TPR - FPR at each cut
            behind = 1 - (block.tp - block.at) / positive.weight - block.through / negative.weight  # FPR - TPR above it
            widest.append((ahead.max(), 1, block.cuts[ahead.argmax()]))
            widest.append((behind.max(), -1, np.nextafter(block.cuts[behind.argmax()], np.inf)))
            cuts += len(block.cuts)
        _, sign, cut = max(widest)
        fpr, tpr = (float(side.at_least(cut)) / side.weight for side in self.scores.sides)
        variance = sum(share_variance(side, cut) for side in self.scores.sides)
        scorer, is_flagged = self.scorer, np.array([0, 1])
        table = sign * np.concatenate([(fpr - is_flagged) / negative.weight, (is_flagged - tpr) / positive.weight])

        def influence(rows: Rows) -> Array:
            return table.take(np.uint8(2) * scorer.is_positive(rows) + (rows[scorer.column] >= cut))

        size = min(negative.size, positive.size)
        # The greatest of many gaps overstates the true one by about this much, less so where there are few cuts.
        bias = variance**0.5 * size ** (-1 / 6) * (1 - cuts**-0.5)
        estimate = Estimate(abs(tpr - fpr), influence, variance, size, bias=bias)
        if stretches := self.scores.stretches:
            heaviest = np.maximum(stretches.negatives / negative.weight, stretches.positives / positive.weight)
            return replace(estimate, error_bound=float(heaviest.max(initial=0)))
        return estimate


def share_variance(side: Ordered, cut: float) -> float:
    """The variance of the share of the weight at or above a cut."""
    share, above = float(side.at_least(cut)) / side.weight, float(side.at_least(cut, "square"))
    return (above * (1 - share) ** 2 + (side.total("square") - above) * share**2) / side.weight**2
