from evalreport.checks.check import ONE_MODEL, CheckReturn, Flag, Passed, Topic, check
from evalreport.checks.context import CheckContext
from evalreport.core.messages import say, some, word


@check(
    "difference-within-noise",
    "info",
    word("These rows cannot tell the models apart"),
    topic=Topic.MODELS,
    per_model=False,
)
def difference_within_noise(case: CheckContext) -> CheckReturn:
    """The model under review and another differ neither at the operating point nor in ROC AUC, by paired tests at 5%.

    Models that are no classifiers are tested on their own task's figures, such as NDCG or concordance. The level is
    shared among the other models.
    """
    comparison = case.comparison
    if not comparison.others or not comparison.criterion:
        return ONE_MODEL
    alike = [
        name
        for name in comparison.others
        if not (comparison.is_clear(name, comparison.criterion) or comparison.is_clear(name, "roc_auc"))
    ]
    if not alike:
        return Passed()
    return Flag(
        say(
            "In {metric:word}, {model:q} does not differ beyond chance from {names}.",
            metric=case.title(comparison.criterion),
            model=case.model.name,
            names=some(alike),
        ),
        say("Other rows could rank the models the other way round."),
        say("Prefer the simpler or cheaper model, or compare them on more rows."),
    )
