from argparse import ArgumentParser, Namespace

from faunabench.cli.options import add_output, add_study
lazy from faunabench.reporting.report import write_report


def configure(parser: ArgumentParser) -> None:
    add_study(parser)
    add_output(parser, "FILE")


def run(args: Namespace) -> None:
    write_report(args.study, args.output)
