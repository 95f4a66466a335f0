"""The audit of a forecast's backtest."""

from evalreport.core.messages import word
from evalreport.core.task import Task
from evalreport.tasks.forecast.metrics import METRICS, REPORTED, USES
from evalreport.tasks.forecast.options import ForecastOptions
from evalreport.tasks.regression.options import RegressionOptions

_OF_REGRESSION = ("systematic_bias", "mape_undefined", "wrong_scale")

TASK = Task(
    name="forecast",
    title=word("Forecast"),
    options=(ForecastOptions, RegressionOptions),
    metrics=METRICS,
    reported=REPORTED,
    uses=USES,
    baseline="naive",
    revised=("*",),
    inputs=f"{__name__}.inputs:ForecastInputs",
    evaluator=f"{__name__}.evaluator:ForecastEvaluator",
    sections=f"{__name__}.sections:ForecastSections",
    checks=(f"{__name__}.checks", *(f"evalreport.tasks.regression.checks.{name}" for name in _OF_REGRESSION)),
    # These take partitions or days for draws from one population. A backtest's follow each other, with seasons.
    idle_checks=(
        "duplicate-rows", "fitted-on-test", "misaligned-rows", "no-skill-within-entities", "output-drift", "overfit",
        "partition-shift", "shared-entities", "shared-rows", "trimmed-test",
    ),
    own_rulings={
        id: f"{__name__}.rulings:{id.replace('-', '_')}"
        for id in ("no-holdout", "no-skill", "systematic-bias", "time-leak", "too-good")
    },
)  # fmt: skip
