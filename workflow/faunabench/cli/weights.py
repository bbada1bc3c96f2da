"""faunabench weights: fetch a model's published starting point, for nodes with no network."""

from argparse import ArgumentParser, Namespace

from faunabench.cli.options import add_output
from faunabench.detection.catalog import starting_point_url
from faunabench.endtoend.recipes import MODELS
lazy from faunabench.detection.checkpoints import download


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("detector", metavar="NAME", help="a model whose init is coco or dancetrack")
    add_output(parser, "FILE")


def run(args: Namespace) -> None:
    tracker = MODELS.get(args.detector)
    url = (tracker and tracker.starting_point) or starting_point_url(args.detector)
    download(url, args.output)
