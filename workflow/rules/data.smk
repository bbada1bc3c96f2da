rule simulate:
    output:
        directory(STUDY + "/simulated"),
    log:
        STUDY + "/logs/simulate.log",
    params:
        **job_params(jobs.simulate),
    shell:
        faunabench("simulate {params.arguments:q} --output={output:q}")


rule split:
    input:
        job_inputs(jobs.split),
    output:
        directory(STUDY + "/dataset"),
    log:
        STUDY + "/logs/split.log",
    resources:
        runtime=growing(60),
    params:
        **job_params(jobs.split),
    shell:
        faunabench("split {params.arguments:q} --output={output:q}")
