"""A survival model's scores, as the search for traces of misuse reads them."""

from dataclasses import dataclass

from evalreport.analysis.misuse.reader import OutputReader


@dataclass(frozen=True)
class RiskReader(OutputReader):
    """A copied row repeats its original's duration. A censored row has no error, so only copies are sought."""

    @property
    def label_column(self) -> str:
        return "duration"

    @property
    def states_means(self) -> bool:
        return False
