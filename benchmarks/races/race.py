"""A race, and the ways of timing its sides. Each side runs in a process of its own."""

import math
import os
import pickle
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

BENCHMARKS = Path(__file__).parents[1]
REPEATS, ENOUGH_SECONDS = 3, 4  # the best of so many runs, or of fewer if they are slow


DEVICE = os.environ.get("DEVICE", "cpu")


class Cost(NamedTuple):
    seconds: float
    gigabytes: float
    answer: Any = None


Side = Callable[[list[Path]], list[Cost]]  # on each input, from the smallest to the largest
Work = Callable[[], Any]


@dataclass(frozen=True)
class Race:
    feature: str
    through: str
    input: str  # with a place for the size
    sizes: tuple[int, ...]  # a tenth, the usual and tenfold; or the last two; or the usual alone
    make: Callable[[int], Path]
    ours: Side
    peers: dict[str, Side]
    target: float | None = 2  # None where the other side is a floor, and does not do the job
    same_answer: bool = False
    slow_peer: bool = False  # of two sizes, the larger is then the usual one

    @property
    def usual(self) -> int:
        return 1 if self.slow_peer else len(self.sizes) // 3

    def run(self) -> tuple[list[Cost], str, list[Cost]]:
        """Our costs, and those of the peer that is fastest on the usual input."""
        inputs = [self.make(size) for size in self.sizes]

        def heat(name: str) -> float:
            return self.peers[name]([inputs[self.usual]])[0].seconds

        peer = min(self.peers, key=heat) if len(self.peers) > 1 else next(iter(self.peers))
        ours, theirs = self.ours(inputs), self.peers[peer](inputs)
        for own, other in zip(ours, theirs, strict=True) if self.same_answer else ():
            if not math.isclose(own.answer, other.answer, rel_tol=1e-6):
                sys.exit(f"{self.feature}: gives {own.answer}, and {peer} {other.answer}")
        return ours, peer, theirs


def around(usual: int) -> tuple[int, int, int]:
    return usual // 10, usual, 10 * usual


def call(prepare: Callable[..., Work], *arguments: Any) -> Side:
    """The CPU time of the work that `prepare(input, *arguments)` returns, without start-up."""
    return lambda inputs: _ask("calls", inputs, prepare, arguments)


def script(prepare: Callable[..., Work], *arguments: Any, wall: bool = False) -> Side:
    """The same work as a whole program."""
    imports = f"from {prepare.__module__} import {prepare.__name__} as f; import pathlib, sys"
    code = f"{imports}; f(pathlib.Path(sys.argv[1]), *{arguments!r})()"
    return python(f"-c {shlex.quote(code)} {{input}}", wall)


def command(line: str) -> Side:
    return python(f"-m faunabench {line}")


def python(line: str, wall: bool = False) -> Side:
    """A whole program, in a fresh folder. With `wall` it has all cores, and the clock counts."""
    return lambda inputs: _ask("programs", inputs, shlex.split(line), wall)


def _ask(*question: Any) -> Any:
    paths = os.pathsep.join([str(BENCHMARKS), *os.environ.get("PYTHONPATH", "").split(os.pathsep)])
    threads = "1" if DEVICE == "cpu" else "8"
    environment = os.environ | {"OMP_NUM_THREADS": threads, "PYTHONPATH": paths}
    with tempfile.TemporaryDirectory() as folder:
        done = subprocess.run(
            [sys.executable, "-m", "races.stopwatch"],
            input=pickle.dumps(question),
            cwd=folder,
            env=environment,
            capture_output=True,
        )
        if done.returncode:
            sys.exit(done.stderr.decode())
        return pickle.loads(Path(folder, "cost.pickle").read_bytes())
