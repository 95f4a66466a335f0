"""Looks among the columns that have no role for one that could change what the figures mean."""

import re

import numpy as np
import polars as pl

from evalreport.core.errors import InputError, quoted
from evalreport.core.roles import LABEL, PROBA, SCORE, Role
from evalreport.ingest.cells.keys import is_text, to_text
from evalreport.ingest.cells.lists import item_name, split_item_name
from evalreport.ingest.cells.names import MISSING_WORDS, class_key, column_key, name_words
from evalreport.ingest.cells.numbers import to_numbers
from evalreport.ingest.columns.layouts import OTHER_TRUTHS, OUTPUT_WORDS
from evalreport.ingest.columns.partitions import flagged_partition, holds_partitions, may_hold_partitions
from evalreport.ingest.columns.roles import Roles
from evalreport.ingest.sources.tables import Tables

_MANY_VALUES = 50  # a column with more is no partition
_MOST_CLASSES = 100  # a column with more is not compared with the labels
_VAGUE_WORDS = {"score", "risk", "p"}  # a column with such a name may be a feature, such as a credit score


def unused_columns(tables: Tables, roles: Roles) -> dict[str, pl.Series]:
    """The first cells of each named column that no role reads."""
    return {name: head for name, head in tables.heads.items() if name and column_key(name) not in roles.column_keys}


def late_partition(tables: Tables, roles: Roles) -> str | None:
    """A partition column that its first rows do not show to be one. An unclear flag is asked about."""
    for name, head in unused_columns(tables, roles).items():
        has_few_words = is_text(head) and head.n_unique() <= _MANY_VALUES
        if has_few_words and may_hold_partitions(name, head) and holds_partitions(name, _distinct(tables, name)):
            return name
        marked = flagged_partition(name, head)
        if marked and len(set(map(class_key, _distinct(tables, name))) - MISSING_WORDS) > 1:
            raise InputError(
                f"{tables.name}: column {name!r} may mark the {marked} rows. If it does, pass it as --partition; if "
                "all rows are test rows, give the table as test=FILE."
            )
    return None


def _distinct(tables: Tables, name: str) -> pl.Series:
    """The values of a whole column, or enough of them to show that they are many."""
    found = pl.Series(dtype=pl.String)
    for [cells] in tables.text_blocks([name]):
        found = found.append(cells.unique()).unique().drop_nulls().sort()
        if len(found) > _MANY_VALUES:
            break
    return found


def refuse_other_truth(tables: Tables, roles: Roles) -> None:
    """Asks for --label where the column `label` may hold predictions, as Hugging Face pipelines write them.

    The signs are another column of the same classes that is named like the truth, or that mostly agrees with a
    `label` which is a cut of the score.
    """
    label = roles.columns[Role(LABEL)]
    if Role(LABEL) not in roles.inferred or column_key(label) != "label":
        return
    labels = _class_keys(tables.heads[label])
    classes = set(labels) - {None}
    named, alike = [], []
    for name, head in unused_columns(tables, roles).items():
        if len(head) != len(labels):
            continue
        keys = _class_keys(head)
        if classes.isdisjoint(keys) or not (keys != labels).any():
            continue
        if re.fullmatch(OTHER_TRUTHS, column_key(name)):
            named.append(name)
        elif set(keys) - {None} == classes and 2 * (keys == labels).sum() > len(labels):
            alike.append(name)
    if found := named or (alike if _is_cut_of_score(labels, tables, roles) else []):
        raise InputError(
            f"{tables.name}: {label!r} may hold the model's predictions, and {quoted(found, 3)} the truth. Name the "
            "true outcome with --label."
        )


def _class_keys(cells: pl.Series) -> pl.Series:
    """Each cell's class key. All are null for a column of many values."""
    text = to_text(cells)
    distinct = text.unique().drop_nulls()
    keys = {value: class_key(value) or None for value in distinct} if len(distinct) <= _MOST_CLASSES else {}
    return text.replace_strict(keys, default=None, return_dtype=pl.String)


def _is_cut_of_score(labels: pl.Series, tables: Tables, roles: Roles) -> bool:
    """Whether a threshold on the first score separates two classes without an error, over 20 rows or more."""
    outputs = roles.of(SCORE, PROBA)
    head = tables.heads.get(roles.columns[outputs[0]]) if outputs else None
    if head is None or len(head) != len(labels) or labels.count() < 20 or labels.drop_nulls().n_unique() != 2:
        return False
    scores, labels = to_numbers(head.filter(labels.is_not_null()), None, ".").values, labels.drop_nulls()
    is_first_class = (labels == labels[0]).to_numpy()
    one, other = scores[is_first_class], scores[~is_first_class]
    return bool(len(one) and len(other) and (one.min() > other.max() or one.max() < other.min()))


def likely_outputs(tables: Tables, roles: Roles) -> list[str]:
    """The unused columns that are named like a score, and hold lists or fractions."""
    return [
        name
        for name, head in unused_columns(tables, roles).items()
        if OUTPUT_WORDS.intersection(name_words(name))
        and not split_item_name(name)
        and (item_name(name, 0) in tables.heads or _holds_scores(name, head))
    ]


def _holds_scores(name: str, head: pl.Series) -> bool:
    """Whether a column holds fractions, which must lie within [0, 1] if its name is vague."""
    if not (head.dtype.is_float() or head.dtype == pl.String):
        return False
    parsed = to_numbers(head.head(50), None, ".")
    values = parsed.values[np.isfinite(parsed.values)]
    if parsed.faults or not (values % 1).any():
        return False
    return _VAGUE_WORDS.isdisjoint(name_words(name)) or bool(((values >= 0) & (values <= 1)).all())
