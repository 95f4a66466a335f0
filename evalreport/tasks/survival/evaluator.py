"""A survival model's figures, its baseline and the numbers behind its charts."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from evalreport.analysis.claims.conventions import Conventions
from evalreport.analysis.evaluation import Evaluation
from evalreport.analysis.evaluator import AuditContext, Evaluator
from evalreport.analysis.own_metrics import Readers
from evalreport.analysis.shift import Shift, shift_of_numbers
from evalreport.analysis.skill import Gain, Skill, skill_of
from evalreport.core.messages import say, word
from evalreport.core.options import EVERY_MODEL
from evalreport.core.result import Note, Series, Threshold
from evalreport.data.model import Model
from evalreport.data.parallel import each
from evalreport.data.rows import Dataset
from evalreport.stats.distributions import p_above_zero
from evalreport.stats.drift import decile_psi, deciles
from evalreport.stats.estimate import Estimate, undefined
from evalreport.stats.intervals import with_interval
from evalreport.tasks.binary.options import ScoreOptions
from evalreport.tasks.survival import curves, figures
from evalreport.tasks.survival.cohort import Cohort
from evalreport.tasks.survival.conventions import SurvivalConventions
from evalreport.tasks.survival.metrics import AT_HORIZON, OF_PROBABILITIES
from evalreport.tasks.survival.options import SurvivalOptions
from evalreport.tasks.survival.outputs import RiskReader
from evalreport.tasks.survival.readings import follow_up_readings, readings

_CHANCE = Estimate(0.5)


class SurvivalEvaluator(Evaluator[Cohort]):
    def __init__(self, context: AuditContext, model: Model) -> None:
        super().__init__(context, model)
        self.at, self.column, self.scale = self.config.of(SurvivalOptions).at, model.score or "", model.scale
        thresholds = self.config.of(ScoreOptions).threshold
        self.threshold = thresholds.get(model.name, thresholds.get(EVERY_MODEL))

    def evaluate(self, data: Dataset, partition: str) -> Evaluation[Cohort]:
        cohort = Cohort.of(data, self.column, self.at)
        if not cohort.follow_up.weight.any():
            return self.weightless_evaluation(cohort.data, cohort)
        jobs = (self._over_follow_up, self._at_horizon)
        over_follow_up, at_horizon = each(lambda job: job(cohort), jobs, len(data))
        return self.evaluation_of(cohort.data, cohort, over_follow_up | at_horizon)

    def _over_follow_up(self, cohort: Cohort) -> dict[str, Estimate]:
        follow_up = cohort.follow_up
        return {
            "events": Estimate(float(follow_up.weight @ follow_up.event)),
            "c_index": figures.concordance(follow_up, cohort.rank),
        }

    def _at_horizon(self, cohort: Cohort) -> dict[str, Estimate]:
        horizon, score = cohort.horizon, cohort.score
        if not (horizon and horizon.is_reached):
            names = [*AT_HORIZON, *(OF_PROBABILITIES if self.scale.is_probability else ())]
            names += ["selection_rate", "precision", "net_benefit"] if self.threshold is not None else []
            return dict.fromkeys(names, undefined(figures.NOT_REACHED if horizon else figures.NO_HORIZON))
        observed = figures.observed_risk(horizon)
        estimates = {"observed_risk": observed}
        if self.scale.is_probability:
            risk = self.scale.probability(score)
            expected = figures.plain_mean(cohort.follow_up, risk)
            estimates |= figures.calibration_line(horizon, risk) | {
                "brier": figures.brier(horizon, risk),
                "mean_score": expected,
                "observed_expected": figures.observed_over_expected(observed, expected),
            }
        if self.threshold is not None:
            estimates |= figures.decision(horizon, score >= self.scale.cut(self.threshold), self._threshold_as_risk)
        return estimates | {"roc_auc": figures.dynamic_auc(horizon, cohort.rank)}

    @property
    def _threshold_as_risk(self) -> float | None:
        if self.threshold is None or not self.scale.is_probability:
            return None
        return self.scale.sign * self.threshold + self.scale.offset

    def baselines(self, partition: str) -> dict[str, Evaluation[Any]]:
        """Every row gets the Kaplan-Meier risk of the train rows, or of its own where those end too soon."""
        own = self.partitions[partition]
        estimates = {name: _CHANCE for name in ("c_index", "roc_auc") if own[name]}
        if (horizon := own.evidence.horizon) and own["observed_risk"]:
            observed = own["observed_risk"]
            learned = self.training_evaluation(partition)["observed_risk"] or observed
            risk = learned.value
            estimates["brier"] = figures.brier(horizon, risk)
            if learned is not observed:  # else it is 1, whatever the rows
                estimates["observed_expected"] = figures.observed_over_expected(observed.estimate, Estimate(risk))
            if (threshold := self._threshold_as_risk) is not None:
                is_flagged = np.full(own.rows, risk >= threshold)
                estimates["net_benefit"] = figures.decision(horizon, is_flagged, threshold)["net_benefit"]
        return {"kaplan_meier": self.baseline_of(own.data, estimates)}

    @property
    def readers(self) -> Readers:
        column, sign = self.column, self.scale.sign
        return {"label": lambda rows: rows["label"].astype(int), "score": lambda rows: sign * rows[column]}

    def threshold_entries(self) -> list[Threshold]:
        if self.threshold is None:
            return []
        return [Threshold(model=self.model.name, role="used", value=self.threshold, source="given")]

    def series(self) -> Iterator[Series]:
        cohort = self.evaluation.evidence
        jobs = [curves.by_risk_group]
        if self.evaluation["brier"]:
            jobs += [curves.reliability, curves.decision]
        for found in each(lambda job: job(cohort, self.scale), jobs, len(cohort.data)):
            yield from (self.series_of(kind, self.table.eval_partition, columns) for kind, columns in found.items())

    def notes(self) -> Iterator[Note]:
        yield from (self.note_of("reading", text) for text in readings(self.evaluation))
        yield from (self.note_of("follow-up", text) for text in follow_up_readings(self.evaluation.evidence))

    def p_of_saving(self, share: float) -> float:
        """The one-sided p-value for recalibration cutting the test rows' Brier score by more than this share."""
        cohort = self.evaluation.evidence
        assert cohort.horizon
        recalibrated = figures.recalibrated_brier(cohort.horizon, self.scale.probability(cohort.score))
        return with_interval(self.evaluation["brier"].estimate.scaled(1 - share) - recalibrated, cohort.data).p_above()

    @property
    def positive_class(self) -> str:
        return self.table.classes[1]

    def class_rows(self, partition: str) -> list[int]:
        """The censored rows, and then those with the event."""
        return np.bincount(self.partitions[partition].evidence.follow_up.event, minlength=2).tolist()

    def drift(self, reference: Evaluation[Any], later: Evaluation[Any]) -> float:
        before = reference.evidence.ordered_scores
        return decile_psi(before, deciles(before), later.evidence.ordered_scores, later.data, self.column)

    def gains(self, baselines: Mapping[str, Evaluation[Any]], margin: float) -> list[Gain]:
        remedy = say(
            "Check that {name:q} marks the event and not a censored row, or else pass --positive, and that the rows "
            "are aligned. If so, improve the model or test it on more rows.",
            name=self.positive_class,
        )
        return [replace(gain, remedy=remedy) for gain in super().gains(baselines, margin)]

    def skills(self, evaluation: Evaluation[Any]) -> dict[str, Skill]:
        """It is the events that tell, however many rows there are."""
        skill = skill_of(evaluation, ("c_index",), self.specs, evaluation.evidence.events)
        return {"overall": skill} if skill else {}

    def shifts(self, first: Evaluation[Any], second: Evaluation[Any], with_outputs: bool) -> list[Shift]:
        """The labels are compared by their Kaplan-Meier risk, since the share of events grows with the follow-up."""
        found = []
        before, after = first["observed_risk"], second["observed_risk"]
        if before and after:
            gap, error = abs(after.value - before.value), math.hypot(before.error, after.error)
            change = say(
                "the risk by the horizon goes from {before:pct} to {after:pct}", before=before.value, after=after.value
            )
            low, high = sorted((before.value, after.value))
            odds_ratio = high * (1 - low) / (low * (1 - high)) if low > 0 and high < 1 else 1.0
            found.append(Shift(True, change, gap, 2 * p_above_zero(gap, error, min(before.df, after.df)), odds_ratio))
        if with_outputs:
            scores = [one.evidence.ordered_scores for one in (first, second)]
            found.append(shift_of_numbers((first.data, second.data), scores, self.column, word("scores")))
        return found

    @property
    def confidence_column(self) -> str:
        return self.column

    @property
    def output_reader(self) -> RiskReader:
        return RiskReader(self.column)

    @property
    def runs_backwards(self) -> bool:
        return self.evaluation["c_index"].high < 0.5

    @property
    def conventions(self) -> Conventions:
        return SurvivalConventions(self.partitions, self.specs, self.scale)
