"""The metrics of a survival model, and what each is for."""

from dataclasses import replace

from evalreport.core.messages import word
from evalreport.core.metrics import MetricSpec, without_interval
from evalreport.core.task import MetricUses
from evalreport.tasks.binary.metrics import METRICS as BINARY

_AS_FOR_TWO_CLASSES = (
    "n", "roc_auc", "brier", "mean_score", "calibration_slope", "calibration_intercept", "selection_rate", "precision",
    "net_benefit", "psi",
)  # fmt: skip

METRICS = {name: BINARY[name] for name in _AS_FOR_TWO_CLASSES} | {
    "events": without_interval(word("events"), 0, "labels"),
    "c_index": MetricSpec(
        word("concordance"),
        1,
        "scores",
        "logit",
        aliases="concordance_index c_statistic harrell_c harrells_c harrell_c_index concordance_index_censored",
    ),
    "observed_risk": MetricSpec(word("Kaplan-Meier risk"), 0, "scores", aliases="km_risk"),
    "observed_expected": replace(BINARY["observed_expected"], interval="log"),
}

AT_HORIZON = ("observed_risk", "roc_auc")
OF_PROBABILITIES = ("brier", "mean_score", "observed_expected", "calibration_slope", "calibration_intercept")
REPORTED = ("n", "events", "c_index", *AT_HORIZON, *OF_PROBABILITIES, "selection_rate", "precision", "net_benefit")

USES = MetricUses(
    headline=("c_index", "roc_auc", "brier", "net_benefit", "observed_expected"),
    main=("c_index",),
    skill=(("c_index",),),
    compared=("c_index", "roc_auc", "brier", "net_benefit"),
    side_by_side=("c_index", "roc_auc", "brier", "net_benefit"),
    criterion=("brier", "c_index"),
    by_group=("c_index", "roc_auc", "observed_expected"),
    gaps=("c_index", "calibration_intercept"),
    over_time=("n", "c_index", "roc_auc", "observed_risk", "observed_expected"),
    charted_over_time=("c_index", "observed_expected"),
    signature=("n", "c_index", "brier"),
)
