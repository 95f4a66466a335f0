"""The checks' own documentation, for `evalreport checks` and the docs."""

import inspect
import pkgutil

from evalreport.checks.check import Check
from evalreport.checks.suite import Suite, gather
from evalreport.core.config import config_of
from evalreport.core.errors import InputError, suggestion
from evalreport.core.questions import QUESTIONS
from evalreport.core.task import tasks


def _installed() -> Suite:
    return gather(config_of({}))


def listing() -> str:
    """Each check in a line, under the question that it helps to answer."""
    lines: dict[str, list[str]] = {question: [title] for question, title in QUESTIONS.items()}
    for check in _installed().checks.values():
        lines[check.topic.question].append(f"  {check.id:<27}{check.severity:<9}{check.title}")
    return "\n\n".join(["\n".join(group) for group in lines.values()] + ["To read of one: evalreport checks ID"])


def explanation(id: str) -> str:
    suite = _installed()
    if id not in suite.checks:
        raise InputError(f"{id!r} is not a check. {suggestion(id, suite.checks)}")
    return _page(suite.checks[id], suite).removeprefix("## ")


def catalogue() -> str:
    intro = (
        "# The checks\n\n<!-- Generated: evalreport checks --markdown > docs/catalogue.md -->\n\n"
        "[checks.md](checks.md) says how to waive a finding, override a cut-off and add a check."
    )
    suite = _installed()
    return "\n\n".join([intro, *(_page(check, suite) for check in suite.checks.values())])


def _page(check: Check, suite: Suite) -> str:
    users = [task for task in tasks().values() if check.applies_to(task.name) and check.id not in task.idle_checks]
    rulings = [
        f"**{task.title}.** {inspect.getdoc(pkgutil.resolve_name(ruling))}"
        for task in users
        if (ruling := task.own_rulings.get(check.id))
    ]
    facts = [f"- Severity: {check.severity}", f"- Tasks: {', '.join(task.name for task in users)}"]
    if check.limits:
        facts.append(f"- Cut-offs: {', '.join(f'`{name} = {value:g}`' for name, value in check.limits.items())}")
    if causes := suite.causes_of(check.id):
        facts.append(f"- Yields to: {', '.join(f'`{id}`' for id in causes)}")
    return "\n\n".join([f"## {check.id}", f"{check.title}.", check.description, *rulings, "\n".join(facts)])
