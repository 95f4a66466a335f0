"""Finds a column for each label: those that the options name, or pairs such as `label_news` and `prob_news`."""

import re
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import polars as pl

from evalreport.core.config import Config
from evalreport.core.errors import InputError, quoted, refuse, suggestion
from evalreport.core.roles import LABEL, PREDICTION, PROBA, SCORE, Reading, Role, RoleKind
from evalreport.ingest.cells.keys import to_text
from evalreport.ingest.cells.lists import item_name, list_length
from evalreport.ingest.cells.names import MISSING_WORDS, TWO_CLASS_WORDS, class_key, column_key
from evalreport.ingest.cells.sets import are_lists_of_names, is_bracketed, items_of, lists_as_text
from evalreport.ingest.columns.layouts import LONE_NAMES, OTHER_PREDICTIONS
from evalreport.ingest.columns.roles import Roles
from evalreport.tasks.multilabel.options import MultilabelOptions

TAG = RoleKind("tag", Reading.OUTCOME, required=True, indexed=True)
TAG_PREDICTION = RoleKind("tag_prediction", Reading.OUTCOME, required=True, per_model=True, indexed=True)
YES, NO = ({pair.yes for pair in TWO_CLASS_WORDS}, {pair.no for pair in TWO_CLASS_WORDS} - {"-1"})

_TRUTH = "y_true|true_label|labels?|true|truth|target|actual|gold|y"
_OUTPUT = (
    "y_pred_proba|y_score|y_proba?|y_pred|pred_proba?|probability|proba?|scores?|logits?|predicted|prediction|pred|p"
)
_MOST_FLAG_SPELLINGS = 8
Heads = Mapping[str, pl.Series]


def with_tag_columns(heads: Heads, config: Config, roles: Roles) -> Roles:
    """The roles with a column for each label. The first of those also stands as the label, or as the prediction."""
    options = config.of(MultilabelOptions)
    truths, predictions, is_stated = options.tag, options.tag_prediction, bool(options.tag)
    keys = set(map(column_key, heads))
    named = [*truths.values(), *(name for names in predictions.values() for name in _listed(names))]
    refuse(
        f"The table has no column {name!r}, given for a label. {suggestion(name, heads)}"
        for name in named
        if column_key(name) not in keys
    )
    if is_stated and config.label not in (None, *truths.values()):
        raise InputError("--tag names the true outcome label by label, and --label names it too. Drop one of the two.")

    has_outputs = bool(predictions or roles.of(SCORE, PREDICTION, PROBA))
    outputs = {} if has_outputs else _by_label(heads, _OUTPUT)
    if not (truths or config.label or config.labels or config.unlabelled):
        truths = _guessed_truths(heads, config, [*outputs, *predictions, *config.proba])
    if not truths and not predictions:
        return _with_lists(heads, config, roles)

    added = {Role(TAG, index=index): pair for index, pair in enumerate(truths.items())}
    for index, (label, names) in enumerate(predictions.items()):
        added |= {Role(TAG_PREDICTION, model, index): (label, name) for model, name in enumerate(_listed(names))}
    guessed = set() if is_stated else {role for role in added if role.kind == TAG}
    outputs_by_key = {column_key(label): names for label, names in reversed(outputs.items())}
    for index, label in enumerate(truths):
        columns = outputs_by_key.get(column_key(label), [])
        for name in columns:
            role = Role(TAG_PREDICTION if _holds_flags(heads[name]) and _is_decision(name, label) else PROBA, 0, index)
            if role in added:
                raise InputError(f"The columns {quoted(columns)} could each be for {label!r}. Pick one with --proba.")
            added[role] = (label, name)
            guessed.add(role)

    firsts = {
        Role(LABEL) if role.kind == TAG else Role(PREDICTION, role.model): name
        for role, (_, name) in reversed(added.items())
        if role.kind != PROBA
    }
    return replace(
        roles,
        columns=roles.columns | firsts | {role: name for role, (_, name) in added.items()},
        proba_classes=roles.proba_classes | {role: label for role, (label, _) in added.items()},
        inferred=roles.inferred | guessed,
    )


def _listed(names: str | list[str]) -> list[str]:
    return [names] if isinstance(names, str) else names


def _by_label(heads: Heads, words: str) -> dict[str, list[str]]:
    """The columns whose names start with one of the words, or else end with one, by the rest of the name."""
    for pattern in (rf"(?:{words})[_. -](.+)", rf"(.+?)[_. -](?:{words})"):
        found: dict[str, list[str]] = {}
        for name in heads:
            if match := re.fullmatch(pattern, name, re.IGNORECASE):
                found.setdefault(match[1], []).append(name)
        if len(found) > 1:
            return found
    return {}


