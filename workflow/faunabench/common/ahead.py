"""Preparing the next items while the last are in use."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

AHEAD = 16  # items that wait, prepared


def ahead(work: Callable[[Any], Any], sources: Iterable[Any], threads: int) -> Iterator[Any]:
    """`map(work, sources)` in threads, a bounded way ahead. A thread advances `sources` too."""
    with ThreadPoolExecutor(min(threads, 8)) as workers, ThreadPoolExecutor(1) as reader:
        remaining = (workers.submit(work, source) for source in sources)
        pending: deque[Future] = deque(reader.submit(next, remaining, None) for _ in range(AHEAD))
        while (job := pending.popleft().result()) is not None:
            pending.append(reader.submit(next, remaining, None))
            yield job.result()
