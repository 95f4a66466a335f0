"""Repeats on some rows the searches that people run for a threshold, to see which of them give the author's."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from evalreport.data.distinct import distinct
from evalreport.data.ordered import Ordered, ScoresByClass
from evalreport.data.rows import Array
from evalreport.stats.thresholds.recipes import Recipe
from evalreport.stats.thresholds.resampling import fresh_labels
from evalreport.stats.thresholds.sweep import Prices, Sweep, optimal
from evalreport.tasks.binary.tuning.authors_cut import AuthorsCut, scores_near

# How often a search reports each number, for each time that it reports the best score itself.
_NEIGHBOUR = 0.15  # the score before it, by an index that is one off; the score after it is rarer
_MIDPOINT = 0.25  # halfway to the score before it, as pROC does, and cutpointr if asked
_IN_GAP = 0.1  # any number that flags the same rows, as an optimiser or a fine grid gives
_GRIDS = (
    (np.arange(1, 100) / 100, 0.25),
    (np.arange(1, 20) / 20, 0.1),
    (np.arange(1, 50) / 50, 0.03),
    (np.arange(1, 200) / 200, 0.05),
    (np.arange(1, 1000) / 1000, 0.15),
    (np.linspace(0, 1, 100), 0.25),
    *((np.linspace(0, 1, points), 0.1) for points in (50, 200, 1000)),
    *((np.linspace(end, 1 - end, points), 0.05) for end in (0.01, 0.05, 0.1) for points in (50, 100)),
)
_OWN_GRID = 0.25  # 100 steps from the lowest score to the highest, as scikit-learn's TunedThresholdClassifierCV takes
_ROWS = 2_000  # of a class: so many are tried on each side of the cut, and so many more are spread over the rest


@dataclass(frozen=True)
class Search:
    """Cuts to try, and for each how readily it would have become the author's cut, had it won."""

    cuts: Array
    likelihood: Array
    on_grid: bool
    elsewhere: float  # how readily other rows whose best cut lay here would give the author's very number

    def winners_likelihood(self, merit: Array) -> float:
        """Of cuts that tie, a loop over a grid keeps the first. A curve may be read from either end."""
        won = self.likelihood[optimal(merit)]
        if not len(won):
            return 0.0
        return float(won[0] if self.on_grid else max(won[0], won[-1], won.mean()))


@dataclass(frozen=True)
class Hit:
    """A search that gives the author's cut."""

    recipe: Recipe
    search: Search
    likelihood: float

    @property
    def support(self) -> float:
        return self.recipe.share * self.likelihood


