"""The options that all tasks share, by topic."""

import datetime as dt
from collections.abc import Iterator
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field

from evalreport.core import limits
from evalreport.core.clock import now
from evalreport.core.options import (
    Answer,
    Claims,
    ClassColumns,
    Days,
    Name,
    Names,
    Options,
    Settings,
    Term,
    as_list,
    as_pairs,
    option,
)
from evalreport.core.partitions import Partition
from evalreport.core.rules import gate_parts
from evalreport.core.task import task_named


class Waiver(Settings):
    """A finding that a reviewer has accepted until a date."""

    check: str
    reason: str = Field(min_length=1)
    until: dt.date
    model: str | None = None


class TableOptions(Options):
    topic = "Tables, and labels that come later"

    tables: Names = option(
        None, "Files, patterns, folders, s3:// or database URLs, each optionally as PARTITION=TABLE.", []
    )
    config: Name | None = option(None, "The file that these options were read from.")
    query: str | None = option("SQL", "The query to run on a database.")
    where: str | None = option("EXPR", "Keep only the rows that meet this SQL condition.")
    labels: Name | None = option("TABLE", "A table of outcomes to join on --id.")
    labels_query: str | None = option("SQL", "The query to run where --labels is a database.")
    label_time: Name | None = option("COL", "When each row of --labels became known; the latest by --as-of wins.")
    default_label: Name | None = option("VALUE", "The outcome of a row that --labels does not list.")
    scheduler: str | None = option("ADDRESS", "A Dask scheduler whose workers read the files.")

    def conflicts(self) -> Iterator[str]:
        if self.labels_query and not self.labels:
            yield "--labels-query runs on the database of outcomes: pass --labels."
        if self.label_time and not self.labels:
            yield "--label-time is a column of the table of outcomes: pass --labels."
        if self.default_label is not None and not self.labels:
            yield "--default-label is for the rows that a table of outcomes does not list: pass --labels."
        if self.default_label is not None and not self.default_label.strip():
            yield "--default-label is empty. Give an outcome, such as 0."


class ReadingOptions(Options):
    topic = "Where a file could be read in two ways"

    sheet: Name | None = option("NAME", "The sheet of a workbook.")
    header: Answer | None = option("yes|no", "Whether the first row names the columns. With no, they are 1, 2, 3...")
    multiline: Answer | None = option("yes|no", "Whether a cell in quotes may span lines.")
    encoding: str | None = option("NAME", "The encoding of text files that are neither Unicode nor Windows-1252.")
    decimal: Literal[".", ","] | None = option("MARK", "The decimal mark, where 1,234 could be either.")
    date_order: Literal["dmy", "mdy", "ymd"] | None = option("ORDER", "dmy, mdy or ymd, where 01/02/2024 is unclear.")
    letter_case: Literal["keep", "ignore"] | None = option("RULE", "keep or ignore: whether c and C are two classes.")
    no_label: Names = option("VALUE", "A code that means no label, such as -100.", [])
    partition_value: Annotated[dict[str, Partition], BeforeValidator(as_pairs)] = option(
        "RAW=PARTITION", "What a value of the partition column means.", {}
    )

    def conflicts(self) -> Iterator[str]:
        try:
            "".encode(self.encoding or "utf-8")
        except (LookupError, ValueError):
            yield f"--encoding {self.encoding!r} is no text encoding. Name one such as cp1251, shift_jis or utf-16."


