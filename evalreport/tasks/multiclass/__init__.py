"""The audit of a classifier with more than two classes."""

from evalreport.core.messages import word
from evalreport.core.task import Task
from evalreport.tasks.classification.options import AnswerOptions, FairnessOptions
from evalreport.tasks.multiclass.metrics import METRICS, REPORTED, USES
from evalreport.tasks.multiclass.options import MulticlassOptions

TASK = Task(
    name="multiclass",
    title=word("Multiclass classifier"),
    options=(MulticlassOptions, AnswerOptions, FairnessOptions),
    metrics=METRICS,
    reported=REPORTED,
    uses=USES,
    baseline="majority",
    revised=("*_macro", "balanced_accuracy"),
    inputs=f"{__name__}.inputs:MulticlassInputs",
    evaluator=f"{__name__}.evaluator:MulticlassEvaluator",
    sections=f"{__name__}.sections:MulticlassSections",
    checks=("evalreport.tasks.classification.checks", f"{__name__}.checks"),
)
