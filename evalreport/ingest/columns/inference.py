"""Gives columns their roles: from the options, else from a tool's layout, else from conventional names."""

import re
from collections.abc import Iterable, Mapping, Set
from dataclasses import replace

import numpy as np
import polars as pl

from evalreport.core.config import Config
from evalreport.core.errors import InputError, quoted, refuse, suggestion
from evalreport.core.roles import (
    FOLD,
    ID,
    LABEL,
    NO_COLUMN,
    OUTPUT_KINDS,
    PARTITION,
    PREDICTION,
    PROBA,
    REPEAT,
    SCORE,
    SLICE,
    Role,
    RoleKind,
    flag_of,
)
from evalreport.core.task import task_named, tasks
from evalreport.data.model import ROUNDING
from evalreport.data.rows import Array
from evalreport.ingest.cells.keys import to_text
from evalreport.ingest.cells.lists import split_item_name
from evalreport.ingest.cells.names import column_key, name_words
from evalreport.ingest.cells.numbers import to_numbers
from evalreport.ingest.columns.layouts import (
    LISTED_SCORES,
    LONE_NAMES,
    OTHER_PREDICTIONS,
    OUTPUT_WORDS,
    Layout,
    is_familiar,
)
from evalreport.ingest.columns.matching import ColumnNames, find_layout, for_target
from evalreport.ingest.columns.partitions import partition_columns
from evalreport.ingest.columns.roles import Roles
from evalreport.ingest.columns.stated import stated_roles

_SAMPLE_ROWS = 50


def known_roles(heads: Mapping[str, pl.Series], config: Config) -> Roles:
    """Those that the options state, and those that a task recognises."""
    roles = stated_roles(config, heads)
    for task in [task_named(config.task)] if config.task else tasks().values():
        roles = task.load("inputs").recognised(heads, config, roles)
    return roles


def assign_roles(
    heads: Mapping[str, pl.Series], table: str, config: Config, from_folders: Set[str] = frozenset()
) -> Roles:
    """The roles of a table's columns, which must include an output. Where labels are yet to come, theirs is absent.

    `heads` holds the first cells of each column, by its name. `from_folders` are the names that only folders give.
    """
    stated = known_roles(heads, config)
    keys = {column_key(name) for name in heads}
    flags = {named.column: flag_of(named.option) for named in config.task_slices}
    refuse(
        f"{table}: has no column {name!r}, given as {flags.get(name, role.kind.flag)}. {suggestion(name, heads)}"
        for role, name in stated.columns.items()
        if column_key(name) not in keys
    )
    roles = _Inference(heads, table, config, stated, from_folders).run()

    if config.unlabelled and (config.label or config.labels):
        raise InputError("--unlabelled says that there are no labels, and they are named too. Drop one of the two.")
    if not roles.has(LABEL) and (config.unlabelled or _holds_only_outputs(heads, roles)):
        roles = replace(roles, columns={Role(LABEL): NO_COLUMN} | roles.columns)
        if _sum_to_one([heads[roles.columns[role]] for role in roles.of(PROBA)], config.decimal):
            roles = replace(roles, proba_is_certain=True)  # no label can confirm their classes

    label = roles.columns.get(Role(LABEL))
    outputs = [roles.columns[role] for role in roles.of(*OUTPUT_KINDS)]
    problems = []
    if label is None:
        problems.append(
            f"{table}: no column is known to hold the true outcome. Name it with --label. {_column_list(heads)} "
            "If the labels are yet to come, pass --unlabelled."
        )
    elif label in outputs:
        problems.append(f"{table}: {label!r} is given as both the label and the model's output.")
    if not outputs:
        problems.append(no_output(table, [] if problems else heads))
    refuse(problems)
    return roles


def _holds_only_outputs(heads: Mapping[str, pl.Series], roles: Roles) -> bool:
    """Whether there is an output, and no column without a role could be the outcome: each is a time or a row's name."""

    def names_rows(cells: pl.Series) -> bool:
        is_text = cells.dtype == pl.String and cells.str.contains(r"\p{L}|\d-\d").all()
        return is_text and len(cells) >= _SAMPLE_ROWS and cells.n_unique() == len(cells)

    others = (cells for name, cells in heads.items() if column_key(name) not in roles.column_keys)
    return bool(roles.of(*OUTPUT_KINDS)) and all(cells.dtype.is_temporal() or names_rows(cells) for cells in others)


