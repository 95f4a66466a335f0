"""The keywords of `audit`, for editors and type checkers. Generated: python tools/generate_options.py"""

# ruff: noqa: E501, RUF100
# fmt: off

import datetime as dt
from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypedDict

from evalreport.api.argument_types import Column, Columns, Name, Number, Table


class AuditOptions(TypedDict, total=False):
    """The options of an audit. None is the same as leaving one out."""

    # Reports
    output: Name | Sequence[Name] | None
    """A report to write: .pdf, .html, .json, .md, .xml or .csv; - prints JSON."""
    lang: Literal["en", "es"] | None
    """The report's language: en or es. Default: en."""
    title: Name | None
    """The report's title."""
    headline: Name | Sequence[Name] | None
    """A figure for page one, in place of the usual ones; at most five."""
    currency: Name | None
    """The unit of the costs, such as EUR."""
    model_name: Name | None
    """The model's name."""
    model_version: Name | None
    """Its version."""
    owner: Name | None
    """Who answers for it."""
    intended_use: Name | None
    """What it is for."""
    notes: Name | None
    """Anything else that the reviewer should know."""
    reviewers: Name | Sequence[Name] | None
    """Who signs."""
    logo: Name | None
    """A PNG, JPEG or SVG file."""
    paper: Literal["a4", "letter"] | None
    """a4 or letter. Default: a4."""
    templates: Name | None
    """A folder with your own report.html.j2 or style.css."""

    # Columns
    task: str | None
    """The kind of model, where the table leaves it open."""
    label: Column | None
    """The true outcome."""
    score: Columns | None
    """The positive class's probability or ranking score; one per model."""
    prediction: Columns | None
    """The stored predicted class or number; one per model."""
    proba: Columns | None
    """A class's probability; one per class and model."""
    model_column: Column | None
    """Names each row's model, where models are stacked; `id` pairs them."""
    model: Name | None
    """The model under review among those; by default the first."""
    unlabelled: bool | None
    """The table has no label column yet: audit its outputs alone."""
    partition: Column | None
    """Says whether a row is train, validation or test."""
    weight: Column | None
    """Each row's sampling weight."""
    id: Column | None
    """Each row's id, to find repeated and shared rows."""
    entity: Column | None
    """The customer or patient behind a row, who may have several."""
    time: Column | None
    """Each row's date."""
    fold: Column | None
    """Each row's cross-validation fold."""
    repeat: Column | None
    """Each row's repeat of the cross-validation."""

    # Claims, gates and checks
    claim: Mapping[Any, Name | None] | str | Sequence[str] | None
    """A figure that the model's author reports, such as auc=0.91."""
    claims: Name | Sequence[Name] | None
    """The author's classification_report, JSON of metrics, model card or MLflow run folder."""
    previous: Name | None
    """The earlier report, PDF or JSON, that this one answers."""
    response: Mapping[Any, Name] | None
    """The author's response to each finding, by its check's id."""
    require: Name | Sequence[Name] | None
    """A gate, such as recall>=0.8 or roc_auc>baseline; exit 1 if it fails."""
    fail_on: Literal["error", "warning", "never"] | None
    """Exit 1 on a finding this grave: error, warning or never. Default: never."""
    waive: Sequence[Mapping[str, Any]] | None
    """Findings to accept, each with a check, a reason and an expiry date."""
    limits: Mapping[Any, Mapping[Any, Number]] | None
    """Cut-offs to override, by check."""
    plugin: Name | Sequence[Name] | None
    """A Python file with checks or metrics of your own."""

    # Slices and features
    slice: Columns | None
    """A column whose groups each get their figures, such as region."""
    feature: Columns | None
    """A column, or a pattern such as x_*, to search for weak spots and shifts."""
    categorical: Columns | None
    """A slice or feature whose numbers name groups, such as stores."""
    numeric: Columns | None
    """A slice whose numbers measure something, and are cut into ranges."""
    min_slice_rows: Number | None
    """Slices and periods with fewer rows are pooled. Default: 10."""

    # Binary classifiers
    positive: Name | None
    """The positive class."""
    score_direction: Literal["higher", "lower"] | None
    """higher or lower: which end is positive. Default: higher."""
    threshold: Number | Mapping[Any, Number] | str | Sequence[str] | None
    """The cut in use: positive when score >= X."""
    positive_name: Name | None
    """What the report calls the positive class, such as default."""
    negative_name: Name | None
    """What it calls the other class, such as repaid."""
    action: Name | None
    """What is done with a flagged row, such as decline."""
    threshold_chosen_on: Literal["train", "validation", "test", "policy"] | None
    """Where its author chose it: train, validation, test or policy."""
    cost_fp: Number | Column | None
    """The cost of a false alarm: a number or a column."""
    cost_fn: Number | Column | None
    """The cost of a miss."""
    cost_tp: Number | Column | None
    """The cost of a hit; a gain is negative."""
    cost_tn: Number | Column | None
    """The cost of a correct rejection."""
    objective: Literal["cost", "f1", "youden"] | None
    """What the threshold serves: cost, f1 or youden."""
    min_recall: Number | str | None
    """The least recall that a threshold must reach."""
    min_precision: Number | str | None
    """The least precision that a threshold must reach."""
    max_flagged: Number | str | None
    """The largest share of rows that a threshold may flag."""
    prevalence: Number | str | None
    """The share of positives in deployment."""
    grade: Column | None
    """Rating grades: a slice that is ordered by risk, and back-tested."""

    # Work queues and rankings
    top_k: Number | Sequence[Number] | None
    """How many of the highest scores count: in a work queue, or in each group. The first is the main one."""

    # Classifiers that may decline
    abstain: bool | None
    """A prediction that is empty, or no label's class, is a refusal to answer."""

    # Fairness
    protected: Columns | None
    """A slice that is also judged for fairness, and the group to compare the others with."""
    favourable: Name | None
    """The decision that a person wants."""

    # Multiclass classifiers
    cost_matrix: Mapping[Any, Mapping[Any, Number] | str | Sequence[str]] | str | Sequence[str] | None
    """Multiclass: the cost of each predicted class, for each true class."""
    class_order: Name | Sequence[Name] | None
    """Classes that have an order, from one end to the other."""

    # Multilabel classifiers
    tag: Columns | None
    """The column that says whether a row truly has a label; one per label."""
    tag_prediction: Columns | None
    """The column that says whether it was predicted; one per label and model."""

    # Regressions and forecasts
    cost_over: Number | Column | None
    """The cost of each unit predicted too high."""
    cost_under: Number | Column | None
    """The cost of each unit predicted too low."""

    # Forecasts
    series: Column | None
    """Which series a row belongs to."""
    cutoff: Column | None
    """The last date that the model saw. `time` is the date forecast."""
    horizon: Column | None
    """How many steps ahead a row is forecast, from 1."""
    single_cutoff: bool | None
    """Each series was forecast at once, from the end of its train rows."""
    single_horizon: Number | None
    """How many steps ahead every row is forecast, where the cutoff moves with the date."""
    season: Number | None
    """The steps in a season, for the seasonal baseline and MASE. Default: 1."""
    quantile: Columns | None
    """A quantile of the model under review, as in 0.9=q90."""

    # Survival
    duration: Column | None
    """The time to the event, or to the end of follow-up if `label` shows none."""
    at: Number | None
    """The time that `score` is the risk by, in that unit."""

    # Rankings
    group: Column | None
    """The query or user that each list is for. `label` is the relevance."""
    item: Column | None
    """What is ranked, such as a document or a product."""

    # Tables, and labels that come later
    tables: Name | Sequence[Name] | None
    """Files, patterns, folders, s3:// or database URLs, each optionally as PARTITION=TABLE."""
    config: Name | None
    """The file that these options were read from."""
    query: str | None
    """The query to run on a database."""
    where: str | None
    """Keep only the rows that meet this SQL condition."""
    labels: Table | None
    """A table of outcomes to join on `id`."""
    labels_query: str | None
    """The query to run where `labels` is a database."""
    label_time: Column | None
    """When each row of `labels` became known; the latest by `as_of` wins."""
    default_label: Name | None
    """The outcome of a row that `labels` does not list."""
    scheduler: str | None
    """A Dask scheduler whose workers read the files."""

    # Windows and history
    as_of: dt.date | str | None
    """The day that windows count back from; today by default."""
    last_days: Number | str | None
    """Keep only the test rows of this many days of `time`."""
    label_delay: Number | str | None
    """How long labels take. Younger rows are pending, labelled or not."""
    max_age: Number | str | None
    """A gate that fails if the newest row, or else file, is older."""
    history: Name | None
    """A history database to consult and add to."""
    name: Name | None
    """The job's name in the history; by default it follows from the table."""

    # Where a file could be read in two ways
    sheet: Name | None
    """The sheet of a workbook."""
    header: Literal["yes", "no"] | bool | None
    """Whether the first row names the columns. With no, they are 1, 2, 3..."""
    multiline: Literal["yes", "no"] | bool | None
    """Whether a cell in quotes may span lines."""
    encoding: str | None
    """The encoding of text files that are neither Unicode nor Windows-1252."""
    decimal: Literal[".", ","] | None
    """The decimal mark, where 1,234 could be either."""
    date_order: Literal["dmy", "mdy", "ymd"] | None
    """dmy, mdy or ymd, where 01/02/2024 is unclear."""
    letter_case: Literal["keep", "ignore"] | None
    """keep or ignore: whether c and C are two classes."""
    no_label: Name | Sequence[Name] | None
    """A code that means no label, such as -100."""
    partition_value: Mapping[Any, Literal["train", "validation", "test"]] | str | Sequence[str] | None
    """What a value of the partition column means."""
