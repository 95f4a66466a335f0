"""Holds a PDF's pages to its attached result, by rendering that result again."""

import difflib
import re
import warnings
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate

from evalreport.core.messages import printable, shortened
from evalreport.core.result import Result
from evalreport.report import files
from evalreport.report.assets import LANGUAGES, language
from evalreport.report.blocks import Table, plain
from evalreport.report.reader import Annotation, Printed, printed
from evalreport.report.sections.base import sections_of
from evalreport.report.sections.summary import TITLE_LETTERS
from evalreport.report.verdict import VERDICTS
from evalreport.report.view import View
from evalreport.verify.allowances import other_version
from evalreport.verify.verification import Verification

Lines = list[list[str]]  # the lines of each page
_NOT_SHOWN = "the pages do not show the attached result"
_MOST_HEADER_LINES = 40
_PAGE_REFERENCE = re.compile(r"\(p\.\s*\d+\)")
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")


def compare_pages(pdf: bytes, name: str, stored: Result, templates: str | None, found: Verification) -> None:
    """Adds to `found` each way in which the pages differ from the stored result, and what could not be compared."""
    shown = printed(pdf, name)
    view = View(stored, _language(shown, stored))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of fonts that the copy made here lacks
        expected = printed(files.rendered(stored, ["pdf"], view.language.code, templates)["pdf"], name)
    _compare_annotations(shown, expected, view, found)
    if shown.drawing == expected.drawing:
        return
    headers = _table_headers(view)
    changes = list(_changes(_lines(shown, view, headers), _lines(expected, view, headers)))
    if not changes:
        found.doubt_pages("the pages have the right words but are drawn otherwise", "the charts, pictures and layout")
    elif "templates" in stored.provenance.config and not templates:
        _compare_verdict(shown, view, found)
        _excuse(changes, "the pages come from your own templates (pass --templates to compare them)", found)
    elif made_by_other_version := other_version(stored):
        _compare_verdict(shown, view, found)
        found.faults += [f"{_NOT_SHOWN}: they lack {item}" for item in _lacking(shown, view)]
        _excuse(changes, made_by_other_version, found)
    else:
        found.faults += [f"{_NOT_SHOWN}: {change}" for change in changes]
        found.remarks.append("If the PDF was rendered from your own templates, pass them with --templates.")


def _other_verdicts(view: View) -> set[str]:
    return {view.word(title) for verdict, title in VERDICTS.items() if verdict != view.result.verdict}


def _compare_annotations(shown: Printed, expected: Printed, view: View, found: Verification) -> None:
    """Filled fields, signatures, comments and stamps are listed. One that states another verdict is a fault."""
    for annotation in shown.annotations:
        if _is_of_the_form(annotation, shown, expected):
            if annotation.text:
                found.filled.append(f"{printable(annotation.field_name)}: {printable(annotation.text)}")
                found.is_signed |= annotation.is_signature
            continue
        if annotation.field_name is None and annotation in expected.annotations:
            continue
        described = f"{annotation.kind} on page {annotation.page}"
        if annotation.text:
            described += f": {_quoted(annotation.text)}"
        found.doubt_pages("they were laid over the pages later", described)
        if annotation.text.strip() in _other_verdicts(view):
            found.faults.append(f"the pages bear another verdict than the attached result: {described}")


def _is_of_the_form(annotation: Annotation, shown: Printed, expected: Printed) -> bool:
    """Whether it is a sign-off field in its own place, or an invisible signature. Any other could hide a figure."""
    if annotation.field_name is None:
        return False
    if annotation.is_signature and not annotation.has_area:
        return True
    ours = [one for one in expected.annotations if one.field_name == annotation.field_name]
    if shown.drawing != expected.drawing:  # its place cannot be known, and the layout is reported as not compared
        return bool(ours) and annotation.page > 1
    return any(
        one.page == annotation.page and all(abs(a - b) <= 1 for a, b in zip(one.box, annotation.box, strict=True))
        for one in ours
    )


def _compare_verdict(shown: Printed, view: View, found: Verification) -> None:
    """Even pages that may differ must not show another verdict in place of the result's."""
    # In the text that is extracted, the sentence below the verdict may follow it with no break.
    titles = "|".join(re.escape(view.word(title)) for title in VERDICTS.values())
    first = re.search(rf"^ *({titles})(?: *$|[A-ZÁÉ])", "\n".join(shown.pages), re.MULTILINE)
    if first and first[1] in _other_verdicts(view):
        found.faults.append(f"{_NOT_SHOWN}, whose verdict is {view.result.verdict}")


