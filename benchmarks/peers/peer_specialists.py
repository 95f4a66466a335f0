"""Each field's usual library, from a Parquet file to its point figures: python peer_specialists.py JOB TABLE"""

import os
import sys

import polars as pl


def forecast(table):
    from utilsforecast import losses
    from utilsforecast.evaluation import evaluate

    evaluate(table, [losses.mae, losses.rmse, losses.bias, losses.coverage], level=[80], agg_fn="mean")


def multilabel(table):
    from sklearn.metrics import average_precision_score, classification_report, roc_auc_score

    labels, scores = (table.select(pl.selectors.starts_with(start)).to_numpy() for start in ("label_", "prob_"))
    classification_report(labels, scores >= 0.5, zero_division=0)
    roc_auc_score(labels, scores)
    average_precision_score(labels, scores)


def ranking(table):
    from pytrec_eval import RelevanceEvaluator

    judgements, run = {}, {}
    for label, score, query, item in table.cast({"query": str, "item": str}).iter_rows():
        run.setdefault(query, {})[item] = score
        if label:
            judgements.setdefault(query, {})[item] = label
    RelevanceEvaluator(judgements, {"ndcg_cut.10", "P.10", "recall.10", "map_cut.10", "recip_rank"}).evaluate(run)


def survival(table):
    from lifelines.utils import concordance_index

    concordance_index(table["days"].to_numpy(), -table["risk"].to_numpy(), table["event"].to_numpy())


def pending(table):
    os.environ["NML_DISABLE_USAGE_LOGGING"] = "1"
    from nannyml import CBPE

    rows = table.with_columns(flagged=(pl.col("score") >= 0.5).cast(int)).to_pandas()
    labelled = rows["split"] == "validation"
    estimator = CBPE(
        metrics=["roc_auc", "precision", "recall", "accuracy"],
        y_true="label",
        y_pred_proba="score",
        y_pred="flagged",
        problem_type="classification_binary",
        chunk_number=10,
    )
    estimator.fit(rows[labelled].astype({"label": int})).estimate(rows[~labelled].drop(columns="label"))


def spots(table):
    from sliceline.slicefinder import Slicefinder

    features, errors = table.drop("label", "score").to_numpy(), ((table["label"] - table["score"]) ** 2).to_numpy()
    Slicefinder(k=5, max_l=2, min_sup=0.01, verbose=False).fit(features, errors)


if __name__ == "__main__":
    jobs = {job.__name__: job for job in (forecast, multilabel, ranking, survival, pending, spots)}
    jobs[sys.argv[1]](pl.read_parquet(sys.argv[2]))
