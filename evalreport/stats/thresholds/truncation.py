"""Whether scores stop abruptly at a cut, as opposed to thinning out before it."""

import math

import numpy as np

from evalreport.data.distinct import distinct
from evalreport.data.moments import Extent
from evalreport.data.ordered import Ordered, ScoresByClass, distance
from evalreport.data.rows import Array
from evalreport.stats.distributions import gamma_tail, p_above_zero

_LEAST_ROWS = 12  # in the window next to the cut
_LEAST_VALUES = 5  # distinct ones in that window: a few tied scores have no density
_WIDEST_GAP = 7  # between the cut and the nearest score, in mean spacings of the rows
_STEEPEST = 1.6  # the power that counts as abrupt: 1 is a level density, and 2 one that falls straight to zero
_DROP = 5  # how many times fewer rows lie just beyond the cut


def stops_at(scores: ScoresByClass, cut: float, possible: Extent, above: bool, alpha: float) -> bool:
    """Whether the scores `above` the cut, or else those under it, run right up to it and all but cease there.

    In a window next to the cut, the share of rows within distance d is taken to grow as d to some power. Then the sum
    of log(width / d), times that power, has a gamma distribution, as in Hill's estimator. The test is against a power
    of 2, the bluntest way to thin out.
    """
    total = _rows_on_side(scores, cut, above)
    if total < 3 * _LEAST_ROWS:
        return False
    wanted = max(min(total / 3, 100), total / 100)  # the window's rows: 100, but from a hundredth to a third of them
    reach = 3 * _reach(scores, cut, above, math.ceil(wanted))  # no test looks further than twice the window
    near, beyond = (_distances(scores, cut, side, reach) for side in (above, not above))
    window, counts = _window(near, wanted, room=cut - possible.low if above else possible.high - cut)
    if len(window) < _LEAST_VALUES or counts.sum() < _LEAST_ROWS:
        return False
    rows, step = float(counts.sum()), float(np.diff(window).min())
    nearest, farthest = window[0], window[-1]
    if nearest > step + _WIDEST_GAP * farthest / rows:
        return False
    if _rows_on_side(scores, cut, not above) and not _drops(near, beyond, window, alpha):
        return False
    distances = window - nearest + max(nearest - step / 2, step / 2)  # a rounded score stands for a whole step
    log_sum = float(counts @ np.log((distances[-1] + step / 2) / distances))
    power = rows / log_sum
    return power < _STEEPEST and gamma_tail(2 * log_sum, rows) < alpha


def _rows_on_side(scores: ScoresByClass, cut: float, above: bool) -> float:
    """How many rows are at or above the cut, or else under it."""
    flagged = float(scores.at_least(cut, "rows"))
    return flagged if above else float(scores.at_least(-math.inf, "rows")) - flagged


def _reach(scores: ScoresByClass, cut: float, above: bool, rows: int) -> float:
    """A distance from the cut that surely holds so many rows, and enough distinct scores. It may be infinite."""
    reach = math.inf
    for side in scores.sides:
        first_above = int(side.values.searchsorted(cut))
        nearest = (side.values[first_above:] if above else side.values[:first_above][::-1])[:rows]
        distances = distinct(distance(nearest, cut))
        if len(nearest) == rows and len(distances) >= _LEAST_VALUES:
            reach = min(reach, float(distances[-1]))
    return reach


def _distances(scores: ScoresByClass, cut: float, above: bool, reach: float) -> Ordered:
    """How far from the cut the scores of both classes lie, on one side of it and within `reach`."""
    low, high = (cut, cut + reach) if above else (cut - reach, cut)
    parts = [side.part(slice(*side.values.searchsorted([low, high]))) for side in scores.sides]
    return Ordered.join([Ordered(distance(part.values, cut), part.sums) for part in parts])


def _window(near: Ordered, wanted: float, room: float) -> tuple[Array, Array]:
    """The distinct distances of the `wanted` rows next to the cut, and the rows at each.

    It is no wider than the `room` for scores on the other side, so that its mirror image holds possible scores.
    """
    starts = near.starts[: math.ceil(wanted) + _LEAST_VALUES + 1]  # enough, since each distance has a row
    values, counts = near.values[starts[:-1]], np.diff(near.before(starts, "rows"))
    last = max(int(np.cumsum(counts).searchsorted(wanted)), _LEAST_VALUES - 1)
    size = min(last + 1, int(values.searchsorted(room, "right")))
    return values[:size], counts[:size]


def _drops(near: Ordered, beyond: Ordered, window: Array, alpha: float) -> bool:
    """Whether the mirrored window holds far less weight, and clearly fewer distinct scores: ties come in lumps.

    The same must hold for the window's inner half, where a steep but smooth density has less room to fall. And a
    valley between two clusters of scores is no drop: over twice the window, the far side must still hold less.
    """
    if beyond.at_most(2 * float(window[-1])) > near.at_most(2 * float(window[-1])):
        return False
    for width in (float(window[-1]), float(window[-1]) / 2):
        inside, outside = np.count_nonzero(window <= width), len(distinct(beyond.values[beyond.values <= width]))
        over_twice_as_many = p_above_zero(float(inside - 2 * outside), math.sqrt(2 * (inside + outside))) < alpha
        if not (over_twice_as_many and near.at_most(width) >= _DROP * beyond.at_most(width)):
            return False
    return True
