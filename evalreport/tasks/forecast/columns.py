"""Finds a backtest's columns by the names that statsforecast, Prophet and others give them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase

import numpy as np
import polars as pl

from evalreport.core import limits
from evalreport.core.config import Config
from evalreport.core.errors import InputError, quoted
from evalreport.core.roles import LABEL, PREDICTION, TIME, Reading, Role, RoleKind
from evalreport.core.task import tasks
from evalreport.ingest.cells.dates import to_moments
from evalreport.ingest.cells.names import column_key
from evalreport.ingest.cells.numbers import to_numbers
from evalreport.ingest.columns.layouts import LONE_NAMES, OTHER_PREDICTIONS, is_familiar
from evalreport.ingest.columns.roles import Roles
from evalreport.ingest.inputs import given_options
from evalreport.ingest.outcomes import MANY_LABELS
from evalreport.tasks.forecast.names import (
    PROPHET_LEVELS,
    is_named_as_covariate,
    is_named_as_model,
    level_after,
    level_in,
)
from evalreport.tasks.forecast.options import ForecastOptions, level_of
from evalreport.tasks.regression.options import RegressionOptions

SERIES = RoleKind("series", Reading.KEY, required=True)
CUTOFF = RoleKind("cutoff", Reading.TIME, required=True)
HORIZON = RoleKind("horizon", Reading.NUMBER, required=True)
QUANTILE = RoleKind("quantile", Reading.NUMBER, required=True, per_model=True, indexed=True)

_USUAL_NAMES = {  # in order of preference
    TIME: ("ds", "target_date", "date", "timestamp", "datetime", "time"),
    SERIES: ("unique_id", "series_id", "series", "item_id", "sku"),
    CUTOFF: ("cutoff", "cutoff_date", "forecast_origin"),
}
_DATED_CUTOFFS = ("origin", "origin_date", "made_on")  # only where they hold dates
_HORIZON_NAMES = ("horizon", "h", "step")
_POINT_FORECAST = f"{LONE_NAMES.prediction}|{OTHER_PREDICTIONS}|forecast"
_NO_MODEL = r"|index|unnamed.*|_*index_level.*|column_\d+|id|fold|window|horizon|h|step|weight"
_LEAST_FOR_A_COUNTER = 10


def is_backtest(heads: Mapping[str, pl.Series], config: Config) -> bool:
    """Whether the user says so, or the table is one that forecasting libraries write and no option says otherwise."""
    if config.task or given_options(config, [ForecastOptions]):
        return True
    if not ({"ds", "cutoff"} <= set(map(column_key, heads)) or _looks_like_forecasts(heads, config)):
        return False
    others = {group for task in tasks().values() for group in task.options} - {RegressionOptions}
    return not (config.score or config.proba or given_options(config, others))


def _looks_like_forecasts(heads: Mapping[str, pl.Series], config: Config) -> bool:
    """Whether it has dates beside their cutoffs, or is Prophet's or statsforecast's forecast with the labels added.

    With --entity or --time the user has already said how a regression's rows hang together.
    """
    cells = {column_key(name): head for name, head in heads.items()}
    usual_labels = (key for key in cells if re.fullmatch("|".join(LONE_NAMES.label), key))
    label = cells.get(column_key(config.label or next(usual_labels, "")))
    if config.entity or config.time or label is None or label.dtype.is_nested() or label.n_unique() <= 2:
        return False

    if _with_dates(_cutoff_names(heads, config), heads, config) and _with_dates(_USUAL_NAMES[TIME], heads, config):
        return ("forecast" in cells or label.n_unique() > MANY_LABELS) and _holds_numbers(label, config)
    has_series = "unique_id" in cells and 2 * cells["unique_id"].n_unique() <= len(cells["unique_id"])
    has_models = PROPHET_LEVELS.keys() <= cells.keys() or (has_series and any(map(is_named_as_model, heads)))
    return has_models and {"ds", "y"} <= cells.keys()


def _with_dates(names: Sequence[str], heads: Mapping[str, pl.Series], config: Config) -> list[str]:
    """Those of the names whose columns hold dates."""
    cells = {column_key(name): head for name, head in heads.items() if not head.dtype.is_nested()}
    moments = {key: to_moments(cells[key].drop_nulls(), config.date_order) for key in names if key in cells}
    return [
        key
        for key, found in moments.items()
        if found.are_dates and 2 * np.isnan(found.values).sum() <= len(found.values)
    ]


def _cutoff_names(heads: Mapping[str, pl.Series], config: Config) -> tuple[str, ...]:
    """A `forecast_date` may be the date forecast, unless that has a column of its own."""
    loose = (*_DATED_CUTOFFS, *(["forecast_date"] if "target_date" in map(column_key, heads) else []))
    return (*_USUAL_NAMES[CUTOFF], *_with_dates(loose, heads, config))


def with_forecast_roles(heads: Mapping[str, pl.Series], config: Config, roles: Roles) -> Roles:
    """The stated roles, with the dates, the series, the models and their quantiles that the names show."""
    roles = replace(roles, history_kinds=(LABEL, TIME, SERIES))
    is_timed = config.of(ForecastOptions).has_single_timing
    for kind, names in (_USUAL_NAMES | {CUTOFF: _cutoff_names(heads, config)}).items():
        if not (kind == CUTOFF and (is_timed or roles.has(HORIZON))):
            roles = _with_first(roles, kind, names, heads)
    if not (is_timed or roles.has(CUTOFF)):
        roles = _with_first(roles, HORIZON, _HORIZON_NAMES, heads)

    stated = {Role(QUANTILE, 0, index): name for index, name in enumerate(config.of(ForecastOptions).quantile.values())}
    roles = replace(roles, columns=roles.columns | stated)
    if not roles.has(PREDICTION):
        for model, name in enumerate(_point_forecasts(heads, config, roles)):
            roles = roles.with_guess(Role(PREDICTION, model), name)
    for prediction in roles.of(PREDICTION):
        if prediction.model or not stated:
            for index, name in enumerate(_quantile_columns(prediction, heads, roles)):
                roles = roles.with_guess(Role(QUANTILE, prediction.model, index), name)
    return roles


def quantile_level(role: Role, roles: Roles, config: Config) -> float:
    """The level of a quantile's column: as the user gave it, or as its name says."""
    if role in roles.inferred:
        name = roles.columns[role]
        level = level_in(name) or level_after(roles.columns[Role(PREDICTION, role.model)], name)
    else:
        level = level_of(list(config.of(ForecastOptions).quantile)[role.index])
    assert level
    return level


