"""What a claimed figure may be, other than ours: the same by another convention, or the result of a usual slip."""

import copy
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from evalreport.analysis.evaluation import Evaluation
from evalreport.core.messages import Text, say
from evalreport.core.metrics import Metrics
from evalreport.core.rules import ClaimRule


@dataclass(frozen=True)
class Variant:
    """A value that a claim may mean, with the sentences that say how it was computed."""

    value: float
    notes: tuple[Text, ...] = ()
    holds: bool = True  # false where it is another quantity under the same name

    def then(self, value: float, note: Text) -> "Variant":
        """This variant, taken one step further."""
        return Variant(value, (*self.notes, note), self.holds)


@dataclass(frozen=True)
class Slip:
    """What a mistake gives, and the sentence that names the mistake."""

    value: float
    note: Text
    needs_the_figure: bool = True  # else it is named even where the claimed figure itself is undefined


class Conventions:
    """Those that hold for any task. A task extends them with its field's own."""

    def __init__(self, partitions: Mapping[str, Evaluation[Any]], specs: Metrics) -> None:
        self.partitions, self.specs = partitions, specs
        self.evaluation = list(partitions.values())[-1]  # of the most held-out rows
        self.k: int | None = None

    def on(self, partition: str, k: int | None = None) -> Self:
        """The same conventions, for claims about this partition, and about the top k items."""
        other = copy.copy(self)
        other.evaluation, other.k = self.partitions[partition], k
        return other

    def figure(self, evaluation: Evaluation[Any], name: str) -> float:
        """Our own value for a claimed metric, or NaN."""
        return evaluation[name].value

    def why_undefined(self, name: str) -> str:
        """The reason why these rows give no value for a claimed metric."""
        return str(self.evaluation[name].fields()["reason"])

    def definitions(self, rule: ClaimRule, evaluation: Evaluation[Any]) -> Iterator[Variant]:
        """Our value, and then other tools'. They come in the same order on any rows, with NaN where undefined."""
        yield Variant(self.figure(evaluation, rule.metric))

    def over_folds(self, rule: ClaimRule, folds: Sequence[Evaluation[Any]]) -> Iterator[Variant]:
        """Ways to combine the folds' figures, other than their mean."""
        return iter(())

    def rescaled(self, name: str, variant: Variant) -> Iterator[Variant]:
        """The same figure in other units."""
        if self.specs[name].in_percent:
            yield variant.then(variant.value / 100, say("It holds as a fraction, not in percent."))

    def slips(self, rule: ClaimRule) -> Iterator[Slip]:
        """The usual mistakes, likeliest first."""
        for partition, evaluation in self.partitions.items():
            yield Slip(self.figure(evaluation, rule.metric), of_partition(rule, partition))

    def long_shots(self, rule: ClaimRule) -> Iterator[Slip]:
        """Mistakes that match so many numbers that they are tried last."""
        for name, figure in self.evaluation.figures.items():
            note = say("{claim:typed} is the {other:word}.", claim=rule.written, other=self.specs[name].title)
            yield Slip(figure.value, note)

    def class_figure(self, evaluation: Evaluation[Any], name: str, code: int) -> float:
        """Our own value for one class, or NaN."""
        figure = evaluation.by_class.get((name, code))
        return math.nan if figure is None else figure.value

    def class_definitions(self, rule: ClaimRule, evaluation: Evaluation[Any], code: int) -> Iterator[Variant]:
        """As `definitions`, for a claim about one class."""
        yield Variant(self.class_figure(evaluation, rule.metric, code))

    def class_slips(self, rule: ClaimRule, code: int) -> Iterator[Slip]:
        """As `slips`, for a claim about one class."""
        for partition, evaluation in self.partitions.items():
            yield Slip(self.class_figure(evaluation, rule.metric, code), of_partition(rule, partition))

    def is_refuted(self, reason: str) -> bool:
        """Whether a figure that is undefined for this reason shows a claim to be false, and not just unchecked."""
        return False


def of_partition(rule: ClaimRule, partition: str) -> Text:
    return say("{claim:typed} is what the {partition:word} rows give.", claim=rule.written, partition=partition)


def sign_turned(variant: Variant) -> Variant:
    note = say("It holds with its sign turned, as scikit-learn’s scorers give a loss.")
    return variant.then(-variant.value, note)
