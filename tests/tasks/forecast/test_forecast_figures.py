"""A forecast's figures, against utilsforecast and against plain look-ups."""

import datetime as dt

import numpy as np
import polars as pl
import pytest
from scipy.stats import norm
from specimens.forecast import FAULTS, backtest, error_spread
from support import close, every_figure, flagged, outcome
from utilsforecast import losses

from evalreport import audit

IS_TEST = pl.col("partition") == "test"


def table(seed=0, **design):
    return backtest(np.random.default_rng(seed), **design)


@pytest.mark.parametrize("seed", range(3))
def test_figures_are_utilsforecasts_on_tables_with_ties(seed):
    frame = table(seed).with_columns(pl.col(pl.Float64).round())
    result = audit(frame, season=7)
    test, train = frame.filter(IS_TEST).drop("cutoff"), frame.filter(~IS_TEST).select("unique_id", "ds", "y")

    def mean(loss, *arguments, rows=test):
        return loss(rows, ["model"], *arguments)["model"].mean()

    assert result.rows.excluded == 0  # some whole labels occur only in the history
    assert result.figure("mae").value == close(mean(losses.mae))
    assert result.figure("mse").value == close(mean(losses.mse))
    assert result.figure("mase").value == close(mean(losses.mase, 7, train))
    assert result.figure("coverage", level=0.8).value == close(mean(losses.coverage, 80))
    upper = losses.quantile_loss(test, {"model": "model-hi-80"}, 0.9)["model"].mean()
    lower = losses.quantile_loss(test, {"model": "model-lo-80"}, 0.1)["model"].mean()
    assert result.figure("pinball", level=0.9).value == close(upper)
    assert result.figure("pinball").value == close((upper + lower) / 2)
    third = frame.filter(pl.col("ds") - pl.col("cutoff") == dt.timedelta(3)).drop("cutoff")
    assert result.figure("mae", horizon=3).value == close(mean(losses.mae, rows=third))
    claimed = audit(frame, claim={"rmse": f"{mean(losses.rmse):.5f}"})
    assert claimed.claims[0].status == "holds"


def test_baselines_use_no_label_after_the_cutoff():
    frame = table(series=3, horizons=9)
    labels = {(series, day): y for series, day, y in frame.select("unique_id", "ds", "y").iter_rows()}
    naive, seasonal = [], []
    for series, day, cutoff, y in frame.filter(IS_TEST).select("unique_id", "ds", "cutoff", "y").iter_rows():
        while day > cutoff:
            day -= dt.timedelta(7)
        naive.append(abs(y - labels[series, cutoff]))
        seasonal.append(abs(y - labels[series, day]))
    result = audit(frame, season=7)
    assert result.figure("mae", model="baseline:naive").value == close(np.mean(naive))
    assert result.figure("mae", model="baseline:seasonal").value == close(np.mean(seasonal))
    toughest = min(np.mean(naive), np.mean(seasonal))
    assert result.figure("skill").value == close(1 - result.figure("mae").value / toughest)


def test_without_history_the_baseline_says_which_rows_it_lacks():
    result = audit(table().filter(IS_TEST))
    assert result.figure("n", model="baseline:naive").value == 20 * 11 * 4
    assert any("880 of 960" in note.text["text"] for note in result.notes)
    assert result.figure("mase").reason
    assert outcome(audit(table(cutoffs=1).filter(IS_TEST)), "no-skill").lacks == "the series’ history"


CALENDARS = {
    "hours": np.datetime64("2020-01-01T00", "ms") + np.arange(60) * np.timedelta64(1, "h"),
    "working days": np.busday_offset("2020-01-01", np.arange(60)),
    "weeks": np.datetime64("2020-01-01") + 7 * np.arange(60),
    "four weeks": np.datetime64("2020-01-01") + 28 * np.arange(60),
    "month ends": (np.datetime64("2020-01") + np.arange(60)).astype("datetime64[D]") - 1,
    "quarters": (np.datetime64("2000-01") + 3 * np.arange(60)).astype("datetime64[D]"),
    "numbers": np.arange(60),
}


@pytest.mark.parametrize("calendar", CALENDARS)
def test_steps_are_counted_alike_in_any_calendar_and_from_a_horizon(calendar):
    frame, dates = table(series=3), pl.Series(CALENDARS[calendar])
    steps = frame.with_columns(pl.col("ds", "cutoff").cast(pl.Int32) - 19_000)
    moved = steps.with_columns(ds=dates.gather(steps["ds"]), cutoff=dates.gather(steps["cutoff"]))
    ahead = moved.drop("cutoff").with_columns(lead=steps["ds"] - steps["cutoff"])
    expected = every_figure(audit(frame, season=3))
    assert every_figure(audit(moved, season=3)) == close(expected)
    assert every_figure(audit(ahead, season=3, horizon="lead")) == close(expected)


