"""Joins each forecast with what was known of its series when it was made.

The rows of all tables are brought together by series. Each forecast then gains these columns, with NaN for a label
that no row gives:

- `horizon` and `cutoff`, whichever it lacks;
- `naive` and, with a season, `seasonal`: the baselines' forecasts;
- `previous`, the label one step before its date;
- where there are train rows: `scale`, the divisor of MASE, and `least_seen`, the series' train label nearest to zero;
- where an option gave the timing, `precedes_train`: train rows of its series come later, and none has its date;
- `unit`, `window` and `overlap`, for the intervals.
"""

from collections import Counter
from collections.abc import Set
from dataclasses import dataclass
from functools import partial

import numpy as np

from evalreport.core.errors import InputError
from evalreport.data.distinct import distinct
from evalreport.data.keys import joint_keys
from evalreport.data.rows import NO_KEY, Array, Columns, Dataset, Rows
from evalreport.stats.serial_variance import MOST_WINDOWS
from evalreport.tasks.forecast.known_labels import KnownLabels
from evalreport.tasks.forecast.steps import Steps
from evalreport.tasks.forecast.timings import Timings

_HISTORY = -1  # the `part` of rows that are not judged; the partitions are numbered from 0
_MOST_STEPS = 1e6  # ahead
# Each horizon's intervals take a table of series by windows. These bound it where each series has cutoffs of its own.
_CELLS_A_ROW, _FEW_CELLS, _LEAST_WINDOWS = 5, 200_000, 5


