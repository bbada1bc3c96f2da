"""faunabench train DATASET --detector NAME -o DIR, or SEQUENCES --tracker NAME"""

import logging
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from faunabench.cli import options, training_material
from faunabench.common.device import choose_device
from faunabench.common.errors import InputError
from faunabench.detection.catalog import DETECTORS, check_geometry, make_recipe
from faunabench.endtoend import recipes
lazy from faunabench.data.datasets import open_dataset
lazy from faunabench.detection.training.detector import train_detector
lazy from faunabench.detection.training.ranks import Ranks, count_ranks, join_ranks
lazy from faunabench.detection.training.state import Resuming
lazy from faunabench.endtoend.training import train_tracker


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "dataset", type=Path, metavar="DATASET", help="labelled images or sequences"
    )
    model = parser.add_mutually_exclusive_group(required=True)
    model.add_argument("--detector", metavar="NAME", help=", ".join(DETECTORS))
    model.add_argument("--tracker", metavar="NAME", help=", ".join(recipes.MODELS))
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
    parser.add_argument(
        "--keep-as",
        metavar="TAG",
        help="leave the result in the state, for a rerun with this tag; wait for a like training",
    )
    parser.add_argument(
        "--requeue", action="store_true", help="requeue the Slurm job before its time is up"
    )
    training_material.add_options(parser)


def run(args: Namespace) -> None:
    resuming = Resuming(args.state or args.output / "state", args.keep_as, args.requeue)
    (_train_tracker if args.tracker else _train_detector)(args, resuming)


def _train_detector(args: Namespace, resuming: Resuming) -> None:
    training_material.refuse_options(args)
    recipe = make_recipe(args.detector, dict(args.set))
    with _ranks(args, recipe) as ranks, open_dataset(args.dataset, args.seed) as images:
        if not any(len(image.xywh) for image in images if image.split == "train"):
            raise InputError(f"{args.dataset}: no training image has a box")
        train_detector(recipe, images, args.output, resuming, args.seed, ranks)


def _train_tracker(args: Namespace, resuming: Resuming) -> None:
    recipe = recipes.make_recipe(args.tracker, dict(args.set), args.preset)
    if recipe["init"] == recipes.PRETRAINED:
        raise InputError(
            f"{args.tracker}: starts from its detector; train --tracker "
            f"{recipes.first_stage(args.tracker)} first, then add --set init=ITS_BEST.pth"
        )
    with training_material.open_material(args, recipe) as material, _ranks(args, recipe) as ranks:
        train_tracker(recipe, material, args.output, resuming, args.seed, ranks)


@contextmanager
def _ranks(args: Namespace, recipe: dict[str, Any]) -> Iterator[Ranks]:
    check_geometry(recipe, count_ranks())
    with join_ranks(choose_device(args.device)) as ranks:
        if not ranks.leading:
            logging.getLogger("faunabench").setLevel(logging.ERROR)
        yield ranks
