"""How `misaligned-rows` is decided where a row has several labels."""

import math

from evalreport.checks.check import CheckReturn, Flag, Passed, Skipped
from evalreport.core.messages import say, word
from evalreport.stats.distributions import p_above_zero
from evalreport.tasks.multilabel.checks import MultilabelContext


def misaligned_labels(case: MultilabelContext, *, correlation: float, alpha: float) -> CheckReturn:
    """Twice the macro ROC AUC, or balanced accuracy, less one stands for the correlation."""
    if not {"validation", "test"} <= case.partitions.keys():
        return Skipped(say("It needs validation and test rows."), word("validation and test rows"))
    name = case.evaluator.skill_metrics.overall
    validation, test = case.figure(name, "validation"), case.figure(name)
    is_unrelated = test.error > 0 and abs(test.value - 0.5) < min(3 * test.error, (validation.value - 0.5) / 3)
    if not (is_unrelated and 2 * validation.value - 1 >= correlation):
        return Passed()
    if p_above_zero(validation.value - test.value, math.hypot(validation.error, test.error)) >= alpha:
        return Passed()
    return Flag(
        say(
            "The {metric:word} is {validation} on the validation rows and {test} on the test rows, as if those were "
            "shuffled.",
            metric=case.title(name),
            validation=round(validation.value, 2),
            test=round(test.value, 2),
        ),
        say("Either outputs and labels are out of line, or the model has no skill at all on the test rows."),
        say("Join outputs to labels by id, not by position, and predict without shuffling. Then check the inputs."),
    )
