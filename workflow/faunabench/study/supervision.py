"""What the head process does around a run. `dag` and its jobs are Snakemake's."""

import logging
import shutil
import time
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
lazy from snakemake_executor_plugin_slurm.utils import get_job_wildcards

from faunabench.common import slurm
from faunabench.common.errors import InputError
from faunabench.common.files import read_rows, write_json
from faunabench.study.plan import Study

log = logging.getLogger("snakemake.logging")  # which fills in no %s

# Up to this much footage, these rules take seconds, and so run on the head, not in the queue.
QUICK_FRAMES = 200_000
QUICK_RULES = (
    "track",
    "evaluate_tracks",
    "describe_sequences",
    "events",
    "lapses",
    "draw",
    "compare_detectors",
    "picture_failures",
)
BYTES_PER_FRAME = 5000  # of a well-compressed video, whose length is not stated

_locks: list[FileLock] = []  # held until the process ends, however it ends


def claim(studies: Iterable[Study]) -> None:
    """In place of Snakemake's lock, which outlives a killed head and bars shared downloads."""
    for study in studies:
        study.folder.mkdir(parents=True, exist_ok=True)
        _locks.append(FileLock(study.folder / ".lock"))
        try:
            _locks[-1].acquire(blocking=False)
        except Timeout:
            raise InputError(f"{study.folder}: another snakemake is working on it") from None


def protect_models(dag: Any, allowed_hours: float) -> None:
    """Name the trained models that this run would replace, and stop if they cost too much."""
    lines, total = [], 0.0
    for job in filter(_trains, dag.needrun_jobs()):
        curves, reason = Path(job.output[-1]), dag.reason(job)
        if curves.exists() and not reason.forced:
            hours = max(float(row["seconds"]) for _, row in read_rows(curves, "seconds")) / 3600
            causes = ", ".join(reason.get_names()).replace("params", "settings, data or code")
            lines.append(f"  {curves.parent}, {hours:.1f} hours: {causes}")
            total += hours
    listing = "\n".join(["this run would train these models again:", *sorted(lines)])
    if total > allowed_hours:
        raise InputError(
            f"{listing}\nNothing has been changed. To go ahead, add --config discard_hours="
            f"{int(total) + 1}. To keep all results as they are, run once with --touch."
        )
    if lines:
        log.warning(f"faunabench: {listing}")


def cancel_orphans(dag: Any) -> None:
    """End a killed head's Slurm jobs that this run is about to submit again, and wait for that."""
    comments = set()
    for job in dag.needrun_jobs():
        wildcards = get_job_wildcards(job)
        comments.add(f"rule_{job.name}_wildcards_{wildcards}" if wildcards else f"rule_{job.name}")

    def orphans() -> list[str]:
        lines = slurm.ask("squeue", "--me", "--noheader", "--format=%i|%Z|%k").splitlines()
        ours = {f"{Path.cwd()}|{comment}" for comment in comments}
        return [line.partition("|")[0] for line in lines if line.partition("|")[2] in ours]

    if found := orphans():
        log.warning(f"faunabench: ending an earlier run's jobs: {', '.join(found)}")
        slurm.ask("scancel", *found)
        while orphans():
            time.sleep(1)


def is_small(study: Study) -> bool:
    frames = 0
    for part in filter(None, (study, study.unseen)):
        for each in part.sequences.values():
            frames += (
                each.length or sum(f.stat().st_size for f in each.sources()) // BYTES_PER_FRAME
            )
    return frames <= QUICK_FRAMES


def describe_workflow(dag: Any, job: Any, config: Mapping[str, Any], root: Path) -> None:
    """Leave what only the head knows for an `artifact` job: the config, and the jobs before it."""
    before, waiting = {}, list(dag.dependencies[job])
    while waiting:
        if (each := waiting.pop()) not in before:
            before[each] = dag.dependencies[each]
            waiting += before[each]
    jobs = sorted(before, key=lambda each: str(each.output[0]))
    numbers = {each: number for number, each in enumerate(jobs)}
    rows = [
        {
            "id": numbers[each],
            "rule": each.name,
            "wildcards": dict(each.wildcards_dict),
            "inputs": list(map(str, each.input)),
            "outputs": list(map(str, each.output)),
            "after": sorted(numbers[earlier] for earlier in before[each]),
        }
        for each in jobs
    ]
    content = {"config": config, "root": str(root), "jobs": rows}
    write_json(Path(job.output[0]).parent / "state/workflow.json", content)


def forget_finished(dag: Any) -> None:
    """Once Snakemake has recorded a training, its state is of no more use."""
    for job in filter(_trains, dag.finished_jobs):
        state = next(each for each in job.params.arguments if each.startswith("--state="))
        shutil.rmtree(state.removeprefix("--state="), ignore_errors=True)


def _trains(job: Any) -> bool:
    return "-m faunabench train " in (job.rule.shellcmd or "")
