"""Finds a table's header below any titles, and tells a header from a row."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from evalreport.core.config import Config
from evalreport.core.errors import InputError
from evalreport.ingest.cells.names import MISSING_WORDS, SPACES, column_key
from evalreport.ingest.columns.layouts import is_familiar
from evalreport.ingest.columns.stated import named_columns

Record = Sequence[str]
_NUMBER = re.compile(r"[-+(]?[$€£]?[\d.,]*\d[\d.,]*([eE][-+]?\d+)?\)?\s*[%€]?")
_SAMPLE_CELLS = 3_000


@dataclass(frozen=True)
class HeaderGuess:
    """Where a table's header is, or with `header = no` its first row."""

    position: int  # among the first records
    known_names: int  # how many of its cells are conventional names, or are named by an option


def find_header(records: Sequence[Record], config: Config) -> HeaderGuess:
    """The first record with two known names; else the first full one with one; else the first full one at all."""
    named = named_columns(config)

    def is_known(cell: str) -> bool:
        return config.header != "no" and (column_key(cell[:200]) in named or is_familiar(cell))

    filled = [[cell for cell in record if cell.strip(SPACES)] for record in records]
    widths = sorted(len(cells) for cells in filled if cells) or [0]
    full = max(2, widths[len(widths) // 2] - 1)  # an index column may have no name
    guesses = []
    for position, cells in enumerate(filled):
        guess = HeaderGuess(position, len(set(filter(is_known, cells))))
        if guess.known_names > 1:
            return guess
        if len(cells) >= full:
            guesses.append(guess)
    first_filled = HeaderGuess(next((position for position, cells in enumerate(filled) if cells), 0), 0)
    best = max(guesses, key=lambda guess: guess.known_names, default=first_filled)
    if guesses and best.position > guesses[0].position and not config.header:
        record = records[best.position]
        if RowPattern.of(records[best.position + 1 :], len(record)).has_cells_like(record):
            return guesses[0]  # a value such as `True` or `Y` only reads like a name
    return best


def numbered_columns(width: int) -> list[str]:
    """The names of the columns of a table with no header."""
    return [str(number) for number in range(1, width + 1)]


def is_number(cell: str) -> bool:
    return len(cell) < 60 and bool(_NUMBER.fullmatch(cell.strip(SPACES)))


@dataclass(frozen=True)
class RowPattern:
    """What a table's rows look like: which columns hold numbers, and which a few words that recur."""

    width: int
    numbers: list[int]  # the positions of those columns
    words: dict[int, set[str]]  # by position

    @classmethod
    def of(cls, records: Sequence[Record], width: int) -> "RowPattern":
        rows = [record for record in records if len(record) == width][: max(20, _SAMPLE_CELLS // width)]
        numbers, words = [], {}
        for position, column in enumerate(zip(*rows, strict=True)):
            cells = [cell for cell in column if not _is_missing(cell)]
            if cells and sum(map(is_number, cells)) >= 0.9 * len(cells):
                numbers.append(position)
            elif cells and len(set(cells)) <= max(2, len(cells) / 2):
                words[position] = set(cells)
        return cls(width, numbers, words)

    def fits(self, record: Record) -> bool:
        """Whether it has numbers where the rows do; or, with no such column, half of its words are theirs."""
        if len(record) != self.width:
            return False
        if self.numbers:
            cells = [record[position] for position in self.numbers if not _is_missing(record[position])]
            return bool(cells) and all(map(is_number, cells))
        return 2 * sum(record[position] in seen for position, seen in self.words.items()) >= len(self.words)

    def has_cells_like(self, record: Record) -> bool:
        """Whether it has numbers where the rows do; or, with no such column, any word that its column has."""
        if self.numbers:
            return self.fits(record)
        return any(record[position] in seen for position, seen in self.words.items())


def _is_missing(cell: str) -> bool:
    return cell.strip(SPACES).lower() in MISSING_WORDS


def require_header(name: str, top: Sequence[Record], below: Sequence[Record], config: Config) -> None:
    """Refuses a table whose supposed header, the last of the `top` records, or a line above it, is a row."""
    header = top[-1]
    if config.header or not header or sum(map(is_familiar, header)) > 1:
        return
    rows = RowPattern.of([record for record in below if record != header], len(header))
    if any(len(record) == len(header) and all(record) and rows.has_cells_like(record) for record in top):
        raise InputError(
            f"{name}: seems to have no header, since its first row is like the others. Pass --header no, and name the "
            "columns by their numbers, as in --label 1 --prediction 2. If that row does name them, pass --header yes."
        )
