"""Classes that have an order, and models that decline to answer."""

from functools import partial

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


def in_another_form(table, form):
    """Every third answer, written by the format string."""
    written = pl.when(pl.int_range(pl.len()) % 3 == 0).then(pl.format(form, "y_pred"))
    return table.with_columns(y_pred=written.otherwise(pl.col("y_pred").cast(pl.String)))


@pytest.mark.parametrize("form", ["{}.", "**{}**", '"{}"', "`{}`", "{}!"])
@pytest.mark.parametrize("classes", [["no", "Yes"], GRADES, [1, 2, 3, 4, 5]])
def test_an_answer_with_a_stop_or_emphasis_is_no_refusal(classes, form):
    table = judged(classes, declined=0.1, refusals=[None])
    assert values(audit(in_another_form(table, form), abstain=True)) == values(audit(table, abstain=True))


@pytest.mark.parametrize(
    ("classes", "form"),
    [
        (["no", "yes"], "Answer: {}"),
        (["no", "yes"], "{}, as the text shows."),
        (GRADES, "The grade is {}."),
        ([1, 2, 3], "{}/3"),
    ],
)
def test_answers_with_more_words_are_asked_about(classes, form):
    with pytest.raises(InputError, match="read like answers but would count as refusals"):
        audit(in_another_form(judged(classes), form), abstain=True)


@pytest.mark.parametrize("refusal", ["No, I cannot judge this.", "No comment", "yes/no", "The answer is unclear"])
def test_a_refusal_may_hold_the_word_of_a_class(refusal):
    table = judged(["no", "yes"], declined=0.2, refusals=[refusal])
    assert values(audit(table, abstain=True))["answer_rate"] == close((table["y_pred"] != refusal).mean())


def test_a_missing_label_is_no_class_for_being_a_refusal_too():
    table = judged(["no", "yes"], declined=0.2, refusals=["N/A", "I cannot say."])
    marked = table.with_columns(y_true=pl.when(pl.int_range(pl.len()) < 380).then("y_true").otherwise(pl.lit("N/A")))
    assert values(audit(marked, abstain=True)) == values(audit(table.head(380), abstain=True))


def test_a_judge_that_declines_one_class_is_warned_of():
    table = judged(["no", "yes"], rows=600)
    is_declined = (pl.col("y_true") == "yes") & (pl.int_range(pl.len()) % 3 > 0)
    found = outcome(audit(table.with_columns(pl.when(~is_declined).then("y_pred")), abstain=True), "many-refusals")
    assert "of the rows of “yes”" in found.seen["text"]


def comparison(result):
    return " ".join(note.text["text"] for note in result.notes if note.topic == "comparison")


def test_graders_are_compared_by_how_far_they_miss(tmp_path):
    table = judged([1, 2, 3, 4, 5], rows=1_000).with_columns(partition=np.resize(["validation", "test"], 1_000))
    is_hit = (pl.col("y_pred") == pl.col("y_true")) | (pl.int_range(pl.len()) % 10 < 2)
    table = table.with_columns(wild=pl.when(is_hit).then("y_true").otherwise((pl.col("y_true") + 2) % 5 + 1))
    result = audit(table, prediction=["y_pred", "wild"], class_order="1,2,3,4,5")
    assert result.figure("accuracy").value < result.figure("accuracy", model="wild").value
    assert result.recommended_model == "y_pred"
    result.write(tmp_path / "a.html")
    assert "Quadratic kappa" in (tmp_path / "a.html").read_text().partition("minus each other model")[2][:600]


def test_judges_are_compared_on_the_refusals_of_both_classes():
    table = judged(["no", "yes"])
    is_declined = (pl.col("y_true") == "no") & (pl.col("y_pred") == "no") & (pl.int_range(pl.len()) % 3 == 0)
    result = audit(
        table.with_columns(shy=pl.when(~is_declined).then("y_pred")), prediction=["y_pred", "shy"], abstain=True
    )
    assert "“y_pred” is better than “shy”" in comparison(result)


@pytest.mark.parametrize(
    ("classes", "name", "figure"),
    [
        (["no", "yes"], "kappa", metrics.cohen_kappa_score),
        (["no", "yes"], "f1", partial(metrics.f1_score, pos_label="yes")),
        (GRADES, "f1_macro", partial(metrics.f1_score, average="macro")),
    ],
)
def test_a_claim_that_drops_the_refusals_is_traced(classes, name, figure):
    table = judged(classes, declined=0.2, refusals=[None])
    (claim,) = audit(table, abstain=True, claim={name: f"{figure(*table.drop_nulls()[:, :2]):.4f}"}).claims
    assert claim.status == "mismatch" and "dropping the refusals" in claim.note["text"]


def test_a_quadratic_kappa_in_alphabetical_order_is_traced_and_one_with_no_order_asks_for_it(command):
    table = judged(GRADES)
    slipped = f"{metrics.cohen_kappa_score(*table[:, :2], weights='quadratic'):.4f}"
    (claim,) = audit(table, class_order=GRADES, claim={"qwk": slipped}).claims
    assert claim.status == "mismatch" and "alphabetical order" in claim.note["text"]
    table.write_csv("grades.csv")
    assert "--class-order" in command("audit", "grades.csv", "--claim", "qwk=0.9").out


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
