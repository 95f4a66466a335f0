"""How the columns of every block become what `Rows` holds. Each choice is made once, from the whole table."""

from dataclasses import dataclass, field
from functools import partial

import numpy as np

from evalreport.core.errors import InputError
from evalreport.core.messages import Text, say, some
from evalreport.core.partitions import PARTITIONS
from evalreport.core.roles import SLICE, Role
from evalreport.data.moments import Extent
from evalreport.data.rows import Array
from evalreport.ingest.cells.dates import Clock
from evalreport.ingest.cells.names import MISSING_WORDS, class_key, is_whole, merged_spellings, spellings
from evalreport.ingest.cells.words import Words
from evalreport.ingest.columns.partitions import flag_meanings, partition_codes
from evalreport.ingest.columns.slices import are_codes, is_measure, is_open_question
from evalreport.ingest.profiling.bounds import most_values, out_of_range, too_many
from evalreport.ingest.profiling.profile import ParsedBlock
from evalreport.ingest.profiling.profiled import ProfiledTable

MISSING_CODE = -1


@dataclass(frozen=True, kw_only=True)
class Decoder:
    """Reads one column of a parsed block. This one passes numbers and keys on as they are."""

    source: Role
    notes: list[Text] = field(default_factory=list)  # the guesses behind it that change a figure

    def read(self, block: ParsedBlock) -> Array:
        return block.array(self.source)


@dataclass(frozen=True, kw_only=True)
class Codes(Decoder):
    """Turns words into codes, with MISSING_CODE for any word that has none."""

    codes: dict[str, int]  # by spelling
    names: list[str]  # by code
    empty: int = MISSING_CODE  # the code of an empty cell

    def read(self, block: ParsedBlock) -> Array:
        column = block.columns[self.source]
        dtype = np.int8 if max(self.codes.values(), default=0) < 127 else np.int32
        if not isinstance(column, Words):  # a block of empty cells was read as numbers
            return np.full(block.length, self.empty, dtype)
        return column.mapped([self.codes.get(raw, MISSING_CODE) for raw in column.values], self.empty, dtype)


@dataclass(frozen=True, kw_only=True)
class Numbers(Decoder):
    """Turns a column that some blocks hold as words into numbers, with NaN for a missing cell."""

    values: dict[str, float]  # by spelling
    problems: dict[str, list[str]]  # for each thing wrong, the first few spellings with it

    def read(self, block: ParsedBlock) -> Array:
        column = block.columns[self.source]
        if not isinstance(column, Words):
            return column
        return column.mapped([self.values.get(raw, np.nan) for raw in column.values], np.nan, np.float64)


@dataclass(frozen=True, kw_only=True)
class Times(Decoder):
    """Turns times into seconds since 1970, or leaves numbers that only order the rows as they are."""

    clock: Clock | None  # for the blocks that hold plain numbers
    dated: bool  # the times become seconds

    def read(self, block: ParsedBlock) -> Array:
        times = block.array(self.source)
        return self.clock.seconds(times) if self.clock and self.source not in block.profile.dates else times


def as_numbers(table: ProfiledTable, role: Role, notes: list[Text] | None = None) -> Numbers:
    words, parsed = list(table.words(role)), table.word_values(role)
    faults = parsed.faults | out_of_range(role.kind, parsed.values, Extent.of(parsed.values))
    return Numbers(
        source=role,
        values=dict(zip(words, parsed.values.tolist(), strict=True)),
        problems={what: [words[index] for index in wrong[:3]] for what, wrong in faults.items()},
        notes=notes or [],
    )


def as_partitions(table: ProfiledTable, role: Role) -> Codes:
    column, values = table.roles.columns[role], table.words(role)
    meanings = flag_meanings(column, values)
    codes = partition_codes(values, meanings, partial(table.locator.place, role), table.config)
    notes = []
    if meanings:
        said = [
            say("{value:q} means {partition:word}", value=raw, partition=PARTITIONS[code])
            for raw, code in codes.items()
        ]
        notes.append(say("In {column:q}, {meanings}.", column=column, meanings=said))
    return Codes(source=role, codes=codes, names=list(PARTITIONS), notes=notes)


def as_times(table: ProfiledTable, role: Role) -> Times:
    numbers, dates = table.profile.extents.get(role), table.profile.dates.get(role)
    clock = Clock.of(numbers, role not in table.profile.not_digit_dates) if numbers else None
    if dates and numbers and not clock:
        raise InputError(f"{table.place(role)} holds dates in some tables and plain numbers in others. Use one.")
    notes = []
    if clock and clock.kind == "spreadsheet":
        column = table.roles.columns[role]
        notes.append(say("The numbers in {column:q} are read as a spreadsheet’s dates.", column=column))
    return Times(source=role, clock=clock, dated=bool(clock or dates), notes=notes)


def as_slice(table: ProfiledTable, role: Role) -> Codes | Numbers:
    """Numbers where the column measures something, and else groups."""
    column, words, config = table.roles.columns[role], table.words(role), table.config
    if table.was_read_as_numbers(role) or column in config.numeric:
        return as_numbers(table, role)
    if table.word_values(role).faults:
        return as_groups(table, role)
    is_guess = is_open_question(column, words, config)
    if is_measure(column, words, table.place(role), config):
        note = say("The numbers in {column:q} are cut into ranges; --categorical keeps them apart.", column=column)
        return as_numbers(table, role, [note] if is_guess else [])
    note = say("Each number in {column:q} is a group; --numeric cuts them into ranges.", column=column)
    return as_groups(table, role, [note] if is_guess else [])


def as_feature(table: ProfiledTable, role: Role) -> Codes | Numbers:
    """Numbers and dates keep their order, unless the user or the column's name says that they name groups."""
    column, config = table.roles.columns[role], table.config
    if table.was_read_as_numbers(role) or table.profile.dates.get(role) or column in config.numeric:
        return as_numbers(table, role)
    if column in config.categorical or not table.is_numeric(role) or are_codes(column, table.words(role)):
        return as_groups(table, role)
    return as_numbers(table, role)


def as_groups(table: ProfiledTable, role: Role, notes: list[Text] | None = None) -> Codes:
    """A code for each value, however it is spelled. A word such as `NA` is a value of a slice, and else missing."""
    column, words = table.roles.columns[role], table.words(role)
    cased: set[str] = set()
    if table.config.letter_case == "keep":
        cased = {key for key in map(class_key, words) if not is_whole(key)}
    shown = spellings(words, cased)
    if len(shown) > most_values(role.kind):
        raise InputError(too_many(table.name, role.kind, column))

    kept = [key for key in shown if role.kind == SLICE or key not in MISSING_WORDS]
    code_of = {key: code for code, key in enumerate(kept)}
    keys = {raw: key for raw in words if (key := class_key(raw, cased)) in code_of}
    notes = list(notes or [])
    if merged := merged_spellings(keys):
        names = some(merged, 2)
        notes.append(say("Spellings that are read as one value of {column:q}: {names}.", column=column, names=names))
    codes = {raw: code_of[key] for raw, key in keys.items()}
    return Codes(source=role, codes=codes, names=[shown[key] for key in kept], notes=notes)
