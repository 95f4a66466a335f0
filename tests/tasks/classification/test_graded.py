"""Classes that have an order, and models that decline to answer."""

import numpy as np
import polars as pl
import pytest
from sklearn import metrics
from support import close, every_figure, flagged, outcome, values

import evalreport
from evalreport import audit
from evalreport.core.errors import InputError
from evalreport.data.confusion import Confusion
from evalreport.stats.counts import Counts

GRADES = ["none", "mild", "moderate", "severe"]


def judged(classes, rows=400, declined=0.0, refusals=(None, "I cannot say."), seed=0):
    """A judge that is often one step off, and that declines a share of the rows."""
    rng = np.random.default_rng(seed)
    label = rng.integers(len(classes), size=rows)
    answer = (label + rng.choice([-1, 0, 1], rows, p=[0.1, 0.7, 0.2])).clip(0, len(classes) - 1)
    predicted = [rng.choice(refusals) if rng.random() < declined else classes[code] for code in answer]
    columns = {"y_true": [classes[code] for code in label], "y_pred": predicted, "w": rng.uniform(0.5, 2, rows)}
    return pl.DataFrame(columns, strict=False)


def test_quadratic_kappa_follows_the_stated_order():
    table = judged(GRADES)
    result = audit(table, class_order=",".join(GRADES), weight="w")
    options = {"labels": GRADES, "weights": "quadratic", "sample_weight": table["w"]}
    assert values(result)["kappa_quadratic"] == close(metrics.cohen_kappa_score(*table[:, :2], **options))
    assert result.data.classes == GRADES
    assert "kappa_quadratic" not in values(audit(table))


def test_whole_numbers_are_as_far_apart_as_their_values():
    table = judged([1, 2, 5, 10])
    expected = metrics.cohen_kappa_score(*table[:, :2], labels=range(11), weights="quadratic")
    assert values(audit(table, task="multiclass"))["kappa_quadratic"] == close(expected)


def test_the_order_keeps_probabilities_with_their_classes():
    table = judged(GRADES).with_columns((0.1 + 0.6 * (pl.col("y_pred") == name)).alias(f"p_{name}") for name in GRADES)
    ordered = every_figure(audit(table, class_order=GRADES))
    plain = every_figure(audit(table))
    for key in (key for key in plain if key[0] == 0 and key[2] in ("roc_auc", "log_loss", "recall")):
        assert ordered[key] == close(plain[key])


@pytest.mark.parametrize(
    ("order", "message"),
    [("none,mild,severe", "'moderate', which"), ("none,mild,Mild,moderate,severe", "twice"), ("none", "two or more")],
)
def test_a_faulty_order_is_refused(order, message):
    with pytest.raises(InputError, match=message):
        audit(judged(GRADES), class_order=order)


@pytest.mark.parametrize("classes", [["no", "yes"], GRADES])
def test_refusals_are_neither_dropped_nor_a_class(classes):
    table = judged(classes, declined=0.2)
    result = audit(table, abstain=True, weight="w")
    label, predicted, weight = table["y_true"], table["y_pred"].fill_null("I cannot say."), table["w"]
    answered = predicted.is_in(classes)
    expected = {
        "n": len(table),
        "answer_rate": np.average(answered, weights=weight),
        "accuracy": metrics.accuracy_score(label, predicted, sample_weight=weight),
        "accuracy_answered": metrics.accuracy_score(label, predicted, sample_weight=weight * answered),
        "kappa": metrics.cohen_kappa_score(label, predicted, sample_weight=weight),
        "mcc": metrics.matthews_corrcoef(label, predicted, sample_weight=weight),
    }
    is_binary = len(classes) == 2
    rates = metrics.precision_recall_fscore_support(
        label, predicted, labels=["yes"] if is_binary else classes, average="macro", sample_weight=weight
    )
    expected |= zip((name + "_macro" * (not is_binary) for name in ("precision", "recall", "f1")), rates, strict=False)
    if is_binary:
        expected["fpr"] = np.average(predicted == "yes", weights=weight * (label == "no"))
        expected["selection_rate"] = np.average(predicted == "yes", weights=weight)
    assert {name: values(result)[name] for name in expected} == close(expected)
    assert (result.task, sorted(result.data.classes)) == ("binary" if is_binary else "multiclass", sorted(classes))


@pytest.mark.parametrize(
    "figure",
    [
        lambda counts: counts.kappa_quadratic(np.array([0.0, 1, 3])),
        lambda counts: counts.answers()["accuracy_answered"],
        lambda counts: counts.average("f1", weighted=True),
        Counts.kappa,
        Counts.mcc,
    ],
)
def test_variances_with_refusals_match_numerical_derivatives(figure):
    rng = np.random.default_rng(0)
    label, predicted = rng.integers(3, size=60), rng.integers(4, size=60)

    def estimate(weight):
        return figure(Counts(Confusion.of(3, label, predicted, weight), None))

    slopes = [(estimate(1 + step).value - estimate(1 - step).value) / 2e-5 for step in 1e-5 * np.eye(60)]
    assert estimate(np.ones(60)).variance == pytest.approx(np.square(slopes).sum(), rel=1e-6)


