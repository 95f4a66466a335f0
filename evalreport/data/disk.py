"""Keeps rows in temporary files, which are readable by their owner alone and vanish with the process."""

import contextlib
import pickle
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, TypeVar

import numpy as np

from evalreport.core.errors import SetupError
from evalreport.data.batches import Divide, Part
from evalreport.data.parallel import streamed
from evalreport.data.rows import Array, Columns, merge, merged

T = TypeVar("T")
_MEMORY_BYTES = 1 << 25  # a file that stays smaller never reaches the disk
_FILE_BYTES = 1 << 29  # then another is begun, so that rows which have been used give their room back


class _File:
    """A temporary file that threads may share. It is closed, and so deleted, once nothing refers to it."""

    def __init__(self, memory_bytes: int) -> None:
        self._file = tempfile.SpooledTemporaryFile(memory_bytes, prefix="evalreport-")  # noqa: SIM115
        self._lock = threading.Lock()
        self.size = 0

    def __del__(self) -> None:
        with contextlib.suppress(OSError):
            self._file.close()

    def append(self, values: Array) -> int:
        """Writes an array at the end, and gives its offset."""
        with self._lock:
            offset = self._file.seek(self.size)
            self.size += self._file.write(np.ascontiguousarray(values).data)
            self._file.flush()
        return offset

    def read(self, offset: int, dtype: np.dtype[Any], length: int) -> Array:
        values = np.empty(length, dtype)
        with self._lock:
            self._file.seek(offset)
            self._file.readinto(values.data)
        return values


class Spool:
    """Sets things aside. Each is had back by calling what was given for it, and lasts as long as that does."""

    def __init__(self) -> None:
        self._file = _File(_MEMORY_BYTES)

    def put_array(self, values: Array) -> Callable[[], Array]:
        if self._file.size > _FILE_BYTES:
            self._file = _File(memory_bytes=1)
        try:
            return partial(self._file.read, self._file.append(values), values.dtype, len(values))
        except OSError as error:
            raise SetupError(
                f"The table is too large for memory, and {tempfile.gettempdir()} cannot take its rows "
                f"({error.strerror}). Set TMPDIR to a folder with more room."
            ) from error

    def put(self, item: T) -> Callable[[], T]:
        pickled = self.put_array(np.frombuffer(pickle.dumps(item, pickle.HIGHEST_PROTOCOL), np.uint8))
        return lambda: pickle.loads(pickled().data)


class _Stored(Mapping[str, Array]):
    """Columns in a spool. Each is read when it is asked for."""

    def __init__(self, spool: Spool, columns: Columns) -> None:
        self._readers = {role: spool.put_array(values) for role, values in columns.items()}

    def __getitem__(self, role: str) -> Array:
        return self._readers[role]()

    def __iter__(self) -> Iterator[str]:
        return iter(self._readers)

    def __len__(self) -> int:
        return len(self._readers)

    def __contains__(self, role: object) -> bool:
        return role in self._readers


class DiskStore:
    """A `Store` whose handles are mappings of columns, which this process may read too."""

    reads_by_column = True

    def spread(self, divide: Divide, items: Iterable[Any]) -> tuple[dict[Any, list[Part]], Any]:
        spool, parts, total = Spool(), dict[Any, list[Part]](), None
        for divided, summary in streamed(divide, items):
            total = summary if total is None else merge(total, summary)
            for key, columns in divided.items():
                parts.setdefault(key, []).append(Part(_Stored(spool, columns), len(next(iter(columns.values())))))
        return parts, total

    def reduce(self, summarise: Callable[[Any], T], items: Sequence[Any]) -> T:
        return merged(streamed(summarise, items))
