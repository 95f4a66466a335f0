"""From estimates to 95% intervals. A metric's spec names the scale of its interval.

- `wilson`: Wilson's (1927) score interval for a share, at the effective size that its variance implies.
- `logit`: symmetric in the log odds of a share.
- `log`: symmetric in the logarithm of a loss; `log-deficit` is the same for one minus the figure.
- `skewed`: Student's interval, shifted by the first Cornish-Fisher term for the skew of the influences.
- `wald`: the value, give or take so many standard errors.

A macro average has an interval of its own: see `macro_average`.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import Any, TypeVar

import numpy as np

from evalreport.core.messages import word
from evalreport.core.metrics import MetricSpec
from evalreport.core.result import Figure
from evalreport.data.rows import Dataset
from evalreport.stats.distributions import Z95, p_above_zero, t95
from evalreport.stats.estimate import Estimate
from evalreport.stats.influence_sums import InfluenceSums, influence_sums
from evalreport.stats.serial_variance import Variance, backtest_variance

K = TypeVar("K")
_UNBOUNDED = MetricSpec("", 0, "labels", "wald", -math.inf, math.inf)
_FEW_ROWS = 2_000  # below this, the shape of the rows' influence still bends an interval
_SHORTENING = 0.4  # set by the coverage of simulated backtests


@dataclass(frozen=True)
class IntervalEstimate:
    """An estimate with its uncertainty. What is unknown is NaN, so that no comparison with it holds."""

    estimate: Estimate
    low: float = math.nan
    high: float = math.nan
    error: float = math.nan  # the standard error
    df: float = math.inf
    design_effect: float = 1.0  # by how much entities multiply the variance

    @property
    def value(self) -> float:
        return self.estimate.value

    def __bool__(self) -> bool:
        return math.isfinite(self.value)

    def p_above(self, null: float = 0.0) -> float:
        """The one-sided p-value for the figure being above `null`."""
        return p_above_zero(self.value - null, self.error, self.df) if self.error >= 0 else 1.0

    def p_below(self, null: float = 0.0) -> float:
        """The one-sided p-value for the figure being below `null`."""
        return p_above_zero(null - self.value, self.error, self.df) if self.error >= 0 else 1.0

    @property
    def p(self) -> float:
        """The two-sided p-value for the figure being other than zero."""
        return min(1.0, 2 * min(self.p_above(), self.p_below()))

    def fields(self) -> dict[str, Any]:
        """The fields of a result's `Figure`: the value and its bounds, or the reason why there is none."""
        if not self:
            return {"value": None, "reason": self.estimate.reason or word("the numbers are too extreme to compute it")}
        bounds = {"low": self.low, "high": self.high} if math.isfinite(self.high - self.low) else {}
        return {"value": self.value + 0.0, "error_bound": self.estimate.error_bound} | bounds

    def figure(self) -> Figure:
        return Figure(**self.fields())

    def detached(self) -> "IntervalEstimate":
        """The same figure without its rows' influence, which keeps alive every summary that it was computed from."""
        bare = replace(self.estimate, influence=None, among=None, origin=None, classes=None)
        return _shared(replace(self, estimate=bare))


@lru_cache(4_096)
def _shared(figure: IntervalEstimate) -> IntervalEstimate:
    """One object for equal figures. Small groups repeat the same few, such as a recall of one in two."""
    return figure


def with_intervals(
    estimates: Mapping[K, Estimate], data: Dataset, specs: Mapping[str, MetricSpec] | None = None
) -> dict[K, IntervalEstimate]:
    """Each estimate with its 95% interval, on the scale that its metric's spec names.

    A key is a metric's name, or a tuple that starts with one. Any other gets the plain interval of a difference.
    """
    spec_of = {key: (specs or {}).get(str(key[0] if isinstance(key, tuple) else key), _UNBOUNDED) for key in estimates}
    clustered = data.has("unit")

    def needs_rows(estimate: Estimate, spec: MetricSpec) -> bool:
        return clustered or estimate.variance is None or (estimate.size < _FEW_ROWS and _is_shaped(spec))

    # Estimates that are multiples of one origin, as the FPR and the specificity are, share its pass over the rows.
    multiples = {
        key: estimate.origin or (estimate, 1.0)
        for key, estimate in estimates.items()
        if estimate.influence and needs_rows(estimate, spec_of[key])
    }
    origins = {id(origin): origin for origin, _ in multiples.values()}
    totals = data.reduce(partial(influence_sums, [*origins.values()])) if origins else ()
    by_origin = dict(zip(origins, totals, strict=True))
    sums = {key: by_origin[id(origin)].scaled(factor) for key, (origin, factor) in multiples.items()}
    return {key: _bounded(estimate, spec_of[key], sums.get(key), clustered) for key, estimate in estimates.items()}


