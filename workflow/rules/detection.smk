from faunabench.detection.catalog import DETECTORS


rule train:
    input:
        job_inputs(jobs.detection.train),
    output:
        STUDY + "/models/{detector}/best.pth",
        STUDY + "/models/{detector}/curves.csv",
    log:
        STUDY + "/logs/train/{detector}.log",
    wildcard_constraints:
        detector="|".join(DETECTORS),
    threads: training_threads
    resources:
        **TRAINING,
    params:
        **job_params(jobs.detection.train, "train"),
    shell:
        faunabench(
            "train {params.arguments:q} --keep-as={params.code}"
            " --output={params.folder:q} {REQUEUE}",
            launcher="{resources.launcher}",
        )


rule detect_images:
    input:
        job_inputs(jobs.detection.detect_images),
    output:
        STUDY + "/image_detections/{detector}/detections.json",
    log:
        STUDY + "/logs/detect_images/{detector}.log",
    threads: 4
    resources:
        **on_device(runtime=60),
        mem_mb=growing(12000),
    params:
        **job_params(jobs.detection.detect_images, "detect"),
    shell:
        faunabench("detect {params.arguments:q} --output={params.folder:q}")


rule time_detector:
    input:
        job_inputs(jobs.detection.time_detector),
    output:
        STUDY + "/timings/{detector}.json",
    log:
        STUDY + "/logs/time_detector/{detector}.log",
    threads: 8
    resources:
        **on_device(runtime=60),
        mem_mb=growing(12000),
    params:
        **job_params(jobs.detection.time_detector, "speed"),
    shell:
        faunabench("speed {params.arguments:q} --output={output:q}")


rule detect_sequence:
    input:
        job_inputs(jobs.detection.detect_sequence),
    output:
        STUDY + "/detections/{detector}/{sequence}.txt",
    log:
        STUDY + "/logs/detect_sequence/{detector}/{sequence}.log",
    threads: 4
    resources:
        **on_device(runtime=120),
        mem_mb=growing(12000),
    params:
        **job_params(jobs.detection.detect_sequence, "detect"),
    shell:
        faunabench("detect {params.arguments:q} --output={params.folder:q}")
