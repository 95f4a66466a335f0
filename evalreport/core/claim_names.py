"""What the name of a claimed figure says: `val_macro_f1`, `recall[class=cat]`, `accuracy_score_X_test`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from evalreport.core.errors import InputError
from evalreport.core.metrics import Metrics
from evalreport.core.task import tasks

EVALUATION = "eval"  # the rows that a trainer evaluated on: its validation rows, or the test rows
_PARTITIONS = {
    "train": "train", "training": "train", "val": "validation", "valid": "validation", "validation": "validation",
    "dev": "validation", "test": "test", "testing": "test", "holdout": "test", "predict": "test",
    "eval": EVALUATION, "evaluation": EVALUATION,
}  # fmt: skip
_AVERAGES = ("macro", "weighted", "micro")
# Words that change nothing about which figure is meant.
_FILLERS = {
    "score", "scores", "metric", "metrics", "result", "results", "report", "classification",
    "performance", "summary", "overall", "final", "value", "set", "data", "rows", "split", "on",
    "for", "the", "per", "by", "class", "classes", "x", "y",
}  # fmt: skip
# As in ndcg@10 and recall_at_5, or trec_eval's ndcg_cut_10 and P_5. A bare recall_1 is that of the class 1.
_AT_K = re.compile(
    r"(?P<metric>.+?)(?:\s*@\s*|[_ ](?:at|cut)[_. ]?|(?:(?<=ndcg)|(?<=success)|(?<=\bP))[_.])(?P<k>[1-9]\d{0,8})"
)
_SCOPED = re.compile(r"(?P<key>[^\[]+)\[(?P<scope>.*)\]\s*", re.DOTALL)


@dataclass(frozen=True)
class ClaimName:
    metric: str
    class_: str | None = None
    partition: str | None = None
    k: int | None = None


def _is_filler(word: str) -> bool:
    """A task's name is one too, as in `binary_accuracy`."""
    return word in _FILLERS or word in tasks()


def typed_name(text: str, metrics: Metrics) -> ClaimName:
    """The name in `--claim`: a key, and then optionally `[class=NAME]`, `[partition=NAME]` or both, with a comma."""
    scoped = _SCOPED.fullmatch(text)
    key = scoped["key"] if scoped else text
    name = claim_name(key, metrics) or ClaimName(metrics.named(key))
    class_, partition = name.class_, name.partition
    for item in re.split(r"(?:,|\]\[)\s*(?=class\s*=|partition\s*=)", scoped["scope"]) if scoped else ():
        kind, _, value = (part.strip() for part in item.partition("="))
        if kind == "class" and value:
            class_ = value
        elif kind == "partition" and value.casefold() in _PARTITIONS:
            partition = _PARTITIONS[value.casefold()]
        else:
            raise InputError(
                f"The claim {text} cannot be read. Write it like 'recall[class=cat]=0.8' or "
                "'accuracy[partition=train]=0.97'. A partition is train, validation or test."
            )
    return ClaimName(name.metric, class_, partition, name.k)


def claim_name(key: str, metrics: Metrics, classes: Sequence[str] = ()) -> ClaimName | None:
    """What a key names, or None if it is no metric. It may end with one of the classes, as in `f1_cat`."""
    if metric := _metric(key, metrics):
        return ClaimName(metric)
    if name := _at_k(key, metrics):
        return name
    words = _words(key)
    if "neg" in words:  # scikit-learn's scorers negate losses. Before another metric, it may mean the negative class.
        name = claim_name(" ".join(word for word in words if word != "neg"), metrics)
        return name if name and metrics[name.metric].better < 0 else None
    if set(words) & set(_AVERAGES):
        words = [word for word in words if word != "avg"]
    partition = partition_named(key)
    rest = [word for word in words if word not in _PARTITIONS]
    plain = sorted((word for word in rest if not _is_filler(word)), key=lambda word: word in _AVERAGES)
    if metric := _metric(" ".join(rest), metrics) or _metric(" ".join(plain), metrics):
        return ClaimName(metric, None, partition)
    for class_ in classes:
        ending = _words(class_)
        if ending and words[-len(ending) :] == ending and class_named(" ".join(ending), [class_.replace("_", " ")]):
            name = claim_name(" ".join(words[: -len(ending)]), metrics)
            if name and name.metric in ("precision", "recall", "f1", "support"):
                return ClaimName(name.metric, class_, name.partition)
    return None


def metric_and_k(name: str, metrics: Metrics) -> ClaimName:
    """The metric that a gate or a look-up names, with its k where the name is such as `ndcg@10`."""
    at_k = None if metrics.find(name) else _at_k(name, metrics)
    return at_k if at_k and not at_k.partition else ClaimName(metrics.named(name))


def _at_k(key: str, metrics: Metrics) -> ClaimName | None:
    """The figure of the top k items that a key such as `test_ndcg@10` names."""
    if not (cut := _AT_K.fullmatch(key)):
        return None
    words = [word for word in _words(cut["metric"]) if word not in _PARTITIONS and word not in _FILLERS]
    metric = _metric(" ".join([*words, "at k"]), metrics)
    return ClaimName(metric, None, partition_named(cut["metric"]), int(cut["k"])) if metric else None


def partition_named(key: str) -> str | None:
    """The one partition that a word of the key names. Beside another, `eval` says nothing."""
    named = {_PARTITIONS[word] for word in _words(key) if word in _PARTITIONS}
    named = named - {EVALUATION} or named
    return named.pop() if len(named) == 1 else None


def is_qualifier(key: str) -> bool:
    """Whether a key says no more than which rows its figures are on, as `metrics` and `Test set` do."""
    return all(word in _PARTITIONS or _is_filler(word) for word in _words(key))


def class_named(spelling: str, classes: Sequence[str]) -> str | None:
    """The class that is spelled so, or else the one that differs only in letter case or as `1.0` does from `1`."""

    def key(name: str) -> str:
        name = re.sub(r"^(-?\d+)\.0*$", r"\1", name.strip().casefold())
        return {"true": "1", "false": "0"}.get(name, name)

    alike = [spelling] if spelling in classes else [name for name in classes if key(name) == key(spelling)]
    return alike[0] if len(alike) == 1 else None


def _words(key: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", key).casefold())


def _metric(name: str, metrics: Metrics) -> str | None:
    return metrics.find(name) if name else None
