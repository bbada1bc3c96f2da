"""faunabench pool: gather the tracks of several folds, to be scored together."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from faunabench.cli.options import add_output
from faunabench.tracking.folders import pool_folders


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("tracks", type=Path, nargs="+", metavar="DIR", help="the output of `track`")
    add_output(parser)


def run(args: Namespace) -> None:
    pool_folders(args.tracks, args.output)