def with_interval(estimate: Estimate, data: Dataset, spec: MetricSpec = _UNBOUNDED) -> IntervalEstimate:
    """One estimate with its 95% interval: by default, the plain one of a difference."""
    return with_intervals({"": estimate}, data, {"": spec})[""]


def _is_shaped(spec: MetricSpec) -> bool:
    """Whether the metric's interval allows for the skew and the tails of the influences."""
    return spec.interval in ("skewed", "log", "log-deficit")


@dataclass(frozen=True)
class _Spread:
    """The sampling distribution of an estimate, as far as its interval needs it."""

    variance: float
    size: float  # the effective number of independent rows
    df: float
    skew: float = 0.0
    design_effect: float = 1.0
    stretch: float = 0.0  # the share by which the upper arm is lengthened, or if negative the lower one


def _bounded(estimate: Estimate, spec: MetricSpec, sums: InfluenceSums | None, clustered: bool) -> IntervalEstimate:
    """The estimate with an interval that holds its value and lies within the metric's range, where it can have one."""
    if not (math.isfinite(estimate.value) and estimate.influence):
        return IntervalEstimate(estimate)
    spread = _spread(estimate, spec, sums)
    if spread is None or (_is_shaped(spec) and spread.size <= 1.000001):
        return IntervalEstimate(estimate)
    if spread.variance < estimate.least_variance:
        spread = replace(spread, variance=estimate.least_variance)
    low, high = _bounds(estimate, spec, spread)
    if spread.stretch:
        low, high = _stretched(estimate.value, low, high, spread.stretch, spec)
    low, high = min(max(low, spec.low), estimate.value), max(min(high, spec.high), estimate.value)
    df = spread.df if clustered else math.inf
    return IntervalEstimate(estimate, low, high, math.sqrt(spread.variance), df, spread.design_effect)


def _stretched(value: float, low: float, high: float, stretch: float, spec: MetricSpec) -> tuple[float, float]:
    """Lengthens the arm on the side of the stretch. The other is shortened a little, to keep the whole at 95%."""

    def moved(end: float, factor: float, limit: float) -> float:
        """An arm that points at a limit of the metric grows on the log scale, and so never reaches it."""
        if factor > 1 and math.isfinite(limit) and value != limit and 0 < (left := (end - limit) / (value - limit)) < 1:
            return limit + (value - limit) * left**factor
        return value + factor * (end - value)

    longer, shorter = 1 + abs(stretch), 1 / (1 + _SHORTENING * abs(stretch))
    down, up = (shorter, longer) if stretch > 0 else (longer, shorter)
    return moved(low, down, spec.low), moved(high, up, spec.high)


def _spread(estimate: Estimate, spec: MetricSpec, sums: InfluenceSums | None) -> _Spread | None:
    """From the sums of influences, or else from the estimate's own variance. None where all rows are one entity's."""
    size = estimate.size
    # Only unequal weights leave a fraction of a row. They make the variance itself unsteady, as a mean's is.
    is_unevenly_weighted = size < _FEW_ROWS and abs(2 * size - round(2 * size)) > 1e-6
    df = size - 1 if _is_shaped(spec) or is_unevenly_weighted else math.inf
    if sums is None:
        return _Spread(estimate.variance or 0.0, size, df)

    between_units = _spread_of_units(sums, spec, size, df)
    return _with_time(between_units, sums, size) if sums.windows else between_units


def _spread_of_units(sums: InfluenceSums, spec: MetricSpec, size: float, df: float) -> _Spread | None:
    """The spread where units are independent. `size` and `df` are those of independent rows."""
    variance, design_effect, skew = sums.row_squares, 1.0, 0.0
    has_clusters = sums.units < sums.rows
    if has_clusters:
        if sums.units < 2:
            return None
        # The cluster-robust variance (Liang and Zeger, 1986), but never under that of independent rows.
        variance = max(variance, sums.squares * sums.units / (sums.units - 1))
        design_effect = variance / sums.row_squares if sums.row_squares else sums.rows / sums.units  # Kish's
        size, df = max(1.0, size / design_effect), min(df, sums.units - 1)
    if sums.squares > 1e-150 and (_is_shaped(spec) or (has_clusters and spec.interval != "wald")):
        skew = max(-1.0, min(1.0, sums.cubes / sums.squares / math.sqrt(sums.squares)))
        # Satterthwaite's degrees of freedom, which are few where a few units carry the variance.
        unevenness = sums.fourth_powers / sums.squares / sums.squares - 1 / sums.units
        if unevenness > 0:
            df = min(df, max(4, 2 / unevenness))
    return _Spread(variance, size, df, skew, design_effect)


