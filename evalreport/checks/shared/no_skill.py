from evalreport.checks.check import NEEDS_MORE_ROWS, CheckReturn, Flag, Passed, Skipped, Topic, check
from evalreport.checks.context import CheckContext
from evalreport.core.messages import say, word

UNPROVEN = word("The model is not shown to beat its baseline")


@check("no-skill", "error", word("The model does not beat its baseline"), topic=Topic.ERRORS)
def no_skill(case: CheckContext, *, margin: float = 0.02, alpha: float = 0.01) -> CheckReturn:
    """The model is no better than its baseline (an error), or is not shown to be better (a warning).

    With scores the ranking is judged, by ROC AUC: a useful ranking under a bad cut is a threshold finding. Without
    them it is balanced accuracy. A regression must beat the mean on RMSE or the median on MAE. A ranking must beat a
    random order in NDCG or in the AUC within groups, and a survival model must beat chance in concordance. A gain under
    `margin` does not count.
    """
    gains = case.gains(margin)
    if not gains:
        return (
            Skipped(say("It needs test rows of more than one class."), word("test rows of more than one class"))
            if case.classes
            else NEEDS_MORE_ROWS
        )
    if shown := next((gain for gain in gains if gain.p < alpha and gain.value > gain.least), None):
        return Passed(say("It beats the baseline in {metric:word}.", metric=case.title(shown.metric)))
    gain = next((gain for gain in gains if gain.value > 0), gains[0])
    figure, is_no_better = case.figure(gain.metric), gain.value <= 0 or gain.high < gain.least
    seen = say(
        "On {metric:word} the model gets {value} ({low} to {high}), and the baseline {chance}.",
        metric=case.title(gain.metric),
        value=figure.value,
        low=figure.low,
        high=figure.high,
        chance=gain.baseline,
    )
    fix = gain.remedy or say(
        "Check that labels and predictions are aligned row by row. If they are, improve the model or test it on more "
        "rows."
    )
    if is_no_better:
        why = say("A rule that ignores the inputs does as well.")
        return Flag(seen, why, fix, explained_by=gain.explained_by)
    why = say("These rows do not show that it is better than a rule that ignores the inputs.")
    return Flag(seen, why, fix, "warning", explained_by=gain.explained_by, title=UNPROVEN)
