# Loads the config, includes the rules and names the targets: each study, and `all`.

from pathlib import Path

from faunabench.study import supervision
from faunabench.study.project import Project

ROOT = Path(workflow.basedir)


configfile: ROOT / "config.yaml"


project = Project(
    config,
    files=[ROOT / "config.yaml", *workflow.overwrite_configfiles],
    schema=ROOT / "workflow/schemas/config.schema.yaml",
)


include: "workflow/rules/common.smk"
include: "workflow/rules/cluster.smk"
include: "workflow/rules/downloads.smk"
include: "workflow/rules/data.smk"
include: "workflow/rules/detection.smk"
include: "workflow/rules/image_budget.smk"
include: "workflow/rules/tracking.smk"
include: "workflow/rules/endtoend.smk"
include: "workflow/rules/evaluation.smk"
include: "workflow/rules/reporting.smk"
include: "workflow/rules/artifact.smk"


rule all:
    default_target: True
    input:
        [project.studies[name].folder / "report.html" for name in project.run],


project.reserve([each.name for each in workflow.rules])

for name, study in project.studies.items():

    rule:
        name:
            name
        input:
            study.folder / "report.html",


onstart:
    dag = workflow.dag
    needed = list(dag.needrun_jobs())
    names = {job.wildcards_dict.get("study", "").split("/")[0] for job in needed}
    studies = [project.study(name) for name in sorted(names - {""})]
    with project.one_line():
        supervision.claim(studies)
        if not workflow.touch:
            supervision.protect_models(dag, project.discard_hours)
        if on_slurm():
            supervision.cancel_orphans(dag)
            if all(map(supervision.is_small, studies)):
                workflow.localrules(*supervision.QUICK_RULES)
    for job in needed:
        if job.name == "pack_artifact":
            supervision.describe_workflow(dag, job, config, ROOT)


onsuccess:
    supervision.forget_finished(workflow.dag)


onerror:
    supervision.forget_finished(workflow.dag)
