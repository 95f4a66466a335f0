"""Joins each forecast with what was known of its series when it was made.

The rows of all tables are brought together by series. Each forecast then gains these columns, with NaN for a label
that no row gives:

- `horizon` and `cutoff`, whichever it lacks;
- `naive` and `seasonal`, the baselines' forecasts, and `previous`, the label one step before its date;
- `scale`, the divisor of MASE;
- `unit`, `window` and `overlap`, for the intervals.
"""

from collections import Counter
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from evalreport.core.errors import InputError
from evalreport.data.rows import NO_KEY, Array, Columns, Dataset, Rows
from evalreport.stats.serial_variance import MOST_WINDOWS
from evalreport.tasks.forecast.steps import Steps

_MOST_STEPS = 1e6  # ahead
_CELLS_A_ROW = 4  # bounds the table of series by windows, where each series is in few of them


def with_history(
    partitions: dict[str, Dataset], history: Dataset | None, season: int, dated: bool, table: str
) -> dict[str, Dataset]:
    """The partitions with the columns that this module adds. `table` names them in messages."""
    parts = [*partitions.values(), *([history] if history else [])]
    count = len(partitions)
    together = parts[0].pooled([(data, partial(_marked, number)) for number, data in enumerate(parts)])
    survey = together.reduce(partial(_Survey.of, count))
    if survey.odd_horizons:
        raise InputError(
            f"{table}: --horizon counts whole steps, and {survey.odd_horizons:,} rows do not. Pass --cutoff."
        )
    if survey.repeats:
        raise InputError(
            f"{table}: {survey.repeats:,} rows repeat the series, date and cutoff of another. If they are of different "
            "series, name the column that tells them apart with --series; otherwise keep one row of each."
        )
    steps = Steps.of(survey.gaps or survey.leads or Counter([1.0]), np.unique(np.concatenate(survey.dates)), dated)
    joined = together.pooled([(together, partial(_joined, count, steps, season))])
    by_number = joined.split(lambda rows: rows["part"]) if count > 1 else {0: joined}
    return {name: _with_windows(by_number[number]) for number, name in enumerate(partitions)}


def _marked(part: int, rows: Rows) -> Columns:
    """The rows with the number of their dataset. A row of history is of no use without its date and series."""
    usable = ~np.isnan(rows["time"]) & (rows["series"] != NO_KEY)
    rows = rows if usable.all() else rows.take(np.flatnonzero(usable))
    return {key: rows[key] for key in rows} | {"unit": rows["series"], "part": np.full(len(rows), part, np.int8)}


def _counted(values: pl.Series) -> Counter[float]:
    return Counter(dict(values.filter(values > 0).round_sig_figs(9).value_counts().iter_rows()))


@dataclass(frozen=True)
class _Survey:
    """What must be known of all rows before any is joined. Those of batches of whole series add up."""

    gaps: Counter[float]  # between the successive dates of a series
    leads: Counter[float]  # from a cutoff to its date; counted only where no series has two dates
    dates: list[Array]  # the distinct ones of each batch
    repeats: int
    odd_horizons: int

    @classmethod
    def of(cls, partitions: int, rows: Rows) -> "_Survey":
        made = [key for key in ("cutoff", "horizon") if key in rows]
        frame = pl.DataFrame({key: rows[key] for key in ("series", "time", "part", *made)})
        forecasts = frame.filter(pl.col("part") < partitions)
        dates = frame.select("series", "time").unique().sort("series", "time")
        gaps = _counted(dates["time"].diff().filter(dates["series"] == dates["series"].shift()))
        has_leads = "cutoff" in rows and not gaps
        horizons = forecasts["horizon"].to_numpy() if "horizon" in rows else np.zeros(0)
        return cls(
            gaps=gaps,
            leads=_counted(forecasts["time"] - forecasts["cutoff"]) if has_leads else Counter(),
            dates=[dates["time"].unique().to_numpy()],
            repeats=forecasts.height - forecasts.n_unique() if forecasts.height else 0,
            odd_horizons=int(np.count_nonzero((horizons % 1 != 0) | (np.abs(horizons) > _MOST_STEPS))),
        )

    def __add__(self, other: "_Survey") -> "_Survey":
        return _Survey(
            self.gaps + other.gaps,
            self.leads + other.leads,
            self.dates + other.dates,
            self.repeats + other.repeats,
            self.odd_horizons + other.odd_horizons,
        )


