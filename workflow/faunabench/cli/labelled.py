"""`LABEL=FILE` arguments, and the detections that they name."""

from argparse import ArgumentParser, ArgumentTypeError
from collections import Counter
from pathlib import Path

lazy import numpy as np

from faunabench.common.errors import InputError
lazy from faunabench.data.formats.coco import read_detections
lazy from faunabench.data.images import LabelledImage
lazy from faunabench.data.splits import most_held_out
lazy from faunabench.evaluation.detections import by_image


def add_labelled_files(parser: ArgumentParser, what: str) -> None:
    parser.add_argument("files", type=_labelled, nargs="+", metavar="LABEL=FILE", help=what)


def by_label(files: list[tuple[str, Path]]) -> dict[str, Path]:
    label, count = Counter(label for label, _ in files).most_common(1)[0]
    if count > 1:
        raise InputError(f"the label '{label}' is given to {count} files")
    return dict(files)


def held_out_detections(
    images: list[LabelledImage], files: dict[str, Path]
) -> tuple[list[LabelledImage], dict[str, dict[str, np.ndarray]]]:
    """The images of the most held-out split that has detections, and those by label."""
    found = {label: by_image(images, read_detections(file), file) for label, file in files.items()}
    detected = {name for detections in found.values() for name in detections}
    split = most_held_out([image for image in images if image.name in detected] or images)
    scored = [image for image in images if image.split == split]
    for label, detections in found.items():
        if detections and not any(image.name in detections for image in scored):
            raise InputError(f"{files[label]}: has no detections on the {split} images")
    return scored, found


def _labelled(text: str) -> tuple[str, Path]:
    label, _, file = text.partition("=")
    if not label or not file:
        raise ArgumentTypeError(f"'{text}' is not LABEL=FILE")
    return label, Path(file)
