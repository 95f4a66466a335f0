"""Writes what follows from the config model: `audit`'s typed keywords, and the tables of docs/options.md.

Run it after changing an option: python tools/generate_options.py. With --check it only names what is out of date.
"""

import datetime as dt
import re
import sys
import textwrap
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import BaseModel, BeforeValidator
from pydantic.fields import FieldInfo

from evalreport.core.config import option_groups
from evalreport.core.options import default_of, is_repeatable
from evalreport.core.roles import flag_of

ROOT = Path(__file__).parents[1]
KEYWORDS = ROOT / "evalreport" / "api" / "keywords.py"
PAGE = ROOT / "docs" / "options.md"
START, END = "<!-- Generated: python tools/generate_options.py -->\n", "<!-- End of the generated part -->\n"
HEADER = '''"""The keywords of `audit`, for editors and type checkers. Generated: python tools/generate_options.py"""

# ruff: noqa: E501, RUF100
# fmt: off

import datetime as dt
from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypedDict

from evalreport.api.argument_types import Column, Columns, Name, Number, Table


class AuditOptions(TypedDict, total=False):
    """The options of an audit. None is the same as leaving one out."""
'''


def accepted(annotation: Any, is_parsed: bool = False) -> list[str]:
    """The Python types that a field of this type takes. One that `is_parsed` takes what people type, too."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return accepted(arguments[0], is_parsed or any(isinstance(extra, BeforeValidator) for extra in arguments[1:]))
    if origin in (Union, UnionType):
        return [kind for member in arguments if member is not NoneType for kind in accepted(member, is_parsed)]
    if origin is Literal:
        choices = ", ".join(f'"{choice}"' for choice in arguments)
        return [f"Literal[{choices}]", *(["bool"] if set(arguments) == {"yes", "no"} else [])]
    if origin is list:
        item = accepted(arguments[0])
        return [*(item if is_parsed else []), f"Sequence[{union(item)}]"]
    if origin is dict:
        optional = ["None"] if NoneType in _members(arguments[1]) else []
        mapping = f"Mapping[Any, {union([*accepted(arguments[1]), *optional])}]"
        return [mapping, *(["str", "Sequence[str]"] if is_parsed else [])]
    if annotation is str:
        return ["Name" if is_parsed else "str"]
    if annotation in (int, float):
        return ["Number", *(["str"] if is_parsed else [])]
    if annotation is bool:
        return ["bool"]
    if annotation is dt.date:
        return ["dt.date", "str"]
    if issubclass(annotation, BaseModel):
        return ["Mapping[str, Any]"]
    raise TypeError(f"No keyword type is known for {annotation}. Add one to `accepted`.")


def _members(annotation: Any) -> tuple[Any, ...]:
    """The members of a union, whether or not it is annotated."""
    return get_args(get_args(annotation)[0] if get_origin(annotation) is Annotated else annotation)


def union(kinds: list[str]) -> str:
    return " | ".join(dict.fromkeys(kinds))


def keyword_type(name: str, field: FieldInfo) -> str:
    placeholder = field.title or ""
    if placeholder == "AMOUNT":
        kinds = ["Number", "Column"]
    elif "COL" in placeholder:
        kinds = ["Columns" if is_repeatable(field) else "Column"]
    elif name == "labels":
        kinds = ["Table"]
    else:
        kinds = accepted(field.rebuild_annotation())
        if placeholder.startswith("["):  # the key may be left out, as in [MODEL=]X
            kinds = [*accepted(get_args(field.annotation)[1]), *kinds]
    return union([*kinds, "None"])


def keywords_module() -> str:
    lines = []
    for group in option_groups():
        lines += ["", f"    # {group.topic}"]
        for name, field in group.model_fields.items():
            text = re.sub(r"--([a-z-]+)", lambda flag: f"`{flag[1].replace('-', '_')}`", field.description or "")
            text += f" Default: {default}." if (default := default_of(field)) else ""
            lines += [f"    {name}: {keyword_type(name, field)}", textwrap.indent(f'"""{text}"""', "    ")]
    return HEADER + "\n".join(lines) + "\n"


def options_page() -> str:
    """The page, with a fresh table for each topic between its two marks."""
    lines = []
    for group in option_groups():
        lines += ["", f"### {group.topic}", "", "| Name | Flag | Meaning |", "| --- | --- | --- |"]
        for name, field in group.model_fields.items():
            flag = {"tables": "`TABLE...`", "config": "`--config FILE`"}.get(name, "")
            meaning = field.description or ""
            if field.title is not None:
                short = "-o, " if name == "output" else ""
                flag = f"`{short}{flag_of(name)} {field.title}".rstrip() + "`"
                meaning += " Repeatable." if is_repeatable(field) else ""
            meaning += f" Default: `{default}`." if (default := default_of(field)) else ""
            lines.append("| " + " | ".join(cell.replace("|", "\\|") for cell in (f"`{name}`", flag, meaning)) + " |")
    before, _, rest = PAGE.read_text(encoding="utf-8").partition(START)
    return before + START + "\n".join(lines) + "\n\n" + END + rest.partition(END)[2]


def main() -> int:
    fresh = {KEYWORDS: keywords_module(), PAGE: options_page()}
    stale = [path for path, text in fresh.items() if not path.exists() or path.read_text(encoding="utf-8") != text]
    for path in stale:
        if "--check" in sys.argv:
            print(f"{path.relative_to(ROOT)} is out of date. Run: python tools/generate_options.py")
        else:
            path.write_text(fresh[path], encoding="utf-8")
    return int(bool(stale) and "--check" in sys.argv)


if __name__ == "__main__":
    sys.exit(main())
