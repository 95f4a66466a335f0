"""The HTML report in real Chromium, offline."""

import io
import re
from itertools import pairwise

import faults
import numpy as np
import polars as pl
import pypdf
import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import sync_playwright
from support import COSTS, TASKS, close, costs_for, program, table, values
from test_reports import RICH, rich_table

from evalreport import audit

FIGURES = ("tp", "fp", "fn", "tn", "recall", "precision", "specificity", "f1", "selection_rate", "cost")


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"), args=["--disable-quic"])


@pytest.fixture
def opened(browser, tmp_path):
    pages, trouble = [], []

    def open_page(result=None, path=tmp_path / "report.html", **options):
        result and result.write(path)
        pages.append(page := browser.new_context(offline=True, **options).new_page())
        page.on(
            "request", lambda request: request.url.startswith(("data:", path.as_uri())) or trouble.append(request.url)
        )
        page.on("pageerror", lambda error: trouble.append(error))
        page.on("console", lambda message: message.type == "error" and trouble.append(message.text))
        page.goto(path.as_uri())
        return page

    yield open_page
    for page in pages:
        page.context.close()
    assert trouble == []


def shown(page, name):
    return float(page.get_attribute(f"[data-show={name}]", "data-value"))


@pytest.mark.parametrize(
    "options",
    [COSTS, COSTS | {"weight": "age"}, {"cost_fn": "age", "cost_fp": 9}, COSTS | {"score_direction": "lower"}],
    ids=str,
)
def test_the_explorer_agrees_with_the_engine_on_the_validation_rows(options, opened):
    frame = rich_table("binary").with_columns(pl.col("y_score").round(2))
    frame = frame.with_columns(y_score=(1 - pl.col("y_score")).round(2)) if "score_direction" in options else frame
    result = audit(frame, **options)
    page = opened(result)
    assert shown(page, "threshold") == result.thresholds[0].value

    def agrees(**costs):
        engine = values(audit(frame, threshold=shown(page, "threshold"), **options | costs), "validation")
        return {name: shown(page, name) for name in FIGURES} == close({name: engine[name] for name in FIGURES})

    assert agrees()
    page.focus("#explorer-threshold")
    for _ in range(7):
        page.keyboard.press("ArrowRight")
    assert shown(page, "threshold") > result.thresholds[0].value
    assert agrees()
    page.click("#explorer-threshold")
    assert agrees()
    if options["cost_fn"] == 100:
        page.fill("[name=cost_fn]", "25")
        page.fill("[name=cost_tp]", "-2")
        assert agrees(cost_fn=25, cost_tp=-2)
        page.click("#explorer button")
        assert shown(page, "cost") == close(
            values(audit(frame, **options | {"cost_fn": 25, "cost_tp": -2}), "validation")["cost"]
        )


def test_the_page_reads_without_javascript(opened):
    page = opened(audit(rich_table("binary"), **COSTS), java_script_enabled=False)
    assert page.is_hidden("#explorer")
    assert page.is_visible("text=Ways to decide")
    assert page.locator("figure svg").count() >= 7


def serious_violations(page):
    return [
        (found["id"], found["nodes"][0]["html"])
        for found in Axe().run(page).response["violations"]
        if found["impact"] in ("serious", "critical")
    ]


