"""How the rows of a multilabel audit get a column of truths, and one of predictions, for each label."""

import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from evalreport.core.roles import PROBA, Role
from evalreport.data.binding import Binding
from evalreport.data.model import Model
from evalreport.data.rows import Array, Columns
from evalreport.tasks.multilabel.columns import TAG, TAG_PREDICTION


def truth_key(code: int) -> str:
    """The column that marks the rows which have this label."""
    return f"has:{code}"


def prediction_key(model: Model, code: int) -> str:
    """The column that marks the rows for which the model stored this label."""
    return model.derived(f"gets:{code}")


@dataclass(frozen=True)
class Mark:
    """Says which rows have one label: those whose cell in a column has one of some codes."""

    column: str
    codes: Array


@dataclass(frozen=True, kw_only=True)
class MultilabelBinding(Binding):
    """Its `classes` are the labels, and its `codes` number the distinct cells."""

    marks: dict[str, Mark]  # by the key of the column to derive
    logits: list[str]  # the columns that the logistic function turns into probabilities
    labels_of: dict[Role, str]  # the label of each column that is one label's

    def derived(self, columns: Columns) -> Columns:
        """Also replaces `label` by a hash of the row's set, which is the same however the set is written."""
        found = {
            key: values for key, values in columns.items() if not key.startswith((TAG.name + ":", TAG_PREDICTION.name))
        }
        for key, mark in self.marks.items():
            is_member = np.zeros(len(self.codes) + 2, bool)  # the last two are for an empty cell and a missing one
            is_member[mark.codes] = True
            found[key] = is_member.take(columns[mark.column])
        for key in self.logits:
            found[key] = np.exp(-np.logaddexp(0, -columns[key]))
        hashes = sum(found[truth_key(code)] * zlib.crc32(name.encode()) for code, name in enumerate(self.classes))
        return found | {"label": np.where(columns["label"] < 0, -1, hashes)}

    def as_options(self, guessed: Mapping[Role, str]) -> dict[str, Any]:
        options = super().as_options(guessed)
        for role, column in guessed.items():
            if role in self.labels_of and role.kind != PROBA:
                options.setdefault(role.kind.name, {})[self.labels_of[role]] = column
        return options
