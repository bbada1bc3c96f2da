"""Refusing, before any job starts, a study that would fail in one."""

from pathlib import Path
from typing import Any

from faunabench.common.errors import InputError, unknown
from faunabench.data.outline import read_outline
from faunabench.detection.catalog import DETECTORS, check_geometry, declaration
from faunabench.detection.recipe import PUBLISHED_STARTS
from faunabench.endtoend import recipes
from faunabench.reporting.outline import DEFAULT_PRESET, LOO, NO_DETECTOR, ORACLE, Run
from faunabench.study.config import ConfigError, at
from faunabench.study.data import OwnData
from faunabench.study.plan import Study
from faunabench.study.settings import StudySettings
from faunabench.tracking.catalog import find_tracker, tracker_names
from faunabench.tracking.external import external_path
from faunabench.tracking.review import find_answers
from faunabench.tracking.settings import choose_settings


def check_settings(settings: StudySettings) -> None:
    """All that can be checked without the study's data."""
    _check_parts(settings)
    _check_names(settings)
    _check_methods(settings)


def check_data(study: Study) -> None:
    settings, here = study.settings, ("studies", study.settings.name)
    footage = "unseen" if study.parent else "sequences"
    with at(*here, footage):
        if study.footage:
            study.footage.fingerprint(study.footage.sequences)
    with at(*here, "images" if settings.images else "sequences"):
        _check_dataset(study)
    with at(*here, footage):
        _check_tracking(study)
    for detector in settings.detectors:
        if isinstance(settings.weights, dict):
            if not Path(file := settings.weights.get(detector, "")).is_file():
                raise ConfigError([*here, "weights"], f"{file or detector}: no such file")
        elif not settings.trains:
            with at(*here, "weights"):
                study.downloads.catalogue.kind(detector)
        _check_init(settings, settings.recipe(detector))
    if not study.parent:
        _check_folds(study)
        _check_learned(study)
    for name in study.sequences if settings.outline else ():
        with at(*here, "outline"):
            read_outline(str(settings.outline), name)
    if settings.corrections:
        with at(*here, "corrections"):
            path = Path(settings.corrections).expanduser()
            if path.resolve().is_relative_to((study.folder / "tracks").resolve()):
                raise InputError(f"{path}: Snakemake empties this folder; copy your answers out")
            find_answers(path, study.tracked(study.sources[0]))
    if settings.image_budget:
        settings.image_budget.check_files([*here, "image_budget"])
    if study.unseen:
        check_data(study.unseen)


def _check_parts(settings: StudySettings) -> None:
    """Each key that is given has what it needs."""
    footage = settings.sequences or settings.simulate
    needs = {
        "detectors": ("images", "timing", "image_budget"),
        "trackers": (
            "tune",
            "oracle",
            "overfit",
            "unseen",
            "score",
            "stitch",
            "events",
            "animals",
            "corrections",
            "folds",
        ),
        "events": ("arena_cm",),
    }
    faults = [
        (getattr(settings, key) and not getattr(settings, need), key, f"the study lists no {need}")
        for need, keys in needs.items()
        for key in keys
    ]
    faults += [
        ({*settings.overfit} & {*settings.learned}, "overfit", "motrv2 and motip are not tuned"),
        *(
            (settings.folds and getattr(settings, key), key, "cannot go with folds")
            for key in ("setups", "overfit", "corrections")
        ),
        (bool(settings.scale) != bool(settings.unit), "scale", "goes with unit, such as cm"),
        (settings.trackers and not footage, "trackers", "they need sequences to track"),
        (settings.detectors and not (settings.images or footage), "detectors", "they need images"),
        (
            settings.images and footage and not settings.trackers,
            "sequences",
            "no tracker uses them",
        ),
        (settings.image_budget and not (settings.trains or settings.images), "images", "give some"),
        (not (settings.trains or settings.images or settings.trackers), "trackers", "list some"),
    ]
    for found, key, cause in faults:
        if found:
            raise ConfigError(["studies", settings.name, key], cause)


def _check_names(settings: StudySettings) -> None:
    """Parameters may outlive their method, as when another file lists fewer trackers."""
    picks = [
        (
            ["parameters"],
            settings.parameters,
            [*DETECTORS, *recipes.MODELS, *tracker_names(), *settings.trackers],
        ),
        (["track_with"], settings.track_with, settings.detectors),
        (["unseen", "track_with"], settings.unseen.get("track_with", []), settings.detectors),
        (["overfit"], settings.overfit, settings.trackers),
    ]
    for keys, names, known in picks:
        for name in names:
            if name not in known:
                cause = unknown("method", name, known)
                raise ConfigError(["studies", settings.name, *keys], cause)


