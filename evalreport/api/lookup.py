"""Finds one figure of a result, or says which ones there are."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial

from evalreport.core.claim_names import metric_and_k
from evalreport.core.errors import InputError, quoted
from evalreport.core.result import Axis, Metric, Result


@dataclass(frozen=True)
class Scope:
    """Whose figure is wanted, and on which rows. None is the reviewed model, the judged partition, or all rows."""

    model: str | None
    partition: str | None
    slice: Mapping[str, object] | None
    class_: object
    fold: object
    axes: Mapping[Axis, object]


def find_figure(result: Result, name: str, scope: Scope) -> Metric:
    """The figure of a metric, which may be named by an alias."""
    reported = dict.fromkeys(metric.name for metric in result.metrics)
    axes = dict(scope.axes)
    if name not in reported:
        named = metric_and_k(name, result.metric_specs)
        name, axes["k"] = named.metric, named.k or axes["k"]
    if name not in reported:
        raise InputError(f"This audit has no {name}. It has {quoted(reported, len(reported))}.")
    model = result.models[0] if scope.model is None else scope.model
    if model == "baseline" and model not in result.models:
        model = result.baseline_for(name)
    if not isinstance(scope.slice, Mapping | None):
        raise InputError("slice= maps a column to a value, as in slice={'region': 'north'}.")
    column, value = next(iter(scope.slice.items())) if scope.slice else (None, None)
    if scope.slice and len(scope.slice) > 1:
        raise InputError("slice= takes one column: figures are not computed for the crossing of two.")

    found = [metric for metric in result.metrics if metric.name == name]
    found = _having(found, "model", model, lambda metric: metric.model)
    found = _having(found, "partition", scope.partition or result.data.judged, lambda metric: metric.partition)
    found = _having(found, "slice", column, lambda metric: next(iter(metric.slice or ()), None))
    found = _having(found, "slice value", value, lambda metric: next(iter((metric.slice or {}).values()), None))
    found = _having(found, "fold", scope.fold, lambda metric: metric.fold)
    found = _having(found, "class", scope.class_, lambda metric: metric.class_)
    for axis, wanted in sorted(axes.items(), key=lambda item: item[1] is None):  # the given one first
        found = _having(found, axis, wanted, partial(_place_on, axis))
    return found[0]


def _place_on(axis: Axis, metric: Metric) -> str | None:
    return metric.point.label if metric.point and metric.point.axis == axis else None


def _having(figures: list[Metric], what: str, wanted: object, key: Callable[[Metric], str | None]) -> list[Metric]:
    """Those figures of one metric whose key is the wanted one: as it is spelled, or else as it is meant."""
    spelled = None if wanted is None else str(wanted)
    found = [figure for figure in figures if key(figure) == spelled]
    if not found and not isinstance(wanted, str | None):
        found = [figure for figure in figures if _meaning(key(figure)) == _meaning(spelled)]
    if found:
        return found
    name = figures[0].name
    known = [known for known in dict.fromkeys(map(key, figures)) if known is not None]
    if wanted is None:
        raise InputError(f"There is one {name} for each {what}. Choose from {quoted(known, 30)}.")
    choices = f"Choose from {quoted(known, 30)}." if known else f"Here it is not computed by {what}."
    raise InputError(f"There is no {name} for the {what} {spelled!r}. {choices}")


def _meaning(text: str | None) -> object:
    """What 1, 1.0, True and "true" have in common, so that a Python value finds the text that a table had."""
    if text is None:
        return None
    try:
        return float({"true": "1", "false": "0"}.get(text.casefold(), text))
    except ValueError:
        return text
