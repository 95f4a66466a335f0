"""Tables whose columns have types already: frames, Parquet and Arrow files, JSON, and the rows of queries."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce

import polars as pl

from evalreport.core import limits
from evalreport.ingest.formats.table import HEAD_ROWS, Block, Selection, Table, numbered

BLOCK_CELLS = 1_500_000
_ROW_GROUP = 1 << 17
Pieces = Callable[[], Iterator[pl.LazyFrame]]


class TypedTable(Table):
    """A table that is stored in pieces with one schema. Its blocks do not depend on where the pieces part."""

    def __init__(self, name: str, pieces: Pieces) -> None:
        self._pieces = pieces
        columns = list(_flat_columns(pieces))
        self._cells = [column.cells.alias(str(position)) for position, column in enumerate(columns)]
        heads = (piece.select(self._cells).head(HEAD_ROWS).collect() for piece in pieces())
        super().__init__(name, [column.name for column in columns], next(_recut(heads, HEAD_ROWS)))

    def blocks(self, columns: Sequence[int], numbers: Sequence[int] = ()) -> Iterator[Block]:
        frames = _recut(self._frames(columns), _block_rows(columns))
        return numbered(Block(frame, frame.height) for frame in frames if frame.height)

    def _frames(self, columns: Sequence[int]) -> Iterator[pl.DataFrame]:
        """These columns, in frames of any size that fits in memory."""
        return (piece.collect(engine="in-memory") for piece in self._selected(columns))

    def _selected(self, columns: Sequence[int]) -> Iterator[pl.LazyFrame]:
        return (piece.select(self._cells[column] for column in columns) for piece in self._pieces())


class FrameTable(TypedTable):
    """A frame or a scan, which is read by slices."""

    def __init__(self, name: str, frame: pl.LazyFrame) -> None:
        self._frame = frame
        super().__init__(name, lambda: iter([frame]))

    @cached_property
    def _height(self) -> int:
        return self._frame.select(pl.len()).collect().item()

    def blocks(self, columns: Sequence[int], numbers: Sequence[int] = ()) -> Iterator[Block]:
        return self.blocks_in(Share(0, 1), columns)

    def blocks_in(self, share: "Share", columns: Sequence[int]) -> Iterator[Block]:
        [wanted], rows = self._selected(columns), _block_rows(columns)
        for start in share.of(range(0, self._height, rows)):
            frame = wanted.slice(start, rows).collect(engine="in-memory")
            yield Block(frame, frame.height, start)


class ScannedFile(FrameTable):
    """A Parquet or Arrow file that is read where it lies, so that workers can each read a share of it."""

    @property
    def divisible_rows(self) -> int:
        return self._height


class FilteredScan(TypedTable):
    """A scan with a filter. Each slice of it would read all the rows before it, so it is streamed once instead."""

    def __init__(self, name: str, frame: pl.LazyFrame) -> None:
        super().__init__(name, lambda: iter([frame]))

    def _frames(self, columns: Sequence[int]) -> Iterator[pl.DataFrame]:
        [wanted] = self._selected(columns)
        return wanted.collect_batches(chunk_size=_block_rows(columns))


@dataclass(frozen=True)
class Share:
    """One of several equal runs of a table's blocks."""

    index: int
    count: int

    def of(self, blocks: range) -> range:
        return blocks[len(blocks) * self.index // self.count : len(blocks) * (self.index + 1) // self.count]


class SharedOutTable(Table):
    """A share of a table. Rows keep their places, and the `head` is the whole table's."""

    def __init__(self, whole: FrameTable, share: Share) -> None:
        super().__init__(whole.name, whole.columns, whole.head)
        self._whole, self._share = whole, share

    def blocks(self, columns: Sequence[int], numbers: Sequence[int] = ()) -> Iterator[Block]:
        return self._whole.blocks_in(self._share, columns)

    def blocks_without_totals(self, selection: Selection) -> Iterator[Block]:
        blocks, is_last = self.blocks(selection.columns), self._share.index == self._share.count - 1
        return self._whole.without_totals(blocks, selection) if is_last else blocks


def common_schema(schemas: Iterable[pl.Schema]) -> pl.Schema:
    """Every column of some pieces, each with a type that holds its cells in all of them."""
    frames = (pl.DataFrame(schema=schema) for schema in schemas)
    return reduce(lambda *pair: pl.concat(pair, how="diagonal_relaxed"), frames).schema


def _block_rows(columns: Sequence[int]) -> int:
    """Wide tables take more cells at a time, since a slice decodes whole row groups."""
    return max(BLOCK_CELLS // len(columns), min(_ROW_GROUP, 10 * BLOCK_CELLS // len(columns)))


def _recut(frames: Iterable[pl.DataFrame], rows: int) -> Iterator[pl.DataFrame]:
    """The rows of the frames, so many at a time. The last frame has the rest, which may be none."""
    rest = None
    for frame in frames:
        rest = frame if rest is None else rest.vstack(frame)
        while rest.height >= rows:
            yield rest.head(rows).rechunk()
            rest = rest.slice(rows)
    if rest is not None:
        yield rest.rechunk()


@dataclass(frozen=True)
class _Column:
    name: str
    cells: pl.Expr


def _flat_columns(pieces: Pieces) -> Iterator[_Column]:
    """Puts times into UTC, and spreads BigQuery's lists of label and probability over columns named `name[label]`."""
    for position, (name, dtype) in enumerate(next(pieces()).collect_schema().items()):
        cells, inner = pl.nth(position), getattr(dtype, "inner", None)
        if isinstance(dtype, pl.Datetime) and dtype.time_zone:
            yield _Column(name, cells.cast(pl.Int64).cast(pl.Datetime(dtype.time_unit)))
        elif isinstance(dtype, pl.BaseExtension):
            yield _Column(name, cells.ext.storage())
        elif isinstance(inner, pl.Struct) and {"label", "prob"} <= inner.to_schema().keys():
            yield from _probabilities(name, cells.cast(pl.List(inner)), pieces)
        else:
            yield _Column(name, cells)


def _probabilities(name: str, lists: pl.Expr, pieces: Pieces) -> Iterator[_Column]:
    """A column for each label that is in any of these lists."""
    label = pl.element().struct.field("label").cast(pl.String)
    found = pl.concat(piece.select(lists.list.eval(label).explode().unique()).collect() for piece in pieces())
    for item in found.to_series().drop_nulls().unique().sort().head(limits.COLUMNS + 1):
        probability = pl.element().filter(label == item).struct.field("prob")
        yield _Column(f"{name}[{item}]", lists.list.eval(probability).list.first())
