"""Splits lines of delimited text into records, also where quotes or spaces do not follow RFC 4180."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from evalreport.core import limits
from evalreport.ingest.formats.header import RowPattern

_SELDOM_QUOTED = "\t "  # tools that write these separators mostly take a quotation mark for text


class LineError(ValueError):
    """A problem at a line, counted from 0 among those that were being split."""

    def __init__(self, line: int, problem: str) -> None:
        super().__init__(problem)
        self.line = line


class Line(NamedTuple):
    """A record, and the line on which it starts, counted from 0."""

    number: int
    cells: list[str]
    has_stray_quote: bool = False


def csv_reader(lines: Iterable[str], separator: str, strict: bool = False) -> "csv._reader":  # type: ignore[name-defined]
    csv.field_size_limit(max(csv.field_size_limit(), 4 * limits.LINE_BYTES))
    trimmed = (line.strip(" \r\n") + "\n" for line in lines) if separator == " " else lines
    return csv.reader(trimmed, delimiter=separator, skipinitialspace=True, strict=strict)


def each_alone(lines: Iterable[str], separator: str) -> list[list[str]]:
    """Each line's cells, as if no quote reached past its line."""
    return [next(csv_reader([line.strip("\r\n").replace("\r", " ")], separator), []) for line in lines]


def line_cells(line: str, separator: str, width: int) -> list[str]:
    """One line's cells. A quote counts only around a whole cell, and not if the row is whole without it."""
    line = line.strip(" \r\n")
    plain = line.split() if separator == " " else line.split(separator)
    if '"' not in line:
        return plain if line else []
    mark = re.escape(separator)
    found = re.findall(rf'{mark} *(?:"((?:[^"]|"")*)"(?={mark}|$)|([^{mark}]*))', separator + line)
    cells = [quoted.replace('""', '"') or bare for quoted, bare in found]
    return plain if len(cells) != width == len(plain) else cells


@dataclass(frozen=True)
class Dialect:
    """How one file's lines are split."""

    separator: str
    header_line: str
    rows: RowPattern
    multiline: str | None  # the user's answer to whether a cell may span lines

    def records(self, lines: Sequence[str]) -> Iterator[Line]:
        """The records in these lines. One that cannot be split raises a LineError."""
        if self.multiline == "no":
            yield from (Line(number, self._alone(line)) for number, line in enumerate(lines))
            return
        reader, start = csv_reader(lines, self.separator), 0
        try:
            for cells in reader:
                if reader.line_num > start + 1 or (cells and cells[-1].endswith("\n")):
                    yield from self._spanning(lines[start : reader.line_num], start, cells)
                elif len(cells) != self.rows.width:
                    yield Line(start, self._mended(lines[start], start, cells))
                else:
                    yield Line(start, cells)
                start = reader.line_num
        except csv.Error as error:
            raise LineError(start, f"{error}. Check its quotes") from error

    def _spanning(self, lines: Sequence[str], start: int, cells: list[str]) -> Iterator[Line]:
        """A record of several lines, or else the rows that a stray quote has swallowed."""
        alone = [self._alone(line) for line in lines]
        fitting = [self.rows.fits(record) for record in alone if any(record)]
        whole = len(alone[0]) == len(alone[-1] or alone[0]) == self.rows.width
        if not self.multiline and whole and 2 * sum(fitting) > len(fitting):
            if self.separator not in _SELDOM_QUOTED:
                raise LineError(
                    start,
                    "a quote opens a cell that takes in lines which look like rows. If the quote is just text, pass "
                    "--multiline no; if the cell does span those lines, pass --multiline yes",
                )
            yield from (Line(start + offset, record, offset == 0) for offset, record in enumerate(alone))
            return
        try:
            next(csv_reader(lines, self.separator, strict=True))
        except csv.Error:
            raise LineError(start, "a quote is never closed. Close it, or pass --multiline no") from None
        yield Line(start, cells)

    def _alone(self, line: str) -> list[str]:
        return line_cells(line, self.separator, self.rows.width)

    def _mended(self, line: str, number: int, cells: list[str]) -> list[str]:
        """The cells of a line that seems to have too few or too many."""
        if '"' in line and len(alone := self._alone(line)) == self.rows.width and self.rows.fits(alone):
            return alone
        if self.separator != " " or not 1 < len(cells) < self.rows.width:
            return cells
        if len(single := line.rstrip("\r\n").split(" ")) == self.rows.width:
            return single
        return self._by_position(line, number)

    def _by_position(self, line: str, number: int) -> list[str]:
        """In aligned text, each cell stands under its column's name."""
        names = [found.span() for found in re.finditer(r"\S+", self.header_line)]
        cells = [""] * self.rows.width
        for word in re.finditer(r"\S+", line):
            under = [index for index, (start, end) in enumerate(names) if start < word.end() and word.start() < end]
            if "  " not in self.header_line or len(names) != len(cells) or len(under) != 1 or cells[under[0]]:
                raise LineError(number, "a cell is missing, and spaces do not tell which. Write NA in its place")
            cells[under[0]] = word[0]
        return cells
