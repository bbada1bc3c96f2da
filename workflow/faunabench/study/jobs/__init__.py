"""The files, options and fingerprint of each job. A function's arguments are a rule's wildcards."""

from faunabench.study.jobs import analysis, data, detection, endtoend, report, tracking
from faunabench.study.jobs.detection import training
from faunabench.study.jobs.job import Job, operand, options

__all__ = [
    "Job",
    "analysis",
    "data",
    "detection",
    "endtoend",
    "operand",
    "options",
    "report",
    "tracking",
    "training",
]
