"""Runs a report's audit again, on the tables that the person who verifies it names."""

import datetime as dt
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import combinations
from pathlib import Path
from typing import Any

from evalreport.checks.check import Check
from evalreport.checks.suite import Suite, built_in, gather
from evalreport.core.config import Config, config_of
from evalreport.core.config_file import PATH_OPTIONS
from evalreport.core.errors import InputError
from evalreport.core.partitions import split_partition
from evalreport.core.redaction import MASK, masked_in_any_dialect, masked_query
from evalreport.core.result import Result
from evalreport.core.roles import flag_of
from evalreport.ingest.load import label_sources
from evalreport.ingest.sources.search import find_sources
from evalreport.pipeline import Pipeline
from evalreport.review_files import ReviewFiles
from evalreport.verify.own_metrics import stand_ins, take_own_figures
from evalreport.verify.verification import Verification

# A report is not trusted to name files to read or code to run.
_NEVER_REPLAYED = (*PATH_OPTIONS, "config", "scheduler", "name", "query", "labels_query", "response")
# These need not suit the same rows saved another way, and an earlier release took them even where they did nothing.
_DISPENSABLE = ("sheet", "encoding", "decimal", "date_order", "header", "multiline", "min_slice_rows")


@dataclass(frozen=True)
class Evidence:
    """What the person who verifies a report gives."""

    tables: list[str]
    labels: str | None = None
    query: str | None = None
    labels_query: str | None = None
    where: str | None = None
    templates: str | None = None


@dataclass(frozen=True)
class Replay:
    """What the tables give, and the checks that ran on them."""

    result: Result
    checks: Mapping[str, Check]


def replayed(stored: Result, evidence: Evidence, found: Verification) -> Replay:
    """The audit with the report's options, judged as on the report's day and with no history."""
    reported = {outcome.id for outcome in stored.checks}
    ours = built_in()
    checks = {id: check for id, check in gather(config_of({})).checks.items() if id in ours or id in reported}
    suite = Suite(checks, stand_ins(stored))
    options = {name: value for name, value in stored.provenance.config.items() if name not in _NEVER_REPLAYED}
    options |= {"tables": _with_partitions(evidence.tables, stored), "labels": evidence.labels}
    options |= _queries(stored, evidence, options, found) | {"where": _condition(stored, evidence)}
    pipeline, fresh = _as_its_task(stored, options, suite)
    take_own_figures(stored, fresh, found)
    if not fresh.data.dated or (fresh.data.newest or "") > pipeline.config.day.isoformat():
        fresh.data.newest = stored.data.newest
        if pipeline.config.max_age is not None:
            found.leave_out("the rows do not say how new they were then", f"the table's age ({stored.data.newest})")
    return Replay(pipeline.judged(fresh), checks)


def _as_its_task(stored: Result, options: dict[str, Any], suite: Suite) -> tuple[Pipeline, Result]:
    """A table that was taken for one task unasked may be taken for another by a later release. Then it is stated."""
    day, review = _day_of(stored), ReviewFiles(stored.authors_files)
    with suppress(InputError):
        pipeline, fresh = _computed(options, suite, day, review)
        if fresh.task == stored.task:
            return pipeline, fresh
    return _computed(options | {"task": stored.task}, suite, day, review)


def _computed(options: dict[str, Any], suite: Suite, day: dt.date, review: ReviewFiles) -> tuple[Pipeline, Result]:
    """The audit with as many of the dispensable options as these tables accept."""
    dispensable = [name for name in _DISPENSABLE if name in options]
    refusals = []
    for count in range(len(dispensable) + 1):
        for dropped in combinations(dispensable, count):
            try:
                config = _config({name: value for name, value in options.items() if name not in dropped}, suite.checks)
                pipeline = replace(Pipeline.of(config.replayed_on(day), suite), review=review)
                return pipeline, pipeline.computed()
            except InputError as error:
                refusals.append(error)
    raise InputError(f"The report's audit cannot be run again on these tables. {refusals[0]}") from refusals[0]


def _config(options: Mapping[str, Any], checks: Mapping[str, Check]) -> Config:
    """The options, less the cut-offs of checks that are not here to take them."""
    config = config_of(options)
    config.limits = {
        id: {name: value for name, value in limits.items() if name in checks[id].limits}
        for id, limits in config.limits.items()
        if id in checks
    }
    return config


def _day_of(stored: Result) -> dt.date:
    try:
        return dt.datetime.strptime(stored.provenance.created, "%Y-%m-%d %H:%M UTC").date()
    except ValueError as error:
        raise InputError("The report's date cannot be read. Give the report as the audit wrote it.") from error


def _with_partitions(tables: list[str], stored: Result) -> list[str]:
    """Files that the audit took as PARTITION=FILE are known again by their names, or else by their order."""
    inputs = [source for source in stored.provenance.inputs if source.partition]
    if any(split_partition(table)[0] for table in tables) or len(inputs) != len(tables):
        return tables
    by_name = {Path(source.name).name: source.partition for source in inputs}
    known = len(by_name) == len(inputs) and by_name.keys() == {Path(table).name for table in tables}
    return [
        f"{by_name[Path(table).name] if known else source.partition}={table}"
        for table, source in zip(tables, inputs, strict=True)
    ]


def _condition(stored: Result, evidence: Evidence) -> str | None:
    """The --where that is given, which must be the report's but for its literals, or else the report's own."""
    recorded = stored.provenance.config.get("where")
    if evidence.where is None and MASK not in (recorded or ""):
        return recorded
    if evidence.where is None:
        raise InputError(
            f"The report leaves out the literals of its condition: {recorded}\nPass it whole with --where."
        )
    if masked_query(evidence.where, postgresql=True) != recorded:
        raise InputError(f"--where is not the report's condition, which is: {recorded or 'none'}")
    return evidence.where


def _queries(stored: Result, evidence: Evidence, options: dict[str, Any], found: Verification) -> dict[str, str | None]:
    """The queries given, or else the report's own where a database needs one and it was recorded whole."""
    places = {name: options.get(name) for name in ("tables", "labels", "id", "as_of", "partition_value")}
    queries = {"query": evidence.query, "labels_query": evidence.labels_query}
    for name, find in (("query", find_sources), ("labels_query", label_sources)):
        recorded, flag = stored.provenance.config.get(name), flag_of(name)
        if queries[name] or not isinstance(recorded, str) or "-" in evidence.tables:
            continue
        if not any(source.is_database for source in find(config_of(places))):
            continue
        if MASK in recorded and recorded in (
            masked_query(recorded, True),
            masked_query(recorded, False),
            masked_in_any_dialect(recorded),
        ):
            raise InputError(
                f"The report leaves out the literals of its query: {recorded}\nPass the whole query with {flag}."
            )
        queries[name] = recorded
        found.remarks.append(f"With no {flag}, the rows are those of the report's own: {recorded}")
    return queries
