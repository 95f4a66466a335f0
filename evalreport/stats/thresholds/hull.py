"""The upper convex hull of a rising curve, such as a ROC curve in counts."""

import numpy as np

from evalreport.data.rows import Array


def upper_hull(x: Array, y: Array) -> list[int]:
    """The places of the hull's corners, in order, by quickhull. Neither `x` nor `y` may fall from point to point."""
    if not len(x):
        return []
    corners, chords = {0, len(x) - 1}, [(0, len(x) - 1)]
    while chords:
        first, last = chords.pop()
        if last - first < 2:
            continue
        inner = slice(first + 1, last)
        height = (x[last] - x[first]) * (y[inner] - y[first]) - (y[last] - y[first]) * (x[inner] - x[first])
        if height.max() > 0:
            corner = first + 1 + int(np.argmax(height))
            corners.add(corner)
            chords += [(first, corner), (corner, last)]
    return sorted(corners)
