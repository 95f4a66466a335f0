"""The models side by side, and their paired differences."""

from typing import TYPE_CHECKING

from evalreport.core.result import Comparison, Disagreement
from evalreport.report.blocks import Block, Column, Paragraph, RichText, Row, Section, Table, small, spaced
from evalreport.report.view import View, name_cell

if TYPE_CHECKING:
    from evalreport.report.sections.base import Sections

_MOST_METRICS = 4
_MOST_SENTENCES = 8


def section(sections: "Sections") -> Section | None:
    view = sections.view
    if len(view.result.models) < 2:
        return None
    metrics = view.leading(view.uses.side_by_side)[:_MOST_METRICS]
    sentences = view.notes("comparison")[:_MOST_SENTENCES]
    blocks: list[Block] = [Paragraph(text, "" if index else "lead") for index, text in enumerate(sentences)]
    blocks += [_each_model(sections, metrics), _differences(view, metrics), *_disagreements(view)]
    return Section(view._("Models compared"), blocks + sections.charts(sections.comparison_charts()))


def _each_model(sections: "Sections", metrics: list[str]) -> Table:
    view, result = sections.view, sections.result
    _ = view._
    rows, has_cuts = [], any(entry.class_ is None for entry in result.thresholds)
    for other in map(view.of, result.models):
        cells = [view.cell(other.overall.get(name)) for name in metrics]
        if has_cuts:
            used = other.threshold("used")
            cells.insert(0, view.language.value(used.value if used else None, "cut"))
        rows.append(Row(name_cell(other.model), cells, chosen=other.model == result.recommended_model))
    titles = ([_("Threshold")] if has_cuts else []) + [view.title_of(name) for name in metrics]
    return Table(
        [Column(_("Model"), 28), *map(Column, titles)],
        rows,
        title=_("Each model, on the {partition:word} rows", partition=view.partition),
        note=sections.baseline_reminder(metrics),
        style="short stacked",
    )


def _differences(view: View, metrics: list[str]) -> Table:
    _ = view._
    differences = {
        (found.against, found.name): found
        for found in view.result.comparisons
        if found.model == view.model and found.partition == view.partition
    }

    def cell(found: Comparison | None) -> RichText:
        return spaced(view.cell(found), small(f"p {view.language.value(found.p, 'p')}")) if found else "–"

    return Table(
        [Column(_("Model"), 28), *(Column(view.title_of(name)) for name in metrics)],
        [
            Row(name_cell(model), [cell(differences.get((model, name))) for name in metrics])
            for model in view.result.models[1:]
        ],
        title=_("{model:q} minus each other model", model=view.model),
        note=_("Differences are paired, row by row. The p-values are not adjusted for the number of comparisons."),
        style="short stacked",
    )


def _disagreements(view: View) -> list[Block]:
    _, language, found = view._, view.language, view.result.disagreements
    if not found:
        return []

    def kind(one: Disagreement) -> str:
        if one.flagged_by is None:
            return _("Another class")
        if action := view.options.get("action"):
            return _("{action:q} only by {model:q}", action=action, model=one.flagged_by)
        return _("Flagged only by {model:q}", model=one.flagged_by)

    has_many_classes = found[0].flagged_by is None
    rows = []
    for one in found:
        counts = [one.model_right, one.against_right]
        counts += [one.rows - sum(counts)] if has_many_classes else []
        size = spaced(language.value(one.rows, "int"), small(language.value(one.rows / (view.value("n") or 1), "pct")))
        rows.append(Row(name_cell(one.against), [kind(one), size, *(language.value(n, "int") for n in counts)]))
    titles = [view.title_of("n"), _("{model:q} is right", model=view.model), _("The other is right")]
    titles += [_("Neither is")] if has_many_classes else []
    columns = [Column(_("Other model"), 20), Column(_("Decision"), 28, "text"), *map(Column, titles)]
    note = _(
        "Counts of {partition:word} rows, without weights. Each model decides as it does above.",
        partition=view.partition,
    )
    return [Table(columns, rows, _("Where the models disagree"), note, "short")]
