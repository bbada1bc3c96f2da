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


def calls(prepare: Callable[..., Work], arguments: tuple, inputs: list[Path]) -> list[Cost]:
    def timed(work: Work) -> Cost:
        start = clock()
        answer = work()
        seconds = clock() - start
        peak = re.search(r"VmHWM:\s+(\d+)", Path("/proc/self/status").read_text())[1]
        return Cost(seconds, int(peak) * 1024 / 1e9, answer if isinstance(answer, float) else None)

    clock = time.process_time if DEVICE == "cpu" else time.perf_counter
    keep_to_one_core()
    return [best(partial(timed, prepare(path, *arguments))) for path in inputs]


def program(line: list[str], wall: bool) -> Cost:
    wall |= DEVICE != "cpu"

    def timed() -> Cost:
        with tempfile.TemporaryDirectory() as folder:
            start = time.perf_counter()
            _, status, used = os.wait4(subprocess.Popen(line, cwd=folder).pid, 0)
            seconds = time.perf_counter() - start if wall else used.ru_utime + used.ru_stime
        if status:
            sys.exit(f"{line}: failed")
        return Cost(seconds, used.ru_maxrss * 1024 / 1e9)

    if not wall:
        keep_to_one_core()
    return best(timed)


def best(timed: Callable[[], Cost]) -> Cost:
    costs = [timed()]
    while len(costs) < REPEATS and sum(each.seconds for each in costs) < ENOUGH_SECONDS:
        costs.append(timed())
    return min(costs, key=lambda each: each.seconds)


def keep_to_one_core() -> None:
    if DEVICE == "cpu":
        os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])


if __name__ == "__main__":
    kind, *question = pickle.load(sys.stdin.buffer)
    result: Any = {"calls": calls, "program": program}[kind](*question)
    Path("cost.pickle").write_bytes(pickle.dumps(result))
