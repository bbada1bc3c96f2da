# Loads the config, includes the rules and names the targets: each study, and `all`.

from pathlib import Path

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
