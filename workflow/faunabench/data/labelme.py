"""labelme's files: one JSON file of shapes for each image."""

import base64
import json
from collections import defaultdict
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np

from faunabench.common.errors import InputError, blamed_on
from faunabench.common.files import read_json, write_text
from faunabench.data.boxes import to_xyxy
from faunabench.data.images import LabelledImage, files_holding, image_size, list_images
from faunabench.data.splits import split_named_in

_OUTLINES = ("rectangle", "polygon", "mask", "oriented_rectangle", "rotation")


def labelme_files(path: Path) -> list[Path]:
    return files_holding(path, ".json", b'"shapes"', b'"imagePath"')


def labelme_sources(path: Path) -> list[Path]:
    return [*labelme_files(path), *list_images(path if path.is_dir() else path.parent)]


def read_labelme(path: Path, scratch: Path) -> list[LabelledImage]:
    """An image without a file is unlabelled, not empty. An embedded one goes into `scratch`."""
    root, images = path if path.is_dir() else path.parent, []
    files = labelme_files(path)
    beside = {each.with_suffix(".json") for each in (list_images(path) if path.is_dir() else ())}
    for file in filter(Path.is_file, sorted(beside.difference(files))):
        read_json(file)  # one that is empty or cut off must not pass for an unlabelled image
    for file in files:
        content, folder = read_json(file), file.parent.relative_to(root)
        with blamed_on(str(file)):
            stated = PureWindowsPath(content["imagePath"])
            places = file.parent / stated.as_posix(), file.with_name(stated.name)
            image = next(filter(Path.is_file, places), places[1])
            if not image.is_file() and content.get("imageData"):
                image = scratch / folder / stated.name
                image.parent.mkdir(parents=True, exist_ok=True)
                image.write_bytes(base64.b64decode(content["imageData"]))
            size = content.get("imageWidth"), content.get("imageHeight")
            found = image_size(image) if image.is_file() or not all(size) else size
            if all(size) and found != size:
                raise ValueError(f"{stated.name} is labelled as {size} pixels but is {found}")
            xywh, name = _boxes(content["shapes"]), (folder / stated.name).as_posix()
        images.append(
            LabelledImage(name, image, found[0], found[1], xywh, split_named_in(str(folder)))
        )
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
        points = _points((polygons or shapes)[0])
    return points if len(points) > 2 else points.ravel()[[[0, 1], [2, 1], [2, 3], [0, 3]]]


def _boxes(shapes: list[dict[str, Any]]) -> np.ndarray:
    """The parts of one animal share a label and a group."""
    parts = defaultdict(list)
    for number, shape in enumerate(shapes):
        group = shape.get("group_id")
        parts[number if group is None else (shape["label"], group)].append(_points(shape))
    outlines = map(np.concatenate, parts.values())
    return np.reshape([[*each.min(axis=0), *np.ptp(each, axis=0)] for each in outlines], (-1, 4))


def _points(shape: dict[str, Any]) -> np.ndarray:
    kind, points = shape.get("shape_type") or "polygon", np.array(shape["points"], float)
    if kind not in (*_OUTLINES, "circle"):
        raise ValueError(f"a {kind} has no size; draw a rectangle or a polygon round the animal")
    if points.ndim != 2 or points.shape[1] != 2 or len(points) < 2 or not np.isfinite(points).all():
        raise ValueError(f"a {kind}'s points are not pairs of numbers")
    if kind == "circle":
        return points[0] + np.linalg.norm(points[1] - points[0]) * np.array([[-1], [1]])
    return points
