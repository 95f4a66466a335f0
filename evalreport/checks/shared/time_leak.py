from evalreport.analysis.periods import day_of
from evalreport.checks.check import ONE_PARTITION, CheckReturn, Flag, Passed, Skipped, Topic, check
from evalreport.checks.context import CheckContext
from evalreport.core.messages import say, word

WHY = say("In use the model will not know what comes later, so the test flatters it.")
FIX = say("Split by time, with the test rows last, and train again.")


@check(
    "time-leak",
    "error",
    word("The model learned from the future"),
    topic=Topic.PARTITIONS,
    per_model=False,
    yields_to=["shared-rows"],
)
def time_leak(case: CheckContext) -> CheckReturn:
    """Train or validation rows are dated after the first test row.

    In use, a model never sees the future, so such a test flatters it. Where each fold has its own train and test rows,
    each fold is judged alone.
    """
    leaks = case.leaks
    if not leaks.times:
        return Skipped(say("Pass --time to test the partitions’ order in time."), word("dates"))
    if "test" not in leaks.times or len(leaks.times) < 2:
        return ONE_PARTITION
    start = leaks.times["test"].low
    late = {
        name: rows
        for name, times in leaks.times.items()
        if name != "test" and times.high > start and (rows := leaks.dated_after_test(name))
    }
    if not late:
        return Passed()
    return Flag(
        say(
            "The test rows begin on {day}. Dated later: {rows:row|rows} of {partitions:word}.",
            day=day_of(start, case.table.dated),
            rows=sum(late.values()),
            partitions=list(late),
        ),
        WHY,
        FIX,
    )
