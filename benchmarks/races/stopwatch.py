"""The process that times one side of a race. It stays small, since a child inherits its peak."""

import os
import pickle
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from races.race import DEVICE, ENOUGH_SECONDS, REPEATS, Cost, Work


def calls(inputs: list[Path], prepare: Callable[..., Work], arguments: tuple) -> list[Cost]:
    clock = time.process_time if DEVICE == "cpu" else time.perf_counter

    def timed(work: Work) -> Cost:
        start = clock()
        answer = work()
        seconds = clock() - start
        peak = re.search(r"VmHWM:\s+(\d+)", Path("/proc/self/status").read_text())[1]
        return Cost(seconds, int(peak) * 1024 / 1e9, answer if isinstance(answer, float) else None)

    keep_to_one_core()
    return best_of_each(inputs, lambda path: partial(timed, prepare(path, *arguments)))


def programs(inputs: list[Path], words: list[str], wall: bool) -> list[Cost]:
    def timed(path: Path) -> Cost:
        line = [sys.executable, *(word.replace("{input}", str(path)) for word in words)]
        with tempfile.TemporaryDirectory() as folder:
            start = time.perf_counter()
            _, status, used = os.wait4(subprocess.Popen(line, cwd=folder).pid, 0)
            seconds = time.perf_counter() - start
        if status:
            sys.exit(f"{line}: failed")
        if DEVICE == "cpu" and not wall:
            seconds = used.ru_utime + used.ru_stime
        return Cost(seconds, used.ru_maxrss * 1024 / 1e9)

    if not wall:
        keep_to_one_core()
    return best_of_each(inputs, lambda path: partial(timed, path))


def best_of_each(inputs: list[Path], timer: Callable[[Path], Callable[[], Cost]]) -> list[Cost]:
    """The first of several inputs runs at least twice, since the first run may have to compile."""
    best = []
    for path in inputs:
        timed, costs = timer(path), []
        least = 2 if len(inputs) > 1 and not best else 1
        while len(costs) < least or (
            len(costs) < REPEATS and sum(c.seconds for c in costs) < ENOUGH_SECONDS
        ):
            costs.append(timed())
        best.append(min(costs, key=lambda each: each.seconds))
    return best


def keep_to_one_core() -> None:
    if DEVICE == "cpu":
        os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])


if __name__ == "__main__":
    kind, *question = pickle.load(sys.stdin.buffer)
    result: Any = {"calls": calls, "programs": programs}[kind](*question)
    Path("cost.pickle").write_bytes(pickle.dumps(result))
