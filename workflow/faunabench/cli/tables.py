from argparse import ArgumentParser, Namespace

from faunabench.cli.options import add_output, add_study


def configure(parser: ArgumentParser) -> None:
    add_study(parser)
    add_output(parser, "DIR")


def run(args: Namespace) -> None:
    from faunabench.reporting.tables import write_tables

    write_tables(args.study, args.output)
