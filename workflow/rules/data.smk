rule simulate:
    output:
        directory(STUDY + "/simulated"),
    log:
        STUDY + "/logs/simulate.log",
    resources:
        runtime=minutes(240),
    params:
        **job_params(jobs.data.simulate, "simulate"),
    shell:
        faunabench("simulate {params.arguments:q} --output={output:q}")


rule split:
    input:
        job_inputs(jobs.data.split),
    output:
        directory(STUDY + "/dataset"),
    log:
        STUDY + "/logs/split.log",
    resources:
        runtime=minutes(60),
    params:
        **job_params(jobs.data.split, "split"),
    shell:
        faunabench("split {params.arguments:q} --output={output:q}")


use rule split as split_for_training with:
    input:
        job_inputs(jobs.data.split_for_training),
    output:
        directory(STUDY + "/training_images"),
    log:
        STUDY + "/logs/split_for_training.log",
    params:
        **job_params(jobs.data.split_for_training, "split"),


rule describe_images:
    input:
        job_inputs(jobs.data.describe_images),
    output:
        directory(STUDY + "/statistics/images"),
    log:
        STUDY + "/logs/describe_images.log",
    params:
        **job_params(jobs.data.describe_images, "describe"),
    shell:
        faunabench("describe {params.arguments:q} --output={output:q}")


rule sequence_splits:
    output:
        STUDY + "/splits.json",
    localrule: True
    params:
        splits=lambda wildcards: jobs.analysis.sequence_splits(study_of(wildcards)),
    run:
        write_json(Path(output[0]), params.splits)


rule describe_sequences:
    input:
        job_inputs(jobs.analysis.describe_sequences),
    output:
        directory(STUDY + "/statistics/sequences"),
    log:
        STUDY + "/logs/describe_sequences.log",
    params:
        **job_params(jobs.analysis.describe_sequences, "describe"),
    shell:
        faunabench("describe {params.arguments:q} --output={output:q}")
