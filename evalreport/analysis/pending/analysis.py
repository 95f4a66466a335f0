"""One model's audit on the rows that have no label yet: what its outputs show, and what can be estimated."""

import datetime as dt
from collections.abc import Iterator
from functools import cached_property, partial
from typing import Any

import numpy as np

from evalreport.analysis.evaluator import Evaluator
from evalreport.analysis.pending.outputs import EPOCH, OutputCounts
from evalreport.analysis.periods import DAY
from evalreport.core.messages import word
from evalreport.core.result import PENDING, Day, EarlierEstimate, Figure, Metric, Pending
from evalreport.data.moments import Extent, Moments
from evalreport.data.rows import Array, Dataset, Rows, merged
from evalreport.stats.estimate import mean_of
from evalreport.stats.intervals import with_interval

_MOST_DAYS = 56  # the latest days that are summarised
_LIVE_DAYS = 7  # without a window, a table with no row this recent is an archive, and lacks no traffic
_EARLIER_SPANS = 3
_NO_OUTPUTS = word("no pending row has an output")
_NO_REFERENCE = word("there are no labelled rows or earlier days to compare with")


class PendingAnalysis:
    def __init__(self, evaluator: Evaluator[Any]) -> None:
        table = evaluator.table
        assert table.pending
        self.evaluator, self.table, self.outputs = evaluator, table, evaluator.outputs
        self.awaiting, self.excluded = table.pending.awaiting, table.pending.excluded
        self.partition = table.eval_partition if table.partitions else None  # the labelled rows to compare with
        self.labelled = table.partitions[self.partition] if self.partition else None

    def metrics(self) -> Iterator[Metric]:
        """The figures of the partition `pending`."""
        scope: dict[str, Any] = {"model": self.evaluator.model.name, "partition": PENDING}
        for name, figure in self._observed().items():
            yield Metric(name=name, **scope, **vars(figure))
        for name, figure in self._estimates.items():
            yield Metric(name=name, estimated=True, **scope, **vars(figure))

    @cached_property
    def summary(self) -> Pending:
        """What the result stores beside those figures, and what `output-drift` judges."""
        classes, flagged = self.table.classes, self.outputs.flagged
        return Pending(
            model=self.evaluator.model.name,
            flagged=None if flagged is None else classes[flagged],
            reference=self.partition,
            labelled=self._labelled_counts.traffic(classes) if self._labelled_counts else None,
            days=list(self._days()),
            earlier_estimates=list(self._earlier_estimates()),
        )

    # What is observed

    @cached_property
    def _counts(self) -> OutputCounts:
        return self.awaiting.reduce(self.outputs.counts) if self.awaiting else OutputCounts()

    @cached_property
    def _labelled_counts(self) -> OutputCounts | None:
        return self.labelled.reduce(self.outputs.counts) if self.labelled else None

    @cached_property
    def _scored(self) -> Dataset | None:
        """The pending rows that have the model's outputs, and a weight."""
        lacking = self.outputs.lacking

        def is_usable(rows: Rows) -> Array:
            return (~rows[lacking] & (rows.weight is None or rows.weight > 0)).astype(np.int8)

        return self.awaiting.split(is_usable).get(1) if self.awaiting else None

    def _observed(self) -> dict[str, Figure]:
        counts, undefined = self._counts, Figure(value=None, reason=_NO_OUTPUTS)
        figures = {
            "n": Figure(value=counts.rows),
            "missing_scores": Figure(value=counts.missing),
            "missing_rate": Figure(value=counts.missing / counts.rows) if counts.rows else undefined,
        }
        if self.outputs.decide and self.outputs.flagged is not None:
            figures["selection_rate"] = self._share_flagged(self._scored) if self._scored else undefined
        return figures | {"psi": self._drift() if counts.rows > counts.missing else undefined}

    def _share_flagged(self, data: Dataset) -> Figure:
        decide, flagged = self.outputs.decide, self.outputs.flagged
        assert decide

        def terms(rows: Rows) -> dict[str, Array]:
            return {"flagged": (decide(rows) == flagged) * 1.0}

        share = mean_of(data.reduce(lambda rows: Moments.of(rows, terms)), terms, "flagged")
        return with_interval(share, data, self.evaluator.specs["selection_rate"]).figure()

    def _drift(self) -> Figure:
        """Against the labelled rows. Without any, it is that of the latest day against those before it."""
        value = None
        if self._labelled_counts:
            value = self._counts.psi(self._labelled_counts)
        elif len(days := [self._by_day[day] for day in sorted(self._by_day)]) > 1:
            value = days[-1].psi(merged(days[:-1]))
        return Figure(value=value, reason=_NO_REFERENCE if value is None else None)

    # Day by day

    @property
    def _today(self) -> int:
        return (self.table.config.day - EPOCH).days

    @cached_property
    def _pending_times(self) -> Extent:
        return _times(self.awaiting) if self.awaiting and self.table.dated else Extent()

    @cached_property
    def _by_day(self) -> dict[int, OutputCounts]:
        """All test rows of the latest days, labelled or not, by the day since 1970. A day may have none."""
        table = self.table
        parts = [data for data in (table.partitions.get("test"), self.awaiting, self.excluded) if data]
        times = merged([Extent(), *map(_times, parts)]) if table.dated else Extent()
        if not times:
            return {}
        last = int(times.high // DAY)
        if times.low < (self._today + 1) * DAY:
            last = min(last, self._today)  # a stray date in the future is not the latest day
        first = max(int(times.low // DAY), last - _MOST_DAYS + 1)
        if table.config.has_window or self._today - last <= _LIVE_DAYS:
            last = max(last, min(self._today - 1, last + _MOST_DAYS))
        found = merged(data.reduce(partial(self.outputs.counts_by_day, first_day=first)) for data in parts)
        return {day: found.get(day, OutputCounts()) for day in range(first, last + 1)}

    def _days(self) -> Iterator[Day]:
        """Rows without dates count as one day."""
        classes = self.table.classes
        if not self._by_day and self._counts.rows:
            yield Day(day=None, pending=True, **vars(self._counts.traffic(classes)))
        for day, counts in self._by_day.items():
            yield Day(
                day=_date(day),
                pending=day >= self._pending_times.low // DAY if self._pending_times else False,
                running=day >= self._today and not self._has_run_its_course(day),
                **vars(counts.traffic(classes)),
            )

    def _has_run_its_course(self, day: int) -> bool:
        """Whether a quarter of the day's rows come after the hour by which half of a usual day's have."""
        earlier = [counts.minutes for other, counts in self._by_day.items() if other < day and counts.rows]
        if not (earlier and self._by_day[day].rows):
            return False
        early, middle = merged(earlier).quantiles(np.array([0.25, 0.5]))
        return bool(early < middle <= self._by_day[day].minutes.quantiles(np.array([0.75]))[0])

    # What is estimated

    @cached_property
    def _estimates(self) -> dict[str, Figure]:
        """Train rows teach nothing, since a fit flatters them."""
        if not (self.labelled and self._scored) or self.partition == "train":
            return {}
        return self.evaluator.estimate(self.labelled, self._scored)

    def _earlier_estimates(self) -> Iterator[EarlierEstimate]:
        """The same estimate for labelled rows, from the labels before them, beside what their own labels show.

        Those rows are the latest spans of days, each as long as the pending one; or else all the test rows.
        """
        if not (self.labelled and self.partition and any(found.value for found in self._estimates.values())):
            return
        times = _times(self.labelled) if self._pending_times else Extent()
        if not times:
            if self.partition == "test" and (earlier := self.table.partitions.get("validation")):
                yield self._tried(earlier, self.labelled, Extent())
            return
        length = self._pending_times.high // DAY - self._pending_times.low // DAY + 1
        for back in reversed(range(_EARLIER_SPANS)):
            end = times.high // DAY + 1 - back * length
            parts = self.labelled.split(partial(_before_within_after, (end - length) * DAY, end * DAY))
            if 0 in parts and 1 in parts:
                yield self._tried(parts[0], parts[1], _times(parts[1]))

    def _tried(self, before: Dataset, span: Dataset, times: Extent) -> EarlierEstimate:
        estimated = self.evaluator.estimate(before, span)
        realised = self.evaluator.evaluate(span, self.partition or "test")
        return EarlierEstimate(
            first=_date(times.low // DAY) if times else None,
            last=_date(times.high // DAY) if times else None,
            rows=len(span),
            estimated=estimated,
            realised={name: realised[name].value for name in estimated if realised[name]},
        )


def _times(data: Dataset) -> Extent:
    return data.reduce(lambda rows: Extent.of(rows["time"]))


def _date(day: float) -> str:
    return (EPOCH + dt.timedelta(days=day)).isoformat()


def _before_within_after(start: float, end: float, rows: Rows) -> Array:
    return np.searchsorted([start, end], rows["time"], "right")
