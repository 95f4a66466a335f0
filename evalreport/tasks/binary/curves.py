"""The numbers behind a binary classifier's charts and small tables. Each point counts every row."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from evalreport.analysis.evaluation import Evaluation
from evalreport.data.model import Scale
from evalreport.data.ordered import ScoresByClass
from evalreport.data.rows import Array
from evalreport.stats.intervals import wilson
from evalreport.stats.thresholds.sweep import Prices, Sweep, best_cut
from evalreport.tasks.binary.risks.curves import log_histogram, smooth_calibration
from evalreport.tasks.binary.risks.groups import Recalibrated
from evalreport.tasks.binary.risks.stability import psi_by_band
from evalreport.tasks.binary.thresholds.choice import Thresholds
from evalreport.tasks.binary.thresholds.corners import corner_thresholds
from evalreport.tasks.classification.curves import CURVE_SHARES, FREE, Columns, reliability, roc_and_precision

_MISS_FACTORS = (0.1, 0.25, 0.5, 1, 2, 4, 10)
_MISS_RATIOS = (1, 2, 5, 10, 20, 50)


class ChartData(NamedTuple):
    kind: str
    partition: str
    columns: Columns


def charts(
    thresholds: Thresholds, evaluation: Evaluation[Any], recalibrated: Recalibrated | None
) -> Iterator[ChartData]:
    """The numbers for each chart and small table that these scores allow. `evaluation` is of the test rows."""
    scale, test = thresholds.scale, thresholds.table.eval_partition
    for partition, scores in thresholds.partition_scores.items():
        if scores.has_both:
            yield ChartData("curve", partition, roc_and_precision(scores))
    scores = thresholds.partition_scores[test]
    even_bins = histogram(scores, scale)
    yield ChartData("scores", test, even_bins)
    if bins := log_histogram(scores, scale, even_bins):
        yield ChartData("log_scores", test, bins)
    if bands := psi_by_band(thresholds):
        yield ChartData("stability", test, bands)
    if recalibrated and (curve := smooth_calibration(recalibrated, evaluation["observed_expected"].design_effect)):
        yield ChartData("risk_curve", test, curve)
    if len(scores.positive):
        yield ChartData("top", test, top_of_queue(scores, evaluation, thresholds.top_k))
    if calibration := evaluation.evidence.calibration:
        yield ChartData("reliability", test, reliability(calibration, evaluation))
        yield ChartData("decision", test, decision_curve(scores, scale))
    if thresholds.chooser:
        yield ChartData("sweep", thresholds.chooser, sweep(thresholds))
        yield ChartData("corners", thresholds.chooser, counts_at(thresholds, [*corner_thresholds(thresholds), None]))
    if ratios := by_cost_ratio(thresholds):
        yield ChartData("ratios", thresholds.chooser or test, ratios)


def recall_at(scores: ScoresByClass, shares: Array) -> tuple[Array, Array]:
    """The recall in each top share of the rows, with ties shared out evenly; and the cut there."""
    cuts = scores.quantiles(1 - shares)
    wide, narrow = (Sweep.at(points, scores, FREE) for points in (cuts, np.nextafter(cuts, np.inf)))
    part = np.clip((shares - narrow.flagged) / (wide.flagged - narrow.flagged), 0, 1)
    return narrow.recall + part * (wide.recall - narrow.recall), cuts


def top_of_queue(scores: ScoresByClass, evaluation: Evaluation[Any], lengths: Sequence[int]) -> Columns:
    """Precision, recall and lift among the highest scores: at the usual shares of the rows, and at these lengths."""
    usual = {round(evaluation.rows * share) for share in (0.01, 0.05, 0.1, 0.2, 0.5)}
    rows = np.array(sorted({k for k in usual if k >= 5} | {min(k, evaluation.rows) for k in lengths}), dtype=float)
    shares, prevalence = rows / evaluation.rows, evaluation["prevalence"]
    recall, _ = recall_at(scores, shares)
    precision = np.minimum(recall * prevalence.value / shares, 1).round(12)
    low, high = wilson(precision, shares * scores.size / prevalence.design_effect)
    lift = precision / prevalence.value
    return {
        "rows": rows,
        "share": shares,
        "precision": precision,
        "low": low,
        "high": high,
        "recall": recall,
        "lift": lift,
    }


def _round_grid(scores: ScoresByClass, scale: Scale, steps: int) -> Array:
    """Thresholds in round steps that span the scores, on the user's scale."""
    low, high = sorted((scale.sign * scores.lowest, scale.sign * scores.highest))
    if scale.is_probability:
        low, high = 0.0, max(high, 1e-6) if high < 0.3 else 1.0
    span = max(high - low, abs(high) * 1e-9, 1e-9)
    digits = 1 - math.floor(math.log10(span / steps))
    step = next(size for size in (10, 20, 25, 50, 100) if size >= span / steps * 10.0**digits * (1 - 1e-9))
    first, last = math.floor(low * 10.0**digits / step), math.ceil(high * 10.0**digits / step)
    return np.array([float(f"{index * step}e{-digits}") for index in range(first, max(last, first + 1) + 1)])


