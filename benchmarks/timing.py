"""What the speed benchmarks share: the commands to time, the clock, and the printed tables."""

import contextlib
import statistics
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import polars as pl
import psutil

HERE = Path(__file__).parent.resolve()
WORK = HERE / "work"
OURS = [Path(sys.executable).with_name("evalreport")]
ENVIRONMENTS = {
    "skore": ["skore", "pandas", "pyarrow", "matplotlib", "scikit-learn"],
    "evidently": ["evidently", "pandas<3", "pyarrow"],
    "rapidstats": ["rapidstats", "pyarrow"],
    "specialists": [
        "polars",
        "pyarrow",
        "utilsforecast",
        "pytrec-eval-terrier",
        "scikit-learn",
        "lifelines",
        "sliceline",
    ],
    "nannyml": ["nannyml", "statsmodels", "polars", "pyarrow"],
}


def python_of(name):
    python = WORK / name / "bin" / "python"
    if not python.exists():
        subprocess.run(["uv", "venv", "-q", "--python", sys.executable, WORK / name], check=True)
        subprocess.run(
            ["uv", "pip", "install", "-q", "--compile-bytecode", "--python", python, *ENVIRONMENTS[name]], check=True
        )
    return python


def ours(path, options, kind):
    flags = [
        (name, item) for name, value in options.items() for item in (value if isinstance(value, list) else [value])
    ]
    return [
        *OURS,
        "audit",
        path,
        *(f"--{name.replace('_', '-')}={item}" for name, item in flags),
        "-o",
        WORK / f"ours.{kind}",
    ]


def stored(name, make):
    path = WORK / name.replace(" ", "-")
    if not path.exists():
        (pl.DataFrame.write_csv if path.suffix == ".csv" else pl.DataFrame.write_parquet)(make(), path)
    return path


def seconds(*jobs, runs=3):
    """Each job's median, taking turns. A job is a command or a function."""
    times = [[] for _ in jobs]
    for _ in range(runs):
        for job, found in zip(jobs, times, strict=True):
            start = time.perf_counter()
            job() if callable(job) else subprocess.run(job, check=True, capture_output=True)
            found.append(time.perf_counter() - start)
    return [statistics.median(found) for found in times]


def watched(command):
    """The seconds, and the peak megabytes of the process and its children together, in each quarter of the run."""
    start, samples = time.perf_counter(), []
    with psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with contextlib.suppress(psutil.Error):
                samples.append(sum(member.memory_info().rss for member in (process, *process.children(recursive=True))))
            time.sleep(0.02)
    assert process.returncode == 0, command
    return time.perf_counter() - start, [part.max() / 1e6 for part in np.array_split(samples, 4)]


def show(header, rows):
    print(f"\n| {' | '.join(header)} |\n| --- |{' --: |' * (len(header) - 1)}")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)
