"""Predictions that are no answer: how they are read with --abstain, and asked about without it."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from evalreport.core.errors import InputError, quoted
from evalreport.core.messages import Text, say, some
from evalreport.core.roles import LABEL, PREDICTION, Role
from evalreport.data.binding import Binding
from evalreport.data.rows import Columns
from evalreport.ingest.cells.names import TWO_CLASS_WORDS, class_key, spellings, tidied
from evalreport.ingest.profiling.profiled import ProfiledTable
from evalreport.ingest.schema.decoders import MISSING_CODE
from evalreport.tasks.classification.classes import Classes

_LIKE_A_REFUSAL = re.compile(
    r"\b(refus(e|ed|al)|abst(ain|ained|ention)|cannot|can['’]t|unable|sorry|unsure|unknown|invalid|unpars\w+|"
    r"(don['’]t|do not) know|no[ _]answer|n/a|no puedo|lo siento)\b"
)
_OPENING, _CLOSING = "*_\"'`“‘«[(", "*_\"'`”’»]).!"  # the signs around an answer, as in `Yes.` and `**no**`
# A class that opens a longer answer, or ends one: `Yes, since`, `4/5`, `Answer: no`.
_WITHIN_AN_ANSWER = (re.compile(r"(.{1,40}?)(?:[,.:;!] | [-–—] |\n| ?/ ?\d+$)"), re.compile(r".*(?::| is) (.{1,40})$"))
_MANY_UNREAD = 0.02  # of a model's predictions


@dataclass(frozen=True, kw_only=True)
class ClassifierBinding(Binding):
    abstain: bool = False  # a prediction may be a refusal, whose code is the one after the last class's

    def filled(self, columns: Columns) -> Columns:
        if not self.abstain:
            return columns
        keys = [model.prediction for model in self.models if model.prediction]
        return columns | {key: np.where(columns[key] == MISSING_CODE, len(self.classes), columns[key]) for key in keys}


def without_refusals(classes: Classes, predictions: list[Counter[str]], stated: Iterable[str]) -> Classes:
    """Only the classes that some label has, or that the user has `stated`. Any other prediction is a refusal.

    An answer may come with a stop, quotes or emphasis. Where the labels are a usual no and yes, a model may answer with
    another such pair: true and false for 1 and 0.
    """
    # The refusals' words must not make a class of an `N/A` that the labels alone show to be missing.
    labelled = spellings(dict.fromkeys(classes.labelled, 1), classes.cased)
    kept = {*labelled, *filter(None, map(classes.named, stated))}
    plain = {raw: key if key in kept else _undressed(raw, classes) for raw, key in classes.keys.items()}
    keys = {raw: key for raw, key in plain.items() if key in kept}
    pair = next((pair for pair in TWO_CLASS_WORDS if kept and kept <= set(pair)), None)
    for column in predictions if pair else ():
        given = {raw: plain[raw] for raw in column if raw in plain}
        own = max((pair, *TWO_CLASS_WORDS), key=lambda words: len(set(words or ()) & set(given.values())))
        if own and pair and "-1" not in set(own) - set(pair):  # beside 0 and 1, -1 is a usual code for a refusal
            meanings = dict(zip(own, pair, strict=True))
            keys |= {raw: meanings[key] for raw, key in given.items() if key in meanings}
    used = set(keys.values())
    order = pair or classes.shown
    return replace(classes, shown={key: classes.shown.get(key, key) for key in order if key in used}, keys=keys)


def _undressed(answer: str, classes: Classes) -> str:
    """The key of an answer without the signs around it."""
    return class_key(tidied(answer).lstrip(_OPENING).rstrip(_CLOSING), classes.cased)


def _refuse_unread_answers(place: str, predictions: Counter[str], classes: Classes) -> None:
    """Stops where many supposed refusals read like answers with more words to them."""

    def names_a_class(raw: str) -> bool:
        parts = (found[1] for pattern in _WITHIN_AN_ANSWER if (found := pattern.match(tidied(raw)[:2_000])))
        is_named = any(classes.named(_undressed(part, classes)) for part in parts)
        return is_named and not _LIKE_A_REFUSAL.search(class_key(raw))

    unread = [raw for raw, _ in predictions.most_common() if raw not in classes.keys and names_a_class(raw)]
    if (rows := sum(predictions[raw] for raw in unread)) > _MANY_UNREAD * predictions.total():
        raise InputError(
            f"{place} holds {quoted(unread)} in {rows:,} rows, which read like answers but would count as refusals. "
            "Write just the class in each, or empty those that are refusals."
        )


def unanswered_labels(table: ProfiledTable) -> list[str]:
    """The labels that stand only beside empty predictions. The profile counts no rows for them."""
    return sorted(table.profile.words.get(Role(LABEL), Counter()).keys() - table.words(Role(LABEL)).keys())


def refusal_notes(table: ProfiledTable, classes: Classes, stated: list[str]) -> list[Text]:
    """A note on the words that are read as refusals, or an InputError where they cannot be told for sure."""
    for role in table.roles.of(PREDICTION):
        if not any(map(tidied, table.words(role))):
            raise InputError(f"{table.place(role)} is empty on every row, so nothing is answered. Check --prediction.")
    words = [*table.words(Role(LABEL)), *(raw for role in table.roles.of(PREDICTION) for raw in table.words(role))]
    certain = {*map(classes.keys.get, words), *map(classes.named, stated), None}
    doubtful = [raw for raw in unanswered_labels(table) if classes.keys.get(raw) not in certain]
    if doubtful and len(classes.shown) > 2 and not table.config.task:
        raise InputError(
            f"{table.place(Role(LABEL))} holds {quoted(doubtful)} only beside empty predictions. If that is a class, "
            "pass --task multiclass; if it is a footnote, pass it as --no-label."
        )
    refusals: Counter[str] = Counter()
    for role in table.roles.of(PREDICTION):
        given = Counter({raw: rows for raw, rows in table.words(role).items() if tidied(raw)})
        _refuse_unread_answers(table.place(role), given, classes)
        if given and classes.keys.keys().isdisjoint(given):
            raise InputError(
                f"{table.place(role)} holds {quoted(sorted(given))} and the labels {quoted(classes.names)}, so every "
                "prediction would be a refusal. Spell them alike, or check --label and --prediction."
            )
        refusals.update({raw: rows for raw, rows in given.items() if raw not in classes.keys})
    commonest = sorted(refusals, key=lambda raw: (-refusals[raw], raw))
    return [say("Taken as refusals to answer: {names}.", names=some(commonest))] if refusals else []


def ask_about_refusals(table: ProfiledTable, classes: Classes, predictions: list[Role], scored: set[str]) -> None:
    """Asks about a prediction that is no label's class, where it would be a third class or it reads like a refusal.

    Taken as a class it has an F1 of 0, which drags every macro average down however rare it is. The classes that are
    `scored` have a column of probabilities, and so are known to be classes.
    """
    known = scored.union(classes.labelled)
    for role in predictions:
        for raw in sorted(table.words(role)):
            if raw not in classes.keys or classes.keys[raw] in known:
                continue
            if len(classes.labelled) == 2 or (classes.labelled and _LIKE_A_REFUSAL.search(class_key(raw))):
                raise InputError(
                    f"{table.locator.place(role, raw)} holds {quoted([raw])}, which no label has. If the model "
                    "declined to answer there, pass --abstain; if it is a class of its own, pass --task multiclass."
                )
