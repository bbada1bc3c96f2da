"""One whole search, from labelled sequences to best.yaml and its plots."""

import csv
import logging
from collections.abc import Collection
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path

import optuna

from faunabench.tracking.settings import Imprint, Settings, write_tuned
from faunabench.tuning.objective import Case, Objective
from faunabench.tuning.plots import plot_importance, plot_progress
from faunabench.tuning.search import Plan, run_trial, search
from faunabench.tuning.space import search_space
from faunabench.tuning.store import TrialStore
from faunabench.tuning.upgrade import inherit_trials
from faunabench.tuning.workers import Slurm, local_workers, slurm_workers

log = logging.getLogger(__name__)


def tune(
    cases: list[Case],
    start: Settings,
    fixed: Collection[str],
    plan: Plan,
    *,
    output: Path,
    state: Path,
    workers: int = 1,
    slurm: Slurm | None = None,
) -> None:
    tracker = start.method.name
    objective = Objective(tracker, cases)
    space = search_space(start, fixed, any(case.cues.embeddings for case in cases))
    log.info("searching %s", ", ".join(space))
    store = TrialStore(state / objective.fingerprint())
    trial = partial(run_trial, objective, store)
    if slurm:
        pool = slurm_workers(trial, workers, slurm, state / "slurm")
    else:
        pool = local_workers(trial, workers)
    with pool as run:
        inherit_trials(store, start.values, run)
        study = search(start.values, space, plan, store, run)

    simulated = any(case.sequence.simulated for case in cases)
    first = study.trials[0].value
    best = replace(
        start,
        values=start.values | study.best_params,
        tuned_on=tuple(
            Imprint.of(case.sequence.name, case.truth, case.detections) for case in cases
        ),
        tuned_motion=start.wants().motion,
    )
    summary = {
        "preset": start.preset,
        **asdict(plan),
        "simulated": simulated,
        "HOTA_on_tuning_data": {"start": first, "best": study.best_value},
        "without": sorted({cue for case in cases for cue in case.cues.without}),
    }
    write_tuned(output / "best.yaml", best, summary)
    _write_trials(study, list(space), output / "trials.csv")
    subject = f"{tracker} on simulated data" if simulated else tracker
    plot_progress(study, subject, output / "progress.png")
    plot_importance(study, subject, output / "importance.png")
    log.info(
        "HOTA on the %s tuned on: %.3f at the start, %.3f at best. Score other data to judge it.",
        "simulated data" if simulated else "data",
        first,
        study.best_value,
    )


def _write_trials(study: optuna.Study, names: list[str], path: Path) -> None:
    with path.open("w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["trial", "HOTA_on_tuning_data", *names])
        for trial in study.trials:
            writer.writerow([trial.number, trial.value, *(trial.params[name] for name in names)])
