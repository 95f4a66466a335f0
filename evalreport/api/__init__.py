"""The Python API. The command line goes through it too."""

from evalreport.api.keywords import AuditOptions
from evalreport.api.results import Audit, load
from evalreport.api.running import audit, run

__all__ = ["Audit", "AuditOptions", "audit", "load", "run"]
