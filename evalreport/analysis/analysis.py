"""The whole analysis of a table, for the checks to read and the result to store."""

import statistics
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from evalreport.analysis import groups
from evalreport.analysis.claims.checker import ClaimChecker, claim_rules
from evalreport.analysis.comparison import ModelComparison
from evalreport.analysis.evaluation import Evaluation
from evalreport.analysis.evaluator import AuditContext, Evaluator
from evalreport.analysis.features.search import FeatureSearch
from evalreport.analysis.fingerprint import digest_of_test_rows
from evalreport.analysis.groups import Group
from evalreport.analysis.idle_options import idle_options
from evalreport.analysis.pending.analysis import PendingAnalysis
from evalreport.analysis.periods import day_of, periods_of
from evalreport.core.errors import refuse
from evalreport.core.messages import POOLED, say, word
from evalreport.core.result import Alternative, AuthorsFile, Data, Figure, Gap, Metric, Note, Period, Series
from evalreport.core.task import BASELINE
from evalreport.data.model import Model
from evalreport.data.parallel import each
from evalreport.data.rows import Dataset, merged
from evalreport.stats.estimate import Estimate, undefined
from evalreport.stats.intervals import IntervalEstimate, gap_between

ByGroup = dict[str, Evaluation[Any]]
_LEAST_ROWS_FOR_A_GAP = 10


@dataclass(frozen=True)
class ModelAnalysis:
    """One model's evaluations on groups of rows. Those of whole partitions are its evaluator's."""

    evaluator: Evaluator[Any]
    slices: dict[str, ByGroup]  # by column; of the test rows
    folds: dict[str, ByGroup]  # by partition
    periods: ByGroup  # of the test rows, in order of time

    @property
    def name(self) -> str:
        return self.evaluator.model.name

    @cached_property
    def pending(self) -> PendingAnalysis | None:
        return PendingAnalysis(self.evaluator) if self.evaluator.table.pending else None


