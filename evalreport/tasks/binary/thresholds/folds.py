"""Which folds of a cross-validation may choose a threshold."""

import numpy as np

from evalreport.analysis.leaks import Leaks
from evalreport.data.audit_data import AuditData
from evalreport.data.rows import Array, Rows


def choosing_folds(table: AuditData, leaks: Leaks, label: str) -> dict[str, list[int]]:
    """By partition: any folds but those that are marked as test, or in-sample. `label` marks the positive rows."""
    barred = {"test": table.marked, "train": _train_is_in_sample(table, leaks, label)}
    return {name: [] if barred.get(name) else sorted(codes - {-1}) for name, codes in table.fold_codes.items()}


def _train_is_in_sample(table: AuditData, leaks: Leaks, label: str) -> bool:
    """Whether each fold lists the rows that it was fitted on, which are then not out-of-fold rows.

    Ids show it. So do the counts of each class, if a fold trains on all other folds' test rows, or on all so far.
    """
    if not leaks.split_by_fold("train", "test"):
        return False
    if table.has("id"):
        return leaks.ids_recur("train", "test")
    folds, repeats = len(table.folds), np.array(table.repeats)

    def by_fold_and_class(rows: Rows) -> Array:
        return np.bincount(2 * rows["fold"].astype(int) + rows[label], minlength=2 * folds).reshape(folds, 2)

    train, test = table.reduce_partitions(by_fold_and_class, ("train", "test")).values()
    other_folds = (repeats[:, None] == repeats) @ test - test
    return np.array_equal(train, other_folds) or np.array_equal(train[1:], (train + test)[:-1])
