"""What whoever is on call is told of a job: what is new, what goes on and since when, and what has recovered."""

import datetime as dt
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import Enum

from evalreport.batch.episodes import Course, Episode
from evalreport.batch.history import Run
from evalreport.batch.listing import figures_in_words
from evalreport.core.result import Gate, Result

_LABELS = {"error": "Error", "gate": "Gate failed", "warning": "Warning"}


class Kind(Enum):
    """The headings of the news, in their order."""

    NEW = "New"
    ONGOING = "Ongoing"
    UNCHECKED = "Not checked, so still open"
    RECOVERED = "Recovered"
    CLOSED = "Closed without recovering"


@dataclass(frozen=True)
class Item:
    kind: Kind
    job: str
    lead: str  # what and when, such as "Error since 2027-01-30 (3 days)"
    key: str  # the check's id or the gate's expression; empty where the whole job could not run
    text: str  # sentences, with the value seen
    verdict: str  # fail or warn while it is open, and else pass
    run: Run  # the one whose report says more
    fix: str = ""


def news_of(course: Course, result_of: Callable[[int], Result]) -> Iterator[Item]:
    """`result_of` gives a run's stored result, by the run's id."""
    if course.stopped:
        first, last = course.stopped[0], course.stopped[-1]
        kind, lead = Kind.NEW if first.day == last.day else Kind.ONGOING, f"Could not run {_since(first.day, last.day)}"
        yield Item(kind, last.job, lead, "", f"Cause: {last.error}", "fail", last)
    if not (audited := course.audited):
        return
    today = course.stopped[-1].day if course.stopped else audited.day
    for episode in sorted(course.open, key=lambda episode: list(_LABELS).index(episode.level)):
        then = result_of(episode.last_seen.id)
        if episode.unchecked_days:
            yield _unchecked(episode, then, _why_unchecked(episode, result_of(audited.id)))
        elif audited.day != today:
            yield _unchecked(episode, then, "the job could not run.")
        else:
            yield _raised(episode, then)
    for episode in course.ended:
        yield _ended(episode, result_of(episode.last_seen.id), audited, result_of(audited.id))
    if course.resumed:
        text = f"It could not run {_span(course.resumed[0].day, course.resumed[-1].day)}."
        yield Item(Kind.RECOVERED, audited.job, f"Ran again on {audited.day}", "", text, "pass", audited)


def _raised(episode: Episode, result: Result) -> Item:
    run, label = episode.last_seen, _LABELS[episode.level]
    is_new = episode.since == run.day or (episode.level == "error" and episode.level_since == run.day)
    lead = f"{label} {_since(episode.level_since, run.day)}"
    if episode.level_since != episode.since:
        lead += f", after {'a warning' if episode.level == 'error' else 'an error'}; first raised on {episode.since}"
    check = result.reviewed_checks.get(episode.key)
    return Item(
        kind=Kind.NEW if is_new else Kind.ONGOING,
        job=run.job,
        lead=lead,
        key=episode.key,
        text=f"{check.title}. {_seen(episode, result)}" if check else _seen(episode, result),
        verdict=_verdict(episode),
        run=run,
        fix=check.fix["text"] if is_new and check and check.fix else "",
    )


def _unchecked(episode: Episode, then: Result, reason: str) -> Item:
    run = episode.last_seen
    lead = f"{_LABELS[episode.level]} since {episode.since}"
    text = f"Last seen on {run.day}: {_seen(episode, then)} Not checked since: {reason}"
    return Item(Kind.UNCHECKED, run.job, lead, episode.key, text, _verdict(episode), run)


def _why_unchecked(episode: Episode, result: Result) -> str:
    check = result.reviewed_checks[episode.key]
    if check.lacks:
        return f"it lacks {check.lacks}."
    sentence = check.needs or check.seen
    return str(sentence["text"]) if sentence else ""


def _ended(episode: Episode, then: Result, run: Run, now: Result) -> Item:
    """Only a check that passes or a gate that holds has recovered. One that is waived or dropped has not."""
    outcome = _gate(now, episode.key) or now.reviewed_checks.get(episode.key)
    seen = outcome.seen["text"] if outcome and outcome.seen else ""
    if outcome is None:
        kind, what, seen = Kind.CLOSED, "Removed", "The job no longer has it."
    elif isinstance(outcome, Gate):
        kind, what = (Kind.CLOSED, "Accepted") if outcome.waiver else (Kind.RECOVERED, "Holds again")
    elif outcome.status == "waived" and outcome.waiver:
        kind, what, seen = Kind.CLOSED, "Waived", f"{seen} Waived until {outcome.waiver.until}: {outcome.waiver.reason}"
    elif outcome.status == "not-applicable":
        kind, what = Kind.CLOSED, "No longer applies"
    else:
        kind, what = Kind.RECOVERED, "Passes again" if outcome.status == "passed" else "Only a note"
        if not seen and (figures := figures_in_words(now)):
            seen = f"The job as a whole: {'; '.join(figures)}."
    last = episode.last_seen.day
    past = f"It was raised {_span(episode.since, last)}, and last read: “{_seen(episode, then)}”"
    when = f"a rerun of {run.day}" if last == run.day else run.day
    return Item(kind, run.job, f"{what} on {when}", episode.key, f"{seen} {past}".strip(), "pass", run)


def _gate(result: Result, expression: str) -> Gate | None:
    return next((gate for gate in result.gates if gate.expression == expression), None)


def _seen(episode: Episode, result: Result) -> str:
    outcome = _gate(result, episode.key) or result.reviewed_checks[episode.key]
    return str(outcome.seen["text"]) if outcome.seen else ""


def _verdict(episode: Episode) -> str:
    return "warn" if episode.level == "warning" else "fail"


def _since(first: str, last: str) -> str:
    days = (dt.date.fromisoformat(last) - dt.date.fromisoformat(first)).days + 1
    return f"on {first}" if days == 1 else f"since {first} ({days} days)"


def _span(first: str, last: str) -> str:
    return f"on {first}" if first == last else f"from {first} to {last}"
