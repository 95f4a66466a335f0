"""Weighs the evidence that a partition's rows chose the author's threshold against its innocent explanations.

Each explanation has a support: how likely it makes this very cut. The innocent ones are that the validation rows chose
it, that rows which are not in the table did, and that somebody picked it by hand.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from evalreport.core.messages import Text, say
from evalreport.data.ordered import ScoresByClass
from evalreport.stats.thresholds.recipes import RECIPES, Recipe, declared
from evalreport.tasks.binary.thresholds.choice import Thresholds
from evalreport.tasks.binary.tuning.authors_cut import AuthorsCut
from evalreport.tasks.binary.tuning.searches import Searches

# How likely it is beforehand that these rows chose the cut, where the test rows count 1.
_PRIORS = {"train": 0.1, "validation": 1.0, "test": 1.0}
_UNSEEN_ROWS = 12.0  # a table with no validation rows mostly just leaves them out
_UNSEEN_BESIDE_VALIDATION = 0.02
# The support of a choice by hand.
_VERY_ROUND = 0.3
_SPANS_VERY_ROUND = 0.05  # the gap that stored predictions leave between distinct scores often does so by chance
_ROUND = 0.005
_THREE_DIGITS = 0.001

_TELLING = 0.02  # a cut that is a row's score tells by itself, where that is so rare by chance
_WORK_QUEUES = (0.001, 0.005, 0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.5)


@dataclass(frozen=True)
class Match:
    """A sign that some rows chose the cut."""

    doubt: float  # the odds of an innocent explanation, against tuning on these rows
    recipe: Text | None  # None if the only sign is that the cut is a row's score
    on_grid: bool = False
    is_score: bool = False  # the cut is a score of these rows and of no others, beyond chance
    optimism: float | None = None  # by how much tuning flatters the recipe's figure
    may_be_policy: bool = False  # the number is so round that no match is clear evidence
    also: tuple[Text, ...] = ()  # the next likeliest recipes whose best cut is the same


def _recipes(thresholds: Thresholds) -> tuple[Recipe, ...]:
    own = [declared(say("the cost per row"), "cost")] if thresholds.options.has_decision_costs else []
    if thresholds.constraints:
        own.append(declared(say("the stated goal within its limits"), thresholds.objective, thresholds.constraints))
    return (*own, *RECIPES)


class Tuning:
    """The searches that may have given one model's threshold, on each partition."""

    def __init__(self, thresholds: Thresholds) -> None:
        self.thresholds, self.cut = thresholds, AuthorsCut.of(thresholds)
        self._searches: dict[str, Searches] = {}

    def _search(self, scores: ScoresByClass) -> Searches:
        searches = Searches(scores, self.cut, _recipes(self.thresholds), self.thresholds.costs.prices)
        if self.thresholds.table.has("weight"):
            return max(searches, searches.unweighted(), key=lambda one: one.support)
        return searches

    def searches(self, partition: str) -> Searches:
        if partition not in self._searches:
            self._searches[partition] = self._search(self.thresholds.partition_scores[partition])
        return self._searches[partition]

    def rival_support(self, partition: str) -> float:
        """The support of the table's other rows, weighted by how usual it is that they choose the cut."""
        thresholds, total = self.thresholds, 0.0
        for name in thresholds.partition_scores:
            if name == partition:
                continue
            if name == thresholds.chooser and name != "validation":  # out-of-fold rows, which serve as such
                total += _PRIORS["validation"] * self._search(thresholds.choosing_scores).support
            else:
                total += _PRIORS[name] * self.searches(name).support
        return total / _PRIORS[partition]

    def _may_be_policy(self, partition: str) -> bool:
        """Whether the cut is as round as most policies, as far as the table can show."""
        return self.cut.is_very_round and (self.cut.typed is not None or self.searches(partition).repeats > 0.5)

    def _by_hand(self, partition: str) -> float:
        if self.cut.is_very_round:
            return _VERY_ROUND if self._may_be_policy(partition) else _SPANS_VERY_ROUND
        if self.cut.is_round:
            return _ROUND
        return _THREE_DIGITS if self.cut.digits == 3 else 0.0

    def _is_score_of(self, partition: str) -> bool:
        """Whether the cut is a score of these rows and of no others, with too many digits for chance."""
        own = self.searches(partition)
        if self.cut.is_round or not own.holds_cut or own.coincidence > _TELLING:
            return False
        return not any(self.searches(name).holds_cut for name in self.thresholds.partition_scores if name != partition)

    def _is_quantile_of(self, scores: ScoresByClass) -> bool:
        """Whether it flags all of the rows or a round share of them, a choice that needs no labels."""
        flagged, rows = scores.at_least(self.cut.cut, "rows"), scores.at_least(scores.lowest, "rows")
        counts = [rows, *(share * rows for share in _WORK_QUEUES), *self.thresholds.top_k]
        return any(abs(flagged - count) <= 1 for count in counts)

    def likelihood_ratio(self, partition: str) -> float:
        """How much likelier the cut is if that partition chose it than under all innocent explanations together.

        Its mean is near 1 or less under each of them, so the ratios of many cuts may be multiplied or averaged. Among
        many cuts a very round one is no likelier to be a policy: every fifth point of a grid of hundredths is one.
        """
        own = self.searches(partition)
        as_score = 0.0
        if self._is_score_of(partition) and (own.hits or not self._is_quantile_of(own.scores)):
            as_score = 1 / own.coincidence
        if not own.hits:
            return as_score
        innocent = min(self._by_hand(partition), _ROUND) + self.rival_support(partition) + own.support_elsewhere()
        return max(as_score, own.support / innocent)

    def on(self, partition: str, sharers: Sequence["Tuning"] = ()) -> Match | None:
        """None if nothing points to that partition. `sharers` are the other models that are cut at the same number."""
        thresholds = self.thresholds
        if self.cut.is_conventional(thresholds.costs.break_even()):
            return None
        if partition == "train" and thresholds.chooser == "train":  # out-of-fold rows may choose it
            return None
        own, is_score = self.searches(partition), self._is_score_of(partition)
        if not own.hits:
            is_sign = is_score and not self._is_quantile_of(own.scores)
            return Match(own.coincidence, None, is_score=True) if is_sign else None
        rivals = self._by_hand(partition) + sum(tuning.rival_support(partition) for tuning in (self, *sharers))
        if rivals > own.support and not is_score:
            return None
        unseen = _UNSEEN_ROWS if thresholds.chooser in (None, partition) else _UNSEEN_BESIDE_VALIDATION
        doubt = (rivals + unseen * own.support_elsewhere()) / own.support
        best, *rest = own.hits
        also = tuple(hit.recipe.name for hit in rest if hit.likelihood >= best.likelihood)[:2]
        if is_score:
            doubt = min(doubt, own.coincidence)
        return Match(
            doubt, best.recipe.name, best.search.on_grid, is_score, own.optimism(), self._may_be_policy(partition), also
        )
