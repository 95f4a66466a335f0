"""Records runs and lists them, and keeps each job's last figures."""

import datetime as dt
import hashlib
import json
import os
import sqlite3
import zlib
from collections.abc import Callable, Mapping
from itertools import chain
from pathlib import Path
from typing import Any, Self

from pydantic import Field

from evalreport.batch.history.database import Database
from evalreport.batch.history.past import past_of
from evalreport.batch.history.signature import signature_of, telling_numbers
from evalreport.batch.standing import Standing, standings
from evalreport.core.errors import InputError
from evalreport.core.result import Figure, Part, Past, Result, Verdict

_LISTED = "id, job, day, recorded, verdict, error, folder, cached, findings, figures, standings"


class Run(Part):
    """A job that could not be audited has the verdict `fail`, and its `error`."""

    id: int
    job: str
    day: str
    recorded: str
    verdict: Verdict
    error: str | None
    folder: str | None
    cached: bool
    findings: list[str]
    figures: dict[str, Figure]
    standings: dict[str, Standing] = Field(exclude=True)


class Cached(Part):
    """A job's figures, and the digest of each file that its plugins read to make them."""

    figures: Result
    files: dict[str, str]


class History:
    """An open history. Unless `create`, its file must exist."""

    def __init__(self, path: str | Path, create: bool = True) -> None:
        self.path = Path(path)
        if not create and not self.path.is_file():
            raise InputError(f"{path}: no such history. Check the path.")
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self._database = Database(self.path)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._database.close()

    def relative(self, path: str) -> str:
        """A path as seen from the history's folder, so that a project can move as a whole."""
        try:
            return Path(os.path.relpath(os.path.abspath(path), os.path.abspath(self.path.parent))).as_posix()
        except ValueError:  # it is on another drive
            return os.path.abspath(path)

    def record(
        self,
        job: str,
        day: dt.date,
        result: Result,
        cached: bool = False,
        folder: str | None = None,
        pages: str | None = None,
    ) -> None:
        """Adds a run. One of a batch has the `folder` of its reports, and a digest of what their `pages` say."""
        text, overall = result.to_json().encode(), result.overall()
        figures = {
            name: overall[name].model_dump(include={"value", "low", "high"}, exclude_none=True)
            for name in _followed(result)
            if name in overall and overall[name].value is not None
        }
        digest = hashlib.sha256(text).hexdigest()
        waiver = next((gate.waiver for gate in result.gates if gate.waiver and result.is_sound), None)
        with self._database.transaction() as connection:
            connection.execute("INSERT OR IGNORE INTO results VALUES (?, ?)", (digest, zlib.compress(text)))
            _insert(
                connection,
                job=job,
                day=day,
                verdict=result.verdict,
                cached=cached,
                findings=json.dumps(result.faults),
                figures=json.dumps(figures),
                standings=json.dumps(standings(result)),
                result=digest,
                signature=signature_of(self._database, result),
                scores=json.dumps(telling_numbers(result)),
                sound=result.is_sound,
                accepted_by=waiver and waiver.model_dump_json(),
                test_digest=result.data.test_digest,
                folder=folder,
                pages=pages,
            )

    def record_error(self, job: str, day: dt.date, error: str) -> None:
        with self._database.transaction() as connection:
            _insert(
                connection, job=job, day=day, verdict="fail", cached=False, findings="[]", figures="{}", error=error
            )

    def runs(self, job: str | None = None, last: int | None = None) -> list[Run]:
        """The runs of one job or of all, oldest first: every one, or the `last` few."""
        where, values = ("", []) if job is None else ("WHERE job = ?", [job])
        query = f"SELECT {_LISTED} FROM runs {where} ORDER BY day DESC, id DESC LIMIT ?"
        return [_run(row) for row in reversed(self._database.rows(query, *values, last or -1))]

    def last_id(self) -> int:
        """Runs that are recorded from now on have higher ids."""
        return int(self._database.rows("SELECT coalesce(max(id), 0) FROM runs")[0][0])

    def forget_folder(self, run: int) -> None:
        """Notes that a run's reports are deleted. Its result stays."""
        with self._database.transaction() as connection:
            connection.execute("UPDATE runs SET folder = NULL, pages = NULL WHERE id = ?", (run,))

    def jobs(self) -> list[str]:
        return [row[0] for row in self._database.rows("SELECT DISTINCT job FROM runs ORDER BY job")]

    def result(self, run: int) -> Result:
        return self._database.result(run)

    def past(self, job: str, day: dt.date, result: Result) -> Past:
        return past_of(self._database, job, day, result)

    def adopt(self, job: str, former_job: str, belongs: Callable[[Mapping[str, Any]], bool]) -> None:
        """Gives a job that has no runs yet those of `former_job` whose stored options `belongs` accepts."""
        if self._database.rows("SELECT 1 FROM runs WHERE job = ? LIMIT 1", job):
            return
        query = "SELECT id, json_zlib FROM runs JOIN results ON result = digest WHERE job = ?"
        moved = [
            (job, row["id"])
            for row in self._database.rows(query, former_job)
            if belongs(json.loads(zlib.decompress(row["json_zlib"]))["provenance"]["config"])
        ]
        with self._database.transaction() as connection:
            connection.executemany("UPDATE runs SET job = ? WHERE id = ?", moved)

    def same_pages(self, job: str, pages: str) -> tuple[int, str] | None:
        """The job's last run whose reports say the same, and their folder."""
        rows = self._database.rows(
            "SELECT id, folder FROM runs WHERE job = ? AND pages = ? ORDER BY id DESC LIMIT 1", job, pages
        )
        return (rows[0][0], rows[0][1]) if rows else None

    def cached(self, job: str, key: str) -> Cached | None:
        rows = self._database.rows("SELECT json_zlib, files FROM cache WHERE job = ? AND key = ?", job, key)
        if not rows:
            return None
        figures = Result.from_json(zlib.decompress(rows[0]["json_zlib"]), str(self.path))
        return Cached(figures=figures, files=json.loads(rows[0]["files"]))

    def cache(self, job: str, key: str, entry: Cached) -> None:
        packed = zlib.compress(entry.figures.to_json().encode())
        with self._database.transaction() as connection:
            connection.execute("REPLACE INTO cache VALUES (?, ?, ?, ?)", (job, key, packed, json.dumps(entry.files)))


def _insert(connection: sqlite3.Connection, **row: Any) -> None:
    row |= {"day": row["day"].isoformat(), "recorded": dt.datetime.now(dt.UTC).isoformat(timespec="seconds")}
    connection.execute(f"INSERT INTO runs ({', '.join(row)}) VALUES (:{', :'.join(row)})", row)


def _followed(result: Result) -> list[str]:
    """The metrics that are kept beside each run, to be followed from run to run."""
    uses = result.declaration.uses
    groups = (uses.headline, uses.main, *uses.skill, uses.over_time, uses.side_by_side)
    return list(dict.fromkeys(["n", *chain(*groups), *(own.name for own in result.own_metrics)]))


def _run(row: sqlite3.Row) -> Run:
    parsed = {name: json.loads(row[name]) for name in ("findings", "figures", "standings")}
    return Run.model_validate(dict(row) | parsed)
