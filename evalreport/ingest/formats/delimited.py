"""CSV and its relatives, as people save them."""

import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice

import polars as pl

from evalreport.core import limits
from evalreport.core.config import Config
from evalreport.core.errors import InputError
from evalreport.data.parallel import streamed
from evalreport.ingest.cells.sets import holds_sets
from evalreport.ingest.formats.dialect import (
    Dialect,
    Line,
    LineError,
    csv_reader,
    each_alone,
    find_separator,
    line_cells,
)
from evalreport.ingest.formats.header import RowPattern, is_number, numbered_columns, require_header
from evalreport.ingest.formats.non_rows import without_non_rows
from evalreport.ingest.formats.table import HEAD_ROWS, Block, Repairs, Table, numbered
from evalreport.ingest.formats.text import Opener, text_blocks
from evalreport.ingest.formats.totals import is_total_word
from evalreport.ingest.formats.trec import trec_columns

_TITLE_LINES = 60
_HEAD_BYTES = 1 << 18


class DelimitedTable(Table):
    options = ("encoding", "header", "multiline")
    _is_trec = False  # any mix of tabs and spaces then parts the fields

    def __init__(self, name: str, opener: Opener, config: Config) -> None:
        self.name, self._opener, self._encoding = name, opener, config.encoding
        sample = next(text_blocks(opener, name, config.encoding, _HEAD_BYTES), b"").decode(errors="ignore")
        if not sample.strip():
            raise InputError(f"{name}: is empty. Give a table with a header and rows.")
        lines = list(islice(io.StringIO(sample, newline="\n"), _TITLE_LINES + HEAD_ROWS))
        trec = None if config.header else trec_columns(lines[:_TITLE_LINES], bool(config.labels))
        if trec:
            separator, start, header, self._header_lines = " ", 0, trec, 0
            self._is_trec, lines = True, [line.replace("\t", " ") for line in lines]
        else:
            separator, start = find_separator(lines[:_TITLE_LINES], config)
            header, self._header_lines = _header(lines, start, separator, config)
        body = lines[self._header_lines :]
        alone = [record for record in each_alone(body[:200], separator) if any(record)]
        if not trec:
            require_header(name, [*each_alone(lines[:start], separator), header], alone, config)
        header = _widened(header, alone, lines[start].startswith('"') or separator in " \t")
        rows = RowPattern.of([line_cells(line, separator, len(header)) for line in body[:200]], len(header))
        self._dialect = Dialect(separator, lines[start], rows, config.multiline)
        self._padded = bool(re.search(rf'{re.escape(separator)} +"| {{2}}', "".join(lines[start : start + 50])))
        records = []
        with suppress(LineError):  # the sample may end within a record; a real fault is named with the rows
            for record in self._dialect.records(body):
                records += [record.cells] * any(record.cells)
        self._has_short_rows = sum(len(record) < len(header) for record in records) > 1
        super().__init__(name, header, _frame(records, len(header)).fill_null(""))
        self.has_header, self.usual_decimal = config.header != "no", None if separator == ";" else "."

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
            block = block.replace(b"\t", b" ") if self._is_trec else block
            yield b"".join(block.split(b"\n", self._header_lines)[self._header_lines :]) if index == 0 else block

    def _holds_fractions(self, column: int) -> bool:
        """Whole numbers stay text, so that `01` and `1` stay apart."""
        values = self.head[str(column)].replace("", None).drop_nulls()
        numbers = values.cast(pl.Float64, strict=False)
        return not numbers.null_count() and (numbers != numbers.round()).any()

    def _parsed(self, body: bytes, schema: dict[str, pl.DataType], has_header: bool) -> pl.DataFrame | None:
        separator = self._dialect.separator
        if self._padded and (separator == " " or b'"' in body):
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
        """For what Polars refuses or may misread. Also counts the stray quotes."""
        try:
            records = list(self._dialect.records(_lines(body)))
        except LineError:
            records = None
        if records is None or any(any(record.cells[len(self.columns) :]) for record in records):
            raise self._first_fault()
        frame = _frame([record.cells for record in records], len(self.columns))
        return frame, sum(record.has_stray_quote for record in records)

    def _first_fault(self) -> InputError:
        """Reads from the top, since a block does not know on which line it starts."""
        width, long = len(self.columns), []
        for record in self._records():
            long += [str(record.number + 1)] * any(record.cells[width:])
            if len(long) == 5:
                break
        return InputError(
            f"{self.name}, line {', '.join(long)}: more fields than the header's {width}. "
            f"Put quotes around cells that hold {self._dialect.separator!r}."
        )

    def _require_whole_last_row(self, body: bytes) -> None:
        """A last line that has neither its end nor all its cells is the sign of a file that was cut short."""
        last = body[body.rfind(b"\n") + 1 :].decode(errors="ignore")
        if not last.strip() or self._has_short_rows or last.count('"') % 2:
            return
        [cells] = each_alone([last], self._dialect.separator)
        is_row = (len(cells) > 1 or is_number(cells[0])) and not is_total_word(cells[0])
        if is_row and len(cells) < len(self.columns):
            raise InputError(
                f"{self.name}: ends in the middle of a row. Check that the file is whole, or end its last line."
            )

    def _records(self) -> Iterator[Line]:
        """Each record below the header, with its line in the file."""
        start = self._header_lines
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
        return [f"line {lines.get(row, self._header_lines + row) + 1}" for row in rows]


def _lines(body: bytes) -> list[str]:
    return list(io.StringIO(body.decode(), newline="\n"))


def _frame(records: Sequence[list[str]], width: int) -> pl.DataFrame:
    cells = [[cell or None for cell in (record + [""] * width)[:width]] for record in records]
    return pl.DataFrame(cells, dict.fromkeys(map(str, range(width)), pl.String), orient="row")


def _header(lines: list[str], start: int, separator: str, config: Config) -> tuple[list[str], int]:
    """The columns' names, and the number of lines above the first row."""
    if config.header == "no":
        widths = Counter(map(len, filter(any, each_alone(lines[start : start + _TITLE_LINES], separator))))
        return numbered_columns(widths.most_common(1)[0][0] if widths else 1), start
    reader = csv_reader((line.replace("\r", " ") for line in lines[start:]), separator)
    return next(reader), start + reader.line_num


def _widened(header: list[str], records: list[list[str]], may_have_row_names: bool) -> list[str]:
    """Makes room for a separator that ends every row, or for the row names that R gives no heading."""
    if not records or any(len(record) != len(header) + 1 for record in records):
        return header
    if not any(record[-1] for record in records):
        return [*header, ""]
    return ["", *header] if may_have_row_names and len({record[0] for record in records}) == len(records) else header
