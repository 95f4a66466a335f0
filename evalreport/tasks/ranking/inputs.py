"""How a ranking's audit recognises its table, and finds the relevant items that a run lacks."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar

import numpy as np
import polars as pl

from evalreport.core.config import Config
from evalreport.core.errors import InputError, quoted
from evalreport.core.roles import ID, LABEL, PREDICTION, PROBA, SCORE, Reading, Role, RoleKind
from evalreport.data.distinct import distinct
from evalreport.data.rows import Array
from evalreport.ingest.cells.names import column_key
from evalreport.ingest.cells.numbers import to_numbers
from evalreport.ingest.columns.layouts import LONE_NAMES
from evalreport.ingest.columns.roles import Roles
from evalreport.ingest.inputs import Fit, TaskInputs, model_indices
from evalreport.ingest.joins.keyed import comparable
from evalreport.ingest.profiling.profile import ParsedBlock
from evalreport.ingest.window import are_test_rows
from evalreport.tasks.ranking.binding import Missed, RankingBinding

GROUP = RoleKind("group", Reading.KEY, required=True)
ITEM = RoleKind("item", Reading.KEY)

_QUERY = r"qid|(query|topic|search|srch)(_?id)?"
_MOST_GRADES = 10
# The usual names of the columns, in order of preference.
_USUAL_NAMES = {
    GROUP: (_QUERY, r"(group|session|request)(_?id)?", r"user(_?id)?|uid", r"customer(_?id)?"),
    ITEM: (r"(item|doc|document|product|movie|passage)(_?id)?|docno|iid|pid",),
    LABEL: (r"relevance|relevant|rel",),
}


def _usual_column(kind: RoleKind, columns: Sequence[str]) -> str | None:
    """The one column with the first of the kind's usual names that any has."""
    matches = ([name for name in columns if re.fullmatch(usual, column_key(name))] for usual in _USUAL_NAMES[kind])
    found = next(filter(None, matches), [])
    return found[0] if len(found) == 1 else None


def _lists_queries(name: str, cells: pl.Series) -> bool:
    """Whether a column is named for a query, and its first cells repeat as those of lists do."""
    return bool(re.fullmatch(_QUERY, column_key(name))) and 2 * cells.n_unique() <= len(cells)


def _has_scores_for_grades(heads: Mapping[str, pl.Series], config: Config) -> bool:
    """Whether the first labels are a few whole numbers, and the outputs fractions, as a regression's might be too."""

    def numbers(stated: Sequence[str | None], usual: str) -> Array:
        keys = [column_key(name) for name in stated if name]
        names = [
            name for name in heads if column_key(name) in keys or (not keys and re.fullmatch(usual, column_key(name)))
        ]
        if not names or heads[names[0]].dtype.is_nested():
            return np.empty(0)
        values = to_numbers(heads[names[0]], config.decimal, None).values
        return np.unique(values[np.isfinite(values)])

    grades = numbers([config.label], "|".join(LONE_NAMES.label))
    outputs = numbers([*config.score, *config.prediction], f"{LONE_NAMES.score}|{LONE_NAMES.prediction}")
    return 2 < len(grades) <= _MOST_GRADES and not (grades % 1).any() and bool((outputs % 1).any())


def _groups_in_the_run(config: Config, block: ParsedBlock) -> list[Array]:
    """Train rows with no score are a group's earlier interactions, and no list."""
    scores = [comparable(cells) for role, cells in block.columns.items() if role.kind in (SCORE, PREDICTION)]
    is_listed = np.logical_or.reduce([are_test_rows(block, config), *(~np.isnan(values) for values in scores)])
    return [distinct(block.array(Role(GROUP))[is_listed])]


