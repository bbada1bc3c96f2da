"""Dividing images and sequences into train, val and test, one whole video at a time."""

import hashlib
import logging
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path, PurePosixPath

from faunabench.common.errors import InputError, unknown
from faunabench.common.files import read_rows
from faunabench.data.images import LabelledImage, natural_order

log = logging.getLogger(__name__)

SPLITS = ("train", "val", "test")
VALIDATION_SHARE = 0.2
_SPELLINGS = {
    **{split: split for split in SPLITS},
    **{"training": "train", "valid": "val", "validation": "val", "testing": "test"},
}


def split_named_in(path: str) -> str | None:
    """The split that a path such as `valid/images` or `instances_train2017.json` names."""
    words = re.findall("[a-z]+", path.lower())
    return next((_SPELLINGS[word] for word in reversed(words) if word in _SPELLINGS), None)


def read_metadata(folder: Path) -> dict[str, dict[str, str]]:
    """The filled cells of the folder's `metadata.csv` by name; empty if there is no such file."""
    path = folder / "metadata.csv"
    if not path.is_file():
        return {}
    metadata: dict[str, dict[str, str]] = {}
    for number, row in read_rows(path, "name"):
        if "split" in row:
            if row["split"].lower() not in _SPELLINGS:
                raise InputError(f"{path}, line {number}: {unknown('split', row['split'], SPLITS)}")
            row["split"] = _SPELLINGS[row["split"].lower()]
        if row and ("name" not in row or metadata.setdefault(row["name"], row) != row):
            raise InputError(f"{path}, line {number}: the name is missing or repeated")
    return metadata


def hold_out(names: Iterable[str], share: float, seed: int) -> set[str]:
    """Draw about `share` of the names: at least one and never all, so none out of one.

    The draw hashes each name, so it is the same on every machine and in any order.
    """
    order = sorted(set(names), key=lambda name: hashlib.sha256(f"{seed} {name}".encode()).digest())
    return set(order[: min(max(1, round(share * len(order))), len(order) - 1)])


def split_videos(splits: Mapping[str, str | None], seed: int) -> dict[str, str]:
    """Complete the given splits: the rest train, and some validate if none does yet."""
    complete = {name: split or "train" for name, split in splits.items()}
    if "val" not in complete.values():
        training = [name for name, split in complete.items() if split == "train"]
        complete |= dict.fromkeys(hold_out(training, VALIDATION_SHARE, seed), "val")
    return complete


def split_images(images: list[LabelledImage], seed: int) -> list[LabelledImage]:
    """Give every image a split, keeping those that the dataset brings."""
    if {"val"} <= {image.split for image in images} <= {*SPLITS}:
        return images
    videos = {image.name: image.video or guess_video(image.name) for image in images}
    # An image without a split follows the other frames of its video.
    of_video = {videos[image.name]: image.split for image in images if image.split}
    images = [
        replace(image, split=image.split or of_video.get(videos[image.name], "train"))
        for image in images
    ]
    training = [image for image in images if image.split == "train"]
    if not training or any(image.split == "val" for image in images):
        return images

    held_videos = hold_out((videos[image.name] for image in training), VALIDATION_SHARE, seed)
    held = {image.name for image in training if videos[image.name] in held_videos}
    if not held and not training[0].video and "frame" not in training[0].name.lower():
        held = _unbroken_run([image.name for image in training], seed)
    return [replace(image, split="val") if image.name in held else image for image in images]


def most_held_out(images: Iterable[LabelledImage]) -> str:
    """The split to report on: test, or else val, or else train."""
    return max((image.split or "train" for image in images), key=SPLITS.index)


def guess_video(name: str) -> str:
    """Images whose paths differ only in their last number are taken as frames of one video."""
    stem = re.sub(r"_\w+\.rf\.\w+$", "", str(PurePosixPath(name).with_suffix("")))  # Roboflow's
    return re.sub(r"\d+(?=[^\d/]*$)", "", stem)


def _unbroken_run(names: list[str], seed: int) -> set[str]:
    """For numbered stills: one end of the series, so that neighbours stay together."""
    if len(names) < 2:
        return set()
    log.info(
        "The images are one numbered series, so one end of it validates. "
        "If they come from videos, name those in a `video` column of metadata.csv."
    )
    order = sorted(names, key=natural_order, reverse=seed % 2 == 0)
    return set(order[: max(1, round(VALIDATION_SHARE * len(names)))])
