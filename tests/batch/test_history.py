"""The history, and the promise that what users stored opens whole in every later release."""

import json
import shutil
import sqlite3
from pathlib import Path

import polars as pl
import pytest
from specimens import survival
from support import flagged, outcome, table

from evalreport import SetupError, audit, load
from evalreport.batch.history import History, schema

STORED = Path(__file__).parents[1] / "stored"


@pytest.mark.parametrize(
    "path", sorted(STORED.glob("format-*/*.json")), ids=lambda path: f"{path.parent.name}/{path.name}"
)
def test_stored_results_open_whole_and_render(path, tmp_path):
    result = load(path)
    assert result.to_dict() == json.loads(path.read_text())
    result.write(tmp_path / "r.html", tmp_path / "r.md", tmp_path / "r.xml")
    assert result.models[0] in (tmp_path / "r.html").read_text()


@pytest.fixture(params=sorted(STORED.glob("format-*/history.db")), ids=lambda path: path.parent.name)
def stored(request, tmp_path):
    return Path(shutil.copy(request.param, tmp_path / "history.db"))


def test_a_stored_history_opens_whole_and_takes_new_runs(stored, command):
    runs = command("history", stored, "-o", "-").json
    assert [run["job"] for run in runs] == ["binary", "multiclass", "regression", "binary", "broken"]
    assert command("history", stored, "--run", 2).json == json.loads(
        (STORED / "format-1" / "multiclass.json").read_text()
    )
    assert len(audit(table(), history=stored, name="binary").earlier_runs) == 2
    assert "roc_auc" in command("history", stored).out


def test_a_migration_keeps_every_run_or_changes_nothing(stored, monkeypatch):
    released, before = schema.MIGRATIONS, stored.read_bytes()
    monkeypatch.setattr(schema, "MIGRATIONS", [*released, ["ALTER TABLE runs ADD COLUMN note TEXT", "NOT SQL"]])
    with pytest.raises(SetupError):
        History(stored)
    assert stored.read_bytes() == before
    monkeypatch.setattr(schema, "MIGRATIONS", [*released, ["ALTER TABLE runs ADD COLUMN note TEXT"]])
    with History(stored) as migrated:
        assert len(migrated.runs()) == 5
    assert sqlite3.connect(stored).execute("PRAGMA user_version").fetchone() == (len(released) + 1,)


def test_newer_formats_and_strangers_are_refused_untouched(stored, command):
    sqlite3.connect(stored).execute("PRAGMA user_version = 99")
    sqlite3.connect("other.db").execute("CREATE TABLE mine (x)")
    Path("new.json").write_text('{"format": 99}')
    before = [Path(name).read_bytes() for name in (stored, "other.db")]
    for arguments, words in (
        (["history", stored], "newer"),
        (["render", "new.json", "-o", "r.md"], "newer"),
        (["history", "other.db"], "not an evalreport"),
        (["history", "new.json"], "not an evalreport"),
    ):
        done = command(*arguments)
        assert (done.status, words in done.err) == (2, True)
    assert [Path(name).read_bytes() for name in (stored, "other.db")] == before


@pytest.mark.parametrize("ids", [{}, {"id": "id"}])
def test_reuse_counts_other_models_and_thresholds_but_not_reruns(ids, tmp_path):
    frame = table().with_row_index("id")

    def reuse(data, **options):
        return outcome(audit(data, history=tmp_path / "h.db", **ids, **options), "test-reuse")

    assert {reuse(frame, threshold=0.3, title=str(n)).status for n in range(5)} == {"passed"}
    assert {reuse(table(seed=seed).with_row_index("id")).status for seed in range(1, 6)} == {"passed"}
    assert [reuse(frame, threshold=cut).status for cut in (0.4, 0.5)] == ["passed"] * 2
    other_model = frame.with_columns(pl.col("y_score") ** 2)
    found = reuse(other_model.reverse() if ids else other_model, name="another job")
    assert (found.status, found.seen["values"]["count"]) == ("flagged", 4)


