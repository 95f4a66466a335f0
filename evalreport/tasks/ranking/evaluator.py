"""A ranking's figures, beside those of a random order and of popularity."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from operator import itemgetter
from typing import Any

import numpy as np

from evalreport.analysis.evaluation import NOT_GIVEN, Evaluation
from evalreport.analysis.evaluator import AuditContext, Evaluator
from evalreport.analysis.own_metrics import Readers
from evalreport.analysis.skill import Gain, Skill, paired_gain, skill_of
from evalreport.core.errors import InputError
from evalreport.core.messages import Text, say
from evalreport.core.result import Note, Point
from evalreport.core.rules import GateRule
from evalreport.data.model import Model
from evalreport.data.rows import Array, Dataset, Rows
from evalreport.stats.estimate import Estimate, undefined
from evalreport.stats.intervals import IntervalEstimate, with_intervals
from evalreport.stats.retrieval import UNRANKED
from evalreport.tasks.ranking.binding import RankingBinding
from evalreport.tasks.ranking.conventions import RankingConventions
from evalreport.tasks.ranking.group_figures import ByItem, GroupFigures, column_of
from evalreport.tasks.ranking.groups import Groups
from evalreport.tasks.ranking.interactions import Popularity, SeenPairs, seen_pairs
from evalreport.tasks.ranking.lists import Lists
from evalreport.tasks.ranking.metrics import AT_K, UNCUT
from evalreport.tasks.ranking.options import USUAL_K
from evalreport.tasks.ranking.popular_run import PopularRun
from evalreport.tasks.ranking.readings import readings
from evalreport.tasks.top_k import TopOptions

_CHARTED_KS = (1, 3, 5, 10, 20)
_NEARLY_ALL = 0.9


def _all_tied(rows: Rows) -> Array:
    """Tied items share their credit, so this gives the exact mean over all random orders."""
    return np.zeros(len(rows))


def _relevant_items(lists: Lists) -> tuple[int, int]:
    """Those that the lists hold, and all of their groups'."""
    return int(np.count_nonzero(lists.rows["label"])), int(np.count_nonzero(lists.gains))


def _item_readers(column: str) -> Readers:
    """How a user's metric reads the items. One that was not retrieved has no score."""
    return {"label": itemgetter("label"), "score": lambda rows: np.where(rows[column] > UNRANKED, rows[column], np.nan)}