@pytest.mark.parametrize("zone", ["Europe/London", "Europe/Berlin", "Pacific/Auckland", "America/New_York"])
@pytest.mark.parametrize("calendar", [name for name in CALENDARS if name not in ("hours", "numbers")])
def test_local_midnights_count_as_their_own_days(calendar, zone):
    frame, dates = table(series=3), pl.Series(CALENDARS[calendar])
    steps = frame.with_columns(pl.col("ds", "cutoff").cast(pl.Int32) - 19_000)
    local = dates.cast(pl.Datetime).dt.replace_time_zone(zone)
    moved = steps.with_columns(ds=local.gather(steps["ds"]), cutoff=local.gather(steps["cutoff"]))
    assert every_figure(audit(moved, season=3)) == close(every_figure(audit(frame, season=3)))


def sparse_demand():
    """Four labels in five are zero, and the forecast is their mean."""
    frame = table(series=30)
    sold = (pl.struct("unique_id", "ds").hash(0) % 5 == 0) * (1.0 + pl.col("unique_id") % 3)
    return frame.select("unique_id", "ds", "cutoff", "partition", y=sold, model=pl.when(IS_TEST).then(0.4))


def test_forecasting_nothing_is_warned_of_though_it_has_the_least_mae():
    honest, nothing = audit(sparse_demand()), audit(sparse_demand().with_columns(pl.col("model") * 0))
    assert nothing.figure("mae").value < honest.figure("mae").value
    assert "add up to 0%" in outcome(nothing, "systematic-bias").seen["text"]
    assert not {"systematic-bias", "history-mismatch"} & flagged(honest)


def test_a_history_without_its_zeros_is_named():
    found = outcome(audit(sparse_demand().filter(IS_TEST | (pl.col("y") > 0))), "history-mismatch")
    assert "No train label is zero" in found.seen["text"]


def test_a_history_under_other_names_is_named():
    renamed = table().with_columns(pl.when(IS_TEST).then("unique_id").otherwise(pl.col("unique_id") + 100))
    assert "None of the series" in outcome(audit(renamed), "history-mismatch").seen["text"]


def test_integer_weights_are_repeated_series():
    frame = table(series=4)
    copies = frame.filter(pl.col("unique_id") == 0).with_columns(pl.col("unique_id") + 9)
    weighted = audit(frame.with_columns(w=1 + (pl.col("unique_id") == 0)), weight="w")
    found, expected = (
        {key: value for key, value in every_figure(result).items() if key[2] != "n"}
        for result in (weighted, audit(pl.concat([frame, copies])))
    )
    assert found == close(expected)


def test_series_that_move_together_widen_the_interval():
    def width(shared):
        figure = audit(table(series=40, cutoffs=30, shared=shared)).figure("bias")
        return figure.high - figure.low

    assert width(0.7) > 3 * width(0)


def test_the_pinball_loss_allows_for_misses_that_a_calm_backtest_lacks():
    results = (audit(table(seed, series=1, cutoffs=4, horizons=3, sizes=0)) for seed in range(40))
    calm = next(result for result in results if result.figure("coverage", level=0.8).value == 1)
    in_the_long_run = norm.pdf(norm.ppf(0.9)) * error_spread(np.arange(1, 4)).mean()
    assert calm.figure("pinball").value < in_the_long_run < calm.figure("pinball").high


@pytest.mark.parametrize("fault", FAULTS, ids=" / ".join)
def test_a_planted_fault_is_named_and_its_honest_twin_is_not(fault):
    assert fault[0] in flagged(audit(FAULTS[fault](table())))
    assert not audit(table()).alarms


def test_a_skill_that_only_the_first_cutoff_has_gets_no_interval():
    result = audit(table(stride=6))  # the later cutoffs' labels are in no row
    assert result.figure("skill").value > 0
    assert result.figure("skill").low is None
    assert result.figure("mae").low > 0
    assert not result.alarms


def severities(frame):
    return {finding.id: finding.severity for finding in audit(frame).findings}


@pytest.mark.parametrize(("cutoffs", "shift", "severity"), [(1, 0.7, "info"), (1, 3, "warning"), (12, 0.7, "warning")])
def test_a_bias_at_one_cutoff_may_be_a_shock_unless_it_is_gross(cutoffs, shift, severity):
    frame = table(series=60, cutoffs=cutoffs).select(pl.exclude("^model-.*$")).with_columns(pl.col("model") + shift)
    assert severities(frame)["systematic-bias"] == severity


@pytest.mark.parametrize(
    ("cutoffs", "width", "severity"),
    [(1, 0.72, "info"), (1, 0.4, "warning"), (3, 0.4, "warning"), (24, 0.72, "warning")],
)
def test_narrow_bands_at_one_cutoff_may_be_a_shock_unless_they_are_far_too_narrow(cutoffs, width, severity):
    ends = pl.col("model-lo-80", "model-hi-80") * width + pl.col("model") * (1 - width)
    assert severities(table(series=100, cutoffs=cutoffs).with_columns(ends))["interval-coverage"] == severity


