"""What a search for a threshold would have found on other rows like these."""

import numpy as np

from evalreport.data.ordered import ScoresByClass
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
    cuts = np.unique(np.concatenate(edges))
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

    def from_top(blocks: Array) -> Array:
        return np.cumsum(np.pad(blocks, ((0, 0), (0, 1)))[:, ::-1], axis=1)[:, ::-1]

    tp, fp = from_top(drawn), from_top(weight - drawn)
    each = seen.tp_cost[0] / seen.positives, seen.fp_cost[0] / seen.negatives
    return Sweep(cuts, tp, fp, tp[:, :1], fp[:, :1], tp * each[0], fp * each[1])


def resampled_optima(
    scores: ScoresByClass, prices: Prices, objective: str, constraints: Constraints, samples: int = 200
) -> tuple[Array, Array]:
    """The cuts that resamples of the rows would pick, and the merit that each gives up on the real ones."""
    shares = np.arange(200) / 200
    cuts = np.unique(np.concatenate([scores.positive.quantiles(shares), [scores.lowest, np.inf]]))
    seen, random = Sweep.at(cuts, scores, prices), np.random.default_rng(0)
    drawn = []
    for side, sums in zip(scores.sides, ((seen.fp, seen.fp_cost), (seen.tp, seen.tp_cost)), strict=True):
        rows = -np.diff(side.at_least(cuts, "rows"), append=0)
        factor = random.poisson(rows, (samples, len(rows))) / np.maximum(rows, 1)
        drawn.append([np.cumsum((factor * -np.diff(total, append=0))[:, ::-1], axis=1)[:, ::-1] for total in sums])
    (fp, fp_cost), (tp, tp_cost) = drawn
    resampled = Sweep(cuts, tp, fp, tp[:, :1], fp[:, :1], tp_cost, fp_cost)
    best = optimal(resampled.objective_value(objective), resampled.meets(*constraints))
    chosen, objective_value = best.argmax(axis=1)[best.any(axis=1)], seen.objective_value(objective)
    attainable = objective_value.max(where=seen.meets(*constraints), initial=-np.inf)
    return cuts[chosen], attainable - objective_value[chosen]
