"""Protected groups: their figures against independent formulas, the check, gates, and bad input."""

import numpy as np
import polars as pl
import pytest
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint
from support import close, outcome, table

import evalreport
from evalreport.report.view import View

FAIR = {"protected": "group", "favourable": 0}


def decided(**groups):
    """From each group's counts of true negatives, false positives, false negatives and true positives."""
    cells = [(0, 0), (0, 1), (1, 0), (1, 1)]
    rows = [
        (name, *cell)
        for name, counts in groups.items()
        for cell, n in zip(cells, counts, strict=True)
        for _ in range(n)
    ]
    return pl.DataFrame(rows, schema=["group", "y_true", "y_pred"], orient="row")


def of(result, group, model=None):
    return View(result).of(model or result.models[0]).slices["group"][group]


def groups_answer(result):
    return next(answer for answer in result.answers if answer.question == "groups")


@pytest.mark.parametrize(("favoured", "rows"), [(120, 200), (30, 60), (195, 200)])
def test_figures_and_intervals_match_statsmodels(favoured, rows):
    result = evalreport.audit(
        decided(a=(300, 40, 20, 40), b=(favoured - 10, 2, 10, rows - favoured - 2)),
        protected="group=A",
        favourable="no",
    )
    found = of(result, "b")
    shares = {
        "favourable_rate": (favoured, rows),
        "false_unfavourable_rate": (2, favoured - 8),
        "false_favourable_rate": (10, rows - favoured + 8),
    }
    for name, (count, base) in shares.items():
        expected = (count / base, *proportion_confint(count, base, method="wilson"))
        assert (found[name].value, found[name].low, found[name].high) == close(expected)
    ratio = found["impact_ratio"]
    assert ratio.value == close(favoured / rows / 0.8)
    score_interval = confint_proportions_2indep(favoured, rows, 320, 400, compare="ratio", method="score")
    assert (ratio.low, ratio.high) == close(score_interval, 0.005)


def test_many_classes_weights_and_every_model():
    rng = np.random.default_rng(0)
    label, new, old = rng.choice(list("xyz"), (3, 600))
    group, weight = rng.choice(list("ab"), 600), rng.uniform(1, 3, 600)
    rows = {"y_true": label, "new": new, "old": old, "group": group, "w": weight}
    result = evalreport.audit(rows, prediction=["new", "old"], weight="w", protected={"group": "a"}, favourable="y")
    for model in ("new", "old"):

        def share(among, model=model):
            return np.average(rows[model][among] == "y", weights=weight[among])

        found, b = of(result, "b", model), group == "b"
        assert found["impact_ratio"].value == close(share(b) / share(~b))
        assert found["false_favourable_rate"].value == close(share(b & (label != "y")))
        assert found["false_unfavourable_rate"].value == close(1 - share(b & (label == "y")))


def test_repeated_rows_of_an_entity_do_not_narrow_the_ratio():
    once = decided(a=(120, 30, 20, 30), b=(90, 40, 20, 50)).with_row_index("person")
    plain, repeated = (
        of(evalreport.audit(rows, entity="person", **FAIR), "b")["impact_ratio"]
        for rows in (once, pl.concat([once] * 5))
    )
    assert (repeated.low, repeated.high) == close((plain.low, plain.high), 0.01)


def test_the_default_reference_is_the_most_favoured_of_a_fair_size():
    result = evalreport.audit(decided(a=(300, 100, 20, 80), b=(160, 10, 10, 20), tiny=(15, 0, 0, 0)), **FAIR)
    assert [(found.reference, found.is_stated) for found in result.protected] == [("b", False)]


@pytest.mark.parametrize(
    ("b", "status", "said"),
    [
        ((220, 30, 60, 190), "flagged", "an impact ratio of 0.7 ("),
        ((0, 30, 0, 30), "flagged", "an impact ratio of 0 ("),
        ((340, 30, 70, 60), "flagged", "the share wrongly favoured is 54%, against 20%"),
        ((35, 25, 0, 0), "flagged", "an impact ratio of 0.729 ("),
        ((370, 35, 22, 73), "passed", "No protected group is clearly less favoured"),
        ((11, 1, 1, 7), "passed", "too few rows to call it under 0.8"),
    ],
)
def test_the_check_and_page_one(b, status, said):
    result = evalreport.audit(decided(a=(760, 40, 40, 160), b=b), protected="group=a", favourable=0)
    found = outcome(result, "adverse-impact")
    assert found.status == status and said in found.seen["text"]
    assert status == "flagged" or said in groups_answer(result).seen["text"]


@pytest.mark.parametrize(("task", "cause"), [("binary", ", for lack of protected groups"), ("regression", "")])
def test_a_pass_on_slices_is_not_taken_for_fairness(task, cause):
    answer = groups_answer(evalreport.audit(table(task).with_columns(region=pl.int_range(300) % 2), slice="region"))
    assert answer.status == "pass"
    assert answer.seen["text"].startswith(f"Fairness was not assessed{cause}.")


def test_gates_hold_each_group():
    gates = ["impact_ratio[group=*]>=0.8", "impact_ratio.low[group=*]>=0.6", "false_favourable_rate[group=b]<0.2"]
    result = evalreport.audit(decided(a=(760, 40, 40, 160), b=(220, 30, 60, 190)), require=gates, **FAIR)
    assert [gate.passed for gate in result.gates] == [False, True, False]


def test_a_ratio_is_undefined_where_the_reference_is_never_favoured():
    result = evalreport.audit(decided(a=(0, 30, 0, 30), b=(30, 0, 0, 30)), protected="group=a", favourable=0)
    assert of(result, "b")["impact_ratio"].reason == "the reference group gets no favourable decision"


def test_the_report_shows_the_groups_and_verifies(tmp_path, command):
    decided(a=(76, 4, 4, 16), b=(22, 3, 6, 19), rare=(1, 0, 0, 0)).write_csv(tmp_path / "rows.csv")
    result = evalreport.audit(tmp_path / "rows.csv", negative_name="repaid", **FAIR)
    result.write(tmp_path / "report.html", tmp_path / "report.json")
    assert "The favourable decision is “repaid”" in (tmp_path / "report.html").read_text()
    assert command("verify", tmp_path / "report.json", tmp_path / "rows.csv").status == 0


@pytest.mark.parametrize(
    ("task", "options", "message"),
    [
        ("binary", {"protected": "group"}, "never guessed"),
        ("binary", {"favourable": 0}, "Name their column with protected"),
        ("binary", {**FAIR, "favourable": "approved"}, "the classes are"),
        ("binary", {**FAIR, "protected": "group=7"}, "as the reference"),
        ("binary", {**FAIR, "protected": "grop"}, "grop"),
        ("binary", {**FAIR, "require": "impact_ratio>=0.8"}, r"impact_ratio\[group=\*\]"),
        ("regression", FAIR, "is for a binary or multiclass task"),
    ],
)
def test_bad_input_is_refused(task, options, message):
    with pytest.raises(evalreport.InputError, match=message):
        evalreport.audit(table(task).with_columns(group=pl.int_range(300) % 2), **options)
