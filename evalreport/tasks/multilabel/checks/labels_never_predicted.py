from evalreport.checks.check import CheckReturn, Flag, Passed, Skipped, Topic, check
from evalreport.core.messages import say, some, word
from evalreport.tasks.multilabel.checks import MultilabelContext


@check(
    "labels-never-predicted",
    "warning",
    word("Some labels are never predicted"),
    topic=Topic.ERRORS,
    yields_to=["no-skill", "misaligned-rows"],
)
def labels_never_predicted(case: MultilabelContext, *, events: float = 30) -> CheckReturn:
    """A label that `events` or more test rows have is predicted for no test row.

    Micro averages and Hamming loss hardly show it. One threshold of 0.5 for rare and common labels is the usual cause.
    """
    if not case.figure("hamming_loss"):
        return Skipped(say("Pass --threshold, or give validation rows."), word("the threshold in use"))
    rows, counts = case.evidence.label_rows, case.evidence.counts
    unused = [code for code, count in enumerate(rows) if count >= events and not counts[code].predicted[1]]
    if not unused:
        return Passed()
    unused.sort(key=lambda code: -rows[code])
    return Flag(
        say(
            "Labels that are predicted for no row: {count:int} of {labels:int} ({names}). They make up {share:pct} of "
            "the labels that rows have.",
            count=len(unused),
            labels=len(rows),
            names=some([case.classes[code] for code in unused]),
            share=sum(rows[code] for code in unused) / sum(rows),
        ),
        say("The model is of no use for these labels, and micro averages hardly show it."),
        say("Choose each label’s threshold on validation rows, or say that the model does not cover these labels."),
        chart="recalls",
    )
