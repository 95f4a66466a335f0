"""A ranking's audit: its figures against trec_eval and scikit-learn, its tables, and the claims made of it."""

import numpy as np
import polars as pl
import pytest
import pytrec_eval
import ranking_faults
from sklearn.metrics import ndcg_score, roc_auc_score
from support import close, every_figure, flagged, outcome, values

from evalreport import InputError, audit, metric

TREC_NAMES = {
    "ndcg_at_k": "ndcg_cut_5", "precision_at_k": "P_5", "recall_at_k": "recall_5", "map_at_k": "map_cut_5",
    "hit_rate_at_k": "success_5", "mrr": "recip_rank", "map": "map",
}  # fmt: skip


def lists(seed=0, partitions=("test",)):
    return ranking_faults.lists(np.random.default_rng(seed), 400, partitions=partitions)


def by_trec_eval(run, judgements):
    def nested(frame, column):
        return {
            str(user): dict(zip(rows["item"].cast(str), rows[column], strict=True))
            for (user,), rows in frame.group_by("user")
        }

    answered = judgements.filter(pl.col("relevance").max().over("user") > 0)
    measures = {"ndcg_cut.5", "P.5", "recall.5", "map_cut.5", "success.5", "recip_rank", "map"}
    found = pytrec_eval.RelevanceEvaluator(nested(answered, "relevance"), measures).evaluate(nested(run, "score"))
    return {ours: np.mean([one[theirs] for one in found.values()]) for ours, theirs in TREC_NAMES.items()}


def figures(result):
    return {name: result.figure(name).value for name in TREC_NAMES}


def matrices(frame):
    return [frame[name].to_numpy().reshape(-1, ranking_faults.LENGTH) for name in ("relevance", "score")]


@pytest.mark.parametrize("seed", range(3))
def test_the_figures_are_trec_evals(seed):
    frame = lists(seed).sample(fraction=0.6, shuffle=True, seed=seed)
    result = audit(frame, top_k=5)
    assert figures(result) == close(by_trec_eval(frame, frame))
    has_relevant = frame.group_by("user").agg(pl.col("relevance").max() > 0)["relevance"]
    assert (values(result)["groups"], values(result)["groups_left_out"]) == (has_relevant.sum(), (~has_relevant).sum())


def test_ties_and_the_random_baseline_are_scikit_learns():
    frame = lists().with_columns(pl.col("score").round()).filter(pl.col("relevance").max().over("user") > 0)
    result, (relevance, scores) = audit(frame), matrices(frame)
    for k in (1, 3, 10):
        assert result.figure("ndcg_at_k", k=k).value == close(ndcg_score(relevance, scores, k=k))
        assert result.figure("ndcg_at_k", k=k, model="baseline").value == close(ndcg_score(relevance, 0 * scores, k=k))


def test_popularity_is_learned_from_a_log_of_choices_that_has_no_scores(tmp_path):
    frame = lists(partitions=("train", "test"))
    log = frame.filter(pl.col("relevance") > 0, partition="train").select("user", "item", "relevance")
    test = frame.filter(partition="test").drop("partition")
    log.write_csv(tmp_path / "log.csv")
    test.write_csv(tmp_path / "test.csv")
    result = audit([f"test={tmp_path / 'test.csv'}", f"train={tmp_path / 'log.csv'}"])
    counts = test.drop("score").join(log.group_by("item").len("score"), on="item", how="left").fill_null(0)
    assert result.figure("mrr", model="baseline:popularity").value == close(audit(counts).figure("mrr").value)
    assert (result.rows.excluded, result.verdict, values(result, "train")["mrr"]) == (0, "pass", None)


