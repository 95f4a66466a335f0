from evalreport.checks.check import CheckReturn, Flag, Irrelevant, Passed, Topic, check
from evalreport.core.messages import say, word
from evalreport.tasks.classification.checks import ClassifierContext


@check("many-refusals", "warning", word("The model declines most rows"), topic=Topic.ERRORS, yields_to=("no-skill",))
def many_refusals(case: ClassifierContext, *, share: float = 0.5, events: float = 30) -> CheckReturn:
    """With `--abstain`, over `share` of the test rows get no answer, or of a class that has `events` rows or more.

    A model can look skilled on the few easy rows that it answers, and still be of little use.
    """
    if not case.evaluator.abstain:
        return Irrelevant(say("No prediction is read as a refusal."))
    confusion = case.evidence.counts.confusion
    overall = 1 - case.figure("answer_rate").value
    by_class = {
        name: confusion.refused[code] / confusion.support[code]
        for code, name in enumerate(case.classes)
        if confusion.class_rows[code] >= events and confusion.support[code]
    }
    worst = max(by_class, key=by_class.__getitem__, default="")
    if overall > share:
        seen = say("It gives no answer for {share:pct} of the rows.", share=overall)
    elif by_class and by_class[worst] > share:
        seen = say("It gives no answer for {share:pct} of the rows of {name:q}.", share=by_class[worst], name=worst)
    else:
        return Passed()
    return Flag(
        seen,
        say("Figures of the answered rows say nothing of the others, which may be the hard ones."),
        say("Check that the refusals are not answers in another form. If they are not, say who decides those rows."),
    )
