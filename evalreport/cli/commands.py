"""The commands. Each imports what it needs only when it runs, and its docstring is its --help."""

from itertools import pairwise
from typing import Any

import click

from evalreport.cli.flags import CommandWithTopics, typed
from evalreport.cli.output import echo_lines, progress, write_json
from evalreport.core.errors import InputError, suggestion
from evalreport.core.messages import printable
from evalreport.core.version import VERSION

_CONFIG = click.option("--config", metavar="FILE", help="A TOML file of the audit's options. Flags win over it.")
_LISTED_RUNS = 10
_COMMANDS_BY_JOB = {
    "Audit a model": ("audit", "init", "checks"),
    "Work with a report": ("verify", "render", "diff"),
    "Audit on a schedule": ("batch", "history"),
}


class GroupedCommands(click.Group):
    """A program whose --help lists its commands by what they are for."""

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, self.commands))
        for job, names in _COMMANDS_BY_JOB.items():
            with formatter.section(job):
                formatter.write_dl([(name.ljust(width), self.commands[name].get_short_help_str(70)) for name in names])


class AuditCommand(CommandWithTopics):
    """Starts what its reports need before it loads its options: a small audit waits for the chart engine."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        from evalreport.report.worker import warm_up

        outputs = [value for flag, value in pairwise(args) if flag in ("-o", "--output")]  # others start later
        warm_up(output.lower().rpartition(".")[2] for output in outputs)
        return super().parse_args(ctx, args)


@click.group(
    cls=GroupedCommands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
    epilog="""Each command has its own --help, with examples.

    Exit status: 0 done, 1 a gate failed, 2 bad input, 3 could not run.""",
)
@click.version_option(VERSION, prog_name="evalreport")
def evalreport() -> None:
    """Audits a model's stored predictions, and says whether the numbers can be trusted.

    \b
      evalreport audit predictions.csv -o report.pdf
    """


@evalreport.command(cls=AuditCommand)
@click.argument("tables", nargs=-1, metavar="[[PARTITION=]TABLE]...")
@_CONFIG
def audit(**options: Any) -> int:
    """Audit tables of predictions, and write the reports.

    \b
      evalreport audit predictions.csv -o report.pdf
      evalreport audit validation=a.csv test=b.csv --cost-fn 100 --cost-fp 10
      evalreport audit scores.parquet --label churned --score p --slice region
      evalreport audit predictions.csv --claim auc=0.91 --require 'recall>=0.8'

    A TABLE is a file, a pattern, a folder, an s3:// or database URL, or - for standard input. It needs the true outcome
    and the model's scores or predictions. Usual names (y_true, y_score, y_pred, split) and the kind of model are found
    without options.

    The exit status is 0 whatever the verdict, unless --require or --fail-on makes it 1.
    """
    from evalreport import api
    from evalreport.core.config import configured

    config = configured(typed(options))
    with progress():
        result = api.run(config)
    from evalreport.checks.policy import exit_status
    from evalreport.report.terminal import summary
    from evalreport.report.view import View

    view, written = View(result), [printable(output) for output in config.output if output != "-"]
    click.echo(
        summary(view) + (f"\n{view._('Wrote {files}.', files=written)}" if written else ""), err="-" in config.output
    )
    return exit_status(result, config)


@evalreport.command(cls=CommandWithTopics, lists_topics=False)
@click.argument("tables", nargs=-1, required=True, metavar="[PARTITION=]TABLE...")
@click.option(
    "-o",
    "--output",
    metavar="FILE",
    default="evalreport.toml",
    show_default=True,
    help="The config to write, or - to print it.",
)
@_CONFIG
def init(output: str, **options: Any) -> None:
    """Write a commented config from what a table holds.

    \b
      evalreport init predictions.csv --label churned
      evalreport audit --config evalreport.toml

    It also takes every option of audit, and writes those into the config. It never overwrites a file.
    """
    from evalreport.starter import write_starter

    text = write_starter(typed(options), output)
    click.echo(text if output == "-" else f"{text}\nWrote {printable(output)}.", nl=output != "-")


@evalreport.command()
@click.argument("id", required=False)
@click.option("--markdown", is_flag=True, help="Print the whole catalogue, as the docs hold it.")
def checks(id: str | None, markdown: bool) -> None:
    """List the checks, or explain one.

    \b
      evalreport checks threshold-on-test
    """
    from evalreport.checks import manual

    if markdown:
        click.echo(manual.catalogue())
    else:
        click.echo(manual.explanation(id) if id else manual.listing())


@evalreport.command()
@click.argument("report")
@click.argument("tables", nargs=-1, required=True, metavar="[PARTITION=]TABLE...")
@click.option("--labels", metavar="TABLE", help="The outcomes, where the audit joined them on.")
@click.option("--query", metavar="SQL", help="The audit's query, whose literals a report leaves out.")
@click.option("--labels-query", metavar="SQL", help="The same, where --labels is a database.")
@click.option("--where", metavar="EXPR", help="The audit's condition, whose literals a report leaves out.")
@click.option("--templates", metavar="FOLDER", help="Your own templates, where the PDF was made from them.")
def verify(report: str, tables: tuple[str, ...], **options: str | None) -> int:
    """Recompute a report from its tables, and say what differs.

    \b
      evalreport verify report.pdf predictions.csv

    REPORT is an audit's PDF or JSON. Its own options are used.

    Exit status: 0 verified, 1 not verified, 4 its result is verified but not its pages.
    """
    from evalreport.verify import Evidence, verification

    found = verification(report, Evidence(list(tables), **options))
    echo_lines(found.lines(report))
    return found.exit_status


@evalreport.command()
@click.argument("report")
@click.option(
    "-o",
    "--output",
    metavar="FILE",
    multiple=True,
    required=True,
    help="A report to write: .pdf, .html, .json, .md, .xml or .csv; - prints JSON. Repeatable.",
)
@click.option("--lang", metavar="LANG", help="en or es; by default the audit's own.")
@click.option("--templates", metavar="FOLDER", help="A folder with your own report.html.j2 or style.css.")
def render(report: str, output: tuple[str, ...], lang: str | None, templates: str | None) -> None:
    """Write a report again, in any format or language.

    \b
      evalreport render report.pdf --lang es -o informe.html

    REPORT is an audit's PDF or JSON. The tables are not needed.
    """
    from evalreport import api

    api.load(report).write(*output, lang=lang, templates=templates)


@evalreport.command()
@click.argument("before")
@click.argument("after")
@click.option("-o", "--output", metavar="FILE", help="Write the changes to a .json file; - prints them as JSON.")
def diff(before: str, after: str, output: str | None) -> None:
    """Say what changed between two reports, and if it is beyond noise.

    \b
      evalreport diff january.pdf february.json

    Each is an audit's PDF or JSON. To compare two models on the same rows, audit them together instead.
    """
    from evalreport import api
    from evalreport.batch.diff import difference

    found = difference(api.load(before), api.load(after))
    if output:
        write_json(found.model_dump(mode="json"), output, before, after)
    else:
        echo_lines(found.lines())


@evalreport.command()
@click.argument("jobs")
@click.option("--only", metavar="JOB", multiple=True, help="Run just this job. Repeatable.")
@click.option("--as-of", metavar="DATE", help="Run as on this day, to backfill.")
@click.option("--dry-run", is_flag=True, help="Only check the jobs, and find their tables and columns.")
@click.option(
    "--workers", type=click.IntRange(1), metavar="N", help="How many jobs run at once; by default, one a core."
)
@click.option("--force", is_flag=True, help="Recompute jobs that have not changed.")
def batch(jobs: str, only: tuple[str, ...], as_of: str | None, dry_run: bool, workers: int | None, force: bool) -> int:
    """Run many audits, record them, and say what is new.

    \b
      evalreport batch jobs.toml

    JOBS is a TOML file. Each job has a name, and any of the options of audit:

    \b
      [[job]]
      name = "churn"
      tables = ["predictions/{date}.parquet"]
      require = ["roc_auc>=0.8"]

    The reports, index.html, summary.md and history.db go in reports/ beside it, unless it sets output_dir. The exit
    status is the highest of the jobs'.
    """
    from evalreport.batch.schedule import run_batch

    return run_batch(jobs, only, as_of, dry_run, workers, force)


@evalreport.command()
@click.argument("history")
@click.option("--job", metavar="JOB", help="Only this job's runs.")
@click.option(
    "--last",
    type=click.IntRange(1),
    metavar="N",
    help=f"Only each job's last N runs; a listing has {_LISTED_RUNS} by default.",
)
@click.option("--run", type=int, metavar="ID", help="Write this run's report to -o, in any format.")
@click.option("-o", "--output", metavar="FILE", help="Write the runs to a .json file; - prints them as JSON.")
def history(history: str, job: str | None, last: int | None, run: int | None, output: str | None) -> None:
    """List the recorded runs and their trends.

    \b
      evalreport history reports/history.db --job churn
      evalreport history reports/history.db --run 12 -o old.pdf

    HISTORY is the file that batch or audit --history keeps.
    """
    from evalreport import api
    from evalreport.batch.history import History
    from evalreport.batch.listing import runs_as_text

    with History(history, create=False) as stored:
        jobs = stored.jobs()
        if job is not None and jobs and job not in jobs:
            raise InputError(f"{history}: has no job {job!r}. {suggestion(job, jobs)}")
        jobs = [name for name in jobs if job in (None, name)]
        if run is not None:
            api.Audit.of(stored.result(run), None, [history]).write(output or "-")
        elif output:
            runs = sorted((one for name in jobs for one in stored.runs(name, last)), key=lambda one: (one.day, one.id))
            write_json([one.model_dump(mode="json", exclude_none=True) for one in runs], output, history)
        else:
            click.echo(runs_as_text(stored, jobs, last or _LISTED_RUNS))
