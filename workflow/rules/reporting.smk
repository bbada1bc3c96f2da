def measurements(wildcards):
    return jobs.analysis.measurements(study_of(wildcards))


def exhibits(wildcards):
    return jobs.analysis.exhibits(study_of(wildcards))


def study_folder(wildcards):
    return str(study_of(wildcards).folder)


rule outline:
    output:
        STUDY + "/study.json",
    localrule: True
    params:
        outline=lambda wildcards: study_of(wildcards).outline.as_json(),
    run:
        write_json(Path(output[0]), params.outline)


rule draw:
    input:
        job_inputs(jobs.analysis.draw),
    output:
        STUDY + "/clip.mp4",
    log:
        STUDY + "/logs/draw.log",
    params:
        **job_params(jobs.analysis.draw),
    shell:
        faunabench(
            "draw {params.arguments:q} --frames=300 --size=768 --output={output:q}"
        )


rule tables:
    input:
        measurements,
    output:
        expand(
            STUDY + "/tables/{table}.{suffix}",
            table=["trackers", "detectors"],
            suffix=["csv", "md", "tex"],
            allow_missing=True,
        ),
    log:
        STUDY + "/logs/tables.log",
    localrule: True
    params:
        study=study_folder,
        folder=folder_of,
    shell:
        faunabench("tables --output={params.folder:q} -- {params.study:q}")


rule figures:
    input:
        measurements,
    output:
        directory(STUDY + "/figures"),
    log:
        STUDY + "/logs/figures.log",
    localrule: True
    params:
        study=study_folder,
    shell:
        faunabench("figures --output={output:q} -- {params.study:q}")


rule report:
    input:
        rules.tables.output,
        rules.figures.output,
        measurements,
        exhibits,
    output:
        STUDY + "/report.html",
    log:
        STUDY + "/logs/report.log",
    localrule: True
    params:
        study=study_folder,
    shell:
        faunabench("report --output={output:q} -- {params.study:q}")
