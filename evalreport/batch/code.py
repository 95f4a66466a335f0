"""The code behind a result: ours, the installed libraries, and whatever files a user's checks import or read."""

import hashlib
import json
import os
import site
import sys
import sysconfig
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import replace
from functools import cache
from importlib.metadata import distributions
from importlib.util import source_from_cache
from pathlib import Path
from typing import Any

from evalreport.checks.suite import Suite, built_in, from_entry_points, gather
from evalreport.core.config import Config

PACKAGE = Path(__file__).resolve().parents[1]
NO_FILE = "no file"
_SITE_FOLDERS = [folder for folder in site.getsitepackages() if folder != sys.prefix]  # Windows lists the prefix too
_LIBRARIES = [
    PACKAGE,
    *(Path(folder).resolve() for folder in (sysconfig.get_path("stdlib"), site.getusersitepackages(), *_SITE_FOLDERS)),
]
_reads: ContextVar[dict[str, str] | None] = ContextVar("reads", default=None)


def is_users(path: str) -> bool:
    """Whether a file lies outside Python, its installed libraries and evalreport."""
    resolved = Path(path).resolve()
    return not any(resolved.is_relative_to(folder) for folder in _LIBRARIES)


def digest_of(*parts: object) -> str:
    """A digest of plain data."""
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()


def file_digest(path: str | Path) -> str:
    with suppress(OSError):
        if os.path.isfile(path):
            with Path(path).open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
    return NO_FILE


@cache
def installation() -> str:
    """A digest of Python's version, our source, and every installed package's version and list of file hashes."""
    parts = [sys.version, *map(file_digest, sorted(PACKAGE.rglob("*.py")))]
    packages = (
        "".join(package.read_text(name) or "" for name in ("METADATA", "PKG-INFO", "RECORD", "entry_points.txt"))
        for package in distributions()
    )
    parts += sorted(hashlib.sha256(text.encode()).hexdigest() for text in packages)
    return hashlib.sha256("".join(parts).encode()).hexdigest()


class WatchedSuite:
    """A job's checks and metrics, and the digest that each of the user's files had when one of them first opened it."""

    def __init__(self, config: Config) -> None:
        self._files = dict(_read_by_entry_points())
        with _noting_reads(self._files):
            suite = gather(config)
        ours = built_in()
        self.has_plugins = len(suite.checks) > len(ours) or bool(suite.metrics)
        self.suite = Suite(
            {
                id: one if id in ours else replace(one, function=self._watched(one.function))
                for id, one in suite.checks.items()
            },
            tuple(replace(one, function=self._watched(one.function)) for one in suite.metrics),
        )

    def files(self) -> Mapping[str, str]:
        """Those that were sought in vain count too, but not temporary files, which are gone by now."""
        return {path: digest for path, digest in self._files.items() if digest == NO_FILE or os.path.exists(path)}

    def _watched(self, function: Callable[..., Any]) -> Callable[..., Any]:
        files = self._files

        def watched(*arguments: Any, **limits: Any) -> Any:
            with _noting_reads(files):
                return function(*arguments, **limits)

        watched.__kwdefaults__ = getattr(function, "__kwdefaults__", None)  # a check declares its cut-offs so
        return watched


@contextmanager
def imports_of_users_modules() -> Iterator[list[str]]:
    """The list gets, on leaving, the user's modules that were imported meanwhile, other than by entry points."""
    with suppress(Exception):  # an entry point that cannot be loaded is the job's to report
        _read_by_entry_points()
    before, names = set(sys.modules), list[str]()
    yield names
    for name in sys.modules.keys() - before:
        path = getattr(sys.modules[name], "__dict__", {}).get("__file__")
        if isinstance(path, str) and is_users(path):
            names.append(name)


@cache
def _read_by_entry_points() -> Mapping[str, str]:
    """Entry points load once in a process, so what they read then holds for all its jobs."""
    installation()  # before a plugin can add to the import path
    files: dict[str, str] = {}
    with _noting_reads(files):
        from_entry_points()
    return files


@contextmanager
def _noting_reads(files: dict[str, str] | None) -> Iterator[None]:
    _listen()
    token = _reads.set(files)
    try:
        yield
    finally:
        _reads.reset(token)


@cache
def _listen() -> None:
    sys.addaudithook(_note_read)


def _note_read(event: str, arguments: tuple[Any, ...]) -> None:
    """Python calls this for each audit event (PEP 578). Only a compiled extension's `import` event names its file."""
    if event not in ("open", "import") or (files := _reads.get()) is None:
        return
    opened = arguments[0] if event == "open" else arguments[1]
    if not isinstance(opened, str | bytes | os.PathLike) or (event == "open" and arguments[2] & os.O_WRONLY):
        return
    path = os.path.abspath(os.fsdecode(opened))
    if path.endswith(".pyc"):
        with suppress(ValueError):
            path = source_from_cache(path)
    if path not in files and is_users(path):
        with _noting_reads(None):
            files[path] = file_digest(path)