def histogram(scores: ScoresByClass, scale: Scale) -> Columns:
    """Each class's share of its rows in round steps of the score."""
    edges = _round_grid(scores, scale, 25)
    inner = np.sort(scale.sign * edges[1:-1])
    shares = [-np.diff([side.weight, *side.at_least(inner), 0])[:: scale.sign] / side.weight for side in scores.sides]
    return {"start": edges[:-1], "end": edges[1:], "negative": shares[0].round(5), "positive": shares[1].round(5)}


def decision_curve(scores: ScoresByClass, scale: Scale) -> Columns:
    """The net benefit of the model, and of flagging everybody, at each risk (Vickers and Elkin, 2006)."""
    prevalence = scores.positive.weight / scores.weight
    step = 200 if prevalence < 0.03 else 100 if prevalence < 0.2 else 50
    risks = np.arange(1, 50) / step
    sweep, odds = Sweep.at(np.array([scale.cut_at(risk) for risk in risks]), scores, FREE), risks / (1 - risks)
    model, everyone = (sweep.tp - sweep.fp * odds) / scores.weight, prevalence - (1 - prevalence) * odds
    return {"risk": risks, "model": model.round(6), "all": everyone.round(6)}


def sweep(thresholds: Thresholds) -> Columns:
    """Counts on the choosing rows at round thresholds, at finer ones where the scores crowd, and at those in play."""
    scores, scale = thresholds.choosing_scores, thresholds.scale
    values = _round_grid(scores, scale, 100).tolist()
    if scale.is_probability:
        crowded = scale.sign * np.concatenate([side.quantiles(CURVE_SHARES) for side in scores.sides if len(side)])
        values += [float(f"{p:.2g}") if p < 0.5 else round(1 - float(f"{1 - p:.2g}"), 12) for p in crowded.clip(0, 1)]
    values += [
        choice.value for choice in (thresholds.used, thresholds.recommended) if choice and choice.value is not None
    ]
    return counts_at(thresholds, sorted(set(values)))


def counts_at(thresholds: Thresholds, values: Sequence[float | None]) -> Columns:
    """Counts and costs on the choosing rows at each of these thresholds. None flags nobody."""
    grid = np.array(values, dtype=float)
    cuts = np.array([np.inf if value is None else thresholds.scale.cut(value) for value in values])
    found = Sweep.at(cuts, thresholds.choosing_scores, thresholds.costs.prices)
    columns = {"threshold": grid, "tp": found.tp, "fp": found.fp, "fn": found.positives - found.tp}
    columns |= {"tn": found.negatives - found.fp, "cost": thresholds.unflagged_cost + found.tp_cost + found.fp_cost}
    return columns | {name: found.objective_value(name).round(6) for name in ("f1", "youden")}


def by_cost_ratio(thresholds: Thresholds) -> Columns | None:
    """The cheapest threshold were misses dearer or cheaper: by a factor on the stated cost, or else as a ratio."""
    scale, costs, priced = thresholds.scale, thresholds.costs, thresholds.options.has_decision_costs
    factors = np.array(_MISS_FACTORS if priced else _MISS_RATIOS, dtype=float)
    break_even = costs.break_even()
    ratios = factors * (1 / break_even - 1 if break_even else np.nan if priced else 1)
    if not thresholds.chooser:
        if not (thresholds.recommended and break_even):
            return None
        values = [
            thresholds.at_probability(costs.break_even(factor) or 0, "cost-ratio").value for factor in factors.tolist()
        ]
        return {"factor": factors, "ratio": ratios, "threshold": values}
    scores, found = thresholds.choosing_scores, thresholds.choosing_sweep
    found = found if priced else Sweep.at(found.cuts, scores, Prices(1, -1))
    allowed = found.meets(thresholds.constraints)
    if not (allowed.any() and scores.has_both):
        return None
    cuts = np.array([best_cut(found, found.objective_value("cost", factor), allowed) for factor in factors])
    chosen = Sweep.at(cuts, scores, FREE)
    columns = {"factor": factors, "ratio": ratios, "threshold": [float(f"{scale.sign * cut:.4g}") for cut in cuts]}
    return columns | {name: getattr(chosen, name) for name in ("recall", "precision", "flagged")}
