import json
import sys

from faunabench.common.files import write_json
from faunabench.study import jobs
from faunabench.study.code import code_fingerprint

STUDY = str(project.results / "{study}")
DOWNLOADS = project.downloads.folder
PYTHON = sys.executable
PLANNED = {}


wildcard_constraints:
    study=project.pattern(project.studies),
    detector="[^/]+",
    source="[^/]+",
    method="[^/]+",
    sequence="[^/]+",
    cue="[^/]+",


def study_of(wildcards):
    return project.study(wildcards.study)


def planned(plan):
    """The job that `plan`, a function in `jobs`, makes from a rule's wildcards."""

    def for_wildcards(wildcards):
        key = plan, tuple(wildcards.items())
        if key not in PLANNED:
            names = {name: value for name, value in key[1] if name != "study"}
            PLANNED[key] = plan(study_of(wildcards), **names)
        return PLANNED[key]

    return for_wildcards


def job_inputs(plan):
    """None may be `ancient`: Snakemake then overlooks other changes to all later jobs."""
    return lambda wildcards: planned(plan)(wildcards).inputs


def job_params(plan, command):
    """Snakemake reruns a job when one of these changes, unless it is made from the outputs."""
    job = planned(plan)

    def code(wildcards):
        return code_fingerprint([f"cli.{command}", *job(wildcards).code])

    def description(wildcards, output):
        planned_job = job(wildcards)
        return json.dumps(
            {
                "study": study_of(wildcards).root.folder,
                "outputs": list(output),
                "inputs": [*planned_job.inputs, *planned_job.sources],
                "settings": planned_job.settings,
                "code": code(wildcards),
            },
            default=str,
        )

    return {
        "arguments": lambda wildcards: job(wildcards).arguments,
        "fingerprint": lambda wildcards: job(wildcards).fingerprint,
        "code": code,
        "description": description,
        "folder": folder_of,
    }


def folder_of(wildcards, output):
    return str(Path(output[0]).parent)


def logged(command, launcher=""):
    """A shell line whose log starts with the command, ready to be run by hand."""
    line = f"{launcher} {{PYTHON:q}} -m faunabench {command}"
    return f"(PS4=; set -x; {line}) 2>&1 | tee {{log:q}}"


def faunabench(command, launcher=""):
    """The same for a study's job, whose provenance the command then records."""
    return (
        "export FAUNABENCH_RULE={rule} FAUNABENCH_JOB={log:q}.$$.json;"
        " trap 'rm -f \"$FAUNABENCH_JOB\"' EXIT;"
        ' printf %s {params.description:q} >"$FAUNABENCH_JOB"; '
    ) + logged(command, launcher)
