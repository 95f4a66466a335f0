"""A fingerprint of the test rows, by which the history knows them again under another model."""

from dataclasses import dataclass

import numpy as np

from evalreport.data.audit_data import AuditData
from evalreport.data.keys import MIX
from evalreport.data.rows import Rows

_WORD = 2**64


@dataclass(frozen=True)
class _Digest:
    """A hash of rows that does not depend on how they are cut into batches."""

    rows: int
    value: int
    in_order: bool

    @classmethod
    def of(cls, rows: Rows) -> "_Digest":
        mixed = (rows["label"] + 0.0).view(np.int64) + 1
        for extra in (0, rows["id"] if "id" in rows else 0, 0):
            mixed = (mixed ^ (mixed >> 31) ^ extra) * MIX
        if "id" not in rows:
            mixed *= np.cumprod(np.full(len(rows), MIX))
        return cls(len(rows), int(mixed.sum()) % _WORD, "id" not in rows)

    def __add__(self, other: "_Digest") -> "_Digest":
        shift = pow(int(MIX), self.rows, _WORD) if self.in_order else 1
        return _Digest(self.rows + other.rows, (self.value + shift * other.value) % _WORD, self.in_order)


def digest_of_test_rows(table: AuditData) -> str | None:
    """Of their ids and labels in any order; or, with no ids, of their labels in order."""
    if "test" not in table.partitions:
        return None
    digest = table.partitions["test"].reduce(_Digest.of)
    return f"{digest.rows}-{digest.value:016x}"
