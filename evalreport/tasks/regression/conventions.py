"""How other tools, and hurried authors, compute a regression's figures."""

import math
import statistics
from collections.abc import Iterator, Sequence
from typing import Any

from evalreport.analysis.claims.conventions import Conventions, Slip, Variant
from evalreport.analysis.evaluation import Evaluation
from evalreport.analysis.misuse.agreement import agreement_of
from evalreport.core.messages import say
from evalreport.core.rules import ClaimRule
from evalreport.tasks.regression.outputs import PredictionReader


class RegressionConventions(Conventions):
    def definitions(self, rule: ClaimRule, evaluation: Evaluation[Any]) -> Iterator[Variant]:
        yield from super().definitions(rule, evaluation)
        if rule.metric == "r2":
            r2, mse, bias = (evaluation[name].value for name in ("r2", "mse", "bias"))
            note = say("It is the squared correlation, as caret reports R², which overlooks bias and scale.")
            yield Variant(_squared_correlation(evaluation), (note,), holds=False)
            explained = 1 - (1 - r2) * (1 - bias**2 / mse) if mse else math.nan
            yield Variant(explained, (say("It is the explained variance, which overlooks bias."),), holds=False)

    def over_folds(self, rule: ClaimRule, folds: Sequence[Evaluation[Any]]) -> Iterator[Variant]:
        if rule.metric == "rmse":
            mean_square = statistics.fmean(fold["mse"].value for fold in folds)
            yield Variant(math.sqrt(mean_square), (say("It is the root of the folds’ mean MSE."),))

    def slips(self, rule: ClaimRule) -> Iterator[Slip]:
        yield from super().slips(rule)
        value, claim = self.evaluation[rule.metric].value, rule.written
        if rule.metric == "rmse":
            yield Slip(value**2, say("{claim:typed} is the mean squared error, without the root.", claim=claim))
        if rule.metric in ("bias", "mpe"):
            note = say("{claim:typed} has the other sign: here the error is label minus prediction.", claim=claim)
            yield Slip(-value, note)


def _squared_correlation(evaluation: Evaluation[Any]) -> float:
    """Pearson's, of the labels and the predictions. NaN where either is constant."""
    if not evaluation["r2"]:
        return math.nan
    found = agreement_of(evaluation.data, PredictionReader(evaluation.evidence.column))
    return found.correlation**2 if found.output_variance else math.nan
