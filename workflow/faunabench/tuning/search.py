"""Optuna's tree-structured Parzen estimator, driven so that a seed decides every trial.

Trials are proposed a batch at a time and reported in order, so neither the number of workers nor
their timing affects the search. Resuming repeats the proposals, and finds their scores stored.
"""

import logging
from dataclasses import dataclass

import optuna
from optuna.distributions import BaseDistribution
from optuna.trial import TrialState

from faunabench.common.errors import InputError
from faunabench.tracking.method import Values
from faunabench.tuning.objective import Objective
from faunabench.tuning.store import Outcome, TrialStore
from faunabench.tuning.workers import RunBatch

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Plan:
    trials: int
    batch: int
    seed: int


def run_trial(objective: Objective, store: TrialStore, values: Values) -> Outcome:
    """A worker's job. It stores the outcome itself, which so outlives the process that asked."""
    try:
        outcome = Outcome(objective(values))
    except InputError as error:
        outcome = Outcome(None, str(error))
    store.write(values, outcome)
    return outcome


def search(
    start: Values, space: dict[str, BaseDistribution], plan: Plan, store: TrialStore, run: RunBatch
) -> optuna.Study:
    """Trial 0 is `start`. It runs alone, so that the code is compiled only once."""
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    sampler = optuna.samplers.TPESampler(seed=plan.seed, multivariate=True, constant_liar=True)
    study = optuna.create_study(direction="maximize", sampler=sampler)
    study.enqueue_trial({name: start[name] for name in space})
    done = resumed = 0
    while done < plan.trials:
        size = min(plan.batch, plan.trials - done) if done else 1
        trials = [study.ask(space) for _ in range(size)]
        batch: list[Values] = [{**start, **trial.params} for trial in trials]
        stored = [store.read(values) for values in batch]
        new = [values for values, outcome in zip(batch, stored, strict=True) if not outcome]
        outcomes = iter(run(new) if new else [])
        for trial, outcome in zip(trials, stored, strict=True):
            _report(study, trial, outcome or next(outcomes))
        done += size
        resumed += size - len(new)
        if new:
            log.info("%d of %d trials: best HOTA %.3f", done, plan.trials, study.best_value)
    if resumed:
        log.info("%d of %d trials were already in %s", resumed, done, store.folder)
    return study


def _report(study: optuna.Study, trial: optuna.Trial, outcome: Outcome) -> None:
    if outcome.hota is not None:
        study.tell(trial, outcome.hota)
    elif trial.number == 0:
        raise InputError(f"at the starting values, {outcome.error}")
    else:
        log.warning("trial %d has no score: %s", trial.number, outcome.error)
        study.tell(
            trial, state=TrialState.PRUNED
        )  # the sampler avoids these; failed ones it ignores