@pytest.mark.parametrize("gap", [" ", "\t", " \t "])
def test_trec_files_count_what_was_missed_and_what_was_not_judged(gap, command):
    frame = lists()
    run, judgements = frame.sample(fraction=0.7, seed=1), frame.sample(fraction=0.8, seed=2)
    with open("run.txt", "w") as file:  # noqa: PTH123
        file.writelines(f"q{user}{gap}Q0 d{item}{gap}1 {score} mine\n" for _, user, item, _, score in run.rows())
    with open("qrels.txt", "w") as file:  # noqa: PTH123
        file.writelines(f"q{user} 0{gap}d{item}{gap}{grade}\n" for _, user, item, grade, _ in judgements.rows())
    result = audit("run.txt", labels="qrels.txt", top_k=5)
    assert figures(result) == close(by_trec_eval(run, judgements))
    assert 0.7 < values(result)["judged_at_k"] < 0.9
    assert (result.rows.used, result.verdict) == (len(run), "pass")
    result.write("result.json")
    assert command("verify", "result.json", "run.txt", "--labels", "qrels.txt").out.startswith("Verified")
    assert command("init", "run.txt", "--labels", "qrels.txt", "--top-k", "5", "-o", "audit.toml").status == 0
    assert figures(audit(config="audit.toml")) == close(figures(result))


def test_an_empty_score_is_not_retrieved_and_an_empty_relevance_is_irrelevant():
    frame, row = lists(), pl.int_range(pl.len())
    gaps = frame.with_columns(pl.when(row % 4 > 0).then("score"), pl.when(row % 7 > 0).then("relevance"))
    result = audit(gaps, top_k=5)
    assert figures(result) == close(by_trec_eval(gaps.drop_nulls("score"), gaps.drop_nulls("relevance")))


def test_integer_weights_are_repeated_groups():
    frame = lists().with_columns(w=pl.col("user") % 3)
    repeated = pl.concat(
        [frame.filter(pl.col("w") > copy).with_columns(pl.col("user") + 1000 * copy) for copy in (0, 1)]
    )
    assert figures(audit(frame, weight="w")) == close(figures(audit(repeated)))


def test_the_lists_of_one_entity_are_not_independent():
    frame = lists().with_columns(person="user")
    copies = pl.concat([frame.with_columns(pl.col("user") + 1000 * copy) for copy in range(4)])
    once, alike = audit(frame).figure("mrr"), audit(copies, entity="person").figure("mrr")
    assert alike.high - alike.low == pytest.approx(once.high - once.low, rel=0.1)


@pytest.mark.parametrize("options", [{"entity": "team", "weight": "team"}, {"fold": "team"}, {"time": "week"}])
def test_scattered_rows_meet_when_streamed(options, streamed):
    frame = (
        lists(partitions=("train", "test"))
        .with_columns(team=pl.col("user") % 5, week=pl.col("item") % 3)
        .sample(fraction=1, shuffle=True, seed=0)
    )
    whole = audit(frame, **options)
    folder = streamed(frame, rows_a_file=900, cells_a_batch=4_000)
    assert every_figure(audit(folder, **options), "low") == close(every_figure(whole, "low"), 1e-8)


def test_a_cluster_gives_the_same_figures(tmp_path):
    from distributed import LocalCluster

    frame = lists(partitions=("train", "test")).sample(fraction=1, shuffle=True, seed=0)
    for index, part in enumerate(frame.iter_slices(900)):
        part.write_parquet(tmp_path / f"{index}.parquet")
    with LocalCluster(n_workers=1, host="127.0.0.1", dashboard_address=None) as cluster:
        spread = audit(tmp_path, scheduler=cluster.scheduler_address, claim=["auc"])
    whole = audit(frame, claim=["auc"])
    assert every_figure(spread, "low") == close(every_figure(whole, "low"), 1e-8)
    assert flagged(spread) == flagged(whole) == {"pooled-auc"}


