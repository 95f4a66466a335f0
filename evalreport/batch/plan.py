"""A jobs file, and the config of each job in it."""

import datetime as dt
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from evalreport.core.clock import now
from evalreport.core.config import Config, config_of, validated
from evalreport.core.config_file import read_toml
from evalreport.core.errors import InputError, quoted, refuse, suggestion
from evalreport.core.options import Settings


class JobsFile(Settings):
    output_dir: str | None = None
    history: str | None = None
    formats: list[Literal["pdf", "html", "json", "md", "xml", "csv"]] = Field(["pdf", "json"], min_length=1)
    timeout: float | None = Field(None, gt=0)  # seconds for each job
    keep_days: int | None = Field(None, ge=1, strict=True)  # older runs lose their folders
    defaults: dict[str, Any] = Field(default_factory=dict)
    job: list[dict[str, Any]] = Field(min_length=1)


@dataclass(frozen=True)
class Job:
    name: str
    options: dict[str, Any]
    output_dir: Path
    history: Path
    formats: Sequence[str]
    force: bool

    def config(self) -> Config:
        """Checked only now, so that one job's mistake stops no other."""
        refuse(
            f"`{name}` is the batch's to set, not a job's."
            for name in ("output", "history", "config")
            if name in self.options
        )
        return config_of(self.options | {"history": str(self.history)})

    @property
    def day(self) -> dt.date:
        """The audited day, even where the job's other options are wrong."""
        try:
            return config_of({"as_of": self.options.get("as_of")}).day
        except InputError:
            return now().date()


@dataclass(frozen=True)
class Batch:
    jobs: list[Job]
    names: list[str]  # of every job in the file, chosen or not
    output_dir: Path
    history: Path
    timeout: float | None
    keep_days: int | None


class JobsFileError(InputError):
    """The jobs file is wrong as a whole, so that no job can start."""


def read_batch(path: str, only: Sequence[str], as_of: str | None, force: bool) -> Batch:
    try:
        file = validated(JobsFile, read_toml(path))
        names = [str(job.get("name", "")) for job in file.job]
        refuse(f"{path}: {problem}" for problem in _naming_problems(names))
    except InputError as error:
        raise JobsFileError(str(error)) from error
    refuse(f"{path}: has no job {quoted([name])}. {suggestion(name, names)}" for name in only if name not in names)
    if as_of:
        config_of({"as_of": as_of})
    output_dir, history = _places(path, file.output_dir, file.history)
    if output_dir.is_file():
        raise InputError(f"{output_dir}: is a file. Set `output_dir` to a folder.")
    jobs = []
    for name, job in zip(names, file.job, strict=True):
        options = {"fail_on": "error"} | file.defaults | job | ({"as_of": as_of} if as_of else {})
        if all(isinstance(part.get("waive"), list) for part in (file.defaults, job)):
            options["waive"] = file.defaults["waive"] + job["waive"]
        if not only or name in only:
            jobs.append(Job(name, options, output_dir, history, file.formats, force))
    return Batch(jobs, names, output_dir, history, file.timeout, file.keep_days)


def places_of_broken(path: str) -> tuple[Path, Path] | None:
    """The output folder and the history of a jobs file that is wrong, if enough of it can be read to tell."""
    try:
        options = read_toml(path)
    except InputError:
        return None
    given = [options.get("output_dir"), options.get("history")]
    return _places(path, *given) if all(isinstance(place, str | None) for place in given) else None


def _places(path: str, output_dir: str | None, history: str | None) -> tuple[Path, Path]:
    folder = Path(output_dir or Path(path).parent / "reports")
    return folder, Path(history or folder / "history.db")


def _naming_problems(names: Sequence[str]) -> Iterator[str]:
    counts = Counter(name.casefold() for name in names)
    for number, name in enumerate(names, 1):
        if not re.fullmatch(r"\w[\w .-]{0,99}", name) or name in ("index.html", "summary.md", "history.db"):
            yield f"job {number} needs a `name` of letters, digits, spaces, `.`, `_` or `-`, since it names a folder."
        elif counts[name.casefold()] > 1:
            yield f"two jobs are named {name!r}. Rename one."