def _sum_to_one(heads: list[pl.Series], decimal: str | None) -> bool:
    """Whether the first cells of two or more columns are the probabilities of all classes."""
    if len(heads) < 2 or len(set(map(len, heads))) > 1:
        return False
    sums = np.sum([to_numbers(head, decimal, ".").values for head in heads], axis=0)
    return bool(np.isfinite(sums).any() and np.nanmax(np.abs(sums - 1)) <= 0.0051 * len(heads))


def no_output(table: str, columns: Iterable[str]) -> str:
    """The message for a table in which no output was found. It lists the columns, if any are given."""
    message = f"{table}: no column is known to hold the model's output. Name it with --score, --prediction or --proba."
    return f"{message} {_column_list(columns)}" if columns else message


def _column_list(columns: Iterable[str]) -> str:
    """A sentence that lists the columns. Of many it shows the first, the last, and those with a promising name."""
    names = list(columns)
    likely = [name for name in names if OUTPUT_WORDS.intersection(name_words(name)) or is_familiar(name)][:12]
    shown = [name for name in names if len(names) <= 30 or name in (*names[:6], *names[-10:], *likely)]
    more = f", and {len(names) - len(shown):,} more" if len(shown) < len(names) else ""
    hint = "" if likely or names[0] == "1" else " If those are a row, and the table has no header, pass --header no."
    return f"Its columns are {quoted(shown, len(shown))}{more}.{hint}"


