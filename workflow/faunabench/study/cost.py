"""What a whole study will cost in GPU time and disk, from PigBench's published figures."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from faunabench.data.datasets import FRAMES_PER_VIDEO, dataset_sources
from faunabench.data.images import IMAGE_SUFFIXES
from faunabench.detection.catalog import make_recipe
from faunabench.reporting.outline import PAPERS, PUBLISHED
from faunabench.reporting.spreadsheets import read_csv
from faunabench.study.data import DownloadedData
from faunabench.study.outline import outline_of
from faunabench.study.plan import Study

# GPU seconds to train on one image once, at 960 pixels: the hours that PigBench gives for the
# largest model of each family, over its epochs and 2,431 images. Co-DINO had four GPUs.
TRAINING_SECONDS = {
    "yolox": 15.1 * 3600 / (115 * 2431),
    "yolov8": 9.7 * 3600 / (110 * 2431),
    "codino": 4 * 18.5 * 3600 / (100 * 2431),
}
PUBLISHED_SIZE = 960
# The same for one clip at 800 pixels: eight GPUs, and PigTrack's 9,959 training frames with
# PigDetect's 2,931 images.
CLIP_SECONDS = {
    family: 8 * hours * 3600 / (epochs * (9959 + 2931))
    for family, hours, epochs in [
        ("motrv2", 11.5, 20),
        ("motip", 17.0, 18),
        ("motip-detector", 5.3, 50),
    ]
}
TRACKER_GIGABYTES = 0.24  # of MOTIP's weights
EARLY_STOP_EPOCHS = 100  # assumed for a run that ends by patience; the paper does not say
COPIES_OF_WEIGHTS = 6  # best.pth, and to resume: the weights, their average, the best, two moments
EMBEDDING_BYTES_PER_FRAME = 25 * 512 * 4  # for 25 animals
ASSUMED_FRAMES = 10_000  # of a video whose length is stated nowhere


class Cost(NamedTuple):
    step: str
    gpu_hours: float
    gigabytes: float


def estimate(study: Study) -> list[Cost]:
    """An A100's hours. Smaller models count as their family's largest, so this errs high."""
    costs = [*_downloads(study), *_training(study), *_tracker_training(study), *_inference(study)]
    return [cost for cost in costs if cost.gpu_hours or cost.gigabytes]


def _parts(study: Study) -> list[Study]:
    return [study, study.unseen] if study.unseen else [study]


def downloaded_names(study: Study) -> set[str]:
    data = [study.dataset, *(part.footage for part in _parts(study))]
    names = {each.name for each in data if isinstance(each, DownloadedData)}
    names |= set(study.settings.detectors) if study.settings.weights == "published" else set()
    names |= {run.tracker for run in study.runs if run.setup == PUBLISHED}
    return names


def _downloads(study: Study) -> Iterator[Cost]:
    megabytes = sum(map(study.downloads.catalogue.megabytes, downloaded_names(study)))
    yield Cost("downloads, and their unpacked copies", 0, 2 * megabytes / 1000)


def _training(study: Study) -> Iterator[Cost]:
    settings, images = study.settings, _training_images(study)
    for name in settings.detectors if settings.trains else []:
        recipe = settings.recipe(name)
        weights = 4 * _published(name, "million_parameters") / 1000
        hours = _training_hours(recipe, images, recipe["epochs"])
        yield Cost(f"train {name}", hours, COPIES_OF_WEIGHTS * weights)
    if settings.image_budget:
        trainings, hours = settings.image_budget.trainings(), 0.0
        for name, overrides, count in trainings:
            recipe = make_recipe(name, overrides)
            hours += _training_hours(
                recipe, count or images, min(recipe["epochs"], EARLY_STOP_EPOCHS)
            )
        label = (
            f"image budget: {len(trainings)} trainings, if each stops by epoch {EARLY_STOP_EPOCHS}"
        )
        yield Cost(label, hours, 0)


def _tracker_training(study: Study) -> Iterator[Cost]:
    stills = 0 if study.dataset and study.dataset.videos else _training_images(study)
    homes = (
        {each.folder: each for each in (study, *study.folds.values())}
        if study.settings.taught
        else {}
    )
    for training in outline_of(study).trainings:
        recipe, clips = training.recipe, 0
        for folder in training.folders:
            videos = homes[(study.folder / folder).parents[1]].lessons[0]
            frames = sum(study.sequences[name].length or ASSUMED_FRAMES for name in videos)
            clips += (
                training.repeats * recipe["epochs"] * (recipe["epoch_clips"] or frames + stills)
            )
        hours = clips * CLIP_SECONDS[recipe["family"]] * (recipe["size"] / 800) ** 2 / 3600
        runs = training.repeats * len(training.folders)
        label = f"train {recipe['name']} {training.setup}".strip() + f", {runs} times" * (runs > 1)
        yield Cost(label, hours, (runs + len(training.folders)) * TRACKER_GIGABYTES)


def _inference(study: Study) -> Iterator[Cost]:
    timing, seconds, embedded = study.settings.timing, 0.0, 0
    images = _training_images(study) // 4 + timing.get("images", 0) * timing.get("passes", 0)
    for name in outline_of(study).detectors:
        seconds += images * _published(name, "ms_per_image") / 1000
    for part in _parts(study):
        looks = any(part.settings.wants(run.tracker, run.preset).appearance for run in part.runs)
        for source in dict.fromkeys(run.detections for run in part.runs):
            filmed = [part.sequences[name] for name in part.filmed(part.used(source))]
            frames = sum(each.length or ASSUMED_FRAMES for each in filmed)
            embedded += frames * looks
            if source in part.settings.detectors:
                seconds += frames * _published(source, "ms_per_image") / 1000
    yield Cost("detect, at the paper's speed", seconds / 3600, 0)
    # A frame's crops are taken to cost as much as the smallest detector's image.
    hours = embedded * _published("", "ms_per_image") / 1000 / 3600
    yield Cost("embed", hours, embedded * EMBEDDING_BYTES_PER_FRAME / 1e9)


def _training_hours(recipe: dict[str, Any], images: int, epochs: int) -> float:
    """A family that the paper lacks counts as its quickest."""
    seconds = TRAINING_SECONDS.get(recipe["name"].split("-")[0], min(TRAINING_SECONDS.values()))
    return images * epochs * seconds * (recipe["size"] / PUBLISHED_SIZE) ** 2 / 3600


def _training_images(study: Study) -> int:
    dataset = study.dataset
    if dataset is None:
        return 0
    if dataset.videos:
        return sum(
            min(each.length or FRAMES_PER_VIDEO, FRAMES_PER_VIDEO) for each in dataset.videos
        )
    if isinstance(dataset, DownloadedData):
        return dataset.catalogue.image_counts(dataset.name)["train"]
    return sum(file.suffix.lower() in IMAGE_SUFFIXES for file in dataset_sources(dataset.path))


def _published(detector: str, column: str) -> float:
    """From the paper's table of detectors. One that it lacks is smaller than any there."""
    values = read_csv(PAPERS / "pigbench/table5.csv").set_index("detector")[column]
    return float(values.get(detector, values.min()))
