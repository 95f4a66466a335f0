"""The column names that other tools write.

Each entry is a pattern for a whole name as `column_key` gives it. `T` captures the target's name and `C` a class.
"""

import re
from dataclasses import dataclass
from functools import cache
from typing import Literal

from evalreport.ingest.cells.names import column_key


@dataclass(frozen=True)
class Layout:
    tool: str
    marks: tuple[str, ...]  # the layout is whole when each of these names a column
    label: tuple[str, ...] = ()  # in order of preference
    prediction: str = ""
    score: str = ""
    proba: str = ""
    proba_is_certain: bool = True  # else a match counts only if it names a class of the labels
    partition: str = ""
    fold: tuple[str, ...] = ()  # the fold, after its repeat if there is one
    fold_values: str = ".*"  # what a fold is called, where the column's name alone does not tell it from an id
    id: str = ""
    confidence: Literal["never", "maybe", "always"] = "never"  # the score is the predicted class's probability
    class_prefix: str = ""


_SKLEARN_SCORE = "y_score|y_scores|y_prob|y_probs|y_proba|y_pred_proba|y_pred_prob"
_PREFIXED = rf"(?:{_SKLEARN_SCORE}|p|prob|proba|probability|score|logit)_(?P<C>.+)"

LAYOUTS = (
    Layout("scikit-learn", ("y_true", "y_pred"), ("y_true",), "y_pred", _SKLEARN_SCORE),
    Layout(
        "tidymodels", (r"\.pred|\.pred_.+",), (), r"\.pred|\.pred_class",
        proba=r"\.pred_(?!class$|lower$|upper$)(?P<C>.+)", fold=("id", "id2"), id=r"\.row",
        fold_values=r"(fold|repeat|bootstrap|resample|slice|validation|apparent|train/test).*",
    ),
    Layout(
        "caret", ("obs", "pred"), ("obs",), "pred",
        proba=r"(?:x(?=\d))?(?P<C>.+)", proba_is_certain=False, fold=("resample",), id="rowindex",
    ),
    Layout("mlr3", ("truth", r"response"), ("truth",), "response", proba=r"prob\.(?P<C>.+)"),
    Layout("H2O", ("predict",), (), "predict", proba=r"(?:p(?=-?\d+$))?(?P<C>.+)", proba_is_certain=False),
    Layout("PyCaret 3", ("prediction_label",), (), "prediction_label", "prediction_score",
           proba="prediction_score_(?P<C>.+)", confidence="maybe"),
    Layout("Spark ML", ("label", "prediction", r"probability\[0\]"), ("label",), "prediction",
           proba=r"probability\[(?P<C>\d+)\]"),
    Layout("Weka", ("actual", "predicted", "prediction|inst#"), ("actual",), "predicted", "prediction",
           confidence="always", class_prefix=r"^\s*\d+:"),
    Layout(
        "OpenML", ("correct|truth", "prediction", r"row_id|confidence\..+"), ("correct", "truth"), "prediction",
        proba=r"confidence\.(?P<C>.+)", fold=("repeat", "fold"), id="row_id",
    ),
    Layout("SAS", ("i_(?P<T>.+)", "{T}|f_{T}", "p_{T}.+|f_{T}"), ("{T}", "f_{T}"), "i_{T}", proba="p_{T}(?P<C>.+)"),
    Layout("SAS", ("p_(?P<T>.+)", "{T}", "_partind_|r_{T}"), ("{T}",), "p_{T}"),
    Layout("KNIME", (r"prediction \((?P<T>.+)\)(?<! \(confidence\))",), ("{T}",), r"prediction \({T}\)",
           proba=r"p \({T}=(?P<C>.+)\)"),
    Layout("RapidMiner", (r"prediction\((?P<T>.+)\)",), ("{T}",), r"prediction\({T}\)",
           proba=r"confidence\((?P<C>.+)\)"),
    Layout("BigQuery ML", ("predicted_(?P<T>.+)", "{T}"), ("{T}",), "predicted_{T}",
           proba=r"predicted_{T}_probs\[(?P<C>.+)\]"),
    Layout("DataRobot", ("(?P<T>.+)_prediction", "{T}"), ("{T}",), "{T}_prediction", proba="{T}_(?P<C>.+)_prediction"),
    Layout("mljar", ("target", "prediction_.+", "label"), ("target",), "label", proba="prediction_(?P<C>.+)",
           proba_is_certain=False),
    Layout("Evidently", ("target", "prediction"), ("target",), "prediction"),
)  # fmt: skip

# Applies only once another column is known to be the label: here `Label` holds predictions.
PYCARET_2 = Layout("PyCaret 2", ("label",), (), "label", "score", proba="score_(?P<C>.+)", confidence="maybe")

OTHER_TRUTHS = (
    r"ground_?truth(_label)?|gt(_label)?|gold(en)?(_label|_class)?|true|true_(class|value|y)|ytrue|y_actual"
    r"|actual_(label|class|value)|label_true|labels|targets|actuals"
)
OTHER_PREDICTIONS = (
    r"pred(icted|iction)?_(label|class|value|y)|(label|class|y)_pred(icted|iction)?|predictions|preds|y_preds|ypred"
    r"|yhat"
)
OUTPUT_WORDS = frozenset({
    "p", "prob", "probs", "proba", "probas", "probability", "probabilities", "probabilidad", "score", "scores", "logit",
    "logits", "confidence", "pred", "preds", "predicted", "prediction", "predictions", "risk", "pd",
})  # fmt: skip
# Lists of one number for each class, as their items are named.
LISTED_SCORES = Layout(
    "",
    (),
    proba=r"(?:.*_)?(?:logits?|proba?s?|probability|probabilities|scores?|predictions?|pred)\[(?P<C>\d+)\]",
    proba_is_certain=False,
)

LONE_NAMES = Layout(
    "",
    (),
    label=(
        "y_true|y_test|label|true_label|target|truth|ground_truth|actual|obs|y_real|real|etiqueta",
        "y|outcome",
        OTHER_TRUTHS,
    ),
    prediction=r"y_pred|y_hat|pred|prediction|predicted|predicted_label|predicted_class|prediccion",
    score=f"{_SKLEARN_SCORE}|score|probability|proba|prob|probabilidad",
    proba=_PREFIXED,
    proba_is_certain=False,
    partition="partition|split|particion|_partind_",
)


@cache
def _familiar() -> re.Pattern[str]:
    lone = (*LONE_NAMES.label, LONE_NAMES.prediction, LONE_NAMES.score, LONE_NAMES.partition)
    marks = (mark for layout in LAYOUTS for mark in layout.marks if "{T}" not in mark)
    return re.compile(re.sub(r"\?P<\w>", "", "|".join([*lone, *marks])))


def is_familiar(name: str) -> bool:
    """Whether a cell reads like a conventional column name."""
    return len(name) < 200 and bool(_familiar().fullmatch(column_key(name)))
