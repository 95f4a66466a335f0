"""Which tables are read as backtests, and which are refused."""

import numpy as np
import polars as pl
import pytest
from specimens.forecast import backtest
from support import close, every_figure, flagged

from evalreport import InputError, audit

WHOLE = backtest(np.random.default_rng(0))
TEST = WHOLE.filter(partition="test").drop("partition")
QUANTILES = TEST.rename({"model-lo-80": "q10", "model": "q50", "model-hi-80": "q90"})


def test_a_file_of_history_needs_only_series_date_and_label(tmp_path):
    WHOLE.filter(partition="train").select("unique_id", "ds", "y").write_csv(tmp_path / "history.csv")
    TEST.with_columns(odd=pl.col("unique_id") % 2 == 1).write_csv(tmp_path / "backtest.csv")
    result = audit([f"train={tmp_path}/history.csv", f"test={tmp_path}/backtest.csv"], slice="odd")
    assert (result.rows.used, result.data.missing) == (len(WHOLE), [])
    assert result.figure("mase").value == close(audit(WHOLE).figure("mase").value)


def test_quantile_columns_are_found_by_name_and_the_median_is_the_forecast():
    stated = audit(QUANTILES, quantile={0.9: "q90", "10%": "q10", 0.5: "q50"})
    assert every_figure(audit(QUANTILES)) == close(every_figure(stated))
    assert stated.figure("mae").value == close(audit(TEST).figure("mae").value)


def test_prophets_band_is_taken_as_its_default():
    names = {"model-lo-80": "yhat_lower", "model": "yhat", "model-hi-80": "yhat_upper"}
    one = TEST.filter(unique_id=0).drop("unique_id")
    assert every_figure(audit(one.rename(names))) == close(every_figure(audit(one)))


def test_it_may_still_be_audited_as_a_regression():
    assert audit(TEST, task="regression", prediction="model").task == "regression"


def test_forecasts_of_dates_to_come_are_pending():
    result = audit(WHOLE.with_columns(y=pl.when(pl.col("ds") < pl.col("ds").max()).then("y")))
    assert (result.rows.pending, result.rows.excluded) == (20, 0)


@pytest.mark.parametrize(
    ("frame", "options", "advice"),
    [
        (WHOLE.filter(partition="train"), {}, "480 are train rows with no prediction"),
        (TEST.drop("unique_id"), {}, "tells them apart"),
        (TEST.drop("cutoff"), {"task": "forecast"}, "when each forecast was made"),
        (TEST.with_columns(cutoff=1), {}, "must both hold dates"),
        (TEST.drop("cutoff").with_columns(h=pl.int_range(pl.len()) / 7), {"horizon": "h"}, "whole steps"),
        (TEST, {"entity": "unique_id"}, "series are its entities"),
        (TEST, {"quantile": {90: "model-hi-80"}}, "between 0 and 1"),
        (TEST, {"quantile": {0.9: "upper"}}, "has no column 'upper'"),
        (QUANTILES.drop("q50"), {"quantile": {0.9: "q90"}}, "no median"),
    ],
)
def test_bad_input_is_refused_with_its_cause(frame, options, advice):
    with pytest.raises(InputError, match=advice):
        audit(frame, **options)


def holdout(**design):
    return backtest(np.random.default_rng(0), **design)


@pytest.mark.parametrize("dates", [pl.Date, pl.Int64])
def test_a_single_cutoff_gives_what_a_column_of_it_does(dates):
    frame = holdout(cutoffs=1).with_columns(pl.col("ds", "cutoff").cast(dates))
    result = audit(frame.drop("cutoff"), single_cutoff=True)
    assert every_figure(result) == close(every_figure(audit(frame)))


def test_a_single_horizon_gives_what_a_column_of_cutoffs_does_and_fitted_values_are_history():
    frame = holdout(horizons=1)
    fitted = frame.drop("cutoff").with_columns(pl.col("^model.*$").fill_null(pl.col("y")))
    assert every_figure(audit(fitted, single_horizon=1)) == close(every_figure(audit(frame)))


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ({}, "--single-cutoff|single_cutoff"),
        ({"prediction": "model"}, "--single-horizon|single_horizon"),
        ({"single_cutoff": True, "single_horizon": 1}, "Keep one"),
    ],
)
def test_a_holdout_with_no_cutoff_is_asked_about_and_not_audited_as_a_regression(options, advice):
    with pytest.raises(InputError, match=advice):
        audit(holdout(cutoffs=1).drop("cutoff"), **options)


