"""labelme's files: one JSON file of shapes for each image."""

import base64
import json
import math
from collections import defaultdict
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np

from faunabench.common.errors import InputError, blamed_on
from faunabench.common.files import read_json, write_text
from faunabench.data.boxes import box_round, to_xyxy
from faunabench.data.images import (
    Format,
    LabelledImage,
    files_holding,
    folder_of,
    image_size,
    list_files,
    list_images,
    name_within,
)
from faunabench.data.splits import split_named_in

_SIZED = ("rectangle", "polygon", "circle", "mask", "oriented_rectangle", "rotation")


def labelme_files(path: Path) -> list[Path]:
    return files_holding(path, ".json", b'"shapes"', b'"imagePath"')


def labelme_sources(path: Path) -> list[Path]:
    return [*labelme_files(path), *list_images(folder_of(path))]


def read_labelme(path: Path, scratch: Path) -> list[LabelledImage]:
    """An image without a file is unlabelled, not empty. An embedded one goes into `scratch`."""
    root, images = folder_of(path), []
    files = labelme_files(path)
    if path.is_dir() and (others := set(list_files(path, {".json"})).difference(files)):
        for file in sorted(others & {each.with_suffix(".json") for each in list_images(path)}):
            read_json(file)  # one that is empty or cut off must not pass for an unlabelled image
    for file in files:
        content, folder = read_json(file), name_within(root, file.parent)
        with blamed_on(str(file)):
            stated = PureWindowsPath(content["imagePath"])
            if not (image := file.parent / stated.as_posix()).is_file():
                image = file.with_name(stated.name)
            if content.get("imageData") and not image.is_file():
                image = scratch / folder / stated.name
                image.parent.mkdir(parents=True, exist_ok=True)
                image.write_bytes(base64.b64decode(content["imageData"]))
            size = content.get("imageWidth"), content.get("imageHeight")
            found = image_size(image) if image.is_file() or not all(size) else size
            if all(size) and found != size:
                raise ValueError(f"{stated.name} is labelled as {size} pixels but is {found}")
            xywh, name = _boxes(content["shapes"]), f"{folder}/{stated.name}".lstrip("/")
        images.append(LabelledImage(name, image, found[0], found[1], xywh, split_named_in(folder)))
    return images


def write_labelme(image: Path, size: tuple[int, int], xywh: np.ndarray) -> None:
    """Beside the image, marked as a model's."""
    shape: dict[str, Any] = {
        "label": "animal",
        "group_id": None,
        "shape_type": "rectangle",
        "flags": {},
    }
    content: dict[str, Any] = {
        "version": "5.0.0",
        "flags": {},
        "shapes": [
            shape | {"points": points, "description": "model-labelled"}
            for points in to_xyxy(xywh).round(2).reshape(-1, 2, 2).tolist()
        ],
        "imagePath": image.name,
        "imageData": None,
        "imageHeight": size[1],
        "imageWidth": size[0],
    }
    write_text(image.with_suffix(".json"), json.dumps(content, indent=2))


def read_polygon(path: Path) -> np.ndarray:
    """(n, 2) corners of the file's one polygon, or else of its one rectangle."""
    with blamed_on(str(path)):
        shapes = read_json(path)["shapes"]
        polygons = [each for each in shapes if each.get("shape_type", "polygon") == "polygon"]
        if len(polygons or shapes) != 1:
            raise InputError(f"{path}: must hold one polygon, not {len(polygons)}")
        points = np.array(_points((polygons or shapes)[0]))
    return points if len(points) > 2 else points.ravel()[[[0, 1], [2, 1], [2, 3], [0, 3]]]


def _boxes(shapes: list[dict[str, Any]]) -> np.ndarray:
    """The parts of one animal share a label and a group."""
    parts = defaultdict[Any, list[tuple[float, float]]](list)
    for number, shape in enumerate(shapes):
        group = shape.get("group_id")
        parts[number if group is None else (shape["label"], group)] += _points(shape)
    boxes = [box_round(*zip(*points, strict=True)) for points in parts.values()]
    return np.array(boxes).reshape(-1, 4)


def _points(shape: dict[str, Any]) -> list[tuple[float, float]]:
    kind, given = shape.get("shape_type") or "polygon", shape["points"]
    if kind not in _SIZED:
        raise ValueError(f"a {kind} has no size; draw a rectangle or a polygon round the animal")
    try:
        points = [(float(x), float(y)) for x, y in given]
    except TypeError, ValueError:
        points = []
    if len(points) < 2 or not math.isfinite(sum(map(sum, points))):
        raise ValueError(f"a {kind}'s points are not pairs of numbers")
    if kind == "circle":
        (x, y), radius = points[0], math.dist(*points[:2])
        return [(x - radius, y - radius), (x + radius, y + radius)]
    return points


FORMAT = Format(labelme_files, read_labelme, labelme_sources, whole=False)
