"""The columns that --feature names, one by one or by a pattern."""

from collections.abc import Mapping
from dataclasses import replace
from fnmatch import fnmatchcase

import polars as pl

from evalreport.core import limits
from evalreport.core.config import Config
from evalreport.core.errors import InputError, refuse, suggestion
from evalreport.core.roles import FEATURE, LABEL, SLICE, TIME, Role
from evalreport.ingest.cells.names import column_key
from evalreport.ingest.columns.roles import Roles


def with_features(roles: Roles, heads: Mapping[str, pl.Series], table: str, config: Config) -> Roles:
    """The roles with the features added, in order of name. A pattern passes over the label, outputs and keys."""
    if not config.feature:
        return roles
    by_key = {column_key(name): name for name in heads}
    taken = roles.only(role for role in roles.columns if role.kind not in (SLICE, TIME)).column_keys
    free = [name for key, name in by_key.items() if key not in taken and not heads[name].dtype.is_nested()]
    names, problems = set[str](), []
    for given in config.feature:
        if column_key(given) == column_key(roles.columns[Role(LABEL)]):
            problems.append(f"{table}: {given!r} is the label, so it cannot be a --feature. Name the model's inputs.")
        elif column_key(given) in by_key:
            names.add(given if given in heads else by_key[column_key(given)])
        elif matches := [name for name in free if fnmatchcase(name.casefold(), given.casefold())]:
            names.update(matches)
        else:
            problems.append(f"{table}: no column matches {given!r}, given as --feature. {suggestion(given, heads)}")
    refuse(problems)
    refuse(
        f"--categorical and --numeric say how to read a slice or a feature, and {name!r} is neither. Check its name."
        for name in (*config.categorical, *config.numeric)
        if name not in names and name not in config.slice_columns
    )
    if len(names) > limits.FEATURES:
        raise InputError(
            f"{table}: --feature names {len(names):,} columns; the limit is {limits.FEATURES}. Name fewer."
        )
    features = {Role(FEATURE, index=index): name for index, name in enumerate(sorted(names))}
    return replace(roles, columns=roles.columns | features)
