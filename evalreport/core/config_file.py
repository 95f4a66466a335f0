"""Reads a config or a jobs file, whose paths are relative to its own folder."""

import os
import tomllib
from decimal import Decimal
from pathlib import Path
from typing import Any

from evalreport.core.errors import InputError
from evalreport.core.options import as_list
from evalreport.core.partitions import split_partition

PATH_OPTIONS = (
    "tables", "labels", "output", "logo", "templates", "history", "plugin", "output_dir", "claims", "previous",
)  # fmt: skip


def read_toml(path: str | os.PathLike[str]) -> dict[str, Any]:
    """A config file's options, with its paths made relative to where we run."""
    try:
        # Decimals keep the digits as typed, to which a claim is checked.
        options = tomllib.loads(Path(path).read_text(encoding="utf-8-sig"), parse_float=Decimal)
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}). Check the config's path.") from error
    except ValueError as error:
        raise InputError(f"{path}: is not TOML in UTF-8 ({error}).") from error
    return _with_paths_from(Path(path).parent, options)


def _with_paths_from(folder: Path, options: Any) -> Any:
    """The options, and those of any defaults and jobs. A value of the wrong type is left for validation to name."""
    if isinstance(options, list):
        return [_with_paths_from(folder, item) for item in options]
    if not isinstance(options, dict):
        return options
    anchored = dict(options)
    for name, value in options.items():
        if name == "tables":
            anchored[name] = _tables_from(folder, value)
        elif name in PATH_OPTIONS:
            anchored[name] = _path_from(folder, value)
        elif name in ("defaults", "job"):
            anchored[name] = _with_paths_from(folder, value)
    return anchored


def _tables_from(folder: Path, tables: Any) -> Any:
    """Tables may be given as PARTITION=TABLE, or as a mapping from partition to tables."""
    if isinstance(tables, dict):
        return [f"{name}={_path_from(folder, table)}" for name, given in tables.items() for table in as_list(given)]
    if isinstance(tables, list):
        return [_tables_from(folder, table) for table in tables]
    if not isinstance(tables, str):
        return tables
    partition, table = split_partition(tables, folder)
    return (f"{partition}=" if partition else "") + _path_from(folder, table)


def _path_from(folder: Path, path: Any) -> Any:
    if isinstance(path, list):
        return [_path_from(folder, item) for item in path]
    if not isinstance(path, str):
        return path
    path = path.removeprefix("sqlite:///")
    return path if path == "-" or "://" in path else str(folder / os.path.expanduser(path))
