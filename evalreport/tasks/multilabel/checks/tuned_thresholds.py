"""How `threshold-on-test` and `threshold-on-train` are decided where each label has a threshold."""

from evalreport.checks.check import CheckReturn, Flag, Passed, Skipped
from evalreport.core.messages import Text, say, some, word
from evalreport.tasks.binary.checks.threshold_on_test import FIX, WHY, ruling
from evalreport.tasks.binary.checks.threshold_on_train import WHY_NOT_TRAIN, unless_on_test
from evalreport.tasks.binary.tuning.evidence import Tuning
from evalreport.tasks.multilabel.checks import MultilabelContext
from evalreport.tasks.multilabel.thresholds import share_one_cut
from evalreport.tasks.multilabel.tuning import PooledMatch, pooled_match

_STRICTER = 8  # the usual odds become 1 in 20 and 1 in 160, which bound the share of honest models accused


def thresholds_on_test(case: MultilabelContext, *, error_odds: float, warning_odds: float) -> CheckReturn:
    return _tuned_on(case, "test", WHY, error_odds, warning_odds)


def thresholds_on_train(case: MultilabelContext, *, odds: float) -> CheckReturn:
    return unless_on_test(_tuned_on(case, "train", WHY_NOT_TRAIN, odds, odds), case.evaluator.options)


def _tuned_on(
    case: MultilabelContext, partition: str, why: Text, error_odds: float, warning_odds: float
) -> CheckReturn:
    """One cut for all labels is tested as a binary classifier's is, on all pairs of a row and a label."""
    labels, chosen_on = case.evaluator.thresholds, case.evaluator.options.threshold_chosen_on
    is_deployed = any(label.is_deployed for label in labels)
    if chosen_on == partition and (case.is_reviewed or is_deployed or not labels):
        seen = say("Its author says that the threshold was chosen on the {partition:word} rows.", partition=partition)
        return Flag(seen, why, FIX)
    if not labels:
        needs = say("Pass --proba, or say where the thresholds were chosen with --threshold-chosen-on.")
        return Skipped(needs, word("the model’s scores"))
    if not is_deployed:
        return Passed(say("The threshold is this audit’s own, and no test row chose it."))
    if partition not in case.partitions:
        needs = say("Give the {partition:word} rows too.", partition=partition)
        return Skipped(needs, word("the rows that chose the threshold"))
    if share_one_cut(labels):
        if all(Tuning(label).cut.is_conventional(None) for label in labels):  # which spares pooling their scores
            return Passed()
        return ruling(Tuning(case.evaluator.shared_threshold), partition, why, error_odds, warning_odds)
    match = pooled_match(labels, partition)
    if not match or match.doubt > warning_odds / _STRICTER:
        return Passed()
    return Flag(_seen(match, partition), why, FIX, None if match.doubt <= error_odds / _STRICTER else "warning")


def _seen(match: PooledMatch, partition: str) -> Text:
    values = {"count": len(match.matching), "tried": match.tried, "names": some(match.matching), "partition": partition}
    if match.recipe:
        return say(
            "The thresholds of {count:int} of {tried:int} labels are what a search on the {partition:word} rows gives, "
            "most often for {recipe}: {names}.",
            recipe=match.recipe,
            **values,
        )
    return say(
        "The thresholds of {count:int} of {tried:int} labels are the scores of {partition:word} rows: {names}.",
        **values,
    )
