"""What was read: the rows used and excluded, the classes, the missing values and the columns' roles."""

from collections import Counter
from collections.abc import Sequence

from evalreport.core.result import Data, Tally
from evalreport.report.blocks import Column, Paragraph, RichText, Row, Section, Table, small, spaced, strong
from evalreport.report.view import View

_MOST_CLASSES = 60
_EXTREME_CLASSES = 8
_MOST_EXCLUSIONS = 10
_MOST_MISSING = 20
_MOST_ROLES = 30


def section(view: View, class_titles: Sequence[str] = ()) -> Section:
    """`class_titles` head the classes' rows, by code, where a task has words of its own for them."""
    columns = [Column("", 34), *(Column(view.heading(partition)) for partition in view.partitions)]
    blocks = [
        Paragraph(" ".join(_row_accounting(view)), "lead"),
        Table(columns, _partition_rows(view, class_titles), style="short"),
        Paragraph(_roles(view), "note"),
    ]
    return Section(view._("The data"), blocks)


def counted_classes(data: Data, most: int = _EXTREME_CLASSES) -> dict[int, str]:
    """The classes whose rows are counted, by code: all of them up to `most`, or else the commonest and the rarest."""
    codes = list(range(len(data.classes)))
    if len(codes) > most:
        codes.sort(key=lambda code: -data.partitions[-1].classes[code])
        codes = codes[: _EXTREME_CLASSES // 2] + codes[-_EXTREME_CLASSES // 2 :]
    return {code: data.classes[code] for code in codes}


def _row_accounting(view: View) -> list[str]:
    _, rows, data = view._, view.result.rows, view.result.data
    sentences = [
        _(
            "Of {read:row|rows} read, {used:int} were used and {excluded:int} excluded.",
            read=rows.read,
            used=rows.used,
            excluded=rows.excluded,
        )
    ]
    if rows.pending:
        sentences.append(
            _("Pending, as their labels are yet to come or to be complete: {rows:int}.", rows=rows.pending)
        )
    if rows.filtered:
        sentences.append(
            _("Left out by the condition {where}: {rows:int}.", where=view.options.get("where"), rows=rows.filtered)
        )
    if rows.other_models:
        sentences.append(_("Rows of other models: {rows:int}.", rows=rows.other_models))
    if rows.outside_window:
        sentences.append(_("Outside the window: {rows:int}.", rows=rows.outside_window))
    sentences += [
        _("In no partition: {rows:int}.", rows=tally.rows) for tally in data.exclusions if not tally.partition
    ]
    if "labels" in view.options:
        unmatched = _(
            "Predictions with no label to join: {predictions:int}. Labels with no prediction: {labels:int}.",
            predictions=rows.unmatched_predictions,
            labels=rows.unmatched_labels,
        )
        sentences.append(unmatched)
    if "weight" in view.options:
        sentences.append(_("This section counts rows, without their weights."))
    if not data.missing:
        sentences.append(_("No value is missing in the columns used."))
    return sentences + view.notes("data")


def _partition_rows(view: View, class_titles: Sequence[str]) -> list[Row]:
    _, data = view._, view.result.data
    partitions = data.partitions

    def count(rows: int | None) -> str:
        return view.language.value(rows, "int")

    def with_share(rows: int, of: int) -> RichText:
        return spaced(count(rows), small(view.language.value(rows / of, "pct")))

    table = [Row(_("Rows used"), [count(facts.rows) for facts in partitions])]
    counted = counted_classes(data, _MOST_CLASSES)
    for code, name in counted.items():
        cells = [with_share(facts.classes[code], facts.rows) for facts in partitions]
        title = class_titles[code] if class_titles else _("Class {name}", name=view.labelled_class(name))
        table.append(Row(title, cells))
    others = [code for code in range(len(data.classes)) if code not in counted]
    if others and not view.result.declaration.classes_overlap:
        cells = [with_share(sum(facts.classes[code] for code in others), facts.rows) for facts in partitions]
        table.append(Row(_("The other {count:int} classes", count=len(others)), cells))
    exclusions = [tally for tally in data.exclusions if tally.partition]
    for column, tallied in _by_column(exclusions, _MOST_EXCLUSIONS).items():
        cells = [count(tallied[name]) for name in view.partitions]
        table.append(Row(_("Excluded for lacking {column:q}", column=column), cells))
    for column, tallied in _by_column(data.missing, _MOST_MISSING).items():
        cells = [count(tallied[name]) for name in view.partitions]
        table.append(Row(_("Missing in {column:q}", column=column), cells))
    if partitions[0].duplicate_ids is not None:
        table.append(Row(_("Duplicate ids"), [count(facts.duplicate_ids) for facts in partitions]))
    elif "duplicate-rows" not in view.result.declaration.idle_checks:
        table.append(Row(_("Duplicate ids"), [small(_("needs --id"))] * len(partitions)))
    if partitions[0].entities is not None:
        table.append(Row(_("Entities"), [count(facts.entities) for facts in partitions]))
    if partitions[-1].first:
        cells = [_("{low} to {high}", low=facts.first, high=facts.last) for facts in partitions]
        table.append(Row(view.heading("time"), cells))
    return table


def _by_column(tallies: list[Tally], most: int) -> dict[str, Counter[str | None]]:
    """The rows tallied in each partition, for the first few columns."""
    columns: dict[str, Counter[str | None]] = {}
    for tally in tallies:
        columns.setdefault(tally.what, Counter())[tally.partition] += tally.rows
    return dict(list(columns.items())[:most])


def _roles(view: View) -> RichText:
    listed = view.columns_by_role(_MOST_ROLES)
    return spaced(strong(f"{view._('Columns')}:"), listed if listed.endswith("…") else f"{listed}.")
