"""What the index and the summary tell whoever is on call, and which folders are pruned."""

import datetime as dt
import json
import re
import shutil
from pathlib import Path
from urllib.parse import unquote

import polars as pl
import pytest
from pypdf import PdfReader
from support import ROOT, table

from evalreport import InputError, audit
from evalreport.batch.history import History
from evalreport.batch.listing import trend
from evalreport.batch.overview import write_overview
from evalreport.core.messages import say
from evalreport.core.result import CheckResult, Gate, Waived

ROWS = table(rows=600, partitions=["test"])
GATE = "recall>=0.8"
WAIVER = Waived(reason="Known.", until="2031-01-01")
CHECKS = {
    "error": {"status": "flagged", "severity": "error"},
    "warning": {"status": "flagged"},
    "passed": {"status": "passed"},
    "waived": {"status": "waived", "waiver": WAIVER},
    "skipped": {"status": "not-applicable", "needs": say("Pass --time."), "lacks": "dates"},
    "explained": {"status": "not-applicable", "seen": say("It is explained by {check}.", check="other")},
}


@pytest.fixture(scope="module")
def audited():
    return audit(ROWS)


@pytest.fixture
def news(audited, tmp_path):
    """Records runs, each as `DAY STATE`, and gives the summary's items by their heading."""

    def after(*runs):
        with History(tmp_path / "history.db") as history:
            for run in runs:
                number, state = run.split()
                day, seen = dt.date(2030, 1, int(number)), say(f"It is {number}.")
                if state == "crash":
                    history.record_error("job", day, "a.csv: no such file.")
                    continue
                usual = {"id": "drift", "model": "y_score", "severity": "warning", "title": "Drift", "seen": seen}
                checks = [CheckResult(**usual | CHECKS[state])] if state in CHECKS else []
                gates = [Gate(expression=GATE, passed=state == "holds", seen=seen)] * (state in ("holds", "fails"))
                history.record("job", day, audited.model_copy(update={"checks": checks, "gates": gates}))
            write_overview(tmp_path, ["job"], history)
        sections = dict(re.findall(r"## (.*)\n\n((?:- .*\n)+)", (tmp_path / "summary.md").read_text()))
        assert all(f"<h2>{heading}</h2>" in (tmp_path / "index.html").read_text() for heading in sections)
        return sections

    return after


OPEN, CLOSED = "Not checked, so still open", "Closed without recovering"


@pytest.mark.parametrize(
    ("runs", "expected"),
    [
        ("1 passed, 2 error", {"New": "Error on 2030-01-02. Drift. It is 2."}),
        ("1 passed, 2 error, 2 error", {"New": "Error on 2030-01-02"}),
        ("1 error, 2 error, 3 error", {"Ongoing": "since 2030-01-01 (3 days). Drift. It is 3."}),
        ("1 error, 2 passed, 3 error", {"New": "on 2030-01-03"}),
        ("1 warning, 2 error", {"New": "Error on 2030-01-02, after a warning; first raised on 2030-01-01"}),
        ("1 error, 2 warning", {"Ongoing": "after an error; first raised on 2030-01-01"}),
        ("1 fails, 2 fails, 3 holds", {"Recovered": "It is 3. It was raised from 2030-01-01 to 2030-01-02"}),
        ("1 fails, 2 holds, 2 holds", {"Recovered": "Holds again on 2030-01-02"}),
        ("1 fails, 2 holds, 3 holds", {}),
        ("1 passed, 2 error, 2 passed", {"Recovered": "on a rerun of 2030-01-02"}),
        ("1 error, 2 passed, 2 error", {"Ongoing": "since 2030-01-01"}),
        ("1 error, 1 passed, 2 error", {"New": "on 2030-01-02"}),
        # backfills
        ("5 error, 6 error, 1 passed", {"Ongoing": "since 2030-01-05"}),
        ("5 error, 4 error", {"Ongoing": "since 2030-01-04 (2 days). Drift. It is 5."}),
        ("4 passed, 5 passed, 1 error, 2 crash", {}),
        # no answer is no recovery
        ("1 error, 2 skipped", {OPEN: "Last seen on 2030-01-01: It is 1. Not checked since: it lacks dates."}),
        ("1 error, 1 skipped", {OPEN: "since 2030-01-01"}),
        ("1 warning, 2 explained", {OPEN: "explained by other"}),
        ("1 error, 2 skipped, 3 error", {"Ongoing": "since 2030-01-01"}),
        ("1 error, 2 skipped, 3 passed", {"Recovered": "Passes again on 2030-01-03"}),
        ("1 passed, 2 skipped", {}),
        ("1 error, 2 waived", {CLOSED: "Waived until 2031-01-01: Known."}),
        ("1 fails, 2 passed", {CLOSED: "The job no longer has it."}),
        # jobs that could not run
        ("1 fails, 2 crash", {"New": "Could not run on 2030-01-02. Cause: a.csv: no such", OPEN: "could not run"}),
        ("1 crash, 2 crash", {"Ongoing": "Could not run since 2030-01-01"}),
        ("1 fails, 2 crash, 3 fails", {"Ongoing": "since 2030-01-01", "Recovered": "could not run on 2030-01-02"}),
        ("1 crash, 1 passed", {"Recovered": "Ran again on 2030-01-01"}),
        ("1 crash, 1 passed, 2 passed", {}),
    ],
)
def test_the_news(runs, expected, news):
    found = news(*runs.split(", "))
    assert found.keys() == expected.keys()
    assert {heading: found[heading] for heading, words in expected.items() if words not in found[heading]} == {}


