"""The second round of a review: what an earlier report found, and what has become of each finding."""

from collections.abc import Iterator, Mapping

from evalreport.core.errors import refuse, suggestion
from evalreport.core.messages import Text, say, word
from evalreport.core.result import CheckResult, Concern, EarlierReport, Figure, FollowUp, Result

_GATE = word("Gate failed")


def earlier_report(result: Result, name: str, sha256: str) -> EarlierReport:
    """What a later round keeps of this result. A concern that it could not settle is handed on."""
    concerns = {concern.id: concern for concern in _concerns(result)}
    for follow_up in result.follow_ups:
        if follow_up.status == "open":
            concerns.setdefault(follow_up.concern.id, follow_up.concern)
    overall = result.overall()  # all of them, since the next round may choose other headline figures
    return EarlierReport(
        name=name,
        sha256=sha256,
        day=result.provenance.created[:10],
        task=result.task,
        verdict=result.verdict,
        concerns=list(concerns.values()),
        figures={name: Figure.model_validate(overall[name].model_dump()) for name in overall},
        partition=result.data.judged,
        tables=[source.sha256 for source in result.provenance.inputs],
    )


def follow_ups(result: Result, responses: Mapping[str, str]) -> list[FollowUp]:
    """The concerns of both rounds: the open ones, then the new, then the closed."""
    if not result.previous:
        return []
    earlier = {concern.id: concern for concern in result.previous.concerns}
    current = {concern.id: concern for concern in _concerns(result)}
    checks = result.reviewed_checks
    found = []
    for id, concern in (earlier | current).items():
        if id in current:
            is_waived = id in checks and checks[id].status == "waived"
            note = say("It is waived, not resolved.") if is_waived else None
        elif concern.is_gate:
            note = _doubt_of_gate(concern, result)
        else:
            note = _doubt_of_check(concern, checks.get(id), result)
        follow_up = FollowUp(
            concern=concern,
            status="new" if id not in earlier else "open" if id in current or note else "closed",
            note=note,
            response=responses.get(id),
        )
        found.append(follow_up)
    return sorted(found, key=lambda one: ("open", "new", "closed").index(one.status))


def require_known_concerns(found: list[FollowUp], responses: Mapping[str, str]) -> None:
    ids = [follow_up.concern.id for follow_up in found]
    refuse(
        f"`response` answers {id!r}, which neither report found. {suggestion(id, ids) if ids else 'Drop it.'}"
        for id in responses
        if id not in ids
    )


def _concerns(result: Result) -> Iterator[Concern]:
    """The failed gates, and the reviewed model's findings whether waived or not."""
    for gate in result.gates:
        if not gate.passed:
            yield Concern(id=gate.expression, title=_GATE, severity="error", seen=gate.seen, is_gate=True)
    slices = _slices(result)
    for check in [*result.findings, *(check for check in result.checks if check.status == "waived")]:
        if check.model == result.models[0]:
            yield Concern(
                id=check.id,
                title=check.title,
                severity=check.severity,
                seen=check.seen,
                limits=_overridden(check),
                slices=slices,
            )


def _doubt_of_gate(concern: Concern, result: Result) -> Text | None:
    """Why a gate that no longer fails is not closed, if it is not."""
    gate = next((one for one in result.gates if _squeezed(one.expression) == _squeezed(concern.id)), None)
    if not gate:
        return say("It is no longer required, so it was not checked.")
    return say("It is waived, not resolved.") if gate.waiver else None if gate.passed else gate.seen


def _doubt_of_check(concern: Concern, check: CheckResult | None, result: Result) -> Text | None:
    """Why a finding that is gone is not closed: only the same check, run as before and passed, closes it."""
    if not check:
        return say("Its check was not run this time.")
    if check.status != "passed":
        return say("Its check could not settle it this time. {reason}", reason=check.seen or check.needs or "")
    if _overridden(check) not in ({}, concern.limits):
        return say("Its check passes, but with other cut-offs than before.")
    dropped = [column for column in concern.slices if column not in _slices(result)]
    if dropped and check.question == "groups":
        return say("Its check passes, but no longer looks at {columns:q}.", columns=dropped)
    return None


def _squeezed(expression: str) -> str:
    return "".join(expression.split())


def _overridden(check: CheckResult) -> dict[str, float]:
    return {name: limit.value for name, limit in check.limits.items() if limit.value != limit.default}


def _slices(result: Result) -> list[str]:
    return sorted({column for metric in result.metrics for column in metric.slice or ()})
