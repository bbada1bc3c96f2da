from argparse import ArgumentParser, Namespace

from faunabench.cli.options import add_output, add_seed, positive
from faunabench.data.simulate import simulate


def configure(parser: ArgumentParser) -> None:
    for option, default in (("--videos", 6), ("--frames", 200), ("--animals", 8)):
        parser.add_argument(
            option, type=positive, default=default, metavar="N", help="default: %(default)s"
        )
    add_seed(parser)
    add_output(parser)


def run(args: Namespace) -> None:
    simulate(args.output, args.videos, args.frames, args.animals, args.seed)
