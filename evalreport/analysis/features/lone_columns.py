"""Columns that alone predict the labels as well as the model does: a leak, or a model that adds nothing."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from evalreport.analysis.features.bins import Bins
from evalreport.analysis.features.halves import Halves, band_key, label_key
from evalreport.core.messages import Text, say
from evalreport.data.rows import Array, Rows
from evalreport.stats.distributions import p_above_zero
from evalreport.stats.unit_sums import UnitSums

_MOST_COLUMNS = 3
_NEARLY = 0.9  # of the model's skill, which a column must clearly exceed
_LEVEL = 0.01
_CODES = 256


@dataclass(frozen=True)
class _Lookup:
    """Predicts each target by its mean label in the row's bin."""

    keys: list[str]  # for each target, the column of bins
    centres: list[float]  # each target's mean label
    offsets: list[Array]  # for each target, by bin

    @classmethod
    def of(cls, keys: list[str], centres: list[float], sums: Array) -> "_Lookup":
        """`sums` are those of `_by_bin`."""
        weights, labels = sums
        offsets = (labels - weights * np.array(centres)[:, None]) / np.where(weights > 0, weights, 1)
        return cls(keys, centres, list(offsets))

    def variation(self, rows: Rows) -> Array:
        """Each row's weighted squared error about the mean label."""
        squares = ((rows[label_key(target)] - centre) ** 2 for target, centre in enumerate(self.centres))
        return rows["weight"] * sum(squares)

    def saved(self, rows: Rows) -> Array:
        """How much of that the bins save."""
        saved = np.zeros(len(rows))
        for target, key in enumerate(self.keys):
            offset = self.offsets[target][rows[key]]
            saved += offset * (2 * (rows[label_key(target)] - self.centres[target]) - offset)
        return rows["weight"] * saved


def _by_bin(keys: list[str], rows: Rows, _: Array | None = None) -> Array:
    """For each target and bin: the weight, and then the sum of the labels."""
    weights = [np.bincount(rows[key], rows["weight"], _CODES) for key in keys]
    labels = [np.bincount(rows[key], rows.weighted(rows[label_key(at)]), _CODES) for at, key in enumerate(keys)]
    return np.array([weights, labels])


def lone_columns(halves: Halves, features: Sequence[Bins]) -> Iterator[Text]:
    """A sentence for each. The model's outputs are binned too, or no binned column could match a close fit.

    A column's means come from the searched rows, and the model's from the confirming ones: doubt favours the model.
    """
    rows, targets = halves.searched, range(halves.targets)
    if not rows["weight"].any():
        return
    centres = [float(np.average(rows[label_key(target)], weights=rows["weight"])) for target in targets]
    bands = [band_key(target) for target in targets]
    model = _Lookup.of(bands, centres, halves.confirm(partial(_by_bin, bands)))
    keys = {bins.feature.name: [bins.feature.role] * halves.targets for bins in features}
    columns = {name: _Lookup.of(keys[name], centres, _by_bin(keys[name], rows)) for name in keys}
    saved = {name: np.float32(column.saved(rows).sum()) for name, column in columns.items()}
    to_match = _NEARLY * model.saved(rows).sum()
    likely = sorted((name for name in saved if saved[name] > to_match), key=lambda name: -saved[name])
    for name in likely[:_MOST_COLUMNS]:
        sums = halves.confirm(partial(_sums, columns[name], model))
        if not sums["variation"]:
            continue
        alone, whole = sums.ratio("column", "variation"), sums.ratio("model", "variation")
        tested = (alone, alone.less(whole, _NEARLY))
        if all(p_above_zero(one.value, one.error, sums.size("variation") - 1) < _LEVEL for one in tested):
            yield say(
                "{column:q} alone explains {alone:pct} of the labels’ variance, against {whole:pct} for the model’s "
                "outputs, with both cut into ranges. Either it leaks the outcome, or the model adds little to it.",
                column=name,
                alone=alone.value,
                whole=max(0.0, whole.value),
            )


def _sums(column: _Lookup, model: _Lookup, rows: Rows, units: Array) -> UnitSums:
    terms = {"column": column.saved(rows), "model": model.saved(rows), "variation": model.variation(rows)}
    return UnitSums.of(terms, units)
