"""The audit of a binary classifier."""

from evalreport.core.messages import word
from evalreport.core.task import Task
from evalreport.tasks.binary.metrics import METRICS, REPORTED, USES
from evalreport.tasks.binary.options import BinaryOptions
from evalreport.tasks.classification.options import AnswerOptions, FairnessOptions
from evalreport.tasks.top_k import TopOptions

TASK = Task(
    name="binary",
    title=word("Binary classifier"),
    options=(BinaryOptions, TopOptions, AnswerOptions, FairnessOptions),
    metrics=METRICS,
    reported=REPORTED,
    uses=USES,
    baseline="majority",
    revised=("balanced_accuracy",),
    inputs=f"{__name__}.inputs:BinaryInputs",
    evaluator=f"{__name__}.evaluator:BinaryEvaluator",
    sections=f"{__name__}.sections:BinarySections",
    checks=("evalreport.tasks.classification.checks", f"{__name__}.checks"),
    class_name_options=("negative_name", "positive_name"),
)
