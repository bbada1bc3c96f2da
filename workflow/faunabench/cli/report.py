from argparse import ArgumentParser, Namespace

from faunabench.cli.options import add_output, add_study


def configure(parser: ArgumentParser) -> None:
    add_study(parser)
    add_output(parser, "FILE")


def run(args: Namespace) -> None:
    from faunabench.reporting.report import write_report

    write_report(args.study, args.output)
