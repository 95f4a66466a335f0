"""The shared checks that a backtest decides in its own way. Each gets the cut-offs of the check that it stands for."""

import math

from evalreport.checks.check import NEEDS_MORE_ROWS, CheckReturn, Flag, Passed
from evalreport.checks.shared import no_holdout as shared
from evalreport.checks.shared import time_leak as of_partitions
from evalreport.checks.shared.no_skill import UNPROVEN
from evalreport.core.messages import Text, say, word
from evalreport.tasks.forecast.baselines import TITLES
from evalreport.tasks.forecast.checks import COPY, NEEDS_HISTORY, ForecastContext, as_one_shock
from evalreport.tasks.regression.checks import systematic_bias as of_regression

_LARGE_LOSS = 1.25  # times the baseline's MAE, which no gain in squared error makes up for
_NEXT_TO_NOTHING, _LEAST_DEMANDS = 0.25, 30  # of the labels' total, and their rows above zero
_GROSS_BIAS = 0.8  # of the RMSE, which a shock to real series seldom reaches


def no_holdout(case: ForecastContext) -> CheckReturn:
    """A cutoff is a record of what was held out, so a backtest needs no partitions."""
    return shared.no_holdout.function(case) if case.table.marked else Passed()


def time_leak(case: ForecastContext) -> CheckReturn:
    """Forecasts are of dates up to their own cutoff. Windows may overlap, and the history may run on past them.

    A holdout has no cutoffs to vouch for it, so there train rows must not follow test rows whose dates they lack.
    """
    if early := case.evidence.rows_before_train_rows():
        return Flag(
            say(
                "Of {total:row|rows}, {rows:int} come before train rows of their series, as after a shuffled split.",
                rows=early,
                total=case.rows,
            ),
            of_partitions.WHY,
            of_partitions.FIX,
        )
    rows = case.evidence.rows_already_seen()
    if not rows:
        return Passed()
    return Flag(
        say(
            "Of {total:row|rows}, {rows:int} forecast a date that is not after the cutoff.", rows=rows, total=case.rows
        ),
        say("The model had seen those labels, so they flatter it."),
        say("Forecast only dates after the cutoff, which is the last date seen. Horizons count from 1."),
    )


def no_skill(case: ForecastContext, *, margin: float, alpha: float) -> CheckReturn:
    """The model must beat the tougher of the naive and the seasonal forecast, in absolute or in squared error.

    A short backtest seldom proves a gain, so one that it shows but cannot prove is no alarm.
    """
    evidence = case.evidence
    if not evidence.baseline_rows:
        return NEEDS_HISTORY
    absolute, most = case.figure("relative_mae"), 1 - margin
    if absolute.value < most and absolute.p_below(1) < alpha:
        return _beaten(case, "mae")
    squared = evidence.relative_mse
    if squared.value < most**2 and squared.p_below(1) < alpha:
        return _beaten(case, "rmse")

    seen, baseline = _against_baseline(case), TITLES[evidence.baseline]
    has_gain = absolute.value < most or squared.value < most**2
    if not has_gain and (not absolute or absolute.low > most):
        why = say("A rule that repeats an earlier label does as well.")
        fix = say("Use {baseline:word} until a model beats it.", baseline=baseline)
        return Flag(_with_cause(seen, case), why, fix, chart="horizons")
    fix, by_series = say("Backtest on more cutoffs."), evidence.series_skills
    wins_most = 2 * by_series.better > by_series.series
    loses_widely = absolute.value > _LARGE_LOSS or (absolute.value > 1 and not wins_most and by_series.p < alpha)
    if loses_widely or not has_gain:
        why = say("On these rows a rule that repeats an earlier label does as well, though that may be chance.")
        return Flag(_with_cause(seen, case), why, fix, "warning", "horizons")
    if absolute.value < most and wins_most and by_series.p < alpha:
        why = say("It does better in most series, but they may all have had the same luck at these few cutoffs.")
        return Flag(seen, why, fix, "info", "series", title=UNPROVEN)
    why = say("These cutoffs are too few to tell it from a rule that repeats an earlier label.")
    return Flag(seen, why, fix, "info", "horizons", title=UNPROVEN)


