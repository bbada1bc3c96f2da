"""Where a batch of trials runs: in this process, on local cores, or as a Slurm array."""

import multiprocessing
import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

lazy import submitit
lazy from submitit.core.utils import FailedJobError, UncompletedJobError

from faunabench.common.errors import InputError
from faunabench.tracking.method import Values
from faunabench.tuning.store import Outcome

Trial = Callable[[Values], Outcome]
RunBatch = Callable[[list[Values]], list[Outcome]]

_trial: Trial  # in a local worker: sent once, since it holds all the boxes


@dataclass(frozen=True)
class Slurm:
    """What each job asks for. None leaves the choice to the cluster."""

    partition: str | None
    account: str | None
    minutes: int
    memory_mb: int


@contextmanager
def local_workers(trial: Trial, workers: int) -> Iterator[RunBatch]:
    if workers == 1:
        yield partial(_run_each, trial)
        return
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(workers, context, _start_worker, (trial,)) as pool:
        try:
            yield lambda batch: list(pool.map(_run_in_worker, batch))
        except BrokenProcessPool:
            raise InputError(
                "a worker was killed, perhaps for lack of memory; resume with fewer --workers"
            ) from None


@contextmanager
def slurm_workers(trial: Trial, workers: int, slurm: Slurm, logs: Path) -> Iterator[RunBatch]:
    """Each batch is one array of at most `workers` jobs."""

    def run(batch: list[Values]) -> list[Outcome]:
        shares = [batch[k::workers] for k in range(min(workers, len(batch)))]
        jobs = []
        try:
            executor = submitit.SlurmExecutor(logs)
            executor.update_parameters(
                job_name="faunabench-tune",
                partition=slurm.partition,
                account=slurm.account,
                time=slurm.minutes,
                mem=f"{slurm.memory_mb}M",
                cpus_per_task=1,
            )
            with submitit.helpers.clean_env():  # this process may itself be a Slurm job
                jobs = executor.map_array(partial(_run_each, trial), shares)
            results = [job.result() for job in jobs]
        except BaseException as error:
            for job in jobs:
                job.cancel(check=False)
            if isinstance(error, FailedJobError | UncompletedJobError | RuntimeError):
                cause = " ".join(str(error).split())[:300]
                raise InputError(f"{logs}: Slurm did not run the trials: {cause}") from None
            raise
        for job in jobs:
            job.paths.submitted_pickle.unlink()  # each is a copy of all the boxes
        return [results[k % workers][k // workers] for k in range(len(batch))]

    yield run


def _run_each(trial: Trial, batch: list[Values]) -> list[Outcome]:
    return [trial(values) for values in batch]


def _start_worker(trial: Trial) -> None:
    global _trial
    _trial = trial
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """A pool's workers would wait for ever if their parent were killed."""
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(1)


def _run_in_worker(values: Values) -> Outcome:
    return _trial(values)