def test_the_least_rows_of_a_horizon_can_be_set_where_the_dates_are_found_by_name():
    assert audit(table(series=1, cutoffs=6), min_slice_rows=5).figure("n", horizon=1).value == 6


def test_a_claim_that_holds_only_one_step_ahead_is_named():
    near = audit(table()).figure("mae", horizon=1).value
    [claim] = audit(table(), claim={"mae": f"{near:.3f}"}).claims
    assert claim.status == "mismatch"
    assert "holds only 1 step ahead" in claim.note["text"]


def test_gates_name_a_horizon_or_a_level():
    gates = ["mae[horizon=1]<baseline", "mae[horizon=*]<0.01", "coverage[level=80%]>0.7", "coverage>0.9"]
    assert [gate.passed for gate in audit(table(), require=gates).gates] == [True, False, True, False]


def test_the_cheapest_quantile_is_chosen_on_earlier_cutoffs_and_priced_on_later_ones():
    frame = table(cutoffs=20)
    chosen, stored = audit(frame, cost_under=9, cost_over=1).alternatives
    later = frame.filter(pl.col("cutoff") >= frame["cutoff"].drop_nulls().unique().sort()[10])
    errors = (later["y"] - later["model-hi-80"]).to_numpy()
    assert chosen.setting == 0.9
    assert chosen.figures["cost"].value == close(np.maximum(9 * errors, -errors).sum())
    assert stored.saving.low > 0


def with_weekly_cycle(frame):
    cycle = 5 * pl.col("ds").dt.weekday()
    return frame.with_columns(pl.col("y", "model", "model-lo-80", "model-hi-80") + cycle)


def test_the_baseline_of_gates_and_look_ups_is_the_tougher_one():
    frame = with_weekly_cycle(table()).with_columns(pl.col("model") + 3)
    result = audit(frame, season=7, require=["mae<baseline"])
    seasonal, naive = (result.figure("mae", model=f"baseline:{name}").value for name in ("seasonal", "naive"))
    assert seasonal < result.figure("mae").value < naive
    assert not result.gates[0].passed
    assert result.figure("mae", model="baseline").value == seasonal


def test_a_season_with_a_gap_goes_back_to_its_latest_known_label():
    days = [*range(4), *range(5, 9)]
    history = pl.DataFrame({"ds": days, "y": [10.0 * day for day in days], "partition": "train"})
    test = pl.DataFrame({"ds": [12, 13], "cutoff": 7, "y": 500.0, "yhat": 490.0, "partition": "test"})
    result = audit(pl.concat([history, test], how="diagonal"), season=4)
    assert result.figure("mae", model="baseline:seasonal").value == 500 - (0 + 50) / 2


def test_series_far_apart_in_time_have_the_figures_of_series_side_by_side():
    frame = table(cutoffs=1)
    apart = frame.with_columns(pl.col("ds", "cutoff") + pl.duration(days=70 * pl.col("unique_id")))
    found, expected = (every_figure(audit(rows, season=7)) for rows in (apart.sample(fraction=1, shuffle=True), frame))
    assert found == close(expected)


def test_a_cutoff_with_no_baseline_lends_no_certainty_to_the_skill():
    skill = audit(table(series=1, cutoffs=2).filter(IS_TEST)).figure("skill")
    assert (skill.value is not None, skill.low) == (True, None)


def test_a_short_backtest_is_an_alarm_only_where_it_shows_no_gain():
    seen = set()
    for seed in range(20):
        result = audit(table(seed, series=1, cutoffs=8, stride=4))
        finding, skill = outcome(result, "no-skill"), result.figure("skill").value
        if finding.status == "flagged" and skill > 0.02:
            assert (finding.severity, finding.title) == ("info", "The model is not shown to beat its baseline")
            seen.add("gain")
        elif result.figure("rmse").value > result.figure("rmse", model="baseline:naive").value and skill < 0:
            assert finding.status == "flagged" and finding.severity != "info"
            seen.add("loss")
    assert seen == {"gain", "loss"}


def test_a_model_that_loses_in_most_series_is_warned_of_though_its_squared_error_is_lower():
    rng = np.random.default_rng(0)
    series, step = (index.ravel() for index in np.indices((60, 4)))
    labels = 10.0 + (step % 2) * np.where(series < 3, 30, rng.uniform(0, 0.1, len(step)))
    forecasts = labels + np.select([series == 0, series < 3], [45, 0], 0.9) * rng.choice([-1, 1], len(step))
    result = audit({"unique_id": series, "ds": step, "cutoff": step - 1, "y": labels, "yhat": forecasts})
    [finding] = (one for one in result.findings if one.id == "no-skill")
    assert 1 < result.figure("relative_mae").value < 1.1
    assert finding.severity == "warning"
