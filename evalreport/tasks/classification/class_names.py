"""Refuses labels and predictions that name their classes differently, which would count right answers as wrong."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

import polars as pl

from evalreport.core.errors import InputError, quoted
from evalreport.core.messages import Text, say, some
from evalreport.core.roles import LABEL, PARTITION, Role
from evalreport.ingest.cells.names import is_whole
from evalreport.ingest.cells.words import Words
from evalreport.ingest.profiling.profile import ParsedBlock
from evalreport.ingest.profiling.profiled import ProfiledTable
from evalreport.tasks.classification.classes import Classes

_IF_REFUSALS = say("If those are refusals to answer, pass --abstain.")


@dataclass(frozen=True)
class _Pairing:
    """A partition, a label and a prediction that stand in one row, as they are spelled. A missing one is empty."""

    partition: str
    label: str
    predicted: str


class NameComparison:
    """The classes of the labels, beside those of one prediction column."""

    def __init__(self, table: ProfiledTable, classes: Classes, prediction: Role) -> None:
        self.table, self.classes, self.prediction = table, classes, prediction
        self.labelled, self.predicted = self._rows_by_class(Role(LABEL)), self._rows_by_class(prediction)
        self.unpredicted = Counter({key: rows for key, rows in self.labelled.items() if key not in self.predicted})
        self.unlabelled = Counter({key: rows for key, rows in self.predicted.items() if key not in self.labelled})

    def notes(self) -> list[Text]:
        """A note on classes that are only predicted, or an InputError where the two columns name them differently."""
        if len(self.labelled) < 2 or not self.predicted:
            return []
        if self._are_named_apart():
            raise InputError(self._refusal())
        if not self.unlabelled:
            return []
        names = some(self._shown(self.unlabelled))
        return [say("Predicted, but never a label, and so always wrong: {names}.", names=names), _IF_REFUSALS]

    def _rows_by_class(self, role: Role) -> Counter[str]:
        counts: Counter[str] = Counter()
        for raw, rows in self.table.words(role).items():
            if raw in self.classes.keys:
                counts[self.classes.keys[raw]] += rows
        return counts

    def _shown(self, keys: Iterable[str]) -> list[str]:
        wanted = set(keys)
        return [name for key, name in self.classes.shown.items() if key in wanted]

    def _refusal(self) -> str:
        how = "share no class" if self.unpredicted == self.labelled else "seem to name their classes differently"
        if self.unlabelled:
            theirs = f"only the predictions {quoted(self._shown(self.unlabelled))}"
        else:
            theirs = f"the predictions are {quoted(self._shown(self.predicted))}"
        return (
            f"{self.table.place(Role(LABEL))} and the predictions {how}: only the labels hold "
            f"{quoted(self._shown(self.unpredicted))}, and {theirs}. Spell them alike, or check --label."
        )

    def _are_named_apart(self) -> bool:
        """Whether the labels that are never predicted seem to be predicted under other names."""
        unpredicted = self.unpredicted
        if not unpredicted:
            return False
        differ_by_a_slip = not set(map(_bare, unpredicted)).isdisjoint(map(_bare, self.predicted))
        if unpredicted == self.labelled or differ_by_a_slip or self._are_shifted_by_one():
            return True
        share = unpredicted.total() / self.labelled.total()
        if share < 0.05 or unpredicted.total() < 3 * len(unpredicted):  # rare classes go unpredicted by chance
            return False
        if share >= 0.5 and 2 * self.unlabelled.total() >= self.predicted.total():
            return True
        return self._rows_show_other_names()

    def _are_shifted_by_one(self) -> bool:
        """Whether one column numbers the classes from 0, and the other from 1."""
        if len(self.labelled) <= 2 or min(self.labelled.values()) <= 2:
            return False
        if not all(map(is_whole, [*self.labelled, *self.predicted])):
            return False
        labels = set(map(int, self.labelled))
        return any(labels == {int(key) + step for key in self.predicted} for step in (-1, 1))

    def _rows_show_other_names(self) -> bool:
        """Whether the unshared names mostly meet in the same rows, or a whole partition's labels are never predicted.

        It passes over the rows, so it is asked last.
        """
        meetings, labelled_in, predictable_in = 0, Counter[str](), Counter[str]()
        for pairing, rows in self.table.rows.reduce(partial(_pairings, self.prediction)).items():
            label, predicted = self.classes.keys.get(pairing.label), self.classes.keys.get(pairing.predicted)
            if label in self.unpredicted and predicted in self.unlabelled:
                meetings += rows
            if label is not None:
                labelled_in[pairing.partition] += rows
            if label in self.predicted:
                predictable_in[pairing.partition] += rows
        if 2 * meetings > max(self.unpredicted.total(), self.unlabelled.total()):
            return True
        respelled = [
            partition for partition, rows in labelled_in.items() if rows >= 10 and not predictable_in[partition]
        ]
        return len(self.predicted) > 1 and bool(respelled)


def _bare(key: str) -> str:
    """A class without the quotes, stops and gaps that a slip adds. Signs such as + and < do tell classes apart."""
    return re.sub(r"^b(?=['\"])|^(__)?label_+|['\"\s_]|[.!:;]+$|(?<=[^\W\d])-(?=\w)", "", key)


def _pairings(prediction: Role, block: ParsedBlock) -> Counter[_Pairing]:
    """The rows of a block with each pairing."""
    roles = {"label": Role(LABEL), "predicted": prediction, "partition": Role(PARTITION)}
    words = {name: column for name, role in roles.items() if isinstance(column := block.columns.get(role), Words)}
    found: Counter[_Pairing] = Counter()
    if "label" not in words or "predicted" not in words:
        return found
    spellings = {name: [*column.values, ""] for name, column in words.items()}
    counts = pl.DataFrame({name: column.codes for name, column in words.items()}).group_by(pl.all()).len()
    for row in counts.iter_rows(named=True):
        cells = {name: spellings[name][row[name]] for name in words}
        partition = block.source.partition or cells.get("partition", "")
        found[_Pairing(partition, cells["label"], cells["predicted"])] += row["len"]
    return found
