from argparse import ArgumentParser, Namespace

from faunabench.cli.options import add_output, add_study
lazy from faunabench.reporting.figures import write_figures


def configure(parser: ArgumentParser) -> None:
    add_study(parser)
    add_output(parser, "DIR")


def run(args: Namespace) -> None:
    write_figures(args.study, args.output)
