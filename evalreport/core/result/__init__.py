"""The result of an audit: everything that the reports draw, and no row of the input."""

from evalreport.core.result.figures import (
    AXES,
    Alternative,
    Axis,
    Comparison,
    Disagreement,
    Figure,
    Gap,
    Metric,
    Note,
    OwnMetric,
    Part,
    Period,
    Point,
    Protected,
    Series,
    Spot,
    Threshold,
)
from evalreport.core.result.findings import (
    PREVIOUS,
    SEVERITIES,
    VERDICTS,
    Answer,
    CheckResult,
    Claim,
    EarlierRun,
    Gate,
    Limit,
    Question,
    Severity,
    Verdict,
    Waived,
    verdict_of,
)
from evalreport.core.result.origin import BatchRun, Context, Data, Input, PartitionFacts, Provenance, RowCounts, Tally
from evalreport.core.result.review import AuthorsFile, Concern, EarlierReport, FollowUp, StatedFigure
from evalreport.core.result.traffic import PENDING, Day, EarlierEstimate, Pending, Traffic
from evalreport.core.result.whole import ATTACHMENT, FORMAT, Past, Result

__all__ = [
    "ATTACHMENT", "AXES", "FORMAT", "PENDING", "PREVIOUS", "SEVERITIES", "VERDICTS", "Alternative", "Answer",
    "AuthorsFile", "Axis", "BatchRun", "CheckResult", "Claim", "Comparison", "Concern", "Context", "Data", "Day",
    "Disagreement", "EarlierEstimate", "EarlierReport", "EarlierRun", "Figure", "FollowUp", "Gap", "Gate", "Input",
    "Limit", "Metric", "Note", "OwnMetric", "Part", "PartitionFacts", "Past", "Pending", "Period", "Point", "Protected",
    "Provenance", "Question", "Result", "RowCounts", "Series", "Severity", "Spot", "StatedFigure", "Tally", "Threshold",
    "Traffic", "Verdict", "Waived", "verdict_of",
]  # fmt: skip
