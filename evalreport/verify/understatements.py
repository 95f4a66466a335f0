"""Holds a report to what the tables say against the model. No release or other allowance excuses a milder report."""

from collections.abc import Iterator

from evalreport.core.questions import QUESTIONS
from evalreport.core.result import VERDICTS, Result, verdict_of
from evalreport.verify.allowances import Allowances


def understatements(stored: Result, fresh: Result, allowances: Allowances) -> Iterator[str]:
    """Each way in which the report is milder than the tables: in its verdict, its findings or its answers."""
    gates = [gate for gate in fresh.gates if gate.expression not in allowances.history_gates]
    verdict = verdict_of(fresh.checks, gates, fresh.models[0])
    if VERDICTS.index(verdict) > VERDICTS.index(stored.verdict):
        yield f"the report's verdict is {stored.verdict}, and the tables give {verdict}"
    if not allowances.other_version:
        return  # every check is then compared whole
    stated = {alarm.id: alarm.severity for alarm in stored.alarms}
    for alarm in fresh.alarms:
        if stated.get(alarm.id) not in ("error", alarm.severity):
            yield f"the tables give the {alarm.severity} {alarm.id}, and the report does not. Audit them again"
    unassessed = {answer.question for answer in fresh.answers if answer.status == "not-assessed"}
    if "history" in stored.provenance.config:
        unassessed.discard("time")
    for answer in stored.answers:
        if answer.status == "pass" and answer.question in unassessed:
            yield f"the report passes “{QUESTIONS[answer.question]}”, and the tables leave that open"
