"""Runs and their trends, as text."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from evalreport.batch.history import History, Run
from evalreport.core.messages import ENGLISH, printable
from evalreport.core.result import PENDING, Result

_BLOCKS = "▁▂▃▄▅▆▇█"


@dataclass(frozen=True)
class Trend:
    metric: str | None
    heights: list[float]  # its values, each from 0 to 1


def trend(runs: Sequence[Run], result_of: Callable[[int], Result]) -> Trend:
    """The runs' main metric, as the latest result's task has it. `result_of` gives a run's result, by its id.

    The scale takes in the latest interval, so that a change within noise looks small.
    """
    audits = [run for run in runs if not run.error]
    main = result_of(audits[-1].id).declaration.uses.main if audits else ()
    name = next((name for run in reversed(runs) for name in main if name in run.figures), None)
    figures = [run.figures[name] for run in runs if name and name in run.figures]
    values = [figure.value for figure in figures if figure.value is not None]
    scale = values + [end for figure in figures[-1:] for end in (figure.low, figure.high) if end is not None]
    low, span = min(scale, default=0), max(scale, default=0) - min(scale, default=0)
    return Trend(name, [(value - low) / span if span else 0.5 for value in values])


def figures_in_words(result: Result) -> list[str]:
    """A run in a few phrases: its main figure, the rows that wait for labels, and the share lately flagged."""
    figures = result.overall(partition=PENDING if result.awaits_labels else None)
    said = ["no labels yet"] if result.awaits_labels else []
    for name in [name for name in result.declaration.uses.main if name in figures][:1]:
        if (figure := figures[name]).value is not None:
            title = result.metric_specs[name].title
            said.append(f"{'estimated ' * figure.estimated}{title} {ENGLISH.value(figure.value)}")
    if result.rows.pending:
        said.append(ENGLISH.value(result.rows.pending, "row awaits its label|rows await labels"))
    pending = result.pending_of(result.models[0])
    day = next((day for day in reversed(pending.days) if day.scored), None) if pending else None
    if pending and pending.flagged and day and day.decided:
        share = ENGLISH.value(day.decided.get(pending.flagged, 0) / day.scored, "pct")
        said.append(f"{share} flagged on {day.day}" if day.day else f"{share} flagged")
    return said


def runs_as_text(history: History, jobs: Sequence[str], last: int) -> str:
    """Each job's trend, and a line for each of its last runs."""
    lines = []
    for job in jobs:
        runs = history.runs(job, last)
        main = trend(runs, history.result)
        sparkline = "".join(_BLOCKS[round(7 * height)] for height in main.heights)
        lines.append(f"{job}  {main.metric or ''} {sparkline}".rstrip())
        for run in runs:
            figure = run.figures.get(main.metric or "")
            shown = f"{figure.value:.4g}" if figure else "-"
            shown += f" ({figure.low:.4g} to {figure.high:.4g})" if figure and figure.low is not None else ""
            found = run.error or ", ".join(run.findings)
            lines.append(f"  {run.id:>6}  {run.day}  {run.verdict:<4}  {shown:<27} {found}".rstrip())
    return "\n".join(map(printable, lines)) or "No run is recorded yet."