class _Inference:
    """Guesses the roles that the options leave open, one after another. A column is taken for one role at most."""

    def __init__(
        self, heads: Mapping[str, pl.Series], table: str, config: Config, stated: Roles, from_folders: Set[str]
    ) -> None:
        self.heads, self.table, self.config, self.from_folders = heads, table, config, from_folders
        self.names = ColumnNames(heads)
        slices = {column_key(stated.columns[role]) for role in stated.of(SLICE)}  # these may have another role too
        self.taken = {column_key(name) for name in stated.columns.values()} - slices
        match = find_layout(self.names, stated, self.taken, table)
        self.layout, self.target = match.layout, match.target
        self.roles = replace(stated, layout=match.layout)

    def run(self) -> Roles:
        if not self.config.unlabelled:
            self._guess(LABEL, *self.layout.label, *LONE_NAMES.label)
        # An output that the user did not name is taken only if it cannot be another model's.
        if not any(role.model for role in self.roles.columns):
            if not self._has_rival(SCORE, self.layout.score or LONE_NAMES.score):
                self._guess(PREDICTION, self.layout.prediction, LONE_NAMES.prediction, OTHER_PREDICTIONS)
            has_rival = self._has_rival(PREDICTION, self.layout.prediction or LONE_NAMES.prediction)
            if not has_rival and not self.roles.of(SCORE, PROBA) and self._task_may_read_scores():
                self._guess_scores()
        self._guess_partition()
        if not self.roles.has(FOLD):
            self._guess_folds()
        if self.roles.has(FOLD):
            self._guess(ID, self.layout.id)
        return self.roles

    def _free(self, pattern: str) -> list[str]:
        """The columns that match a pattern and have no role yet."""
        return self.names.matching(pattern, self.target, self.taken)

    def _has_rival(self, kind: RoleKind, pattern: str) -> bool:
        """Whether the user named an output of this kind, and passed over a column with the usual name for one."""
        return bool(self.roles.stated(kind) and self._free(pattern))

    def _task_may_read_scores(self) -> bool:
        if not self.config.task:
            return True
        return not {SCORE, PROBA}.isdisjoint(task_named(self.config.task).load("inputs").outputs)

    def _guess(self, kind: RoleKind, *patterns: str) -> bool:
        """Gives an open role to the column that matches the first pattern with any match. Says whether it did."""
        found = next((names for pattern in patterns if (names := self._free(pattern))), [])
        if self.roles.has(kind) or not found:
            return False
        found = [name for name in found if name not in self.from_folders] or found
        found += self._namesakes(found[0])
        if len(found) > 1:
            raise InputError(
                f"{self.table}: the columns {quoted(found)} could each be the {kind.name}. Pick one with {kind.flag}."
            )
        self.roles = self.roles.with_guess(Role(kind), found[0])
        self.taken.add(column_key(found[0]))
        return True

    def _namesakes(self, name: str) -> list[str]:
        """Other columns of that name, but for its letter case or spaces, that hold something else."""
        others = (other for other in self.heads if other != name and column_key(other) == column_key(name))
        return [other for other in others if (to_text(self.heads[other]) != to_text(self.heads[name])).any()]

    def _guess_scores(self) -> None:
        """Takes the first that the table has: the layout's score or probabilities, those of lone names, or a list."""
        if self._guess(SCORE, self.layout.score) or self._guess_probabilities(self.layout):
            return
        if self._guess(SCORE, LONE_NAMES.score) or self._guess_probabilities(LONE_NAMES):
            return
        self._guess_probabilities(LISTED_SCORES)

    def _guess_probabilities(self, layout: Layout) -> bool:
        """Takes the columns that a layout names after classes. Says whether there are any."""
        names = self._free(layout.proba)
        if not layout.proba_is_certain:
            names = _holding_probabilities({name: self.heads[name] for name in names}, self.config.decimal)
        if not names:
            return False
        pattern = re.compile(for_target(layout.proba, self.target))
        columns = {Role(PROBA, index=index): name for index, name in enumerate(names)}
        self.roles = replace(
            self.roles,
            columns=self.roles.columns | columns,
            inferred=self.roles.inferred.union(columns),
            proba_classes={
                role: match["C"] for role, name in columns.items() if (match := pattern.fullmatch(column_key(name)))
            },
            proba_is_certain=layout.proba_is_certain,
        )
        return True

    def _guess_partition(self) -> None:
        free = {name: cells for name, cells in self.heads.items() if column_key(name) not in self.taken}
        by_content = "|".join(re.escape(column_key(name)) for name in partition_columns(free))
        self._guess(PARTITION, LONE_NAMES.partition, by_content)

    def _guess_folds(self) -> None:
        """A layout lists the repeat before the fold, so a lone column is the fold."""
        names = [found[0] for pattern in self.layout.fold if (found := self._free(pattern))]
        values = f"(?i)^({self.layout.fold_values})?$"
        names = [name for name in names if to_text(self.heads[name]).str.contains(values).all()]
        for kind, name in zip((FOLD, REPEAT), reversed(names), strict=False):
            self._guess(kind, re.escape(column_key(name)))


def _holding_probabilities(heads: Mapping[str, pl.Series], decimal: str | None) -> list[str]:
    """The columns whose first cells are probabilities or logits.

    A few rows may hold something else: totals, which are skipped later, or slips, which are then named with their
    lines. Where many rows do, as with percentages that are mostly under 1, only the spotless columns count.
    """
    odd = {
        name: _odd_cells(name, head.head(_SAMPLE_ROWS), decimal)
        for name, head in heads.items()
        if not (head.dtype.is_nested() or head.dtype.is_temporal())
    }
    sampled = max((min(len(head), _SAMPLE_ROWS) for head in heads.values()), default=0)

    def are_few(rows: int) -> bool:
        return rows == 0 or (rows <= max(3, sampled / 4) and rows < sampled / 2)

    mostly = [name for name, rows in odd.items() if are_few(len(rows))]
    odd_rows = {row for name in mostly for row in odd[name].tolist()}
    return mostly if are_few(len(odd_rows)) else [name for name in mostly if not len(odd[name])]


def _odd_cells(name: str, cells: pl.Series, decimal: str | None) -> Array:
    """The positions of the cells that are neither empty nor a probability. Logits may be any number."""
    parsed = to_numbers(cells, decimal, ".")
    may_be_logits = "logit" in name.casefold() or split_item_name(name) is not None
    is_odd = np.zeros(len(cells), bool) if may_be_logits else (parsed.values < 0) | (parsed.values > 1 + ROUNDING)
    for rows in parsed.faults.values():
        is_odd[rows] = True
    return np.flatnonzero(is_odd)
