"""How long a user waits before anything happens."""

from pathlib import Path

from races.race import Race, command, python


def races():
    floor = {"Python's own start": python("-c pass")}
    for line in (
        "--help",
        "track --help",
        "train --help",
        "init copy",
        "simulate --videos 1 -o out",
    ):
        yield Race(f"`{line}`", "command", "", (0,), lambda _: Path(), command(line), floor, None)
