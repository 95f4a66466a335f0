"""Spreads rows over buckets by their ids, so that all rows of an id meet without the table being in memory."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from evalreport.data.batches import Part, Stacked, bucket_of, divided
from evalreport.data.rows import NO_KEY, Array, Columns
from evalreport.ingest.profiling.profile import ParsedBlock
from evalreport.ingest.readers import bucket_count

_COLUMNS = 3  # about so many go with a row
_MOST_BUCKETS = 256  # each block leaves a part in each, and parts take memory too


def id_buckets(rows: int) -> int:
    """How many buckets so many rows need."""
    return min(bucket_count(rows, _COLUMNS), _MOST_BUCKETS)


def by_id(columns: Columns, buckets: int) -> dict[int, Columns]:
    """The rows that have an `id`, by bucket, in their order."""
    groups = bucket_of(columns["id"], buckets)
    groups[columns["id"] == NO_KEY] = buckets
    parts = divided(columns, columns, groups)
    parts.pop(buckets, None)
    return parts


def columns_in(parts: Sequence[Part]) -> Columns:
    """All that a bucket on the disk holds."""
    return dict(Stacked([part.handle for part in parts]))


def counted(blocks: Iterable[ParsedBlock]) -> Iterator[tuple[Array, ParsedBlock]]:
    """Each block, after the numbers of its rows, which count through all the blocks."""
    start = 0
    for block in blocks:
        end = start + block.length
        yield np.arange(start, end, dtype=np.uint32 if end < 1 << 32 else np.int64), block
        start = end
