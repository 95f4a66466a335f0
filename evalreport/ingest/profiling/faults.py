"""Puts faults into words, each with its file, line and column."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from evalreport.core.config import Config
from evalreport.core.errors import quoted
from evalreport.core.roles import ID, Role
from evalreport.data.rows import Array
from evalreport.ingest.cells.words import Words
from evalreport.ingest.columns.roles import Roles
from evalreport.ingest.profiling.profile import Fault, ParsedBlock
from evalreport.ingest.sources.tables import Tables

_MOST_GROUPS = 30
SHOWN = 3  # of the cells in one column that have the same thing wrong
Reread = Callable[[], Iterable[ParsedBlock]]


@dataclass(frozen=True)
class CellLocator:
    """Goes back to the tables for the line of a bad value. Only a refusal pays for that."""

    blocks: Reread
    tables: Tables  # those that the blocks come from
    roles: Roles
    config: Config

    def first(self, role: Role, value: str, what: str) -> Fault:
        """The first cell that holds a word of the profile, as a fault."""
        for block in self.blocks():
            words = block.columns.get(role)
            if isinstance(words, Words) and value in words.values:
                rows = np.flatnonzero(words.codes == words.values.index(value))
                if len(rows):
                    return Fault(block.source, block.row(rows[0]), role, value, what)
        raise AssertionError(f"{value!r} is in the profile but in no block")

    def place(self, role: Role, value: str) -> str:
        """The file, line and column in which a word first stands."""
        fault = self.first(role, value, "")
        table = self.tables.of(fault.source)
        return f"{table.name}, {table.places([fault.row])[0]}: column {self.roles.columns[role]!r}"

    def messages(self, faults: Iterable[Fault]) -> Iterator[str]:
        """A message for the first few faults in each group that shares a file, a column and what is wrong."""
        grouped: dict[tuple[str, Role, str], list[Fault]] = {}
        for fault in faults:
            grouped.setdefault((fault.source.location, fault.role, fault.what), []).append(fault)
        by_file: dict[str, list[list[Fault]]] = {}
        for group in list(grouped.values())[:_MOST_GROUPS]:
            by_file.setdefault(group[0].source.location, []).append(group)
        for groups in by_file.values():
            yield from self._messages_in_file(groups)

    def _messages_in_file(self, groups: list[list[Fault]]) -> Iterator[str]:
        table = self.tables.of(groups[0][0].source)
        places = iter(table.places([fault.row for group in groups for fault in group[:SHOWN]]))
        for group in groups:
            more = sum(fault.count for fault in group) - SHOWN
            for number, fault in enumerate(group[:SHOWN], 1):
                place = f"{table.name}, {next(places)}, column {self.roles.columns[fault.role]!r}"
                cell = quoted([fault.cell]) if fault.cell else "this id"
                rest = f" The same goes for {more:,} more cells." if more and number == SHOWN else ""
                yield f"{place}: {cell} {fault.what}.{rest}"


def id_faults(blocks: Iterable[ParsedBlock], rows: Sequence[int] | Array, what: str) -> list[Fault]:
    """A fault in the id of the first few of these rows, which ascend and count through all the blocks."""
    wanted, faults, start = list(rows[:SHOWN]), list[Fault](), 0
    for block in blocks if wanted else ():
        within = (row - start for row in wanted if start <= row < start + block.length)
        faults += [Fault(block.source, block.row(index), Role(ID), "", what) for index in within]
        start += block.length
        if start > wanted[-1]:
            break
    return faults
