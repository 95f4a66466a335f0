"""Walks two results side by side. Every field is compared, so a new one needs no code here."""

import math
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from evalreport.core.messages import shortened

# The fields that tell a list's records apart. A list that is not named here is compared in order.
_IDENTITY = {
    "metrics": ("model", "partition", "name", "class", "slice", "fold", "horizon", "level", "k"),
    "thresholds": ("model", "role", "class"),
    "comparisons": ("model", "against", "partition", "name"),
    "checks": ("model", "id"),
    "gates": ("expression",),
    "claims": ("name", "class", "partition", "source"),
    "alternatives": ("model", "name"),
    "gaps": ("model", "column", "name"),
    "protected": ("model", "column"),
    "periods": ("model", "label"),
    "notes": ("model", "topic"),
    "series": ("model", "partition", "kind", "class"),
}
_ROUNDING = 1e-8
_ROOT_OF_ROUNDING = 1e-7  # a figure that is exactly 0 or 1 may have a variance that is all rounding
_WIDEST_BOUND = 0.001  # a report that states a wider error bound is held to this one
_INTERVAL_BOUNDS = 3  # an interval's end moves with the figure and with its variance


@dataclass(frozen=True)
class Difference:
    """A value that two results do not share. It is None on a side that lacks it."""

    part: str  # the result's field
    record: Mapping[str, Any] = field(default_factory=dict)  # the identity of the item, where that field is a list
    path: tuple[str, ...] = ()  # the way to the value within it
    stored: Any = None
    fresh: Any = None
    in_sentence: bool = False

    @property
    def subject(self) -> str:
        """The record's name, as in `metrics: y_score test recall`."""
        names = [
            " ".join(f"{column}={value}" for column, value in item.items()) if isinstance(item, dict) else str(item)
            for item in self.record.values()
        ]
        return f"{self.part}: {' '.join(names)}" if names else self.part

    def __str__(self) -> str:
        place = " ".join([self.subject, *(step for step in self.path if step != "value")])
        return f"{place}: the report has {_shown(self.stored)}, and the tables give {_shown(self.fresh)}"


@dataclass(frozen=True)
class Walk:
    """Finds the differences between two results that are given as plain data."""

    spellings: Mapping[str, str]  # how the report spells a name that the tables spell otherwise
    approximate_metrics: Collection[str]  # those that may be off by their error bounds

    def differences(self, stored: Mapping[str, Any], fresh: Mapping[str, Any]) -> Iterator[Difference]:
        for part in {**stored, **fresh}:
            if part not in _IDENTITY:
                yield from self._values(Difference(part), stored.get(part), fresh.get(part))
                continue
            reported = _by_identity(stored[part], _IDENTITY[part], {})
            recomputed = _by_identity(fresh[part], _IDENTITY[part], self.spellings)
            for key, record in (recomputed | reported).items():
                identity = {name: record[name] for name in _IDENTITY[part] if record[name] is not None}
                yield from self._values(Difference(part, identity), reported.get(key), recomputed.get(key))

    def _values(self, place: Difference, stored: Any, fresh: Any, slack: float = 0) -> Iterator[Difference]:
        if stored == fresh:
            return
        if isinstance(stored, dict) and isinstance(fresh, dict):
            yield from self._fields(place, stored, fresh)
        elif isinstance(stored, list) and isinstance(fresh, list) and len(stored) == len(fresh):
            for one, other in zip(stored, fresh, strict=True):
                yield from self._values(place, one, other)
        elif isinstance(stored, int | float) and isinstance(fresh, int | float):
            if not math.isclose(stored, fresh, rel_tol=_ROUNDING, abs_tol=1e-10 + slack):
                yield replace(place, stored=stored, fresh=fresh)
        elif not (isinstance(fresh, str) and fresh in self.spellings and self.spellings[fresh] == stored):
            yield replace(place, stored=stored, fresh=fresh, in_sentence=place.in_sentence or _has_words(stored, fresh))

    def _fields(self, place: Difference, stored: dict[str, Any], fresh: dict[str, Any]) -> Iterator[Difference]:
        if is_sentence(stored) and is_sentence(fresh):
            place = replace(place, in_sentence=True)
            # Its `text` follows from these two, which is checked on its own.
            if stored["template"] != fresh["template"]:
                yield replace(place, stored=stored, fresh=fresh)
            else:
                yield from self._values(place, stored.get("values"), fresh["values"])
            return
        if place.path == ("slice",):  # part of the record's identity
            return
        bound = 0.0
        names = (place.record.get("name"), *place.path[-1:])  # a figure is a record, or is held under its name
        if "error_bound" in fresh and any(name in self.approximate_metrics for name in names):
            bound = min(abs(stored["error_bound"] or 0), _WIDEST_BOUND) + (fresh["error_bound"] or 0)
        at_ends = _INTERVAL_BOUNDS * bound
        if "low" in fresh and isinstance(fresh.get("value"), float) and round(fresh["value"], 10) in (0, 1):
            at_ends += _ROOT_OF_ROUNDING
        for name in {**stored, **fresh}:
            slack = {"value": bound, "low": at_ends, "high": at_ends}.get(name, 0)
            yield from self._values(replace(place, path=(*place.path, name)), stored.get(name), fresh.get(name), slack)


def is_sentence(value: Any) -> bool:
    return isinstance(value, dict) and "template" in value


def mappings(value: Any) -> Iterator[dict[str, Any]]:
    """Every mapping within plain data, at any depth."""
    if isinstance(value, dict):
        yield value
    for item in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        if isinstance(item, dict | list):
            yield from mappings(item)


def _has_words(*values: Any) -> bool:
    return any(map(is_sentence, values))


def _by_identity(
    records: list[dict[str, Any]], fields: tuple[str, ...], spellings: Mapping[str, str]
) -> dict[tuple[Any, ...], dict[str, Any]]:
    """The records by their identity, and then by their turn among those that share it."""
    found, turns = {}, Counter[tuple[Any, ...]]()
    for record in records:
        names: list[Any] = []
        for name in fields:
            value = record[name]
            if isinstance(value, dict):
                names += [spellings.get(item, item) for pair in value.items() for item in pair]
            else:
                is_users = name in ("model", "against", "class", "fold", "column")
                names.append(spellings.get(value, value) if is_users else value)
        turns[*names] += 1
        found[*names, turns[*names]] = record
    return found


def _shown(value: Any) -> str:
    if value is None or isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float):
        return f"{value:.10g}"
    if isinstance(value, list):
        return f"a list of {len(value):,}"
    if isinstance(value, dict):
        telling = next((name for name in ("text", "status", "passed", "value") if name in value), None)
        return _shown(value[telling]) if telling else "one"
    return f"“{shortened(str(value), 120)}”"
