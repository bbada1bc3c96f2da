"""faunabench events: count jumps and occlusions, and show how long identities last."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from faunabench.cli.labelled import add_labelled_files, by_label
from faunabench.cli.options import add_only, add_output
lazy from faunabench.data.sequences import find_sequences
lazy from faunabench.reporting.events import write_events


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("truth", type=Path, metavar="TRUTH", help="labelled sequences")
    add_labelled_files(parser, "the output of `track`; 'NAME (stitched)' is paired with 'NAME'")
    parser.add_argument(
        "--arena-cm", type=float, nargs=2, metavar=("WIDTH", "HEIGHT"), help="what a frame shows"
    )
    add_only(parser)
    add_output(parser)


def run(args: Namespace) -> None:
    sequences = find_sequences(args.truth, args.only)
    write_events(sequences, by_label(args.files), args.arena_cm, args.output)
