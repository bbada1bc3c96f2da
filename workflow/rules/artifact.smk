rule pack_artifact:
    input:
        job_inputs(jobs.report.artifact),
    output:
        STUDY + "/artifact.zip",
    log:
        STUDY + "/logs/artifact.log",
    localrule: True
    params:
        **job_params(jobs.report.artifact, "artifact"),
        settings=lambda wildcards: config["studies"][wildcards.study],
    shell:
        faunabench("artifact {params.arguments:q} --output={output:q}")


rule artifact:
    input:
        [project.studies[name].folder / "artifact.zip" for name in project.run],
