"""What the checks, gates and claims came to, and the verdict that they give."""

from collections.abc import Iterable
from typing import Literal

from pydantic import Field

from evalreport.core.messages import Text, word
from evalreport.core.result.figures import Figure, Part

PREVIOUS = "previous"  # what a gate calls the reference run, and the waiver that accepts a new one
FOR_ANOTHER_TASK = word("It does not apply to this task.")
Severity = Literal["error", "warning", "info"]
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "info")
Verdict = Literal["pass", "warn", "fail"]
VERDICTS: tuple[Verdict, ...] = ("pass", "warn", "fail")  # the mildest first
Question = Literal["evidence", "quality", "groups", "time"]


class Claim(Part):
    name: str
    claimed: str | None
    recomputed: float | None
    status: Literal["holds", "mismatch", "unchecked"]
    note: Text | None = None
    class_: str | None = Field(None, alias="class")
    partition: str | None = None  # where the claim names one
    source: str | None = None  # the name of the author's file that states it


class Limit(Part):
    value: float
    default: float


class Waived(Part):
    reason: str
    until: str
    expired: bool = False


class CheckResult(Part):
    id: str
    model: str
    status: Literal["passed", "flagged", "not-applicable", "waived"]
    severity: Severity
    title: str
    seen: Text | None = None
    why: Text | None = None
    fix: Text | None = None
    needs: Text | None = None  # what would let a skipped check run
    lacks: str | None = None  # the same in a signer's words: what was not supplied
    question: Question = "evidence"
    chart: str | None = None
    limits: dict[str, Limit] = {}
    waiver: Waived | None = None
    explained_by: list[str] = []  # the checks that may be a finding's cause; empty once the result is judged

    @property
    def has_yielded(self) -> bool:
        """Whether it fell silent for another check, which explains what it sees."""
        return self.status == "not-applicable" and bool(self.seen and "check" in self.seen["values"])

    @property
    def is_for_another_task(self) -> bool:
        return bool(self.seen and self.seen["template"] == FOR_ANOTHER_TASK)


class Gate(Part):
    expression: str
    passed: bool
    seen: Text
    lacks_reference: bool = False  # a `previous` gate whose only fault is that no earlier run gives the figure
    waiver: Waived | None = None  # it accepted this run's level as the new reference


class Answer(Part):
    """What the checks and gates say to one of the four questions that a verdict covers."""

    question: Question
    status: Verdict | Literal["not-assessed"]
    seen: Text


class EarlierRun(Part):
    day: str
    verdict: Verdict
    figures: dict[str, Figure]


def verdict_of(checks: Iterable[CheckResult], gates: Iterable[Gate], model: str) -> Verdict:
    """The verdict is about the model under review. Other models' findings do not change it."""
    flagged = {check.severity for check in checks if check.status == "flagged" and check.model == model}
    if "error" in flagged or not all(gate.passed for gate in gates):
        return "fail"
    return "warn" if "warning" in flagged else "pass"
