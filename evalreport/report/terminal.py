"""The few lines that a terminal shows."""

import shutil
import textwrap

import click

from evalreport.core.messages import printable
from evalreport.report.sections import pending
from evalreport.report.sections.base import Sections, sections_of
from evalreport.report.verdict import Verdict
from evalreport.report.view import View

COLOURS = {"fail": "red", "error": "red", "warn": "yellow", "warning": "yellow", "pass": "green", "info": "cyan"}
_MOST_LISTED = 12
_MOST_OTHER_MODELS = 5


def summary(view: View) -> str:
    """The verdict, what was read, the headline figures and the findings, with colours for `click.echo`."""
    sections = sections_of(view)
    verdict = sections.verdict
    title = click.style(verdict.title.upper(), fg=COLOURS[view.result.verdict], bold=True)
    lines = [
        f"{title}  {verdict.reason}",
        *_answers(verdict),
        *map(_indented, verdict.exceptions),
        *map(_indented, _what_was_read(view)),
        _indented(f"{view.heading(view.partition)}: {'; '.join(_headlines(sections))}" if view.partitions else ""),
        _indented(" ".join(pending.sentences(view))),
        _indented(" ".join(sections.decision_beside(verdict.findings[:_MOST_LISTED]) + view.notes("comparison")[:3])),
        *_findings(sections),
    ]
    if verdict.not_supplied:
        lines.append(click.style(view._("Not assessed, for lack of"), dim=True))
        lines.append(_indented(" ".join(f"{lacked}." for lacked in verdict.not_supplied)))
    return "\n".join(filter(None, lines))


def _indented(text: str, indent: str = "  ") -> str:
    width = max(40, min(shutil.get_terminal_size((120, 24)).columns, 120))
    return textwrap.fill(printable(text), width, initial_indent=indent, subsequent_indent="  ", break_on_hyphens=False)


def _answers(verdict: Verdict) -> list[str]:
    """A line for each question, in aligned columns."""
    question_width = max((len(answer.question) for answer in verdict.answers), default=0)
    outcome_width = max((len(answer.outcome) for answer in verdict.answers), default=0)
    return [
        f"  {answer.question:<{question_width}}  "
        f"{click.style(answer.outcome.ljust(outcome_width), fg=COLOURS.get(answer.status))}  {answer.seen}"
        for answer in verdict.answers
    ]


def _what_was_read(view: View) -> list[str]:
    _, result = view._, view.result
    task = f"{view.word(result.declaration.title)}."
    rows = _("{used:int} of {read:row|rows} used.", used=result.rows.used, read=result.rows.read)
    positive = _("Positive class: {name}.", name=view.labelled_class(value)) if (value := result.data.positive) else ""
    return [
        " ".join([task, rows, positive, *view.notes("data")]),
        f"{_('Columns')}: {view.columns_by_role(_MOST_LISTED)}",
    ]


def _headlines(sections: Sections) -> list[str]:
    """Each headline figure. Those that mislead alone come last, with their baseline."""
    view = sections.view
    figures = []
    for name in sorted(view.headlines, key=lambda name: name in sections.baseline_titles):
        figure = f"{view.title_of(name)} {view.with_interval(view.overall[name])}"
        if name in sections.baseline_titles:
            figure += ", " + view._("baseline {value}", value=view.number(view.baseline(name)))
        figures.append(figure)
    return figures


def _findings(sections: Sections) -> list[str]:
    view, verdict = sections.view, sections.verdict
    _ = view._
    lines = []
    for gate in verdict.failed_gates:
        lines.append(f"{click.style(_('Gate failed'), fg='red')} {printable(gate.expression)}")
        lines.append(_indented(view.text(gate.seen)))
    for finding in verdict.findings[:_MOST_LISTED]:
        model = f" ({printable(finding.model)})" if len(view.result.models) > 1 else ""
        lines.append(f"{click.style(view.word(finding.severity), fg=COLOURS[finding.severity])} {finding.id}{model}")
        lines.append(_indented(f"{view.text(finding.seen)} {view.text(finding.fix)}"))
    if len(verdict.findings) > _MOST_LISTED:
        lines.append(_("The report has {count:int} more.", count=len(verdict.findings) - _MOST_LISTED))
    for claim in view.result.claims:
        if claim.status == "unchecked" and claim.claimed and not claim.source:
            lines.append(f"{click.style(_('Claim not checked'), fg='yellow')} {printable(claim.name)}")
            lines.append(_indented(view.text(claim.note)))
    return [*lines, _indented(verdict.other_findings(_MOST_OTHER_MODELS), indent="")]
