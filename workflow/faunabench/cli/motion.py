"""faunabench motion: cache the camera's motion."""

import logging
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from contextlib import suppress
from dataclasses import replace

from faunabench.cli.tracking_options import add_sequences, sequences_with_frames
from faunabench.common.files import staged_folder
from faunabench.tracking.cue_names import MOTIONS
lazy from faunabench.tracking.cues.extraction import extract_motion

log = logging.getLogger(__name__)


def configure(parser: ArgumentParser) -> None:
    add_sequences(parser)
    parser.add_argument("--method", choices=MOTIONS, default="sof", help="default: %(default)s")
    parser.add_argument(
        "--mask-above",
        type=_score,
        default=0.0,
        metavar="SCORE",
        help="ignore only the detections that score above this; default: ignore them all",
    )


def _score(text: str) -> float:
    with suppress(ValueError):
        if 0 <= float(text) <= 1:
            return float(text)
    raise ArgumentTypeError(f"'{text}' is not a number from 0 to 1")


def run(args: Namespace) -> None:
    motion = replace(MOTIONS[args.method], mask_above=args.mask_above)
    with staged_folder(args.output) as staged:
        for sequence in sequences_with_frames(args):
            log.info("%s: estimating the camera's motion by %s", sequence.name, args.method)
            detections = sequence.detections(args.detections, args.oracle)
            extract_motion(staged, sequence, detections, motion)
