"""What a result says about itself: the user's context, the options, the inputs, the versions and the command."""

import base64
import platform
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from evalreport.core.clock import now
from evalreport.core.config import Config, config_model
from evalreport.core.config_file import PATH_OPTIONS
from evalreport.core.errors import InputError
from evalreport.core.options import EVERY_MODEL, as_list
from evalreport.core.partitions import split_partition
from evalreport.core.redaction import masked_in_any_dialect, masked_query, redacted, short_paths
from evalreport.core.result import Context, Input, Provenance
from evalreport.core.roles import flag_of
from evalreport.core.version import VERSION
from evalreport.ingest.sources.source import dialect_of

_LOGO_BYTES = 300_000
_LOGO_TYPES = {".png": "png", ".jpg": "jpeg", ".jpeg": "jpeg", ".svg": "svg+xml"}
_NOT_STORED = {"output", "scheduler"}  # they change neither figures nor pages


def context_of(config: Config) -> Context:
    """What the user says of the model and the report, with the logo embedded."""
    fields = {name: getattr(config, name) for name in Context.model_fields}
    return Context(**fields | {"logo": config.logo and _embedded(Path(config.logo))})


def _embedded(logo: Path) -> str:
    if logo.suffix.lower() not in _LOGO_TYPES or not logo.is_file() or logo.stat().st_size > _LOGO_BYTES:
        raise InputError(f"{logo}: the logo must be a PNG, JPEG or SVG file of at most {_LOGO_BYTES // 1000} kB.")
    if not _is_image(logo):
        raise InputError(f"{logo}: the logo is damaged, or is not what its extension says. Export it again.")
    return f"data:image/{_LOGO_TYPES[logo.suffix.lower()]};base64,{base64.b64encode(logo.read_bytes()).decode()}"


def _is_image(logo: Path) -> bool:
    from xml.etree import ElementTree

    from PIL import Image

    try:
        if logo.suffix.lower() == ".svg":
            return ElementTree.parse(logo).getroot().tag.endswith("svg")
        with Image.open(logo) as image:
            image.load()
    except (OSError, ElementTree.ParseError, Image.DecompressionBombError):
        return False
    return True


def stored_options(config: Config) -> dict[str, Any]:
    """The options that differ from their defaults, without credentials."""
    options = config.model_dump(mode="json", exclude_defaults=True, exclude=_NOT_STORED)
    options |= {"tables": [*map(redacted, config.tables)]} if config.tables else {}
    return options | ({"labels": redacted(config.labels)} if config.labels else {})


def provenance_of(config: Config, inputs: list[Input]) -> Provenance:
    """Where a result came from, as a report may tell it: with no absolute path, and none of a query's values."""
    options = _with_short_paths(stored_options(config))
    if config.last_days or config.label_delay or any("{date" in table for table in config.tables):
        options["as_of"] = config.day.isoformat()
    for name, tables in (("query", config.tables), ("labels_query", [config.labels or ""])):
        if name in options:
            options[name] = _masked_for(tables, options[name])
    if config.where:
        options["where"] = masked_query(config.where, postgresql=True)
    names = short_paths(source.name for source in inputs)
    return Provenance(
        created=now().strftime("%Y-%m-%d %H:%M UTC"),
        inputs=[source.model_copy(update={"name": names[source.name]}) for source in inputs],
        config=options,
        versions={
            "evalreport": VERSION,
            "python": platform.python_version(),
            "polars": pl.__version__,
            "numpy": np.__version__,
        },
        command=command_of(options),
    )


def _masked_for(tables: list[str], query: str) -> str:
    """The query without its values, as the databases among these tables read it."""
    dialects = {dialect_of(split_partition(table)[1]) for table in tables}
    if dialects <= {"sqlite"} or dialects == {"postgresql"}:
        return masked_query(query, postgresql="postgresql" in dialects)
    return masked_in_any_dialect(query)


def _with_short_paths(options: dict[str, Any]) -> dict[str, Any]:
    shortened = dict(options)
    for name in options.keys() & {*PATH_OPTIONS, "config"}:
        given = options[name] if isinstance(options[name], list) else [options[name]]
        paths = [split_partition(item)[1].removeprefix("sqlite:///") for item in given]
        names = short_paths(paths)
        items = [item.removesuffix(path) + names[path] for item, path in zip(given, paths, strict=True)]
        shortened[name] = items if isinstance(options[name], list) else items[0]
    return shortened


def command_of(options: Mapping[str, Any]) -> str:
    """The command line for these options. Those that only a config file can hold need that file."""
    fields = config_model().model_fields
    words = ["evalreport", "audit", *options.get("tables", ["TABLE"])]
    for name, value in options.items():
        if fields[name].title is not None:
            words += _arguments(flag_of(name), value)
    if "config" in options and any(fields[name].title is None for name in options.keys() - {"tables", "config"}):
        words += ["--config", options["config"]]
    return shlex.join(words)


def _arguments(flag: str, value: Any) -> list[str]:
    """One option as it is typed."""
    if isinstance(value, bool):
        return [flag] if value else []
    if isinstance(value, dict):
        pairs = [(key, item) for key, items in value.items() for item in as_list(items)]
        value = [key if item is None else item if key == EVERY_MODEL else f"{key}={item}" for key, item in pairs]
    texts = [str(item).removesuffix(".0") if isinstance(item, float) else str(item) for item in as_list(value)]
    return [word for text in texts for word in (flag, text)]
