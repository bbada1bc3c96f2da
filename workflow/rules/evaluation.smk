rule evaluate_detections:
    input:
        job_inputs(jobs.analysis.evaluate_detections),
    output:
        STUDY + "/scores/detectors/{detector}.json",
    log:
        STUDY + "/logs/evaluate_detections/{detector}.log",
    localrule: True
    params:
        **job_params(jobs.analysis.evaluate_detections, "evaluate"),
    shell:
        faunabench("evaluate {params.arguments:q} --output={output:q}")


rule evaluate_tracks:
    input:
        job_inputs(jobs.analysis.evaluate_tracks),
    output:
        STUDY + "/scores/trackers/{source}/{method}.json",
    log:
        STUDY + "/logs/evaluate_tracks/{source}/{method}.log",
    resources:
        runtime=minutes(60),
        mem_mb=growing(8000),
    params:
        **job_params(jobs.analysis.evaluate_tracks, "evaluate"),
    shell:
        faunabench("evaluate {params.arguments:q} --output={output:q}")


rule compare_detectors:
    input:
        job_inputs(jobs.analysis.compare_detectors),
    output:
        directory(STUDY + "/comparisons/detectors"),
    log:
        STUDY + "/logs/compare_detectors.log",
    params:
        **job_params(jobs.analysis.compare_detectors, "compare"),
    shell:
        faunabench("compare {params.arguments:q} --output={output:q}")


rule compare_trackers:
    input:
        job_inputs(jobs.analysis.compare_trackers),
    output:
        directory(STUDY + "/comparisons/trackers/{source}"),
    log:
        STUDY + "/logs/compare_trackers/{source}.log",
    localrule: True
    params:
        **job_params(jobs.analysis.compare_trackers, "compare"),
    shell:
        faunabench("compare {params.arguments:q} --output={output:q}")


rule events:
    input:
        job_inputs(jobs.analysis.events),
    output:
        directory(STUDY + "/events"),
    log:
        STUDY + "/logs/events.log",
    resources:
        runtime=minutes(60),
        mem_mb=growing(8000),
    params:
        **job_params(jobs.analysis.events, "events"),
    shell:
        faunabench("events {params.arguments:q} --output={output:q}")


rule picture_failures:
    input:
        job_inputs(jobs.analysis.picture_failures),
    output:
        directory(STUDY + "/failures"),
    log:
        STUDY + "/logs/picture_failures.log",
    params:
        **job_params(jobs.analysis.picture_failures, "failures"),
    shell:
        faunabench("failures {params.arguments:q} --output={output:q}")
