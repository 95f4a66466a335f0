"""What every format is read into."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import astuple, dataclass, replace
from functools import partial
from itertools import takewhile
from operator import add

import numpy as np
import polars as pl

from evalreport.core import limits
from evalreport.core.errors import InputError
from evalreport.data.rows import Array, merged
from evalreport.ingest.cells.keys import text_hashes, to_text
from evalreport.ingest.cells.names import SPACES, column_key
from evalreport.ingest.cells.numbers import decimal_mark, to_numbers
from evalreport.ingest.formats.totals import Sums, ends_in_counts, total_rows

HEAD_ROWS = 1_000


@dataclass(frozen=True)
class Repairs:
    """Counts of what was not read as it stands, each of which the report notes."""

    totals: int = 0  # rows skipped
    headers: int = 0  # repeats of the header that were skipped
    stray_quotes: int = 0  # read as text
    filtered: int = 0  # rows that --where leaves out
    other_models: int = 0  # rows that are not those of the model under review

    def __add__(self, other: "Repairs") -> "Repairs":
        return Repairs(*map(add, astuple(self), astuple(other)))


NO_REPAIRS = Repairs()


@dataclass(frozen=True)
class Block:
    """Consecutive rows. Columns are named by position, since users' names may repeat or look like patterns."""

    frame: pl.DataFrame  # at least the columns asked for, without the rows that hold no prediction
    length: int  # with those rows
    start: int = 0  # the table's row at which the block starts
    kept: Array | None = None  # the positions of the frame's rows in the block, where some are skipped
    repairs: Repairs = NO_REPAIRS

    def only(self, is_kept: Array, counted_as: Repairs = NO_REPAIRS) -> "Block":
        """The block with just these rows of the frame."""
        if is_kept.all():
            return self
        kept = np.flatnonzero(is_kept) if self.kept is None else self.kept[is_kept]
        return replace(self, frame=self.frame.filter(is_kept), kept=kept, repairs=self.repairs + counted_as)

    def without(self, rows: Array | list[int], counted_as: Repairs = NO_REPAIRS) -> "Block":
        """The block without the frame's rows at these positions."""
        if not len(rows):
            return self
        is_kept = np.ones(self.frame.height, bool)
        is_kept[rows] = False
        return self.only(is_kept, counted_as)


def numbered(blocks: Iterable[Block]) -> Iterator[Block]:
    """All of a table's blocks, each with its `start`."""
    start = 0
    for block in blocks:
        yield replace(block, start=start)
        start += block.length


@dataclass(frozen=True)
class Selection:
    """The columns that an audit reads, by their positions."""

    columns: Sequence[int]
    numbers: Sequence[int]  # those whose text may be parsed, with a decimal point
    amounts: Sequence[int]  # those that a row of totals would sum: the label and the outputs
    decimal: str | None  # the decimal mark of the amounts


class Table(ABC):
    """An open table of any format. Its first rows are at hand as `head`, and the rest are read in blocks."""

    options: tuple[str, ...] = ()  # those that bear on this format alone
    usual_decimal: str | None = "."  # where no cell tells; None if the format does not either
    has_header = True

    def __init__(self, name: str, columns: Sequence[str], head: pl.DataFrame) -> None:
        if not columns:
            raise InputError(f"{name}: is empty. Give a table with named columns and rows.")
        if len(columns) > limits.COLUMNS:
            raise InputError(f"{name}: has {len(columns):,} columns; the limit is {limits.COLUMNS:,}. Drop some.")
        self.name = name
        self.columns = [column.strip(SPACES) for column in columns]
        self.head = head
        self.positions: dict[str, list[int]] = {}
        for position, column in enumerate(self.columns):
            self.positions.setdefault(column_key(column), []).append(position)

    @abstractmethod
    def blocks(self, columns: Sequence[int], numbers: Sequence[int] = ()) -> Iterator[Block]:
        """All rows of these columns. Text in the columns `numbers` may be parsed, with a decimal point."""

    @property
    def divisible_rows(self) -> int:
        """How many rows it has, if workers can each read a share of them; else 0."""
        return 0

    def places(self, rows: Sequence[int]) -> list[str]:
        """Where a person finds these rows."""
        return [f"row {row + 1}" for row in rows]

    def decimal_in(self, columns: Sequence[int]) -> str | None:
        """The decimal mark that these columns of numbers show, or else the format's."""
        return (decimal_mark(self.head[:, list(dict.fromkeys(columns))]) if columns else None) or self.usual_decimal

    def blocks_without_totals(self, selection: Selection) -> Iterator[Block]:
        """As `blocks`, but for rows of totals."""
        return self.without_totals(self.blocks(selection.columns, selection.numbers), selection)

    def without_totals(self, blocks: Iterable[Block], selection: Selection) -> Iterator[Block]:
        """These blocks, which reach to the table's end, without the rows of totals in the last."""
        decimal = selection.decimal
        summed = [str(column) for column in selection.amounts if _holds_numbers(self.head[str(column)], decimal)]

        def amounts(block: Block) -> Array:
            found = [to_numbers(block.frame[name], None, decimal).values for name in summed]
            return np.array(found).reshape(len(summed), block.frame.height).T

        def sums_above(row: int) -> Sums:
            above = takewhile(lambda block: block.start < row, self.blocks(selection.columns, selection.numbers))
            return merged(Sums.of(amounts(block)) for block in above)

        last = None
        for block in blocks:
            if last is not None:
                yield last
            last = block
        if last is not None:
            totals = total_rows(last.frame, amounts(last), partial(sums_above, last.start) if last.start else None)
            words = last.frame.select([] if summed else [str(column) for column in selection.amounts])
            if not totals and ends_in_counts(words, last.start + last.frame.height):
                totals = [last.frame.height - 1]
            yield last.without(totals, Repairs(totals=len(totals)))


def _holds_numbers(head: pl.Series, decimal: str | None) -> bool:
    if head.dtype != pl.String:
        return head.dtype.is_numeric()
    return 2 * np.isfinite(to_numbers(head.head(20), None, decimal).values).sum() > len(head.head(20))


def digest_of(table: Table, columns: Sequence[int]) -> str:
    """The SHA-256 of the used columns, for a table that is no file."""
    digest = hashlib.sha256()
    for block in table.blocks(columns):
        for series in block.frame.select(map(str, columns)):
            is_number = series.dtype.is_float() or series.dtype.is_integer()
            digest.update((series if is_number else text_hashes(to_text(series))).to_numpy().data)
    return digest.hexdigest()
