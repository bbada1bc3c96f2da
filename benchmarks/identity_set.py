"""The identity set: sixteen closed-set cases with real motion and simulated detections."""

import subprocess
import sys
from pathlib import Path

from faunabench.data.sequence import Sequence
from faunabench.data.sequences import find_sequences

SHARED = Path(__file__).resolve().parents[2] / "shared"
RECORDINGS = {
    "pigs23": "pigs23/2M30S",
    "pigs9": "pigs9/09080902",
    "ants6": "arenas/ants6",
    "sowbugs5": "arenas/sowbugs5",
}


def make_identity_set(folder: Path, seed: int) -> list[Sequence]:
    truths = [f"{name}={path}/gt/gt.txt" for name, path in RECORDINGS.items()]
    command = [sys.executable, SHARED / "tools/make_cases.py", folder, str(seed), *truths]
    subprocess.run(command, cwd=SHARED / "data", check=True)
    return find_sequences(folder)
