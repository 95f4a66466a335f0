"""The distinct cells of a multilabel table's labels and predictions, and the labels that each holds."""

import heapq
from collections import Counter
from collections.abc import Sequence, Set
from functools import cached_property
from itertools import islice

from evalreport.core.errors import InputError, quoted, refuse
from evalreport.core.roles import LABEL, PREDICTION, Role
from evalreport.ingest.cells.names import MISSING_WORDS, class_key
from evalreport.ingest.cells.sets import (
    DOUBTFUL_SEPARATORS,
    are_indicators,
    is_bracketed,
    is_one,
    items_among_plain_cells,
    items_of,
    separator_of,
)
from evalreport.ingest.profiling.profiled import ProfiledTable
from evalreport.tasks.multilabel.columns import NO, TAG, TAG_PREDICTION, YES

_SAMPLED_CELLS = 5_000
_EMPTY_SET = {"", "none", "-"}  # how a row with no label is written
_MISSING_SET = MISSING_WORDS - _EMPTY_SET
_LONGEST_MISSING_WORD = max(map(len, MISSING_WORDS)) + 2  # with room for spaces


def commonest_cells(table: ProfiledTable, roles: Sequence[Role]) -> list[str]:
    """A sample of the distinct cells of some columns."""
    words = sum(map(table.words, roles), Counter[str]())
    return heapq.nsmallest(_SAMPLED_CELLS, words, key=lambda cell: (-words[cell], cell))


def _is_among(cell: str, words: Set[str]) -> bool:
    """Whether a cell is one of these short words. Most cells are told by their length, which is quicker."""
    return len(cell) <= _LONGEST_MISSING_WORD and class_key(cell) in words


class Cells:
    def __init__(self, table: ProfiledTable) -> None:
        self._table, roles = table, table.roles
        self.flag_roles = roles.of(TAG, TAG_PREDICTION)  # the columns of one label each
        stand_ins = {Role(LABEL) if one.kind == TAG else Role(PREDICTION, one.model) for one in self.flag_roles}
        self.set_roles = [role for role in roles.of(LABEL, PREDICTION) if role not in stand_ins]  # of whole sets
        self._words = {role: table.words(role) for role in (*self.set_roles, *self.flag_roles)}
        if {Role(LABEL), Role(PREDICTION)} <= set(self.set_roles):
            self._words[Role(LABEL)] += self._labels_beside_empty_sets()
        self._refuse_odd_cells()
        known = {
            cell
            for role, words in self._words.items()
            for cell in words
            if not _is_among(cell, _MISSING_SET if role in self.set_roles else MISSING_WORDS)
        }
        # A number for each distinct cell that is no missing value.
        self.codes = {cell: code for code, cell in enumerate(sorted(known))}

    def _labels_beside_empty_sets(self) -> Counter[str]:
        """An empty prediction is a set too. Only a cell that comes once and has no known label is a footnote."""
        cells = self._table.profile.footnotes
        if not cells:
            return cells
        separator = self.separator or "|"
        sample = [*commonest_cells(self._table, self.set_roles), *(cell for cell, rows in cells.items() if rows > 1)]
        known = {class_key(item) for cell in sample for item in items_of(cell, separator)}
        return Counter(
            {
                cell: rows
                for cell, rows in cells.items()
                if is_bracketed(cell) or known.intersection(map(class_key, items_of(cell, separator))) or rows > 1
            }
        )

    def _refuse_odd_cells(self) -> None:
        table = self._table
        has_commas = any("," in cell for cell in self._words.get(Role(LABEL), ()))  # then they are no decimal marks
        for role in self._words:
            may_be_ids = role in self.set_roles and has_commas and not any("." in cell for cell in self._words[role])
            if table.was_read_as_numbers(role) or (
                not may_be_ids and table.is_numeric(role) and table.is_continuous(role)
            ):
                raise InputError(f"{table.place(role)} holds fractions, and no labels. Pass probabilities as --proba.")
        for role in self.flag_roles:
            if odd := [cell for cell in self._words[role] if class_key(cell) not in YES | NO | MISSING_WORDS]:
                fault = table.locator.first(role, odd[0], "is neither 0 nor 1. Correct it, or empty the cell")
                refuse(table.locator.messages([fault]))

    @cached_property
    def separator(self) -> str | None:
        """What parts the labels in cells without brackets. A sign that names often hold is asked about."""
        table = self._table
        sample = self._plain_cells(self.set_roles)
        present = (mark for mark in "|;," if any(mark in cell for cell in sample))
        separator = separator_of(sample) or next(present, None)
        if separator and separator in DOUBTFUL_SEPARATORS and not table.config.task:
            example = next(cell for cell in sample if separator in cell)
            raise InputError(
                f"{table.place(Role(LABEL))} may hold several labels in a cell, such as {quoted([example])}. If "
                "it does, pass --task multilabel; if each cell is one class, pass --task multiclass."
            )
        return separator

    def _plain_cells(self, roles: Sequence[Role]) -> list[str]:
        cells = commonest_cells(self._table, roles)
        return [cell for cell in cells if not (_is_among(cell, _MISSING_SET) or is_bracketed(cell))]

    def _separator_in(self, role: Role) -> str:
        """The table's, unless this column never uses it and shows one of its own."""
        usual, sample = self.separator or "|", self._plain_cells([role])
        return usual if any(usual in cell for cell in sample) else separator_of(sample) or usual

    @cached_property
    def items(self) -> dict[Role, dict[str, list[str]]]:
        """By column of whole sets, the labels in each distinct cell."""
        found = {}
        for role in self.set_roles:
            separator = self._separator_in(role)
            cells = [cell for cell in self._words[role] if cell in self.codes]
            split = items_of if self._has_brackets(role) else items_among_plain_cells
            lists = [[] if _is_among(cell, _EMPTY_SET) else split(cell, separator) for cell in cells]
            if are_indicators([items for cell, items in zip(cells, lists, strict=True) if items or is_bracketed(cell)]):
                lists = [[str(place) for place, item in enumerate(flags) if is_one(item)] for flags in lists]
            found[role] = dict(zip(cells, lists, strict=True))
        return found

    @cached_property
    def empty_means_none(self) -> list[Role]:
        """The columns in which an empty cell is a row with no label, since they have no brackets to say so."""
        table, config, label = self._table, self._table.config, Role(LABEL)
        found = [role for role in self.set_roles if self._has_empty_cells(role) and not self._has_brackets(role)]
        absent = table.profile.unmatched + table.profile.without_label_column  # rows that have no cell for labels
        if label not in found or not (absent or config.no_label or config.label_delay is not None):
            return found
        if config.no_label or self._words[label].total() + absent < table.profile.rows:
            raise InputError(
                f"{table.place(label)}: an empty cell could be a row with no label, or one whose labels are not "
                "known. Write each set as a list, with [] for no label."
            )
        return [role for role in found if role != label]

    def _has_empty_cells(self, role: Role) -> bool:
        return sum(rows for cell, rows in self._words[role].items() if cell.strip()) < self._table.profile.rows

    def _has_brackets(self, role: Role) -> bool:
        """To judge by the first few cells."""
        return all(
            map(is_bracketed, islice((cell for cell in self._words[role] if cell.strip() and cell in self.codes), 50))
        )
