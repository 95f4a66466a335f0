"""How `threshold-on-test` is decided where each label has a threshold."""

from evalreport.checks.check import CheckReturn, Flag, Passed, Skipped
from evalreport.core.messages import Text, say, some, word
from evalreport.tasks.binary.checks.threshold_on_test import FIX, WHY, ruling
from evalreport.tasks.binary.tuning.evidence import Tuning
from evalreport.tasks.multilabel.checks import MultilabelContext
from evalreport.tasks.multilabel.thresholds import SharedThreshold, share_one_cut
from evalreport.tasks.multilabel.tuning import PooledMatch, pooled_match

_STRICTER = 8  # the usual odds become 1 in 20 and 1 in 160, which bound the share of honest models accused


def _seen(match: PooledMatch) -> Text:
    values = {"count": len(match.matching), "tried": match.tried, "names": some(match.matching)}
    if match.recipe:
        return say(
            "The thresholds of {count:int} of {tried:int} labels are what a search on the test rows gives, most often "
            "for {recipe}: {names}.",
            recipe=match.recipe,
            **values,
        )
    return say("The thresholds of {count:int} of {tried:int} labels are the scores of test rows: {names}.", **values)


def thresholds_on_test(case: MultilabelContext, *, error_odds: float, warning_odds: float) -> CheckReturn:
    """One cut for all labels is tested as a binary classifier's is, on all pairs of a row and a label."""
    labels, chosen_on = case.evaluator.thresholds, case.evaluator.options.threshold_chosen_on
    is_deployed = any(label.is_deployed for label in labels)
    if chosen_on == "test" and (case.is_reviewed or is_deployed or not labels):
        return Flag(
            say("Its author says that the threshold was chosen on the {partition:word} rows.", partition="test"),
            WHY,
            FIX,
        )
    if not labels:
        return Skipped(
            say("Pass --proba, or say where the thresholds were chosen with --threshold-chosen-on."),
            word("the model’s scores"),
        )
    if not is_deployed:
        return Passed(say("The threshold is this audit’s own, and no test row chose it."))
    if "test" not in case.partitions:
        return Skipped(
            say("Give the {partition:word} rows too.", partition="test"), word("the rows that chose the threshold")
        )
    if share_one_cut(labels):
        if labels[0].given == 0.5 or (
            labels[0].given is None and all(Tuning(one).cut.is_conventional(None) for one in labels)
        ):
            return Passed()
        tuning = Tuning(SharedThreshold(labels))
        return ruling(tuning, "test", WHY, error_odds, warning_odds)
    match = pooled_match(labels, "test")
    if not match or match.doubt > warning_odds / _STRICTER:
        return Passed()
    return Flag(_seen(match), WHY, FIX, None if match.doubt <= error_odds / _STRICTER else "warning")
