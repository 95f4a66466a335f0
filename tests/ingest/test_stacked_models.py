"""Models that are stacked in rows give the figures that they give in columns."""

import datetime as dt

import numpy as np
import polars as pl
import pytest
from support import close, every_figure, flagged, table, values

from evalreport import InputError, audit

ROWS = 300
STACKED = {"model_column": "version", "model": "1.10", "id": "request"}
DAYS = pl.Series([dt.date(2024, 1, 1) + dt.timedelta(row // 10) for row in range(ROWS)])


def two_models(task="binary", **layout):
    """Two versions whose names are the same as numbers, on the same requests."""
    first = table(task, rows=ROWS, **layout).with_columns(request=pl.format("r{}", pl.int_range(ROWS)), day=DAYS)
    second = first.with_columns(table(task, seed=1, rows=ROWS).drop("partition", "y_true"))
    return first.with_columns(version=pl.lit("1.10")), second.with_columns(version=pl.lit("1.1"))


def shuffled(*tables):
    return pl.concat(tables).sample(fraction=1, shuffle=True, seed=0)


def said(result):
    return " ".join(str(note.text) for note in result.notes)


@pytest.mark.parametrize(("task", "option"), [("binary", "score"), ("regression", "prediction"), ("multiclass", None)])
def test_models_in_rows_are_models_in_columns(task, option, tmp_path):
    first, second = two_models(task)
    shuffled(first, second).write_csv(tmp_path / "log.csv")
    outputs = [name for name in first.columns if name.startswith(("y_score", "y_pred", "p_"))]
    wide = first.with_columns(second.select(pl.col(outputs).name.suffix("_2")))
    pairs = {name.removeprefix("p_"): [name, f"{name}_2"] for name in outputs}
    expected = audit(wide, id="request", **({option: pairs[outputs[0]]} if option else {"proba": pairs}))
    result = audit(tmp_path / "log.csv", **STACKED)
    assert result.models == ["1.10", "1.1"]
    assert every_figure(result) == close(every_figure(expected))
    assert [entry.value for entry in result.comparisons] == close([entry.value for entry in expected.comparisons])
    assert (result.rows.read, result.rows.used, result.rows.other_models) == (600, 300, 300)


def test_they_are_paired_in_batches_when_streamed_filtered_and_joined_to_labels(streamed):
    first, second = two_models()
    log = shuffled(first, second, second.with_columns(version=pl.lit("retired")))
    options = STACKED | {"threshold": {"1.10": 0.4, "1.1": 0.6}}
    expected = every_figure(audit(pl.concat([first, second]), **options))
    folder = streamed(log.drop("y_true"), rows_a_file=200, cells_a_batch=400)
    result = audit(folder, where="version <> 'retired'", labels=first["request", "y_true"], **options)
    assert every_figure(result) == close(expected)


def test_the_arms_of_an_ab_test_are_neither_pooled_nor_paired():
    first, second = two_models(partitions=["test"])
    result = audit(shuffled(first[:180], second[180:]), **STACKED)
    assert (result.models, result.comparisons, result.rows.excluded) == (["1.10"], [], 0)
    assert values(result) == close(values(audit(first[:180])))
    assert "share no row" in said(result)


def test_a_shadow_on_a_sample_costs_the_champion_no_rows():
    first, second = two_models(partitions=["test"])
    log = shuffled(first, second[-60:])
    champion, shadow = audit(log, **STACKED), audit(log, **STACKED | {"model": "1.1"})
    assert (champion.models, champion.rows.used) == (["1.10"], 300)
    assert "shares only" in said(champion)
    assert (shadow.models, shadow.rows.used) == (["1.1", "1.10"], 60)
    recent = audit(log, **STACKED, time="day", as_of="2024-01-30", last_days=6)
    assert (recent.models, recent.rows.used) == (["1.10", "1.1"], 60)


def test_rows_that_a_paired_model_lacks_are_excluded_in_its_name():
    first, second = two_models(partitions=["test"])
    result = audit(pl.concat([first, second[9:]]), model_column="version", id="request")
    assert [(tally.what, tally.rows) for tally in result.data.exclusions] == [("y_score (1.1)", 9)]
    assert "rows-excluded" in flagged(result)


def test_without_ids_one_model_is_audited_alone():
    first, second = two_models()
    result = audit(pl.concat([second, first]), model_column="version", model="1.10")
    assert every_figure(result) == close(every_figure(audit(first)))


def test_what_cannot_be_paired_is_refused_with_its_line(tmp_path):
    first, second = two_models(partitions=["test"])
    retry = second.head(1).with_columns(y_score=0.123)
    faulty = {
        r"line 2,.*twice for the model '1.1'": [second, retry],
        r"line 2,.*another label": [second.with_columns(y_true=1 - pl.col("y_true"))],
        r"line 302,.*'oops' is not a number": [second.with_columns(y_score=pl.Series(["oops", *np.full(299, "0.5")]))],
    }
    for words, others in faulty.items():
        pl.concat([first, *others], how="vertical_relaxed").write_csv(tmp_path / "log.csv")
        with pytest.raises(InputError, match=words):
            audit(tmp_path / "log.csv", **STACKED)
    window = {"time": "day", "as_of": "2024-01-30", "last_days": 7}
    assert audit(pl.concat([first, second, retry]), **STACKED, **window).rows.used == 70
    with pytest.raises(InputError, match=r"no model '2'.*1\.10"):
        audit(first, **STACKED | {"model": "2"})


def test_folders_may_name_the_models_in_another_letter_case(tmp_path):
    for model in two_models():
        (folder := tmp_path / f"Version={model['version'][0]}").mkdir()
        model.drop("version").write_parquet(folder / "log.parquet")
    assert sorted(audit(tmp_path, **STACKED).models) == ["1.1", "1.10"]
