"""Taking over the trials that another release stored, under the hash of its own code."""

import logging
import shutil
from importlib.metadata import version

from faunabench.common.files import read_text, write_text
from faunabench.tracking.method import Values
from faunabench.tuning.store import TrialStore
from faunabench.tuning.workers import RunBatch

log = logging.getLogger(__name__)

RELEASE = "release"  # a file among the trials, from 0.3.0 on
SAMPLE = 8  # trials that are run again, beside the first and the best


def inherit_trials(store: TrialStore, start: Values, run: RunBatch) -> None:
    """Only if some of them, run again, score exactly what they did."""
    ours = version("faunabench")
    if (store.folder / RELEASE).exists():
        return
    for other in map(TrialStore, sorted(store.folder.parent.glob("*/"))):
        mark = other.folder / RELEASE
        if other == store or (mark.exists() and read_text(mark) == ours):
            continue
        if (first := other.read(start)) and first == (store.read(start) or run([start])[0]):
            trials = other.trials()
            best = max(trials, key=lambda values: getattr(other.read(values), "hota", 0) or 0)
            sample = [best, *trials[:SAMPLE]]
            if run(sample) == [other.read(values) for values in sample]:
                shutil.copytree(other.folder, store.folder, dirs_exist_ok=True)
                log.info("%s: an earlier release's %d trials still hold", other.folder, len(trials))
    write_text(store.folder / RELEASE, ours)
