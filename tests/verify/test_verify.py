"""Forged reports do not verify, and honest ones do."""

import copy
import datetime as dt
import io
import json
import os
from pathlib import Path

import polars as pl
import pypdf
import pytest
from pypdf.annotations import FreeText
from specimens import forecast, multilabel, survival
from support import COSTS, TASKS, costs_for, table

from evalreport import Flag, audit, check, load
from evalreport.core.messages import say
from evalreport.report import files

FAILING = {
    "score": ["y_score", "old"], "slice": "region", "time": "day", "threshold": 0.5, "threshold_chosen_on": "test",
    "claim": {"auc": 0.99}, "require": ["recall>=0.99"], "title": "Churn", **COSTS,
    "waive": [{"check": "claim-mismatch", "reason": "Known.", "until": "2999-01-01"}],
}  # fmt: skip


def rows(task="binary"):
    frame = table(task, rows=900).with_columns(
        region=pl.Series(["north", "south"] * 450),
        day=pl.date_range(dt.date(2020, 1, 1), dt.date(2020, 1, 1) + dt.timedelta(899), eager=True),
    )
    return frame.with_columns(old=pl.col("y_score").shuffle(0)) if task == "binary" else frame


@pytest.fixture
def result(command):
    """The JSON of a failing audit of t.csv."""
    rows().write_csv("t.csv")
    return audit("t.csv", **FAILING).to_dict()


@pytest.fixture
def verify(command):
    def run(report, *arguments):
        if isinstance(report, dict):
            Path("r.json").write_text(json.dumps(report))
        return command("verify", "r.json" if isinstance(report, dict) else report, *(arguments or ["t.csv"]))

    return run


def leaves(value, path=()):
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(item, (*path, key))
    elif value is not None:
        yield path


def changed(result, path):
    forged = holder = copy.deepcopy(result)
    for key in path[:-1]:
        holder = holder[key]
    value = holder[path[-1]]
    words = {"fail": "pass", "flagged": "passed", "passed": "flagged", "mismatch": "holds", "error": "info"}
    if isinstance(value, str):
        holder[path[-1]] = words.get(value, value + "x")
    else:
        holder[path[-1]] = not value if isinstance(value, bool) else value + 1
    return forged


def as_passing(result):
    """The result with its verdict, findings and gates all made to agree on a pass."""
    forged = copy.deepcopy(result) | {"verdict": "pass", "gates": []}
    forged["checks"] = [outcome for outcome in forged["checks"] if outcome["status"] != "flagged"]
    forged["provenance"]["config"].pop("require")
    forged["provenance"]["command"] = forged["provenance"]["command"].replace(" --require 'recall>=0.99'", "")
    return forged


def with_pages(pages, result):
    """Writes the pages of one result over another's attachment."""
    writer = pypdf.PdfWriter()
    writer.append_pages_from_reader(pypdf.PdfReader(io.BytesIO(pages)))
    writer.add_attachment("result.json", json.dumps(result).encode())
    writer.write("forged.pdf")
    return "forged.pdf"


def pages_of(result, lang=None, templates=None):
    Path("pages.json").write_text(json.dumps(result))
    return files.rendered(load("pages.json"), ["pdf"], lang, templates)["pdf"]


def test_a_change_to_any_kind_of_field_is_caught(result, verify):
    assert verify(result).out.startswith("Verified:")
    kinds = {}
    for path in leaves({part: value for part, value in result.items() if part != "provenance"}):
        named = [key for key in path if isinstance(key, str)]
        kinds.setdefault((*named[:3], named[-1] if "figures" in named else ""), path)
    assert len(kinds) > 100
    paths = [*kinds.values(), ("provenance", "command")]
    assert [path for path in paths if verify(changed(result, path)).status not in (1, 2)] == []


@pytest.mark.parametrize(
    "part",
    ["metrics", "thresholds", "comparisons", "checks", "gates", "claims", "alternatives", "gaps",
     "periods", "notes", "series"]
)  # fmt: skip
def test_records_removed_or_added_are_caught(part, result, verify):
    for records in ([], result[part][1:], [*result[part], result[part][0]]):
        assert verify(result | {part: records}).status == 1


def test_an_error_bound_buys_a_small_table_no_room(result, verify):
    auc = next(metric for metric in result["metrics"] if metric["name"] == "roc_auc")
    auc |= {"value": auc["value"] + 0.0005, "error_bound": 1}
    assert verify(result).status == 1


def disguise(result, key):
    provenance = result["provenance"]
    if key == "version":
        provenance["versions"]["evalreport"] = "0.0.1"
    else:
        provenance["config"][key] = ["x"] if key == "plugin" else "x"
        provenance["command"] += f" --{key} x"
    return result


