"""How a binary audit recognises its table, and finds each model's score."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, ClassVar

from evalreport.core.errors import InputError, refuse, suggestion
from evalreport.core.messages import Text, say, some
from evalreport.core.options import EVERY_MODEL
from evalreport.core.roles import LABEL, PREDICTION, PROBA, SCORE, Reading, Role, RoleKind, flag_of
from evalreport.data.model import Model
from evalreport.data.moments import Extent
from evalreport.ingest.columns.roles import Roles
from evalreport.ingest.inputs import Fit, given_options
from evalreport.ingest.outcomes import predicts_fractions_for_two_labels
from evalreport.ingest.profiling.profile import ParsedBlock
from evalreport.ingest.schema.decoders import Codes
from evalreport.tasks.binary.binding import NEGATIVE, POSITIVE, BinaryBinding, Stored, negative_column
from evalreport.tasks.binary.options import COSTS, BinaryOptions
from evalreport.tasks.classification.classes import Classes
from evalreport.tasks.classification.inputs import ClassificationInputs
from evalreport.tasks.top_k import TopOptions

_NEED_A_SCORE = ("score_direction", "min_recall", "min_precision", "max_flagged", "top_k", "grade")
_SUM_TOLERANCE = 0.011  # two probabilities that are rounded to two decimals may miss 1 by 0.01


@dataclass(frozen=True)
class _Score:
    """Where one model's score comes from."""

    column: Role
    stored: Stored = Stored.SCORE
    negative: Role | None = None  # the negative class's column, where the score is worked out from both
    note: Text | None = None


