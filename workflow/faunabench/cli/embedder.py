"""faunabench embedder: fetch an appearance model into one file, for nodes with no network."""

from argparse import ArgumentParser, Namespace

from faunabench.cli.options import add_output
from faunabench.tracking.cue_names import DEFAULT_EMBEDDER
lazy from faunabench.tracking.cues.networks import build_network, read_weights, save_weights


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "model",
        nargs="?",
        default=DEFAULT_EMBEDDER,
        metavar="NAME",
        help="anything that `embed --model` takes; default: %(default)s",
    )
    add_output(parser, "FILE")


def run(args: Namespace) -> None:
    weights = read_weights(args.model)
    build_network(weights)  # weights that do not fit should fail here, not in a queued job
    save_weights(weights, args.output)
