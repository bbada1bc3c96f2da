"""Questions to Slurm, through its commands."""

import os
import re
import subprocess
from functools import cache

from faunabench.common.errors import InputError


def ask(*command: str) -> str:
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise InputError(f"{command[0]}: {' '.join(done.stderr.split())}")
    return done.stdout.strip()


def seconds(duration: str) -> int | None:
    """From `[days-][hours:]minutes:seconds`; None for such words as `infinite`."""
    found = re.fullmatch(r"(?:(\d+)-)?(?:(\d+):)?(\d+):(\d+)", duration)
    if not found:
        return None
    days, hours, minutes, rest = (int(part or 0) for part in found.groups())
    return ((24 * days + hours) * 60 + minutes) * 60 + rest


@cache
def partition_minutes() -> dict[str, int | None]:
    """Each partition's time limit. The default partition is also listed under ""."""
    limits = {}
    for line in ask("sinfo", "--noheader", "--format=%P %l").splitlines():
        name, limit = line.split()
        for key in [name[:-1], ""] if name.endswith("*") else [name]:
            limits[key] = (length := seconds(limit)) and length // 60
    return limits


def seconds_left() -> int | None:
    """Of the job that this process is in."""
    return seconds(ask("squeue", "--noheader", "--format=%L", "--job", os.environ["SLURM_JOB_ID"]))


def requeue() -> None:
    """Slurm ends this job, and starts it again with its whole time."""
    ask("scontrol", "requeue", os.environ["SLURM_JOB_ID"])
