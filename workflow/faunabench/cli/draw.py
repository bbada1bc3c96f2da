from argparse import ArgumentParser, Namespace
from itertools import islice
from pathlib import Path

from faunabench.cli.options import add_only, add_output, positive
from faunabench.common.errors import InputError
lazy from faunabench.data.formats.mot import read_mot
lazy from faunabench.data.sequences import find_sequences
lazy from faunabench.data.video import FOR_WATCHING, write_video
lazy from faunabench.reporting.overlay import draw_tracks


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("input", type=Path, metavar="INPUT", help="a sequence or a video")
    parser.add_argument("tracks", type=Path, metavar="TRACKS", help="a table, or `track`'s output")
    add_output(parser, "FILE.mp4")
    add_only(parser)
    parser.add_argument("--frames", type=positive, metavar="N", help="stop early; default: all")
    parser.add_argument(
        "--size",
        type=int,
        choices=[480, 768, 1280, 1920],
        default=1280,
        help="the long side in pixels; default: %(default)s",
    )


def run(args: Namespace) -> None:
    if args.output.suffix != ".mp4":
        raise InputError(f"{args.output}: the output's name must end in .mp4")
    sequence, *others = find_sequences(args.input, args.only)
    if others:
        raise InputError(f"{args.input}: holds {len(others) + 1} sequences; pick one with --only")
    if sequence.pixels and sequence.pixels.resolve() == args.output.resolve():
        raise InputError(f"{args.output}: is the input video; write to another file")
    file = args.tracks / f"{sequence.name}.txt" if args.tracks.is_dir() else args.tracks
    frames = draw_tracks(sequence, read_mot(file), args.size)
    write_video(args.output, islice(frames, args.frames), sequence.playback_rate(), FOR_WATCHING)