@pytest.mark.parametrize("key", ["version", "history", "plugin", "templates"])
def test_no_key_switches_the_comparison_off(key, result, verify):
    passing, result = disguise(as_passing(result), key), disguise(result, key)
    assert verify(result).status == 0
    first_interval = next(path for path in leaves(result) if path[-1] == "low")
    for forged in (passing, result | {"verdict": "pass"}, result | {"metrics": []}, changed(result, first_interval)):
        assert verify(forged).status == 1
    for path in (("gates", 0, "passed"), ("claims", 0, "status")):
        assert verify(changed(result, path)).status == 1
    if key in ("version", "templates"):  # these bear on how the pages are compared
        assert verify(with_pages(pages_of(result | {"verdict": "pass"}), result)).status == 1


@pytest.mark.parametrize("lang", ["en", "es"])
def test_every_word_on_the_pages_counts(lang, result, verify):
    Path("honest.pdf").write_bytes(pages_of(result, lang))
    assert verify("honest.pdf").out.startswith("Verified:")
    percent = copy.deepcopy(result)
    percent["gates"][0]["seen"] = say("It is 97%.")
    done = verify(with_pages(pages_of(percent if lang == "en" else result | {"verdict": "pass"}, lang), result))
    assert (done.status, "the pages do not show" in done.out) == (1, True)
    assert ("97%" if lang == "en" else "they have") in done.out


def test_pages_that_break_elsewhere_keep_their_words(result, verify):
    Path("narrow").mkdir()
    Path("narrow/style.css").write_text("@page { margin: 17mm 17.2mm 31mm }")
    done = verify(with_pages(pages_of(result, templates="narrow"), result))
    assert (done.status, "the charts, pictures and layout" in done.out) == (4, True), done.out


def test_an_update_that_leaves_the_pages_alone_verifies(result, verify):
    writer = pypdf.PdfWriter(io.BytesIO(pages_of(result)), incremental=True)
    writer.add_metadata({"/Subject": "Filed"})
    writer.write("filed.pdf")
    assert verify("filed.pdf").out.startswith("Verified:")
    for text, status in (("Seen by Ann", 4), ("Pass", 1)):
        writer.add_annotation(0, FreeText(text=text, rect=(50, 650, 300, 700)))
        writer.write("marked.pdf")
        done = verify("marked.pdf")
        assert (done.status, f"FreeText on page 1: “{text}”" in done.out) == (status, True)


def test_own_templates_are_named_or_compared(result, verify):
    Path("own").mkdir()
    Path("own/report.html.j2").write_text(
        '{% extends "evalreport/report.html.j2" %}{% block method %}MR-7{% endblock %}'
    )
    audit("t.csv", templates="own", output="own.pdf")
    done = verify("own.pdf")
    assert (done.status, done.out.startswith("Verified in part")) == (4, True)
    assert verify("own.pdf", "t.csv", "--templates", "own").out.startswith("Verified:")


def test_pages_with_another_figure_do_not_exit_0_for_naming_templates(result, verify):
    shown = copy.deepcopy(disguise(result, "templates"))
    next(metric for metric in shown["metrics"] if (metric["name"], metric["partition"]) == ("mcc", "test"))["value"] = (
        0.9
    )
    assert verify(with_pages(pages_of(shown), result)).status == 4


@pytest.mark.parametrize("others", [{}, {"require": "recall>=0.99"}])
def test_another_version_excuses_no_missing_finding(others, verify):
    rows().with_columns(id=pl.int_range(900) % 450).write_csv("t.csv")
    report = disguise(audit("t.csv", id="id", **others).to_dict(), "version")
    assert verify(report).status == 0
    report["checks"] = [outcome for outcome in report["checks"] if outcome["id"] != "duplicate-rows"]
    done = verify(report | {"answers": [], "verdict": "fail" if others else "pass"})
    assert (done.status, "the tables give the error duplicate-rows" in done.out) == (1, True)


def test_another_version_excuses_no_pass_of_what_was_not_assessed(verify):
    rows().drop("partition").write_csv("t.csv")
    report = disguise(audit("t.csv").to_dict(), "version")
    held_out = next(outcome for outcome in report["checks"] if outcome["id"] == "no-holdout")
    held_out |= {"status": "passed", "needs": None}
    report["answers"][0]["status"] = "pass"
    assert verify(report).status == 1


def test_own_checks_are_named_and_still_decide_the_verdict(result, verify):
    own = check("house-rule", "error", "A house rule")(lambda case: Flag("Seen.", "Why.", "Fix."))
    report = audit("t.csv", checks=[own]).to_dict()
    done = verify(report)
    assert (done.status, done.out.startswith("Verified in part"), "house-rule" in done.out) == (0, True, True)
    assert verify(report | {"verdict": "pass"}).status == 1


