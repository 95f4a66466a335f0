from evalreport.checks.check import ABOUT_SKILL, ALPHA, CheckReturn, Topic, check
from evalreport.core.messages import word
from evalreport.tasks.classification.checks import NEEDS_SCORES
from evalreport.tasks.classification.checks.inverted_scores import judge_direction
from evalreport.tasks.multilabel.checks import MultilabelContext


@check(
    "label-inverted",
    "error",
    word("A label’s scores run the wrong way"),
    topic=Topic.OUTPUTS,
    explains=(*ABOUT_SKILL, "no-skill", "miscalibrated"),
)
def label_inverted(case: MultilabelContext, *, floor: float = 0.1, alpha: float = ALPHA) -> CheckReturn:
    """One label's ROC AUC is clearly under 0.5, by `floor` or more. The test allows for the number of labels.

    Its column is probably another label's, or the probability that the label is absent.
    """
    if not (aucs := case.evaluator.class_aucs()):
        return NEEDS_SCORES
    return judge_direction(case, aucs, floor, alpha)
