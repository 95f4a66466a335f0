import numpy as np

from evalreport.checks.check import NEEDS_MORE_ROWS, CheckReturn, Flag, Passed, Topic, check
from evalreport.checks.context import CheckContext
from evalreport.core.messages import say, word

_LEAST_LOW, _LEEWAY = 0.9, 0.09  # the interval must start above this, or within this of a lower cut-off


@check("too-good", "warning", word("The results are too good to trust"), topic=Topic.OUTPUTS)
def too_good(
    case: CheckContext, *, rows: float = 300, auc: float = 0.99, accuracy: float = 0.99, r2: float = 0.995
) -> CheckReturn:
    """Near-perfect results on `rows` or more: ROC AUC from `auc`, balanced accuracy from `accuracy`, or R² from `r2`.

    Some problems are that easy. More often the label, or something recorded after it, is among the features. A
    survival model with no horizon is judged by its concordance, against `auc`.
    """
    limits = {"roc_auc": auc, "c_index": auc, "balanced_accuracy": accuracy, "r2": r2}
    if case.classes_overlap:
        limits = {"roc_auc_macro": auc} | limits
    name = next((name for name in limits if case.figure(name)), None)
    if case.rows < rows or not name or np.count_nonzero(case.class_rows()) == 1:
        return NEEDS_MORE_ROWS
    figure = case.figure(name)
    if not (figure.value >= limits[name] and figure.low > min(_LEAST_LOW, limits[name] - _LEEWAY)):
        return Passed()
    return Flag(
        say(
            "On {rows:row|rows}, {metric:word} is {value:claim}.",
            rows=case.rows,
            metric=case.title(name),
            value=figure.value,
        ),
        say("Results like these usually mean that the label leaked into the features."),
        say("Look for features recorded after the outcome, and for test rows that the model has seen."),
    )
