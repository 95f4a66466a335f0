"""All that an audit learns from its features."""

from collections.abc import Iterator, Sequence
from typing import Any

from evalreport.analysis.evaluator import Evaluator
from evalreport.analysis.features.bins import Bins, bins_of
from evalreport.analysis.features.moves import Move, moves
from evalreport.analysis.periods import Periods
from evalreport.core.errors import InputError
from evalreport.core.messages import say
from evalreport.core.result import Note, Spot
from evalreport.data.audit_data import AuditData
from evalreport.data.parallel import each
from evalreport.data.rows import Dataset

_LEAST_ROWS, _LEAST_CONFIRMING_UNITS = 100, 10  # among the test rows, for a search


class FeatureSearch:
    """The weak spots, the features that moved and the lone columns. It is empty where no feature is given."""

    def __init__(self, table: AuditData, evaluators: Sequence[Evaluator[Any]], periods: Periods) -> None:
        self._table, self._test = table, table.partitions[table.eval_partition]
        self.spots: dict[str, list[Spot]] = {}  # by model; none where the rows are too few to search
        self.moved_since: dict[str, list[Move]] = {}  # by the partition that the test rows are set against
        self.moved_over_time: list[Move] = []
        self._lone_notes: list[Note] = []
        if not table.features:
            return
        features = self._bins([self._test])
        for evaluator in evaluators:
            self._search(evaluator, features)
        for name, data in list(table.partitions.items())[:-1]:
            pair = {name: data, table.eval_partition: self._test}
            self.moved_since[name] = moves(self._bins([data, self._test]), pair)
        whole = {group.name: group.data for group in periods.groups if group.data and group.name not in periods.stubs}
        self.moved_over_time = moves([bins for bins in features if bins.feature.name != table.config.time], whole)

    def _bins(self, parts: Sequence[Dataset]) -> list[Bins]:
        features, least_rows = self._table.features, self._table.config.min_slice_rows
        return each(
            lambda feature: bins_of(feature, parts, least_rows), features, len(features) * self._table.rows_in_memory
        )

    def _search(self, evaluator: Evaluator[Any], features: Sequence[Bins]) -> None:
        from evalreport.analysis.features.halves import Halves
        from evalreport.analysis.features.lone_columns import lone_columns
        from evalreport.analysis.features.spots import spots_of

        targets, model = evaluator.targets(), evaluator.model.name
        if not targets:
            raise InputError(
                f"--feature needs an error for each row, and this {self._table.task.name} model has none. Drop the "
                "option, and name groups with --slice."
            )
        if len(self._test) < _LEAST_ROWS:
            return
        loss = evaluator.row_loss()
        halves = Halves.of(self._test, features, targets, loss)
        if len(halves.searched) and halves.confirming_units() >= _LEAST_CONFIRMING_UNITS:
            self.spots[model] = spots_of(halves, features, loss, model, self._table.config.min_slice_rows)
            self._lone_notes += [evaluator.note_of("lone-feature", text) for text in lone_columns(halves, features)]

    def notes(self) -> Iterator[Note]:
        yield from self._lone_notes
        for partition, moved in self.moved_since.items():
            for move in moved:
                text = say(
                    "From the {first:word} to the {second:word} rows, {move}.",
                    first=partition,
                    second=self._table.eval_partition,
                    move=move.words(),
                )
                yield Note(topic="moved-feature", text=text)
        for move in self.moved_over_time:
            yield Note(
                topic="moved-feature", text=say("From {period} on, {move}.", period=move.since, move=move.words())
            )
