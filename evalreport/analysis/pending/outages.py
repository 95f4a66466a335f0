"""What is usual for a model's traffic, and how its latest days depart from that. It reads stored summaries alone."""

import datetime as dt
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import takewhile
from statistics import median, median_high

import numpy as np

from evalreport.core.result import Day, Traffic
from evalreport.data.additive import Additive
from evalreport.stats.distributions import at_least, at_most, so_few
from evalreport.stats.drift import distance_by_chance, quantile_distance

_LEAST_DAYS = 3  # with fewer earlier days, the labelled rows say what is usual
_DAYS_FOR_A_RANGE = 14  # so many days have shown each weekday twice
_LEAST_ROWS_FOR_SPREAD = 50
_LEAST_EVENTS = 10
_RECOVERY = 0.02  # the level at which later rows show that a fall is over
_WEEKS = 4  # a weekday's usual volume is that of so many weeks
_MARGIN = 1.5  # a departure is this many times the widest among the earlier days
_LOWER_QUARTILE, _UPPER_QUARTILE = 4, 14  # their places among the stored quantiles
_STEP = 0.05  # between stored quantiles


@dataclass(frozen=True)
class Share(Additive):
    events: int
    trials: int

    @property
    def value(self) -> float:
        return self.events / self.trials if self.trials else 0.0


Sign = Callable[[Traffic], Share]  # a share that an outage drives toward 0


@dataclass(frozen=True)
class Departure:
    """A figure of the latest days beside its usual value."""

    value: float
    usual: float
    since: str | None  # the first of those days; None where the rows have no dates
    has_ended: bool = False  # the latest rows are as usual again


def with_outputs(traffic: Traffic) -> Share:
    return Share(traffic.scored, traffic.rows)


def varied(traffic: Traffic) -> Share:
    """The rows without the commonest value. One row always has it, and is no trial."""
    return Share(traffic.scored - traffic.alike, traffic.scored - 1) if traffic.alike else Share(0, 0)


def decided_otherwise(name: str) -> Sign:
    """The rows that are given any class but this."""
    return lambda found: (
        Share(found.scored - found.decided.get(name, 0), found.scored) if found.decided else Share(0, 0)
    )


def spread(traffic: Traffic) -> float | None:
    """The range of the middle nine tenths of the values, where the rows are enough to tell it."""
    enough = traffic.quantiles and traffic.scored >= _LEAST_ROWS_FOR_SPREAD
    return traffic.quantiles[-1] - traffic.quantiles[0] if enough else None


def interquartile_range(traffic: Traffic) -> float | None:
    return traffic.quantiles[_UPPER_QUARTILE] - traffic.quantiles[_LOWER_QUARTILE] if traffic.quantiles else None


