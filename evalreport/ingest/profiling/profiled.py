"""A table after the first pass, as a task sees it when it recognises and binds it."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Protocol, TypeVar

import numpy as np
import polars as pl

from evalreport.core import limits
from evalreport.core.config import Config
from evalreport.core.roles import LABEL, Role
from evalreport.data.moments import Extent
from evalreport.data.rows import Array
from evalreport.ingest.cells.names import spellings
from evalreport.ingest.cells.numbers import Parsed, to_numbers
from evalreport.ingest.columns.roles import Roles
from evalreport.ingest.profiling.faults import CellLocator
from evalreport.ingest.profiling.profile import ParsedBlock, TableProfile

T = TypeVar("T")


class Blocks(Protocol):
    """A table's parsed blocks, for questions that the profile cannot answer. Each call may read them from disk."""

    def blocks(self) -> Iterator[ParsedBlock]: ...

    def reduce(self, summarise: Callable[[ParsedBlock], T]) -> T:
        """The merged summaries of all blocks. The function may travel to a cluster's workers."""


@dataclass(frozen=True)
class ProfiledTable:
    """The roles and the profile of the stacked tables, with answers about each column."""

    name: str  # for messages
    columns: list[str]  # all names, with a role or without
    config: Config
    roles: Roles
    profile: TableProfile
    decimal: str | None  # the decimal mark that the table uses
    rows: Blocks
    locator: CellLocator
    # Given the role that scopes ids, the ids, its keys and the labels of the rows of --labels that no prediction has.
    unasked_labels: Callable[[Role], tuple[Array, Array, Array]] | None = None

    def place(self, role: Role) -> str:
        """The table and the column, to start a message with."""
        return f"{self.name}: column {self.roles.columns[role]!r}"

    def words(self, role: Role) -> Counter[str]:
        """The rows with each spelling, among the cells that were read as words."""
        return +self.profile.words.get(role, Counter())

    def word_values(self, role: Role) -> Parsed:
        """Those spellings as numbers, in the same order."""
        return to_numbers(pl.Series(list(self.words(role)), dtype=pl.String), self.config.decimal, self.decimal)

    def was_read_as_numbers(self, role: Role) -> bool:
        """Whether some block held fractions there, or too many distinct numbers to keep as words."""
        return bool(self.profile.extents.get(role))

    def extent(self, role: Role) -> Extent:
        """The least and the greatest number, however the cells were read."""
        return self.profile.extents.get(role, Extent()) + Extent.of(self.word_values(role).values)

    def is_continuous(self, role: Role) -> bool:
        """Whether the column holds fractions, or more distinct numbers than there can be classes."""
        values = self.word_values(role).values
        return self.was_read_as_numbers(role) or bool((values[np.isfinite(values)] % 1).any())

    def is_numeric(self, role: Role) -> bool:
        """Whether the column holds numbers. Among mostly fractions, a stray word is a slip and not a class."""
        strays = self.word_values(role).not_numbers
        if not len(strays) or self.was_read_as_numbers(role):
            return True
        counts = np.array(list(self.words(role).values()))
        return self.is_continuous(role) and bool(2 * counts[strays].sum() < counts.sum())

    def distinct_labels(self) -> int:
        """How many classes the labels would make. Labels that were read as numbers count as too many."""
        label = Role(LABEL)
        return limits.CLASSES + 1 if self.was_read_as_numbers(label) else len(spellings(self.words(label)))
