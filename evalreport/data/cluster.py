"""A store on a Dask cluster. A part is a future, so what a lost worker held is computed again from the files."""

import importlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from evalreport.core.errors import SetupError, lacking_extra
from evalreport.core.redaction import redacted
from evalreport.data.batches import Divide, Part
from evalreport.data.rows import Columns, merged

T = TypeVar("T")
_FAN_IN = 8  # how many summaries one task merges


def _call(function: Callable[[Any], T], item: Any) -> T:
    """Runs on a worker, which lacks the NumPy error state of the audit."""
    with np.errstate(all="ignore"):
        return function(item)


@dataclass(frozen=True)
class _Receipt:
    """What comes back of one divided item. Its columns stay on the worker."""

    rows: dict[Any, int]  # by key
    summary: Any

    @classmethod
    def of(cls, divided: tuple[Mapping[Any, Columns], Any]) -> "_Receipt":
        by_key, summary = divided
        return cls({key: len(columns["label"]) for key, columns in by_key.items()}, summary)


def _part_at(divided: tuple[Mapping[Any, Columns], Any], position: int) -> Columns:
    """One part of a divided item. It is picked by position, since Dask may take a key for the name of a task."""
    by_key, _ = divided
    return list(by_key.values())[position]


class ClusterStore:
    """A `Store` whose handles are futures."""

    reads_by_column = False  # a part travels between workers whole

    def __init__(self, client: Any) -> None:
        self._client = client

    def _map(self, function: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
        """A future of the function of each item.

        The function is sent once, as the result of a task. Were it scattered, it would be lost with its worker.
        """
        shared = self._client.submit(lambda: function, pure=False)
        return [self._client.submit(_call, shared, item, pure=False) for item in items]

    def spread(self, divide: Divide, items: Iterable[Any]) -> tuple[dict[Any, list[Part]], Any]:
        results, parts = self._map(divide, items), dict[Any, list[Part]]()
        receipts: list[_Receipt] = self._client.gather(self._map(_Receipt.of, results))
        for result, receipt in zip(results, receipts, strict=True):
            for position, (key, rows) in enumerate(receipt.rows.items()):
                handle = self._client.submit(_part_at, result, position, pure=False)
                parts.setdefault(key, []).append(Part(handle, rows))
        return parts, merged(receipt.summary for receipt in receipts)

    def reduce(self, summarise: Callable[[Any], T], items: Sequence[Any]) -> T:
        """The summaries are merged on the workers, as a tree, and only the last comes back."""
        level = self._map(summarise, items)
        while len(level) > 1:
            level = self._map(merged, (level[start : start + _FAN_IN] for start in range(0, len(level), _FAN_IN)))
        return level[0].result()


def _check_installations(client: Any) -> None:
    """Waits for a worker, and refuses a cluster that lacks this process's versions of evalreport and Polars.

    The scheduler unpickles the tasks, so it needs them too. Workers shuffle by Polars' hash, which varies by version.
    """

    def installed() -> str:  # nested, so that it is sent as code and runs where evalreport is missing
        try:
            evalreport, polars = map(importlib.import_module, ("evalreport", "polars"))
            return f"has evalreport {evalreport.__version__} with Polars {polars.__version__}"
        except Exception as error:
            return f"cannot import evalreport ({type(error).__name__}: {error})"

    def require_same(process: str, found: str) -> None:
        if found != installed():
            raise SetupError(
                f"{process} {found}, but this process {installed()}. Install the same versions on the scheduler and "
                "on every worker, and restart them."
            )

    require_same("The Dask scheduler", client.run_on_scheduler(installed))
    client.wait_for_workers(1, timeout=120)
    for worker, found in client.run(installed, on_error="ignore").items():  # a worker may be leaving
        require_same(f"The Dask worker at {worker}", found)


@contextmanager
def cluster(address: str) -> Iterator[ClusterStore]:
    """Connects to the Dask scheduler at an address. A cluster that cannot do the job is a SetupError."""
    try:
        import distributed
    except ImportError as error:
        raise lacking_extra("--scheduler", "dask") from error
    try:
        client = distributed.Client(address, timeout=15, set_as_default=False)
    except (OSError, ValueError) as error:
        raise SetupError(f"No Dask scheduler answers at {redacted(address)}. Check --scheduler.") from error
    with client:
        try:
            _check_installations(client)
            yield ClusterStore(client)
        except (distributed.KilledWorker, TimeoutError) as error:
            raise SetupError(f"The cluster has no worker that can do the job ({error}).") from error
