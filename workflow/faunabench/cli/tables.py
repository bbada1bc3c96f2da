from argparse import ArgumentParser, Namespace

from faunabench.cli.options import add_output, add_study
lazy from faunabench.reporting.tables import write_tables


def configure(parser: ArgumentParser) -> None:
    add_study(parser)
    add_output(parser, "DIR")


def run(args: Namespace) -> None:
    write_tables(args.study, args.output)
