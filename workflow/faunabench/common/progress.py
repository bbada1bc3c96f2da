"""Progress bars on standard error. In a log, one line a minute, and none for quick work."""

import sys
from collections.abc import Iterable, Iterator

lazy from tqdm import tqdm


def progress[Item](
    frames: Iterable[Item], what: str, total: int | None, done: int = 0
) -> Iterator[Item]:
    pause = 0.1 if sys.stderr.isatty() else 60
    yield from tqdm(frames, what, total, initial=done, unit="frame", mininterval=pause, delay=pause)
