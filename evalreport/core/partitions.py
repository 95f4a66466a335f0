"""The partitions of a table, and how a table is given as one of them."""

import glob
import os
import re
from pathlib import Path
from typing import Literal, get_args

Partition = Literal["train", "validation", "test"]
PARTITIONS: tuple[Partition, ...] = get_args(Partition)
_PARTITION_PREFIX = re.compile(r"([^\W\d]+)=(.+)", re.DOTALL)


def split_partition(table: str, folder: Path = Path()) -> tuple[str | None, str]:
    """`test=a.csv` as its two halves, unless a file or folder has that very name."""
    found = _PARTITION_PREFIX.fullmatch(table)
    if not found or os.path.lexists(folder / table) or glob.glob(table.split("/")[0], root_dir=folder):
        return None, table
    return found[1], found[2]
