from faunabench.endtoend.recipes import MODELS, first_stage

FIRST_STAGES = {first_stage(name) for name in MODELS} - {None}
LEARNED = "|".join(sorted(MODELS.keys() - FIRST_STAGES))


use rule train as train_tracker with:
    input:
        job_inputs(jobs.endtoend.train),
    output:
        multiext(STUDY + "/models/{model}/run-{repeat}/", "best.pth", "curves.csv"),
    log:
        STUDY + "/logs/train/{model}/run-{repeat}.log",
    wildcard_constraints:
        model=LEARNED,
        repeat=r"\d+",
    params:
        **job_params(jobs.endtoend.train, "train"),


use rule train as pretrain with:
    input:
        job_inputs(jobs.endtoend.train),
    output:
        multiext(STUDY + "/models/{model}/", "best.pth", "curves.csv"),
    log:
        STUDY + "/logs/train/{model}.log",
    wildcard_constraints:
        model="|".join(sorted(FIRST_STAGES)),
    params:
        **job_params(jobs.endtoend.train, "train"),


rule choose_run:
    input:
        job_inputs(jobs.endtoend.choose),
    output:
        multiext(STUDY + "/models/{model}/", "best.pth", "curves.csv"),
    log:
        STUDY + "/logs/choose_run/{model}.log",
    wildcard_constraints:
        model=LEARNED,
    localrule: True
    params:
        **job_params(jobs.endtoend.choose, "choose"),
    shell:
        faunabench("choose {params.arguments:q} --output={params.folder:q}")


use rule detect_sequence as detect_sequence_swapped with:
    output:
        STUDY + "/swapped/detections/{detector}/{sequence}.txt",
    log:
        STUDY + "/logs/detect_sequence_swapped/{detector}/{sequence}.log",
    params:
        **job_params(jobs.detection.swapped(jobs.detection.detect_sequence), "detect"),


use rule detect_images as propose_in_images with:
    output:
        STUDY + "/image_proposals/{detector}/detections.json",
    log:
        STUDY + "/logs/propose_in_images/{detector}.log",
    params:
        **job_params(jobs.detection.propose_in_images, "detect"),


use rule detect_images as propose_in_images_swapped with:
    output:
        STUDY + "/swapped/image_proposals/{detector}/detections.json",
    log:
        STUDY + "/logs/propose_in_images_swapped/{detector}.log",
    params:
        **job_params(jobs.detection.swapped(jobs.detection.propose_in_images), "detect"),


use rule track_with_masks as track_end_to_end with:
    wildcard_constraints:
        method=rf"({LEARNED})(\+[^/]+)?",
    resources:
        **on_device(runtime=240),
        mem_mb=growing(16000),


use rule track_end_to_end as survey_conflicts with:
    input:
        job_inputs(jobs.tracking.survey),
    output:
        directory(STUDY + "/surveys/{source}/{method}"),
    log:
        STUDY + "/logs/survey_conflicts/{source}/{method}.log",
    params:
        **job_params(jobs.tracking.survey, "track"),


rule lapses:
    input:
        job_inputs(jobs.analysis.lapses),
    output:
        directory(STUDY + "/lapses"),
    log:
        STUDY + "/logs/lapses.log",
    resources:
        runtime=minutes(60),
        mem_mb=growing(8000),
    params:
        **job_params(jobs.analysis.lapses, "lapses"),
    shell:
        faunabench("lapses {params.arguments:q} --output={output:q}")


ruleorder: stitch > pool_folds > track_end_to_end > track
