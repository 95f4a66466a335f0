"""Runs one job: figures from the cache where nothing changed, and always a fresh judgement."""

from pathlib import Path

from evalreport.batch.cache import FigureCache
from evalreport.batch.code import WatchedSuite, digest_of, file_digest, installation
from evalreport.batch.folders import publish
from evalreport.batch.history import History
from evalreport.batch.plan import Job
from evalreport.batch.workers import Report
from evalreport.checks.gates import require_deployed_cut
from evalreport.checks.policy import exit_status
from evalreport.checks.suite import gather
from evalreport.core.result import BatchRun, Result
from evalreport.pipeline import Pipeline
from evalreport.report import files
from evalreport.report.worker import warm_up


def check_job(job: Job) -> Report:
    """A dry run: the config holds, and the tables are there and have its columns."""
    config = job.config()
    pipeline = Pipeline.of(config, gather(config))
    _ = pipeline.loader().roles
    sources = pipeline.sources
    more = f" and {len(sources) - 3} more" if len(sources) > 3 else ""
    return Report(0, f"ready: {', '.join(source.name for source in sources[:3])}{more}")


def run_job(job: Job) -> Report:
    """Audits, writes the run's folder, and records the run."""
    config = job.config()
    watched = WatchedSuite(config)
    pipeline = Pipeline.of(config, watched.suite)
    with History(job.history) as history:
        cache = FigureCache(history, job.name, pipeline, watched)
        figures = None if job.force else cache.unchanged()
        is_unchanged = figures is not None
        if figures is None:
            warm_up(job.formats)
            figures = pipeline.computed()
            cache.keep(figures)
        require_deployed_cut(figures, config)
        result = pipeline.judged(figures, history.past(job.name, config.day, figures))
        result = result.model_copy(update={"run": BatchRun(job=job.name, day=config.day.isoformat())})

        pages = _digest_of_pages(result, config.templates)
        if is_unchanged and (earlier := _same_reports(history, job, pages)):
            result, reports = earlier
        else:
            reports = files.rendered(result, job.formats, templates=config.templates)
        folder = publish(job, config.day, reports)
        history.record(job.name, config.day, result, is_unchanged, folder, pages)
    outcome = f"{result.verdict} (unchanged)" if is_unchanged else result.verdict
    faults = f": {', '.join(result.faults)}" if result.faults else ""
    return Report(exit_status(result, config), f"{outcome}{faults} -> {job.output_dir / folder}")


def _digest_of_pages(result: Result, templates: str | None) -> str:
    """A digest of all that a result's reports depend on, but for the time at which it was made."""
    own_files = sorted(Path(templates).rglob("*")) if templates else []
    content = result.model_dump_json(exclude={"provenance": {"created"}})
    return digest_of(content, {str(file): file_digest(file) for file in own_files}, installation())


def _same_reports(history: History, job: Job, pages: str) -> tuple[Result, dict[str, bytes]] | None:
    """The result and the reports of an earlier run whose pages say the same, if they are all still there."""
    if not (earlier := history.same_pages(job.name, pages)):
        return None
    run, folder = earlier
    paths = {kind: job.output_dir / folder / f"report.{kind}" for kind in job.formats}
    if not all(path.is_file() for path in paths.values()):
        return None
    return history.result(run), {kind: path.read_bytes() for kind, path in paths.items()}
