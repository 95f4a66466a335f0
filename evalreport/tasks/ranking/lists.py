"""A batch of items as one list for each group, and each list's figures under any order."""

import math
from collections.abc import Callable
from itertools import pairwise
from typing import TypeVar

import numpy as np

from evalreport.data.batches import bucket_of
from evalreport.data.distinct import distinct
from evalreport.data.keys import MIX, joint_keys, keys_of
from evalreport.data.parallel import each
from evalreport.data.rows import NO_KEY, Array, Columns, Rows, positions
from evalreport.stats.retrieval import UNRANKED, Order, RankedLists, ideal, ratio
from evalreport.stats.runs import run_sizes, run_starts, spans
from evalreport.tasks.ranking.binding import Missed

T = TypeVar("T")
_PART_ROWS = 100_000


class Lists:
    """The lists of some rows, with the relevant items that were never retrieved. Each fold has its own."""

    def __init__(self, rows: Rows, missed: Missed, exponential: bool = False) -> None:
        """With `exponential`, the gain of a relevance r is 2^r - 1."""
        self.rows = rows
        keys = keys_of(rows, "group", "fold" in rows)
        starts = run_starts(keys)
        found, of_runs = np.unique(keys.take(starts), return_inverse=True)
        self.count = len(found)
        self._of_rows = np.repeat(of_runs, run_sizes(starts, len(keys)))  # each row's list, from 0
        self._one_row = np.empty(self.count, np.intp)  # of each list
        self._one_row[of_runs] = starts

        start, stop = (missed.groups.searchsorted(self.shared("group"), side) for side in ("left", "right"))
        self._missed = int(np.sum(stop - start))
        self._lists = np.concatenate([self._of_rows, np.repeat(np.arange(self.count), stop - start)])
        self.gains = np.concatenate([rows["label"], missed.gains[spans(start, stop - start)]])
        if exponential:
            self.gains = np.exp2(self.gains) - 1
        self.ideal = ideal(self._lists, self.gains, self.count)

    def shared(self, key: str) -> Array:
        """Each list's value in a column that its rows share."""
        return self.rows[key].take(self._one_row)

    def total(self, by_row: Array | None = None) -> Array:
        """Each list's sum of a number for each row, or else its number of rows."""
        return np.bincount(self._of_rows, by_row, self.count)

    def order(self, scores: Array) -> Order:
        return Order.of(self._lists, np.concatenate([scores, np.full(self._missed, UNRANKED)]), self.count)

    def figure(self, ranked: RankedLists, metric: str, k: int | None) -> Array:
        """Each list's figure. Without `k`, the whole list counts."""
        depth = k or len(self.gains)
        match metric:
            case "ndcg_at_k":
                return ratio(ranked.dcg(depth), self.ideal.dcg(depth))
            case "precision_at_k":
                return ranked.hits(depth) / depth
            case "recall_at_k":
                return ratio(ranked.hits(depth), ranked.relevant)
            case "map" | "map_at_k":
                return ratio(ranked.precision_sum(depth), ranked.relevant)
            case "hit_rate_at_k":
                return ranked.hit_rate(depth)
            case "mrr" | "mrr_at_k":
                return ranked.reciprocal_rank(depth)
            case "group_auc":
                return ranked.auc()
        raise KeyError(metric)

    def judged_share(self, order: Order, k: int) -> Array:
        """The share of each list's first k items that have a judgement."""
        judged = RankedLists(order, np.concatenate([self.rows["judged"], np.ones(self._missed)]))
        return ratio(judged.hits(k), np.minimum(order.ranked, k))

    def columns(self) -> Columns:
        """What every table of groups has. Its `label` is the number of relevant items."""
        unit = self.shared("group")
        if "entity" in self.rows:
            unit = np.where(self.shared("entity") == NO_KEY, unit * MIX, self.shared("entity"))
        weight = {"weight": self.shared("weight")} if "weight" in self.rows else {}
        return {"label": self.ideal.relevant, "unit": unit} | weight

    def varies(self, key: str) -> bool:
        """Whether a column differs among the rows of one list."""
        return not np.array_equal(self.rows[key], self.shared(key).take(self._of_rows), equal_nan=True)

    @property
    def repeats_an_item(self) -> bool:
        pairs = joint_keys(self._of_rows, self.rows["item"])
        pairs = np.sort(pairs[pairs != NO_KEY])
        return bool((pairs[1:] == pairs[:-1]).any())


def in_parts(summarise: Callable[[Rows], T], rows: Rows) -> list[T]:
    """The summaries of a batch, taken in parts that hold whole lists and are small enough for the processor's cache."""
    return each(lambda part: summarise(rows.take(part)), _parts(rows["group"]), len(rows))


def _parts(groups: Array) -> list[Array | slice]:
    """Each group's rows usually lie together, and then the parts are slices. Else the groups are dealt out."""
    starts, count = run_starts(groups), math.ceil(len(groups) / _PART_ROWS)
    if len(starts) > len(groups) / 2 or len(distinct(groups.take(starts))) < len(starts):
        return list(positions(bucket_of(groups, count)).values())
    firsts = distinct(starts.take(starts.searchsorted(np.arange(count) * _PART_ROWS, "right") - 1))
    return [slice(start, stop) for start, stop in pairwise([*firsts, len(groups)])]
