"""faunabench track: give identities to the detections of sequences."""

import tempfile
from argparse import ArgumentParser, Namespace
from pathlib import Path

from faunabench.cli import results
from faunabench.cli.tracking_options import (
    add_detector,
    add_sequences,
    add_stitching,
    add_tracker,
    counted_sequences,
    open_detections,
)
from faunabench.common.errors import InputError
from faunabench.tracking.catalog import find_tracker
from faunabench.tracking.cues.supply import CueSupply
from faunabench.tracking.review import find_answers
from faunabench.tracking.runner import track_sequences
from faunabench.tracking.settings import choose_settings
from faunabench.tracking.stitching import Stitching


def configure(parser: ArgumentParser) -> None:
    add_detector(add_sequences(parser))
    add_tracker(parser)
    parser.add_argument(
        "--params", type=Path, metavar="FILE", help="parameter values, such as `tune`'s best.yaml"
    )
    parser.add_argument(
        "--corrections",
        type=Path,
        metavar="PATH",
        help="for longterm: a doubts file with your answers, or a folder of them",
    )
    parser.add_argument("--stitch", action="store_true", help="link broken tracks afterwards")
    add_stitching(parser)
    parser.add_argument(
        "--results", action="store_true", help="go on as `results` does, in DIR/results"
    )
    results.add_units(parser)


def run(args: Namespace) -> None:
    settings = choose_settings(find_tracker(args.tracker), args.preset, args.params, dict(args.set))
    sequences, answers = counted_sequences(args, settings.method), None
    if args.corrections:
        if not settings.method.offline:
            raise InputError(f"{args.tracker} takes no --corrections; longterm does")
        answers = find_answers(args.corrections, [each.name for each in sequences])
    # An offline tracker has weighed every such link, and its doubts name its own ids.
    stitches = args.stitch and not settings.method.offline
    stitching = Stitching(args.stitch_gap, args.stitch_distance) if stitches else None
    if not settings.wants().boxes and (args.detector or args.detections or args.oracle):
        raise InputError(f"{args.tracker} finds the animals itself, so it takes no boxes")
    results.check_units(args)
    colours = {"swap_colours": settings.values.get("swap_colours", False)}
    with tempfile.TemporaryDirectory() as scratch, open_detections(args, **colours) as detect:
        supply = CueSupply(Path(scratch), args.embeddings, args.motion, args.device)
        track_sequences(sequences, detect, settings, supply, args.output, answers, stitching)
    if args.results or args.scale:
        results.write_all(args, sequences, args.output, args.output / "results")