@dataclass(frozen=True)
class Watch:
    """A model's days, oldest first, and the labelled rows. `alpha` is the level of every test."""

    days: Sequence[Day]
    labelled: Traffic | None
    alpha: float

    @property
    def latest(self) -> Day | None:
        """The last day that has rows."""
        return next((day for day in reversed(self.days) if day.rows), None)

    @property
    def earlier(self) -> list[Day]:
        return [day for day in self.days if day.rows][:-1]

    def _usual(self, figure: Callable[[Traffic], float | None], pooled: float | None, fall: float) -> float | None:
        """The median of the earlier days, or else `pooled`, the figure of the labelled rows.

        Days of an outage are left out, so that a long one never becomes the usual.
        """
        values = [value for day in self.earlier if (value := figure(day)) is not None]
        if pooled is None and not values:
            return None
        anchor = float(np.quantile(values, 0.9)) if pooled is None else pooled
        sound = [value for value in values if value >= fall * anchor]
        return median(sound) if pooled is None or len(sound) >= _LEAST_DAYS else pooled

    def usual_share(self, sign: Sign, fall: float) -> float | None:
        """The usual value of a share. Where days have only a few events their shares are noise, so they are pooled."""
        labelled = sign(self.labelled) if self.labelled else Share(0, 0)
        shares = [share for share in map(sign, self.earlier) if share.trials]
        if max((share.events for share in shares), default=0) < _LEAST_EVENTS:
            pooled = labelled if labelled.trials else sum(shares, Share(0, 0))
            return pooled.value if pooled.events >= _LEAST_EVENTS else None
        anchor = labelled.value if labelled.trials else None
        return self._usual(lambda day: sign(day).value if sign(day).trials else None, anchor, fall)

    def fall(self, sign: Sign, usual: float | None, fraction: float) -> Departure | None:
        """A fall of the share to under a `fraction` of the usual, which the latest rows show beyond chance.

        Days are pooled from the latest back, until they show either the fall or that there is none.
        """
        days = [day for day in self.days if sign(day).trials]
        if not (usual and days):
            return None
        # A usual share is itself uncertain, so chance is judged halfway between it and the limit.
        limit, null = fraction * usual, (1 + fraction) / 2 * usual

        def has_fallen(share: Share) -> bool:
            return share.value < limit and at_most(share.events, share.trials, null) < self.alpha

        pooled = Share(0, 0)
        for start in reversed(range(len(days))):
            later, pooled = pooled, pooled + sign(days[start])
            if has_fallen(pooled):
                if at_least(later.events, later.trials, pooled.value) < _RECOVERY:
                    break
                while start and has_fallen(sign(days[start - 1])):
                    start -= 1
                return Departure(pooled.value, usual, days[start].day)
            if at_least(pooled.events, pooled.trials, limit) < _RECOVERY:
                break
        if len(days) > 1 and days[-1].running and has_fallen(before := sign(days[-2])):
            return Departure(before.value, usual, days[-2].day, has_ended=True)
        return None

    def lost_outputs(self, share: float) -> Departure | None:
        """A fall by `share` in the rows that have outputs. It is never usual that most have none."""
        known = [day for day in self.earlier if not day.pending] or self.earlier
        shares = [with_outputs(day).value for day in known]
        usual = float(np.quantile(shares, 0.75)) if len(shares) >= _LEAST_DAYS else 1.0
        return self.fall(with_outputs, usual if usual > 0.5 else 1.0, 1 - share)

    def narrowing(self, fraction: float) -> Departure | None:
        """A fall in the spread of the values, on the latest day or, if that has only begun, on the one before."""
        usual = self._usual(spread, spread(self.labelled) if self.labelled else None, fraction)
        *before, last = [day for day in self.days if day.rows] or [Day(day=None, rows=0)]
        day = before[-1] if before and last.running and not last.quantiles else last
        if not usual or (value := spread(day)) is None:
            return None
        earlier = [other for other in before if other is not day and spread(other) is not None]
        alike = list(takewhile(lambda other: (spread(other) or 0) <= _MARGIN * value, reversed(earlier)))
        # A calm day only lacks the few high scores. In an outage the bulk of them draws together too.
        bulk = self._usual(interquartile_range, interquartile_range(self.labelled) if self.labelled else None, fraction)
        is_collapsed = value < fraction * usual and not (bulk and (interquartile_range(day) or 0) >= fraction * bulk)
        if is_collapsed or _is_narrower_than_ever(day, earlier[: len(earlier) - len(alike)]):
            return Departure(value, usual, [day, *alike][-1].day)
        return None

    def lost_traffic(self, fraction: float) -> Departure | None:
        """Too few rows on the last day that has ended, against the earlier days and the same weekday."""
        ended = [day for day in self.days if not day.running]
        if len(ended) <= _LEAST_DAYS:
            return None
        start, busy = len(ended) - 1, float(np.quantile([day.rows for day in ended if day.rows] or [0], 0.9))
        while start > _LEAST_DAYS and ended[start - 1].rows < fraction * busy:
            start -= 1  # the days of this lull are no part of the usual
        low = [day for day in ended[start:] if day.rows < fraction * _expected(day, ended[:start])]
        last, usual = ended[-1], _expected(ended[-1], ended[:start])
        if not (last.rows < fraction * usual and so_few(last.rows, (1 + fraction) / 2 * usual) < self.alpha):
            return None
        is_back = self.days[-1].running and self.days[-1].rows >= max(fraction * usual, 2 * last.rows)
        return Departure(last.rows, usual, low[0].day, has_ended=is_back)

    def swing(self, sign: Sign, factor: float) -> Departure | None:
        """A share on the latest day that is off the usual by a `factor`, and well outside the earlier days' range."""
        usual, day = self.usual_share(sign, 0), self.latest
        if not (usual and day and (share := sign(day)).trials):
            return None
        earlier = [usual, *(sign(other).value for other in self.earlier if sign(other).trials)]
        low, high = min(usual / factor, min(earlier) / _MARGIN), max(usual * factor, max(earlier) * _MARGIN)
        is_low = share.value < low and at_most(share.events, share.trials, min(earlier)) < self.alpha
        is_high = share.value > high and at_least(share.events, share.trials, max(earlier)) < self.alpha
        return Departure(share.value, usual, day.day) if is_low or is_high else None

    def shift(self, floor: float) -> Departure | None:
        """The latest day's KS distance from the usual values, if it is beyond `floor`, chance and the earlier days'."""
        day, earlier = self.latest, [other for other in self.earlier if other.quantiles]
        references: Sequence[Traffic] = earlier
        if self.labelled and self.labelled.quantiles and not _are_enough(earlier):
            references = [self.labelled]
        if not (day and day.quantiles and references):
            return None
        usual = np.quantile([found.quantiles for found in references], 0.5, axis=0, method="lower").tolist()
        widest = max((quantile_distance(other.quantiles, usual) for other in earlier if not other.pending), default=0)
        ordinary = median([quantile_distance(other.quantiles, usual) for other in earlier] or [0])
        chance = distance_by_chance(day.scored, sum(found.scored for found in references), self.alpha) + _STEP
        distance = quantile_distance(day.quantiles, usual)
        limit = max(floor, chance, _MARGIN * widest, 3 * ordinary if references is earlier else 0)
        return Departure(distance, ordinary, day.day) if distance > limit else None


def _is_narrower_than_ever(day: Day, earlier: Sequence[Day]) -> bool:
    """Whether a day has under half the spread of the narrowest of many before it, and a clearly narrower bulk too."""
    return (
        len(earlier) >= _DAYS_FOR_A_RANGE
        and 2 * (spread(day) or 0) < min(spread(other) or 0 for other in earlier)
        and (interquartile_range(day) or 0) < 0.8 * min(interquartile_range(other) or 0 for other in earlier)
    )


def _are_enough(days: Sequence[Day]) -> bool:
    """Whether the days can stand for the labelled rows. Pending ones may all have drifted together."""
    return sum(not day.pending for day in days) >= _LEAST_DAYS


def _expected(day: Day, before: Sequence[Day]) -> float:
    """The rows to expect on a day: the usual of those before it, or less if its weekday is a quiet one."""
    usual = median([other.rows for other in before if other.rows] or [0])
    alike = [other.rows for other in before if day.day and _weekday(other) == _weekday(day)][-_WEEKS:]
    return min(usual, median_high(alike)) if alike else usual


def _weekday(day: Day) -> int | None:
    return dt.date.fromisoformat(day.day).weekday() if day.day else None
