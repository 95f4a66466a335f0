"""How each check and gate stood in one run, as far as the history needs it to follow them from day to day."""

from typing import Literal

from evalreport.core.result import Result

Level = Literal["error", "gate", "warning"]  # of an alarm: a finding's severity, or a failed gate
Standing = Level | Literal["unchecked"]


def standings(result: Result) -> dict[str, Standing]:
    """The alarms and the checks that gave no answer, by a check's id or a gate's expression. All else is left out."""
    found: dict[str, Standing] = {
        id: "unchecked" for id, check in result.reviewed_checks.items() if check.needs or check.has_yielded
    }
    for alarm in result.alarms:
        found[alarm.id] = "error" if alarm.severity == "error" else "warning"
    for gate in result.gates:
        if not gate.passed:
            found[gate.expression] = "gate"
    return found
