"""The command line. Each command imports what it needs only when it runs."""

import gc
import io
import json
import os
import sys
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, Any, get_origin

import click

from evalreport.core.errors import InputError, failure
from evalreport.core.messages import printable
from evalreport.core.version import VERSION

if TYPE_CHECKING:
    from evalreport.core.options import Options

_OUTPUT = click.option("-o", "--output", metavar="FILE", help="Write to this file; - is JSON on standard output.")


class TopicOption(click.Option):
    """An option that --help lists under a topic."""

    def __init__(self, *arguments: Any, topic: str, **settings: Any) -> None:
        super().__init__(*arguments, **settings)
        self.topic = topic


class CommandWithTopics(click.Command):
    """A command that takes the options of an audit. Its --help has a section for each topic."""

    @cached_property
    def _flags(self) -> list[click.Parameter]:
        from evalreport.core.config import option_groups

        config = click.Option(["--config"], metavar="FILE", help="A TOML file of these options. Flags win.")
        return [config, *(option for group in option_groups() for option in flags_of(group))]

    def get_params(self, ctx: click.Context) -> list[click.Parameter]:
        return [*self._flags, *super().get_params(ctx)]

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = {"Options": []}
        for parameter in self.get_params(ctx):
            if isinstance(parameter, click.Option) and (record := parameter.get_help_record(ctx)):
                topic = parameter.topic if isinstance(parameter, TopicOption) else "Options"
                sections.setdefault(topic, []).append(record)
        for topic, records in sections.items():
            with formatter.section(topic):
                formatter.write_dl(records, col_max=36)


def flags_of(group: "type[Options]") -> list[click.Option]:
    """One option for each of the group's fields that has a placeholder. A boolean's placeholder is ""."""
    options: list[click.Option] = []
    for name, field in group.model_fields.items():
        if field.title is None:
            continue
        flag = f"--{name.replace('_', '-')}"
        flags = ["-o", flag] if name == "output" else [flag]
        settings: dict[str, Any] = {"metavar": field.title, "help": field.description}
        if field.annotation is bool:  # left out, it is None, so that a config file's value stands
            settings = {"is_flag": True, "default": None, "help": field.description}
        elif get_origin(field.annotation) in (list, dict):
            settings |= {"multiple": True, "help": f"{field.description} Repeatable."}
        options.append(TopicOption(flags, topic=group.topic, **settings))
    return options


class AuditCommand(CommandWithTopics):
    """Starts what its reports need before it loads its options: a small audit waits for the chart engine."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        from evalreport.report.worker import warm_up

        outputs = [value for flag, value in pairwise(args) if flag in ("-o", "--output")]  # others start later
        warm_up(output.lower().rpartition(".")[2] for output in outputs)
        return super().parse_args(ctx, args)


def _given(options: dict[str, Any]) -> dict[str, Any]:
    """The options that were typed. Click gives the others as None, or as an empty tuple."""
    return {name: value for name, value in options.items() if value not in (None, ())}


@contextmanager
def _progress() -> Iterator[None]:
    """Shows long work's progress: on one line of a terminal, and now and then in a log."""
    from evalreport.data.progress import listener

    on_terminal, due, shown = sys.stderr.isatty(), time.monotonic() + 2, False

    def show(message: str) -> None:
        nonlocal due, shown
        if time.monotonic() > due:
            due, shown = time.monotonic() + (0.2 if on_terminal else 10), True
            click.echo(f"\r\033[K{message}" if on_terminal else message, nl=not on_terminal, err=True)

    token = listener.set(show)
    try:
        yield
    finally:
        listener.reset(token)
        if shown and on_terminal:
            click.echo("\r\033[K", nl=False, err=True)


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120})
@click.version_option(VERSION, prog_name="evalreport")
def evalreport() -> None:
    """Audits a model's stored predictions, and says whether the numbers can be trusted.

    Exit status: 0 done, 1 a gate failed, 2 bad input, 3 could not run.
    """


@evalreport.command(cls=AuditCommand)
@click.argument("tables", nargs=-1, metavar="[[PARTITION=]TABLE]...")
def audit(**options: Any) -> int:
    """Audit tables of predictions, and write the reports."""
    from evalreport import api
    from evalreport.core.config import configured

    config = configured(_given(options))
    with _progress():
        result = api.run(config)
    from evalreport.checks.policy import exit_status
    from evalreport.report.terminal import summary
    from evalreport.report.view import View

    view, written = View(result), [printable(output) for output in config.output if output != "-"]
    click.echo(
        summary(view) + (f"\n{view._('Wrote {files}.', files=written)}" if written else ""), err="-" in config.output
    )
    return exit_status(result, config)


@evalreport.command()
@click.argument("result")
@click.option("-o", "--output", metavar="FILE", multiple=True, required=True, help="A report to write. Repeatable.")
@click.option("--lang", metavar="LANG", help="en or es; by default the audit's own.")
@click.option("--templates", metavar="FOLDER", help="A folder with your own report.html.j2 or style.css.")
def render(result: str, output: tuple[str, ...], lang: str | None, templates: str | None) -> None:
    """Write a saved result (JSON or PDF) in any format, without the data."""
    from evalreport import api

    api.load(result).write(*output, lang=lang, templates=templates)


