"""CVAT's XML, version 1.1: "for images" holds boxes by image, and "for video" tracks."""

from collections import defaultdict
from pathlib import Path, PurePosixPath
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

import numpy as np

from faunabench.common.errors import InputError, blamed_on
from faunabench.common.files import check_size, staged_file
from faunabench.data.boxes import Boxes
from faunabench.data.images import LabelledImage, files_holding, image_size, list_images
from faunabench.data.splits import split_named_in

_CORNERS = ("xtl", "ytl", "xbr", "ybr")


def cvat_image_files(path: Path) -> list[Path]:
    return files_holding(path, ".xml", b"<annotations", b"<image ")


def cvat_sources(path: Path) -> list[Path]:
    return [*cvat_image_files(path), *list_images(path if path.is_dir() else path.parent)]


def read_cvat_images(path: Path, scratch: Path) -> list[LabelledImage]:
    root, images = path if path.is_dir() else path.parent, []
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
            name, split = (
                image.relative_to(root).as_posix(),
                split_named_in(entry.get("subset", "")),
            )
            images.append(LabelledImage(name, image, *size, xywh, split))
    return images


def read_cvat_tracks(path: Path) -> np.ndarray:
    """(n, 6) frames, ids and boxes. CVAT counts frames and tracks from 0, and these from 1."""
    root, rows = _parse(path), []
    if root.find("image") is not None:
        raise InputError(f"{path}: has no identities; export the task as 'CVAT for video'")
    if len({track.get("task_id") for track in root.iterfind("track")}) > 1:
        raise InputError(f"{path}: holds several videos; export each task by itself")
    for track in root.iterfind("track"):
        for shape in track:
            with blamed_on(f"{path}, track {track.get('id')}, frame {shape.get('frame')}"):
                if shape.get("outside") != "1":
                    numbers = int(shape.attrib["frame"]), int(track.attrib["id"])
                    rows.append([numbers[0] + 1, numbers[1] + 1, *_box(shape)])
    return np.reshape(rows, (-1, 6))


def write_cvat_tracks(path: Path, tracks: Boxes, n_frames: int) -> None:
    """Each box is a keyframe, and a track is marked as outside wherever it has none."""
    root = Element("annotations")
    SubElement(root, "version").text = "1.1"
    indices, corners = tracks.frames - tracks.first_frame, tracks.xyxy
    order = np.argsort(tracks.ids, kind="stable")
    groups = np.split(order, np.flatnonzero(np.diff(tracks.ids[order])) + 1) if len(order) else []
    for number, rows in enumerate(groups):
        track = SubElement(root, "track", id=str(number), label="animal", source="auto")
        for row, following in zip(rows, [*indices[rows[1:]], n_frames], strict=True):
            box = {name: f"{value:.2f}" for name, value in zip(_CORNERS, corners[row], strict=True)}
            box |= {"keyframe": "1", "occluded": "0", "z_order": "0"}
            SubElement(track, "box", box, frame=str(indices[row]), outside="0")
            if following > indices[row] + 1:
                SubElement(track, "box", box, frame=str(indices[row] + 1), outside="1")
    ElementTree.indent(root)
    with staged_file(path) as scratch:
        ElementTree.ElementTree(root).write(scratch, "utf-8", xml_declaration=True)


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
    value = {
        key: float(shape.attrib[key])
        for key in shape.attrib.keys()
        & {*_CORNERS, "cx", "cy", "rx", "ry", "left", "top", "width", "height", "rotation"}
    }
    turn = np.radians(value.get("rotation", 0))
    reach = np.abs([[np.cos(turn), np.sin(turn)], [np.sin(turn), np.cos(turn)]])
    match shape.tag:
        case "box":
            low, high = np.reshape([value[key] for key in _CORNERS], (2, 2))
            centre, half = (low + high) / 2, reach @ np.abs(high - low) / 2
        case "ellipse":
            centre = np.array([value["cx"], value["cy"]])
            half = np.linalg.norm(reach * [value["rx"], value["ry"]], axis=1)
        case "mask":
            half = np.array([value["width"], value["height"]]) / 2
            centre = half + np.array([value["left"], value["top"]])
        case "polygon":
            points = np.array(
                [pair.split(",") for pair in shape.attrib["points"].split(";")], float
            )
            half = np.ptp(points, axis=0) / 2
            centre = points.min(axis=0) + half
        case _:
            raise ValueError(f"{shape.tag} has no size; draw a box or a polygon round the animal")
    if not np.isfinite([centre, half]).all():
        raise ValueError("a value is NaN or infinite")
    return [*(centre - half), *(2 * half)]
