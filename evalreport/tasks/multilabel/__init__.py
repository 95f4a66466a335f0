"""The audit of a classifier that gives each row any number of labels."""

from evalreport.core.messages import word
from evalreport.core.task import Task
from evalreport.tasks.multilabel.metrics import BASELINES, METRICS, REPORTED, USES
from evalreport.tasks.multilabel.options import MultilabelOptions

_BORROWED_CHECKS = (
    "evalreport.tasks.binary.checks.threshold_on_test",
    "evalreport.tasks.binary.checks.threshold_on_train",
    "evalreport.tasks.classification.checks.class_absent",
    "evalreport.tasks.classification.checks.labels_as_scores",
    "evalreport.tasks.classification.checks.miscalibrated",
    "evalreport.tasks.classification.checks.scores_not_probabilities",
)

TASK = Task(
    name="multilabel",
    title=word("Multilabel classifier"),
    options=(MultilabelOptions,),
    borrowed_options=("threshold", "threshold_chosen_on", "objective", "min_recall", "min_precision", "max_flagged"),
    metrics=METRICS,
    reported=REPORTED,
    uses=USES,
    baseline="majority",
    baseline_by_metric=BASELINES,
    classes_overlap=True,
    revised=("*_macro", "balanced_accuracy", "roc_auc_*", "average_precision_*"),
    inputs=f"{__name__}.inputs:MultilabelInputs",
    evaluator=f"{__name__}.evaluator:MultilabelEvaluator",
    sections=f"{__name__}.sections:MultilabelSections",
    checks=(*_BORROWED_CHECKS, f"{__name__}.checks"),
    idle_checks=("filled-outputs", "trimmed-test"),
    own_rulings={
        "threshold-on-test": f"{__name__}.checks.tuned_thresholds:thresholds_on_test",
        "threshold-on-train": f"{__name__}.checks.tuned_thresholds:thresholds_on_train",
        "miscalibrated": f"{__name__}.checks.miscalibrated_labels:miscalibrated_labels",
        "misaligned-rows": f"{__name__}.checks.misaligned_labels:misaligned_labels",
    },
)