@dataclass(frozen=True)
class Searches:
    """Every recipe, over the scores of one set of rows and over the usual grids."""

    scores: ScoresByClass
    cut: AuthorsCut
    recipes: tuple[Recipe, ...]
    prices: Prices

    def unweighted(self) -> "Searches":
        """The same, as run by an author who left the rows' weights out."""
        sides = (Ordered(s.values, {"weight": s.sums["rows"]} if "rows" in s.sums else {}) for s in self.scores.sides)
        return replace(
            self, scores=ScoresByClass(*sides), prices=Prices(self.prices.negative or 0, self.prices.positive or 0)
        )

    @cached_property
    def holds_cut(self) -> bool:
        """Whether the cut is one of these rows' scores, to its digits."""
        return bool(self.cut.is_at(scores_near(self.scores, self.cut.cut, 1)).any())

    @cached_property
    def repeats(self) -> float:
        """The chance that a new row's score near the cut is one of these: the share that recur (Good and Turing)."""
        values, rows = [], []
        for side in self.scores.sides:
            place = int(side.values.searchsorted(self.cut.cut))
            near = side.part(slice(max(place - 200, 0), place + 200))
            exact = near.each("slack") == 0
            values.append(near.values[exact])
            rows.append(near.each("rows")[exact])
        counts = np.bincount(np.unique(np.concatenate(values), return_inverse=True)[1], np.concatenate(rows))
        return float((counts[counts > 1].sum() + 1) / (counts.sum() + 1))

    @cached_property
    def coincidence(self) -> float:
        """The chance that a number from elsewhere, with as many digits as the cut, is one of these scores."""
        near = distinct(scores_near(self.scores, self.cut.cut, 10))
        if self.cut.typed is None or len(near) < 2:
            return 1.0
        crowding = (self.cut.high - self.cut.low) / np.median(np.diff(near))
        return float(min(1, self.repeats + crowding))

    def _over_scores(self) -> Search:
        cut, tried = self.cut, [scores_near(self.scores, self.cut.cut, _ROWS), np.array([np.inf])]
        for side in self.scores.sides:
            within = side.values[side.values.searchsorted(cut.low) : side.values.searchsorted(cut.high, "right")]
            tried += [values[:: len(values) // _ROWS + 1] for values in (side.values, within)]
        cuts = distinct(np.concatenate(tried))
        before, after = np.append(-np.inf, cuts[:-1]), np.append(cuts[1:], np.inf)
        ways = [
            cut.likelihood(cuts),
            _NEIGHBOUR * cut.likelihood(before),
            _NEIGHBOUR / 3 * cut.likelihood(after),
            _MIDPOINT * cut.likelihood((before + cuts) / 2),
        ]
        if not (cut.is_round or self.holds_cut):
            ways.append(_IN_GAP * ((before < cut.cut) & (cut.cut <= cuts)))
        elsewhere = self.coincidence if self.holds_cut else 1.0
        rounding = 1.0 if cut.typed is None or not cut.is_round else float(np.max(ways))
        return Search(cuts, np.max(ways, axis=0), False, elsewhere * rounding)

    def _over_grids(self) -> list[Search]:
        scale, found = self.cut.scale, []
        grids = [(scale.sign * grid, share, share) for grid, share in _GRIDS if scale.is_probability]
        own = np.linspace(self.scores.lowest, self.scores.highest, 100)
        grids.append((own, _OWN_GRID, _OWN_GRID * max(self.coincidence, self.repeats)))
        for grid, share, elsewhere in grids:
            cuts = grid.astype(np.float32).astype(float) if scale.float32 else grid
            likelihood = share * self.cut.likelihood(cuts, can_round=False)
            if likelihood.any():
                found.append(Search(cuts, likelihood, True, elsewhere))
        return found

    @cached_property
    def hits(self) -> list[Hit]:
        """For each recipe that can give the cut, the search that gives it most readily. The likeliest is first."""
        scores = self.scores
        if not (scores.has_both and scores.lowest < self.cut.cut <= scores.highest):
            return []
        searches = [self._over_scores(), *self._over_grids()]
        sweeps = [(one, Sweep.at(one.cuts, scores, self.prices)) for one in searches if one.likelihood.any()]
        found = []
        for recipe in self.recipes if sweeps else ():
            hits = [Hit(recipe, one, one.winners_likelihood(recipe.merit(sweep))) for one, sweep in sweeps]
            found.append(max(hits, key=lambda hit: hit.support))
        return sorted((hit for hit in found if hit.support), key=lambda hit: -hit.support)

    @property
    def support(self) -> float:
        """How likely the author's cut is, if these rows chose it."""
        return sum(hit.support for hit in self.hits)

    @cached_property
    def _redrawn(self) -> Sweep:
        """The likeliest search's sweep, on fresh labels."""
        search = self.hits[0].search
        giving = search.cuts[search.likelihood > 0]
        marks = search.cuts if search.on_grid else giving[[0, -1]]
        return fresh_labels(self.scores, self.prices, self.cut.cut, marks[np.isfinite(marks)])

    def support_elsewhere(self) -> float:
        """How likely the author's cut is, if other rows like these chose it."""
        search, sweep = self.hits[0].search, self._redrawn
        if search.on_grid:
            columns, gives = sweep.cuts.searchsorted(search.cuts), search.likelihood > 0
        else:
            giving = search.cuts[search.likelihood == search.likelihood.max()]
            columns = np.flatnonzero(np.append(np.diff(self.scores.at_least(sweep.cuts, "rows")) != 0, True))
            gives = (giving[0] <= sweep.cuts[columns]) & (sweep.cuts[columns] <= giving[-1])
        total = 0.0
        for recipe in self.recipes:
            merit = recipe.merit(sweep)[:, columns]
            usable = np.isfinite(merit)
            wins = gives[np.where(usable, merit, -np.inf).argmax(axis=1)] & usable.any(axis=1)
            total += recipe.share * (wins.sum() + 0.5) / len(wins)
        return total * search.elsewhere

    def optimism(self) -> float | None:
        """By how much the likeliest recipe flatters its figure on the rows that it searches."""
        recipe = self.hits[0].recipe
        if not recipe.is_figure:
            return None
        merit = recipe.merit(self._redrawn)
        allowed, merit = np.isfinite(merit), np.nan_to_num(merit, posinf=0, neginf=0)
        best = np.where(allowed, merit, -np.inf).argmax(axis=1)
        expected = merit.sum(axis=0) / np.maximum(allowed.sum(axis=0), 1)
        return float((merit[np.arange(len(best)), best] - expected[best]).mean())
