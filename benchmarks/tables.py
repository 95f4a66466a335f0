"""The tables that the speed benchmark times. Each shape gives its table and the audit's options."""

import numpy as np
import polars as pl
from scipy.special import expit, softmax

COSTS = {"cost_fn": 100, "cost_fp": 10}


def binary(rows, centre=-2.8):
    rng = np.random.default_rng(1)
    score = expit(rng.normal(centre, 1.5, rows))
    partition = pl.Series(["train", "validation", "test"]).gather(rng.choice(3, rows, p=[0.6, 0.2, 0.2]))
    return pl.DataFrame(
        {"partition": partition, "y_true": (rng.random(rows) < score).astype(np.int64), "y_score": score}
    )


def regression(rows):
    rng = np.random.default_rng(2)
    predicted = rng.lognormal(4, 0.5, rows)
    return binary(rows).select("partition", y_true=predicted * rng.lognormal(0, 0.2, rows), y_pred=predicted), {}


def multiclass(rows, classes):
    rng = np.random.default_rng(3)
    logits = rng.normal(0, 2.5, (classes, rows))
    label = pl.Series([f"c{code}" for code in range(classes)]).gather(
        (logits + rng.gumbel(size=logits.shape)).argmax(0)
    )
    return binary(rows).select(
        "partition", y_true=label, **{f"p_c{k}": p for k, p in enumerate(softmax(logits, 0))}
    ), {}


def with_columns(rows, options, **makers):
    rng = np.random.default_rng(4)
    return binary(rows).with_columns(**{name: make(rng) for name, make in makers.items()}), COSTS | options


def words(rows, count):
    return lambda rng: pl.Series([f"group {n}" for n in range(count)]).gather(rng.integers(count, size=rows))


def grouped(rows):
    return with_columns(
        rows,
        {"slice": ["a", "b", "c"], "time": "day"},
        a=words(rows, 5),
        b=words(rows, 20),
        c=lambda rng: rng.normal(size=rows),
        day=lambda rng: pl.Series(rng.integers(19_000, 19_365, rows)).cast(pl.Date),
    )


def models(rows):
    noisier = {name: lambda rng: pl.col("y_score") * pl.Series(rng.uniform(0.5, 1, rows)) for name in "bc"}
    return with_columns(rows, {"score": ["y_score", "b", "c"]}, **noisier)


# The multiclass shapes have as many cells as the binary table of `rows` rows.
SHAPES = {
    "binary": lambda rows: (binary(rows), COSTS),
    "balanced, all test": lambda rows: (binary(rows, 0).drop("partition"), COSTS),
    "regression": regression,
    "10 classes, same cells": lambda rows: multiclass(rows * 3 // 12, 10),
    "100 classes, same cells": lambda rows: multiclass(rows * 3 // 102, 100),
    "weights": lambda rows: with_columns(rows, {"weight": "w"}, w=lambda rng: rng.lognormal(size=rows)),
    "entities": lambda rows: with_columns(rows, {"entity": "e"}, e=lambda rng: rng.integers(rows // 20, size=rows)),
    "3 slice columns and time": grouped,
    "3 models": models,
    "text labels": lambda rows: (
        binary(rows).with_columns(pl.col("y_true").replace_strict({0: "stayed", 1: "left"})),
        COSTS | {"positive": "left"},
    ),
    "string ids": lambda rows: with_columns(
        rows, {"id": "id"}, id=lambda _: pl.format("customer-{}", pl.int_range(rows))
    ),
    "30 unused columns": lambda rows: with_columns(
        rows, {}, **{f"x{n}": lambda _: pl.col("y_score").round(2) for n in range(30)}
    ),
    "CSV": lambda rows: (binary(rows), COSTS),
}


# The other tasks and features


def outcomes(rng, shape):
    """Labels, and the scores that they were drawn from."""
    score = expit(rng.normal(-1.5, 1.5, shape))
    return (rng.random(shape) < score).astype(np.int8), score


def forecast(count):
    """A backtest of this many series, each with 4 cutoffs of 28 days and an 80% band."""
    rng = np.random.default_rng(1)
    series, window, step = np.indices((count, 4, 28)).reshape(3, -1)
    level, cutoff = rng.gamma(2, 20, count)[series], np.datetime64("2026-01-01") + 28 * window
    keys = {"unique_id": series, "ds": cutoff + step + 1, "cutoff": cutoff, "y": rng.normal(level, 5)}
    return pl.DataFrame(keys | {"m": level, "m-lo-80": level - 6.4, "m-hi-80": level + 6.4}), {}


def ranking(count):
    """This many lists of 100 items."""
    query, item = np.indices((count, 100)).reshape(2, -1)
    label, score = outcomes(np.random.default_rng(1), len(query))
    table = pl.DataFrame({"label": label, "score": score, "query": query, "item": item})
    return table, {"group": "query", "item": "item"}


def multilabel(rows, labels=20):
    label, score = outcomes(np.random.default_rng(1), (rows, labels))
    columns = {f"{kind}_{k}": cells[:, k] for kind, cells in (("label", label), ("prob", score)) for k in range(labels)}
    return pl.DataFrame(columns), {}


def survival(rows):
    rng = np.random.default_rng(1)
    hazard = rng.lognormal(-8, 0.8, rows)
    event, leaving = rng.exponential(1 / hazard), rng.uniform(0, 4000, rows)
    followed = {"days": np.ceil(np.minimum(event, leaving)), "event": (event <= leaving).astype(np.int64)}
    table = pl.DataFrame(followed | {"risk": -np.expm1(-1826 * hazard)})
    return table, {"duration": "days", "label": "event", "score": "risk", "at": 1826}


def pending(rows):
    """The first fifth of the rows has labels."""
    label, score = outcomes(np.random.default_rng(1), rows)
    known = pl.int_range(rows) < rows // 5
    split = pl.when(known).then(pl.lit("validation")).otherwise(pl.lit("test"))
    table = pl.select(split=split, label=pl.when(known).then(pl.Series(label)), score=pl.Series(score))
    return table, {"threshold": 0.5}


def spots(rows, features=12):
    rng = np.random.default_rng(1)
    label, score = outcomes(rng, rows)
    columns = {f"x_{k}": rng.integers(0, 8, rows) for k in range(features)}
    return pl.DataFrame({"label": label, "score": score} | columns), {"feature": ["x_*"]}


def as_exported(case, *keys):
    """The same table with its rows shuffled and text for its keys."""
    table, options = case
    named = (pl.format(f"{key}-{{}}", key).alias(key) for key in keys)
    return table.with_columns(named).sample(fraction=1, shuffle=True, seed=5), options


# By job: the specialist library, and the table on which we meet it.
SPECIALISTS = {
    "forecast": ("utilsforecast", lambda: forecast(30_000)),
    "multilabel": ("scikit-learn", lambda: multilabel(500_000)),
    "ranking": ("pytrec_eval", lambda: ranking(50_000)),
    "survival": ("lifelines", lambda: survival(1_000_000)),
    "pending": ("NannyML", lambda: pending(1_000_000)),
    "spots": ("sliceline", lambda: spots(200_000)),
}
FEATURES = {
    "forecast, shuffled, text keys": lambda rows: as_exported(forecast(rows // 112), "unique_id"),
    "ranking, shuffled, text keys": lambda rows: as_exported(ranking(rows // 100), "query", "item"),
    "20 labels": multilabel,
    "survival": survival,
    "unlabelled rows": pending,
    "12 features": spots,
    "protected groups": lambda rows: with_columns(rows, {"protected": "g", "favourable": "0"}, g=words(rows, 4)),
}