def _with_time(between_series: _Spread | None, sums: InfluenceSums, size: float) -> _Spread | None:
    """The spread of a backtest's figure, from that between its series and that between its windows."""
    assert sums.windows
    # Errors that cancel over time can put this under the variance of independent rows, so it has no such floor.
    between = None
    if between_series and sums.units > 1:
        variance = sums.squares * sums.units / (sums.units - 1)
        between = Variance(variance, max(1.0, between_series.df), between_series.skew)
    found = backtest_variance(sums.windows, sums.row_squares, sums.units, between)
    if found is None:
        # A figure that only one of several windows has, such as a skill for want of history, cannot speak for all.
        return between_series if np.count_nonzero(sums.windows.all_rows) < 2 else None
    design_effect = max(1.0, found.value / sums.row_squares) if sums.row_squares else size / (found.df + 1)
    return _Spread(found.value, max(2.0, size / design_effect), found.df, found.skew, design_effect, found.stretch)


def _bounds(estimate: Estimate, spec: MetricSpec, spread: _Spread) -> tuple[float, float]:
    """The interval's ends, on the scale that the spec names."""
    value, error, t = estimate.value - estimate.bias, math.sqrt(spread.variance), t95(spread.df)
    if estimate.classes:
        return estimate.classes.bounds(spread.variance, spread.design_effect, t)
    if estimate.bounds:
        return estimate.bounds(t * error)
    if spec.interval in ("wilson", "logit"):
        span = spec.high - spec.low
        share = min(max((value - spec.low) / span, 0.0), 1.0)
        low, high = _share_bounds(share, error / span, spread.size, t, spec.interval)
        return spec.low + span * low, spec.low + span * high
    # The first Cornish-Fisher term of a studentised mean (Hall, 1992), in standard errors.
    lean = spread.skew * (2 * Z95**2 + 1) / 6 if _is_shaped(spec) else 0.0
    if spec.interval == "log" and value > 0:
        return _log_bounds(value, error, t, lean)
    if spec.interval == "log-deficit" and value < 1:
        low, high = _log_bounds(1 - value, error, t, lean)
        return 1 - high, 1 - low
    return value + error * (lean - t), value + error * (lean + t)


def _log_bounds(loss: float, error: float, t: float, lean: float) -> tuple[float, float]:
    """Bounds a positive figure on the log scale, where by the delta method its standard error is the relative one."""
    relative = min(error / loss, 3)
    lean = max(0.0, abs(lean) - relative * Z95**2 / 2) / 2  # the logarithm has leant that way already
    return loss * math.exp(relative * (lean - t)), loss * math.exp(relative * (lean + t))


def _share_bounds(share: float, error: float, size: float, t: float, kind: str) -> tuple[float, float]:
    """Bounds a share by Wilson's or the logit method. At 0 or 1 its variance is zero, and only `size` tells."""
    spread = share * (1 - share)
    if spread < 1e-14:
        return wilson(share, size, t)
    if error < 1e-14:
        return share, share
    if kind == "wilson":
        return wilson(share, spread / error**2, t)
    odds, factor = share / (1 - share), math.exp(min(t * error / spread, 50))
    return odds / (odds + factor), odds * factor / (1 + odds * factor)


def wilson(share: Any, size: Any, z: float = Z95) -> tuple[Any, Any]:
    """Wilson's (1927) score interval for a share of `size` rows. It takes numbers or arrays."""
    centre = (share + z * z / (2 * size)) / (1 + z * z / size)
    margin = z * (abs(share * (1 - share)) / size + z * z / (4 * size * size)) ** 0.5 / (1 + z * z / size)
    return centre - margin, centre + margin


def gap_between(first: Any, second: Any) -> tuple[float, float]:
    """Bounds the first figure minus the second, on independent rows, from their own intervals (Newcombe, 1998)."""
    gap = first.value - second.value
    down = math.hypot(first.value - first.low, second.high - second.value)
    return gap - down, gap + math.hypot(first.high - first.value, second.value - second.low)
