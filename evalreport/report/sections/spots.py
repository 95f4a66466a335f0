"""Where a model fails: its weak spots, the columns that match it alone, and the features that moved."""

from evalreport.core.result import Spot
from evalreport.report.blocks import Block, Column, Heading, Paragraph, Row, Section, Table, small, spaced
from evalreport.report.view import View

_MOST_MOVES = 12


def section(view: View) -> Section | None:
    _, result = view._, view.result
    if not any(role == "feature" for role, column in result.data.roles):
        return None
    blocks = _spots(view)
    if lone := view.notes("lone-feature"):
        blocks += [Heading(_("Columns that match the model alone")), *map(Paragraph, lone)]
    if view.is_reviewed and (len(result.data.partitions) > 1 or result.periods):
        moved = [view.text(note.text) for note in result.notes if note.topic == "moved-feature"]
        blocks.append(Heading(_("Features that moved")))
        blocks += map(Paragraph, moved[:_MOST_MOVES] or [_("No feature clearly moved between partitions or periods.")])
        if len(moved) > _MOST_MOVES:
            blocks.append(Paragraph(_("The JSON holds {count:int} more.", count=len(moved) - _MOST_MOVES), "note"))
    return Section(view.naming_model(_("Where it fails")), blocks)


def _spots(view: View) -> list[Block]:
    _ = view._
    spots = [spot for spot in view.result.spots if spot.model == view.model]
    check = next(check for check in view.result.checks if (check.id, check.model) == ("weak-spot", view.model))
    if check.needs:
        return [Paragraph(_("The rows or entities are too few to search for weak spots."))]
    lead = _(
        "Some of the {partition:word} rows were searched for one or two conditions on the features under which the "
        "model does worse. What the search proposed was then measured on the other rows.",
        partition=view.partition,
    )
    if not spots:
        return [Paragraph(spaced(lead, _("No weak spot was found.")))]

    def row(spot: Spot) -> Row:
        is_confirmed = spot.is_confirmed(check.limits["floor"].value, check.limits["alpha"].value)
        size = spaced(view.language.value(spot.rows, "int"), small(view.language.value(spot.share, "pct")))
        figures = [view.cell(spot.loss), view.number(spot.elsewhere), view.cell(spot.against_alike)]
        return Row(view.text(spot.where), [size, *figures, _("yes") if is_confirmed else _("no")], is_confirmed)

    columns = [
        Column(_("Where")),
        Column(view.title_of("n"), 10),
        Column(_("There"), 17, "value"),
        Column(_("Elsewhere"), 10),
        Column(_("Against like outputs"), 18, "value"),
        Column(_("Confirmed"), 11),
    ]
    note = _(
        "The figure is {measure:word}, with 95% intervals. “Against like outputs” is how many times as high it is as "
        "on other rows to which the model gave a like output. A spot is not confirmed where chance, or labels that "
        "merely spread more, may explain it, or where the excess is small.",
        measure=spots[0].measure,
    )
    return [Paragraph(lead, "lead"), Table(columns, [row(spot) for spot in spots], note=note, style="short")]
