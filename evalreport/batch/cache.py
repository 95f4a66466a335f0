"""Keeps a job's figures for as long as nothing changes that they depend on."""

import datetime as dt
import os
from dataclasses import replace

from evalreport.batch.code import WatchedSuite, digest_of, file_digest, installation
from evalreport.batch.history import Cached, History
from evalreport.core.result import Result
from evalreport.core.rules import GateRule
from evalreport.core.task import known_metrics
from evalreport.pipeline import Pipeline
from evalreport.provenance import provenance_of

_JUDGEMENT = ("require", "waive", "fail_on", "max_age", "response")  # applied afresh on every run


class FigureCache:
    """One job's entry in the history's cache. The tables are hashed as this is made."""

    def __init__(self, history: History, job: str, pipeline: Pipeline, watched: WatchedSuite) -> None:
        self._history, self._job, self._pipeline, self._watched = history, job, pipeline, watched
        self._tables = [*pipeline.sources, *pipeline.labels]
        self._hashes = [table.stamp or table.sha256() for table in self._tables]  # a database has none
        self._key = self._digest()

    def unchanged(self) -> Result | None:
        """The kept figures, if they are those that computing again would give."""
        entry = self._history.cached(self._job, self._key) if all(self._hashes) else None
        if not entry:
            return None
        folder, figures = self._history.path.parent, entry.figures
        if any(file_digest(os.path.abspath(folder / path)) != digest for path, digest in entry.files.items()):
            return None
        is_by_day = any(day.day for pending in figures.pending for day in pending.days)
        if is_by_day and "as_of" not in figures.provenance.config:
            return None  # which days have ended changes overnight, and only a window puts the day in the key
        return self._brought_up_to_date(figures)

    def keep(self, figures: Result) -> None:
        """Keeps fresh figures, unless a table changed while they were computed."""
        hashes = zip(self._tables, self._hashes, figures.provenance.inputs, strict=True)
        if all(table.stamp or before == after.sha256 for table, before, after in hashes):
            opened = {self._history.relative(path): digest for path, digest in self._watched.files().items()}
            self._history.cache(self._job, self._key, Cached(figures=figures, files=opened))

    def _digest(self) -> str:
        """A digest of all that the figures depend on, but for the files that plugins read."""
        config = self._pipeline.config
        ignored = {"scheduler"}
        if not self._watched.has_plugins:  # a plugin sees every option
            ignored.update(_JUDGEMENT if config.time or config.label_time else (*_JUDGEMENT, "as_of"))
        counts_days = config.last_days or config.label_delay or config.label_time
        depends_on_day = counts_days or (config.time and config.max_age is not None)
        return digest_of(
            config.model_dump(mode="json", exclude=ignored),
            None if self._watched.has_plugins else _bearing_on_findings(config.require),
            config.day.isoformat() if depends_on_day else None,
            [repr(replace(table, content=None, modified=None)) for table in self._tables],
            [*self._hashes, *self._pipeline.review.digests],
            installation(),
        )

    def _brought_up_to_date(self, figures: Result) -> Result:
        """The figures with what the key leaves out: the judgement's options, the logo, and the files' age."""
        pipeline, data = self._pipeline, figures.data
        if not data.dated:
            modified = max(source.modified or 0 for source in pipeline.sources)
            data = data.model_copy(update={"newest": dt.datetime.fromtimestamp(modified, dt.UTC).date().isoformat()})
        provenance = provenance_of(pipeline.config, figures.provenance.inputs)
        return figures.model_copy(update={"data": data, "context": pipeline.context, "provenance": provenance})


def _bearing_on_findings(gates: list[str]) -> list[tuple[str, str]]:
    """The metric and column of each gate that an audit reads before it judges.

    A gate on probabilities makes their calibration matter, and one on a slice needs that slice's groups.
    """
    specs = known_metrics()
    rules = [GateRule.parse(gate, specs) for gate in gates]
    bearing = [rule for rule in rules if rule.column or specs[rule.metric].needs == "probabilities"]
    return sorted({(rule.metric, rule.column or "") for rule in bearing})
