"""What a search for a threshold would have found on other rows like these."""

import numpy as np

from evalreport.data.distinct import distinct
from evalreport.data.ordered import Ordered, ScoresByClass
from evalreport.data.rows import Array
from evalreport.stats.logistic import Points, expit, fitted_line
from evalreport.stats.thresholds.sweep import Constraints, Prices, Sweep, optimal

_NEAR = np.concatenate([np.arange(40), 40 * 1.15 ** np.arange(120)]).astype(int)  # rows from the cut


def fresh_labels(scores: ScoresByClass, prices: Prices, cut: float, marks: Array, samples: int = 200) -> Sweep:
    """Sweeps of new labels drawn at the same scores. Resampling the rows would keep their optimum.

    The cuts are the `marks`, every score near `cut`, and ever fewer scores further from it.
    """
    edges = [marks, np.array([scores.lowest, cut, np.inf])]
    for side in scores.sides:
        place = side.values.searchsorted(cut)
        edges.append(side.values[np.clip(np.concatenate([place + _NEAR, place - 1 - _NEAR]), 0, len(side) - 1)])
    cuts = distinct(np.concatenate(edges))
    seen = Sweep.at(cuts, scores, prices)
    rows = np.rint(-np.diff(scores.at_least(cuts, "rows"))).astype(int)
    positive, weight = -np.diff(seen.tp), -np.diff(seen.tp + seen.fp)
    risk = np.nan_to_num(positive / weight).clip(0, 1)
    # Near the cut, the risk is a smooth curve in the rows' rank. Far from it, what was seen will do.
    rank = np.cumsum(rows) - rows / 2
    near = (np.abs(rank - rows[cuts[:-1] < cut].sum()) < max(1_000, rows.sum() ** 0.75)) & (rows > 0)
    place = np.log(rank[near] / (rows.sum() - rank[near]))
    by_class = np.concatenate([(rows * (1 - risk))[near], (rows * risk)[near]])
    line = fitted_line(Points(np.tile(place, 2), np.repeat([0.0, 1.0], len(place)), by_class), free=2)
    risk[near] = risk[near] if line is None else expit(line[0] + line[1] * place)
    drawn = np.random.default_rng(0).binomial(rows, risk, (samples, len(rows))) * np.nan_to_num(weight / rows)
    tp, fp = (_from_top(np.pad(between, ((0, 0), (0, 1)))) for between in (drawn, weight - drawn))
    hit_cost, alarm_cost = seen.tp_cost[0] / seen.positives, seen.fp_cost[0] / seen.negatives
    return Sweep(cuts, tp, fp, tp[:, :1], fp[:, :1], tp * hit_cost, fp * alarm_cost)


def _from_top(between_cuts: Array) -> Array:
    """For each sample, the sums at or above each cut, from those between each cut and the next."""
    return np.cumsum(between_cuts[:, ::-1], axis=1)[:, ::-1]


def resampled_optima(
    scores: ScoresByClass, prices: Prices, objective: str, constraints: Constraints, samples: int = 200
) -> tuple[Array, Array]:
    """The cuts that resamples of the rows would pick, and the merit that each gives up on the real ones."""
    shares = np.arange(200) / 200
    cuts = distinct(np.concatenate([scores.positive.quantiles(shares), [scores.lowest, np.inf]]))
    seen, random = Sweep.at(cuts, scores, prices), np.random.default_rng(0)

    def resampled_sums(side: Ordered, *flagged_sums: Array) -> list[Array]:
        """A Poisson bootstrap of one class: its rows between two cuts are redrawn together."""
        rows = -np.diff(side.at_least(cuts, "rows"), append=0)
        factor = random.poisson(rows, (samples, len(rows))) / np.maximum(rows, 1)
        return [_from_top(factor * -np.diff(sums, append=0)) for sums in flagged_sums]

    fp, fp_cost = resampled_sums(scores.negative, seen.fp, seen.fp_cost)
    tp, tp_cost = resampled_sums(scores.positive, seen.tp, seen.tp_cost)
    resampled = Sweep(cuts, tp, fp, tp[:, :1], fp[:, :1], tp_cost, fp_cost)
    best = optimal(resampled.objective_value(objective), resampled.meets(constraints))
    chosen, objective_value = best.argmax(axis=1)[best.any(axis=1)], seen.objective_value(objective)
    attainable = objective_value.max(where=seen.meets(constraints), initial=-np.inf)
    return cuts[chosen], attainable - objective_value[chosen]
