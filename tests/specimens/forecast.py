import numpy as np
import polars as pl
from scipy.stats import norm

OPTIONS = {"cost_under": 3, "cost_over": 1}
RIVAL = {"prediction": ["model", "rival"]}
MEMORY = 0.5


def backtest(rng, series=20, cutoffs=12, horizons=4, stride=1, shared=0.0, sizes=0.3, past=24):
    """statsforecast's table of the true forecasts of autoregressive series, after their history as train rows.

    `shared` is the part of each shock's variance that all series have in common, and `sizes` how their scales differ.
    """
    length = past + (cutoffs - 1) * stride + horizons
    shocks = np.sqrt(shared) * rng.normal(size=length) + np.sqrt(1 - shared) * rng.normal(size=(series, length))
    moves = shocks.copy()
    moves[:, 0] /= np.sqrt(1 - MEMORY**2)
    for step in range(1, length):
        moves[:, step] += MEMORY * moves[:, step - 1]
    scale = rng.lognormal(-(sizes**2) / 2, sizes, series)
    labels = scale[:, None] * (20 + moves)

    which, window, ahead = (index.ravel() for index in np.indices((series, cutoffs, horizons)))
    cutoff, ahead = past - 1 + window * stride, ahead + 1
    forecast = scale[which] * (20 + MEMORY**ahead * moves[which, cutoff])
    reach = scale[which] * norm.ppf(0.9) * error_spread(ahead)
    forecasts = pl.DataFrame(
        {"unique_id": which, "ds": cutoff + ahead, "cutoff": cutoff, "y": labels[which, cutoff + ahead]}
        | {"model": forecast, "model-lo-80": forecast - reach, "model-hi-80": forecast + reach}
    )
    which, step = (index.ravel() for index in np.indices((series, past)))
    history = pl.DataFrame({"unique_id": which, "ds": step, "y": labels[which, step]})
    parts = [forecasts.with_columns(partition=pl.lit("test")), history.with_columns(partition=pl.lit("train"))]
    return pl.concat(parts, how="diagonal").with_columns((pl.col("ds", "cutoff") + 19_000).cast(pl.Date))


def error_spread(ahead):
    """The standard deviation of the true forecast's error, in a series of scale 1."""
    return np.sqrt((1 - MEMORY ** (2 * ahead)) / (1 - MEMORY**2))


def table(seed, rows):
    frame = backtest(np.random.default_rng(seed), series=rows // 50, cutoffs=20, horizons=2, stride=2, past=10)
    is_early = pl.col("cutoff") < pl.col("cutoff").median().cast(pl.Date) - pl.duration(days=10)
    return frame.with_columns(partition=pl.when(is_early).then(pl.lit("validation")).otherwise("partition"))


def with_rival(frame):
    return frame.with_columns(rival=pl.col("model") + 2)


def _label_at(frame, date):
    """The frame with the label of each row's series on another date, as its forecast."""
    labels = frame.select("unique_id", at="ds", copy="y").unique()
    joined = frame.with_columns(at=date).join(labels, on=["unique_id", "at"], how="left")
    return joined.select("unique_id", "ds", "cutoff", "y", "partition", model="copy")


def _narrowed(frame):
    return frame.with_columns((pl.col("model-lo-80", "model-hi-80") + pl.col("model")) / 2)


# By check and fault, what plants it in a backtest.
FAULTS = {
    ("interval-coverage", "half as wide"): _narrowed,
    ("interval-coverage", "ends swapped"): lambda frame: frame.rename(
        {"model-lo-80": "model-hi-80", "model-hi-80": "model-lo-80"}
    ),
    ("copied-label", "the day before"): lambda frame: _label_at(frame, pl.col("ds") - pl.duration(days=1)),
    ("no-skill", "the label at the cutoff"): lambda frame: _label_at(frame, pl.col("cutoff")),
    ("no-skill", "a noisy model"): lambda frame: frame.with_columns(
        pl.col("model") + np.random.default_rng(0).normal(0, 1.6, len(frame))
    ),
    ("history-mismatch", "logarithms"): lambda frame: frame.with_columns(
        pl.when(partition="train").then(pl.col("y").log()).otherwise("y").alias("y")
    ),
    ("time-leak", "a late cutoff"): lambda frame: frame.with_columns(pl.col("cutoff") + pl.duration(days=1)),
    ("too-good", "the label leaked"): lambda frame: frame.with_columns(
        model=0.98 * pl.col("y") + 0.02 * pl.col("model")
    ),
}
