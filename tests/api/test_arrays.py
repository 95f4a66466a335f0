"""Values in place of column names: arrays, series, lists, matrices and mappings."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn import metrics
from support import close, every_figure, table, values

from evalreport import InputError, audit

FRAME = table(partitions=("test",), digits=6).drop("partition")
Y, P = FRAME["y_true"].to_numpy(), FRAME["y_score"].to_numpy()
OTHER = np.random.default_rng(1).permutation(P)
BOTH = np.column_stack([1 - P, P])
WORDS = np.array(["no", "yes"])[Y]
REGION = ["north", "south", "east"] * 100
MANY = table("multiclass", partitions=("test",))
PETS, SHARES = MANY["y_true"].to_numpy(), MANY.select("p_a", "p_b", "p_c", "p_d").to_numpy()
AUC = metrics.roc_auc_score(Y, P)
FORMS = {
    "numpy": np.asarray,
    "list": lambda column: np.asarray(column).tolist(),
    "tuple of scalars": lambda column: tuple(np.asarray(column)),
    "objects": lambda column: np.asarray(column).astype(object),
    "pandas": lambda column: pd.Series(column, index=np.arange(300)[::-1]),
    "pandas index": pd.Index,
    "categorical": pd.Categorical,
    "polars": pl.Series,
    "arrow": pa.array,
    "column vector": lambda column: np.asarray(column).reshape(-1, 1),
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_values_give_the_figures_of_the_same_table(form):
    rng = np.random.default_rng(0)
    columns = {
        "label": WORDS,
        "score": P,
        "partition": ["validation", "test"] * 150,
        "weight": rng.uniform(1, 2, 300),
        "id": np.arange(300),
        "entity": np.arange(300) % 100,
        "time": np.datetime64("2024-01-01T00:00:00", "us") + np.arange(300).astype("timedelta64[D]"),
        "slice": REGION,
        "cost_fn": rng.uniform(5, 9, 300),
    }
    expected = audit(pl.DataFrame(columns), **{name: name for name in columns}, cost_fp=1)
    found = audit(**{name: form(column) for name, column in columns.items()}, cost_fp=1)
    assert every_figure(found) == close(every_figure(expected))
    assert found.provenance.config == expected.provenance.config


@pytest.mark.parametrize("missing", [None, float("nan"), pd.NA])
def test_a_missing_value_in_a_list_is_missing(missing):
    found = audit(label=[missing, *WORDS[1:]], score=[*P[:-1], missing])
    assert (found.rows.used, values(found)["roc_auc"]) == (298, close(metrics.roc_auc_score(Y[1:-1], P[1:-1])))


def test_a_masked_value_is_missing():
    assert audit(label=Y, score=np.ma.masked_array(P, np.arange(300) < 7)).rows.used == 293


@pytest.mark.parametrize(
    ("score", "models"),
    [
        ({"new": P, "old": OTHER}, ["new", "old"]),
        (pd.DataFrame({"new": P, "old": OTHER}), ["new", "old"]),
        ([pl.Series("new", P), pd.Series(OTHER, name="old")], ["new", "old"]),
        ([P, OTHER.tolist()], ["score_1", "score_2"]),
    ],
)
def test_several_models(score, models):
    found = audit(label=Y, score=score)
    assert found.models == models
    assert [values(found, model=name)["roc_auc"] for name in models] == close([AUC, metrics.roc_auc_score(Y, OTHER)])


def test_scores_and_predictions_pair_by_name():
    found = audit(label=Y, score={"new": P, "old": OTHER}, prediction={"old": OTHER > 0.3, "new": P > 0.3})
    assert values(found, model="new")["accuracy"] == close(metrics.accuracy_score(Y, P > 0.3))


def test_series_that_share_a_name_stay_apart():
    found = audit(label=pd.Series(Y, name="late"), prediction=pd.Series(P > 0.5, name="Late"))
    assert values(found)["accuracy"] == close(metrics.accuracy_score(Y, P > 0.5))


@pytest.mark.parametrize("frame", [FRAME, FRAME.lazy(), FRAME.to_pandas(), FRAME.to_arrow(), FRAME.to_dict()])
def test_arrays_beside_a_table(frame):
    found = audit(frame, score=["y_score", OTHER], slice={"region": REGION})
    north = found.figure("roc_auc", slice={"region": "north"})
    assert (found.models, north.value) == (["y_score", "score_2"], close(metrics.roc_auc_score(Y[::3], P[::3])))


def test_a_list_of_strings_is_names_only_where_it_can_be(tmp_path):
    frame = FRAME.with_columns(north=pl.Series(REGION), south=pl.Series(REGION[::-1]), east=pl.lit("x"))
    frame.write_csv(tmp_path / "a.csv")
    (tmp_path / "a.toml").write_text('tables = ["a.csv"]')

    def slices(*table, **options):
        return {column for metric in audit(*table, **options).metrics for column in metric.slice or ()}

    assert slices(frame, slice=REGION) == {"slice"}
    assert slices(frame, slice=["north", "south"]) == {"north", "south"}
    assert slices(tmp_path / "a.csv", slice=["north"]) == slices(config=tmp_path / "a.toml", slice=["north"])
    assert slices(label=Y, score=P, slice={"store": Y * 7}, categorical=["store"]) == {"store"}
    assert audit(label=["a", "b"], prediction=["b", "a"], positive="a").rows.used == 2


@pytest.mark.parametrize(
    "options",
    [
        {"proba": SHARES, "classes": np.array(list("abcd"))},
        {"proba": SHARES[:, ::-1], "classes": list("dcba")},
        {"proba": SHARES.tolist(), "classes": list("abcd")},
        {"score": list(SHARES), "classes": list("abcd")},
        {"proba": pd.DataFrame(SHARES, columns=list("abcd"))[list("cadb")]},
        {"proba": pl.DataFrame(SHARES, schema=list("abcd")).select(list("cadb")), "classes": list("abcd")},
        {"proba": pd.DataFrame(SHARES), "classes": list("abcd")},
        {"proba": dict(zip("abcd", SHARES.T, strict=True))},
    ],
)
def test_class_probabilities(options):
    assert values(audit(label=PETS, **options))["log_loss"] == close(metrics.log_loss(PETS, SHARES))


@pytest.mark.parametrize(
    ("options", "positive"),
    [
        ({"label": Y, "score": BOTH}, 1),
        ({"label": Y == 1, "proba": BOTH}, 1),
        ({"label": Y * 1.0, "proba": BOTH, "classes": np.array([0.0, 1.0])}, 1),
        ({"label": Y, "score": BOTH, "positive": 0}, 0),
        ({"label": WORDS, "score": BOTH[:, ::-1], "classes": ["yes", "no"]}, 1),
        ({"label": WORDS, "proba": BOTH, "classes": ["no", "yes"], "positive": "no"}, 0),
    ],
)
def test_two_columns_give_the_positive_class_its_own(options, positive):
    expected = metrics.average_precision_score(positive == Y, BOTH[:, positive])
    assert values(audit(**options))["average_precision"] == close(expected)


def test_a_mapping_is_columns_or_partitions(tmp_path):
    columns = {"y_true": Y, "y_score": P}
    FRAME.write_csv(tmp_path / "a.csv")
    assert values(audit(columns))["roc_auc"] == close(AUC)
    assert audit({"y_true": list(WORDS), "y_pred": list(WORDS[::-1])}).rows.used == 300
    assert audit({"y_true": Y, "probability": BOTH}, score="probability").figure("auc").value == close(AUC)
    for train in ({"y_true": Y, "y_score": OTHER}, FRAME, [str(tmp_path / "a.csv")]):
        found = audit({"train": train, "test": columns})
        assert ([part.name for part in found.data.partitions], values(found)["roc_auc"]) == (
            ["train", "test"],
            close(AUC),
        )


@pytest.mark.parametrize("form", [pl.DataFrame, pd.DataFrame, dict])
def test_labels_in_memory_are_joined_by_id(form):
    outcomes = form({"request": np.arange(300)[:49:-1], "y_true": Y[:49:-1]})
    found = audit(pl.DataFrame({"request": range(300), "y_score": P}), labels=outcomes, id="request")
    assert (found.rows.used, values(found)["roc_auc"]) == (250, close(metrics.roc_auc_score(Y[50:], P[50:])))


def test_no_value_is_stored():
    ids = [f"patient-{index}" for index in range(300)]
    found = audit(label=Y.tolist(), score=P.tolist(), id=ids, slice=REGION)
    assert "patient-" not in found.to_json()
    assert "north" not in json.dumps(found.provenance.model_dump())


def test_a_fresh_index_pairs_with_any_rows_but_a_shuffle_of_its_own():
    held_out = pd.Series(Y, index=np.random.default_rng(0).permutation(900)[:300])
    assert values(audit(label=held_out, proba=pd.DataFrame(BOTH, columns=[0, 1])))["roc_auc"] == close(AUC)


SHUFFLED = pd.Series(P).sample(frac=1, random_state=0)


@pytest.mark.parametrize(
    ("frame", "options", "words"),
    [
        (None, {"label": Y, "score": P[1:]}, "score= has 299 rows, and label= has 300"),
        (FRAME, {"slice": REGION[1:]}, "slice= has 299 rows, and the table has 300"),
        ({"y_true": Y, "y_score": P[1:]}, {}, "column 'y_score' has 299 rows"),
        (None, {"label": pd.Series(Y), "score": SHUFFLED}, "different orders"),
        (FRAME.to_pandas(), {"score": SHUFFLED}, "different orders"),
        ({"y_true": pd.Series(Y), "y_score": SHUFFLED}, {}, "different orders"),
        (None, {"label": pd.Series(Y, range(1, 301)), "score": pd.Series(P, range(2, 302))}, "indexes .* differ"),
        (None, {"label": PETS, "proba": SHARES, "classes": list("abc")}, "4 columns, and classes= names 3"),
        (None, {"label": PETS, "proba": SHARES, "classes": list("abca")}, "a class twice"),
        (None, {"label": PETS, "proba": SHARES}, "Pass classes="),
        (None, {"label": Y + 1, "score": BOTH}, "Pass classes="),
        (None, {"label": 2 * Y - 1, "score": BOTH}, "Pass classes="),
        (None, {"label": Y, "score": np.column_stack([P, OTHER])}, "for several models, map each"),
        (None, {"label": Y, "proba": P}, "lone score as score="),
        (None, {"label": Y, "proba": BOTH, "score": BOTH}, "not both"),
        (None, {"label": Y, "score": P, "classes": [0, 1]}, "none is given"),
        (None, {"label": BOTH, "score": P}, "label= has 2 columns"),
        (None, {"label": [], "score": []}, "holds no values"),
        (None, {"label": Y, "score": np.zeros((300, 2, 2))}, "has the shape"),
        (FRAME, {"score": {"y_score": OTHER}}, "Rename one"),
        (FRAME, {"slice": ["y_tru"]}, "Did you mean 'y_true'"),
        (FRAME, {"labels": Y}, "use label="),
        ("a.csv", {"score": P}, "beside one frame only"),
        ({"train": FRAME, "test": FRAME}, {"score": P}, "beside one frame only"),
        (Y, {}, "An array is not a table"),
    ],
)
def test_what_does_not_line_up_is_refused(frame, options, words):
    with pytest.raises(InputError, match=words):
        audit(frame, **options)


@pytest.mark.parametrize(
    ("option", "label", "shares", "classes"), [("proba", PETS, SHARES, list("abcd")), ("score", Y, BOTH, None)]
)
def test_a_matrix_for_each_model(option, label, shares, classes):
    matrices = {"new": shares, "old": shares[::-1]}
    found = audit(label=label, classes=classes, **{option: matrices})
    for model, (name, matrix) in zip(found.models, matrices.items(), strict=True):
        assert (model, values(found, model=model)["log_loss"]) == (name, close(metrics.log_loss(label, matrix)))
