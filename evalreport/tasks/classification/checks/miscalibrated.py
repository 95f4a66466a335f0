from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from evalreport.checks.check import ALPHA, NEEDS_MORE_ROWS, CheckReturn, Flag, Passed, Skipped, Topic, check
from evalreport.checks.context import CheckContext
from evalreport.core.messages import Text, say, word
from evalreport.stats.calibration.line_tests import is_shifted, is_tilted
from evalreport.stats.calibration.platt import Recalibration, share_saved
from evalreport.tasks.classification.checks import BROKEN_SCORES, ClassifierContext
from evalreport.tasks.classification.probabilities import Probabilities

LEAST_EVENTS = 10
_MANY_EVENTS = 30  # with fewer, two or three sure and wrong rows can make the whole saving
_SHOWN = 0.1  # the level for the saving, once the miscalibration itself is beyond chance
_FAR_OFF = 2
LOSS_NAMES = ("brier", "log_loss")
_GRAVE = 0.1  # a share of the Brier score so large that no other finding stands in for it
NEEDS_PROBABILITIES = Skipped(
    say("It needs probabilities, and test rows of more than one class."), word("probabilities for more than one class")
)


@dataclass(frozen=True)
class Fault:
    seen: Text
    is_too_sure: bool = False


@check(
    "miscalibrated",
    "warning",
    word("The probabilities are miscalibrated"),
    topic=Topic.ERRORS,
    yields_to=(*BROKEN_SCORES, "too-good"),
)
def miscalibrated(
    case: ClassifierContext, *, slope: float = 0.22, intercept: float = 0.25, gain: float = 0.04, alpha: float = ALPHA
) -> CheckReturn:
    """Probabilities are clearly too high, too low, too extreme or too timid.

    The logarithm of the calibration slope must be off by `slope`, or the intercept by `intercept`, and beyond chance by
    a quarter of that: no fitted model is calibrated exactly. A clear fall of `gain` in the Brier score on
    recalibrating counts too. With many classes it tests the predicted class's probability and, up to 30 classes, each
    class's. With label sets it tests each label's.

    It is a warning where recalibrating would cut the Brier score or the log loss by the share `gain`, and not through
    a few rows alone; or where the probabilities are used as such: weighed against costs, or in a claimed or gated
    figure. Else it is information.
    """
    every = list(case.evaluator.probabilities())
    if not (every and every[0].scores.has_both):
        return NEEDS_PROBABILITIES
    if not (tested := [probabilities for probabilities in every if probabilities.events >= LEAST_EVENTS]):
        return NEEDS_MORE_ROWS
    level = alpha / (4 * len(every))  # two figures, each on two sides
    fault = next(filter(None, (fault_of(one, slope, intercept, level) for one in tested)), None)
    first, first_fit = every[0], every[0].recalibration()
    if not fault and first_fit and share_saved([first_fit], "brier") >= gain and first.p_of_saving(first_fit) < alpha:
        fault = Fault(say("{subject} do not match the observed rates.", subject=first.subject))
    if not fault:
        return Passed()
    # The first probabilities stand alone. Any others are the classes', whose losses add up.
    fits = [first_fit, *(one.recalibration() for one in every[1:])]
    saved = {
        name: max(share_saved([*filter(None, part)], name) for part in (fits[:1], fits[1:])) for name in LOSS_NAMES
    }
    would_help = max(saved.values()) >= gain and saving_is_shown(first.events, every, fits)
    return finding(case, fault, saved, would_help, case.evaluator.decides_by_probability)


def saving_is_shown(events: float, every: Sequence[Probabilities], fits: Sequence[Recalibration | None]) -> bool:
    """Whether what recalibrating saves comes from more than a few rows."""
    pairs = zip(every, fits, strict=True)
    return events >= _MANY_EVENTS or any(one.p_of_saving(fit) < _SHOWN for one, fit in pairs if fit)


def fault_of(probabilities: Probabilities, slope: float, intercept: float, level: float) -> Fault | None:
    """What is wrong with the calibration line, given the floors for its two figures and the level of each test."""
    line, subject = probabilities.line(), probabilities.subject
    tilt, shift = line["calibration_slope"], line["calibration_intercept"]
    if is_tilted(tilt, slope, level):
        return Fault(_of_slope(subject, tilt.value), is_too_sure=tilt.value < 1)
    if is_shifted(shift, intercept, level):
        return Fault(_of_intercept(subject, shift.value))
    return None


def _of_slope(subject: Text, slope: float) -> Text:
    values = {"subject": subject, "slope": slope}
    if slope < 1:
        return say("{subject} are too extreme: the calibration slope is {slope}, and should be 1.", **values)
    return say("{subject} are too timid: the calibration slope is {slope}, and should be 1.", **values)


def _of_intercept(subject: Text, intercept: float) -> Text:
    values = {"subject": subject, "intercept": intercept}
    if intercept < 0:
        return say("{subject} are too high: the calibration intercept is {intercept}, and should be 0.", **values)
    return say("{subject} are too low: the calibration intercept is {intercept}, and should be 0.", **values)


def finding(
    case: CheckContext[Any, Any], fault: Fault, saved: dict[str, float], would_help: bool, decides: bool
) -> Flag:
    """`saved` is the share of each loss that recalibrating would save. With `decides`, costs are weighed by them."""
    loss = max(saved, key=saved.__getitem__)
    seen = say(
        "{fault} Recalibrating would cut the {metric:word} by about {share:pct}.",
        fault=fault.seen,
        metric=case.title(loss),
        share=round(max(saved[loss], 0.0), 3),
    )
    # A lack of skill makes probabilities too sure, but does not put their mean far from the rate of events.
    ratio = case.evaluator.evaluation["observed_expected"]
    no_skill = () if ratio and not 1 / _FAR_OFF < ratio.value < _FAR_OFF else ("no-skill",)
    is_quoted = any(case.evaluator.specs[name].needs == "probabilities" for name in case.claimed | case.gated)
    if not (would_help or is_quoted or decides):
        why = say("That gain is small or unsure, and no decision, claim or gate here takes them as risks.")
        return Flag(
            seen, why, say("Recalibrate on validation rows before anyone does."), "info", "reliability", no_skill
        )
    # Where some rows' scores are noise, the whole looks somewhat too sure.
    causes = ("weak-slice", "performance-drift") if fault.is_too_sure and saved["brier"] < _GRAVE else ()
    why = say("Whoever reads them as risks is misled, and so is a threshold set from the costs.")
    fix = say("Recalibrate on validation rows, or waive this if only the ranking is used.")
    return Flag(seen, why, fix, chart="reliability", explained_by=(*causes, *no_skill))
