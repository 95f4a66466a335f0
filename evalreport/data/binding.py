"""What a task makes of a table's label and outputs."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar

from evalreport.core.messages import Text
from evalreport.core.roles import Role, RoleKind
from evalreport.data.model import Model
from evalreport.data.rows import Array, Columns, Dataset


@dataclass(frozen=True, kw_only=True)
class Binding:
    """Says which columns a task reads, and how. It travels to a cluster's workers, so it holds plain values only.

    A task subclasses it to derive columns, or to hand its evaluator something of its own.
    """

    sources: dict[Role, Role]  # for the label and each output in the rows, the table's column that it is read from
    models: list[Model]  # the extents of their scales are filled in once the rows are coded
    classes: list[str] = field(default_factory=list)  # by code; empty where outcomes are amounts
    codes: dict[str, int] = field(default_factory=dict)  # the class of each spelling; any other is a missing value
    empty_codes: dict[Role, int] = field(default_factory=dict)  # for the columns where an empty cell is an outcome
    implied: frozenset[Role] = frozenset()  # the table's columns that are left unread on purpose, and need no note
    notes: list[Text] = field(default_factory=list)  # the guesses that change a figure

    required: ClassVar[tuple[RoleKind, ...]] = ()  # shared kinds without which a row is excluded, for this task
    period_key: ClassVar[str] = "time"  # the column by which the test rows are cut into periods

    def history_rows(self, columns: Columns) -> Array | None:
        """Marks the rows that have a label but nothing to judge. None for a task that has no use for those.

        Such train rows are not excluded. They, and all other labelled rows that are left out, are the `history`.
        All rows then have the column `is_train`.
        """
        return None

    def filled(self, columns: Columns) -> Columns:
        """A block's columns with values for the empty cells that should not exclude their rows."""
        return columns

    def derived(self, columns: Columns) -> Columns:
        """A block's columns as the evaluator reads them. Rows that will be excluded are still among them."""
        return columns

    def joined(self, partitions: dict[str, Dataset], history: Dataset | None) -> dict[str, Dataset]:
        """The partitions with any columns that are looked up in other rows, once all are coded."""
        return partitions

    def as_options(self, guessed: Mapping[Role, str]) -> dict[str, Any]:
        """The options that state what was guessed about the outputs. `guessed` names the columns that were."""
        options: dict[str, Any] = {}
        for role, source in self.sources.items():
            if role.kind.per_model and source in guessed:
                if role.kind.indexed:
                    options.setdefault(role.kind.name, {})[self.classes[role.index]] = guessed[source]
                else:
                    options[role.kind.name] = [guessed[source]]
        return options
