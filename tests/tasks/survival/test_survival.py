"""A survival audit's figures against scikit-survival's, how it reads its table, and what it refuses."""

import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
from sksurv import metrics
from sksurv.nonparametric import CensoringDistributionEstimator, kaplan_meier_estimator
from sksurv.util import Surv
from specimens.survival import AT, OPTIONS, cohort
from support import close, every_figure, flagged, outcome, values

from evalreport import InputError, audit
from evalreport import metric as own_metric
from evalreport.tasks.survival.inputs import SurvivalInputs


def table(seed=0, rows=600, **settings):
    return cohort(np.random.default_rng(seed), rows, **settings)


def monthly(seed):
    """Events and censorings tie often, and at the horizon of 12 too."""
    return table(seed).with_columns((pl.col("days") / 30.4).ceil(), pl.col("risk").round(2).clip(0.01, 0.99))


def outcomes(frame):
    """Events come just before the censorings of their day, which scikit-survival's weights do not assume."""
    return Surv.from_arrays(frame["event"].to_numpy() > 0, (frame["days"] - 0.01 * frame["event"]).to_numpy())


def kaplan_meier_risk(frame, at):
    times, survival = kaplan_meier_estimator(frame["event"].to_numpy() > 0, frame["days"].to_numpy())
    return 1 - survival[times <= at][-1]


@pytest.mark.parametrize("seed", range(3))
def test_figures_are_scikit_survivals(seed):
    frame = monthly(seed)
    found, y, risk = values(audit(frame, **OPTIONS | {"at": 12})), outcomes(frame), frame["risk"].to_numpy()
    flagged_rows = frame.filter(pl.col("risk") >= 0.3)
    precision = kaplan_meier_risk(flagged_rows, 12)
    # Cut at the horizon, since scikit-survival weighs every later event too, and fails on the last.
    cut = Surv.from_arrays(y["event"] & (y["time"] <= 12), y["time"])
    expected = {
        "c_index": metrics.concordance_index_censored(y["event"], frame["days"].to_numpy(), risk)[0],
        "roc_auc": metrics.cumulative_dynamic_auc(y, cut, risk, 12)[1],
        "brier": metrics.brier_score(y, y, 1 - risk, 12)[1][0],
        "observed_expected": kaplan_meier_risk(frame, 12) / risk.mean(),
        "precision": precision,
        "net_benefit": len(flagged_rows) / len(frame) * (precision - (1 - precision) * 0.3 / 0.7),
    }
    is_case, is_known = cut["event"], cut["event"] | (y["time"] > 12)
    weight = is_known / CensoringDistributionEstimator().fit(y).predict_proba(np.minimum(y["time"], 12))
    line = sm.GLM(is_case, sm.add_constant(np.log(risk / (1 - risk))), sm.families.Binomial(), var_weights=weight)
    assert {name: found[name] for name in expected} == close(expected)
    assert found["calibration_slope"] == close(line.fit().params[1], 1e-6)


def test_the_decision_curve_passes_through_the_net_benefit():
    result = audit(table(), **OPTIONS)
    curve = next(series.columns for series in result.series if series.kind == "decision")
    assert curve["model"][curve["risk"].index(0.3)] == close(values(result)["net_benefit"])


def test_integer_weights_are_repeated_rows():
    frame = monthly(0).with_columns(w=np.random.default_rng(0).integers(0, 4, 600))
    repeated, options = frame[np.repeat(np.arange(600), frame["w"])], OPTIONS | {"at": 12}
    assert values(audit(frame, weight="w", **options)) == close(values(audit(repeated, **options)) | {"n": 600}, 1e-7)


def test_copies_of_an_entity_do_not_narrow_the_intervals():
    frame = table().with_row_index("who")
    once, often = audit(frame, **OPTIONS), audit(pl.concat([frame] * 4), entity="who", **OPTIONS)
    for name in ("c_index", "roc_auc", "brier", "observed_expected"):
        assert often.figure(name).low == close(once.figure(name).low, 2e-3)


def test_the_unit_of_time_and_the_names_of_the_outcomes_change_nothing():
    frame, expected = table(), close(every_figure(audit(table(), **OPTIONS), "low"))
    words = frame.with_columns(pl.col("event").replace_strict({1: "dead", 0: "alive"}), pl.col("days") / 4)
    assert every_figure(audit(words, **OPTIONS | {"at": AT / 4}), "low") == expected
    assert every_figure(audit(frame.with_columns(pl.col("event") + 1), positive=2, **OPTIONS), "low") == expected


