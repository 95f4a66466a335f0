import numpy as np

from evalreport.checks.check import CheckReturn, Flag, Passed, Topic, check
from evalreport.core.messages import say, word
from evalreport.tasks.survival.checks import NEEDS_HORIZON, SurvivalContext
from evalreport.tasks.survival.readings import rounded


@check(
    "horizon-past-follow-up",
    "error",
    word("The horizon lies past the follow-up"),
    topic=Topic.SAMPLE,
    per_model=False,
    explains=("too-few-events", "miscalibrated"),
)
def horizon_past_follow_up(case: SurvivalContext, *, rows: float = 30, share: float = 0.2) -> CheckReturn:
    """No test row was followed up to `--at` (an error), or so few that they cannot stand for the rest (a warning).

    It warns where fewer than `rows` are still followed, and censoring leaves a row a chance under `share` of being
    followed so long. The usual causes are a cohort that is too young, and an `--at` in another unit than the durations.
    """
    horizon = case.evidence.horizon
    if not horizon:
        return NEEDS_HORIZON
    follow_up = horizon.follow_up
    followed = int(follow_up.rows_followed(np.array(horizon.at)))
    if followed >= rows or (followed and horizon.chance_of_follow_up >= share):
        return Passed()
    fix = say(
        "Check that --at is in the unit of the durations. If it is, wait for more follow-up, or audit the risk by an "
        "earlier time."
    )
    if not followed:
        seen = say(
            "No row was followed up to the horizon of {at:cut}: the longest follow-up is about {longest:cut}.",
            at=horizon.at,
            longest=rounded(follow_up.duration[follow_up.weight > 0][-1]),
        )
        return Flag(
            seen, say("These rows cannot show whether the risks by that time are right."), fix, chart="survival"
        )
    seen = say(
        "Follow-up reaches the horizon of {at:cut} for only {followed:int} of {rows:row|rows}, while {lost:int} were "
        "censored before it.",
        at=horizon.at,
        followed=followed,
        rows=case.rows,
        lost=horizon.rows(horizon.is_lost),
    )
    why = say(
        "Those few stand for all the censored rows, so the figures at the horizon and their intervals are unsure."
    )
    return Flag(seen, why, fix, "warning", "survival")
