"""The PDF: its page one set so that it fits, and no letter left without a glyph."""

import datetime as dt
import warnings

from evalreport.core.result import ATTACHMENT
from evalreport.report.form import SignOff
from evalreport.report.html import CoverFit, Pages
from evalreport.report.printing import Attachment, Printout, cover_fits, printed
from evalreport.report.worker import worker

# Tried in turn until page one fits. Text under 80% is hard to read, so from there on it only says less.
_FITS = (CoverFit(0.94, 1), CoverFit(0.87, 1), CoverFit(0.87, 2), CoverFit(0.8, 2), CoverFit(0.8, 3), CoverFit(0.8, 4))


def pdf(pages: Pages) -> bytes:
    """The PDF. A letter that no font has is spelled out, with a warning, since PDF/A forbids a missing glyph."""
    printout = _printout(pages, spelled_out=set())
    if letters := printout.missing_letters:
        warnings.warn(
            f"No installed font has {' '.join(sorted(letters)[:10])}, so the PDF shows their Unicode numbers. "
            "Install a font for that script, such as Noto, and render again.",
            stacklevel=2,
        )
        printout = _printout(pages, spelled_out=letters)
    return printout.content


def _printout(pages: Pages, spelled_out: set[str]) -> Printout:
    printer = worker("printing")
    created = dt.datetime.strptime(pages.result.provenance.created, "%Y-%m-%d %H:%M UTC")
    attachment = Attachment(ATTACHMENT, pages.result.to_json().encode(), created)
    fields = {field.key: field for block in pages.blocks() if isinstance(block, SignOff) for field in block.fields()}
    spellings = {ord(letter): f"[U+{ord(letter):04X}]" for letter in spelled_out}

    def html(fit: CoverFit | None, cover_only: bool = False) -> str:
        text = pages.html(printed=True, missing_letters=bool(spellings), fit=fit, cover_only=cover_only)
        return text.translate(spellings) if spellings else text

    if printout := printer.submit(printed, html(None), attachment, fields, must_fit=True).result():
        return printout
    fitting = (fit for fit in _FITS if printer.submit(cover_fits, html(fit, cover_only=True)).result())
    printout = printer.submit(printed, html(next(fitting, _FITS[-1])), attachment, fields, must_fit=False).result()
    assert printout
    return printout
