"""Which column says whether a row is train, validation or test, and what each of its values means."""

import shlex
from collections.abc import Callable, Iterable, Mapping

import polars as pl

from evalreport.core.config import Config
from evalreport.core.errors import InputError, quoted
from evalreport.core.messages import printable
from evalreport.core.partitions import PARTITIONS, Partition
from evalreport.ingest.cells.keys import is_text
from evalreport.ingest.cells.names import MISSING_WORDS, TWO_CLASS_WORDS, class_key, name_words, partition_word

_NO = {"n", "f", *(pair.no for pair in TWO_CLASS_WORDS)}
_YES = {"y", "t", *(pair.yes for pair in TWO_CLASS_WORDS)}
_FLAG_WORDS = {"is", "in", "flag", "set", "mask", "ind", "indicator", "row", "data", "sample", "split", "es"}
_PARTITION_NAMES = {"split", "partition", "set", "subset", "dataset", "sample", "phase", "stage", "muestra", "conjunto"}
_MOST_VALUES = 12


def partition_columns(heads: Mapping[str, pl.Series]) -> list[str]:
    """The columns whose first cells show them to be the partition: by words such as `train`, or as a flag."""
    return [name for name, head in heads.items() if holds_partitions(name, head) or _is_clear_flag(name, head)]


def may_hold_partitions(name: str, head: pl.Series) -> bool:
    """Whether a column of text is worth reading to its end, though its first cells do not settle it."""
    return _is_named_like_partition(name) or (head.n_unique() == 1 and bool(_mentioned(head.drop_nulls().head(1))))


def _mentioned(values: Iterable[str]) -> set[Partition]:
    """The partitions that a word of these values names, as in `train_2020`."""
    words = (word for value in values for word in name_words(value[:40]) if len(word) > 2 and word != "dev")
    return {found.partition for found in map(partition_word, words) if found}


def _is_named_like_partition(name: str) -> bool:
    return bool(_PARTITION_NAMES.intersection(name_words(name)[-1:]))


def holds_partitions(name: str, cells: pl.Series) -> bool:
    """Whether a column of words is the partition.

    It is if each value names a partition, if they mention train and another partition, or if they mention any and the
    column has a name such as `split`.
    """
    if not is_text(cells):
        return False
    distinct = cells.unique().drop_nulls().cast(pl.String)
    values = [value for value in distinct.head(_MOST_VALUES + 1) if class_key(value) not in MISSING_WORDS]
    if not 0 < len(values) <= _MOST_VALUES or max(map(len, values)) > 40:
        return False
    if all(len(value) > 2 and partition_word(value) for value in values):
        return True
    meant = _mentioned(values)
    return ("train" in meant and len(meant) > 1) or bool(meant and _is_named_like_partition(name))


def flagged_partition(name: str, cells: pl.Series) -> Partition | None:
    """The partition that a yes-or-no column such as `is_train` marks."""
    words = [word for word in name_words(name) if word not in _FLAG_WORDS]
    found = partition_word("_".join(words)) if words and len(words[0]) > 2 else None
    if not found or cells.dtype.is_nested() or cells.dtype in (pl.Object, pl.Binary):
        return None
    values = {class_key(value) for value in cells.unique().drop_nulls().cast(pl.String).head(6)} - MISSING_WORDS
    return found.partition if values and values <= _NO | _YES else None


def _is_clear_flag(name: str, cells: pl.Series) -> bool:
    """Whether a flag surely marks a partition. A bare `test` may be a result, and `is_valid` a row's soundness."""
    return flagged_partition(name, cells) in ("train", "test") and bool(_FLAG_WORDS.intersection(name_words(name)))


def flag_meanings(name: str, values: Iterable[str]) -> dict[str, Partition]:
    """What each value of a flag means, by its key. Empty for any other column."""
    values = list(values)
    marked = flagged_partition(name, pl.Series(values, dtype=pl.String))
    if marked is None:
        return {}
    other: Partition = "test" if marked == "train" else "train"
    keys = {class_key(value) for value in values} - MISSING_WORDS
    return {key: marked if key in _YES else other for key in keys}


def partition_codes(
    values: Iterable[str], meant: Mapping[str, Partition], place: Callable[[str], str], config: Config
) -> dict[str, int]:
    """Each raw value's position in PARTITIONS, but for missing values.

    `meant` holds meanings that the column's name gives, and `place` says where a value first stands.
    """
    stated = {**meant} | {class_key(raw): partition for raw, partition in config.partition_value.items()}
    meanings: dict[str, str] = {}
    words: dict[str, dict[str, str]] = {partition: {} for partition in PARTITIONS}
    unknown = []
    for raw in sorted(values):
        if class_key(raw) in stated:
            meanings[raw] = stated[class_key(raw)]
        elif found := partition_word(raw):
            meanings[raw] = found.partition
            words[found.partition].setdefault(found.word, raw)
        elif class_key(raw) not in MISSING_WORDS:
            unknown.append(raw)
    if "dev" in words["validation"] and "train" not in meanings.values():  # banks train on a "development" sample
        unknown.append(words["validation"].pop("dev"))
    if unknown:
        raise InputError(
            f"{place(unknown[0])} holds {quoted(unknown)}, which could be any partition. Say what each means, as in "
            f"--partition-value {shlex.quote(printable(unknown[0][:40]))}=train (or validation, or test)."
        )
    for partition, spellings in words.items():
        if len(raws := list(spellings.values())) > 1:
            raise InputError(
                f"{place(raws[0])} holds {quoted(raws)}, which would merge into one {partition} partition. "
                f"Say what each means, as in --partition-value {shlex.quote(raws[0])}=validation."
            )
    return {raw: PARTITIONS.index(partition) for raw, partition in meanings.items()}
