"""Which columns and rows of a backtest are its models."""

import numpy as np
import polars as pl
import pytest
from specimens import forecast
from support import close

from evalreport import InputError, audit


@pytest.mark.parametrize("quantile", [None, {"0.1": "low", "0.9": "high"}])
def test_each_stacked_model_has_the_figures_of_its_own_audit(quantile):
    first = forecast.table(0, 600).with_row_index("row")
    second = first.with_columns(pl.col("model", "model-lo-80", "model-hi-80") + 1)
    if quantile:
        first, second = (frame.rename({"model-lo-80": "low", "model-hi-80": "high"}) for frame in (first, second))
    options = {"id": "row", "prediction": "model", "quantile": quantile}
    stacked = pl.concat([first.with_columns(who=pl.lit("a")), second.with_columns(who=pl.lit("b"))])
    both = audit(stacked, model_column="who", model="a", **options)
    for model, frame in (("a", first), ("b", second)):
        for name in ("mae", "pinball"):
            assert both.figure(name, model=model).value == close(audit(frame, **options).figure(name).value)


def test_a_column_that_counts_the_rows_is_no_model():
    assert audit(forecast.table(0, 600).with_row_index("line")).models == ["model"]


POINTS = forecast.table(0, 600).drop("model-lo-80", "model-hi-80")


def with_columns_named(*names):
    return POINTS.with_columns(**{name: pl.col("model") + more for more, name in enumerate(names)}).drop("model")


@pytest.mark.parametrize(
    ("columns", "models"),
    [
        (["AutoETS", "SeasonalNaive", "CrostonSBA", "WindowAverage", "RWD", "SESOpt", "MSTL", "GARCH(1,1)"], None),
        (["LGBMRegressor", "LinearRegression", "NHITS", "PatchTST", "TiDE", "model_2"], None),
        (["mine"], None),
        (["price", "AutoARIMA", "is_promo"], ["AutoARIMA"]),
        (["sell_price", "mine"], ["mine"]),
        (["NHITS-median", "NHITS-lo-80", "NHITS-hi-80"], ["NHITS-median"]),
        (["a", "a-lo-80", "b", "b-lo-80"], ["a", "b"]),
    ],
)
def test_models_are_told_from_covariates_by_their_names_or_quantiles(columns, models):
    assert audit(with_columns_named(*columns)).models == (models or columns)


@pytest.mark.parametrize("columns", [["footfall", "AutoETS"], ["AutoETS", "tickets"], ["temp_forecast", "Naive"]])
def test_a_column_that_may_be_a_covariate_is_asked_about(columns):
    with pytest.raises(InputError, match="could as well be among their inputs"):
        audit(with_columns_named(*columns))


def test_a_stated_quantile_that_is_named_after_a_rival_is_refused():
    with pytest.raises(InputError, match="is named after 'ETS'"):
        audit(with_columns_named("ARIMA", "ETS", "ETS-hi-80"), quantile={0.9: "ETS-hi-80"})


def test_pinball_losses_over_different_levels_are_not_compared():
    result = audit(with_columns_named("a", "a-hi-80", "b", "b-hi-95"))
    assert "other levels" in result.figure("pinball", model="b").reason
    assert result.figure("pinball", model="b", level=0.975).value > 0
    assert "pinball" not in {one.name for one in result.comparisons}


@pytest.mark.parametrize("options", [{}, {"id": "row"}])
def test_stacked_models_share_a_history_that_names_none(options):
    frame = (
        forecast.table(0, 600).select("unique_id", "ds", "cutoff", "y", "partition", yhat="model").with_row_index("row")
    )
    history, first = (
        frame.filter(partition="train").select("row", "unique_id", "ds", "y"),
        frame.filter(partition="test"),
    )
    second = first.drop("partition").with_columns(pl.col("yhat") + 1)
    stacked = pl.concat([first.drop("partition").with_columns(who=pl.lit("a")), second.with_columns(who=pl.lit("b"))])
    result = audit({"train": history, "test": stacked}, model_column="who", model="b", **options)
    assert result.figure("mase").value == close(audit({"train": history, "test": second}).figure("mase").value)
    with pytest.raises(InputError, match="has no column 'who'"):
        audit({"train": history.with_columns(yhat=1.0), "test": stacked}, model_column="who")


def test_a_narrower_band_is_not_proven_better_by_a_backtest_with_no_misses():
    frame = forecast.backtest(np.random.default_rng(0), series=1, cutoffs=4, horizons=3)
    reaches = {"model-lo-80": -9, "model-hi-80": 9, "wide-lo-80": -11, "wide-hi-80": 11}
    frame = frame.with_columns(wide="model", **{name: pl.col("model") + reach for name, reach in reaches.items()})
    found = next(one for one in audit(frame, prediction=["model", "wide"]).comparisons if one.name == "pinball")
    assert found.value < 0 < found.high
