from faunabench.common.files import write_json


def scores(wildcards):
    study = study_of(wildcards)
    names = [f"detectors/{name}" for name in study.outline.detectors]
    names += [f"trackers/{run.folder}" for run in study.outline.scored_runs]
    return [study.folder / f"scores/{name}.json" for name in names]


def curves(wildcards):
    study = study_of(wildcards)
    return [
        study.folder / f"models/{name}/curves.csv" for name in study.outline.detectors
    ]


def exhibits(wildcards):
    """The tracks, the plots of their tuning, and the clip."""
    study = study_of(wildcards)
    runs = [run.folder for run in study.outline.runs]
    names = [f"tracks/{run}" for run in runs]
    if study.outline.tuned_on:
        names += expand(
            "tuning/{run}/{plot}.png", run=runs, plot=["progress", "importance"]
        )
    if study.outline.clip:
        names.append("clip.mp4")
    return [study.folder / name for name in names]


rule outline:
    output:
        STUDY + "/study.json",
    localrule: True
    params:
        outline=lambda wildcards: study_of(wildcards).outline.as_json(),
    run:
        write_json(Path(output[0]), params.outline)


rule draw:
    input:
        job_inputs(jobs.draw),
    output:
        STUDY + "/clip.mp4",
    log:
        STUDY + "/logs/draw.log",
    params:
        **job_params(jobs.draw),
    shell:
        faunabench(
            "draw {params.arguments:q} --frames=300 --size=768 --output={output:q}"
        )


rule tables:
    input:
        scores,
        outline=STUDY + "/study.json",
    output:
        expand(
            STUDY + "/tables/{table}.{suffix}",
            table=["trackers", "sequences", "detectors"],
            suffix=["csv", "md", "tex"],
            allow_missing=True,
        ),
    log:
        STUDY + "/logs/tables.log",
    localrule: True
    params:
        study=subpath(input.outline, parent=True),
        folder=folder_of,
    shell:
        faunabench("tables --output={params.folder:q} -- {params.study:q}")


rule figures:
    input:
        scores,
        curves,
        outline=STUDY + "/study.json",
    output:
        directory(STUDY + "/figures"),
    log:
        STUDY + "/logs/figures.log",
    localrule: True
    params:
        study=subpath(input.outline, parent=True),
    shell:
        faunabench("figures --output={output:q} -- {params.study:q}")


rule report:
    input:
        rules.tables.output,
        rules.figures.output,
        exhibits,
        outline=STUDY + "/study.json",
    output:
        STUDY + "/report.html",
    log:
        STUDY + "/logs/report.log",
    localrule: True
    params:
        study=subpath(input.outline, parent=True),
    shell:
        faunabench("report --output={output:q} -- {params.study:q}")
