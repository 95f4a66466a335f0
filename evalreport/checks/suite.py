"""Gathers an audit's checks and metrics: ours, and the user's from plugins, entry points and Python."""

import importlib
import pkgutil
import runpy
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path

from evalreport.analysis.own_metrics import RowMetric
from evalreport.checks.check import Check
from evalreport.core.config import Config
from evalreport.core.errors import InputError, located, refuse, suggestion
from evalreport.core.result import PREVIOUS, SEVERITIES
from evalreport.core.rules import ClaimRule, GateRule
from evalreport.core.task import known_metrics, tasks


@dataclass(frozen=True)
class Suite:
    checks: Mapping[str, Check]  # by id, in the order of the report
    metrics: tuple[RowMetric, ...] = ()  # the user's own

    def causes_of(self, id: str) -> list[str]:
        """The checks that this one yields to."""
        explaining = [other.id for other in self.checks.values() if id in other.explains]
        return list(dict.fromkeys([*explaining, *self.checks[id].yields_to]))


def built_in() -> dict[str, Check]:
    """The shared checks and every task's own, by topic and then by severity."""
    users: dict[Check, tuple[str, ...]] = {}
    for task in tasks().values():
        for one in (one for module in task.checks for one in _checks_in(module)):
            users[one] = (*users.get(one, ()), task.name)
    found = [*_checks_in("evalreport.checks.shared")]
    found += [replace(one, tasks=names) for one, names in users.items()]
    return {one.id: one for one in sorted(found, key=lambda one: (one.topic, SEVERITIES.index(one.severity), one.id))}


@cache
def _checks_in(name: str) -> tuple[Check, ...]:
    """The checks that a module defines, or the modules of a package."""
    module = importlib.import_module(name)
    if hasattr(module, "__path__"):
        return tuple(
            one for child in pkgutil.iter_modules(module.__path__) for one in _checks_in(f"{name}.{child.name}")
        )
    return tuple(one for one in vars(module).values() if isinstance(one, Check) and one.function.__module__ == name)


@cache
def from_entry_points() -> tuple[object, ...]:
    """What other packages offer in the groups `evalreport.checks` and `evalreport.metrics`."""
    points = entry_points()
    return tuple(point.load() for kind in ("checks", "metrics") for point in points.select(group=f"evalreport.{kind}"))


def gather(config: Config, own: Iterable[object] = ()) -> Suite:
    """`own` are checks and metrics given in Python. The config's claims, gates, waivers and limits must fit."""
    checks, metrics = built_in(), dict[str, RowMetric]()
    for found in (*from_entry_points(), *(found for path in config.plugin for found in _from_file(path)), *own):
        if isinstance(found, Check):
            if checks.setdefault(found.id, found) is not found:
                raise InputError(f"Two checks have the id {found.id!r}. Give yours another.")
        elif isinstance(found, RowMetric):
            if metrics.setdefault(found.name, found) is not found or found.name in known_metrics():
                raise InputError(f"Two metrics have the name {found.name!r}. Give yours another.")
        else:
            raise InputError(
                f"{found!r} is not a check or a metric. Decorate the function with @evalreport.check or "
                "@evalreport.metric."
            )
    suite = Suite(checks, tuple(metrics.values()))
    refuse(_unknown_names(config, suite))
    specs = known_metrics(own={name: found.spec for name, found in metrics.items()})
    for name, value in config.claim.items():  # a slip is refused before any table is read
        ClaimRule.parse(name, value, specs)
    for expression in config.require:
        GateRule.parse(expression, specs)
    return suite


def _from_file(path: str) -> list[Check | RowMetric]:
    if not Path(path).is_file():
        raise InputError(f"{path}: no such plugin. Check the path.")
    with located(f"in the plugin {path}"):
        names = runpy.run_path(path)
    return [value for value in names.values() if isinstance(value, Check | RowMetric)]


def _unknown_names(config: Config, suite: Suite) -> Iterator[str]:
    checks = suite.checks
    named = [waiver.check for waiver in config.waive if waiver.check != PREVIOUS] + list(config.limits)
    named += [id for one in checks.values() for id in (*one.yields_to, *one.explains)]
    yield from (f"{id!r} is not a check. {suggestion(id, checks)}" for id in named if id not in checks)
    for id in config.limits.keys() & checks.keys():
        known = checks[id].limits
        for name in config.limits[id].keys() - known.keys():
            yield f"{id} has no limit {name!r}. {suggestion(name, known) if known else 'It has none.'}"
    owned: list[Check | RowMetric] = [*checks.values(), *suite.metrics]
    for name in sorted({name for one in owned for name in one.tasks or ()} - tasks().keys()):
        yield f"A check or a metric is for {name!r}, which is not a task. {suggestion(name, tasks())}"
