"""A regression's figures, baselines and cheapest shift."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from operator import itemgetter
from typing import Any

import numpy as np

from evalreport.analysis.claims.conventions import Conventions
from evalreport.analysis.evaluation import Evaluation, cost_figures
from evalreport.analysis.evaluator import AuditContext, Evaluator
from evalreport.analysis.shift import Shift, shift_of_numbers
from evalreport.analysis.skill import Gain, Skill, paired_gain, skill_of
from evalreport.analysis.targets import Target
from evalreport.core.messages import Text, say, word
from evalreport.core.result import Alternative, Note, Series
from evalreport.data.coarse import ordered_of
from evalreport.data.model import Model
from evalreport.data.moments import Moments
from evalreport.data.ordered import Ordered
from evalreport.data.rows import Array, Dataset, Rows
from evalreport.stats.drift import decile_psi, deciles
from evalreport.stats.estimate import Estimate, mean_of
from evalreport.stats.intervals import with_intervals
from evalreport.stats.residuals import Errors, Predict
from evalreport.tasks.regression.conventions import RegressionConventions
from evalreport.tasks.regression.evidence import RegressionEvidence
from evalreport.tasks.regression.options import RegressionOptions
from evalreport.tasks.regression.outputs import PredictionReader

_PRICED = ("cost", "cost_per_row")


def _unit_costs(options: RegressionOptions, rows: Rows) -> Array:
    """Each row's cost of a unit too low, and then of a unit too high."""
    stated = {"cost_under": options.cost_under, "cost_over": options.cost_over}
    return np.array(
        [rows[key] if isinstance(cost, str) else np.full(len(rows), cost or 0.0) for key, cost in stated.items()]
    )


def labels_of(data: Dataset) -> Ordered:
    """The labels of the rows that have weight, in order."""
    return ordered_of(data, lambda rows: Ordered.of(rows["label"].copy(), rows.weight))


