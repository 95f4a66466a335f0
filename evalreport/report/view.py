"""One model's part of a result: looked up by topic, and put into the report's language."""

import copy
import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from evalreport.core import limits
from evalreport.core.messages import Text, amount, printable, shortened, word
from evalreport.core.result import Alternative, Axis, CheckResult, Figure, Metric, Point, Result, Series, Threshold
from evalreport.core.roles import FEATURE, ID, LABEL, OUTPUT_KINDS, ROW_KINDS, SLICE
from evalreport.report.assets import language
from evalreport.report.blocks import RichText, small, spaced

Figures = dict[str, Metric]
# Words that a result stores in English, and that no other code marks for translation.
_STORED_WORDS = (
    word("train"),
    word("validation"),
    word("test"),
    word("pending"),
    word("error"),
    word("warning"),
    word("info"),
)
_STORED_ROLES = (
    word("label"), word("score"), word("prediction"), word("partition"), word("weight"), word("id"),
    word("entity"), word("time"), word("fold"), word("repeat"), word("slice"), word("feature"),
    word("group"), word("item"), word("series"), word("cutoff"), word("horizon"), word("quantile"),
    word("tag"),
)  # fmt: skip
_MOST_BY_GROUP = 3
_ROUNDING_ERROR = 1e-12
_NO_SKILL = 0.0005  # a baseline's R², say, that is nearer to 0 than this is 0 to three decimals


class Fold(NamedTuple):
    partition: str
    name: str


@dataclass
class _ModelIndex:
    """One model's figures by scope. Those of classes and slices are of the whole partition, not of a part of it."""

    partitions: dict[str, Figures] = field(default_factory=dict)
    classes: dict[tuple[str, str], Figures] = field(default_factory=dict)  # by partition and class
    slices: dict[str, dict[str, Figures]] = field(default_factory=dict)  # by column, then by value
    folds: dict[Fold, Figures] = field(default_factory=dict)
    points: dict[tuple[str, Point], Figures] = field(default_factory=dict)  # by partition and point

    def add(self, metric: Metric) -> None:
        if point := metric.point:
            if metric.class_ is None and metric.slice is None and metric.fold is None:
                self.points.setdefault((metric.partition, point), {})[metric.name] = metric
        elif metric.class_ is not None:
            if metric.slice is None and metric.fold is None:
                self.classes.setdefault((metric.partition, metric.class_), {})[metric.name] = metric
        elif metric.slice:
            [(column, value)] = metric.slice.items()
            self.slices.setdefault(column, {}).setdefault(value, {})[metric.name] = metric
        elif metric.fold is not None:
            self.folds.setdefault(Fold(metric.partition, metric.fold), {})[metric.name] = metric
        else:
            self.partitions.setdefault(metric.partition, {})[metric.name] = metric


