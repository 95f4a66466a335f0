"""Which job of the history an audit belongs to. Without a name, its table decides."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from evalreport.batch.code import digest_of
from evalreport.batch.history import History
from evalreport.core.config import Config
from evalreport.core.partitions import split_partition
from evalreport.core.redaction import redacted
from evalreport.core.result import Result
from evalreport.ingest.sources.source import Source

_DATE = re.compile(r"(?<!\d)(19|20)\d\d-(0[1-9]|1[0-2])(-[0-3]\d)?(?!\d)")
_CHOOSE_ROWS = ("query", "sheet")


def job_of(history: History, config: Config, sources: Sequence[Source], result: Result) -> str:
    """The given name, or one such as `y_score in churn.csv #1f3a9c2e` that only audits of the same table share.

    A table is known by its place, whatever date is written there. A frame or a stream has no place, and is known by
    its test rows.
    """
    if config.name:
        return config.name
    model = result.models[0]
    outcome = [result.task, [column for role, column in result.data.roles if role == "label"]]
    if any(source.content is not None for source in sources):
        rows = result.data.test_digest or [source.sha256 for source in result.provenance.inputs]
        return f"{model} #{_digest(outcome, rows)}"
    places = sorted({_undated(_place(table, history)) for table in config.tables})
    choices = [_undated(getattr(config, name) or "") for name in _CHOOSE_ROWS]
    choices += [_undated(config.where)] if config.where else []
    job = f"{model} in {Path(places[0]).name} #{_digest(outcome, places, choices)}"
    # History format 1 filed every unnamed run under its model's column.
    history.adopt(job, model, lambda stored: "name" not in stored and _table_of(stored) == _table_of(dict(config)))
    return job


def _place(table: str, history: History) -> str:
    """An address without credentials, or a path that stays the same from any working folder."""
    location = split_partition(table)[1].removeprefix("sqlite:///")
    return redacted(location) if "://" in location else history.relative(os.path.expanduser(location))


def _table_of(options: Mapping[str, Any]) -> list[object]:
    """The options that say which table is audited, as they were typed."""
    tables = sorted(_undated(redacted(table)) for table in options.get("tables", []))
    return [tables, options.get("label"), *(_undated(options.get(name) or "") for name in (*_CHOOSE_ROWS, "where"))]


def _undated(text: str) -> str:
    return _DATE.sub("{date}", text)


def _digest(*parts: object) -> str:
    return digest_of(*parts)[:8]
