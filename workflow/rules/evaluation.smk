rule evaluate_detections:
    input:
        STUDY + "/dataset",
        STUDY + "/image_detections/{detector}/detections.json",
    output:
        STUDY + "/scores/detectors/{detector}.json",
    log:
        STUDY + "/logs/evaluate_detections/{detector}.log",
    localrule: True
    shell:
        faunabench("evaluate --split=held-out --output={output:q} -- {input:q}")


rule evaluate_tracks:
    input:
        job_inputs(jobs.evaluate_tracks),
    output:
        STUDY + "/scores/trackers/{source}/{tracker}.json",
    log:
        STUDY + "/logs/evaluate_tracks/{source}/{tracker}.log",
    resources:
        runtime=growing(60),
        mem_mb=growing(8000),
    params:
        **job_params(jobs.evaluate_tracks),
    shell:
        faunabench("evaluate {params.arguments:q} --output={output:q}")