@pytest.mark.parametrize(("task", "lang"), list(zip(TASKS, ("es", "en", "en"), strict=True)))
def test_accessible_and_no_wider_than_a_phone(task, lang, opened):
    metric = "r2" if task == "regression" else "accuracy"
    result = audit(
        rich_table(task), claim=f"{metric}=0.1", require=f"{metric}>0.99", lang=lang, **RICH, **costs_for(task)
    )
    for width in (1200, 360):
        page = opened(result, viewport={"width": width, "height": 800})
        assert serious_violations(page) == []
        assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_the_batch_index_is_accessible_and_links_its_reports(command, opened, tmp_path):
    rich_table("binary").write_csv("t.csv")
    (tmp_path / "jobs.toml").write_text(
        'formats = ["html"]\n[[job]]\nname = "a b"\ntables = ["t.csv"]\n[[job]]\nname = "c"\ntables = ["no.csv"]'
    )
    command("batch", "jobs.toml")
    page = opened(path=tmp_path / "reports" / "index.html")
    assert serious_violations(page) == []
    assert page.is_visible("text=could not run")
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert (
        page.get_attribute("a", "href")
        == next((tmp_path / "reports").glob("a b/*/*.html")).as_uri().split("/reports/")[1]
    )


# The explorer


@pytest.fixture(scope="module")
def fine_scores():
    """So many distinct scores that the cheapest threshold is seldom a round one."""
    return rich_table("binary", rows=3_000)


@pytest.fixture(scope="module")
def faulty(fine_scores):
    """An audit with an error, a weak town and a bad month."""
    is_weak = (pl.col("town") == "town 1") | (pl.col("day").dt.strftime("%Y-%m") == "2025-09")
    frame = fine_scores.with_columns(y_score=pl.when(is_weak).then(pl.col("y_score").shuffle(0)).otherwise("y_score"))
    return audit(frame, claim="accuracy=0.99", **RICH, **COSTS)


@pytest.fixture(scope="module")
def report(faulty, tmp_path_factory):
    path = tmp_path_factory.mktemp("faulty") / "report.html"
    faulty.write(path)
    return path


def test_a_cost_is_read_as_it_was_meant_or_not_at_all(opened, report):
    page = opened(path=report)
    for typed, price in {"2,5": 2.5, "2.5": 2.5, "1,000": 1000, "0,125": 0.125, "−3": -3}.items():
        page.fill("[name=cost_fn]", "")
        page.type("[name=cost_fn]", typed)
        assert shown(page, "cost") == close(price * shown(page, "fn") + 10 * shown(page, "fp"))
    for typed in ("", "ten", "1,2,3", "1e999"):
        page.fill("[name=cost_fn]", typed)
        assert page.inner_text("[data-show=cost]") == "–"
        assert page.is_disabled("#explorer button")
        assert "Type a number" in page.inner_text("#explorer [role=status]")


def test_after_back_the_figures_agree_with_the_controls(opened, report):
    page = opened(path=report)
    page.fill("[name=cost_fn]", "7")
    page.click("#explorer-threshold")
    page.goto("about:blank")
    page.go_back()
    figures = [shown(page, name) for name in ("threshold", "cost")]
    page.dispatch_event("#explorer-threshold", "input")
    assert [shown(page, name) for name in ("threshold", "cost")] == figures


@pytest.mark.parametrize("options", [{}, {"min_recall": 0.8, "score_direction": "lower"}], ids=str)
def test_the_cheapest_is_that_of_a_search_of_every_score(options, fine_scores, opened):
    rows = fine_scores.filter(partition="validation").sort("y_score", descending=True)
    is_last_of_tie = rows["y_score"].is_last_distinct().to_numpy()
    label = rows["y_true"].to_numpy()
    tp, fp = (np.append(0, np.cumsum(label == value)[is_last_of_tie]) for value in (1, 0))
    allowed = tp >= options.get("min_recall", 0) * tp[-1]
    frame = fine_scores.with_columns(y_score=1 - pl.col("y_score")) if options else fine_scores
    page = opened(audit(frame, **COSTS, **options))
    for miss in (250, 40, 17, 3, -1):
        page.fill("[name=cost_fn]", str(miss))
        page.click("#explorer button")
        assert shown(page, "cost") == (miss * (tp[-1] - tp) + 10 * fp)[allowed].min()
    assert (page.inner_text("[data-show=threshold]") == "nobody") == (not options)
    page.press("#explorer-threshold", "Home")
    assert ("does not meet" in page.inner_text("#explorer [role=status]")) == bool(options)


