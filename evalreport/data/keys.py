"""Counts ids or entities within and across partitions, by a join on the key."""

from collections import Counter
from collections.abc import Mapping
from functools import partial
from itertools import combinations

import numpy as np

from evalreport.data.distinct import distinct
from evalreport.data.rows import NO_KEY, Array, Columns, Dataset, Rows, selected

MIX = np.int64(0x2545F4914F6CDD1D)  # large and odd, so that its multiples keep the folds' keys apart


def keys_of(rows: Rows, role: str, by_fold: bool) -> Array:
    """Each row's id or entity. With `by_fold`, the same one in another fold is another key."""
    return rows[role] + rows["fold"] * MIX if by_fold else rows[role]


def joint_keys(scopes: Array, keys: Array) -> Array:
    """One key for each pair, such as of a query and a document. It is missing where either is."""
    mixed = scopes * MIX
    mixed = (mixed ^ (mixed >> 31)) * MIX + keys
    return np.where((scopes == NO_KEY) | (keys == NO_KEY), NO_KEY, mixed)


def _keyed(role: str, by_fold: bool, partition: int, rows: Rows) -> Columns:
    """The columns to pool: as `unit` each key that is not missing, and as `label` the number of its partition."""
    keys, is_known = keys_of(rows, role, by_fold), rows[role] != NO_KEY
    keys = keys if is_known.all() else selected(keys, is_known)
    if role == "entity":  # each has many rows, which need not all be pooled
        keys = distinct(keys)
    return {"unit": keys, "label": np.full(len(keys), partition, np.int8)}


def _counted(names: list[str], rows: Rows) -> Counter[tuple[str, str]]:
    """The `key_counts` of one pooled batch. All rows of a key are in the same batch, so the counts of batches add."""
    counts, keys_in = Counter[tuple[str, str]](), {}
    for partition, name in enumerate(names):
        keys = selected(rows["unit"], rows["label"] == partition)
        keys_in[name] = distinct(keys, overwrite=True)
        counts["distinct", name] = len(keys_in[name])
        counts["repeated", name] = len(keys) - len(keys_in[name])
    for first, second in combinations(names, 2):
        both = np.concatenate([keys_in[first], keys_in[second]])
        counts[first, second] = len(both) - len(distinct(both, overwrite=True))
    return counts


def key_counts(partitions: Mapping[str, Dataset], role: str, by_fold: bool) -> Counter[tuple[str, str]]:
    """Counts the ids or the entities, as `role` says. The answer has three kinds of entry:

    ("distinct", partition)  how many different keys the partition has
    ("repeated", partition)  how many of its rows have the id of an earlier row; not counted for entities
    (first, second)          how many keys two partitions share, in the order of `partitions`

    With `by_fold`, the same key in another fold is another key.
    """
    extracts = [(data, partial(_keyed, role, by_fold, number)) for number, data in enumerate(partitions.values())]
    pooled = next(iter(partitions.values())).pooled(extracts)
    return pooled.reduce(partial(_counted, list(partitions))) if len(pooled) else Counter()
