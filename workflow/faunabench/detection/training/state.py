"""Where an unfinished training keeps what it needs to resume, and when it must make way."""

import hashlib
import json
import logging
import math
import shutil
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from faunabench.common import slurm
from faunabench.common.errors import InputError
from faunabench.detection.training.ranks import Ranks

log = logging.getLogger(__name__)

SPARE_SHARE, MOST_SPARE_SECONDS = 0.1, 900  # of a job's time, which is left for ending it


@dataclass(frozen=True)
class Resuming:
    folder: Path
    # With a tag, the result stays in the state, and a later run with that tag only writes it out.
    # Such a run also waits for one that is under way.
    tag: str | None = None
    requeue: bool = False  # whether to hand the Slurm job back before its time is up


class Deadline:
    def __init__(self, watching: bool) -> None:
        left = slurm.seconds_left() if watching else None
        self._last, self._longest = time.monotonic(), 0.0
        self._end = self._last + (left or math.inf)
        self._spare = min(SPARE_SHARE * (left or 0), MOST_SPARE_SECONDS)

    def near(self) -> bool:
        """Ask after every step: whether another as long as the longest might not fit."""
        now = time.monotonic()
        self._longest, self._last = max(self._longest, now - self._last), now
        return now + self._longest + self._spare > self._end

    def make_way(self) -> None:
        log.info("the job's time is nearly up; it goes on in the next")
        try:
            slurm.requeue()
        except InputError as error:
            log.warning("%s; going on until the job is ended", error)
            self._end = math.inf
        else:
            time.sleep(MOST_SPARE_SECONDS)  # Slurm's signal ends it


@contextmanager
def claim_state(resuming: Resuming, settings: Any, ranks: Ranks) -> Iterator[Path]:
    """Yield the path of the state file for these `settings`, which no other training can claim.

    Without a tag, the state is removed once the block succeeds.
    """
    key = hashlib.sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()[:16]
    own = resuming.folder / ranks.gather(key)[0]
    created = [path for path in (own, *own.parents) if not path.exists()]
    with ExitStack() as stack:

        def claimed() -> bool:
            with suppress(Timeout):
                own.mkdir(parents=True, exist_ok=True)
                return bool(stack.enter_context(FileLock(own / "lock", blocking=False)))
            return False

        waited = False
        while not ranks.gather(ranks.leading and claimed())[0]:
            message = f"{own}: another training with the same settings is running"
            if not resuming.tag:
                raise InputError(message)
            if not waited:
                log.info("%s; waiting for it", message)
            waited = True
            time.sleep(1)
        state, finished = own / "state.pth", False
        try:
            yield state
            finished = not resuming.tag
        finally:
            if ranks.leading and (finished or not state.exists()):
                shutil.rmtree(own, ignore_errors=True)  # NFS keeps the open lock file
                for path in (resuming.folder, *created[1:]):
                    with suppress(OSError):
                        path.rmdir()  # only if empty
