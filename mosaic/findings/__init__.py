"""Where cores, memory and GPUs are wasted, why, and what to do about it."""

from mosaic.findings._excuses import EXCUSES
from mosaic.findings.report import Finding, Findings, Fold, Tally, find
from mosaic.findings.wording import TITLES

__all__ = ["EXCUSES", "TITLES", "Finding", "Findings", "Fold", "Tally", "find"]
