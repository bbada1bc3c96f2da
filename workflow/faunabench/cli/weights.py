"""faunabench weights: fetch a detector's COCO starting point, for nodes with no network."""

from argparse import ArgumentParser, Namespace

from faunabench.cli.options import add_output
from faunabench.detection.catalog import starting_point_url
lazy from faunabench.detection.checkpoints import download


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("detector", metavar="NAME", help="a detector whose init is coco")
    add_output(parser, "FILE")


def run(args: Namespace) -> None:
    url = starting_point_url(args.detector)

    download(url, args.output)
