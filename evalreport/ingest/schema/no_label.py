"""Codes that stand for no label, such as `NA` or -100."""

from collections import Counter
from dataclasses import replace

from evalreport.core.errors import InputError
from evalreport.core.messages import Text, say, some
from evalreport.core.roles import LABEL, PREDICTION, Role
from evalreport.ingest.cells.names import MISSING_WORDS, class_key, is_whole, spellings
from evalreport.ingest.outcomes import MANY_LABELS, Outcomes
from evalreport.ingest.profiling.profiled import ProfiledTable

# What R, pandas, Excel, databases and PyTorch write for a missing value, as class keys.
_CERTAIN_CODES = {"na", "nan", "null", "n/a", "#n/a", "<na>", "\\n", "?", "-99", "-100", "-999", "-9999"}
_DOUBTFUL_CODES = {"-1", "-9", "99", "255", "999", "9999"}
_AMOUNT_CODES = (99, 999, 9_999, 99_999, 999_999)


def without_usual_codes(table: ProfiledTable, outcomes: Outcomes | None) -> tuple[ProfiledTable, list[Text]]:
    """The table without the usual codes among labels that could be classes, and a note that names them.

    Nothing is guessed once the user has passed --no-label.
    """
    label, config = Role(LABEL), table.config
    if config.no_label or outcomes is Outcomes.AMOUNTS or table.roles.label_is_grade or table.is_continuous(label):
        return table, []
    if not config.task and table.is_numeric(label) and table.distinct_labels() > MANY_LABELS:
        return table, []

    labels = table.words(label)
    predicted = {class_key(raw) for role in table.roles.of(PREDICTION) for raw in table.words(role)}
    predicted.update(map(class_key, table.roles.proba_classes.values()))
    codes = _codes_among(labels, predicted, table.place(label))
    kept = Counter({raw: rows for raw, rows in labels.items() if raw not in codes})
    uncounted = table.profile.words.get(label, Counter()).keys() - labels.keys()  # they stand beside no output
    kept.update({raw: 0 for raw in uncounted if class_key(raw) not in _CERTAIN_CODES})
    cleaned = replace(table, profile=replace(table.profile, words=table.profile.words | {label: kept}))
    # A code that would not have been a class anyway, such as `NA` among numbers, needs no note.
    shown = [raw for raw in codes if class_key(raw) in spellings(labels)]
    return cleaned, [say("In the labels, {codes} is taken to mean no label.", codes=some(shown))] if shown else []


def _codes_among(labels: Counter[str], predicted: set[str], place: str) -> list[str]:
    """The labels that are a usual code and that the model never gives as a class. A doubtful code is asked about."""
    keys = {raw: class_key(raw) for raw in labels}
    unpredicted = {raw: key for raw, key in keys.items() if key not in predicted}
    codes = [raw for raw, key in unpredicted.items() if key in _CERTAIN_CODES]
    others = {key for raw, key in keys.items() if raw not in codes} - MISSING_WORDS
    for raw, key in unpredicted.items():
        if key in _DOUBTFUL_CODES and _lies_apart(int(key), others - {key}):
            raise _doubt(place, raw)
    return codes if others else []


def _lies_apart(code: int, classes: set[str]) -> bool:
    """Whether the classes are numbered, and the code is the only negative one or over twice the highest."""
    if len(classes) < 2 or not all(map(is_whole, classes)):
        return False
    numbers = [int(key) for key in classes]
    return code < 0 <= min(numbers) or code > 2 * max(numbers)


def refuse_coded_amounts(table: ProfiledTable) -> None:
    """Asks about an extreme label such as -999, where no prediction comes within a fifth of it."""
    if table.config.no_label or Role(PREDICTION) not in table.roles.columns:
        return
    labels, predictions = table.extent(Role(LABEL)), table.extent(Role(PREDICTION))
    if -labels.low in _AMOUNT_CODES and predictions.low > labels.low / 5:
        raise _doubt(table.place(Role(LABEL)), f"{labels.low:.0f}")
    if labels.high in _AMOUNT_CODES[1:] and predictions.high < labels.high / 5:  # 99 is too likely an amount
        raise _doubt(table.place(Role(LABEL)), f"{labels.high:.0f}")


def _doubt(place: str, code: str) -> InputError:
    return InputError(
        f"{place} holds {code!r}, which the model never comes near and may be a code for no label. If it is, pass it "
        "as --no-label; if it is a true outcome, pass --no-label with an empty value."
    )