@pytest.mark.parametrize(
    ("change", "options", "words"),
    [
        (lambda frame: pl.concat([frame, frame.head(1)]), {}, "lists the same 'item' twice"),
        (lambda frame: frame.with_columns(kind=pl.col("item") % 2 > 0), {"slice": "kind"}, "given as slice=, differs"),
        (lambda frame: frame.with_columns(w="item"), {"weight": "w"}, "given as weight=, differs"),
        (lambda frame: frame.with_columns(score=np.nan), {}, "has no score for any test group"),
        (lambda frame: frame.drop("relevance"), {"labels": lists().with_columns(item=-1).head(1)}, "none of its pairs"),
        (lambda frame: frame.drop("user"), {"task": "ranking"}, "Name it with group="),
        (lambda frame: frame, {"threshold": 0.5}, "threshold= is for a binary"),
        (lambda frame: frame.with_columns(x="item"), {"feature": "x"}, "feature= needs an error for each row"),
        (
            lambda frame: pl.concat(
                [frame.head(900).with_columns(run=pl.lit("a")), frame.with_columns(run=pl.lit("b"))]
            ),
            {"model_column": "run", "model": "a"},
            "other models rank items that 'a' does not",
        ),
    ],
)
def test_what_would_give_a_wrong_figure_is_refused(change, options, words):
    with pytest.raises(InputError, match=words):
        audit(change(lists()), **options)


def test_stacked_models_are_paired_on_the_group_and_the_item():
    frame = lists()
    stacked = pl.concat(
        [frame.with_columns(run=pl.lit("a")), frame.with_columns(-pl.col("score"), run=pl.lit("b")).reverse()]
    )
    result = audit(stacked, model_column="run", model="a")
    assert result.figure("group_auc", model="b").value == close(1 - result.figure("group_auc").value)


def test_a_classifiers_rows_that_name_users_and_items_stay_a_classifiers():
    frame = lists().with_columns(label=pl.col("relevance") > 0).drop("relevance")
    assert (audit(frame).task, audit(frame, group="user").task) == ("binary", "ranking")


@pytest.mark.parametrize("change", [pl.lit(0), pl.lit(1), pl.col("user") == 3])
@pytest.mark.parametrize("rows", [1, 200])
def test_lists_with_nothing_to_order_give_reasons_and_a_report(change, rows, tmp_path):
    result = audit(lists().head(rows).with_columns(relevance=change), claim={"ndcg@3": "0.123", "auc": "0.9"})
    assert result.figure("group_auc").reason and result.verdict != "pass"
    result.write(tmp_path / "report.md")


def test_a_claim_holds_by_a_usual_convention_or_has_its_slip_named():
    frame = lists().with_columns(pl.col("score").round(), pl.col("relevance") * (pl.col("user") > 5))
    frame = frame.sort("user", "relevance", descending=True)
    answered = frame.filter(pl.col("relevance").max().over("user") > 0)
    (relevance, scores), row_order = matrices(answered), np.linspace(0.1, 0, ranking_faults.LENGTH)
    expected = [
        ("ndcg@7", ndcg_score(relevance, scores, k=7), "holds", ""),
        ("ndcg_cut_4", ndcg_score(2**relevance - 1, scores, k=4), "holds", "2 to the power"),
        ("test_ndcg_at_6", ndcg_score(*matrices(frame), k=6), "holds", "no relevant item scores"),
        ("NDCG@10", ndcg_score(relevance, scores + row_order, k=10), "mismatch", "order of the rows"),
        ("auc", roc_auc_score(frame["relevance"] > 0, frame["score"]), "holds", ""),
    ]
    result = audit(frame, claim={name: f"{value:.5f}" for name, value, _, _ in expected})
    for claim, (name, _, status, words) in zip(result.claims, expected, strict=True):
        assert claim.status == status and words in str(claim.note), name


def test_scores_that_are_ranks_or_constant_are_named():
    frame = lists()
    assert "negate" in str(outcome(audit(frame.with_columns(-pl.col("score"))), "no-skill").fix)
    assert "do not vary" in str(outcome(audit(frame.with_columns(score="user")), "no-skill").fix)


def test_a_leaked_relevance_is_too_good():
    assert flagged(audit(lists().with_columns(score="relevance"))) == {"too-good"}


