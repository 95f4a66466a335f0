"""What a recommender of popular items would have retrieved, to set beside a run that lists only its top items.

To put such a run's own items in order of popularity would credit the baseline with the model's choice of them.
"""

from dataclasses import dataclass

import numpy as np

from evalreport.data.keys import joint_keys
from evalreport.data.rows import Array, Dataset, Rows
from evalreport.data.search import positions_in
from evalreport.stats.retrieval import UNRANKED
from evalreport.stats.runs import running, spans
from evalreport.tasks.ranking.binding import Missed
from evalreport.tasks.ranking.interactions import Popularity, relevant_rows
from evalreport.tasks.ranking.lists import Lists


@dataclass(frozen=True)
class PopularRun:
    items: Array  # the most popular first
    counts: Array
    seen_groups: Array  # of the train rows' relevant pairs, ascending
    seen_pairs: Array  # ascending

    @classmethod
    def of(cls, popularity: Popularity, train: Dataset) -> "PopularRun":
        counts = popularity.counts.astype(np.float32)
        order = np.argsort(-counts, kind="stable")
        batches = train.reduce(lambda rows: [(seen := relevant_rows(rows))["group"], seen["item"]])
        groups, items = np.concatenate(batches[::2]), np.concatenate(batches[1::2])
        return cls(popularity.items[order], counts[order], np.sort(groups), np.sort(joint_keys(groups, items)))

    def has_seen(self, groups: Array, items: Array) -> Array:
        """Whether each item is relevant to its group in the train rows."""
        return _found(self.seen_pairs, joint_keys(groups, items))[1]

    def lists_like(self, own: Lists, missed: Missed) -> Lists:
        """For each of these lists, as many of the most popular items that its group has not seen, by `score`."""
        groups, depth = own.shared("group"), own.total().astype(np.intp)
        seen = self.seen_groups.searchsorted(groups, "right") - self.seen_groups.searchsorted(groups)
        reach = np.minimum(depth + seen, len(self.items))
        of_list, place = np.repeat(np.arange(own.count), reach), spans(np.zeros_like(reach), reach)
        is_new = ~self.has_seen(groups[of_list], self.items[place])
        new_before = running(is_new)
        rank = new_before[:-1] - new_before[running(reach)[:-1]][of_list]
        chosen = np.flatnonzero(is_new & (rank < depth[of_list]))

        group = groups[of_list[chosen]]
        labels, rest = _judged(joint_keys(group, self.items[place[chosen]]), own, missed)
        # An item that was not retrieved keeps the list of a group that has seen everything.
        rows = {
            "group": np.append(group, groups),
            "label": np.append(labels, np.zeros(own.count)),
            "score": np.append(self.counts[place[chosen]], np.full(own.count, UNRANKED)),
        }
        return Lists(Rows(rows), rest)


def _judged(pairs: Array, own: Lists, missed: Missed) -> tuple[Array, Missed]:
    """The relevance of each of these pairs, and the relevant items of the same groups that are not among them."""
    hits, groups = relevant_rows(own.rows), own.shared("group")
    start, stop = (missed.groups.searchsorted(groups, side) for side in ("left", "right"))
    others = spans(start, stop - start)
    relevant = np.concatenate([joint_keys(hits["group"], hits["item"]), missed.pairs[others]])
    of_group = np.concatenate([hits["group"], missed.groups[others]])
    gains = np.concatenate([hits["label"], missed.gains[others]])

    by_pair = np.argsort(pairs)
    places, is_retrieved = _found(pairs[by_pair], relevant)
    labels = np.zeros(len(pairs))
    labels[by_pair[places[is_retrieved]]] = gains[is_retrieved]
    rest = np.flatnonzero(~is_retrieved)
    rest = rest[np.argsort(of_group[rest])]
    return labels, Missed(of_group[rest], gains[rest], relevant[rest])


def _found(ascending: Array, keys: Array) -> tuple[Array, Array]:
    """Where each key would lie among the others, and whether it is there."""
    places = positions_in(ascending, keys)
    return places, ascending.take(places, mode="clip") == keys if len(ascending) else np.zeros(len(keys), bool)
