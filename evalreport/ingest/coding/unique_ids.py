"""Refuses an id that comes twice where that would make a figure wrong."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from evalreport.core.errors import refuse
from evalreport.core.roles import FOLD, ID, PARTITION, REPEAT, Role, RoleKind
from evalreport.data.batches import Part
from evalreport.data.disk import DiskStore
from evalreport.data.keys import key_counts
from evalreport.data.rows import NO_KEY, Array, Columns, Dataset
from evalreport.ingest.cells.names import column_key
from evalreport.ingest.columns.roles import Roles
from evalreport.ingest.joins.buckets import by_id, columns_in, counted, id_buckets
from evalreport.ingest.joins.keyed import scoped_ids
from evalreport.ingest.profiling.faults import SHOWN, Reread, id_faults
from evalreport.ingest.profiling.profile import ParsedBlock
from evalreport.ingest.profiling.profiled import ProfiledTable
from evalreport.ingest.window import are_audited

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

    def check(self, partitions: Mapping[str, Dataset], table: ProfiledTable, blocks: Reread | None) -> None:
        """Checks the rows that are used, so a repeat outside the window stops nothing.

        `blocks` reads the table again, only to name the lines. It is None where that would take too long.
        """
        counts = key_counts(partitions, "id", by_fold=FOLD in self.within)
        broken = [name for name in partitions if counts["repeated", name]]
        if broken and blocks:
            rows = self._first_repeats(blocks(), table)
            refuse(table.locator.messages(id_faults(blocks(), rows, self.what)))
        refuse(f"{table.name}: an id of the {name} rows {self.what}." for name in broken)

    def _first_repeats(self, blocks: Iterable[ParsedBlock], table: ProfiledTable) -> list[int]:
        """The first few rows whose id an earlier row has."""
        store, buckets = DiskStore(), id_buckets(table.profile.rows)

        def spread(item: tuple[Array, ParsedBlock]) -> tuple[dict[int, Columns], int]:
            rows, block = item
            ids = np.where(are_audited(block, table.config), scoped_ids(block, self.within), NO_KEY)
            return by_id({"id": ids, "row": rows}, buckets), 0

        def repeats(parts: list[Part]) -> list[int]:
            columns = columns_in(parts)
            _, firsts = np.unique(columns["id"], return_index=True)
            return np.delete(columns["row"], firsts)[:SHOWN].tolist()

        parts, _ = store.spread(spread, counted(blocks))
        return sorted(store.reduce(repeats, list(parts.values())))[:SHOWN] if parts else []
