"""Jobs that train MOTRv2 and MOTIP, and keep the best of repeated runs."""

from pathlib import Path

from faunabench.endtoend.recipes import PRETRAINED, first_stage
from faunabench.reporting.outline import Run
from faunabench.study.jobs.boxes import on_boxes
from faunabench.study.jobs.detection import starting_from
from faunabench.study.jobs.job import Job, assignments, on_sequences, operand, options
from faunabench.study.plan import Study


def train(study: Study, model: str, repeat: str = "1") -> Job:
    settings, (training, validation) = study.settings, study.lessons
    recipe, overrides = settings.tracker_recipe(model), settings.training_overrides(model)
    names, home = list(dict.fromkeys([*training, *validation])), study.detector_home
    stills = bool(study.dataset and not study.dataset.videos)
    if recipe["family"] == "motrv2":
        source, swapped = study.proposals_source, settings.swaps_colours(model)
        job = on_boxes(study, source, names, truth=True, swapped=swapped, only=training)
        if stills := stills and source in settings.detectors:
            folder = home.folder / ("swapped" if swapped else "") / "image_proposals"
            file = folder / source / "detections.json"
            job = job.plus(*options(image_detections=file), inputs=[file])
    else:
        job = on_sequences(study, names, truth=True).plus(*options(only=training))
    if stills:
        job = job.plus(*options(images=home.folder / "dataset"), inputs=[home.folder / "dataset"])
    if recipe["init"] == PRETRAINED:
        init = study.first_stage_home.folder / "models" / str(first_stage(model)) / "best.pth"
        job, overrides = job.plus(inputs=[init]), overrides | {"init": init}
    else:
        job, overrides = starting_from(study, model, recipe["init"], job, overrides)
    chosen = options(
        validate=validation,
        tracker=model,
        preset=settings.training_preset,
        set=assignments(overrides),
        seed=(settings.seed + int(repeat) - 1) % 2**31,
        device=settings.device,
        state=study.folder / "state/models" / model / repeat,
    )
    return job.plus(*chosen)


def choose(study: Study, model: str) -> Job:
    folder = study.folder / "models" / model
    runs = [folder / f"run-{repeat + 1}" for repeat in range(study.settings.repeats)]
    files = [run / name for run in runs for name in ("best.pth", "curves.csv")]
    return Job(files, [operand(run) for run in runs])


def weights(study: Study, run: Run) -> Path:
    if study.settings.weights == "published":
        return study.downloads.folder / "published" / f"{run.tracker}.pth"
    return study.main.trainers(run)[0].folder / "models" / run.tracker / "best.pth"
