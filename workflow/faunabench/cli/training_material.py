"""The options of `train --tracker`, which say what it learns from."""

import logging
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from faunabench.cli.options import add_only
from faunabench.common.errors import InputError, unknown
from faunabench.data.boxes import Boxes
from faunabench.data.sequence import Sequence
from faunabench.data.sequences import find_sequences, given_splits
from faunabench.data.splits import split_videos
lazy from faunabench.data.datasets import open_dataset
lazy from faunabench.data.formats.coco import read_detections
lazy from faunabench.endtoend.material import Material

log = logging.getLogger(__name__)

_OPTIONS = ("preset", "only", "validate", "images", "detections", "oracle", "image_detections")


def add_options(parser: ArgumentParser) -> None:
    group: Any = parser.add_argument_group("with --tracker")
    group.add_argument("--preset", metavar="NAME", help="pigbench trains as its authors did")
    add_only(group)
    group.add_argument(
        "--validate",
        action="append",
        metavar="SEQUENCE",
        help="choose the checkpoint on this one; repeatable; default: the val split, or a fifth",
    )
    group.add_argument(
        "--images", type=Path, metavar="DATASET", help="labelled stills, to make pseudo tracks of"
    )
    source = group.add_mutually_exclusive_group()
    source.add_argument(
        "--detections",
        type=Path,
        metavar="DIR",
        help="MOTRv2's proposals, from `detect`; default: each sequence's det/det.txt",
    )
    source.add_argument("--oracle", action="store_true", help="propose the true boxes")
    group.add_argument(
        "--image-detections", type=Path, metavar="FILE", help="the stills' detections.json"
    )


def refuse_options(args: Namespace) -> None:
    for name in _OPTIONS:
        if getattr(args, name):
            raise InputError(f"--{name.replace('_', '-')} is for --tracker, not --detector")


@contextmanager
def open_material(args: Namespace, recipe: Mapping[str, Any]) -> Iterator[Material]:
    training, validation = _videos(args)
    proposes = recipe["family"] == "motrv2"

    def detect(sequence: Sequence) -> Boxes:
        if not proposes:
            return Boxes.from_rows([], [], first_frame=sequence.first_frame)
        return sequence.aligned(sequence.detections(args.detections, args.oracle))

    with ExitStack() as stack:
        images = stack.enter_context(open_dataset(args.images, args.seed)) if args.images else []
        found = {}
        if images and proposes:
            if not args.image_detections:
                raise InputError(f"{args.tracker}: --images needs --image-detections")
            found = read_detections(args.image_detections)
            if strangers := found.keys() - {each.name for each in images}:
                cause = f"{args.images} has no image {min(strangers)}"
                raise InputError(f"{args.image_detections}: {cause}")
        stills = [each for each in images if recipe["test_images"] or each.split != "test"]
        yield Material(training, validation, stills, detect, found)


def _videos(args: Namespace) -> tuple[list[Sequence], list[Sequence]]:
    """Those that train and those that validate. A test video is taken only if it is named."""
    named = [*(args.only or []), *(args.validate or [])]
    sequences = find_sequences(args.dataset, named if args.only else None)
    usable = {each.name: each for each in sequences if each.has_truth and each.has_frames}
    for name in named:
        if name not in usable:
            raise unknown("sequence with truth and frames", name, usable)
    given = given_splits(args.dataset, usable.values())
    given = {name: split for name, split in given.items() if split != "test" or name in named}
    if args.validate:
        given = dict.fromkeys(given) | dict.fromkeys(args.validate, "val")
    splits = split_videos(given, args.seed)
    validation = [usable[name] for name in splits if splits[name] == "val"]
    chosen = args.only if args.only and args.validate else []
    training = [usable[name] for name in splits if splits[name] != "val" or name in chosen]
    if not training:
        raise InputError(f"{args.dataset}: no sequence with truth and frames is left to train on")
    if not validation:
        log.warning("no validation video: validating on the training video, which flatters HOTA")
    return training, validation or training
