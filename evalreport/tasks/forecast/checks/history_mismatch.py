import math

from evalreport.checks.check import CheckReturn, Flag, Passed, Topic, check
from evalreport.core.messages import say, word
from evalreport.tasks.forecast.baselines import rows_with
from evalreport.tasks.forecast.checks import NEEDS_HISTORY, ForecastContext
from evalreport.tasks.forecast.options import ForecastOptions

_MANY_ZEROS, _LEAST_ZEROS = 0.2, 30  # a share of the test rows, and a count


@check("history-mismatch", "warning", word("The history is not like the labels that follow it"), topic=Topic.PARTITIONS)
def history_mismatch(case: ForecastContext, *, factor: float = 15) -> CheckReturn:
    """From one step or season to the next, the test labels move `factor` times as far as the train labels do.

    The history is then usually on another scale, such as the logarithms that the model was trained on. Baselines that
    draw on it err widely, which flatters the skill, and MASE means nothing. The same holds for a history that
    lacks the zeros of the test labels, or that is all of other series.
    """
    evidence = case.evidence
    why = say("The baselines and MASE rest on the history, so the skill may be far too high.")
    if evidence.data.has("least_seen") and "train" not in case.partitions:
        if not rows_with(evidence.data, "least_seen"):
            return Flag(
                say("None of the series that are forecast has a train row."),
                say("The baselines and MASE rest on the history, and so have few rows or none."),
                say("Spell the series’ names alike in all tables."),
            )
        if evidence.zero_labels >= max(_LEAST_ZEROS, _MANY_ZEROS * case.rows) and not evidence.history_has_zeros():
            seen = say(
                "No train label is zero, and {share:pct} of the test labels are.",
                share=evidence.zero_labels / case.rows,
            )
            return Flag(seen, why, say("If the history leaves out dates with no demand, add them with a label of 0."))
    change = evidence.change_over_history(case.evaluator.config.of(ForecastOptions).season)
    if math.isnan(change):
        return NEEDS_HISTORY
    if change < factor:
        return Passed()
    return Flag(
        say(
            "The test labels move {factor:int} times as far as the train labels of the same series.",
            factor=round(change),
        ),
        why,
        say("Give the history in the test labels’ units, with any transform undone."),
    )
