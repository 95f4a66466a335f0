"""The checks of a ranking, one a file."""

from typing import TYPE_CHECKING, TypeAlias

from evalreport.checks.check import Skipped
from evalreport.checks.context import CheckContext
from evalreport.core.messages import say, word

if TYPE_CHECKING:  # an audit of any task loads these checks
    from evalreport.tasks.ranking.evaluator import RankingEvaluator
    from evalreport.tasks.ranking.groups import Groups

RankingContext: TypeAlias = CheckContext["RankingEvaluator", "Groups"]
NEEDS_TRAIN_ROWS = Skipped(say("Give both train rows and held-out rows."), word("the train rows"))
NEEDS_ITEMS = Skipped(say("Pass --item, with the column that names what is ranked."), word("the items’ ids"))
