"""What made a result: a record for each job, under its study's `provenance/`."""

import hashlib
import json
import os
import platform
import subprocess
import sys
from collections.abc import Mapping
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

from faunabench.common.errors import InputError
from faunabench.common.files import file_digest, read_json, write_json

VERSION = 1
CACHED_BYTES = 2**22  # a checksum of more is kept, for as long as sizes and times stay


def write_record(
    description: Path, argv: list[str], options: Mapping[str, Any], started: datetime
) -> None:
    """For a command that has succeeded. The workflow has left its `description` of the job."""
    if os.environ.get("RANK", "0") != "0":
        return
    job = read_json(description)
    folder = Path(job["study"])

    def named(path: str) -> str:
        return str(Path(path).relative_to(folder)) if Path(path).is_relative_to(folder) else path

    record = {
        "version": VERSION,
        "rule": os.environ.get("FAUNABENCH_RULE"),
        "outputs": [named(path) for path in job["outputs"]],
        "command": ["faunabench", *argv],
        "parameters": json.loads(json.dumps(dict(options), default=str)) | job["settings"],
        "seed": options.get("seed"),
        "inputs": {
            named(path): checksum(Path(path), folder / "state/checksums") for path in job["inputs"]
        },
        "code": {"version": version("faunabench"), "commit": _commit(), "fingerprint": job["code"]},
        "packages": _packages(),
        "hardware": _hardware(),
        "started": started.isoformat(timespec="seconds"),
        "seconds": (datetime.now(UTC) - started).total_seconds(),
    }
    write_json(folder / "provenance" / f"{record['outputs'][0]}.json", record)


def read_records(study: Path) -> list[dict[str, Any]]:
    """In the order of their outputs' names."""
    records = []
    for path in sorted((study / "provenance").rglob("*.json")):
        record = read_json(path)
        if (found := record.get("version")) != VERSION:
            raise InputError(f"{path}: has format version {found}; upgrade faunabench to read it")
        records.append(record)
    return records


def checksum(path: Path, cache: Path) -> str:
    """A file's SHA-256. A folder's is that of the lines that `sha256sum` gives for its files."""
    files = [path]
    if path.is_dir():
        files = sorted(each for each in path.rglob("*", recurse_symlinks=True) if each.is_file())
    states = [(str(each), (state := each.stat()).st_size, state.st_mtime_ns) for each in files]
    kept = cache / hashlib.sha256(repr(states).encode()).hexdigest()
    if kept.exists():
        return read_json(kept)
    if path.is_dir():
        lines = "".join(f"{file_digest(each)}  {each.relative_to(path)}\n" for each in files)
        result = hashlib.sha256(os.fsencode(lines)).hexdigest()
    else:
        result = file_digest(path)
    if sum(size for _, size, _ in states) > CACHED_BYTES:
        write_json(kept, result)
    return result


def _commit() -> str | None:
    checkout = Path(__file__).parents[3]
    if not (checkout / ".git").exists():
        return None
    command = "git describe --always --dirty --abbrev=40"
    done = subprocess.run(command, shell=True, cwd=checkout, capture_output=True, text=True)
    return done.stdout.strip() or None


def _packages() -> dict[str, str]:
    """Those that the job loaded, by the names under which they are imported."""
    names = sorted(name for name in sys.modules.keys() - sys.stdlib_module_names if "." not in name)
    versions = {name: vars(sys.modules[name]).get("__version__") for name in names}
    found = {name: str(each) for name, each in versions.items() if isinstance(each, str)}
    return {"python": platform.python_version()} | found


def _hardware() -> dict[str, Any]:
    torch, info = sys.modules.get("torch"), Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    models = (line.partition(": ")[2] for line in lines if line.startswith("model name"))
    return {
        "system": f"{platform.system()} {platform.machine()}",
        "cpu": next(models, platform.processor()),
        "threads": torch.get_num_threads() if torch else os.process_cpu_count(),
        "gpu": torch.cuda.get_device_name() if torch and torch.cuda.is_initialized() else None,
        "ranks": int(os.environ.get("WORLD_SIZE", 1)),
    }
