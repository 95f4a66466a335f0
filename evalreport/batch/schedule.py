"""Runs a jobs file to its end, whatever happens to any one job."""

import sys
from collections.abc import Sequence
from contextlib import ExitStack, suppress

import click

from evalreport.batch import folders
from evalreport.batch.history import History
from evalreport.batch.overview import write_overview
from evalreport.batch.plan import Batch, JobsFileError, places_of_broken, read_batch
from evalreport.batch.workers import reports
from evalreport.core.clock import now
from evalreport.core.errors import InputError, SetupError
from evalreport.core.messages import printable
from evalreport.data.parallel import CORES


def run_batch(
    path: str, only: Sequence[str], as_of: str | None, dry_run: bool, workers: int | None, force: bool
) -> int:
    """Runs the jobs, prints a line for each, and returns the highest of their exit statuses."""
    try:
        batch = read_batch(path, only, as_of, force)
    except JobsFileError as error:
        if not dry_run:
            _announce(error, path)
        raise
    statuses = []
    with ExitStack() as stack:
        history = None if dry_run else stack.enter_context(History(batch.history))
        last_earlier_run = history.last_id() if history else 0
        on_terminal = sys.stderr.isatty()
        bar = click.progressbar(length=len(batch.jobs), show_pos=True, file=sys.stderr, hidden=not on_terminal)
        stack.enter_context(bar)
        for job, report in reports(batch.jobs, workers or CORES, dry_run, batch.timeout):
            statuses.append(report.status)
            failed, text = report.status > 1, printable(report.text)
            if on_terminal:
                click.echo("\r\033[K", nl=False, err=True)
            click.echo(f"[{len(statuses)}/{len(batch.jobs)}] {job.name}: {'error: ' * failed}{text}", err=failed)
            bar.update(1)
            if failed and history:
                with suppress(SetupError):  # a full disk, which the job has just reported
                    history.record_error(job.name, job.day, printable(report.stored_text or text))
        if history:
            _tidy_and_index(batch, history, last_earlier_run)
    counts = (statuses.count(0), statuses.count(1), sum(status > 1 for status in statuses))
    click.echo("{} ok, {} failed a gate, {} could not run.".format(*counts))
    return max(statuses)


def _tidy_and_index(batch: Batch, history: History, last_earlier_run: int) -> None:
    """Prunes the folders of old runs, but none that this batch wrote. The index drops its links to them first."""
    folders.sweep(batch.output_dir)
    expired: dict[int, str] = {}
    if batch.keep_days:
        for job in batch.jobs:
            old = folders.expired(history.runs(job.name), batch.keep_days, job.day, batch.output_dir)
            expired |= {run.id: run.folder for run in old if run.folder and run.id <= last_earlier_run}
    write_overview(batch.output_dir, batch.names, history, expired)
    for run, folder in expired.items():
        try:
            folders.remove(batch.output_dir, folder)
        except OSError as error:
            click.echo(f"{batch.output_dir / folder}: cannot be pruned ({error.strerror}).", err=True)
        else:
            history.forget_folder(run)


def _announce(error: JobsFileError, path: str) -> None:
    """Says in an existing index and summary why no job ran, so that they do not pass for tonight's."""
    from evalreport.batch.stored_errors import stored_jobs_file_error

    places = places_of_broken(path)
    if not places:
        return
    output_dir, database = places
    notice = f"The batch could not start on {now().date()}: {stored_jobs_file_error(error, path)} All below is older."
    with suppress(InputError, SetupError), History(database, create=False) as history:
        names = [name for name in history.jobs() if (output_dir / name).is_dir()]
        if names:
            write_overview(output_dir, names, history, notice=notice)
