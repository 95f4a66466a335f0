"""Rows with no label yet: which they are, their figures, and their estimates."""

import datetime as dt
from pathlib import Path

import polars as pl
import pytest
from support import TASKS, outcome, table, values

import evalreport
from evalreport import InputError


def halves(task="binary", rows=4_000):
    rows = table(task, rows=rows, digits=4).drop("partition")
    return rows.head(len(rows) // 2), rows.tail(len(rows) // 2)


def waiting(task="binary", **options):
    earlier, later = halves(task)
    return evalreport.audit({"validation": earlier, "test": later.drop("y_true")}, **options)


def dated(rows=3_000):
    days = pl.date(2024, 3, 1) + pl.duration(days=pl.int_range(rows) * 30 // rows)
    labelled = table(rows=rows, digits=4).drop("partition").with_columns(day=days)
    return labelled.with_columns(y_true=pl.when(pl.col("day").dt.day() <= 25).then("y_true"))


@pytest.mark.parametrize("task", ["binary", "multiclass"])
def test_estimates_come_near_the_realised_figures(task):
    options = {"threshold": 0.4} if task == "binary" else {}
    result, realised = waiting(task, **options), values(evalreport.audit(halves(task)[1], **options))
    estimates = {name: found for name, found in result.overall(partition="pending").items() if found.estimated}
    assert {"accuracy", "balanced_accuracy"} <= estimates.keys()
    for name, found in estimates.items():
        assert abs(found.value - realised[name]) < found.high - found.low < 0.15
    assert (result.rows.pending, result.rows.excluded, result.verdict) == (2_000, 0, "pass")


def test_estimates_learn_the_calibration_and_follow_the_population():
    earlier, later = (half.with_columns(y_score=pl.col("y_score") ** 3 * 50) for half in halves(rows=12_000))
    later = later.filter(pl.col("y_score") > 3)
    result = evalreport.audit({"validation": earlier, "test": later.drop("y_true")}, threshold=10)
    assert values(result, "pending")["prevalence"] == pytest.approx(later["y_true"].mean(), abs=0.03)
    assert values(result, "pending")["selection_rate"] == pytest.approx((later["y_score"] >= 10).mean())


def test_a_weight_counts_as_so_many_rows():
    earlier, later = (half.with_columns(w=1.0 + 4 * (pl.col("y_score") > 0.5)) for half in halves())
    result = evalreport.audit({"validation": earlier, "test": later.drop("y_true")}, weight="w", threshold=0.4)
    expected = (later["y_true"] * later["w"]).sum() / later["w"].sum()
    assert values(result, "pending")["prevalence"] == pytest.approx(expected, abs=0.03)


def test_rows_after_the_last_label_are_pending_and_earlier_gaps_are_not():
    gaps = dated().with_columns(y_true=pl.when(pl.int_range(3_000) >= 7).then("y_true"))
    result = evalreport.audit(gaps, time="day", threshold=0.4)
    assert (result.rows.used, result.rows.excluded, result.rows.pending) == (2_493, 7, 500)
    [pending] = result.pending
    assert [day.rows for day in pending.days] == [100] * 30
    last = pending.earlier_estimates[-1]
    span = gaps.filter(pl.col("day").is_between(dt.date(2024, 3, 21), dt.date(2024, 3, 25)))
    assert (last.first, last.last) == ("2024-03-21", "2024-03-25")
    assert last.realised["prevalence"] == pytest.approx(span["y_true"].mean())


def test_streamed_rows_give_the_same_figures(streamed):
    in_memory = evalreport.audit(dated(), time="day")
    batched = evalreport.audit(streamed(dated(), rows_a_file=2_000, cells_a_batch=6_000), time="day")
    assert values(batched, "pending") == pytest.approx(values(in_memory, "pending"))
    assert batched.pending[0].days == in_memory.pending[0].days


@pytest.mark.parametrize("task", TASKS)
def test_a_table_with_no_label_column_is_audited_and_verified(task, command):
    rows = halves(task, 400)[1].drop("y_true").with_columns(shop=pl.int_range(200) % 3)
    rows.write_csv("today.csv")
    refused = command("audit", "today.csv")
    assert (refused.status, "--unlabelled" in refused.err) == (2, True)
    outputs = [f"--output=report.{kind}" for kind in ("json", "html", "md", "csv", "xml")]
    assert command("audit", "today.csv", "--unlabelled", *outputs).status == 0
    result = evalreport.load("report.json")
    assert (result.task, result.rows.pending, result.figure("n").value) == (task, 200, 200)
    assert outcome(result, "no-skill").status == "not-applicable"
    assert "Before the labels come" in Path("report.html").read_text()
    assert command("verify", "report.json", "today.csv").status == 0


def test_a_label_under_another_name_is_not_taken_for_none():
    earlier, later = halves(rows=200)
    with pytest.raises(InputError, match="has no column 'y_true'"):
        evalreport.audit({"validation": earlier, "test": later.rename({"y_true": "target"})}, label="y_true")
    with pytest.raises(InputError, match="has no column 'y_true'"):
        evalreport.audit({"validation": earlier.drop("y_true"), "test": later})


def test_gates_on_pending_rows():
    gates = ["selection_rate>0.9", "accuracy.low>0.5", "missing_rate<0.01", "psi<0.1", "n>=2000"]
    result = waiting(threshold=0.4, require=gates)
    assert [gate.passed for gate in result.gates] == [False, True, True, True, True]
    assert "estimated" in result.gates[1].seen["text"]
    both = evalreport.audit(dated(), time="day", require=["n>=2500", "pending:n>=2500", "pending:n>=500"])
    assert [gate.passed for gate in both.gates] == [True, False, True]


def test_a_live_log_still_verifies_on_a_later_day(command, monkeypatch):
    dated().write_csv("log.csv")
    monkeypatch.setenv("SOURCE_DATE_EPOCH", str(int(dt.datetime(2024, 3, 30, 9, tzinfo=dt.UTC).timestamp())))
    assert command("audit", "log.csv", "--time", "day", "-o", "report.json").status == 0
    monkeypatch.delenv("SOURCE_DATE_EPOCH")
    assert command("verify", "report.json", "log.csv").status == 0


def test_the_page_marks_estimates_and_charts_the_days(tmp_path):
    evalreport.audit(dated(), time="day", output=[str(page := tmp_path / "report.html")])
    for words in ("Recall, estimated", "blind to a change", "against the labels that came", "Median output"):
        assert words in page.read_text()


def test_labels_that_are_all_overdue_fail_the_audit():
    lost = dated().with_columns(y_true=None)
    result = evalreport.audit(lost, time="day", label_delay=5, as_of=dt.date(2024, 3, 30))
    assert (result.rows.pending, [(found.id, found.severity) for found in result.alarms]) == (
        500,
        [("rows-excluded", "error")],
    )


def test_plain_outputs_need_no_option():
    result = evalreport.audit(halves("multiclass", 200)[1].drop("y_true"))
    assert (result.task, result.data.classes, result.rows.pending) == ("multiclass", list("abcd"), 100)


def test_a_log_may_start_with_its_unlabelled_rows():
    rows = pl.DataFrame({"label": [None] * 10 + [0] * 30, "score": [index / 50 for index in range(40)]})
    assert evalreport.audit(rows).rows.used == 30


def test_a_finding_is_shown_where_no_row_has_a_label(tmp_path):
    dead = dated().drop("y_true").with_columns(y_score=pl.when(pl.col("day").dt.day() < 30).then("y_score"))
    result = evalreport.audit(dead, time="day", output=[str(page := tmp_path / "report.html")])
    assert (result.verdict, "100% of the rows have no output" in page.read_text()) == ("fail", True)


def test_a_table_with_neither_labels_nor_outputs_is_refused():
    with pytest.raises(InputError, match="empty on every row"):
        evalreport.audit(dated().with_columns(y_true=None, y_score=None), time="day")
