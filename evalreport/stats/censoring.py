"""Kaplan and Meier's (1958) estimate, and weights by the inverse chance of staying uncensored (Graf and others, 1999).

Rows are in order of duration, with events first among equals. The products are taken row by row, which for tied rows
comes to the same as the usual product over distinct times. An influence is the derivative in a row's weight.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evalreport.data.rows import Array
from evalreport.stats.runs import run_sizes, run_starts

_ROUNDING = 1e-9  # a product that should be exactly a half may be a little over


def _from_here_on(values: Array) -> Array:
    return np.cumsum(values[::-1])[::-1]


def _after(values: Array) -> Array:
    return np.append(_from_here_on(values)[1:], 0.0)


def _ratio(top: Array, bottom: Array) -> Array:
    """Zero where the bottom is."""
    return np.divide(top, bottom, out=np.zeros(len(bottom)), where=bottom > 0)


def effective_size(weight: Array) -> float:
    """Kish's effective number of rows."""
    return float(weight.sum() ** 2 / (weight @ weight)) if weight.any() else 0.0


@dataclass(frozen=True)
class FollowUp:
    """How long each row was followed, and whether that ended in the event."""

    duration: Array
    event: Array
    weight: Array

    def pooled(self, at: float) -> tuple["FollowUp", Array]:
        """Fewer rows that give the same survival at one time, and which of them each of these rows has joined.

        Over a run of events with no censoring between them, the factors of the product cancel but for the ends.
        """
        side = np.sign(self.duration - at)
        starts = run_starts(side, self.event & (side <= 0))
        pooled = FollowUp(self.duration[starts], self.event[starts], np.add.reduceat(self.weight, starts))
        return pooled, np.repeat(np.arange(len(starts)), run_sizes(starts, len(side)))

    @cached_property
    def at_risk(self) -> Array:
        """The weight of each row and of those after it."""
        return _from_here_on(self.weight)

    def _chances_of_outlasting(self, ended: Array) -> Array:
        """The product-limit chance of outlasting the rows that are marked: before each row, and after the last."""
        return np.append(1.0, np.cumprod(1 - _ratio(self.weight * ended, self.at_risk)))

    def survival(self, times: Array) -> Array:
        """The chance of being free of the event at each time. Past the last row it stays level."""
        return self._chances_of_outlasting(self.event)[np.searchsorted(self.duration, times, "right")]

    def median(self) -> float | None:
        """When the chance of staying uncensored falls to a half, by reverse Kaplan-Meier. None if it never does."""
        is_past = self._chances_of_outlasting(~self.event)[1:] <= 0.5 + _ROUNDING
        return float(self.duration[is_past.argmax()]) if is_past.any() else None

    def rows_followed(self, times: Array) -> Array:
        """How many rows with any weight were followed for at least each time."""
        durations = self.duration[self.weight > 0]
        return len(durations) - np.searchsorted(durations, times)

    def inverse_chances(self, censored: Array) -> Array:
        """For each row, one over the chance of outlasting the `censored` rows before it."""
        return _ratio(np.ones(len(censored)), self._chances_of_outlasting(censored)[:-1])


class Horizon:
    """The rows at one time. A case had the event by then, a control was still free of it, and the rest were lost.

    A lost row hands its weight on to the rows that outlast it. So the weighted share of cases is exactly the
    Kaplan-Meier risk. Rows censored at the very horizon are lost, as is usual, unless they outweigh those that outlast
    it. Then the study ended there, and they are controls.
    """

    def __init__(self, follow_up: FollowUp, at: float) -> None:
        self.follow_up, self.at = follow_up, at
        self.is_case = follow_up.event & (follow_up.duration <= at)
        ends_there = ~follow_up.event & (follow_up.duration == at)
        study_ended = follow_up.weight @ ends_there > follow_up.weight @ (follow_up.duration > at)
        self.is_lost = ~follow_up.event & (follow_up.duration < at if study_ended else follow_up.duration <= at)
        self.is_control = ~(self.is_case | self.is_lost)

    @cached_property
    def is_reached(self) -> bool:
        """Whether some row was followed that long, or none was lost. Else the risk by then is unknown."""
        weight = self.follow_up.weight
        return bool(weight[self.follow_up.duration >= self.at].any() or not weight[self.is_lost].any())

    @cached_property
    def factor(self) -> Array:
        """What each row's weight is multiplied by."""
        return self.follow_up.inverse_chances(self.is_lost) * ~self.is_lost

    @cached_property
    def weight(self) -> Array:
        return self.follow_up.weight * self.factor

    @property
    def chance_of_follow_up(self) -> float:
        """The chance of staying uncensored up to the horizon, which must be reached."""
        return float(1 / self.factor.max())

    def rows(self, chosen: Array) -> int:
        """How many of these rows have any weight."""
        return int(np.count_nonzero(self.follow_up.weight[chosen]))

    def mean(self, terms: Array) -> float:
        return float(self.weight @ terms / self.weight.sum())

    def influence_on_sum(self, terms: Array) -> Array:
        """Each row's influence on the weighted sum of the terms: its own term, and its part in the others' factors."""
        by_own_loss, by_outlasting = self._slopes
        beyond = _after(self.weight * terms)
        passed_on = beyond * by_outlasting
        return self.factor * terms + beyond * by_own_loss - (np.cumsum(passed_on) - passed_on)

    def influence_on_mean(self, terms: Array) -> Array:
        return self.influence_on_sum(terms - self.mean(terms)) / self.weight.sum()

    @cached_property
    def _slopes(self) -> tuple[Array, Array]:
        """At each lost row, how the logarithm of later factors rises with its weight, and falls with a later row's."""
        rows = self.follow_up
        by_own_loss = _ratio(self.is_lost, rows.at_risk)
        return by_own_loss, _ratio(by_own_loss * rows.weight, np.append(rows.at_risk[1:], 0.0))
