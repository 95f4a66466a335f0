"""An audited model: where its outputs are in the rows, and what its scores mean."""

from dataclasses import dataclass, field

import numpy as np

from evalreport.data.moments import Extent
from evalreport.data.rows import Array

ROUNDING = 1e-4  # how far a probability may stray from [0, 1]
_LARGEST_FLOAT32 = 3e38


@dataclass(frozen=True)
class Scale:
    """Converts between the user's scores and those in the rows, where higher always means positive.

    A threshold is on the user's scale. The same point on the scale of the rows is called a cut.
    """

    extent: Extent  # of the scores in the rows
    sign: int = 1  # -1 where the user's lower scores mean positive
    float32: bool = False  # the user's scores were stored in single precision

    @property
    def offset(self) -> float:
        """What to add to a score to get the positive class's probability: 1 where the scores were negated."""
        return 0.0 if self.sign > 0 else 1.0

    @property
    def is_probability(self) -> bool:
        return self.extent.within(-self.offset - ROUNDING, 1 - self.offset + ROUNDING)

    def cut(self, threshold: float) -> float:
        """The cut for a user's threshold. It is rounded as the scores were, so that a score of 0.7 reaches 0.7."""
        if self.float32 and abs(threshold) < _LARGEST_FLOAT32:
            threshold = float(np.float32(threshold))
        return self.sign * threshold

    def threshold_at(self, probability: float) -> float:
        """The user's threshold at which the positive class has this probability."""
        return probability if self.sign > 0 else round(1 - probability, 15)

    def cut_at(self, probability: float) -> float:
        """The cut at which the positive class has this probability."""
        return self.cut(self.threshold_at(probability))

    def threshold(self, cut: float) -> float | None:
        """The user's threshold for a cut, or None for the infinite cut that flags nobody."""
        return self.sign * cut + 0.0 if np.isfinite(cut) else None  # adding 0.0 turns -0.0 into 0.0

    def probability(self, scores: Array) -> Array:
        """The positive class's probabilities, clipped to [0, 1]."""
        shifted = scores + 1 if self.sign < 0 else scores
        return shifted if self.extent.within(-self.offset, 1 - self.offset) else np.clip(shifted, 0, 1)


@dataclass(frozen=True)
class Model:
    """A model's name, and the keys in `Rows` of the outputs that it has."""

    name: str
    score: str | None = None
    prediction: str | None = None
    probabilities: dict[int, str] = field(default_factory=dict)  # by the class's code
    scale: Scale = field(default_factory=lambda: Scale(Extent(0, 1)))
    index: int = 0  # its place among the models

    @property
    def lacking(self) -> str:
        """The key of the column that marks the rows without its outputs. Only an audit of pending rows has it."""
        return self.derived("lacking")

    def derived(self, name: str) -> str:
        """The key of a column that is worked out from this model's outputs, such as its likeliest class."""
        return f"{name}:{self.index}"