def _beaten(case: ForecastContext, metric: str) -> Passed:
    return Passed(say("It beats the baseline in {metric:word}.", metric=case.title(metric)))


def _against_baseline(case: ForecastContext) -> Text:
    ratio, baseline = case.figure("relative_mae"), TITLES[case.evidence.baseline]
    if not ratio:
        return say("On these rows {baseline:word} never errs.", baseline=baseline)
    if math.isnan(ratio.low):
        return say("MAE is {ratio} times that of {baseline:word}.", ratio=ratio.value, baseline=baseline)
    return say(
        "MAE is {ratio} times that of {baseline:word} ({low} to {high}).",
        ratio=ratio.value,
        low=ratio.low,
        high=ratio.high,
        baseline=baseline,
    )


def _with_cause(seen: Text, case: ForecastContext) -> Text:
    """Adds why a model with no skill may look good."""
    sentences = [seen]
    if case.evidence.relative_mse.value < 1 < case.figure("relative_mae").value:
        sentences.append(say("In RMSE the ratio is {ratio}.", ratio=math.sqrt(case.evidence.relative_mse.value)))
    if case.evidence.departure("naive") < COPY:
        sentences.append(say("The forecasts all but copy the label at the cutoff."))
    if (r2 := case.figure("r2").value) > 0.5:
        sentences.append(say("The pooled R² of {r2} rewards knowing each series’ level.", r2=r2))
    return say("{sentences:prose}", sentences=sentences)


def too_good(case: ForecastContext, *, rows: float, r2: float, **_: float) -> CheckReturn:
    """R² is taken against the baseline, since series of different sizes make the pooled one nearly 1 for any model."""
    evidence = case.evidence
    if not evidence.baseline_rows:
        return NEEDS_HISTORY
    if evidence.baseline_rows < rows:
        return NEEDS_MORE_ROWS
    if not evidence.relative_mse.value <= 1 - r2:
        return Passed()
    return Flag(
        say(
            "The squared error is only {share:pct} of that of {baseline:word}.",
            share=evidence.relative_mse.value,
            baseline=TITLES[evidence.baseline],
        ),
        say("Results like these usually mean that the label leaked into the features."),
        say("Look for features that were not known at the cutoff."),
    )


def systematic_bias(case: ForecastContext, *, floor: float, alpha: float) -> CheckReturn:
    """At one cutoff every series may have met the same shock, so a bias under 80% of the RMSE is only information."""
    if missed := _of_sparse_demand(case):
        return missed
    found = of_regression.systematic_bias.function(case, floor=floor, alpha=alpha)
    is_gross = abs(case.figure("bias").value) >= _GROSS_BIAS * case.figure("rmse").value
    if isinstance(found, Flag) and case.evidence.has_one_cutoff and not is_gross:
        return as_one_shock(found, word("The forecasts ran high or low at this cutoff"))
    return found


def _of_sparse_demand(case: ForecastContext) -> Flag | None:
    """Where most labels are zero, forecasting nothing has the least MAE, and a bias that is small beside the RMSE."""
    zeros = case.evidence.zero_labels
    share = case.evidence.share_foreseen() if zeros > case.rows - zeros >= _LEAST_DEMANDS else math.nan
    if not share < _NEXT_TO_NOTHING:
        return None
    return Flag(
        say(
            "The forecasts add up to {share:pct} of the labels, of which {zeros:pct} are zero.",
            share=share,
            zeros=zeros / case.rows,
        ),
        say("With so many zeros, MAE and skill reward forecasting nothing."),
        say("Forecast the mean or a high quantile, and judge it by RMSE, pinball loss or cost."),
    )
