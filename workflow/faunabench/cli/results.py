"""faunabench results: trajectories, measures and pictures of each animal, from tracks."""

import logging
from argparse import ArgumentParser, Namespace
from pathlib import Path

lazy import pandas as pd

from faunabench.cli.options import above_zero, add_only, add_output
from faunabench.common.errors import InputError
from faunabench.common.files import write_text
from faunabench.data.sequence import Sequence
from faunabench.data.sequences import find_sequences
lazy from faunabench.behaviour.measures import Units
lazy from faunabench.behaviour.results import write_results
lazy from faunabench.reporting.spreadsheets import to_csv

log = logging.getLogger(__name__)


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("input", type=Path, metavar="INPUT", help="the videos or sequences")
    parser.add_argument("tracks", type=Path, metavar="TRACKS", help="the output of `track`")
    add_units(parser)
    add_only(parser)
    parser.add_argument("--flat", action="store_true", help="put one video's files straight in DIR")
    add_output(parser)


def add_units(parser: ArgumentParser) -> None:
    parser.add_argument("--scale", type=above_zero, metavar="PIXELS", help="in one --unit")
    parser.add_argument("--unit", metavar="NAME", help="of length, such as cm; default: px")
    parser.add_argument(
        "--active-speed",
        type=above_zero,
        default=0.25,
        metavar="N",
        help="body lengths a second, above which an animal is active; default: %(default)s",
    )


def check_units(args: Namespace) -> None:
    if bool(args.scale) != bool(args.unit):
        raise InputError("--scale and --unit go together, as in --scale 12.5 --unit cm")


def run(args: Namespace) -> None:
    check_units(args)
    sequences = find_sequences(args.input, args.only)
    if len(sequences) > 1 and (args.flat or args.tracks.is_file()):
        raise InputError(f"{args.input}: holds {len(sequences)} sequences; pick one with --only")
    write_all(args, sequences, args.tracks, args.output, args.flat)


def write_all(
    args: Namespace, sequences: list[Sequence], tracks: Path, folder: Path, flat: bool = False
) -> None:
    units, tables = Units(args.scale or 1, args.unit or "px", args.active_speed), []
    for sequence in sequences:
        home = folder if flat else folder / sequence.name
        tables.append(write_results(sequence, tracks, units, home))
        log.info("%s: see %s", sequence.name, home / "report.html")
    write_text(folder / "animals.csv", to_csv(pd.concat(tables)))