def test_relevance_may_be_true_or_false(tmp_path):
    frame = lists().with_columns(pl.col("relevance") > 0)
    frame.write_csv(tmp_path / "rows.csv")
    expected = figures(audit(frame.with_columns(pl.col("relevance").cast(int))))
    assert figures(audit(frame)) == figures(audit(tmp_path / "rows.csv", task="ranking")) == expected


def test_a_negative_grade_is_irrelevant():
    frame = lists()
    assert figures(audit(frame.with_columns(pl.col("relevance").replace(0, -1)))) == figures(audit(frame))


def test_clicks_as_labels_are_no_alarm():
    frame = lists()
    clicks = frame.filter(pl.col("relevance") > 0).select("user", "item", "relevance")
    result = audit(frame.drop("relevance"), labels=clicks)
    assert figures(result) == close(figures(audit(frame)))
    assert (result.verdict, outcome(result, "few-judged").severity) == ("pass", "info")


@pytest.mark.parametrize("shuffle", [False, True])
def test_a_table_of_many_parts_has_the_figures_of_its_lists(shuffle):
    frame = lists().with_columns(pl.col("score").round())
    copies = pl.concat([frame.with_columns(pl.col("user") + 1000 * copy) for copy in range(200)])
    result = audit(copies.sample(fraction=1, shuffle=shuffle, seed=0))
    assert figures(result) == close(figures(audit(frame)))
    assert values(result)["groups"] == 200 * values(audit(frame))["groups"]


@metric("error", better="lower")
def error(rows):
    return np.abs(rows.label - rows.score)


def test_a_users_metric_is_a_mean_over_all_items_and_is_compared_by_group():
    frame = lists().sample(fraction=0.5, seed=0).with_columns(rival=pl.col("score") - 1, odd=pl.col("user") % 2)
    result = audit(frame, score=["score", "rival"], slice="odd", metrics=[error], require=["error<model:rival"])
    own, rivals = ((frame["relevance"] - frame[name]).abs() for name in ("score", "rival"))
    assert values(result)["groups_left_out"] > 0
    assert result.figure("error").value == close(own.mean())
    assert result.figure("error", slice={"odd": "1"}).value == close(own.filter(frame["odd"] == 1).mean())
    [paired] = [one for one in result.comparisons if one.name == "error"]
    assert paired.low < paired.value == close(own.mean() - rivals.mean())
    assert result.verdict == "pass"


def test_a_users_metric_of_what_a_ranking_lacks_has_a_reason():
    hits = metric("hits")(lambda rows: rows.prediction == rows.label)
    result = audit(lists().with_columns(pl.when(pl.col("item") > 9).then("score")), metrics=[hits, error])
    assert "no stored prediction" in result.figure("hits").reason
    assert "no number for some rows" in result.figure("error").reason


def test_a_random_order_is_not_said_to_be_learned():
    assert "baseline" not in {note.topic for note in audit(lists()).notes}


def test_a_relevance_that_is_named_as_the_label_still_marks_a_ranking():
    frame = lists()
    assert audit(frame, label="relevance", score="score").task == "ranking"
    assert figures(audit(frame.drop("item").rename({"user": "qid"}))) == close(figures(audit(frame)))


def test_the_report_counts_empty_cells_and_asks_for_no_id(tmp_path):
    frame = lists().with_columns(pl.when(pl.col("item") > 9).then("score"))
    result = audit(frame)
    assert [(tally.what, tally.rows) for tally in result.data.missing] == [("score", frame["score"].null_count())]
    result.write(tmp_path / "report.html")
    assert "Duplicate ids" not in (tmp_path / "report.html").read_text()


def test_mrr_at_k_is_that_of_a_run_cut_there():
    frame = lists()
    top = frame.filter(pl.col("score").rank(descending=True).over("user") <= 3)
    assert audit(frame).figure("mrr_at_k", k=3).value == close(by_trec_eval(top, frame)["mrr"])