def _is_decision(name: str, label: str) -> bool:
    """Whether a column is named as a prediction, and not as a score, whatever its label is called."""
    return not re.search("prob|score|logit", name.replace(label, "", 1).casefold())


def _holds_flags(cells: pl.Series) -> bool:
    """Whether the cells say yes or no. The last may be a total."""
    cells = cells.head(max(len(cells) - 1, 2))
    if cells.dtype.is_nested() or cells.n_unique() > _MOST_FLAG_SPELLINGS:
        return False
    return set(map(class_key, to_text(cells).drop_nulls().unique())) <= YES | NO | MISSING_WORDS


def _usual_label(heads: Heads, config: Config) -> str | None:
    """The one column that --label names, or that is named as labels usually are."""
    if config.label:
        return next((name for name in heads if column_key(name) == column_key(config.label)), None)
    return next((name for name in heads if re.fullmatch("|".join(LONE_NAMES.label), column_key(name))), None)


def _guessed_truths(heads: Heads, config: Config, with_outputs: list[str]) -> dict[str, str]:
    """Each label's column of 0 and 1, where two or more labels have outputs and no one column is the label."""
    if len(with_outputs) < 2 or _usual_label(heads, config):
        return {}
    wanted = set(map(column_key, with_outputs))
    outputs = {name for names in _by_label(heads, _OUTPUT).values() for name in names}
    free = {name: cells for name, cells in heads.items() if name not in outputs}
    truths = {label: names[0] for label, names in _by_label(free, _TRUTH).items()}
    if len(wanted.intersection(map(column_key, truths))) < 2:
        truths = {name: name for name in _run_of(list(free), wanted)}
    truths = {label: name for label, name in truths.items() if column_key(label) in wanted or _holds_flags(heads[name])}
    flags = [to_text(heads[name]) for name in truths.values() if _holds_flags(heads[name])]
    if len(flags) < max(2, len(truths) / 2) or len(set(map(len, flags))) > 1:
        return {}
    return truths if config.task or not _have_one_yes_a_row(flags) else {}


def _run_of(names: list[str], wanted: set[str]) -> list[str]:
    """The columns with a wanted key, and those between them that are not named after one: labels with no output."""
    keys = list(map(column_key, names))
    places = [place for place, key in enumerate(keys) if key in wanted]
    between = range(places[0], places[-1] + 1) if places else ()
    return [names[at] for at in between if keys[at] in wanted or not any(label in keys[at] for label in wanted)]


def _have_one_yes_a_row(columns: list[pl.Series]) -> bool:
    """As the columns of a multiclass task's one-hot labels do."""
    yeses = np.sum([[class_key(cell or "") in YES for cell in cells.head(200)] for cells in columns], axis=0)
    return bool((yeses == 1).all())


def _holds_lists(cells: pl.Series, of_whole_numbers: bool = False) -> bool:
    if are_lists_of_names(cells):
        cells = lists_as_text(cells)
    sample = cells.drop_nulls().head(50).to_list() if cells.dtype == pl.String else []
    items = (item for cell in sample for item in items_of(cell, ","))
    are_whole = not of_whole_numbers or all(re.fullmatch(r"\d+(\.0?)?", item) for item in items)
    return bool(sample) and all(map(is_bracketed, sample)) and are_whole


def _with_lists(heads: Heads, config: Config, roles: Roles) -> Roles:
    """Beside lists of labels, a list of whole numbers is a prediction, and a score's list has an item a label."""
    label = _usual_label(heads, config)
    if not (label and _holds_lists(heads[label])):
        return roles
    roles = roles if config.label else roles.with_guess(Role(LABEL), label)
    usual = [name for name in heads if re.fullmatch(f"{LONE_NAMES.prediction}|{OTHER_PREDICTIONS}", column_key(name))]
    if len(usual) == 1 and not roles.of(SCORE, PREDICTION, PROBA) and _holds_lists(heads[usual[0]], True):
        roles = roles.with_guess(Role(PREDICTION), usual[0])
    for model, name in enumerate(config.prediction):
        if name in heads and _holds_lists(heads[name], of_whole_numbers=True):
            items = {item_name(name, index) for index in range(list_length(heads[name]))}
            kept = {role: column for role, column in roles.columns.items() if column not in items}
            roles = replace(roles, columns=kept | {Role(PREDICTION, model): name})
    scores = [name for name in heads if re.fullmatch(LONE_NAMES.score, column_key(name)) and list_length(heads[name])]
    if len(scores) != 1 or roles.of(SCORE, PROBA) or len(config.prediction) > 1:
        return roles
    added = {Role(PROBA, 0, index): item_name(scores[0], index) for index in range(list_length(heads[scores[0]]))}
    return replace(roles, columns=roles.columns | added, proba_classes={role: str(role.index) for role in added})
