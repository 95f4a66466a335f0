"""The first pass: each block's cells become numbers, keys or coded words, and what is wrong with them is noted."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from evalreport.core import limits
from evalreport.core.config import Config
from evalreport.core.errors import InputError
from evalreport.core.roles import FEATURE, FOLD, ID, LABEL, MODEL, SLICE, Reading, Role, RoleKind
from evalreport.data.keys import joint_keys
from evalreport.data.moments import Extent
from evalreport.data.parallel import streamed
from evalreport.data.rows import Array
from evalreport.ingest.cells.answers import answers_as_digits
from evalreport.ingest.cells.codes import without_codes
from evalreport.ingest.cells.dates import spell_dates, to_moments
from evalreport.ingest.cells.keys import to_keys
from evalreport.ingest.cells.names import column_key
from evalreport.ingest.cells.numbers import Parsed, to_numbers
from evalreport.ingest.cells.sets import holds_sets, is_one_set
from evalreport.ingest.cells.words import Words, to_words
from evalreport.ingest.columns.lookup import ColumnLookup
from evalreport.ingest.columns.roles import Roles
from evalreport.ingest.formats.table import Block, Selection, Table
from evalreport.ingest.outcomes import Outcomes
from evalreport.ingest.profiling.bounds import most_values, out_of_range, too_many
from evalreport.ingest.profiling.faults import SHOWN
from evalreport.ingest.profiling.profile import Fault, ParsedBlock, TableProfile
from evalreport.ingest.sources.source import Source, reading

_SAMPLE_ROWS = 200
_DATE = r"^\s*(\d{4}[-/]\d\d?[-/]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4})([ T]|$)"


def parse_blocks(
    source: Source, table: Table, roles: Roles, config: Config, outcomes: Outcomes | None
) -> Iterator[ParsedBlock]:
    """The table's blocks, without rows of totals. `outcomes` is None where the cells must show what they are."""
    is_train = source.partition == "train"
    lookups = [
        ColumnLookup.find(table, source, role, name, is_train and roles.history_may_lack(role))
        for role, name in roles.columns.items()
    ]
    decimal = decimal_of(table, roles, config)

    def positions(is_wanted: Callable[[RoleKind], bool]) -> list[int]:
        wanted = (lookup for lookup in lookups if is_wanted(lookup.role.kind))
        return list(dict.fromkeys(position for lookup in wanted for position in lookup.positions))

    def is_verbatim(kind: RoleKind) -> bool:
        """Whether 1.10 and 1.1 may be two values, so that the format must not parse them."""
        holds_classes = kind.reading is Reading.OUTCOME and outcomes is Outcomes.CLASSES
        return holds_classes or kind in (FOLD, MODEL) or kind.reading in (Reading.KEY, Reading.TIME)

    used, verbatim = positions(lambda _: True), positions(is_verbatim)
    numbers = [position for position in used if decimal == "." and position not in verbatim]
    outputs = [] if roles.history_kinds else positions(lambda kind: kind.per_model)  # history is no footnote
    summed = positions(lambda kind: kind.per_model or kind == LABEL)
    grades = [str(position) for position in positions(lambda kind: kind == LABEL and roles.label_is_grade)]

    def parsers() -> Iterator[_BlockParser]:
        for block in table.blocks_without_totals(Selection(used or [0], numbers, summed, decimal)):
            if grades:
                block = replace(block, frame=block.frame.with_columns(answers_as_digits(block.frame[grades[0]])))
            yield _BlockParser(source, block, config, outcomes, decimal)

    with reading(source):
        yield from streamed(lambda parser: _with_scoped_ids(parser.parse(lookups, outputs), roles), parsers())


def _with_scoped_ids(block: ParsedBlock, roles: Roles) -> ParsedBlock:
    if not (roles.id_scope and roles.has(ID)):
        return block
    ids = joint_keys(block.array(Role(roles.id_scope)), block.array(Role(ID)))
    return replace(block, columns=block.columns | {Role(ID): ids})


