"""COCO image sets and COCO detection results."""

import math
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from faunabench.common.errors import InputError, blamed_on
from faunabench.common.files import read_json, write_json
from faunabench.data.images import (
    Format,
    LabelledImage,
    files_holding,
    image_size,
    list_images,
    name_within,
)
from faunabench.data.splits import split_named_in


def coco_files(path: Path) -> list[Path]:
    """The annotation files at `path`. COCO's own captions and keypoints are passed over."""
    marks, others = (b'"images"', b'"annotations"'), ("captions_", "person_keypoints_")
    return files_holding(path, ".json", *marks, passing_over=others)


def coco_sources(path: Path) -> list[Path]:
    return [*coco_files(path), *list_images(_root(path))]


def read_coco(path: Path, scratch: Path | None = None) -> list[LabelledImage]:
    """Read one annotation file, or a folder of them whose names or folders give the splits."""
    root = _root(path)
    by_name = defaultdict(list)
    for image in list_images(root):
        by_name[image.name].append(image)

    images: dict[str, LabelledImage] = {}
    for file in coco_files(path):
        split = split_named_in(str(file.relative_to(path))) if path.is_dir() else None
        for entry, xywh, crowds in _read_annotations(file):
            found = _find_image(file, entry["file_name"], by_name)
            name = name_within(root, found)
            if name in images:
                raise InputError(f"{file}: {name} is listed twice in this dataset")
            size = image_size(found)
            if (stated := (entry.get("width"), entry.get("height"))) != size and all(stated):
                raise InputError(f"{file}: {name} is labelled as {stated} pixels but is {size}")
            video = str(entry["video_id"]) if "video_id" in entry else None
            images[name] = LabelledImage(name, found, *size, xywh, split, video, crowds)
    return list(images.values())


def write_detections(path: Path, detections: Mapping[str, np.ndarray]) -> None:
    """Write (n, 5) rows of left, top, width, height and score, by image name, as COCO results."""
    results = [
        {
            "image_id": image_id,
            "file_name": name,
            "category_id": 1,
            "bbox": box,
            "score": score,
        }
        for image_id, (name, rows) in enumerate(detections.items(), 1)
        for box, score in zip(
            rows[:, :4].round(2).tolist(), rows[:, 4].round(5).tolist(), strict=True
        )
    ]
    write_json(path, results)


def read_detections(path: Path) -> dict[str, np.ndarray]:
    """The inverse of `write_detections`."""
    results = read_json(path)
    if not isinstance(results, list):
        raise InputError(f"{path}: COCO results are a list of detections")
    rows = defaultdict[str, list[float]](list)
    with blamed_on(lambda: f"{path}, detection {sum(map(len, rows.values())) // 5 + 1}"):
        for result in results:
            rows[result["file_name"]] += *_box(result), float(result["score"])
    return {name: np.array(values).reshape(-1, 5) for name, values in rows.items()}


def _root(path: Path) -> Path:
    """The folder that holds the images."""
    if path.is_dir():
        return path
    folder = path.absolute().parent
    return folder.parent if folder.name == "annotations" else folder


def _box(entry: dict[str, Any]) -> list[float]:
    box = list(map(float, entry["bbox"]))
    if len(box) != 4 or not math.isfinite(sum(box)) or box[2] < 0 or box[3] < 0:
        raise ValueError(f"bbox {box} is not left, top, width, height")
    return box


def _read_annotations(file: Path) -> list[tuple[dict[str, Any], np.ndarray, np.ndarray]]:
    """Each image's entry, with its boxes and its crowd regions."""
    content = read_json(file)
    with blamed_on(str(file)):
        entries = {
            entry["id"]: {**entry, "file_name": entry["file_name"]} for entry in content["images"]
        }
        if len(entries) < len(content["images"]):
            raise ValueError("two images share an id")
        annotations = list(content["annotations"])
    boxes = defaultdict[tuple[Any, bool], list[float]](list)
    with blamed_on(lambda: f"{file}, annotation {sum(map(len, boxes.values())) // 4 + 1}"):
        for annotation in annotations:
            if annotation["image_id"] not in entries:
                raise ValueError(f"there is no image {annotation['image_id']!r}")
            is_crowd = bool(int(annotation.get("iscrowd") or 0))
            boxes[annotation["image_id"], is_crowd] += _box(annotation)
    return [
        (
            entry,
            np.array(boxes[key, False]).reshape(-1, 4),
            np.array(boxes[key, True]).reshape(-1, 4),
        )
        for key, entry in entries.items()
    ]


def _find_image(file: Path, file_name: str, by_name: Mapping[str, list[Path]]) -> Path:
    """`file_name` may be relative to any folder, so take the image whose path fits it best."""
    if len(namesakes := by_name.get(file_name, [])) == 1:
        return namesakes[0]
    wanted = PurePosixPath(file_name.replace("\\", "/"))
    split = split_named_in(f"{file.parent.name}/{file.name}")

    def fit(image: Path) -> tuple[bool, bool, bool]:
        return (
            image.parts[-len(wanted.parts) :] == wanted.parts,
            image.absolute() == (file.parent / wanted).absolute(),
            split_named_in("/".join(image.parts[-3:-1])) == split,
        )

    found = sorted(by_name.get(wanted.name, []), key=fit, reverse=True)
    if not found:
        raise InputError(f"{file}: image {file_name} is not in the dataset's folder")
    if len(found) > 1 and fit(found[0]) == fit(found[1]):
        raise InputError(f"{file}: image {file_name} could be {found[0]} or {found[1]}")
    return found[0]


FORMAT = Format(coco_files, read_coco, coco_sources)
