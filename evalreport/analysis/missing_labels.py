"""Whether the test rows whose labels never came look like those that have one."""

from functools import partial

from evalreport.data.audit_data import AuditData
from evalreport.data.histogram import Histogram
from evalreport.data.model import Model
from evalreport.data.rows import Rows
from evalreport.stats.drift import Separation, kolmogorov_smirnov


def unlabelled_separation(table: AuditData, model: Model) -> Separation | None:
    """How far their outputs lie from those of the labelled test rows. None where either kind is absent.

    Of a model with a probability for each class, it is the class on which they differ most.
    """
    outputs = [model.score] if model.score else [model.prediction] if model.prediction else model.probabilities.values()
    keys = [key for key in outputs if key in table.unlabelled]
    if not keys or "test" not in table.partitions:
        return None
    labelled = table.partitions["test"].reduce(partial(_histograms, keys))
    widest = max((kolmogorov_smirnov(table.unlabelled[key], labelled[key]) for key in keys), key=lambda s: s.distance)
    return Separation(widest.distance, min(1.0, widest.p * len(keys)))


def _histograms(keys: list[str], rows: Rows) -> dict[str, Histogram]:
    return {key: Histogram.of(rows[key]) for key in keys}
