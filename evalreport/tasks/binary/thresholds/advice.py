"""What following the recommended threshold would mean, in words. The report and the checks say the same."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from evalreport.core.messages import Text, amount, say, word
from evalreport.core.result import Alternative
from evalreport.tasks.binary.metrics import METRICS

_OBJECTIVES = {"f1": METRICS["f1"].title, "youden": word("Youden’s J")}
_BLANKET_RULES = {"all": word("flagging everybody"), "none": word("flagging nobody")}


@dataclass(frozen=True)
class Constraint:
    """An option that limits the choice of a threshold."""

    option: str
    metric: str
    sign: str

    def is_missed(self, policy: Alternative, limit: float) -> bool:
        value = policy.figures[self.metric].value
        return value is None or (value < limit if self.sign == "≥" else value > limit)

    def text(self, limit: float) -> Text:
        return say("{metric:word} {sign} {limit:cut}", metric=METRICS[self.metric].title, sign=self.sign, limit=limit)


CONSTRAINTS = (
    Constraint("min_recall", "recall", "≥"),
    Constraint("min_precision", "precision", "≥"),
    Constraint("max_flagged", "selection_rate", "≤"),
)


class Recommendation:
    """The recommended threshold against the other ways to decide, on the test rows.

    `policies` has one named `recommended`. `options` are the audit's, by name, and may lack those not given.
    """

    def __init__(self, policies: Sequence[Alternative], options: Mapping[str, Any]) -> None:
        self._policies = {policy.name: policy for policy in policies}
        self._options = options
        self._recommended, self._used = self._policies["recommended"], self._policies.get("used")

    @property
    def costs_more(self) -> bool:
        """Whether it costs more than the decisions in use."""
        saving = self._used and self._used.saving
        return bool(saving and saving.value is not None and saving.value < 0)

    @property
    def is_unconfirmed(self) -> bool:
        """Whether it costs more, and nothing that the user asked for justifies that."""
        return self.costs_more and not self.reason_to_pay_more()

    def reason_to_pay_more(self) -> Text | None:
        """Why it is recommended although it costs more."""
        if not (self._used and self.costs_more):
            return None
        if missed := self._missed_by(self._used):
            return say("It costs more, but the decisions in use miss the constraint {constraints}.", constraints=missed)
        if objective := _OBJECTIVES.get(self._options.get("objective") or ""):
            return say("It costs more, since it was chosen for {objective:word} and not for cost.", objective=objective)
        return None

    def consequence(self) -> Text:
        """How many rows it flags, beside how many are flagged now."""
        share, action = self._recommended.figures["selection_rate"].value, self._options.get("action")
        if action:
            effect = say("That means {action:q} for {share:pct} of the rows", action=action, share=share)
        else:
            effect = say("That flags {share:pct} of the rows", share=share)
        if not self._used:
            return say("{effect}.", effect=effect)
        return say("{effect}, against {now:pct} now.", effect=effect, now=self._used.figures["selection_rate"].value)

    def doubt(self) -> Text | None:
        """Where it is not shown to cost less than one decision for all rows, which needs no model."""
        if self._recommended.setting is None or self._options.get("objective") in _OBJECTIVES:
            return None
        for name, rule in _BLANKET_RULES.items():
            policy = self._policies[name]
            saving = policy.saving
            if saving and saving.low is not None and saving.low <= 0 and not self._missed_by(policy):
                return say(
                    "It has no proven gain over {rule:word}, which needs no model: the saving is {saving} "
                    "({low} to {high}).",
                    rule=rule,
                    saving=amount(saving.value, self._options.get("currency")),
                    low=saving.low,
                    high=saving.high,
                )
        return None

    def what_to_do(self) -> Text:
        """For a finding that the decisions in use cost too much."""
        threshold, doubt = self._recommended.setting, self.doubt()
        if threshold is None:
            steps = [say("Flag nobody, or improve the model."), self.consequence()]
        elif doubt:
            first = say("Check the costs before you move the threshold to {threshold:cut}.", threshold=threshold)
            steps = [first, self.consequence(), doubt]
        else:
            steps = [say("Move the threshold to {threshold:cut}.", threshold=threshold), self.consequence()]
        return say("{sentences:prose}", sentences=steps)

    def _missed_by(self, policy: Alternative) -> list[Text]:
        limits = ((constraint, self._options.get(constraint.option)) for constraint in CONSTRAINTS)
        return [one.text(limit) for one, limit in limits if limit is not None and one.is_missed(policy, limit)]
