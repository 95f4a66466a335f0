"""A model's figures on each partition and fold, and its charts."""

from typing import TYPE_CHECKING

from evalreport.report.blocks import Block, Column, Paragraph, Row, Section, Table, small, spaced
from evalreport.report.view import View, name_cell

if TYPE_CHECKING:
    from evalreport.report.sections.base import Sections

_MOST_FOLDS = 30


def section(sections: "Sections") -> Section:
    view = sections.view
    metrics = sections.listed_metrics()
    blocks: list[Block] = [
        Paragraph(" ".join(view.notes("reading")), "lead"),
        _figures(view, metrics),
        Paragraph(spaced(*_notes(sections), *_undefined_notes(view, metrics)), "note"),
        *sections.performance_tables(),
        *sections.charts(sections.performance_charts()),
    ]
    if view.folds:
        blocks.append(_folds(view))
    return Section(view.naming_model(view._("Performance")), blocks)


def listed_metrics(view: View) -> list[str]:
    """The metrics whose input was given, defined or not. An input was given if any figure that needs it has a value."""
    given = {
        view.specs[name].needs
        for partition in view.partitions
        for name, figure in view.figures(partition).items()
        if figure.value is not None and name in view.specs
    }
    known = (name for name in view.overall if name in view.specs and name not in view.uses.unlisted)
    return [name for name in known if view.specs[name].needs in given]


def value_columns(view: View, metrics: list[str]) -> list[Column]:
    """A column for each metric, to hold figures with their intervals."""
    return [Column(view.title_of(name), style="value") for name in metrics]


def _figures(view: View, metrics: list[str]) -> Table:
    _ = view._
    partitions = [Column(view.heading(partition), style="value") for partition in view.partitions]
    rows = []
    for name in metrics:
        cells = [view.cell(view.figures(partition).get(name)) for partition in view.partitions]
        baseline = view.baseline(name)
        rows.append(Row(view.title_of(name), [*cells, view.number(baseline) if baseline else ""]))
    return Table([Column(_("Figure"), 25), *partitions, Column(_("Baseline"), 11)], rows)


def _notes(sections: "Sections") -> list[str]:
    view = sections.view
    _ = view._
    notes = [_("Small figures are 95% intervals."), view.word(sections.baseline_description), *view.notes("baseline")]
    scopes = [*map(view.figures, view.partitions), *view.folds.values()]
    if any(figure.optimistic for figures in scopes for figure in figures.values()):
        notes.append("† " + _("These rows chose the threshold, so their figures are optimistic."))
    return notes + view.weights_note + sections.figure_notes()


def _undefined_notes(view: View, metrics: list[str]) -> list[str]:
    """Why figures are undefined, and which classes an average leaves out. Metrics with one cause share a sentence."""
    _ = view._
    by_reason: dict[str, list[str]] = {}
    by_left_out: dict[tuple[str, ...], list[str]] = {}
    for name in metrics:
        title = view.specs[name].title
        figures = (view.figures(partition).get(name) for partition in view.partitions)
        for reason in {figure.reason for figure in figures if figure and figure.reason}:
            by_reason.setdefault(reason, []).append(title)
        if left_out := view.overall[name].left_out:
            by_left_out.setdefault(tuple(left_out), []).append(title)
    notes = [
        _("Undefined because {reason:word}: {names:word}.", reason=reason, names=titles)
        for reason, titles in sorted(by_reason.items())
    ]
    return notes + [
        _(
            "Left out of {names:word}, for being undefined: {count:class|classes}, such as {classes:q}.",
            names=titles,
            count=len(classes),
            classes=list(classes[:3]),
        )
        for classes, titles in by_left_out.items()
    ]


def _folds(view: View) -> Table:
    _, metrics, size = view._, view.by_group, view.uses.size
    rows = []
    for fold, figures in list(view.folds.items())[:_MOST_FOLDS]:
        partition = small(view.word(fold.partition)) if len(view.partitions) > 1 else None
        cells = [view.number(figures.get(size)), *(view.cell(figures.get(name)) for name in metrics)]
        rows.append(Row(spaced(name_cell(fold.name), partition), cells))
    notes = view.notes("folds")
    if len(view.folds) > _MOST_FOLDS:
        notes.append(_("The report has the first {count:int}; the JSON holds them all.", count=_MOST_FOLDS))
    columns = [Column(view.heading("fold"), 25), Column(view.title_of(size), 10), *value_columns(view, metrics)]
    return Table(columns, rows, _("Each fold"), " ".join(notes))
