rule embed:
    input:
        job_inputs(jobs.tracking.embed),
    output:
        directory(STUDY + "/{kind,embeddings}/{source}"),
    log:
        STUDY + "/logs/embed/{kind}/{source}.log",
    threads: 4
    resources:
        **on_device(runtime=240),
        mem_mb=growing(12000),
    params:
        **job_params(jobs.tracking.embed, "embed"),
    shell:
        faunabench("embed {params.arguments:q} --output={output:q}")


use rule embed as cut_patches with:
    output:
        directory(STUDY + "/{kind,patches}/{source}"),
    threads: 2
    resources:
        runtime=minutes(240),
        mem_mb=growing(12000),


rule motion:
    input:
        job_inputs(jobs.tracking.motion),
    output:
        directory(STUDY + "/motion/{source}/{cue}"),
    log:
        STUDY + "/logs/motion/{source}/{cue}.log",
    threads: 2
    resources:
        runtime=minutes(240),
    params:
        **job_params(jobs.tracking.motion, "motion"),
    shell:
        faunabench("motion {params.arguments:q} --output={output:q}")


rule tune:
    input:
        job_inputs(jobs.tracking.tune),
    output:
        multiext(
            STUDY + "/tuning/{source}/{method}/",
            "best.yaml",
            "trials.csv",
            "progress.png",
            "importance.png",
        ),
    log:
        STUDY + "/logs/tune/{source}/{method}.log",
    threads: 4
    resources:
        spread=lambda wildcards, threads: f"--workers={threads}",
        runtime=minutes(240),
        mem_mb=growing(8000),
    params:
        **job_params(jobs.tracking.tune, "tune"),
    shell:
        faunabench(
            "tune {params.arguments:q} {resources.spread} --output={params.folder:q}"
        )


rule track:
    input:
        job_inputs(jobs.tracking.track),
    output:
        directory(STUDY + "/tracks/{source}/{method}"),
    log:
        STUDY + "/logs/track/{source}/{method}.log",
    resources:
        runtime=minutes(60),
        mem_mb=growing(8000),
    params:
        **job_params(jobs.tracking.track, "track"),
    shell:
        faunabench("track {params.arguments:q} --output={output:q}")


use rule track as track_with_masks with:
    wildcard_constraints:
        method="mcbyte[^/]*",
    threads: 4
    resources:
        **on_device(runtime=1440),
        mem_mb=growing(16000),


rule stitch:
    input:
        job_inputs(jobs.tracking.stitch),
    output:
        directory(STUDY + "/tracks/{source}/{method}"),
    log:
        STUDY + "/logs/stitch/{source}/{method}.log",
    wildcard_constraints:
        method=r"[^/]+\+stitched",
    localrule: True
    params:
        **job_params(jobs.tracking.stitch, "stitch"),
    shell:
        faunabench("stitch {params.arguments:q} --output={output:q}")


use rule track as track_with_boxmot with:
    wildcard_constraints:
        method="boxmot-[^/]*",
    resources:
        runtime=minutes(240),
        mem_mb=growing(8000),


rule pool_folds:
    input:
        job_inputs(jobs.tracking.pool),
    output:
        directory(STUDY + "/tracks/{source}/{method}"),
    log:
        STUDY + "/logs/pool_folds/{source}/{method}.log",
    wildcard_constraints:
        method=r"[^/]+\+LOO[^/]*",
    localrule: True
    params:
        **job_params(jobs.tracking.pool, "pool"),
    shell:
        faunabench("pool {params.arguments:q} --output={output:q}")


ruleorder: stitch > pool_folds > track_with_masks > track_with_boxmot > track


ARRAY_STUDIES = [
    name for name, study in project.studies.items() if study.settings.trial_jobs
]

if ARRAY_STUDIES:

    # submitit queues the trials, so this rule only waits for them.
    use rule tune as tune_in_array with:
        wildcard_constraints:
            study=project.pattern(ARRAY_STUDIES),
        localrule: True
        threads: lambda wildcards: 1 if on_slurm() else 4
        resources:
            spread=trial_array,

    ruleorder: tune_in_array > tune
