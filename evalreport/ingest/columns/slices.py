"""Whether a slice's numbers name groups, as a store's do, or measure something, as an age does."""

import re
from collections import Counter

from evalreport.core.config import Config
from evalreport.core.errors import InputError
from evalreport.core.rules import gate_parts
from evalreport.ingest.cells.names import class_key, is_whole, name_words, spellings

_ALWAYS_GROUPS = 12  # distinct numbers
_LIKELY_GROUPS = 60
_GROUP_WORDS = {
    "id", "code", "key", "no", "nr", "store", "shop", "site", "branch", "region", "state", "county", "country", "city",
    "district", "zone", "zip", "zipcode", "postcode", "hospital", "clinic", "centre", "center", "school", "team",
    "segment", "cluster", "group", "category", "type", "channel", "department", "dept", "product", "sku", "tienda",
    "codigo", "sucursal", "provincia",
}  # fmt: skip
_MEASURE_WORDS = {
    "age", "edad", "year", "years", "months", "weeks", "days", "hours", "minutes", "seconds", "tenure", "duration", "n",
    "num", "count", "visits", "amount", "importe", "income", "salary", "price", "balance", "size", "length", "weight",
    "height", "distance", "score", "qty", "quantity", "total", "bmi", "percent", "pct",
}  # fmt: skip


def is_open_question(column: str, values: Counter[str], config: Config) -> bool:
    """Whether these are many whole numbers, and the user has not said what they are."""
    keys = spellings(values)
    is_stated = column in (*config.numeric, *config.categorical_columns)
    return not is_stated and len(keys) > _ALWAYS_GROUPS and all(map(is_whole, keys))


def are_codes(column: str, values: Counter[str]) -> bool:
    """Whether whole numbers surely name groups: they are padded with zeros, or the column's name says so."""
    if _are_padded(values):
        return True
    return _telling_word(column) in _GROUP_WORDS and all(map(is_whole, spellings(values)))


def is_measure(column: str, values: Counter[str], place: str, config: Config) -> bool:
    """Whether a column of numbers measures something. Its name decides first, then how many rows share a value."""
    if column in (*config.numeric, *config.categorical_columns):
        return column in config.numeric
    distinct = len({class_key(raw) for raw in values})
    if len(spellings(values)) <= _ALWAYS_GROUPS or _are_padded(values):
        return False
    if not is_open_question(column, values, config):
        return True
    if word := _telling_word(column):
        return word in _MEASURE_WORDS
    if distinct <= _LIKELY_GROUPS and values.total() >= 2 * config.min_slice_rows * distinct:
        return False
    if any((gate_parts(gate)["column"] or "").strip() == column for gate in config.require):
        raise InputError(
            f"{place} holds whole numbers, and a gate on it depends on what they are. If they name groups, pass it as "
            "--categorical too; if they measure something, as --numeric."
        )
    return True


def _are_padded(values: Counter[str]) -> bool:
    return any(re.match(r"\s*0\d", raw) for raw in values)


def _telling_word(column: str) -> str | None:
    """The last word of a name that tells a group from a measure: `store_size` is a size, and `age_group` a group."""
    return next((word for word in reversed(name_words(column)) if word in _GROUP_WORDS | _MEASURE_WORDS), None)
