# AP against the number of random or challenging training images.

from faunabench.study.jobs import budget

BUDGET = STUDY + "/image_budget"
BUDGET_LOGS = STUDY + "/logs/image_budget"
# There are many of these trainings, so each is one process.
ONE_RANK = dict(**on_device(runtime=12 * 60), launcher="env", mem_mb=growing(24000))


wildcard_constraints:
    fold=r"\d+",
    run="[^/]+",


rule budget_fold:
    input:
        job_inputs(budget.fold),
    output:
        directory(BUDGET + "/folds/{fold}/dataset"),
    log:
        BUDGET_LOGS + "/fold/{fold}.log",
    localrule: True
    params:
        **job_params(budget.fold, "budget"),
    shell:
        faunabench("budget fold {params.arguments:q} --output={output:q}")


use rule train as budget_train_fold with:
    input:
        job_inputs(budget.train_fold),
    output:
        temp(BUDGET + "/folds/{fold}/best.pth"),
        BUDGET + "/folds/{fold}/curves.csv",
    log:
        BUDGET_LOGS + "/train_fold/{fold}.log",
    threads: 8
    resources:
        **ONE_RANK,
    params:
        **job_params(budget.train_fold, "train"),


use rule detect_images as budget_detect_fold with:
    input:
        job_inputs(budget.detect_fold),
    output:
        BUDGET + "/folds/{fold}/detections.json",
    log:
        BUDGET_LOGS + "/detect_fold/{fold}.log",
    params:
        **job_params(budget.detect_fold, "detect"),


rule budget_pools:
    input:
        job_inputs(budget.pools),
    output:
        BUDGET + "/pools.json",
    log:
        BUDGET_LOGS + "/pools.log",
    localrule: True
    params:
        **job_params(budget.pools, "budget"),
    shell:
        faunabench("budget pools {params.arguments:q} --output={output:q}")


rule budget_sample:
    input:
        job_inputs(budget.sample),
    output:
        directory(BUDGET + "/runs/{run}/dataset"),
    log:
        BUDGET_LOGS + "/sample/{run}.log",
    localrule: True
    params:
        **job_params(budget.sample, "budget"),
    shell:
        faunabench("budget sample {params.arguments:q} --output={output:q}")


# Only the curves are read, so the weights go as soon as the job ends.
use rule train as budget_train with:
    input:
        job_inputs(budget.train),
    output:
        temp(BUDGET + "/runs/{run}/best.pth"),
        BUDGET + "/runs/{run}/curves.csv",
    log:
        BUDGET_LOGS + "/train/{run}.log",
    threads: 8
    resources:
        **ONE_RANK,
    params:
        **job_params(budget.train, "train"),


rule budget_summary:
    input:
        job_inputs(budget.summary),
    output:
        directory(BUDGET + "/summary"),
    log:
        BUDGET_LOGS + "/summary.log",
    localrule: True
    params:
        **job_params(budget.summary, "budget"),
    shell:
        faunabench("budget summary {params.arguments:q} --output={output:q}")
