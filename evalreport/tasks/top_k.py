"""The option and the metrics of the tasks that judge the top of an order."""

from typing import Annotated

from pydantic import BeforeValidator, Field

from evalreport.core.messages import word
from evalreport.core.metrics import MetricSpec
from evalreport.core.options import Options, as_list, option

TOP_K_METRICS = {
    "precision_at_k": MetricSpec(word("precision at k"), 1, "scores", aliases="p_at_k"),
    "recall_at_k": MetricSpec(word("recall at k"), 1, "scores", aliases="r_at_k"),
}


class TopOptions(Options):
    topic = "Work queues and rankings"

    top_k: Annotated[list[Annotated[int, Field(ge=1)]], BeforeValidator(as_list)] = option(
        "K", "How many of the highest scores count: in a work queue, or in each group. The first is the main one.", []
    )
