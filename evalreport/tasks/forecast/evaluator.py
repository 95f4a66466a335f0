"""A forecast's figures: a regression's, pooled and by horizon, and those of its baselines and quantiles."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from operator import itemgetter
from typing import Any, cast

import numpy as np

from evalreport.analysis.claims.conventions import Conventions
from evalreport.analysis.evaluation import Evaluation
from evalreport.analysis.evaluator import AuditContext
from evalreport.analysis.periods import day_of
from evalreport.analysis.skill import Skill, skill_of
from evalreport.core.messages import say, word
from evalreport.core.result import Alternative, Note, Point, Series
from evalreport.core.task import BASELINE
from evalreport.data.model import Model
from evalreport.data.parallel import each
from evalreport.data.rows import Dataset
from evalreport.stats import forecasts
from evalreport.stats.estimate import Estimate, undefined
from evalreport.stats.intervals import IntervalEstimate, with_intervals
from evalreport.stats.residuals import Errors
from evalreport.tasks.forecast.baselines import DESCRIPTIONS, TITLES, relative_error, toughest, where_known
from evalreport.tasks.forecast.conventions import ForecastConventions
from evalreport.tasks.forecast.costs import Trial, cheapest_quantile
from evalreport.tasks.forecast.evidence import ForecastEvidence
from evalreport.tasks.forecast.inputs import ForecastBinding
from evalreport.tasks.forecast.readings import limits, readings
from evalreport.tasks.regression.evaluator import RegressionEvaluator, labels_of

_MOST_HORIZONS = 400
_LEAST_SERIES = 5  # for a chart of their skills
_NO_SCALE = word("no train rows give a series’ history")
_NO_QUANTILES = word("there are no quantiles")
_OTHER_LEVELS = word("its quantiles are at other levels than those of the model under review")
_NO_LABEL_AT_CUTOFF = word("no row gives a label at the cutoff")
_OF_BASELINES_BY_HORIZON = ("n", "mae", "rmse", "mase", "wape")
ByPoint = dict[tuple[str, Point], IntervalEstimate]
Figures = dict[str, IntervalEstimate]


@dataclass(frozen=True)
class _HorizonFigures:
    model: Figures
    baselines: dict[str, Figures]  # by name; only beside the model under review


class ForecastEvaluator(RegressionEvaluator):
    def __init__(self, context: AuditContext, model: Model) -> None:
        super().__init__(context, model)
        assert isinstance(self.table.binding, ForecastBinding)
        self.quantiles = self.table.binding.quantiles[model.index]
        self._reviewed_levels = list(self.table.binding.quantiles[0])

    @cached_property
    def baseline(self) -> str:
        """The baseline that skill is measured against, for every model, in every slice and at every horizon."""
        return toughest(self.table.partitions[self.table.eval_partition])

    @property
    def chosen_baseline(self) -> str:
        return BASELINE + self.baseline

    @property
    def has_flattered_baselines(self) -> bool:
        return False

    # The figures

    def evaluate(self, data: Dataset, partition: str) -> Evaluation[Any]:
        evaluation, by_level = self._evaluated(data)
        if evaluation.has_figures:
            for level, (low, high) in forecasts.bands(self.quantiles).items():
                by_level["coverage", Point("level", level)] = forecasts.coverage(data, low, high)
        evaluation = replace(evaluation, by_point=with_intervals(by_level, data, self.specs))
        if data is not self.table.partitions[partition]:
            data.release()
        return evaluation

    def _evaluated(self, data: Dataset) -> tuple[Evaluation[Any], dict[tuple[str, Point], Estimate]]:
        """The figures that are about no one level, and beside them each quantile's loss, as yet with no interval."""
        labels = labels_of(data)
        if not len(labels):
            return self.weightless_evaluation(data, None), {}
        errors = Errors(data, itemgetter(self.column), labels)
        relative = relative_error(data, self.column, self.baseline)
        losses = {
            ("pinball", Point("level", level)): forecasts.pinball(data, column, level)
            for level, column in self.quantiles.items()
        }
        estimates = self._of_errors(errors, self.column) | {
            "skill": relative.scaled(-1, 1),
            "relative_mae": relative,
            "pinball": self._mean_pinball([*losses.values()]),
        }
        evidence = ForecastEvidence(errors, data, self.column, self.baseline, self.quantiles)
        return self.evaluation_of(data, evidence, estimates), losses

    def _mean_pinball(self, losses: list[Estimate]) -> Estimate:
        """Means over different levels cannot be compared, so a rival with other levels has none."""
        if not losses:
            return undefined(_NO_QUANTILES)
        if self._reviewed_levels and self._reviewed_levels != list(self.quantiles):
            return undefined(_OTHER_LEVELS)
        return forecasts.mean_pinball(losses)

    def _of_errors(self, errors: Errors, column: str) -> dict[str, Estimate]:
        mase = forecasts.mase(errors.data, column, _NO_SCALE)
        return errors.estimates() | self.costs(errors.data, errors.predict) | {"mase": mase}

    def evaluate_partition(self, partition: str) -> Evaluation[Any]:
        whole = super().evaluate_partition(partition)
        if partition != self.table.eval_partition:
            return whole
        by_point = dict(whole.by_point)
        for horizon, at in self._by_horizon.items():
            by_point |= _at(horizon, {name: figure for name, figure in at.model.items() if whole[name]})
        return replace(whole, by_point=by_point)

    @cached_property
    def _by_horizon(self) -> dict[int, _HorizonFigures]:
        """The model's and the baselines' figures are computed together, so that each horizon's rows are copied once."""
        data = self.table.partitions[self.table.eval_partition]
        baselines = list(filter(data.has, TITLES)) if self.model.index == 0 else []

        def figures_of(part: Dataset) -> _HorizonFigures:
            found = _HorizonFigures(
                _detached(self._evaluated(part)[0]),
                {name: _detached(self._baseline(name, part, _OF_BASELINES_BY_HORIZON)) for name in baselines},
            )
            part.release()
            return found

        parts = _horizons(data, self.config.min_slice_rows)
        return dict(zip(parts, each(figures_of, parts.values(), len(data)), strict=True))

    def baselines(self, partition: str) -> dict[str, Evaluation[Any]]:
        data, found = self.table.partitions[partition], dict[str, Evaluation[Any]]()
        for name in filter(data.has, TITLES):
            by_point: ByPoint = {}
            if partition == self.table.eval_partition:
                for horizon, at in self._by_horizon.items():
                    by_point |= _at(horizon, at.baselines[name])
            found[name] = replace(self._baseline(name, data, self.task.reported), by_point=by_point)
        return found

    def _baseline(self, name: str, rows: Dataset, metrics: tuple[str, ...]) -> Evaluation[Any]:
        """These figures of a baseline, on those of the rows that have it."""
        data = where_known(rows, name)
        if not (data and len(labels := labels_of(data))):
            return self.baseline_of(rows, {"mae": undefined(_NO_LABEL_AT_CUTOFF)})
        estimates = {"n": Estimate(float(len(data)))} | self._of_errors(Errors(data, itemgetter(name), labels), name)
        if "skill" in metrics:
            estimates["skill"] = relative_error(data, name, self.baseline).scaled(-1, 1)
        readers = {"label": itemgetter("label"), "prediction": itemgetter(name)}
        evaluation = self.baseline_of(data, {key: one for key, one in estimates.items() if key in metrics}, readers)
        if data is not rows:
            data.release()
        return evaluation

    def skills(self, evaluation: Evaluation[Any]) -> dict[str, Skill]:
        """Some series and seasons are harder than others, so errors count as worse only if the baseline's are not."""
        names = [name for name in ("relative_mae", "wape") if evaluation[name]]
        if "relative_mae" not in names:
            return super().skills(evaluation)
        skill = skill_of(evaluation, names, self.specs, evaluation.rows)
        return {"overall": skill} if skill else {}

    @property
    def conventions(self) -> Conventions:
        return ForecastConventions(self.partitions, self.specs)

    # Costs

    @cached_property
    def trial(self) -> Trial | None:
        """Where a quantile is chosen and priced. None without quantiles, costs, or rows to choose on."""
        partitions, judged = self.table.partitions, self.table.eval_partition
        if not (self.quantiles and self.options.has_error_costs):
            return None
        if "validation" in partitions and judged == "test":
            return Trial(partitions["validation"], partitions[judged])
        return Trial.by_cutoff(partitions[judged])

    def alternatives(self) -> list[Alternative]:
        return self._quantile_choice if self.trial else super().alternatives()

    @cached_property
    def _quantile_choice(self) -> list[Alternative]:
        assert self.trial
        return cheapest_quantile(self.trial, self.model.name, self.column, self.quantiles, self.costs, self.specs)

    # For the report

    def series(self) -> Iterator[Series]:
        partition, evidence = self.table.eval_partition, cast(ForecastEvidence, self.evaluation.evidence)
        yield self.series_of("residuals", partition, evidence.error_histogram())
        if evidence.series_skills.series >= _LEAST_SERIES:
            yield self.series_of("series_skill", partition, evidence.series_skills.bars())

    def notes(self) -> Iterator[Note]:
        evaluation = cast(Evaluation[ForecastEvidence], self.evaluation)
        yield from (self.note_of("reading", text) for text in readings(evaluation))
        yield from (self.note_of("figures", text) for text in limits(evaluation))
        if len(self._by_horizon) == _MOST_HORIZONS:
            text = say("Only the first {count:int} horizons have figures of their own.", count=_MOST_HORIZONS)
            yield self.note_of("figures", text)
        if self.model.index == 0:
            yield Note(topic="baseline", text=DESCRIPTIONS[self.baseline])
        history = self.table.rows.used - sum(map(len, self.table.partitions.values()))
        if history and self.model.index == 0:
            yield Note(
                topic="data", text=say("Used as the series’ history, and not judged: {rows:row|rows}.", rows=history)
            )
        if self.trial and self._quantile_choice[0].name == "stored":
            yield self.note_of("threshold", say("No quantile was cheaper than the point forecast on earlier rows."))
        if self.trial and self.trial.since is not None:
            text = say(
                "The choice rests on the labels known by {day}, and is priced on the cutoffs from then on.",
                day=day_of(self.trial.since, self.table.dated),
            )
            yield self.note_of("threshold", text)
        elif self.options.has_error_costs and not self.trial and self.cheapest_shift is None:
            text = say("No quantile is recommended: that takes quantiles, and validation rows or earlier cutoffs.")
            yield self.note_of("threshold", text)


def _horizons(data: Dataset, least: int) -> dict[int, Dataset]:
    """The rows by their steps ahead, but for groups of under `least`, which could show a row."""
    steps = np.unique(np.concatenate(data.reduce(lambda rows: [np.unique(rows["horizon"])])))
    steps = steps[steps > 0][:_MOST_HORIZONS]
    parts = data.split(lambda rows: np.where(rows["horizon"] > 0, steps.searchsorted(rows["horizon"]), len(steps)))
    return {int(steps[code]): part for code, part in parts.items() if code < len(steps) and len(part) >= least}


def _detached(evaluation: Evaluation[Any]) -> Figures:
    return {name: figure.detached() for name, figure in evaluation.figures.items()}


def _at(horizon: int, figures: Figures) -> ByPoint:
    return {(name, Point("horizon", horizon)): figure for name, figure in figures.items()}
