"""Jobs that train, run and time detectors."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from faunabench.detection.catalog import declaration, make_recipe
from faunabench.detection.recipe import PUBLISHED_STARTS
from faunabench.study.jobs.data import unseen_videos
from faunabench.study.jobs.job import (
    Job,
    assignments,
    on_dataset,
    on_sequences,
    operand,
    options,
)
from faunabench.study.plan import Study


def train(study: Study, detector: str) -> Job:
    settings, state = study.settings, study.folder / "state/models" / detector
    dataset = study.folder / ("training_images" if unseen_videos(study) else "dataset")
    return training(study, detector, dataset, settings.overrides(detector), settings.seed, state)


def training(
    study: Study, detector: str, dataset: Path, overrides: Mapping[str, Any], seed: int, state: Path
) -> Job:
    recipe, job = make_recipe(detector, overrides), Job([dataset], [operand(dataset)])
    job = job.running("cli.train:_train_detector", network(detector), recipe=recipe)
    job, overrides = starting_from(study, detector, recipe["init"], job, overrides)
    device, values = study.settings.device, assignments(overrides)
    return job.plus(*options(detector=detector, set=values, seed=seed, device=device, state=state))


def network(detector: str) -> str:
    return declaration(detector).family.removeprefix("faunabench.")


def starting_from(
    study: Study, model: str, init: str, job: Job, overrides: Mapping[str, Any]
) -> tuple[Job, dict[str, Any]]:
    """A training's job and overrides, made to depend on the weights that `init` names."""
    if init in PUBLISHED_STARTS:
        file = study.downloads.folder / init / f"{model}.pth"
        return job.plus(inputs=[file]), {**overrides, "init": file}
    if init.lower() != "none":
        job = job.reading(Path(init))
    return job, dict(overrides)


def swapped(plan: Callable[..., Job]) -> Callable[..., Job]:
    """The same detection, with PigBench's swapped colours."""
    return lambda *args, **names: plan(*args, **names).plus("--set=swap_colours=true")


def propose_in_images(study: Study, detector: str) -> Job:
    return _with_model(study, detector, on_dataset(study))


def detect_images(study: Study, detector: str) -> Job:
    return _with_model(study, detector, on_dataset(study)).plus("--split=held-out")


def time_detector(study: Study, detector: str) -> Job:
    return _with_model(study, detector, on_dataset(study)).plus(*options(**study.settings.timing))


def detect_sequence(study: Study, detector: str, sequence: str) -> Job:
    job = on_sequences(study, [sequence]).plus(*options(only=sequence))
    return _with_model(study, detector, job)


def _with_model(study: Study, detector: str, job: Job) -> Job:
    settings = study.settings
    if settings.trains:
        file = study.detector_home.folder / "models" / detector / "best.pth"
        job = job.plus(*options(detector=file), inputs=[file])
    elif isinstance(settings.weights, dict):
        file = Path(settings.weights[detector])
        job = job.reading(file).plus(*options(detector=file))
    else:
        file = study.downloads.folder / "published" / f"{detector}.pth"
        values = assignments(settings.overrides(detector) | {"init": file})
        job = job.plus(inputs=[file]).running(recipe=settings.recipe(detector))
        job = job.plus(*options(detector=detector, set=values))
    return job.plus(*options(device=settings.device)).running(network(detector))
