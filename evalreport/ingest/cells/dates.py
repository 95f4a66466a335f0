"""Cells to moments in time. Where day and month could be swapped, the user is asked."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from evalreport.data.moments import Extent
from evalreport.data.rows import Array
from evalreport.ingest.cells.names import MISSING_WORDS, SPACES
from evalreport.ingest.cells.numbers import Parsed

DAY = 86_400
_SPREADSHEET_DAY_OF_1970 = 25_569
_YEAR = {
    year: float(np.datetime64(year - 1970, "Y").astype("datetime64[s]").astype(int)) for year in (0, 2, 9999, 10_000)
}
_MONTHS = "jan|ene feb mar apr|abr may jun jul aug|ago sep|set oct nov dec|dic".split()  # noqa: SIM905
_CLOCK = (
    r"(?:[t ,]+(?P<hour>\d{1,2}):(?P<minute>\d\d)(?::(?P<second>\d\d(?:\.\d+)?))?\s*(?:(?P<half>[ap])\.?\s?m\.?)?"
    r"\s*(?:z|utc|gmt|(?P<zone>[-+]\d\d):?(?P<zone_minutes>\d\d)?)?)?$"
)
_DATE = r"^(?P<a>\d{1,4}|m\d\d)[-/., ]+(?P<b>\d{1,4}|m\d\d)(?:[-/., ]+(?P<c>\d{1,4}))?\.?" + _CLOCK
_ISO = r"^\d{4}-\d\d-\d\d[t ]\d\d:\d\d:\d\d(\.\d+)?z?$"  # the one spelling that comes by millions
_ORDERS = {"ymd": "abc", "dmy": "cba", "mdy": "cab"}  # where the year, month and day stand


@dataclass(frozen=True)
class Moments:
    """A column of times."""

    values: Array  # NaN where missing
    faults: dict[str, Array]  # as in `Parsed`
    are_dates: bool  # the values are seconds since 1970; else they are the cells' plain numbers, which need a `Clock`


def to_moments(cells: pl.Series, order: str | None) -> Moments:
    """The cells as times. `order` is the user's order of day, month and year."""
    if cells.dtype in (pl.Date, pl.Datetime):
        found = _plausible(Parsed(_seconds(cells), {}))
        return Moments(found.values, found.faults, are_dates=True)
    if cells.dtype.is_numeric():
        return Moments(cells.cast(pl.Float64).to_numpy(), {}, are_dates=False)
    cells = cells.cast(pl.String)
    distinct = cells.unique().drop_nulls()
    text = distinct.str.strip_chars(SPACES).str.to_lowercase()
    text = text.set(text.is_in(list(MISSING_WORDS)), None)
    numbers = text.cast(pl.Float64, strict=False)
    dated = numbers.null_count() > text.null_count()
    found = _plausible(_from_text(text, order)) if dated else Parsed(numbers.to_numpy(), {})
    codes = cells.cast(pl.Enum(distinct)).to_physical().cast(pl.Int32).fill_null(-1).to_numpy()
    faults = {fault: np.flatnonzero(np.isin(codes, wrong)) for fault, wrong in found.faults.items()}
    return Moments(np.append(found.values, np.nan)[codes], faults, dated)


def _seconds(moments: pl.Series) -> Array:
    """Dates, or dates with times, as seconds since 1970."""
    ticks = moments.to_physical().cast(pl.Float64).to_numpy()
    if isinstance(moments.dtype, pl.Datetime):
        return ticks / {"ms": 1e3, "us": 1e6, "ns": 1e9}[moments.dtype.time_unit]
    return ticks * DAY


def _plausible(moments: Parsed) -> Parsed:
    """Empties the years 1 and 9999, which are placeholders for no date. Any year beyond them is a fault."""
    seconds, faults = moments.values, moments.faults
    if Extent.of(seconds).within(_YEAR[2], _YEAR[9999] - 1):
        return moments
    beyond = np.flatnonzero((seconds < _YEAR[0]) | (seconds >= _YEAR[10_000]))
    faults = faults | ({"is a date outside the years 1 to 9999. Correct it": beyond} if len(beyond) else {})
    return Parsed(np.where((seconds < _YEAR[2]) | (seconds >= _YEAR[9999]), np.nan, seconds), faults)


@dataclass(frozen=True)
class Clock:
    """How a time column's plain numbers become moments. It is chosen from the whole column, never from a part."""

    kind: Literal["digits", "unix", "spreadsheet"]
    per_second: float = 1.0

    @classmethod
    def of(cls, numbers: Extent, spell_dates: bool) -> "Clock | None":
        """The clock for numbers of this extent, or None if they only order the rows, as week numbers do."""
        if spell_dates:
            return cls("digits")
        for per_second in (1, 1e3, 1e6, 1e9):
            if numbers.within(3e8 * per_second, 5e9 * per_second):
                return cls("unix", per_second)
        return cls("spreadsheet") if numbers.within(30_000, 60_000) else None

    def seconds(self, numbers: Array) -> Array:
        if self.kind == "digits":
            return _from_digits(numbers)
        return numbers / self.per_second if self.kind == "unix" else (numbers - _SPREADSHEET_DAY_OF_1970) * DAY


def spell_dates(numbers: Array) -> bool:
    """Whether each is written like 202401 or 20240131."""
    extent = Extent.of(numbers)
    likely = extent.within(1900_00, 2199_12) or extent.within(1900_00_00, 9999_12_31)
    return likely and bool((np.isnan(_from_digits(numbers)) == (np.isnan(numbers) | (numbers >= 9999_00_00))).all())


