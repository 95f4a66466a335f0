"""Finds the tables that the options name: files, patterns, folders, addresses and frames."""

import os
import re
import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PurePath, PurePosixPath
from typing import Any

from evalreport.core.config import Config
from evalreport.core.errors import InputError, quoted
from evalreport.core.partitions import split_partition
from evalreport.core.redaction import redacted
from evalreport.ingest.cells.names import partition_word
from evalreport.ingest.sources import compression, delta, folders, s3
from evalreport.ingest.sources.dated import within_window
from evalreport.ingest.sources.frames import to_lazy_frame
from evalreport.ingest.sources.offsets import offsets_allowed
from evalreport.ingest.sources.opening import BINARY_TABLES
from evalreport.ingest.sources.source import Source, reading


def find_sources(config: Config, given: Any = None) -> list[Source]:
    """The tables of the config, or those given in Python: a path, a frame, or a list or mapping of them."""
    found: dict[object, Source] = {}
    for prefix, table in _listed(config.tables if given is None else given):
        word, place = split_partition(table) if isinstance(table, str) and prefix is None else (prefix, table)
        for source in expand(place, config, config.query, _partition_named(word, config)):
            same = os.path.realpath(source.location) if source.is_file else len(found)
            found.setdefault((same, source.partition), replace(source, where=config.where))
    if not found:
        raise InputError("No table is given. Name a file of predictions, or set `tables` in the config.")
    return within_window(_without_stale_files(list(found.values())), config)


def _without_stale_files(sources: list[Source]) -> list[Source]:
    """Leaves out a writer's leftovers among files that are named one by one, as when the shell expands a pattern."""
    if len(files := [source for source in sources if source.is_file]) < 2:
        return sources
    folders.refuse_logged_files(source.location for source in files)
    scratch = [source.location for source in files if folders.is_scratch(source.location)]
    if len(scratch) == len(files):
        return sources
    first, *others = (source for source in sources if source.location not in scratch)
    return [replace(first, left_out=(*first.left_out, *scratch)), *others]


def _partition_named(word: object, config: Config) -> str | None:
    """The partition that the word before a table means, as in `holdout=FILE`."""
    if word is None:
        return None
    known = partition_word(str(word))
    if str(word) not in config.partition_value and not known:
        raise InputError(f"{word!r} is not a partition. Use train, validation or test, as in test=FILE.")
    return config.partition_value.get(str(word)) or (known.partition if known else None)


def expand(table: Any, config: Config, query: str | None, partition: str | None = None) -> list[Source]:
    """The tables that one entry stands for: a frame, standard input, an address, a file, a folder or a pattern."""
    if not isinstance(table, str | os.PathLike):
        with offsets_allowed:
            return [Source(f"DataFrame {partition or ''}".strip(), partition, content=to_lazy_frame(table))]
    place = os.fspath(table).replace("{date}", config.day.isoformat())
    place = re.sub(r"\{date:([^{}]+)\}", lambda found: config.day.strftime(found[1]), place)
    place = place.removeprefix("sqlite:///")
    if place == "-":
        return [Source("standard input", partition, content=sys.stdin.buffer.read())]
    if place.startswith("s3://"):
        if place != redacted(place):
            raise InputError(f"{redacted(place)}: put credentials in the environment, not the address.")
        return _in_storage(place, partition, config)
    if "://" in place:
        return [Source(place, partition, query)]
    if os.path.exists(place) and not os.path.isfile(place) and not os.path.isdir(place):
        with reading(Source(place)):
            return [Source(place, partition, content=Path(place).read_bytes())]  # a pipe can be read once
    return _on_disk(os.path.expanduser(place), partition, query, config)


def _on_disk(place: str, partition: str | None, query: str | None, config: Config) -> list[Source]:
    def source(file: str) -> Source:
        modified = Path(file).stat().st_mtime
        return Source(file, partition, query, constants=folders.folder_columns(file), modified=modified)

    if os.path.isfile(place):  # a file of that very name outranks a pattern
        return [source(place)]
    if os.path.isdir(Path(place, delta.LOG)):
        return [_delta_table(place, partition)]
    sizes = folders.files_under(place)
    folders.refuse_logged_files(sizes)
    return _tables_among({file: source(file) for file in sizes}, folders.listing(sizes, PurePath(place)), place, config)


