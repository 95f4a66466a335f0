"""The metrics of a ranking, and what each is for."""

from evalreport.core.messages import word
from evalreport.core.metrics import ROWS, MetricSpec, without_interval
from evalreport.core.task import MetricUses
from evalreport.tasks.classification.metrics import CLASSIFIER_METRICS
from evalreport.tasks.top_k import TOP_K_METRICS

METRICS = (
    ROWS
    | TOP_K_METRICS
    | {
        "groups": without_interval(word("groups"), 0, "labels"),
        "groups_left_out": without_interval(word("groups with no relevant item"), 0, "labels"),
        "ndcg_at_k": MetricSpec(word("NDCG at k"), 1, "scores", aliases="ndcg"),
        "map_at_k": MetricSpec(word("MAP at k"), 1, "scores"),
        "hit_rate_at_k": MetricSpec(
            word("hit rate at k"), 1, "scores", aliases="hit_rate hr_at_k hit_at_k hits_at_k success_at_k"
        ),
        "map": MetricSpec(word("MAP"), 1, "scores", aliases="mean_average_precision"),
        "mrr": MetricSpec(word("MRR"), 1, "scores", aliases="mean_reciprocal_rank recip_rank"),
        "mrr_at_k": MetricSpec(word("MRR at k"), 1, "scores", aliases="rr_at_k"),
        "group_auc": MetricSpec(word("AUC within groups"), 1, "scores", aliases="gauc"),
        "judged_at_k": MetricSpec(word("share judged at k"), 1, "scores"),
        "roc_auc": CLASSIFIER_METRICS["roc_auc"],  # of the pooled rows: never reported, but often claimed
    }
)

AT_K = ("ndcg_at_k", "precision_at_k", "recall_at_k", "map_at_k", "hit_rate_at_k", "mrr_at_k")
UNCUT = ("map", "mrr")  # of the whole lists
OF_AN_ORDER = (*AT_K, *UNCUT)  # the figures that weigh the top of a list most
REPORTED = ("n", "groups", "groups_left_out", *OF_AN_ORDER, "group_auc")

USES = MetricUses(
    headline=("ndcg_at_k", "precision_at_k", "recall_at_k", "map_at_k", "mrr"),
    main=("ndcg_at_k",),
    skill=(("group_auc",), ("ndcg_at_k",)),  # longer lists and rarer relevant items lower all figures but the AUC
    compared=(*OF_AN_ORDER, "group_auc"),
    side_by_side=("ndcg_at_k", "precision_at_k", "recall_at_k", "map_at_k", "mrr"),
    criterion=("ndcg_at_k",),
    by_group=("ndcg_at_k", "recall_at_k", "group_auc", "mrr"),
    size="groups",
    gaps=("ndcg_at_k", "recall_at_k"),
    over_time=("n", "ndcg_at_k", "recall_at_k", "group_auc"),
    charted_over_time=("ndcg_at_k", "group_auc"),
    signature=("n", "ndcg_at_k", "mrr"),
)