class ColumnOptions(Options):
    topic = "Columns"

    task: str | None = option("TASK", "The kind of model, where the table leaves it open.")
    label: Name | None = option("COL", "The true outcome.")
    score: Names = option("COL", "The positive class's probability or ranking score; one per model.", [])
    prediction: Names = option("COL", "The stored predicted class or number; one per model.", [])
    proba: ClassColumns = option("CLASS=COL", "A class's probability; one per class and model.", {})
    model_column: Name | None = option("COL", "Names each row's model, where models are stacked; --id pairs them.")
    model: Name | None = option("NAME", "The model under review among those; by default the first.")
    unlabelled: bool = option("", "The table has no label column yet: audit its outputs alone.", False)
    partition: Name | None = option("COL", "Says whether a row is train, validation or test.")
    weight: Name | None = option("COL", "Each row's sampling weight.")
    id: Name | None = option("COL", "Each row's id, to find repeated and shared rows.")
    entity: Name | None = option("COL", "The customer or patient behind a row, who may have several.")
    time: Name | None = option("COL", "Each row's date.")
    fold: Name | None = option("COL", "Each row's cross-validation fold.")
    repeat: Name | None = option("COL", "Each row's repeat of the cross-validation.")

    @property
    def proba_columns(self) -> dict[str, list[str]]:
        """For each class of `proba`, its column for each model."""
        return {name: as_list(columns) for name, columns in self.proba.items()}

    def conflicts(self) -> Iterator[str]:
        if self.task:
            task_named(self.task)
        if self.score and self.prediction and len(self.score) != len(self.prediction):
            yield "--score and --prediction pair up in order: give as many of one as of the other."
        if self.score and self.proba:
            yield "Give either --score or --proba, not both."
        yield from _too_many("score", self.score, limits.MODELS)
        yield from _too_many("prediction", self.prediction, limits.MODELS)
        if self.model and not self.model_column:
            yield "--model picks one of the models that are stacked in rows: pass --model-column."
        if self.model_column and any(
            len(given) > 1 for given in (self.score, self.prediction, *self.proba_columns.values())
        ):
            yield "With --model-column the models share columns. Name one --score, --prediction or set of --proba."
        yield from self._proba_conflicts()

    def _proba_conflicts(self) -> Iterator[str]:
        """One column for each class is the first model's, however many predictions there are."""
        counts = {name: len(columns) for name, columns in self.proba_columns.items()}
        if max(counts.values(), default=0) < 2:
            return
        most, fewest = max(counts, key=counts.__getitem__), min(counts, key=counts.__getitem__)
        if counts[most] != counts[fewest]:
            yield (
                f"--proba names {counts[most]} columns for the class {most!r}, and {counts[fewest]} for {fewest!r}. "
                "Give each class one column for each model, in the same order."
            )
        elif self.prediction and len(self.prediction) != counts[most]:
            yield "--proba and --prediction pair up in order: give as many columns for each class as predictions."
        for columns in self.proba_columns.values():
            yield from _too_many("proba", columns, limits.MODELS)


class SliceOptions(Options):
    topic = "Slices and features"

    slice: Names = option("COL", "A column whose groups each get their figures, such as region.", [])
    feature: Names = option("COL", "A column, or a pattern such as x_*, to search for weak spots and shifts.", [])
    categorical: Names = option("COL", "A slice or feature whose numbers name groups, such as stores.", [])
    numeric: Names = option("COL", "A slice whose numbers measure something, and are cut into ranges.", [])
    min_slice_rows: Annotated[int, Field(ge=1)] = option("N", "Slices and periods with fewer rows are pooled.", 10)

    def conflicts(self) -> Iterator[str]:
        yield from _too_many("slice", self.slice, limits.SLICE_COLUMNS)
        for column in {*self.categorical} & {*self.numeric}:
            yield f"{column!r} is given as both --categorical and --numeric. Drop one."


def _too_many(name: str, columns: list[str], most: int) -> Iterator[str]:
    if len(columns) > most:
        yield f"--{name} is given {len(columns)} times; the limit is {most}."
    if len(set(columns)) < len(columns):
        yield f"--{name} names one column twice. Name each once."