class BinaryInputs(ClassificationInputs):
    outputs = (SCORE, PREDICTION, PROBA)
    roles = tuple(RoleKind(name, Reading.NUMBER, required=True) for name in COSTS)
    beside_refusals = ("positive", "positive_name", "negative_name", "action")
    examples: ClassVar[Mapping[str, Any]] = {
        **ClassificationInputs.examples,
        "score": "probability",
        "positive": "yes",
        "threshold": 0.5,
        "threshold_chosen_on": "validation",
        "cost_fn": 100,
        "cost_fp": 10,
    }

    @property
    def options(self) -> BinaryOptions:
        return self.table.config.of(BinaryOptions)

    @property
    def stated_classes(self) -> list[str]:
        return [self.options.positive] if self.options.positive else []

    def fit(self) -> Fit:
        """Of its own options only --positive decides. Any other on a table of three classes is likelier a slip."""
        if self.options.positive:
            return Fit.CERTAIN
        fit = self.fit_of_outcomes()
        return fit if fit is not Fit.NONE and self.looks_binary() else Fit.NONE

    @cached_property
    def usable_roles(self) -> Roles:
        """The roles without a guessed prediction column that holds fractions, and so no classes."""
        table, roles, prediction = self.table, self.table.roles, Role(PREDICTION)
        if self.abstain or not predicts_fractions_for_two_labels(table):
            return super().usable_roles
        if prediction in roles.inferred and table.config.score:
            return roles.only(role for role in roles.columns if role != prediction)
        has_score = roles.has(SCORE) or (roles.has(PROBA) and roles.proba_is_certain)
        if prediction in roles.inferred and not has_score and table.extent(prediction).within(0, 1):
            return roles.only(role for role in roles.columns if role.kind not in (PREDICTION, PROBA))
        raise InputError(
            f"{table.place(prediction)} holds fractions beside a label of two classes. If they are scores, pass it as "
            "--score; if they are a regression, pass it as --prediction with --task regression."
        )

    def bind(self) -> BinaryBinding:
        notes = self.class_notes()
        if len(self.probabilities.classes.shown) > 2:
            raise self.third_class_error()
        classes = self.probabilities.classes.as_binary(self.options.positive, self.table.place(Role(LABEL)))

        scores = self._scores(classes)
        sources = {role: role for role in self.usable_roles.of(LABEL, PREDICTION)}
        for index, score in scores.items():
            sources[Role(SCORE, index)] = score.column
            if score.negative:
                sources[negative_column(index)] = score.negative
            if score.note and score.note not in notes:
                notes.append(score.note)
        models = [self._with_scale(model, scores.get(model.index)) for model in self.models(sources)]
        if models:
            self._refuse_options_without_a_score(models)
        matched = {role for columns in self.probabilities.by_model.values() for role in columns.values()}
        return BinaryBinding(
            sources=sources,
            models=models,
            classes=classes.names,
            codes=classes.code_by_spelling(),
            implied=self.passed_over | matched.difference(sources.values()),
            notes=notes,
            abstain=self.abstain,
            stored={index: score.stored for index, score in scores.items()},
        )

    def _scores(self, classes: Classes) -> dict[int, _Score]:
        """By the place of each model that has a score or probabilities."""
        roles = self.usable_roles
        scores = {role.model: self._from_score_column(role, classes) for role in roles.of(SCORE)}
        for index, columns in self.probabilities.by_model.items():
            scores[index] = self._from_probabilities(columns, classes)
        if not scores and self.table.roles.has(PREDICTION) and not roles.has(PREDICTION):
            scores[0] = _Score(Role(PREDICTION))  # its fractions are the scores
        return dict(sorted(scores.items()))

    def _from_score_column(self, role: Role, classes: Classes) -> _Score:
        if not self._holds_confidence(role, classes):
            return _Score(role)
        note = say(
            "The column {column:q} holds the predicted class’s probability, so its complement is taken on rows "
            "predicted negative.",
            column=self.table.roles.columns[role],
        )
        return _Score(role, Stored.CONFIDENCE, note=note)

    def _holds_confidence(self, score: Role, classes: Classes) -> bool:
        """Whether a guessed score is the predicted class's probability, as Weka's is and PyCaret's may be."""
        roles = self.usable_roles
        if score not in roles.inferred or not roles.has(PREDICTION) or roles.layout.confidence == "never":
            return False
        if roles.layout.confidence == "always":
            return True
        if not self.table.extent(score).within(0.5, 1):
            return False
        predictions = Codes(source=Role(PREDICTION), codes=classes.code_by_spelling(), names=classes.names)
        extents = self.table.rows.reduce(partial(_extent_by_prediction, score, predictions))
        predictions_are_its_cut = extents[POSITIVE] and extents[NEGATIVE].high < extents[POSITIVE].low
        return not predictions_are_its_cut

    def _from_probabilities(self, columns: dict[str, Role], classes: Classes) -> _Score:
        """The positive class's column is the score, once logits or votes have been turned into probabilities."""
        negative, positive = (columns.get(key) for key in classes.shown)
        if positive is None:
            note = say("Only the negative class’s probability is stored, so the score is its complement.")
            return _Score(next(iter(columns.values())), Stored.COMPLEMENT, note=note)
        if negative and self.has_negative_values(columns):
            return _Score(positive, Stored.LOGIT, negative, self.softmax_note(columns))
        if negative and not self._sum_to_one(negative, positive):
            note = say("The score is the positive class’s share of {names}.", names=some(self.column_names(columns)))
            return _Score(positive, Stored.VOTES, negative, note)
        return _Score(positive)

    def _sum_to_one(self, negative: Role, positive: Role) -> bool:
        """Whether two columns do so in the table's first block."""
        block = next(self.table.rows.blocks())
        sums = Extent.of(block.array(negative) + block.array(positive))
        return sums.within(1 - _SUM_TOLERANCE, 1 + _SUM_TOLERANCE)

    def _with_scale(self, model: Model, score: _Score | None) -> Model:
        if score is None:
            return model
        sign = -1 if self.options.score_direction == "lower" else 1
        keeps_its_digits = score.stored in (Stored.SCORE, Stored.CONFIDENCE)
        return replace(model, scale=replace(model.scale, sign=sign, float32=model.scale.float32 and keeps_its_digits))

    def _refuse_options_without_a_score(self, models: list[Model]) -> None:
        """Refuses options that bear on a score, or on a model, that the table does not have."""
        names = [model.name for model in models]
        if not models[0].score:
            refuse(
                f"{flag_of(name)} bears on one score a row, and there is none. Name it with --score."
                for name in given_options(self.table.config, [BinaryOptions, TopOptions])
                if name in _NEED_A_SCORE
            )
        refuse(
            f"--threshold names the model {name!r}, and there is none. {suggestion(name, names)}"
            for name in self.options.threshold
            if name not in (*names, EVERY_MODEL)
        )
        if self.options.threshold and not models[0].score:
            raise InputError("--threshold cuts a score, and there is none. Name the score column with --score.")


def _extent_by_prediction(score: Role, predictions: Codes, block: ParsedBlock) -> dict[int, Extent]:
    """The extent of a block's scores among the rows that are predicted as each class."""
    scores, predicted = block.array(score), predictions.read(block)
    return {code: Extent.of(scores[predicted == code]) for code in (NEGATIVE, POSITIVE)}
