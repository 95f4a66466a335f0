from evalreport.checks.check import ALPHA, CheckReturn, Flag, Irrelevant, Passed, Topic, check
from evalreport.core.messages import say, word
from evalreport.stats.distributions import NORMAL
from evalreport.stats.intervals import IntervalEstimate
from evalreport.stats.serial_variance import LEAST_SAMPLED_SERIES
from evalreport.tasks.forecast.checks import ForecastContext, as_one_shock

_FAR_TOO_NARROW = 1.6  # times its width, that a band would need to hold its share of normal errors
_FEW_DEGREES = 3  # of freedom, below which a test at `alpha` could prove next to nothing


@check(
    "interval-coverage",
    "warning",
    word("The forecast’s bands cannot be trusted"),
    topic=Topic.ERRORS,
    yields_to=("wrong-scale",),
)
def interval_coverage(
    case: ForecastContext, *, misses: float = 1.5, crossing: float = 0.01, alpha: float = ALPHA
) -> CheckReturn:
    """A band holds clearly less than it states, or the quantiles cross on over `crossing` of the rows.

    The labels must fall outside it `misses` times as often as they should, and beyond chance. Bands that hold more
    than they state are not flagged: they cost pinball loss, and mislead nobody about the risk.

    One shock to every series can make a band miss at one cutoff. There it is a warning only if the band would have to
    be 1.6 times as wide. Two or three cutoffs prove little, so there ten series are proof enough of such a band.
    """
    evidence = case.evidence
    if len(evidence.quantiles) < 2:
        return Irrelevant(say("The forecast has no bands."))
    if (crossed := evidence.crossing_rows()) > crossing * case.rows:
        return Flag(
            say("A quantile lies above a higher one on {rows:int} of {total:row|rows}.", rows=crossed, total=case.rows),
            say("No distribution has such quantiles, so the bands mean nothing there."),
            say("Check which column has which level. If they are right, sort each row’s quantiles."),
        )
    figures = case.partitions[case.partition].by_point.items()
    bands = {point.value: figure for (name, point), figure in figures if name == "coverage"}
    narrow = [
        level for level, held in bands.items() if _is_narrow(level, held, misses, alpha / len(bands), evidence.series)
    ]
    if not narrow:
        return Passed()
    level = max(narrow, key=lambda level: level - bands[level].value)
    held = bands[level]
    flag = Flag(
        say(
            "The {level:pct} band holds {share:pct} of the labels ({low:pct} to {high:pct}).",
            level=level,
            share=held.value,
            low=held.low,
            high=held.high,
        ),
        say("Stock or capacity that is planned on the band will fall short more often than it says."),
        say("Widen the bands with the errors of earlier cutoffs, as conformal prediction does."),
        chart="coverage",
    )
    if evidence.has_one_cutoff and not any(_is_far_too_narrow(level, bands[level]) for level in narrow):
        return as_one_shock(flag, word("The bands were too narrow at this cutoff"))
    return flag


def _is_narrow(level: float, held: IntervalEstimate, misses: float, alpha: float, series: int) -> bool:
    if not 1 - held.value >= misses * (1 - level):
        return False
    if held.df < _FEW_DEGREES and _is_far_too_narrow(level, held):
        return held.high < level or series >= LEAST_SAMPLED_SERIES
    return held.high < level and held.p_below(level) < alpha


def _is_far_too_narrow(level: float, held: IntervalEstimate) -> bool:
    return NORMAL.inv_cdf(0.5 + level / 2) > _FAR_TOO_NARROW * NORMAL.inv_cdf(0.5 + held.value / 2)
