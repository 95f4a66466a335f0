"""Several models on the same rows: paired differences, and which to recommend."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from evalreport.analysis.evaluator import Evaluator
from evalreport.core.messages import Text, say
from evalreport.core.result import Comparison, Disagreement, Note
from evalreport.data.parallel import each
from evalreport.stats.intervals import IntervalEstimate, with_intervals

_ALPHA = 0.05  # two-sided, and shared among the other models


@dataclass(frozen=True)
class Difference:
    """The reviewed model's figure minus another's, with its two-sided p-value."""

    figure: IntervalEstimate
    p: float


class ModelComparison:
    """The model under review against each of the others."""

    def __init__(self, evaluators: Sequence[Evaluator[Any]], own_metrics: Sequence[str]) -> None:
        self._evaluators, (self._reviewed, *self._others) = evaluators, evaluators
        self._table, self._specs = self._reviewed.table, self._reviewed.specs
        self._compared = (*self._table.task.uses.compared, *own_metrics)
        self.others = [other.model.name for other in self._others]
        held_out = [name for name in self._table.partitions if name in ("validation", self._table.eval_partition)]
        pairs = {(other.model.name, partition): (other, partition) for other in self._others for partition in held_out}
        found = each(lambda pair: self._paired(*pair), pairs.values(), self._table.rows_in_memory)
        self._differences = dict(zip(pairs, found, strict=True))
        shared = (name for name in self._reviewed.criteria if all(one.evaluation[name] for one in evaluators))
        self.criterion = next(shared, None)

    def _paired(self, other: Evaluator[Any], partition: str) -> dict[str, Difference]:
        first, second = self._reviewed.partitions[partition], other.partitions[partition]
        names = [name for name in self._compared if first[name] and second[name]]
        differences = {}
        paired = with_intervals({name: first[name].estimate - second[name].estimate for name in names}, first.data)
        for name, figure in paired.items():
            exact = self._reviewed.exact_p(first, second, name)
            differences[name] = Difference(figure, figure.p if exact is None else exact)
        return differences

    def entries(self) -> list[Comparison]:
        model = self._reviewed.model.name
        return [
            Comparison(model=model, against=against, partition=partition, name=name, p=found.p, **found.figure.fields())
            for (against, partition), by_name in self._differences.items()
            for name, found in by_name.items()
        ]

    def disagreements(self) -> list[Disagreement]:
        return [found for other in self._others for found in self._reviewed.disagreements(other)]

    def is_clear(self, against: str, name: str) -> bool:
        """Whether the test rows tell the reviewed model from another in this metric."""
        found = self._differences[against, self._table.eval_partition].get(name)
        return bool(found and found.p * len(self._others) < _ALPHA)

    @property
    def recommended(self) -> str | None:
        """The best model on the validation rows. Test rows only confirm it."""
        name = self.criterion
        if not (name and self._others and "validation" in self._table.partitions):
            return None
        figures = {one.model.name: one.partitions["validation"][name] for one in self._evaluators}
        if not all(figures.values()):
            return None
        return max(figures, key=lambda model: self._specs[name].better * figures[model].value)

    def notes(self) -> list[Note]:
        if not (self._others and self.criterion):
            return []
        rankings = [self._which_is_better(other, self.criterion) for other in self._others]
        return [Note(topic="comparison", text=text) for text in (self._recommendation(self.criterion), *rankings)]

    def _recommendation(self, name: str) -> Text:
        if not self.recommended:
            return say("No model is recommended: that choice takes validation rows, so that test rows only confirm it.")
        if self._is_overturned(self.recommended, name):
            return say(
                "{model:q} does best on the validation rows by {metric:word}, but the test rows do not confirm that.",
                model=self.recommended,
                metric=self._specs[name].title,
            )
        return say(
            "{model:q} is recommended: it does best on the validation rows by {metric:word}.",
            model=self.recommended,
            metric=self._specs[name].title,
        )

    def _is_overturned(self, model: str, name: str) -> bool:
        """Whether the test rows show the model to be clearly worse than one that it is compared with."""
        is_reviewed = model == self._reviewed.model.name
        better = self._specs[name].better * (1 if is_reviewed else -1)
        return any(
            self.is_clear(other, name)
            and better * self._differences[other, self._table.eval_partition][name].figure.value < 0
            for other in (self.others if is_reviewed else [model])
        )

    def _which_is_better(self, other: Evaluator[Any], name: str) -> Text:
        spec, partition = self._specs[name], self._table.eval_partition
        best, worst = sorted((self._reviewed, other), key=lambda one: -spec.better * one.evaluation[name].value)
        if worst.runs_backwards and not best.runs_backwards:
            return say(
                "The scores of {worst:q} run the other way from those of {best:q}, so the two cannot be compared. "
                "Turn one column round.",
                worst=worst.model.name,
                best=best.model.name,
            )
        values = {
            "best": best.model.name,
            "worst": worst.model.name,
            "metric": spec.title,
            "p": self._differences[other.model.name, partition][name].p,
            "high": best.evaluation[name].value,
            "low": worst.evaluation[name].value,
            "partition": partition,
        }
        if self.is_clear(other.model.name, name):
            return say(
                "On the {partition:word} rows, {best:q} is better than {worst:q}: {metric:word} {high} against {low} "
                "(p {p:p}).",
                **values,
            )
        return say(
            "The {partition:word} rows cannot tell {best:q} from {worst:q}: {metric:word} {high} against {low} "
            "(p {p:p}).",
            **values,
        )
