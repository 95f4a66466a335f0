from evalreport.checks.check import ALPHA, NEEDS_MORE_ROWS, CheckReturn, Flag, Passed, Topic, check
from evalreport.core.messages import say, word
from evalreport.tasks.ranking.checks import RankingContext
from evalreport.tasks.ranking.metrics import OF_AN_ORDER


@check(
    "flattering-ties",
    "warning",
    word("The order of the rows flatters tied scores"),
    topic=Topic.OUTPUTS,
    yields_to=("no-skill", "claim-mismatch"),
)
def flattering_ties(case: RankingContext, *, floor: float = 0.01, alpha: float = ALPHA) -> CheckReturn:
    """NDCG is clearly higher, by `floor` or more, where tied items keep the order of their rows, or its reverse.

    That happens when each group's relevant items were written first or last. This audit shares the credit among tied
    items, but code that sorts by score does not. It is only information where a claimed figure holds.
    """
    ndcg = case.figure("ndcg_at_k")
    if not ndcg:
        return NEEDS_MORE_ROWS
    gain = max((case.evaluator.sign(key) for key in ("first_first", "last_first")), key=lambda gain: gain.value)
    if not (gain.value >= floor and gain.p_above() < alpha / 2):
        return Passed()
    is_borne_out = any(claim.status == "holds" and claim.name in OF_AN_ORDER for claim in case.claims)
    return Flag(
        say(
            "NDCG at {k:int} is {value} where tied items share their credit, but {flattered} where the order of the "
            "rows breaks the ties.",
            k=case.evaluator.k,
            value=ndcg.value,
            flattered=ndcg.value + gain.value,
        ),
        say("The rows’ order gives the answer away, so code that sorts by score reports more than users will get."),
        say("Quote this audit’s figures, and shuffle each group’s rows before any other evaluation."),
        "info" if is_borne_out else None,
    )
