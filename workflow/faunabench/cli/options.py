"""Options that several commands take."""

from argparse import ArgumentParser, ArgumentTypeError
from pathlib import Path


def add_output(parser: ArgumentParser, metavar: str = "DIR") -> None:
    parser.add_argument("-o", "--output", type=Path, required=True, metavar=metavar)


def add_study(parser: ArgumentParser) -> None:
    parser.add_argument("study", type=Path, metavar="STUDY", help="its folder of results")


def add_device(parser: ArgumentParser) -> None:
    parser.add_argument("--device", choices=["cpu", "cuda"], help="default: a GPU if there is one")


def add_seed(parser: ArgumentParser) -> None:
    parser.add_argument("--seed", type=_seed, default=0, help="default: %(default)s")


def add_only(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--only", action="append", metavar="SEQUENCE", help="take this sequence only; repeatable"
    )


def add_point_size(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--point-size", type=above_zero, metavar="PIXELS", help="the side of a box round a point"
    )


def add_set(parser: ArgumentParser) -> None:
    """`dict(args.set)` gives the overrides, as text."""
    parser.add_argument(
        "--set",
        type=_assignment,
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="override one parameter of the method; repeatable",
    )


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError(f"'{text}' is not a whole number above 0")
    return int(text)


def above_zero(text: str) -> float:
    if not 0 < (value := float(text)) < 1e9:
        raise ArgumentTypeError(f"'{text}' is not a number above 0")
    return value


def _seed(text: str) -> int:
    if not text.isdecimal() or int(text) >= 2**31:
        raise ArgumentTypeError(f"'{text}' is not a whole number from 0 to 2147483647")
    return int(text)


def _assignment(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not equals:
        raise ArgumentTypeError(f"'{text}' is not KEY=VALUE")
    return key, value
