"""The history of runs, in one SQLite file."""

from evalreport.batch.history.runs import Cached, History, Run

__all__ = ["Cached", "History", "Run"]
