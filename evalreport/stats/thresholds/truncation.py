"""Whether scores stop abruptly at a cut, as opposed to thinning out before it."""

import math
from dataclasses import dataclass

import numpy as np

from evalreport.data.moments import Extent
from evalreport.data.ordered import Ordered, ScoresByClass, distance
from evalreport.data.rows import Array
from evalreport.stats.distributions import gamma_tail, p_above_zero

_LEAST_ROWS = 12  # in the window next to the cut
_LEAST_VALUES = 5  # distinct ones in that window: a few tied scores have no density
_WIDEST_GAP = 7  # between the cut and the nearest score, in mean spacings of the rows
_STEEPEST = 1.6  # the power that counts as abrupt: 1 is a level density, and 2 one that falls straight to zero
_DROP = 5  # how many times fewer rows lie just beyond the cut


@dataclass(frozen=True)
class _Side:
    """The scores on one side of a cut, by their distance from it."""

    distances: Ordered
    room: float  # how far scores could go on this side


def stops_at(scores: ScoresByClass, cut: float, possible: Extent, above: bool, alpha: float) -> bool:
    """Whether the scores `above` the cut, or else those under it, run right up to it and all but cease there.

    In a window next to the cut, the share of rows within distance d is taken to grow as d to some power. Then the sum
    of log(width / d), times that power, has a gamma distribution, as in Hill's estimator. The test is against a power
    of 2, the bluntest way to thin out.
    """
    full, empty = _side(scores, cut, possible, above), _side(scores, cut, possible, not above)
    near, total = full.distances, full.distances.total("rows")
    window, counts = _window(near, empty.room)
    if len(window) < _LEAST_VALUES or counts.sum() < _LEAST_ROWS or total < 3 * _LEAST_ROWS:
        return False
    rows, step = float(counts.sum()), float(np.diff(window).min())
    nearest, farthest = window[0], window[-1]
    if nearest > step + _WIDEST_GAP * farthest / rows:
        return False
    if len(empty.distances) and not _drops(near, empty.distances, window, alpha):
        return False
    distances = window - nearest + max(nearest - step / 2, step / 2)  # a rounded score stands for a whole step
    log_sum = float(counts @ np.log((distances[-1] + step / 2) / distances))
    power = rows / log_sum
    return power < _STEEPEST and gamma_tail(2 * log_sum, rows) < alpha


def _window(near: Ordered, room: float) -> tuple[Array, Array]:
    """The distinct distances next to the cut, and the rows at each.

    It holds 100 rows, but at most a third and at least a hundredth of them. It is no wider than the `room` on the other
    side, so that its mirror image holds possible scores.
    """
    total = near.total("rows")
    wanted = max(min(total / 3, 100), total / 100)
    starts = near.starts[: math.ceil(wanted) + _LEAST_VALUES + 1]  # enough, since each distance has a row
    values, counts = near.values[starts[:-1]], np.diff(near.before(starts, "rows"))
    last = max(int(np.cumsum(counts).searchsorted(wanted)), _LEAST_VALUES - 1)
    size = min(last + 1, int(values.searchsorted(room, "right")))
    return values[:size], counts[:size]


def _side(scores: ScoresByClass, cut: float, possible: Extent, above: bool) -> _Side:
    """The scores of both classes at or above the cut, or else those under it."""

    def part(scores: Ordered) -> Ordered:
        first_above = int(scores.values.searchsorted(cut))
        kept = slice(first_above, None) if above else slice(first_above)
        return Ordered(distance(scores.values[kept], cut), {name: sums[kept] for name, sums in scores.sums.items()})

    room = possible.high - cut if above else cut - possible.low
    return _Side(Ordered.join([part(scores) for scores in scores.sides]), room)


def _drops(near: Ordered, beyond: Ordered, window: Array, alpha: float) -> bool:
    """Whether the mirrored window holds far less weight, and clearly fewer distinct scores: ties come in lumps.

    The same must hold for the window's inner half, where a steep but smooth density has less room to fall. And a
    valley between two clusters of scores is no drop: over twice the window, the far side must still hold less.
    """
    if beyond.at_most(2 * float(window[-1])) > near.at_most(2 * float(window[-1])):
        return False
    for width in (float(window[-1]), float(window[-1]) / 2):
        inside, outside = np.count_nonzero(window <= width), len(np.unique(beyond.values[beyond.values <= width]))
        over_twice_as_many = p_above_zero(float(inside - 2 * outside), math.sqrt(2 * (inside + outside))) < alpha
        if not (over_twice_as_many and near.at_most(width) >= _DROP * beyond.at_most(width)):
            return False
    return True
