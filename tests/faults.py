"""Honest prediction tables, and the same tables with one fault planted. The tests use these too.

A maker takes a random generator, the rows in each partition and, for a fault, its strength. It gives a table and the
audit's options.
"""

import datetime as dt

import numpy as np
import polars as pl
import ranking_faults
from scipy.special import expit, logit, softmax
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestClassifier
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import precision_recall_curve, recall_score
from sklearn.tree import DecisionTreeClassifier
from specimens import forecast, survival

COSTS = {"cost_fn": 100, "cost_fp": 10}
TEST, TRAIN = pl.col("partition") == "test", pl.col("partition") == "train"


def frame(rng, rows, **columns):
    """Three partitions in order of time, with ids and a region."""
    index = np.arange(3 * rows)
    common = {
        "partition": pl.Series(["train", "validation", "test"]).gather(index // rows),
        "id": index,
        "day": pl.Series(index * 180 // rows + (dt.date(2024, 1, 1) - dt.date(1970, 1, 1)).days).cast(pl.Date),
        "region": pl.Series(list("abcde")).gather(rng.integers(5, size=3 * rows)),
    }
    return pl.DataFrame(common | columns)


def binary(rng, rows, centre=None, spread=None, offsets=0.0):
    """Calibrated scores, with 5% to 40% positives and an AUC of about 0.77 to 0.88."""
    centre = rng.uniform(-3.3, -0.6) if centre is None else centre
    risk = expit(rng.normal(centre, spread or rng.uniform(1.2, 2.1), 3 * rows) + offsets)
    return frame(rng, rows, y_true=rng.random(3 * rows) < risk, y_score=risk)


def multiclass(rng, rows, sharpness=1.0):
    classes = rng.integers(3, 8)
    logits = rng.normal(size=(3 * rows, classes)) * rng.uniform(1.6, 2.6)
    label = (logits + rng.gumbel(size=logits.shape)).argmax(1)
    columns = {f"p_c{code}": column for code, column in enumerate(softmax(logits * sharpness, axis=1).T)}
    names = pl.Series([f"c{code}" for code in range(classes)])
    return frame(rng, rows, y_true=names.gather(label), y_pred=names.gather(logits.argmax(1)), **columns)


def regression(rng, rows):
    predicted = rng.normal(100, 15, 3 * rows)
    return frame(rng, rows, y_true=predicted + rng.uniform(4, 10) * rng.standard_t(8, 3 * rows), y_pred=predicted)


def best_f1(table, partition):
    rows = table.filter(partition=partition)
    precision, recall, cuts = precision_recall_curve(rows["y_true"], rows["y_score"])
    return float(cuts[np.argmax((precision * recall / (precision + recall + 1e-300))[:-1])])


def stored(table, cut):
    return table.with_columns(y_pred=pl.col("y_score") >= cut)


def rescored(table, change, where=True):
    changed = pl.Series(change(table["y_score"].to_numpy()))
    return table.with_columns(y_score=pl.when(where).then(changed).otherwise("y_score"))


def blurred(rng, table, share, where, column="y_score"):
    """Swaps a share of some rows' outputs for other rows'."""
    swapped = pl.Series(rng.random(table.height) < share) & where
    return table.with_columns(
        pl.when(swapped).then(pl.col(column).shuffle(rng.integers(1e9))).otherwise(column).alias(column)
    )


def fitted(rng, rows, model, leak=False, task="binary"):
    features = rng.normal(size=(3 * rows, 6))
    signal = features @ [1.2, -0.9, 0.7, 0.4, 0, 0]
    label = (
        rng.random(3 * rows) < expit(signal - 1) if task == "binary" else 50 + 5 * signal + rng.normal(0, 4, 3 * rows)
    )
    features[:, -1] += 8 * label * leak
    model.fit(features[:rows], label[:rows])
    output = (
        {"y_score": model.predict_proba(features)[:, 1]} if task == "binary" else {"y_pred": model.predict(features)}
    )
    return frame(rng, rows, y_true=label, **output)


def forest():
    return RandomForestClassifier(25, min_samples_leaf=5, random_state=0)


def _tuned_on_validation(rng, rows):
    table = binary(rng, rows)
    cut = best_f1(table, "validation")
    return (table, {"threshold": cut}) if rng.random() < 0.5 else (stored(table, cut), {})


def _reported_in_full(rng, rows):
    table = stored(binary(rng, rows), 0.5)
    test = table.filter(TEST)
    claims = {
        "accuracy": (test["y_true"] == test["y_pred"]).mean(),
        "recall": recall_score(test["y_true"], test["y_pred"], zero_division=0),
    }
    return table, {"claim": {name: f"{value:.3f}" for name, value in claims.items()}}


def _base_rates_differ(rng, rows):
    region = rng.integers(6, size=3 * rows)
    table = binary(rng, rows, centre=-1.5, offsets=np.linspace(-1.2, 1.2, 6)[region])
    table = table.with_columns(region=region)
    return (table if rng.random() < 0.5 else stored(table, 0.5).drop("y_score")), {
        "slice": "region",
        "time": "day",
        "id": "id",
    }


def _protected(rng, rows, offset=0.0):
    """One group's log odds are raised by the offset. The scores are calibrated in both."""
    group = rng.random(3 * rows) < 0.3
    table = binary(rng, rows, centre=-1.2, offsets=offset * group).with_columns(group=np.where(group, "b", "a"))
    return table, {"protected": "group", "favourable": False, "threshold": 0.35}


def _entities(rng, rows):
    entity = np.arange(3 * rows) // 5
    table = binary(rng, rows, centre=-1, offsets=rng.normal(0, 0.8, entity[-1] + 1)[entity])
    table = table.with_columns(
        entity=entity + 10**8 * (np.arange(3 * rows) // rows), weight=rng.lognormal(0, 0.5, 3 * rows)
    )
    return table, {"entity": "entity", "weight": "weight", "slice": "region"} | COSTS


def graded(rng, rows, factor=1.0, swapped=False):
    """Five grades of the score. The stated risks are divided by `factor`; `swapped` exchanges two grades' risks."""
    table = binary(rng, rows, centre=-2).filter(TEST)
    risk = table["y_score"].to_numpy()
    grade = np.digitize(risk, [0.04, 0.1, 0.2, 0.4])
    stated = np.array([risk[grade == code].mean() for code in range(5)])[[0, 3, 2, 1, 4] if swapped else range(5)]
    columns = {"rating": np.array(["AAA", "AA", "A", "BB", "B"])[grade], "y_score": stated[grade] / factor}
    return table.with_columns(**columns), {"grade": "rating"}


GROUPED = {"slice": "region", "time": "day"}
HONEST = {
    "costs, slices and time": lambda rng, rows: (binary(rng, rows), COSTS | GROUPED),
    "tuned on validation": _tuned_on_validation,
    "a policy threshold": lambda rng, rows: (binary(rng, rows), {"threshold": rng.choice([0.2, 0.25, 0.3, 0.35, 0.4])}),
    "reported in full": _reported_in_full,
    "base rates differ by slice": _base_rates_differ,
    "protected groups alike": _protected,
    "entities and weights": _entities,
    "rating grades": graded,
    "multiclass": lambda rng, rows: (multiclass(rng, rows), GROUPED),
    "regression": lambda rng, rows: (regression(rng, rows), GROUPED),
}
HONEST_FITTED = {
    "logistic regression": lambda rng, rows: (fitted(rng, rows, LogisticRegression()), COSTS | GROUPED),
    "calibrated forest": lambda rng, rows: (
        fitted(rng, rows, CalibratedClassifierCV(forest(), cv=3, ensemble=False)),
        GROUPED,
    ),
    "boosted regression": lambda rng, rows: (
        fitted(rng, rows, HistGradientBoostingRegressor(max_iter=40), task="regression"),
        GROUPED,
    ),
}


def _tuned(partition):
    def make(rng, rows, how):
        table = fitted(rng, rows, forest()) if how == "forest" else binary(rng, rows)
        cut = best_f1(table, partition)
        return (stored(table, cut), {}) if how == "stored" else (table, {"threshold": cut})

    return make


def _false_claim(rng, rows, slip):
    table = stored(binary(rng, rows, centre=-1.4), 0.5)
    part = table.filter(TRAIN if slip == "train" else TEST)
    columns = [part["y_true"], part["y_pred"]]
    return table, {"claim": {"recall": f"{recall_score(*columns[:: -1 if slip == 'swapped' else 1]):.4f}"}}


def _confidence(rng, rows, kept):
    table = rescored(stored(binary(rng, rows), 0.5), lambda score: np.maximum(score, 1 - score))
    return (table if kept == "with predictions" else table.drop("y_pred")), {}


def _shared(column):
    def make(rng, rows, share):
        keys = np.arange(3 * rows)
        keys[-max(1, int(share * rows)) :] -= 2 * rows
        return binary(rng, rows).with_columns(key=keys), {column: "key"}

    return make


def _copied(rng, rows, share):
    table = binary(rng, rows)
    return pl.concat([table, table.tail(int(share * rows))]), {"id": "id"}


def _entities_in_folds(rng, rows, share):
    """Five rows to an entity and five folds. A share of the rows goes to a fold drawn at random."""
    entity = np.arange(3 * rows) // 5
    fold = np.where(rng.random(3 * rows) < share, rng.integers(5, size=3 * rows), entity % 5)
    table = binary(rng, rows).drop("partition").with_columns(entity=entity, fold=fold)
    return table, {"entity": "entity", "fold": "fold"}


def _reviewed(rng, rows, share):
    """The flagged rows, and a share of the others."""
    table = binary(rng, rows, centre=-1).filter(TEST)
    return table.filter((pl.col("y_score") >= 0.3) | pl.Series(rng.random(rows) < share)), {"threshold": 0.3}


def _shrunk(where):
    def make(rng, rows, factor):
        scores = pl.col("y_score") / pl.when(where).then(factor).otherwise(1)
        table = binary(rng, rows, rng.uniform(-2, -0.6)).with_columns(scores)
        return table.filter(TEST), GROUPED | {"threshold": 0.3}

    return make


def _shifted(rng, rows, shift):
    return binary(rng, rows, offsets=shift * (np.arange(3 * rows) >= 2 * rows)), {}


def _declining(rng, rows, share):
    """A judge that gives no answer for this share of the rows."""
    table = stored(binary(rng, rows, centre=0), 0.5).drop("y_score")
    return table.with_columns(pl.when(pl.Series(rng.random(3 * rows) >= share)).then("y_pred")), {"abstain": True}


def _weak_class(rng, rows, share):
    table = multiclass(rng, rows).select("partition", "y_true", "y_pred")
    lost = (pl.col("y_true") == "c0") & pl.Series(rng.random(table.height) < share)
    return table.with_columns(y_pred=pl.when(lost).then(pl.lit("c1")).otherwise("y_pred")), {}


def _changed_errors(rng, rows, change):
    table = regression(rng, rows)
    errors = (table["y_true"] - table["y_pred"]).to_numpy()
    return table.with_columns(y_pred=pl.col("y_true") - pl.Series(change(errors, table)))


def _noisier(where):
    return lambda rng, rows, factor: (
        _changed_errors(rng, rows, lambda errors, table: errors * np.where(table.select(where).to_series(), factor, 1)),
        GROUPED,
    )


def with_features(rng, table):
    """Five numbers and a category that have nothing to do with the model."""
    numbers = {f"x_{index}": rng.normal(size=table.height) for index in range(5)}
    return table.with_columns(**numbers, x_shop=rng.choice(list("pqrs"), table.height))


SPOT = (pl.col("x_0") >= 0.3) & (pl.col("x_shop") == "q")  # a tenth of the rows
FEATURES = {"feature": "x_*"}


def noisy_spot(rng, rows, factor):
    table = with_features(rng, regression(rng, rows))
    errors = (pl.col("y_pred") - pl.col("y_true")) * pl.when(SPOT).then(factor).otherwise(1)
    return table.with_columns(y_pred=pl.col("y_true") + errors), FEATURES


def blurred_spot(rng, rows, share):
    return blurred(rng, with_features(rng, binary(rng, rows, -0.7, 2.5)), share, SPOT), FEATURES


def doubtful_spot(rng, rows):
    """The risks are right everywhere. They lie near one half in a spot, and one feature follows them."""
    table = with_features(rng, frame(rng, rows))
    risk = expit(rng.normal(-1, 2, table.height) * np.where(table.select(SPOT).to_series(), 0.1, 1))
    return table.with_columns(y_true=rng.random(table.height) < risk, y_score=risk, x_risk=logit(risk)), FEATURES


def _crossing(rng, rows, width):
    label = rng.random(3 * rows) < 0.3
    scores = {
        name: expit(rng.normal(size=3 * rows) * np.where(label, sd, 1) + label * np.hypot(1, sd) * 0.8)
        for name, sd in (("a", width), ("b", 1 / width))
    }
    return frame(rng, rows, y_true=label, **scores), {"score": ["a", "b"]}


def _twins(rng, rows, noise):
    table = binary(rng, rows)
    twins = {name: expit(logit(table["y_score"].to_numpy()) + rng.normal(0, noise, table.height)) for name in "ab"}
    return table.with_columns(**twins), {"score": ["a", "b"]}


def _missing(rng, rows, share):
    table = binary(rng, rows)
    return table.with_columns(
        y_score=pl.when(pl.Series(rng.permutation(table.height) >= share * table.height)).then("y_score")
    ), {}


def _recentred(rng, rows, change):
    return regression(rng, rows).with_columns(change(pl.col("y_true", "y_pred") - 100)), {"task": "regression"}


def by_entity(rng, rows, known, task="binary"):
    """Ten rows to an entity. The model knows each entity's level, and the share `known` of what sets its rows apart."""
    entity = np.arange(3 * rows) // 10
    columns = 3 if task == "multiclass" else 1
    level, own = rng.normal(0, 1.3, (entity[-1] + 1, columns))[entity], rng.normal(size=(3 * rows, columns))
    signal = level + known * own
    if task == "binary":
        outputs = {"y_true": rng.random(3 * rows) < expit(signal[:, 0]), "y_score": expit(signal[:, 0])}
    elif task == "multiclass":
        label = pl.Series(["a", "b", "c"]).gather((signal + rng.gumbel(size=signal.shape)).argmax(1))
        outputs = {"y_true": label} | dict(zip(["p_a", "p_b", "p_c"], softmax(signal, axis=1).T, strict=True))
    else:
        outputs = {"y_true": 50 + (level + own)[:, 0] + rng.normal(0, 0.3, 3 * rows), "y_pred": 50 + signal[:, 0]}
    return frame(rng, rows, user=entity, **outputs).filter(TEST), {"entity": "user"}


def _moved(rng, rows, shift):
    table, options = _shifted(rng, rows, shift)
    return table.filter(TRAIN | TEST), options


def calibrated(rng, rows, how, partition="test"):
    """Overconfident scores, recalibrated on one partition."""
    table = binary(rng, rows, rng.uniform(-2, -0.6))
    logits, label = 1.5 * logit(table["y_score"].to_numpy()), table["y_true"].to_numpy()
    chosen = (table["partition"] == partition).to_numpy()
    if how == "isotonic":
        scores = IsotonicRegression(out_of_bounds="clip").fit(logits[chosen], label[chosen]).predict(logits)
    else:
        model = LogisticRegression(fit_intercept=how == "sigmoid", C=1 if how == "sigmoid" else 1e9, tol=1e-6)
        scores = model.fit(logits[chosen, None], label[chosen]).predict_proba(logits[:, None])[:, 1]
    return table.with_columns(y_score=scores), {}


def refitted(rng, rows, model, picks=None, on_all=False):
    """A model fitted on the train rows, or on all. `picks` chooses rows by their labels before they are split."""
    features = rng.normal(size=(3 * rows, 6))
    signal, classifies = features @ [1.2, -0.9, 0.7, 0.4, 0, 0], hasattr(model, "predict_proba")
    label = rng.random(3 * rows) < expit(signal - 2.5) if classifies else 50 + 5 * signal + rng.normal(0, 4, 3 * rows)
    if picks:
        picked = rng.permutation(picks(label))
        features, label = features[picked], label[picked]
    model.fit(features[: None if on_all else rows], label[: None if on_all else rows])
    output = {"y_score": model.predict_proba(features)[:, 1]} if classifies else {"y_pred": model.predict(features)}
    return frame(rng, rows, y_true=label, **output).drop("id"), {}


def _linear(task):
    return Ridge() if task == "regression" else LogisticRegression()


def _duplicated(rng, rows, task):
    return refitted(rng, rows, _linear(task), lambda label: np.arange(len(label)) % int(0.75 * len(label)))


def _oversampled(rng, rows, model):
    def picks(label):
        half = len(label) // 2
        return np.r_[rng.choice(np.flatnonzero(label)[: half // 15], half), np.flatnonzero(~label)[: len(label) - half]]

    return refitted(rng, rows, RandomForestClassifier(30, random_state=0) if model == "forest" else _linear(""), picks)


def _balanced(rng, rows, where):
    table = binary(rng, rows, centre=-1.5)
    place = pl.int_range(pl.len()).over("partition", "y_true")
    return table.filter(
        (place < pl.col("y_true").sum().over("partition")) | ~{"test": TEST, "all": TEST | ~TEST}[where]
    ), {}


def _trimmed(rng, rows, share):
    error = (pl.col("y_true") - pl.col("y_pred")).abs()
    return regression(rng, rows).filter(~TEST | (error <= error.filter(TEST).quantile(1 - share))), {}


def _swapped(rng, rows, count):
    names = [f"p_c{code}" for code in range(count)]
    return multiclass(rng, rows).drop("y_pred").rename(dict(zip(names, names[1:] + names[:1], strict=True))), {}


def _rescaled(rng, rows, how):
    def stretched(score):
        margin = logit(score)
        return (margin - margin[-rows:].min()) / np.ptp(margin[-rows:])

    changes = {"sigmoid": expit, "softmax": lambda score: expit(2 * score - 1), "min-max": stretched}
    return rescored(binary(rng, rows, centre=-1), changes[how]).filter(TEST), {}


def _filled(rng, rows, share):
    return rescored(binary(rng, rows, centre=-0.6), lambda score: score * (rng.random(3 * rows) >= share)), {}


def _in_other_units(rng, rows, how):
    output = pl.col("y_pred")
    changes = {"log": output.log(), "standardised": (output - 100) / 17, "cents": output * 100}
    return regression(rng, rows).with_columns(changes[how]), {}


LATE, REGION = pl.col("id") >= pl.len() * 5 / 6, pl.col("region") == "a"


# By check and fault: the maker, what its strength means, the strengths from faint up, and how many of them are clear.
def _latest_unlabelled(rng, rows, factor):
    """The last third of the test rows have no label yet, and their scores are scaled."""
    is_new = pl.col("id") >= 3 * rows - rows // 3
    table = binary(rng, rows, rng.uniform(-1.5, -0.6)).with_columns(
        y_true=pl.when(~is_new).then("y_true"), y_score=pl.col("y_score") * pl.when(is_new).then(factor).otherwise(1)
    )
    return table, {"time": "day", "threshold": 0.3}


def _shrunk_and_stored(rng, rows, factor):
    table, options = _shrunk(REGION)(rng, rows, factor)
    return stored(table, options["threshold"]).drop("y_score"), GROUPED


# By check and fault: `make(rng, rows, strength)`, what the strength means, the strengths to try, and how many of the
# last of those are clear faults.
FAULTS = {
    ("output-drift", "the unlabelled rows' scores shrunk"): (_latest_unlabelled, "factor", [0.6, 0.25], 1),
    ("accuracy-alone", "accuracy claimed"): (
        lambda rng, rows, centre: (binary(rng, rows, centre, 1.5), {"claim": "accuracy"}),
        "mean logit",
        [-1.3, -2.5],
        1,
    ),
    ("roc-alone", "AUC claimed"): (
        lambda rng, rows, centre: (binary(rng, rows, centre, 1.5), {"claim": "auc"}),
        "mean logit",
        [-5.3, -6],
        1,
    ),
    ("claim-mismatch", "a wrong recall"): (_false_claim, "slip", ["swapped", "train"], 2),
    ("threshold-on-test", "best F1"): (_tuned("test"), "cut", ["given", "stored", "forest"], 3),
    ("threshold-on-train", "best F1"): (_tuned("train"), "cut", ["given", "stored", "forest"], 3),
    ("threshold-costly", "0.5 in use"): (
        lambda rng, rows, miss: (
            binary(rng, rows, rng.uniform(-2.5, -0.6)),
            {"threshold": 0.5, "cost_fn": miss, "cost_fp": 1},
        ),
        "miss cost",
        [2, 4, 10],
        1,
    ),
    ("threshold-unstable", "few positives"): (
        lambda rng, rows, events: (binary(rng, rows, logit(events / rows) - 1, 1.5), {}),
        "positives",
        [40, 15],
        0,
    ),
    ("prediction-score-mismatch", "swapped predictions"): (
        lambda rng, rows, share: (blurred(rng, stored(binary(rng, rows), 0.3), share, True, "y_pred"), {}),
        "share",
        [0.002, 0.05],
        1,
    ),
    ("no-skill", "shuffled scores"): (
        lambda rng, rows, share: (blurred(rng, binary(rng, rows), share, True), {}),
        "share",
        [0.9, 1],
        1,
    ),
    ("no-skill", "shuffled classes"): (
        lambda rng, rows, share: (
            blurred(rng, multiclass(rng, rows)["partition", "y_true", "y_pred"], share, True, "y_pred"),
            {},
        ),
        "share",
        [1],
        1,
    ),
    ("no-skill", "shuffled amounts"): (
        lambda rng, rows, share: (blurred(rng, regression(rng, rows), share, True, "y_pred"), {}),
        "share",
        [0.5, 1],
        1,
    ),
    ("labels-as-scores", "rounded scores"): (
        lambda rng, rows, cut: (rescored(binary(rng, rows), lambda score: 1.0 * (score >= cut)), {}),
        "cut",
        [0.3],
        1,
    ),
    ("inverted-scores", "1 - score"): (
        lambda rng, rows, spread: (rescored(binary(rng, rows, spread=spread), lambda score: 1 - score), {}),
        "logit spread",
        [0.3, 1.2],
        1,
    ),
    ("score-is-confidence", "max(p, 1 - p)"): (_confidence, "stored", ["with predictions", "alone"], 2),
    ("scores-not-probabilities", "logits"): (
        lambda rng, rows, scale: (rescored(binary(rng, rows), lambda score: scale * logit(score)), {}),
        "scale",
        [1],
        1,
    ),
    ("miscalibrated", "too high"): (
        lambda rng, rows, shift: (rescored(binary(rng, rows), lambda score: expit(logit(score) + shift)), {}),
        "logit shift",
        [0.3, 0.5, 0.8],
        1,
    ),
    ("miscalibrated", "too extreme or timid"): (
        lambda rng, rows, factor: (rescored(binary(rng, rows), lambda score: expit(factor * logit(score))), {}),
        "logit factor",
        [1.3, 1.8, 0.55],
        2,
    ),
    ("miscalibrated", "many classes"): (
        lambda rng, rows, factor: (multiclass(rng, rows, factor), {}),
        "logit factor",
        [1.3, 1.8],
        1,
    ),
    ("miscalibrated", "class weights in a fit"): (
        lambda rng, rows, weight: (fitted(rng, rows, LogisticRegression(class_weight={0: 1, 1: weight})), {}),
        "weight",
        [1.5, 3],
        1,
    ),
    ("too-good", "the label is a feature"): (
        lambda rng, rows, _: (fitted(rng, rows, LogisticRegression(), leak=True), {}),
        "model",
        ["logistic"],
        1,
    ),
    ("no-holdout", "no test rows"): (
        lambda rng, rows, _: (binary(rng, rows).filter(~TEST), {}),
        "dropped",
        ["test"],
        1,
    ),
    ("overfit", "a fitted tree"): (
        lambda rng, rows, leaf: (fitted(rng, rows, DecisionTreeClassifier(min_samples_leaf=leaf, random_state=0)), {}),
        "leaf size",
        [40, 3],
        1,
    ),
    ("shared-rows", "repeated ids"): (_shared("id"), "share", [0.001], 1),
    ("shared-rows", "copies with no id"): (_duplicated, "task", ["binary", "regression"], 2),
    ("shared-rows", "oversampled first"): (_oversampled, "model", ["forest", "logistic"], 2),
    ("fitted-on-test", "calibrated on test"): (calibrated, "method", ["temperature", "sigmoid", "isotonic"], 3),
    ("fitted-on-test", "fitted on all rows"): (
        lambda rng, rows, task: refitted(rng, rows, _linear(task), on_all=True),
        "task",
        ["binary", "regression"],
        1,
    ),
    ("resampled-test", "negatives dropped"): (_balanced, "from", ["all", "test"], 1),
    ("trimmed-test", "worst errors dropped"): (_trimmed, "share", [0.01, 0.05], 1),
    ("classes-swapped", "columns rotated"): (_swapped, "columns", [2, 3], 2),
    ("misaligned-rows", "shuffled test scores"): (
        lambda rng, rows, _: (rescored(binary(rng, rows, centre=-1), rng.permutation, TEST), {}),
        "shuffled",
        ["test"],
        1,
    ),
    ("rescaled-scores", "rescaled"): (_rescaled, "by", ["min-max", "softmax", "sigmoid"], 3),
    ("filled-outputs", "failures scored 0"): (_filled, "share", [0.02, 0.1], 1),
    ("wrong-scale", "other units"): (_in_other_units, "units", ["cents", "standardised", "log"], 3),
    ("shared-entities", "repeated entities"): (_shared("entity"), "share", [0.001], 1),
    ("shared-entities", "folds drawn by row"): (_entities_in_folds, "share", [0.02, 1], 2),
    ("duplicate-rows", "padded test rows"): (_copied, "share", [0.005, 0.05], 2),
    ("selective-labels", "only alerts are reviewed"): (_reviewed, "others kept", [0.1, 0], 1),
    ("time-leak", "shuffled dates"): (
        lambda rng, rows, share: (blurred(rng, binary(rng, rows), share, TRAIN, "day"), {"time": "day"}),
        "share",
        [0.002, 0.05],
        1,
    ),
    ("partition-shift", "riskier test rows"): (_shifted, "logit shift", [0.4, 0.8], 1),
    ("partition-shift", "moved since the train rows"): (_moved, "logit shift", [0.4, 0.8], 1),
    ("no-skill-within-entities", "one score for each user"): (by_entity, "share known", [0], 1),
    ("no-skill-within-entities", "each series' mean"): (
        lambda rng, rows, known: by_entity(rng, rows, known, "regression"),
        "share known",
        [0],
        1,
    ),
    ("too-few-events", "few positives"): (
        lambda rng, rows, events: (binary(rng, rows, logit(events / rows) - 1, 1.5), {}),
        "positives",
        [25, 12],
        1,
    ),
    ("class-imbalance", "rare positives"): (
        lambda rng, rows, centre: (binary(rng, rows, centre, 1.5), {}),
        "mean logit",
        [-1.1, -2],
        1,
    ),
    ("class-absent", "a class left out"): (
        lambda rng, rows, name: (
            multiclass(rng, rows).filter((pl.col("y_true") != "c0") | (pl.col("partition") != name)),
            {},
        ),
        "of",
        ["train", "test"],
        2,
    ),
    ("rows-excluded", "missing scores"): (_missing, "share", [0.001], 1),
    ("mape-undefined", "labels around zero"): (
        lambda rng, rows, digits: _recentred(rng, rows, lambda column: column.round(digits)),
        "decimals",
        [9, 0],
        1,
    ),
    ("mpe-sign", "negative labels"): (
        lambda rng, rows, shift: _recentred(rng, rows, lambda column: column + shift),
        "mean",
        [0],
        1,
    ),
    ("systematic-bias", "a constant offset"): (
        lambda rng, rows, size: (_changed_errors(rng, rows, lambda errors, _: errors + size * errors.std()), {}),
        "in SDs",
        [0.2, 0.35],
        1,
    ),
    ("large-errors-dominate", "1% outliers"): (
        lambda rng, rows, size: (
            _changed_errors(rng, rows, lambda errors, _: errors * np.where(np.arange(3 * rows) % 100, 1, size)),
            {},
        ),
        "factor",
        [10, 25],
        1,
    ),
    ("weak-class", "a class taken for another"): (_weak_class, "share", [0.4, 0.7], 1),
    ("many-refusals", "a judge that declines"): (_declining, "share", [0.55, 0.8], 1),
    ("difference-within-noise", "twin models"): (_twins, "logit noise", [0.3], 0),
    ("crossing-roc", "unequal spreads"): (_crossing, "ratio", [1.3, 2], 1),
    ("adverse-impact", "one group scored higher"): (_protected, "log odds", [0.7, 1.6], 1),
    ("weak-slice", "shuffled scores in one of five"): (
        lambda rng, rows, share: (blurred(rng, binary(rng, rows, rng.uniform(-2, -0.6)), share, REGION), GROUPED),
        "share",
        [0.3, 0.6, 1],
        1,
    ),
    ("weak-spot", "larger errors where two conditions meet"): (noisy_spot, "factor", [1.5, 3], 1),
    ("weak-spot", "shuffled scores where two conditions meet"): (blurred_spot, "share", [0.5, 1], 1),
    ("weak-slice", "larger errors in one of five"): (_noisier(REGION), "factor", [1.3, 1.6], 1),
    ("weak-slice", "scores shrunk in one of five"): (_shrunk_and_stored, "factor", [1.5, 4], 1),
    ("miscalibrated-slice", "scores shrunk in one of five"): (_shrunk(REGION), "factor", [1.5, 2, 4], 1),
    ("grade-backtest", "risks understated"): (graded, "factor", [1.25, 1.6], 1),
    ("grade-backtest", "two grades swapped"): (
        lambda rng, rows, factor: graded(rng, rows, factor, True),
        "factor",
        [1],
        0,
    ),
    ("performance-drift", "scores shrunk, later half"): (_shrunk(LATE), "factor", [1.5, 4], 1),
    ("performance-drift", "shuffled scores, later half"): (
        lambda rng, rows, share: (blurred(rng, binary(rng, rows, rng.uniform(-2, -0.6)), share, LATE), GROUPED),
        "share",
        [0.25, 0.7],
        1,
    ),
    ("performance-drift", "larger errors, later half"): (_noisier(LATE), "factor", [1.25, 1.5], 1),
    **ranking_faults.FAULTS,
}
FAULTS |= survival.FAULTS


def _in_a_backtest(plant):
    """A forecast's fault, in a backtest of about so many rows. It has no strengths: it is there at 1, and not at 0."""

    def make(rng, rows, is_planted):
        frame = forecast.backtest(rng, series=max(5, rows // 48))
        return plant(frame) if is_planted else frame, {}

    return make


FAULTS |= {
    key: (_in_a_backtest(plant), "planted", [1], 1)
    for key, plant in forecast.FAULTS.items()
    if key[0] in ("interval-coverage", "copied-label", "history-mismatch")
}
