"""What verifying a report found, and how that is told."""

from dataclasses import dataclass, field

_MOST_LISTED = 15
_PAGES_IN_DOUBT = 4  # the exit status; 2 and 3 are those of bad input and of a failure to run


@dataclass
class Verification:
    """The faults of one report, and what could not be compared."""

    figures: int  # how many the report has
    faults: list[str] = field(default_factory=list)
    not_compared: dict[str, list[str]] = field(default_factory=dict)  # names of parts, by the reason
    remarks: list[str] = field(default_factory=list)
    filled: list[str] = field(default_factory=list)  # the sign-off's fields, each with its value
    is_signed: bool = False
    are_pages_in_doubt: bool = False  # what a reader sees could not be held to the attached result

    @property
    def exit_status(self) -> int:
        """0 only if a script may rely on the report: on its figures and findings, and on its pages too."""
        return 1 if self.faults else _PAGES_IN_DOUBT if self.are_pages_in_doubt else 0

    def leave_out(self, reason: str, name: str) -> None:
        """Records a part that the report is neither cleared of nor faulted for."""
        names = self.not_compared.setdefault(reason, [])
        if name not in names:
            names.append(name)

    def doubt_pages(self, reason: str, name: str) -> None:
        """Records a difference on the pages that may have an honest cause, and may as well hide a figure."""
        self.are_pages_in_doubt = True
        self.leave_out(reason, name)

    def lines(self, report: str) -> list[str]:
        agreement = f"these tables give all {self.figures:,} figures of {report}"
        if self.faults:
            lines = [f"Not verified: {report} differs from what these tables give.", *_listed(self.faults)]
        elif self.not_compared:
            lines = [f"Verified in part: {agreement}, but some of it could not be compared."]
        else:
            lines = [f"Verified: {agreement}, and its findings, gates and verdict."]
        for reason, names in self.not_compared.items():
            lines += [f"Not compared, since {reason}:", *_listed(names)]
        if self.are_pages_in_doubt and not self.faults:
            lines.append(f"So the pages are not vouched for. For some that are: evalreport render {report} -o NEW.pdf")
        if self.filled:
            lines += ["Filled in since the audit:", *(f"  {item}" for item in self.filled)]
        if self.is_signed:
            lines.append("The signatures are not checked here: validate them in a PDF reader, or with pyHanko.")
        return lines + self.remarks


def _listed(items: list[str]) -> list[str]:
    lines = [f"  {item}" for item in items[:_MOST_LISTED]]
    if len(items) > _MOST_LISTED:
        lines.append(f"  and {len(items) - _MOST_LISTED:,} more")
    return lines
