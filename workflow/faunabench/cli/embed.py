"""faunabench embed: cache the appearance of each detection."""

import logging
from argparse import ArgumentParser, Namespace

from faunabench.cli.options import add_device
from faunabench.cli.tracking_options import add_sequences, sequences_with_frames
from faunabench.common.files import staged_folder
from faunabench.tracking.cue_names import DEFAULT_EMBEDDER
lazy from faunabench.tracking.cues.extraction import extract_embeddings, make_embedder

log = logging.getLogger(__name__)


def configure(parser: ArgumentParser) -> None:
    add_sequences(parser)
    parser.add_argument(
        "--model",
        default=DEFAULT_EMBEDDER,
        metavar="NAME",
        help="one of timm's or boxmot's models, a file of weights, patches, or own (learned from "
        "each video); default: %(default)s",
    )
    add_device(parser)


def run(args: Namespace) -> None:
    sequences = sequences_with_frames(args)

    embedder = make_embedder(args.model, args.device)
    with staged_folder(args.output) as staged:
        for sequence in sequences:
            detections = sequence.detections(args.detections, args.oracle)
            log.info("%s: embedding %d detections", sequence.name, len(detections))
            extract_embeddings(staged, sequence, detections, embedder)
