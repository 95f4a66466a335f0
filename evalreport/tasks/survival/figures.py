"""The figures of a survival model on one cohort. Their intervals allow for the censoring being estimated too."""

import numpy as np

from evalreport.core.messages import word
from evalreport.data.rows import Array, selected
from evalreport.stats.censoring import FollowUp, Horizon, effective_size
from evalreport.stats.concordance import pairs_of
from evalreport.stats.estimate import Estimate, linear, undefined
from evalreport.stats.logistic import Points, expit, fitted_line, information, log_odds, logit, residuals
from evalreport.tasks.survival.cohort import estimate_of

NO_HORIZON = word("no time is given for the risk")
NOT_REACHED = word("no row was followed up to the horizon")
_NO_PAIRS = word("no event came while another row was still followed")
_ONE_OUTCOME = word("no row, or every row, had the event by the horizon")
_NO_FIT = word("no calibration line fits these risks")
_SUREST = 1e-9  # how near to 0 or 1 a risk is taken to be, so that it has log odds


def concordance(follow_up: FollowUp, rank: Array) -> Estimate:
    """Harrell's C, from each row's place among the distinct scores."""
    weight = follow_up.weight
    pairs = pairs_of(follow_up.duration, follow_up.event, rank, weight)
    comparable = float(weight @ pairs.comparable)  # each pair twice
    if not comparable > 0:
        return undefined(_NO_PAIRS)
    value = float(np.clip(weight @ pairs.concordant / comparable, 0, 1))
    influence = 2 * (pairs.concordant - value * pairs.comparable) / comparable
    return estimate_of(value, influence, effective_size(weight * follow_up.event))


def plain_mean(follow_up: FollowUp, terms: Array) -> Estimate:
    """The mean of something that is known of censored rows too."""
    weight = follow_up.weight
    value = float(weight @ terms / weight.sum())
    return estimate_of(value, (terms - value) / weight.sum(), effective_size(weight))


def _mean_at(horizon: Horizon, terms: Array, among: Array | float = 1.0) -> Estimate:
    """The mean of terms from 0 to 1. `among` marks the rows that the horizon gives weight to, if not all."""
    influence = horizon.influence_on_mean(terms) * among
    return estimate_of(min(horizon.mean(terms), 1.0), influence, effective_size(horizon.weight))


def observed_risk(horizon: Horizon) -> Estimate:
    """One minus the Kaplan-Meier survival."""
    return _mean_at(horizon, horizon.is_case)


def dynamic_auc(horizon: Horizon, rank: Array) -> Estimate:
    """The chance that a case scores above a control: the cumulative and dynamic AUC of Uno and others (2007)."""
    cases, controls = horizon.weight * horizon.is_case, horizon.weight * horizon.is_control
    if not (cases.any() and controls.any()):
        return undefined(_ONE_OUTCOME)

    def share_below(weight: Array) -> Array:
        shares = np.bincount(rank, weight) / weight.sum()
        return (np.cumsum(shares) - shares / 2)[rank]

    beaten, beaten_by = share_below(controls), 1 - share_below(cases)
    value = float(np.clip(cases @ beaten / cases.sum(), 0, 1))
    terms = horizon.is_case * (beaten - value) / cases.sum() + horizon.is_control * (beaten_by - value) / controls.sum()
    return estimate_of(value, horizon.influence_on_sum(terms), min(map(effective_size, (cases, controls))))


def brier(horizon: Horizon, risk: Array | float) -> Estimate:
    return _mean_at(horizon, (horizon.is_case - risk) ** 2)


def observed_over_expected(observed: Estimate, expected: Estimate) -> Estimate:
    if not expected.value > 0:
        return undefined(word("every risk is zero"))
    ratio = observed.value / expected.value
    if not ratio:  # with no event there is no variance, and so no interval
        return Estimate(0.0)
    return linear(ratio, [observed, expected], [1 / expected.value, -ratio / expected.value])


def _points(horizon: Horizon, risk: Array) -> Points:
    return Points(logit(risk, _SUREST), horizon.is_case.astype(float), horizon.weight)


def recalibrated_brier(horizon: Horizon, risk: Array) -> Estimate:
    """The Brier score once the risks are put right by their calibration line."""
    points = _points(horizon, risk)
    line = fitted_line(points, 2)
    return undefined(_NO_FIT) if line is None else brier(horizon, expit(log_odds(line, points.logit)))


def calibration_line(horizon: Horizon, risk: Array) -> dict[str, Estimate]:
    """Weighted logistic fits of the event on the risk's log odds: the slope, and the intercept at a slope of 1."""
    if not (horizon.weight[horizon.is_case].any() and horizon.weight[horizon.is_control].any()):
        return dict.fromkeys(("calibration_slope", "calibration_intercept"), undefined(_ONE_OUTCOME))
    points = _points(horizon, risk)
    cases, controls = (
        selected(points.logit, side & (horizon.weight > 0)) for side in (horizon.is_case, horizon.is_control)
    )
    do_overlap = cases.min() < controls.max() and controls.min() < cases.max()  # else the slope is infinite

    def last_coefficient(free: int) -> Estimate:
        line = fitted_line(points, free)
        if line is None:
            return undefined(_NO_FIT)
        inverse = np.linalg.inv(information(points, line, free))[-1]
        residual = residuals(line, points.logit, points.label)
        terms = residual * (inverse[0] + inverse[1] * points.logit if free == 2 else inverse[0])
        return estimate_of(float(line[free - 1]), horizon.influence_on_sum(terms), effective_size(horizon.weight))

    return {
        "calibration_slope": last_coefficient(2) if do_overlap else undefined(_NO_FIT),
        "calibration_intercept": last_coefficient(1),
    }


def benefit(share_flagged: float, risk_of_flagged: float, threshold: float) -> float:
    """The net benefit of Vickers and others (2008): hits a row, less false alarms at the threshold's odds."""
    return share_flagged * (risk_of_flagged - threshold) / (1 - threshold)


def decision(horizon: Horizon, is_flagged: Array, threshold: float | None) -> dict[str, Estimate]:
    """The figures of flagging some rows, by Kaplan-Meier among those. `threshold` is the cut, if it is a risk."""
    follow_up = horizon.follow_up
    share = plain_mean(follow_up, is_flagged)
    flagged = Horizon(FollowUp(follow_up.duration, follow_up.event, follow_up.weight * is_flagged), horizon.at)
    if not share.value:
        precision = undefined(word("no row is flagged"))
    elif not flagged.is_reached:
        precision = undefined(word("no flagged row was followed up to the horizon"))
    else:
        precision = _mean_at(flagged, flagged.is_case, among=is_flagged)

    if threshold is None or not 0 <= threshold < 1:
        net_benefit = undefined(word("the threshold is not a risk under 1"))
    elif not share.value:
        net_benefit = Estimate(0.0)
    else:
        slopes = [benefit(1, precision.value, threshold), share.value / (1 - threshold)]
        net_benefit = linear(benefit(share.value, precision.value, threshold), [share, precision], slopes)
    return {"selection_rate": share, "precision": precision, "net_benefit": net_benefit}
