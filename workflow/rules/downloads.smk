# These rules run on the login node, as compute nodes often have no network.

# Their outputs are shared by studies, so `update` keeps Snakemake from deleting one in use.

import shlex


def fetch_job(wildcards):
    return jobs.data.fetch(project.downloads, wildcards.name)


FETCH = {
    "arguments": lambda wildcards: fetch_job(wildcards).arguments,
    "fingerprint": lambda wildcards: fetch_job(wildcards).fingerprint,
}
# Where the data comes from does not change it, so this is no parameter.
COPIES = shlex.join(jobs.options(copy=project.downloads.copies))


rule fetch_dataset:
    output:
        update(DOWNLOADS / "data/{name}/verified.json"),
    log:
        DOWNLOADS / "logs/{name}.log",
    localrule: True
    params:
        **FETCH,
        folder=folder_of,
    shell:
        logged("fetch {params.arguments:q} {COPIES} --output={params.folder:q}")


rule fetch_published_weights:
    output:
        update(DOWNLOADS / "published/{name}.pth"),
    log:
        DOWNLOADS / "logs/{name}.log",
    localrule: True
    params:
        **FETCH,
    shell:
        logged("fetch {params.arguments:q} {COPIES} --output={output:q}")


rule fetch_starting_point:
    output:
        update(DOWNLOADS / "{start,coco|dancetrack}/{detector}.pth"),
    log:
        DOWNLOADS / "logs/{start}/{detector}.log",
    localrule: True
    shell:
        logged("weights {wildcards.detector:q} --output={output:q}")


rule fetch_embedder:
    output:
        STUDY + "/embedder.pt",
    log:
        STUDY + "/logs/fetch_embedder.log",
    localrule: True
    params:
        **job_params(jobs.tracking.embedder, "embedder"),
    shell:
        faunabench("embedder {params.arguments:q} --output={output:q}")


rule fetch_segmenter:
    output:
        directory(STUDY + "/segmenter"),
    log:
        STUDY + "/logs/fetch_segmenter.log",
    localrule: True
    params:
        **job_params(jobs.tracking.segmenter, "segmenter"),
    shell:
        faunabench("segmenter {params.arguments:q} --output={output:q}")
