"""Taking turns with other runs."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

log = logging.getLogger(__name__)


@contextmanager
def only_run(path: Path) -> Iterator[None]:
    """Wait until no other process is in such a block for this file."""
    lock = FileLock(path)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        log.info("Waiting for the run that holds %s", path)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()
