"""faunabench segmenter: fetch McByte's mask models into one folder, for nodes with no network."""

from argparse import ArgumentParser, Namespace

from faunabench.cli.options import add_output
from faunabench.tracking.masks.models import DEFAULT_MASKS, fetch_masks


def configure(parser: ArgumentParser) -> None:
    summary = "anything that mcbyte's `masks` takes; default: %(default)s"
    parser.add_argument("model", nargs="?", default=DEFAULT_MASKS, metavar="NAME", help=summary)
    add_output(parser)


def run(args: Namespace) -> None:
    fetch_masks(args.model, args.output)