NO_WORSE = "roc_auc>=previous-0.05"


def scored(seed, broken=False):
    """A day's test rows. When `broken`, most scores are another row's."""
    frame = table(seed=seed, rows=3_000, partitions=["test"])
    shuffled = pl.when(pl.int_range(3_000) % 5 < 3).then(pl.col("y_score").shuffle(0)).otherwise("y_score")
    return frame.with_columns(y_score=shuffled) if broken else frame


@pytest.fixture
def nightly(tmp_path):
    def run(frame, day, **options):
        usual = {"name": "job", "require": NO_WORSE, "threshold": 0.5, "history": tmp_path / "history.db"}
        return audit(frame, as_of=f"2030-01-{day:02}", **usual | options)

    return run


def test_a_regression_fails_until_it_is_mended(nightly):
    assert [nightly(scored(day), day).gates_passed for day in (1, 2)] == [False, True]
    tries = [
        nightly(scored(3, broken=True), 3),
        nightly(scored(3, broken=True), 3, threshold=0.51),
        nightly(scored(4, broken=True), 4),
        nightly(scored(5), 5),
    ]
    assert [result.gates_passed for result in tries] == [False, False, False, True]
    assert ["performance-drift" in flagged(result) for result in tries] == [True, True, True, False]
    assert all("the run of 2030-01-02" in result.gates[0].seen["text"] for result in tries)


def test_a_first_run_fails_on_every_retry_and_is_the_next_ones_reference(nightly):
    assert [nightly(scored(1), day).gates_passed for day in (1, 1, 2)] == [False] * 3
    assert [nightly(scored(3, broken=True), 3).gates_passed, nightly(scored(4), 4).gates_passed] == [False, True]


def test_a_run_that_failed_another_gate_is_no_reference(nightly):
    nightly(scored(1, broken=True), 1, require=[NO_WORSE, "roc_auc>0.7"])
    assert "no earlier sound run" in nightly(scored(2), 2).gates[0].seen["text"]


def leaky(seed):
    return scored(seed).with_columns(y_score=pl.col("y_true") * 0.9 + pl.col("y_score") / 10)


@pytest.mark.parametrize("finding", ["too-good", "shared-rows"])
def test_mending_a_leak_is_not_punished(finding, nightly):
    nightly(scored(1), 1)
    if finding == "too-good":
        leaked = nightly(leaky(2), 2)
    else:
        rows = pl.concat([leaky(2).head(1_500), scored(2).tail(1_500)]).drop("partition").with_row_index("id")
        leaked = nightly({"train": rows.head(1_500), "test": rows}, 2, id="id")
    assert (leaked.gates_passed, finding in flagged(leaked)) == (True, True)
    mended = nightly(scored(3), 3)
    assert (mended.gates_passed, outcome(mended, "performance-drift").status) == (True, "passed")
    assert len(mended.earlier_runs) == 2


def test_a_job_that_was_always_near_perfect_has_a_reference(nightly):
    assert [nightly(leaky(day), day).gates_passed for day in (1, 2)] == [False, True]
    assert "performance-drift" in flagged(nightly(scored(3), 3))


