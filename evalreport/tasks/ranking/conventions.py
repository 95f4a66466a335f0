"""How other tools compute a ranking's figures, and the slips that flatter them."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from evalreport.analysis.claims.conventions import Conventions, Slip, Variant
from evalreport.analysis.evaluation import Evaluation
from evalreport.core.messages import Text, say
from evalreport.core.metrics import Metrics
from evalreport.core.result import Point
from evalreport.core.rules import ClaimRule
from evalreport.data.rows import Array, Dataset, Rows
from evalreport.stats.ranks import RankStatistics, Scorer
from evalreport.stats.retrieval import RankedLists, ratio
from evalreport.tasks.ranking.binding import Missed
from evalreport.tasks.ranking.lists import Lists, in_parts
from evalreport.tasks.ranking.metrics import AT_K, OF_AN_ORDER

_USUAL_KS = (1, 3, 5, 10, 20, 50, 100)
_LUCK = 3  # standard deviations by which an arbitrary order of tied items may move a figure


@dataclass(frozen=True)
class _Recipe:
    """One way to compute a metric. It travels to a cluster's workers."""

    column: str
    missed: Missed
    metric: str
    k: int | None
    ties: Literal["shared", "first_first", "last_first"] = "shared"
    exponential: bool = False
    capped: bool = False  # it divides by k where more items than that are relevant
    empty: float = math.nan  # the figure of a group with no relevant item, which NaN leaves out

    def _figures(self, lists: Lists) -> Array:
        order = lists.order(lists.rows[self.column])
        ranked = RankedLists(order if self.ties == "shared" else order.untied(self.ties == "last_first"), lists.gains)
        figures = lists.figure(ranked, self.metric, self.k)
        if self.capped and self.k:
            figures = ratio(figures * ranked.relevant, np.minimum(ranked.relevant, self.k))
        return np.where(ranked.relevant > 0, figures, self.empty)

    def mean(self, items: Dataset) -> float:
        def sums(rows: Rows) -> Array:
            lists = Lists(rows, self.missed, self.exponential)
            figures, weights = self._figures(lists), lists.columns().get("weight", 1.0)
            return np.array([np.nansum(figures * weights), np.sum(~np.isnan(figures) * weights)])

        total, weight = _summed(sums, items)
        return float(total / weight) if weight else math.nan

    def luck(self, items: Dataset) -> float:
        """About the standard deviation of the mean, over the orders in which tied items could be put."""

        def sums(rows: Rows) -> Array:
            lists = Lists(rows, self.missed)
            moves = replace(self, ties="first_first")._figures(lists) - replace(self, ties="last_first")._figures(lists)
            weights = ~np.isnan(moves) * lists.columns().get("weight", 1.0)
            return np.array([np.nansum((weights * moves) ** 2) / 2, weights.sum()])

        squares, weight = _summed(sums, items)
        return math.sqrt(squares) / weight if weight else math.nan


def _summed(sums: Callable[[Rows], Array], items: Dataset) -> Array:
    return items.reduce(lambda rows: np.sum(in_parts(sums, rows), axis=0))


class RankingConventions(Conventions):
    """A claim is at the k that its name gives, as `ndcg@5` does, or else at the audit's main one."""

    def __init__(
        self, partitions: Mapping[str, Evaluation[Any]], specs: Metrics, column: str, missed: Missed, main_k: int
    ) -> None:
        super().__init__(partitions, specs)
        self._column, self._missed, self._main_k = column, missed, main_k

    def _recipe(self, name: str) -> _Recipe:
        return _Recipe(self._column, self._missed, name, self.k or (self._main_k if name in AT_K else None))

    def figure(self, evaluation: Evaluation[Any], name: str) -> float:
        if name == "roc_auc":
            scorer = Scorer(self._column, lambda rows: rows["label"] > 0)
            return RankStatistics(scorer.scores(evaluation.evidence.items), scorer).roc_auc().value
        if self.k and (stored := evaluation.by_point.get((name, Point("k", self.k)))):
            return stored.value
        if self.k and name in OF_AN_ORDER and evaluation[name]:
            return self._recipe(name).mean(evaluation.evidence.items)
        return super().figure(evaluation, name)

    def definitions(self, rule: ClaimRule, evaluation: Evaluation[Any]) -> Iterator[Variant]:
        ours = Variant(self.figure(evaluation, rule.metric))
        yield ours
        if rule.metric == "roc_auc":
            yield ours.then(evaluation["group_auc"].value, say("It is the mean of each group’s AUC."))
        if rule.metric not in OF_AN_ORDER:
            return
        items, recipe = evaluation.evidence.items, self._recipe(rule.metric)
        yield from (Variant(other.mean(items), notes) for other, notes in self._other_recipes(recipe))
        claimed = math.nan if rule.value is None else float(rule.value)
        is_near = abs(claimed - ours.value) <= _LUCK * recipe.luck(items)
        note = say("It is within what an arbitrary order of the tied items gives, as in trec_eval.")
        yield ours.then(claimed if is_near else math.nan, note)

    def _other_recipes(self, recipe: _Recipe) -> Iterator[tuple[_Recipe, tuple[Text, ...]]]:
        """Each usual definition, with each usual treatment of the groups that have no relevant item."""
        definitions: list[tuple[_Recipe, tuple[Text, ...]]] = [(recipe, ())]
        if recipe.metric == "ndcg_at_k":
            note = say("It holds with a gain of 2 to the power of the relevance, less 1.")
            definitions.append((replace(recipe, exponential=True), (note,)))
            if not self.k:
                definitions.append(
                    (replace(recipe, k=None), (say("It holds over the whole lists, with no cut at k."),))
                )
        if recipe.metric in ("map_at_k", "recall_at_k"):
            note = say("It holds where no more than k of a group’s relevant items are counted.")
            definitions.append((replace(recipe, capped=True), (note,)))
        yield from definitions[1:]
        for empty in (0, 1) if recipe.metric in ("ndcg_at_k", "map_at_k", "map") else (0,):
            note = say("It holds where a group with no relevant item scores {score:int}.", score=empty)
            yield from ((replace(other, empty=empty), (*notes, note)) for other, notes in definitions)

    def slips(self, rule: ClaimRule) -> Iterator[Slip]:
        yield from super().slips(rule)
        if rule.metric not in OF_AN_ORDER:
            return
        items, recipe = self.evaluation.evidence.items, self._recipe(rule.metric)
        note = say("{claim:typed} is what results where the order of the rows breaks the ties.", claim=rule.written)
        yield Slip(replace(recipe, ties="first_first").mean(items), note)
        yield Slip(replace(recipe, ties="last_first").mean(items), note)
        if len(self._missed.gains):
            note = say("{claim:typed} ignores the relevant items that were not retrieved.", claim=rule.written)
            yield Slip(replace(recipe, missed=Missed()).mean(items), note)
        for k in _USUAL_KS:
            note = say("{claim:typed} is the figure at k = {k:int}.", claim=rule.written, k=k)
            yield Slip(replace(recipe, k=k).mean(items), note)
