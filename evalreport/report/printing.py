"""Prints HTML as a tagged PDF/A-3, with WeasyPrint. It runs in a worker."""

import contextlib
import datetime as dt
import hashlib
import io
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from evalreport.core.errors import SetupError
from evalreport.report import images
from evalreport.report.assets import FONTS
from evalreport.report.form import Field, make_fillable

_END_OF_COVER = "summary"  # the id of the last element of page one
_OPTIONS = {"pdf_variant": "pdf/a-3a", "pdf_tags": True}
_NO_PANGO = (
    "A PDF needs the Pango library, which is not installed. On Debian or Ubuntu: sudo apt-get install libpango-1.0-0 "
    "libpangoft2-1.0-0 libharfbuzz-subset0. On Fedora: sudo dnf install pango. On macOS: brew install pango. "
    "HTML, JSON, Markdown, XML and CSV reports work without it."
)


@dataclass(frozen=True)
class Attachment:
    """The audit's result, as a file within the PDF."""

    name: str
    content: bytes
    created: dt.datetime


@dataclass(frozen=True)
class Printout:
    content: bytes
    missing_letters: set[str]  # those that no font has


def rehearse() -> None:
    """Loads WeasyPrint, and all that it loads only on first use."""
    _laid_out('<html lang="en"><p>A line.').write_pdf(**_OPTIONS)


def cover_fits(html: str) -> bool:
    return not _cover_overflows(_laid_out(html))


def printed(html: str, attachment: Attachment, fields: Mapping[str, Field], *, must_fit: bool) -> Printout | None:
    """The PDF with its form's fields, or None if page one must fit its page and does not."""
    document = _laid_out(html)
    if must_fit and _cover_overflows(document):
        return None

    def finish(_document: Any, file: Any) -> None:
        _without_interpolation(file)
        make_fillable(file, fields)

    attached = _weasyprint().Attachment(
        file_obj=io.BytesIO(attachment.content),
        name=attachment.name,
        created=attachment.created,
        modified=attachment.created,
        relationship="Data",
        description="The audit's result",
    )
    identifier = hashlib.sha256(attachment.content).hexdigest()[:32].encode()
    content = document.write_pdf(attachments=[attached], finisher=finish, pdf_identifier=identifier, **_OPTIONS)
    return Printout(bytes(content), {chr(code) for font in document.fonts.values() for code in font.missing})


def _weasyprint() -> Any:
    try:
        import weasyprint
    except OSError as error:
        raise SetupError(_NO_PANGO) from error
    return weasyprint


def _laid_out(html: str) -> Any:
    return _weasyprint().HTML(string=html, url_fetcher=_fetcher()).render(**_OPTIONS)


def _cover_overflows(document: Any) -> bool:
    return any(_END_OF_COVER in page.anchors for page in document.pages[1:])


def _fetcher() -> Any:
    """Reads our fonts and `data:` URLs alone.

    It converts images as they pass: a logo, or one inside an SVG or a user's template.
    """
    weasyprint = _weasyprint()
    fonts = {font.print_url: font for font in FONTS}

    class Embedded(weasyprint.urls.URLFetcher):  # type: ignore[misc, name-defined]
        def fetch(self, url: str, headers: Any = None) -> Any:
            if url in fonts:
                return weasyprint.urls.URLFetcherResponse(url, fonts[url].content("ttf"))
            with contextlib.closing(super().fetch(url, headers)) as response:
                return weasyprint.urls.URLFetcherResponse(url, images.for_pdf(response.read()), response.headers)

    return Embedded(allowed_protocols={"data"})


def _without_interpolation(file: Any) -> None:
    """PDF/A forbids an image to ask for smoothing. No style sheet reaches the images inside an SVG."""
    for item in file.objects:
        getattr(item, "extra", {}).pop("Interpolate", None)
