"""What a binary classifier's figures say, in words."""

from collections.abc import Iterator, Mapping
from typing import Any

from evalreport.analysis.evaluation import Evaluation
from evalreport.core.messages import Text, say
from evalreport.tasks.binary.thresholds.choice import Thresholds


def readings(partitions: Mapping[str, Evaluation[Any]], thresholds: Thresholds | None) -> Iterator[Text]:
    """A sentence for each figure of the test rows that could mislead by itself."""
    test = list(partitions.values())[-1]
    precision, recall, accuracy, auc, f1, prevalence = (
        test[name].value for name in ("precision", "recall", "accuracy", "roc_auc", "f1", "prevalence")
    )
    if abs(precision - recall) > 0.15:
        yield _lopsided(precision, recall)
        if not test["cost"]:
            yield say("Whether misses or false alarms are worse depends on the costs.")
    if accuracy - recall > 0.25 and recall < 0.6:
        yield say(
            "The majority class carries the accuracy of {accuracy:pct}: recall is only {recall:pct}.",
            accuracy=accuracy,
            recall=recall,
        )
    if auc >= 0.8 and f1 < 0.5:
        yield _low_f1(partitions, thresholds, auc, f1, prevalence)
    if prevalence < 0.05 and auc > 0:
        yield say(
            "With {prevalence:pct} positives, the ROC curve flatters. Read the precision–recall curve first.",
            prevalence=prevalence,
        )


def _lopsided(precision: float, recall: float) -> Text:
    if precision > recall:
        return say(
            "The model is strict: {precision:pct} of the rows that it flags are positive, but it finds only "
            "{recall:pct} of the positives.",
            precision=precision,
            recall=recall,
        )
    return say(
        "The model is lenient: it finds {recall:pct} of the positives, but only {precision:pct} of the rows that it "
        "flags are positive.",
        precision=precision,
        recall=recall,
    )


def _low_f1(
    partitions: Mapping[str, Evaluation[Any]], thresholds: Thresholds | None, auc: float, f1: float, prevalence: float
) -> Text:
    """Why a good ranking has a poor F1: the threshold, or just rare positives."""
    if not (thresholds and thresholds.chooser and thresholds.choosing_scores.has_both):
        return say(
            "ROC AUC is {auc} while F1 is {f1}. Validation rows would tell whether the threshold is to blame, or the "
            "positives are just rare.",
            auc=auc,
            f1=f1,
        )
    best, used = thresholds.choosing_sweep.objective_value("f1").max(), partitions[thresholds.chooser]["f1"]
    if best > max(used.high, used.value + 0.05):
        return say(
            "ROC AUC is {auc} while F1 is {f1}. The threshold is the cause: another reaches an F1 of {best} on the "
            "rows that choose it.",
            auc=auc,
            f1=f1,
            best=best,
        )
    return say(
        "ROC AUC is {auc} while F1 is {f1}. No other threshold does clearly better: the positives are just rare "
        "({prevalence:pct}).",
        auc=auc,
        f1=f1,
        prevalence=prevalence,
    )
