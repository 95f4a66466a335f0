"""Refuses a table that lists the same rows once for each model. Pooled, those would pass for one model."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from evalreport.core import limits
from evalreport.core.errors import InputError
from evalreport.core.roles import FOLD, ID, LABEL, TIME, Role
from evalreport.ingest.cells.names import name_words
from evalreport.ingest.cells.numbers import to_numbers
from evalreport.ingest.columns.roles import Roles
from evalreport.ingest.columns.unused import unused_columns
from evalreport.ingest.sources.tables import Tables

_MODEL_WORDS = {
    "model", "models", "modelo", "algorithm", "algo", "estimator", "classifier", "clf", "regressor", "learner",
    "method", "wflow", "workflow", "pipeline", "config", "version", "variant", "candidate", "approach", "system",
    "architecture", "arch", "experiment", "run", "seed", "checkpoint", "epoch", "llm", "forecaster",
}  # fmt: skip
_SAMPLE_ROWS = 500
_MOST_KEY_COLUMNS = 6


def refuse_stacked_models(tables: Tables, roles: Roles) -> None:
    """A column that is named like a model is searched to its end. Any other is judged by its first rows."""
    label = roles.columns[Role(LABEL)]
    plain = {name: head for name, head in unused_columns(tables, roles).items() if not head.dtype.is_nested()}
    for name, head in plain.items():
        if _MODEL_WORDS.intersection(name_words(name)) and head.n_unique() <= limits.MODELS:
            possible_ids = [roles.columns[role] for role in roles.of(ID, TIME)]
            possible_ids += [other for other in plain if other != name][:_MOST_KEY_COLUMNS]
            groups = _first_two_groups(tables, name, label, possible_ids)
            is_stacked = len(groups) == 2 and _list_the_same_rows(*groups)
        else:
            is_stacked = not roles.has(FOLD) and _repeats_the_labels(head, tables.heads[label])
            # The first rows are those of the whole table, of which a filter may keep one model's.
            is_stacked = is_stacked and len(_first_two_groups(tables, name, label, [])) == 2
        if is_stacked:
            raise InputError(
                f"{tables.name}: the same rows come once for each value of column {name!r}, as when models are "
                "stacked. Pass it as --model-column, with --id to pair the models and --model to pick the one under "
                "review. If the rows are one model's, keep one value with --where, or pass that column as --slice or "
                "--fold."
            )


def _groups(frame: pl.DataFrame) -> list[pl.DataFrame]:
    return frame.drop_nulls("group").partition_by("group", maintain_order=True)


def _first_two_groups(tables: Tables, column: str, label: str, possible_ids: Sequence[str]) -> list[pl.DataFrame]:
    """The first rows with each of a column's first two values, as the columns `group`, `label` and the ids."""
    headings = ["group", "label", *(f"id {number}" for number in range(len(possible_ids)))]
    groups: list[pl.DataFrame] = []
    for columns in tables.text_blocks([column, label, *possible_ids]):
        block = pl.DataFrame(dict(zip(headings, columns, strict=True)))
        groups = [group.head(_SAMPLE_ROWS) for group in _groups(pl.concat([*groups, block]))[:2]]
        if sum(map(len, groups)) == 2 * _SAMPLE_ROWS:
            break
    return groups


def _repeats_the_labels(head: pl.Series, labels: pl.Series) -> bool:
    """Whether a column holds a few words, and the first two of them come with the same sequence of labels."""
    if head.dtype != pl.String or not 1 < head.n_unique() <= 10 or len(head) != len(labels):
        return False
    groups = _groups(pl.DataFrame({"group": head, "label": labels}))
    return len(groups) > 1 and len(groups[0]) >= 20 and _same_sequence(groups[0]["label"], groups[1]["label"])


def _list_the_same_rows(first: pl.DataFrame, second: pl.DataFrame) -> bool:
    if _same_sequence(first["label"], second["label"]):
        return True
    if any(_same_ids(first[name], second[name]) for name in first.columns if name != "group"):
        return True
    return _same_order(first["label"], second["label"])


def _same_sequence(first: pl.Series, second: pl.Series) -> bool:
    """Whether two columns of labels are equal, and too irregular for that to be chance."""
    length = min(len(first), len(second))
    first, second = first.head(length), second.head(length)
    changes = (first != first.shift()).sum()
    if not first.equals(second) or changes < 5:
        return False
    is_periodic = any(first.slice(step).equals(first.head(-step)) for step in range(1, min(25, length // 2)))
    return not is_periodic


def _same_ids(first: pl.Series, second: pl.Series) -> bool:
    """Whether nearly every value is distinct within each column, and most are in both."""
    are_ids = all(column.n_unique() > 0.9 * len(column) for column in (first, second))
    return are_ids and first.is_in(second.implode()).sum() >= max(5, 0.8 * len(first))


def _same_order(first: pl.Series, second: pl.Series) -> bool:
    """Whether two unsorted columns of amounts rank their rows alike, as a target and its logarithm do."""
    if len(first) != len(second):
        return False
    amounts, others = (to_numbers(column, None, ".").values for column in (first, second))
    order, other_order = np.argsort(amounts, kind="stable"), np.argsort(others, kind="stable")
    is_unsorted = (np.diff(order) < 0).sum() > len(first) / 4
    if len(np.unique(amounts)) < 10 or not is_unsorted:
        return False
    spearman = np.corrcoef(order.argsort(), other_order.argsort())[0, 1]
    return bool(spearman > 0.99)
