"""The history's tables, as the steps that made them."""

import json
import zlib
from collections.abc import Callable

from evalreport.batch.standing import standings
from evalreport.core.result import PREVIOUS, Result
from evalreport.core.rules import gate_parts

APPLICATION_ID = 0x4556_5250
# Step N takes the schema from version N to N + 1. A released step never changes.
MIGRATIONS: list[list[str]] = [
    [
        "CREATE TABLE results (digest TEXT PRIMARY KEY, json_zlib BLOB NOT NULL)",
        """CREATE TABLE runs (
            id INTEGER PRIMARY KEY, job TEXT NOT NULL, day TEXT NOT NULL, recorded TEXT NOT NULL, verdict TEXT NOT NULL,
            error TEXT, folder TEXT, cached INTEGER NOT NULL, findings TEXT NOT NULL, figures TEXT NOT NULL,
            result TEXT REFERENCES results, signature TEXT, test_digest TEXT, pages TEXT)""",
        "CREATE INDEX runs_by_job ON runs (job, day, id)",
        "CREATE INDEX runs_by_test_rows ON runs (test_digest, signature)",
        "CREATE TABLE cache (job TEXT PRIMARY KEY, key TEXT NOT NULL, json_zlib BLOB NOT NULL)",
    ],
    [
        "ALTER TABLE runs ADD COLUMN sound INTEGER NOT NULL DEFAULT 0",
        "ALTER TABLE runs ADD COLUMN accepted_by TEXT",
        "ALTER TABLE runs ADD COLUMN scores TEXT",
        """UPDATE runs SET sound = CASE WHEN verdict != 'fail' THEN 1
            ELSE (SELECT sound_in_format_1(json_zlib) FROM results WHERE digest = runs.result) END
            WHERE result IS NOT NULL""",
        "ALTER TABLE cache ADD COLUMN files TEXT NOT NULL DEFAULT '{}'",
        "ALTER TABLE runs ADD COLUMN standings TEXT NOT NULL DEFAULT '{}'",
        """UPDATE runs SET standings = (SELECT standings_of(json_zlib) FROM results WHERE digest = runs.result)
            WHERE result IS NOT NULL""",
    ],
]


def _standings_of(json_zlib: bytes) -> str:
    return json.dumps(standings(Result.from_json(zlib.decompress(json_zlib), "the history")))


def _sound_in_format_1(json_zlib: bytes) -> bool:
    """`Result.is_sound` for a run of history format 1, where only a gate's sentence says that it lacked a reference."""
    result = Result.from_json(zlib.decompress(json_zlib), "the history")
    for gate in result.gates:
        sentence = gate.seen["values"].get("seen", gate.seen)["template"]
        if sentence == "There is no figure to compare it with.":
            gate.lacks_reference = gate_parts(gate.expression)["against"] == PREVIOUS
    return result.is_sound


# The SQL functions that the steps call.
FUNCTIONS: dict[str, Callable[[bytes], str | bool]] = {
    "sound_in_format_1": _sound_in_format_1,
    "standings_of": _standings_of,
}