class RegressionEvaluator(Evaluator[RegressionEvidence]):
    def __init__(self, context: AuditContext, model: Model) -> None:
        super().__init__(context, model)
        self.options, self.column = self.config.of(RegressionOptions), model.prediction or ""

    def evaluate(self, data: Dataset, partition: str) -> Evaluation[RegressionEvidence]:
        labels = labels_of(data)
        if not len(labels):
            return self.weightless_evaluation(data, None)
        predict = itemgetter(self.column)
        errors = Errors(data, predict, labels)
        evidence = RegressionEvidence(errors, data, self.column)
        return self.evaluation_of(data, evidence, errors.estimates() | self.costs(data, predict))

    def costs(self, data: Dataset, predict: Predict) -> dict[str, Estimate]:
        """The cost figures of these predictions. Empty where no costs are given."""
        options = self.options
        if not options.has_error_costs:
            return {}

        def terms(rows: Rows) -> Mapping[str, Array]:
            error, (under, over) = rows["label"] - predict(rows), _unit_costs(options, rows)
            return {"cost": np.maximum(error, 0) * under - np.minimum(error, 0) * over}

        moments = data.reduce(lambda rows: Moments.of(rows, terms))
        return cost_figures(mean_of(moments, terms, "cost"), moments.weight)

    def baselines(self, partition: str) -> dict[str, Evaluation[Any]]:
        fitted = self.training_evaluation(partition).evidence
        constants = {"mean": fitted.label_mean, "median": fitted.errors.labels.median()}
        return {name: self._always(value, partition) for name, value in constants.items()}

    def _always(self, value: float, partition: str) -> Evaluation[None]:
        data, labels = self.table.partitions[partition], self.partitions[partition].evidence.errors.labels
        errors = Errors(data, lambda _: value, labels, None if data.is_coarse else labels.distances(value))
        readers = {"label": itemgetter("label"), "prediction": lambda rows: np.full(len(rows), value)}
        return self.baseline_of(data, errors.estimates() | self.costs(data, lambda _: value), readers)  # type: ignore[arg-type]

    @cached_property
    def cheapest_shift(self) -> float | None:
        """What to add to every prediction for the least cost on the validation rows.

        This is the newsvendor's solution: the errors' quantile at the share of under-prediction in the costs.
        """
        options, column, data = self.options, self.column, self.table.partitions.get("validation")
        if not (options.has_error_costs and data):
            return None

        def stakes(rows: Rows) -> Array:
            return rows.weighted(_unit_costs(options, rows))

        sums, negative = data.reduce(lambda rows: (stakes(rows).sum(axis=1), int((stakes(rows) < 0).sum())))
        if negative or not sums.sum():
            return None
        share = sums[:1] / sums.sum()
        errors = ordered_of(
            data, lambda rows: Ordered.of(rows["label"] - rows[column], stakes(rows).sum(axis=0)), share
        )
        return float(errors.quantiles(share)[0])

    def alternatives(self) -> list[Alternative]:
        if not self.options.has_error_costs:
            return []
        evaluation, column, shift, model = self.evaluation, self.column, self.cheapest_shift, self.model.name
        stored = {name: evaluation[name].figure() for name in _PRICED}
        if shift is None:
            return [Alternative(model=model, name="stored", figures=stored)]
        estimates = self.costs(evaluation.data, lambda rows: rows[column] + shift)
        estimates["saving"] = evaluation["cost"].estimate - estimates["cost"]
        shifted = {
            name: found.figure() for name, found in with_intervals(estimates, evaluation.data, self.specs).items()
        }
        return [
            Alternative(model=model, name="shifted", setting=shift, figures={name: shifted[name] for name in _PRICED}),
            Alternative(model=model, name="stored", figures=stored, saving=shifted["saving"]),
        ]

    def series(self) -> Iterator[Series]:
        partition, evidence = self.table.eval_partition, self.evaluation.evidence
        yield self.series_of("by_prediction", partition, evidence.errors_by(self.column, evidence.predictions))
        yield self.series_of("by_label", partition, evidence.errors_by("label", evidence.errors.labels))
        yield self.series_of("residuals", partition, evidence.error_histogram())

    def notes(self) -> Iterator[Note]:
        if self.options.has_error_costs and self.cheapest_shift is None:
            text = say("No shift is recommended: that takes validation rows, and costs that are not negative.")
            yield self.note_of("threshold", text)
        yield from (self.note_of("reading", text) for text in _readings(self.evaluation))

    def drift(self, reference: Evaluation[Any], later: Evaluation[Any]) -> float:
        before = reference.evidence.predictions
        return decile_psi(before, deciles(before), later.evidence.predictions, later.data, self.column)

    def skills(self, evaluation: Evaluation[Any]) -> dict[str, Skill]:
        """Where labels are positive, errors that merely grow with them are no weakness: WAPE must rise too."""
        is_relative = evaluation.evidence.errors.labels.values[0] >= 0 and evaluation["wape"]
        skill = skill_of(evaluation, ("mae", "wape") if is_relative else ("mae",), self.specs, evaluation.rows)
        return {"overall": skill.with_spread(evaluation.evidence.label_spread)} if skill else {}

    def targets(self) -> list[Target]:
        return [Target(itemgetter("label"), itemgetter(self.column), False, say("the mean prediction"))]

    def gains(self, baselines: Mapping[str, Evaluation[Any]], margin: float) -> list[Gain]:
        """Against the mean on RMSE, and the median on MAE."""
        evaluation = self.evaluation
        gains = [
            paired_gain(evaluation, baselines[self.task.baseline_for(name)], name, self.specs, margin)
            for name in ("rmse", "mae")
        ]
        rmse, bias, r2 = (evaluation[name].value for name in ("rmse", "bias", "r2"))
        unbiased_rmse = math.sqrt(max(0.0, rmse**2 - bias**2))
        if not (r2 < 1 and unbiased_rmse < (1 - 2 * margin) * rmse / math.sqrt(1 - r2)):  # the labels' deviation
            return gains
        remedy = say("Without its bias the model would beat the baseline. Correct the level on validation rows.")
        return [replace(gain, remedy=remedy, explained_by=("systematic-bias",)) for gain in gains]

    def shifts(self, first: Evaluation[Any], second: Evaluation[Any], with_outputs: bool) -> list[Shift]:
        pair, evidences = (first.data, second.data), (first.evidence, second.evidence)
        found = [shift_of_numbers(pair, [one.errors.labels for one in evidences], "label", word("labels"))]
        if with_outputs:
            found.append(
                shift_of_numbers(pair, [one.predictions for one in evidences], self.column, word("predictions"))
            )
        return found

    @property
    def output_reader(self) -> PredictionReader:
        return PredictionReader(self.column)

    @property
    def conventions(self) -> Conventions:
        return RegressionConventions(self.partitions, self.specs)


def _readings(evaluation: Evaluation[RegressionEvidence]) -> Iterator[Text]:
    """What the figures say, in words."""
    mae, rmse, mape, mpe, bias = (evaluation[name] for name in ("mae", "rmse", "mape", "mpe", "bias"))
    if rmse.value > 1.5 * mae.value:
        yield say(
            "RMSE ({rmse}) is far above MAE ({mae}): some errors are much larger than the rest. The worst 1% of rows "
            "hold {share:pct} of the squared error.",
            rmse=rmse.value,
            mae=mae.value,
            share=evaluation.evidence.errors.worst_share,
        )
    if abs(mpe.value) < 0.25 * mape.value and mape.value > 5:
        yield say(
            "MPE is near zero ({mpe:pct}) while MAPE is {mape:pct}: the errors cancel out, which does not make them "
            "small.",
            mpe=mpe.value / 100,
            mape=mape.value / 100,
        )
    if bias.low > 0:
        yield say("On average the model predicts {bias} too low.", bias=bias.value)
    if bias.high < 0:
        yield say("On average the model predicts {bias} too high.", bias=-bias.value)