def test_a_gate_may_name_any_k():
    frame = lists()
    ndcg = audit(frame, top_k=7).figure("ndcg_at_k").value
    gates = [f"ndcg@7>{ndcg - 1e-6}", f"NDCG@7>{ndcg + 1e-6}", "mrr@12>baseline", "recall_at_k[k=15]>=1"]
    assert [gate.passed for gate in audit(frame, require=gates).gates] == [True, False, True, True]


def test_a_stray_line_is_no_list(tmp_path):
    frame = lists().drop("partition").with_columns(pl.format("u{}", "user").alias("user"))
    (tmp_path / "rows.csv").write_text(f"```csv\n{frame.write_csv()}```\n")
    assert values(audit(tmp_path / "rows.csv")) == close(values(audit(frame)))


def test_trec_evals_own_names_are_claims():
    frame = lists()
    theirs = {TREC_NAMES[name]: f"{value:.4f}" for name, value in by_trec_eval(frame, frame).items()}
    del theirs["recall_5"]  # which names the class 5
    assert [(claim.status, claim.note) for claim in audit(frame, claim=theirs).claims] == [("holds", None)] * 6


def test_a_report_counts_a_slices_groups_and_asks_for_no_protected_ones(tmp_path):
    frame = lists().with_columns(odd=pl.col("user") % 2)
    result = audit(frame, slice="odd", output=tmp_path / "r.html")
    groups = result.figure("groups", slice={"odd": "1"}).value
    assert f"<td>{groups:.0f}</td>" in (tmp_path / "r.html").read_text()
    assert "Fairness was not assessed. " in result.answers[2].seen["text"]


def test_train_interactions_give_popularity_beside_a_run_and_its_judgements():
    users = np.repeat(np.arange(40), 3)
    run = pl.DataFrame({"user": users, "item": np.tile([1, 2, 3], 40), "score": np.tile([0.9, 0.5, 0.1], 40)})
    judgements = pl.DataFrame({"user": np.arange(40), "item": 3, "relevance": 1})
    train = pl.DataFrame({"user": np.arange(100, 140), "item": 3, "relevance": 1})
    result = audit({"train": train, "test": run}, labels=judgements)
    assert result.figure("mrr", model="baseline:popularity").value == 1
    assert result.figure("mrr").value == pytest.approx(1 / 3)
    with pytest.raises(InputError, match="spell them alike"):
        audit({"train": train, "test": run}, labels=judgements.with_columns(item=9))


def test_bare_pairs_are_the_relevant_items():
    users = np.repeat(np.arange(40), 3)
    run = pl.DataFrame({"user": users, "item": np.tile([1, 2, 3], 40), "score": np.tile([0.9, 0.5, 0.1], 40)})
    held_out, train = (
        pl.DataFrame({"user": np.arange(start, start + 40), "item": np.resize([2, 2, 2, 7], 40)}) for start in (0, 100)
    )
    result = audit({"train": train, "test": run}, labels=held_out)
    assert result.figure("mrr").value == pytest.approx(0.75 / 2)
    assert result.figure("mrr", model="baseline:popularity").value == pytest.approx(0.75 + 0.25 / 2)


