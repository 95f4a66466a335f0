"""What a column's name says of it: the level of a quantile, or that it holds a model's forecasts or a covariate."""

import re

from evalreport.ingest.cells.names import column_key, name_words
from evalreport.tasks.forecast.options import level_of

PROPHET_LEVELS = {"yhat_lower": 0.1, "yhat_upper": 0.9}  # the ends of its default band
# Words of the names that statsforecast, mlforecast and neuralforecast give their models, and that people give theirs.
_MODEL_WORD = (
    r"(auto)?(s?arimax?|ar|ets|es|ses(opt)?|esopt|ces|theta|[ds][os]?tm|otm|mstl|tbats|mfles|g?arch|holt|winters|ucm)"
    r"|naive|snaive|seas|rwd|drift|historic|croston|adida|imapa|tsb|prophet|regressive|smoothing|walk"
    r"|(seasonal)?windowaverage"
    r"|(lgbm?|lightgbm|xgb(oost)?|catboost)(regressor)?|\w*regress(or|ion)|ridge|lasso|elasticnet|forest|\w*linear"
    r"|nhits|nbeatsx?|lstm|gru|rnn|(bi)?tcn|tft|mlp|deep(ar)?|tst|tide|kan|\w*(former|mixerx?|gpt)|timesnet|chronos"
    r"|model|forecast|fcst|pred(icted|iction)?|yhat|hat|ensemble|baseline|benchmark|champion|challenger"
)
_COVARIATE_WORD = (
    r"prices?|costs?|promo(tion)?s?|discounts?|holidays?|events?|temp(erature)?|weather|rain|stock|inventory"
    r"|year|quarter|month|weekday|weekend|dow|dayofweek|is|has|exog|store|id|version"
)


def is_named_as_model(name: str) -> bool:
    """`price_forecast` is named as neither a model nor a covariate, since it may be either."""
    return _has_word(name, _MODEL_WORD) and not _has_word(name, _COVARIATE_WORD)


def is_named_as_covariate(name: str) -> bool:
    return _has_word(name, _COVARIATE_WORD) and not _has_word(name, _MODEL_WORD)


def _has_word(name: str, pattern: str) -> bool:
    """The words are also tried as one, as in `WindowAverage` and `TiDE`."""
    words = name_words(name)
    return any(re.fullmatch(pattern, word) for word in (*words, "".join(words)))


def level_in(name: str) -> float | None:
    """The level that a name such as `q10`, `p90`, `quantile_0.9` or `0.9` gives. `q1` may be a quarter, so has none."""
    found = re.fullmatch(r"(?:q|p|quantile)?_?(0\.\d+)|(?:q|p|quantile)_?(\d\d(?:\.\d+)?)", column_key(name))
    return level_of(found[1] or f"{found[2]}%") if found else None


def level_after(model: str, name: str) -> float | None:
    """The level of a column that is named after a model, as `ETS-lo-80`, `ETS-q-10` and `yhat_upper` are.

    The model's own column may be its median, as neuralforecast's `NHITS-median` is.
    """
    key, prefix = column_key(name), column_key(model).removesuffix("_median") + "_"
    if not key.startswith(prefix):
        return None
    ending = key.removeprefix(prefix)
    if band := re.fullmatch(r"(lo|hi)_(\d+(?:\.\d+)?)", ending):
        return level_of(str(0.5 + float(band[2]) / (200 if band[1] == "hi" else -200)))
    return 0.5 if ending == "median" else PROPHET_LEVELS.get(key) or level_in(ending.replace("ql", "q"))
