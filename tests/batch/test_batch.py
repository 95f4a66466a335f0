"""Scheduled runs: windows, the cache, and what survives a crash."""

import datetime as dt
import json
import os
import random
import resource
import signal
import sqlite3
import subprocess
import time
from contextlib import closing
from pathlib import Path

import polars as pl
import pytest
from support import COMMAND, flagged, outcome, table

from evalreport import load
from evalreport.batch.history import History
from evalreport.core.result import Result

DATED = table(rows=600, partitions=["test"]).with_columns(
    day=pl.lit(dt.date(2024, 3, 1)) + pl.duration(days=pl.int_range(600) // 20)
)


@pytest.fixture
def jobs(tmp_path):
    DATED.write_csv(tmp_path / "scores.csv")

    def write(head='formats = ["json"]', **options):
        listed = "".join(f'[[job]]\nname = "{name}"\n{text}\n' for name, text in options.items())
        (tmp_path / "jobs.toml").write_text(
            f'history = "history.db"\n{head}\n[defaults]\ntables = ["scores.csv"]\n{listed}'
        )

    return write


def latest(job):
    return load(max(Path("reports", job).glob("*/report.json"), key=lambda path: path.parent.name.split("_run-")[1]))


def test_every_job_runs_and_the_highest_status_wins(jobs, command):
    Path("die.py").write_text("import os; os.kill(os.getpid(), 9)")
    Path("hang.py").write_text("import time; time.sleep(60)")
    jobs(
        'formats = ["json", "pdf"]\ntimeout = 20',
        killed='plugin = "die.py"',
        typo="treshold = 1",
        absent='tables = ["no.csv"]',
        gated='require = ["auc>0.99"]',
        good="",
    )
    done = command("batch", "jobs.toml")
    assert (done.status, "1 ok, 1 failed a gate, 3 could not run" in done.out) == (3, True)
    assert all(words in done.err for words in ("process died", "Did you mean 'threshold'", "no.csv"))
    assert [path.name for path in sorted(Path("reports/good").glob("*/*"))] == ["report.json", "report.pdf"]
    runs = {run["job"]: run["verdict"] for run in command("history", "history.db", "-o", "-").json}
    assert runs == {"killed": "fail", "typo": "fail", "absent": "fail", "gated": "fail", "good": "pass"}
    assert "| gated |" in Path("reports/summary.md").read_text()
    assert [command("batch", "jobs.toml", "--only", name).status for name in ("good", "gated", "typo", "unknown")] == [
        0,
        1,
        2,
        2,
    ]
    jobs("timeout = 1", hung='plugin = "hang.py"')
    assert "timeout" in command("batch", "jobs.toml").err


def test_a_dry_run_checks_and_writes_nothing(jobs, command, tmp_path):
    jobs(good="", wrong='label = "absent"')
    done = command("batch", "jobs.toml", "--dry-run")
    assert (done.status, "good: ready" in done.out, "no column 'absent'" in done.err) == (2, True, True)
    assert {path.name for path in tmp_path.iterdir()} == {"jobs.toml", "scores.csv"}


@pytest.mark.parametrize("names", [{"../out": ""}, {"a": "", "A": ""}])
def test_a_job_needs_a_name_of_its_own_that_is_safe_for_a_folder(names, jobs, command):
    jobs(**names)
    assert command("batch", "jobs.toml").status == 2


def test_counts_are_gated_only_at_a_deployed_cut(jobs, command):
    jobs(loose='require = ["recall>0.1"]', deployed='require = ["recall>0.1"]\nthreshold = 0.5')
    done = command("batch", "jobs.toml")
    assert ("loose: error" in done.err, "deployed: pass" in done.out) == (True, True)


def test_windows_pending_rows_and_backfills(jobs, command):
    DATED.with_columns(
        y_true=pl.when((pl.col("day") <= dt.date(2024, 3, 17)) | (pl.int_range(600) % 2 == 0)).then("y_true")
    ).write_csv("late.csv")
    DATED.head(100).write_csv("2024-03-20.csv")
    jobs(window='tables = ["late.csv"]\ntime = "day"\nlast_days = 10\nlabel_delay = 3', daily='tables = ["{date}.csv"]')
    assert command("batch", "jobs.toml", "--as-of", "2024-03-20").status == 0
    assert dict(latest("window").rows) | {
        "read": 600,
        "used": 140,
        "pending": 60,
        "outside_window": 400,
        "excluded": 0,
    } == dict(latest("window").rows)
    assert latest("daily").rows.used == 100
    stale = command("batch", "jobs.toml", "--as-of", "2024-05-01")
    assert (stale.status, stale.err.count("error:"), "outside the window" in stale.err) == (2, 2, True)


def test_only_figures_are_cached(jobs, command):
    def run(text, day):
        waiver = '[[job.waive]]\ncheck = "threshold-on-test"\nreason = "x"\nuntil = 2999-01-01'
        jobs(a=f'threshold = 0.5\nthreshold_chosen_on = "test"\n{text}\n{waiver}')
        done = command("batch", "jobs.toml", "--as-of", day)
        return done.status, "(unchanged)" in done.out

    assert [run("", "2030-01-01"), run("", "2030-01-01")] == [(0, False), (0, True)]
    assert len({path.read_bytes() for path in Path("reports/a").glob("*/report.json")}) == 1
    assert run('require = ["recall>0.99"]', "2030-01-01") == (1, True)
    assert run("", "2999-01-02") == (1, True)
    assert outcome(latest("a"), "threshold-on-test").waiver.expired
    assert run("max_age = 2", "2998-01-01") == (1, True)
    assert "stale" in latest("a").gates[0].seen["text"]
    before = Path("scores.csv").stat()
    Path("scores.csv").write_text(Path("scores.csv").read_text().replace("test,0,", "test,1,", 1))
    os.utime("scores.csv", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert [run("", "2030-01-01"), run("cost_fn = 1", "2030-01-01")] == [(0, False), (0, False)]


def recomputed(command, *arguments):
    done = command("batch", "jobs.toml", *arguments)
    assert done.status < 2, done.err
    return "(unchanged)" not in done.out


def test_a_new_gate_on_the_probabilities_gets_fresh_findings(jobs, command):
    """It makes their miscalibration a warning."""
    seen = []
    for gate in ("auc>0.5", "auc>0.6", "brier<0.5"):
        jobs(a=f'require = ["{gate}"]')
        seen.append(recomputed(command))
    assert seen == [True, False, True]


def test_commits_to_sqlite_in_wal_mode_are_seen(jobs, command):
    jobs(a='tables = ["scores.db"]')
    with closing(sqlite3.connect("scores.db", isolation_level=None)) as writer:
        writer.executescript("PRAGMA journal_mode = WAL; CREATE TABLE scores (y_true, y_score)")
        for rows in (100, 200):
            writer.executemany("INSERT INTO scores VALUES (?, ?)", DATED.select("y_true", "y_score").head(100).rows())
            assert (recomputed(command), latest("a").rows.used) == (True, rows)


CHECK = """
from evalreport import Flag
from evalreport import Passed
from evalreport import check

@check("house-rule", "warning", "A house rule is broken")
def house_rule(case, *, floor=0.5):
    {}
    return Passed() if case.figure("roc_auc").value > floor + margin else Flag("seen", "why", "fix")
"""


def test_an_entry_points_upgrade_or_edit_is_seen(jobs, command, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    monkeypatch.syspath_prepend(tmp_path / "site")
    Path("site/house-1.dist-info").mkdir(parents=True)
    Path("site/house-1.dist-info/METADATA").write_text("Name: house\nVersion: 1\n")
    Path("site/house-1.dist-info/entry_points.txt").write_text("[evalreport.checks]\nrule = house:house_rule\n")
    Path("site/house.py").write_text(CHECK.format("margin = 0"))
    jobs(a="")
    assert [recomputed(command), recomputed(command)] == [True, False]
    Path("site/house.py").write_text(CHECK.format("margin = 1"))
    assert (recomputed(command), "house-rule" in flagged(latest("a"))) == (True, True)
    Path("site/house-1.dist-info/METADATA").write_text("Name: house\nVersion: 2\n")
    assert recomputed(command)
    Path("site/library-1.dist-info").mkdir()
    Path("site/library-1.dist-info/METADATA").write_text("Name: library\nVersion: 1\n")
    assert [recomputed(command), recomputed(command)] == [True, False]


@pytest.mark.parametrize(
    "line",
    [
        "import sys; sys.path.insert(0, 'JOB'); from margins import margin",
        "margin = float(open('JOB/margins.py').read().split('=')[1])",
    ],
)
def test_what_a_plugin_imports_or_reads_is_seen(line, jobs, command):
    for job in "ab":
        Path(job).mkdir()
        Path(job, "rule.py").write_text(CHECK.format(line.replace("JOB", job)))
        Path(job, "margins.py").write_text("margin = 0")
    jobs(a='plugin = "a/rule.py"', b='plugin = "b/rule.py"\nlimits.house-rule.floor = 0.4')
    assert recomputed(command, "--workers", 1)
    Path("b/margins.py").write_text("margin = 0.99")
    lines = command("batch", "jobs.toml", "--workers", 1).out.splitlines()
    assert [("(unchanged)" in line, "house-rule" in line) for line in lines[:2]] == [(True, False), (False, True)]


def test_new_files_new_labels_and_a_new_day_are_seen(jobs, command, monkeypatch):
    rows = DATED.with_row_index("id")
    Path("parts").mkdir()
    rows.drop("y_true").head(300).write_csv("parts/1.csv")
    rows.select("id", "y_true").write_csv("labels.csv")
    jobs(a='tables = ["parts"]\nlabels = "labels.csv"\nid = "id"\ntime = "day"\nlast_days = 25')
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1711800000")  # 30 March 2024
    assert [recomputed(command), recomputed(command)] == [True, False]
    rows.drop("y_true").tail(300).write_csv("parts/2.csv")
    assert (recomputed(command), latest("a").rows.used) == (True, 500)
    rows.select("id", "y_true").head(590).write_csv("labels.csv")
    assert (recomputed(command), latest("a").rows.used) == (True, 490)
    monkeypatch.setenv("SOURCE_DATE_EPOCH", str(1711800000 + 86_400))
    assert (recomputed(command), latest("a").rows.used) == (True, 470)


def test_stored_errors_give_the_cause_but_no_cell_credential_or_folder(jobs, command, tmp_path):
    folder = tmp_path / "secret folder"
    folder.mkdir()
    good = "y_true,y_score,partition\n" + "1,0.9,test\n0,0.2,test\n" * 20
    (folder / "cell (1).csv").write_text(good + "1,secret's (cell),test\n")
    Path("header.csv").write_text("secret@example.org,7 Secret Street\n" * 3)
    Path("partition.csv").write_text(good + "1,0.5,secret\n")
    Path("rows.json").write_text('[{"y_true": 1, "y_score": 0.5}, ["secret", 2]]')
    sqlite3.connect("scores.db").executescript("CREATE TABLE scores (x); INSERT INTO scores VALUES ('secret')")
    Path("bug.py").write_text("raise KeyError('a ' + 'secret row')")
    Path("refusal.py").write_text("from evalreport import InputError\nraise InputError('a ' + 'secret row')")
    jobs(
        cell=f"tables = ['{folder}/cell (1).csv']",
        header='tables = ["header.csv"]',
        partition='tables = ["partition.csv"]',
        rows='tables = ["rows.json"]',
        library='tables = ["scores.db"]\nquery = "SELECT json_extract(1, x) FROM scores"',
        no_table='tables = ["scores.db"]\nquery = "SELECT * FROM absent"',
        column='label = "outcome"',
        bug='plugin = "bug.py"',
        refusal='plugin = "refusal.py"',
        typo='treshold = "hunter2"',
        jdbc='tables = ["jdbc:sqlserver://db;user=me;password=hunter2 hunter3;ssl=1"]',
        odbc='tables = ["./Server=db;Pwd=hunter2 hunter3"]',
        echo=f'threshold = "postgresql://me:{"hunter2" * 9}@db/scores"',
        listed='label = ["postgresql://me:hunter2@db/scores"]',
    )
    done = command("batch", "jobs.toml")
    assert ("14 could not run" in done.out, "secret's (cell)" in done.err, "hunter" in done.err) == (True, True, False)
    for name in ("reports/summary.md", "reports/index.html", "history.db"):
        content = Path(name).read_bytes().lower()
        assert [word for word in ("secret", "hunter", tmp_path.name.lower()) if word.encode() in content] == []
    errors = {run["job"]: run["error"] for run in command("history", "history.db", "-o", "-").json}
    causes = {
        "cell": "cell (1).csv, line 42, column 'y_score': '…' is not a number",
        "header": "Name it with --label",
        "partition": "--partition-value",
        "no_table": "(no such table). Check --query",
        "column": "has no column 'outcome'",
        "bug": "KeyError in bug.py, line 1",
        "typo": "'treshold' is not an option. Did you mean 'threshold'?",
    }
    assert {job: errors[job] for job, cause in causes.items() if cause not in errors[job]} == {}


def test_a_run_is_set_against_earlier_ones(jobs, command):
    jobs('formats = ["json", "html"]', a='require = ["roc_auc>=previous-0.1"]')
    statuses = []
    for seed in range(4):
        frame = table(seed=seed, rows=3_000, partitions=["test"])
        noisy = (
            pl.when((pl.int_range(3_000) % 5 < 3) & (seed == 3)).then(pl.col("y_score").shuffle(0)).otherwise("y_score")
        )
        frame.with_columns(y_score=noisy).write_csv("scores.csv")
        statuses.append(command("batch", "jobs.toml").status)
        assert ("performance-drift" in flagged(latest("a"))) == (seed == 3)
    assert statuses == [1, 0, 0, 1]  # the first run has nothing to compare with
    assert command("batch", "jobs.toml").status == 1  # a rerun is not its own previous run
    assert len(latest("a").earlier_runs) == 3
    assert "Earlier runs" in max(Path("reports/a").glob("*/report.html")).read_text()
    first, second, _, last, _ = sorted(Path("reports/a").glob("*/report.json"))
    assert "performance-drift: none -> warning" in command("diff", first, last).out
    noise = [
        {f["name"]: f["beyond_noise"] for f in command("diff", first, other, "-o", "-").json["figures"]}["roc_auc"]
        for other in (second, last)
    ]
    assert noise == [False, True]


def start(folder, *arguments, **options):
    return subprocess.Popen(
        [*COMMAND, "batch", "jobs.toml", *arguments],
        cwd=folder,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        **options,
    )


def whole_runs(folder):
    """How many runs are recorded, once the history and every report are seen to be whole."""
    for run in (folder / "reports").glob("[!.]*/*/"):
        assert {path.name for path in run.iterdir()} == {"report.json", "report.md"}
        assert json.loads((run / "report.json").read_text())["verdict"]
    with History(folder / "history.db") as history:
        runs = [run for run in history.runs() if not run.error]
        assert all(
            history.result(run.id)
            == Result.from_json((folder / "reports" / run.folder / "report.json").read_text(), "")
            for run in runs
        )
    assert sqlite3.connect(folder / "history.db").execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    return len(runs)


BOTH = 'formats = ["json", "md"]'


def test_runs_killed_at_random_moments_lose_nothing(jobs, tmp_path):
    jobs(BOTH, **{f"job{n}": f"threshold = 0.{n + 10}" for n in range(30)})
    moments, recorded = random.Random(0), 0
    for attempt in range(8):
        with start(tmp_path, "--force", start_new_session=True) as process:
            announced = sum("->" in process.stdout.readline() for _ in range(attempt))
            time.sleep(moments.uniform(0, 0.04 if attempt else 0.4))
            os.killpg(process.pid, signal.SIGKILL)
        before, recorded = recorded, whole_runs(tmp_path)
        assert recorded >= before + announced
    with start(tmp_path) as process:
        assert "30 ok" in process.communicate()[0]
    assert whole_runs(tmp_path) == recorded + 30


@pytest.mark.parametrize("step", ["os.fsync", "os.replace", "os.rename", "evalreport.batch.history.runs._insert"])
def test_a_job_killed_at_each_step_of_writing_loses_nothing(step, jobs, command, tmp_path):
    Path("die.py").write_text(
        f"import os, evalreport.batch.history\nstep = {step}\n"
        f"{step} = lambda *a, **k: (step(*a, **k), os.kill(os.getpid(), "
        "9))"
    )
    jobs(BOTH, before="", killed='plugin = "die.py"', after="threshold = 0.4")
    assert "killed: error: its process died" in command("batch", "jobs.toml", "--workers", 1).err
    assert whole_runs(tmp_path) == 2


@pytest.mark.parametrize("room", [2_000, 45_000])
def test_a_full_disk_loses_nothing(room, jobs, tmp_path):
    jobs(BOTH, a="")
    start(tmp_path).communicate()
    jobs(BOTH, a="threshold = 0.4")
    with start(tmp_path, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))) as process:
        assert "Traceback" not in process.communicate()[0]
    assert (process.returncode, whole_runs(tmp_path)) == (3, 1)
    start(tmp_path).communicate()
    assert whole_runs(tmp_path) == 2


def test_six_runs_at_once_on_a_new_history(jobs, tmp_path):
    jobs(BOTH, a="", b="threshold = 0.4", c="threshold = 0.3")
    processes = [start(tmp_path, "--workers", "1") for _ in range(6)]
    assert all("3 ok" in process.communicate()[0] for process in processes)
    assert whole_runs(tmp_path) == 18
