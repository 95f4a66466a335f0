"""How a survival audit recognises its table, and reads which rows had the event."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, ClassVar

import polars as pl

from evalreport.core.config import Config
from evalreport.core.errors import InputError, quoted, refuse, suggestion
from evalreport.core.messages import word
from evalreport.core.options import EVERY_MODEL
from evalreport.core.roles import LABEL, OUTPUT_KINDS, PREDICTION, PROBA, SCORE, Reading, Role, RoleKind
from evalreport.data.model import Model
from evalreport.data.moments import Extent
from evalreport.ingest.cells.keys import to_text
from evalreport.ingest.cells.names import MISSING_WORDS, class_key, column_key, name_words
from evalreport.ingest.cells.numbers import to_numbers
from evalreport.ingest.columns.layouts import LONE_NAMES
from evalreport.ingest.columns.roles import Roles
from evalreport.ingest.inputs import Fit, TaskInputs, model_indices
from evalreport.ingest.outcomes import Outcomes
from evalreport.tasks.binary.binding import BinaryBinding, Stored
from evalreport.tasks.binary.options import ScoreOptions
from evalreport.tasks.classification.classes import Classes
from evalreport.tasks.survival.options import NO_CLUSTER, SurvivalOptions

DURATION = RoleKind(word("duration"), Reading.NUMBER, required=True)
_SURE_EVENTS = "event|event_observed|evento"
_ENDPOINTS = "os|pfs|dfs|rfs|dss|efs"  # overall, progression-free and other kinds of survival
_UNITS = "time|days|months|years"
_SURE_DURATIONS = rf"futime|time_to_\w+|(surv(ival)?|event|follow_?up|{_ENDPOINTS})[._]?({_UNITS})|follow_?up"
_USUAL_NAMES = {
    LABEL: f"{_SURE_EVENTS}|observed|(vital_)?status|fustat|death|died|dead|({_ENDPOINTS})([._](status|event))?",
    DURATION: f"(duration|time)_({_UNITS})|duration|{_UNITS}|[dr]time|duracion|tiempo|{_SURE_DURATIONS}",
    SCORE: "risk|risk_score|predicted_risk|linear_predictor|lp|partial_hazard|riesgo",
}
_LONGEST_DURATION = 1e8  # a larger number is a time stamp
_MOST_STRAYS = 2
_EVENT_WORDS = {"event", "dead", "died", "death", "deceased"}
_CENSORING_WORDS = {"cens", "censor", "censored", "censoring", "alive", "survived"}


def _holds_durations(cells: pl.Series, config: Config) -> bool:
    """Whether a column's first cells are lengths of time that differ, and not dates."""
    if cells.dtype.is_temporal():
        return cells.dtype == pl.Duration
    lengths = Extent.of(to_numbers(cells, config.decimal, ".").values)
    return 0 <= lengths.low < lengths.high < _LONGEST_DURATION


def _may_mark_events(label: str, heads: Mapping[str, pl.Series]) -> bool:
    """Whether a label is named for an event or for censoring, and its first cells hold two values at most."""
    words = _EVENT_WORDS | _CENSORING_WORDS
    is_named = re.fullmatch(_USUAL_NAMES[LABEL], column_key(label)) or words.intersection(name_words(label))
    columns = (cells for name, cells in heads.items() if column_key(name) == column_key(label))
    return bool(is_named) and all(not cells.dtype.is_nested() and _recurring_values(cells) <= 2 for cells in columns)


def _recurring_values(cells: pl.Series) -> int:
    """However they are spelled. One that comes once may be a total or a unit."""
    counts = Counter(key for key in map(class_key, to_text(cells).drop_nulls()) if key not in MISSING_WORDS)
    return len(counts) - min(sum(count == 1 for count in counts.values()), _MOST_STRAYS)


def _ask_unless_plain(label: str, durations: list[str]) -> None:
    """A `status` beside some `months` may be a classifier's label and one of its features."""
    duration = durations[0]
    is_plain = re.fullmatch(_SURE_EVENTS, column_key(label)) or re.fullmatch(_SURE_DURATIONS, column_key(duration))
    if len(durations) > 1 or not is_plain:
        raise InputError(
            f"{label!r} could be an event that was watched for as long as {duration!r} says. If so, pass --duration "
            f"{duration}, since the rows without it are censored. If every row's outcome is final, pass --task binary."
        )


