"""The features whose values moved between partitions, or over the periods."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from evalreport.analysis.features.bins import Bins
from evalreport.core.messages import Text, say, some
from evalreport.data.additive import Additive
from evalreport.data.rows import Array, Dataset, Rows, merged
from evalreport.stats.distributions import upper_tail

_LEAST_CHANGE = 0.1  # in the share of the rows that meet a condition
_LEVEL = 0.005  # shared among all that is tried
_SECOND_EDGE = 0.02  # how much more a range with two ends must change, to be the one that is named


@dataclass(frozen=True)
class Move:
    """The condition on a feature whose share of the rows changed most."""

    feature: str
    where: Text
    before: float
    after: float
    since: str  # the first of the later groups of rows

    def words(self) -> Text:
        return say(
            "the share of rows where {where} goes from {before:pct} to {after:pct}",
            where=self.where,
            before=round(self.before, 2),
            after=round(self.after, 2),
        )


@dataclass(frozen=True)
class _Counts(Additive):
    by_bin: tuple[Array, ...]  # the weight in each bin, for each feature
    weight: float
    squares: float  # of the units' weights, as if a unit's rows were all alike


def _counted(features: Sequence[Bins], rows: Rows) -> _Counts:
    weights = np.bincount(rows.units, rows.weight) if "unit" in rows else rows.weighted(np.ones(len(rows)))
    by_bin = tuple(np.bincount(bins.codes(rows), rows.weight, bins.count) for bins in features)
    return _Counts(by_bin, float(weights.sum()), float(weights @ weights))


def moves(features: Sequence[Bins], groups: Mapping[str, Dataset]) -> list[Move]:
    """The clear moves, largest first. `groups` are in order, and each is tried as the first of the later ones."""
    counts = {name: data.reduce(partial(_counted, features)) for name, data in groups.items()}
    names = [name for name in counts if counts[name].weight]
    tests = (len(names) - 1) * sum(len(bins.conditions) for bins in features)
    found: dict[str, tuple[float, Move]] = {}
    for start in range(1, len(names)):
        sides = [merged(counts[name] for name in side) for side in (names[:start], names[start:])]
        inverse_size = sum(side.squares / side.weight**2 for side in sides)
        for position, bins in enumerate(features):
            before, after = (bins.members @ side.by_bin[position] / side.weight for side in sides)
            # A condition and its opposite change alike. The one that grows is named.
            best = int(
                (abs(after - before) - _SECOND_EDGE * bins.two_sided + 1e-6 * (after > before)).round(9).argmax()
            )
            change, middle = abs(after[best] - before[best]), (after[best] + before[best]) / 2
            if change < _LEAST_CHANGE:
                continue
            variance = max(share * (1 - share) for share in (before[best], middle, after[best])) * inverse_size
            statistic, name = float(change / np.sqrt(variance)), bins.feature.name
            if 2 * upper_tail(statistic) < _LEVEL / tests and (name not in found or statistic > found[name][0]):
                move = Move(name, bins.words(best), float(before[best]), float(after[best]), names[start])
                found[name] = statistic, move
    return sorted((move for _, move in found.values()), key=lambda move: -round(abs(move.after - move.before), 9))


def with_moves(seen: Text, moved: Sequence[Move]) -> Text:
    """What a finding saw, and then the features that may explain it."""
    if not moved:
        return seen
    return say(
        "{seen} Features that moved: {names}. Most of all, {move}.",
        seen=seen,
        names=some([move.feature for move in moved]),
        move=moved[0].words(),
    )