def test_the_explorer_names_its_rows_has_axes_and_lays_out_its_matrix_as_the_others(opened, report):
    page = opened(path=report)
    assert "On the validation rows" in page.locator("#explorer h3").all_inner_texts()
    headings = {tuple(matrix.locator("th").all_inner_texts()) for matrix in page.locator(".matrix").all()}
    assert len(headings) == 1
    cells = page.locator("#explorer .matrix [data-show]").all()
    assert [cell.get_attribute("data-show") for cell in cells] == ["tn", "fp", "fn", "tp"]
    page.click("#explorer button")
    assert float(page.inner_text(".y-ticks :last-child").replace(",", "")) == pytest.approx(shown(page, "cost"), 1e-3)
    assert page.locator(".x-ticks span").all_inner_texts()[::3] == ["0", "nobody"]


# Finding one's way


def test_the_contents_list_every_section_and_every_link_leads_somewhere(opened, report):
    page = opened(path=report)
    assert page.locator("nav a").all_inner_texts() == page.locator("section > h2").all_inner_texts()
    ids = page.eval_on_selector_all("[id]", "all => all.filter(one => !one.closest('svg')).map(one => one.id)")
    assert len(ids) == len(set(ids))
    assert set(page.eval_on_selector_all("a", "all => all.map(link => link.hash.slice(1))")) <= set(ids)


def test_a_finding_leads_to_its_evidence_and_its_id_to_its_explanation(opened, report):
    page = opened(path=report)
    page.click(".first a:text('The model does worse on a slice')")
    assert "Why it matters" in page.inner_text(":target")
    page.click(":target a.paged")
    assert page.inner_text(":target") == "Slices"
    page.click(".first a.id:text('weak-slice')")
    assert "Cut-offs: floor = 0.05" in page.inner_text("tr:has(:target)")


def test_the_worst_period_and_the_weakest_slice_are_named(faulty, opened, report):
    page = opened(path=report)
    over_time = page.inner_text("section:has(#time)")
    worst = min(faulty.periods, key=lambda period: period.figures["roc_auc"].value)
    assert "Each period spans a month." in over_time
    assert f"It is worst in {worst.label}" in page.inner_text("section:has(#time) figure:has(h3:text('ROC AUC'))")
    assert page.locator("section:has(#slices) .chosen th").first.inner_text().startswith("town 1\nweakest")


# Phones and printers


def test_on_a_phone_a_table_fits_or_says_that_it_scrolls(opened, report):
    page = opened(path=report, viewport={"width": 360, "height": 800})
    overflows = "table => table.scrollWidth > table.clientWidth"
    for scroller in page.locator(".scroll").all():
        assert scroller.evaluate(overflows) == scroller.locator(".cue").is_visible()
    assert not page.locator("section:has(#performance) .scroll").first.evaluate(overflows)
    assert not opened(path=report).locator(".cue").first.is_visible()


def test_a_browser_prints_the_bars_and_the_error_tags(opened, report):
    """By default a browser prints no backgrounds."""
    printed = pypdf.PdfReader(io.BytesIO(opened(path=report).pdf(print_background=False, page_ranges="1")))
    operations = printed.pages[0].get_contents().operations
    fills = {tuple(round(255 * float(part)) for part in colour) for colour, name in operations if name == b"rg"}
    tag, its_text, verdict_box = (168, 28, 28), (255, 255, 255), (251, 238, 237)
    assert {tag, its_text, verdict_box} <= fills
    page = opened(path=report)
    page.emulate_media(media="print")
    assert page.eval_on_selector(".forest b", "bar => getComputedStyle(bar).printColorAdjust") == "exact"


# What the pages say


