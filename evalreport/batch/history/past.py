"""What the history knows that bears on a run: its reference, its earlier runs, and its earlier days."""

import datetime as dt
import json
import sqlite3
import zlib

from evalreport.batch.history.database import Database
from evalreport.batch.history.signature import signature_of
from evalreport.core.result import Day, EarlierRun, Past, Result, Waived

_EARLIER_RUNS = 30
_LIKELY_LEAK = "too-good"


def past_of(database: Database, job: str, day: dt.date, result: Result) -> Past:
    """What bears on a run. Later days do not, when backfilling.

    A rerun of one audit counts once, and is not its own past unless its level was accepted.
    """
    signature = signature_of(database, result)
    rows = database.rows(
        "SELECT id, day, verdict, figures, findings, signature, sound, accepted_by FROM runs "
        "WHERE job = ? AND day <= ? AND result IS NOT NULL ORDER BY day DESC, id DESC",
        job, day.isoformat(),
    )  # fmt: skip
    others = [row for row in rows if row["signature"] != signature]
    sound = _references(rows, signature)
    spent = "SELECT DISTINCT accepted_by FROM runs WHERE job = ? AND signature != ? AND accepted_by IS NOT NULL"
    tries = "SELECT count(DISTINCT signature) FROM runs WHERE test_digest = ? AND signature != ?"
    return Past(
        previous=database.result(sound[0]["id"]) if sound else None,
        previous_day=sound[0]["day"] if sound else None,
        runs=_earlier_runs(others),
        sound_runs=_earlier_runs(sound),
        days=_days(database, job, day) if result.pending else [],
        spent_waivers=[Waived.model_validate_json(row[0]) for row in database.rows(spent, job, signature)],
        consultations=1 + database.rows(tries, result.data.test_digest, signature)[0][0],
    )


def _days(database: Database, job: str, day: dt.date) -> list[Day]:
    """The reviewed model's traffic in the runs before this day. Rows without dates have the day of their run."""
    query = (
        "SELECT day, json_zlib FROM runs JOIN results ON result = digest WHERE id IN "
        "(SELECT max(id) FROM runs WHERE job = ? AND day < ? AND result IS NOT NULL GROUP BY day) "
        "ORDER BY day DESC LIMIT ?"
    )
    found: dict[str, Day] = {}
    for row in database.rows(query, job, day.isoformat(), _EARLIER_RUNS):
        for pending in json.loads(zlib.decompress(row["json_zlib"])).get("pending", [])[:1]:
            for stored in pending.get("days", []):
                date = stored["day"] or row["day"]
                found.setdefault(date, Day.model_validate(stored | {"day": date}))
    return [found[date] for date in sorted(found)][-2 * _EARLIER_RUNS :]


def _references(newest_first: list[sqlite3.Row], signature: str) -> list[sqlite3.Row]:
    """The sound runs that the audit with this signature is judged against, back to the last accepted level.

    Results too good to trust are likely a leak, so they count only in a job that has had no others.
    """
    trusted: list[sqlite3.Row] = []
    suspect: list[sqlite3.Row] = []
    for row in newest_first:
        if row["accepted_by"]:
            return [*trusted, row]
        if row["sound"] and row["signature"] != signature:
            if _LIKELY_LEAK in json.loads(row["findings"]):
                suspect.append(row)
            else:
                trusted.append(row)
    return trusted or suspect


def _earlier_runs(newest_first: list[sqlite3.Row]) -> list[EarlierRun]:
    """The last run of each of the latest different audits, oldest first."""
    distinct: dict[str, sqlite3.Row] = {}
    for row in newest_first:
        distinct.setdefault(row["signature"], row)
    return [
        EarlierRun(day=row["day"], verdict=row["verdict"], figures=json.loads(row["figures"]))
        for row in reversed(list(distinct.values())[:_EARLIER_RUNS])
    ]
