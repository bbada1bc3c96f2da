"""faunabench train DATASET --detector NAME -o DIR"""

import logging
from argparse import ArgumentParser, Namespace
from pathlib import Path

from faunabench.cli import options
from faunabench.common.device import choose_device
from faunabench.common.errors import InputError
from faunabench.detection.catalog import DETECTORS, check_geometry, make_recipe
lazy from faunabench.data.datasets import open_dataset
lazy from faunabench.detection.training.detector import train_detector
lazy from faunabench.detection.training.ranks import count_ranks, join_ranks


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "dataset", type=Path, metavar="DATASET", help="labelled images or sequences"
    )
    parser.add_argument("--detector", required=True, metavar="NAME", help=", ".join(DETECTORS))
    options.add_output(parser)
    options.add_set(parser)
    options.add_seed(parser)
    options.add_device(parser)
    parser.add_argument(
        "--state",
        type=Path,
        metavar="DIR",
        help="where to keep what resuming needs; default: DIR/state",
    )


def run(args: Namespace) -> None:
    recipe = make_recipe(args.detector, dict(args.set))

    check_geometry(args.detector, dict(args.set), count_ranks())
    with join_ranks(choose_device(args.device)) as ranks:
        if not ranks.leading:
            logging.getLogger("faunabench").setLevel(logging.ERROR)
        with open_dataset(args.dataset, args.seed) as images:
            if not any(len(image.xywh) for image in images if image.split == "train"):
                raise InputError(f"{args.dataset}: no training image has a box")
            state = args.state or args.output / "state"
            train_detector(recipe, images, args.output, state, args.seed, ranks)
