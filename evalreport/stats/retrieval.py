"""Figures of ranked lists, one value for each list, as trec_eval defines them.

Where scores tie, a figure is its mean over all orders of the tied items (McSherry and Najork, 2008).
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evalreport.data.rows import Array
from evalreport.stats.runs import run_sizes, run_starts, running, sorted_by, spans

UNRANKED = -np.inf  # the score of an item that was not retrieved


@dataclass(frozen=True)
class Order:
    """Items by list, and within each from the highest score down. A tie is a run of items with one score."""

    items: Array  # their indices
    tie_starts: Array  # positions in `items`
    tie_sizes: Array
    list_sizes: Array
    tie_lists: Array  # the list of each tie
    tie_is_ranked: Array

    @classmethod
    def of(cls, lists: Array, scores: Array, count: int) -> "Order":
        """`lists` numbers each item's list, of which there are `count`."""
        by_score = np.argsort(scores)[::-1]
        items = by_score.take(sorted_by(lists.take(by_score), np.arange(len(lists))))
        sizes = np.bincount(lists, minlength=count)
        lists, scores = np.repeat(np.arange(count), sizes), scores.take(items)
        starts = run_starts(lists, scores)
        return cls(
            items=items,
            tie_starts=starts,
            tie_sizes=run_sizes(starts, len(items)),
            list_sizes=sizes,
            tie_lists=lists.take(starts),
            tie_is_ranked=scores.take(starts) > UNRANKED,
        )

    @cached_property
    def ranked(self) -> Array:
        """How many items each list has retrieved."""
        unranked = np.flatnonzero(~self.tie_is_ranked)
        return self.list_sizes - np.bincount(self.tie_lists[unranked], self.tie_sizes[unranked], len(self.list_sizes))

    @property
    def is_flat(self) -> Array:
        """Whether one tie holds all that each list has retrieved."""
        first_ties = self.tie_starts.searchsorted(running(self.list_sizes)[:-1])
        return self.tie_sizes[first_ties] == self.ranked

    @property
    def has_ties(self) -> bool:
        return bool(((self.tie_sizes > 1) & self.tie_is_ranked).any())

    def untied(self, last_first: bool = False) -> "Order":
        """The order in which tied items come as their rows do, or the other way round."""
        ties, last = np.repeat(np.arange(len(self.tie_starts)), self.tie_sizes), len(self.items) - 1
        items = last - sorted_by(ties, last - self.items) if last_first else sorted_by(ties, self.items)
        return Order(
            items=items,
            tie_starts=np.arange(len(items)),
            tie_sizes=np.ones_like(items),
            list_sizes=self.list_sizes,
            tie_lists=self.tie_lists.take(ties),
            tie_is_ranked=self.tie_is_ranked.take(ties),
        )


@dataclass(frozen=True)
class _Ties:
    """Some ties that hold a relevant item. No other tie bears on a figure."""

    lists: Array
    size: Array
    hits: Array  # the relevant items in it
    gain: Array  # their sum
    above: Array  # the items that its list ranks higher
    hits_above: Array  # the relevant ones among those

    def where(self, is_chosen: Array) -> "_Ties":
        chosen = np.flatnonzero(is_chosen)
        return _Ties(*(column.take(chosen) for column in vars(self).values()))


