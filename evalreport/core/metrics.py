"""How a metric describes itself, and how it is found by any of the names that people give it."""

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from evalreport.core.errors import InputError, suggestion
from evalreport.core.messages import word

Direction = Literal[1, 0, -1]
Needs = Literal["labels", "predictions", "costs", "scores", "probabilities"]
Interval = Literal["none", "wilson", "logit", "log", "skewed", "wald", "log-deficit"]


@dataclass(frozen=True)
class MetricSpec:
    """What tables, charts, claims, gates and intervals need to know of a metric."""

    title: str
    better: Direction  # 1 where higher is better, -1 where lower is, and 0 where neither
    needs: Needs  # the input without which it is undefined
    interval: Interval = "wilson"  # the scale of its interval: see `stats.intervals`
    low: float = 0
    high: float = 1
    aliases: str = ""  # other names in claims and gates, between spaces
    in_percent: bool = False  # 5 means 5%


def without_interval(title: str, better: Direction, needs: Needs, aliases: str = "") -> MetricSpec:
    """A figure from zero up, with no interval."""
    return MetricSpec(title, better, needs, "none", high=math.inf, aliases=aliases)


def loss(title: str, needs: Needs, aliases: str = "", high: float = math.inf) -> MetricSpec:
    """A figure from zero up, where lower is better. Its interval is on the log scale."""
    return MetricSpec(title, -1, needs, "log", high=high, aliases=aliases)


def signed(title: str, better: Direction, needs: Needs, aliases: str = "") -> MetricSpec:
    """A figure of either sign. Its interval allows for skew."""
    return MetricSpec(title, better, needs, "skewed", -math.inf, math.inf, aliases)


ROWS = {"n": without_interval(word("rows"), 0, "labels")}
OF_PENDING_ROWS = ROWS | {  # any task's rows have these before their labels come
    "missing_scores": without_interval(word("rows with no output"), -1, "labels", "missing_outputs"),
    "missing_rate": MetricSpec(word("share with no output"), -1, "labels", "none"),
    "psi": without_interval(word("PSI"), -1, "scores"),
}
COSTS = {"cost": signed(word("total cost"), -1, "costs"), "cost_per_row": signed(word("cost per row"), -1, "costs")}


class Metrics(Mapping[str, MetricSpec]):
    """Metrics by name. Where two of the given mappings share a name or an alias, the later one has it."""

    def __init__(self, *mappings: Mapping[str, MetricSpec]) -> None:
        self._mappings = mappings
        self._specs = {name: spec for mapping in mappings for name, spec in mapping.items()}

    def __getitem__(self, name: str) -> MetricSpec:
        return self._specs[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._specs)

    def __len__(self) -> int:
        return len(self._specs)

    @cached_property
    def _by_alias(self) -> dict[str, str]:
        specs = (item for mapping in self._mappings for item in mapping.items())
        return {_squeezed(alias): name for name, spec in specs for alias in (spec.title, name, *spec.aliases.split())}

    def named(self, name: str) -> str:
        """The metric's own name for one as people write it, such as `AUC` or `F1-score`."""
        if not (found := self.find(name)):
            hint = suggestion(name, self, "An audit's CSV report has the names of all its figures.")
            raise InputError(f"{name!r} is not a metric. {hint}")
        return found

    def find(self, name: str) -> str | None:
        """As `named`, with None for what is no metric."""
        return name if name in self._mappings[-1] else self._by_alias.get(_squeezed(name))


def _squeezed(name: str) -> str:
    return re.sub(r"[\W_]|(?<=.)score$", "", name.casefold().replace("²", "2"))
