"""Whether the folds of a cross-validation keep entities apart."""

from functools import partial
from itertools import pairwise

import numpy as np

from evalreport.analysis import groups
from evalreport.data.audit_data import AuditData
from evalreport.data.keys import MIX
from evalreport.data.moments import Extent
from evalreport.data.rows import NO_KEY, Array, Columns, Rows


def entities_across_folds(table: AuditData, partition: str) -> int:
    """How many entities have some rows in a fold, and other rows in another fold of the same repeat."""
    data = table.partitions[partition]
    repeat_of_fold = np.unique(table.repeats, return_inverse=True)[1]
    pooled = data.pooled([(data, _by_entity)])
    return pooled.reduce(partial(_split_entities, repeat_of_fold)) if len(pooled) else 0


def _by_entity(rows: Rows) -> Columns:
    known = (rows["entity"] != NO_KEY) & (rows["fold"] >= 0)
    columns = {role: rows[role][known] for role in ("label", "fold", "id") if role in rows}
    return columns | {"unit": rows["entity"][known]}


def _split_entities(repeat_of_fold: Array, rows: Rows) -> int:
    entity, fold = rows.units, rows["fold"]
    ids = NO_KEY + 1 + np.arange(len(rows))  # a row with no id is like no other
    if "id" in rows:
        ids = np.where(rows["id"] == NO_KEY, ids, rows["id"])
    in_fold = _distinct_ids(entity * len(repeat_of_fold) + fold, ids)
    in_repeat = _distinct_ids(entity * len(repeat_of_fold) + repeat_of_fold[fold], ids)
    return len(np.unique(entity[in_fold < in_repeat]))


def _distinct_ids(group: Array, ids: Array) -> Array:
    """For each row, how many distinct ids its group has."""
    group = np.unique(group, return_inverse=True)[1]
    first_rows = np.unique(ids + group * MIX, return_index=True)[1]
    return np.bincount(group[first_rows])[group]


def folds_follow_in_time(table: AuditData, partition: str) -> bool:
    """Whether, in every repeat, each fold ends before the next begins."""
    if not table.has("time"):
        return False
    repeat_of = dict(zip(table.folds, table.repeats, strict=True))
    spans: dict[str, list[Extent]] = {}
    for fold in groups.folds(table, partition):
        if fold.data:
            spans.setdefault(repeat_of[fold.name], []).append(fold.data.reduce(lambda rows: Extent.of(rows["time"])))
    return all(
        earlier and later and earlier.high <= later.low and earlier.low < later.high
        for found in spans.values()
        for earlier, later in pairwise(sorted(found, key=lambda span: (span.low, span.high)))
    )
