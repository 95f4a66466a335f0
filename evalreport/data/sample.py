"""A share of the rows, picked by their content, so that neither their order nor their batches can matter."""

import numpy as np

from evalreport.data.batches import bucket_of
from evalreport.data.rows import Array, Rows, chunks

_BUCKETS = 1 << 20


def sampled(rows: Rows, content: Array, share: float | Array) -> Rows:
    """Rows with equal `content` and `share` are all kept, or none is. The share may be given for each row."""
    shares = np.broadcast_to(share, len(content))
    if np.min(share, initial=1) >= 1:
        return rows

    def is_kept(part: slice) -> Array:
        return bucket_of(np.ascontiguousarray(content[part], float), _BUCKETS) < shares[part] * _BUCKETS

    return rows.take(np.flatnonzero(np.concatenate([is_kept(part) for part in chunks(len(content))])))