def with_history(
    partitions: dict[str, Dataset], history: Dataset | None, season: int, dated: bool, table: str, single: Set[str]
) -> dict[str, Dataset]:
    """The partitions with the columns that this module adds. `table` names them in messages.

    `single` has `cutoff` or `horizon`, where an option and no column gave that.
    """
    parts = dict(enumerate(partitions.values())) | ({_HISTORY: history} if history else {})
    together = parts[0].pooled([(data, partial(_marked, part)) for part, data in parts.items()])
    if "cutoff" in single:
        together = together.pooled([(together, partial(_with_own_cutoffs, table))])
    survey = together.reduce(_Survey.of)
    if survey.odd_horizons:
        raise InputError(
            f"{table}: --horizon counts whole steps, and {survey.odd_horizons:,} rows do not. Pass --cutoff."
        )
    if survey.repeats:
        raise InputError(
            f"{table}: {survey.repeats:,} rows repeat the series, date and cutoff of another. If they are of different "
            "series, name the column that tells them apart with --series. If a change of the clocks repeats an hour, "
            "give the times with their zone. Otherwise keep one row of each."
        )
    timings = {key: np.concatenate(batches) for key, batches in survey.timings.items()}
    steps = Steps.of(survey.gaps or survey.leads or Counter([1.0]), np.unique(timings["time"]), dated)
    cutoffs, ahead = _cutoffs_and_steps_ahead(timings, steps)
    windows = []
    for part, data in enumerate(partitions.values()):
        own = timings["part"] == part
        starts = _window_starts(cutoffs[own], survey.series[part], len(data) // len(np.unique(ahead[own])))
        windows.append(starts[:1] if "cutoff" in single else starts)
    joined = together.pooled([(together, _Join(steps, season, windows, survey.has_train, single))])
    by_part = joined.split(lambda rows: rows["part"]) if len(partitions) > 1 else {0: joined}
    return {name: by_part[part] for part, name in enumerate(partitions)}


def _marked(part: int, rows: Rows) -> Columns:
    """The rows with the number of their dataset. A row of history needs its date and series, and has no cutoff."""
    unused: Columns = {}
    if part == _HISTORY:
        usable = ~np.isnan(rows["time"]) & (rows["series"] != NO_KEY)
        rows = rows if usable.all() else rows.take(np.flatnonzero(usable))
        unused = {key: np.zeros(len(rows)) for key in ("cutoff", "horizon") if key in rows}
    columns = {key: rows[key] for key in rows if key != "series"} | unused
    return columns | {"unit": rows["series"], "part": np.full(len(rows), part, np.int8)}


def _with_own_cutoffs(table: str, rows: Rows) -> Columns:
    """Fills each unknown cutoff with its series' latest date before the forecasts of that part begin."""
    cutoffs, times = rows["cutoff"].copy(), rows["time"]
    for part in np.unique(rows["part"][np.isnan(cutoffs)]):
        own, (first, latest) = rows["part"] == part, np.repeat([[np.inf], [-np.inf]], rows.unit_count, axis=1)
        np.minimum.at(first, rows.units[own], times[own])
        is_earlier = times < first.take(rows.units)
        np.maximum.at(latest, rows.units[is_earlier], times[is_earlier])
        cutoffs[own] = latest.take(rows.units[own])
    if np.isinf(cutoffs).any():
        raise InputError(
            f"{table}: a series has no train row before its forecasts, so --single-cutoff cannot date them. Give every "
            "series' history as train=FILE, under the same names. For new series, add a column of cutoffs and name it "
            "with --cutoff."
        )
    return {key: rows[key] for key in rows} | {"cutoff": cutoffs}


@dataclass(frozen=True)
class _Survey:
    """What must be known of all rows before any is joined. Those of batches of whole series add up."""

    timings: dict[str, list[Array]]  # by column, each batch's distinct ones
    gaps: Counter[float]  # between the successive dates of a series
    leads: Counter[float]  # from a cutoff to its date
    series: Counter[int]  # by part
    has_train: bool
    repeats: int
    odd_horizons: int

    @classmethod
    def of(cls, rows: Rows) -> "_Survey":
        timings = rows.derived(Timings.of)
        parts, is_forecast = timings["part"], timings["part"] != _HISTORY
        forecasts = np.bincount(timings.of_row, minlength=len(timings)) * is_forecast
        series, timing = np.divmod(distinct(rows.units * len(timings) + timings.of_row, overwrite=True), len(timings))
        gaps, counts = np.unique(np.diff(timings["time"].take(timing))[series[1:] == series[:-1]], return_counts=True)
        horizons = timings["horizon"] if "horizon" in rows else np.zeros(len(timings))
        part = parts.take(timing)
        return cls(
            timings={key: [values] for key, values in timings.columns.items()},
            gaps=_counted(gaps, counts),
            leads=_counted(timings["time"] - timings["cutoff"], forecasts) if "cutoff" in rows else Counter(),
            series=Counter(
                {
                    one: int(np.count_nonzero(np.bincount(series[part == one])))
                    for one in set(parts[is_forecast].tolist())
                }
            ),
            has_train=bool(rows["is_train"].any()),
            repeats=int(forecasts.sum() - np.count_nonzero(part != _HISTORY)),
            odd_horizons=int(forecasts[(horizons % 1 != 0) | (np.abs(horizons) > _MOST_STEPS)].sum()),
        )

    def __add__(self, other: "_Survey") -> "_Survey":
        return _Survey(
            {key: batches + other.timings[key] for key, batches in self.timings.items()},
            self.gaps + other.gaps,
            self.leads + other.leads,
            self.series + other.series,
            self.has_train or other.has_train,
            self.repeats + other.repeats,
            self.odd_horizons + other.odd_horizons,
        )


def _counted(spans: Array, counts: Array) -> Counter[float]:
    """How often each positive span of time occurs. Those that differ only by rounding are one."""
    found = Counter[float]()
    for span, count in zip(spans.tolist(), counts.tolist(), strict=True):
        if span > 0 and count:
            found[float(f"{span:.9g}")] += count
    return found


def _cutoffs_and_steps_ahead(timings: Columns, steps: Steps) -> tuple[Array, Array]:
    """Either follows from the other."""
    if "cutoff" in timings:
        return timings["cutoff"], steps.ahead(timings["cutoff"], timings["time"])
    ahead = timings["horizon"].astype(np.int64)
    return steps.before(timings["time"], ahead), ahead


def _window_starts(cutoffs: Array, series: int, rows_a_horizon: int) -> Array:
    """The first cutoff of each window. Where cutoffs are many, neighbours share one."""
    ascending = np.unique(cutoffs)
    affordable = max(_CELLS_A_ROW * rows_a_horizon, _FEW_CELLS) // series
    count = min(len(ascending), MOST_WINDOWS, max(affordable, _LEAST_WINDOWS))
    return ascending[np.arange(count) * len(ascending) // count]


def _precede_train_rows(rows: Rows, places: Array) -> Array:
    """Marks the rows that a split has left among the train rows. A history that also has their dates is no split."""
    is_train, latest = rows["is_train"], np.full(rows.unit_count, -np.inf)
    np.maximum.at(latest, rows.units[is_train], rows["time"][is_train])
    is_earlier = rows["time"] < latest.take(rows.units)
    if not (is_earlier & ~is_train).any():
        return np.zeros(len(rows), bool)
    cells = joint_keys(rows.units, places)
    return is_earlier & ~np.isin(cells, cells[is_train])


@dataclass(frozen=True)
class _Join:
    """Gives the forecasts among a batch of whole series, with what its labels say of each."""

    steps: Steps
    season: int
    windows: list[Array]  # the first cutoff of each, by part
    has_train: bool
    single: Set[str]  # `cutoff` or `horizon`, where an option and no column gave it

    def __call__(self, rows: Rows) -> Columns:
        timings = rows.derived(Timings.of)
        places = self.steps.place(timings["time"])
        known = KnownLabels.of(rows, places, timings.of_row, self.season)
        is_forecast = rows["part"] != _HISTORY
        chosen = slice(None) if is_forecast.all() else np.flatnonzero(is_forecast)
        series, timing = rows.units[chosen], timings.of_row[chosen]
        columns = {key: rows[key][chosen] for key in rows}

        cutoffs, ahead = _cutoffs_and_steps_ahead(timings.columns, self.steps)
        until = columns.get("cutoff")  # one that follows from a horizon stands for its whole step
        columns["naive"] = known.at(series, places - ahead, timing, until)
        if "horizon" in self.single:  # every date has its forecast, so a step with no label is not one of the series'
            in_time_order = known if self.season == 1 else KnownLabels.of(rows, places, timings.of_row, 1)
            columns["naive"] = in_time_order.at(series, places - ahead, timing, or_earlier=True)
        columns["previous"] = known.at(series, places - 1, timing)
        if self.season > 1:
            same_season = places + self.season * (-ahead // self.season)  # its latest step up to the cutoff
            columns["seasonal"] = known.at(series, same_season, timing, until, or_earlier=True)
        if self.has_train:
            columns["scale"] = known.scales().take(series)
            columns["least_seen"] = known.least_train_labels().take(series)
            if self.single:
                columns["precedes_train"] = _precede_train_rows(rows, places.take(timings.of_row))[chosen]

        horizons = np.where(ahead < 1, 0, np.maximum(timings["horizon"] if "horizon" in rows else ahead, 0))
        by_timing = {"horizon": horizons.astype(np.int32)} | self._windows_of(timings, cutoffs)
        if "cutoff" not in rows:
            by_timing["cutoff"] = cutoffs
        return columns | {key: values.take(timing) for key, values in by_timing.items()}

    def _windows_of(self, timings: Timings, cutoffs: Array) -> Columns:
        """Each timing's window, and how many later ones open before its date."""
        window, overlap = np.zeros((2, len(timings)), np.int8)
        for part, starts in enumerate(self.windows):
            own = timings["part"] == part
            window[own] = starts.searchsorted(cutoffs[own], "right") - 1
            overlap[own] = np.maximum(starts.searchsorted(timings["time"][own], "left") - 1 - window[own], 0)
        return {"window": window, "overlap": overlap}
