"""faunabench track: give identities to the detections of sequences."""

import tempfile
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from pathlib import Path

from faunabench.cli.tracking_options import add_sequences, add_tracker
from faunabench.data.boxes import Boxes
from faunabench.data.sequences import Sequence, find_sequences
from faunabench.tracking.catalog import find_tracker
from faunabench.tracking.cues.supply import CueSupply
from faunabench.tracking.runner import track_sequences
from faunabench.tracking.settings import choose_settings


def configure(parser: ArgumentParser) -> None:
    source = add_sequences(parser)
    source.add_argument("--detector", metavar="MODEL", help="detect first, with this best.pth")
    add_tracker(parser)
    parser.add_argument(
        "--params", type=Path, metavar="FILE", help="parameter values, such as `tune`'s best.yaml"
    )


def run(args: Namespace) -> None:
    settings = choose_settings(find_tracker(args.tracker), args.preset, args.params, dict(args.set))
    sequences = find_sequences(args.input, args.only)
    with tempfile.TemporaryDirectory() as scratch:
        supply = CueSupply(Path(scratch), args.embeddings, args.motion, args.device)
        track_sequences(sequences, _source(args), settings, supply, args.output)


def _source(args: Namespace) -> Callable[[Sequence], Boxes]:
    if not args.detector:
        return lambda sequence: sequence.detections(args.detections, args.oracle)
    from faunabench.detection.inference import Detector

    return Detector.load(args.detector, args.device, {}).detect_sequence