class SurvivalInputs(TaskInputs):
    outcomes = Outcomes.CLASSES
    outputs = (SCORE,)
    roles = (DURATION,)
    examples: ClassVar[Mapping[str, Any]] = {"at": 365, "claim": {"c_index": 0.71}, "require": ["c_index>0.65"]}

    @classmethod
    def recognised(cls, heads: Mapping[str, pl.Series], config: Config, roles: Roles) -> Roles:
        """Unless an option asks for this task, it takes a label that is named like an event, beside a duration."""
        taken = set(map(column_key, [*roles.columns.values(), *config.feature]))

        def named(pattern: str) -> list[str]:
            return [name for name in heads if column_key(name) not in taken and re.fullmatch(pattern, column_key(name))]

        durations = [name for name in named(_USUAL_NAMES[DURATION]) if _holds_durations(heads[name], config)]
        has_label = roles.has(LABEL) or config.unlabelled or any(map(named, LONE_NAMES.label))
        candidates = {
            LABEL: [] if has_label else named(_USUAL_NAMES[LABEL]),
            DURATION: [] if roles.has(DURATION) else durations or named(_USUAL_NAMES[DURATION]),
            SCORE: [] if roles.of(*OUTPUT_KINDS) else named(_USUAL_NAMES[SCORE]),
        }
        found = roles
        for kind, names in candidates.items():
            if len(names) == 1:
                found = found.with_guess(Role(kind), names[0])
        options = config.of(SurvivalOptions)
        if not (config.task or options.duration or options.at):
            is_scored = (found.has(SCORE) or named(LONE_NAMES.score)) and not roles.stated(PREDICTION, PROBA)
            label = found.columns.get(Role(LABEL))
            if not (is_scored and label and durations and _may_mark_events(label, heads)):
                return roles
            _ask_unless_plain(label, durations)
        duration = found.columns.get(Role(DURATION), "")
        if duration in heads and heads[duration].dtype == pl.Duration:
            raise InputError(f"Column {duration!r} holds spans of time. Give them as numbers, such as of days.")
        return found

    def fit(self) -> Fit:
        is_asked_for = self.table.roles.has(DURATION) or self.table.config.of(SurvivalOptions).at
        return Fit.DECISIVE if is_asked_for else Fit.NONE

    def bind(self) -> BinaryBinding:
        table, options = self.table, self.table.config.of(ScoreOptions)
        sources = {role: role for role in table.roles.of(LABEL, SCORE)}
        if not table.roles.has(SCORE) and Role(PREDICTION) in table.roles.inferred:
            sources[Role(SCORE)] = Role(PREDICTION)
        sign = -1 if options.score_direction == "lower" else 1
        models = [self.model(index, sources) for index in model_indices(sources)]
        refuse(self._problems(models))
        if (score := sources.get(Role(SCORE))) and not table.extent(score):
            raise InputError(f"{table.place(score)} is empty on every row. Fill it with the model's risks.")
        classes = self._classes(options.positive)
        return BinaryBinding(
            sources=sources,
            models=[replace(model, scale=replace(model.scale, sign=sign)) for model in models],
            classes=classes.names,
            codes=classes.code_by_spelling(),
            stored={model.index: Stored.SCORE for model in models},
        )

    def _problems(self, models: list[Model]) -> Iterator[str]:
        table, config, duration = self.table, self.table.config, Role(DURATION)
        if config.scheduler:
            yield NO_CLUSTER
        if not table.roles.has(DURATION):
            yield f"{table.name}: no column is known to hold how long each row was followed. Name it with --duration."
        elif (shortest := table.extent(duration).low) < 0:
            yield f"{table.place(duration)} holds {shortest:g}, and no duration is negative. Correct such cells."
        names, thresholds = [model.name for model in models], config.of(ScoreOptions).threshold
        for name in thresholds:
            if name not in (*names, EVERY_MODEL):
                yield f"--threshold names the model {name!r}, and there is none. {suggestion(name, names)}"
        if thresholds and not config.of(SurvivalOptions).at:
            yield (
                "--threshold is judged by the events up to some time. Give that time with --at, or pass --task binary "
                "if no row is censored."
            )

    def _classes(self, positive: str | None) -> Classes:
        """The value that marks a censored row, and then the one that marks the event."""
        table, label = self.table, Role(LABEL)
        classes, place = Classes.of(table.words(label), [], "", set()), table.place(label)
        if table.was_read_as_numbers(label) or len(classes.shown) > 2:
            values = quoted(classes.names, 5) if classes.shown else "amounts"
            raise InputError(
                f"{place} holds {values}, and should only say whether the event was seen. The time goes in "
                "--duration. Competing risks are not audited: mark the other events as censored, or make one event of "
                "them all."
            )
        if positive is None and _CENSORING_WORDS.intersection(name_words(table.roles.columns[label])):
            raise InputError(
                f"{place} may mark the censored rows or the events. Name the value that means the event with "
                "--positive."
            )
        named = [key for key in classes.shown if key in _EVENT_WORDS]
        return classes.as_binary(named[0] if positive is None and len(named) == 1 else positive, place)
