"""How a multilabel audit recognises and reads its table."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from itertools import chain
from typing import Any, ClassVar

import numpy as np

from evalreport.core import limits
from evalreport.core.config import Config
from evalreport.core.errors import InputError, quoted, refuse, suggestion
from evalreport.core.messages import Text, say, some
from evalreport.core.options import EVERY_MODEL
from evalreport.core.roles import LABEL, PREDICTION, PROBA, Role, RoleKind
from evalreport.data.model import ROUNDING, Model, Scale
from evalreport.data.moments import Extent
from evalreport.ingest.cells.lists import split_item_name
from evalreport.ingest.cells.names import MISSING_WORDS, class_key, column_key, spellings
from evalreport.ingest.cells.sets import are_joined_ids, is_bracketed, items_of, separator_of
from evalreport.ingest.columns.roles import Roles
from evalreport.ingest.inputs import Fit, TaskInputs, model_indices
from evalreport.ingest.outcomes import Outcomes
from evalreport.tasks.binary.options import BinaryOptions
from evalreport.tasks.classification.probability_columns import numbered_where_unclear, shared_name
from evalreport.tasks.multilabel.binding import Mark, MultilabelBinding, prediction_key, truth_key
from evalreport.tasks.multilabel.cells import Cells, commonest_cells
from evalreport.tasks.multilabel.columns import TAG, TAG_PREDICTION, YES, Heads, with_tag_columns


class MultilabelInputs(TaskInputs):
    outcomes = Outcomes.CLASSES
    outputs = (PREDICTION, PROBA)
    examples: ClassVar[Mapping[str, Any]] = {"claim": {"f1_micro": 0.71}, "require": ["f1_macro>baseline"]}

    @classmethod
    def recognised(cls, heads: Heads, config: Config, roles: Roles) -> Roles:
        return with_tag_columns(heads, config, roles)

    def fit(self) -> Fit:
        if self.table.roles.of(TAG, TAG_PREDICTION):
            return Fit.DECISIVE
        cells = [cell for cell in commonest_cells(self.table, [Role(LABEL)]) if class_key(cell) not in MISSING_WORDS]
        if self.table.is_numeric(Role(LABEL)):
            return Fit.DECISIVE if are_joined_ids(cells) else Fit.NONE
        lists = [items_of(cell, ",") for cell in cells]
        are_lists = all(map(is_bracketed, cells)) and len(set(map(len, lists))) > 1
        return Fit.DECISIVE if are_lists or separator_of(cells) else Fit.NONE

    def bind(self) -> MultilabelBinding:
        table, roles, labels = self.table, self.table.roles, self._labels
        if not 1 < len(labels) <= limits.CLASSES:
            raise InputError(
                f"{table.place(Role(LABEL))} holds {len(labels):,} distinct labels, and a multilabel audit has from 2 "
                f"to {limits.CLASSES:,}. Check --label and --task."
            )
        sources = {role: role for role in roles.of(LABEL, PREDICTION)}
        marks = self._marks(TAG.name, self._per_label(TAG, 0), Role(LABEL), [truth_key(n) for n in range(len(labels))])
        models, logits = [], []
        for index in model_indices([*roles.of(PREDICTION), *self._probability_roles]):
            columns = self._per_label(PROBA, index)
            self._require_every_label(PROBA.name, columns)
            bound = {Role(PROBA, index, code): source for code, source in columns.items()}
            sources |= bound
            model = self._model(index, bound)
            if model.prediction:
                keys = [prediction_key(model, code) for code in range(len(labels))]
                marks |= self._marks(
                    "tag-prediction", self._per_label(TAG_PREDICTION, index), Role(PREDICTION, index), keys
                )
            if self._are_logits(list(columns.values())):
                logits += [role.key for role in bound]
            models.append(model)
        models = numbered_where_unclear(models) if len(models) > 1 else models
        refuse(self._idle_thresholds(models))
        empty_codes = dict.fromkeys(self._cells.empty_means_none, len(self._cells.codes))
        return MultilabelBinding(
            sources=sources,
            models=models,
            classes=list(labels.values()),
            codes=self._cells.codes,
            empty_codes=empty_codes,
            notes=list(self._notes(bool(logits))),
            marks=marks,
            logits=logits,
            labels_of=roles.proba_classes,
        )

    @cached_property
    def _cells(self) -> Cells:
        return Cells(self.table)

    # Labels

    @cached_property
    def _labels(self) -> dict[str, str]:
        """How each label is shown, by its key and in the order of its code."""
        roles = self.table.roles
        names = Counter(
            chain.from_iterable(items for column in self._cells.items.values() for items in column.values())
        )
        named = [*self._cells.flag_roles, *roles.stated(PROBA)]
        known = set(map(column_key, names))
        for name in (roles.proba_classes[role] for role in named):
            names[name] += column_key(name) not in known
        return spellings(+names)

    @cached_property
    def _code_by_name(self) -> dict[str, int]:
        """By a label's key, and by the key of a column's name."""
        by_key = {key: code for code, key in enumerate(self._labels)}
        return {column_key(key): code for key, code in by_key.items()} | by_key

    def _code_of(self, name: str) -> int | None:
        return self._code_by_name.get(class_key(name), self._code_by_name.get(column_key(name)))

    @cached_property
    def _probability_roles(self) -> list[Role]:
        """Guessed columns count if they are named for a label, and are no items of the predicted list."""
        roles = self.table.roles
        predictions = {roles.columns[role] for role in roles.of(PREDICTION)}
        items = {role: split_item_name(roles.columns[role]) for role in roles.of(PROBA)}
        free = (role for role, item in items.items() if not (item and item.column in predictions))
        return [role for role in free if self._code_of(roles.proba_classes[role]) is not None]

    def _per_label(self, kind: RoleKind, model: int) -> dict[int, Role]:
        """One model's columns of a kind, by the label's code."""
        roles, found = self.table.roles, dict[int, Role]()
        for role in self._probability_roles if kind == PROBA else roles.of(kind):
            code = self._code_of(roles.proba_classes[role])
            if role.model == model and code is not None and found.setdefault(code, role) != role:
                both = quoted([roles.columns[found[code]], roles.columns[role]])
                raise InputError(f"{self.table.name}: the columns {both} are for one label. Pick one with {kind.flag}.")
        return dict(sorted(found.items()))

    def _require_every_label(self, option: str, columns: Mapping[int, Role]) -> None:
        lacking = [name for code, name in enumerate(self._labels.values()) if code not in columns]
        if columns and lacking:
            raise InputError(
                f"{self.table.name}: some labels have a column for --{option}, and {quoted(lacking)} none. Pass "
                f"--{option} LABEL=COL for every label, spelled as in the labels."
            )

    def _marks(self, option: str, columns: Mapping[int, Role], whole: Role, keys: list[str]) -> dict[str, Mark]:
        """Where to read each label: in a column of its own, or else in the column of whole sets."""
        self._require_every_label(option, columns)
        if columns:
            yes = np.array([code for cell, code in self._cells.codes.items() if class_key(cell) in YES], int)
            return {keys[code]: Mark(role.key, yes) for code, role in columns.items()}
        cells_with = defaultdict[str, list[int]](list)  # by a label as it is spelled
        for cell, items in self._cells.items[whole].items():
            for item in items:
                cells_with[item].append(self._cells.codes[cell])
        members: list[list[int]] = [[] for _ in keys]
        for item, cells in cells_with.items():
            if (code := self._code_of(item)) is not None:
                members[code] += cells
        return {key: Mark(whole.key, np.array(found, int)) for key, found in zip(keys, members, strict=True)}

    # Models

    def _model(self, index: int, probabilities: Mapping[Role, Role]) -> Model:
        roles, prediction = self.table.roles, Role(PREDICTION, index)
        named_after = [role for role in roles.of(TAG_PREDICTION) if role.model == index]
        named_after = named_after or ([prediction] if prediction in roles.columns else list(probabilities.values()))
        after_columns = shared_name([roles.columns[role] for role in named_after]) or "model"
        model = Model(
            name=roles.model_names[index] if roles.model_names else after_columns,
            probabilities={role.index: role.key for role in probabilities},
            scale=Scale(Extent(), float32=any(role in self.table.profile.float32 for role in probabilities.values())),
            index=index,
        )
        return replace(model, prediction=prediction.key) if prediction in roles.columns else model

    def _are_logits(self, columns: list[Role]) -> bool:
        is_named = all("logit" in self.table.roles.columns[role].casefold() for role in columns)
        return is_named and any(self.table.extent(role).low < -ROUNDING for role in columns)

    def _idle_thresholds(self, models: list[Model]) -> Iterator[str]:
        options, labels = self.table.config.of(BinaryOptions), list(self._labels.values())
        names = [model.name for model in models]
        known = {EVERY_MODEL, *names, *labels, *(f"{name}/{label}" for name in names for label in labels)}
        for key in options.threshold.keys() - known:
            yield f"--threshold names {key!r}, which is no label or model. {suggestion(key, [*labels, *names])}"
        for option in self.task.borrowed_options:
            if getattr(options, option) and option != "threshold_chosen_on" and not models[0].probabilities:
                yield f"--{option.replace('_', '-')} needs each label's scores, and there are none. Pass --proba."

    def _notes(self, has_logits: bool) -> Iterator[Text]:
        if self._cells.separator and not self.table.config.task:
            yield say(
                "Cells are read as sets of labels, parted by {mark:q}. To take each as one class, pass --task "
                "multiclass.",
                mark=self._cells.separator,
            )
        if names := [self.table.roles.columns[role] for role in self._cells.empty_means_none]:
            yield say("An empty cell is read as a row with no label, in {names}.", names=some(names))
        if has_logits:
            yield say("The scores are read as logits, which the logistic function turns into probabilities.")