def test_graded_labels_of_queries_are_asked_about_and_not_audited_as_a_regression():
    rng = np.random.default_rng(0)
    frame = pl.DataFrame(
        {"qid": np.arange(400) // 10, "label": rng.integers(5, size=400), "pred": rng.normal(size=400)}
    )
    with pytest.raises(InputError, match="could be the query"):
        audit(frame)
    assert [audit(frame, **options).task for options in ({"group": "qid"}, {"task": "regression"})] == [
        "ranking",
        "regression",
    ]
    assert audit(frame.with_columns(pl.col("label") > 2, score="pred").drop("pred")).task == "binary"


def choices(seed=0, users=80, items=60):
    """Each user's train and held-out items, of which some are far more popular than others."""
    rng, shares = np.random.default_rng(seed), 1 / np.arange(1, items + 1)
    chosen = np.array([rng.choice(items, 12, replace=False, p=shares / shares.sum()) for _ in range(users)])
    pairs = pl.DataFrame({"user": np.arange(users).repeat(12), "item": chosen.ravel()})
    pairs = pairs.with_columns(relevance=rng.integers(1, 4, len(pairs)))
    is_train = pl.int_range(pl.len()) % 12 < 8
    return pairs.filter(is_train), pairs.filter(~is_train)


def top_of(train, score, count=10):
    """A run of each user's best items, among those that the train rows do not give them."""
    every = train.select("user").unique().join(train.group_by("item").len(), how="cross").sort("user", "item")
    scored = every.join(train, on=["user", "item"], how="anti").select("user", "item", score=score)
    return scored.sort("score", descending=True).group_by("user").head(count)


def untied(train):
    """With more train users, so that no two items are equally popular."""
    counts = train.group_by("item").len().sort("len", "item").with_row_index("more")
    extra = counts.select(pl.col("item").repeat_by("more").explode().drop_nulls())
    return pl.concat(
        [train, extra.select(user=1_000 + pl.int_range(pl.len()), item="item", relevance=pl.lit(1, pl.Int64))]
    )


def test_beside_a_run_of_top_items_popularity_retrieves_its_own():
    train, held_out = choices()
    train, is_judged = untied(train), pl.col("user") < 1_000
    popular = audit(top_of(train, pl.col("len")).filter(is_judged), labels=held_out)
    run = top_of(train, pl.int_range(pl.len()).hash() % 1_000).filter(is_judged)
    result = audit({"train": train, "test": run}, labels=held_out)
    for name in ("ndcg_at_k", "recall_at_k", "map", "mrr"):
        assert result.figure(name, model="baseline:popularity").value == pytest.approx(popular.figure(name).value)


def test_a_run_of_the_popular_items_does_not_beat_popularity(tmp_path):
    train, held_out = choices()
    result = audit({"train": train, "test": top_of(train, pl.col("len"))}, labels=held_out)
    assert [finding.id for finding in result.alarms] == ["popularity-suffices"]
    result.write(tmp_path / "report.html")
    assert "It retrieves its own items" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize("in_both", ["train", "labels"])
def test_pairs_that_the_train_rows_and_the_judgements_share_do_not_move_the_figures(in_both):
    train, held_out = choices()
    run, every = top_of(train, pl.col("len")), pl.concat([train, held_out])
    tables = {"train": every if in_both == "train" else train, "test": run}
    result = audit(tables, labels=every if in_both == "labels" else held_out)
    assert result.figure("recall_at_k").value == pytest.approx(audit(run, labels=held_out).figure("recall_at_k").value)


def test_a_run_of_items_already_seen_is_told_so():
    train, held_out = choices()
    seen = train.select("user", "item", score=pl.int_range(pl.len()))
    run = pl.concat([seen, held_out.head(4).select("user", "item", score=pl.lit(-1, pl.Int64))])
    result = audit({"train": train, "test": run}, labels=held_out)
    assert "Filter those out" in next(one for one in result.alarms if one.id == "no-skill").fix["text"]


def test_a_group_with_only_train_rows_is_absent_from_the_run():
    train, held_out = choices()
    run = top_of(train, pl.col("len")).filter(pl.col("user") < 60)
    alone, beside_train = (audit(tables, labels=held_out) for tables in (run, {"train": train, "test": run}))
    seen = [next(one for one in result.alarms if one.id == "absent-groups").seen for result in (alone, beside_train)]
    assert seen[0]["text"] == seen[1]["text"]


def test_train_items_under_other_names_give_no_popularity():
    train, held_out = choices()
    tables = {"train": train.with_columns(pl.col("item") + 1_000), "test": top_of(train, pl.col("len"))}
    result = audit(tables, labels=held_out)
    assert "baseline:popularity" not in {metric.model for metric in result.metrics}
    assert any("spelled alike" in note.text["text"] for note in result.notes)
