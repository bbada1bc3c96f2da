"""faunabench cvat: write tracks as CVAT's XML, to be corrected there."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from faunabench.cli.options import add_only, add_output
from faunabench.common.errors import InputError
from faunabench.common.files import staged_folder
from faunabench.data.formats.cvat import write_cvat_tracks
from faunabench.data.sequences import find_sequences


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("input", type=Path, metavar="INPUT", help="the videos or sequences")
    parser.add_argument("tracks", type=Path, metavar="TRACKS", help="the output of `track`")
    add_only(parser)
    add_output(parser)


def run(args: Namespace) -> None:
    with staged_folder(args.output) as scratch:
        for sequence in find_sequences(args.input, args.only):
            name = f"{sequence.name}.xml"
            if (args.output / name).exists():
                raise InputError(f"{args.output / name}: exists, and may hold your corrections")
            tracks = sequence.read_tracks(args.tracks / f"{sequence.name}.txt")
            write_cvat_tracks(scratch / name, tracks, sequence.stated_length() or tracks.n_frames)
