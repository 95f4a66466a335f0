"""The base of summaries that merge field by field."""

from typing import Self

from evalreport.data.rows import merge


class Additive:
    """For a dataclass whose every field is itself a summary that merges: a count, an array of sums, an extent."""

    def __add__(self, other: Self) -> Self:
        return type(self)(**merge(vars(self), vars(other)))
