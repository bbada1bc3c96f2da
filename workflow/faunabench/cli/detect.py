"""faunabench detect: run a detector on images, videos or sequences."""

import logging
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from faunabench.cli import options
from faunabench.common.errors import InputError
from faunabench.common.files import staged_folder
from faunabench.data.datasets import is_dataset, open_dataset
from faunabench.data.formats.coco import write_detections
from faunabench.data.images import IMAGE_SUFFIXES, list_images
from faunabench.data.sequences import list_sequences
from faunabench.data.splits import SPLITS, most_held_out
lazy from faunabench.cli.tracking_options import sequences_with_frames
lazy from faunabench.detection.inference import Detector
lazy from faunabench.detection.pieces import resumable

log = logging.getLogger(__name__)


def configure(parser: ArgumentParser) -> None:
    add_images_and_model(parser, "images, a dataset, videos or sequences")
    options.add_output(parser)
    options.add_only(parser)


def add_images_and_model(parser: ArgumentParser, summary: str) -> None:
    parser.add_argument("input", type=Path, metavar="INPUT", help=summary)
    parser.add_argument(
        "--detector",
        required=True,
        metavar="MODEL",
        help="a best.pth, or a name: PigBench's weights, or those of --set init=FILE",
    )
    parser.add_argument(
        "--split",
        choices=[*SPLITS, "held-out"],
        help="take this part of a dataset only; held-out is test, or else val, or else train",
    )
    options.add_set(parser)
    options.add_seed(parser)
    options.add_device(parser)


def run(args: Namespace) -> None:
    if not args.input.exists():
        raise InputError(f"{args.input}: no such file or folder")
    labelled_images = args.split or is_dataset(args.input)
    if args.only or (not labelled_images and list_sequences(args.input)):
        _detect_sequences(args)
    else:
        _detect_images(args)


@contextmanager
def open_images(args: Namespace) -> Iterator[dict[str, Path]]:
    """The images at `args.input` by name: a dataset's, or else any that lie there."""
    path = args.input
    if args.split or is_dataset(path):
        with open_dataset(path, args.seed) as images:
            split = most_held_out(images) if args.split == "held-out" else args.split
            chosen = [image for image in images if split in (None, image.split)]
            if not chosen:
                raise InputError(f"{path}: has no {args.split} images")
            yield {image.name: image.path for image in chosen}
    elif path.suffix.lower() in IMAGE_SUFFIXES and not path.is_dir():
        yield {path.name: path}
    elif files := list_images(path):
        yield {file.relative_to(path).as_posix(): file for file in files}
    else:
        raise InputError(f"{path}: holds no images")


def _detect_images(args: Namespace) -> None:
    with open_images(args) as paths, staged_folder(args.output) as scratch:
        found = Detector.load(args.detector, args.device, dict(args.set)).detect_images(paths)
        write_detections(scratch / "detections.json", found)
    log.info("%s: %d images", args.output / "detections.json", len(found))


def _detect_sequences(args: Namespace) -> None:
    if args.split:
        raise InputError("--only picks sequences and --split picks images; give one of them")
    sequences = sequences_with_frames(args)
    detector = Detector.load(args.detector, args.device, dict(args.set))
    with resumable(detector, args.output) as pieces, staged_folder(args.output) as scratch:
        for sequence in sequences:
            frames = pieces.write(sequence, scratch / f"{sequence.name}.txt")
            log.info("%s: %d frames", sequence.name, frames)
