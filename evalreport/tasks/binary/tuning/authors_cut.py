"""What is known of the number that the author cut the scores at: its digits, or the gap that it lies in."""

from dataclasses import dataclass
from decimal import Decimal

import numpy as np

from evalreport.data.model import Scale
from evalreport.data.ordered import ScoresByClass
from evalreport.data.rows import Array
from evalreport.tasks.binary.thresholds.choice import Thresholds

_STRICT = 0.4  # how often a cut is applied with `>`, for each time with `>=`
_ROUNDED = 0.25  # how often a search's result is cut to a round number, for each time that it is kept whole
_NEARLY_ONE = ("0.995", "0.998", "0.999", "0.9995", "0.9999")


def scores_near(scores: ScoresByClass, cut: float, rows: int) -> Array:
    """Up to so many scores of each class on each side of a cut."""
    places = [(side.values, int(side.values.searchsorted(cut))) for side in scores.sides]
    return np.concatenate([values[max(place - rows, 0) : place + rows] for values, place in places])


def _as_typed(number: float) -> Decimal:
    """Without the digits that float32, or a grid built by addition, leaves behind."""
    is_float32 = abs(number) < 3e38 and float(np.float32(number)) == number
    return Decimal(str(np.float32(number)) if is_float32 else f"{number:.15g}").normalize()


@dataclass(frozen=True)
class AuthorsCut:
    """A number from `low` to `high` on our scale. Stored predictions show only the gap between the two decisions."""

    cut: float
    low: float
    high: float
    typed: Decimal | None  # None for stored predictions
    scale: Scale

    @classmethod
    def of(cls, thresholds: Thresholds) -> "AuthorsCut":
        used, scale = thresholds.used, thresholds.scale
        assert used
        if used.source == "stored":
            assert thresholds.stored
            return cls(used.cut, thresholds.stored.unflagged.high, used.cut, None, scale)
        assert used.value is not None
        typed = _as_typed(used.value)
        decimals = max(-int(typed.as_tuple().exponent), 2 if scale.is_probability else 0)
        # An export may have rounded the scores to fewer digits than the threshold has.
        near = np.concatenate([scores_near(one, used.cut, 20) for one in thresholds.partition_scores.values()])
        exported = next((places for places in range(9) if np.array_equal(near.round(places), near)), 0)
        reach = 0.5 * 10.0 ** -(min(decimals, exported) if exported > 2 else decimals)
        is_float32 = scale.float32 or float(typed) != float(f"{used.value:.15g}")
        reach += abs(used.cut) * (1e-7 if is_float32 else 1e-15)
        return cls(used.cut, used.cut - reach, used.cut + reach, typed, scale)

    def is_at(self, numbers: Array | float) -> Array:
        """Whether the author's number can be each of these, to its digits."""
        return np.asarray((self.low <= numbers) & (numbers <= self.high))

    def likelihood(self, results: Array, can_round: bool = True) -> Array:
        """How readily each result of a search would have become this cut: 1 if it is the cut, and 0 if it cannot be."""
        if self.typed is None:
            whole = self.is_at(results) * np.where(results == self.low, _STRICT, 1)
            if not (can_round and self.scale.is_probability):
                return whole
            rounded = [self.is_at(results.round(places)) for places in (2, 3, 4)]
            return np.maximum(whole, _ROUNDED * np.mean(rounded, axis=0))
        is_same = np.isclose(results, self.cut, rtol=1e-7, atol=0)
        if not can_round:
            return 1.0 * self.is_at(results) * (is_same | (not self.is_round))
        return self.is_at(results) * np.where(is_same | (not self.is_round), 1, _ROUNDED)

    def _is_multiple(self, step: str) -> bool:
        if self.typed is not None:
            steps = self.typed / Decimal(step)
            return steps == steps.to_integral_value()
        if self.high - self.low >= float(step):
            return True
        nearest = Decimal(step) * round(self.scale.sign * (self.low + self.high) / 2 / float(step))
        return bool(self.is_at(self.scale.cut(float(nearest))))

    @property
    def digits(self) -> int:
        """The significant digits of a given threshold."""
        return len(self.typed.as_tuple().digits) if self.typed is not None else 0

    @property
    def is_round(self) -> bool:
        """Whether a person might pick it by hand: it has two significant digits, or is such as 0.999."""
        if self.typed is None:
            return self._is_multiple("0.01")
        return self.digits <= 2 or str(self.typed) in _NEARLY_ONE

    @property
    def is_very_round(self) -> bool:
        """Whether it is a multiple of 0.05, or a step such as 0.02 or 0.001 from either end, as most policies are."""
        if self.typed is not None and self.scale.is_probability:
            from_end = min(self.typed, 1 - self.typed).normalize()
            if from_end.as_tuple().digits in ((1,), (2,), (5,)):
                return True
        return self.is_round and self._is_multiple("0.05")

    def is_conventional(self, break_even: float | None) -> bool:
        """Whether it can be 0.5 (or 0, for scores that are no probabilities), or what the costs alone give."""
        by_costs = [self.scale.cut_at(break_even)] if break_even else []
        usual = [self.scale.cut(0.5), *(by_costs if self.scale.is_probability else [0.0])]
        return bool(self.is_at(np.array(usual)).any())