class PolicyOptions(Options):
    topic = "Claims, gates and checks"

    claim: Claims = option("NAME[=VALUE]", "A figure that the model's author reports, such as auc=0.91.", {})
    claims: Names = option(
        "FILE", "The author's classification_report, JSON of metrics, model card or MLflow run folder.", []
    )
    previous: Name | None = option("REPORT", "The earlier report, PDF or JSON, that this one answers.")
    response: dict[str, Name] = option(None, "The author's response to each finding, by its check's id.", {})
    require: Names = option("EXPR", "A gate, such as recall>=0.8 or roc_auc>baseline; exit 1 if it fails.", [])
    fail_on: Literal["error", "warning", "never"] = option(
        "LEVEL", "Exit 1 on a finding this grave: error, warning or never.", "never"
    )
    waive: list[Waiver] = option(None, "Findings to accept, each with a check, a reason and an expiry date.", [])
    limits: dict[str, dict[str, float]] = option(None, "Cut-offs to override, by check.", {})
    plugin: Names = option("FILE", "A Python file with checks or metrics of your own.", [])

    def conflicts(self) -> Iterator[str]:
        for expression in self.require:
            gate_parts(expression)
        if self.response and not self.previous:
            yield "`response` answers the findings of an earlier report: pass --previous."


class ScheduleOptions(Options):
    topic = "Windows and history"

    as_of: dt.date | None = option("DATE", "The day that windows count back from; today by default.")
    last_days: Annotated[Days, Field(ge=1)] | None = option(
        "DAYS", "Keep only the test rows of this many days of --time."
    )
    label_delay: Days | None = option("DAYS", "How long labels take. Younger rows are pending, labelled or not.")
    max_age: Days | None = option("DAYS", "A gate that fails if the newest row, or else file, is older.")
    history: Name | None = option("FILE", "A history database to consult and add to.")
    name: Name | None = option("JOB", "The job's name in the history; by default it follows from the table.")

    _today: dt.date | None = None  # the day of the run that is being replayed

    def replayed_on(self, day: dt.date) -> Self:
        """These options as on an earlier day. Unlike `as_of`, that sets no window."""
        options = self.model_copy()
        options._today = day
        return options

    @property
    def day(self) -> dt.date:
        """The day that windows and waivers count from."""
        return self.as_of or self._today or now().date()

    @property
    def has_window(self) -> bool:
        """Whether rows are sorted by their age on that day."""
        return bool(self.as_of or self.last_days or self.label_delay)

    def conflicts(self) -> Iterator[str]:
        if self.name and not self.history:
            yield "--name is the job's name in a history: pass --history."
        if self.last_days and self.label_delay and self.last_days <= self.label_delay:
            yield (
                f"last_days = {self.last_days} with label_delay = {self.label_delay} is a window that can never hold "
                "a row to judge: each row leaves it before its label counts. The window includes the delay, so set "
                f"last_days = {self.last_days + self.label_delay} to keep as many days of labelled rows."
            )


class ReportOptions(Options):
    topic = "Reports"

    output: Names = option("FILE", "A report to write: .pdf, .html, .json, .md, .xml or .csv; - prints JSON.", [])
    lang: Literal["en", "es"] = option("LANG", "The report's language: en or es.", "en")
    title: Name | None = option("TEXT", "The report's title.")
    headline: Names = option("METRIC", "A figure for page one, in place of the usual ones; at most five.", [])
    currency: Term | None = option("TEXT", "The unit of the costs, such as EUR.")
    model_name: Name | None = option(None, "The model's name.")
    model_version: Name | None = option(None, "Its version.")
    owner: Name | None = option(None, "Who answers for it.")
    intended_use: Name | None = option(None, "What it is for.")
    notes: Name | None = option(None, "Anything else that the reviewer should know.")
    reviewers: Names = option(None, "Who signs.", [])
    logo: Name | None = option(None, "A PNG, JPEG or SVG file.")
    paper: Annotated[Literal["a4", "letter"], BeforeValidator(lambda value: str(value).lower())] = option(
        "SIZE", "a4 or letter.", "a4"
    )
    templates: Name | None = option("FOLDER", "A folder with your own report.html.j2 or style.css.")

    def conflicts(self) -> Iterator[str]:
        if len(self.headline) > limits.HEADLINES:
            yield f"--headline is given {len(self.headline)} times, and page one holds {limits.HEADLINES}. Drop some."
