"""Honest tables of ranked lists, and the same with one fault planted. `faults` lists them among the others."""

import numpy as np
import polars as pl
from scipy.special import expit

ITEMS, LENGTH = 400, 15
TEST = pl.col("partition") == "test"
OPTIONS = {"group": "user", "item": "item"}


def lists(rng, rows, noise=0.7, fame=0.5, partitions=("train", "test")):
    """Graded relevance, which follows an item's fame and a user's taste. The score sees both, through noise.

    There is one user for every five of `rows`, who meets other items in each partition.
    """
    users, length = max(1, rows // 5), LENGTH * len(partitions)
    user = np.repeat(np.arange(users), length)
    item = rng.random((users, ITEMS)).argsort(axis=1)[:, :length].ravel()
    appeal = rng.normal(0, fame, ITEMS)[item] + rng.normal(-1.6, 0.6, users)[user] + rng.normal(0, 1.2, len(user))
    return pl.DataFrame({
        "partition": np.resize(np.repeat(partitions, LENGTH), len(user)),
        "user": user,
        "item": item,
        "relevance": rng.binomial(2, expit(appeal) * 0.7),
        "score": appeal + rng.normal(0, noise, len(user)),
    })  # fmt: skip


def flat(rng, rows, share):
    is_new = pl.col("user") < share * (rows // 5)
    return lists(rng, rows, fame=0).with_columns(score=pl.when(is_new).then(0.0).otherwise("score")), OPTIONS


def tied(rng, rows, step, relevant_first=True):
    table = lists(rng, rows).with_columns((pl.col("score") / step).round())
    return table.sort("user", "relevance", descending=True) if relevant_first else table, OPTIONS


def leaked(rng, rows, share):
    table = lists(rng, rows)
    copies = table.filter(TEST).sample(fraction=share, seed=int(rng.integers(1 << 30)))
    return pl.concat([table, copies.with_columns(partition=pl.lit("train"))]), OPTIONS


def claimed_auc(rng, rows, spread):
    """Users differ by `spread` in how much they like, and the score knows it."""
    table = lists(rng, rows, noise=2)
    keenness = rng.normal(0, spread, rows)[table["user"]]
    dropped = rng.random(len(table)) > expit(2 * keenness + 1)
    table = table.with_columns(pl.col("relevance") * ~dropped, pl.col("score") + 3 * keenness)
    return table, OPTIONS | {"claim": ["auc", "ndcg@10"]}


def judged(rng, rows, share):
    table = lists(rng, rows, partitions=["test"])
    judgements = table.filter(rng.random(len(table)) < share).select("user", "item", "relevance")
    return table.drop("relevance"), OPTIONS | {"labels": judgements}


def absent(rng, rows, share):
    run, options = judged(rng, rows, 1)
    return run.filter(pl.col("user") >= share * (rows // 5)), options


def famous(rng, rows, noise):
    return lists(rng, rows, noise, fame=2.5), OPTIONS


def answers_known(rng, rows, noise):
    """The relevance is among the features."""
    table = lists(rng, rows)
    return table.with_columns(score=pl.col("relevance") + rng.normal(0, noise, len(table))), OPTIONS


def few_users(rng, _, users):
    return lists(rng, 5 * users), OPTIONS


FAULTS = {
    ("no-skill", "a ranker with one score for each user"): (flat, "share", [1], 1),
    ("flat-scores", "some users' items all tie"): (flat, "share", [0.15, 0.3], 1),
    ("flattering-ties", "rounded scores, relevant items first"): (tied, "step", [0.5, 2], 1),
    ("shared-rows", "a ranker's test pairs in train"): (leaked, "share", [0.02, 0.1], 1),
    ("pooled-auc", "users differ, and the score knows"): (claimed_auc, "spread", [1, 2], 1),
    ("few-judged", "items judged at random"): (judged, "share", [0.45, 0.3], 1),
    ("absent-groups", "queries left out of the run"): (absent, "share", [0.02, 0.1], 1),
    ("popularity-suffices", "a noisy model of famous items"): (famous, "noise", [4, 8], 1),
    ("too-good", "a ranker that sees the relevance"): (answers_known, "noise", [0.25, 0.1], 1),
    ("too-few-events", "lists of few users"): (few_users, "users", [28, 15], 1),
}
