import sys

from faunabench.common.files import write_json
from faunabench.study import jobs

STUDY = str(project.results / "{study}")
DOWNLOADS = project.downloads.folder
PYTHON = sys.executable


wildcard_constraints:
    study=project.pattern(project.studies),
    detector="[^/]+",
    source="[^/]+",
    method="[^/]+",
    sequence="[^/]+",
    cue="[^/]+",


def study_of(wildcards):
    return project.study(wildcards.study)


def planned(plan, part):
    """One part of the job that `plan`, a function in `jobs`, makes from a rule's wildcards."""

    def for_wildcards(wildcards):
        names = {key: value for key, value in wildcards.items() if key != "study"}
        return getattr(plan(study_of(wildcards), **names), part)

    return for_wildcards


def job_inputs(plan):
    return planned(plan, "inputs")


def job_params(plan):
    return {part: planned(plan, part) for part in ("arguments", "fingerprint")}


def folder_of(wildcards, output):
    return str(Path(output[0]).parent)


def faunabench(command, launcher=""):
    """A shell line whose log starts with the command, ready to be run by hand."""
    line = f"{launcher} {{PYTHON:q}} -m faunabench {command}"
    return f"(PS4=; set -x; {line}) 2>&1 | tee {{log:q}}"
