"""Options that `track`, `tune`, `embed` and `motion` share."""

import logging
from argparse import ArgumentParser, Namespace, _MutuallyExclusiveGroup
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from faunabench.cli.options import (
    add_device,
    add_only,
    add_output,
    add_point_size,
    add_set,
    positive,
)
from faunabench.common.errors import InputError
from faunabench.data.boxes import Boxes
from faunabench.data.outline import read_outline, within
from faunabench.data.sequence import Sequence
from faunabench.data.sequences import find_sequences
from faunabench.tracking.method import Method
from faunabench.tracking.stitching import Stitching
lazy from faunabench.detection.inference import Detector
lazy from faunabench.detection.pieces import resumable

log = logging.getLogger(__name__)


def add_sequences(parser: ArgumentParser, metavar: str = "INPUT") -> _MutuallyExclusiveGroup:
    """Add the input and the output. Returns the group of the detections' sources."""
    parser.add_argument(
        "input", type=Path, metavar=metavar, help="a folder of sequences, one sequence or one file"
    )
    add_output(parser)
    add_only(parser)
    add_point_size(parser)
    parser.add_argument(
        "--outline",
        metavar="PEN",
        help="ignore animals outside: 'x,y x,y x,y ...', a labelme polygon, or a folder of them",
    )
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--oracle", action="store_true", help="take the true boxes as detections")
    source.add_argument(
        "--detections",
        type=Path,
        metavar="DIR",
        help="the output of `detect`; default: each sequence's det/det.txt",
    )
    return source


def add_detector(source: _MutuallyExclusiveGroup) -> None:
    summary = "detect first, with this best.pth or one of PigBench's, such as yolov8-x"
    source.add_argument("--detector", metavar="MODEL", help=summary)


@contextmanager
def open_detections(args: Namespace, **values: Any) -> Iterator[Callable[[Sequence], Boxes]]:
    """What gives a sequence's detections. `values` are for a detector."""
    if not args.detector:
        yield lambda sequence: sequence.detections(args.detections, args.oracle)
        return
    with resumable(Detector.load(args.detector, args.device, values), args.output) as pieces:
        yield lambda sequence: within(pieces.detect(sequence), sequence.outline)


def add_tracker(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--tracker", required=True, metavar="NAME", help="ours, boxmot:NAME, or FILE.py"
    )
    parser.add_argument("--preset", metavar="NAME", help="a paper's values and behaviour")
    add_set(parser)
    parser.add_argument(
        "--animals",
        type=_animals,
        metavar="N",
        help="for longterm: how many there are, 0 if they come and go, or `truth` to count the "
        "true ids; default: as seqinfo.ini says",
    )
    for option, command in (("--embeddings", "embed"), ("--motion", "motion")):
        summary = f"the output of `{command}`; default: computed from the frames"
        parser.add_argument(option, type=Path, metavar="DIR", help=summary)
    add_device(parser)


def add_stitching(parser: ArgumentParser) -> None:
    for name, unit in (("gap", "frames"), ("distance", "body sizes")):
        parser.add_argument(
            f"--stitch-{name}",
            type=positive,
            default=getattr(Stitching, name),
            metavar="N",
            help=f"the largest {name} to stitch, in {unit}; default: %(default)s",
        )


def _animals(text: str) -> int | str:
    return text if text == "truth" else 0 if text == "0" else positive(text)


def counted_sequences(args: Namespace, method: Method) -> list[Sequence]:
    """The sequences, with the number of animals that the options give."""
    sequences = _sequences(args)
    if args.animals is None:
        return sequences
    if not method.offline:
        log.warning("%s has no use for --animals; longterm has", method.name)
    if args.animals == "truth":
        return [replace(each, animals=each.true_count()) for each in sequences]
    return [replace(each, animals=args.animals or None) for each in sequences]


def sequences_with_frames(args: Namespace) -> list[Sequence]:
    sequences = _sequences(args)
    if not any(sequence.has_frames for sequence in sequences):
        raise InputError(f"{args.input}: has no frames, neither img1/ nor a video")
    for sequence in sequences:
        if not sequence.has_frames:
            log.warning("%s: has no frames, so it is left out", sequence.name)
    return [sequence for sequence in sequences if sequence.has_frames]


def _sequences(args: Namespace) -> list[Sequence]:
    pen, size = vars(args).get("outline"), vars(args).get("point_size")
    return [
        replace(
            each, outline=pen and read_outline(pen, each.name), point_size=size or each.point_size
        )
        for each in find_sequences(args.input, args.only)
    ]
