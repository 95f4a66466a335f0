"""Each label's threshold, chosen as a binary classifier's is, and one threshold that all labels share."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from operator import itemgetter

import numpy as np

from evalreport.analysis.leaks import Leaks
from evalreport.data.audit_data import AuditData
from evalreport.data.model import Model
from evalreport.data.ordered import ScoresByClass
from evalreport.data.rows import Rows, merged
from evalreport.stats.ranks import Scorer
from evalreport.tasks.binary.thresholds.choice import StoredScores, Thresholds
from evalreport.tasks.multilabel.binding import prediction_key, truth_key


class LabelThresholds(Thresholds):
    """One label against its absence."""

    def __init__(self, table: AuditData, model: Model, leaks: Leaks, code: int) -> None:
        self.name = table.classes[code]
        self.scorer = Scorer(model.probabilities[code], itemgetter(truth_key(code)))
        prediction = prediction_key(model, code) if model.prediction else None
        super().__init__(
            table, replace(model, score=model.probabilities[code], prediction=prediction), leaks, truth_key(code)
        )

    @property
    def given(self) -> float | None:
        """The most specific of `MODEL/LABEL=X`, `LABEL=X`, `MODEL=X` and `X`."""
        stated = self.options.threshold
        return stated.get(f"{self.model.name}/{self.name}", stated.get(self.name, super().given))


class SharedThreshold(Thresholds):
    """Every pair of a row and a label, as one binary problem. It is what a search for the best micro F1 sees."""

    def __init__(self, labels: Sequence[LabelThresholds]) -> None:
        self.labels, self.scores_a_row = labels, len(labels)
        super().__init__(labels[0].table, labels[0].model, labels[0].leaks, labels[0].label)

    def extractor(self) -> Callable[[Rows], ScoresByClass]:
        return pooled_scores([one.scorer for one in self.labels])

    @cached_property
    def stored(self) -> StoredScores | None:
        return merged(one.stored for one in self.labels) if self.model.prediction else None


def pooled_scores(scorers: Sequence[Scorer]) -> Callable[[Rows], ScoresByClass]:
    """The function that sorts a batch's scores for all labels together."""

    def extract(rows: Rows) -> ScoresByClass:
        truths = np.concatenate([scorer.is_positive(rows) for scorer in scorers])
        scores = np.concatenate([rows[scorer.column] for scorer in scorers])
        return ScoresByClass.of(truths, scores, None if rows.weight is None else np.tile(rows.weight, len(scorers)))

    return extract


def share_one_cut(labels: Sequence[LabelThresholds]) -> bool:
    """Whether the author cut every label at one number, as far as the table shows."""
    if all(one.used and one.used.source == "stored" for one in labels):
        return (merged(one.stored for one in labels) or StoredScores()).is_cut
    return labels[0].given is not None and len({one.given for one in labels}) == 1
