"""Which numbers in an author's file are claims, and about which metric, class and partition."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from evalreport.core.claim_names import ClaimName, claim_name, class_named, is_qualifier, partition_named
from evalreport.core.errors import InputError
from evalreport.core.metrics import Metrics
from evalreport.core.result import AuthorsFile, StatedFigure
from evalreport.core.rules import ClaimRule

_SETTINGS = {"params", "parameters", "hyperparameters", "hyperparams", "best_params", "config", "args", "tags"}
_REPORT_COLUMNS = ("precision", "recall", "f1-score", "support")
_AVERAGES = {
    "macro avg": "macro",
    "weighted avg": "weighted",
    "avg / total": "weighted",
    "micro avg": "micro",
    "samples avg": "samples",
}
_OF_A_CLASS = ("precision", "recall", "f1", "support", "roc_auc", "average_precision")
_OF_THE_DATA = ("n", "positives", "prevalence")
_LONGEST_KEY = 200


@dataclass(frozen=True)
class Subject:
    """What the audit is of, as far as it tells the meaning of a key."""

    model: str
    other_models: Sequence[str]
    classes: Sequence[str]
    metrics: Collection[str]  # those that it can recompute
    specs: Metrics
    classes_of_size: Callable[[float, str | None], list[str]]  # those with this support in a partition


@dataclass(frozen=True)
class _Reading:
    figure: StatedFigure
    name: ClaimName
    under: tuple[str, ...]  # the keys above it that mean nothing to us, such as a model's or a data set's name


def claims_in(file: AuthorsFile, subject: Subject) -> tuple[list[ClaimRule], AuthorsFile]:
    """The file's claims, and the file as a result keeps it: with the values of those claims alone."""
    rules, kept = [], []
    for reading in _about_this_model(list(_readings(file.figures, subject))):
        try:
            rules.append(ClaimRule.stated(reading.name, reading.figure, file.name, subject.specs))
        except InputError:  # such as 1,234, which could be two numbers
            continue
        kept.append(reading.figure)
    claimed = {tuple(figure.path) for figure in kept}
    others = [figure.path for figure in file.figures if tuple(figure.path) not in claimed] + file.other_keys
    listed = {"figures": kept, "other_keys": _outermost(others, claimed)}
    return list(dict.fromkeys(rules)), file.model_copy(update=listed)


def _readings(figures: Sequence[StatedFigure], subject: Subject) -> Iterator[_Reading]:
    siblings: dict[tuple[str, ...], dict[str, str]] = defaultdict(dict)
    for figure in figures:
        siblings[tuple(figure.path[:-1])][figure.path[-1]] = figure.value
    rows = {
        path: cells
        for path, cells in siblings.items()
        if path and "f1-score" in cells and ("support" in cells or path[-1] in _AVERAGES)
    }
    for figure in figures:
        path = figure.path
        if any(key.casefold() in _SETTINGS or len(key) > _LONGEST_KEY for key in path[:-1]):
            continue
        if tuple(path[:-1]) in rows and path[-1] in _REPORT_COLUMNS:
            reading = _of_report(figure, rows, subject)
        else:
            reading = _of_keys(figure, subject)
        if not reading or set(reading.under) & set(subject.other_models):
            continue
        name = reading.name
        if name.metric in _OF_THE_DATA and name.partition is None:  # it is as likely to count all the author's rows
            continue
        if name.metric in subject.metrics or name.class_ is not None:
            yield reading


def _of_report(figure: StatedFigure, rows: dict[tuple[str, ...], dict[str, str]], subject: Subject) -> _Reading | None:
    """A cell of a `classification_report`."""
    *above, row, column = figure.path
    if row not in subject.classes and row not in _AVERAGES and partition_named(row) and is_qualifier(row):
        return _of_keys(figure, subject)
    scope = _scoped(figure, ClaimName(subject.specs.named(column)), above, subject)
    named = [path[-1] for path in rows if list(path[:-1]) == above]
    if row in _AVERAGES:
        # scikit-learn gives a micro average in place of the accuracy where `labels` leaves some classes out.
        is_partial = "micro avg" in named and len(set(named) - _AVERAGES.keys()) < len(subject.classes)
        name = None if is_partial else claim_name(f"{column} {_AVERAGES[row]}", subject.specs)
        return replace(scope, name=replace(scope.name, metric=name.metric)) if name else None
    class_ = class_named(row, subject.classes)
    if class_ is None:  # it has a display name, from `target_names`
        taken = {class_named(other, subject.classes) for other in named}
        support = float(rows[(*above, row)]["support"].replace(",", "").rstrip("% "))
        fitting = [name for name in subject.classes_of_size(support, scope.name.partition) if name not in taken]
        class_ = fitting[0] if len(fitting) == 1 else row
    return replace(scope, name=replace(scope.name, class_=class_))


def _of_keys(figure: StatedFigure, subject: Subject) -> _Reading | None:
    """One key names the metric, and those around it may name a partition, a class or an average."""
    path = figure.path
    averages = [key for key in path if key.casefold().removesuffix(" avg") in ("macro", "weighted", "micro")]
    keys = [key for key in path if key not in averages]
    for place in reversed(range(len(keys))):
        if name := claim_name(" ".join([*averages, keys[place]]), subject.specs, subject.classes):
            within = _scoped(figure, name, keys[place + 1 :], subject)
            return None if within.under else _scoped(figure, within.name, keys[:place], subject)
    return None


def _scoped(figure: StatedFigure, name: ClaimName, keys: Sequence[str], subject: Subject) -> _Reading:
    """The name with the class and the partition that these keys give it."""
    under = []
    for key in keys:
        class_ = class_named(key, subject.classes)
        if class_ is not None and name.class_ is None and name.metric in _OF_A_CLASS:
            name = replace(name, class_=class_)
            continue
        name = replace(name, partition=name.partition or partition_named(key))
        if not is_qualifier(key) and key != subject.model:
            under.append(key)
    return _Reading(figure, name, tuple(under))


def _about_this_model(readings: list[_Reading]) -> list[_Reading]:
    """Figures under unknown keys count only where they have no rival, as another model's or data set's would be."""
    if plain := [reading for reading in readings if not reading.under]:
        return plain
    rivals = defaultdict(set)
    for reading in readings:
        rivals[reading.name.partition].add(reading.under)
    return [reading for reading in readings if len(rivals[reading.name.partition]) == 1]


def _outermost(paths: Sequence[Sequence[str]], claimed: Collection[tuple[str, ...]]) -> list[list[str]]:
    """Each path as far as its first key that holds no claim. A report's count of all rows is not worth listing."""
    holding = {path[:depth] for path in claimed for depth in range(1, len(path) + 1)}
    found = set()
    for path in paths:
        starts = (tuple(path[:depth]) for depth in range(1, len(path) + 1))
        start = next((start for start in starts if start not in holding), None)
        if start and not (start[-1] == "support" and start[1:] and start[-2] in _AVERAGES):
            found.add(start)
    return [list(path) for path in sorted(found)]