class RankedLists:
    """An item is relevant where its gain is above zero. A figure that divides by none is NaN."""

    def __init__(self, order: Order, gains: Array) -> None:
        self._list_sizes = order.list_sizes
        self._ranks = np.arange(1, order.list_sizes.max(initial=0) + 1)
        gains = gains.take(order.items)
        positions = np.flatnonzero(gains > 0)
        tie_of = np.repeat(np.arange(len(order.tie_starts)), order.tie_sizes).take(positions)
        firsts = run_starts(tie_of)
        ties = tie_of.take(firsts)
        lists, hits = order.tie_lists.take(ties), run_sizes(firsts, len(positions))
        self.relevant = np.bincount(lists, hits, len(order.list_sizes))
        self._ties = _Ties(
            lists=lists,
            size=order.tie_sizes.take(ties),
            hits=hits,
            gain=np.add.reduceat(gains.take(positions), firsts),
            above=order.tie_starts.take(ties) - running(order.list_sizes).take(lists),
            hits_above=firsts - running(self.relevant).take(lists),
        )
        self._is_ranked = order.tie_is_ranked.take(ties)
        self._tops: dict[int, tuple[_Ties, Array]] = {}

    def _by_list(self, ties: _Ties, values: Array) -> Array:
        return np.bincount(ties.lists, values, len(self._list_sizes))

    def _top(self, k: int) -> tuple[_Ties, Array]:
        """The ties that reach into the first k places, and how many of those places each has."""
        k = min(k, len(self._ranks))
        if k not in self._tops:
            ties = self._ties.where((self._ties.above < k) & self._is_ranked)
            self._tops[k] = ties, np.minimum(k - ties.above, ties.size)
        return self._tops[k]

    def hits(self, k: int) -> Array:
        """The relevant items among the first k."""
        ties, places = self._top(k)
        return self._by_list(ties, ties.hits * places / ties.size)

    def dcg(self, k: int) -> Array:
        """The gains of the first k items, each over the binary logarithm of one more than its rank."""
        ties, places = self._top(k)
        return self._by_list(ties, ties.gain / ties.size * _over_places(1 / np.log2(self._ranks + 1), ties, places))

    def precision_sum(self, k: int) -> Array:
        """The precisions at the relevant items among the first k. Over `relevant`, it is the average precision."""
        ties, places = self._top(k)
        reciprocals = _over_places(1 / self._ranks, ties, places)
        # Given a relevant item at one place of a tie, each earlier place of it holds another with this chance.
        another = (ties.hits - 1) / np.maximum(ties.size - 1, 1)
        earlier_places = places - (ties.above + 1) * reciprocals  # the sum of (place - 1) / rank
        precisions = (ties.hits_above + 1) * reciprocals + another * earlier_places
        return self._by_list(ties, ties.hits / ties.size * precisions)

    @cached_property
    def _first_hits(self) -> "_FirstHits":
        is_first = (self._ties.hits_above == 0) & self._is_ranked
        return _FirstHits(self._ties.where(is_first), len(self._list_sizes))

    def hit_rate(self, k: int) -> Array:
        """Whether any of the first k items is relevant."""
        first = self._first_hits
        return np.minimum(first.expected(first.ranks <= k).round(12), 1)  # a certain hit must come to exactly 1

    def reciprocal_rank(self, k: float = np.inf) -> Array:
        """One over the rank of the first relevant item, or zero where none is among the first k."""
        first = self._first_hits
        return np.minimum(first.expected((first.ranks <= k) / first.ranks), 1)

    def auc(self) -> Array:
        """The share of the pairs of a relevant and an irrelevant item that are in order. Unranked items tie last."""
        ties, irrelevant = self._ties, self._list_sizes - self.relevant
        tied = ties.size - ties.hits
        below = irrelevant.take(ties.lists) - (ties.above - ties.hits_above) - tied
        return ratio(self._by_list(ties, ties.hits * (below + tied / 2)), self.relevant * irrelevant)


class _FirstHits:
    """The `ranks` at which each list's first relevant item may come, given the tie that holds it.

    Many of those ties are alike, above all in a random order, so each kind is worked out once.
    """

    def __init__(self, ties: _Ties, lists: int) -> None:
        by_kind = np.lexsort((ties.size, ties.hits, ties.above))
        starts = run_starts(ties.size[by_kind], ties.hits[by_kind], ties.above[by_kind])
        self._kinds = len(starts)
        self._kind_of_list = np.full(lists, self._kinds)  # one more kind, with no rank, is of lists that found nothing
        self._kind_of_list[ties.lists[by_kind]] = np.repeat(np.arange(self._kinds), run_sizes(starts, len(by_kind)))

        examples = by_kind[starts]
        places = ties.size[examples] - ties.hits[examples] + 1
        self._kind_of_rank = np.repeat(np.arange(self._kinds), places)
        tie, passed = examples[self._kind_of_rank], spans(np.zeros_like(places), places)
        size, hits = ties.size[tie], ties.hits[tie]
        self.ranks = ties.above[tie] + passed + 1
        # The hypergeometric chance that the places passed hold no relevant item, and then that the next one does.
        log_factorial = running(np.log(np.arange(1, size.max(initial=0) + 1)))
        log_none = log_factorial[size - hits] - log_factorial[size - hits - passed]
        log_none -= log_factorial[size] - log_factorial[size - passed]
        self._chances = np.exp(log_none) * hits / (size - passed)

    def expected(self, by_rank: Array) -> Array:
        """Each list's mean of a number that is given for each of `ranks`."""
        return np.bincount(self._kind_of_rank, self._chances * by_rank, self._kinds + 1).take(self._kind_of_list)


def _over_places(by_rank: Array, ties: _Ties, places: Array) -> Array:
    """The sum of a number for each rank, over the first places of each tie."""
    sums = running(by_rank)
    return sums.take(ties.above + places) - sums.take(ties.above)


def ideal(lists: Array, gains: Array, count: int) -> RankedLists:
    """Each list's relevant items in their best order."""
    relevant = np.flatnonzero(gains > 0)
    return RankedLists(Order.of(lists[relevant], gains[relevant], count), gains[relevant])


def ratio(part: Array, whole: Array) -> Array:
    """A share that rounding cannot take past 1. It is NaN where the whole is zero."""
    return np.minimum(np.divide(part, whole, out=np.full(len(part), np.nan), where=whole > 0), 1)
