"""Times evalreport beside its peers, and on other shapes of table: uv run benchmarks/speed.py [SECTION...]

The sections are peers, specialists, shapes, features, growth, batch, large and logs. Every figure is a ratio within one
run, or a time to read as one. Tables and the peers' environments are made once, in benchmarks/work; `large` needs
about 25 GB of disk.
"""

import compileall
import datetime as dt
import os
import shutil
import subprocess
import sys
from pathlib import Path

import polars as pl
import tables
from logs import logs
from timing import HERE, OURS, WORK, ours, python_of, seconds, show, stored, watched

import evalreport
from evalreport.batch.history import History
from evalreport.core.config import config_model
from evalreport.ingest.load import Loader
from evalreport.ingest.sources.search import find_sources


def peer(name, path):
    output = WORK / ("peer.pdf" if name == "script" else "peer.html")
    return [python_of("skore" if name == "script" else name), HERE / "peers" / f"peer_{name}.py", path, output]


def shape(name, rows):
    path = stored(f"{name}-{rows}.{'csv' if name == 'CSV' else 'parquet'}", lambda: tables.SHAPES[name](rows)[0])
    return path, tables.SHAPES[name](1_000)[1]


def peers():
    def rows():
        for count, runs in ((10_000, 9), (1_000_000, 5), (10_000_000, 3)):
            path, options = shape("binary", count)
            html, pdf, skore, script = seconds(
                ours(path, options, "html"),
                ours(path, options, "pdf"),
                peer("skore", path),
                peer("script", path),
                runs=runs,
            )
            [evidently] = seconds(peer("evidently", path), runs=1 if count > 10_000 else 3)
            times = (f"{value:.2f} s" for value in (html, skore, evidently, pdf, script))
            yield f"{count:,}", f"**{min(skore, evidently) / html:.1f}x**", f"**{script / pdf:.1f}x**", *times

    show(["Rows", "HTML ratio", "PDF ratio", "Our HTML", "skore", "Evidently", "Our PDF", "Script"], rows())
    path, options = shape("binary", 10_000_000)
    commands = {"evalreport, to HTML": ours(path, options, "html")} | {
        name: peer(name, path) for name in ("script", "skore", "evidently")
    }
    peaks = {name: max(watched(command)[1]) for name, command in commands.items()}
    leanest = min(list(peaks.values())[1:])
    show(
        ["10M rows", "Peak memory", "Against the leanest peer"],
        ((name, f"{peak:,.0f} MB", f"{peak / leanest:.2f}") for name, peak in peaks.items()),
    )

    code = f"""import timeit, polars, rapidstats.metrics as m
y, score = polars.read_parquet({str(path)!r})["y_true", "y_score"]
print(sorted(timeit.repeat(lambda: (m.roc_auc(y, score), m.average_precision(y, score)), number=1, repeat=3))[1])"""
    rapid = float(subprocess.run([python_of("rapidstats"), "-c", code], check=True, capture_output=True).stdout)
    frame, config = pl.read_parquet(path), config_model()(tables=[shape("CSV", 10_000_000)[0]])
    [source] = find_sources(config)
    whole, bare, read, loaded = seconds(
        lambda: evalreport.audit(frame, **options),
        lambda: pl.read_csv(source.location),
        lambda: sum(1 for _ in source.open(config).blocks([1, 0, 2])),
        lambda: Loader([source], config).load(),
        runs=5,
    )
    compared = [
        ("The whole audit, against rapidstats' AUC and average precision", whole, rapid),
        ("Reading a CSV, against `polars.read_csv`", read, bare),
        ("Also hashing, validating and splitting it", loaded, bare),
    ]
    show(
        ["10M rows, in Python", "Ours", "Theirs", "Ours over theirs"],
        ((name, f"{a:.2f} s", f"{b:.2f} s", f"{a / b:.2f}") for name, a, b in compared),
    )


def specialists():
    def rows():
        for job, (library, make) in tables.SPECIALISTS.items():
            table, options = make()
            path = stored(f"specialist-{job}.parquet", lambda table=table: table)
            python = python_of("nannyml" if job == "pending" else "specialists")
            commands = [ours(path, options, "json"), [python, HERE / "peers" / "peer_specialists.py", job, path]]
            own, theirs = seconds(*commands, runs=5 if job == "forecast" else 3)
            peaks = (f"{max(watched(command)[1]):,.0f} MB" for command in commands)
            times = f"**{theirs / own:.1f}x**", f"{own:.2f} s", f"{theirs:.2f} s"
            yield job, library, f"{table.height:,}", *times, *peaks

    show(["Job", "Library", "Rows", "Ratio", "Ours", "Theirs", "Our memory", "Theirs"], rows())


def through_both_doors(path, options):
    """The seconds of the command to HTML, and of the API."""
    return seconds(ours(path, options, "html"), lambda: evalreport.audit(path, **options))


def shapes():
    def timed(name):
        return [taken for rows in (10_000, 10_000_000) for taken in through_both_doors(*shape(name, rows))]

    times = {name: timed(name) for name in tables.SHAPES}
    rows = (
        (name, *(f"{t:.2f} s ({t / base:.1f})" for t, base in zip(found, times["binary"], strict=True)))
        for name, found in times.items()
    )
    show(["Shape (against binary)", "10k, command to HTML", "10k, API", "10M, command to HTML", "10M, API"], rows)


