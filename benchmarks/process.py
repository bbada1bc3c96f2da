"""What a whole command costs."""

import subprocess
import sys
from pathlib import Path

# A child's peak memory starts from its parent's, so a small process stands between.
MEASURE = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss * 1024 / 1e9)"""


def measure(*arguments: str | Path) -> tuple[float, float, str]:
    """A new Python process's CPU seconds, peak gigabytes and output."""
    line = [sys.executable, "-c", MEASURE, sys.executable, *arguments]
    done = subprocess.run(line, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    *printed, usage = done.stdout.splitlines()
    seconds, gigabytes = map(float, usage.split())
    return seconds, gigabytes, "\n".join(printed)