def test_a_new_group_does_not_hide_a_regression_or_stop_the_job(nightly):
    def run(day, regions, broken=False):
        frame = scored(day, broken).with_columns(region=pl.Series(list(regions) * (3_000 // len(regions))))
        return nightly(frame, day, slice="region", require="roc_auc[region=*]>=previous-0.08").gates_passed

    run(1, "bc")
    assert [run(2, "abc", broken=True), run(3, "abc", broken=True), run(4, "abc"), run(5, "abc")] == [
        False, False, False, True,
    ]  # fmt: skip


def test_a_waiver_accepts_one_lower_level(nightly):
    waive = [{"check": "previous", "reason": "A feature was withdrawn.", "until": "2030-01-04"}]
    nightly(scored(1), 1)
    accepted = nightly(scored(2, broken=True), 2, waive=waive)
    assert (accepted.gates_passed, "A feature was withdrawn." in accepted.gates[0].seen["text"]) == (True, True)
    worse = scored(3).with_columns(pl.col("y_score").shuffle(1))
    assert not nightly(worse, 3, waive=waive).gates_passed
    assert nightly(scored(2, broken=True), 5).gates_passed
    later = nightly(scored(6, broken=True), 6)
    assert (later.gates_passed, outcome(later, "performance-drift").status) == (True, "passed")


def test_an_expired_waiver_accepts_nothing(nightly):
    nightly(scored(1), 1)
    waive = [{"check": "previous", "reason": "Too late.", "until": "2030-01-01"}]
    assert not nightly(scored(2, broken=True), 2, waive=waive).gates_passed


def test_format_1_runs_are_references_only_if_sound(nightly, tmp_path, monkeypatch):
    """On 1 January each job ran for the first time. On the 2nd, `job` regressed, and `fraud.csv` was audited."""
    shutil.copy(STORED / "gated-format-1" / "history.db", tmp_path)
    result = nightly(scored(3, broken=True), 3)
    assert (result.gates_passed, "the run of 2030-01-01" in result.gates[0].seen["text"]) == (False, True)
    monkeypatch.chdir(tmp_path)
    scored(3).write_csv("churn.csv")
    unnamed = nightly("churn.csv", 3, name=None)
    assert (unnamed.gates_passed, [run.day for run in unnamed.earlier_runs]) == (True, ["2030-01-01"])


def test_without_a_name_only_runs_on_the_same_table_share_a_past(nightly, tmp_path, monkeypatch):
    def earlier_runs(folder, file, day):
        (tmp_path / folder).mkdir(exist_ok=True)
        monkeypatch.chdir(tmp_path / folder)
        scored(day).write_csv(file)
        return len(nightly(file, day, name=None).earlier_runs)

    assert [earlier_runs("churn", "p.csv", 1), earlier_runs("fraud", "p.csv", 2)] == [0, 0]
    assert [earlier_runs("churn", "q.csv", 3), earlier_runs(".", "churn/p.csv", 4)] == [0, 1]
    assert [earlier_runs("churn", f"2030-01-0{day}.csv", day) for day in (5, 6)] == [0, 1]
    frames = [scored(7), scored(8), scored(7).with_columns(pl.col("y_score") ** 2)]
    assert [len(nightly(frame, 7, name=None).earlier_runs) for frame in frames] == [0, 0, 1]


def test_noise_in_the_last_digit_does_not_make_a_rerun_a_new_try(tmp_path):
    """The mean error lies where rounding it to nine digits could go either way."""
    errors = [0.1234567895 + noise for noise in (-1e-14, 1e-14, 1e-6)]
    frames = [pl.DataFrame({"y_true": [0.5, 1.5] * 20}).with_columns(y_pred=pl.col("y_true") + e) for e in errors]
    runs = [audit(frame, task="regression", history=tmp_path / "h.db", name="job") for frame in frames]
    assert [len(run.earlier_runs) for run in runs] == [0, 0, 1]


def test_stored_digests_are_the_same_with_any_version_of_the_libraries(tmp_path):
    """Histories and reports hold these. If they changed, the same rows would no longer be recognised."""
    ids, scores = [f"caña-{n}" for n in range(40)], [n / 64 for n in range(40)]
    frame = pl.DataFrame({"id": ids, "y_true": ["yes", "no"] * 20, "y_score": scores})
    result = audit(frame, id="id", history=tmp_path / "h.db")
    assert result.data.test_digest == "40-e51a889dea7ee1c7"
    assert result.provenance.inputs[0].sha256 == "46815cc22b2202b5465a5628da2ea44a33ff60ffe9c7fd2a7a106f411971710f"


def test_a_listing_follows_the_main_metric_of_the_jobs_own_task(command):
    audit(survival.table(0, 600), **survival.OPTIONS, history="h.db", name="relapse")
    assert command("history", "h.db").out.startswith("relapse  c_index")
    assert "Did you mean 'relapse'" in command("history", "h.db", "--job", "relaps").err
