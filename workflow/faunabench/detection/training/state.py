"""Where an unfinished training keeps what it needs to resume."""

import hashlib
import json
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from faunabench.common.errors import InputError
from faunabench.detection.training.ranks import Ranks


@contextmanager
def claim_state(folder: Path, settings: Any, ranks: Ranks) -> Iterator[Path]:
    """Yield the path of the state file for these `settings`, which no other training can claim.

    The state is removed once the block succeeds.
    """
    key = hashlib.sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()[:16]
    own = folder / ranks.gather(key)[0]
    created = [path for path in (own, *own.parents) if not path.exists()]
    with ExitStack() as stack:
        taken = False
        if ranks.leading:
            own.mkdir(parents=True, exist_ok=True)
            try:
                stack.enter_context(FileLock(own / "lock", blocking=False))
            except Timeout:
                taken = True
        if ranks.gather(taken)[0]:
            raise InputError(f"{own}: another training with the same settings is running")
        state, finished = own / "state.pth", False
        try:
            yield state
            finished = True
        finally:
            if ranks.leading and (finished or not state.exists()):
                shutil.rmtree(own, ignore_errors=True)  # NFS keeps the open lock file
                for path in (folder, *created[1:]):
                    with suppress(OSError):
                        path.rmdir()  # only if empty
