"""The last step, which needs no data and so is taken afresh on every run: history, waivers, gates and the verdict."""

import datetime as dt
from collections.abc import Iterator

from evalreport.checks.check import Check, Flag, Passed
from evalreport.checks.gates import gates
from evalreport.checks.suite import Suite
from evalreport.checks.yielding import after_yielding
from evalreport.core.config import Config
from evalreport.core.messages import say
from evalreport.core.questions import answers_of
from evalreport.core.result import CheckResult, Gate, Past, Result, Waived, verdict_of
from evalreport.core.rounds import follow_ups, require_known_concerns


def apply_policy(result: Result, config: Config, suite: Suite, past: Past | None = None) -> Result:
    """The result with one finding a cause, the history's findings, the waivers, the gates and the final verdict."""
    outcomes = after_yielding(result.checks, suite, lambda finding: _waived(finding, config).status == "waived")
    if past:
        outcomes = [_with_history(outcome, suite.checks[outcome.id], result, config, past) for outcome in outcomes]
    outcomes = [_waived(outcome, config) for outcome in outcomes]
    found = [*_freshness(result, config), *gates(result, config, past)]
    verdict = verdict_of(outcomes, found, result.models[0])
    earlier = past.runs if past else []
    judged = result.model_copy(update={"checks": outcomes, "gates": found, "verdict": verdict, "earlier_runs": earlier})
    followed = follow_ups(judged, config.response)
    require_known_concerns(followed, config.response)
    return judged.model_copy(update={"answers": answers_of(judged), "follow_ups": followed})


def exit_status(result: Result, config: Config) -> int:
    """1 for a failed gate, or a finding that `fail_on` covers; else 0."""
    return int(not result.gates_passed or bool(result.failing(config.fail_on)))


def _with_history(outcome: CheckResult, check: Check, result: Result, config: Config, past: Past) -> CheckResult:
    """The history may raise a finding, make one graver, or pass a check that the table alone could not run."""
    if not check.against_history or outcome.model != result.models[0]:
        return outcome
    overrides = config.limits.get(outcome.id, {})
    returned = check.against_history(result, past, check.limits | overrides)
    if outcome.status == "flagged":
        says_more = isinstance(returned, Flag) and returned.severity == "error" != outcome.severity
    elif outcome.has_yielded:
        says_more = isinstance(returned, Flag)
    else:
        says_more = isinstance(returned, Flag | Passed) or outcome.status != "passed"
    return check.result_of(returned, outcome.model, overrides) if says_more else outcome


def _waived(outcome: CheckResult, config: Config) -> CheckResult:
    waivers = [
        waiver for waiver in config.waive if waiver.check == outcome.id and waiver.model in (None, outcome.model)
    ]
    if outcome.status != "flagged" or not waivers:
        return outcome
    waiver = max(waivers, key=lambda waiver: waiver.until)
    note = Waived(reason=waiver.reason, until=waiver.until.isoformat(), expired=waiver.until < config.day)
    return outcome.model_copy(update={"waiver": note, "status": "flagged" if note.expired else "waived"})


def _freshness(result: Result, config: Config) -> Iterator[Gate]:
    if config.max_age is None:
        return
    expression, newest = f"max_age={config.max_age}", result.data.newest
    if newest is None:
        yield Gate(expression=expression, passed=False, seen=say("Nothing tells the table’s age: pass --time."))
        return
    age = (config.day - dt.date.fromisoformat(newest)).days
    fresh = say("The newest data is from {day}.", day=newest)
    stale = say("The table is stale: its newest data is from {day}, {age:day|days} ago.", day=newest, age=age)
    yield Gate(expression=expression, passed=age <= config.max_age, seen=fresh if age <= config.max_age else stale)