def test_a_regression_in_tiny_units_has_clear_axes_no_noise_and_no_auc(opened):
    frame = rich_table("regression").with_columns(pl.col("y_true", "y_pred") * -1e-5)
    page = opened(audit(frame.filter(partition="test"), time="day"))
    overlaps = """chart => {
      const texts = [...chart.querySelectorAll("text")];
      const title = texts.find((text) => text.getAttribute("transform").includes("rotate"));
      const { left, right } = title.getBoundingClientRect();
      const crowds = (text) => text.getAttribute("text-anchor") == "end" && text.getBoundingClientRect().left < right;
      return left < chart.getBoundingClientRect().left - 1 || texts.some(crowds);
    }"""
    charts = page.locator("figure svg").all()
    assert charts and not any(chart.evaluate(overlaps) for chart in charts)
    assert "AUC" not in page.inner_text("main")
    assert not re.search(r"\de−[12]\d", page.inner_text("main"))
    assert "baseline 0" in page.locator(".headlines p:has-text('Bias') span").all_inner_texts()


def test_the_days_along_an_axis_stand_apart(opened):
    day = pl.date(2030, 1, 1) + pl.duration(days=pl.int_range(3_000) % 25)
    page = opened(audit(table(rows=3_000).drop("partition").with_columns(day=day), time="day"))
    chart = page.locator("figure svg", has_text="2030-01-01").first
    boxes = [label.bounding_box() for label in chart.locator("text", has_text="2030-").all()]
    assert len(boxes) > 2
    assert all(right["x"] - left["x"] - left["width"] > 8 for left, right in pairwise(boxes))


def test_a_baseline_r2_that_is_all_but_zero_is_zero(opened):
    test = table("regression", partitions=("test",))
    train = test.with_columns(pl.col("y_true") + 0.1, partition=pl.lit("train"))
    page = opened(audit(pl.concat([train, test])))
    assert "baseline 0" in page.locator(".headlines p:has-text('R²') span").all_inner_texts()


@pytest.mark.parametrize(("classes", "listed"), [(10, 10), (70, 9)])
def test_the_data_accounts_for_every_class_and_weighted_counts_say_so(classes, listed, opened):
    label = np.arange(700) % classes
    frame = pl.DataFrame({"y_true": label, "y_pred": np.sort(label), "w": 1 + label % 3})
    page = opened(audit(frame, task="multiclass", weight="w"))
    counts = page.locator("section:has(#data) tr:has-text('class') td").all_inner_texts()
    assert (len(counts), sum(int(count.split()[0]) for count in counts)) == (listed, 700)
    assert "sums of weights" in page.inner_text("section:has(#performance)")
    assert classes > 10 or page.is_visible("text=Confusion matrix (weighted)")


def test_rare_events_spread_over_a_log_axis_and_given_costs_are_not_asked_for(opened):
    frame = faults.binary(np.random.default_rng(0), 10_000, centre=-7, spread=2)
    page = opened(audit(frame, cost_fn=200, cost_fp=1))
    for title in ("Scores by class", "Each threshold"):
        chart = page.locator("figure", has_text=title).first
        ticks = [float(tick) for tick in chart.locator("svg text").all_text_contents() if re.fullmatch(r"0\.\d+", tick)]
        assert min(ticks) <= 0.001 and max(ticks) >= 100 * min(ticks)
    assert "depends on the costs" not in page.inner_text("body")


def test_the_decision_curves_caption_gives_each_unbroken_range(opened):
    result = audit(faults.binary(np.random.default_rng(0), 300, centre=-0.5))
    [curve] = (series.columns for series in result.series if series.kind == "decision")
    curve["all"] = [0.0] * len(curve["risk"])
    curve["model"] = [0.1 if 0.1 <= risk <= 0.2 or 0.5 <= risk <= 0.6 else -0.1 for risk in curve["risk"]]
    caption = opened(result).locator("figure", has_text="Decision curve").locator("figcaption").inner_text()
    assert caption.endswith("from 0.1 to 0.2 and from 0.5 to 0.6.")
