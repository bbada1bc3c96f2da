"""faunabench budget: the steps around the trainings of the image budget experiment."""

import logging
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from pathlib import Path

from faunabench.cli.options import add_output, add_seed, positive
from faunabench.common.errors import InputError
from faunabench.common.files import staged_folder
from faunabench.data.prepared import read_prepared, write_manifest
from faunabench.detection.pools import Experiment, Pools
lazy from faunabench.reporting.image_budget import write_summary

log = logging.getLogger(__name__)


def configure(parser: ArgumentParser) -> None:
    steps = parser.add_subparsers(required=True, metavar="STEP")

    def add(step: Callable[[Namespace], None], output: str = "DIR") -> ArgumentParser:
        name, about = step.__name__.lstrip("_"), step.__doc__
        command = steps.add_parser(name, help=about, description=about)
        command.set_defaults(step=step)
        add_output(command, output)
        return command

    fold, pools, sample, summary = add(_fold), add(_pools, "FILE"), add(_sample), add(_summary)
    for command in (fold, pools, sample):
        command.add_argument("dataset", type=Path, help="a folder that `faunabench split` wrote")
        add_seed(command)

    fold.add_argument("--fold", type=positive, required=True, help="counts from 1")
    fold.add_argument("--folds", type=positive, required=True)

    origin = pools.add_mutually_exclusive_group()
    origin.add_argument("--list", type=Path, metavar="FILE", help="the challenging images' names")
    origin.add_argument("--size", type=positive, help="fill the challenging pool to this size")
    pools.add_argument(
        "--fold",
        type=Path,
        action="append",
        default=[],
        metavar="DIR",
        help="holds a fold's dataset/ and detections.json; repeatable",
    )

    sample.add_argument("--pool", choices=["random", "challenging", "all"], required=True)
    sample.add_argument("--pools", type=Path, metavar="FILE", help="from the step `pools`")
    sample.add_argument("--images", type=positive, help="default: the whole pool")

    summary.add_argument(
        "runs", type=Path, nargs="+", metavar="RUN", help="holds a run's dataset/ and curves.csv"
    )
    summary.add_argument("--patience", type=int, required=True, help="as in training")
    summary.add_argument("--detector", default="detector", metavar="NAME", help="for the title")
    summary.add_argument("--simulated", action="store_true", help="say so in the title")
    summary.add_argument(
        "--published", type=Path, metavar="FILE.csv", help="a paper's pool, images, AP and AP50"
    )


def run(args: Namespace) -> None:
    args.step(args)


def _experiment(args: Namespace) -> Experiment:
    return Experiment(read_prepared(args.dataset), args.dataset)


def _fold(args: Namespace) -> None:
    """write a dataset that tests on one fold of the training images"""
    if args.folds < max(2, args.fold):
        raise InputError("--folds must be at least 2, and at least --fold")
    images = _experiment(args).fold(args.fold, args.folds, args.seed)
    with staged_folder(args.output) as scratch:
        write_manifest(images, scratch, args.output)


def _pools(args: Namespace) -> None:
    """decide which training images are challenging"""
    experiment = _experiment(args)
    if args.list:
        pools = experiment.listed_pools(args.list)
    else:
        pools = experiment.inferred_pools(args.size, args.fold, args.seed)
    pools.write(args.output)
    known, ranked = len(pools.known), len(pools.ranked)
    others = len(experiment.candidates) - known - ranked
    log.info("challenging: %d known and %d ranked; random: %d", known, ranked, others)


def _sample(args: Namespace) -> None:
    """write one run's dataset, drawn from a pool"""
    if (args.pool == "all") == bool(args.pools):
        raise InputError("--pools goes with --pool random or challenging, and they need it")
    pools = Pools.read(args.pools) if args.pools else None
    images, draw = _experiment(args).sample(args.pool, pools, args.images, args.seed)
    with staged_folder(args.output) as scratch:
        write_manifest(images, scratch, args.output)
        draw.write(scratch / "draw.json")


def _summary(args: Namespace) -> None:
    """write the runs' scores, their means and the figure"""
    if args.patience < 0:
        raise InputError("--patience must be at least 0")
    write_summary(
        args.runs, args.patience, args.output, args.detector, args.simulated, args.published
    )
