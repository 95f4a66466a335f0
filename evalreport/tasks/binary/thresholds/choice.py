"""Chooses the recommended threshold, and finds the one in use. No test row takes part in the choice."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial
from operator import itemgetter
from typing import Literal

import numpy as np

from evalreport.analysis.leaks import Leaks
from evalreport.core.messages import Text, say
from evalreport.core.options import EVERY_MODEL
from evalreport.core.result import Threshold
from evalreport.data.additive import Additive
from evalreport.data.audit_data import AuditData
from evalreport.data.coarse import scores_by_class
from evalreport.data.model import Model
from evalreport.data.moments import Extent
from evalreport.data.ordered import ScoresByClass
from evalreport.data.parallel import each
from evalreport.data.rows import Array, Dataset, Rows, merged, selected
from evalreport.stats.estimate import Influence
from evalreport.stats.thresholds.sweep import NO_CONSTRAINTS, OBJECTIVES, Constraints, Sweep, best_cut, contested
from evalreport.tasks.binary.options import BinaryOptions
from evalreport.tasks.binary.thresholds.costs import BinaryCosts
from evalreport.tasks.binary.thresholds.folds import choosing_folds
from evalreport.tasks.top_k import TopOptions

Source = Literal["given", "stored", "validation", "cross-validation", "cost-ratio", "default"]


@dataclass(frozen=True)
class Choice:
    """A threshold, and where it came from."""

    cut: float  # on our scale; infinity flags nobody
    value: float | None  # on the user's
    source: Source


@dataclass(frozen=True)
class StoredScores(Additive):
    """The extent of the scores of the rows that are stored as predicted negative, and as predicted positive."""

    unflagged: Extent = field(default_factory=Extent)
    flagged: Extent = field(default_factory=Extent)

    @property
    def has_both(self) -> bool:
        return bool(self.unflagged and self.flagged)

    @property
    def is_cut(self) -> bool:
        """Whether one threshold gives all the predictions."""
        return self.unflagged.high < self.flagged.low


class Thresholds:
    """One model's scores in each partition, sorted once, and the thresholds that follow from them."""

    scores_a_row = 1  # that `extractor` takes

    def __init__(self, table: AuditData, model: Model, leaks: Leaks, label: str = "label") -> None:
        """`label` is the column that marks the positive rows."""
        assert model.score
        self.label = label
        self.table, self.model, self.leaks, self.scale = table, model, leaks, model.scale
        self.options = table.config.of(BinaryOptions)
        self.top_k = table.config.of(TopOptions).top_k
        self.column, self.costs = model.score, BinaryCosts(self.options)
        self.objective = self.options.objective or ("cost" if self.options.has_decision_costs else "f1")
        self.objectives = [name for name in OBJECTIVES if name != "cost" or self.options.has_decision_costs]
        self.constraints = Constraints.of(vars(self.options))
        scores = each(partial(self.scores, searched=True), table.partitions.values(), table.rows.used)
        self.partition_scores = dict(zip(table.partitions, scores, strict=True))
        self._fold_cuts: dict[str, Array] = {}

    def scores(self, data: Dataset, searched: bool = False) -> ScoresByClass:
        """The rows' scores, sorted by class. If `searched`, a large table's are exact wherever a best cut may lie."""
        if searched:
            return scores_by_class(data, self.extractor(), self._marks, self._contested, scores_a_row=self.scores_a_row)
        return scores_by_class(data, self.extractor(), scores_a_row=self.scores_a_row)

    def extractor(self) -> Callable[[Rows], ScoresByClass]:
        """The function that sorts one batch's scores."""
        label, column, costs = self.label, self.column, self.costs
        return lambda rows: ScoresByClass.of(rows[label], rows[column], rows.weight, costs.of_flagging(rows))

    def _marks(self) -> Array:
        """The cuts at which a large table's counts must be exact: the one in use, and the round ones of reports."""
        small = [float(f"{digits}e-{places}") for places in range(2, 8) for digits in range(100)]
        values = [*small, *(round(1 - value, 12) for value in small), *self.options.threshold.values()]
        stored = self.stored or StoredScores()
        stored_ends = [end for side in (stored.unflagged, stored.flagged) if side for end in (side.low, side.high)]
        return np.array([*map(self.scale.cut, values), *stored_ends])

    def _contested(self, scores: ScoresByClass) -> Array:
        """The stretches of a large table where a best cut may lie, and those beside the author's cut."""
        assert scores.stretches
        searches = [(name, NO_CONSTRAINTS) for name in self.objectives]
        found = contested(scores, self.costs.prices, [*searches, (self.objective, self.constraints)])
        if not self._authors:
            return found
        places = scores.stretches.places
        place = int(places.searchsorted(self._authors.cut))
        return np.concatenate([found, places[max(place - 3, 0) : place + 3]])

    def _full_sweep(self, scores: ScoresByClass) -> Sweep:
        """The sweep over every cut that could be best."""
        prices = self.costs.prices
        return Sweep.at(Sweep.candidates(scores, prices, self.options.has_decision_costs), scores, prices)

    def _best_cut(self, sweep: Sweep) -> float | None:
        """The best cut that meets the constraints, if any does."""
        if self.objective == "f1" and not sweep.positives:
            return None
        return best_cut(sweep, sweep.objective_value(self.objective), sweep.meets(self.constraints))

    @cached_property
    def _folds(self) -> dict[str, list[int]]:
        """By partition, the folds that may choose a threshold: any but those marked as test, or in-sample."""
        return choosing_folds(self.table, self.leaks, self.label)

    def _of_folds(self, partition: str, folds: list[int]) -> ScoresByClass:
        in_folds = self.table.partitions[partition].split(lambda rows: np.isin(rows["fold"], folds))[True]
        return self.scores(in_folds, searched=True)

    @cached_property
    def chooser(self) -> str | None:
        """The partition whose rows choose the threshold."""
        if "validation" in self.partition_scores:
            return "validation"
        return next((partition for partition, folds in self._folds.items() if len(folds) > 1), None)

    @cached_property
    def choosing_scores(self) -> ScoresByClass:
        assert self.chooser
        if self.chooser == "validation":
            return self.partition_scores[self.chooser]
        return self._of_folds(self.chooser, self._folds[self.chooser])

    @cached_property
    def choosing_sweep(self) -> Sweep:
        return self._full_sweep(self.choosing_scores)

    @cached_property
    def unflagged_cost(self) -> float:
        """What flagging nobody costs on the choosing rows."""
        if not (self.chooser and self.options.has_decision_costs):
            return np.nan
        costs, in_folds = self.costs, self.chooser != "validation"

        def total(rows: Rows) -> float:
            return float(rows.weighted(costs.of_rows(rows, False)).sum(where=rows["fold"] >= 0 if in_folds else True))

        return self.table.partitions[self.chooser].reduce(total)

    @cached_property
    def recommended(self) -> Choice | None:
        """The best threshold on the choosing rows; without those, the costs' break-even probability."""
        if self.chooser:
            cut = self._best_cut(self.choosing_sweep)
            source: Source = "validation" if self.chooser == "validation" else "cross-validation"
            return None if cut is None else Choice(cut, self.scale.threshold(cut), source)
        break_even = self.costs.break_even()
        if break_even and self.objective == "cost" and not self.constraints and self.scale.is_probability:
            return self.at_probability(break_even, "cost-ratio")
        return None

    def at_probability(self, probability: float, source: Source) -> Choice:
        """The threshold at which the positive class has this probability."""
        value = self.scale.threshold_at(probability)
        return Choice(self.scale.cut(value), value, source)

    @property
    def note(self) -> Text | None:
        """Why no threshold is recommended, or what the recommended one assumes."""
        if self.recommended and self.recommended.source == "cost-ratio":
            return say(
                "With no validation rows, the recommended threshold follows from the costs alone. That assumes that "
                "the scores are calibrated."
            )
        if self.recommended:
            return None
        if self.chooser and not self.choosing_scores.has_both:
            return say("No threshold is recommended: the rows that would choose it hold only one class.")
        if self.chooser:
            return say("No threshold is recommended: none meets the constraints on the rows that choose it.")
        return say(
            "No threshold is recommended: there are no validation rows or folds to choose it on, and test rows must "
            "not choose it."
        )

    @cached_property
    def stored(self) -> StoredScores | None:
        """None for a model with no stored predictions."""
        column, prediction = self.column, self.model.prediction
        if not prediction:
            return None

        def extents(rows: Rows) -> StoredScores:
            score, is_flagged = rows[column], rows[prediction]
            return StoredScores(Extent.of(selected(score, ~is_flagged)), Extent.of(selected(score, is_flagged)))

        return merged([StoredScores(), *self.table.reduce_partitions(extents).values()])

    @property
    def given(self) -> float | None:
        """The threshold that the options state."""
        return self.options.threshold.get(self.model.name, self.options.threshold.get(EVERY_MODEL))

    @cached_property
    def _authors(self) -> Choice | None:
        """The threshold that is given, or else that of the stored predictions."""
        if (given := self.given) is not None:
            return Choice(self.scale.cut(given), given, "given")
        if self.stored:
            return Choice(self.stored.flagged.low, self.scale.threshold(self.stored.flagged.low), "stored")
        return None

    @cached_property
    def used(self) -> Choice | None:
        """The threshold that the figures are at: the author's, the recommended, or 0.5."""
        if self._authors:
            return self._authors
        return self.recommended or (self.at_probability(0.5, "default") if self.scale.is_probability else None)

    @property
    def is_deployed(self) -> bool:
        """Whether the cut in use is the author's, and not one of ours."""
        return self._authors is not None

    def fold_cuts(self, partition: str) -> Array | None:
        """Each fold's cut, chosen on the other folds of its repeat. The last is for rows in no fold."""
        folds, repeats = self._folds[partition], self.table.repeats
        if len(folds) < 2 or not self.recommended:
            return None
        if partition not in self._fold_cuts:
            cuts = np.full(len(self.table.folds) + 1, self.recommended.cut)
            for fold in folds:
                others = [other for other in folds if other != fold]
                others = [other for other in others if repeats[other] == repeats[fold]] or others
                chosen = self._best_cut(self._full_sweep(self._of_folds(partition, others)))
                cuts[fold] = cuts[-1] if chosen is None else chosen
            self._fold_cuts[partition] = cuts
        return self._fold_cuts[partition]

    def rule(self, partition: str, choice: Choice | None = None, by_fold: bool = False) -> Influence | None:
        """How rows are decided: by default, as they are in use. A fold is never judged at a cut that it chose."""
        choice, column = choice or self.used, self.column
        if not choice:
            return None
        if self.model.prediction and choice.source == "stored":
            return itemgetter(self.model.prediction)
        chosen_by_folds = choice.source == "cross-validation" or (by_fold and choice.source == "validation")
        if chosen_by_folds and (cuts := self.fold_cuts(partition)) is not None:
            return lambda rows: rows[column] >= cuts[rows["fold"]]
        cut = choice.cut
        return lambda rows: rows[column] >= cut

    def entries(self) -> list[Threshold]:
        """The thresholds as the result stores them."""
        choices: dict[Literal["used", "recommended"], Choice | None] = {
            "used": self.used,
            "recommended": self.recommended,
        }
        return [
            Threshold(model=self.model.name, role=role, value=choice.value, source=choice.source)
            for role, choice in choices.items()
            if choice
        ]