def _check_methods(settings: StudySettings) -> None:
    here = "studies", settings.name
    for detector in settings.geometry.detectors:
        with at(*here, "geometry", "detectors"):
            declaration(detector)
    for model in settings.geometry.trackers:
        with at(*here, "geometry", "trackers"):
            recipes.declaration(model)
    for detector in settings.detectors:
        with at(*here, "detectors"):
            declaration(detector)
        with at(*here, "parameters", detector):
            settings.recipe(detector)
        with at(*here, "geometry"):
            ranks = settings.geometry.of(detector).ranks
            check_geometry(settings.recipe(detector), ranks)
    for tracker in settings.trackers:
        with at(*here, "trackers"):
            method = find_tracker(tracker)
        for preset in [DEFAULT_PRESET] if method.external else settings.presets:
            with at(*here, "presets"):
                choose_settings(method, None if preset == DEFAULT_PRESET else preset)
            with at(*here, "parameters", tracker):
                settings.wants(tracker, preset)
    titles = [Run(name, "").method for name in settings.trackers if external_path(name)]
    for title in titles:
        if titles.count(title) > 1 or title in tracker_names():
            raise ConfigError([*here, "trackers"], f"two trackers would be called {title}")
    for tracker in settings.taught:
        with at(*here, "parameters", tracker):
            stages = settings.stages(tracker)
        for model in stages:
            with at(*here, "parameters", model):
                recipe = settings.tracker_recipe(model)
            with at(*here, "geometry"):
                check_geometry(recipe, settings.geometry.of(model).ranks)


def _check_init(settings: StudySettings, recipe: dict[str, Any]) -> None:
    init, name = recipe["init"], recipe["name"]
    special = init.lower() == "none" or init in (*PUBLISHED_STARTS, recipes.PRETRAINED)
    if not (special or Path(init).is_file()):
        keys = ["studies", settings.name, "parameters", name, "init"]
        raise ConfigError(keys, f"{init}: no such file")


def _check_folds(study: Study) -> None:
    settings, here = study.settings, ("studies", study.settings.name)
    for name in study.splits if settings.folds == "pen" else ():
        if "pen" not in study.traits[name]:
            raise ConfigError([*here, "folds"], f"metadata.csv gives {name} no pen")
    for run in study.runs:
        if run.setup == LOO:
            key = "folds" if settings.folds else "setups"
            if not (study.roles.scored and all(each.roles.taught for each in study.trainers(run))):
                cause = f"they need labelled sequences of at least two {settings.folds or 'video'}s"
                raise ConfigError([*here, key], cause)


def _check_learned(study: Study) -> None:
    settings, here = study.settings, ("studies", study.settings.name)
    for run in study.runs:
        tracker, given = run.tracker, settings.overrides(run.tracker).get("weights")
        if tracker in settings.taught:
            for model in settings.stages(tracker):
                _check_init(settings, settings.tracker_recipe(model))
            for trainer in study.trainers(run):
                training, validation = trainer.lessons
                if not training:
                    cause = f"{tracker} has no sequence with truth and frames to learn from"
                    raise ConfigError([*here, "trackers"], cause)
                with at(*here, "sequences"):
                    _check_boxes(study, run.detections, training + validation)
        elif given and not Path(given).is_file():
            raise ConfigError([*here, "parameters", tracker, "weights"], f"{given}: no such file")
        elif tracker in settings.learned and not given:
            with at(*here, "weights"):
                study.downloads.catalogue.kind(tracker)


def _check_boxes(study: Study, source: str, names: list[str]) -> None:
    for sequence in (study.sequences[name] for name in names):
        detected = source in study.settings.detectors and sequence.has_frames
        if source not in (ORACLE, NO_DETECTOR) and not (detected or sequence.detections_file):
            raise InputError(f"{sequence.path}: has no det/det.txt, and no detector runs on it")


def _check_dataset(study: Study) -> None:
    dataset = study.dataset
    if dataset and not study.settings.images and not dataset.videos:
        raise InputError("none has both truth and frames, so the detectors need images")
    if isinstance(dataset, OwnData):
        if not dataset.videos and study.folder.resolve().is_relative_to(dataset.path.resolve()):
            raise InputError(f"{dataset.path}: holds the results folder; keep them apart")
        dataset.dataset_fingerprint()


def _check_tracking(study: Study) -> None:
    settings, here = study.settings, ("studies", study.settings.name)
    if not settings.trackers:
        return
    if not study.sequences:
        raise InputError("holds images, not sequences")
    if not study.roles.scored:
        if settings.score:
            raise ConfigError([*here, "score"], "metadata.csv puts no labelled sequence in it")
        for key in () if study.parent else ("oracle", "tune", "overfit", "events"):
            if getattr(settings, key):
                raise ConfigError([*here, key], "no sequence has gt/gt.txt")
    source = study.runs[0].detections
    _check_boxes(study, source, study.used(source))
    for name in study.used(source):
        sequence = study.sequences[name]
        for run in [] if sequence.has_frames else study.runs:
            wants = settings.wants(run.tracker, run.preset)
            if wants.requires_appearance or wants.frames:
                cause = f"{run.tracker} needs frames to look at, and {sequence.path} has none"
                raise ConfigError([*here, "trackers"], cause)
