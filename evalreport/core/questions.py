"""What a verdict covers: four questions, each answered from the checks and gates that bear on it."""

from collections.abc import Sequence

from evalreport.core.messages import Text, say, some, word
from evalreport.core.result import AXES, PREVIOUS, Answer, CheckResult, Gate, Question, Result, verdict_of
from evalreport.core.rules import gate_parts

QUESTIONS: dict[Question, str] = {
    "evidence": word("Is the evidence sound?"),
    "quality": word("Is the model good enough?"),
    "groups": word("Does it hold for each group?"),
    "time": word("Does it hold over time?"),
}


def answers_of(result: Result) -> list[Answer]:
    """The answers for the model under review. The worst of them is the verdict."""
    return [_answer(question, result) for question in QUESTIONS]


def _answer(question: Question, result: Result) -> Answer:
    model = result.models[0]
    checks = [check for check in result.checks if check.question == question and check.model == model]
    gates = [gate for gate in result.gates if _question_of(gate) == question]
    status = verdict_of(checks, gates, model)
    if status != "pass":
        faults = [say("The requirement {gate:q} is not met", gate=gate.expression) for gate in gates if not gate.passed]
        faults += [say("{title:word}", title=alarm.title) for alarm in result.alarms if alarm.question == question]
        return Answer(question=question, status=status, seen=_first_of(faults))
    if reason := _why_not_assessed(question, checks, gates, result):
        return Answer(question=question, status="not-assessed", seen=reason)
    seen = _what_passed(question, checks, gates, result)
    return Answer(
        question=question, status="pass", seen=_with_fairness(seen, checks, gates) if question == "groups" else seen
    )


def _question_of(gate: Gate) -> Question:
    if gate.expression.startswith("max_age="):
        return "evidence"
    parts = gate_parts(gate.expression)
    if parts["against"] == PREVIOUS or parts["pending"]:
        return "time"
    return "groups" if (parts["column"] or "class").strip() not in ("class", *AXES) else "quality"


def _first_of(faults: Sequence[Text]) -> Text:
    if len(faults) == 1:
        return say("{fault}.", fault=faults[0])
    return say("{fault}, and {count:int} more.", fault=faults[0], count=len(faults) - 1)


def _why_not_assessed(
    question: Question, checks: Sequence[CheckResult], gates: Sequence[Gate], result: Result
) -> Text | None:
    """Why finding nothing is no pass, where it is none."""
    if question == "evidence" and not result.data.partitions:
        return say("No row has its label yet.")
    if question == "evidence":
        is_held_out = not any(check.id == "no-holdout" and check.needs for check in checks)
        return None if is_held_out else say("No misuse was found, but nothing shows that these rows were held out.")
    if question == "quality" and not gates:
        skill = (check.seen for check in checks if check.id == "no-skill" and check.status == "passed")
        unstated = say("No requirement says how good it must be.")
        return say("{sentences:prose}", sentences=[*filter(None, skill), unstated])
    if not gates and not any(check.status != "not-applicable" for check in checks):
        if question == "groups":
            return say("The groups cannot be compared.") if _slices(result) else say("No groups were supplied.")
        return (
            say("The periods cannot be compared.") if result.periods else say("No dates or earlier runs were supplied.")
        )
    if any(alarm.severity == "error" and alarm.question == "evidence" for alarm in result.alarms):
        return say("Nothing was found, but the evidence is not sound.")
    return None


def _what_passed(question: Question, checks: Sequence[CheckResult], gates: Sequence[Gate], result: Result) -> Text:
    if waived := [check.id for check in checks if check.status == "waived"]:
        return say("Only because of a waiver: {checks}.", checks=waived)
    if question == "evidence":
        ran = sum(check.status != "not-applicable" for check in checks)
        return say("No misuse was found by the {count:int} checks that could run.", count=ran)
    if gates:
        return say("It meets {gates}.", gates=some([gate.expression for gate in gates], most=2))
    if question == "groups":
        return say("No group by {columns} is predicted clearly worse.", columns=some(_slices(result), most=3))
    if all(check.id == "output-drift" for check in checks if check.status == "passed"):
        return say("The latest outputs are the usual ones.")
    return say("It is not clearly getting worse.")


def _with_fairness(seen: Text, checks: Sequence[CheckResult], gates: Sequence[Gate]) -> Text:
    """Groups that are predicted equally well may still be treated unequally, so a pass says whether that was tested."""
    impact = next((check for check in checks if check.id == "adverse-impact"), None)
    if impact and impact.status == "waived":
        return seen
    if impact and impact.status == "passed":
        has_more = bool(gates) or any(check.status == "passed" for check in checks if check is not impact)
        return say("{sentences:prose}", sentences=[impact.seen, seen] if has_more else [impact.seen])
    if impact and impact.is_for_another_task:
        return say("Fairness was not assessed. {seen}", seen=seen)
    lacks = impact.lacks if impact and impact.lacks else word("protected groups")
    return say("Fairness was not assessed, for lack of {lacks:word}. {seen}", lacks=lacks, seen=seen)


def _slices(result: Result) -> list[str]:
    return list(dict.fromkeys(column for role, column in result.data.roles if role in ("slice", "feature")))