def _from_digits(numbers: Array) -> Array:
    days = pl.Series(np.where(numbers < 1e6, numbers * 100 + 1, numbers)).fill_nan(None).cast(pl.Int64)
    dates = days.cast(pl.String).str.to_date("%Y%m%d", strict=False)
    return np.where(days.to_numpy() < 2200_00_00, _seconds(dates), np.nan)


def _from_text(text: pl.Series, order: str | None) -> Parsed:
    """Lower-case dates as seconds, under the reading that fits the most. Where two fit and differ, that is a fault."""
    if text.str.contains(_ISO).all():
        iso = text.str.strip_suffix("z").str.replace("t", " ").str.to_datetime("%Y-%m-%d %H:%M:%S%.f", strict=False)
        readings = [_seconds(iso)]
    else:
        readings = _readings(text, order)
    best = min(readings, key=lambda values: np.isnan(values).sum())
    unread = np.flatnonzero(np.isnan(best) & text.is_not_null().to_numpy())
    if len(unread):
        return Parsed(best, {"is not a date like the others. Write dates like 2024-01-31": unread})
    rivals = [values for values in readings if np.isnan(values).sum() == np.isnan(best).sum()]
    unclear = np.flatnonzero(np.any([(values != best) & ~np.isnan(best) for values in rivals], axis=0))
    fault = "could have its day or its month first. Pass --date-order dmy, mdy or ymd"
    if not (len(unclear) or order) and _may_start_with_year(text, best):
        fault = "could have its year first or last. Pass --date-order ymd, dmy or mdy"
        unclear = np.flatnonzero(~np.isnan(best))
    return Parsed(best, {fault: unclear} if len(unclear) else {})


def _may_start_with_year(text: pl.Series, year_last: Array) -> bool:
    """Whether dates like 24-01-31 are as likely with the year first. The wrong reading scatters them over decades."""
    if not text.str.contains(r"^\d\d[-/. ]\w{1,9}[-/. ]\d\d\b").all():
        return False
    [year_first] = _readings(text, "ymd")
    if np.isnan(year_first).sum() > np.isnan(year_last).sum():
        return False
    first, last = (np.nanmax(seconds) - np.nanmin(seconds) for seconds in (year_first, year_last))
    return bool(
        first < last
        or (text.str.contains(r"^\d\d-\d\d-").all() and first <= 3 * last and (year_first != year_last).any())
    )


def _readings(text: pl.Series, order: str | None) -> list[Array]:
    """The moments under each order of day and month that the user left open."""
    text = text.str.replace(r"^(mon|tue|wed|thu|fri|sat|sun|lun|martes|mi[eé]|jue|vie|s[aá]b|dom)[a-z]*\.?,? ", "")
    text = text.str.replace_all(r" del? | of ", " ").str.replace(r"(\d)(st|nd|rd|th)\b", "${1}")
    for number, names in enumerate(_MONTHS, 1):
        text = text.str.replace(rf"({names})[a-z]*", f" m{number:02} ")
    parts = text.str.strip_chars().str.extract_groups(_DATE).struct.unnest()
    a, b, c = (pl.col(name) for name in "abc")
    has_day = c.is_not_null()
    month_named = a.str.starts_with("m")
    certain = (
        pl.when(a.str.len_chars() == 4).then(pl.lit("ymd"))
        .when(month_named).then(pl.lit("mdy"))
        .when(b.str.starts_with("m") & pl.lit(order != "ymd") | ~has_day).then(pl.lit("dmy"))
    )  # fmt: skip
    # A month alone, as 2024-03 or March 2024, is its first day.
    year_last = ~has_day & (a.str.len_chars() != 4)
    parts = parts.with_columns(
        order=certain,
        a=pl.when(year_last & ~month_named).then(pl.lit("1")).otherwise(a),
        b=pl.when(year_last).then(pl.when(month_named).then(pl.lit("1")).otherwise(a)).otherwise(b),
        c=pl.when(year_last).then(b).otherwise(c.fill_null("1")),
    )
    return [parts.select(_moment(guess)).to_series().to_numpy() for guess in ([order] if order else ["dmy", "mdy"])]


def _moment(guess: str) -> pl.Expr:
    """Seconds since 1970, from the groups of `_DATE`. `guess` is the order where a date does not show its own."""

    def number(name: str) -> pl.Expr:
        return pl.col(name).str.strip_prefix("m").cast(pl.Float64)

    order = pl.col("order").fill_null(guess)
    year, month, day = (
        pl.coalesce(pl.when(order == name).then(number(places[part])) for name, places in _ORDERS.items()).cast(
            pl.Int32
        )
        for part in range(3)
    )
    is_short = pl.max_horizontal(pl.col(*"abc").str.len_chars()) < 4
    year = (
        pl.when(is_short & (year < 70))
        .then(year + 2000)
        .when(is_short & (year < 100))
        .then(year + 1900)
        .otherwise(year)
    )
    date = pl.format("{}-{}-{}", year, month, day).str.to_date("%Y-%m-%d", strict=False)
    hour = (
        pl.when(pl.col("half").is_null())
        .then(number("hour"))
        .otherwise(number("hour") % 12 + 12 * (pl.col("half") == "p"))
    )
    zone_sign = pl.when(pl.col("zone").str.starts_with("-")).then(-1).otherwise(1)
    zone = (3600 * number("zone")).fill_null(0) + (60 * number("zone_minutes") * zone_sign).fill_null(0)
    clock = (3600 * hour + 60 * number("minute")).fill_null(0) + number("second").fill_null(0)
    return date.dt.epoch("s") + clock - zone
