import math

from evalreport.checks.check import CheckReturn, Flag, Passed, Topic, check
from evalreport.core.messages import say, word
from evalreport.tasks.forecast.checks import NEEDS_HISTORY, ForecastContext
from evalreport.tasks.forecast.options import ForecastOptions


@check("history-mismatch", "warning", word("The history is not like the labels that follow it"), topic=Topic.PARTITIONS)
def history_mismatch(case: ForecastContext, *, factor: float = 15) -> CheckReturn:
    """From one step or season to the next, the test labels move `factor` times as far as the train labels do.

    The history is then usually on another scale, such as the logarithms that the model was trained on. Baselines that
    draw on it err widely, which flatters the skill, and MASE means nothing.
    """
    change = case.evidence.change_over_history(case.evaluator.config.of(ForecastOptions).season)
    if math.isnan(change):
        return NEEDS_HISTORY
    if change < factor:
        return Passed()
    return Flag(
        say(
            "The test labels move {factor:int} times as far as the train labels of the same series.",
            factor=round(change),
        ),
        say("The baselines and MASE rest on the history, so the skill may be far too high."),
        say("Give the history in the test labels’ units, with any transform undone."),
    )
