"""The options that say how figures are shown, held against the figures that the audit has."""

from collections.abc import Iterator
from typing import Any

from evalreport.analysis.evaluation import NOT_GIVEN
from evalreport.analysis.evaluator import Evaluator


def idle_options(evaluator: Evaluator[Any]) -> Iterator[str]:
    """A sentence for each headline figure that this audit lacks, and for a currency with no costs."""
    config, figures = evaluator.config, evaluator.evaluation.figures
    for written in config.headline:
        figure = figures.get(evaluator.specs.named(written))
        if figure is None:
            yield f"--headline names {written!r}, and this audit has no such figure for all its rows. Name another."
        elif figure.estimate.reason in NOT_GIVEN.values():
            yield f"--headline names {written!r}, but {figure.estimate.reason}. Supply what it needs, or name another."
    if config.currency and not evaluator.evaluation["cost"]:
        yield "--currency is the unit of the costs, and nothing here has a cost. Give the costs, or drop it."
