"""How a ranking decides `shared-rows`."""

from evalreport.checks.check import CheckReturn, Flag, Passed
from evalreport.core.messages import say
from evalreport.tasks.ranking.checks import NEEDS_ITEMS, NEEDS_TRAIN_ROWS, RankingContext


def seen_pairs(case: RankingContext, *, share: float, **_: float) -> CheckReturn:
    """`share` or more of the relevant test pairs of a group and an item are relevant in the train rows too.

    The model may only be recalling them. Where the test rows follow the train rows in `--time`, it is a warning:
    people do buy the same thing again. A user who is in both with different items is normal.
    """
    if "train" not in case.partitions or case.partition == "train":
        return NEEDS_TRAIN_ROWS
    if "item" not in case.table.columns:
        return NEEDS_ITEMS
    pairs, times = case.evaluator.seen_pairs(), case.leaks.times
    if not pairs.seen or pairs.seen < share * pairs.relevant:
        return Passed()
    seen = say(
        "Of the {relevant:int} relevant pairs of a group and an item in the {partition:word} rows, {seen:int} "
        "({share:pct}) are relevant in the train rows too.",
        relevant=pairs.relevant,
        partition=case.partition,
        seen=pairs.seen,
        share=pairs.seen / pairs.relevant,
    )
    why = say("The model gets credit for recalling what it was shown.")
    train, test = times.get("train"), times.get(case.partition)
    if train and test and train.high <= test.low and train.low < test.high:
        fix = say("The split is by time, so this is sound only if the model is meant to offer known items again.")
        return Flag(seen, why, fix, "warning")
    return Flag(seen, why, say("Keep each pair in one partition, and train again."))