def test_the_usual_names_need_no_options():
    result = audit(table())
    assert (result.task, values(result)["c_index"]) == ("survival", values(audit(table(), **OPTIONS))["c_index"])
    assert outcome(result, "horizon-past-follow-up").lacks == "the time that the risk is for"
    assert audit(table().with_columns(y_true="event", y_score="risk")).task == "binary"


def test_a_chance_of_survival_is_read_with_its_direction():
    frame = table().with_columns(risk=1 - pl.col("risk"))
    assert {found.id for found in audit(frame, **OPTIONS).alarms} == {"inverted-scores"}
    turned = audit(frame, **OPTIONS | {"score_direction": "lower", "threshold": 0.7005})
    assert values(turned) == close(values(audit(table(), **OPTIONS | {"threshold": 0.2995})))


def test_a_linear_predictor_gets_the_figures_of_a_ranking():
    predictor = table().with_columns(risk=(-(1 - pl.col("risk")).log()).log())
    result, of_risks = audit(predictor, at=AT), values(audit(table(), at=AT))
    assert [values(result)[name] for name in ("c_index", "roc_auc", "brier")] == [
        of_risks["c_index"],
        of_risks["roc_auc"],
        None,
    ]
    assert (result.verdict, flagged(result)) == ("pass", {"scores-not-probabilities"})


def test_a_study_that_ends_at_the_horizon_reaches_it():
    frame = table()
    ended = frame.with_columns(pl.col("days").clip(0, AT), pl.col("event") * (pl.col("days") <= AT))
    found, expected = (values(audit(rows, **OPTIONS)) for rows in (ended, frame))
    assert (found["brier"], found["roc_auc"]) == (close(expected["brier"]), close(expected["roc_auc"]))


def test_past_the_follow_up_only_the_concordance_stands():
    result = audit(table().with_columns(pl.col("days") / 365), **OPTIONS)
    assert {name for name, value in values(result).items() if value is not None} == {"n", "events", "c_index"}
    assert (result.verdict, flagged(result)) == ("fail", {"horizon-past-follow-up"})


def test_claims_by_other_definitions_are_traced():
    frame = table(rows=2_000, longest=600)
    y, risk = outcomes(frame), frame["risk"].to_numpy()
    uno = metrics.concordance_index_ipcw(y, y, risk, tau=AT)[0]
    as_binary = np.mean(((y["event"] & (y["time"] <= AT)) - risk) ** 2)
    first, second = audit(frame, claim={"C-statistic": f"{uno:.6f}", "brier": f"{as_binary:.5f}"}, **OPTIONS).claims
    assert (first.status, second.status) == ("holds", "mismatch")
    assert "Uno’s concordance up to the horizon" in first.note["text"]
    assert "censored rows as free of the event" in second.note["text"]


def test_scikit_survivals_own_figures_on_tied_times_hold_as_claims():
    frame = monthly(0)
    y, risk = Surv.from_arrays(frame["event"].to_numpy() > 0, frame["days"].to_numpy()), frame["risk"].to_numpy()
    cut = Surv.from_arrays(y["event"] & (y["time"] <= 12), y["time"])
    auc, brier = metrics.cumulative_dynamic_auc(y, cut, risk, 12)[1], metrics.brier_score(y, y, 1 - risk, 12)[1][0]
    result = audit(frame, claim={"auc": f"{auc:.8f}", "brier": f"{brier:.8f}"}, **OPTIONS | {"at": 12})
    assert [claim.status for claim in result.claims] == ["holds", "holds"]


def test_figures_with_the_train_rows_weights_hold_as_claims():
    train, test = monthly(1), monthly(2).filter(pl.col("days") < monthly(1)["days"].max())
    learned, y = (Surv.from_arrays(part["event"].to_numpy() > 0, part["days"].to_numpy()) for part in (train, test))
    risk = test["risk"].to_numpy()
    claims = {
        "c_index": metrics.concordance_index_ipcw(learned, y, risk)[0],
        "auc": metrics.cumulative_dynamic_auc(learned, y, risk, 12)[1],
        "brier": metrics.brier_score(learned, y, 1 - risk, 12)[1][0],
    }
    frame = pl.concat([train.with_columns(partition=pl.lit("train")), test.with_columns(partition=pl.lit("test"))])
    result = audit(frame, claim={name: f"{value:.8f}" for name, value in claims.items()}, **OPTIONS | {"at": 12})
    assert [(claim.status, "train rows" in claim.note["text"]) for claim in result.claims] == [("holds", True)] * 3


