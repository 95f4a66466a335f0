"""The options of a forecast's audit."""

from collections.abc import Iterator
from typing import Annotated

from pydantic import BeforeValidator, Field

from evalreport.core.options import Name, Options, as_pairs, option


def level_of(text: str) -> float | None:
    """A quantile's level, written as 0.9 or 90%. None for anything else."""
    try:
        level = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        return None
    return round(level, 9) if 0 < level < 1 else None


class ForecastOptions(Options):
    topic = "Forecasts"

    series: Name | None = option("COL", "Which series a row belongs to.")
    cutoff: Name | None = option("COL", "The last date that the model saw. --time is the date forecast.")
    horizon: Name | None = option("COL", "How many steps ahead a row is forecast, from 1.")
    single_cutoff: bool = option("", "Each series was forecast at once, from the end of its train rows.", False)
    single_horizon: Annotated[int, Field(ge=1, le=1_000_000)] | None = option(
        "N", "How many steps ahead every row is forecast, where the cutoff moves with the date."
    )
    season: Annotated[int, Field(ge=1, le=1_000_000)] = option(
        "N", "The steps in a season, for the seasonal baseline and MASE.", 1
    )
    quantile: Annotated[dict[str, Name], BeforeValidator(as_pairs)] = option(
        "LEVEL=COL", "A quantile of the model under review, as in 0.9=q90.", {}
    )

    @property
    def has_single_timing(self) -> bool:
        """Whether an option says when every forecast was made, so that no column does."""
        return bool(self.single_cutoff or self.single_horizon)

    def conflicts(self) -> Iterator[str]:
        timings = {"cutoff": self.cutoff, "horizon": self.horizon, "single-cutoff": self.single_cutoff}
        stated = [f"--{name}" for name, value in (timings | {"single-horizon": self.single_horizon}).items() if value]
        if self.has_single_timing and len(stated) > 1:
            yield f"{' and '.join(stated)} each say when the forecasts were made. Keep one of them."
        levels = [level_of(text) for text in self.quantile]
        for text, level in zip(self.quantile, levels, strict=True):
            if level is None:
                yield f"--quantile {text!r} is no level between 0 and 1. Write it like 0.9=COL or 90%=COL."
        if None not in levels and len(set(levels)) < len(levels):
            yield "--quantile gives one level twice. Keep one column for each."
