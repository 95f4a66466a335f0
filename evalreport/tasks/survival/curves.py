"""The numbers behind a survival model's charts. They are of groups and on even grids, so that they show no row."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile

import numpy as np
from numpy.typing import ArrayLike

from evalreport.data.model import Scale
from evalreport.data.rows import Array, positions
from evalreport.stats.censoring import Horizon
from evalreport.stats.intervals import with_interval
from evalreport.tasks.survival import figures
from evalreport.tasks.survival.cohort import Cohort
from evalreport.tasks.survival.metrics import METRICS
from evalreport.tasks.survival.readings import rounded

Columns = Mapping[str, ArrayLike]
_LEAST_ROWS = 10  # in a group, and still followed where a curve is drawn
_RISK_GROUPS, _CALIBRATION_GROUPS = 4, 10
_EVENTS_IN_GROUP = 15
_TIMES = 80
_THRESHOLDS = 40


def by_risk_group(cohort: Cohort, scale: Scale) -> dict[str, Columns]:
    """The Kaplan-Meier curves of a few groups by risk, and their figures at the horizon."""
    groups = _groups_of(cohort, _RISK_GROUPS)
    return {"survival": _survival_curves(cohort, groups), "risk_groups": _group_risks(groups, scale)} if groups else {}


def reliability(cohort: Cohort, scale: Scale) -> dict[str, Columns]:
    """The stated and the observed risk by the horizon, in finer groups."""
    groups = _groups_of(cohort, _CALIBRATION_GROUPS)
    return {"reliability": _group_risks(groups, scale)} if groups else {}


def _groups_of(cohort: Cohort, most: int) -> list[Cohort]:
    """Groups by risk, from the lowest: fewer where events are few."""
    count = min(most, max(2, cohort.events // _EVENTS_IN_GROUP))
    return [group for group in cohort.by_score(count) if len(group.data) >= _LEAST_ROWS]


def _survival_curves(cohort: Cohort, groups: Sequence[Cohort]) -> Columns:
    """Each group's Kaplan-Meier curve, for as long as enough of its rows are followed."""
    durations = cohort.follow_up.duration
    times = np.linspace(0, rounded(durations[-min(_LEAST_ROWS, len(durations))]), _TIMES + 1)
    columns = {"time": times}
    for number, group in enumerate(groups):
        is_shown = group.follow_up.rows_followed(times) >= _LEAST_ROWS
        columns[f"group_{number}"] = np.where(is_shown, group.follow_up.survival(times).round(4), np.nan)
    return columns


def _group_risks(groups: Sequence[Cohort], scale: Scale) -> Columns:
    """Each group's size, its mean stated risk, and its Kaplan-Meier risk by the horizon with a 95% interval."""
    rows = []
    for group in groups:
        row = dict.fromkeys(("followed", "predicted", "observed", "low", "high"), np.nan)
        row |= {"rows": len(group.data), "events": group.events}
        if horizon := group.horizon:
            row |= {"events": horizon.rows(horizon.is_case), "followed": horizon.rows(horizon.is_control)}
        if horizon and scale.is_probability:
            row["predicted"] = figures.plain_mean(group.follow_up, scale.probability(group.score)).value
        if horizon and horizon.is_reached:
            observed = with_interval(figures.observed_risk(horizon), group.data, METRICS["observed_risk"])
            row |= {"observed": observed.value, "low": observed.low, "high": observed.high}
        rows.append(row)
    return {name: [row[name] for row in rows] for name in rows[0]}


def decision(cohort: Cohort, scale: Scale) -> dict[str, Columns]:
    """The net benefit of the model and of flagging everybody, while enough flagged rows reach the horizon."""
    horizon, risk = cohort.horizon, scale.probability(cohort.score)
    assert horizon
    highest = min(0.99, float(np.quantile(risk, 0.99)))
    step = float(f"{highest / _THRESHOLDS:.1g}")
    thresholds = np.arange(step, highest, step).round(12) if step else np.empty(0)
    from_the_lowest = reversed(list(_flagged_at(thresholds, horizon, risk)))
    flagged = list(takewhile(lambda one: one.is_enough, from_the_lowest))
    if len(flagged) < 2:
        return {}
    overall, cuts = horizon.mean(horizon.is_case), thresholds[: len(flagged)].tolist()
    curve = {
        "risk": cuts,
        "model": [figures.benefit(one.share, one.observed, cut) for one, cut in zip(flagged, cuts, strict=True)],
        "all": [figures.benefit(1, overall, cut) for cut in cuts],
    }
    return {"decision": curve}


@dataclass(frozen=True)
class _Flagged:
    """The rows whose risk reaches a threshold."""

    share: float
    observed: float  # their Kaplan-Meier risk by the horizon
    is_enough: bool  # to tell that risk


def _flagged_at(thresholds: Array, horizon: Horizon, risk: Array) -> Iterator[_Flagged]:
    """From the highest threshold down, so that each adds its own rows to those of the one before."""
    weight, (pooled, joined) = horizon.follow_up.weight, horizon.follow_up.pooled(horizon.at)
    bands = positions(thresholds.searchsorted(risk, "right"))
    flagged, rows = replace(pooled, weight=np.zeros(len(pooled.weight))), 0
    for band in range(len(thresholds), 0, -1):
        if (added := bands.get(band)) is not None:
            rows += int(np.count_nonzero(weight[added]))
            added_weight = np.bincount(joined[added], weight[added], len(pooled.weight))
            flagged = replace(pooled, weight=flagged.weight + added_weight)
        yield _Flagged(
            share=flagged.weight.sum() / pooled.weight.sum(),
            observed=float(1 - flagged.survival(np.array(horizon.at))),
            is_enough=rows >= _LEAST_ROWS and Horizon(flagged, horizon.at).is_reached,
        )