def _free(heads: Mapping[str, pl.Series], roles: Roles) -> dict[str, str]:
    """The names of the columns with no role, by their keys."""
    taken = set(map(column_key, roles.columns.values()))
    return {column_key(name): name for name in heads if column_key(name) not in taken}


def _with_first(roles: Roles, kind: RoleKind, usual: tuple[str, ...], heads: Mapping[str, pl.Series]) -> Roles:
    """The roles, with an open one given to the first of these names that the table has. It may be a slice too."""
    free = _free(heads, roles.only(role for role in roles.columns if not role.kind.indexed))
    name = next((free[key] for key in usual if key in free), None)
    return roles.with_guess(Role(kind), name) if name and not roles.has(kind) else roles


def _point_forecasts(heads: Mapping[str, pl.Series], config: Config, roles: Roles) -> list[str]:
    """A column with a usual name, or else the median, or else the models among the columns of numbers."""
    free, stated = _free(heads, roles), config.of(ForecastOptions).quantile
    if usual := [name for key, name in free.items() if re.fullmatch(_POINT_FORECAST, key)]:
        return usual
    medians = [name for text, name in stated.items() if level_of(text) == 0.5]
    if medians := medians or [name for name in free.values() if level_in(name) == 0.5]:
        return medians[:1]

    numbers = [
        name
        for key, name in free.items()
        if not (re.fullmatch(_NO_MODEL, key) or is_familiar(name) or level_in(name))
        and not any(fnmatchcase(name.casefold(), pattern.casefold()) for pattern in config.feature)
        and _holds_numbers(heads[name], config)
        and not _counts_rows(heads[name])
    ]
    models = _models_among(numbers, list(heads))
    if stated and not models:
        raise InputError(
            "The quantiles have no median. Pass --quantile 0.5=COL, or the point forecast as --prediction."
        )
    if len(models) > limits.MODELS:
        raise InputError(f"{len(models)} columns could be models; the limit is {limits.MODELS}. Pass --prediction.")
    return models


def _models_among(numbers: list[str], columns: list[str]) -> list[str]:
    """Those with quantiles named after them. Beside `ds`, as in statsforecast's table, a model needs none.

    It must then be named as one, or be the only column that could be one.
    """
    points = [name for name in numbers if not any(level_after(other, name) for other in numbers if other != name)]
    with_quantiles = [name for name in points if any(level_after(name, other) for other in columns if other != name)]
    if "ds" not in map(column_key, columns):
        return with_quantiles
    possible = [name for name in points if name in with_quantiles or not is_named_as_covariate(name)]
    doubtful = [name for name in possible if not (name in with_quantiles or is_named_as_model(name))]
    if doubtful and len(possible) > 1:
        raise InputError(
            f"The columns {quoted(possible)} could all be models, but {quoted(doubtful)} could as well be among their "
            "inputs. Pass --prediction for each model, with the one under review first."
        )
    return possible


def _holds_numbers(head: pl.Series, config: Config) -> bool:
    """Empty cells count, since the first rows may all be history."""
    if head.dtype != pl.String:
        return head.dtype.is_numeric()
    return 2 * len(to_numbers(head, config.decimal, None).not_numbers) <= head.count()


def _counts_rows(head: pl.Series) -> bool:
    """Whether each of many whole numbers is one more than the last, as in a saved index."""
    whole = head.cast(pl.String).cast(pl.Int64, strict=False)
    return len(whole) >= _LEAST_FOR_A_COUNTER and not whole.has_nulls() and bool((whole.diff()[1:] == 1).all())


def _quantile_columns(prediction: Role, heads: Mapping[str, pl.Series], roles: Roles) -> list[str]:
    """The columns named after a model, or else, for the first model, those that only name a level. One a level."""
    model = roles.columns[prediction]
    names = [model, *_free(heads, roles).values()]
    by_level = {level: name for name in names if (level := level_after(model, name))}
    if not by_level and not prediction.model:
        by_level = {level: name for name in names if (level := level_in(name))}
    return [by_level[level] for level in sorted(by_level)]
