from faunabench.study.outline import outline_of


rule outline:
    output:
        STUDY + "/study.json",
    localrule: True
    params:
        outline=lambda wildcards: outline_of(study_of(wildcards)).as_json(),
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
        **job_params(jobs.analysis.draw, "draw"),
    shell:
        faunabench(
            "draw {params.arguments:q} --frames=300 --size=768 --output={output:q}"
        )


rule observe:
    input:
        job_inputs(jobs.analysis.observe),
    output:
        directory(STUDY + "/animals/{sequence}"),
    log:
        STUDY + "/logs/observe/{sequence}.log",
    threads: 2
    resources:
        runtime=minutes(240),
        mem_mb=growing(8000),
    params:
        **job_params(jobs.analysis.observe, "results"),
    shell:
        faunabench("results {params.arguments:q} --output={output:q}")


rule tables:
    input:
        job_inputs(jobs.report.tables),
    output:
        [f"{STUDY}/{name}" for name in jobs.report.TABLES],
    log:
        STUDY + "/logs/tables.log",
    localrule: True
    params:
        **job_params(jobs.report.tables, "tables"),
    shell:
        faunabench("tables {params.arguments:q} --output={params.folder:q}")


rule figures:
    input:
        job_inputs(jobs.report.figures),
    output:
        directory(STUDY + "/figures"),
    log:
        STUDY + "/logs/figures.log",
    localrule: True
    params:
        **job_params(jobs.report.figures, "figures"),
    shell:
        faunabench("figures {params.arguments:q} --output={output:q}")


rule report:
    input:
        job_inputs(jobs.report.report),
    output:
        STUDY + "/report.html",
    log:
        STUDY + "/logs/report.log",
    localrule: True
    params:
        **job_params(jobs.report.report, "report"),
    shell:
        faunabench("report {params.arguments:q} --output={output:q}")
