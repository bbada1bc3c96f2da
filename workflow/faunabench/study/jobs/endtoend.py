"""Jobs that train MOTRv2 and MOTIP, and keep the best of repeated runs."""

from pathlib import Path
from typing import Any

from faunabench.endtoend.recipes import MODELS, PRETRAINED, RUNNING, first_stage, make_recipe
from faunabench.reporting.outline import Run
from faunabench.study.jobs.boxes import on_boxes
from faunabench.study.jobs.detection import starting_from
from faunabench.study.jobs.job import (
    Job,
    assignments,
    on_sequences,
    operand,
    options,
)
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
    family = recipe["family"]
    thresholds = {name: each.default for name, each in RUNNING[family].items()}
    code = "cli.train:_train_tracker", "common.parameters", *model_code(model, "loss")
    return job.plus(*chosen).running(*code, recipe=recipe, validation=thresholds)


def model_code(model: str, *more: str) -> list[str]:
    package = MODELS[model].family.removesuffix("-detector")
    return [f"endtoend.{package}.{module}" for module in ("network", "runtime", *more)]


def choose(study: Study, model: str) -> Job:
    folder = study.folder / "models" / model
    runs = [folder / f"run-{repeat + 1}" for repeat in range(study.settings.repeats)]
    files = [run / name for run in runs for name in ("best.pth", "curves.csv")]
    return Job(files, [operand(run) for run in runs])


def with_weights(job: Job, study: Study, run: Run) -> tuple[Job, dict[str, Any]]:
    """A tracking job with its model's weights, and the value that names them."""
    job = job.running("tracking.learned", *model_code(run.tracker))
    if given := study.settings.overrides(run.tracker).get("weights"):
        return job.reading(Path(given)).running(recipe=make_recipe(run.tracker, {})), {}
    if study.settings.weights == "published":
        file = study.downloads.folder / "published" / f"{run.tracker}.pth"
        job = job.plus(inputs=[file]).running(recipe=make_recipe(run.tracker, {}))
        return job, {"weights": file}
    file = study.main.trainers(run)[0].folder / "models" / run.tracker / "best.pth"
    return job.plus(inputs=[file]), {"weights": file}
