from argparse import ArgumentParser, Namespace
from pathlib import Path

from faunabench.cli.options import add_output, add_seed
from faunabench.data.omission import Omission
lazy from faunabench.data.datasets import prepare_dataset


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("dataset", type=Path, help="YOLO or COCO images, or labelled sequences")
    parser.add_argument(
        "--test",
        action="append",
        default=[],
        metavar="SEQUENCE",
        help="keep this sequence out of training and validation; repeatable",
    )
    for option, what in (("--without", "SEQUENCE"), ("--without-pen", "PEN")):
        summary = f"leave out every image of this {what.lower()}; repeatable"
        parser.add_argument(option, action="append", default=[], metavar=what, help=summary)
    add_seed(parser)
    add_output(parser)


def run(args: Namespace) -> None:
    omission = Omission(args.without, args.without_pen)
    prepare_dataset(args.dataset, args.output, args.seed, args.test, omission)