@pytest.mark.parametrize("digits", [2, 12])
def test_train_rows_that_are_copied_into_test_are_named_with_no_ids(digits):
    jitter = np.random.default_rng(0).uniform(0, 1e-3, (2, 600))
    train, test = (table(seed).with_columns((pl.col("risk") + jitter[seed]).round(digits)) for seed in (0, 1))

    def found(copies):
        held_out = pl.concat([test, train.head(copies)]).with_columns(partition=pl.lit("test"))
        return flagged(audit(pl.concat([train.with_columns(partition=pl.lit("train")), held_out]), **OPTIONS))

    assert "shared-rows" not in found(0)
    assert ("shared-rows" in found(100)) == (digits == 12)  # rounded scores hide the copies among ties


def test_a_risk_is_not_called_better_than_a_predicted_time():
    result = audit(table().with_columns(median=1 / pl.col("risk")), score=["risk", "median"])
    assert "cannot be compared" in [note.text["text"] for note in result.notes if note.topic == "comparison"][1]


@pytest.mark.parametrize("words", [("True", "False"), ("Y", "N")])
def test_an_event_that_reads_like_a_columns_name_is_no_header(words, tmp_path):
    frame = table().select(
        time="days", event=pl.col("event").replace_strict({1: words[0], 0: words[1]}), risk_score="risk"
    )
    frame.write_csv(tmp_path / "a.csv")
    assert values(audit(tmp_path / "a.csv", positive=words[0]))["c_index"] == close(values(audit(table()))["c_index"])


@pytest.mark.parametrize(
    "frame",
    [
        *(table(rows=rows) for rows in (1, 2, 5, 25)),
        *(table().with_columns(**{name: value}) for name in ("event", "risk", "days") for value in (0, 1)),
        table().with_columns(risk=(pl.col("risk") > 0.2) * 1),
    ],
)
def test_degenerate_tables_give_figures_in_range_or_reasons(frame):
    result = audit(frame.with_columns(group=pl.int_range(pl.len()) % 2), slice="group", **OPTIONS)
    for metric in result.metrics:
        spec = result.metric_specs[metric.name]
        assert (metric.value is None) == bool(metric.reason), metric
        if metric.value is not None:
            low, high = (metric.value if end is None else end for end in (metric.low, metric.high))
            assert spec.low <= low <= metric.value <= high <= spec.high, metric


@pytest.mark.parametrize(
    ("frame", "options", "words"),
    [
        ("no-such-file.csv", {"scheduler": "local"}, "cannot run on a cluster"),
        (table().with_columns(pl.col("days") - 50), {}, "no duration is negative"),
        (table().drop("days"), {"duration": None}, "Name it with"),
        (table().with_columns(event=pl.int_range(600) % 3), {}, "Competing risks are not audited"),
        (table().with_columns(pl.col("event") + 1), {}, "either could be the positive class"),
        (table().rename({"event": "censored"}), {"label": "censored"}, "may mark the censored rows"),
        (table().with_columns(risk=np.nan), {}, "'risk' is empty on every row"),
        (table().with_columns(days=pl.duration(days="days")), {}, "Give them as numbers"),
        (table(), {"at": None}, "Give that time"),
        (table(), {"at": 0}, "greater than 0"),
        (table(), {"cost_fn": 5}, "is for a binary task"),
        (table().with_columns(age=pl.col("days") % 50), {"feature": "age"}, "needs an error for each row"),
    ],
)
def test_refusals_name_the_cause(frame, options, words):
    with pytest.raises(InputError, match=words):
        audit(frame, **OPTIONS | options)


def test_a_score_made_from_the_durations_is_too_good_without_a_horizon():
    assert "too-good" in flagged(audit(table().with_columns(risk=1 / pl.col("days"))))


@pytest.mark.parametrize(
    ("horizons", "options", "severity"), [(1.2, {}, "info"), (1.2, {"threshold": 0.3}, "warning"), (2, {}, "warning")]
)
def test_miscalibration_is_a_warning_where_it_is_grave_or_acted_on(horizons, options, severity):
    frame = table(rows=2_500).with_columns(risk=1 - (1 - pl.col("risk")) ** horizons)
    found = outcome(audit(frame, at=AT, **options), "miscalibrated")
    assert (found.status, found.severity) == ("flagged", severity)


def test_a_slope_that_costs_little_is_only_information():
    """The risks hardly differ, so making them twice as timid moves each by a few points."""
    odds = (pl.col("risk") / (1 - pl.col("risk")) / 0.44) ** 0.5 * 0.44
    found = outcome(audit(table(rows=30_000, spread=0.3).with_columns(odds / (1 + odds)), at=AT), "miscalibrated")
    assert (found.status, found.severity) == ("flagged", "info") and "too timid" in found.seen["text"]