@pytest.mark.parametrize("options", [{"task": "regression"}, {"entity": "unique_id"}])
def test_a_holdout_may_still_be_a_regression(options):
    frame = holdout(cutoffs=1).drop("cutoff").drop_nulls()
    assert audit(frame, prediction="model", **options).task == "regression"


def test_each_series_may_end_its_history_on_a_date_of_its_own():
    shift = pl.duration(days=pl.col("unique_id") % 3)
    frame = holdout(cutoffs=1)
    result = audit(frame.drop("cutoff").with_columns(pl.col("ds") + shift), single_cutoff=True)
    expected = audit(frame)
    for name in ("mae", "skill", "mase"):
        found, wanted = result.figure(name), expected.figure(name)
        assert (found.value, found.low) == close((wanted.value, wanted.low))
    with pytest.raises(InputError, match="no train row before its forecasts"):
        audit(frame.drop("cutoff").drop_nulls(), single_cutoff=True)


@pytest.mark.parametrize("season", [1, 7])
def test_one_step_before_a_monday_is_the_saturday_where_sundays_are_closed(season):
    frame = holdout(series=1, cutoffs=60, horizons=1).filter(pl.col("ds").dt.weekday() < 7).sort("ds")
    errors = frame.select((pl.col("y") - pl.col("y").shift()).abs().filter(pl.col("partition") == "test"))
    result = audit(frame.drop("cutoff"), single_horizon=1, season=season)
    assert result.figure("mae", model="baseline:naive").value == close(errors["y"].mean())


def test_dates_beside_their_cutoffs_are_a_backtest_under_other_names():
    names = {"unique_id": "item_id", "ds": "date", "y": "actual", "model": "prediction"}
    frame = holdout().drop_nulls().select(*names, "cutoff").rename(names)
    assert audit(frame).task == "forecast"
    assert audit(frame.with_columns(cutoff=0.5)).task == "regression"


def test_a_single_cutoff_is_found_in_a_streamed_table(streamed):
    frame = holdout(cutoffs=1, series=60).sample(fraction=1, shuffle=True, seed=0)
    result = audit(streamed(frame.drop("cutoff"), 300, 1_000), single_cutoff=True)
    assert every_figure(result) == close(every_figure(audit(frame)))


def test_a_shuffled_holdout_is_a_leak_and_a_history_that_runs_on_is_none():
    frame = holdout(horizons=1).drop("cutoff")
    shuffled = frame.select("unique_id", "ds", "y", pl.col("partition").shuffle(0), model=pl.col("y") + 1)
    assert "time-leak" in flagged(audit(shuffled, single_horizon=1))
    whole_series = frame.select("unique_id", "ds", "y", partition=pl.lit("train"))
    runs_on = pl.concat([frame.filter(partition="test"), whole_series], how="diagonal")
    assert "time-leak" not in flagged(audit(runs_on, single_horizon=1))


@pytest.mark.parametrize(("date", "cutoff"), [("target_date", "forecast_date"), ("date", "origin")])
def test_a_planners_names_are_a_backtest(date, cutoff):
    names = {"unique_id": "sku", "ds": date, "cutoff": cutoff, "y": "actual", "model": "forecast"}
    assert audit(TEST.select(*names).rename(names)).figure("skill").value == close(audit(TEST).figure("skill").value)


def test_an_origin_that_holds_no_dates_is_no_cutoff():
    frame = TEST.with_columns(h=(pl.col("ds") - pl.col("cutoff")).dt.total_days(), origin=pl.lit("JFK")).drop("cutoff")
    assert audit(frame, task="forecast").figure("skill").value == close(audit(TEST).figure("skill").value)


def test_a_gap_in_the_history_is_put_down_to_its_label():
    frame = WHOLE.with_columns(pl.when(pl.int_range(pl.len()) < len(WHOLE) - 1).then("y"))
    result = audit(frame)
    assert [tally.what for tally in result.data.exclusions] == ["y"]
    assert not result.alarms
