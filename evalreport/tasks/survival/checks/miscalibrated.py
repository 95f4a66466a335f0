from evalreport.checks.check import NEEDS_MORE_ROWS, CheckReturn, Flag, Passed, Skipped
from evalreport.core.messages import Text, say, word
from evalreport.stats.calibration.line_tests import is_shifted, is_tilted
from evalreport.tasks.survival.checks import NEEDS_HORIZON, SurvivalContext
from evalreport.tasks.survival.readings import expected_and_observed

_LEAST_EVENTS = 10
_SHOWN = 0.05  # the level for what recalibrating saves, once the slope itself is beyond chance


def miscalibrated(case: SurvivalContext, *, slope: float, intercept: float, gain: float, alpha: float) -> CheckReturn:
    """The risks by the horizon are clearly too high, too low, too extreme or too timid.

    As for a classifier, a figure must be off by its cut-off, and beyond chance by a quarter of that. It is a warning
    where a threshold, a claim or a gate takes the risks as such, or where the figure is beyond chance by the whole
    cut-off. A slope must then also clearly cost the share `gain` of the Brier score.
    """
    horizon = case.evidence.horizon
    if not horizon:
        return NEEDS_HORIZON
    if not case.model.scale.is_probability:
        return Skipped(say("It needs each row’s chance of the event by the horizon."), word("probabilities"))
    if not horizon.is_reached:
        return Skipped(say("It needs rows that were followed up to the horizon."), word("follow-up to the horizon"))
    if min(horizon.rows(horizon.is_case), horizon.rows(horizon.is_control)) < _LEAST_EVENTS:
        return NEEDS_MORE_ROWS

    level = alpha / 4  # two figures, each on two sides
    seen = _wrong_level(case, intercept, 1 / 4, level) or _wrong_spread(case, slope, 1 / 4, level)
    if not seen:
        return Passed()
    grave = _wrong_level(case, intercept, 1, alpha)
    if not grave and case.evaluator.p_of_saving(gain) < _SHOWN:
        grave = _wrong_spread(case, slope, 1, alpha)
    is_quoted = any(case.evaluator.specs[name].needs == "probabilities" for name in case.claimed | case.gated)
    return Flag(
        grave or seen,
        say("Whoever reads them as the risk by that time is misled."),
        say("Check that the risks are for the time in --at. If they are, recalibrate on validation rows."),
        "warning" if grave or is_quoted or case.evaluator.threshold is not None else "info",
        "reliability",
    )


def _wrong_level(case: SurvivalContext, floor: float, margin: float, level: float) -> Text | None:
    """`margin` is the share of `floor` that the figure must clear beyond chance."""
    if is_shifted(case.figure("calibration_intercept"), floor, level, margin):
        return expected_and_observed(case.partitions[case.partition])
    return None


def _wrong_spread(case: SurvivalContext, floor: float, margin: float, level: float) -> Text | None:
    slope = case.figure("calibration_slope")
    if not is_tilted(slope, floor, level, margin):
        return None
    if slope.value < 1:
        return say("The risks are too extreme: the calibration slope is {slope}, and should be 1.", slope=slope.value)
    return say("The risks are too timid: the calibration slope is {slope}, and should be 1.", slope=slope.value)