def decimal_of(table: Table, roles: Roles, config: Config) -> str | None:
    """The user's decimal mark, or the one in the columns that hold amounts. Others may hold versions or dates."""
    amounts = roles.only(role for role in roles.columns if role.kind.reading in (Reading.OUTCOME, Reading.NUMBER))
    return config.decimal or table.decimal_in(used_positions(table, amounts))


def used_positions(table: Table, roles: Roles) -> list[int]:
    """The positions of the table's columns that these roles read."""
    return [position for position, name in enumerate(table.columns) if column_key(name) in roles.column_keys]


class _BlockParser:
    """Parses one block, and gathers the parts of its profile as it goes."""

    def __init__(
        self, source: Source, block: Block, config: Config, outcomes: Outcomes | None, decimal: str | None
    ) -> None:
        self.block, self.config, self.outcomes, self.decimal = block, config, outcomes, decimal
        self.empty = ParsedBlock(source, block.start, block.kept, {}, TableProfile())
        self.words: dict[Role, Counter[str]] = {}
        self.footnotes = Counter[str]()
        self.extents: dict[Role, Extent] = {}
        self.dates: dict[Role, Extent] = {}
        self.not_digit_dates: set[Role] = set()
        self.float32: set[Role] = set()
        self.faults: list[Fault] = []

    def parse(self, lookups: list[ColumnLookup], outputs: list[int]) -> ParsedBlock:
        """`outputs` are the positions of the columns that hold the models' outputs."""
        lists: dict[int, pl.Series] = {}
        columns = {lookup.role: self._column(lookup, lookup.cells(self.block.frame, lists)) for lookup in lookups}
        if isinstance(labels := columns.get(Role(LABEL)), Words):
            self._discount_footnotes(labels, [str(position) for position in outputs])
        lacks_labels = any(lookup.role.kind == LABEL and lookup.is_absent for lookup in lookups)
        profile = TableProfile(
            rows=self.block.frame.height,
            words=self.words,
            footnotes=self.footnotes,
            extents=self.extents,
            dates=self.dates,
            not_digit_dates=frozenset(self.not_digit_dates),
            float32=frozenset(self.float32),
            numeric_labels=int(np.isfinite(labels).sum()) if isinstance(labels, np.ndarray) else 0,
            without_label_column=self.block.frame.height if lacks_labels else 0,
            repairs=self.block.repairs,
            faults=tuple(self.faults),
        )
        return replace(self.empty, columns=columns, profile=profile)

    def _discount_footnotes(self, labels: Words, outputs: list[str]) -> None:
        """A word on a row with no output at all, such as a footnote, does not make a class."""
        frame = self.block.frame
        if outputs and all(frame[name].has_nulls() for name in outputs):
            no_output = frame.select(pl.all_horizontal(pl.col(*outputs).is_null())).to_series().to_numpy()
            self.footnotes = Words.of(labels.codes[no_output], labels.values).counter()
            self.words[Role(LABEL)].subtract(self.footnotes)

    def _column(self, lookup: ColumnLookup, cells: pl.Series) -> Array | Words:
        role = lookup.role
        if role.kind == LABEL and self.config.no_label:
            cells = without_codes(cells, self.config.no_label)
        if role.kind == FEATURE and lookup.name not in self.config.categorical:
            return self._feature(lookup, cells)
        match role.kind.reading:
            case Reading.KEY:
                return to_keys(cells)
            case Reading.TIME:
                return self._times(role, cells)
            case Reading.NUMBER:
                return self._numbers(role, cells, self._parsed(cells))
            case Reading.OUTCOME:
                return self._outcomes(lookup, cells)
            case Reading.GROUP:
                return self._groups(lookup, cells)

    def _outcomes(self, lookup: ColumnLookup, cells: pl.Series) -> Array | Words:
        """Amounts become numbers. What could be classes stays words until the task is known."""
        if self.outcomes is Outcomes.CLASSES:
            return self._words(lookup, cells, may_be_numbers=False)
        head = cells.head(2 * limits.CLASSES)
        if self.outcomes is Outcomes.AMOUNTS or (cells.dtype.is_float() and (head != head.round()).any()):
            return self._numbers(lookup.role, cells, self._parsed(cells))
        return self._words(lookup, cells, may_be_numbers=True)

    def _feature(self, lookup: ColumnLookup, cells: pl.Series) -> Array | Words:
        """Dates and fractions become numbers. Other cells stay words until the whole column is known."""
        if cells.dtype == pl.Duration:
            cells = cells.dt.total_milliseconds() / 1000
        elif cells.dtype == pl.Time:
            cells = cells.dt.hour() + cells.dt.minute() / 60
        head = cells.drop_nulls().head(_SAMPLE_ROWS)
        if cells.dtype.is_temporal() or (cells.dtype == pl.String and 2 * head.str.contains(_DATE).sum() > len(head)):
            return self._times(lookup.role, cells)
        if cells.dtype.is_float() and (head != head.round()).any():
            return self._numbers(lookup.role, cells, self._parsed(cells))
        return self._groups(lookup, cells)

    def _groups(self, lookup: ColumnLookup, cells: pl.Series) -> Array | Words:
        """Words, but for a slice of very many numbers, which can only be a measure."""
        may_be_numbers = lookup.role.kind in (SLICE, FEATURE) and lookup.name not in self.config.categorical_columns
        if may_be_numbers and cells.dtype.is_numeric():  # noqa: SIM102
            if cells.head(2 * limits.CLASSES).n_unique() > limits.CLASSES / 2:
                return self._numbers(lookup.role, cells, self._parsed(cells))
        return self._words(lookup, cells, may_be_numbers)

    def _words(self, lookup: ColumnLookup, cells: pl.Series, may_be_numbers: bool) -> Array | Words:
        """The cells as words. Too many distinct ones are refused, unless they may be numbers and most are."""
        role = lookup.role
        words = to_words(cells, most_values(role.kind))
        if words is None and role.kind.reading is Reading.OUTCOME and holds_sets(cells):
            words = to_words(cells, limits.LABEL_SETS)
        if words is None:
            parsed = self._parsed(cells) if may_be_numbers else None
            if parsed is None or 2 * sum(map(len, parsed.faults.values())) > len(cells):
                raise InputError(too_many(lookup.table, role.kind, lookup.name))
            return self._numbers(role, cells, parsed)
        self.words[role] = words.counter()
        if long := [code for code, value in enumerate(words.values) if len(value) > limits.NAME_LENGTH]:
            long = [code for code in long if not is_one_set(words.values[code])]
            what = f"is longer than the limit of {limits.NAME_LENGTH:,} characters. Check for an unclosed quote"
            self._note_faults(role, cells, {what: np.flatnonzero(np.isin(words.codes, long))})
        return words

    def _parsed(self, cells: pl.Series) -> Parsed:
        return to_numbers(cells, self.config.decimal, self.decimal)

    def _numbers(self, role: Role, cells: pl.Series, parsed: Parsed) -> Array:
        self.extents[role] = extent = Extent.of(parsed.values)
        if cells.dtype == pl.Float32:
            self.float32.add(role)
        self._note_faults(role, cells, parsed.faults | out_of_range(role.kind, parsed.values, extent))
        return parsed.values

    def _times(self, role: Role, cells: pl.Series) -> Array:
        times = to_moments(cells, self.config.date_order)
        extent = Extent.of(times.values)
        (self.dates if times.are_dates else self.extents)[role] = extent
        if extent and not times.are_dates and not spell_dates(times.values):
            self.not_digit_dates.add(role)
        self._note_faults(role, cells, times.faults | out_of_range(role.kind, times.values, extent))
        return times.values

    def _note_faults(self, role: Role, cells: pl.Series, faults: dict[str, Array]) -> None:
        """Keeps the first few cells with each thing wrong. The last of them counts for the rest."""
        for what, rows in faults.items():
            for number, row in enumerate(rows[:SHOWN].tolist(), 1):
                count = len(rows) - number + 1 if number == SHOWN else 1
                self.faults.append(Fault(self.empty.source, self.empty.row(row), role, _shown(cells, row), what, count))


def _shown(cells: pl.Series, row: int) -> str:
    cell = cells.slice(row, 1)
    if cell.dtype.is_temporal():  # Python has no date for a year past 9999
        cell = cell.cast(pl.String)
    return str(cell[0])[:80]
