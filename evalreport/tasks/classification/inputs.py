"""What the classifiers share in reading a table: its classes, and each model's probabilities."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar

from evalreport.core import limits
from evalreport.core.errors import InputError, quoted, refuse
from evalreport.core.messages import Text, say, some
from evalreport.core.roles import LABEL, PREDICTION, PROBA, SCORE, Role, flag_of
from evalreport.data.model import ROUNDING, Model
from evalreport.ingest.cells.lists import split_item_name
from evalreport.ingest.cells.names import MISSING_WORDS, merged_spellings
from evalreport.ingest.columns.roles import Roles
from evalreport.ingest.inputs import Fit, TaskInputs, given_options, model_indices
from evalreport.ingest.outcomes import Outcomes, predicts_fractions_for_two_labels
from evalreport.ingest.profiling.bounds import too_many
from evalreport.tasks.classification.class_names import NameComparison
from evalreport.tasks.classification.classes import Classes
from evalreport.tasks.classification.options import AnswerOptions
from evalreport.tasks.classification.probability_columns import (
    ProbabilityColumns,
    match_probabilities,
    numbered_where_unclear,
    shared_name,
)
from evalreport.tasks.classification.refusals import refusal_notes, unanswered_labels, without_refusals
from evalreport.tasks.classification.spellings import cased_words


class ClassificationInputs(TaskInputs):
    """The base of the tasks whose outcomes are classes."""

    outcomes = Outcomes.CLASSES
    surest_fit = Fit.CERTAIN
    examples: ClassVar[Mapping[str, Any]] = {"claim": {"accuracy": 0.91}, "require": ["accuracy>baseline"]}
    beside_refusals: ClassVar[tuple[str, ...]] = ()  # those of the task's first group of options that suit --abstain

    @property
    def abstain(self) -> bool:
        return self.table.config.of(AnswerOptions).abstain

    @property
    def stated_classes(self) -> list[str]:
        """Classes that the user names, and that are classes even if no label has them."""
        return []

    def fit_of_outcomes(self) -> Fit:
        return Fit.CERTAIN if self.abstain else super().fit_of_outcomes()

    @property
    def usable_roles(self) -> Roles:
        """The roles in which to look for classes and their probabilities. Refusals come with no scores."""
        roles = self.table.roles
        return roles.only(role for role in roles.columns if role.kind not in (SCORE, PROBA)) if self.abstain else roles

    @property
    def passed_over(self) -> frozenset[Role]:
        """The scores and probabilities that were found by their names, and that --abstain leaves unread."""
        return frozenset(self.table.roles.of(SCORE, PROBA) if self.abstain else ())

    @cached_property
    def classes(self) -> Classes:
        """The classes of the labels and the predictions."""
        table, config, label = self.table, self.table.config, Role(LABEL)
        predictions = self.usable_roles.of(PREDICTION)
        for role in (label, *predictions):
            if table.was_read_as_numbers(role):
                raise InputError(
                    f"{table.place(role)} holds fractions, or more than {limits.CLASSES:,} distinct values, the limit "
                    f"for classes. {self._advice_on_fractions()}"
                )
        labels, predicted = table.words(label), [table.words(role) for role in predictions]
        if self.abstain:
            labels.update(unanswered_labels(table))
        first = predicted[0] if predicted else Counter[str]()
        cased = cased_words(labels, first, config.proba, config.letter_case, table.place(label))
        classes = Classes.of(labels, predicted, table.roles.layout.class_prefix, cased)
        if self.abstain:
            classes = without_refusals(classes, predicted, self.stated_classes)
        if len(classes.shown) > limits.CLASSES:
            raise InputError(too_many(table.name, LABEL, table.roles.columns[label]))
        if not classes.labelled and any(rows == 0 for rows in table.profile.words.get(label, Counter()).values()):
            raise InputError(f"{table.place(label)}, or the model's output, is empty on every row. Fill both.")
        return classes

    def _advice_on_fractions(self) -> str:
        if self.abstain:
            return "--abstain is for predicted classes. Drop it: a row with no output is then excluded, and counted."
        if self.stated_classes:
            return (
                "If each value is a class of --class-order, pass --task multiclass. Otherwise round the values to the "
                "classes, or drop it and pass --task regression."
            )
        return "Is it an id or an amount? Check --label, --prediction and --task."

    @cached_property
    def probabilities(self) -> ProbabilityColumns:
        return match_probabilities(self.classes, self.usable_roles, self.table.name)

    def looks_binary(self) -> bool:
        """Whether the table has one score a row, or at most two classes."""
        if self.table.roles.stated(SCORE) or predicts_fractions_for_two_labels(self.table):
            return True
        try:
            return len(self.probabilities.classes.shown) <= 2
        except InputError:  # whichever classifier binds the table raises it again
            return False

    def class_notes(self) -> list[Text]:
        """Notes on how the classes were read. Refuses predictions that name them differently from the labels."""
        classes, table = self.classes, self.table
        predictions = self.usable_roles.of(PREDICTION)
        if self.abstain:
            self._refuse_unfit_for_refusals()
            notes = refusal_notes(table, classes, self.stated_classes)
            if unused := [table.roles.columns[role] for role in table.roles.of(SCORE, PROBA)]:
                notes.append(say("Not used, since a refusal has no score: {names}.", names=some(unused)))
        else:
            notes = NameComparison(table, classes, predictions[0]).notes() if predictions else []
        if not table.roles.layout.class_prefix and (merged := merged_spellings(classes.keys)):
            notes.append(say("Spellings that are read as one class: {names}.", names=some(merged)))
        if classes.cased and not table.config.letter_case:
            notes.append(say("Classes that differ only in letter case are kept apart."))
        if odd := [name for key, name in classes.shown.items() if key in MISSING_WORDS - {"none"}]:
            notes.append(say("Taken as a class, and not as a missing value: {names}.", names=some(odd)))
        return notes

    def _refuse_unfit_for_refusals(self) -> None:
        table, config = self.table, self.table.config
        if not table.roles.has(PREDICTION):
            raise InputError(
                f"--abstain is about stored predictions, and {table.name} has none. Pass --prediction, or drop "
                "--abstain: a row with no score is then excluded, and counted."
            )
        given = [kind.name for kind in (SCORE, PROBA) if getattr(config, kind.name)]
        given += [name for name in given_options(config, self.task.options[:1]) if name not in self.beside_refusals]
        refuse(
            f"{flag_of(name)} does not go with --abstain, since a refusal has no score and no stated cost. Drop one of "
            "them; --where can keep the answered rows."
            for name in given
        )

    def column_names(self, columns: Mapping[str, Role]) -> list[str]:
        return [self.table.roles.columns[role] for role in columns.values()]

    def has_negative_values(self, columns: Mapping[str, Role]) -> bool:
        """Whether one model's columns for two or more classes go below zero, as logits do."""
        extents = self.table.profile.extents
        return len(columns) > 1 and any(extents[role].low < -ROUNDING for role in columns.values())

    def are_named_as_logits(self, columns: Mapping[str, Role]) -> bool:
        """Whether each column is called a logit, or is an item of a list."""
        return all("logit" in name.casefold() or split_item_name(name) for name in self.column_names(columns))

    def softmax_note(self, columns: Mapping[str, Role]) -> Text:
        names = some(self.column_names(columns), 2)
        return say("Read as logits, which softmax turns into probabilities: {names}.", names=names)

    def models(self, sources: Mapping[Role, Role]) -> list[Model]:
        """The models. Of several with probabilities, each is named after its prediction or else its columns."""
        models = [self.model(index, sources) for index in model_indices(sources)]
        roles = self.usable_roles
        if roles.model_names or len(model_indices(roles.of(SCORE, PROBA))) < 2:
            return models
        for index, columns in self.probabilities.by_model.items():
            name = roles.columns.get(Role(PREDICTION, index)) or shared_name(self.column_names(columns))
            models[index] = replace(models[index], name=name)
        return numbered_where_unclear(models)

    def third_class_error(self) -> InputError:
        """The error for a table with too many classes for a score, which points at the likeliest stray."""
        table, classes = self.table, self.probabilities.classes
        strays = [
            (role, raw)
            for role in self.usable_roles.of(PREDICTION)
            for raw in table.words(role)
            if raw in classes.keys and classes.keys[raw] not in classes.labelled
        ]
        if strays and len(classes.labelled) <= 2:
            role, raw = strays[0]
        else:
            labels = table.words(Role(LABEL))
            role, raw = Role(LABEL), min((raw for raw in labels if raw in classes.keys), key=labels.__getitem__)
        what = (
            f"is one of {len(classes.shown):,} classes ({quoted(classes.names, 5)}), and a binary audit has two. "
            "Correct it or --label, or pass it as --no-label; or pass --task multiclass, with --prediction or --proba"
        )
        if role.kind == PREDICTION:
            what += ". If the model declined to answer there, pass --abstain"
        return InputError(next(table.locator.messages([table.locator.first(role, raw, what)])))
