"""Runs one job: figures from the cache where nothing changed, and always a fresh judgement."""

import datetime as dt
import hashlib
import json
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from evalreport.batch.code import WatchedSuite, file_digest, installation
from evalreport.batch.folders import publish
from evalreport.batch.history import Cached, History
from evalreport.batch.plan import Job
from evalreport.batch.workers import Report
from evalreport.checks.gates import require_deployed_cut
from evalreport.checks.policy import apply_policy, exit_status
from evalreport.checks.suite import gather
from evalreport.core.config import Config
from evalreport.core.result import BatchRun, Result
from evalreport.ingest.load import Loader, label_sources
from evalreport.ingest.sources.search import find_sources
from evalreport.ingest.sources.source import Source
from evalreport.pipeline import computed
from evalreport.provenance import context_of, provenance_of
from evalreport.report import files
from evalreport.report.worker import warm_up
from evalreport.review_files import ReviewFiles

_JUDGEMENT = ("require", "waive", "fail_on", "max_age", "response")  # no figure depends on these


def check_job(job: Job) -> Report:
    """A dry run: the config holds, and the tables are there and have its columns."""
    config = job.config()
    gather(config)
    ReviewFiles.read(config)
    sources = find_sources(config)
    _ = Loader(sources, config).roles
    more = f" and {len(sources) - 3} more" if len(sources) > 3 else ""
    return Report(0, f"ready: {', '.join(source.name for source in sources[:3])}{more}")


def run_job(job: Job) -> Report:
    config = job.config()
    watched, sources = WatchedSuite(config), find_sources(config)
    suite = watched.suite
    inputs = [*sources, *label_sources(config)]
    hashes = [source.stamp or source.sha256() for source in inputs]
    review = ReviewFiles.read(config)
    key = _cache_key(config, inputs, [*hashes, *review.digests], watched.has_plugins)
    with History(job.history) as history:
        figures = _unchanged_figures(history, job, key) if all(hashes) and not job.force else None
        cached = figures is not None
        if figures is None:
            warm_up(job.formats)
            figures = computed(sources, config, suite, review=review)
            read = zip(inputs, hashes, figures.provenance.inputs, strict=True)
            if all(source.stamp or before == after.sha256 for source, before, after in read):  # none changed meanwhile
                opened = {history.relative(path): digest for path, digest in watched.files().items()}
                history.cache(job.name, key, Cached(figures=figures, files=opened))
        else:
            figures = _brought_up_to_date(figures, config, sources)
        require_deployed_cut(figures, config)
        result = apply_policy(figures, config, suite, history.past(job.name, config.day, figures))
        result = result.model_copy(update={"run": BatchRun(job=job.name, day=config.day.isoformat())})
        content = result.model_dump_json(exclude={"provenance": {"created"}})
        pages = _digest(content, _contents(config.templates), installation())
        earlier = history.same_pages(job.name, pages) if cached else None
        copies = {kind: job.output_dir / earlier[1] / f"report.{kind}" for kind in job.formats} if earlier else {}
        if earlier and all(path.is_file() for path in copies.values()):
            result, reports = history.result(earlier[0]), {kind: path.read_bytes() for kind, path in copies.items()}
        else:
            reports = files.rendered(result, job.formats, templates=config.templates)
        folder = publish(job, config.day, reports)
        history.record(job.name, config.day, result, cached, folder=folder, pages=pages)
    said = [finding.id for finding in result.alarms]
    said += [gate.expression for gate in result.gates if not gate.passed]
    details = f"{' (unchanged)' * cached}{': ' * bool(said)}{', '.join(dict.fromkeys(said))}"
    return Report(exit_status(result, config), f"{result.verdict}{details} -> {job.output_dir / folder}")


def _unchanged_figures(history: History, job: Job, key: str) -> Result | None:
    """The cached figures, if the files that the job's plugins read for them are still the same."""
    entry = history.cached(job.name, key)
    if not entry:
        return None
    folder = history.path.parent
    same = all(file_digest(os.path.abspath(folder / path)) == digest for path, digest in entry.files.items())
    # Which days have ended changes overnight, and only a window puts the day in the key.
    is_by_day = any(day.day for found in entry.figures.pending for day in found.days)
    ages = is_by_day and "as_of" not in entry.figures.provenance.config
    return entry.figures if same and not ages else None


def _cache_key(config: Config, inputs: Sequence[Source], hashes: Sequence[str | None], has_plugins: bool) -> str:
    """A digest of all that the figures depend on, but for the files that plugins read. A plugin sees every option."""
    ignored = () if has_plugins else _JUDGEMENT if config.time or config.label_time else (*_JUDGEMENT, "as_of")
    options = config.model_dump(mode="json", exclude={"scheduler", *ignored})
    day = (
        config.day.isoformat()
        if config.last_days or config.label_delay or config.label_time or (config.time and config.max_age is not None)
        else None
    )
    tables = [repr(replace(source, content=None, modified=None)) for source in inputs]
    return _digest(options, day, tables, hashes, installation())


def _digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()


def _contents(folder: str | None) -> dict[str, str]:
    """The digest of each file in a folder, by its name."""
    return {str(file): file_digest(file) for file in sorted(Path(folder).rglob("*"))} if folder else {}


def _brought_up_to_date(figures: Result, config: Config, sources: Sequence[Source]) -> Result:
    """What the cache's key leaves out: the judgement's options, the logo, and the files' age."""
    data = figures.data
    if not data.dated:
        newest = dt.datetime.fromtimestamp(max(source.modified or 0 for source in sources), dt.UTC).date()
        data = data.model_copy(update={"newest": newest.isoformat()})
    provenance = provenance_of(config, figures.provenance.inputs)
    return figures.model_copy(update={"data": data, "context": context_of(config), "provenance": provenance})