def test_a_batch_report_verifies_with_its_own_verdict_only(result, verify, command):
    job = '[[job]]\nname = "churn"\ntables = "t.csv"\nscore = "y_score"\nmax_age = 9\nrequire = [{}]'
    for gates in ("", '"roc_auc>=previous+0.1"'):
        Path("jobs.toml").write_text(job.format(gates))
        command("batch", "jobs.toml")
    os.utime("t.csv", (0, 0))
    pdf = max(Path("reports/churn").glob("*/report.pdf"))
    done = verify(pdf)
    assert (done.status, "the gate roc_auc>=previous+0.1" in done.out, "test-reuse" in done.out) == (0, True, True)
    report = load(pdf).to_dict()
    assert verify(report | {"verdict": "pass"}).status == 1
    assert verify(changed(report, ("gates", 1, "passed")) | {"verdict": "pass"}).status == 1


def test_only_an_earlier_release_may_give_a_macro_average_another_interval(result, verify):
    figures = {metric["name"]: metric for metric in result["metrics"] if metric["model"] == result["models"][0]}
    figures["balanced_accuracy"]["low"] -= 0.01
    assert verify(result).status == 1
    result["provenance"]["versions"]["evalreport"] = "0.0.1"
    assert verify(result).status == 0
    figures["accuracy"]["low"] -= 0.01
    assert verify(result).status == 1


@pytest.mark.parametrize(
    ("specimen", "name"), [(forecast, "mae"), (multilabel, "roc_auc_micro"), (survival, "observed_expected")]
)
def test_an_earlier_release_may_give_a_revised_figure_another_interval_but_no_other_value(specimen, name, verify):
    specimen.table(0, 900).write_parquet("t.parquet")
    report = audit("t.parquet", **specimen.OPTIONS).to_dict()
    figure = next(metric for metric in report["metrics"] if metric["name"] == name and "low" in metric)
    figure["low"] -= 0.001
    assert verify(report, "t.parquet").status == 1
    assert verify(disguise(report, "version"), "t.parquet").status == 0
    report["metrics"].append(figure | {"model": "baseline:retired"})
    assert verify(report, "t.parquet").status == 0
    figure["value"] -= 0.0005
    assert verify(report, "t.parquet").status == 1


def test_an_earlier_release_may_word_and_check_otherwise(result, verify):
    result["provenance"]["versions"]["evalreport"] = "0.0.1"
    result["checks"][0] |= {"seen": say("Older words."), "title": "An older title"}
    result["checks"].append(result["checks"][0] | {"id": "retired"})
    result["metrics"] = [metric for metric in result["metrics"] if metric["name"] != "mcc"]
    assert verify(result | {"rows": result["rows"] | {"used": 1}}).status == 1
    result["rows"] |= {"read": result["rows"]["read"] + 50, "outside_window": 50}
    done = verify(result)
    assert (done.status, done.out.startswith("Verified in part")) == (0, True)
    assert all(name in done.out for name in ("0.0.1", "the wording of checks", "retired", "mcc"))


@pytest.mark.parametrize("task", TASKS)
def test_the_same_rows_saved_another_way_verify(task, verify):
    frame = rows(task)
    frame.write_csv("t.csv", separator=";")
    report = audit("t.csv", slice="region", time="day", encoding="cp1251", **costs_for(task)).to_dict()
    other = frame.sample(fraction=1, shuffle=True, seed=0).select(frame.columns[::-1]).rename({"y_true": "label"})
    other.rename({"y_score": "score"}, strict=False).with_columns(pl.col("region").str.to_uppercase()).write_parquet(
        "t.pq"
    )
    done = verify(report, "t.pq")
    assert done.status == 0, done.out


def test_an_interval_that_is_all_rounding_may_differ(verify):
    rows("regression").write_csv("t.csv")
    report = audit("t.csv").to_dict()
    exact = next(
        m for m in report["metrics"] if (m["model"], m["partition"], m["name"]) == ("baseline:mean", "train", "r2")
    )
    exact["low"] -= 5e-9
    assert verify(report).status == 0
    exact["low"] -= 1e-5
    assert verify(report).status == 1


def test_a_large_table_may_have_been_streamed(verify):
    table("regression", rows=410_000, digits=9, partitions=["test"]).write_parquet("t.pq")
    report = audit("t.pq").to_dict()
    median = next(metric for metric in report["metrics"] if metric["name"] == "median_ae")
    median["low"] -= 1e-4
    assert verify(report, "t.pq").out.startswith("Verified in part")
    median["value"] -= 1e-4
    assert verify(report, "t.pq").status == 1


def test_a_streamed_report_is_held_to_its_error_bounds(verify):
    table(rows=410_000, partitions=["test"]).write_parquet("t.pq")
    honest = audit("t.pq").to_dict()

    def status(name, shift):
        report = copy.deepcopy(honest)
        figure = next(metric for metric in report["metrics"] if metric["name"] == name)
        figure |= {"value": figure["value"] + shift, "low": figure["low"] + shift, "error_bound": 4e-6}
        return verify(report, "t.pq").status

    assert [status("roc_auc", 3e-6), status("roc_auc", 6e-6), status("recall", 3e-6)] == [0, 1, 1]
