"""Counts time in a table's own steps: hours, days, working days, weeks, months or plain numbers."""

from collections import Counter
from dataclasses import dataclass
from typing import Literal

import numpy as np

from evalreport.data.rows import Array

_HOUR, _DAY = 3_600, 86_400
_MONTH = 30.44 * _DAY
_SHIFTS = (0.0, _DAY - 1.0)  # east of Greenwich, a local midnight falls on the day before in UTC
_SLACK = 1e-6  # of a step, for the rounding of fractional times


@dataclass(frozen=True)
class Steps:
    unit: Literal["even", "working day", "month"]
    length: float  # of a step, in that unit; the unit of even steps is that of the times
    start: float  # a time at which a step begins
    dated: bool
    shift: float = 0.0  # what brings a time into its own calendar day, where that begins before midnight in UTC

    @classmethod
    def of(cls, gaps: Counter[float], dates: Array, dated: bool) -> "Steps":
        """`gaps` counts the distances between a series' successive dates, and `dates` are all the distinct ones."""
        gap, start = min(gaps, key=lambda gap: (-gaps[gap], gap)), float(dates.min())
        months = round(gap / _MONTH)
        if dated and months and abs(gap - months * _MONTH) < 3 * _DAY:
            is_weekly = len(dates) > 2 and not (np.round((dates - start) / _DAY) % 7).any()
            if not is_weekly:
                shift = next((shift for shift in _SHIFTS if _bound_their_months(dates + shift)), 0.0)
                return cls("month", months, start, dated, shift)
        if dated and gap == _DAY and dates.max() - start >= 7 * _DAY:
            for shift in _SHIFTS:
                if np.is_busday(_days(dates + shift)).all():
                    return cls("working day", 1, start, dated, shift)
        return cls("even", gap, start, dated)

    def place(self, times: Array) -> Array:
        """The number of each date's step."""
        counted = self._in_units(times) - self._in_units(np.array([self.start]))
        slack = 0.1 if self.unit == "even" else 0  # daylight saving moves a local midnight
        return np.floor(counted / self.length + slack).astype(np.int64)

    def ahead(self, cutoffs: Array, times: Array) -> Array:
        """How many steps each date lies after its cutoff, which may fall between two steps. Under 1 if it is not."""
        if self.unit == "month":
            is_month_end = _day_of_month(cutoffs + self.shift + _DAY) == 0
            is_earlier = (_day_of_month(cutoffs + self.shift) < _day_of_month(times + self.shift)) & ~is_month_end
            distance = self._in_units(times) - self._in_units(cutoffs) + is_earlier
        elif self.unit == "working day":
            distance = np.busday_count(_days(cutoffs + self.shift) + 1, _days(times + self.shift) + 1)
        else:
            distance = times - cutoffs
            if self.dated and self.length >= _DAY:
                is_clock_change = (distance % _DAY == _HOUR) & (distance > _DAY)
                distance = distance - _HOUR * is_clock_change
        steps = np.ceil(distance / self.length - _SLACK).astype(np.int64)
        return np.where(times > cutoffs, np.maximum(steps, 1), np.minimum(steps, 0))

    def before(self, times: Array, steps: Array) -> Array:
        """The dates so many steps earlier. A month stands for its first day."""
        if self.unit == "even":
            return times - steps * self.length
        if self.unit == "month":
            earlier = _days(times + self.shift).astype("datetime64[M]") - steps * int(self.length)
        else:
            earlier = np.busday_offset(_days(times + self.shift), -steps, roll="backward")
        return earlier.astype("datetime64[s]").astype(float)

    def _in_units(self, times: Array) -> Array:
        if self.unit == "even":
            return times
        days = _days(times + self.shift)
        if self.unit == "month":
            return days.astype("datetime64[M]").astype(np.int64)
        return np.busday_count(np.datetime64(0, "D"), days)


def _bound_their_months(times: Array) -> bool:
    """Whether all are on the first day of a month, or all on the last."""
    return not (_day_of_month(times).any() and _day_of_month(times + _DAY).any())


def _days(times: Array) -> Array:
    return np.floor(times / _DAY).astype(np.int64).astype("datetime64[D]")


def _day_of_month(times: Array) -> Array:
    """From 0."""
    days = _days(times)
    return (days - days.astype("datetime64[M]")).astype(np.int64)
