"""The checks of a forecast, one a file."""

from dataclasses import replace
from typing import TYPE_CHECKING, TypeAlias

from evalreport.checks.check import Flag, Skipped
from evalreport.checks.context import CheckContext
from evalreport.core.messages import say, word

if TYPE_CHECKING:  # an audit of any task loads these checks
    from evalreport.tasks.forecast.evaluator import ForecastEvaluator
    from evalreport.tasks.forecast.evidence import ForecastEvidence

ForecastContext: TypeAlias = CheckContext["ForecastEvaluator", "ForecastEvidence"]
COPY = 0.1  # a forecast copies a value if it departs from it by under this share of what the labels do
NEEDS_HISTORY = Skipped(say("Give the series’ earlier labels, as train=FILE."), word("the series’ history"))


def as_one_shock(flag: Flag, title: str) -> Flag:
    """A finding at a backtest's only cutoff, as information."""
    why = say("With one cutoff, a shock that hit every series would look the same.")
    return replace(flag, why=why, fix=say("Backtest on more cutoffs."), severity="info", title=title)
