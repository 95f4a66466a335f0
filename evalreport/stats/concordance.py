"""The concordance of risks with censored times (Harrell and others, 1982), in O(n log n).

A pair of rows is comparable where one had the event while the other was still followed. A row that is censored at the
time of an event outlasts it, and two events at one time are not comparable. The pair is concordant where the earlier
row has the higher risk, and a tie in risk counts half.
"""

from dataclasses import dataclass

import numpy as np

from evalreport.data.rows import Array
from evalreport.stats.runs import run_sizes, run_starts, running, sorted_by


@dataclass(frozen=True)
class Pairs:
    """For each row, the weight of the rows that it is comparable with, and of those that it is concordant with."""

    comparable: Array
    concordant: Array


def pairs_of(duration: Array, event: Array, rank: Array, weight: Array, from_both_sides: bool = True) -> Pairs:
    """The rows are in order of duration, with events first among equals. `rank` numbers their distinct risks upward.

    A pair counts for both of its rows, or else only for the earlier one.
    """
    as_earlier = weight * event * from_both_sides
    stage = _stages(duration, event)
    comparable = _pairs_within(np.zeros(len(stage), bool), stage, event, weight, as_earlier)

    order = sorted_by(rank, np.arange(len(rank)))
    rank, stage, event, weight, as_earlier = (one.take(order) for one in (rank, stage, event, weight, as_earlier))
    found = _inversions(stage, event, weight, as_earlier)
    if rank[-1] + 1 < len(rank):
        found += _pairs_within(rank, stage, event, weight, as_earlier) / 2
    concordant = np.empty(len(order))
    concordant[order] = found
    return Pairs(comparable, concordant)


def _stages(duration: Array, event: Array) -> Array:
    """Numbers the rows so that an event is comparable with just the rows of a higher number."""
    ends_a_stage = event[:-1] & (~event[1:] | (duration[1:] != duration[:-1]))
    return running(ends_a_stage).astype(np.int32)


class _Runs:
    """The runs of neighbouring rows that are equal in all the keys."""

    def __init__(self, *keys: Array) -> None:
        self._starts = run_starts(*keys)
        self._sizes = run_sizes(self._starts, len(keys[0]))

    def at_start(self, sums: Array) -> Array:
        """For each row, a running sum before its run."""
        return np.repeat(sums.take(self._starts), self._sizes)

    def at_end(self, sums: Array) -> Array:
        """For each row, a running sum through its run."""
        return np.repeat(sums.take(self._starts + self._sizes), self._sizes)


def _pairs_within(key: Array, stage: Array, event: Array, weight: Array, as_earlier: Array) -> Array:
    """Each row's comparable weight among the rows with its key. The rows are in order of key, and then of stage."""
    alike, level = _Runs(key), _Runs(key, stage)
    later, earlier = running(weight), running(as_earlier)
    return event * (alike.at_end(later) - level.at_end(later)) + level.at_start(earlier) - alike.at_start(earlier)


def _inversions(stage: Array, event: Array, weight: Array, as_earlier: Array) -> Array:
    """Each row's weight of comparable rows with which it is out of order: the one of the later stage comes first.

    A pair is counted at the highest bit in which its stages differ. After each bit the rows are split by it, keeping
    their order, so that those that agree in all higher bits lie together, as in a wavelet matrix.
    """
    found: Array = np.zeros(len(stage))
    origin: Array = np.arange(len(stage), dtype=np.int32)
    for bit in reversed(range(int(stage.max()).bit_length())):
        is_late = (stage & (1 << bit)).astype(bool)
        early, late = np.flatnonzero(~is_late), np.flatnonzero(is_late)
        # Where each run of rows that agree in the higher bits begins and ends, among the early rows and the late.
        edges = np.append(run_starts(stage >> (bit + 1)), len(stage))
        early_edges = early.searchsorted(edges)
        late_edges = edges - early_edges

        order, count = np.concatenate([early, late]), len(early)
        stage, event, weight, as_earlier, found, origin = (
            values.take(order) for values in (stage, event, weight, as_earlier, found, origin)
        )
        of_late, of_early = running(weight[count:]), running(as_earlier[:count])
        late_before = of_late.take(early - np.arange(count))
        late_before -= np.repeat(of_late.take(late_edges[:-1]), np.diff(early_edges))
        found[:count] += late_before * event[:count]
        found[count:] += np.repeat(of_early.take(early_edges[1:]), np.diff(late_edges))
        found[count:] -= of_early.take(late - np.arange(len(late)))
    in_place = np.empty(len(found))
    in_place[origin] = found
    return in_place
