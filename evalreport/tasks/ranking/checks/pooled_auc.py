from evalreport.checks.check import NEEDS_CLAIMS, CheckReturn, Flag, Passed, Topic, check
from evalreport.core.messages import say, word
from evalreport.tasks.ranking.checks import RankingContext
from evalreport.tasks.ranking.metrics import OF_AN_ORDER


@check("pooled-auc", "warning", word("A pooled AUC is claimed for a ranking"), topic=Topic.CLAIMS, per_model=False)
def pooled_auc(case: RankingContext, *, gap: float = 0.05) -> CheckReturn:
    """The author reports the ROC AUC of all rows together: with no figure of the lists, or `gap` above theirs.

    That AUC compares items of different groups, which no list does. A model that only tells easy groups from hard ones
    earns a high one.
    """
    if not case.claims:
        return NEEDS_CLAIMS
    within = case.figure("group_auc")
    claims = [claim for claim in case.claims if claim.name == "roc_auc" and claim.partition in (None, case.partition)]
    pooled = next((claim.recomputed for claim in claims if claim.recomputed not in (None, within.value)), None)
    if pooled is None or not within:
        return Passed()
    stands_alone = case.claimed.isdisjoint((*OF_AN_ORDER, "group_auc"))
    if not (stands_alone or pooled >= max(within.value + gap, within.high)):
        return Passed()
    return Flag(
        say(
            "The ROC AUC of all rows together is {pooled}. Within groups it is {within}, and NDCG at {k:int} is "
            "{ndcg}.",
            pooled=pooled,
            within=within.value,
            k=case.evaluator.k,
            ndcg=case.figure("ndcg_at_k").value,
        ),
        say("A pooled AUC compares items of different groups, and says little about the top of any list."),
        say("Report NDCG or recall at the length of list that users see."),
    )