def _delta_table(place: str, partition: str | None) -> Source:
    snapshot = delta.latest(place)
    return Source(place, partition, stamp=snapshot.stamp, modified=snapshot.committed, delta_version=snapshot.version)


def _in_storage(place: str, partition: str | None, config: Config) -> list[Source]:
    """The tables at an s3:// address, which may be a key, a folder or a pattern."""
    if not s3.WILDCARD.search(place) and s3.first_object(f"{place.rstrip('/')}/{delta.LOG}/"):
        return [_delta_table(place.rstrip("/"), partition)]
    objects = s3.objects(place)
    sources = {
        url: Source(
            url,
            partition,
            constants=folders.folder_columns(url),
            stamp=entry["ETag"],
            modified=entry["LastModified"].timestamp(),
        )
        for url, entry in objects.items()
    }
    if place in sources and not place.endswith("/"):
        return [sources[place]]
    parents = {url.rpartition("/")[0] for url in objects if "/_delta_log/" not in url}
    above = {parent[: slash.start()] for parent in parents for slash in re.finditer("/|$", parent)}
    # A folder named COLUMN=VALUE lies within a table, and there may be thousands of them.
    roots = [folder for folder in above if len(folder) > len("s3://") and "=" not in folder.rpartition("/")[2]]
    folders.refuse_logged_tables(sorted(roots), _holds_objects)
    listed = folders.listing({url: entry["Size"] for url, entry in objects.items()}, PurePosixPath(place))
    return _tables_among(sources, listed, place, config)


def _holds_objects(folder: str, pattern: str) -> bool:
    with suppress(InputError):  # the right to list may end below this folder
        return bool(s3.objects(f"{folder}/{pattern}"))
    return False


def _tables_among(sources: dict[str, Source], listed: folders.Listing, place: str, config: Config) -> list[Source]:
    """The listed files that are tables. One with an unusual name is, if it shares columns with the others."""
    columns = {file: _columns_of(sources[file], config) for file in listed.unusual}
    if columns:
        usual = sources[listed.tables[0]].open(config).positions.keys() if listed.tables else None
        shared = set(usual or max(columns.values(), key=list(columns.values()).count))
        columns = {file: found for file, found in columns.items() if len(found & shared) > 1}
    read = sorted([*listed.tables, *columns])
    left_out = tuple(sorted({*listed.left_out, *listed.unusual} - columns.keys()))
    if not read:
        others = f" These files are hidden, empty or no tables: {quoted(left_out)}." if left_out else ""
        raise InputError(f"{redacted(place)}: no such table. Check the path.{others}")
    return [replace(sources[read[0]], left_out=left_out), *(sources[file] for file in read[1:])]


def _columns_of(source: Source, config: Config) -> set[str]:
    """The keys of a file's columns; none if it is no table. One that starts like a table but is damaged is refused."""
    try:
        return set(source.open(config).positions)
    except InputError:
        start = source.start() if source.is_file else b""
        if start.startswith(BINARY_TABLES) or compression.decompressor(start):
            raise
        return set()


def named_tables(given: Any) -> list[str]:
    """Tables given in Python, as a command line would name them. Frames have no name."""
    named = [(prefix, table) for prefix, table in _listed(given) if isinstance(table, str | os.PathLike)]
    return [(f"{prefix}=" if prefix else "") + os.fspath(table) for prefix, table in named]


def _listed(given: Any) -> list[tuple[Any, Any]]:
    """Each table that is given, after the word for its partition or None."""
    pairs = given.items() if isinstance(given, Mapping) else [(None, given)]
    return [
        (prefix, table)
        for prefix, tables in pairs
        for table in (tables if isinstance(tables, list | tuple) else [tables])
    ]
