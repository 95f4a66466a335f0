"""What a task declares about itself. Shared code asks the declaration, and never tests a task's name."""

import pkgutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from evalreport.core.errors import InputError, suggestion
from evalreport.core.metrics import OF_PENDING_ROWS, Metrics, MetricSpec
from evalreport.core.options import Options

Names = tuple[str, ...]
BASELINE = "baseline:"  # how a baseline's name starts, among the models of a result


@dataclass(frozen=True)
class MetricUses:
    """What a task's metrics are for. Each list is in order of preference, and an undefined figure is passed over."""

    headline: Names  # page one shows the first five
    main: Names  # the one figure that is followed over folds and runs
    skill: tuple[Names, ...]  # slices and periods are judged by the first tuple that is defined: by all its metrics
    compared: Names  # models are compared in these, row by row
    side_by_side: Names  # the few of those that the report shows
    criterion: Names  # the recommended model is the best in this
    by_group: Names  # the report shows the first three for each slice and fold
    size: str = "n"  # the count that stands beside those
    gaps: Names = ()  # the widest gap between slices is reported for these
    over_time: Names = ()  # reported for each period
    charted_over_time: Names = ()
    unlisted: Names = ()  # left out of the report's table of figures, since it shows them in another way
    signature: Names = ()  # tell one model's run from another's in the history; the headline ones by default
    headline_by_option: Mapping[str, Names] = field(default_factory=dict)  # these come first where it is given


@dataclass(frozen=True)
class Task:
    """A kind of model to audit.

    A declaration imports nothing heavy, since every command loads them all. So it names its four working parts as
    `module:attribute`, and each is imported only when it is needed.
    """

    name: str
    title: str
    options: tuple[type[Options], ...]
    metrics: Mapping[str, MetricSpec]  # all that it may report, or that a claim about it may name
    reported: Names  # those that every evaluation has, with a value or a reason, in the report's order
    uses: MetricUses
    baseline: str  # the name of the baseline to set a figure beside
    inputs: str  # a `TaskInputs` class: recognises the task's tables, and binds their columns
    evaluator: str  # an `Evaluator` class: computes the figures
    sections: str  # a `Sections` class: says what the report shows
    checks: Names = ()  # modules or packages that hold its own checks
    baseline_by_metric: Mapping[str, str] = field(default_factory=dict)  # where another baseline is the fair one
    borrowed_options: Names = ()  # single options of other tasks that it reads too
    classes_overlap: bool = False  # a row may have any number of the classes, so `label` is no class's code
    class_name_options: Names = ()  # by a class's code, the option that says what to call it
    idle_checks: Names = ()  # the ids of shared checks that make no sense for it
    # Patterns of the metrics to which an earlier release gave other intervals, or a baseline that they now lack.
    revised: Names = ()
    # By a shared check's id, the `module:function` that decides it instead. It gets the check's context and cut-offs.
    own_rulings: Mapping[str, str] = field(default_factory=dict)

    def class_names(self, classes: Sequence[str], options: Mapping[str, Any]) -> list[str]:
        """What sentences and tables call the classes, by code: the user's names, or else the labels' values."""
        named = dict(enumerate(map(options.get, self.class_name_options)))
        return [named.get(code) or value for code, value in enumerate(classes)]

    def baseline_for(self, metric: str) -> str:
        """The baseline's name among the models of a result."""
        return BASELINE + self.baseline_by_metric.get(metric, self.baseline)

    def load(self, part: str) -> Any:
        """One of the working parts: `inputs`, `evaluator` or `sections`."""
        return pkgutil.resolve_name(getattr(self, part))


@cache
def tasks() -> dict[str, Task]:
    """By name: ours, which are found by import so that no shared code depends on them, and any that are registered."""
    return {task.name: task for task in pkgutil.resolve_name("evalreport.tasks:TASKS")}


def register(task: Task) -> None:
    """Adds a task for the rest of this process."""
    tasks()[task.name] = task


def task_named(name: str) -> Task:
    if name not in tasks():
        raise InputError(f"{name!r} is not a task. {suggestion(name, tasks())}")
    return tasks()[name]


def known_metrics(task: Task | None = None, own: Mapping[str, MetricSpec] | None = None) -> Metrics:
    """Every task's metrics and the user's own. Where two tasks read a name differently, the given task decides."""
    others = (other.metrics for other in tasks().values())
    return Metrics(OF_PENDING_ROWS, *others, {**(task.metrics if task else {}), **(own or {})})
