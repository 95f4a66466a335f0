"""What options are made of: their types, which take values as people type them, and the groups that hold them."""

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from numbers import Real
from typing import Annotated, Any, ClassVar, Literal, get_origin

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field
from pydantic.fields import FieldInfo

from evalreport.core import limits

EVERY_MODEL = "*"  # the key of a value that is given without MODEL=


def _as_text(value: Any) -> Any:
    value = value.item() if hasattr(value, "item") else value
    return str(value) if isinstance(value, int | float | Decimal | os.PathLike) else value


def as_list(value: Any) -> Any:
    return list(value) if isinstance(value, list | tuple) else [value]


def as_pairs(value: Any, bare_key: str | None = None, from_left: bool = False) -> Any:
    """`KEY=VALUE` strings as a mapping. A bare item is a key without a value, or the value of `bare_key`."""
    if isinstance(value, Mapping):
        return {_as_text(key): item for key, item in value.items()}
    pairs: dict[str, Any] = {}
    found: Any
    for item in as_list(value):
        if isinstance(item, str) and "=" in item:
            key, found = item.split("=", 1) if from_left else item.rsplit("=", 1)
        else:
            key, found = (bare_key, item) if bare_key else (item, None)
        if not isinstance(key, str) or pairs.setdefault(key, found) != found:
            raise ValueError(f"{item!r} is not KEY=VALUE, or its key is given twice")
    return pairs


def _as_class_columns(value: Any) -> dict[str, str | list[str]]:
    """A mapping, or `CLASS=COL` strings, as each class's column. A class with one for each model has a list."""
    columns: dict[str, list[Any]] = {}
    if isinstance(value, Mapping):
        columns = {name: as_list(given) for name, given in as_pairs(value).items()}
    else:
        for item in dict.fromkeys(map(str, as_list(value))):
            [(name, column)] = as_pairs(item).items()
            columns.setdefault(name, []).append(column)
    found: dict[str, str | list[str]] = {}
    for name, given in columns.items():
        if not given or not all(isinstance(column, str | Real | Decimal) for column in given):
            raise ValueError(f"the class {name!r} needs a column's name, as in CLASS=COL")
        found[name] = str(given[0]) if len(given) == 1 else [str(column) for column in given]
    return found


def _as_claims(value: Any) -> Any:
    """A mapping, or `NAME=VALUE` strings. A name may have its own `=`, within brackets."""
    if isinstance(value, Mapping):
        return as_pairs(value)
    claims: dict[str, str | None] = {}
    for item in as_list(value):
        found = re.fullmatch(r"([^=\[]*\[.*\]\s*|[^=]*)(?:=(.*))?", item, re.DOTALL) if isinstance(item, str) else None
        if not found or claims.setdefault(found[1], found[2]) != found[2]:
            raise ValueError(f"{item!r} is not KEY=VALUE, or its key is given twice")
    return claims


def _as_amount(value: Any) -> Any:
    """A number, or else the name of a column."""
    try:
        number = float(value)
    except (TypeError, ValueError):
        return value
    if not abs(number) <= limits.MAGNITUDE:
        raise ValueError(f"must be a number within ±{limits.MAGNITUDE:g}, or a column")
    return number


def _as_share(value: Any) -> Any:
    return float(value.strip()[:-1]) / 100 if isinstance(value, str) and value.strip().endswith("%") else value


def _as_days(value: Any) -> Any:
    found = re.fullmatch(r"(\d+)\s*(?:d|days?)", value.strip()) if isinstance(value, str) else None
    return found[1] if found else value


Name = Annotated[str, BeforeValidator(_as_text)]
Term = Annotated[Name, Field(min_length=1, max_length=40)]  # the user's word for something, to be set in sentences
Names = Annotated[list[Name], BeforeValidator(as_list)]
Amount = Annotated[float | str, BeforeValidator(_as_amount)]
Share = Annotated[float, BeforeValidator(_as_share), Field(ge=0, le=1)]
Days = Annotated[int, BeforeValidator(_as_days), Field(ge=0, le=36_500)]
Answer = Annotated[
    Literal["yes", "no"], BeforeValidator(lambda value: ("no", "yes")[value] if isinstance(value, bool) else value)
]
Claimed = Annotated[Name | None, BeforeValidator(lambda value: None if value is True or value == "" else value)]
Claims = Annotated[dict[str, Claimed], BeforeValidator(_as_claims)]
ClassColumns = Annotated[dict[str, str | list[str]], BeforeValidator(_as_class_columns)]


def option(placeholder: str | None, description: str, default: Any = None) -> Any:
    """A field. One with a placeholder is a command-line option too."""
    return Field(default, description=description, title=placeholder)


def is_repeatable(field: FieldInfo) -> bool:
    """Whether an option takes any number of values."""
    return get_origin(field.annotation) in (list, dict)


def default_of(field: FieldInfo) -> str | None:
    """An option's default as it is typed, where it has one worth telling."""
    return None if field.default in (None, [], {}) or field.default is False else str(field.default)


class Settings(BaseModel):
    """What a user writes: an unknown key is an error."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, defer_build=True, protected_namespaces=())


@dataclass(frozen=True)
class NamedSlice:
    """A column that a task's option names, and that is a slice without being given as --slice too."""

    column: str
    is_categorical: bool = False  # its numbers name groups, however many they are
    is_pooled: bool = True  # its rare values are pooled; else each keeps its name, and shows only its size
    is_banded: bool = False  # its values are bands of the score, so the skill within one says nothing
    option: str = "slice"  # the one that names it, for messages


class Options(Settings):
    """The options of one topic. Users give those of all topics in one flat list."""

    topic: ClassVar[str] = ""  # its heading in --help

    def conflicts(self) -> Iterator[str]:
        """A sentence for each way in which this group's options contradict each other."""
        return iter(())

    def named_slices(self) -> Iterator[NamedSlice]:
        """The columns that this group's options name, and that are slices too."""
        return iter(())
