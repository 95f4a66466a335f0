from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from evalreport.analysis.pending.outages import Departure, Watch, decided_otherwise, varied
from evalreport.checks.check import CheckReturn, Flag, Irrelevant, Passed, Skipped, Topic, check
from evalreport.checks.context import CheckContext
from evalreport.core.messages import Text, say, word
from evalreport.core.result import Day, Past, Pending, Result

_NOTHING_PENDING = Irrelevant(say("No row is waiting for its label."))
_NO_REFERENCE = Skipped(
    say("It needs labelled rows, earlier days of --time, or earlier runs in the history."),
    word("earlier rows to compare the unlabelled ones with"),
)


@dataclass(frozen=True)
class _Seen:
    departure: Departure
    clause: Text
    chart: str = "days_outputs"

    @property
    def sentence(self) -> Text:
        if self.departure.has_ended:
            return say("On {day}, {what}; that has since ended.", day=self.departure.since, what=self.clause)
        if self.departure.since:
            return say("Since {day}, {what}.", day=self.departure.since, what=self.clause)
        return say("Among the unlabelled rows, {what}.", what=self.clause)


def _against_earlier_runs(result: Result, past: Past, limits: Mapping[str, float]) -> CheckReturn:
    return _judged(result.pending_of(result.models[0]), past.days, limits)


@check(
    "output-drift",
    "warning",
    word("The latest outputs are not the usual ones"),
    topic=Topic.TIME,
    against_history=_against_earlier_runs,
    needs_labels=False,
)
def output_drift(
    case: CheckContext,
    *,
    collapse: float = 0.1,
    many_missing: float = 0.1,
    some_missing: float = 0.02,
    traffic_gone: float = 0.2,
    traffic_low: float = 0.5,
    swing: float = 2,
    distance: float = 0.2,
    alpha: float = 0.001,
) -> CheckReturn:
    """The latest rows differ from the usual in their scores, share flagged, missing scores or number.

    It needs no labels. The usual is the median of the earlier days, in the table and in the job's history, or else
    the labelled rows. The latest day is judged alone, or with those before it if its rows are too few.

    A collapse is an error: the scores' spread, the share flagged or the share not flagged is under `collapse` of the
    usual; `many_missing` more of the rows lack a score; or the last day that has ended has under `traffic_gone` of its
    usual rows. So is a spread that is under half that of every earlier day. Once it has ended it is no error.

    It is a warning at `some_missing` or `traffic_low`; and where the share flagged is off by a factor of `swing`, or
    the scores by a KS `distance`, well beyond what the earlier days show.
    """
    limits = {"collapse": collapse, "many_missing": many_missing, "some_missing": some_missing, "alpha": alpha}
    limits |= {"traffic_gone": traffic_gone, "traffic_low": traffic_low, "swing": swing, "distance": distance}
    return _judged(case.pending, [], limits)


def _judged(pending: Pending | None, history: Sequence[Day], limits: Mapping[str, float]) -> CheckReturn:
    if not (pending and pending.days):
        return _NOTHING_PENDING
    watch = Watch(pending.after(history), pending.labelled, limits["alpha"])
    collapses = list(_collapses(watch, pending.flagged, limits))
    if ongoing := [seen for seen in collapses if not seen.departure.has_ended]:
        why = say("That is how an outage looks. The model may be making no real decisions, long before labels show it.")
        fix = say("Check now the features, the model that is served and the logging.")
        return Flag(_sentences(ongoing), why, fix, "error", ongoing[0].chart)
    if changes := collapses or list(_changes(watch, pending.flagged, limits)):
        why = say("The figures of the labelled rows may not describe these.")
        fix = say("Find whether the world changed or the inputs did, and check the figures once the labels come.")
        return Flag(_sentences(changes), why, fix, chart=changes[0].chart)
    return (
        Passed(say("The latest outputs and traffic are as usual."))
        if watch.labelled or watch.earlier
        else _NO_REFERENCE
    )


def _collapses(watch: Watch, flagged: str | None, limits: Mapping[str, float]) -> Iterator[_Seen]:
    fraction = limits["collapse"]
    yield from _volume(watch, limits["traffic_gone"])
    yield from _missing(watch, limits["many_missing"])
    if found := watch.fall(varied, watch.usual_share(varied, fraction), fraction):
        clause = word("{share:pct} of the outputs have one and the same value, against a usual {usual:pct}")
        yield _Seen(found, say(clause, share=1 - found.value, usual=1 - found.usual))
    elif found := watch.narrowing(fraction):
        clause = word("the outputs hardly vary: nine in ten lie within {range}, against a usual {usual}")
        yield _Seen(found, say(clause, range=found.value, usual=found.usual))
    for name in dict.fromkeys(next(iter(day.decided)) for day in reversed(watch.days[-2:]) if day.decided):
        sign = decided_otherwise(name)
        if found := watch.fall(sign, watch.usual_share(sign, fraction), fraction):
            yield _decisions(found, name, flagged)


def _changes(watch: Watch, flagged: str | None, limits: Mapping[str, float]) -> Iterator[_Seen]:
    yield from _volume(watch, limits["traffic_low"])
    yield from _missing(watch, limits["some_missing"])
    for name in watch.latest.decided if watch.latest else ():
        if found := watch.swing(decided_otherwise(name), limits["swing"]):
            yield _decisions(found, name, flagged)
            break
    if found := watch.shift(limits["distance"]):
        yield _Seen(
            found, say("the outputs differ from the usual by a KS distance of {distance}", distance=found.value)
        )


def _volume(watch: Watch, fraction: float) -> Iterator[_Seen]:
    if found := watch.lost_traffic(fraction):
        clause = say("traffic is down to {rows:row|rows} a day, from {usual:int}", rows=found.value, usual=found.usual)
        yield _Seen(found, clause, "days_rows")


def _missing(watch: Watch, share: float) -> Iterator[_Seen]:
    if found := watch.lost_outputs(share):
        clause = word("{share:pct} of the rows have no output, against a usual {usual:pct}")
        yield _Seen(found, say(clause, share=1 - found.value, usual=1 - found.usual), "days_missing")


def _decisions(found: Departure, name: str, flagged: str | None) -> _Seen:
    """`found` is about the rows that are not given the class `name`."""
    share, usual = (1 - found.value, 1 - found.usual) if flagged in (name, None) else (found.value, found.usual)
    if flagged:
        clause = word("{share:pct} of the rows are flagged, against a usual {usual:pct}")
        return _Seen(found, say(clause, share=share, usual=usual), "days_flagged")
    clause = word("{share:pct} of the rows are predicted as {name:q}, against a usual {usual:pct}")
    return _Seen(found, say(clause, name=name, share=share, usual=usual))


def _sentences(seen: Sequence[_Seen]) -> Text:
    return say("{sentences:prose}", sentences=[one.sentence for one in seen])
