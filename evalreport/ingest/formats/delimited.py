"""CSV and its relatives, as people save them."""

import io
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice

import polars as pl

from evalreport.core import limits
from evalreport.core.config import Config
from evalreport.core.errors import InputError
from evalreport.data.parallel import streamed
from evalreport.ingest.cells.sets import holds_sets
from evalreport.ingest.formats.dialect import Line, LineError, each_alone
from evalreport.ingest.formats.header import is_number
from evalreport.ingest.formats.non_rows import without_non_rows
from evalreport.ingest.formats.table import Block, Repairs, Table, numbered
from evalreport.ingest.formats.text import Opener, text_blocks
from evalreport.ingest.formats.top import Top
from evalreport.ingest.formats.totals import is_total_word

_HEAD_BYTES = 1 << 18


class DelimitedTable(Table):
    """Polars parses each block. One that it refuses or may have misread is parsed again, record by record."""

    options = ("encoding", "header", "multiline")

    def __init__(self, name: str, opener: Opener, config: Config) -> None:
        self._opener, self._encoding = opener, config.encoding
        sample = next(text_blocks(opener, name, config.encoding, _HEAD_BYTES), b"")
        self._top = top = Top.of(name, _lines(sample), config)
        self._dialect = top.dialect
        super().__init__(name, top.header, _frame(top.records, len(top.header)).fill_null(""))
        self.has_header = config.header != "no"
        self.usual_decimal = None if top.dialect.separator == ";" else "."

    def blocks(self, columns: Sequence[int], numbers: Sequence[int] = ()) -> Iterator[Block]:
        text: dict[str, pl.DataType] = dict.fromkeys(self.head.columns, pl.String())
        typed = text | {str(column): pl.Float64() for column in numbers if self._holds_fractions(column)}
        # Polars takes the width from the first line, so a second try brings a whole line of its own.
        whole_line = self._dialect.separator.join(text).encode() + b"\n"

        def parse(body: bytes) -> Block:
            frame, stray_quotes = self._parsed(body, typed, has_header=False), 0
            frame = self._parsed(whole_line + body, text, has_header=True) if frame is None else frame
            if frame is None or self._may_be_misread(frame, body):
                frame, stray_quotes = self._parsed_slowly(body)
            self._require_whole_last_row(body)
            block = Block(frame, frame.height, repairs=Repairs(stray_quotes=stray_quotes))
            header = self.columns if self.has_header else None
            return without_non_rows(block, header, columns[0], self._empty_sets(frame, body))

        return numbered(streamed(parse, self._bodies(), ahead=1))

    @cached_property
    def _holds_only_sets(self) -> bool:
        """Whether the columns hold sets of labels such as `A|B`, where an empty cell is the empty set."""
        head = self.head
        if head.width > limits.MODELS + 1:
            return False
        return any(map(holds_sets, head)) and all((column == "").any() or holds_sets(column) for column in head)

    def _empty_sets(self, frame: pl.DataFrame, body: bytes) -> list[int]:
        """The rows that have no label and are predicted none. Unlike a blank line, they have their separators."""
        are_text = all(column.dtype == pl.String for column in frame)
        if not (are_text and all((column.fill_null("") == "").any() for column in frame) and self._holds_only_sets):
            return []
        separator, lines = self._dialect.separator.encode(), body.splitlines()
        if len(lines) != frame.height:
            return []
        return [row for row, line in enumerate(lines) if separator in line and not line.strip(b' "' + separator)]

    def _bodies(self) -> Iterator[bytes]:
        """The text below the header, in blocks."""
        for index, block in enumerate(text_blocks(self._opener, self.name, self._encoding)):
            block = block.replace(b"\t", b" ") if self._top.is_trec else block
            above = self._top.lines_above if index == 0 else 0
            yield b"".join(block.split(b"\n", above)[above:]) if above else block

    def _holds_fractions(self, column: int) -> bool:
        """Whether a column starts with numbers, not all whole. Whole ones stay text, to keep `01` and `1` apart."""
        values = self.head[str(column)].replace("", None).drop_nulls()
        numbers = values.cast(pl.Float64, strict=False)
        return not numbers.null_count() and (numbers != numbers.round()).any()

    def _parsed(self, body: bytes, schema: dict[str, pl.DataType], has_header: bool) -> pl.DataFrame | None:
        """A block as Polars reads it, or None if it cannot."""
        separator = self._dialect.separator
        if self._top.is_padded and (separator == " " or b'"' in body):
            return None
        try:
            return pl.read_csv(body, separator=separator, schema=schema, has_header=has_header)
        except pl.exceptions.PolarsError:
            return None

    def _may_be_misread(self, frame: pl.DataFrame, body: bytes) -> bool:
        """Whether quotes may have swallowed rows or cells, or a gap between spaces may have moved them."""
        separator, is_short = self._dialect.separator, frame[:, -1].is_null()
        if separator == " " and is_short.any():
            return True
        if b'"' not in body:
            return False
        lines = body.count(b"\n") + (not body.endswith(b"\n"))
        texts = [column for column in frame if column.dtype == pl.String]
        if lines != frame.height:
            spanning = (column.filter(column.str.contains("\n", literal=True)) for column in texts)
            cells = pl.concat([pl.Series(dtype=pl.String), *spanning])
            breaks, separators = (cells.str.count_matches(mark, literal=True) for mark in ("\n", separator))
            if self._dialect.multiline == "no" or frame.height + breaks.sum() != lines:
                return True
            if (2 * separators >= breaks * (frame.width - 1)).any():
                return True
        return any(column.filter(is_short).str.contains(separator, literal=True).any() for column in texts)

    def _parsed_slowly(self, body: bytes) -> tuple[pl.DataFrame, int]:
        """A block as the dialect splits it, and the number of its stray quotes."""
        try:
            records = list(self._dialect.records(_lines(body)))
        except LineError:
            records = None
        if records is None or any(any(record.cells[len(self.columns) :]) for record in records):
            raise self._first_fault()
        frame = _frame([record.cells for record in records], len(self.columns))
        return frame, sum(record.has_stray_quote for record in records)

    def _first_fault(self) -> InputError:
        """The error for the first lines that cannot be split. A block does not know its lines, so all are read."""
        width, long = len(self.columns), []
        for record in self._records():
            if any(record.cells[width:]):
                long.append(str(record.number + 1))
            if len(long) == 5:
                break
        return InputError(
            f"{self.name}, line {', '.join(long)}: more fields than the header's {width}. "
            f"Put quotes around cells that hold {self._dialect.separator!r}."
        )

    def _require_whole_last_row(self, body: bytes) -> None:
        """Refuses a last line that has neither its end nor all its cells: the file was cut short."""
        last = body[body.rfind(b"\n") + 1 :].decode(errors="ignore")
        if not last.strip() or self._top.has_short_rows or last.count('"') % 2:
            return
        [cells] = each_alone([last], self._dialect.separator)
        is_row = (len(cells) > 1 or is_number(cells[0])) and not is_total_word(cells[0])
        if is_row and len(cells) < len(self.columns):
            raise InputError(
                f"{self.name}: ends in the middle of a row. Check that the file is whole, or end its last line."
            )

    def _records(self) -> Iterator[Line]:
        """Each record below the header, with its line in the file."""
        start = self._top.lines_above
        for lines in map(_lines, self._bodies()):
            try:
                for record in self._dialect.records(lines):
                    yield record._replace(number=start + record.number)
            except LineError as error:
                raise InputError(f"{self.name}, line {start + error.line + 1}: {error}.") from error
            start += len(lines)

    def places(self, rows: Sequence[int]) -> list[str]:
        wanted = set(rows)
        records = enumerate(islice(self._records(), max(rows) + 1))
        lines = {row: record.number for row, record in records if row in wanted}
        return [f"line {lines.get(row, self._top.lines_above + row) + 1}" for row in rows]


def _lines(body: bytes) -> list[str]:
    return list(io.StringIO(body.decode(), newline="\n"))


def _frame(records: Sequence[list[str]], width: int) -> pl.DataFrame:
    cells = [[cell or None for cell in (record + [""] * width)[:width]] for record in records]
    return pl.DataFrame(cells, dict.fromkeys(map(str, range(width)), pl.String), orient="row")
