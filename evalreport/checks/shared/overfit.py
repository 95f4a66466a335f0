from evalreport.checks.check import ALPHA, NEEDS_MORE_ROWS, CheckReturn, Flag, Passed, Skipped, Topic, check
from evalreport.checks.context import CheckContext
from evalreport.core.messages import say, word


@check("overfit", "info", word("The model does better on its train rows"), topic=Topic.ERRORS)
def overfit(case: CheckContext, *, floor: float = 0.03, alpha: float = ALPHA) -> CheckReturn:
    """The train rows are clearly better predicted than held-out rows, by `floor` in AUC or accuracy, or 12% in MAE.

    A sound random forest does that too, so it is only information. The harm, where there is any, is what `no-skill`
    and `miscalibrated` report. A survival model's concordance counts as an AUC.
    """
    if "train" not in case.partitions or len(case.partitions) < 2:
        return Skipped(say("Give both train rows and held-out rows."), word("the train rows"))
    skills = case.skills(case.partitions)["overall"]
    train = skills.pop("train", None)
    if not (train and skills):
        return NEEDS_MORE_ROWS
    shortfalls = {name: skill.shortfall(train) for name, skill in skills.items()}
    partition = case.partition if case.partition in skills else next(iter(skills))
    # If validation rows do as well as train rows, the test rows are the ones that changed.
    if not (min(one.gap for one in shortfalls.values()) >= floor and shortfalls[partition].p < alpha):
        return Passed()
    seen = say(
        "The figure for {metric:word} is {train} on the train rows and {held} on the {partition:word} rows.",
        metric=case.title(train.metric),
        train=train.shown,
        held=skills[partition].shown,
        partition=partition,
    )
    why = say("Flexible models do this, and may still be sound.")
    return Flag(seen, why, say("Quote only the held-out figures."), chart="partitions")