class View:
    """It is of the model under review, and `of` gives that of another. `_` translates a sentence and fills it."""

    def __init__(self, result: Result, lang: str | None = None) -> None:
        self.result = result
        self.language = language(lang or result.context.lang)
        self._ = self.language.format
        self.model = result.models[0]
        self.partition = result.data.judged  # the rows that the verdict is about
        self.partitions = [facts.name for facts in result.data.partitions]
        self.options = result.provenance.config  # those that differ from their defaults
        self.uses = result.declaration.uses
        self.class_names = result.declaration.class_names(result.data.classes, self.options)  # by code
        self.specs = result.metric_specs
        self._index: dict[str, _ModelIndex] = defaultdict(_ModelIndex)
        for metric in result.metrics:
            self._index[metric.model].add(metric)

    def of(self, model: str) -> "View":
        """The view of another model. It shares this one's index, so it costs nothing."""
        other = copy.copy(self)
        other.model = model
        return other

    @property
    def is_reviewed(self) -> bool:
        return self.model == self.result.models[0]

    # Figures

    @property
    def overall(self) -> Figures:
        """The model's figures on all the evaluated rows, by name."""
        return self.figures(self.partition)

    def figures(self, partition: str) -> Figures:
        return self._index[self.model].partitions.get(partition, {})

    def class_figures(self, name: str) -> Figures:
        return self._index[self.model].classes.get((self.partition, name), {})

    def along(self, axis: Axis, name: str) -> dict[float, Metric]:
        """A metric's figures on the evaluated rows by horizon, level or k, in rising order."""
        return {
            point.value: figures[name]
            for (partition, point), figures in sorted(self._index[self.model].points.items())
            if partition == self.partition and point.axis == axis and name in figures
        }

    @property
    def slices(self) -> dict[str, dict[str, Figures]]:
        """By column, then by value."""
        return self._index[self.model].slices

    @property
    def folds(self) -> dict[Fold, Figures]:
        return self._index[self.model].folds

    def value(self, name: str) -> float | None:
        return self.overall[name].value if name in self.overall else None

    def baseline(self, name: str) -> Metric | None:
        """The figure of the baseline that the task sets beside this metric. Where it is only noise about 0, it is 0."""
        figure = self.of(self.result.baseline_for(name)).overall.get(name)
        if figure and figure.value and abs(figure.value) < self._noise(name):
            return figure.model_copy(update={"value": 0.0, "low": None, "high": None})
        return figure

    def _noise(self, name: str) -> float:
        """The size under which a baseline's figure means nothing. In a unit, it depends on the model's figure."""
        spec, own = self.specs.get(name), self.overall.get(name)
        if spec and spec.high == 1:
            return _NO_SKILL if spec.low < 0 else _ROUNDING_ERROR
        return _ROUNDING_ERROR * max(abs(end or 0) for end in (own.value, own.low, own.high)) if own else 0

    def defined(self, names: Iterable[str]) -> list[str]:
        """Those of the metrics that have a value on the evaluated rows."""
        return [name for name in names if self.value(name) is not None]

    @property
    def headlines(self) -> list[str]:
        """The user's choice, or else the task's."""
        chosen = dict.fromkeys(map(self.specs.named, self.options.get("headline", [])))
        return list(chosen) or self.leading(self.uses.headline)[: limits.HEADLINES]

    def leading(self, names: Iterable[str]) -> list[str]:
        """Those of the metrics that have a value, after any that an option puts first."""
        first = (name for option, led in self.uses.headline_by_option.items() if option in self.options for name in led)
        return self.defined(dict.fromkeys([*first, *names]))

    @property
    def by_group(self) -> list[str]:
        """The metrics that are shown for each slice and fold."""
        return self.defined(self.uses.by_group)[:_MOST_BY_GROUP]

    # The rest of the result

    def series(self, kind: str) -> list[Series]:
        return [series for series in self.result.series if series.kind == kind and series.model == self.model]

    def columns(self, kind: str) -> dict[str, list[Any]]:
        """The columns of the first series of this kind, or none."""
        return next((series.columns for series in self.series(kind)), {})

    def rows(self, kind: str) -> list[dict[str, Any]]:
        """The same numbers as `columns`, row by row."""
        columns = self.columns(kind)
        return [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)]

    def threshold(self, role: str) -> Threshold | None:
        own = (found for found in self.result.thresholds if found.model == self.model and found.class_ is None)
        return next((found for found in own if found.role == role), None)

    @property
    def policies(self) -> list[Alternative]:
        """The ways of deciding that were evaluated. The first is the one that savings are counted from."""
        return [policy for policy in self.result.alternatives if policy.model == self.model]

    @property
    def checks(self) -> list[CheckResult]:
        return [check for check in self.result.checks if check.model == self.model]

    @property
    def findings(self) -> list[CheckResult]:
        """The model's flagged checks, worst first."""
        return [finding for finding in self.result.findings if finding.model == self.model]

    def notes(self, topic: str) -> list[str]:
        notes = (note for note in self.result.notes if note.topic == topic and note.model in (None, self.model))
        return [self.text(note.text) for note in notes]

    # In words

    @property
    def title(self) -> str:
        """The report's title."""
        context, run = self.result.context, self.result.run
        if run and not (context.title or context.model_name):
            return printable(self._("Audit of {job}, {day}", job=shortened(run.job, 44), day=run.day))
        name = shortened(context.model_name or self.result.models[0], 44)
        return printable(context.title or self._("Audit of {model}", model=name))

    @property
    def run_line(self) -> str:
        """The job and the audited day, for a run of a batch."""
        run = self.result.run
        return self._("Job {job:q}, as of {day}", job=run.job, day=run.day) if run else ""

    def text(self, text: Text | None) -> str:
        return self.language.text(text) if text else ""

    def word(self, message: str) -> str:
        return printable(self.language.word(message))

    def heading(self, message: str) -> str:
        """The translated word, with a capital."""
        translated = self.word(message)
        return translated[:1].upper() + translated[1:]

    def naming_model(self, heading: str) -> str:
        """The heading with the model's name, where the report has several models."""
        return f"{heading} · {shortened(self.model, 60)}" if len(self.result.models) > 1 else heading

    def marking_weights(self, title: str) -> str:
        """The title of some counts, which says so where they are sums of weights."""
        return self._("{title} (weighted)", title=title) if "weight" in self.options else title

    @property
    def weights_note(self) -> list[str]:
        """A sentence to go with a table of counts, where they are sums of weights."""
        if "weight" not in self.options:
            return []
        return [self._("Counts of outcomes are weighted: they are sums of weights, not numbers of rows.")]

    def title_of(self, metric: str) -> str:
        if metric not in self.specs:
            return self.heading(metric)
        title = self.heading(self.specs[metric].title)
        return self.with_currency(title) if self.specs[metric].needs == "costs" else title

    def with_currency(self, title: str) -> str:
        """The title of some costs, with their unit where the user named it."""
        return f"{title} ({printable(currency)})" if (currency := self.options.get("currency")) else title

    def money(self, figure: Figure | None) -> str:
        """A cost with its currency and its interval."""
        cost = self.language.value(amount(self.number(figure), self.options.get("currency")))
        interval = self.interval(figure, in_prose=True)
        return f"{cost} ({interval})" if interval else cost

    def class_name(self, value: str) -> str:
        """What the report calls the class that has this value in the labels."""
        return dict(zip(self.result.data.classes, self.class_names, strict=True)).get(value, value)

    def labelled_class(self, value: str) -> str:
        """The same in quotes, followed by the value where the user gave the class another name."""
        name = self.class_name(value)
        quoted = self.language.value(name, "q")
        return quoted if name == value else f"{quoted} ({shortened(printable(value), 44)})"

    def columns_by_role(self, most: int) -> str:
        """Each role once, with its columns. Only the first `most` columns are named."""
        roles = _without_stand_ins(self.result.data.roles)
        columns: dict[str, list[str]] = {}
        for role, column in roles[:most]:
            columns.setdefault(role, []).append(name_cell(column))
        listed = "; ".join(f"{self.role(role)} = {', '.join(names)}" for role, names in columns.items())
        return listed + ("…" if len(roles) > most else "")

    def role(self, role: str) -> str:
        """What a column is used as. A class's probability is stored as `proba:CLASS`."""
        kind, _, name = role.partition(":")
        return self._("probability of {name:q}", name=name) if name else self.word(kind)

    def number(self, figure: Figure | None) -> str:
        """The figure's value. Its digits stop where its interval does."""
        return self._rounded(figure.value, figure) if figure else "–"

    def interval(self, figure: Figure | None, in_prose: bool = False) -> str:
        if not figure or figure.low is None or figure.low == figure.high:
            return ""
        low, high = self._rounded(figure.low, figure), self._rounded(figure.high, figure)
        return self._("{low} to {high}", low=low, high=high) if in_prose or figure.low < 0 else f"{low}–{high}"

    def with_interval(self, figure: Figure | None) -> str:
        interval = self.interval(figure, in_prose=True)
        return f"{self.number(figure)} ({interval})" if interval else self.number(figure)

    def cell(self, figure: Figure | None) -> RichText:
        """The figure with its interval in small type. A dagger marks one from the rows that chose the threshold."""
        dagger = "†" if isinstance(figure, Metric) and figure.optimistic else ""
        interval = self.interval(figure)
        return spaced(self.number(figure) + dagger, interval and small(interval))

    def _rounded(self, number: float | None, figure: Figure) -> str:
        """A figure's value or an end of its interval, to the second significant digit of the interval's width."""
        if number is None:
            return "–"
        width = figure.high - figure.low if figure.high is not None and figure.low is not None else 0
        has_usable_width = 1e-7 * max(1, abs(number)) < width < 1e13 and abs(number) < 1e15
        is_exact_limit = number == figure.value and number in (0, 1)
        if is_exact_limit or not has_usable_width:
            return self.language.value(number)
        least_decimals = 2 if abs(figure.value or 0) < 1 and width < 2 else 0
        return self.language.fixed(number, max(1 - math.floor(math.log10(width)), least_decimals))


def truncated(text: str, most: int, within_word: bool = False) -> str:
    """The start of a long text, with an ellipsis. A text that is at most five letters too long stays whole."""
    if len(text) <= most + 5:
        return text
    start = text[: most - 1]
    return (start if within_word else start.rsplit(" ", 1)[0]) + "…"


def name_cell(name: str) -> str:
    """One of the user's names, cut to what a table's cell can hold."""
    return shortened(name, 140)


def _without_stand_ins(roles: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """A column with one of a task's own roles may also serve as its label or id, which would only puzzle a reader."""
    shared = {kind.name for kind in (*ROW_KINDS, *OUTPUT_KINDS, SLICE, FEATURE)}
    own = {column for role, column in roles if role.partition(":")[0] not in shared}
    return [(role, column) for role, column in roles if not (role in (LABEL.name, ID.name) and column in own)]