def test_a_format_1_history_knows_since_when(tmp_path):
    shutil.copy(ROOT / "tests" / "stored" / "gated-format-1" / "history.db", tmp_path)
    with History(tmp_path / "history.db") as history:
        write_overview(tmp_path, ["job"], history)
    assert "Gate failed since 2030-01-01 (2 days). It is 0." in (tmp_path / "summary.md").read_text()


def test_a_change_within_noise_looks_small_in_the_trend(audited, tmp_path):
    with History(tmp_path / "history.db") as history:
        for day, result in enumerate([audited, audit(ROWS.head(595))], 1):
            history.record("job", dt.date(2030, 1, day), result)
        before, after = trend(history.runs(), history.result).heights
    assert 0 < abs(after - before) < 0.2


@pytest.fixture
def night(command):
    ROWS.write_csv("scores.csv")

    def run(day, head='formats = ["json"]', job=""):
        Path("jobs.toml").write_text(f'{head}\n[[job]]\nname = "a b"\ntables = ["scores.csv"]\n{job}')
        return command("batch", "jobs.toml", "--as-of", f"2030-01-{day:02}")

    return run


def test_a_report_names_its_job_and_day_links_back_and_verifies(night, command):
    night(2, 'formats = ["pdf", "html", "md", "json"]', 'title = "Churn"')
    [folder] = Path("reports/a b").glob("day-2030-01-02_*")
    page = PdfReader(folder / "report.pdf").pages[0]
    for text in (page.extract_text(), (folder / "report.html").read_text(), (folder / "report.md").read_text()):
        assert "Job “a b”, as of 2030-01-02" in text
    [link] = [note["/A"]["/URI"] for note in (one.get_object() for one in page["/Annots"]) if "/A" in note]
    assert (folder / link).samefile("reports/index.html")
    assert f'href="{link}"' in (folder / "report.html").read_text()
    done = command("verify", folder / "report.pdf", "scores.csv")
    assert (done.status, "laid over" in done.out) == (0, False), done.out
    stored = json.loads((folder / "report.json").read_text())
    Path("moved.json").write_text(json.dumps(stored | {"run": {"job": "a b", "day": "2030-01-03"}}))
    assert command("verify", "moved.json", "scores.csv").status == 1


def test_a_window_that_can_hold_no_row_is_explained_on_the_audited_day(night):
    assert night(3, job='time = "day"\nlast_days = 7\nlabel_delay = 30').status == 2
    summary = Path("reports/summary.md").read_text()
    assert all(words in summary for words in ("Could not run on 2030-01-03", "can never hold", "last_days = 37"))
    with pytest.raises(InputError, match="can never hold"):
        audit(ROWS.with_columns(day=pl.date(2030, 1, 1)), time="day", last_days=7, label_delay=7)


def test_a_batch_that_cannot_start_says_so_in_place_of_the_last_summary(night):
    night(1)
    assert night(2, 'keep_day = 3\ntimeout = "hunter2"').status == 2
    for name in ("summary.md", "index.html"):
        text = Path("reports", name).read_text()
        assert ("could not start" in text, "Did you mean" in text, "hunter2" in text) == (True, True, False)


def test_pruning_takes_only_our_old_folders_and_keeps_their_history(night, command):
    def days():
        return [int(path.name[12:14]) for path in sorted(Path("reports/a b").glob("day-*"))]

    for day in (2, 3, 4):
        night(day)
    _, signed, _ = sorted(Path("reports/a b").iterdir())
    (signed / "signed.pdf").write_text("mine")
    stranger = Path("reports/a b/20200101T000000.000000-abcd")
    stranger.mkdir()
    pruning = 'formats = ["json"]\nkeep_days = 2'
    night(5, pruning)
    assert (days(), stranger.is_dir()) == ([3, 4, 5], True)
    night(1, pruning)  # a backfill keeps its report until the next run
    assert days() == [1, 3, 4, 5]
    night(20, pruning, 'label = "absent"')  # a job that has stopped keeps its last reports
    assert days() == [3, 4, 5]
    links = re.findall(r'<a href="(.*?)"', Path("reports/index.html").read_text())
    assert [Path("reports", unquote(link)).is_file() for link in links] == [True] * 3
    runs = command("history", "reports/history.db", "-o", "-").json
    assert ["folder" in run for run in runs] == [False, False, True, True, True, False]
    assert command("history", "reports/history.db", "--run", runs[1]["id"]).json["run"]["day"] == "2030-01-02"