class RankingInputs(TaskInputs):
    outputs = (SCORE, PREDICTION)
    roles = (GROUP, ITEM)
    examples: ClassVar[Mapping[str, Any]] = {
        "group": "query",
        "item": "document",
        "score": "score",
        "top_k": [10],
        "claim": {"ndcg@10": 0.45},
        "require": ["ndcg@10>baseline"],
    }

    @classmethod
    def recognised(cls, heads: Mapping[str, pl.Series], config: Config, roles: Roles) -> Roles:
        """A classifier's rows may name users and items too, so names alone decide only beside a `relevance`."""
        taken = set(map(column_key, roles.columns.values()))
        free = [name for name in heads if column_key(name) not in taken]
        found = {kind: _usual_column(kind, free) for kind in _USUAL_NAMES if not roles.has(kind)}
        if any(re.fullmatch("|".join(LONE_NAMES.label), column_key(name)) for name in free) or config.unlabelled:
            found[LABEL] = None
        label = found.get(LABEL) or roles.columns.get(Role(LABEL), "")
        is_graded = bool(_usual_column(LABEL, [label])) and not roles.stated(PREDICTION, PROBA)
        group, needs_a_key = found.get(GROUP), bool(config.labels and not config.id)
        if group and found.get(ITEM):
            is_plain = is_graded or needs_a_key
        else:
            is_plain = bool(is_graded and group and _lists_queries(group, heads[group]))
        if not (config.task or roles.of(GROUP, ITEM) or is_plain):
            if group and _lists_queries(group, heads[group]) and _has_scores_for_grades(heads, config):
                raise InputError(
                    f"{group!r} could be the query of a ranking, and the labels its grades. If so, pass --group "
                    f"{group}. If the model predicts each grade itself, pass --task regression."
                )
            return roles
        for kind, name in found.items():
            roles = roles.with_guess(Role(kind), name) if name else roles
        if (config.labels or config.model_column) and not config.id and roles.has(GROUP) and roles.has(ITEM):
            roles = replace(roles.with_guess(Role(ID), roles.columns[Role(ITEM)]), id_scope=GROUP)
        return replace(roles, history_kinds=(LABEL, GROUP, ITEM), label_is_grade=True)

    def fit(self) -> Fit:
        return Fit.CERTAIN if self.table.roles.of(GROUP, ITEM) else Fit.NONE

    def bind(self) -> RankingBinding:
        """A column that is named like a prediction stands in where there is no score."""
        table, roles = self.table, self.table.roles
        if not roles.has(GROUP):
            raise InputError(
                f"{table.name}: a ranking needs the query or user that each list is for. Name it with --group. Its "
                f"columns are {quoted(table.columns, 30)}."
            )
        if roles.stated(SCORE) and roles.stated(PREDICTION):
            raise InputError("A ranking orders its items by one number for each model. Drop --prediction.")
        self._refuse_other_candidates()
        outputs = roles.stated(SCORE, PREDICTION) or roles.of(SCORE) or roles.of(PREDICTION)
        sources = {Role(LABEL): Role(LABEL)} | {Role(SCORE, role.model): role for role in outputs}
        return RankingBinding(
            sources=sources,
            models=[self.model(index, sources) for index in model_indices(sources)],
            missed=self._missed(),
            named={role.kind.name: roles.columns[role] for role in roles.of(GROUP, ITEM)},
        )

    def _refuse_other_candidates(self) -> None:
        """Stacked models are paired on the reviewed one's rows, so another's would move up in place of those lost."""
        table = self.table
        others = [role for role in table.roles.of(SCORE, PREDICTION) if role.model]
        if not (others and table.roles.model_names):
            return
        paired = table.rows.reduce(
            lambda block: sum(int(np.count_nonzero(~np.isnan(comparable(block.columns[role])))) for role in others)
        )
        if paired < table.profile.repairs.other_models:
            raise InputError(
                f"{table.name}: other models rank items that {table.roles.model_names[0]!r} does not. Give each model "
                "a column of scores, empty where it did not retrieve the item, or keep one model with --where."
            )

    def _missed(self) -> Missed:
        if not (self.table.unasked_labels and self.table.roles.id_scope):
            return Missed()
        if not (self.table.profile.matched or self.table.config.time):
            raise InputError(
                f"{self.table.name}: none of its pairs of a group and an item is in --labels. Check that both tables "
                "spell them alike."
            )
        pairs, groups, gains = self.table.unasked_labels(Role(GROUP))
        relevant = np.flatnonzero(gains > 0)
        relevant = relevant[np.argsort(groups[relevant])]
        groups, gains = groups[relevant], gains[relevant]
        retrieved = np.concatenate(self.table.rows.reduce(partial(_groups_in_the_run, self.table.config)))
        return Missed(groups, gains, pairs[relevant], len(np.setdiff1d(groups, retrieved)))