class Analysis:
    """Making it computes every model's figures, on the partitions and on the groups of rows."""

    def __init__(self, context: AuditContext, authors_files: Sequence[AuthorsFile] = ()) -> None:
        self.context, self.table, self.specs = context, context.table, context.specs
        self.own_names = [own.name for own in context.own_metrics]
        table = self.table
        rules = claim_rules(table, self.own_names, self.specs)
        evaluators = each(self._evaluated_model, table.models, table.rows_in_memory)
        refuse(idle_options(evaluators[0]))
        self.baselines = self._baselines(evaluators[0])
        self.comparison = ModelComparison(evaluators, self.own_names)
        self.periods = periods_of(table)
        self.features = FeatureSearch(table, evaluators, self.periods)
        self.models = self._by_groups(evaluators)
        folds = {partition: list(found.values()) for partition, found in self.reviewed.folds.items()}
        checker = ClaimChecker(table, evaluators[0].conventions, folds, self.own_names)
        self.claims, self.authors_files = checker.checked(rules, authors_files)

    @property
    def reviewed(self) -> ModelAnalysis:
        """The model under review, which the verdict, the claims and the gates are about."""
        return self.models[0]

    def _evaluated_model(self, model: Model) -> Evaluator[Any]:
        """A model's evaluator, with the figures of its partitions worked out."""
        evaluator: Evaluator[Any] = self.table.task.load("evaluator")(self.context, model)
        _ = evaluator.partitions
        return evaluator

    def _baselines(self, evaluator: Evaluator[Any]) -> dict[str, ByGroup]:
        """By partition, and then by their names among the models."""
        partitions, optimistic = list(evaluator.partitions), evaluator.has_flattered_baselines
        found = each(evaluator.baselines, partitions, self.table.rows.used)
        return {
            partition: {BASELINE + name: replace(baseline, optimistic=optimistic) for name, baseline in named.items()}
            for partition, named in zip(partitions, found, strict=True)
        }

    def _by_groups(self, evaluators: Sequence[Evaluator[Any]]) -> list[ModelAnalysis]:
        """The rows are split once for all models, and one column at a time, to spare memory."""
        table, partition = self.table, self.table.eval_partition
        periods = self.periods.groups
        models = [ModelAnalysis(one, {}, {}, self._evaluated(periods, one.evaluate, partition)) for one in evaluators]
        for column in table.slices:
            slices = groups.slices(table, column)
            for model in models:
                evaluated = self._evaluated(slices, model.evaluator.evaluate, partition)
                model.slices[column.name] = model.evaluator.compare_slices(column.name, evaluated)
        for name in table.partitions:
            folds = groups.folds(table, name)
            for model in models:
                model.folds[name] = self._evaluated(folds, model.evaluator.evaluate_fold, name)
        return models

    def _evaluated(
        self, parts: Sequence[Group], evaluate: Callable[[Dataset, str], Evaluation[Any]], partition: str
    ) -> ByGroup:
        too_small = IntervalEstimate(undefined(word("the group is too small to show")))
        withheld = dict.fromkeys((*self.table.task.reported, *self.own_names), too_small)

        def of_group(group: Group) -> Evaluation[Any]:
            if group.data:
                return evaluate(group.data, partition)
            size = IntervalEstimate(Estimate(float(group.rows)))
            return Evaluation(self.table.partitions[partition], None, withheld | {"n": size})

        found = each(of_group, parts, sum(group.rows for group in parts))
        return {group.name: evaluation for group, evaluation in zip(parts, found, strict=True)}

    def decisions_and_series(self) -> tuple[list[Alternative], list[Series]]:
        """Every model's priced ways to decide, and the numbers behind its charts."""

        def of_model(model: ModelAnalysis) -> tuple[list[Alternative], list[Series]]:
            return model.evaluator.alternatives(), list(model.evaluator.series())

        return merged(each(of_model, self.models, self.table.rows_in_memory))

    def metrics(self) -> Iterator[Metric]:
        """Every figure of every model, and then the baselines'."""

        def of(evaluation: Evaluation[Any], model: str, partition: str, **scope: Any) -> Iterator[Metric]:
            return evaluation.metrics(self.specs, self.table.classes, model=model, partition=partition, **scope)

        for model in self.models:
            for partition, evaluation in model.evaluator.partitions.items():
                yield from of(evaluation, model.name, partition)
                for fold, part in model.folds[partition].items():
                    yield from of(part, model.name, partition, fold=fold)
            for column, slices in model.slices.items():
                for value, part in slices.items():
                    yield from of(part, model.name, self.table.eval_partition, slice={column: value})
            yield from model.pending.metrics() if model.pending else ()
        for partition, baselines in self.baselines.items():
            for name, evaluation in baselines.items():
                yield from of(evaluation, name, partition)

    def gaps(self) -> Iterator[Gap]:
        """The widest gap between a column's slices, by metric. Its interval does not allow for picking the extremes."""
        for model in self.models:
            for column, slices in model.slices.items():
                for name in self.table.task.uses.gaps:
                    figures = {value: part[name] for value, part in slices.items() if value != POOLED}
                    steady = [value for value, figure in figures.items() if _is_steady(figure)]
                    if len(steady) < 2:
                        continue
                    lowest, *_, highest = sorted(steady, key=lambda value: figures[value].value)
                    low, high = gap_between(figures[highest], figures[lowest])
                    ends = {"highest": highest, "lowest": lowest, "low": low, "high": high}
                    gap = figures[highest].value - figures[lowest].value
                    yield Gap.model_validate({"model": model.name, "column": column, "name": name, "value": gap} | ends)

    def over_time(self) -> Iterator[Period]:
        """Each period's figures, with the outputs' drift from the partition before, or else from the first period."""
        for model in self.models:
            evaluator = model.evaluator
            names = [name for name in (*self.table.task.uses.over_time, *self.own_names) if evaluator.evaluation[name]]
            earlier = list(evaluator.partitions.values())[-2:-1]
            references = earlier + [part for part in model.periods.values() if part.has_figures]
            for label, part in model.periods.items():
                figures = {name: part[name].figure() for name in names}
                if part.has_figures and (drift := evaluator.drift(references[0], part)) is not None:
                    figures["psi"] = Figure(value=drift)
                yield Period(model=model.name, label=label, figures=figures)

    def notes(self) -> Iterator[Note]:
        yield from self.table.notes
        yield from self.comparison.notes()
        yield from self.features.notes()
        if len(self.periods.groups) > 1:
            yield Note(topic="periods", text=say("Each period spans {length}.", length=self.periods.length))
        if self.reviewed.evaluator.has_flattered_baselines:
            text = say(
                "With no train rows, the baseline is learned from the rows that it is judged on, which flatters it."
            )
            yield Note(topic="baseline", text=text)
        for model in self.models:
            yield from model.evaluator.notes()
            yield from self._spread_over_folds(model)

    def _spread_over_folds(self, model: ModelAnalysis) -> Iterator[Note]:
        for partition, folds in model.folds.items():
            name = next((name for name in self.table.task.uses.main if model.evaluator.partitions[partition][name]), "")
            values = [part[name].value for part in folds.values() if part[name]]
            if len(values) > 1:
                text = say(
                    "Over {folds:int} folds of the {partition:word} rows, {metric:word} runs from {low} to {high}, "
                    "with a standard deviation of {spread}.",
                    folds=len(values),
                    partition=partition,
                    metric=self.specs[name].title,
                    low=min(values),
                    high=max(values),
                    spread=statistics.stdev(values),
                )
                yield model.evaluator.note_of("folds", text)

    def data(self) -> Data:
        """The facts of the table, as the result stores them."""
        table, leaks, evaluator = self.table, self.context.leaks, self.reviewed.evaluator
        return Data(
            roles=table.roles,
            classes=table.classes,
            positive=evaluator.positive_class,
            judged=table.eval_partition,
            partitions=[leaks.facts(name, evaluator.class_rows(name)) for name in table.partitions],
            exclusions=table.exclusions,
            missing=table.missing,
            dated=table.dated,
            newest=None if table.newest is None else day_of(table.newest, dated=True),
            baseline=evaluator.chosen_baseline,
            test_digest=digest_of_test_rows(table) if table.config.history else None,
        )


def _is_steady(figure: IntervalEstimate) -> bool:
    return figure.low <= figure.high and figure.estimate.size >= _LEAST_ROWS_FOR_A_GAP
