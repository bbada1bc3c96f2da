"""faunabench pick: export the frames that give the most trouble, pre-labelled for labelme."""

import logging
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path

from faunabench.cli import options
from faunabench.cli.tracking_options import (
    add_detector,
    add_sequences,
    open_detections,
    sequences_with_frames,
)
from faunabench.common.errors import InputError
from faunabench.data.boxes import Boxes
from faunabench.data.images import list_images
lazy from faunabench.labelling.batch import write_batch

log = logging.getLogger(__name__)


def configure(parser: ArgumentParser) -> None:
    add_detector(add_sequences(parser))
    parser.add_argument("--tracks", type=Path, metavar="DIR", help="count their breaks as trouble")
    parser.add_argument(
        "--animals", type=options.positive, metavar="N", help="default: the usual count"
    )
    parser.add_argument(
        "--frames", type=options.positive, default=50, metavar="N", help="default: 50"
    )
    parser.add_argument("--labelled", type=Path, metavar="DIR", help="pass over the frames in it")
    options.add_device(parser)


def run(args: Namespace) -> None:
    if any(args.output.glob("*.json")):
        raise InputError(f"{args.output}: holds labels, which may be yours; choose a new folder")
    boxes = {}
    with open_detections(args) as detect:
        for each in sequences_with_frames(args):
            sequence = replace(each, animals=args.animals or each.animals)
            tracks = args.tracks and sequence.read_table(args.tracks / f"{sequence.name}.txt")
            blind = not (args.detector or args.detections or args.oracle or each.detections_file)
            found = Boxes.from_rows([], []) if blind else detect(sequence)
            first = min(found.first_frame, sequence.first_frame)
            boxes[sequence] = found.spanning(first, sequence.stated_length() or 0), tracks
        done = [path.name for path in list_images(args.labelled)] if args.labelled else []
        chosen = write_batch(boxes, args.frames, done, args.output)
    log.info("%s: %d frames; any boxes are model-labelled, so check each", args.output, len(chosen))
