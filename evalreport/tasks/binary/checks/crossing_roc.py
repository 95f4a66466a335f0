from evalreport.checks.check import ONE_MODEL, CheckReturn, Flag, Passed, Topic, check
from evalreport.core.messages import say, word
from evalreport.stats.distributions import p_above_zero
from evalreport.tasks.binary.checks import BinaryContext
from evalreport.tasks.binary.crossing_curves import recall_leads
from evalreport.tasks.classification.checks import NEEDS_SCORES


@check(
    "crossing-roc", "info", word("The better model depends on the operating point"), topic=Topic.MODELS, per_model=False
)
def crossing_roc(case: BinaryContext, *, floor: float = 0.03, alpha: float = 0.05) -> CheckReturn:
    """Two models' ROC curves cross: flagging equally many rows, each finds `floor` more of the positives somewhere.

    Their AUCs then do not say which to use. Both leads must be beyond chance, allowing for the points tried.
    """
    others = [other for other in case.others if other.figure("roc_auc")]
    if not (others and case.figure("roc_auc")):
        return NEEDS_SCORES if case.others else ONE_MODEL
    for other in others:
        leads = recall_leads(case.evaluator, other.evaluator)
        level = alpha / len(others) / len(leads)
        clear = [lead for lead in leads if abs(lead.gap) >= floor and p_above_zero(abs(lead.gap), lead.error) < level]
        ahead, behind = [lead for lead in clear if lead.gap > 0], [lead for lead in clear if lead.gap < 0]
        if ahead and behind:
            seen = say(
                "With {first:pct} of the rows flagged, {model:q} finds more positives. With {second:pct}, {other:q} "
                "does.",
                first=ahead[0].flagged,
                model=case.model.name,
                second=behind[0].flagged,
                other=other.model.name,
            )
            why = say("Where ROC curves cross, the higher AUC need not be the better model.")
            return Flag(
                seen, why, say("Compare the models at the threshold and costs that will be used."), chart="models"
            )
    return Passed()
