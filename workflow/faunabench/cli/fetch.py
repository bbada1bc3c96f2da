from argparse import ArgumentParser, Namespace
from pathlib import Path

from faunabench.cli.options import add_output
lazy from faunabench.data.remote.catalogue import Catalogue
lazy from faunabench.data.remote.fetch import fetch


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "name", metavar="NAME", help="pigdetect, pigtrack, yu2025, or a detector such as codino"
    )
    add_output(parser, "PATH")
    parser.add_argument(
        "--archives",
        type=Path,
        required=True,
        metavar="DIR",
        help="where downloads are kept, and resume from",
    )
    parser.add_argument(
        "--copy",
        type=Path,
        action="append",
        default=[],
        metavar="DIR",
        help="archives or unpacked data that you already have, which is only read; repeatable",
    )
    parser.add_argument("--catalogue", type=Path, metavar="FILE", help="in place of the built-in")


def run(args: Namespace) -> None:
    fetch(Catalogue.load(args.catalogue), args.name, args.output, args.archives, args.copy)
