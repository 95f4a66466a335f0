"""Turns a batch of items into one row for each group, which holds that group's figures under each order."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product

import numpy as np

from evalreport.core.errors import InputError
from evalreport.data.rows import Array, Columns, Rows, stacked
from evalreport.stats.retrieval import Order, RankedLists
from evalreport.tasks.ranking.binding import Missed
from evalreport.tasks.ranking.lists import Lists, in_parts
from evalreport.tasks.ranking.metrics import AT_K, UNCUT
from evalreport.tasks.ranking.popular_run import PopularRun

ByItem = Callable[[Rows], Array]


def column_of(ranker: str, metric: str, k: int | None = None) -> str:
    """The key of a figure among the groups' columns."""
    return f"{ranker}/{metric}/{k}"


@dataclass(frozen=True)
class GroupFigures:
    """Makes the table of groups. It travels to a cluster's workers."""

    rankers: Mapping[str, ByItem]  # the scores, by name; the first is the model whose ties and judgements are examined
    ks: Sequence[int]  # the first is the main one
    missed: Missed
    summed: Mapping[str, ByItem] = field(default_factory=dict)  # by key, numbers to add up over each group's items
    shared_columns: Mapping[str, str] = field(default_factory=dict)  # by key, the refusal where one varies in a list
    popular_run: PopularRun | None = None  # where popularity retrieves items of its own
    repeat_refusal: str | None = None  # the same where a list has an item twice

    def __call__(self, rows: Rows) -> Columns:
        return stacked(in_parts(self._of_part, rows))

    def _of_part(self, rows: Rows) -> Columns:
        lists = Lists(rows, self.missed)
        self._validate(lists)
        columns = lists.columns() | {"items": lists.total()}
        columns |= {key: lists.total(by_item(rows)) for key, by_item in self.summed.items()}
        wanted = [*product((*UNCUT, "group_auc"), [None]), *product(AT_K, self.ks)]
        for place, (name, scores) in enumerate(self.rankers.items()):
            order = lists.order(scores(rows))
            ranked = RankedLists(order, lists.gains)
            columns |= {column_of(name, metric, k): lists.figure(ranked, metric, k) for metric, k in wanted}
            if place == 0:
                columns |= self._signs(lists, order, columns[column_of(name, "ndcg_at_k", self.ks[0])])
        if self.popular_run:
            popular = self.popular_run.lists_like(lists, self.missed)
            ranked = RankedLists(popular.order(popular.rows["score"]), popular.gains)
            columns |= {column_of("popularity", metric, k): popular.figure(ranked, metric, k) for metric, k in wanted}
        return columns

    def _validate(self, lists: Lists) -> None:
        for key, refusal in self.shared_columns.items():
            if lists.varies(key):
                raise InputError(refusal)
        if self.repeat_refusal and lists.repeats_an_item:
            raise InputError(self.repeat_refusal)

    def _signs(self, lists: Lists, order: Order, ndcg: Array) -> Columns:
        """What the checks ask of each list. `first_first` is what NDCG gains where ties keep the rows' order."""
        k, is_judged = self.ks[0], lists.rows["judged"].all()
        signs = {
            "ranked": order.ranked,
            "flat": np.where(order.ranked > 1, order.is_flat, np.nan),
            "judged": np.ones(lists.count) if is_judged else lists.judged_share(order, k),
        }
        for key, last_first in (("first_first", False), ("last_first", True)):
            signs[key] = np.zeros(lists.count)
            if order.has_ties:
                signs[key] = lists.figure(RankedLists(order.untied(last_first), lists.gains), "ndcg_at_k", k) - ndcg
        return signs