@pytest.mark.parametrize(
    ("names", "options"),
    [
        ({}, {"label": "event", "score": "risk"}),
        ({"risk": "score"}, {"label": "event"}),
        ({"risk": "cox", "event": "status", "days": "futime"}, {"label": "status", "score": "cox"}),
        ({"days": "os_months"}, {}),
        ({"event": "fustat", "days": "futime"}, {"label": "fustat", "score": "risk"}),
        ({"event": "OS", "days": "OS.time"}, {"label": "OS", "score": "risk"}),
        ({"event": "evento", "days": "tiempo", "risk": "riesgo"}, {}),
        ({"event": "died", "days": "time_to_death"}, {"label": "died"}),
    ],
)
def test_an_event_beside_a_duration_is_never_a_class(names, options):
    assert values(audit(table().rename(names), **options))["c_index"] == values(audit(table()))["c_index"]


@pytest.mark.parametrize("line", ["100,NA,0.5", "100,1.0,0.5", "Total,80,"])
def test_an_odd_line_does_not_make_a_classifier_of_it(line, tmp_path):
    (tmp_path / "a.csv").write_text(f"{table(rows=100).write_csv()}{line}\n")
    assert audit(tmp_path / "a.csv", label="event", score="risk").task == "survival"


@pytest.mark.parametrize("label", ["status", "DEATH_EVENT", "censored"])
def test_a_label_that_may_be_an_event_is_asked_about(label):
    frame = table().rename({"event": label, "days": "time"})
    with pytest.raises(InputError, match=r"pass duration=.*time.*task="):
        audit(frame, label=label, score="risk")
    assert audit(frame, label=label, score="risk", task="binary").task == "binary"


@pytest.mark.parametrize(
    ("frame", "options"),
    [
        (table().with_columns(pl.col("days") + 1_700_000_000).rename({"days": "time"}), {}),
        (table().with_columns(time=pl.col("days").cast(pl.Int32).cast(pl.Date)).drop("days"), {}),
        (table().with_columns(days=30), {}),
        (table(), {"feature": "days"}),
        (table().rename({"event": "fraud"}), {"label": "fraud"}),
    ],
)
def test_a_classifiers_rows_with_times_stay_a_classifiers(frame, options):
    assert audit(frame, **{"label": "event", "score": "risk"} | options).task == "binary"


def test_a_users_metric_reads_the_score_as_it_was_given():
    frame, given = table().with_columns(risk=1 - pl.col("risk")), own_metric("given")(lambda rows: rows.score)
    assert values(audit(frame, score_direction="lower", metrics=[given]))["given"] == close(frame["risk"].mean())


def test_the_report_speaks_of_censoring_and_follow_up(tmp_path):
    frame = table()
    result = audit(frame, **OPTIONS)
    times, uncensored = kaplan_meier_estimator(frame["event"].to_numpy() > 0, frame["days"].to_numpy(), reverse=True)
    result.write(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert f"median follow-up is about {round(times[uncensored <= 0.5][0], -1):.0f}," in page
    assert "With the event" in page and "Threshold: 0.3" in page
    assert "observed_expected" not in {one.name for one in result.metrics if one.model.startswith("baseline")}


def test_a_slope_that_costs_much_is_a_warning():
    odds = (pl.col("risk") / (1 - pl.col("risk")) / 0.44) ** 3 * 0.44
    frame = table(rows=1_500).with_columns(odds / (1 + odds))
    found = outcome(audit(frame, at=AT), "miscalibrated")
    assert found.severity == "warning" and "too extreme" in found.seen["text"]


def test_decimal_commas_in_two_columns_are_no_separators(tmp_path):
    frame = table().with_columns(pl.col("days") + 0.5)
    frame.write_csv(tmp_path / "rows.csv", separator=";", decimal_comma=True)
    assert values(audit(tmp_path / "rows.csv")) == values(audit(frame))


def test_a_report_that_took_such_a_table_for_binary_still_verifies(command, monkeypatch):
    table().write_csv("rows.csv")
    with monkeypatch.context() as earlier_release:
        earlier_release.setattr(SurvivalInputs, "recognised", lambda heads, config, roles: roles)
        audit("rows.csv", label="event", score="risk").write("result.json")
    assert command("verify", "result.json", "rows.csv").out.startswith("Verified")


def test_of_two_durations_neither_is_guessed_but_a_date_is_none():
    with pytest.raises(InputError, match="pass duration="):
        audit(table().with_columns(years=pl.col("days") / 365), label="event", score="risk")
    assert audit(table().with_columns(time=pl.col("days").cast(pl.Int32).cast(pl.Date))).task == "survival"
