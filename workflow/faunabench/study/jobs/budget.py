"""The jobs of a study's `image_budget`."""

from pathlib import Path

from faunabench.reporting.outline import PAPERS
from faunabench.study.image_budget import ImageBudget
from faunabench.study.jobs.detection import network, training
from faunabench.study.jobs.job import Job, on_dataset, operand, options
from faunabench.study.plan import Study


def fold(study: Study, fold: str) -> Job:
    return _on_dataset(study, fold=fold, folds=_budget(study).folds, seed=study.settings.seed)


def train_fold(study: Study, fold: str) -> Job:
    return _training(study, f"folds/{fold}", study.settings.seed)


def detect_fold(study: Study, fold: str) -> Job:
    dataset, model = (_folder(study) / "folds" / fold / name for name in ("dataset", "best.pth"))
    chosen = options(split="test", detector=model, device=study.settings.device)
    return Job([dataset, model], [operand(dataset), *chosen]).running(
        network(_budget(study).detector)
    )


def pools(study: Study) -> Job:
    budget = _budget(study)
    if listed := budget.challenging_list:
        return _on_dataset(study, list=listed).reading(listed)
    folds = [_folder(study) / f"folds/{number}" for number in budget.ranked_folds]
    job = _on_dataset(study, size=budget.pool_size, fold=folds, seed=study.settings.seed)
    return job.plus(
        inputs=[each / name for each in folds for name in ("dataset", "detections.json")]
    )


def sample(study: Study, run: str) -> Job:
    planned = _budget(study).planned_runs[run]
    needed = [] if planned.pool == "all" else [_folder(study) / "pools.json"]
    seed = planned.seed(study.settings.seed)
    job = _on_dataset(study, pool=planned.pool, pools=needed, images=planned.images, seed=seed)
    return job.plus(inputs=needed)


def train(study: Study, run: str) -> Job:
    seed = _budget(study).planned_runs[run].seed(study.settings.seed)
    return _training(study, f"runs/{run}", seed)


def summary(study: Study) -> Job:
    budget = _budget(study)
    runs = [_folder(study) / "runs" / name for name in budget.planned_runs]
    job = Job(
        [run / name for run in runs for name in ("dataset", "curves.csv")],
        [
            *map(operand, runs),
            *options(detector=budget.detector, patience=budget.recipe["patience"]),
        ],
    )
    if paper := study.settings.paper:
        job = job.plus(*options(published=PAPERS / paper / "figure4.csv"))
    return job.plus("--simulated") if study.dataset and study.dataset.simulated else job


def _budget(study: Study) -> ImageBudget:
    assert study.settings.image_budget
    return study.settings.image_budget


def _folder(study: Study) -> Path:
    return study.folder / "image_budget"


def _on_dataset(study: Study, **values: object) -> Job:
    return on_dataset(study, *options(**values))


def _training(study: Study, name: str, seed: int) -> Job:
    budget, dataset = _budget(study), _folder(study) / name / "dataset"
    state = study.folder / "state/image_budget" / name
    return training(study, budget.detector, dataset, budget.overrides, seed, state)
