from evalreport.checks.check import NEEDS_MORE_ROWS, CheckReturn, Flag, Passed, Skipped, Topic, check
from evalreport.core.messages import say, word
from evalreport.tasks.ranking.checks import NEEDS_ITEMS, NEEDS_TRAIN_ROWS, RankingContext
from evalreport.tasks.ranking.readings import against_popularity

_NEEDS_RELEVANT_ROWS = Skipped(
    say("No train row is relevant. Give those rows the label’s column too."), word("the train rows’ relevance")
)


@check(
    "popularity-suffices",
    "warning",
    word("The model does not beat popularity"),
    topic=Topic.ERRORS,
    yields_to=("no-skill",),
)
def popularity_suffices(case: RankingContext, *, margin: float = 0.02) -> CheckReturn:
    """Ordering the items by their popularity in the train rows does as well in NDCG, to within `margin`.

    A random order is easy to beat. Popularity is the rule that a recommender has to improve on.
    """
    if "train" not in case.partitions or case.partition == "train":
        return NEEDS_TRAIN_ROWS
    popularity, ndcg = case.evaluator.test_baselines.get("popularity"), case.figure("ndcg_at_k")
    if case.evaluator.has_only_new_items:
        return Skipped(
            say("Spell the items alike in the train and the test rows."), word("train rows of the same items")
        )
    if not popularity:
        return _NEEDS_RELEVANT_ROWS if case.evaluator.table.has("item") else NEEDS_ITEMS
    if not ndcg.error >= 0:
        return NEEDS_MORE_ROWS
    gain = case.evaluator.gain_over(popularity, "ndcg_at_k", margin)
    if not gain.value < gain.least:
        return Passed()
    why = say("Showing everyone the same popular items would do as well.")
    if not gain.high < gain.least:
        why = say("On these rows the same popular items for everyone do as well, though that may be chance.")
    return Flag(
        against_popularity(ndcg.value, gain.baseline, case.evaluator.k),
        why,
        say("Improve the model, or serve the popular items instead."),
        chart="ndcg_by_k",
    )
