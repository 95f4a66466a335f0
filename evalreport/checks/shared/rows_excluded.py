from collections import Counter

from evalreport.checks.check import ALPHA, CheckReturn, Flag, Passed, Topic, check
from evalreport.checks.context import CheckContext
from evalreport.core.messages import say, word
from evalreport.core.result import Pending


@check("rows-excluded", "warning", word("Rows were left out"), topic=Topic.SAMPLE, per_model=False, needs_labels=False)
def rows_excluded(
    case: CheckContext,
    *,
    error_share: float = 0.05,
    label_share: float = 0.05,
    label_error_share: float = 0.2,
    distance: float = 0.2,
    alpha: float = ALPHA,
) -> CheckReturn:
    """Rows lack a label, score, prediction, weight, cost or partition, and are left out for every model.

    Such rows are seldom a random sample. It is an error beyond `error_share` of the test rows. Pending rows, and
    those outside a job's window, do not count. Outputs lost in an outage that has ended are only a warning.

    A few labels that never come are normal, and only noted. They are a warning beyond `label_share` of a partition's
    rows, or where the outputs of those rows differ from the others' beyond chance, by a Kolmogorov-Smirnov `distance`
    or more. They are an error beyond `label_error_share` of the test rows, or if both many and different.
    """
    table = case.table
    if not table.rows.excluded:
        return Passed()
    causes: Counter[str] = Counter()
    unlabelled: Counter[str | None] = Counter()
    for tally in table.exclusions:
        causes[tally.what] += tally.rows
        if tally.what == table.columns.get("label"):
            unlabelled[tally.partition] += tally.rows
    judged = {case.partition, "test"}
    lost = sum(tally.rows for tally in table.exclusions if tally.partition in judged)
    lost_labels, total = sum(unlabelled[partition] for partition in judged), lost + case.rows
    seen = say(
        "Left out: {rows:int} of {read:row|rows} ({causes}). That is {share:pct} of the {partition:word} rows.",
        rows=table.rows.excluded,
        read=table.rows.read - table.rows.filtered - table.rows.other_models,
        share=lost / total,
        partition=case.partition,
        causes=[
            say("{rows:int} without {column:q}", rows=rows, column=column) for column, rows in causes.most_common(6)
        ],
    )

    labelled = table.partitions.get(case.partition, 0)
    separation = case.unlabelled_separation() if labelled else None
    differ = bool(separation and separation.distance >= distance and separation.p < alpha)
    if separation and differ:
        apart = say(
            "The rows with no label have other outputs than the rest: the shares below one value differ by {gap:pct}.",
            gap=separation.distance,
        )
        seen = say("{sentences:prose}", sentences=[seen, apart])
    history = table.rows.used - sum(table.partitions.values())  # train rows that are used, and not judged
    used = Counter(table.partitions) + Counter(train=history)
    are_many = any(rows > label_share * (rows + used[name or ""]) for name, rows in unlabelled.items())
    if unlabelled.total() == table.rows.excluded and not are_many and not differ:
        return Flag(
            seen,
            say("A few labels that never come are normal, and nothing shows these rows to differ from the rest."),
            say("Nothing, unless their share grows."),
            "info",
        )
    lost_outputs = lost - lost_labels - _in_ended_outages(case.pending, error_share)
    most_labels = (label_share if differ else label_error_share) * (lost + labelled)
    is_error = lost_outputs > error_share * total or lost_labels > most_labels
    return Flag(
        seen,
        say("Rows with gaps are seldom a random sample, so the figures may not hold for them."),
        say("Find why the values are missing, and score or label those rows."),
        "error" if is_error else "warning",
    )


def _in_ended_outages(pending: Pending | None, share: float) -> int:
    """The excluded rows of days on which over this `share` had no output, if the latest day is not one of them."""
    days = [day for day in pending.days if day.rows] if pending else []
    if not days or days[-1].missing > share * days[-1].rows:
        return 0
    return sum(day.missing for day in days if not day.pending and day.missing > share * day.rows)
