"""What the first lines of delimited text show: its separator, its header below any titles, and its habits."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from evalreport.core.config import Config
from evalreport.core.errors import InputError
from evalreport.ingest.formats.dialect import Dialect, LineError, csv_reader, each_alone, line_cells
from evalreport.ingest.formats.header import RowPattern, find_header, numbered_columns, require_header
from evalreport.ingest.formats.table import HEAD_ROWS
from evalreport.ingest.formats.trec import trec_columns

_SEPARATORS = ",;\t| "
_TITLE_LINES = 60  # the header is among these
_SAMPLE_LINES = 200


@dataclass(frozen=True)
class Top:
    """The top of a file."""

    dialect: Dialect
    header: list[str]
    lines_above: int  # the first row: the titles and the header
    records: list[list[str]]  # the first rows
    is_trec: bool  # any mix of tabs and spaces then parts the fields
    is_padded: bool  # with spaces that Polars would take for cells, or that would hide a quote from it

    @classmethod
    def of(cls, name: str, lines: list[str], config: Config) -> "Top":
        if not any(map(str.strip, lines)):
            raise InputError(f"{name}: is empty. Give a table with a header and rows.")
        lines = lines[: _TITLE_LINES + HEAD_ROWS]
        trec = None if config.header else trec_columns(lines[:_TITLE_LINES], bool(config.labels))
        if trec:
            separator, start, header, lines_above = " ", 0, trec, 0
            lines = [line.replace("\t", " ") for line in lines]
        else:
            best = max(_Split.of(separator, lines[:_TITLE_LINES], config) for separator in _SEPARATORS)
            separator, start = best.separator, best.header_line
            header, lines_above = _header(lines, start, separator, config)

        body = lines[lines_above:]
        sample = [record for record in each_alone(body[:_SAMPLE_LINES], separator) if any(record)]
        if not trec:
            require_header(name, [*each_alone(lines[:start], separator), header], sample, config)
        header = _widened(header, sample, may_have_row_names=lines[start].startswith('"') or separator in " \t")
        rows = RowPattern.of([line_cells(line, separator, len(header)) for line in body[:_SAMPLE_LINES]], len(header))
        dialect = Dialect(separator, lines[start], rows, config.multiline)
        is_padded = re.search(rf'{re.escape(separator)} +"| {{2}}', "".join(lines[start : start + 50]))
        return cls(dialect, header, lines_above, _records(dialect, body), bool(trec), bool(is_padded))

    @property
    def has_short_rows(self) -> bool:
        """Whether its writer leaves out the empty cells at the end of a row."""
        return sum(len(record) < len(self.header) for record in self.records) > 1


@dataclass(frozen=True, order=True)
class _Split:
    """How well a separator splits the first lines. The fields that are compared come in order of weight."""

    gives_known_names: bool  # spaces may do so by chance, within a title
    is_regular: bool  # most rows are as wide as the header
    is_no_space: bool
    evidence: int  # the known names, and one more if it splits the header at all
    starts_at_the_top: bool  # else decimal commas may make a header of the first row
    separator: str = field(compare=False)
    header_line: int = field(compare=False)

    @classmethod
    def of(cls, separator: str, lines: Sequence[str], config: Config) -> "_Split":
        records = each_alone(lines, separator)
        header = find_header(records, config)
        width = len(records[header.position])
        below = [len(record) for record in records[header.position + 1 :] if record]
        return cls(
            gives_known_names=header.known_names > 1 and separator != " ",
            is_regular=width > 1 and 2 * sum(0 <= length - width <= 1 for length in below) >= len(below),
            is_no_space=separator != " ",
            evidence=header.known_names + (width > 1),
            starts_at_the_top=header.position == 0,
            separator=separator,
            header_line=header.position,
        )


def _records(dialect: Dialect, lines: Sequence[str]) -> list[list[str]]:
    """The rows among these lines. They may end within a record, and a real fault is named when all rows are read."""
    records = []
    with suppress(LineError):
        for record in dialect.records(lines):
            if any(record.cells):
                records.append(record.cells)
    return records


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
