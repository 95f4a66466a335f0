"""Recomputes a report from its tables, and says what differs and what could not be compared."""

from pathlib import Path

from evalreport.report.files import stored_result
from evalreport.report.worker import warm_up
from evalreport.verify.pages import compare_pages
from evalreport.verify.replay import Evidence, replayed
from evalreport.verify.results import compare_results
from evalreport.verify.verification import Verification

__all__ = ["Evidence", "Verification", "verification"]


def verification(report: str, evidence: Evidence) -> Verification:
    """Holds a report's result to the tables, and then a PDF's pages to that result."""
    warm_up([Path(report).suffix.lower().removeprefix(".")])
    stored = stored_result(report)
    found = Verification(figures=len(stored.metrics))
    compare_results(stored, replayed(stored, evidence, found), found)
    content = Path(report).read_bytes()
    if content.startswith(b"%PDF"):
        if found.faults:
            found.leave_out("the attached result is at fault already", "the pages")
        else:
            compare_pages(content, report, stored, evidence.templates, found)
    return found
