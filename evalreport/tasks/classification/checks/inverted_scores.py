import math
from collections.abc import Mapping
from typing import Any

from evalreport.checks.check import ABOUT_SKILL, ALPHA, CheckReturn, Flag, Passed, Topic, check
from evalreport.checks.context import CheckContext
from evalreport.core.messages import Text, say, word
from evalreport.stats.distributions import p_above_zero
from evalreport.stats.intervals import IntervalEstimate
from evalreport.tasks.classification.checks import NEEDS_SCORES, ClassifierContext

_MATCH = say("Check that each probability column is matched to its own class.")


@check(
    "inverted-scores",
    "error",
    word("The scores run the wrong way"),
    topic=Topic.OUTPUTS,
    yields_to=["score-is-confidence"],
    explains=(*ABOUT_SKILL, "no-skill"),
)
def inverted_scores(case: ClassifierContext, *, floor: float = 0.05, alpha: float = ALPHA) -> CheckReturn:
    """ROC AUC is clearly under 0.5, by `floor` or more.

    The column is probably the other class's probability, or the wrong class is taken as positive. With many classes,
    it looks for a probability column that ranks its own class backwards, as when columns are swapped.
    """
    if not (aucs := case.evaluator.class_aucs()):
        return NEEDS_SCORES
    if case.task == "binary":
        fix = say("Pass the positive class’s probability, or check --positive and --score-direction.")
        return judge_direction(case, aucs, floor, alpha, fix)
    return judge_direction(case, aucs, floor, alpha)


def judge_direction(
    case: CheckContext[Any, Any], aucs: Mapping[int, IntervalEstimate], floor: float, alpha: float, fix: Text = _MATCH
) -> CheckReturn:
    """Names the class whose AUC is lowest, of those clearly under 0.5. The classes share the level `alpha`."""
    class_rows = case.class_rows()

    def is_inverted(code: int) -> bool:
        auc, pairs = aucs[code], class_rows[code] * (case.rows - class_rows[code])
        # The error is at least that of a ranking by chance, lest a few rows that happen to agree look certain.
        error = max(auc.error, math.sqrt((case.rows + 1) / (12 * max(1, pairs))))
        return auc.value <= 0.5 - floor and p_above_zero(0.5 - auc.value, error, auc.df) < alpha / len(aucs)

    if not (inverted := list(filter(is_inverted, aucs))):
        return Passed()
    code = min(inverted, key=lambda code: aucs[code].value)
    return Flag(
        say(
            "ROC AUC for {name:q} is {auc} ({low} to {high}): its rows get the lower scores.",
            name=case.class_names[code],
            auc=aucs[code].value,
            low=aucs[code].low,
            high=aucs[code].high,
        ),
        say("Every figure from these scores describes the opposite of the model."),
        fix,
        chart="roc",
    )
