"""Which column of a table plays which role."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

from evalreport.core.roles import Role, RoleKind
from evalreport.ingest.cells.lists import with_whole_lists
from evalreport.ingest.cells.names import column_key
from evalreport.ingest.columns.layouts import LONE_NAMES, Layout


@dataclass(frozen=True)
class Roles:
    """The columns that are read. The task may then leave some guessed outputs unused."""

    columns: dict[Role, str]  # each role's column name
    proba_classes: dict[Role, str] = field(default_factory=dict)  # the class that each probability column is named for
    inferred: frozenset[Role] = frozenset()  # those that the user did not state
    layout: Layout = LONE_NAMES  # the tool that seems to have written the table
    proba_is_certain: bool = True  # else a probability column counts only if it is named for a class of the labels
    model_names: tuple[str, ...] = ()  # where a column names the models; else each is named after its outputs
    # Where train rows may be a mere history of labels: the only kinds of column that a table of them must have.
    history_kinds: tuple[RoleKind, ...] = ()
    id_scope: RoleKind | None = None  # an id names a row only together with this column, as a document does its query
    label_is_grade: bool = False  # it is a number, for which true and false may stand as 1 and 0

    @cached_property
    def column_keys(self) -> set[str]:
        """The `column_key` of each column that is read, whole or for one of its items."""
        return set(map(column_key, with_whole_lists(self.columns.values())))

    def has(self, kind: RoleKind) -> bool:
        return any(role.kind == kind for role in self.columns)

    def of(self, *kinds: RoleKind) -> list[Role]:
        """The roles of these kinds."""
        return [role for role in self.columns if role.kind in kinds]

    def stated(self, *kinds: RoleKind) -> list[Role]:
        """The roles of these kinds whose columns the user named."""
        return [role for role in self.of(*kinds) if role not in self.inferred]

    def shown(self, role: Role) -> str:
        """The column's name in a report: with its model's, where several models share the column."""
        is_shared = role.kind.per_model and len(self.model_names) > 1
        return f"{self.columns[role]} ({self.model_names[role.model]})" if is_shared else self.columns[role]

    def history_may_lack(self, role: Role) -> bool:
        return bool(self.history_kinds) and role.kind not in self.history_kinds

    def only(self, roles: Iterable[Role]) -> "Roles":
        kept = set(roles)
        return replace(self, columns={role: name for role, name in self.columns.items() if role in kept})

    def with_guess(self, role: Role, name: str) -> "Roles":
        return replace(self, columns=self.columns | {role: name}, inferred=self.inferred | {role})
