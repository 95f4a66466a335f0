"""How a ranking decides `too-good`."""

from evalreport.checks.check import NEEDS_MORE_ROWS, CheckReturn, Flag, Passed
from evalreport.core.messages import say
from evalreport.tasks.ranking.checks import RankingContext


def too_good(case: RankingContext, *, rows: float, auc: float, **_: float) -> CheckReturn:
    """Both NDCG and the AUC within groups reach `auc`. Over a large catalogue, honest models reach that AUC alone."""
    if case.rows < rows:
        return NEEDS_MORE_ROWS
    ndcg = case.figure("ndcg_at_k")
    if not (case.figure("group_auc").value >= auc and ndcg.value >= auc and ndcg.low > 0.9):
        return Passed()
    return Flag(
        say(
            "On {rows:row|rows}, {metric:word} is {value:claim}.",
            rows=case.rows,
            metric=case.title("ndcg_at_k"),
            value=ndcg.value,
        ),
        say("Results like these usually mean that the label leaked into the features."),
        say("Look for features recorded after the outcome, and for test rows that the model has seen."),
    )
