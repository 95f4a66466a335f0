"""Walks the distinct positive scores, between which no ranking figure changes, in blocks that fit the cache.

Each such score is a cut. Around a cut there are three kinds of row, and all rows of a kind have the same influence.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from evalreport.data.ordered import Ordered, ScoresByClass, Ties
from evalreport.data.rows import CHUNK, Array


@dataclass(frozen=True)
class ByKind:
    """A number for each kind of row, at each cut."""

    positive: Array  # for the positives at the cut
    under: Array  # for the negatives between it and the cut below
    tied: Array  # for the negatives at the cut


@dataclass(frozen=True)
class Block:
    """Some consecutive cuts, in ascending order, with the weights around each."""

    cuts: Array
    at: Array  # of the positives at the cut
    tp: Array  # of the positives at or above it
    under: Array  # of the negatives under it
    through: Array  # of the negatives at or under it
    squares: ByKind  # the sums of the squared weights


class Blocks:
    """May be walked many times. The costly part, which is to find the cuts among the negatives, is done once."""

    def __init__(self, scores: ScoresByClass) -> None:
        self._scores = scores
        self._ties: dict[int, Ties] = {}  # by the position of the block's first positive

    def __iter__(self) -> Iterator[Block]:
        negative, positive = self._scores.sides
        is_weighted = any("weight" in side.sums for side in (negative, positive))
        start, squares_passed = 0, np.zeros(1)
        while start < len(positive):
            highest = positive.values[min(start + CHUNK, len(positive)) - 1]
            stop = int(positive.values.searchsorted(highest, "right"))  # equal scores stay in one block
            starts = start + Ordered(positive.values[start:stop]).starts
            cuts = positive.values[starts[:-1]]
            if start not in self._ties:
                self._ties[start] = negative.ties(cuts)
            ties, before = self._ties[start], positive.before(starts)
            at = before[1:] - before[:-1]
            under, through = _sums_up_to(ties, negative, "weight")
            at_squares, under_squares, through_squares = at, under, through
            if is_weighted:
                at_squares = np.diff(positive.before(starts, "square"))
                under_squares, through_squares = _sums_up_to(ties, negative, "square")
            between = under_squares - np.concatenate([squares_passed, through_squares[:-1]])
            squares = ByKind(positive=at_squares, under=between, tied=through_squares - under_squares)
            yield Block(cuts, at, positive.weight - before[:-1], under, through, squares)
            start, squares_passed = stop, through_squares[-1:]


def _sums_up_to(ties: Ties, side: Ordered, name: str) -> tuple[Array, Array]:
    """A sum over the values under each cut, and over those at or under it."""
    under = side.before(ties.start, name)
    return under, under if ties.stop is ties.start else side.before(ties.stop, name)