def _excuse(changes: list[str], reason: str, found: Verification) -> None:
    """Lists the changes as not compared, for this reason."""
    found.doubt_pages(reason, "the pages, which differ from those made here:")
    for change in changes:
        found.leave_out(reason, f"  {change}")


def _language(shown: Printed, stored: Result) -> str:
    """The language that the PDF declares, or else the one whose heading it bears."""
    if shown.language in LANGUAGES:
        return str(shown.language)
    text = " ".join(shown.pages).casefold()
    bearing = (code for code in LANGUAGES if language(code).word("Model audit").casefold() in text)
    return next(bearing, stored.context.lang)


def _table_headers(view: View) -> set[str]:
    """The header row of each of the report's tables, without spaces."""
    sections = [section for found in sections_of(view).document().values() for section in found]
    tables = (block for section in sections for block in section.walk() if isinstance(block, Table))
    headers = ("".join(plain(column.title) for column in table.columns) for table in tables)
    return {"".join(printable(header).split()) for header in headers if header}


def _lines(document: Printed, view: View, headers: set[str]) -> Lines:
    """Each page's lines, less what a page break adds: the footer, page numbers, and a table's repeated header.

    A header that is the same as the last is dropped wherever it stands, so that it does not matter where pages break.
    """
    title = r"\s*".join(map(re.escape, "".join(shortened(view.title, TITLE_LETTERS).split())))
    pages: Lines = []
    last_header = None
    for number, page in enumerate(document.pages, 1):
        lines = re.sub(
            rf"{title}\s*{number} / {len(document.pages)}\s*$", "", _PAGE_REFERENCE.sub("", page)
        ).splitlines()
        kept = []
        while lines:
            count = _header_lines(lines, headers)
            header = "".join(_words([lines[:count]]))
            if header != last_header:
                kept += lines[: count or 1]
            last_header = header or last_header
            lines = lines[count or 1 :]
        pages.append(kept)
    return pages


def _header_lines(lines: list[str], headers: set[str]) -> int:
    """How many of the first lines make up one of the headers, whose cells may wrap; 0 if they make up none."""
    starts = accumulate("".join(line.split()) for line in lines[:_MOST_HEADER_LINES])
    return next((count for count, start in enumerate(starts, 1) if start in headers), 0)


def _only_breaks_elsewhere(shown: Lines, expected: Lines) -> bool:
    """Whether the same text is merely spread otherwise over the pages after the first, as other fonts may cause.

    A page draws its charts last, so a break that moves also changes the order of the text. Each line is still there.
    """
    letters = [Counter("".join(_words([page]))) for page in shown]
    wanted = [Counter("".join(_words([page]))) for page in expected]
    if letters == wanted or sum(letters, Counter[str]()) != sum(wanted, Counter[str]()):
        return False
    text = "".join(_words(expected))
    same_page_one = _unbroken(_words(shown[:1])) == _unbroken(_words(expected[:1]))
    return same_page_one and all("".join(line.split()) in text for page in shown for line in page)


def _changes(shown_pages: Lines, expected_pages: Lines) -> Iterator[str]:
    """Each run of words that differs by more than where lines and pages break."""
    shown, expected = _words(shown_pages), _words(expected_pages)
    if _unbroken(shown) == _unbroken(expected) or _only_breaks_elsewhere(shown_pages, expected_pages):
        return
    for _, start, end, other_start, other_end in difflib.SequenceMatcher(None, shown, expected).get_opcodes():
        has, wanted = shown[start:end], expected[other_start:other_end]
        if _unbroken(has) != _unbroken(wanted):
            before = " ".join(shown[max(0, start - 4) : start])
            yield f"after {_quoted(before)} they have {_quoted(' '.join(has))} for {_quoted(' '.join(wanted))}"


def _words(pages: Lines) -> list[str]:
    return [word for page in pages for line in page for word in line.split()]


def _unbroken(words: list[str]) -> str:
    """The words run together, but for the spaces that part two numbers."""
    return re.sub(r"(?<!\d) | (?!\d)", "", " ".join(words))


def _lacking(shown: Printed, view: View) -> list[str]:
    """What the pages of every release show and these do not: the verdict, the headline figures and the findings."""
    wanted = [view.word(VERDICTS[view.result.verdict]), *(view.number(view.overall[name]) for name in view.headlines)]
    for finding in view.result.findings:
        if finding.severity != "info":
            wanted.append(finding.id)
    for finding in view.result.alarms:
        wanted += _NUMBER.findall(view.text(finding.seen))
    run_together = "".join(" ".join(shown.pages).split())
    return [_quoted(item) for item in dict.fromkeys(wanted) if "".join(item.split()) not in run_together]


def _quoted(text: str) -> str:
    return f"“{shortened(text, 60)}”" if text else "nothing"
