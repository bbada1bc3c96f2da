"""faunabench lapses: count and picture how end-to-end trackers lose identities."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from faunabench.cli.labelled import add_labelled_files, by_label
from faunabench.cli.options import add_only, add_output
lazy from faunabench.data.sequences import find_sequences
lazy from faunabench.reporting.lapses import write_lapses


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("truth", type=Path, metavar="TRUTH", help="labelled sequences")
    add_labelled_files(parser, "the output of `track`")
    parser.add_argument(
        "--survey",
        type=Path,
        metavar="DIR",
        help="MOTIP's tracks of more videos, whose id conflicts are drawn too",
    )
    add_only(parser)
    add_output(parser)


def run(args: Namespace) -> None:
    sequences = find_sequences(args.truth, args.only)
    write_lapses(sequences, by_label(args.files), args.survey, args.output)
