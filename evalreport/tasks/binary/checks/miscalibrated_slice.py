import math
from collections.abc import Iterator
from dataclasses import dataclass

from evalreport.checks.check import ALPHA, NEEDS_MORE_ROWS, CheckReturn, Flag, Irrelevant, Passed, Skipped, Topic, check
from evalreport.core.messages import say, some, word
from evalreport.stats.rate_tests import log_odds_ratio, p_of_rate
from evalreport.tasks.binary.checks import BinaryContext
from evalreport.tasks.binary.risks.groups import GroupRisk, Recalibrated, are_calibrated, group_risks
from evalreport.tasks.classification.checks import BROKEN_SCORES

_LEAST_EVENTS = 5  # of each class, either seen or expected


@dataclass(frozen=True)
class _Slice:
    column: str
    value: str
    risk: GroupRisk
    recalibrated: float  # its expected rate, once what is wrong with all rows' probabilities is put right

    @property
    def p(self) -> float:
        return max(p_of_rate(self.risk.observed, expected) for expected in (self.risk.stated, self.recalibrated))

    def is_off(self, odds_ratio: float) -> bool:
        """Its rate is far from the stated one, and half as far the same way from the recalibrated one."""
        observed = self.risk.observed.share
        gap, own_gap = log_odds_ratio(observed, self.risk.stated), log_odds_ratio(observed, self.recalibrated)
        return abs(gap) >= math.log(odds_ratio) and math.copysign(1, gap) * own_gap >= math.log(odds_ratio) / 2


@check(
    "miscalibrated-slice",
    "warning",
    word("The probabilities are wrong for a slice"),
    topic=Topic.GROUPS,
    yields_to=(*BROKEN_SCORES, "no-skill", "too-good"),
    explains=("miscalibrated",),
)
def miscalibrated_slice(case: BinaryContext, *, odds_ratio: float = 1.5, alpha: float = ALPHA) -> CheckReturn:
    """Risks are clearly too high or too low for one group.

    The odds of an event in the slice must be `odds_ratio` from the stated ones. The gap must also outlast a smooth
    recalibration of all the rows, so a fault that they share is left to `miscalibrated`. The level is shared among all
    slices. Rating grades are left to `grade-backtest`.
    """
    columns = [column for column in case.slices if column != case.evaluator.options.grade]
    if case.slices and not columns:
        return Irrelevant(say("The rating grades have their own back-test."))
    if not columns:
        return Skipped(say("Pass --slice to test for groups that the model fails."), word("groups to compare"))
    if not case.figure("mean_score"):
        return Irrelevant(say("The model gives no probabilities."))
    recalibrated = case.evaluator.recalibrated
    if not (recalibrated and (slices := list(_slices(case, columns, recalibrated)))):
        return NEEDS_MORE_ROWS
    off = [one for one in slices if one.is_off(odds_ratio) and one.p < alpha / len(slices)]
    if not off:
        return Passed()
    worst, *others = sorted(off, key=lambda one: one.p)
    observed, stated = worst.risk.observed.share, worst.risk.stated
    if observed > stated:
        template = word(
            "Where {column:q} is {value:slice}, risks are too low: {stated:pct} stated, {observed:pct} seen."
        )
    else:
        template = word(
            "Where {column:q} is {value:slice}, risks are too high: {stated:pct} stated, {observed:pct} seen."
        )
    seen = [say(template, column=worst.column, value=worst.value, stated=stated, observed=observed)]
    if others:
        seen.append(say("Also off: {names}.", names=some([f"{one.column} = {one.value}" for one in others])))
    named = {one.value for one in off if one.column == worst.column}
    rest = [part for value, part in case.slices[worst.column].items() if value not in named]
    return Flag(
        say("{sentences:prose}", sentences=seen),
        say("The same probability means a different risk in this group, so one threshold treats it differently."),
        say("Find what the model misses about the group, or recalibrate for it on validation rows."),
        # Where the other rows are off too there is a second fault. Findings that explain each other both stand.
        explained_by=() if are_calibrated(rest, math.log(odds_ratio) / 2) else ("miscalibrated",),
    )


def _slices(case: BinaryContext, columns: list[str], recalibrated: Recalibrated) -> Iterator[_Slice]:
    for column in columns:
        parts = case.slices[column]
        for value, risk in group_risks(parts).items():
            rates = (risk.observed.share, risk.stated)
            if risk.observed.size * min(max(rates), 1 - min(rates)) >= _LEAST_EVENTS:
                yield _Slice(column, value, risk, recalibrated.expected(parts[value]))
