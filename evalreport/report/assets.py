"""The bundled templates, fonts and translations."""

import base64
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from evalreport.core.errors import InputError
from evalreport.core.messages import ENGLISH, Language

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel holds the templates inside the package, and a checkout beside it.
TEMPLATES = _PACKAGE / "templates" if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent / "templates"
LANGUAGES = (ENGLISH.code, *sorted(path.stem for path in (TEMPLATES / "locale").glob("*.po")))


def data_url(media_type: str, content: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


@dataclass(frozen=True)
class Font:
    """A bundled font."""

    family: str
    weight: int
    file_stem: str

    @property
    def print_url(self) -> str:
        """A name that the PDF writer knows it by. WeasyPrint would parse a data URL letter by letter."""
        return f"evalreport:{self.file_stem}"

    def content(self, kind: str) -> bytes:
        """The font's file: `ttf` or `woff2`."""
        return (TEMPLATES / "fonts" / f"{self.file_stem}.{kind}").read_bytes()

    def url(self, kind: str) -> str:
        """That file as a data URL."""
        return data_url(f"font/{kind}", self.content(kind))


FONTS = (
    Font("Evalreport Sans", 400, "sans-regular"),
    Font("Evalreport Sans", 600, "sans-semibold"),
    Font("Evalreport Serif", 600, "serif-semibold"),
)


@cache
def language(code: str) -> Language:
    """The translations and number marks of one of `LANGUAGES`."""
    if code == ENGLISH.code:
        return ENGLISH
    if code not in LANGUAGES:
        raise InputError(f"There is no report in {code!r}. Choose {' or '.join(LANGUAGES)}.")
    from babel.messages.pofile import read_po
    from babel.numbers import get_decimal_symbol, get_group_symbol

    with (TEMPLATES / "locale" / f"{code}.po").open("rb") as file:
        messages = {str(message.id): str(message.string) for message in read_po(file) if message.id}
    return Language(code, messages, get_decimal_symbol(code), get_group_symbol(code))
