"""faunabench artifact: what `snakemake artifact` runs, once it has described the DAG."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from faunabench.cli.options import add_output, add_study
lazy from faunabench.artifact.bundle import write_artifact


def configure(parser: ArgumentParser) -> None:
    add_study(parser)
    for name in ("sequences", "unseen"):
        parser.add_argument(f"--{name}", type=Path, metavar="PATH", help="as in the config")
    parser.add_argument("--footage", action="store_true", help="keep the pictures that show it")
    add_output(parser, "FILE")


def run(args: Namespace) -> None:
    given = {name: path for name in ("sequences", "unseen") if (path := getattr(args, name))}
    write_artifact(args.study, given, args.footage, args.output)
