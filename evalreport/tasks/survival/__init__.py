"""The audit of a model of the time to an event, where some rows were censored before they had it."""

from evalreport.core.messages import word
from evalreport.core.task import Task
from evalreport.tasks.binary.options import ScoreOptions
from evalreport.tasks.survival.metrics import METRICS, REPORTED, USES
from evalreport.tasks.survival.options import SurvivalOptions

# The classifiers' checks that ask the same question here. The module of the same name in `checks` answers it.
_BORROWED = ("inverted_scores", "miscalibrated", "scores_not_probabilities")

TASK = Task(
    name="survival",
    title=word("Survival"),
    options=(ScoreOptions, SurvivalOptions),
    metrics=METRICS,
    reported=REPORTED,
    uses=USES,
    baseline="kaplan_meier",
    revised=("observed_expected",),
    inputs=f"{__name__}.inputs:SurvivalInputs",
    evaluator=f"{__name__}.evaluator:SurvivalEvaluator",
    sections=f"{__name__}.sections:SurvivalSections",
    checks=(f"{__name__}.checks", *(f"evalreport.tasks.classification.checks.{name}" for name in _BORROWED)),
    # These read each row's error, and a censored row has none.
    idle_checks=(
        "filled-outputs", "fitted-on-test", "misaligned-rows", "no-skill-within-entities", "trimmed-test", "weak-spot",
    ),
    own_rulings={name.replace("_", "-"): f"{__name__}.checks.{name}:{name}" for name in (*_BORROWED, "too_few_events")},
)  # fmt: skip
