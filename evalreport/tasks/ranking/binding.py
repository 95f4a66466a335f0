"""How a ranking's rows are read: an empty cell keeps its row, since dropping it would move other items up."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from evalreport.core.roles import Role
from evalreport.data.binding import Binding
from evalreport.data.rows import NO_KEY, Array, Columns
from evalreport.stats.retrieval import UNRANKED


@dataclass(frozen=True)
class Missed:
    """The relevant items that --labels lists and the run does not."""

    groups: Array = field(default_factory=lambda: np.empty(0, np.int64))  # ascending
    gains: Array = field(default_factory=lambda: np.empty(0))
    pairs: Array = field(default_factory=lambda: np.empty(0, np.int64))  # the joint key of each group and item
    absent_groups: int = 0  # those that have a relevant item, and no row at all in the run


@dataclass(frozen=True, kw_only=True)
class RankingBinding(Binding):
    """The rows get the column `judged`, and their group as their unit, so that a batch holds whole lists."""

    missed: Missed
    named: dict[str, str]  # the columns of the group and the item, by option

    def filled(self, columns: Columns) -> Columns:
        """An item with no relevance is unjudged, and so irrelevant. One with no score was not retrieved.

        A row that lacks both, and names no item either, is no item. It stays empty, and is excluded.
        """
        is_unjudged = np.isnan(columns["label"])
        scores = {model.score: columns[model.score] for model in self.models if model.score}
        label = np.fmax(columns["label"], 0)
        if "item" in columns and is_unjudged.any():
            lacks = [is_unjudged, columns["item"] == NO_KEY, *map(np.isnan, scores.values())]
            label[np.logical_and.reduce(lacks)] = np.nan
        ranked = {key: np.fmax(values, UNRANKED) for key, values in scores.items()}
        return columns | ranked | {"judged": ~is_unjudged, "label": label}

    def derived(self, columns: Columns) -> Columns:
        return columns | {"unit": columns["group"]}

    def as_options(self, guessed: Mapping[Role, str]) -> dict[str, Any]:
        return super().as_options(guessed) | self.named
