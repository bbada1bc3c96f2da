"""Jobs that train, run and time detectors."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from faunabench.detection.catalog import make_recipe
from faunabench.study import fingerprints
from faunabench.study.jobs.job import Job, assignments, on_sequences, operand, options
from faunabench.study.plan import Study


def train(study: Study, detector: str) -> Job:
    settings, state = study.settings, study.folder / "state/models" / detector
    dataset = study.folder / "dataset"
    return training(study, detector, dataset, settings.overrides(detector), settings.seed, state)


def training(
    study: Study, detector: str, dataset: Path, overrides: Mapping[str, Any], seed: int, state: Path
) -> Job:
    init = make_recipe(detector, overrides)["init"]
    inputs, fingerprint = [dataset], ""
    if init == "coco":
        inputs.append(study.downloads.folder / "coco" / f"{detector}.pth")
        overrides = {**overrides, "init": inputs[-1]}
    elif init.lower() != "none":
        fingerprint = fingerprints.of_files([Path(init)])
    device, values = study.settings.device, assignments(overrides)
    chosen = options(detector=detector, set=values, seed=seed, device=device, state=state)
    return Job(inputs, [operand(dataset), *chosen], fingerprint)


def detect_images(study: Study, detector: str) -> Job:
    return _with_model(study, detector, _on_dataset(study)).plus("--split=held-out")


def time_detector(study: Study, detector: str) -> Job:
    return _with_model(study, detector, _on_dataset(study)).plus(*options(**study.settings.timing))


def detect_sequence(study: Study, detector: str, sequence: str) -> Job:
    job = on_sequences(study, [sequence]).plus(*options(only=sequence))
    return _with_model(study, detector, job)


def _on_dataset(study: Study) -> Job:
    return Job([study.folder / "dataset"], [operand(study.folder / "dataset")])


def _with_model(study: Study, detector: str, job: Job) -> Job:
    settings = study.settings
    if settings.trains:
        file = study.main.folder / "models" / detector / "best.pth"
        chosen = options(detector=file)
    else:
        file = study.downloads.folder / "published" / f"{detector}.pth"
        values = assignments(settings.overrides(detector) | {"init": file})
        chosen = options(detector=detector, set=values)
    return job.plus(*chosen, *options(device=settings.device), inputs=[file])
