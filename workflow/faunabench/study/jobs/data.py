"""Jobs that fetch, simulate and split data."""

from faunabench.study import fingerprints
from faunabench.study.data import Downloads, OwnData
from faunabench.study.folds import Fold
from faunabench.study.jobs.job import Job, on_dataset, operand, options
from faunabench.study.plan import Study


def fetch(downloads: Downloads, name: str) -> Job:
    return Job(
        [],
        [
            name,
            *options(archives=downloads.folder / "archives", catalogue=downloads.catalogue_file),
        ],
        fingerprints.of_contents([downloads.catalogue_file]),
    )


def simulate(study: Study) -> Job:
    values = dict(study.settings.simulate, seed=study.settings.seed)
    flags = ["--truth-only"] if values.pop("truth_only", False) else []
    return Job([], [*options(**values), *flags])


def split(study: Study) -> Job:
    dataset = study.dataset
    assert dataset
    chosen = options(test=study.roles.held_out, seed=study.settings.seed)
    if isinstance(study, Fold):
        chosen += options(
            without=list(study.omission.videos), without_pen=list(study.omission.pens)
        )
    job = Job(
        dataset.inputs,
        [operand(dataset.path), *chosen],
        sources=() if dataset.inputs else (dataset.path,),
    )
    if isinstance(study, Fold) and dataset.videos:
        return job.knowing(_of_videos(study, study.omitted_videos))
    return job.knowing(dataset.dataset_fingerprint())


def with_training_images(job: Job, study: Study) -> Job:
    """A training on the user's videos is not redone for the labels of one that it never sees."""
    dataset = study.dataset
    if not (isinstance(dataset, OwnData) and dataset.videos):
        return job
    unseen = {*study.roles.held_out} | (study.omitted_videos if isinstance(study, Fold) else set())
    unseen |= {name for name, split in study.detector_splits.items() if split == "test"}
    job = job.running("cli.split", split=split(study).arguments)
    return job.knowing(_of_videos(study, unseen), steady=[study.folder / "dataset"])


def _of_videos(study: Study, but: set[str]) -> str:
    assert study.dataset
    videos = [each for each in study.dataset.videos if each.name not in but]
    return study.dataset.fingerprint(videos, truth=True, metadata=True)


def describe_images(study: Study) -> Job:
    return on_dataset(study)