class RankingEvaluator(Evaluator[Groups]):
    """An evaluation's `data` has one row for each group. A figure that names no k is at the main one."""

    def __init__(self, context: AuditContext, model: Model) -> None:
        super().__init__(context, model)
        assert isinstance(self.table.binding, RankingBinding)
        self.missed, self.column = self.table.binding.missed, model.score or ""
        self.ks = list(dict.fromkeys(self.config.of(TopOptions).top_k)) or [USUAL_K]
        self.k = self.ks[0]
        self._baselines: dict[str, ByItem] = {"random": _all_tied}
        self.has_only_new_items = False  # no held-out item is relevant in any train row
        if self.table.partitions.get("train") and self.table.has("item"):
            popularity = self.table.partitions["train"].reduce(Popularity.of)
            if len(popularity.items):
                held_out = self.table.partitions[self.table.eval_partition]
                self.has_only_new_items = not held_out.reduce(popularity.knows_any)
                self._baselines |= {} if self.has_only_new_items else {"popularity": popularity}

    @cached_property
    def popular_run(self) -> PopularRun | None:
        """None where the held-out lists have nearly all of their relevant items, and so are the candidates."""
        popularity, held_out = self._baselines.get("popularity"), self.table.partitions[self.table.eval_partition]
        if not (isinstance(popularity, Popularity) and len(self.missed.groups)) or self.table.folds:
            return None
        missed = self.missed
        listed, relevant = held_out.reduce(lambda rows: _relevant_items(Lists(rows, missed)))
        return PopularRun.of(popularity, self.table.partitions["train"]) if listed < _NEARLY_ALL * relevant else None

    # The figures

    def evaluate(self, data: Dataset, partition: str) -> Evaluation[Groups]:
        by_group = GroupFigures({self.column: itemgetter(self.column)}, self.ks, self.missed)
        return self._evaluated(data, by_group, [self.column])

    def evaluate_partition(self, partition: str) -> Evaluation[Groups]:
        """Its groups also hold the figures of all that the model is set against, so that differences are paired."""
        is_reviewed = self.model == self.table.models[0]
        columns = [model.score or "" for model in self.table.models] if is_reviewed else [self.column]
        by_group = GroupFigures(
            rankers={column: itemgetter(column) for column in columns} | self._baselines,
            ks=self._ks_of(partition),
            missed=self.missed,
            popular_run=self.popular_run if partition != "train" else None,
            shared_columns=self._shared_columns(partition),
            repeat_refusal=self._repeat_refusal(partition),
        )
        evaluation = self._evaluated(self.table.partitions[partition], by_group, columns)
        if partition == self.table.eval_partition and evaluation["mrr"].estimate.reason == NOT_GIVEN["scores"]:
            raise InputError(
                f"{self.model.name!r} has no score for any {partition} group with a relevant item, so there is no "
                "order to judge. Check that the table is complete."
            )
        return evaluation

    def _ks_of(self, partition: str) -> list[int]:
        """The test rows have figures at every k that is charted, or that a gate names."""
        if partition != self.table.eval_partition:
            return self.ks
        gates = (GateRule.parse(expression, self.specs) for expression in self.config.require)
        gated = [int(gate.group) for gate in gates if gate.column == "k" and gate.group and gate.group.isdecimal()]
        return list(dict.fromkeys([*self.ks, *_CHARTED_KS, *filter(None, gated)]))

    def _evaluated(self, items: Dataset, by_group: GroupFigures, columns: list[str]) -> Evaluation[Groups]:
        """`columns` are the scores for which the groups also get the sums of the user's own metrics."""
        own = {one.name: one.estimate(items, _item_readers(self.column)) for one in self.context.own_metrics}
        defined = [one for one in self.context.own_metrics if not own[one.name].reason]
        summed = {
            column_of(column, one.name): partial(one.numbers, _item_readers(column))
            for one in defined
            for column in columns
        }
        groups = Groups.of(items, replace(by_group, summed=summed))
        own |= {one.name: groups.mean_over_items(column_of(self.column, one.name)) for one in defined}

        counts = {"n": len(items), "groups": len(groups), "groups_left_out": groups.left_out}
        figures = {name: IntervalEstimate(Estimate(float(count))) for name, count in counts.items()}
        own_figures, signs = with_intervals(own, groups.every, self.specs), groups.means(["ranked", "judged"])
        if signs["ranked"].value == 0:  # as for train rows that only list what each user chose
            unscored = dict.fromkeys(self.task.reported, IntervalEstimate(undefined(NOT_GIVEN["scores"])))
            return Evaluation(groups.every, groups, unscored | figures | own_figures)
        of_lists = self._of_ranker(groups, self.column, by_group.ks)
        figures |= of_lists.figures
        if self.config.labels or signs["judged"].value < 1:
            figures |= groups.with_intervals({"judged_at_k": signs["judged"]}, self.specs)
        return replace(of_lists, figures=figures | own_figures)

    def _of_ranker(self, groups: Groups, ranker: str, ks: Sequence[int]) -> Evaluation[Groups]:
        """The figures of one order: a model's or a baseline's."""
        keys = {(name, Point("k", k)): column_of(ranker, name, k) for name in AT_K for k in sorted(ks)}
        uncut = {name: column_of(ranker, name) for name in (*UNCUT, "group_auc")}
        means = groups.means([*keys.values(), *uncut.values()])
        by_point = groups.with_intervals({point: means[key] for point, key in keys.items()}, self.specs)
        figures = {name: by_point[name, Point("k", self.k)] for name in AT_K}
        figures |= groups.with_intervals({name: means[key] for name, key in uncut.items()}, self.specs)
        return Evaluation(groups.every, groups, figures, by_point=by_point)

    def baselines(self, partition: str) -> dict[str, Evaluation[Any]]:
        groups = self.partitions[partition].evidence
        return {name: self._of_ranker(groups, name, self._ks_of(partition)) for name in self._baselines}

    @property
    def has_flattered_baselines(self) -> bool:
        """A random order learns nothing, and popularity is learned from the train rows alone."""
        return False

    # What a table of lists must be like

    def _shared_columns(self, partition: str) -> dict[str, str]:
        keys = {"weight": "--weight", "entity": "--entity"}
        if partition == self.table.eval_partition:
            keys |= dict.fromkeys((column.role for column in self.table.slices), "--slice")
            keys |= {"time": "--time"} if self.config.labels else {}  # a missed item would belong to no one period
        names = self.table.column_names
        return {
            key: f"Column {names[key]!r}, given as {flag}, differs among the {partition} rows of one "
            f"{names['group']!r}. A ranking is judged list by list: give all of a list's rows one value, or drop it."
            for key, flag in keys.items()
            if key in names
        }

    def _repeat_refusal(self, partition: str) -> str | None:
        """The train rows may be a log, in which a user returns to an item."""
        names = self.table.column_names
        if "item" not in names or (partition == "train" and partition != self.table.eval_partition):
            return None
        return (
            f"Among the {partition} rows, one {names['group']!r} lists the same {names['item']!r} twice, so it would "
            "count twice. Keep one row for each pair, or give as --group the column that tells the lists apart."
        )

    # What the report and the checks ask

    def notes(self) -> Iterator[Note]:
        column, items = self.column, self.evaluation.evidence.items
        unscored = items.reduce(lambda rows: int(np.count_nonzero(rows[column] == UNRANKED)))
        if left_out := self.evaluation.evidence.left_out:
            yield self.note_of(
                "data", say("Left out for having no relevant item: {count:group|groups}.", count=left_out)
            )
        if unscored:
            yield self.note_of(
                "data", say("Taken as not retrieved, for lack of a score: {rows:row|rows}.", rows=unscored)
            )
        if self.has_only_new_items:
            text = say("No test item is among the train rows’, so popularity is no baseline. Are they spelled alike?")
            yield self.note_of("data", text)
        if self.popular_run:
            text = say(
                "It retrieves its own items: the most popular that each group has not had. The random order is of the "
                "model’s items."
            )
            yield self.note_of("figures", text)
        missed = self.missed
        if items.has("time") and items.reduce(lambda rows: int(Lists(rows, missed).varies("time"))):
            text = say("A group’s items have several times, so each period ranks only those that fall in it.")
            yield self.note_of("periods", text)
        yield from (self.note_of("reading", text) for text in readings(self.evaluation, self.test_baselines, self.k))

    @cached_property
    def test_baselines(self) -> dict[str, Evaluation[Any]]:
        return self.baselines(self.table.eval_partition)

    def sign(self, key: str) -> IntervalEstimate:
        """The mean over the test groups of one of the signs that `GroupFigures` gives."""
        groups = self.evaluation.evidence
        return groups.with_intervals(groups.means([key]), self.specs)[key]

    def gain_over(self, baseline: Evaluation[Any], name: str, margin: float) -> Gain:
        """Near 1 there is little left to gain, so there the margin is a share of what is left."""
        gain = paired_gain(self.evaluation, baseline, name, self.specs, margin)
        return replace(gain, least=margin * min(gain.baseline, 1 - gain.baseline))

    def gains(self, baselines: Mapping[str, Evaluation[Any]], margin: float) -> list[Gain]:
        """Against a random order: at the top of the lists, or over their whole length."""
        names = [name for name in ("ndcg_at_k", "group_auc") if self.evaluation[name].error >= 0]
        gains = [self.gain_over(baselines[self.task.baseline_for(name)], name, margin) for name in names]
        return [replace(gain, remedy=self._remedy(gain)) for gain in gains]

    def _remedy(self, gain: Gain) -> Text | None:
        if gain.baseline > 1 - 1e-9:
            return say("Within each group all items are equally relevant. Add the irrelevant candidates to the table.")
        if self._share_seen() > 0.5:
            return say("Most listed items are their group’s own in the train rows. Filter those out before ranking.")
        if self.sign("flat").value > 0.5:
            return say(
                "The scores do not vary within a group, so they order nothing. Give the model features of the item."
            )
        if self.evaluation["group_auc"].high < self.test_baselines["random"]["group_auc"].value:
            return say("The order is worse than a random one. If the scores are ranks or distances, negate them.")
        return None

    def _share_seen(self) -> float:
        """The share of a run's items that are already their group's in the train rows."""
        run, items = self.popular_run, self.evaluation.evidence.items
        return (
            items.reduce(lambda rows: int(run.has_seen(rows["group"], rows["item"]).sum())) / len(items) if run else 0
        )

    def skills(self, evaluation: Evaluation[Any]) -> dict[str, Skill]:
        """As for any task, but weighted by groups and not by rows."""
        names = next((names for names in self.task.uses.skill if self.evaluation[names[0]]), None)
        skill = skill_of(evaluation, names, self.specs, evaluation["groups"].value) if names else None
        return {"overall": skill} if skill else {}

    def has_judged_irrelevant(self) -> bool:
        """Whether any test item was judged, and found irrelevant."""
        return bool(self.evaluation.evidence.items.reduce(lambda rows: int(rows["judged"][rows["label"] == 0].any())))

    def seen_pairs(self) -> SeenPairs:
        partitions, held_out = self.table.partitions, self.table.eval_partition
        by_fold = self.context.leaks.split_by_fold("train", held_out)
        return seen_pairs(partitions["train"], partitions[held_out], by_fold)

    @property
    def conventions(self) -> RankingConventions:
        return RankingConventions(self.partitions, self.specs, self.column, self.missed, self.k)
