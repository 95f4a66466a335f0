"""Weak spots: proposed by a search of some test rows, and measured on the others."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from evalreport.analysis.features.bins import Bins
from evalreport.analysis.features.halves import Halves, label_key
from evalreport.analysis.features.loss import RowLoss
from evalreport.core.messages import Text, say
from evalreport.core.result import Figure, Spot
from evalreport.data.rows import Array, Rows
from evalreport.stats.distributions import p_above_zero, t95
from evalreport.stats.subgroup_scan import LEAST_RATIO, BinnedColumn, Scan
from evalreport.stats.unit_sums import Ratio, UnitSums

_MOST_SPOTS = 5
_MOST_TRIED = 200  # of the scan's candidates
_LEAST_ROWS, _LEAST_SHARE = 15, 0.003  # of the searched rows
_LEAST_UNITS = 5  # among the confirming rows
_FIRST_EXCESS, _FURTHER_EXCESS = 2.0, 3.5  # in standard errors; a further spot shows it outside the earlier ones
_NEARLY_NO_LOSS = 1e-6  # as a share of the spot's: it keeps a ratio finite where the other rows are perfect


@dataclass(frozen=True)
class _Region:
    """The rows that meet a condition on each of one or two features."""

    conditions: list[tuple[Bins, int]]

    def holds(self, rows: Rows) -> Array:
        met = [bins.members[condition][rows[bins.feature.role]] for bins, condition in self.conditions]
        return np.logical_and.reduce(met)

    def words(self) -> Text:
        return say("{conditions}", conditions=[bins.words(condition) for bins, condition in self.conditions])


def spots_of(halves: Halves, features: Sequence[Bins], loss: RowLoss, model: str, least_rows: int) -> list[Spot]:
    """The likeliest weak spots, whether or not the confirming rows bear them out."""
    spread_targets = halves.targets if loss.grows_with_spread else 0
    regions, spots = list(_proposed(halves.searched, features, spread_targets, least_rows)), []
    for region in regions:
        sums = halves.confirm(partial(_sums, region))
        units = min(sums.size("weight in"), sums.size("weight out"))
        if sums["rows in"] < least_rows or units < _LEAST_UNITS or not (sums["expected in"] and sums["loss in"]):
            continue
        if not sums["expected out"]:
            continue
        centres = halves.confirm(partial(_label_sums, region, spread_targets))
        wider = _wider(halves.confirm(partial(_deviations, region, centres)), centres)
        inside, outside = sums.ratio("loss in", "weight in"), sums.ratio("loss out", "weight out")
        over_alike = [sums.ratio(f"loss {side}", f"expected {side}") for side in ("in", "out")]
        gap = over_alike[0].less(over_alike[1])
        spot = Spot(
            model=model,
            where=region.words(),
            features=[bins.feature.name for bins, _ in region.conditions],
            rows=round(sums["rows in"]),
            share=sums["weight in"] / (sums["weight in"] + sums["weight out"]),
            measure=loss.title,
            loss=_figure(inside, units),
            elsewhere=_figure(outside, sums.size("weight out")),
            against_alike=_times(over_alike[0], over_alike[1], units),
            against_rest=_times(inside, outside, units, wider),
            p=min(1.0, len(regions) * p_above_zero(gap.value, gap.error * math.sqrt(units / (units - 1)), units - 1)),
        )
        spots.append(spot)
    return spots


def _proposed(rows: Rows, features: Sequence[Bins], spread_targets: int, least_rows: int) -> Iterator[_Region]:
    """The best regions of the searched rows. One that only repeats an earlier one's rows is passed over."""
    observed, expected = rows.weighted(rows["loss"]), rows.weighted(rows["expected"])
    if not (observed.any() and expected.any()):
        return
    scan = Scan(observed, expected, max(least_rows, _LEAST_ROWS, int(_LEAST_SHARE * len(rows))))
    columns = [BinnedColumn(rows[bins.feature.role], bins.members, bins.two_sided) for bins in features]
    is_free, found = np.ones(len(rows), bool), 0
    for candidate in scan.candidates(columns)[:_MOST_TRIED]:
        region = _Region([(features[position], condition) for position, condition in candidate.conditions.items()])
        is_new = region.holds(rows) & is_free
        excess = scan.excess(scan.observed @ is_new, scan.expected @ is_new)
        if excess >= (_FURTHER_EXCESS if found else _FIRST_EXCESS) and _is_worse(region, rows, spread_targets):
            yield region
            is_free, found = is_free & ~is_new, found + 1
        if found == _MOST_SPOTS:
            return


def _is_worse(region: _Region, rows: Rows, spread_targets: int) -> bool:
    """Whether the region's mean loss is higher than the other rows', by more than its labels' spread explains."""
    sides = _side_weights(region, rows)
    inside, outside = sides @ rows["loss"] / sides.sum(axis=1)
    centres = _label_sums(region, spread_targets, rows)
    return bool(inside > LEAST_RATIO * outside * _wider(_deviations(region, centres, rows), centres))


def _side_weights(region: _Region, rows: Rows) -> Array:
    """Each row's weight in the region, and its weight outside."""
    inside = region.holds(rows)
    return np.array([inside, ~inside]) * rows["weight"]


def _sums(region: _Region, rows: Rows, units: Array) -> UnitSums:
    terms = {"rows in": region.holds(rows).astype(float)}
    for side, weight in zip(("in", "out"), _side_weights(region, rows), strict=True):
        terms |= {f"{name} {side}": weight * rows[name] for name in ("loss", "expected")} | {f"weight {side}": weight}
    return UnitSums.of(terms, units)


def _label_sums(region: _Region, targets: int, rows: Rows, _: Array | None = None) -> Array:
    """Inside and outside: the weight, and then the sum of each target's labels."""
    sides = _side_weights(region, rows)
    return np.array([sides.sum(axis=1), *(sides @ rows[label_key(target)] for target in range(targets))])


def _deviations(region: _Region, label_sums: Array, rows: Rows, _: Array | None = None) -> Array:
    """Inside and outside: the sum of the labels' distances from their mean there."""
    sides, total = _side_weights(region, rows), np.zeros(2)
    for target, means in enumerate(label_sums[1:] / label_sums[0]):
        total += (sides * abs(rows[label_key(target)] - means[:, None])).sum(axis=1)
    return total


def _wider(deviations: Array, label_sums: Array) -> float:
    """How many times as widely the labels spread inside as outside, or 1 if they spread no more."""
    inside, outside = deviations / label_sums[0]
    return max(1.0, float(inside / outside)) if outside else 1.0


def _times(inside: Ratio, outside: Ratio, units: float, allowed: float = 1.0) -> Figure:
    """How many times the one is of `allowed` times the other."""
    value = allowed * max(outside.value, _NEARLY_NO_LOSS * inside.value)
    return _figure(inside.over(Ratio(value, allowed * outside.slopes, outside.products)), units)


def _figure(ratio: Ratio, units: float) -> Figure:
    """With an interval on the scale of logarithms, as suits a skewed and positive figure."""
    if not ratio.value:
        return Figure(value=0.0)
    factor = math.exp(t95(units - 1) * math.sqrt(units / (units - 1)) * ratio.error / ratio.value)
    return Figure(value=ratio.value, low=ratio.value / factor, high=ratio.value * factor)
