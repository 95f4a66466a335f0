"""What a check is, and the ways in which it can end."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum, auto

from evalreport.core.errors import InputError, quoted
from evalreport.core.messages import Text, say, word
from evalreport.core.result import SEVERITIES, CheckResult, Limit, Past, Question, Result, Severity
from evalreport.core.result.findings import FOR_ANOTHER_TASK

ALPHA = 0.005  # one-sided, and shared among a check's tests
# Outputs that are broken explain what these checks see.
ABOUT_SKILL = ("overfit", "weak-slice", "weak-spot", "performance-drift")


class Topic(IntEnum):
    """What a check is about. Reports list the checks in this order."""

    CLAIMS = auto()
    THRESHOLD = auto()
    OUTPUTS = auto()
    PARTITIONS = auto()
    SAMPLE = auto()
    ERRORS = auto()  # how well the model predicts, and where it errs
    MODELS = auto()
    GROUPS = auto()
    TIME = auto()
    OWN = auto()

    @property
    def question(self) -> Question:
        """Which of page one's questions its checks answer."""
        if self <= Topic.SAMPLE:
            return "evidence"
        return "groups" if self is Topic.GROUPS else "time" if self is Topic.TIME else "quality"


@dataclass(frozen=True)
class Flag:
    """A finding: what was seen, why it matters and what to do."""

    seen: Text | str
    why: Text | str
    fix: Text | str
    severity: Severity | None = None  # the check's own, unless given
    chart: str | None = None  # the chart or the bars that the report sets beside it
    explained_by: tuple[str, ...] = ()  # checks that may be its cause this time, as `yields_to` are always
    title: str | None = None  # where the check's own would say too much


@dataclass(frozen=True)
class Passed:
    seen: Text | str | None = None


@dataclass(frozen=True)
class Skipped:
    """The check could not run. `needs` tells the operator what to pass; `lacks` tells a signer what was missing."""

    needs: Text | str
    lacks: str | None = None  # it completes "Not supplied: …"


@dataclass(frozen=True)
class Irrelevant:
    """There is nothing for the check to look for."""

    seen: Text | str


CheckReturn = Flag | Passed | Skipped | Irrelevant
AgainstHistory = Callable[[Result, Past, Mapping[str, float]], CheckReturn]
NEEDS_CLAIMS = Skipped(
    say("Pass --claim, with the figures that the model’s author reports."), word("the figures that the author reports")
)
NEEDS_MORE_ROWS = Skipped(say("It needs more test rows."), word("enough test rows"))
ONE_PARTITION = Skipped(
    say("Give the train or validation rows too, with --partition or as PARTITION=FILE."),
    word("the train or validation rows"),
)
NEEDS_MEANS = Skipped(say("It needs probabilities, or a regression’s predictions."), word("probabilities"))
NO_LABELS = Skipped(say("It needs rows that have their labels."), word("rows with their labels"))
ONE_MODEL = Irrelevant(say("Only one model is audited."))
OTHER_TASK = Irrelevant(say(FOR_ANOTHER_TASK))


@dataclass(frozen=True)
class Check:
    """A decorated function. `check` explains the fields."""

    id: str
    severity: Severity
    title: str
    function: Callable[..., CheckReturn]
    tasks: tuple[str, ...] | None
    topic: Topic
    per_model: bool
    yields_to: tuple[str, ...]
    explains: tuple[str, ...]
    against_history: AgainstHistory | None
    needs_labels: bool = True

    @property
    def limits(self) -> dict[str, float]:
        """The cut-offs and their defaults: the function's keyword-only parameters."""
        return dict(self.function.__kwdefaults__ or {})

    @property
    def description(self) -> str:
        return inspect.getdoc(self.function) or ""

    def applies_to(self, task: str) -> bool:
        return self.tasks is None or task in self.tasks

    def result_of(self, returned: CheckReturn, model: str, overrides: Mapping[str, float]) -> CheckResult:
        """What the function returned, as the result stores it."""
        if not isinstance(returned, CheckReturn):
            raise TypeError(f"The check {self.id} returned {returned!r}, not a Flag, Passed or Skipped.")
        texts = {name: _text(getattr(returned, name, None)) for name in ("seen", "why", "fix", "needs")}
        flag = returned if isinstance(returned, Flag) else None
        limits = {name: Limit(value=overrides.get(name, usual), default=usual) for name, usual in self.limits.items()}
        return CheckResult(
            id=self.id,
            model=model,
            status="flagged" if flag else "passed" if isinstance(returned, Passed) else "not-applicable",
            severity=(flag and flag.severity) or self.severity,
            title=(flag and flag.title) or self.title,
            lacks=returned.lacks if isinstance(returned, Skipped) else None,
            question=self.topic.question,
            chart=flag and flag.chart,
            limits=limits,
            explained_by=list(flag.explained_by) if flag else [],
            **texts,
        )


def _text(text: Text | str | None) -> Text | None:
    return say(text) if isinstance(text, str) else text


def check(
    id: str,
    severity: Severity,
    title: str,
    *,
    tasks: Sequence[str] | None = None,
    topic: Topic = Topic.OWN,
    per_model: bool = True,
    yields_to: Sequence[str] = (),
    explains: Sequence[str] = (),
    against_history: AgainstHistory | None = None,
    needs_labels: bool = True,
) -> Callable[[Callable[..., CheckReturn]], Check]:
    """Makes a check of a function that takes a `CheckContext`. Its keyword-only parameters are its cut-offs.

    - `tasks` limits it to some tasks. A check in a task's folder is limited to that task already.
    - `per_model` is false for a check of the table, which then runs once.
    - `yields_to` names more specific causes. The check stays silent where one of them gives a warning or an error
      that is at least as grave as its own, and is not waived. `explains` says the same from the cause's side.
    - `against_history` judges the result again, on every run that has a history.
    - `needs_labels` is false for a check that reads only an `UnlabelledContext`, and so runs where no row has a label.
    """
    if severity not in SEVERITIES:
        raise InputError(f"The check {id} has the severity {severity!r}. Choose from {quoted(SEVERITIES)}.")
    limited = None if tasks is None else tuple(tasks)
    return lambda function: Check(
        id,
        severity,
        title,
        function,
        limited,
        topic,
        per_model,
        tuple(yields_to),
        tuple(explains),
        against_history,
        needs_labels,
    )
