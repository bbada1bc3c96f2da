"""CVAT's XML, version 1.1: "for images" holds boxes by image, and "for video" tracks."""

import math
from collections import defaultdict
from itertools import pairwise
from operator import itemgetter
from pathlib import Path, PurePosixPath
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np

from faunabench.common.errors import InputError, blamed_on
from faunabench.common.files import check_size, staged_file
from faunabench.data.boxes import Boxes, box_round
from faunabench.data.images import (
    Format,
    LabelledImage,
    files_holding,
    folder_of,
    image_size,
    list_images,
    name_within,
)
from faunabench.data.splits import split_named_in

_CORNERS = itemgetter("xtl", "ytl", "xbr", "ybr")
_HEAD = "<?xml version='1.0' encoding='utf-8'?>\n<annotations>\n  <version>1.1</version>\n"
_BOX = (
    '    <box xtl="%.2f" ytl="%.2f" xbr="%.2f" ybr="%.2f" keyframe="1" occluded="0" z_order="0"'
    ' frame="%d" outside="%d" />\n'
)


def cvat_image_files(path: Path) -> list[Path]:
    return files_holding(path, ".xml", b"<annotations", b"<image ")


def cvat_sources(path: Path) -> list[Path]:
    return [*cvat_image_files(path), *list_images(folder_of(path))]


def read_cvat_images(path: Path, scratch: Path) -> list[LabelledImage]:
    root, images = folder_of(path), []
    for file in cvat_image_files(path):
        by_name = defaultdict(list)
        for each in list_images(file.parent):
            by_name[each.stem].append(each)
        for entry in _parse(file).iterfind("image"):
            with blamed_on(f"{file}, image {entry.get('name')}"):
                image = _find(PurePosixPath(entry.attrib["name"]), by_name)
                size, stated = image_size(image), (entry.get("width"), entry.get("height"))
                if all(stated) and stated != tuple(map(str, size)):
                    raise ValueError(f"is labelled as {'x'.join(map(str, stated))} but is {size}")
                xywh = np.reshape([_box(each) for each in entry if each.tag != "tag"], (-1, 4))
            name, split = name_within(root, image), split_named_in(entry.get("subset", ""))
            images.append(LabelledImage(name, image, *size, xywh, split))
    return images


def read_cvat_tracks(path: Path) -> np.ndarray:
    """(n, 6) frames, ids and boxes. CVAT counts frames and tracks from 0, and these from 1."""
    root, rows = _parse(path), list[float]()
    if root.find("image") is not None:
        raise InputError(f"{path}: has no identities; export the task as 'CVAT for video'")
    if len({track.get("task_id") for track in root.iterfind("track")}) > 1:
        raise InputError(f"{path}: holds several videos; export each task by itself")
    with blamed_on(lambda: f"{path}, track {track.get('id')}, frame {shape.get('frame')}"):
        for track in root.iterfind("track"):
            for shape in track:
                if shape.get("outside") != "1":
                    rows += (
                        int(shape.attrib["frame"]) + 1,
                        int(track.attrib["id"]) + 1,
                        *_box(shape),
                    )
    return np.array(rows, float).reshape(-1, 6)


def write_cvat_tracks(path: Path, tracks: Boxes, n_frames: int) -> None:
    """Each box is a keyframe, and a track is marked as outside wherever it has none."""
    indices, corners = tracks.frames - tracks.first_frame, tracks.xyxy
    with staged_file(path) as scratch, scratch.open("w", encoding="utf-8") as file:
        file.write(_HEAD)
        for number, rows in enumerate(tracks.rows_by_id()):
            file.write(f'  <track id="{number}" label="animal" source="auto">\n')
            frames = pairwise([*indices[rows].tolist(), n_frames])
            for (frame, following), box in zip(frames, corners[rows].tolist(), strict=True):
                file.write(_BOX % (*box, frame, 0))
                if following > frame + 1:
                    file.write(_BOX % (*box, frame + 1, 1))
            file.write("  </track>\n")
        file.write("</annotations>\n")


def _parse(path: Path) -> Element:
    check_size(path)
    try:
        root = ElementTree.parse(path).getroot()
    except ElementTree.ParseError as error:
        raise InputError(f"{path}: not XML: {error}") from None
    if root.tag != "annotations":
        raise InputError(f"{path}: is not CVAT's XML")
    return root


def _find(name: PurePosixPath, by_name: dict[str, list[Path]]) -> Path:
    """A video's frames are listed without a suffix."""
    alike = by_name.get(name.name, []) + [
        p for p in by_name.get(name.stem, []) if p.suffix == name.suffix
    ]
    found = [
        each
        for each in alike
        if each.parent.parts[::-1][: len(name.parent.parts)] == name.parent.parts[::-1]
    ] or alike
    if len(found) != 1:
        raise ValueError(
            "several files have this name" if found else "is missing; export with 'Save images'"
        )
    return found[0]


def _box(shape: Element) -> list[float]:
    """The upright box round a shape."""
    value, turn = shape.attrib, math.radians(float(shape.get("rotation", 0)))
    cos, sin = abs(math.cos(turn)), abs(math.sin(turn))
    match shape.tag:
        case "box":
            left, top, right, bottom = map(float, _CORNERS(value))
            x, y, across, down = (
                (left + right) / 2,
                (top + bottom) / 2,
                abs(right - left),
                abs(bottom - top),
            )
            width, height = cos * across + sin * down, sin * across + cos * down
            box = [x - width / 2, y - height / 2, width, height]
        case "ellipse":
            x, y, across, down = (float(value[key]) for key in ("cx", "cy", "rx", "ry"))
            half = math.hypot(cos * across, sin * down), math.hypot(sin * across, cos * down)
            box = [x - half[0], y - half[1], 2 * half[0], 2 * half[1]]
        case "mask":
            box = [float(value[key]) for key in ("left", "top", "width", "height")]
        case "polygon":
            points = (map(float, pair.split(",")) for pair in value["points"].split(";"))
            box = box_round(*zip(*points, strict=True))
        case _:
            raise ValueError(f"{shape.tag} has no size; draw a box or a polygon round the animal")
    if not math.isfinite(sum(box)):
        raise ValueError("a value is NaN or infinite")
    return box


FORMAT = Format(cvat_image_files, read_cvat_images, cvat_sources, whole=False)
