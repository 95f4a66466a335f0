from dataclasses import replace

from evalreport.checks.check import CheckReturn, Flag, Topic, check
from evalreport.core.messages import say, word
from evalreport.tasks.binary.checks import BinaryContext
from evalreport.tasks.binary.checks.threshold_on_test import tuned_on
from evalreport.tasks.binary.options import BinaryOptions

WHY_NOT_TRAIN = say("A model is surer of the rows that it learned from, so their best threshold may not suit new rows.")


@check(
    "threshold-on-train", "warning", word("The threshold appears to be tuned on the train rows"), topic=Topic.THRESHOLD
)
def threshold_on_train(case: BinaryContext, *, odds: float = 0.4) -> CheckReturn:
    """The author says so, or the train rows appear to have chosen the cut in use, judged as in `threshold-on-test`.

    A model is surer of the rows that it learned from, so their best cut is often wrong for new rows. Beyond `odds`
    the finding is only information.
    """
    return unless_on_test(tuned_on(case, "train", WHY_NOT_TRAIN, odds, odds), case.evaluator.options)


def unless_on_test(ending: CheckReturn, options: BinaryOptions) -> CheckReturn:
    """A finding yields to `threshold-on-test`, unless the author names the train rows."""
    if isinstance(ending, Flag) and options.threshold_chosen_on != "train":
        return replace(ending, explained_by=(*ending.explained_by, "threshold-on-test"))
    return ending
