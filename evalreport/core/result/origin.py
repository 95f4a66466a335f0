"""The facts of the table, and where a result came from."""

from typing import Any, Literal

from pydantic import Field

from evalreport.core.result.figures import Part


class RowCounts(Part):
    """`read` is the sum of `used`, `excluded`, `pending`, `outside_window`, `filtered` and `other_models`."""

    read: int
    used: int
    excluded: int
    pending: int = 0
    outside_window: int = 0
    filtered: int = 0  # by --where
    other_models: int = 0  # where models are stacked in rows: the rows of all but the one under review
    unmatched_predictions: int = 0
    unmatched_labels: int = 0


class Tally(Part):
    """A number of rows in a partition, such as those that lack a column."""

    what: str
    partition: str | None
    rows: int


class PartitionFacts(Part):
    name: str
    rows: int
    classes: list[int] = []
    duplicate_ids: int | None = None
    entities: int | None = None
    first: str | None = None
    last: str | None = None


class Data(Part):
    roles: list[tuple[str, str]]
    classes: list[str]
    positive: str | None
    judged: str
    partitions: list[PartitionFacts]
    exclusions: list[Tally]
    missing: list[Tally]
    dated: bool = False  # `newest` is a row's date, not a file's
    newest: str | None = None
    test_digest: str | None = None
    baseline: str | None = None  # its name among the models, where the rows chose it and not the task


class Input(Part):
    name: str
    sha256: str
    partition: str | None = None


class Provenance(Part):
    created: str
    inputs: list[Input]
    config: dict[str, Any]
    versions: dict[str, str]
    command: str


class Context(Part):
    lang: Literal["en", "es"] = "en"
    paper: Literal["a4", "letter"] = "a4"
    title: str | None = None
    model_name: str | None = None
    model_version: str | None = None
    owner: str | None = None
    intended_use: str | None = None
    notes: str | None = None
    reviewers: list[str] = []
    logo: str | None = Field(None, pattern=r"^data:image/[a-z+]+;base64,[A-Za-z0-9+/=]*$")


class BatchRun(Part):
    """The job of a batch that a result is a run of, and the day that it audited."""

    job: str
    day: str
