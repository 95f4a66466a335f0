"""Every way of writing sets of labels gives one reading."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.metrics import classification_report, f1_score, hamming_loss
from specimens.multilabel import LABELS, matrices, table
from support import close

from evalreport import InputError, audit

TRUTHS, SCORES = matrices(0, 300)
PREDICTED = (SCORES >= 0.5).astype(int)


def named(matrix):
    return [[name for name, has in zip(LABELS, row, strict=True) if has] for row in matrix]


def columns(pattern, matrix):
    return {pattern.format(name): matrix[:, code] for code, name in enumerate(LABELS)}


def assert_read(result):
    assert (result.task, result.rows.used) == ("multilabel", 300)
    assert result.figure("f1_macro").value == close(f1_score(TRUTHS, PREDICTED, average="macro"))
    assert result.figure("hamming_loss").value == close(hamming_loss(TRUTHS, PREDICTED))


@pytest.mark.parametrize(
    "write", ["|".join, ";".join, ", ".join, str, json.dumps, lambda row: str(np.array(row)), lambda row: str(set(row))]
)
def test_cells_of_text(write, tmp_path):
    frame = pd.DataFrame({"y_true": map(write, named(TRUTHS)), "y_pred": map(write, named(PREDICTED))})
    frame.to_csv(tmp_path / "tags.csv", index=False)
    assert_read(audit(tmp_path / "tags.csv"))


@pytest.mark.parametrize("marks", [("|", ", "), (", ", "|"), (";", "|")])
def test_each_column_may_have_its_own_separator(marks):
    assert_read(
        audit({"y_true": [*map(marks[0].join, named(TRUTHS))], "y_pred": [*map(marks[1].join, named(PREDICTED))]})
    )


@pytest.mark.parametrize("mark", "/+")
def test_a_sign_that_names_may_hold_is_asked_about(mark):
    cells = {"y_true": [*map(mark.join, named(TRUTHS))], "y_pred": [*map(mark.join, named(PREDICTED))]}
    with pytest.raises(InputError, match="may hold several labels"):
        audit(cells)
    assert_read(audit(cells, task="multilabel"))


def test_paths_are_classes():
    paths = [f"{who}/{what}" for who in ("Men", "Women", "Kids") for what in ("Shoes", "Bags", "Hats")] + ["Other"]
    assert audit({"y_true": paths * 5, "y_pred": paths * 5}).task == "multiclass"


def test_a_last_row_of_one_id_is_no_row_of_counts():
    cells = [f"{row % 7}|{row % 5 + 10}" if row % 9 else str(row % 7) for row in range(99)] + ["80"]
    assert audit({"y_true": cells, "y_pred": cells}).rows.used == 100


def test_a_last_row_of_counts_is_no_label(tmp_path):
    rows = [f"x,{'|'.join(one)},{'|'.join(other)}" for one, other in zip(named(TRUTHS), named(PREDICTED), strict=True)]
    (tmp_path / "tags.csv").write_text("\n".join(["title,y_true,y_pred", *rows, "Total,300,300"]))
    assert_read(audit(tmp_path / "tags.csv"))


def test_a_bare_label_finds_its_output_under_another_spelling_and_is_not_dropped_without_one():
    frame = pl.DataFrame(columns("{}-x", TRUTHS) | columns("prob_{}_x", SCORES))
    assert_read(audit(frame))
    with pytest.raises(InputError, match=f"'{LABELS[1]}-x' none"):
        audit(frame.drop(f"prob_{LABELS[1]}_x"))


def test_flags_named_after_the_labels_beside_them_are_no_labels():
    frame = pl.DataFrame(columns("{}", TRUTHS) | columns("{}_flagged", PREDICTED) | columns("prob_{}", SCORES))
    assert_read(audit(frame.select(sorted(frame.columns))))


def positions(matrix):
    return [np.flatnonzero(row).tolist() for row in matrix]


TABLES = {
    "lists": {"y_true": named(TRUTHS), "y_pred": named(PREDICTED)},
    "positions": {"y_true": positions(TRUTHS), "y_pred": positions(PREDICTED)},
    "indicators": {"y_true": TRUTHS.tolist(), "y_pred": PREDICTED.tolist()},
    "indicators and scores": {"y_true": TRUTHS.tolist(), "y_score": SCORES.tolist()},
    "a trainer's": {"labels": (TRUTHS * 1.0).tolist(), "logits": np.log(SCORES / (1 - SCORES)).tolist()},
    "lists and columns": {"y_true": named(TRUTHS)} | columns("prob_{}", SCORES),
    "prefixes": columns("y_true_{}", TRUTHS == 1) | columns("y_pred_{}", PREDICTED),
    "suffixes": columns("{}", TRUTHS) | columns("{}_prob", SCORES),
    "both outputs": columns("true_{}", TRUTHS) | columns("pred_{}", PREDICTED) | columns("p_{}", SCORES),
}


@pytest.mark.parametrize("layout", TABLES)
def test_tables(layout):
    assert_read(audit(pl.DataFrame(TABLES[layout])))


def test_named_lists_of_positions_are_predictions_and_not_probabilities():
    frame = pl.DataFrame({"gold": positions(TRUTHS), "mine": positions(PREDICTED)})
    assert_read(audit(frame, label="gold", prediction="mine"))


ARRAYS = {
    "matrices": {"label": TRUTHS, "proba": SCORES, "classes": LABELS},
    "sparse": {"label": sparse.csr_array(TRUTHS), "prediction": sparse.csr_array(PREDICTED)},
    "frames": {
        "label": pd.DataFrame(TRUTHS, columns=LABELS),
        "score": pd.DataFrame(SCORES, columns=LABELS).iloc[:, ::-1],
    },
    "multi-output": {"label": TRUTHS, "proba": [np.column_stack([1 - one, one]) for one in SCORES.T]},
    "sets": {"label": list(map(set, named(TRUTHS))), "prediction": named(PREDICTED)},
    "lists and a matrix": {"label": pd.Series(named(TRUTHS)), "proba": SCORES, "classes": LABELS},
    "two models": {"label": TRUTHS, "proba": {"new": SCORES, "old": SCORES[::-1]}},
}


@pytest.mark.parametrize("form", ARRAYS)
def test_arrays(form):
    assert_read(audit(**ARRAYS[form]))


def test_a_missing_list_is_no_empty_one():
    result = audit(pl.DataFrame({"y_true": [None, *named(TRUTHS)], "y_pred": [[], *named(PREDICTED)]}))
    assert_read(result)
    assert result.rows.excluded == 1


def test_there_may_be_more_sets_than_there_may_be_classes():
    truths = np.random.default_rng(0).random((12_000, 24)) < 0.3
    cells = ["|".join(f"t{code}" for code in row) for row in positions(truths)]
    result = audit(pl.DataFrame({"y_true": cells, "y_pred": cells[::-1]}))
    assert result.figure("hamming_loss").value == close(hamming_loss(truths, truths[::-1]))


def test_each_set_may_still_be_a_class():
    cells = ["a", "a|b", "b|c", "c", "a|c"] * 3
    assert len(audit({"y_true": cells, "y_pred": cells}, task="multiclass").data.classes) == 5


def test_init_states_the_columns_that_it_found(command):
    table(0, 300).write_csv("rows.csv")
    assert command("init", "rows.csv", "-o", "audit.toml").status == 0
    assert "label_wine" in Path("audit.toml").read_text()
    assert audit(config="audit.toml").figure("f1_micro").value == audit("rows.csv").figure("f1_micro").value


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda frame: frame.drop("prob_wine"), {}, "'wine' none"),
        (lambda frame: frame.with_columns(pl.col("label_wine") * 2), {}, "neither 0 nor 1"),
        (lambda frame: frame, {"threshold": "beer=0.2"}, "no label or model"),
        (lambda frame: frame, {"cost_fp": 1}, "is for a binary task"),
        (lambda frame: frame, {"tag": {"news": "absent"}}, "no column 'absent'"),
    ],
)
def test_bad_input_is_refused(change, options, message):
    with pytest.raises(InputError, match=message):
        audit(change(table(0, 300)), **options)


def test_empty_cells_are_not_guessed_at_beside_labels_that_have_not_come():
    outputs = pl.DataFrame({"id": range(300), "y_pred": named(PREDICTED)})
    labels = pl.DataFrame({"id": range(300), "y_true": ["|".join(row) or None for row in named(TRUTHS)]})
    assert_read(audit(outputs, labels=labels, id="id"))
    with pytest.raises(InputError, match="Write each set as a list"):
        audit(outputs, labels=labels.head(200), id="id")


def test_rows_may_await_their_labels(tmp_path):
    frame = table(0, 600).with_columns(day=pl.date(2024, 1, 1) + pl.duration(days=pl.int_range(600) // 60))
    result = audit(frame, time="day", as_of="2024-01-10", label_delay=2)
    assert result.rows.pending == 120
    result.write(tmp_path / "report.html")


def test_spaces_part_labels_only_when_the_task_is_given():
    truths, _ = matrices(0, 300, 6)
    cells = [" ".join(f"t{code}" for code in row) for row in positions(truths)]
    with pytest.raises(InputError, match="may hold several labels"):
        audit({"y_true": cells, "y_pred": cells})
    assert len(audit({"y_true": cells, "y_pred": cells}, task="multilabel").data.classes) == 6


def test_a_cell_of_spaces_is_a_row_with_no_label(tmp_path):
    rows = (
        f"{n}, {'|'.join(has)}, {'|'.join(gets)}"
        for n, has, gets in zip(range(300), named(TRUTHS), named(PREDICTED), strict=True)
    )
    (tmp_path / "tags.csv").write_text("\n".join(["id, y_true, y_pred", *rows]))
    assert_read(audit(tmp_path / "tags.csv"))


def test_an_empty_text_in_a_labels_own_column_is_missing_and_no_no():
    frame = pl.DataFrame(columns("label_{}", TRUTHS.astype(str)) | columns("prob_{}", SCORES))
    result = audit(pl.concat([frame, frame.head(1).with_columns(label_wine=pl.lit(""))]))
    assert_read(result)
    assert result.rows.excluded == 1


def test_columns_for_each_label_may_end_in_totals_or_have_decimal_commas(tmp_path):
    frame = pl.DataFrame({"id": np.arange(300).astype(str)} | columns("label_{}", TRUTHS) | columns("prob_{}", SCORES))
    totals = frame.select(pl.lit("Total").alias("id"), pl.exclude("id").sum())
    pl.concat([frame, totals]).write_csv(tmp_path / "totals.csv")
    frame.write_csv(tmp_path / "commas.csv", separator=";", decimal_comma=True)
    assert_read(audit(tmp_path / "totals.csv"))
    assert_read(audit(tmp_path / "commas.csv"))


def test_a_set_may_be_longer_than_a_name_may_be():
    cells = ["|".join(f"label number {code}" for code in range(size)) for size in (1, 2, 3, 100)]
    assert len(audit({"y_true": cells, "y_pred": cells[::-1]}, task="multilabel").data.classes) == 100


def test_a_set_that_only_comes_beside_an_empty_prediction_is_kept_and_a_footnote_is_not(tmp_path):
    rows = ["a|b,a", "a,a", "b|c,b|c", "c,b"] * 10 + ["a|c,", "d,", "d,", "Source: the editors,"]
    (tmp_path / "sets.csv").write_text("\n".join(["y_true,y_pred", *rows]))
    result = audit(tmp_path / "sets.csv", task="multilabel")
    assert (result.rows.used, sorted(result.data.classes)) == (43, list("abcd"))
    assert result.figure("recall_micro").value == close(40 / 64)


def test_round_brackets_are_part_of_a_name_among_plain_cells():
    truths = ["(no genre)", "a|b", "a", "b|(no genre)", "a|(no genre)"] * 10
    scores = {f"prob_{name}": np.linspace(0.1, 0.9, 50) for name in ("a", "b", "(no genre)")}
    result = audit(pl.DataFrame({"y_true": truths} | scores), task="multilabel")
    assert result.figure("support", class_="(no genre)").value == 30


@pytest.mark.parametrize(
    "write",
    [
        lambda row: str(row.astype(bool)),
        lambda row: str(frozenset(np.flatnonzero(row).tolist())),
        lambda row: ",".join(map(str, np.flatnonzero(row))),
        lambda row: ",".join(map(str, np.flatnonzero(row)[::-1])),
    ],
    ids=["NumPy's booleans", "frozen sets", "ids with commas", "unordered ids with commas"],
)
@pytest.mark.parametrize("most", [2, 12])
def test_sets_as_python_prints_or_joins_them(write, most, tmp_path, request):
    truths, scores = matrices(0, 600, 12, rarest=0.05)
    truths, predicted = (one * (one.cumsum(axis=1) <= most) for one in (truths, 1 * (scores > 0.5)))
    pl.DataFrame({"y_true": map(write, truths), "y_pred": map(write, predicted)}).write_csv(tmp_path / "sets.csv")
    is_ambiguous = most == 2 and "unordered" in request.node.name  # 7,4 is as good a number
    result = audit(tmp_path / "sets.csv", task="multilabel" if is_ambiguous else None)
    assert result.figure("f1_micro").value == close(f1_score(truths, predicted, average="micro"))


@pytest.mark.parametrize("written", ["{:.1f}", "{:.2f}"])
def test_decimal_commas_are_no_sets_of_ids(written, tmp_path):
    amounts = np.random.default_rng(0).uniform(0, 9, (500, 2))
    rows = (";".join(written.format(one).replace(".", ",") for one in pair) for pair in amounts)
    (tmp_path / "amounts.csv").write_text("\n".join(["y_true;y_pred", *rows]))
    assert audit(tmp_path / "amounts.csv").task == "regression"


def test_invented_labels_are_noted_and_a_macro_average_without_them_holds():
    truths, scores = matrices(0, 300)
    lists = [[np.array(LABELS)[row].tolist() for row in matrix] for matrix in (truths > 0, scores > 0.5)]
    for index, tags in enumerate(lists[1][:20]):
        tags.append(f"invented {index}")
    claim = {"f1_macro": f"{f1_score(truths, scores > 0.5, average='macro'):.3f}"}
    result = audit(pl.DataFrame({"y_true": lists[0], "y_pred": lists[1]}), claim=claim)
    assert result.claims[0].status == "holds"
    assert any("no test row has: 20 of 24" in note.text["text"] for note in result.notes)


def test_the_samples_average_of_a_classification_report_is_a_claim(tmp_path):
    truths, scores = matrices(0, 300)
    report = classification_report(truths, scores > 0.5, zero_division=0)
    (tmp_path / "report.txt").write_text(report)
    result = audit(label=truths, prediction=scores > 0.5, claims=tmp_path / "report.txt")
    assert {claim.status for claim in result.claims if "samples" in claim.name} == {"holds"}
