"""Which stacked tables may lack the label's column, as rows that await their labels do."""

import re
from collections.abc import Iterator
from difflib import get_close_matches

from evalreport.core.errors import InputError, suggestion
from evalreport.core.roles import NO_COLUMN
from evalreport.ingest.cells.names import column_key
from evalreport.ingest.columns.layouts import LONE_NAMES, OTHER_TRUTHS
from evalreport.ingest.sources.tables import OpenTable, Tables


def refuse_lost_label_column(tables: Tables, label: str, may_wait: bool) -> None:
    """Refuses a table without the label's column, unless it can be one of test rows whose labels are yet to come."""
    for opened in tables:
        if label != NO_COLUMN and _has(opened, label):
            continue
        is_test = opened.source.partition in (None, "test")
        if label == NO_COLUMN and not is_test:
            raise InputError(
                f"{opened.table.name}: is given as {opened.source.partition} rows, which need their true outcome. "
                "Name it with --label."
            )
        if label != NO_COLUMN and (not (may_wait and is_test) or any(_renamed_labels(opened, tables, label))):
            raise InputError(f"{opened.table.name}: has no column {label!r}. {suggestion(label, opened.table.columns)}")


def _has(opened: OpenTable, column: str) -> bool:
    return any(column_key(name) == column_key(column) for name, _ in opened.heads())


def _renamed_labels(opened: OpenTable, tables: Tables, label: str) -> Iterator[str]:
    """The table's columns that the labelled tables lack, and that are named like the label or like a truth."""
    shared = {column_key(name) for other in tables if _has(other, label) for name in other.table.columns}
    truths = "|".join([*LONE_NAMES.label, OTHER_TRUTHS])
    for key in map(column_key, opened.table.columns):
        if key not in shared and (re.fullmatch(truths, key) or get_close_matches(key, [column_key(label)], cutoff=0.8)):
            yield key
