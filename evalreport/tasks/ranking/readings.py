"""What a ranking's figures say, in words."""

from collections.abc import Iterator, Mapping
from typing import Any

from evalreport.analysis.evaluation import Evaluation
from evalreport.core.messages import Text, say


def readings(evaluation: Evaluation[Any], baselines: Mapping[str, Evaluation[Any]], k: int) -> Iterator[Text]:
    if not evaluation["ndcg_at_k"]:
        return
    if evaluation["group_auc"]:
        yield say(
            "The top {k:int} hold a relevant item in {hits:pct} of the groups, against {chance:pct} in a random order.",
            k=k,
            hits=evaluation["hit_rate_at_k"].value,
            chance=baselines["random"]["hit_rate_at_k"].value,
        )
    else:
        yield say("Every item has a relevance above 0, so only NDCG tells one order from another.")
    if "popularity" in baselines:
        yield against_popularity(evaluation["ndcg_at_k"].value, baselines["popularity"]["ndcg_at_k"].value, k)


def against_popularity(ndcg: float, of_popularity: float, k: int) -> Text:
    return say(
        "NDCG at {k:int} is {value}, against {popular} with the items in order of their popularity in the train rows.",
        k=k,
        value=ndcg,
        popular=of_popularity,
    )
