"""How a forecast's audit recognises its table, and binds its models' quantiles."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import polars as pl

from evalreport.core.config import Config
from evalreport.core.errors import refuse
from evalreport.core.messages import Text, say, some
from evalreport.core.roles import ENTITY, FOLD, PREDICTION, TIME, Role
from evalreport.data.binding import Binding
from evalreport.data.rows import Array, Columns, Dataset
from evalreport.ingest.cells.names import column_key
from evalreport.ingest.columns.roles import Roles
from evalreport.ingest.inputs import Fit, TaskInputs
from evalreport.ingest.schema import decoders
from evalreport.tasks.forecast import columns
from evalreport.tasks.forecast.columns import CUTOFF, HORIZON, QUANTILE, SERIES
from evalreport.tasks.forecast.history import with_history
from evalreport.tasks.forecast.names import PROPHET_LEVELS, level_after
from evalreport.tasks.forecast.options import ForecastOptions
from evalreport.tasks.regression.inputs import RegressionInputs

Quantiles = dict[float, str]  # the key of each level's column, in rising order


@dataclass(frozen=True, kw_only=True)
class ForecastBinding(Binding):
    table: str  # its name, for messages
    quantiles: list[Quantiles]  # by model
    season: int
    dated: bool
    single_timing: dict[str, float]  # the horizon of every row, or else a cutoff that is yet to be found

    required = (TIME,)
    period_key = "cutoff"  # periods of the dates forecast would differ in their horizons

    def history_rows(self, columns: Columns) -> Array:
        """A fitted value has no cutoff, and is no forecast."""
        if self.single_timing:
            return ~np.isnan(columns["label"])
        keys = [key for key in ("cutoff", "horizon", *(model.prediction for model in self.models)) if key in columns]
        return np.any([np.isnan(columns[key or ""]) for key in keys], axis=0) & ~np.isnan(columns["label"])

    def derived(self, columns: Columns) -> Columns:
        rows = len(columns["label"])
        timing = {key: np.full(rows, value) for key, value in self.single_timing.items()}
        return {"series": np.zeros(rows, np.int64)} | timing | columns

    def joined(self, partitions: dict[str, Dataset], history: Dataset | None) -> dict[str, Dataset]:
        if not partitions:
            return partitions
        return with_history(partitions, history, self.season, self.dated, self.table, frozenset(self.single_timing))

    def as_options(self, guessed: Mapping[Role, str]) -> dict[str, Any]:
        options: dict[str, Any] = {
            role.kind.name: name for role, name in guessed.items() if role.kind in (SERIES, CUTOFF, HORIZON)
        }
        predictions = list(
            dict.fromkeys(guessed[role] for role in self.sources if role.kind == PREDICTION and role in guessed)
        )
        return options | ({"prediction": predictions} if predictions else {})


class ForecastInputs(TaskInputs):
    roles = (SERIES, CUTOFF, HORIZON, QUANTILE, *RegressionInputs.roles)
    examples: ClassVar[Mapping[str, Any]] = {"season": 12, "require": ["skill.low>0"]}

    @classmethod
    def recognised(cls, heads: Mapping[str, pl.Series], config: Config, roles: Roles) -> Roles:
        return columns.with_forecast_roles(heads, config, roles) if columns.is_backtest(heads, config) else roles

    def fit(self) -> Fit:
        return Fit.DECISIVE if TIME in self.table.roles.history_kinds else Fit.NONE

    def bind(self) -> ForecastBinding:
        refuse(self._problems())
        table, plain = self.table, super().bind()
        levels = {role: columns.quantile_level(role, table.roles, table.config) for role in table.roles.of(QUANTILE)}
        rising = sorted(levels, key=levels.__getitem__)
        return ForecastBinding(
            sources=plain.sources,
            models=plain.models,
            notes=list(self._guesses()),
            table=table.name,
            quantiles=[{levels[role]: role.key for role in rising if role.model == one.index} for one in plain.models],
            season=table.config.of(ForecastOptions).season,
            dated=self._is_dated(Role(TIME)),
            single_timing=self._single_timing(),
        )

    def _single_timing(self) -> dict[str, float]:
        options = self.table.config.of(ForecastOptions)
        if options.single_horizon:
            return {"horizon": float(options.single_horizon)}
        return {"cutoff": math.nan} if options.single_cutoff else {}

    def _is_dated(self, role: Role) -> bool:
        return decoders.as_times(self.table, role).dated

    def _problems(self) -> Iterator[str]:
        table, roles = self.table, self.table.roles
        if not roles.has(TIME):
            yield f"{table.name}: no column is known to hold the date that is forecast. Name it with --time."
        if not (roles.has(CUTOFF) or roles.has(HORIZON) or table.config.of(ForecastOptions).has_single_timing):
            yield (
                f"{table.name}: nothing says when each forecast was made. If all were made at once, pass "
                "--single-cutoff, with the history as train=FILE. If each was made one step before its date, pass "
                "--single-horizon 1. Otherwise name a column with --cutoff or --horizon, or pass --task regression."
            )
        has_cutoffs = table.profile.dates.get(Role(CUTOFF)) or table.profile.extents.get(Role(CUTOFF))
        if roles.has(TIME) and has_cutoffs and self._is_dated(Role(TIME)) != self._is_dated(Role(CUTOFF)):
            yield (
                f"{table.place(Role(CUTOFF))} and {roles.columns[Role(TIME)]!r} must both hold dates, or both plain "
                "numbers. If it counts steps ahead, pass it as --horizon."
            )
        yield from self._quantiles_of_other_models()
        if roles.has(ENTITY):
            yield "--entity is not for a forecast, whose series are its entities. Pass the column as --series."
        if roles.stated(FOLD):
            yield "--fold is not for a forecast, whose cutoffs are its folds. Drop it, or pass the column as --slice."

    def _quantiles_of_other_models(self) -> Iterator[str]:
        roles = self.table.roles
        models = [roles.columns[role] for role in roles.of(PREDICTION)]
        for column in self.table.config.of(ForecastOptions).quantile.values():
            owners = [model for model in models if level_after(model, column)]
            if owners and models[0] not in owners:
                yield (
                    f"--quantile is for the model under review, {models[0]!r}, and {column!r} is named after "
                    f"{owners[0]!r}. Drop it, since such names are read by themselves, or pass --prediction "
                    f"{owners[0]} first."
                )

    def _guesses(self) -> Iterator[Text]:
        roles = self.table.roles
        models = [roles.columns[role] for role in roles.of(PREDICTION) if role in roles.inferred]
        if len(models) > 1:
            yield say(
                "Taken as models, with the first under review: {names}. Pass --prediction to choose.",
                names=some(models),
            )
        guessed = (column_key(roles.columns[role]) for role in roles.of(QUANTILE) if role in roles.inferred)
        if not PROPHET_LEVELS.keys().isdisjoint(guessed):
            yield say("The band is taken to be Prophet’s default, of 80%. Pass --quantile if it is another.")
