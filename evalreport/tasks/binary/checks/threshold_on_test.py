from collections.abc import Sequence

from evalreport.checks.check import CheckReturn, Flag, Passed, Skipped, Topic, check
from evalreport.core.messages import Text, say, word
from evalreport.core.result import Severity
from evalreport.tasks.binary.checks import BinaryContext
from evalreport.tasks.binary.tuning.evidence import Match, Tuning
from evalreport.tasks.classification.checks.labels_as_scores import are_hard

WHY = say("Rows that chose a threshold cannot judge it: their figures are better than new rows will give.")
FIX = say("Choose the threshold on validation rows, then judge it once on test rows that took no part.")


def _seen(match: Match, threshold: float | None, partition: str, is_clear: bool) -> Text:
    values = {"threshold": threshold, "recipe": match.recipe, "partition": partition}
    if not match.recipe:
        return say(
            "The threshold in use, {threshold:cut}, is the score of a {partition:word} row, and of no row elsewhere. "
            "A search over those rows’ scores leaves that trace.",
            threshold=threshold,
            partition=partition,
        )
    if match.on_grid:
        found = say(
            "The threshold in use, {threshold:cut}, is what a grid search for {recipe} gives on the "
            "{partition:word} rows.",
            **values,
        )
    else:
        found = say(
            "The threshold in use, {threshold:cut}, is what a search for {recipe} gives on the {partition:word} rows.",
            **values,
        )
    sentences = [found]
    if match.is_score:
        sentences.append(say("It is the score of one of those rows, and of no row elsewhere."))
    if not is_clear:
        sentences.append(say("That may be a coincidence: ask the author where it was chosen."))
    if match.optimism and match.optimism > 0:
        sentences.append(
            say("Tuning there flatters that figure by about {optimism}.", optimism=float(f"{match.optimism:.2g}"))
        )
    if match.also:
        sentences.append(say("A search for {recipes} gives it too.", recipes=match.also))
    return say("{sentences:prose}", sentences=sentences)


def tuned_on(case: BinaryContext, partition: str, why: Text, error_odds: float, warning_odds: float) -> CheckReturn:
    """Judges whether that partition chose the cut. Up to `error_odds`, a finding has its check's own severity."""
    thresholds, chosen_on = case.evaluator.thresholds, case.evaluator.options.threshold_chosen_on
    authors = case.is_reviewed or not thresholds or thresholds.is_deployed
    if authors and chosen_on == partition:
        return Flag(
            say("Its author says that the threshold was chosen on the {partition:word} rows.", partition=partition),
            why,
            FIX,
        )
    if not thresholds:
        return Skipped(
            say("Pass --score, or say where the threshold was chosen with --threshold-chosen-on."),
            word("the model’s scores"),
        )
    if not (thresholds.used and thresholds.is_deployed):
        return Passed(say("The threshold is this audit’s own, and no test row chose it."))
    if partition not in case.table.partitions:
        return Skipped(
            say("Give the {partition:word} rows too.", partition=partition), word("the rows that chose the threshold")
        )
    if thresholds.used.source == "stored" and thresholds.stored and not thresholds.stored.is_cut:
        return Skipped(
            say("The stored predictions are no cut of the score: pass --threshold."), word("the threshold in use")
        )
    if all(map(are_hard, thresholds.partition_scores.values())):
        return Passed()
    others = (other.evaluator.thresholds for other in case.others)
    sharers = [Tuning(other) for other in others if other and other.used == thresholds.used]
    return ruling(Tuning(thresholds), partition, why, error_odds, warning_odds, sharers, case.is_reviewed)


def ruling(
    tuning: Tuning,
    partition: str,
    why: Text,
    error_odds: float,
    warning_odds: float,
    sharers: Sequence[Tuning] = (),
    is_reviewed: bool = True,
) -> CheckReturn:
    """What the searches say of one cut of the author's. `sharers` are the other models that are cut at that number."""
    used, chosen_on = tuning.thresholds.used, tuning.thresholds.options.threshold_chosen_on
    assert used
    if chosen_on == "policy" and tuning.cut.is_round:
        return Passed(say("Its author says that the threshold is a policy, and it is a round number."))
    match = tuning.on(partition, sharers)
    if not match or match.doubt > 1:
        return Passed()
    is_clear = match.doubt <= warning_odds and not match.may_be_policy
    is_strong = is_clear and match.doubt <= error_odds and match.recipe is not None and not tuning.cut.is_round
    # Each model that shares a cut is one more chance of a coincidence.
    if sharers and not (is_reviewed or is_strong or match.is_score):
        return Passed()
    severity: Severity | None = None if is_strong else "warning" if is_clear else "info"
    return Flag(
        _seen(match, used.value, partition, is_clear),
        why,
        FIX,
        severity,
        explained_by=("selective-labels",),  # where the rows end at the cut, flagging all or none is often the best
    )


@check("threshold-on-test", "error", word("The threshold appears to be tuned on the test rows"), topic=Topic.THRESHOLD)
def threshold_on_test(case: BinaryContext, *, error_odds: float = 0.05, warning_odds: float = 0.4) -> CheckReturn:
    """The author says so, or a usual search on the test rows gives the cut in use, or the cut is a test row's score.

    The test figures then flatter the model. The searches are for F1, Youden's index, cost, a target recall and other
    usual goals, over the scores or a grid. Their result counts to the digits given, one score off, or as a midpoint.
    A stored cut is the whole gap between the highest negative and the lowest positive score.

    Against that stand the odds that validation rows, rows outside the table or a choice by hand gave the cut. Up to
    `error_odds` the finding is an error, up to `warning_odds` a warning, and up to evens information. A cut of two
    digits is never an error, and a given 0.35 or 0.002 never a warning. There is no finding for 0.5, for the cut
    that the costs alone give, or for a round cut that is declared as policy.

    Where each of several labels has its own threshold, their evidence is pooled, and the odds must be eight times
    smaller. So more labels do not bring more false alarms.
    """
    return tuned_on(case, "test", WHY, error_odds, warning_odds)
