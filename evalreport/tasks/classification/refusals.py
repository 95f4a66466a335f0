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
from evalreport.ingest.cells.names import TWO_CLASS_WORDS, class_key, tidied
from evalreport.ingest.profiling.profiled import ProfiledTable
from evalreport.ingest.schema.decoders import MISSING_CODE
from evalreport.tasks.classification.classes import Classes

_LIKE_A_REFUSAL = re.compile(
    r"\b(refus(e|ed|al)|abst(ain|ained|ention)|cannot|can['’]t|unable|sorry|unsure|unknown|invalid|unpars\w+|"
    r"(don['’]t|do not) know|no[ _]answer|n/a|no puedo|lo siento)\b"
)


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

    Where the labels are a usual no and yes, a model may answer with another such pair: true and false for 1 and 0.
    """
    kept = {*classes.labelled, *filter(None, map(classes.named, stated))}
    keys = {raw: key for raw, key in classes.keys.items() if key in kept}
    pair = next((pair for pair in TWO_CLASS_WORDS if kept and kept <= set(pair)), None)
    for column in predictions if pair else ():
        given = {raw: classes.keys[raw] for raw in column if raw in classes.keys}
        own = max((pair, *TWO_CLASS_WORDS), key=lambda words: len(set(words or ()) & set(given.values())))
        if own and pair and "-1" not in set(own) - set(pair):  # beside 0 and 1, -1 is a usual code for a refusal
            meanings = dict(zip(own, pair, strict=True))
            keys |= {raw: meanings[key] for raw, key in given.items() if key in meanings}
    used = set(keys.values())
    order = pair or classes.shown
    return replace(classes, shown={key: classes.shown.get(key, key) for key in order if key in used}, keys=keys)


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
