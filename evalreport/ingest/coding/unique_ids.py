"""Refuses an id that comes twice where that would make a figure wrong."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from evalreport.core.config import Config
from evalreport.core.errors import refuse
from evalreport.core.roles import FOLD, ID, PARTITION, REPEAT, Role, RoleKind
from evalreport.data.keys import MIX, key_counts
from evalreport.data.rows import NO_KEY, Array, Dataset
from evalreport.ingest.cells.names import column_key
from evalreport.ingest.cells.words import Words
from evalreport.ingest.columns.roles import Roles
from evalreport.ingest.profiling.profile import Fault, ParsedBlock
from evalreport.ingest.profiling.profiled import ProfiledTable
from evalreport.ingest.window import are_audited

_SHOWN = 3
_COUNTS_TWICE = (
    "is a duplicate, so its label would count twice. Keep one row for each id, or pass --model-column if the rows are "
    "different models'"
)


@dataclass(frozen=True)
class UniqueIds:
    """A rule that an id comes once among the rows that agree in the columns `within`."""

    within: tuple[RoleKind, ...]
    what: str  # the rest of a sentence about an id that breaks it

    @classmethod
    def needed_for(cls, roles: Roles, columns: Sequence[str], joins_labels: bool) -> "UniqueIds | None":
        """The rule for a table with folds, or with labels to join. Elsewhere a repeated id is only a finding."""
        if roles.has(ID) and roles.has(FOLD):
            tuning = [name for name in columns if column_key(name) == ".config"]  # tidymodels' name for a candidate
            see = f" (see {tuning[0]!r})" if tuning else ""
            otherwise = "" if roles.has(REPEAT) else ", or pass --repeat if the folds were repeated"
            what = (
                f"comes twice in one fold of {roles.columns[Role(FOLD)]!r}, as when tuning candidates are stacked"
                f"{see}. Keep the rows of one candidate{otherwise}"
            )
            return cls((FOLD, REPEAT, PARTITION), what)
        if joins_labels:
            return cls((PARTITION,), _COUNTS_TWICE)
        return None

    def check(self, partitions: Mapping[str, Dataset], table: ProfiledTable, blocks: Iterable[ParsedBlock]) -> None:
        """Checks the rows that are used, so a repeat outside the window stops nothing.

        `blocks` are read only to name the lines, and may be none where the table is too large for that.
        """
        counts = key_counts(partitions, "id", by_fold=FOLD in self.within)
        broken = [name for name in partitions if counts["repeated", name]]
        if broken and (blocks := list(blocks)):
            refuse(table.locator.messages(self._repeats(blocks, table.config)))
        refuse(f"{table.name}: an id of the {name} rows {self.what}." for name in broken)

    def _repeats(self, blocks: Sequence[ParsedBlock], config: Config) -> list[Fault]:
        """The first few rows whose id an earlier row has."""
        keys = np.concatenate(
            [np.where(are_audited(block, config), scoped_ids(block, self.within), NO_KEY) for block in blocks]
        )
        ordered = np.sort(keys[keys != NO_KEY])
        repeated = np.unique(ordered[1:][ordered[1:] == ordered[:-1]])[:_SHOWN]
        return id_faults(blocks, np.array([np.flatnonzero(keys == key)[1] for key in repeated]), self.what)


def id_faults(blocks: Sequence[ParsedBlock], rows: Array, what: str) -> list[Fault]:
    """A fault in the id of the first few of these rows, which count through all the blocks."""
    starts = np.cumsum([0, *(block.length for block in blocks)])
    faults = []
    for row in rows[:_SHOWN]:
        index = int(starts.searchsorted(row, "right")) - 1
        faults.append(Fault(blocks[index].source, blocks[index].row(row - starts[index]), Role(ID), "", what))
    return faults


def scoped_ids(block: ParsedBlock, within: tuple[RoleKind, ...]) -> Array:
    """Each row's id, hashed with its values in these columns and with its table's partition."""
    ids = scoped = block.array(Role(ID))
    for kind in within:
        words = block.columns.get(Role(kind))
        if isinstance(words, Words):
            by_code = [hash((kind.name, value, block.source.partition)) for value in (*words.values, None)]
            salts = np.array(by_code)[words.codes]
        else:
            salts = np.array([hash((kind.name, block.source.partition))])
        scoped = (scoped ^ (scoped >> 31)) * MIX + salts  # a plain sum would give two folds one salt
    return np.where(ids == NO_KEY, NO_KEY, scoped)
