"""What a check sees, whose findings decide the verdict, and when a finding is silenced."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest
from scipy.special import softmax
from support import flagged, outcome, table

import evalreport
from evalreport import audit


def test_a_random_challenger_does_not_fail_the_champion(command):
    table(rows=1_500).with_columns(junk=1 - pl.col("y_score")).write_csv("t.csv")
    done = command("audit", "t.csv", "--score", "y_score", "--score", "junk", "--fail-on", "warning", "-o", "-")
    errors = {
        check["model"] for check in done.json["checks"] if check["status"] == "flagged" and check["severity"] == "error"
    }
    assert (done.status, done.json["verdict"], errors) == (0, "pass", {"junk"})
    assert command("audit", "t.csv", "--score", "junk", "--score", "y_score", "--fail-on", "error").status == 1


def test_timid_probabilities_of_many_classes_are_miscalibrated_and_not_overfit():
    rng = np.random.default_rng(0)
    label, is_train = rng.integers(3, size=3_000), np.arange(3_000) < 1_500
    logits = rng.normal(size=(3_000, 3)) + np.eye(3)[label] * np.where(is_train, 3, 1.5)[:, None]
    frame = pl.DataFrame(softmax(logits / 3, axis=1), ["p_0", "p_1", "p_2"])
    result = audit(frame.with_columns(y_true=label, split=np.where(is_train, "train", "test")))
    assert "too timid" in outcome(result, "miscalibrated").seen["text"]
    assert outcome(result, "overfit").severity == "info"


def flagging(id, **declared):
    return evalreport.check(id, "warning", id, **declared)(lambda case: evalreport.Flag("seen", "why", "fix"))


def test_either_side_may_declare_a_cause_and_mutual_causes_both_speak():
    assert flagged(audit(table(), checks=[flagging("a", explains=["b"]), flagging("b")])) & {"a", "b"} == {"a"}
    mutual = [flagging("a", yields_to=["b"]), flagging("b", yields_to=["a"])]
    assert flagged(audit(table(), checks=mutual)) >= {"a", "b"}


def test_a_users_check_sees_baselines_groups_the_table_and_other_models():
    seen = {}

    @evalreport.check("look", "info", "Looks", per_model=False)
    def look(case):
        seen["baseline"] = case.baseline("AUC").value
        seen["slices"] = {value: part.rows for value, part in case.slices["shop"].items()}
        seen["others"] = [other.model.name for other in case.others]
        seen["table"] = (case.task, case.rows, dict(case.table.partitions), case.config.cost_fn)
        return evalreport.Passed()

    frame = table().with_columns(shop=pl.int_range(300) % 2, old=pl.col("y_score") / 2)
    audit(frame, score=["y_score", "old"], slice="shop", cost_fn=5, checks=[look])
    assert seen == {
        "baseline": 0.5,
        "slices": {"0": 50, "1": 50},
        "others": ["old"],
        "table": ("binary", 100, {"train": 100, "validation": 100, "test": 100}, 5),
    }


def test_a_waived_finding_hides_no_other():
    frame = table().with_columns(id=pl.int_range(300) // 2, day=pl.int_range(300))
    options = {"id": "id", "time": "day"}
    assert outcome(audit(frame, **options), "time-leak").has_yielded
    waiver = {"check": "shared-rows", "reason": "Ids are reused.", "until": "2999-01-01"}
    waived = audit(frame, **options, waive=[waiver])
    assert (waived.verdict, "time-leak" in waived.faults) == ("fail", True)
    assert outcome(audit(frame, **options, waive=[waiver | {"until": "2000-01-01"}]), "time-leak").has_yielded


def test_a_history_does_not_pass_a_check_that_has_yielded(tmp_path):
    def passes(result, past, limits):
        return evalreport.Passed()

    checks = [flagging("cause"), flagging("effect", yields_to=["cause"], against_history=passes)]
    assert outcome(audit(table(), checks=checks, history=tmp_path / "history.db"), "effect").has_yielded


def test_too_good_takes_a_lower_cut_off():
    assert "too-good" in flagged(audit(table(rows=3_000), limits={"too-good": {"auc": 0.75}}))


@pytest.mark.parametrize(
    ("code", "status", "said"),
    [
        ("1 / 0", 3, "a bug in the plugin own.py: ZeroDivisionError"),
        ("own = evalreport.check('own', 'info', 'Own')(lambda case: 1 / 0)", 3, "a bug in the check own: Zero"),
        ("evalreport.check('own', 'warn', 'Own')", 2, "has the severity 'warn'"),
    ],
)
def test_a_slip_in_a_plugin_is_laid_at_its_door(code, status, said, command):
    table().write_csv("t.csv")
    Path("own.py").write_text(f"import evalreport\n{code}")
    done = command("audit", "t.csv", "--plugin", "own.py")
    assert (done.status, said in done.err) == (status, True)
