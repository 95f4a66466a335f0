from evalreport.checks.check import CheckReturn, Flag, Irrelevant, Passed, Topic, check
from evalreport.core.messages import say, word
from evalreport.tasks.ranking.checks import RankingContext


@check("absent-groups", "warning", word("Some judged groups have no list"), topic=Topic.SAMPLE, per_model=False)
def absent_groups(case: RankingContext, *, share: float = 0.01) -> CheckReturn:
    """`share` or more of the groups that have a relevant item in `--labels` have no row in the run.

    As in trec_eval, they are in no figure. A run that leaves out its hardest queries then looks better than it is.
    """
    if not case.config.labels:
        return Irrelevant(say("The relevance is in the same table as the scores."))
    if case.config.where:
        return Irrelevant(say("With --where, groups may be left out on purpose."))
    absent, ndcg = case.evaluator.missed.absent_groups, case.figure("ndcg_at_k")
    present = sum(evaluation["groups"].value for evaluation in case.partitions.values() if evaluation["ndcg_at_k"])
    if not (ndcg and absent and absent >= share * (absent + present)):
        return Passed()
    return Flag(
        say(
            "The labels have a relevant item for {count:group|groups} with no row in the run. Counted as failures, "
            "they would take NDCG at {k:int} from {value} to {lowered}.",
            count=absent,
            k=case.evaluator.k,
            value=ndcg.value,
            lowered=ndcg.value * present / (present + absent),
        ),
        say("The figures leave these groups out, and they may be the hardest."),
        say("Run the model on every judged group, or give only the labels of the groups that it was meant for."),
    )
