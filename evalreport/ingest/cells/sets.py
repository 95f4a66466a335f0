"""Cells that hold a set of labels: a list, as any tool prints one, or labels with a separator such as `A|B`."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache

import polars as pl

from evalreport.core import limits
from evalreport.ingest.cells.keys import is_text
from evalreport.ingest.cells.names import tidied

# For each separator, how many combinations show sets of labels. Ordinary names share words too, so spaces need more.
_LEAST_COMBINATIONS = {"|": 2, ";": 2, ",": 2, "/": 3, "+": 3, " ": 12}
DOUBTFUL_SEPARATORS = "/+ "
_OF_PATHS = "/+"  # `Men/Shoes` is one class, so here a part counts only if it also stands alone
_BRACKETED = re.compile(
    r"\s*(?:(?:array|tensor|set|frozenset)\()?[\[{(](?P<items>.*?)[\]})]\)?\s*|\s*(?:frozen)?set\(\)\s*", re.DOTALL
)
_QUOTED = r"""(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')"""
_ITEM = re.compile(rf"""\s*(?:np\.\w+\()?({_QUOTED}|[^,;|]+)""")
_LEAST_JOINED_IDS = 12
_SAMPLE_ROWS = 20_000


def are_lists_of_names(cells: pl.Series) -> bool:
    """Whether the cells are lists of text, or of whole numbers."""
    if not isinstance(cells.dtype, pl.List | pl.Array) or cells.dtype.inner.is_nested():
        return False
    if not cells.dtype.inner.is_float():
        return True
    items = cells.cast(pl.List(pl.Float64)).explode().drop_nulls()
    return bool((items == items.round()).all())


def lists_as_text(cells: pl.Series) -> pl.Series:
    """Each list as JSON. A missing list stays missing."""
    frame = cells.cast(pl.List(pl.String)).to_frame("x")
    encoded = pl.struct("x").struct.json_encode().str.strip_prefix('{"x":').str.strip_suffix("}")
    return frame.select(pl.when(pl.col("x").is_not_null()).then(encoded)).to_series()


def is_bracketed(cell: str) -> bool:
    return bool(_BRACKETED.fullmatch(cell))


def is_one_set(cell: str) -> bool:
    """Whether a long cell is a set of labels, and not the rows that an unclosed quote has swallowed."""
    return is_bracketed(cell) or ("|" in cell and "\n" not in cell)


def items_of(cell: str, separator: str) -> list[str]:
    """A cell's items in their order. The separator is that of cells without brackets."""
    if not (listed := _BRACKETED.fullmatch(cell)):
        return _parted(cell, separator)
    text = listed["items"] or ""
    if re.fullmatch(r"(?:[-\d.\s]|True|False)*", text):  # NumPy prints these with only spaces between them
        return text.split()
    return [item for found in _ITEM.findall(text) if (item := _listed_item(found))]


def items_among_plain_cells(cell: str, separator: str) -> list[str]:
    """The same in a column that is not all lists, where round brackets are part of a name such as `(no genre)`."""
    return _parted(cell, separator) if re.match(r"""\s*\(\s*[^\s'")\d]""", cell) else items_of(cell, separator)


def _parted(cell: str, separator: str) -> list[str]:
    return [item for part in cell.split(separator) if (item := _tidied(part))]


# A few labels recur in many cells.
_tidied = lru_cache(limits.CLASSES)(tidied)


@lru_cache(limits.CLASSES)
def _listed_item(written: str) -> str:
    return tidied(_unquoted(written.strip()))


def _unquoted(item: str) -> str:
    if not re.fullmatch(_QUOTED, item):
        return "" if item in ("null", ")") else item.removesuffix(")") if "(" not in item else item
    try:
        return json.loads(item)
    except ValueError:
        return re.sub(r"\\(.)", r"\1", item[1:-1])


def separator_of(cells: Iterable[str]) -> str | None:
    """The separator by which these distinct cells are sets, whose parts recur alone or in other company."""
    names = [tidied(cell) for cell in cells]
    if are_joined_ids(names):
        return ","
    if all(re.fullmatch(r"-?\d+([.,]\d+)?", name) for name in names):
        return None  # a comma is a decimal mark there
    for separator, least in _LEAST_COMBINATIONS.items():
        if separator in DOUBTFUL_SEPARATORS and sum(separator in name for name in names) < least:
            continue
        parts_of = [items_of(name, separator) for name in names]
        uses = Counter(part for parts in parts_of for part in set(parts))
        is_indicator = are_indicators(parts_of) and all(map(is_bracketed, names))
        sizes = {sum(map(is_one, parts)) if is_indicator else len(parts) for parts in parts_of}
        combinations = [parts for parts in parts_of if len(parts) > 1]
        known = set(names) if separator in _OF_PATHS else {part for part, count in uses.items() if count > 1}
        recurring = sum(map(known.issuperset, combinations))
        if len(sizes) > 1 and recurring >= max(least, 0.7 * len(combinations)):
            return separator
    return None


def are_joined_ids(cells: Sequence[str]) -> bool:
    """Whether distinct cells such as `4,17` list ids, and are not numbers with a decimal or a thousands mark.

    The ids after a comma also come first in other cells, and either some cell has three or every cell's ascend.
    """
    if not all(re.fullmatch(r"((0|[1-9]\d{0,8})(,|$))*", cell) for cell in cells):
        return False
    lists = [[int(id) for id in cell.split(",") if id] for cell in cells if cell]
    firsts, later = {ids[0] for ids in lists}, {id for ids in lists for id in ids[1:]}
    joined = [ids for ids in lists if len(ids) > 1]
    is_no_number = any(len(ids) > 2 for ids in joined) or all(first < second for first, second in joined)
    return len(joined) >= _LEAST_JOINED_IDS and is_no_number and len(later & firsts) >= 0.7 * len(later)


def is_one(item: str) -> bool:
    return item.casefold() in ("1", "1.", "1.0", "true")


def are_indicators(lists: list[list[str]]) -> bool:
    """Whether all lists are of one length and hold only 0 and 1, so that a label is known by its position."""
    items = {item.casefold() for parts in lists for item in parts}
    are_flags = all(is_one(item) or item in ("0", "0.", "0.0", "false") for item in items)
    return are_flags and len(set(map(len, lists))) == 1 and len(lists[0]) > 1


def holds_sets(cells: pl.Series) -> bool:
    """Whether a column's first cells are sets of labels."""
    if not is_text(cells):
        return False
    sample = cells.head(_SAMPLE_ROWS).cast(pl.String).drop_nulls().unique().to_list()
    return all(map(is_bracketed, sample)) or separator_of(sample) is not None