def features():
    def timed(name, rows):
        table, options = tables.FEATURES[name](rows)
        return through_both_doors(stored(f"{name}-{rows}.parquet", lambda: table), options)

    show(
        ["Table", "10k, command to HTML", "10k, API", "1M, command to HTML", "1M, API"],
        (
            (name, *(f"{taken:.2f} s" for rows in (10_000, 1_000_000) for taken in timed(name, rows)))
            for name in tables.FEATURES
        ),
    )


def growth():
    def sliced(count):
        return tables.with_columns(2_000_000, {"slice": "group"}, group=tables.words(2_000_000, count))

    steps = {
        "1M to 10M rows": (lambda rows: (tables.binary(rows), tables.COSTS), 1_000_000),
        "100 to 1,000 classes, 30,000 rows": (lambda classes: tables.multiclass(30_000, classes), 100),
        "100 to 1,000 slices, 2M rows": (sliced, 100),
        "5,000 to 50,000 series": (tables.forecast, 5_000),
        "10,000 to 100,000 ranked lists": (tables.ranking, 10_000),
        "20 to 200 labels, 100,000 rows": (lambda labels: tables.multilabel(100_000, labels), 20),
        "300,000 to 3M survival rows": (tables.survival, 300_000),
        "1M to 10M rows, most unlabelled": (tables.pending, 1_000_000),
        "200,000 to 2M rows, 12 features": (tables.spots, 200_000),
        "10 to 100 features, 200,000 rows": (lambda count: tables.spots(200_000, count), 10),
    }

    def rows():
        for name, (make, size) in steps.items():
            cases = [make(size), make(10 * size)]
            before, after = seconds(*(lambda case=case: evalreport.audit(case[0], **case[1]) for case in cases))
            yield name, f"{before:.2f} s", f"{after:.2f} s", f"{after / before:.1f}"

    show(["Ten times as much, in Python", "Before", "After", "Factor"], rows())


def batch():
    folder = WORK / "batch"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    for index, part in enumerate(tables.binary(500_000).iter_slices(10_000)):
        part.write_parquet(folder / f"{index}.parquet")
    jobs = "".join(f'[[job]]\nname = "job{index}"\ntables = ["{index}.parquet"]\n' for index in range(50))
    (folder / "jobs.toml").write_text(f'formats = ["pdf"]\n[defaults]\ncost_fn = 100\ncost_fp = 10\n{jobs}')
    command = [*OURS, "batch", folder / "jobs.toml"]
    (first, peaks), [again] = watched(command), seconds(command)
    scripts = sum(seconds(*(peer("script", folder / f"{index}.parquet") for index in range(50)), runs=1))
    result = evalreport.audit(folder / "0.parquet")
    with History(folder / "long.db") as history:
        for run in range(10_000):
            history.record(f"job{run % 20}", dt.date(2020, 1, 1) + dt.timedelta(run // 20), result)
    listed, dumped = seconds([*OURS, "history", folder / "long.db"], [*OURS, "history", folder / "long.db", "-o", "-"])
    rows = [
        (
            "50 jobs of 10k rows to PDF",
            f"{first:.1f} s, {scripts / first:.1f}x as fast as 50 scripts ({scripts:.0f} s)",
        ),
        ("Peak memory in each quarter of that run", ", ".join(f"{peak:,.0f}" for peak in peaks) + " MB"),
        ("The unchanged rerun", f"{again:.1f} s, {again / first:.2f} of the first"),
        ("`history` at 10,000 runs: the listing, all as JSON", f"{listed:.2f} s, {dumped:.2f} s"),
    ]
    show(["Batch", "Result"], rows)


def large():
    def rows():
        for name, make in {
            "binary": tables.SHAPES["binary"],
            "regression": tables.regression,
            "3 classes": lambda rows: tables.multiclass(rows, 3),
        }.items():
            part, options = make(10_000_000)
            path = WORK / "large.parquet"
            nudged = (part.lazy().with_columns(pl.selectors.float() * (1 - copy * 1e-8)) for copy in range(20))
            pl.concat(nudged).sink_parquet(path)
            taken, peaks = watched(ours(path, options, "json"))
            path.unlink()
            bound = max(
                m.error_bound or 0
                for m in evalreport.load(WORK / "ours.json").metrics
                if m.name.startswith("roc_auc") or m.name == "mae"
            )
            yield name, f"{taken:.0f} s", f"{max(peaks):,.0f} MB", f"{bound:.1e}" if bound else "exact"

    show(["200M rows", "Time", "Peak memory", "Largest bound on AUC or MAE"], rows())


if __name__ == "__main__":
    WORK.mkdir(exist_ok=True)
    compileall.compile_dir(Path(evalreport.__file__).parent, quiet=1)  # as an installed package is, and the peers are
    print(f"{os.cpu_count()} cores, Python {sys.version.split()[0]}, Polars {pl.__version__}")
    sections = {
        section.__name__: section for section in (peers, specialists, shapes, features, growth, batch, large, logs)
    }
    for name in sys.argv[1:] or sections:
        sections[name]()
