"""Writes a first config for a table: what was found in it, and the other options as comments."""

import json
import os
from pathlib import Path
from typing import Any

import numpy as np
import tomlkit

from evalreport.core.config import config_model, configured
from evalreport.core.config_file import PATH_OPTIONS
from evalreport.core.errors import InputError
from evalreport.core.messages import printable
from evalreport.core.partitions import split_partition
from evalreport.core.roles import NO_COLUMN, ROW_KINDS
from evalreport.core.task import task_named, tasks
from evalreport.ingest.load import Loader
from evalreport.ingest.schema.detection import inputs_of
from evalreport.ingest.sources.search import find_sources
from evalreport.provenance import stored_options
from evalreport.report.files import FORMATS, STANDARD_OUTPUT, write_all

_SHARED_EXAMPLES: dict[str, Any] = {
    "label": "outcome", "prediction": "predicted", "partition": "split", "id": "row_id", "entity": "customer_id",
    "time": "date", "slice": ["region"], "fail_on": "error", "title": "Model review", "reviewers": ["Model risk"],
    "output": ["report.pdf", "report.html"],
}  # fmt: skip


def write_starter(options: dict[str, Any], target: str) -> str:
    """Writes the config to a new file, unless the target is standard output, and returns its text."""
    if target != STANDARD_OUTPUT and os.path.lexists(target):
        raise InputError(f"{target}: exists already, and is left as it is. Name another file with -o.")
    if Path(target).suffix.lower().removeprefix(".") in FORMATS:
        raise InputError(f"{target}: init writes a config, not a report. Name a .toml file with -o.")
    config = configured(options)
    loader = Loader(find_sources(config), config)
    found = stored_options(config)
    found.pop("config", None)
    remarks = [
        "Run it with: evalreport audit --config " + ("FILE" if target == STANDARD_OUTPUT else Path(target).name),
        f"Columns: {json.dumps(loader.tables.first.columns[:60], ensure_ascii=False)[1:-1]}",
    ]
    try:
        with np.errstate(all="ignore"):
            found = _inferred(loader) | found
    except InputError as error:
        remarks += ["", "Still to settle:", *str(error).splitlines()]
    folder = Path() if target == STANDARD_OUTPUT else Path(target).parent
    found |= {name: _relative(found[name], folder) for name in PATH_OPTIONS if name in found}
    examples = _examples(found.get("task"))
    lines = [f"# {printable(remark)}".rstrip() for remark in remarks]  # a comment can hold no control character
    fields = config_model().model_fields
    for name in fields:
        if name in found:
            lines += ["", f"# {fields[name].description}", _setting(name, found[name])]
    lines += ["", "", "# More that you may want to set. `evalreport audit --help` lists every option."]
    for name in fields:
        if name in examples and name not in found:
            lines += ["", f"# {fields[name].description}", f"# {_setting(name, examples[name])}"]
    text = "\n".join(lines) + "\n"
    if target != STANDARD_OUTPUT:
        write_all({Path(target): text.encode()})
    return text


def _inferred(loader: Loader) -> dict[str, Any]:
    """The options that state what ingest found in the tables."""
    data, roles = loader.load(), loader.roles
    guessed = {role: roles.columns[role] for role in roles.inferred}
    columns = {role.kind.name: roles.columns[role] for role in roles.of(*ROW_KINDS)}
    if columns["label"] == NO_COLUMN:
        del columns["label"]
    if roles.id_scope:  # the id was not a column of its own
        del columns["id"]
    return {"task": data.task.name} | columns | data.binding.as_options(guessed)


def _examples(task: str | None) -> dict[str, Any]:
    """Values to show for the options that are not set: those of this task, or of every task while it is open."""
    examples = dict(_SHARED_EXAMPLES)
    for candidate in [task_named(task)] if task else tasks().values():
        examples = dict(inputs_of(candidate).examples) | examples
    return examples


def _relative(value: str | list[str], folder: Path) -> str | list[str]:
    """Paths as a config in this folder must give them."""
    if isinstance(value, list):
        return [str(_relative(item, folder)) for item in value]
    partition, path = split_partition(value)
    if "://" in value or value == "-":
        return value
    return (f"{partition}=" if partition else "") + os.path.relpath(path, folder)


def _setting(name: str, value: Any) -> str:
    """One line of TOML."""
    line = f"{name} = {_inline(value).as_string()}"
    try:
        line.encode()
    except UnicodeEncodeError:
        raise InputError(f"{name}: {value!r} is not UTF-8, so a config cannot hold it. Rename it.") from None
    return line


def _inline(value: Any) -> tomlkit.items.Item:
    """Tables are inline, since a [header] would take in every line below it. TOML has no null: it is written as ""."""
    if isinstance(value, dict):
        table = tomlkit.inline_table()
        table.update({key: _inline(item) for key, item in value.items()})
        return table
    if isinstance(value, list):
        array = tomlkit.array()
        array.extend(map(_inline, value))
        return array
    return tomlkit.item("" if value is None else value)
