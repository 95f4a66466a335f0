"""Gates: what the user requires of the first model's figures, on the test rows or on those that have no label yet."""

import operator
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum

from evalreport.core.config import Config
from evalreport.core.errors import InputError, suggestion
from evalreport.core.messages import Text, say
from evalreport.core.result import AXES, PENDING, PREVIOUS, Gate, Metric, Past, Result, Waived
from evalreport.core.rules import GateRule, point_label

_OPERATORS = {">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le}
_ONLY_PENDING = ("missing_scores", "missing_rate")

_Scope = tuple[str, str] | None  # a slice's column and value, `class` and a class, or an axis and a place; or all rows
_Figures = dict[_Scope, Metric]


class _Status(IntEnum):
    """How a figure fares, worst last."""

    HOLDS = 0
    NO_REFERENCE = 1
    MISSES = 2
    UNDEFINED = 3


@dataclass(frozen=True)
class _Ruling:
    status: _Status
    seen: Text


def gates(result: Result, config: Config, past: Past | None) -> Iterator[Gate]:
    """How each of the config's gates ends."""
    for expression in config.require:
        rule = GateRule.parse(expression, result.metric_specs, result.models)
        ruling = _judged(rule, result, past)
        if rule.against != PREVIOUS or not past or ruling.status in (_Status.HOLDS, _Status.UNDEFINED):
            yield Gate(expression=expression, passed=ruling.status == _Status.HOLDS, seen=ruling.seen)
        elif waiver := _acceptance(config, past):
            seen = say("{seen} This run is accepted as the reference: {reason}", seen=ruling.seen, reason=waiver.reason)
            yield Gate(expression=expression, passed=True, seen=seen, waiver=waiver)
        else:
            seen = ruling.seen
            if not past.previous and not config.name:
                seen = say("{seen} Without --name, only runs on the same table count.", seen=seen)
            lacks_reference = ruling.status == _Status.NO_REFERENCE
            yield Gate(expression=expression, passed=False, seen=seen, lacks_reference=lacks_reference)


def _acceptance(config: Config, past: Past) -> Waived | None:
    """A waiver of `previous` that is in force. Each accepts one run, so that a further drop fails again."""
    in_force = (
        Waived(reason=waiver.reason, until=waiver.until.isoformat())
        for waiver in config.waive
        if waiver.check == PREVIOUS and waiver.until >= config.day
    )
    return next((waiver for waiver in in_force if waiver not in past.spent_waivers), None)


def require_deployed_cut(result: Result, config: Config) -> None:
    """A scheduled job that gated counts at a cut of our choosing would watch a model that nobody runs."""
    metrics = result.metric_specs
    used = next(
        (entry for entry in result.thresholds if entry.role == "used" and entry.model == result.models[0]), None
    )
    for expression in config.require:
        if (
            used
            and used.source not in ("given", "stored")
            and metrics[GateRule.parse(expression, metrics).metric].needs in ("predictions", "costs")
        ):
            raise InputError(
                f"The gate {expression!r} depends on the threshold, and the job does not say which is deployed. "
                "Set `threshold`, or store the predictions."
            )


def _scope(metric: Metric) -> _Scope:
    if metric.slice:
        return next(iter(metric.slice.items()))
    if point := metric.point:
        return point.axis, point.label
    return None if metric.class_ is None else ("class", metric.class_)


def _partition(rule: GateRule, result: Result) -> str:
    """The rows that a gate is on. While no test row has a label, those are the pending ones."""
    all_wait = result.awaits_labels and not any(metric.fold for metric in result.metrics)
    return PENDING if rule.pending or all_wait or rule.metric in _ONLY_PENDING else result.data.judged


def _figures(result: Result, model: str, rule: GateRule) -> _Figures:
    wanted = (model, _partition(rule, result), rule.metric, None)
    found = (m for m in result.metrics if (m.model, m.partition, m.name, m.fold) == wanted)
    return {_scope(m): m for m in found if sum(scope is not None for scope in (m.slice, m.class_, m.point)) <= 1}


def _judged(rule: GateRule, result: Result, past: Past | None) -> _Ruling:
    partition = _partition(rule, result)
    if partition == PENDING and not result.pending:
        return _Ruling(_Status.UNDEFINED, say("No row is waiting for its label."))
    if partition not in ("test", PENDING) and not any(metric.fold for metric in result.metrics):
        return _Ruling(_Status.UNDEFINED, say("There are no test rows to judge it on."))
    figures = _figures(result, result.models[0], rule)
    scopes = _scopes(rule, result, figures)
    if not scopes or scopes[0] not in figures:
        return _Ruling(_Status.UNDEFINED, say("These rows give no such figure."))
    references = _references(rule, result, past.previous if past else None)
    rulings = {scope: _compared(rule, figures[scope], references, scope) for scope in scopes}
    scope = max(rulings, key=lambda scope: rulings[scope].status)
    status, seen = rulings[scope].status, rulings[scope].seen
    if status == _Status.HOLDS and len(rulings) > 1:
        seen = say("It holds in every group.")
    elif point := figures[scope].point:
        seen = say("At {axis} = {place}: {seen}", axis=point.axis, place=point.label, seen=seen)
    elif scope:
        seen = say("In {group:q}: {seen}", group=scope[1], seen=seen)
    if rule.against == PREVIOUS and past and past.previous:
        seen = say("{seen} The reference is the run of {day}.", seen=seen, day=past.previous_day)
    elif rule.against == PREVIOUS and past and status == _Status.NO_REFERENCE:
        seen = say("The job has no earlier sound run to compare it with.")
    elif rule.against == PREVIOUS and status == _Status.NO_REFERENCE:
        seen = say("There is no earlier run to compare it with: pass --history.")
    return _Ruling(status, seen)


def _scopes(rule: GateRule, result: Result, figures: _Figures) -> list[_Scope]:
    """The parts of the rows on each of which the gate must hold."""
    if not rule.column:
        points = [metric.point for metric in figures.values() if metric.point]
        if None in figures or not points:
            return [None]
        axis, place = points[0].axis, points[0].label
        if len(points) > 1:
            raise InputError(
                f"There is one {rule.metric} for each {axis}. Gate on one, as {rule.metric}[{axis}={place}], or *."
            )
        return [(axis, place)]
    slices = {name for role, name in result.data.roles if role == "slice"}
    axes = {point.axis for metric in result.metrics if (point := metric.point)}
    if rule.column not in {"class", *slices, *axes}:
        if rule.column in AXES:
            raise InputError(f"A gate is on one {rule.column}, and this audit has no figures by {rule.column}.")
        raise InputError(f"A gate names {rule.column!r}, which is no slice. Pass --slice {rule.column}.")
    group = (rule.group or "").casefold()
    if rule.column in axes - slices and group != "*":
        group = point_label(group)
    return [scope for scope in figures if scope and scope[0] == rule.column and group in ("*", scope[1].casefold())]


def _references(rule: GateRule, result: Result, previous: Result | None) -> _Figures | None:
    """The figures that the gate compares with. None where its limit is a number."""
    if rule.against is None:
        return None
    if rule.against == PREVIOUS:
        return _figures(previous, previous.models[0], rule) if previous else {}
    if rule.against == "baseline":
        return _figures(result, result.baseline_for(rule.metric), rule)
    model = rule.against.removeprefix("model:")
    if model not in result.models:
        raise InputError(f"A gate names the model {model!r}, and there is none. {suggestion(model, result.models)}")
    return _figures(result, model, rule)


def _compared(rule: GateRule, metric: Metric, references: _Figures | None, scope: _Scope) -> _Ruling:
    value, limit = getattr(metric, rule.bound), rule.number
    if value is None:
        reason = metric.reason or say("it has no interval")
        return _Ruling(_Status.UNDEFINED, say("The figure is undefined: {reason:word}.", reason=reason))
    if references is not None:
        reference = references[scope].value if scope in references else None
        if reference is None:
            return _Ruling(_Status.NO_REFERENCE, say("There is no figure to compare it with."))
        limit = reference + rule.number * (abs(reference) if rule.relative else 1)
    holds = _OPERATORS[rule.operator](float(f"{value:.13g}"), float(f"{limit:.13g}"))  # 1 - 0.9 is 0.1
    seen = say("It is {value:cut}, against a limit of {limit:cut}.", value=value, limit=limit)
    if metric.estimated:
        seen = say("It is estimated at {value:cut}, against a limit of {limit:cut}.", value=value, limit=limit)
    return _Ruling(_Status.HOLDS if holds else _Status.MISSES, seen)
