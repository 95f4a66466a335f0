"""JSON Lines, which is read a block at a time, and JSON records, which are one document and are read whole."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from types import UnionType

import polars as pl

from evalreport.core.config import Config
from evalreport.core.errors import InputError
from evalreport.data.parallel import streamed
from evalreport.ingest.formats.table import Table
from evalreport.ingest.formats.text import LongLineError, Opener, text_blocks, whole_text
from evalreport.ingest.formats.typed import FrameTable, TypedTable, common_schema

_NOT_JSON = re.compile(rb'("(?:[^"\\]|\\.)*")|(NaN)|-?Infinity')  # what Python's json module writes
_FIRST_OF_SEVERAL_LINES = re.compile(rb"\s*([^\s\[{]|\{[^\n]*\}[ \t\r]*\n\s*\S)")
_SAMPLE_BYTES = 1 << 12
_READ_ERRORS = (pl.exceptions.PolarsError, TypeError)


def open_records(name: str, opener: Opener, config: Config) -> Table:
    """JSON Lines if the first line is a whole object and another follows, and else one document."""
    try:
        start = b"".join(islice(text_blocks(opener, name, config.encoding, _SAMPLE_BYTES, quotes_span_lines=False), 2))
    except LongLineError:
        start = b""
    table = JsonLinesTable if _FIRST_OF_SEVERAL_LINES.match(start) else JsonDocumentTable
    return table(name, opener, config)


@dataclass(frozen=True)
class _Survey:
    """What some records hold."""

    schema: pl.Schema
    records: int
    blank: pl.Series  # the positions of those that have no value, and so are no rows

    @classmethod
    def of(cls, frame: pl.DataFrame) -> "_Survey":
        is_blank = frame.select(pl.all_horizontal(pl.repeat(True, pl.len()), pl.all().is_null())).to_series()
        return cls(frame.schema, frame.height, is_blank.arg_true())

    def rows(self, records: pl.LazyFrame) -> pl.LazyFrame:
        return records.filter(~pl.row_index().is_in(self.blank.implode())) if len(self.blank) else records

    def positions(self) -> pl.Series:
        """The record that each row is."""
        return self.rows(pl.LazyFrame({"record": range(self.records)})).collect().to_series()


class JsonLinesTable(TypedTable):
    """It is read through once as it is opened, since any line may bring a new key or change a column's type."""

    options = ("encoding",)

    def __init__(self, name: str, opener: Opener, config: Config) -> None:
        self.name, self._opener, self._encoding = name, opener, config.encoding
        self._surveys: list[_Survey] = []
        try:
            for survey in streamed(_surveyed, self._texts()):
                self._surveys.append(survey)
            self._schema = common_schema(survey.schema for survey in self._surveys)
        except _READ_ERRORS as error:
            raise _unreadable(name, self._lines(block=len(self._surveys)), dict, error) from error
        super().__init__(name, self._scans)

    def _texts(self) -> Iterator[bytes]:
        return map(_as_json, text_blocks(self._opener, self.name, self._encoding, quotes_span_lines=False))

    def _scans(self) -> Iterator[pl.LazyFrame]:
        """Lines that were added since the file was opened are not read."""
        for survey, text in zip(self._surveys, self._texts(), strict=False):
            yield survey.rows(pl.scan_ndjson(text, schema=self._schema).head(survey.records))

    def _lines(self, block: int) -> Iterator[tuple[int, bytes]]:
        """The number and the text of each line of one block that is not blank."""
        texts = self._texts()
        above = sum(text.count(b"\n") for text in islice(texts, block))
        lines = enumerate(next(texts, b"").split(b"\n"), above + 1)
        return ((number, line) for number, line in lines if line.strip())

    def places(self, rows: Sequence[int]) -> list[str]:
        places, start = dict[int, str](), 0
        for block, survey in enumerate(self._surveys):
            end = start + survey.records - len(survey.blank)
            if within := [row for row in rows if start <= row < end]:
                lines, records = [number for number, _ in self._lines(block)], survey.positions()
                places |= {row: f"line {lines[records[row - start]]}" for row in within}
            start = end
        return [places[row] for row in rows]


def _surveyed(text: bytes) -> _Survey:
    return _Survey.of(pl.DataFrame() if text.isspace() else pl.read_ndjson(text, infer_schema_length=None))


class JsonDocumentTable(FrameTable):
    options = ("encoding",)

    def __init__(self, name: str, opener: Opener, config: Config) -> None:
        text = _as_json(whole_text(opener, name, config.encoding, breaks=b",\n"))
        try:
            records = _unwrapped(pl.read_json(text, infer_schema_length=None))
        except _READ_ERRORS as error:
            raise _unreadable(name, [(1, text)], dict | list, error) from error
        self._survey = _Survey.of(records)
        super().__init__(name, self._survey.rows(records.lazy()).collect().lazy())

    def places(self, rows: Sequence[int]) -> list[str]:
        records = self._survey.positions()
        return [f"record {records[row] + 1}" for row in rows]


def _unwrapped(frame: pl.DataFrame) -> pl.DataFrame:
    """The records, where the document is one object that holds them in a list, or that has a list for each column."""
    lists = [column for column in frame if isinstance(column.dtype, pl.List)]
    if frame.height != 1 or not lists:
        return frame
    if len(lists) == frame.width > 1:
        return pl.DataFrame([column[0].alias(column.name) for column in lists])
    records = [column[0] for column in lists if isinstance(column[0], pl.Series) and column[0].dtype == pl.Struct]
    return records[0].struct.unnest() if len(records) == 1 else frame


def _as_json(text: bytes) -> bytes:
    """The text with null for NaN, and with infinity as a word, which is refused later with its line."""
    whole = pl.Series([text]).bin  # Polars searches many times faster than Python
    if not (whole.contains(b"NaN").item() or whole.contains(b"Infinity").item()):
        return text

    def mended(line: bytes) -> bytes:
        return _NOT_JSON.sub(lambda found: found[1] or (b"null" if found[2] else b'"inf"'), line)

    return b"\n".join(mended(line) if b"NaN" in line or b"Infinity" in line else line for line in text.split(b"\n"))


def _unreadable(
    name: str, documents: Iterable[tuple[int, bytes]], containers: type | UnionType, error: Exception
) -> InputError:
    """The error for what Polars has refused.

    Each document comes after the number of the line on which it starts, and should be one of the `containers`.
    """
    advice = "Give one JSON object per row."
    for number, document in documents:
        try:
            if not isinstance(json.loads(document.decode()), containers):
                return InputError(f"{name}, line {number}: is not an object. {advice}")
        except json.JSONDecodeError as fault:
            return InputError(f"{name}, line {number + fault.lineno - 1}: is not JSON ({fault.msg}). {advice}")
        except RecursionError:
            return InputError(f"{name}, line {number}: is nested too deeply. {advice}")
    return InputError(f"{name}: cannot be read ({error}). {advice}")
