from collections.abc import Iterator
from typing import NamedTuple

from evalreport.analysis.skill import Shortfall, Skill
from evalreport.checks.check import ALPHA, CheckReturn, Flag, Passed, Skipped, Topic, check
from evalreport.checks.context import CheckContext
from evalreport.core.messages import say, some, word


class _SliceTest(NamedTuple):
    """One slice against the other slices of its column, by one measure."""

    column: str
    value: str
    measure: str
    skill: Skill
    rest: Skill
    shortfall: Shortfall


def _tests(case: CheckContext) -> Iterator[_SliceTest]:
    for column, slices in case.slices.items():
        for measure, skills in case.skills(slices).items():
            if len(skills) > 1:
                together = Skill.pooled(list(skills.values()))
                for value, skill in skills.items():
                    rest = together.without(skill)
                    yield _SliceTest(column, value, measure, skill, rest, skill.shortfall(rest))


def _is_weak(test: _SliceTest, floor: float, level: float) -> bool:
    """The slice is clearly worse than the rest, and worse than the rest would be on labels as spread as its own."""
    beyond_spread = test.skill.shortfall(test.rest.on_labels_like(test.skill))
    return test.shortfall.p < level and beyond_spread.gap >= floor and beyond_spread.p < 0.025


@check("weak-slice", "warning", word("The model does worse on a slice"), topic=Topic.GROUPS)
def weak_slice(case: CheckContext, *, floor: float = 0.05, alpha: float = ALPHA) -> CheckReturn:
    """A slice does clearly worse than the other slices of its column: by `floor` in AUC or accuracy, or 20% in MAE.

    A different base rate is not mistaken for a worse model. Two classes are judged by the AUC within each slice, or
    without scores by the separation that recall and specificity imply. Many classes must lose both accuracy and
    balanced accuracy; a regression of positive labels, both MAE and WAPE. The level is shared among all slices.
    A slice is also weak if its recall at the threshold is 0.3 lower, though its base rate is about as high.
    A ranking is judged by the AUC within groups, and a survival model by its concordance.

    Errors that only grow in step with the spread of a slice's labels are no weakness. A column whose slices are bands
    of the score is not judged, since the skill within a band depends on its width.
    """
    if not case.slices:
        return Skipped(say("Pass --slice to test for groups that the model fails."), word("groups to compare"))
    if not (tests := list(_tests(case))):
        return Skipped(say("It needs two slices with enough rows."), word("two groups with enough rows"))
    level = alpha / len({(test.column, test.value) for test in tests})
    weak = [test for test in tests if _is_weak(test, floor, level)]
    banded = {column for column in {test.column for test in weak} if case.is_banded(column)}
    weak = [test for test in weak if test.column not in banded]
    if not weak:
        return Passed()
    weak.sort(key=lambda test: (test.measure != "overall", test.shortfall.p))
    worst = weak[0]
    seen = [
        say(
            "Where {column:q} is {value:slice}, {metric:word} is {figure}, against {rest} in the other slices.",
            column=worst.column,
            value=worst.value,
            metric=case.title(worst.skill.metric),
            figure=worst.skill.shown,
            rest=worst.rest.shown,
        )
    ]
    _, *others = dict.fromkeys(f"{test.column} = {test.value}" for test in weak)
    seen += [say("Also weak: {names}.", names=some(others))] if others else []
    return Flag(
        say("{sentences:prose}", sentences=seen),
        say("The overall figures promise more than these rows get."),
        say("Check the slice’s inputs and its share of the train rows. Until then, limit the model’s use there."),
        # Rows that are ranked as well, and only flagged less, may have probabilities that are too low.
        explained_by=() if worst.measure == "overall" else ("miscalibrated-slice",),
    )
