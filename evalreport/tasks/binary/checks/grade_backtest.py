from collections.abc import Mapping
from itertools import combinations

from evalreport.checks.check import ALPHA, CheckReturn, Flag, Irrelevant, Passed, Skipped, Topic, check
from evalreport.core.messages import MISSING, POOLED, Text, say, some, word
from evalreport.stats.rate_tests import p_of_excess
from evalreport.tasks.binary.checks import BinaryContext
from evalreport.tasks.binary.risks.groups import GroupRisk, group_risks
from evalreport.tasks.classification.checks import BROKEN_SCORES

_LEAST_EVENTS = 3  # Jeffreys' test rejects a tiny enough risk on one event, or on none


@check(
    "grade-backtest",
    "warning",
    word("The rating grades fail their back-test"),
    topic=Topic.ERRORS,
    yields_to=(*BROKEN_SCORES, "no-skill", "too-good"),
    explains=("miscalibrated",),
)
def grade_backtest(case: BinaryContext, *, ratio: float = 1.2, alpha: float = ALPHA) -> CheckReturn:
    """A grade's risk is understated, or grades are out of order.

    A grade, or all of them together, must have `ratio` times the events that its mean probability states, and fail
    Jeffreys' test. Grades are out of order where one has clearly more events than a grade of higher stated risk, by
    the same ratio. The level is shared among the grades, and among their pairs, so one red light need not be a finding.
    """
    column = case.evaluator.options.grade
    if not column:
        return Irrelevant(say("No rating grades are given."))
    if not case.figure("mean_score"):
        return Skipped(say("It needs probabilities, to set against each grade’s events."), word("probabilities"))
    grades = group_risks(case.slices[column])
    if not grades.keys() - {MISSING, POOLED}:
        return Skipped(say("It needs grades with enough rows."), word("grades with enough rows"))
    whole, level = GroupRisk.of(case.evaluator.evaluation), alpha / (len(grades) + 1)
    failed = [name for name, grade in grades.items() if _is_understated(grade, ratio, level)]
    seen = _of_understated(failed, grades)
    if _is_understated(whole, ratio, level):
        template = word("Over all grades, the rate of events is {observed:pct}, against a stated {stated:pct}.")
        seen.append(say(template, observed=whole.observed.share, stated=whole.stated))
    seen += _of_order(grades, ratio, alpha)
    if not seen:
        return Passed()
    return Flag(
        say("{sentences:prose}", sentences=seen),
        say("Prices, limits and reserves that are set by grade rest on each grade’s stated risk."),
        say("Recalibrate the grades on recent rows, and merge any that do not rank."),
        chart="reliability",
        # Risks that are too high on the whole are a second fault. Findings that explain each other both stand.
        explained_by=("miscalibrated",) if whole.stated >= ratio * whole.observed.share else (),
    )


def _is_understated(grade: GroupRisk, ratio: float, level: float) -> bool:
    return grade.events >= _LEAST_EVENTS and grade.observed.share >= ratio * grade.stated and grade.jeffreys_p < level


def _of_understated(failed: list[str], grades: Mapping[str, GroupRisk]) -> list[Text]:
    if not failed:
        return []
    worst, *others = sorted(failed, key=lambda name: grades[name].jeffreys_p)
    seen = say(
        "In grade {grade:slice}, the rate of events is {observed:pct}, against a stated {stated:pct} (p {p:p}).",
        grade=worst,
        observed=grades[worst].observed.share,
        stated=grades[worst].stated,
        p=grades[worst].jeffreys_p,
    )
    return [seen, say("Also understated: {names}.", names=some(others))] if others else [seen]


def _of_order(grades: Mapping[str, GroupRisk], ratio: float, alpha: float) -> list[Text]:
    """A sentence on the pair of grades that is most clearly the wrong way round, if any is."""
    pairs = list(combinations((name for name in grades if name not in (MISSING, POOLED)), 2))
    inverted = {
        (safer, riskier): p_of_excess(grades[safer].observed, grades[riskier].observed)
        for safer, riskier in pairs
        if grades[safer].stated < grades[riskier].stated * (1 - 1e-9)
        and grades[safer].observed.share >= ratio * grades[riskier].observed.share
    }
    if not inverted or min(inverted.values()) >= alpha / len(pairs):
        return []
    safer, riskier = min(inverted, key=inverted.__getitem__)
    seen = say(
        "Grade {safer:slice} is rated safer than {riskier:slice}, but its rate of events is {higher:pct} against "
        "{lower:pct}.",
        safer=safer,
        riskier=riskier,
        higher=grades[safer].observed.share,
        lower=grades[riskier].observed.share,
    )
    return [seen]
