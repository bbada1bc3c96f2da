"""YOLO image sets: one text file of class, centre and size, as fractions, per image."""

import logging
import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from faunabench.common.errors import InputError, blamed_on
from faunabench.common.files import read_text, read_yaml
from faunabench.data.boxes import box_round
from faunabench.data.images import Format, LabelledImage, image_size, list_images
from faunabench.data.splits import SPLITS, split_named_in

log = logging.getLogger(__name__)


def is_yolo(path: Path) -> bool:
    if path.is_file():
        return path.suffix in (".yaml", ".yml")
    return (path / "data.yaml").is_file() or any(map(_label_file, list_images(path)))


def yolo_sources(path: Path) -> list[Path]:
    images = list(_image_splits(path))
    return [
        file
        for file in (_index(path), *images, *map(_label_file, images))
        if file and file.exists()
    ]


def read_yolo(path: Path, scratch: Path | None = None) -> list[LabelledImage]:
    """Read a folder or its `data.yaml`."""
    root = _index(path).parent
    images, unlabelled = [], 0
    for image, split in _image_splits(path).items():
        width, height = image_size(image)
        labels = _label_file(image)
        unlabelled += labels is None
        xywh = _read_labels(labels) if labels else np.zeros((0, 4))
        name = os.path.relpath(image, root)
        images.append(
            LabelledImage(name, image, width, height, xywh * ([width, height] * 2), split)
        )
    if unlabelled:
        log.info("%s: %d images have no label file, and count as empty", path, unlabelled)
    return images


def _index(path: Path) -> Path:
    return path if path.is_file() else path / "data.yaml"


def _image_splits(path: Path) -> dict[Path, str | None]:
    """Folder names give the splits where there is no `data.yaml`."""
    if _index(path).is_file():
        return _listed_images(_index(path))
    return {
        image: split_named_in(str(image.parent.relative_to(path))) for image in list_images(path)
    }


def _label_file(image: Path) -> Path | None:
    """The image's labels: under `labels` in place of the last `images`, or else beside it."""
    beside = image.absolute().with_suffix(".txt")
    head, found, tail = beside.as_posix().rpartition("/images/")
    candidates = [Path(head, "labels", tail), beside] if found else [beside]
    return next((path for path in candidates if path.is_file()), None)


def _listed_images(index: Path) -> dict[Path, str | None]:
    """The images of each split in `data.yaml`: folders, or text files that list images."""
    config = read_yaml(index)
    if not isinstance(config, dict) or not any(config.get(split) for split in SPLITS):
        raise InputError(f"{index}: names no train, val or test images")
    splits: dict[Path, str | None] = {}
    for split in SPLITS:
        entries = config.get(split) or []
        for entry in entries if isinstance(entries, list) else [entries]:
            # `path` is often another machine's, and Roboflow writes `../train` for `train`.
            places = [
                index.parent / str(config.get("path") or "") / str(entry),
                index.parent / str(entry),
                index.parent / str(entry).removeprefix("../"),
            ]
            source = next((place for place in places if place.exists()), None)
            if source is None and split == "test":
                log.info("%s: there are no test images at %s", index, entry)
            elif source is None:
                raise InputError(f"{index}: {split} is '{entry}', which does not exist")
            else:
                for image in _images_at(source):
                    splits.setdefault(Path(os.path.normpath(image)), split)
    return splits


def _images_at(source: Path) -> list[Path]:
    if source.is_dir():
        return list_images(source)
    return [source.parent / line.strip() for line in read_text(source).splitlines() if line.strip()]


def _read_labels(path: Path) -> np.ndarray:
    """(n, 4) left, top, width, height as fractions. An outline gives the box around it."""
    boxes: list[float] = []
    lines = read_text(path).replace(",", ".").splitlines()
    with blamed_on(lambda: f"{path}, line {number}"):
        for number, line in enumerate(lines, 1):  # noqa: B007 (the lambda reads it)
            boxes += _box(line.split())
    return np.array(boxes).reshape(-1, 4)


def _box(fields: list[str]) -> Sequence[float]:
    try:
        values = list(map(float, fields))
    except ValueError:
        raise ValueError("not a row of numbers between spaces") from None
    match values:
        case []:
            return ()
        case [_, x, y, width, height] | [_, x, y, width, height, _]:  # the last is a score
            left, top = x - width / 2, y - height / 2
        case [_, *points] if len(points) >= 6 and len(points) % 2 == 0:
            left, top, width, height = box_round(points[::2], points[1::2])
        case _:
            raise ValueError("expected class, centre x, centre y, width, height")
    if not (
        -1.5 <= left <= 1.5 and -1.5 <= top <= 1.5 and 0 <= width <= 1.5 and 0 <= height <= 1.5
    ):
        raise ValueError("the values must be fractions of the image's size")
    return left, top, width, height


FORMAT = Format(is_yolo, read_yolo, yolo_sources)