def _joined(partitions: int, steps: Steps, season: int, rows: Rows) -> Columns:
    """The forecasts among a batch of whole series, with what its labels say of each."""
    places = steps.place(rows["time"])
    labels = pl.DataFrame({"place": places} | {key: rows[key] for key in ("series", "time", "label", "is_train")})
    known = labels.group_by("series", "place").agg(pl.col("time", "label", "is_train").max())

    chosen = np.flatnonzero(rows["part"] < partitions)
    columns = {key: rows[key][chosen] for key in rows}
    time, places = columns["time"], places[chosen]
    ahead = steps.ahead(columns["cutoff"], time) if "cutoff" in columns else columns["horizon"].astype(np.int64)
    latest = columns.get("cutoff", np.full(len(time), np.inf))  # the latest time that a baseline may use
    columns.setdefault("horizon", ahead)
    if "cutoff" not in columns:
        columns["cutoff"] = steps.before(time, ahead)
    columns["horizon"] = np.where(ahead < 1, 0, np.maximum(columns["horizon"], 0)).astype(np.int32)

    def label_at(wanted: Array, until: Array | float) -> Array:
        asked = pl.DataFrame({"series": columns["series"], "place": wanted})
        found = asked.join(known, on=["series", "place"], how="left", maintain_order="left")
        return np.where(found["time"].to_numpy() <= until, found["label"].to_numpy(), np.nan)

    columns["naive"], columns["previous"] = label_at(places - ahead, latest), label_at(places - 1, np.inf)
    columns["scale"] = _scales(known, columns["series"], season)
    if season > 1:
        same_season = places + season * (-ahead // season)  # its latest step up to the cutoff
        columns["seasonal"] = label_at(_latest_known(known, columns["series"], same_season, season), latest)
    return columns


def _latest_known(known: pl.DataFrame, series: Array, places: Array, season: int) -> Array:
    """For each series and step, that step if its label is known, or else the latest earlier one of its season."""
    phase = (pl.col("place") % season).alias("phase")
    asked = pl.DataFrame({"series": series, "place": places}).with_columns(phase).with_row_index().sort("place")
    steps = known.select("series", "place", phase, found="place").sort("place")
    found = asked.join_asof(steps, on="place", by=["series", "phase"], check_sortedness=False).sort("index")
    return found["found"].fill_null(found["place"]).to_numpy()


def _scales(known: pl.DataFrame, series: Array, season: int) -> Array:
    """For each of these series, its mean absolute change over a season in the train rows. NaN where that is 0."""
    train = known.filter("is_train").select("series", "place", "label")
    pairs = train.join(train.with_columns(pl.col("place") + season), on=["series", "place"], suffix="_before")
    scales = pairs.group_by("series").agg(scale=(pl.col("label") - pl.col("label_before")).abs().mean())
    asked = pl.DataFrame({"series": series})
    return asked.join(scales.filter(pl.col("scale") > 0), "series", "left", maintain_order="left")["scale"].to_numpy()


def _with_windows(data: Dataset) -> Dataset:
    """Numbers the cutoffs in order of time, with neighbours sharing a window where they are many."""
    found, series = data.reduce(lambda rows: ([np.unique(rows["cutoff"])], int(rows.units.max()) + 1))
    cutoffs = np.unique(np.concatenate(found))
    count = min(len(cutoffs), MOST_WINDOWS, _CELLS_A_ROW * len(data) // series)
    starts = cutoffs[np.arange(count) * len(cutoffs) // count]

    def windowed(rows: Rows) -> Columns:
        window = starts.searchsorted(rows["cutoff"], "right") - 1
        overlap = np.maximum(starts.searchsorted(rows["time"], "left") - 1 - window, 0)
        return {key: rows[key] for key in rows} | {"window": window.astype(np.int8), "overlap": overlap.astype(np.int8)}

    return data.pooled([(data, windowed)])
