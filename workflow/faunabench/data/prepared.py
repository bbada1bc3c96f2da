"""`dataset.json`: labelled images with their splits fixed, as `faunabench split` leaves them."""

import os
from pathlib import Path

import numpy as np

from faunabench.common.errors import InputError
from faunabench.common.files import read_json, write_json
from faunabench.data.images import LabelledImage

MANIFEST = "dataset.json"


MANIFEST_VERSION = 1


def write_manifest(images: list[LabelledImage], scratch: Path, folder: Path) -> None:
    """Describe the images in `scratch`, whose files will move into `folder`."""

    def relative(image: Path) -> str:
        base = scratch if image.is_relative_to(scratch) else folder
        return os.path.relpath(image.resolve(), base.resolve())

    entries = [
        vars(image)
        | {"path": relative(image.path), "xywh": image.xywh.tolist()}
        | {"crowds": image.crowds.tolist()}
        for image in images
    ]
    write_json(scratch / MANIFEST, {"faunabench_dataset": MANIFEST_VERSION, "images": entries})


def read_prepared(path: Path) -> list[LabelledImage]:
    if not (manifest := manifest_at(path)):
        raise InputError(f"{path}: is not a folder that `faunabench split` wrote")
    content = read_json(manifest)
    if (version := content["faunabench_dataset"]) != MANIFEST_VERSION:
        raise InputError(f"{manifest}: has format version {version}; upgrade faunabench to read it")
    images = []
    for entry in content["images"]:
        boxes = {key: np.reshape(entry[key], (-1, 4)) for key in ("xywh", "crowds")}
        images.append(LabelledImage(**entry | boxes | {"path": manifest.parent / entry["path"]}))
    return images


def manifest_at(path: Path) -> Path | None:
    file = path / MANIFEST if path.is_dir() else path
    if file.suffix != ".json" or not file.is_file():
        return None
    with file.open("rb") as stream:
        return file if b'"faunabench_dataset"' in stream.read(64) else None
