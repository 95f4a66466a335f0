"""Runs the checks, each alone. A check of the table runs once, with the model under review."""

import pkgutil
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain

from evalreport.analysis.analysis import Analysis
from evalreport.checks.check import NO_LABELS, OTHER_TASK, Check, CheckReturn
from evalreport.checks.context import CheckContext, TableFacts, UnlabelledContext
from evalreport.checks.suite import Suite
from evalreport.core.errors import located
from evalreport.core.result import CheckResult, Pending
from evalreport.data.audit_data import AuditData
from evalreport.data.parallel import each


def run(analysis: Analysis, suite: Suite) -> Iterator[CheckResult]:
    """Each check's result for each model."""
    outcomes: dict[str, list[CheckResult]] = {id: [] for id in suite.checks}
    for model in analysis.models:  # one at a time, since a context keeps what it has worked out
        case: CheckContext = CheckContext(analysis, model)
        checks = [check for check in suite.checks.values() if check.per_model or case.is_reviewed]
        outcome = partial(_outcome, case=case, model=model.name, table=analysis.table)
        ours = [check for check in checks if check.function.__module__.startswith("evalreport.")]
        found = dict(zip((check.id for check in ours), each(outcome, ours, analysis.table.rows_in_memory), strict=True))
        for check in checks:  # the user's own need not be safe on threads
            outcomes[check.id].append(found.get(check.id) or outcome(check))
    return chain(*outcomes.values())


def run_without_labels(table: AuditData, models: Sequence[Pending], suite: Suite) -> Iterator[CheckResult]:
    """The same where no row has a label."""
    facts = TableFacts.of(table)
    for check in suite.checks.values():
        for pending in models if check.per_model else models[:1]:
            yield _outcome(check, UnlabelledContext(facts, pending, table.rows.pending), pending.model, table)


def _outcome(check: Check, case: CheckContext | UnlabelledContext, model: str, table: AuditData) -> CheckResult:
    task, overrides = table.task, table.config.limits.get(check.id, {})
    returned: CheckReturn
    with located(f"in the check {check.id}"):
        if not check.applies_to(task.name) or check.id in task.idle_checks:
            returned = OTHER_TASK
        elif check.needs_labels and isinstance(case, UnlabelledContext):
            returned = NO_LABELS
        else:
            ruling = task.own_rulings.get(check.id)
            function = pkgutil.resolve_name(ruling) if ruling else check.function
            returned = function(case, **check.limits | overrides)
        return check.result_of(returned, model, overrides)