@pytest.mark.parametrize(
    ("labels", "predictions"),
    [
        ([0, 1, 1, 0], [0, 1, -1, 1]),
        ([0, 1, 1, 0], ["false", "true", "unsure", "true"]),
        (["yes"] * 4, ["yes", "yes", None, "no"]),
        (["a", "b", "c", "a"], ["a", "b", None, "c"]),
    ],
)
def test_answers_are_told_from_refusals(labels, predictions):
    found = values(audit({"y_true": labels, "y_pred": predictions}, abstain=True))
    assert (found["n"], found["answer_rate"], found["accuracy"]) == (4, 0.75, 0.5)


@pytest.mark.parametrize(("classes", "stray"), [(["no", "yes"], "maybe"), (GRADES, "Sorry, I can't rate this.")])
def test_one_refusal_is_asked_about(classes, stray):
    table = judged(classes)
    table[7, "y_pred"] = stray
    with pytest.raises(InputError, match=r"abstain=True.*multiclass"):
        audit(table)
    assert stray in audit(table, task="multiclass").data.classes


@pytest.mark.parametrize("options", [{"cost_fn": 5, "cost_fp": 1}, {"score": "w"}])
def test_what_a_refusal_lacks_is_refused(options):
    with pytest.raises(InputError, match="does not go with abstain"):
        audit(judged(["no", "yes"], declined=0.1), abstain=True, **options)


def test_answers_under_other_names_are_not_all_refusals():
    with pytest.raises(InputError, match="every prediction would be a refusal"):
        audit({"y_true": ["good", "bad"], "y_pred": ["A", "B"]}, abstain=True, positive="bad")


def test_skill_is_judged_on_the_answers():
    table = judged(["no", "yes"], declined=0.6)
    assert "no-skill" not in flagged(audit(table, abstain=True))
    assert "no-skill" in flagged(audit(table.with_columns(pl.col("y_pred").shuffle(1)), abstain=True))


def test_a_class_that_is_declined_is_named():
    table = judged(GRADES).with_columns(y_pred=pl.when(pl.col("y_true") != "severe").then("y_pred"))
    table = table.filter(pl.col("y_pred").ne_missing("severe"))
    with pytest.raises(InputError, match="only beside empty predictions"):
        audit(table, abstain=True)
    assert "no answer" in outcome(audit(table, abstain=True, class_order=GRADES), "weak-class").model_dump_json()


@pytest.mark.parametrize("classes", [["no", "yes"], GRADES, list("abcdefghijkl")])
def test_a_whole_report_of_two_judges_verifies(classes, command, tmp_path):
    row = pl.int_range(pl.len())
    judged(classes, declined=0.2).with_columns(
        y_true=pl.when(row < 370).then("y_true"),
        other=judged(classes, declined=0.1)["y_pred"],
        day=pl.date(2026, 1, 1 + row // 20),
        topic=row % 2,
        user=row % 50,
    ).write_csv("judge.csv")
    options = ["--prediction", "y_pred", "--prediction", "other", "--time", "day", "--entity", "user", "--feature", "w"]
    options += ["--protected", "topic", "--favourable", classes[0], "--claim", "accuracy=0.9", "--claim", "f1=0.9"]
    options += ["--class-order", ",".join(classes)] if len(classes) > 2 else []
    command("audit", "judge.csv", "--abstain", *options, "-o", "a.json", "-o", "a.html")
    assert evalreport.load("a.json").rows.pending == 20
    assert "Share answered" in (tmp_path / "a.html").read_text()
    assert command("verify", "a.json", "judge.csv").status == 0


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({"y_score": [0.2, None, 0.9]}, {"abstain": True}, "a row with no score is then excluded"),
        ({"y_pred": [0.2, None, 0.9]}, {"abstain": True}, "is for predicted classes. Drop it"),
        ({"y_pred": [None, None, None]}, {"abstain": True}, "is empty on every row"),
        ({"y_pred": [0.2, 0.4, 0.9]}, {"class_order": "0,1"}, "round the values"),
        ({"y_score": [0.2, 0.4, 0.9]}, {"class_order": "0,1"}, "has one score"),
    ],
)
def test_outputs_that_are_no_classes_are_refused_in_the_options_terms(columns, options, message):
    with pytest.raises(InputError, match=message):
        audit({"y_true": [0, 1, 1]} | columns, **options)


def test_scores_beside_refusals_are_noted_with_no_advice_that_would_be_refused():
    result = audit({"y_true": [0, 1, 1], "y_pred": [0, None, 1], "y_score": [0.2, None, 0.9]}, abstain=True)
    notes = [note.text["text"] for note in result.notes if "y_score" in note.text["text"]]
    assert notes == ["Not used, since a refusal has no score: “y_score”."]
