"""A model's figures in each slice, as a forest plot, and the widest gaps between slices."""

from typing import TYPE_CHECKING

from evalreport.core.messages import shortened
from evalreport.core.result import Gap
from evalreport.report.blocks import Block, Column, IntervalBar, Paragraph, Row, Section, Table, small, spaced
from evalreport.report.sections.performance import value_columns
from evalreport.report.view import Figures, View, name_cell

if TYPE_CHECKING:
    from evalreport.report.sections.base import Sections

MOST_ROWS = 60  # a table that would be longer shows only its worst rows
WORST_ROWS = 30


def section(sections: "Sections") -> Section | None:
    view = sections.view
    _ = view._
    listed = sections.listed_slices()
    if not (listed and view.by_group):
        return None
    lead = _(
        "Each group of the {partition:word} rows, with 95% intervals. The upright line is the figure for all rows. "
        "Rare values are pooled.",
        partition=view.partition,
    )
    blocks: list[Block] = [Paragraph(spaced(lead, sections.baseline_reminder(view.by_group)), "lead")]
    for column, slices in listed.items():
        blocks.append(_forest(view, column, slices))
        if gaps := [gap for gap in view.result.gaps if gap.model == view.model and gap.column == column]:
            blocks.append(_gaps(view, gaps))
    caution = _(
        "Among many slices, the widest gap is wide by chance alone. The weak-slice check allows for that; these "
        "intervals do not."
    )
    return Section(view.naming_model(_("Slices")), [*blocks, Paragraph(caution, "note")])


def _merits(view: View, slices: dict[str, Figures], metric: str) -> dict[str, float]:
    """Each slice's figure where it is defined, signed so that higher is better."""
    better = view.specs[metric].better
    return {name: better * value for name, found in slices.items() if (value := found[metric].value) is not None}


def _shown(view: View, slices: dict[str, Figures], metric: str) -> dict[str, Figures]:
    """All the slices, or the worst by this metric where they are too many."""
    if len(slices) <= MOST_ROWS:
        return slices
    merits = _merits(view, slices, metric)
    return {name: slices[name] for name in sorted(merits, key=merits.__getitem__)[:WORST_ROWS]}


def _weakest(view: View, slices: dict[str, Figures], metric: str) -> list[str]:
    """The slices with the worst figure; none where all have the same."""
    merits = _merits(view, slices, metric)
    worst = min(merits.values(), default=0)
    weakest = [name for name, merit in merits.items() if merit == worst]
    return weakest if len(weakest) < len(merits) else []


def _forest(view: View, column: str, slices: dict[str, Figures]) -> Table:
    metrics, size = view.by_group, view.uses.size
    plotted = metrics[0]
    shown = _shown(view, slices, plotted)
    on_axis = [view.overall[plotted], *(figures[plotted] for figures in shown.values())]
    ends = [end for figure in on_axis for end in (figure.low, figure.value, figure.high) if end is not None]
    start, end = min(ends), max(ends)

    def place(value: float | None) -> float | None:
        return None if value is None else round(100 * (value - start) / (end - start or 1), 1)

    reference = place(view.value(plotted)) or 0
    weakest = _weakest(view, shown, plotted)
    rows = []
    for name, figures in shown.items():
        figure = figures[plotted]
        bar = IntervalBar(reference, place(figure.value), place(figure.low), place(figure.high))
        cells = [view.cell(figures.get(metric)) for metric in metrics]
        mark = small(view._("weakest in {metric:word}", metric=view.specs[plotted].title)) if name in weakest else None
        heading = spaced(_slice_name(view, name), mark)
        rows.append(Row(heading, [view.number(figures.get(size)), bar, *cells], chosen=name in weakest))
    axis = Column((small(view.language.number(start, 2)), small(view.language.number(end, 2))), 21, "axis")
    columns = [Column(view.heading("slice"), 20), Column(view.title_of(size), 8), axis, *value_columns(view, metrics)]
    note = ""
    if len(shown) < len(slices):
        note = view._(
            "The {shown:int} worst of {count:int} slices. The JSON holds them all.", shown=len(shown), count=len(slices)
        )
    return Table(columns, rows, shortened(column, 90), note)


def _gaps(view: View, gaps: list[Gap]) -> Table:
    _ = view._
    columns = [
        Column(_("Widest gap in"), 28),
        Column(_("Highest"), style="text"),
        Column(_("Lowest"), style="text"),
        Column(_("Gap"), 24, "value"),
    ]
    rows = [
        Row(view.title_of(gap.name), [_slice_name(view, gap.highest), _slice_name(view, gap.lowest), view.cell(gap)])
        for gap in gaps
    ]
    return Table(columns, rows, style="short gaps")


def _slice_name(view: View, name: str) -> str:
    return name_cell(view.language.slice(name))
