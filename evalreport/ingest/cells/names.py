"""When two spellings mean one thing: column names, classes and partitions."""

import re
import unicodedata
from collections import Counter
from collections.abc import Container, Iterable, Mapping
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from evalreport.core.partitions import Partition

SPACES = " \0\t\r\n\xa0\u2007\u202f\u200b\ufeff"
MISSING_WORDS = frozenset({"", "na", "nan", "null", "none", "n/a", "#n/a", "<na>", "nat", "?", ".", "-", "\\n"})


class NoAndYes(NamedTuple):
    """A usual way to name two classes, as class keys."""

    no: str
    yes: str


TWO_CLASS_WORDS = (
    NoAndYes("0", "1"),
    NoAndYes("-1", "1"),
    NoAndYes("false", "true"),
    NoAndYes("no", "yes"),
    NoAndYes("no", "sí"),
    NoAndYes("falso", "verdadero"),
)
_NUMERIC = re.compile(r"[+-]?(0|[1-9]\d{0,30})(\.\d*|,(?!\d{3}$)\d+)?(e[+-]?\d{1,2})?")

# Each word with its abbreviations and inflections.
_PARTITION_WORDS: dict[str, tuple[Partition, str]] = {
    "train": ("train", r"tr|trn|train(ing|ed)?"),
    "entrenamiento": ("train", r"entren(o|ar|amiento)?"),
    "validation": ("validation", r"va|val|vld|valid(ate|ation|ating|acion|ar)?"),
    "dev": ("validation", r"dev|devel(opment)?"),
    "test": ("test", r"te|tst|test(s|ing|eo)?"),
    "holdout": ("test", r"hold_?out|held_?out"),
    "prueba": ("test", r"pruebas?"),
}


@lru_cache(1 << 12)
def column_key(name: str) -> str:
    """A name without letter case, accents or the difference between spaces, hyphens and underscores."""
    plain = unicodedata.normalize("NFKD", name.strip(SPACES).casefold())
    return re.sub(r"(?<=\w)[\s-]+(?=\w)", "_", re.sub("[\u0300-\u036f]", "", plain))


def tidied(spelling: str) -> str:
    """A spelling without outer or doubled spaces, and with its accents composed."""
    return re.sub("[ \xa0\u202f]+", " ", unicodedata.normalize("NFC", spelling.strip(SPACES)))


def class_key(spelling: str, cased: Container[str] = ()) -> str:
    """`1`, `1.0` and ` 1` are one class, as are `Yes` and `yes`; `01` and `1` are two.

    `cased` holds the keys of the words whose letter case does tell classes apart.
    """
    key = tidied(spelling).casefold()
    if key in cased:
        return tidied(spelling)
    digits = key.replace("−", "-")
    if _NUMERIC.fullmatch(digits):
        number = Decimal(digits.replace(",", "."))
        return str(int(number)) if number == int(number) else digits.replace(",", ".")
    return "sí" if key == "si" else key


def is_whole(key: str) -> bool:
    """Whether a class key is a whole number. One with a leading zero is a name."""
    return bool(re.fullmatch(r"-?(0|[1-9]\d*)", key))


def spellings(counts: Mapping[str, int], cased: Container[str] = ()) -> dict[str, str]:
    """How each class is shown, by key: as a whole number, or in its commonest spelling.

    An empty cell is missing, and so is `NA` beside numbers or yes and no. Among names it is a class.
    """
    trimmed: Counter[str] = Counter()
    for raw, count in counts.items():
        trimmed[tidied(raw)] += count
    shown: dict[str, str] = {}
    for raw in sorted(trimmed, key=lambda raw: (-trimmed[raw], raw)):
        key = class_key(raw, cased)
        shown.setdefault(key, key if is_whole(key) else raw)
    words = {word for pair in TWO_CLASS_WORDS for word in pair}
    coded = all(key in words or _NUMERIC.fullmatch(key) for key in shown.keys() - MISSING_WORDS)
    return {key: shown[key] for key in in_order(shown) if key and not (coded and key in MISSING_WORDS)}


def merged_spellings(keys: Mapping[str, str]) -> list[str]:
    """The spellings that share a key, as `a / A`. Spaces and the way of writing a number do not count."""
    forms: dict[str, set[str]] = {}
    for raw, key in keys.items():
        forms.setdefault(key, set()).add(class_key(raw) if is_whole(class_key(raw)) else tidied(raw))
    return [" / ".join(sorted(found)) for _, found in sorted(forms.items()) if len(found) > 1]


def in_order(names: Iterable[str]) -> list[str]:
    """Sorted as people do: `Fold2` before `Fold10`."""

    def key(name: str) -> tuple[list[tuple[int, int, str]], str]:
        parts = filter(None, re.split(r"(^-\d{1,30}|\d{1,30})", name))
        return [(0, int(part), "") if is_whole(part) else (1, 0, part) for part in parts], name

    return sorted(names, key=key)


def name_words(name: str) -> list[str]:
    """The words of a name such as `isTrain`, `store_id` or `n.visits`."""
    return re.findall(r"[^\W\d_]+", column_key(re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name)))


class PartitionWord(NamedTuple):
    word: str  # in its plain form, such as `holdout`
    partition: Partition  # that it means


def partition_word(spelling: str) -> PartitionWord | None:
    """The word for a partition that a value is a form of, if any."""
    key = re.sub(r"_?(set|data|split)$|^(conjunto|datos)_de_", "", column_key(spelling))
    for word, (partition, forms) in _PARTITION_WORDS.items():
        if re.fullmatch(forms, key):
            return PartitionWord(word, partition)
    return None
