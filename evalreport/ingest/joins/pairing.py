"""Joins the outputs of models that are stacked in rows to the rows of the model under review.

The rows are read once into a spool, model by model. The reviewed model's blocks then stream past it in batches, so no
more than a batch is ever in memory.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from evalreport.core import limits
from evalreport.core.config import Config
from evalreport.core.errors import InputError
from evalreport.core.messages import Text, say, some
from evalreport.core.roles import FOLD, LABEL, MODEL, PARTITION, REPEAT, Role
from evalreport.data.disk import Spool
from evalreport.data.rows import NO_KEY, Array
from evalreport.ingest.cells.names import SPACES
from evalreport.ingest.cells.words import Words
from evalreport.ingest.columns.roles import Roles
from evalreport.ingest.joins.keyed import Column, KeyedRows, comparable, joined, profile_of, scoped_ids, taken
from evalreport.ingest.profiling.faults import id_faults
from evalreport.ingest.profiling.profile import Fault, ParsedBlock, TableProfile
from evalreport.ingest.window import are_audited, are_test_rows

T = TypeVar("T")
BATCH_CELLS = 24_000_000
_LEAST_SHARED = 0.5  # of the reviewed model's rows, for another model to be paired with it
_LABEL = Role(LABEL)
_TEST_IDS, _OTHER_IDS = " test", " other"  # the reviewed model's, in the spool; no model's name starts with a space


@dataclass(frozen=True)
class _Part:
    """Some rows of one model."""

    ids: Array  # in order
    columns: dict[Role, Column]


class _Filed:
    """Parts in a spool, under a name each."""

    def __init__(self) -> None:
        self._spool, self._readers = Spool(), dict[str, list[Callable[[], _Part]]]()

    def add(self, name: str, part: _Part) -> None:
        self._readers.setdefault(name, []).append(self._spool.put(part))

    def parts(self, name: str) -> Iterator[_Part]:
        return (read() for read in self._readers.get(name, []))


class Pairing:
    """Another model is paired if it has scored at least half of the reviewed model's test rows in the window.

    The rest of those rows then lack its output, as they would in a column of its own. A model that shares fewer, such
    as the other arm of an A/B test, is left out: pairing it would leave out most of the rows under review.
    """

    def __init__(self, blocks: Iterable[ParsedBlock], reviewed: str, roles: Roles, config: Config) -> None:
        """`blocks` hold the rows of all models, with the column that names them."""
        self._reviewed, self._config, self._own_roles, self._spool = reviewed, config, roles, _Filed()
        self._outputs = [role for role in roles.columns if role.kind.per_model]
        self._filled: dict[str, set[Role]] = {}  # for each other model, the outputs that it has on any row
        self._faults: list[Fault] = []  # in the outputs of all models
        self._float32: frozenset[Role] = frozenset()
        self._unnamed, self._judged_rows = 0, 0
        for block in blocks:
            self._file(block)
        self._shared = self._shared_rows()
        least = max(1, _LEAST_SHARED * self._judged_rows)
        self._paired = [name for name in sorted(self._filled) if self._shared[name] >= least]
        if len(self._paired) >= limits.MODELS:
            raise InputError(
                f"--model-column names {len(self._paired) + 1:,} models of the same rows; the limit is "
                f"{limits.MODELS}. Keep fewer with --where."
            )

    def _file(self, block: ParsedBlock) -> None:
        """Spools each other model's outputs and labels, and the ids on which the reviewed model is judged."""
        models, ids = block.columns[Role(MODEL)], _row_ids(block)
        assert isinstance(models, Words)
        self._faults += [fault for fault in block.profile.faults if fault.role in self._outputs]
        self._float32 |= block.profile.float32
        self._unnamed += block.length - sum(models.counts)
        order = np.argsort(ids)
        codes = models.codes[order]
        for code, spelling in enumerate(models.values):
            name, rows = spelling.strip(SPACES), order[codes == code]
            if not name:
                self._unnamed += len(rows)
            elif name == self._reviewed:
                audited, is_test = are_audited(block, self._config)[rows], are_test_rows(block, self._config)[rows]
                self._spool.add(_TEST_IDS, _Part(ids[rows[audited & is_test]], {}))
                self._spool.add(_OTHER_IDS, _Part(ids[rows[audited & ~is_test]], {}))
            else:
                wanted = (role for role in (_LABEL, *self._outputs) if role in block.columns)
                columns = {role: taken(block.columns[role], rows) for role in wanted}
                self._spool.add(name, _Part(ids[rows], columns))
                filled = (role for role in self._outputs if not np.isnan(comparable(columns[role])).all())
                self._filled.setdefault(name, set()).update(filled)

    def _shared_rows(self) -> Counter[str]:
        """How many of the reviewed model's test rows each other model has; of all its rows, if none is a test row."""
        has_test_rows = any(len(part.ids) for part in self._spool.parts(_TEST_IDS))
        judged = self._spool.parts(_TEST_IDS if has_test_rows else _OTHER_IDS)
        shared = Counter[str]()
        for batch in _batches((part.ids, 3 * len(part.ids)) for part in judged):
            ids = np.sort(np.concatenate(batch))
            self._judged_rows += len(ids)
            for name in self._filled:
                theirs = np.concatenate([part.ids[_among(part.ids, ids)] for part in self._spool.parts(name)])
                shared[name] += int(np.count_nonzero(_among(ids, np.sort(theirs))))
        return shared

    def _outputs_of(self, name: str) -> dict[Role, Role]:
        """The roles of a paired model's outputs, each with the role that its column was read as."""
        had = [role for role in self._outputs if role in self._filled[name]] or self._outputs
        return {replace(role, model=1 + self._paired.index(name)): role for role in had}

    @property
    def roles(self) -> Roles:
        """The roles of the blocks that `paired` gives."""
        own = self._own_roles
        added = {new: role for name in self._paired for new, role in self._outputs_of(name).items()}
        classes = {new: own.proba_classes[role] for new, role in added.items() if role in own.proba_classes}
        return replace(
            own,
            columns=own.columns | {new: own.columns[role] for new, role in added.items()},
            proba_classes=own.proba_classes | classes,
            inferred=own.inferred.union(new for new, role in added.items() if role in own.inferred),
            model_names=(self._reviewed, *self._paired),
        )

    def paired(self, blocks: Iterable[ParsedBlock]) -> Iterator[ParsedBlock]:
        """The reviewed model's blocks, with the outputs of the paired models."""
        if not self._paired:
            yield from blocks
            return
        faults, width = tuple(self._faults), len(self.roles.columns)
        for batch in _batches((block, block.length * width) for block in blocks):
            ids = [_row_ids(block) for block in batch]
            for name in self._paired:
                batch = self._with_model(name, batch, ids)
            for block in batch:  # the first takes the faults in all outputs
                faults += tuple(fault for fault in block.profile.faults if fault.role not in self._outputs)
                yield replace(block, profile=replace(block.profile, faults=faults))
                faults = ()

    def _with_model(self, name: str, blocks: Sequence[ParsedBlock], ids: Sequence[Array]) -> list[ParsedBlock]:
        wanted, outputs, decimal = np.sort(np.concatenate(ids)), self._outputs_of(name), self._config.decimal
        parts = []
        for part in self._spool.parts(name):
            rows = np.flatnonzero(_among(part.ids, wanted))
            parts.append(_Part(part.ids[rows], {role: taken(cells, rows) for role, cells in part.columns.items()}))
        theirs = {role: joined([part.columns[role] for part in parts], decimal) for role in parts[0].columns}
        keyed = KeyedRows(np.concatenate([part.ids for part in parts]), [theirs[role] for role in outputs.values()])
        float32 = frozenset(new for new, role in outputs.items() if role in self._float32)

        extended = []
        for block, own_ids in zip(blocks, ids, strict=True):
            matches, audited = keyed.find(own_ids), are_audited(block, self._config)
            columns = {new: taken(theirs[role], matches.rows, matches.found) for new, role in outputs.items()}
            twice = f"comes twice for the model {name!r}, with outputs that differ. Keep one row for each id and model"
            faults = id_faults([block], np.flatnonzero(matches.disputed & audited), twice)
            if _LABEL in theirs:
                labels = joined([block.columns[_LABEL], taken(theirs[_LABEL], matches.rows, matches.found)], decimal)
                ours, others = np.split(comparable(labels), 2)
                differs = ~np.isclose(ours, others, rtol=1e-6, atol=0) & ~np.isnan(ours) & ~np.isnan(others)
                other_label = (
                    f"has another label for the model {name!r}, so the two cannot be compared. Correct the labels, or "
                    "keep one model's rows with --where"
                )
                faults += id_faults([block], np.flatnonzero(differs & audited), other_label)
            profile = block.profile + profile_of(columns) + TableProfile(float32=float32, faults=tuple(faults))
            extended.append(replace(block, columns=block.columns | columns, profile=profile))
        return extended

    def notes(self) -> Iterator[Text]:
        """Which models are not compared, and why."""
        unpaired = [name for name in sorted(self._filled) if name not in self._paired]
        if apart := [name for name in unpaired if not self._shared[name]]:
            yield say(
                "Not audited or compared, as they share no row with {model:q}: {names}. Pass --model to audit one.",
                model=self._reviewed,
                names=some(apart),
            )
        for name in (name for name in unpaired if self._shared[name]):
            yield say(
                "Not audited or compared, as it shares only {share:pct} of the rows of {model:q}: {name:q}. Pass it as "
                "--model to compare them on its rows.",
                share=self._shared[name] / self._judged_rows,
                model=self._reviewed,
                name=name,
            )
        if self._unnamed:
            yield say("Among the rows of other models are {rows:int} that name none.", rows=self._unnamed)


def _row_ids(block: ParsedBlock) -> Array:
    """The same id in another fold or partition is another row."""
    return scoped_ids(block, (FOLD, REPEAT, PARTITION))


def _among(ids: Array, ordered: Array) -> Array:
    if not len(ordered):
        return np.zeros(len(ids), bool)
    return (ordered[np.minimum(ordered.searchsorted(ids), len(ordered) - 1)] == ids) & (ids != NO_KEY)


def _batches(items: Iterable[tuple[T, int]]) -> Iterator[list[T]]:
    """Consecutive items, each given with its number of cells, in lists of about `BATCH_CELLS`."""
    batch, total = list[T](), 0
    for item, cells in items:
        batch.append(item)
        total += cells
        if total >= BATCH_CELLS:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch
