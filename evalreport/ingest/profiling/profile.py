"""What the first pass over the tables yields: each block's parsed cells, and a profile of them all."""

from collections import Counter
from dataclasses import dataclass, field

from evalreport.core.roles import Role
from evalreport.data.moments import Extent
from evalreport.data.rows import Array, merge
from evalreport.ingest.cells.words import Words
from evalreport.ingest.formats.table import Repairs
from evalreport.ingest.sources.source import Source


@dataclass(frozen=True)
class Fault:
    """A cell with something wrong. It stands for `count` cells with the same thing wrong."""

    source: Source
    row: int
    role: Role
    cell: str
    what: str  # the rest of a sentence that starts with the cell
    count: int = 1


@dataclass(frozen=True)
class TableProfile:
    """A summary of the columns that have roles. The profiles of blocks add up to that of the table.

    A column may be read as words in one block and as numbers in another, and then has both summaries.
    """

    rows: int = 0
    words: dict[Role, Counter[str]] = field(default_factory=dict)  # the rows with each value, of cells read as words
    footnotes: Counter[str] = field(default_factory=Counter)  # the labels of rows with no output, which `words` lacks
    extents: dict[Role, Extent] = field(default_factory=dict)  # of cells read as plain numbers
    dates: dict[Role, Extent] = field(default_factory=dict)  # of times that are written as dates, in seconds
    not_digit_dates: frozenset[Role] = frozenset()  # times with a plain number that is not a date like 20240131
    float32: frozenset[Role] = frozenset()  # numbers that are stored in single precision
    repairs: Repairs = field(default_factory=Repairs)
    matched: int = 0  # the rows that found their label in the table of labels
    unmatched: int = 0  # those whose id it lacks
    numeric_labels: int = 0  # the labels that were read as numbers, and are not empty
    without_label_column: int = 0  # the rows of tables that lack it
    faults: tuple[Fault, ...] = ()

    def __add__(self, other: "TableProfile") -> "TableProfile":
        return TableProfile(
            rows=self.rows + other.rows,
            words=merge(self.words, other.words),
            footnotes=self.footnotes + other.footnotes,
            extents=merge(self.extents, other.extents),
            dates=merge(self.dates, other.dates),
            not_digit_dates=self.not_digit_dates | other.not_digit_dates,
            float32=self.float32 | other.float32,
            repairs=self.repairs + other.repairs,
            matched=self.matched + other.matched,
            unmatched=self.unmatched + other.unmatched,
            numeric_labels=self.numeric_labels + other.numeric_labels,
            without_label_column=self.without_label_column + other.without_label_column,
            faults=self.faults + other.faults,
        )


@dataclass(frozen=True)
class ParsedBlock:
    """Consecutive rows of one table, with each role's cells as numbers, keys or words."""

    source: Source
    start: int  # the table's row at which the block starts
    kept: Array | None  # where rows were skipped, the positions in the block of the others
    columns: dict[Role, Array | Words]
    profile: TableProfile

    @property
    def length(self) -> int:
        return self.profile.rows

    def row(self, index: int) -> int:
        """The table's row for a position in the columns."""
        return self.start + int(index if self.kept is None else self.kept[index])

    def array(self, role: Role) -> Array:
        """The column of a role that is never read as words."""
        column = self.columns[role]
        assert not isinstance(column, Words)
        return column