@evalreport.command()
@click.argument("report")
@click.argument("tables", nargs=-1, required=True)
@click.option("--labels", metavar="TABLE", help="The outcomes, where the audit joined them on.")
@click.option("--query", metavar="SQL", help="The audit's query, whose literals a report leaves out.")
@click.option("--labels-query", metavar="SQL", help="The audit's query where --labels is a database.")
@click.option("--where", metavar="EXPR", help="The audit's condition, whose literals a report leaves out.")
@click.option("--templates", metavar="FOLDER", help="Your own templates, where the PDF was made from them.")
def verify(report: str, tables: tuple[str, ...], **options: str | None) -> int:
    """Recompute a report from its tables, and say what differs."""
    from evalreport.verify import Evidence, verification

    found = verification(report, Evidence(list(tables), **options))
    click.echo("\n".join(map(printable, found.lines(report))))
    return int(bool(found.faults))


@evalreport.command(cls=CommandWithTopics)
@click.argument("tables", nargs=-1, required=True)
def init(output: tuple[str, ...], **options: Any) -> None:
    """Write a commented config from what a table holds: to -o, or else to evalreport.toml."""
    from evalreport.starter import write_starter

    target = output[0] if output else "evalreport.toml"
    text = write_starter(_given(options), target)
    click.echo(text if target == "-" else f"{text}\nWrote {printable(target)}.", nl=target != "-")


@evalreport.command()
@click.argument("id", required=False)
@click.option("--markdown", is_flag=True, help="The whole catalogue, as the docs hold it.")
def checks(id: str | None, markdown: bool) -> None:
    """List the checks, or explain one."""
    from evalreport.checks import manual

    if markdown:
        click.echo(manual.catalogue())
    else:
        click.echo(manual.explanation(id) if id else manual.listing())


@evalreport.command()
@click.argument("jobs")
@click.option("--only", metavar="JOB", multiple=True, help="Run just this job. Repeatable.")
@click.option("--as-of", metavar="DATE", help="Run as on this day, to backfill.")
@click.option("--dry-run", is_flag=True, help="Check the config and find the tables, and do no more.")
@click.option(
    "--workers", type=click.IntRange(1), metavar="N", help="How many jobs run at once; by default, one a core."
)
@click.option("--force", is_flag=True, help="Recompute jobs that have not changed.")
def batch(jobs: str, only: tuple[str, ...], as_of: str | None, dry_run: bool, workers: int | None, force: bool) -> int:
    """Run many audits, and exit with the highest of their statuses."""
    from evalreport.batch.schedule import run_batch

    return run_batch(jobs, only, as_of, dry_run, workers, force)


@evalreport.command()
@click.argument("database")
@click.option("--job", metavar="JOB", help="Only this job's runs.")
@click.option("--last", type=click.IntRange(1), default=10, metavar="N", help="How many runs of each job to list.")
@click.option("--run", type=int, metavar="ID", help="With -o, write this run's stored result in any format.")
@_OUTPUT
def history(database: str, job: str | None, last: int, run: int | None, output: str | None) -> None:
    """List the recorded runs and their trends. With -o, write all of them as JSON."""
    from evalreport import api
    from evalreport.batch.history import History
    from evalreport.batch.listing import runs_as_text

    with History(database, create=False) as stored:
        if run is not None:
            api.Audit.of(stored.result(run), None, [database]).write(output or "-")
        elif output:
            _write_json(
                [found.model_dump(mode="json", exclude_none=True) for found in stored.runs(job)], output, database
            )
        else:
            click.echo(runs_as_text(stored.latest(last, job)))


@evalreport.command()
@click.argument("before")
@click.argument("after")
@_OUTPUT
def diff(before: str, after: str, output: str | None) -> None:
    """Say what changed between two results (JSON or PDF), and whether it is beyond noise."""
    from evalreport import api
    from evalreport.batch.diff import difference

    found = difference(api.load(before), api.load(after))
    if output:
        _write_json(found.model_dump(mode="json"), output, before, after)
    else:
        click.echo("\n".join(map(printable, found.lines())))


def _write_json(value: Any, output: str, *inputs: str) -> None:
    """Writes to a .json file that is none of the inputs, or to standard output."""
    from pathlib import Path

    from evalreport.report import files

    files.check_outputs([output], inputs)
    if files.format_of(output) != "json":
        raise InputError(f"{output}: this command writes JSON. Name a .json file, or - for standard output.")
    text = json.dumps(value, allow_nan=False)
    if output == "-":
        click.echo(text)
    else:
        files.write_all({Path(output): text.encode()})


def run(arguments: list[str] | None = None) -> int:
    """Runs a command, and gives its exit status."""

    def complain(status: int, message: object) -> int:
        click.echo("evalreport: " + "\n".join(map(printable, str(message).split("\n"))), err=True)
        return status

    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: complain(0, message)  # type: ignore[assignment]
            # On Windows, Click would expand `*`, `~` and `%NAME%` in every argument, gates and queries included.
            status = evalreport.main(arguments, "evalreport", standalone_mode=False, windows_expand_args=False) or 0
        sys.stdout.flush()
    except click.ClickException as error:
        error.show()
        return 2
    except click.Abort:
        return complain(130, "interrupted. No report is left half written.")
    except Exception as error:
        return complain(*failure(error))
    return int(status)


def main() -> None:
    """The entry point of the `evalreport` program."""
    # An audit uses one BLAS thread. Left to itself, NumPy starts one a core, and each spins for a tenth of a second.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(200_000, 50, 100)  # imports and page layout make many objects and little garbage
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")  # for a terminal that knows only ASCII
    status = run()
    gc.freeze()  # nothing is worth collecting on the way out
    sys.exit(status)
