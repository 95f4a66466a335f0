"""Tells one audit from another, so that a rerun counts once."""

import hashlib
import json
import math

from evalreport.batch.history.database import Database
from evalreport.core.result import Result


def signature_of(database: Database, result: Result) -> str:
    """A digest of an audit's test rows, its thresholds and what it scored. Names do not count.

    Sums differ in their last digits with the order of the rows, so one that scored all but the same as a recorded run
    has that run's signature.
    """
    numbers = telling_numbers(result)
    query = "SELECT DISTINCT signature, scores FROM runs WHERE test_digest IS ? AND scores IS NOT NULL"
    for row in database.rows(query, result.data.test_digest):
        if _all_close(json.loads(row["scores"]), numbers):
            return str(row["signature"])
    rounded = [f"{score:.9g}" for score in _scores(result) if score]
    return hashlib.sha256(repr((result.data.test_digest, rounded, _cuts(result))).encode()).hexdigest()


def telling_numbers(result: Result) -> list[float | None]:
    """The numbers that a signature is made of, which are stored beside it."""
    return _scores(result) + _cuts(result)


def _scores(result: Result) -> list[float | None]:
    uses = result.declaration.uses
    signature = uses.signature or uses.headline
    scores = [m.value for model in result.models for name, m in result.overall(model).items() if name in signature]
    if result.awaits_labels:  # only the pending rows tell one night from the next
        scores += [value for day in result.pending[0].days[-1:] for value in (day.rows, day.missing, *day.quantiles)]
    return scores


def _cuts(result: Result) -> list[float | None]:
    return [entry.value for entry in result.thresholds if entry.role == "used"]


def _all_close(these: list[float | None], those: list[float | None]) -> bool:
    return len(these) == len(those) and all(
        this is that if this is None or that is None else math.isclose(this, that, rel_tol=1e-10)
        for this, that in zip(these, those, strict=True)
    )
