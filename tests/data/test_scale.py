"""Tables too large for memory, made small by lowering the limits; and a real Dask cluster on loopback."""

import os
import signal
import subprocess
import sys
import tempfile
from contextlib import ExitStack

import faults
import numpy as np
import polars as pl
import pytest
from distributed import LocalCluster
from specimens import multilabel
from support import COSTS, TASKS, close, costs_for, every_figure, flagged, free_port, table

from evalreport import InputError, SetupError, audit
from evalreport.data import batches, cluster, coarse, progress
from evalreport.data.disk import Spool
from evalreport.ingest import readers


def in_files(frame, folder, files=6):
    for index, part in enumerate(frame.iter_slices(-(-frame.height // files))):
        part.write_parquet(folder / f"{index}.parquet")
    return folder


@pytest.fixture
def coarsely(streamed, monkeypatch):
    """Audits a frame as a table so large that its scores are kept in stretches."""

    def run(frame, edges=300, **options):
        folder = streamed(frame, rows_a_file=-(-frame.height // 6), cells_a_batch=30_000)
        with monkeypatch.context() as patch:
            patch.setattr(batches, "EXACT_ROWS", 1_000)
            patch.setattr(coarse, "POSITIVE_EDGES", edges)
            patch.setattr(coarse, "EDGES", 200)
            return audit(folder, **options)

    return run


def assert_within_bounds(found, exact):
    bounds, values = every_figure(found, "error_bound"), every_figure(found)
    for key, value in every_figure(exact).items():
        assert values[key] == close(value, 1e-9 + (bounds[key] or 0)), key
    assert found.thresholds == exact.thresholds
    assert [(way.name, way.setting) for way in found.alternatives] == [
        (way.name, way.setting) for way in exact.alternatives
    ]
    assert (flagged(found) - {"threshold-unstable"}, found.data.partitions) == (
        flagged(exact) - {"threshold-unstable"},
        exact.data.partitions,
    )


def large(task, seed=0):
    rng, rows = np.random.default_rng(seed), 30_000
    return table(task, seed, rows, digits=12).with_columns(
        w=rng.uniform(0, 3, rows),
        signed=rng.normal(3, 5, rows),
        who=rng.integers(9_000, size=rows),
        group=rng.integers(3, size=rows),
    )


@pytest.mark.parametrize(
    ("seed", "options"),
    list(
        enumerate(
            [
                {},
                COSTS,
                {"objective": "youden", "weight": "w"},
                {"cost_fn": "w", "cost_fp": "signed"},
                {"cost_fn": 3, "cost_fp": 0},
                {"min_precision": 0.7},
                {"min_recall": 0.9, **COSTS},
                {"max_flagged": 0.07},
                {"slice": ["group", "signed"], "entity": "who", "id": "who"},
            ]
        )
    ),
    ids=str,
)
def test_streaming_keeps_counts_costs_and_the_threshold_exact(seed, options, coarsely):
    frame = large("binary", seed)
    found = coarsely(frame, **options)
    assert found.overall()["roc_auc"].error_bound > 0
    assert_within_bounds(found, audit(frame, **options))


@pytest.mark.parametrize("task", TASKS)
def test_streaming_every_task_with_folds(task, coarsely):
    frame, options = large(task), costs_for(task) | {"fold": "group", "weight": "w"}
    frame = frame.drop("partition") if task == "binary" else frame
    assert_within_bounds(coarsely(frame, **options), audit(frame, **options))


def test_streaming_still_sees_a_threshold_tuned_on_test(coarsely):
    frame = large("binary")
    cut = audit({"validation": frame.filter(partition="test").drop("partition")}).thresholds[0].value
    assert "threshold-on-test" in flagged(coarsely(frame, threshold=cut))


def test_streaming_names_a_recipe_that_the_audit_does_not_search_for(coarsely):
    frame = large("binary")
    for partition, expected in (("test", [("error", True)]), ("validation", [])):
        positives = frame.filter(pl.col("y_true").cast(pl.Boolean), partition=partition)["y_score"].sort()
        found = coarsely(frame, threshold=positives[len(positives) // 5]).findings
        seen = [(one.severity, "recall of 80%" in one.seen["text"]) for one in found if one.id == "threshold-on-test"]
        assert seen == expected


@pytest.mark.parametrize(
    "crowd", [lambda u: u**40, lambda u: 1 - 1e-9 * u, lambda u: np.where(u < 0.5, u * 1e-30, u.round(1))]
)
def test_the_auc_bound_holds_where_scores_crowd(crowd, coarsely):
    rng = np.random.default_rng(0)
    frame = pl.DataFrame({"y_true": rng.random(500_000) < 0.5, "y_score": crowd(rng.random(500_000))})
    found = coarsely(frame, edges=coarse.POSITIVE_EDGES).overall()["roc_auc"]
    assert abs(found.value - audit(frame).overall()["roc_auc"].value) <= found.error_bound + 1e-12 <= 1e-5


def test_streaming_reports_progress_and_bad_lines_and_leaves_no_file(streamed, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    said, frame = [], large("binary")
    token = progress.listener.set(said.append)
    audit(streamed(frame, rows_a_file=30_000, cells_a_batch=30_000))
    progress.listener.reset(token)
    assert "30,000 rows read" in said and any("pass" in message for message in said)
    frame.with_columns(y_true=pl.when(pl.int_range(30_000) == 20_000).then(7).otherwise("y_true")).write_csv(
        tmp_path / "t.csv"
    )
    with pytest.raises(InputError, match="line 20002"):
        audit(tmp_path / "t.csv")
    assert {path.name for path in tmp_path.iterdir()} == {"0.parquet", "t.csv"}


@pytest.fixture(scope="module")
def dask():
    local = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    }
    with LocalCluster(n_workers=2, threads_per_worker=1, silence_logs=50, **local) as running:
        yield running


def assert_same(found, expected):
    for part in ("value", "low", "high"):
        assert every_figure(found, part) == close(every_figure(expected, part), 1e-8)
    assert (found.thresholds, found.data, flagged(found)) == (expected.thresholds, expected.data, flagged(expected))
    assert found.provenance.inputs == expected.provenance.inputs


@pytest.mark.parametrize("task", TASKS)
def test_a_cluster_gives_the_single_process_result(task, dask, tmp_path):
    folder = in_files(large(task).head(6_000), tmp_path, 3)
    options = (
        costs_for(task)
        | {"id": "who", "entity": "who", "weight": "w"}
        | ({"slice": "group"} if task == "binary" else {})
    )
    found = audit(folder, scheduler=dask.scheduler_address, **options)
    assert "shared-rows" in flagged(found)
    assert_same(found, audit(folder, **options))


def test_one_large_file_is_shared_out_among_the_workers(dask, tmp_path, monkeypatch):
    rows, path, tasks = 1_200_000, tmp_path / "log.parquet", []
    frame = table(rows=300).select(pl.all().gather(np.random.default_rng(0).integers(300, size=rows)))
    frame = frame.with_columns(keep=pl.int_range(rows) % 50 == 0)
    total = frame.select(partition=None, y_true=pl.sum("y_true"), y_score=pl.sum("y_score"), keep=True)
    pl.concat([frame, total], how="vertical_relaxed").write_parquet(path)
    spread = cluster.ClusterStore.spread

    def counting(self, divide, items):
        tasks.append(len(items))
        return spread(self, divide, items)

    monkeypatch.setattr(cluster.ClusterStore, "spread", counting)
    monkeypatch.setattr(readers, "BATCH_CELLS", 300_000)
    found, expected = audit(path, where="keep", scheduler=dask.scheduler_address), audit(path, where="keep")
    assert_same(found, expected)
    assert tasks[0] > 2 and (found.rows, found.notes) == (expected.rows, expected.notes)
    assert (found.rows.read, found.rows.used) == (rows, rows / 50)

    frame.with_columns(frame["y_score"].scatter(900_000, np.inf)).write_parquet(path)
    with pytest.raises(InputError, match="row 900001"):
        audit(path, where="keep", scheduler=dask.scheduler_address)


def test_a_spool_gives_back_more_than_it_holds_in_memory_and_names_a_folder_that_cannot_take_it(tmp_path, monkeypatch):
    values, spool = np.arange(3_000_000), Spool()
    kept = [spool.put({"values": values + copy}) for copy in range(2)]
    assert [(read()["values"] - values).max() for read in kept] == [0, 1]
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "missing"))
    with pytest.raises(SetupError, match="TMPDIR"):
        Spool().put_array(np.tile(values, 2))


def test_a_cluster_reads_sets_of_labels(dask, tmp_path):
    frame = multilabel.table(0, 3000)
    names = (pl.when(pl.col(f"label_{name}") == 1).then(pl.lit(name)) for name in multilabel.LABELS)
    frame = frame.select("partition", "^prob_.*$", y_true=pl.concat_list(names).list.drop_nulls())
    folder = in_files(frame, tmp_path, 3)
    assert_same(audit(folder, scheduler=dask.scheduler_address), audit(folder))


def test_a_cluster_survives_a_worker_killed_midway(dask, tmp_path, monkeypatch):
    folder, reduce, calls = in_files(large("binary"), tmp_path), cluster.ClusterStore.reduce, []

    def reduce_and_kill(self, summarise, items):
        calls.append(len(calls))
        if calls[-1] == 6:
            holders = {address for found in self._client.who_has().values() for address in found}
            os.kill(
                next(worker.pid for worker in dask.workers.values() if worker.worker_address in holders), signal.SIGKILL
            )
        return reduce(self, summarise, items)

    monkeypatch.setattr(cluster.ClusterStore, "reduce", reduce_and_kill)
    assert_same(audit(folder, scheduler=dask.scheduler_address, id="who", **COSTS), audit(folder, id="who", **COSTS))
    assert len(calls) > 12


def test_a_cluster_names_bad_input_and_a_wrong_address(dask, tmp_path):
    (tmp_path / "t.csv").write_text("y_true,y_score\n1,0.5\n0,high\n")
    with pytest.raises(InputError, match="line 3"):
        audit(tmp_path / "t.csv", scheduler=dask.scheduler_address)
    with pytest.raises(SetupError, match="scheduler="):
        audit(tmp_path / "t.csv", scheduler="nonsense://127.0.0.1:1")


@pytest.mark.parametrize(
    ("odd", "package", "words"),
    [
        ("scheduler", "raise ModuleNotFoundError('evalreport')", "scheduler cannot import evalreport"),
        ("worker", "__version__ = '0.0.1'", "worker at .* has evalreport 0.0.1"),
    ],
)
def test_a_cluster_with_another_installation_is_refused(odd, package, words, tmp_path):
    (tmp_path / "evalreport.py").write_text(package)
    table().write_csv(tmp_path / "t.csv")
    port = free_port()
    address = f"tcp://127.0.0.1:{port}"
    arguments = {"scheduler": ["--port", str(port)], "worker": [address, "--no-nanny"]}
    loopback = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    with ExitStack() as stack:
        for role, own in arguments.items():
            folder = tmp_path if role == odd else None  # `python -m` imports from its folder first
            command = [sys.executable, "-m", f"distributed.cli.dask_{role}", *own, *loopback]
            process = stack.enter_context(subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL))
            stack.callback(process.kill)
        with pytest.raises(SetupError, match=words):
            audit(tmp_path / "t.csv", scheduler=address)


def test_features_give_the_same_spots_streamed_and_on_a_cluster(coarsely, dask, tmp_path):
    frame, options = faults.blurred_spot(np.random.default_rng(0), 6_000, 1)
    frame = frame.with_columns(x_1=pl.col("x_1") + faults.TEST, x_leak="y_true")
    folder = in_files(frame, tmp_path)

    def summary(result):
        spots = [(spot.where, spot.rows, round(spot.loss.high, 9)) for spot in result.spots]
        return spots, [note.topic for note in result.notes if "feature" in note.topic]

    expected = summary(audit(folder, **options))
    assert expected[0] and set(expected[1]) == {"lone-feature", "moved-feature"}
    assert summary(audit(folder, scheduler=dask.scheduler_address, **options)) == expected
    found = coarsely(frame, **options)  # its quantiles may be coarse
    assert summary(found)[1] == expected[1] and found.spots[0].features == ["x_0", "x_shop"]
