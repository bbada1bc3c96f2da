"""faunabench stitch: link the ends of tracks to later starts nearby."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from faunabench.cli.options import add_output
from faunabench.cli.tracking_options import add_stitching
from faunabench.tracking.folders import stitch_folder
from faunabench.tracking.stitching import Stitching


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("tracks", type=Path, metavar="TRACKS", help="a folder of SEQUENCE.txt")
    add_output(parser)
    add_stitching(parser)


def run(args: Namespace) -> None:
    stitch_folder(args.tracks, Stitching(args.stitch_gap, args.stitch_distance), args.output)
