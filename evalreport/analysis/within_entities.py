"""How well a model tells one entity's rows apart, as against telling the entities apart."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from evalreport.analysis.targets import Target
from evalreport.data.rows import Array, Dataset, Rows, chunks, merged
from evalreport.stats.estimate import Influence

_ROUNDING = 1e-12  # of the outputs' sum of squares: with less than this within entities, each has one output


@dataclass(frozen=True)
class WithinEntities:
    """Correlations are Pearson's, of the outputs with the labels, pooled over the targets."""

    overall: float  # the correlation over all rows
    within: float  # the same, once each entity's means are taken off
    error: float  # the standard error of `within`
    spare_rows: int  # those beyond each entity's first, which is all that a comparison within entities has
    label_share: float  # the labels' variance within an entity, as a share of their whole variance
    has_one_output: bool  # for each entity
    of_classes: bool


def within_entities(data: Dataset, targets: Sequence[Target]) -> WithinEntities | None:
    """None where no entity has two rows, or where the labels or the outputs are all the same."""

    def totals(rows: Rows) -> tuple[float, Array]:
        sums = [[rows.weighted(read(rows)).sum(dtype=float) for read in (one.label, one.output)] for one in targets]
        return float(len(rows) if rows.weight is None else rows.weight.sum()), np.array(sums)

    weight, sums = data.reduce(totals)
    if not weight:
        return None
    means = sums / weight
    found = data.reduce(lambda rows: _products(rows, targets, means))
    spare_rows = int(found["rows"] - found["entities"])
    if not (spare_rows and found["label"] > 0 and found["output"] > 0):
        return None
    has_one_output = found["output within"] < _ROUNDING * found["output"]
    scale = math.sqrt(found["label within"]) * math.sqrt(found["output within"])
    within = error = 0.0
    if scale and not has_one_output:
        within = found["both within"] / scale
        # The larger of the errors for independent entities and for independent rows, since entities may be few.
        error = max(math.sqrt(found["by entity"]) / scale, 1 / math.sqrt(spare_rows))
    return WithinEntities(
        overall=found["both"] / math.sqrt(found["label"]) / math.sqrt(found["output"]),
        within=within,
        error=error,
        spare_rows=spare_rows,
        label_share=min(1.0, found["label within"] / spare_rows / (found["label"] / (found["rows"] - 1))),
        has_one_output=has_one_output,
        of_classes=targets[0].is_class,
    )


def _products(rows: Rows, targets: Sequence[Target], means: Array) -> dict[str, float]:
    """Sums of squares and products, about the overall means and about each entity's. A batch holds whole entities."""
    weights = np.bincount(rows.units, rows.weight)
    by_entity = np.zeros(len(weights))
    parts = [(chunk, rows.units[part]) for part, chunk in zip(chunks(len(rows)), rows.chunks, strict=True)]

    def entity_means(read: Influence, mean: float) -> Array:
        """Less the overall mean."""
        totals = np.zeros(len(weights))
        for chunk, entity in parts:
            np.add.at(totals, entity, chunk.weighted(read(chunk) - mean))
        return totals / np.where(weights > 0, weights, 1)

    def sums(chunk: Rows, label: Array, output: Array, suffix: str = "") -> dict[str, float]:
        pairs = {"label": (label, label), "output": (output, output), "both": (label, output)}
        return {name + suffix: float(chunk.weighted(first) @ second) for name, (first, second) in pairs.items()}

    found = []
    for target, (label_mean, output_mean) in zip(targets, means, strict=True):
        label_means, output_means = entity_means(target.label, label_mean), entity_means(target.output, output_mean)
        for chunk, entity in parts:
            label, output = target.label(chunk) - label_mean, target.output(chunk) - output_mean
            overall = sums(chunk, label, output)
            label, output = label - label_means[entity], output - output_means[entity]
            found.append(overall | sums(chunk, label, output, " within"))
            np.add.at(by_entity, entity, chunk.weighted(label * output))
    counted = len(rows) if rows.weight is None else np.count_nonzero(rows.weight)
    counts = {"rows": float(counted), "entities": float(np.count_nonzero(weights))}
    return merged(found) | counts | {"by entity": float(by_entity @ by_entity)}
