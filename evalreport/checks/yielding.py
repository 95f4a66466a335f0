"""One cause gives one finding: the one place where a finding is silenced because another explains it."""

from collections.abc import Callable, Mapping, Sequence

from evalreport.checks.check import Irrelevant
from evalreport.checks.suite import Suite
from evalreport.core.messages import say
from evalreport.core.result import SEVERITIES, CheckResult


def after_yielding(
    outcomes: Sequence[CheckResult], suite: Suite, is_waived: Callable[[CheckResult], bool]
) -> list[CheckResult]:
    """The outcomes, less each finding that a warning or an error explains, if that is no milder and is not waived.

    A waiver accepts what its own finding says. What lies behind that finding has been shown to nobody, so it speaks.
    """
    flagged = [outcome for outcome in outcomes if outcome.status == "flagged" and not is_waived(outcome)]
    of_table = {finding.id: finding for finding in flagged if not suite.checks[finding.id].per_model}
    findings_by_model: dict[str, dict[str, CheckResult]] = {}
    for finding in flagged:
        findings_by_model.setdefault(finding.model, dict(of_table))[finding.id] = finding

    kept = []
    for outcome in outcomes:
        findings = findings_by_model.get(outcome.model, {})
        if outcome.id in findings and (cause := _cause(outcome.id, findings, suite)):
            explained = Irrelevant(say("What it sees is explained by {check}.", check=cause))
            limits = {name: limit.value for name, limit in outcome.limits.items()}
            kept.append(suite.checks[outcome.id].result_of(explained, outcome.model, limits))
        else:
            kept.append(outcome.model_copy(update={"explained_by": []}) if outcome.explained_by else outcome)
    return kept


def _cause(id: str, findings: Mapping[str, CheckResult], suite: Suite) -> str | None:
    """The first of one model's findings that explains this one."""

    def causes(effect: str) -> list[str]:
        as_grave = SEVERITIES[: SEVERITIES.index(findings[effect].severity) + 1]
        named = [
            findings[cause] for cause in (*findings[effect].explained_by, *suite.causes_of(effect)) if cause in findings
        ]
        return [cause.id for cause in named if cause.severity in as_grave and cause.severity != "info"]

    def leads_back(cause: str, seen: frozenset[str]) -> bool:
        """Findings that explain each other must not all fall silent."""
        return cause == id or any(leads_back(next_, seen | {cause}) for next_ in causes(cause) if next_ not in seen)

    return next((cause for cause in causes(id) if not leads_back(cause, frozenset())), None)
