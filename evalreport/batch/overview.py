"""The batch at a glance: a static index page, and a Markdown summary for whatever does the alerting."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from urllib.parse import quote

from evalreport.batch.episodes import course_of
from evalreport.batch.history import History, Run
from evalreport.batch.listing import figures_in_words, trend
from evalreport.batch.news import Item, Kind, news_of
from evalreport.core.messages import shortened
from evalreport.report.files import FORMATS, write_all
from evalreport.report.html import asset, environment
from evalreport.report.markdown import escaped

_RUNS = 30
_MOST_LETTERS = 700  # of one item of news
_WORST_FIRST = ("fail", "warn", "pass")
_READABLE_FIRST = ("html", *(kind for kind in FORMATS if kind != "html"))
_SPARKLINE_WIDTH, _SPARKLINE_HEIGHT, _SPARKLINE_MARGIN = 120, 26, 3  # in pixels


@dataclass(frozen=True)
class JobRow:
    name: str
    latest: Run
    earlier: list[Run]  # newest first
    superseded: set[int]  # the runs whose day was run again
    figures: list[str]  # the latest run's, in words
    sparkline: str  # the main figure over the days, as the points of an SVG polyline
    news: list[Item]


@dataclass(frozen=True)
class Links:
    """Finds the reports of runs, as URLs relative to the output folder."""

    output_dir: Path
    expired: Collection[int]  # the runs whose reports are about to be deleted

    def of(self, run: Run) -> dict[str, str]:
        """Each report that still exists, by format, with the best to read first."""
        if not run.folder or run.id in self.expired:
            return {}
        paths = {kind: f"{run.folder}/report.{kind}" for kind in _READABLE_FIRST}
        return {kind: quote(path) for kind, path in paths.items() if (self.output_dir / path).is_file()}

    def best(self, run: Run) -> str | None:
        return next(iter(self.of(run).values()), None)


def write_overview(
    output_dir: Path, names: Sequence[str], history: History, expired: Collection[int] = (), notice: str = ""
) -> None:
    """Writes `index.html` and `summary.md` for the named jobs: any notice, the news, and each job, worst first."""
    jobs = [_job_row(runs, history) for runs in map(history.runs, names) if runs]
    jobs.sort(key=lambda job: _WORST_FIRST.index(job.latest.verdict))
    items = sorted((item for job in jobs for item in job.news), key=lambda item: _WORST_FIRST.index(item.verdict))
    news = {kind: found for kind in Kind if (found := [item for item in items if item.kind is kind])}
    headline, links = _headline(jobs, news), Links(output_dir, expired)
    template = environment().get_template("index.html.j2")
    page = template.render(
        notice=notice,
        headline=headline,
        news=news,
        jobs=jobs,
        never_run=[name for name in names if name not in {job.name for job in jobs}],
        links=links,
        brief=_brief,
        sparkline_width=_SPARKLINE_WIDTH,
        sparkline_height=_SPARKLINE_HEIGHT,
        asset=asset,
    )
    paragraphs = [f"**{escaped(notice)}**"] if notice else []
    paragraphs.append(headline)
    for kind, found in news.items():
        paragraphs += [f"## {kind.value}", "\n".join(_bullet(item, links) for item in found)]
    paragraphs += ["## Jobs", _table(jobs)]
    summary = "\n\n".join(paragraphs) + "\n"
    write_all({output_dir / "index.html": page.encode(), output_dir / "summary.md": summary.encode()})


def _headline(jobs: Sequence[JobRow], news: dict[Kind, list[Item]]) -> str:
    if not jobs:
        return "No job has run yet."
    counts = ", ".join(f"{len(items)} {kind.name.lower()}" for kind, items in news.items())
    return f"As of {max(job.latest.day for job in jobs)}: {counts or 'nothing is wrong, and nothing has changed'}."


def _brief(text: str) -> str:
    return shortened(text, _MOST_LETTERS)


def _bullet(item: Item, links: Links) -> str:
    subject = f"**{escaped(item.job)}**" + (f", {escaped(item.key)}" if item.key else "")
    link = f"[Report]({url})" if (url := links.best(item.run)) else ""
    return " ".join(filter(None, [f"- {subject}. {item.lead}.", escaped(_brief(item.text)), escaped(item.fix), link]))


def _table(jobs: Sequence[JobRow]) -> str:
    lines = ["| Job | Day | Verdict | Figure | Found |", "| --- | --- | --- | --- | --- |"]
    for job in jobs:
        run = job.latest
        found = shortened(run.error or ", ".join(run.findings), 300)
        lines.append(f"| {' | '.join(map(escaped, (job.name, run.day, run.verdict, '; '.join(job.figures), found)))} |")
    return "\n".join(lines)


def _job_row(runs: Sequence[Run], history: History) -> JobRow:
    result_of = cache(history.result)
    latest, *earlier = reversed(runs[-_RUNS:])
    last_of_each_day = list({run.day: run for run in runs if not run.error}.values())
    standing = {run.day: run.id for run in runs}
    return JobRow(
        name=latest.job,
        latest=latest,
        earlier=earlier,
        superseded={run.id for run in earlier if run.id != standing[run.day]},
        figures=[] if latest.error else figures_in_words(result_of(latest.id)),
        sparkline=_sparkline(trend(last_of_each_day[-_RUNS:], result_of).heights),
        news=list(news_of(course_of(runs), result_of)),
    )


def _sparkline(heights: Sequence[float]) -> str:
    """Evenly spaced points, from heights between 0 and 1."""
    step = (_SPARKLINE_WIDTH - 2 * _SPARKLINE_MARGIN) / max(1, len(heights) - 1)
    rise = _SPARKLINE_HEIGHT - 2 * _SPARKLINE_MARGIN
    return " ".join(
        f"{_SPARKLINE_MARGIN + step * index:.1f},{_SPARKLINE_MARGIN + rise * (1 - height):.1f}"
        for index, height in enumerate(heights)
    )
