# Local, as compute nodes often have no network.
rule fetch_starting_point:
    output:
        project.results / ".downloads/detectors/{detector}.pth",
    log:
        project.results / ".downloads/detectors/{detector}.log",
    localrule: True
    shell:
        faunabench("weights {wildcards.detector:q} --output={output:q}")


rule train:
    input:
        job_inputs(jobs.train),
    output:
        STUDY + "/models/{detector}/best.pth",
        STUDY + "/models/{detector}/curves.csv",
    log:
        STUDY + "/logs/train/{detector}.log",
    threads: training_threads
    resources:
        **on_device(gpus=lambda settings: settings.geometry.ranks_per_node),
        **training_ranks(),
        launcher=launcher,
        runtime=12 * 60,
        mem_mb=lambda wildcards: 24000 * geometry_of(wildcards).ranks_per_node,
    params:
        **job_params(jobs.train),
        folder=folder_of,
    shell:
        faunabench(
            "train {params.arguments:q} --output={params.folder:q}",
            launcher="{resources.launcher}",
        )


rule detect_images:
    input:
        job_inputs(jobs.detect_images),
    output:
        STUDY + "/image_detections/{detector}/detections.json",
    log:
        STUDY + "/logs/detect_images/{detector}.log",
    threads: 4
    resources:
        **on_device(),
        runtime=growing(60),
        mem_mb=growing(12000),
    params:
        **job_params(jobs.detect_images),
        folder=folder_of,
    shell:
        faunabench("detect {params.arguments:q} --output={params.folder:q}")


rule detect_sequence:
    input:
        job_inputs(jobs.detect_sequence),
    output:
        STUDY + "/detections/{detector}/{sequence}.txt",
    log:
        STUDY + "/logs/detect_sequence/{detector}/{sequence}.log",
    threads: 4
    resources:
        **on_device(),
        runtime=growing(120),
        mem_mb=growing(12000),
    params:
        **job_params(jobs.detect_sequence),
        folder=folder_of,
    shell:
        faunabench("detect {params.arguments:q} --output={params.folder:q}")
