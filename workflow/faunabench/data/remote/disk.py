"""Refusing to start what the disk cannot hold."""

import shutil
from collections import Counter
from pathlib import Path

from faunabench.common.errors import InputError


def require_space(*needs: tuple[Path, int]) -> None:
    """Each need is a folder, which may not exist yet, and its bytes. Those on one disk add up."""
    on_disk: Counter[int] = Counter()
    for folder, size in needs:
        nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
        disk = nearest.stat().st_dev
        on_disk[disk] += size
        if on_disk[disk] > (free := shutil.disk_usage(nearest).free):
            raise InputError(
                f"{nearest}: {_megabytes(on_disk[disk])} of disk are needed, "
                f"but {_megabytes(free)} are free"
            )


def _megabytes(size: int) -> str:
    return f"{size / 1e6:,.1f} MB"
