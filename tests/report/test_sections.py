"""The default sections, the detail of each of several models, and the templates that lay them out."""

import logging
import re
from dataclasses import replace
from xml.etree import ElementTree

import click
import polars as pl
import pytest
from bs4 import BeautifulSoup
from support import COSTS, ROOT, TASKS, costs_for, pdf_text, table

from evalreport import audit
from evalreport.core.task import tasks
from evalreport.report import files, printing
from evalreport.report.blocks import Paragraph, Section
from evalreport.report.html import Pages
from evalreport.report.sections.base import Entry, Sections, sections_of
from evalreport.report.terminal import summary
from evalreport.report.view import View

NOT_COUNTED = "Other models’ findings do not change the verdict."
GROUPS = {"slice": "town", "time": "day"}


def with_groups(frame):
    """With a slice, and with dates that follow the partitions."""
    frame = frame.sort(
        pl.col("partition").replace_strict({"train": 0, "validation": 1, "test": 2}), maintain_order=True
    )
    index = pl.int_range(pl.len())
    return frame.with_columns(town=pl.format("t{}", index % 2), day=pl.date(2024, 1, 1) + pl.duration(days=index // 2))


@pytest.fixture(scope="module")
def frame():
    """A sound model, and a challenger whose scores run the wrong way."""
    return with_groups(table(rows=900)).with_columns(backwards=1 - pl.col("y_score"))


@pytest.fixture(scope="module")
def two_models(frame):
    return audit(frame, score=["y_score", "backwards"], **GROUPS, **COSTS)


def text_of(result, kind, **options):
    return files.rendered(result, [kind], **options)[kind].decode()


def page_of(result, **options):
    return BeautifulSoup(text_of(result, "html", **options), "html.parser")


def sections_by_heading(result):
    return {section.h2.text: section for section in page_of(result).find_all("section")}


def body(section):
    return section.text.replace(section.h2.text, "", 1)


def junit_failures(result):
    cases = ElementTree.fromstring(text_of(result, "xml")).iter("testcase")
    return {(case.get("classname"), case.get("name")) for case in cases if case.find("failure") is not None}


def test_a_challenger_gets_the_detail_of_its_own_audit(frame, two_models):
    together = sections_by_heading(two_models)
    alone = sections_by_heading(audit(frame, score="backwards", **GROUPS, **COSTS))
    for heading in ("Threshold and cost", "Performance", "Slices", "Over time"):
        assert body(together[f"{heading} · backwards"]) == body(alone[heading])
        assert body(together[f"{heading} · y_score"]) != body(alone[heading])
    findings = together["Findings · backwards"]
    inverted = next(finding for finding in findings.select(".finding") if "inverted-scores" in finding.h3.text)
    assert inverted.figure.svg == together["Performance · backwards"].figure.svg
    assert NOT_COUNTED in findings.text
    assert "Error" in together["Every check · backwards"].text
    assert "Error" not in together["Every check · y_score"].text


def test_a_challengers_findings_are_listed_and_fail_nothing(two_models):
    assert two_models.verdict != "fail"
    cover = page_of(two_models).header
    assert "error" not in cover.select_one(".verdict").text and not cover.select(".tag.error")
    for text in (cover.text, text_of(two_models, "md"), click.unstyle(summary(View(two_models)))):
        assert re.search(f"{NOT_COUNTED} For “backwards”: [^.]*inverted-scores", " ".join(text.split()))
    assert junit_failures(two_models) == {("checks.y_score", alarm.id) for alarm in two_models.alarms}


def test_a_verdict_that_counted_every_model_is_still_explained(two_models):
    stored_by_first_release = two_models.model_copy(update={"verdict": "fail"})
    cover = page_of(stored_by_first_release).header
    assert re.search(r"found \d+ error.*counted the findings of every model", cover.select_one(".verdict").text)
    assert "inverted-scores · backwards" in cover.text
    assert NOT_COUNTED not in text_of(stored_by_first_release, "html")
    assert ("checks.backwards", "inverted-scores") in junit_failures(stored_by_first_release)


@pytest.mark.parametrize("task", TASKS)
def test_a_task_with_no_sections_of_its_own_gets_a_whole_report(task, monkeypatch):
    result = audit(with_groups(table(task, rows=900)), **GROUPS, **costs_for(task))
    monkeypatch.setitem(tasks(), task, replace(tasks()[task], sections="evalreport.report.sections.base:Sections"))
    sections = sections_by_heading(result)
    assert [heading for heading in sections if heading != "Findings"] == [
        "Cost", "Performance", "Slices", "Over time", "The data", "Every check", "Method", "Provenance", "Sign-off",
    ]  # fmt: skip
    assert "The total cost on the test rows" in text_of(result, "md")


class WithAppendix(Sections):
    outline = (*Sections.outline, Entry("appendix"))

    def appendix(self):
        return Section("Appendix", [Paragraph(f"<b>{self.view.model}</b>")])


def test_a_task_adds_a_section_without_a_template(monkeypatch):
    result = audit(table())
    monkeypatch.setitem(tasks(), "binary", replace(tasks()["binary"], sections=f"{__name__}:WithAppendix"))
    assert sections_by_heading(result)["Appendix"].p.text == "<b>y_score</b>"


def test_each_documented_block_can_be_extended_or_emptied(two_models, tmp_path):
    documented = (ROOT / "docs" / "reports.md").read_text().split("The blocks are")[1].split(";")[0]
    names = re.findall(r"`(\w+)`", documented)

    def rendered(folder, body):
        folder.mkdir()
        blocks = "".join(f"{{% block {name} %}}{body.replace('NAME', name)}{{% endblock %}}" for name in names)
        (folder / "report.html.j2").write_text('{% extends "evalreport/report.html.j2" %}' + blocks)
        return page_of(two_models, templates=str(folder)).main

    extended = rendered(tmp_path / "extended", "{{ super() }}<aside>NAME {{ r.verdict }}</aside>")
    assert [aside.extract().text for aside in extended("aside")] == [f"{name} {two_models.verdict}" for name in names]
    assert extended.text.split() == page_of(two_models).main.text.split()
    assert rendered(tmp_path / "emptied", "").text.strip() == ""


def test_templates_name_no_task_or_metric():
    names = {*tasks(), *(name for task in tasks().values() for name in task.metrics)}
    for path in (ROOT / "templates").rglob("*.j2"):
        text = path.read_text()
        assert not names & set(re.findall(r"\w+", text)), path
        assert max(map(len, text.splitlines())) <= 120, path


def test_weasyprint_understands_all_of_the_page(caplog):
    html = Pages(sections_of(View(audit(table()), None))).html(printed=True)
    with caplog.at_level(logging.WARNING):
        assert printing.cover_fits(html)
    assert caplog.messages == []


def test_a_letter_that_no_font_has_is_spelled_out_with_a_warning(tmp_path):
    frame = pl.DataFrame({"y_true": ["a", "b", "\U0003fff0"], "y_pred": ["a", "b", "b"]})
    with pytest.warns(UserWarning, match="No installed font"):
        audit(frame, output=tmp_path / "r.pdf")
    assert "[U+3FFF0]" in pdf_text(tmp_path / "r.pdf")
